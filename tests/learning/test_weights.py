"""Whole weights count rows. Any others only compare them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

SHARES = pd.DataFrame({"A": [*"aabb"], "B": [*"uvuv"], "p": [0.45, 0.05, 0.05, 0.45]})


@pytest.mark.parametrize("total", [0.001, 1, 1.01, 1.1, 2, 1234.5])
def test_weights_by_class_size_leave_each_class_its_sample_variance(total):
    X, y = load_iris(return_X_y=True, as_frame=True)
    estimator = NaiveBayesClassifier().fit(X, y, np.full(150, total / 50))
    assert estimator.score(X, y) == 0.96
    for name in X:
        assert estimator.model_.table(name)["sd"].tolist() == pytest.approx(X[name].groupby(y).std().tolist())


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize("blank", [False, True])
def test_the_variance_is_numpys_for_reliability_weights(rows, blank, tmp_path):
    rng = np.random.default_rng(0)
    group = np.arange(rows) % 2
    frame = pd.DataFrame({"g": group, "x": rng.normal(50 * group), "w": rng.random(rows)})
    frame.loc[group == 1, "w"] *= 1.01 / frame.w[group == 1].sum()  # about one row, beside the other group
    frame.loc[:3, "x"] = np.nan
    expected = [np.cov(part.x, aweights=part.w) for _, part in frame.dropna().groupby("g")]
    frame["g"] = frame.g.mask(blank & (frame.index == 10))
    bm.bayesnet("data rows\ng -> x\ngaussian x\nweight w", rows=frame[:30]).save(tmp_path / "half.json")
    table = bm.load(tmp_path / "half.json").update(frame[30:]).table("x")
    np.testing.assert_allclose(table["sd"][["0", "1"]] ** 2, expected, rtol=0.01 if blank else 1e-9)


@pytest.mark.parametrize("more", ["", "smooth 0.5", "smooth m = 4"])
def test_equal_weights_are_no_weights_and_a_weight_of_zero_is_no_row(more):
    rows = SHARES.loc[SHARES.index.repeat([90, 10, 10, 90])]
    expected = bm.bayesnet(f"data rows\nA -> B\n{more}", rows=rows)
    weighted = pd.concat([rows.assign(p=1 / 200), rows.assign(p=0)])
    model = bm.bayesnet(f"data rows\nA -> B\nweight p\n{more}", rows=weighted)
    assert model.source == expected.source
    assert "only their ratios count: together they are 200 rows" in str(model)


@pytest.mark.parametrize("scale", [1, 0.5, 101])
@pytest.mark.parametrize("cell", ["A -> B", "learn structure", ""])
def test_a_table_of_shares_is_its_own_distribution(cell, scale):
    both = SHARES.merge(pd.DataFrame({"C": [*"xy"], "q": [0.3, 0.7]}), "cross")
    for rows in (SHARES, both.assign(p=both.p * both.q).drop(columns="q")):
        model = bm.bayesnet(f"data rows\nweight p\n{cell}", rows=rows.assign(p=rows.p * scale))
        assert model.posterior("B", {"A": "a"})["u"] == pytest.approx(0.9)
        assert "no smoothing" in str(model)


def test_shares_take_a_written_smoothing_and_pass_none_on_to_a_sample():
    model = bm.bayesnet("data rows\nweight p\nA -> B", rows=SHARES)
    smoothed = bm.bayesnet("use model\nsmooth laplace", model=model)
    assert smoothed.posterior("B", {"A": "a"})["u"] == pytest.approx((1.8 + 1) / (2 + 2))
    again = model.fit({"A": ["a"], "B": ["u"]})
    assert again.posterior("B", {"A": "a"})["u"] == pytest.approx(2 / 3)


def test_whole_weights_stay_counts():
    rows = SHARES.assign(p=[9.0, 1.0, 1.0, 9.0], x=[1.5, 2.5, 4.0, 7.0])
    model = bm.naivebayes("data rows\nclass A\nweight p\ngaussian x", rows=rows)
    assert model.table("B").loc["a", "u"] == pytest.approx(10 / 12)
    assert model.table("x").loc["a", "sd"] == pytest.approx(np.std([1.5] * 9 + [2.5], ddof=1))


COUNTS = "data:\n  A count B\n  a 20 u\n  a 10 v\n  b 5 u\n  b 15 v\nsmooth none\n"


@pytest.mark.parametrize(
    "magic, line", [(bm.bayesnet, "A -> B"), (bm.bayesnet, "learn structure"), (bm.naivebayes, "class B")]
)
def test_a_table_of_counts_is_not_taken_for_four_cases(magic, line):
    with pytest.raises(bm.BayesError, match="how many cases") as caught:
        magic(COUNTS + line)
    assert "`weight count`" in caught.value.hint and "`ignore count`" in caught.value.hint
    for answer, expected in [("weight count", 2 / 3), ("ignore count", 1 / 2)]:
        model = magic(f"{COUNTS}{line}\n{answer}")
        assert float(model.ask("P(B = u | A = a)")) == pytest.approx(expected)
    assert "mean" in magic(f"{COUNTS}{line}\ngaussian count").table("count").to_string()


@pytest.mark.parametrize("magic, line", [(bm.bayesnet, "A -> B"), (bm.bayesnet, ""), (bm.naivebayes, "")])
def test_a_typed_tally_that_ends_in_its_counts_needs_no_weight(magic, line):
    model = magic("data:\n  A B count\n  a u 20\n  a v 10\n  b u 5\n  b v 15\nsmooth none\n" + line)
    assert float(model.ask("P(B = u | A = a)")) == pytest.approx(2 / 3)


def test_a_count_beside_repeated_rows_is_a_measurement():
    rows = pd.DataFrame({"A": [*"aabb"] * 3, "B": [*"uvuv"] * 3, "count": range(12)})
    assert float(bm.bayesnet("data rows\nA -> B\nsmooth none", rows=rows).ask("P(B = u | A = a)")) == 0.5
    assert NaiveBayesClassifier().fit(rows[["A", "count"]][:4], rows["B"][:4]).n_features_in_ == 2


TALLY = "data:\n  count Colour\n  5 red\n  3 green\n"


@pytest.mark.parametrize("states", ["", "Colour: red, green, blue, pink, grey\n"])
def test_a_tally_of_one_variable_is_not_taken_for_two_cases(states):
    with pytest.raises(bm.BayesError, match="how many cases"):
        bm.bayesnet(states + TALLY)
    assert float(bm.bayesnet(f"{states}{TALLY}weight count").ask("P(red)")) == pytest.approx(5 / 8)


def test_a_tally_with_uneven_shares_is_sent_to_the_magic_that_takes_them():
    cell = TALLY + "weight count\nsmooth Colour m = 2: red 0.1, green 0.9"
    with pytest.raises(bm.BayesError, match="evenly") as caught:
        bm.bayesnet(cell)
    assert "%%naivebayes" in caught.value.hint
    assert float(bm.naivebayes(cell).ask("P(red)")) == pytest.approx(5.2 / 10)
