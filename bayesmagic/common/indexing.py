"""Rows of state codes as single integers. Codes are (variables, rows)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from bayesmagic.common.arrays import Ints


def flat_index(columns: Iterable[Ints], shape: Sequence[int], rows: int) -> Ints:
    """Each row's place in a flat table of this shape: (x₁ · n₂ + x₂) · n₃ + x₃, and so on.

    This is `np.ravel_multi_index` without its checks, which cost more than the sum.
    """
    index: Ints | None = None
    for column, size in zip(columns, shape, strict=True):
        if index is None:
            index = column.astype(np.intp)
        else:
            index *= size
            index += column
    return np.zeros(rows, dtype=np.intp) if index is None else index


def unique_rows(codes: Ints) -> tuple[Ints, Ints]:
    """An example of each distinct row, in sorted order, and each row's number among those."""
    key, span = np.zeros(codes.shape[1], dtype=np.int64), 1
    for column in codes:
        size = int(column.max(initial=0)) + 2
        if span * size >= 1 << 62:  # renumber, or the key would overflow
            distinct, key = np.unique(key, return_inverse=True)
            span = len(distinct)
        key *= size
        key += column
        key += 1
        span *= size
    distinct, group = np.unique(key, return_inverse=True)
    example = np.empty(len(distinct), dtype=np.intp)
    example[group] = np.arange(len(group))
    return example, group


def equal_rows(codes: Ints) -> list[Ints]:
    """For each distinct row, the positions of all the rows that are the same."""
    examples, group = unique_rows(codes)
    ends = np.cumsum(np.bincount(group, minlength=len(examples)))
    return list(np.split(np.argsort(group, kind="stable"), ends)[:-1])
