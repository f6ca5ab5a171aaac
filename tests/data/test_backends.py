"""Every engine gives the model that pandas gives, and brings back only counts."""

import copy
import os
import pickle
import shutil
import sys
from importlib.util import find_spec

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayesmagic as bm
from bayesmagic.data.backends import backend_for, partitions
from bayesmagic.data.backends.expressions import finite, parsed
from bayesmagic.data.backends.queries import fetch
from bayesmagic.data.source import Source
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import JointDistribution

WORDS = [
    "win",
    "FREE",
    "café",
    "Café!",
    "lunch,",
    "at",
    "noon?",
    "naïve",
    "西瓜",
    "ΟΔΟΣ",
    "οδος",
    "İz",
    "a_b",
    "3.5",
]


def messy(rows=1500):
    """Missing cells in several spellings, mixed letter case, stray spaces and numbers near 1e9."""
    rng = np.random.default_rng(5)
    y = rng.integers(0, 3, rows)

    def pick(options):
        return np.array(options, dtype=object)[(y + rng.geometric(0.25, rows)) % len(options)]

    def holed(values):
        return np.where(rng.random(rows) < 0.05, np.nan, values)

    label = np.array(["low", "mid", "high"], dtype=object)[y]
    label[rng.random(rows) < 0.1] = "MID"
    label[rng.random(rows) < 0.03] = None
    return pd.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "the.colour": pick(["red", "Red", "red", " blue", "blue ", "green", "?", None, "N/A", "None"]),
            "flag": rng.random(rows) < 0.2 + 0.2 * y,
            "rooms": holed(rng.integers(1, 4, rows) + y),
            "big": holed(1e9 + y + rng.normal(size=rows)),
            "skewed": np.exp(3 * rng.normal(size=rows) + 2 * y),
            "typed": [f"{x:.2f}" if x < 3 else "NA" for x in rng.normal(size=rows) + y],
            "note": [" ".join(rng.choice(WORDS[c * 2 :], rng.integers(0, 9))) for c in y],
            "n": rng.integers(0, 4, rows),
            "label": label,
        }
    ).astype({"the.colour": "string", "label": "string"})


def orders(rows=900):
    """Identifiers, amounts, dates, numbers that are mostly one value, and text with no spaces."""
    rng = np.random.default_rng(6)
    y = np.sort(rng.integers(0, 2, rows))
    money = np.round(rng.normal(900 * y, 800), 2)
    moments = pd.Timestamp("2023-11-05") + pd.to_timedelta(rng.integers(0, 9**7, rows) * (1 + y), unit="s")
    return pd.DataFrame(
        {
            "CustomerID": rng.permutation(9 * rows)[:rows],
            "x1": rng.permutation(rows + 99)[:rows],
            "branch": [f"{code:05}" for code in rng.integers(0, 70, rows) * 13 + y],
            "price": [f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})" for x in money],
            "load": [f"{x:.1f} kg".replace(".", ",") if x < 2e3 else "n/a" for x in money],
            "income": [f"{x}K" for x in rng.integers(20, 90, rows) + 9 * y],
            "signup": moments.strftime("%d/%m/%Y %I:%M %p"),
            "seen": moments,
            # Over half are one value in the whole, and under half in the last rows; then the other way round.
            "gain": np.where(rng.random(rows) < 0.75 - 0.4 * y, 1.5, rng.normal(1 + y)),
            "loss": np.where(rng.random(rows) < 0.7 - 0.55 * y, 0, rng.normal(y)),
            "chol": np.where(rng.random(rows) < 0.1, 0, rng.normal(200 + 9 * y, 20)),
            "review": ["".join(rng.choice(THAI[2 * c :], rng.integers(4, 9))) for c in y],
            "w": rng.random(rows),
            "refund": np.where(rng.random(rows) < 0.6 - 0.35 * y, 0, rng.normal(1 + 90 * y, 0.5 + 9 * y)),
            "label": np.array(["no", "yes"])[y],
        }
    )


THAI = ["อาหาร", "อร่อย", "ดี", "ບໍ່", "ល្អ", "ကောင်း", " OK ", "西瓜", "ที่นี่", "!", "ๆ", "แย่"]
TABLE, ORDERS = messy(), orders()
CELLS = {
    "classifier": (bm.naivebayes, "ignore n"),
    "weighted presence": (
        bm.naivebayes,
        "weight n\nignore id\ntext note as presence\nbins big at 1000000001",
    ),
    "bins": (bm.naivebayes, "keep big, skewed, typed, label\nbins big, skewed by class\nbins typed into 5"),
    "graph": (bm.bayesnet, 'flag, n -> "the.colour"\nflag -> skewed\nflag -> big\ngaussian big'),
    "graph with gaps": (bm.bayesnet, "label -> rooms -> flag"),
    "fractional weights": (bm.naivebayes, "weight skewed\nkeep flag, big, typed, label\nbins typed into 3"),
    "thin table": (bm.bayesnet, 'flag, n, typed, skewed, big -> "the.colour"'),
    "joint": (bm.bayesnet, 'keep "the.colour", flag, rooms\nweight n'),
}


def assert_same(ours, theirs):
    assert list(map(repr, ours.variables)) == list(map(repr, theirs.variables))
    one, other = ours.learned.report, theirs.learned.report
    assert (one.rows, one.weight, one.unlabelled) == (
        other.rows,
        pytest.approx(other.weight),
        other.unlabelled,
    )
    assert one.columns == other.columns
    if isinstance(ours, JointDistribution):
        np.testing.assert_array_equal(ours.codes, theirs.codes)
        np.testing.assert_allclose(ours.weights, theirs.weights, rtol=1e-9, atol=1e-9)
        return
    assert ours.parents == theirs.parents
    for table, expected in zip(ours.cpds, theirs.cpds, strict=True):
        if isinstance(table, GaussianCPD):
            np.testing.assert_allclose(table.mean, expected.mean, rtol=1e-12, atol=1e-10)
            np.testing.assert_allclose(table.variance, expected.variance, rtol=1e-6)
        else:
            assert not isinstance(table, BagOfWordsCPD) or table.vocabulary == expected.vocabulary
            np.testing.assert_allclose(table.values, expected.values, rtol=1e-9)


def in_chunks(frame, size=400):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    starts = range(0, len(table), size)
    return Source(
        tuple(frame), "chunks", chunks=lambda: (nw.from_native(table.slice(s, size)) for s in starts)
    )


@pytest.fixture(scope="module")
def dask_frame():
    dd, distributed = pytest.importorskip("dask.dataframe"), pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=True, **options) as cluster, distributed.Client(cluster):
        yield lambda frame: dd.from_pandas(frame, npartitions=5)


@pytest.fixture(scope="module")
def spark_frame(need, tmp_path_factory):
    need(shutil.which("java"), "Java")
    need(find_spec("pyspark"), "pyspark")
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        root = os.path.dirname(os.path.dirname(bm.__file__))
        for name, value in {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "SPARK_WORKER_DIR": str(folder / "work"),
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": root,
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # small jobs never repay the JIT
        }.items():
            patch.setenv(name, value)
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
            .config("spark.executorEnv.PYTHONPATH", root)
            .getOrCreate()
        )
        try:
            yield lambda frame: session.createDataFrame(pa.Table.from_pandas(frame, preserve_index=False))
        finally:
            session.stop()


@pytest.fixture(
    params=["shuffled", "objects", "arrow", "polars", "lazy polars", "duckdb", "chunks", "dask", "spark"]
)
def convert(request):
    match request.param:
        case "shuffled":
            return lambda frame: frame.sample(frac=1, random_state=1)
        case "objects":
            return lambda frame: frame.astype(object)
        case "arrow":
            return pa.Table.from_pandas
        case "polars":
            return pytest.importorskip("polars").from_pandas
        case "lazy polars":
            return lambda frame: pytest.importorskip("polars").from_pandas(frame).lazy()
        case "duckdb":  # on a connection of its own, as a database file is
            database = pytest.importorskip("duckdb").connect()
            return lambda frame: database.from_arrow(pa.Table.from_pandas(frame))
        case "chunks":
            return in_chunks
    return request.getfixturevalue(f"{request.param}_frame")


@pytest.mark.parametrize("cell", CELLS)
def test_the_same_model_as_from_pandas(convert, cell, monkeypatch):
    magic, text = CELLS[cell]
    expected = magic(f"data df\n{text}", df=TABLE).core
    monkeypatch.setattr("bayesmagic.learning.fit.in_memory", lambda *_: pytest.fail("rows were collected"))
    assert_same(magic(f"data df\n{text}", df=convert(TABLE)).core, expected)


PARTS = "date signup as month, weekday, hour\ndate seen as year, day, hour"


@pytest.mark.parametrize(
    "cell", [f"ignore w\n{PARTS}\ntext review as pairs\nmissing chol: 0", "weight w\ntext review as presence"]
)
def test_every_engine_reads_a_column_alike(convert, cell):
    expected = bm.naivebayes(f"data df\n{cell}", df=ORDERS).core
    assert_same(bm.naivebayes(f"data df\n{cell}", df=convert(ORDERS)).core, expected)
    kinds = " ".join([column.kind for column in expected.learned.report.columns if not column.part_of][:10])
    assert kinds == "ignored ignored categorical gaussian gaussian gaussian ignored ignored binned gaussian"


@pytest.mark.parametrize("convert", ["lazy polars", "duckdb", "spark"], indirect=True)
def test_a_query_reads_only_finite_numbers(convert):
    texts = pd.DataFrame({"text": ["-2.5", "1e999", "-1e999", "x", None], "nan": "nan"})
    frame = nw.from_native(convert(texts))
    read = frame.select(x=parsed(nw.col("text")), y=finite(nw.col("nan").cast(nw.Float64)))
    numbers = fetch(read)
    assert (numbers["x"].drop_null().to_pylist(), numbers["y"].null_count) == ([-2.5], 5)


@pytest.mark.parametrize("convert", ["polars", "lazy polars", "duckdb"], indirect=True)
def test_infinity_can_be_called_missing(convert):
    frame = pd.DataFrame({"x": [np.inf, *np.arange(39) * 1.1], "y": ["u", "v"] * 20})
    model = bm.naivebayes('data df\nmissing "inf"', df=convert(frame)).core
    np.testing.assert_allclose(model.cpds[0].mean, frame[1:].groupby("y").x.mean())


def test_every_engine_updates_and_predicts_with_dates_and_amounts(convert):
    first = bm.naivebayes(
        f"data df\nignore w\n{PARTS}\nmissing chol: 0\ntext review as pairs", df=ORDERS[::2]
    )
    rest = ORDERS[1::2].reset_index(drop=True)
    assert_same(first.update(convert(rest)).core, first.update(rest).core)
    assert first.log_likelihood(convert(ORDERS[::2])) == pytest.approx(first.log_likelihood(ORDERS[::2]))


@pytest.mark.parametrize("cell", ["classifier", "weighted presence", "joint"])
def test_update_in_two_halves(cell):
    magic, text = CELLS[cell]
    # The first half lacks a class, a colour and the commonest spelling of another.
    late = (TABLE.label == "high") | TABLE["the.colour"].isin(["green", "red"])
    late = late.fillna(False).to_numpy(bool)
    text += "\nignore id" * (cell == "classifier")
    if cell != "joint":
        text += "\ngaussian skewed"  # or the first half would choose its bins
    first = magic(f"data df\n{text}", df=TABLE[~late])
    assert "green" not in first.states("the.colour")
    assert_same(first.update(TABLE[late]).core, magic(f"data df\n{text}", df=TABLE).core)


def test_update_from_any_engine(convert):
    first = bm.naivebayes("data df\nkeep flag, rooms, big, label", df=TABLE[:700])
    rest = TABLE[700:].reset_index(drop=True)
    assert_same(first.update(convert(rest)).core, first.update(rest).core)


def test_a_pickle_or_a_copy_needs_no_engine(convert):
    model = bm.naivebayes("data df\nkeep flag, big, label", df=convert(TABLE))
    repr(model.ask("classify flag"))
    pickled = pickle.dumps(model)
    assert len(pickled) < 8 * len(TABLE)  # less than one column of numbers
    assert_same(pickle.loads(pickled).core, model.core)
    assert_same(copy.deepcopy(model).core, model.core)


@pytest.mark.parametrize("engine", ["duckdb", "chunks"])
def test_bins_of_a_column_with_more_values_than_can_be_brought_back(engine):
    rng = np.random.default_rng(1)
    y = rng.integers(0, 2, 120_000)
    x = np.exp(4 * rng.normal(size=len(y)))
    frame = pd.DataFrame({"x": x, "z": np.where(y, x + 5, x % 5), "y": y})
    data = in_chunks(frame, 50_000) if engine == "chunks" else pytest.importorskip("duckdb").from_df(frame)
    text = "data df\nbins x into 7\nbins z by class"
    model = bm.naivebayes(text, df=data).core
    assert model.variables[0].edges == pytest.approx(np.quantile(x, np.arange(1, 7) / 7), rel=1e-5)
    assert_same(model, bm.naivebayes(text, df=frame).core)


def test_passes_do_not_grow_with_the_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {f"c{i}": rng.choice(["a", "b"], 50) if i % 2 else rng.random(50) for i in range(40)}
    )
    chunks, passes = in_chunks(frame, 20).chunks, []
    source = Source(tuple(frame), "chunks", chunks=lambda: passes.append(1) or chunks())
    assert isinstance(backend_for(source), partitions.PartitionedBackend)
    bm.naivebayes("data df", df=source)
    assert len(passes) == 1


@pytest.fixture(scope="module")
def classifier():
    return bm.naivebayes("data df\nignore n", df=TABLE)


def test_dask_predictions_stay_lazy(classifier, dask_frame):
    frame = dask_frame(TABLE)
    best, chances = classifier.predict(frame), classifier.predict_proba(frame)
    assert type(chances) is type(frame)
    assert best.compute().tolist() == classifier.predict(TABLE).tolist()
    expected = classifier.predict_proba(TABLE)
    np.testing.assert_allclose(chances.compute().loc[expected.index, expected.columns], expected, atol=1e-9)
    assert classifier.log_likelihood(frame) == pytest.approx(classifier.log_likelihood(TABLE))


def test_spark_tunes_on_a_sample_and_predicts_where_the_rows_are(spark_frame, monkeypatch):
    monkeypatch.setattr("bayesmagic.learning.tuning.lines.MOST_COUNTED", 1000)
    x = np.random.default_rng(0).normal(size=2000)
    table = pd.DataFrame({"x": x, "y": np.where(x > 0, "up", "down")})
    frame = spark_frame(table)
    model = bm.naivebayes("data frame\ntune", frame=frame)
    assert 900 < model.core.tuning.rows < 1100 and model.core.learned.report.rows == 2000
    scored = model.predict(frame).toArrow().to_pandas()
    assert (scored.prediction == scored.y).mean() > 0.97


def test_spark_predictions_stay_lazy(classifier, spark_frame):
    frame = spark_frame(TABLE)
    best, chances = classifier.predict(frame), classifier.predict_proba(frame)
    assert type(best) is type(chances) is type(frame)
    assert best.toArrow().sort_by("id")["prediction"].to_pylist() == classifier.predict(TABLE).tolist()
    expected = classifier.predict_proba(TABLE)
    np.testing.assert_allclose(
        chances.toArrow().sort_by("id").to_pandas()[expected.columns], expected, atol=1e-9
    )
    assert classifier.log_likelihood(frame) == pytest.approx(classifier.log_likelihood(TABLE))


@pytest.mark.parametrize("engine", ["polars", "duckdb", "chunks"])
def test_other_engines_predict_to_pandas(classifier, engine):
    table = pa.Table.from_pandas(TABLE)
    data = in_chunks(TABLE) if engine == "chunks" else pytest.importorskip(engine).from_arrow(table)
    pd.testing.assert_frame_equal(classifier.predict_proba(data), classifier.predict_proba(TABLE), atol=1e-9)


def test_labels_keep_their_type_on_every_engine(convert):
    rows = TABLE[["id", "flag", "n", "big"]]
    data = convert(rows)
    model = bm.bayesnet("data df\nflag -> n -> big", df=data)
    for name, kind in (("flag", "b"), ("n", "i")):
        best = model.predict(data, name)
        if hasattr(best, "toArrow"):
            best = best.toArrow().sort_by("id")["prediction"].to_pandas()
        best = best.compute() if hasattr(best, "compute") else best
        assert best.dtype.kind == kind
        assert best.sort_index().tolist() == model.predict(rows, name).tolist()


@pytest.mark.parametrize("engine", ["dask", "spark"])
def test_a_lazy_prediction_warns_of_a_column_that_means_nothing(classifier, engine, request):
    frame = request.getfixturevalue(f"{engine}_frame")(TABLE.assign(flag="perhaps"))
    with pytest.warns(UserWarning, match="cells of flag"):
        best = classifier.predict(frame)
        if engine == "dask":
            best.compute(scheduler="synchronous")
