"""What a model must not depend on: row order, a split, the scale of fractional weights, or one blank cell."""

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayesmagic as bm
from bayesmagic.data.source import Source

ROWS = 400
CELLS = {
    "classifier": (bm.naivebayes, "class y"),
    "bins": (bm.naivebayes, "class y\nbins near by class\nbins far into 4\ntext note as presence"),
    "tree": (bm.naivebayes, "class y\nignore note, near, far\nlearn tree"),
    "thin table": (bm.bayesnet, "a, b, c, d -> y\ny -> far\ngaussian far"),
    "structure": (bm.bayesnet, "keep a, b, c, y\nlearn structure"),
    "gaps": (bm.bayesnet, "y -> gappy -> near\ngaussian near"),
    "joint": (bm.bayesnet, "keep a, y\nsmooth 1"),
}


def simulated(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, ROWS, p=[0.6, 0.3, 0.1])

    def states(count):
        return np.array([*"pqrstuvw"])[(y + rng.geometric(0.45, ROWS)) % count]

    return pd.DataFrame(
        {
            **{name: states(count) for name, count in zip("abcd", [2, 3, 4, 8], strict=True)},
            "gappy": pd.Series(states(3)).mask(rng.random(ROWS) < 0.1),
            "near": rng.normal(y).round(2),
            "far": rng.normal(np.array([1, 2, 1000])[y], 0.1),
            "stars": rng.integers(1, 6, ROWS),
            "note": [" ".join(f"w{word}" for word in rng.integers(5 * c, 30 + 5 * c, 4)) for c in y],
            "w": rng.uniform(0.2, 3, ROWS) / np.bincount(y)[y] if seed % 2 else np.full(ROWS, 0.37),
            "y": y,
        }
    )


@pytest.fixture(params=[0, 1], ids=["equal weights", "uneven weights"])
def rows(request):
    return simulated(request.param)


@pytest.fixture(params=CELLS)
def learn(request):
    magic, text = CELLS[request.param]
    return lambda data: magic(f"data rows\nweight w\n{text}", rows=data)


def assert_same(ours, theirs, tolerance=1e-6):
    assert (ours.variables, ours.edges) == (theirs.variables, theirs.edges)
    for name in ours.variables:
        pd.testing.assert_frame_equal(ours.table(name), theirs.table(name), rtol=tolerance, atol=1e-12)


def test_row_order(rows, learn):
    assert_same(learn(rows.sample(frac=1, random_state=0)), learn(rows))


def test_a_split_into_files_or_blocks(rows, learn, tmp_path):
    rows = rows.sort_values("y")  # so that no part is like the whole
    parts = [rows[:1], rows[1:150], rows[150:]]
    for number, part in enumerate(parts):
        part.to_csv(tmp_path / f"{number}.csv", index=False)
    table = pa.Table.from_pandas(rows, preserve_index=False)
    blocks = [nw.from_native(table.slice(start, 90)) for start in range(0, ROWS, 90)]
    expected = learn(rows)
    assert_same(learn(tmp_path), expected)
    assert_same(learn(Source(tuple(rows), "blocks", chunks=lambda: iter(blocks))), expected)


@pytest.mark.parametrize("cell", ["classifier", "thin table", "joint"])
def test_a_split_between_fit_and_update(rows, cell, tmp_path):
    magic, text = CELLS[cell]
    first, whole = (magic(f"data rows\nweight w\n{text}", rows=part) for part in (rows[:100], rows))
    first.save(tmp_path / "first.json")
    assert_same(bm.load(tmp_path / "first.json").update(rows[100:]), whole)


@pytest.mark.parametrize("scale", [1e-9, 1 / 3, 1e6 / 7])
def test_the_scale_of_fractional_weights(rows, learn, scale):
    assert_same(learn(rows.assign(w=rows.w * scale)), learn(rows))


@pytest.mark.parametrize("cell", ["classifier", "bins"])
def test_the_scale_of_weights_under_use_and_evaluate(rows, cell):
    def figures(scale):
        scaled = rows.assign(w=rows.w * scale)
        model = bm.naivebayes(f"data rows\nweight w\n{CELLS[cell][1]}", rows=scaled)
        model = bm.naivebayes("use model\nsmooth 0.5", model=model)
        return [
            str(model.ask(f"evaluate {how}", rows=scaled)) for how in ("3 folds against logistic", "on rows")
        ]

    assert figures(1e-4) == figures(77.7)


def test_one_blanked_cell(rows, learn):
    """It is one row in 400, and one in 40 of the rarest class."""
    whole = learn(rows)
    test = simulated(2).drop(columns="w")
    for row, name in enumerate(whole.variables):
        blanked = learn(rows.assign(**{name: rows[name].mask(rows.index == row)}))
        assert blanked.edges == whole.edges
        change = np.abs(blanked.predict_proba(test, "y") - whole.predict_proba(test, "y")).to_numpy()
        assert change.mean() < 0.01, name
        for leaf in {"near", "far"}.intersection(whole.variables):
            if not whole.states(leaf):
                np.testing.assert_allclose(blanked.table(leaf)["sd"], whole.table(leaf)["sd"], rtol=0.1)
