"""`evaluate` is of the rows that the model was learned from, whatever becomes of the caller's table."""

import pandas as pd
import pytest

import bayesmagic as bm


def figures(model):
    return model.ask("evaluate 3 folds").to_pandas()


@pytest.mark.parametrize("library", ["pandas", "polars", "dask", "dict"])
def test_a_later_change_to_the_frame_changes_nothing(people, library):
    rows = people.copy()
    if library == "polars":
        rows = pytest.importorskip("polars").from_pandas(rows)
    elif library == "dask":
        rows = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=2)
    elif library == "dict":
        rows = {name: column.to_numpy(copy=True) for name, column in rows.items()}
    model = bm.naivebayes("data rows", rows=rows)
    before = figures(model)
    if library == "pandas":
        rows.loc[:100, "height"] = 0.5
        del rows["colour"]
    elif library == "polars":
        rows[0, "height"] = 0.5
        rows.drop_in_place("colour")
    elif library == "dask":
        rows["height"] = rows.income
    else:
        rows["height"][:100] = 0.5
    pd.testing.assert_frame_equal(figures(model), before)


@pytest.mark.parametrize("change", ["update t set height = -height", "delete from t where kind = 'c'"])
def test_a_changed_database_is_refused(people, change):
    database = pytest.importorskip("duckdb").connect()
    database.from_df(people).create("t")
    model = bm.naivebayes("data rows", rows=database.table("t"))
    assert float(model.ask("evaluate")) == float(bm.naivebayes("data people", people=people).ask("evaluate"))
    database.execute(change)
    with pytest.raises(bm.DataError, match="has changed since the model was learned"):
        model.ask("evaluate")
