"""Some rows in memory: a whole frame, a chunk of a file, or a partition on a worker."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.common.progress import DATA_PASS, progress
from bayesmagic.data import counting
from bayesmagic.data.columns import MemoryColumn, Unseen
from bayesmagic.data.encoded import EncodedData, blank_codes
from bayesmagic.data.histogram import Histogram, Ranges, bin_keys
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.profiling import profile_of
from bayesmagic.data.schema import CellRules, DataSchema, RowRules, reads_numbers
from bayesmagic.data.threads import cached, map_over_table
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics

_FEW_CELLS = 1 << 12  # in a frame that costs less to copy than to take apart


class MemoryBackend:
    """Each column is factorised once, and kept for later passes."""

    def __init__(self, rows: nw.DataFrame[Any] | pd.DataFrame) -> None:
        native = rows.to_native() if isinstance(rows, nw.DataFrame) else rows
        # Wrapping a pandas frame or column takes longer than reading a short one.
        self._rows = native if isinstance(native, pd.DataFrame) else rows
        self.crowded: Collection[str] = ()  # the columns in which earlier chunks had too many words to list
        self._columns: dict[tuple[str, CellRules], MemoryColumn] = {}

    @cached
    def frame(self) -> nw.DataFrame[Any]:
        return nw.from_native(self._rows, eager_only=True)

    def column(self, name: str, rules: RowRules) -> MemoryColumn:
        key = (rules.origin(name), rules.cells(name))
        if (column := self._columns.get(key)) is None:
            column = MemoryColumn(key[0], self._rows[key[0]], key[1], name in self.crowded)
            self._columns[key] = column
        return column

    def _numbers_at_once(self, schema: DataSchema) -> dict[str, Floats]:
        """Every column, if the frame is small, and both it and the model have only plain numbers."""
        rows, rules = self._rows, schema.rules
        if not isinstance(rows, pd.DataFrame) or rules.missing or rules.missing_in or not schema.all_numbers:
            return {}
        if len(rows) * len(rows.columns) > _FEW_CELLS:
            return {}
        block = rows.to_numpy()
        if block.dtype != float or np.count_nonzero(np.isinf(block)):
            return {}
        return dict(zip(rows.columns.tolist(), block.T, strict=True))

    def _used(self, rules: RowRules) -> Mask | None:
        """The rows that have a class; None if all do."""
        if rules.label is None or not (absent := self.column(rules.label, rules).absent).any():
            return None
        return ~absent

    def survey(self, rules: RowRules, depths: Mapping[str, Depth]) -> Survey:
        used = self._used(rules)
        rows = len(self._rows) if used is None else int(used.sum())
        weight, weights = float(rows), None if used is None else used.astype(float)
        if rules.weight is not None:
            cells = self.column(rules.weight, rules).numbers()[0]
            weights = np.where(np.isnan(cells) if used is None else np.isnan(cells) | ~used, 0.0, cells)
            weight = float(weights.sum())
        profiles = {}
        columns = ((self.column(name, rules), depth) for name, depth in depths.items())
        found = map_over_table(lambda pair: profile_of(*pair, used, weights), columns, rows * len(depths))
        with progress(DATA_PASS, len(depths)) as advance:
            for name, profile in zip(depths, found, strict=True):
                profiles[name] = profile
                advance(1)
        return Survey(profiles, rows, weight, len(self._rows) - rows)

    def encode(self, schema: DataSchema) -> EncodedData:
        """The rows that have a class, in the model's terms."""
        rules = schema.rules
        codes = blank_codes(schema.variables, len(self._rows))
        numbers, texts = {}, {}
        unseen: dict[str, Unseen] = {}
        at_once = self._numbers_at_once(schema)
        for v, (variable, name) in enumerate(zip(schema.variables, schema.columns, strict=True)):
            if name is None:
                continue
            if name in at_once:
                numbers[v] = at_once[name]
                continue
            column = self.column(name, rules)
            if reads_numbers(variable):
                numbers[v], unseen[variable.name] = column.numbers()
            if variable.discrete:
                unseen[variable.name] = column.codes(variable, codes[v])
            elif variable.domain == "text":
                texts[v] = replace(column.documents(v in schema.pairs), presence=v in schema.presence)
        weights = None if rules.weight is None else self.column(rules.weight, rules).numbers()[0]
        unseen = {name: values for name, values in unseen.items() if values}
        data = EncodedData(schema.variables, codes, numbers, texts, weights, schema.target, unseen)
        used = self._used(rules)
        return data if used is None else data.take(np.flatnonzero(used))

    def count(self, schema: DataSchema, families: counting.Families) -> dict[int, SufficientStatistics]:
        with progress(DATA_PASS, 2) as advance:
            data = self.encode(schema)
            advance(1)
            return counting.count(data, families)

    def distinct_rows(self, schema: DataSchema) -> RowCounts:
        with progress(DATA_PASS, 2) as advance:
            data = self.encode(schema)
            advance(1)
            return RowCounts.of(data.codes.astype(np.int32), data.row_weights)

    def histograms(self, schema: DataSchema, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
        with progress(DATA_PASS, 1):
            return histograms_of(self.encode(schema.only([*wanted, schema.target])), wanted)


def histograms_of(data: EncodedData, wanted: Mapping[int, Ranges]) -> dict[int, Histogram]:
    """Split by the states of the target, if there is one."""
    target = data.target
    classes = np.zeros(data.rows, dtype=np.int8) if target is None else data.codes[target]
    size = 1 if target is None else len(data.variables[target].states)
    histograms = {}
    for v, ranges in wanted.items():
        x = data.numbers[v]
        histograms[v] = Histogram.of(bin_keys(x, ranges), x, x, classes, data.row_weights, size)
    return histograms
