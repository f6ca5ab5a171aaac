"""A view of any discrete CPD, through its protocol alone. A new kind can start from this one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Ints, log
from bayesmagic.common.config import MAX_AXES, settings
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.errors import LimitError
from bayesmagic.model.cpd.base import MOST_EXACT_ENTRIES, DiscreteCPD, Value, state_in
from bayesmagic.render.cpds.base import ClassRows, CPDView, LikelihoodLine
from bayesmagic.render.document import Grid, Inline, Text, strong
from bayesmagic.render.figures import as_written, figure, with_decimal
from bayesmagic.render.labels import pair_text
from bayesmagic.render.math import Numeral, Ratio

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class WrittenLine(LikelihoodLine):
    fractions: tuple[Fraction, ...]  # for each class

    def entry(self, c: int) -> list[Inline]:
        written = figure(self.fractions[c])
        if isinstance(written, Ratio):
            return with_decimal(written, from_log(self.logs[c]))
        return [strong(written)]


class DiscreteView(CPDView):
    cpd: DiscreteCPD

    @property
    def is_written(self) -> bool:
        """Whether its entries are known exactly, from what was typed."""
        return self.cpd.origin == "written"

    @property
    def is_large(self) -> bool:
        """Whether it follows from a rule whose full table is too long to work with by hand."""
        return self.cpd.entries > MOST_EXACT_ENTRIES

    def grid(self, most_rows: int) -> Grid:
        return self._grid_of(self.variable.states, self._entry, most_rows)

    def full_frame(self) -> pd.DataFrame:
        parents = len(self.parents)
        # The table is built and then copied, and the index holds a byte for each parent in each row.
        needed = self.cpd.entries * (4 * 8 + parents)
        if self.is_large and (parents >= MAX_AXES or needed > settings.memory_limit):
            name = name_text(self.variable.name)
            raise LimitError(
                f"{name} has {parents:,} parents, so its full table is past the memory limit",
                hint=f"it needs no such table: `show {name}` gives what defines it",
            )
        return self._frame_of(self.cpd.values, self.variable.states)

    def likelihood_lines(self, value: Value, rows: ClassRows) -> Iterator[LikelihoodLine]:
        state = state_in(value)
        yield self.line(pair_text(self.variable, state) + rows.given, [np.array(state)], rows)

    def line(self, label: str, states: Sequence[Ints], rows: ClassRows) -> LikelihoodLine:
        """The chance of any of these states, for each class. A state may itself differ by class."""
        where = [(np.arange(rows.classes), state) for state in states]
        shape = (rows.classes, len(self.variable.states))
        chances = np.broadcast_to(self.cpd.probabilities(rows.parents), shape)
        logs = log(np.sum([chances[place] for place in where], axis=0))
        if not self.is_written:
            return LikelihoodLine(self.v, label, logs)
        fractions = np.broadcast_to(self.cpd.fractions(rows.parents), shape)
        totals = np.sum([fractions[place] for place in where], axis=0)
        return WrittenLine(self.v, label, logs, tuple(map(Fraction, totals)))

    def auxiliary_states(self, size: int) -> tuple[str, ...]:
        """What to call the states of a variable that the CPD's `factors` add."""
        return tuple(map(str, range(size)))

    def auxiliary_names(self, count: int) -> list[str]:
        """What to call those variables, in the order of their factors."""
        return [f"{self.variable.name}.{place}" for place in range(1, count + 1)]

    def auxiliary_note(self) -> str:
        """A sentence on what they mean."""
        return f"The steps are {self.variable.name}.1, {self.variable.name}.2 and so on."

    def _entry(self, row: tuple[int, ...], state: int) -> Text:
        if self.is_written:
            return as_written(self.cpd.fraction((*row, state)))
        value = self.cpd.probabilities([np.array(s) for s in row])[state]
        return Numeral(short(value) if self.cpd.origin == "file" else number(value))
