"""Quick tests on a column of strings. Its bytes are far quicker to search than its cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Arrow is slow to convert a Python value on each call.
EMPTY = pa.scalar("")


def _chunks(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def _bytes(column: pa.Array | pa.ChunkedArray) -> Iterator[NDArray[np.uint8]]:
    return (np.frombuffer(data, np.uint8) for chunk in _chunks(column) if (data := chunk.buffers()[2]))


def edge_bytes(column: pa.Array | pa.ChunkedArray, last: bool) -> NDArray[np.uint8]:
    """(rows,): each cell's first or last byte; 0 for an empty one."""
    found = [np.zeros(0, np.uint8)]
    for chunk in _chunks(column):
        _, offsets, data = chunk.buffers()
        if not data or not len(chunk):
            found.append(np.zeros(len(chunk), np.uint8))
            continue
        kind = np.dtype("int32" if pa.types.is_string(chunk.type) else "int64")
        bounds = np.frombuffer(offsets, kind)[chunk.offset :][: len(chunk) + 1]
        starts, ends = bounds[:-1], bounds[1:]
        edges = np.frombuffer(data, np.uint8).take(ends - 1 if last else starts, mode="clip")
        found.append(np.where(ends > starts, edges, np.uint8(0)))
    return np.concatenate(found)


def is_simple(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether it is ASCII with nothing that sorts before `-`: no space, comma, quote or `#`."""
    return all(data.view(np.int8).min() >= ord("-") for data in _bytes(column))


def may_hold(column: pa.ChunkedArray, mark: str) -> bool:
    """A test on one byte, so it may be true of a column that lacks a mark outside ASCII."""
    return any((data == mark.encode()[0]).any() for data in _bytes(column))


def may_hold_digits(column: pa.ChunkedArray) -> bool:
    return any((data - ord("0")).min() < 10 for data in _bytes(column))  # lower bytes wrap round


def count_true(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask).as_py() or 0)


def all_true(masks: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    """The rows that every mask marks; None, found from as few masks as may be, if there are none."""
    found = None
    for mask in masks:
        found = mask if found is None else pc.and_(found, mask)
        if not pc.any(found).as_py():
            return None
    return found
