"""A table's rows as the steps of some sequences."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesmagic.common.arrays import MISSING, Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import MISSING_WORDS, Lookup, name_text
from bayesmagic.data.backends import in_memory
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, Span
from bayesmagic.inference import Column, StepTable, gap_of
from bayesmagic.learning.columns.schema import infer_schema
from bayesmagic.learning.distributed import is_distributed
from bayesmagic.learning.labels import with_value_types
from bayesmagic.learning.sequences.chronology import runs_backwards
from bayesmagic.learning.spec import no_column
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.provenance import ColumnKind, DataReport, LearningSpec
from bayesmagic.model.variables import Variable


@dataclass(frozen=True, eq=False)
class SequenceRows:
    data: EncodedData  # in the table's order
    lengths: Ints  # of each sequence, in the order of their first rows
    order: Ints | None = None  # the rows, one sequence after another; None if that is how they stand
    backwards: bool = False  # whether `order` takes each sequence from its last row

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.data.variables

    @cached_property
    def steps(self) -> Ints:
        """Of each row in `order`."""
        steps = np.arange(1, self.data.rows + 1, dtype=np.int32)
        if len(self.lengths) > 1:
            steps -= np.repeat((np.cumsum(self.lengths) - self.lengths).astype(np.int32), self.lengths)
        return steps

    def table(self, network: DynamicNetwork) -> StepTable:
        """If the model has a step 0, each sequence gains an empty row for it."""
        starts, values = np.cumsum(self.lengths) - self.lengths, {}
        position, leaves = Lookup(variable.name for variable in self.variables), self.data.leaves
        for process, variable in enumerate(network.processes.variables):
            v = position.get(variable.name)
            if v is None or not (variable.discrete or v in leaves):
                continue
            column: Column = self.data.codes[v] if variable.discrete else self.data.numbers[v]
            if variable.discrete and column.max() == MISSING:
                continue
            if self.order is not None:
                column = column[self.order]
            if process in network.static:
                once = self._once_each(variable, column, starts)
                column = np.full(
                    len(column) + len(starts) * (1 - network.first), gap_of(column), column.dtype
                )
                column[starts + np.arange(len(starts)) * (1 - network.first)] = once
            elif network.first == 0:
                column = np.insert(column, starts, gap_of(column))
            values[process] = column
        return StepTable(np.insert(self.steps, starts, 0) if network.first == 0 else self.steps, values)

    def _once_each(self, variable: Variable, column: Column, starts: Ints) -> Column:
        """The one value that each sequence gives a static variable."""
        numbers = np.where(column == gap_of(column), np.nan, column)
        low, high = np.fmin.reduceat(numbers, starts), np.fmax.reduceat(numbers, starts)
        if (low < high).any():
            name = name_text(variable.name)
            hint = f"write {name}[t] if it may change; with no subscript it is the same at all times"
            raise DataError(f"{name} changes within a sequence", hint=hint)
        return np.where(np.isnan(low), gap_of(column), low).astype(column.dtype)


def loaded(source: Source) -> MemoryBackend:
    if is_distributed(source) and source.dask is None:
        hint = "sort it, and bring it here with toPandas()"
        raise DataError("the rows of a Spark frame have no order, and steps need one", hint=hint)
    check_memory(
        3 * (source.about_rows or 0) * len(source.names), "holding every step", "use fewer sequences"
    )
    return in_memory(source, source.names)


def as_sequences(
    data: EncodedData,
    backend: MemoryBackend,
    sequence: str | None,
    span: Span | None,
    ignored: Collection[str],
) -> SequenceRows:
    """The rows of one sequence need not stand together, and may be dated newest first."""
    if not data.rows:
        raise DataError("there are no rows, so there are no steps")
    known = Lookup(dict.fromkeys([*ignored, *(one.name for one in data.variables), sequence or ""]))
    others = [name for name in backend.frame.columns if known.get(name) is None]
    codes = np.zeros(data.rows, np.intp) if sequence is None else _sequence_codes(backend, sequence, span)
    together = (codes[1:] >= codes[:-1]).all()
    order = np.arange(data.rows) if together else np.argsort(codes, kind="stable")
    if runs_backwards(backend.frame, others, order, codes, span):
        newest_last = data.rows - 1 - np.argsort(codes[::-1], kind="stable")
        return SequenceRows(data, np.bincount(codes), newest_last, backwards=True)
    return SequenceRows(data, np.bincount(codes), None if together else order)


def _sequence_codes(backend: MemoryBackend, sequence: str, span: Span | None) -> Ints:
    """(rows,): each one's sequence, numbered in the order of their first rows."""
    names = backend.frame.columns
    position = Lookup(names).get(sequence)
    if position is None:
        raise no_column(sequence, names, span)
    codes, labels = pd.factorize(backend.frame[names[position]].to_numpy())
    gaps = [
        k for k, label in enumerate(labels) if isinstance(label, str) and label.strip() in MISSING_WORDS[:2]
    ]
    if (unnamed := (codes < 0) | np.isin(codes, gaps)).any():
        message = f"row {int(unnamed.argmax()) + 1:,} has no {name_text(sequence)}, so it is in no sequence"
        raise DataError(message, span, "fill in that cell on every row")
    if labels.dtype == object:  # spaces around a name make no other sequence
        codes = pd.factorize(np.array([str(label).strip() for label in labels], dtype=object))[0][codes]
    return np.asarray(codes)


def read_for_learning(
    spec: LearningSpec, parents: Collection[str], source: Source, sequence: str | None, span: Span | None
) -> tuple[SequenceRows, DataReport]:
    """Numbers with no children are Gaussian readings, unless they were given bins."""
    backend = loaded(source)
    schema, cut = infer_schema(spec, source, backend), Lookup([*parents, *spec.bins])
    readings = [one.name for one in schema.variables if one.edges is not None and cut.get(one.name) is None]
    if readings and spec.every_column is None:
        kinds: dict[str, ColumnKind] = {**spec.kinds, **dict.fromkeys(readings, "gaussian")}
        schema = infer_schema(replace(spec, kinds=kinds), source, backend)
    report = with_value_types(schema.report, schema.data, source)
    rows = as_sequences(backend.encode(schema.data), backend, sequence, span, spec.ignore)
    if rows.backwards:
        report = replace(
            report, notes=(*report.notes, "The dates run newest first, so the last row is step 1.")
        )
    used = [
        one for one in report.columns if one.is_variable or Lookup([sequence or ""]).get(one.name) is None
    ]
    return rows, replace(report, columns=tuple(used))
