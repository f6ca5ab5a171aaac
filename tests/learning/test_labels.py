"""Predictions come in the type that the training column had, so that they can be compared with it."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

COLUMNS = {
    "integers": pd.Series([10, 2]),
    "zero and one": pd.Series([0, 1], dtype="uint8"),
    "huge integers": pd.Series([2**62 + 1, 2**62 + 2]),
    "nullable": pd.Series([3, 4], dtype="Int64"),
    "booleans": pd.Series([False, True]),
    "floats": pd.Series([1.0, 2.5]),
    "float32": pd.Series([0.1, 0.7], dtype="float32"),
    "after a comma and a space": pd.Series([" <=50K", " >50K"]),
    "digits": pd.Series(["1", "2"]),
    "digits with points": pd.Series(["1.0", "2.0"]),
    "words for booleans": pd.Series(["True", "False"]),
    "objects": pd.Series([5, 6], dtype=object),
    "categories": pd.Series([7, 8], dtype="category"),
    "intervals": pd.cut(pd.Series([1, 7]), [0, 2.5, 10]),
    "decimals": pd.Series([Decimal("0.1"), Decimal("0.2")]),
    "dates": pd.Series([date(2024, 1, 1), date(2024, 2, 1)]),
    "times": pd.Series(pd.to_datetime(["2024-01-01 00:00", "2024-01-01 10:30"])),
    "times in a zone": pd.Series(pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Paris")),
    "durations": pd.Series(pd.to_timedelta([1, 90], "min")),
}


def table(labels):
    return pd.DataFrame({"x": ["p", "q"], "y": labels}).iloc[[0, 1] * 5].reset_index(drop=True)


def learn(rows, more=""):
    return bm.naivebayes(f"data rows\nclass y\n{more}", rows=rows)


@pytest.mark.parametrize("kind", COLUMNS)
def test_predictions_equal_the_training_column(kind, tmp_path):
    rows = table(COLUMNS[kind])
    model = learn(rows)
    model.save(tmp_path / "model.json")
    smoothed = bm.naivebayes("use model\nsmooth 2", model=model)
    for one in (model, bm.load(tmp_path / "model.json"), model.update(rows), model.fit(rows), smoothed):
        best = one.predict(rows)
        assert (best == rows.y).all()
        assert type(best.tolist()[0]) is type(rows.y.tolist()[0])


@pytest.mark.parametrize(
    "cells", ["1 2", "007 010", "1.0 2.0", "0.5 1e3", "TRUE FALSE", "yes no", "1 many", "T F", "1 2 NA"]
)
def test_a_file_gives_the_type_that_pandas_reads(cells, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x,y\n" + "".join(f"x{i},{cell}\n" for i, cell in enumerate(cells.split())) * 5)
    expected, best = pd.read_csv(path).y, learn(path).predict(path)
    assert best.dtype == expected.dtype
    assert (best == expected)[expected.notna()].all()


@pytest.mark.parametrize("kind", ["digits", "integers", "booleans"])
def test_parquet_keeps_its_own_type(kind, tmp_path):
    rows = table(COLUMNS[kind])
    rows.to_parquet(tmp_path / "rows.parquet")
    pd.testing.assert_series_equal(learn(tmp_path / "rows.parquet").predict(rows), rows.y)


@pytest.mark.parametrize("labels", [[True, False], [1, 0], ["YES", "NO"]])
def test_declared_states_give_the_datas_own_values(labels):
    rows = table(labels)
    pd.testing.assert_series_equal(learn(rows, "y: yes, no").predict(rows), rows.y)


def test_a_label_that_the_type_cannot_hold_widens_it():
    model, new = learn(table([1, 2])), {"x": ["p", "r"]}
    assert model.update({"x": ["r"] * 9, "y": [2.5] * 9}).predict(new).tolist() == [1, 2.5]
    assert model.update({"x": ["r"] * 9, "y": ["many"] * 9}).predict(new).tolist() == ["1", "many"]


def test_bins_and_written_states_are_strings():
    rows = table([1.5, 7.5])
    assert learn(rows, "bins y at 5").predict(rows[:2]).tolist() == ["<5", ">=5"]
    assert bm.bayesnet("P(y) = 0.9\nP(x | y) = 0.5\nP(x | not y) = 0.5").predict({"x": [True]})[0] == "yes"


@pytest.mark.parametrize("labels", [[10, 2], [False, True]])
def test_the_estimators_model_predicts_its_labels(labels):
    rows = table(labels)
    estimator = NaiveBayesClassifier().fit(rows[["x"]], rows.y)
    np.testing.assert_array_equal(estimator.predict(rows[["x"]]), rows.y)
    pd.testing.assert_series_equal(estimator.model_.predict(rows), rows.y)
