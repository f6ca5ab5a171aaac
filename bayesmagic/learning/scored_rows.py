"""A table's own rows beside their guesses and probabilities, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import casefold
from bayesmagic.common.progress import progress
from bayesmagic.data.backends import in_memory
from bayesmagic.data.source import Source
from bayesmagic.inference import Engine
from bayesmagic.learning.labels import labels_of
from bayesmagic.learning.predict import predictor_for
from bayesmagic.learning.scorer import UnseenCells, warn_of_unseen
from bayesmagic.model.diagram import costs_for
from bayesmagic.model.network import CoreModel
from bayesmagic.model.utilities import best_guesses

_BLOCK_CELLS = 1 << 22


def guesses(model: CoreModel, target: int, posteriors: Floats, taken: Sequence[str] = ()) -> pd.DataFrame:
    """`guess`, then `P(state)` for each state, from (states, rows). No column has a name that is `taken`."""
    variable = model.variables[target]
    names = ["guess", *(f"P({state})" for state in variable.states)]
    while {*map(casefold, taken)}.intersection(map(casefold, names)):
        names = [f"{variable.name}_{name}" for name in names]
    frame = pd.DataFrame(posteriors.T, columns=names[1:])
    best = best_guesses(posteriors, costs_for(model, target))
    frame.insert(0, names[0], labels_of(model, target).array.take(best, allow_fill=True))
    return frame


def scored_blocks(engine: Engine, source: Source, target: int, most: int | None = None) -> Iterator[pa.Table]:
    """Every row in order, or only the first block of at `most` so many. There is at least one block."""
    predictor, unseen = predictor_for(engine, source, target, None), UnseenCells()
    step = most or max(_BLOCK_CELLS // (len(source.names) + len(predictor.variable.states)), 1)
    with progress("predicting", source.about_rows) as advance:
        for block in _blocks(source, step):
            source.check_numbers(predictor.schema.numeric)
            own = _as_arrow(block)
            index = pd.RangeIndex(unseen.rows, unseen.rows + len(block))
            posteriors, its_unseen = predictor.predict(block, index)
            added = guesses(engine.model, target, posteriors.to_numpy().T, own.column_names)
            if isinstance(added.dtypes.iloc[0], pd.IntervalDtype):  # files have no such type
                added = added.astype({added.columns[0]: str})
            columns = [*own.columns, *(pa.array(added[name]) for name in added)]
            yield pa.table(columns, [*own.column_names, *added.columns])
            unseen += its_unseen
            advance(len(block))
            if most:
                break
    warn_of_unseen(unseen.to_warn_of)


def _blocks(source: Source, step: int) -> Iterator[nw.DataFrame[Any]]:
    lazy = isinstance(source.frame, nw.LazyFrame)
    for part in [in_memory(source, source.names).frame] if lazy else source.parts():
        assert isinstance(part, nw.DataFrame)
        for start in range(0, max(len(part), 1), step):
            yield part[start : start + step]


def _as_arrow(block: nw.DataFrame[Any]) -> pa.Table:
    """A named index is among the columns. A column of mixed Python objects becomes text."""
    native = block.to_native()
    if not isinstance(native, pd.DataFrame):
        return block.to_arrow()
    if named := [name for name in native.index.names if name is not None and name not in native.columns]:
        native = native.reset_index(named)
    loose = [name for name, dtype in native.dtypes.items() if _has_no_file_type(native[name], dtype)]
    return pa.Table.from_pandas(native.astype(dict.fromkeys(loose, "string")), preserve_index=False)


def _has_no_file_type(column: pd.Series[Any], dtype: Any) -> bool:
    values = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else column
    kind = pd.api.types.infer_dtype(values)
    return kind in ("mixed", "mixed-integer", "empty", "interval", "period")
