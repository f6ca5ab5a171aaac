"""A model's hold on its training rows, for `evaluate`: no later change to them may pass unnoticed."""

from __future__ import annotations

from dataclasses import fields, replace

import narwhals as nw
import numpy as np
import pandas as pd

from bayesmagic.common.arrays import Floats
from bayesmagic.data.counting import count
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.readers.frames import read_frame
from bayesmagic.data.source import ReadOptions, Source
from bayesmagic.model.network import BayesianNetwork


def snapshot(source: Source) -> Source:
    """The same table, safe from assignment to the caller's frame. Cells are shared where they can be."""
    if source.dask is not None:
        return read_frame(source.dask.copy(), ReadOptions())
    if not isinstance(source.frame, nw.DataFrame):
        return source
    native = source.frame.to_native()
    if isinstance(native, pd.DataFrame):
        copies_on_write = int(pd.__version__.partition(".")[0]) >= 3
        return replace(source, frame=nw.from_native(native.copy(deep=not copies_on_write)))
    return replace(source, frame=source.frame.clone())


def was_learned_from(model: BayesianNetwork, table: EncodedData) -> bool:
    """Whether these rows give the model's own counts. A database or a large file has no snapshot."""
    assert model.learned is not None and isinstance(model.learned.statistics, tuple)
    if isinstance(model.learned.source.frame, nw.DataFrame):
        return True
    if table.rows != model.learned.report.rows:
        return False
    if {one.name for one in table.variables}.difference(model.names):
        return False
    kept = {
        v: its for v, its in enumerate(model.learned.statistics) if its and model.cpds[v].origin == "counted"
    }
    for v, found in count(table.under(model.variables), {v: model.parents[v] for v in kept}).items():
        for part in fields(found):  # type: ignore[arg-type]
            ours, theirs = getattr(kept[v], part.name), getattr(found, part.name)
            if isinstance(ours, np.ndarray) and not _alike(ours, theirs):
                return False
    return True


def _alike(ours: Floats, theirs: Floats) -> bool:
    """But for the rounding in which engines differ."""
    return ours.shape == theirs.shape and np.allclose(
        ours, theirs, rtol=1e-5, atol=1e-9 * np.abs(ours).max(initial=1)
    )
