"""Some rows in memory: a whole frame, a chunk of a file, or a partition on a worker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np

from bayesmagic.common.arrays import Mask
from bayesmagic.data import counting
from bayesmagic.data.column import Column, Unseen
from bayesmagic.data.encoded import EncodedData, blank_codes
from bayesmagic.data.ladder import Ladder, Ranges, step_keys
from bayesmagic.data.layout import Gaps, Layout, Rules
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics


class Piece:
    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self.frame = frame
        self._columns: dict[tuple[str, Gaps], Column] = {}

    def column(self, name: str, rules: Rules) -> Column:
        key = (name, rules.gaps(name))
        if key not in self._columns:
            self._columns[key] = Column(self.frame.get_column(name), key[1])
        return self._columns[key]

    def _used(self, rules: Rules) -> Mask | None:
        """The rows that have a class; None if all do."""
        if rules.label is None or not (absent := self.column(rules.label, rules).absent).any():
            return None
        return ~absent

    def survey(self, rules: Rules, depths: Mapping[str, Depth]) -> Survey:
        used = self._used(rules)
        rows = len(self.frame) if used is None else int(used.sum())
        weight = float(rows)
        if rules.weight is not None:
            weights = self.column(rules.weight, rules).numbers()[0]
            weight = float(np.nansum(weights if used is None else weights[used]))
        profiles = {name: self.column(name, rules).profile(depth, used) for name, depth in depths.items()}
        return Survey(profiles, rows, weight, len(self.frame) - rows)

    def encode(self, layout: Layout) -> EncodedData:
        rules = layout.rules
        codes = blank_codes(layout.variables, len(self.frame))
        numbers, texts = {}, {}
        unseen: dict[str, Unseen] = {}
        for v, (variable, name) in enumerate(zip(layout.variables, layout.columns, strict=True)):
            if name is None:
                continue
            column = self.column(name, rules)
            if variable.domain == "continuous" or variable.edges is not None:
                numbers[v], unseen[variable.name] = column.numbers()
            if variable.discrete:
                unseen[variable.name] = column.codes(variable, codes[v])
            elif variable.domain == "text":
                texts[v] = column.documents()
        weights = None if rules.weight is None else self.column(rules.weight, rules).numbers()[0]
        unseen = {name: values for name, values in unseen.items() if values}
        prepared = EncodedData(
            layout.variables, codes, numbers, texts, weights, layout.target, layout.presence, unseen
        )
        used = self._used(rules)
        return prepared if used is None else prepared.take(np.flatnonzero(used))

    def count(self, layout: Layout, families: counting.Families) -> dict[int, SufficientStatistics]:
        return counting.count(self.encode(layout), families)

    def distinct_rows(self, layout: Layout) -> RowCounts:
        prepared = self.encode(layout)
        return RowCounts.of(prepared.codes.astype(np.int32), prepared.row_weights)

    def ladders(self, layout: Layout, wanted: Mapping[int, Ranges]) -> dict[int, Ladder]:
        return ladders_of(self.encode(layout.only([*wanted, layout.target])), wanted)


def ladders_of(prepared: EncodedData, wanted: Mapping[int, Ranges]) -> dict[int, Ladder]:
    """Split by the states of the target, if there is one."""
    target = prepared.target
    classes = np.zeros(prepared.rows, dtype=np.int8) if target is None else prepared.codes[target]
    size = 1 if target is None else len(prepared.variables[target].states)
    return {
        v: Ladder.of(step_keys(x, ranges), x, x, classes, prepared.row_weights, size)
        for v, ranges in wanted.items()
        for x in [prepared.numbers[v]]
    }
