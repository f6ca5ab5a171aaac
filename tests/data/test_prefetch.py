"""A file's first chunk decides how many passes there are, and never what the model is."""

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayesmagic as bm
from bayesmagic.data import profile, profiling
from bayesmagic.data.backends import backend_for
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source

ROWS = 900


def changed(change):
    """As the text of a file would be: all strings."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "colour": rng.choice(["red", "blue", "?"], ROWS),
            "size": rng.choice(["1", "2", "3"], ROWS),
            "x": rng.normal(size=ROWS).round(4).astype(str),
            "y": rng.choice(["a", "b"], ROWS),
        }
    )
    for column, (rows, cells) in change.items():
        frame.loc[frame.index[rows], column] = cells
    return frame


LATE, EARLY = slice(300, None), slice(0, 300)


@pytest.mark.parametrize(
    "change, passes",
    [
        ({}, 1),
        ({"x": (slice(700, 720), "NA")}, 1),
        ({"colour": (slice(-1, None), "amber")}, 2),
        ({"colour": (slice(400, None), "RED")}, 2),
        ({"y": (EARLY, "b")}, 2),
        ({"y": (EARLY, "")}, 2),
        ({"size": (LATE, [str(i / 7) for i in range(600)])}, 2),
        ({"x": (EARLY, "")}, 2),
    ],
)
def test_the_same_model_as_in_memory(change, passes):
    frame, read = changed(change), []
    table = pa.Table.from_pandas(frame)

    def chunks():
        read.append(1)
        return (nw.from_native(table.slice(start, 300)) for start in range(0, ROWS, 300))

    ours = bm.naivebayes("data rows\nclass y", rows=Source(tuple(frame), "chunks", chunks=chunks))
    expected = bm.naivebayes("data rows\nclass y", rows=frame)
    assert ours.variables == expected.variables
    for name in ours.variables:
        pd.testing.assert_frame_equal(ours.table(name), expected.table(name), rtol=1e-12)
    assert len(read) == passes


def test_a_mistake_in_the_first_chunk_is_reported_from_the_whole_file():
    table = pa.Table.from_pandas(changed({"x": ([5, 800], ["five", "eight"])}))
    chunks = [nw.from_native(table.slice(start, 300)) for start in range(0, ROWS, 300)]
    with pytest.raises(bm.BayesError, match='also "eight", "five"'):
        bm.naivebayes(
            "data rows", rows=Source(tuple(table.column_names), "chunks", chunks=lambda: iter(chunks))
        )


def test_a_column_is_profiled_alike_after_it_is_known_to_have_too_many_values(monkeypatch):
    for module in (profile, profiling):
        monkeypatch.setattr(module, "MAX_STATES", 50)
    table = pa.table({"id": [["?", f"u{i}", f"a b {i % 9}", str(i % 4)][i % 4] for i in range(3000)]})
    chunks = [nw.from_native(table.slice(start, 100)) for start in range(0, 3000, 100)]
    whole, parts = (
        backend_for(Source(("id",), "", **rows)).survey(RowRules(), {"id": "kind"})
        for rows in ({"frame": nw.from_native(table)}, {"chunks": lambda: iter(chunks)})
    )
    assert whole.columns["id"].crowded
    assert parts == whole
