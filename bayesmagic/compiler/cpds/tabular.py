"""Entries and rows of probabilities to a full table."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import UNWRITTEN, RowGrid
from bayesmagic.compiler.cpds.parameters import binomial_row
from bayesmagic.compiler.events import state_of
from bayesmagic.compiler.probabilities import check_probability, completed, named_row, shown, was_rescaled
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.tabular import TabularCPD

_MOST_EXACT = 1 << 14  # entries of a partly inherited table that are also kept as fractions

_Entries: TypeAlias = dict[int, s.Number]  # for each state that has a number so far


def tabular_cpd(context: CPDContext) -> TabularCPD:
    grid = _EntryGrid(context)
    states = context.variable.states
    # (rows, states), with a spare row at the end, where UNWRITTEN points.
    fractions = np.zeros((len(grid.rows) + 1, len(states)), dtype=object)
    floats = np.zeros(fractions.shape)
    used = np.zeros(len(fractions), dtype=bool)
    used[grid.index] = True
    rescaled = []
    for i in used[:-1].nonzero()[0].tolist():
        row, amount = completed(grid.rows[i], states, partial(grid.label, i), grid.spans[i])
        fractions[i] = row
        floats[i] = [entry.numerator / entry.denominator for entry in row]
        if was_rescaled(amount):
            rescaled.append((i, amount))
    if rescaled:
        first, amount = rescaled[0]
        context.notes.append(_rescaling_note(grid.label(first), amount, len(rescaled) - 1))

    values, exact = floats[grid.index], fractions[grid.index]
    if used[UNWRITTEN]:
        inherited, kept = context.inherited, grid.index == UNWRITTEN
        assert isinstance(inherited, DiscreteCPD)
        values[kept] = inherited.values[kept]
        if values.size > _MOST_EXACT:
            return TabularCPD(values, "written")
        exact[kept] = inherited.fractions(kept.nonzero())
    return TabularCPD(values, "written", exact)


def _rescaling_note(row: str, amount: Fraction, others: int) -> str:
    note = f"{row} summed to {shown(amount)} and was rescaled"
    if not others:
        return f"{note}."
    return f"{note}, as {'was' if others == 1 else 'were'} {counted(others, 'more row')}."


class _EntryGrid(RowGrid[_Entries]):
    """A row may be put together from several lines, each of which gives some of its entries."""

    def __init__(self, context: CPDContext) -> None:
        # For a row that was joined from others, how many combinations have it.
        self._uses: dict[int, int] = {}
        super().__init__(context, row_length=len(context.variable.states))

    def read(self, target: s.Condition, row: s.RowValue) -> _Entries:
        if not isinstance(row, s.Numbers | s.Pairs | s.Uniform | s.Binomial) or not self.variable.discrete:
            raise self.wrong_kind(row)
        if number := s.only_number(row):
            return self._one_number(target, number)
        self.check_whole_row(target, row)
        states = self.variable.states
        if isinstance(row, s.Uniform):
            share = s.Number(Fraction(1, len(states)), f"1/{len(states)}", row.span)
            return dict.fromkeys(range(len(states)), share)
        if isinstance(row, s.Binomial):
            return binomial_row(self.variable, row)
        if isinstance(row, s.Pairs):
            return named_row((state_of(self.variable, word), word, number) for word, number in row.pairs)
        if len(row.numbers) != len(states):
            name = name_text(self.variable.name)
            raise ModelError(
                f"this row has {len(row.numbers)} numbers, and {name} has {counted(len(states), 'state')}: "
                f"{listing(states)}",
                row.span,
                f"give a number for each, or declare the states in the row's order: `{name}: low, medium, "
                "high`",
            )
        return dict(enumerate(row.numbers))

    def _one_number(self, target: s.Condition, number: s.Number) -> _Entries:
        check_probability(number)
        v, states = self.context.v, self.variable.states
        if len(states) == 1 and s.is_open(target):
            return {0: number}
        if self.is_bare_name(target, v):
            if number.value * len(states) == 1:  # P(Die) = 1/6
                return dict.fromkeys(range(len(states)), number)
            name, first = name_text(self.variable.name), state_text(states[0])
            hint = f"say which, as in {name} = {first}; or give the whole row: `{first} 0.5, …` or `uniform`"
            message = f"{name} is not yes/no, so one number could be for any of its states"
            raise ModelError(message, target.span, hint)
        chosen = self.states_in(target, v)
        if len(chosen) > 1:
            hint = f"give each of {listing([states[i] for i in chosen], last=' and ')} its own number"
            message = f"this covers {len(chosen)} entries of {name_text(self.variable.name)}"
            raise ModelError(message, target.span, hint)
        return {chosen[0]: number}

    def add_to(self, earlier: int, row: _Entries, span: Span, count: int) -> int:
        entries = self.rows[earlier]
        for state, number in row.items():
            other = entries.get(state, number)
            if other.value != number.value:
                raise ModelError(
                    f"this gives {number.text} for an entry of {self.variable.name} that is "
                    f"{other.text} on line {other.span.line}",
                    number.span,
                    "remove one of them, or check its conditions; to check a value, write `expect P(…) is …`",
                )
        if self._uses.get(earlier) == count:  # no other combination has it, and copying would be quadratic
            entries.update(row)
            self.spans[earlier] = span
            return earlier
        if earlier in self._uses:
            self._uses[earlier] -= count
        joined = self.append({**entries, **row}, span)
        self._uses[joined] = count
        return joined
