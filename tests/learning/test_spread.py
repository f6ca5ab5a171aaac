"""A Gaussian's spread, where a group has few readings or none, and where a gap brings in EM."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

ONE_ROW = pd.DataFrame({"x": [-1.1, -2.2, -3.1, 4.1], "y": ["one", "one", "one", "two"]})


def learn(rows, more=""):
    return bm.naivebayes(f"data rows\nclass y\ngaussian x\n{more}", rows=rows)


@pytest.mark.parametrize("variance, ddof", [("sample", 1), ("population", 0)])
def test_a_class_of_one_row_takes_the_spread_of_the_others(variance, ddof):
    model, new = learn(ONE_ROW, f"variance {variance}"), pd.DataFrame({"x": [3.5, 5, 8, -1]})
    assert model.table("x")["sd"].tolist() == pytest.approx([ONE_ROW.x[:3].std(ddof=ddof)] * 2)
    assert model.predict(new).tolist() == ["two", "two", "two", "one"]
    estimator = NaiveBayesClassifier(variance=variance).fit(ONE_ROW[["x"]], ONE_ROW.y)
    assert estimator.predict(new).tolist() == ["two", "two", "two", "one"]


@pytest.mark.parametrize("constant", [[2.5] * 2, [2.5] * 1000, [0.3 * 8, (0.1 + 0.2) * 8]])
def test_a_class_with_no_spread_takes_the_pooled_variance(constant):
    b, c = [7.5, 8.0, 8.5], [20.0, 22.0]
    rows = pd.DataFrame({"x": [*constant, *b, *c], "y": ["a"] * len(constant) + [*"bbbcc"]})
    model = learn(rows)
    assert (model.table("x")["sd"] ** 2).tolist() == pytest.approx([(2 * 0.25 + 2) / 3, 0.25, 2])
    assert model.posterior("y", {"x": 2.0})["a"] > 0.99


def test_with_no_spread_anywhere_the_nearest_class_wins_but_is_not_certain():
    model = learn(pd.DataFrame({"x": [1.5, 5.5], "y": ["a", "b"]}))
    assert 0.5 < model.posterior("y", {"x": 3.0})["a"] < 0.9


def test_the_working_says_what_is_borrowed(tmp_path):
    learn(ONE_ROW).save(tmp_path / "model.json")
    model = bm.load(tmp_path / "model.json")
    assert "too little spread for y = two" in str(model)
    assert str(model.ask("show x")).count("(borrowed)") == 1
    assert str(model.ask("classify x = 5")).count("sd borrowed") == 1
    more = model.update({"x": [4.3], "y": ["two"]})
    assert more.table("x")["sd"]["two"] == pytest.approx(np.std([4.1, 4.3], ddof=1))
    assert "borrow" not in str(more)


def groups(centres, rows=3000):
    rng = np.random.default_rng(0)
    which = np.arange(rows) % 3
    return pd.DataFrame({"g": np.array([*"abc"])[which], "x": rng.normal(np.array(centres)[which], 0.1)})


@pytest.mark.parametrize("far", [1000, 1e9])
@pytest.mark.parametrize("blank", [0, 2])
@pytest.mark.parametrize("how", ["em", "gradient", "update"])
def test_one_blank_parent_leaves_the_groups_their_own_spread(far, blank, how):
    rows = groups([1, 2, far])
    gappy = rows.assign(g=rows.g.mask(rows.index == blank))
    cell = "data rows\ng -> x\ngaussian x"
    if how == "update":
        model = bm.bayesnet(cell, rows=rows[30:]).update(gappy[:30])
    else:
        model = bm.bayesnet(f"{cell}\nlearn tables by {how}", rows=gappy)
    assert model.table("x")["sd"].tolist() == pytest.approx(rows.groupby("g").x.std().tolist(), rel=0.03)
    assert model.posterior("g", {"x": 1})["a"] > 0.999


@pytest.mark.parametrize("blank", [0, 1])
def test_one_blank_parent_leaves_a_constant_group_its_borrowed_spread(blank):
    rows = groups([1, 2, 3], 300)
    rows.loc[rows.g == "a", "x"] = 1.1
    cell = "data rows\ng -> x\ngaussian x"
    model = bm.bayesnet(cell, rows=rows.assign(g=rows.g.mask(rows.index == blank))).update(rows[:3])
    assert model.table("x")["sd"].tolist() == pytest.approx([0.1] * 3, rel=0.15)


def test_clusters_that_lie_far_apart_keep_their_own_spread():
    rows = groups([0, 0, 1000], 600)
    model = bm.naivebayes("data rows\nkeep x\nhidden k\nclass k", rows=rows)
    expected = rows.groupby(rows.g == "c").x.std()
    assert sorted(model.table("x")["sd"]) == pytest.approx(sorted(expected), rel=0.01)


def test_a_thin_table_of_means_keeps_a_randomised_effect():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({name: rng.integers(0, 4, 600) for name in "ABCDE"})
    rows["T"] = rng.integers(0, 2, 600)
    rows["Y"] = rng.normal(2 * rows["T"] + rows.A, 0.5)
    table = bm.bayesnet("data rows\nA, B, C, D, E, T -> Y\ngaussian Y", rows=rows).table("Y")
    by_treatment = table["mean"].groupby("T").mean()
    assert by_treatment["1"] - by_treatment["0"] == pytest.approx(2, abs=0.15)
    assert table["sd"].between(0.35, 0.9).all()
