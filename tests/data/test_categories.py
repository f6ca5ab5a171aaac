"""A categorical type keeps its states and their order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

LEVELS = ["low", "NA", "mid", "high", "top"]
ROWS = pd.DataFrame(
    {
        "x": pd.Categorical(["high", "low", "NA", "mid", None, "low", "NA", "high"], LEVELS, ordered=True),
        "y": ["p", "q"] * 4,
    }
)


def learn(rows, cell=""):
    return bm.naivebayes(f"data rows\n{cell}", rows=rows)


def converted(engine, folder):
    match engine:
        case "arrow":
            return pa.Table.from_pandas(ROWS)
        case "parquet":
            ROWS.to_parquet(folder / "rows.parquet")
            return folder / "rows.parquet"
        case "polars" | "lazy polars":
            pl = pytest.importorskip("polars")
            frame = pl.from_pandas(ROWS).with_columns(pl.col("x").cast(pl.String).cast(pl.Enum(LEVELS)))
            return frame if engine == "polars" else frame.lazy()
        case "duckdb":
            return pytest.importorskip("duckdb").from_df(ROWS)
        case "dask":
            return pytest.importorskip("dask.dataframe").from_pandas(ROWS, npartitions=3)
    return ROWS


@pytest.mark.parametrize("engine", ["pandas", "arrow", "parquet", "polars", "lazy polars", "duckdb", "dask"])
def test_order_unused_categories_and_na(engine, tmp_path):
    learn(converted(engine, tmp_path)).save(tmp_path / "model.json")
    model = bm.load(tmp_path / "model.json")
    assert model.states("x") == tuple(LEVELS)
    assert model.table("x").loc["p"].tolist() == pytest.approx(np.array([1, 3, 1, 2, 1]) / 8)
    assert float(model.ask("P(x >= mid | y = p)")) == pytest.approx(4 / 8)
    assert float(model.update(converted(engine, tmp_path)).ask("P(x < mid | y = p)")) == pytest.approx(6 / 11)
    assert model.predict_proba(ROWS.astype(object))["p"][2] == pytest.approx((3 / 8) / (3 / 8 + 1 / 9))


def test_the_estimator():
    assert NaiveBayesClassifier().fit(ROWS[["x"]], ROWS.y).model_.states("x") == tuple(LEVELS)


def test_a_class_called_na_keeps_its_rows_and_a_plain_one_is_named_in_the_report():
    assert learn(ROWS, "class x").posterior("x")["NA"] == pytest.approx(2 / 7)
    report = learn(ROWS.astype(object), "class x").core.learned.report
    assert (report.unlabelled, report.columns[0].gaps) == (3, ("NA",))


def test_missing_still_names_a_category():
    assert learn(ROWS, "missing NA").states("x") == ("low", "mid", "high", "top")


def test_an_unordered_type_is_not_compared():
    model = learn(ROWS.assign(x=ROWS.x.cat.as_unordered()))
    assert model.states("x") == tuple(LEVELS)
    with pytest.raises(bm.BayesError):
        model.ask("P(x >= mid)")


@pytest.mark.parametrize("lazy", [False, True])
def test_polars_categories_depend_on_neither_the_rows_order_nor_other_columns(lazy):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"x": ["b", "NA", "a", "b"], "y": list("pqpq")}).cast(pl.Categorical)
    assert learn(frame.lazy() if lazy else frame).states("x") == ("a", "b", "NA")


def test_a_new_category_takes_its_place_and_a_new_word_ends_the_order():
    model = learn(ROWS.assign(x=ROWS.x.cat.remove_categories("mid")))
    assert float(model.update(ROWS).ask("P(x > mid | y = p)")) == pytest.approx(4 / 11)
    with pytest.raises(bm.BayesError):
        model.update(ROWS.assign(x="other")).ask("P(x > high)")


def test_categories_that_differ_in_letter_case():
    genes, colours = (
        pd.Categorical(values * 2) for values in (["AA", "Aa", "aa", "aa"], ["red", "Red", "red", "b"])
    )
    assert learn(ROWS.assign(x=genes)).states("x") == ("AA", "Aa", "aa")
    assert learn(ROWS.assign(x=colours)).states("x") == ("b", "red")


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas])
def test_a_number_finds_its_interval(right, convert):
    ages = pd.DataFrame({"x": [3, 18, 18, 40, 65, 70, 9, 65.5], "y": list("ppqpqqpq")})
    cut = ages.assign(x=pd.cut(ages.x, [0, 18, 65, np.inf], right=right))
    model = learn(convert(cut))
    expected = model.predict_proba(cut)
    pd.testing.assert_frame_equal(model.predict_proba(ages), expected)
    assert [model.posterior("y", {"x": age})["p"] for age in ages.x] == pytest.approx(expected["p"].tolist())
    pd.testing.assert_frame_equal(model.update(ages).table("x"), model.update(cut).table("x"))
    assert float(model.ask("P(x > 18)" if right else "P(x >= 18)")) == pytest.approx(
        1 - model.posterior("x")[model.states("x")[0]]
    )
    for mistake in (lambda: model.ask("P(x > 30)"), lambda: model.update(ages.assign(x=-1))):
        with pytest.raises(bm.BayesError):
            mistake()
