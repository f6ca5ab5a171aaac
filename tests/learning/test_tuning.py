"""`tune` learns probabilities that hold on new rows, from any table and any backend."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesmagic as bm
from bayesmagic.data.readers import open_source
from bayesmagic.learning.fit import training_rows
from bayesmagic.learning.tuning import lines, weights
from bayesmagic.learning.tuning.discriminant import _basis, discriminant
from bayesmagic.learning.tuning.features import features_of
from bayesmagic.learning.tuning.rows import Rows, stratified_sample
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.sklearn import NaiveBayesClassifier


def simulated(rows, seed=0):
    """A number and its echo, a pair that matters only together, and noise. Also each row's true P(yes)."""
    rng = np.random.default_rng(seed)
    x, a, b = rng.normal(size=rows), rng.choice(["p", "q"], rows), rng.choice(["r", "s"], rows)
    truth = 1 / (1 + np.exp(1 - 1.5 * x - 2 * ((a == "p") == (b == "r"))))
    columns = {"x": x, "echo": x + rng.normal(0, 0.1, rows), "a": a, "b": b, "noise": rng.normal(size=rows)}
    return pd.DataFrame({**columns, "y": np.where(rng.random(rows) < truth, "yes", "no")}), truth


def tuned(frame, more=""):
    return bm.naivebayes(f"data df\nclass y\ntune\n{more}", df=frame)


def error_of(model):
    new, truth = simulated(2000, seed=1)
    return np.abs(model.predict_proba(new)["yes"] - truth).mean()


def test_it_recovers_the_true_probabilities_where_naive_bayes_cannot():
    frame, _ = simulated(3000)
    model = tuned(frame)
    assert error_of(model) < 0.03 < 0.15 < error_of(bm.naivebayes("data df", df=frame))
    pairs = [line.variables for line in model.core.tuning.lines if len(line.variables) == 2]
    assert (2, 3) in pairs and not any(4 in pair for pair in pairs)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_it_keeps_up_with_logistic_regression(load):
    X, y = load(return_X_y=True)
    ours, theirs = (
        log_loss(y, cross_val_predict(one, X, y, method="predict_proba"))
        for one in (NaiveBayesClassifier(tune=True), make_pipeline(StandardScaler(), LogisticRegression()))
    )
    assert ours < 1.1 * theirs


def test_shuffled_labels_leave_nothing_to_find():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 12))).add_prefix("x")
    frame["code"] = rng.choice([f"c{i}" for i in range(150)], 400)
    frame["body"] = [" ".join(f"w{i}" for i in rng.zipf(1.3, 12)) for _ in range(400)]
    frame["y"] = rng.permutation(np.repeat(["yes", "no"], 200))
    figures = tuned(frame, "text body\ncategorical code").ask("evaluate 5 folds").to_pandas().iloc[0]
    assert np.log(2) - 0.01 < figures["log loss"] < np.log(2) + 0.03
    assert figures["accuracy"] < 0.57


def test_hundreds_of_useless_features_leave_the_prior():
    """Choosing among them, or any bias in leaving a row out, would add up to a signal."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 400)), rng.integers(0, 2, 300)
    chances = NaiveBayesClassifier(tune=True).fit(X[:100], y[:100]).predict_proba(X[100:])
    assert log_loss(y[100:], chances) < np.log(2) + 0.04


def test_each_fold_is_tuned_as_a_table_of_the_other_rows_would_be():
    frame = simulated(20)[0].drop(columns=["echo", "noise"])
    held_out = tuned(frame, "gaussian x").ask("evaluate 20 folds").predictions()
    for row in (0, 17):
        alone = tuned(frame.drop(index=row), "gaussian x").predict_proba(frame.loc[[row]])
        assert sorted(held_out.loc[row].iloc[-2:]) == pytest.approx(sorted(alone.iloc[0]), abs=1e-4)
        assert abs(alone["yes"].item() - (frame.y.drop(row) == "yes").mean()) > 0.01


def test_the_discriminant_leaves_a_row_out_as_a_refit_would():
    frame = load_wine(as_frame=True).frame.iloc[::3, [0, 1, 6, 13]]
    table = training_rows(LearningSpec("classifier", target="target"), open_source(frame))
    rows = Rows.of(table)
    features = features_of(table, rows)
    _, held_out = discriminant(features, rows, np.arange(table.rows))
    x = np.concatenate([_basis(one, True)[:, one.steps] for one in features]).T
    for row in range(0, table.rows, 7):
        rest, labels = np.delete(x, row, 0), np.delete(rows.labels, row)
        means = np.array([rest[labels == c].mean(axis=0) for c in range(3)])
        scatter = (rest - means[labels]).T @ (rest - means[labels]) / table.rows
        precision = np.linalg.inv(scatter + 0.2 / table.rows**0.5 * np.eye(x.shape[1]))
        scores = -np.einsum("cj,jk,ck->c", x[row] - means, precision, x[row] - means) / 2
        assert held_out[:, row] == pytest.approx(scores - scores.mean(), abs=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_weights_are_those_that_a_general_optimiser_finds(classes):
    rng = np.random.default_rng(classes)
    labels = rng.integers(0, classes, 300)
    signal = np.array([1, 0.5, -0.5, 0])[:, None, None] * np.eye(classes)[:, labels]
    scores = signal + rng.normal(size=signal.shape)
    rows, kinds = Rows(classes, labels, rng.uniform(0.5, 2, 300), np.ones(300)), list("abcc")

    def loss(w):
        logs = np.tensordot(w, scores, 1) + np.log(rows.totals)[:, None]
        misfit = rows.weights @ (logsumexp(logs, axis=0) - logs[labels, np.arange(300)])
        return misfit + w @ weights._penalty(kinds, 4) @ w / 2

    expected = minimize(loss, np.zeros(4), bounds=[(0, None)] * 4).x
    assert weights.fit_weights(scores, kinds, np.zeros(4), rows) == pytest.approx(expected, abs=5e-3)


def test_neither_order_nor_units_matter_and_a_count_is_so_many_rows():
    frame, _ = simulated(300)
    counts = np.random.default_rng(0).integers(1, 4, 300)
    repeated = frame.loc[frame.index.repeat(counts)].sample(frac=1, random_state=0)
    repeated = repeated[repeated.columns[::-1]].assign(x=lambda rows: rows.x * 1e9 + 5)
    expected = tuned(repeated).predict_proba(frame.assign(x=frame.x * 1e9 + 5))["yes"]
    found = tuned(frame.assign(n=counts), "weight n").predict_proba(frame)["yes"]
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=2e-3)


@pytest.mark.parametrize(("least", "most", "decimals"), [(50, 500, 1), (1, 6, 9)])
def test_copies_of_rows_do_not_make_it_memorise(least, most, decimals):
    frame = simulated(600)[0].round(decimals).drop_duplicates()
    copies = np.random.default_rng(0).integers(least, most, len(frame))
    new, _ = simulated(200, seed=1)
    expected = tuned(frame.assign(n=copies / 7), "weight n").predict_proba(new)
    for model in tuned(frame.assign(n=copies), "weight n"), tuned(frame.loc[frame.index.repeat(copies)]):
        np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-6)


def test_a_wild_value_and_gaps_do_little_harm():
    frame, _ = simulated(3000)
    frame.loc[0, ["x", "echo"]] = 1e12
    frame.loc[1:300, "echo"], frame.loc[200:500, "a"] = np.nan, None
    model = tuned(frame)
    assert error_of(model) < 0.04
    nothing = frame.head(1).assign(x=np.nan, echo=np.nan, noise=np.nan, a=None, b=None)
    assert model.predict_proba(nothing)["yes"].item() == pytest.approx((frame.y == "yes").mean())


AWKWARD = {
    "one class": {"x": [1.5, 2.5, 3.5], "y": list("aaa")},
    "a row a class": {"x": [1.5, 2.5, 3.5], "s": list("pqp"), "y": list("abc")},
    "constant": {"x": [1.5] * 4, "s": list("pppp"), "y": list("abab")},
    "separable": {"x": np.arange(40) / 7, "y": list("a" * 20 + "b" * 20)},
    "a class with only gaps": {"x": [1.5, 2.5, 3.1, None, None], "s": list("pqpqq"), "y": list("aabcc")},
    "tiny": {"x": np.arange(40) * 1e-150, "y": list("ab" * 20)},
    "forty classes": {"x": np.arange(200) / 7, "y": [f"c{i // 5}" for i in range(200)]},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_gives_probabilities(name):
    frame = pd.DataFrame(AWKWARD[name])
    chances = tuned(frame, "gaussian x").predict_proba(frame)
    assert chances.sum(axis=1).to_numpy() == pytest.approx(1)
    assert all(chances.loc[row, label] > 0.1 for row, label in frame.y.items())


def test_a_sample_keeps_small_classes_whole():
    labels = np.repeat([0, 2, 3], [5000, 7, 900])
    assert np.bincount(labels[stratified_sample(labels, 607)]).tolist() == [300, 0, 7, 300]


def test_a_sample_that_favours_a_rare_class_still_gives_the_tables_rate(monkeypatch):
    monkeypatch.setattr(lines, "MOST_COUNTED", 1500)
    monkeypatch.setattr(lines, "_TESTED", 800)
    frame, _ = simulated(12_000)
    frame = frame[(frame.y == "no") | (frame.index % 15 == 0)]
    model = tuned(frame)
    assert model.predict_proba(frame)["yes"].mean() == pytest.approx((frame.y == "yes").mean(), rel=0.1)
    assert "a sample of 1," in str(model)


def on_dask(frame):
    return pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)


def on_duckdb(frame):
    return pytest.importorskip("duckdb").from_df(frame)


def on_polars(frame):
    return pytest.importorskip("polars").from_pandas(frame).lazy()


def in_chunks(frame):
    whole = open_source(frame)
    return replace(whole, frame=None, chunks=lambda: iter([whole.frame[:1000], whole.frame[1000:]]))


@pytest.mark.parametrize("held", [on_dask, on_duckdb, on_polars, in_chunks])
def test_of_a_table_held_elsewhere_only_a_sample_comes(held, monkeypatch):
    from bayesmagic.learning.fit import fit

    frame = simulated(4000)[0].sort_values("y").rename(columns={"noise": 'a."b"'})

    def learned():
        table = held(frame)
        source = table if held is in_chunks else open_source(table)
        return bm.Model(fit(LearningSpec("classifier", target="y", tune=True), source))

    expected = tuned(frame).predict_proba(frame).to_numpy()
    assert np.abs(learned().predict_proba(frame).to_numpy() - expected).max() < 1e-3
    monkeypatch.setattr(lines, "MOST_COUNTED", 2000)
    model = learned()
    assert 1800 < model.core.tuning.rows < 2200 and model.core.learned.report.rows == 4000
    assert np.abs(model.predict_proba(frame).to_numpy() - expected).mean() < 0.03
