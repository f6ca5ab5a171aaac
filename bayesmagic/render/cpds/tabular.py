"""A full table, with each entry as it was written or counted."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Ints, Mask, log
from bayesmagic.common.numbers import number, short
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.render.cpds.base import ClassRows, CountedLine, LikelihoodLine
from bayesmagic.render.cpds.discrete import DiscreteView
from bayesmagic.render.document import Block, Note, Text, muted
from bayesmagic.render.figures import as_counted, with_decimal

_MOST_SUMMED = 300  # states; an exact denominator adds a Fraction for each


class LeaningLine(LikelihoodLine):
    note = "A decimal comes from a table with thin data, whose rows lean on what fewer parents say."


class TabularView(DiscreteView):
    cpd: TabularCPD

    @property
    def is_written(self) -> bool:
        return self.cpd.written is not None

    @property
    def is_large(self) -> bool:
        return False

    def details(self, most_rows: int) -> list[Block]:
        cpd, blocks = self.cpd, super().details(most_rows)
        if cpd.row_pseudocounts is None:
            return blocks
        imagined = short(cpd.row_pseudocounts.sum() * cpd.shape[-1] / cpd.entries, 3)
        how = "the parents' separate effects say" if len(self.parents) > 1 else "all the data is"
        return [
            *blocks,
            Note(f"The data is thin, so each row adds {imagined} imagined rows, shared as {how}."),
        ]

    def line(self, label: str, states: Sequence[Ints], rows: ClassRows) -> LikelihoodLine:
        cpd = self.cpd
        if cpd.row_pseudocounts is not None:
            return LeaningLine(self.v, label, super().line(label, states, rows).logs)
        if self.is_written or cpd.counts is None or cpd.origin != "counted":
            return super().line(label, states, rows)
        pseudocounts = np.array(cpd.pseudocounts or [0] * cpd.shape[-1], dtype=float)
        chances = np.sum([cpd.values[(*rows.parents, state)] for state in states], axis=0)
        counts = np.sum([cpd.counts[(*rows.parents, s)] + pseudocounts[s] for s in states], axis=0)
        totals = (cpd.counts[rows.parents] + pseudocounts).sum(axis=-1)
        return CountedLine(
            self.v, label, rows.per_class(log(chances)), rows.per_class(counts), rows.per_class(totals)
        )

    @cached_property
    def _without_data(self) -> Mask:
        """The rows that no training row falls in."""
        cpd = self.cpd
        if cpd.row_pseudocounts is None or cpd.counts is None:
            return cpd.unreached
        return np.asarray(~cpd.counts.any(axis=-1))

    def _entry(self, row: tuple[int, ...], state: int) -> Text:
        cpd, index = self.cpd, (*row, state)
        if self._without_data[row]:
            return muted(f"{short(cpd.values[index])} (no data)")
        if not self.is_written and cpd.shape[-1] <= _MOST_SUMMED and (ratio := cpd.ratio(index)):
            return with_decimal(as_counted(*ratio), number(cpd.values[index]))
        return super()._entry(row, state)
