"""A column of numbers that are written as text, read without first finding its distinct values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.arrays import Floats
from bayesmagic.data.cells import edge_bytes
from bayesmagic.data.profile import FEW_VALUES, FIRST_ROWS
from bayesmagic.data.schema import MissingValues

_EXACT = 2.0**53  # from here on, two whole numbers may be one float


class NumberTexts(NamedTuple):
    numbers: Floats  # (rows,), with NaN for a gap
    gaps: frozenset[str]  # how those are spelled, other than as nothing


def read_numbers(cells: pa.Array | pa.ChunkedArray, missing: MissingValues) -> NumberTexts | None:
    """None unless it has many values, and each is a plain number or a word for a gap."""
    first = cells[:FIRST_ROWS]
    if len(first) <= FEW_VALUES or len(pc.unique(first)) <= FEW_VALUES or missing.numbers:
        return None
    return _cast(first, missing) and _cast(cells, missing)  # Arrow is slow to refuse many cells


def _cast(cells: pa.Array | pa.ChunkedArray, missing: MissingValues) -> NumberTexts | None:
    last = edge_bytes(cells, last=True)
    plain = (last >= ord("0")) & (last <= ord("9"))
    gaps: frozenset[str] = frozenset()
    if not plain.all():
        words = pc.unique(cells.filter(~plain)).drop_null()
        if len(words) > FEW_VALUES or not all(map(missing.marks, words.to_pylist())):
            return None
        gaps = frozenset(words.to_pylist()) - {""}
        # Not null, with which Colab's Arrow garbles the last cells of a slice.
        cells = pc.if_else(plain, cells, pa.scalar("nan", cells.type))
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.fmax.reduce(numbers) >= _EXACT or np.fmin.reduce(numbers) <= -_EXACT:
        return None
    return NumberTexts(numbers, gaps)
