"""A learned model pickles and copies after any question, and its pickle holds no training rows."""

import copy
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier


def simulated(rows):
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 2, rows)
    return pd.DataFrame(
        {
            "name": [f"private-{i}" for i in range(rows)],
            "colour": np.array(["red", "Red", "blue", None])[(kind + rng.geometric(0.5, rows)) % 4],
            "height": rng.normal(170 + 9 * kind, 5),
            "note": [f"w{a} w{b}, said nobody" for a, b in rng.integers(0, 9, (rows, 2)) + kind[:, None]],
            "kind": np.array(["a", "b"])[kind],
        }
    )


TABLE = simulated(300)
CELLS = {
    "classifier": (bm.naivebayes, "text note", ["classify colour = red", "evaluate 3 folds", "informative"]),
    "EM": (bm.bayesnet, "colour -> kind, height\ngaussian height", ["explain P(colour | kind = a)", "map"]),
    "search": (bm.bayesnet, "keep colour, height, kind\nlearn structure", ["sample 5", "show data"]),
    "joint": (bm.bayesnet, "keep colour, kind", ["P(colour, kind)"]),
}


def assert_no_rows(pickled):
    assert b"private-" not in pickled
    assert b"said nobody" not in pickled
    assert not any(height.tobytes() in pickled for height in TABLE.height.to_numpy())


def assert_pickles_without_rows(model, questions):
    for question in questions:
        repr(model.ask(question))
    for _ in range(30):  # enough to compile a tree
        model.marginals({"kind": "a"})
    chances = model.predict_proba(TABLE, "kind")
    pickled = pickle.dumps(model)
    assert_no_rows(pickled)
    for other in (pickle.loads(pickled), copy.deepcopy(model)):
        assert repr(other) == repr(model)
        pd.testing.assert_frame_equal(other.predict_proba(TABLE, "kind"), chances)
        assert repr(other.update(TABLE[:50])) == repr(model.update(TABLE[:50]))


@pytest.fixture(params=["pandas", "polars", "lazy polars", "duckdb", "dask", "csv", "parquet"])
def data(request, tmp_path):
    match request.param:
        case "pandas":
            return TABLE
        case "polars":
            return pytest.importorskip("polars").from_pandas(TABLE)
        case "lazy polars":
            return pytest.importorskip("polars").from_pandas(TABLE).lazy()
        case "duckdb":
            return pytest.importorskip("duckdb").from_arrow(pa.Table.from_pandas(TABLE))
        case "dask":
            return pytest.importorskip("dask.dataframe").from_pandas(TABLE, npartitions=2)
    path = tmp_path / f"table.{request.param}"
    getattr(TABLE, f"to_{request.param}")(path, index=False)
    return path


@pytest.mark.parametrize("cell", CELLS)
def test_from_any_source(data, cell):
    magic, text, questions = CELLS[cell]
    assert_pickles_without_rows(magic(f"data df\n{text}", df=data), questions)


def test_from_a_typed_table():
    lines = TABLE.drop(columns="note").fillna("?").to_csv(index=False).splitlines()
    model = bm.naivebayes("data:\n" + "".join(f"    {line}\n" for line in lines))
    assert_pickles_without_rows(model, ["evaluate 3 folds"])


def test_a_pickle_does_not_grow_with_the_rows():
    small, large = (pickle.dumps(bm.naivebayes("data df\ntext note", df=simulated(n))) for n in (300, 30_000))
    assert len(large) < len(small) + 50


def test_a_copy_can_still_be_evaluated_and_a_pickle_says_why_it_cannot():
    model = bm.naivebayes("data df", df=TABLE)
    assert float(copy.deepcopy(model).ask("evaluate")) == float(model.ask("evaluate"))
    with pytest.raises(bm.BayesError, match="keeps only its counts"):
        pickle.loads(pickle.dumps(model)).ask("evaluate")


@pytest.mark.filterwarnings("ignore:left out name")
def test_the_estimators_early_rows_stay_out_of_its_pickle():
    X, y = TABLE.drop(columns="kind"), TABLE.kind
    whole = NaiveBayesClassifier(text="note").fit(X, y)
    online = NaiveBayesClassifier(text="note").partial_fit(X[:100], y[:100], classes=["a", "b"])
    assert_no_rows(pickle.dumps(whole))
    assert_no_rows(pickle.dumps(online))
    restored = pickle.loads(pickle.dumps(online))
    with pytest.warns(UserWarning, match="pickled after only 100 rows") as caught:
        restored.partial_fit(X[100:], y[100:])
    assert caught[0].filename == __file__
    for other in (restored, copy.deepcopy(online).partial_fit(X[100:], y[100:])):
        assert other.predict_proba(X) == pytest.approx(whole.predict_proba(X))
