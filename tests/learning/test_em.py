"""EM and the gradient, through cells, against enumeration, closed forms and scikit-learn."""

import itertools
import math
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import marginal, random_network, weights

import bayesmagic as bm
from bayesmagic.common.progress import listening
from bayesmagic.learning import optimize
from bayesmagic.learning.iterative import learn
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.cpd.statistics import EstimationSettings
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.render.learning import learning_blocks
from bayesmagic.render.page import Page

METHODS = ["em", "gradient"]
CAUSE = "data df\nhidden Cause\nCause -> A, B, C\n"


def three_children(seed, rows=5000):
    rng = np.random.default_rng(seed)
    cause = rng.random(rows) < 0.3
    return pd.DataFrame(
        {name: np.where(rng.random(rows) < np.where(cause, 0.9, 0.2), "yes", "no") for name in "ABC"}
    )


def climb_of(model):
    return model.core.learned.history.tables


def said(model):
    return Page(learning_blocks(model.core)).text().replace("\n", " ")


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_cause_is_recovered_on_twenty_seeds(method):
    for seed in range(20):
        model = bm.bayesnet(f"{CAUSE}learn tables by {method}\nseed {seed}", df=three_children(seed))
        assert model.posterior("Cause")["yes"] == pytest.approx(0.3, abs=0.04), seed
        assert model.posterior("A", "Cause")["yes"] == pytest.approx(0.9, abs=0.05), seed
        assert model.posterior("A", "not Cause")["yes"] == pytest.approx(0.2, abs=0.05), seed
        assert climb_of(model).converged
        assert np.diff(climb_of(model).objectives).min() >= 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(8))
def test_the_result_is_a_fixed_point_of_em_by_enumeration(method, seed):
    rng = np.random.default_rng(seed)
    truth = random_network(rng, 5, zeros=0.1)
    worlds = weights(truth)
    codes = np.array(np.unravel_index(rng.choice(worlds.size, 60, p=worlds.ravel()), worlds.shape))
    codes[rng.random(codes.shape) < 0.3] = -1
    each, amount = rng.integers(1, 4, 60).astype(float), Fraction(seed % 2, 2)
    problem = TrainingSet(
        spec=LearningSpec("network", method=method),
        variables=truth.variables,
        parents=truth.parents,
        codes=codes,
        weights=each,
        settings=dict.fromkeys(truth.discrete, EstimationSettings(amount)),
        fixed={0: truth.cpds[0]},
    )
    outcome = learn(problem)
    assert 0 not in outcome.statistics
    tables = {v: counts.estimate(problem.settings[v]) for v, counts in outcome.statistics.items()}
    learned = truth.with_cpds(tables)
    expected, likelihood = np.zeros(worlds.shape), 0
    for row, weight in zip(codes.T.tolist(), each, strict=True):
        table = weights(learned, Evidence(observed={v: s for v, s in enumerate(row) if s >= 0}))
        expected += weight * table / table.sum()
        likelihood += weight * math.log(table.sum())
    for v, table in tables.items():
        counts = marginal(expected, (*truth.parents[v], v)) + float(amount)
        assert table.values * counts.sum(axis=-1, keepdims=True) == pytest.approx(counts, abs=2e-3)
    assert outcome.history.tables.log_likelihoods[-1] == pytest.approx(likelihood, abs=1e-3)
    assert np.diff(outcome.history.tables.objectives).min() >= 0


@pytest.mark.parametrize("method", METHODS)
def test_a_missing_parent_matches_the_closed_form(method):
    # B is always there, so the best model is P(B) from every row and P(A | B) from the whole ones.
    rows = ["yes yes"] * 3 + ["no yes", "yes no", "no no", "no no"] + ["? yes"] * 4 + ["? no"]
    table = "".join(f"    {row}\n" for row in rows)
    model = bm.bayesnet(f"A -> B\nsmooth none\nlearn tables by {method}\ndata:\n    A B\n{table}")
    assert model.posterior("B")["yes"] == pytest.approx(8 / 12, abs=1e-5)
    assert model.posterior("A")["yes"] == pytest.approx(8 / 12 * 3 / 4 + 4 / 12 * 1 / 3, abs=1e-5)


def test_written_tables_stay_and_name_the_hidden_states():
    written = "P(A | Cause):\n    yes: 0.2\n    no: 0.9\n"
    model = bm.bayesnet(CAUSE + written, df=three_children(0))
    assert model.table("A")["yes"].tolist() == [0.2, 0.9]
    assert model.posterior("Cause")["yes"] == pytest.approx(0.7, abs=0.04)


def test_order_and_weights_change_nothing():
    frame = three_children(1, 400)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1, "?")
    model = bm.bayesnet(CAUSE, df=frame)
    shuffled = bm.bayesnet(CAUSE, df=frame.sample(frac=1, random_state=0)[["C", "A", "B"]])
    weighted = bm.bayesnet(CAUSE + "weight n", df=frame.value_counts().rename("n").reset_index())
    for other, name in itertools.product([shuffled, weighted], ["Cause", "A", "B", "C"]):
        assert other.table(name).to_numpy() == pytest.approx(model.table(name).to_numpy(), abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shift", [0, 1e9])
def test_a_hidden_class_is_a_gaussian_mixture(method, shift):
    from sklearn.datasets import load_iris
    from sklearn.mixture import GaussianMixture

    frame = pd.DataFrame(load_iris().data, columns=list("abcd"))
    theirs = GaussianMixture(
        3, covariance_type="diag", n_init=20, tol=1e-10, max_iter=1000, reg_covar=0, random_state=0
    )
    theirs.set_params(init_params="k-means++", reg_covar=1e-9).fit(frame)
    cell = f"data df\nhidden Kind\nKind: x, y, z\nclass Kind\nvariance population\nlearn tables by {method}"
    model = bm.naivebayes(cell, df=frame + shift)
    order = np.argsort(-theirs.weights_)
    assert model.predict_proba(frame + shift).to_numpy() == pytest.approx(
        theirs.predict_proba(frame)[:, order], abs=0.01
    )
    assert climb_of(model).log_likelihoods[-1] == pytest.approx(theirs.score(frame) * 150, abs=1e-3)


@pytest.mark.parametrize("kind", ["text Body", "text Body as presence"])
@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_class_clusters_texts(kind, method):
    rng = np.random.default_rng(0)
    topic = rng.random(200) < 0.6
    words = [
        [f"{'sport' if t ^ (rng.random() < 0.1) else 'bank'}{rng.integers(30)}" for _ in range(12)]
        for t in topic
    ]
    frame = pd.DataFrame({"Body": [" ".join(text) for text in words]})
    model = bm.naivebayes(f"data df\nhidden T\nT: a, b\nclass T\n{kind}\nlearn tables by {method}", df=frame)
    assert ((model.predict(frame) == "a") == topic).mean() > 0.98


@pytest.mark.parametrize("method", METHODS)
def test_a_gaussian_leaf_tells_of_its_missing_parent(method):
    rng = np.random.default_rng(0)
    hot = rng.random(3000) < 0.4
    heat = rng.normal(np.where(hot, 30, 20), 3)
    # Warm days are mostly unlabelled, so the labelled rows alone would mislead.
    labels = np.where((heat > 27) & (rng.random(3000) < 0.9), "?", np.where(hot, "yes", "no"))
    cell = f"data df\nHot -> Heat\ngaussian Heat\nlearn tables by {method}"
    model = bm.bayesnet(cell, df=pd.DataFrame({"Hot": labels, "Heat": heat}))
    assert model.posterior("Hot")["yes"] == pytest.approx(hot.mean(), abs=0.01)
    assert model.core.cpds[model.core.index("Heat")].mean == pytest.approx([30, 20], abs=0.3)


def test_update_after_em_goes_on_from_the_expected_counts():
    frame = three_children(2, 6000)
    whole, halves = bm.bayesnet(CAUSE, df=frame), bm.bayesnet(CAUSE, df=frame[:3000]).update(frame[3000:])
    assert halves.table("A").to_numpy() == pytest.approx(whole.table("A").to_numpy(), abs=0.02)
    assert halves.core.table(halves.core.index("A")).counts.sum() == pytest.approx(6000)


def test_a_hidden_variable_that_affects_no_column_is_a_mistake():
    with pytest.raises(bm.BayesError, match="Cause is hidden and leads to no column") as caught:
        bm.bayesnet("data df\nhidden Cause\nA -> B, Cause", df=three_children(0, 50))
    assert caught.value.line == 2


def test_rows_that_written_tables_rule_out_are_reported():
    frame = three_children(0, 100)
    model = bm.bayesnet(CAUSE + "P(A | Cause):\n    *: 1", df=frame)
    assert f"give {(frame.A == 'no').sum()} rows probability 0" in said(model)


def test_the_output_plots_the_climb_and_says_whether_it_converged(monkeypatch):
    model = bm.bayesnet(CAUSE, df=three_children(0, 500))
    assert "EM converged in" in said(model)
    assert "log-likelihood by step" in model.page().html()
    monkeypatch.setattr(optimize, "MOST_STEPS", 2)
    monkeypatch.setattr(optimize, "_TRIAL_STEPS", 1)
    assert "EM did not converge in 2 steps" in said(bm.bayesnet(CAUSE, df=three_children(0, 500)))


@pytest.mark.parametrize("line, label", [("", "learning tables by EM"), ("learn structure", "structural EM")])
def test_a_long_run_reports_progress_and_can_be_interrupted(line, label):
    def interrupt(amount):
        raise KeyboardInterrupt

    frame = three_children(0, 300)
    before = bm.bayesnet(CAUSE + line, df=frame).source
    listener = listening(lambda name, total: nullcontext(interrupt if name == label else abs))
    with pytest.raises(KeyboardInterrupt), listener:
        bm.bayesnet(CAUSE + line, df=frame)
    assert bm.bayesnet(CAUSE + line, df=frame).source == before


def test_columns_that_no_row_shows_together_stay_independent():
    model = bm.bayesnet("A -> B\nsmooth none\ndata:\n  A B\n  x ?\n  ? u\n  y ?\n  ? v\n  ? v")
    assert model.table("B").to_numpy() == pytest.approx(np.array([[1 / 3, 2 / 3]] * 2), abs=1e-4)


def test_starts_on_a_large_table_compete_on_a_sample_and_lose_no_rare_state():
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 20_000, p=[0.6, 0.3, 0.1])
    frame = pd.DataFrame({"X": rng.normal(kind * 5.0), "Y": rng.normal(kind % 2 * 3.0), "Tag": "usual"})
    frame.loc[:3, "Tag"] = ["p", "q", "r", "s"]
    model = bm.naivebayes("data df\nhidden K\nK: a, b, c\nclass K\nsmooth none", df=frame)
    assert np.asarray(model.posterior("K")) == pytest.approx(np.bincount(kind) / len(kind), abs=0.002)
    assert np.asarray(model.posterior("Tag"))[:4] == pytest.approx(1 / len(kind))


def test_a_hidden_variable_with_too_few_children_has_no_probabilities():
    rng = np.random.default_rng(0)
    cause = rng.random(500) < 0.3
    frame = pd.DataFrame({name: rng.random(500) < np.where(cause, 0.9, 0.1) for name in "ABC"})

    def learned(lines):
        return bm.bayesnet(f"data df\nhidden U\n{lines}", df=frame)

    model = learned("U -> A, B")
    for question in ("P(U)", "P(A | U)", "explain P(U | A)", "map U | A", "P(U) / P(A)"):
        with pytest.raises(bm.QuestionError, match="too few columns depend on U"):
            model.ask(question)
    with pytest.raises(bm.QuestionError, match="too few columns"):
        model.posterior("U")
    assert float(model.ask("P(A | B)")) == pytest.approx(frame.A[frame.B].mean(), abs=0.02)
    assert float(learned("U -> A, B, C").ask("P(U)")) == pytest.approx(cause.mean(), abs=0.03)
    assert float(learned("U -> A\nP(U) = 0.3").ask("P(U)")) == pytest.approx(0.3)
    marker = learned("P(A | U) = 0.9\nP(A | not U) = 0.1\nsmooth none")
    assert float(marker.ask("P(U)")) == pytest.approx((frame.A.mean() - 0.1) / 0.8, abs=1e-3)
