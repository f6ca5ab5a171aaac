"""Bins, written tables beside data, joints with gaps, folds, and going on from kept counts."""

import math

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.data.readers import open_source
from bayesmagic.inference import Engine
from bayesmagic.learning.evaluation.cross_validation import fit_folds
from bayesmagic.learning.fit import fit, training_rows
from bayesmagic.learning.predict import predict_proba
from bayesmagic.learning.scorer import posteriors_of


def edges(values, rule, labels=None):
    frame = pd.DataFrame({"x": values, "y": "one" if labels is None else labels})
    return bm.naivebayes(f"data df\nbins x {rule}", df=frame).core.variables[0].edges


@pytest.mark.parametrize("parts", [2, 4, 7])
def test_quantile_edges_are_numpys(parts):
    values = np.random.default_rng(parts).normal(size=103)
    assert edges(values, f"into {parts}") == pytest.approx(
        np.quantile(values, np.arange(1, parts) / parts), 1e-5
    )


def test_equal_edges_merge_and_one_at_the_minimum_moves_up():
    assert edges([0] * 17 + [5, 8, 9], "into 4") == (5,)
    assert edges([3] * 5, "into 4") == ()


def mdl_cuts(pairs):
    """Fayyad and Irani's rule, written out plainly."""

    def entropy(part):
        shares = pd.Series([label for _, label in part]).value_counts(normalize=True)
        return -sum(p * math.log2(p) for p in shares), len(shares)

    n, options = len(pairs), []
    for i in range(1, n):
        if pairs[i - 1][0] < pairs[i][0]:
            options.append(((i * entropy(pairs[:i])[0] + (n - i) * entropy(pairs[i:])[0]) / n, i))
    if not options:
        return []
    after, i = min(options)
    (e, k), (e1, k1), (e2, k2) = entropy(pairs), entropy(pairs[:i]), entropy(pairs[i:])
    if e - after <= (math.log2(n - 1) + math.log2(3**k - 2) - (k * e - k1 * e1 - k2 * e2)) / n:
        return []
    return [*mdl_cuts(pairs[:i]), (pairs[i - 1][0] + pairs[i][0]) / 2, *mdl_cuts(pairs[i:])]


@pytest.mark.parametrize("seed, gap", [(0, 0), (1, 1), (2, 2), (3, 4)])
def test_bins_by_class(seed, gap):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, 150)
    values = np.round(rng.normal(labels * gap) * 3)
    expected = mdl_cuts(sorted(zip(values, labels, strict=True)))
    assert bool(expected) == bool(gap)
    assert edges(values, "by class", labels) == pytest.approx(expected)


PAIRS = pd.DataFrame({"A": [True, True, True, False], "B": ["u", "u", "v", "v"]})


def test_a_written_table_stays_and_the_rest_are_learned():
    model = bm.bayesnet("data df\nA -> B\nP(A) = 0.1\nsmooth none", df=PAIRS)
    assert model.posterior("B")["u"] == pytest.approx(0.1 * 2 / 3)


def test_a_written_child_needs_no_column():
    cell = "data df\nA -> B\nP(T | A) = 0.9\nP(T | not A) = 0.1\nsmooth none"
    assert bm.bayesnet(cell, df=PAIRS).posterior("T")["yes"] == pytest.approx(0.75 * 0.9 + 0.25 * 0.1)


def test_a_row_that_no_data_reaches_is_uniform_and_reported():
    model = bm.bayesnet("data df\nB: u, v, w\nB -> A\nsmooth none", df=PAIRS)
    assert model.table("A").to_numpy()[2].tolist() == [0.5, 0.5]
    assert "B = w" in model.core.learned.report.remarks[0]


def test_smoothing_touches_the_class_only_by_name():
    model = bm.naivebayes("data df\nclass A\nsmooth 3", df=PAIRS)
    assert model.posterior("A")["True"] == pytest.approx(3 / 4)
    assert bm.naivebayes("use m\nsmooth A laplace", m=model).posterior("A")["True"] == pytest.approx(4 / 6)


def test_gaps_in_a_joint_give_the_most_likely_distribution():
    rows = [("a", "u")] * 3 + [("a", "v"), ("b", "u"), ("b", "v")] + [("b", None)] * 3 + [("c", None)]
    model = bm.bayesnet("data df", df=pd.DataFrame(rows, columns=["X", "Y"]))
    # With gaps in one column, P(X) comes from every row and P(Y | X) from the complete ones.
    assert dict(model.posterior("X")) == pytest.approx({"a": 0.4, "b": 0.5, "c": 0.1})
    assert model.posterior("Y", {"X": "a"})["u"] == pytest.approx(0.75)
    assert model.posterior("Y", {"X": "b"})["u"] == pytest.approx(0.5)


def test_fit_keeps_states_and_bins_and_reads_its_own_samples():
    frame = pd.DataFrame({"x": np.arange(40) / 2, "y": ["p", "q", "r", "q"] * 10})
    model = bm.bayesnet("data df\nx -> y\nsmooth none", df=frame)
    again = model.fit(frame[:2].assign(extra=1))
    assert again.core.variables == model.core.variables
    assert np.asarray(again.posterior("y")).tolist() == [0.5, 0.5, 0]
    drawn = model.sample(50)
    expected = drawn.x.value_counts(normalize=True).to_dict()
    assert dict(model.fit(drawn).posterior("x")) == pytest.approx(expected)


def test_update_takes_other_spellings_new_states_and_no_weight():
    model = bm.naivebayes("data df\nclass A\nweight n\nsmooth none", df=PAIRS.assign(n=2))
    more = model.update(pd.DataFrame({"a": ["no", "yes"], "b": ["t2", "u"]}))
    assert (more.states("A"), more.states("B")) == (("True", "False"), ("t2", "u", "v"))
    assert more.core.learned.statistics[1].counts.tolist() == [[0, 5, 2], [1, 0, 2]]
    assert model.states("B") == ("u", "v")
    with pytest.raises(bm.BayesError, match="B is not a column"):
        model.update(PAIRS[["A"]])


def test_update_with_gaps_goes_on_by_em():
    model = bm.bayesnet("data df\nA -> B\nsmooth none", df=PAIRS)
    gaps = pd.DataFrame({"A": [None] * 4, "B": ["v"] * 4})
    # P(B) comes from all 8 rows, and P(A | B) from the 4 complete ones.
    assert model.update(gaps).posterior("A")["True"] == pytest.approx(2 / 8 + 6 / 8 / 2, abs=1e-3)


@pytest.mark.parametrize("cell", ["", "bins g by class\nbins h into 3", "text t as presence", "learn tree"])
def test_a_fold_is_scored_as_by_a_model_that_never_saw_it(cell):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 90)
    frame = pd.DataFrame(
        {
            "c": [f"s{s}" for s in rng.geometric(0.3 + 0.2 * y)],
            "d": rng.choice(["u", "v", "w"], 90),
            "g": rng.normal(2 * y),
            "h": rng.normal(y),
            "t": [" ".join(f"w{w}" for w in rng.geometric(0.05 + 0.1 * c, 5)) for c in y],
            "y": y,
        }
    )
    spec = bm.naivebayes(f"data df\n{cell}", df=frame).core.learned.spec
    table = training_rows(spec, open_source(frame))
    for rows, model in fit_folds(spec, table, np.arange(90) % 3):
        alone = fit(spec, open_source(frame.drop(index=rows)))
        assert (model.variables, model.parents) == (alone.variables, alone.parents)
        found = posteriors_of(Engine(model), table.take(rows), model.target)
        np.testing.assert_allclose(found.T, predict_proba(Engine(alone), frame.iloc[rows]), atol=1e-9)


def test_update_by_em_learns_no_word_from_a_row_without_a_class():
    frame = pd.DataFrame(
        {"a": [*"pq", None, "p"], "b": [*"uvuv"], "t": ["x", "y", "x", "stray"], "c": [*"mnm", None]}
    )
    cell = "data df\nclass c\ntext t\na -> b"
    assert list(bm.naivebayes(cell, df=frame[:2]).update(frame[2:]).table("t")) == ["x", "y"]
