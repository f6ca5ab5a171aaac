"""`sample`, against enumeration."""

import numpy as np
import oracle
import pytest
from worked import DICE, MAIL, shown, trials

import bayesmagic as bm
from bayesmagic.inference import Engine
from bayesmagic.questions.sample import draw


def test_samples_are_categorical_and_independent_of_the_model():
    model = bm.bayesnet(DICE)
    frame = model.sample(20_000, {"Crit": True})
    assert list(frame["Die"].cat.categories) == ["fair", "loaded"]
    assert np.mean(frame["Die"] == "loaded") == pytest.approx(5 / 8, abs=0.015)
    assert frame.equals(model.sample(20_000, "Crit"))
    assert model.sample(0).shape == (0, 2)
    assert "Not drawn" in shown(bm.naivebayes(MAIL).ask("sample 2"))


def test_sampled_frames_follow_the_posterior():
    for _, model, evidence, worlds in trials(8, 40, size=4, joints=True):
        frame = draw(Engine(model), 10_000, evidence, 0).frame()
        assert tuple(frame.columns) == model.names
        for v, variable in enumerate(model.variables):
            column = frame[variable.name]
            if variable.discrete:
                shares = column.value_counts(normalize=True)[list(variable.states)]
                assert shares.to_numpy() == pytest.approx(oracle.marginal(worlds, [v]), abs=0.025)
            elif v in evidence.leaf_values:
                assert (column == evidence.leaf_values[v]).all()
            else:
                shares, leaf = oracle.marginal(worlds, model.parents[v]), model.cpds[v]
                assert column.mean() == pytest.approx((shares * leaf.mean).sum(), abs=0.1)
                squares = (shares * (leaf.variance + leaf.mean**2)).sum()
                assert (column**2).mean() == pytest.approx(squares, rel=0.1)
