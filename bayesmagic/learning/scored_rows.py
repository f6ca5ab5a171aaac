"""A table's own rows beside their guesses and probabilities, a block at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import progress
from bayesmagic.data.backends import in_memory
from bayesmagic.data.readers.joined import empty_mask
from bayesmagic.data.source import Source
from bayesmagic.inference import Engine
from bayesmagic.learning.labels import labels_of
from bayesmagic.learning.predict import predictor_for
from bayesmagic.learning.scorer import UnseenCells, added_names, warn_of_unseen
from bayesmagic.model.diagram import costs_for
from bayesmagic.model.network import CoreModel
from bayesmagic.model.utilities import best_guesses

_BLOCK_CELLS = 1 << 22


def guesses(model: CoreModel, target: int, posteriors: Floats, taken: Sequence[str] = ()) -> pd.DataFrame:
    """`guess`, then `P(state)` for each state, from (states, rows). No column has a name that is `taken`."""
    variable = model.variables[target]
    names = added_names(["guess", *(f"P({state})" for state in variable.states)], variable.name, taken)
    frame = pd.DataFrame(posteriors.T, columns=names[1:])
    best = best_guesses(posteriors, costs_for(model, target))
    frame.insert(0, names[0], labels_of(model, target).array.take(best, allow_fill=True))
    return frame


def scored_blocks(
    engine: Engine, source: Source, target: int, most: int | None = None, tally: Counter[str] | None = None
) -> Iterator[pa.Table]:
    """Every row in order, or only the first block of at `most` so many. There is at least one block.

    `tally` gains, for each variable, the cells whose value training never saw.
    """
    predictor, unseen = predictor_for(engine, source, target), UnseenCells()
    step = most or max(_BLOCK_CELLS // (len(source.names) + len(predictor.variable.states)), 1)
    with progress("predicting", source.about_rows) as advance:
        for block, own in _blocks(source, step, most):
            source.check_numbers(predictor.schema.numeric)
            index = pd.RangeIndex(unseen.rows, unseen.rows + len(block))
            posteriors, its_unseen = predictor.predict(block, index)
            added = guesses(engine.model, target, posteriors.to_numpy().T, own.column_names)
            if isinstance(added.dtypes.iloc[0], pd.IntervalDtype):  # files have no such type
                added = added.astype({added.columns[0]: str})
            columns = [pa.array(added[name]) for name in added]
            is_text = not source.typed and all(map(pa.types.is_string, own.schema.types))
            if is_text and (empty := empty_mask(own)) is not None:  # such a row only keeps its place
                scored = pa.array(np.arange(len(own)), mask=empty.to_numpy())
                columns = [column.take(scored) for column in columns]
            yield pa.table([*own.columns, *columns], [*own.column_names, *added.columns])
            unseen += its_unseen
            advance(len(block))
            if most:
                break
    if tally is not None:
        tally.update(unseen.cells)
    warn_of_unseen(unseen.to_warn_of)


def _blocks(source: Source, step: int, most: int | None) -> Iterator[tuple[nw.DataFrame[Any], pa.Table]]:
    """Each as it is, and in Arrow. A whole part is converted at once, so that its blocks agree in type."""
    lazy = isinstance(source.frame, nw.LazyFrame)
    for part in [in_memory(source, source.names).frame] if lazy else source.parts():
        assert isinstance(part, nw.DataFrame)
        own = _as_arrow(part.head(most) if most else part)
        for start in range(0, max(len(own), 1), step):
            yield part[start : start + step], own.slice(start, step)


def _as_arrow(part: nw.DataFrame[Any]) -> pa.Table:
    """A named index is among the columns."""
    native = part.to_native()
    if not isinstance(native, pd.DataFrame):
        return part.to_arrow()
    if named := [name for name in native.index.names if name is not None and name not in native.columns]:
        native = native.reset_index(named)
    return pa.table({str(name): _as_array(column) for name, column in native.items()})


def _as_array(column: pd.Series[Any]) -> pa.Array:
    """What files have no type for, such as mixed Python objects, becomes text."""
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _as_array(pd.Series(column.to_numpy()))
    kind = pd.api.types.infer_dtype(dtype.categories if isinstance(dtype, pd.CategoricalDtype) else column)
    if kind not in ("mixed", "mixed-integer", "empty", "interval", "period"):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(column)
    return pa.array(column.astype("string"))
