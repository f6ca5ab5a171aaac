"""A random share of a table's rows, drawn where the table lives. The same table gives the same rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from bayesmagic.data.backends.expressions import numbered
from bayesmagic.data.source import Source

_BUCKETS = 1 << 40


def sampled(source: Source, share: float) -> Source:
    """Each row is kept with probability `share`. Nothing is read yet."""
    if source.dask is not None:
        return replace(source, dask=source.dask.sample(frac=share, random_state=0))
    if isinstance(source.frame, nw.LazyFrame):
        return replace(source, frame=nw.from_native(_sampled_query(source.frame, share)))

    def chunks() -> Iterator[nw.DataFrame[Any]]:
        rng = np.random.default_rng(0)
        for chunk in source.parts():
            assert isinstance(chunk, nw.DataFrame)
            yield chunk[np.flatnonzero(rng.random(len(chunk)) < share)]

    return replace(source, frame=None, chunks=chunks)


def _sampled_query(frame: nw.LazyFrame[Any], share: float) -> Any:
    """A frame of the library itself: narwhals samples no lazy frame, so each is asked in its own words."""
    native, kept = frame.to_native(), int(share * _BUCKETS)
    if frame.implementation.is_spark_like():
        return native.sample(fraction=share, seed=0)
    if frame.implementation.is_duckdb():
        plain, alias = numbered(frame)
        rows = plain.to_native().project("*, row_number() OVER () AS place")
        quoted = {name: name.replace('"', '""') for name in alias}
        named = ", ".join(f'{alias[name]} AS "{quoted[name]}"' for name in alias)
        return rows.filter(f"hash(place) % {_BUCKETS} < {kept}").project(named)
    if frame.implementation.is_polars():
        import polars as pl

        return native.filter(pl.int_range(pl.len()).hash(0) % _BUCKETS < kept)
    return native
