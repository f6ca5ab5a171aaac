"""Changes made to a network's tables, with the sliders and their boxes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Context
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import try_number, without_commas
from bayesmagic.errors import ModelError
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.utilities import Utility

_SIX_DIGITS = Context(prec=6)
_LONGEST_TYPED = 10**15  # as a denominator


class RowAddress(NamedTuple):
    """Where a row of numbers is in a network."""

    variable: int
    table: int  # among the CPD's `parameters`
    row: tuple[int, ...]  # a state for each parent that this table is given


class EditedRow(NamedTuple):
    entries: tuple[Fraction, ...]  # they add up to exactly 1, so that the copied text is what is on screen
    typed: tuple[int, ...] = ()  # the states whose entries were typed, oldest first
    displaced: tuple[int, ...] = ()  # those that were typed, and that the last change had to move


def probability_from(text: str) -> Fraction:
    """What was typed beside a slider: `0.25`, `0,25`, `1/4` or `25%`."""
    typed = try_number(without_commas(text))
    if typed is None or not 0 <= typed.value <= 1:
        raise ModelError(
            f"{text} is not a probability", hint="type one from 0 to 1, such as 0.25, 1/4 or 25%"
        )
    return typed.value if typed.value.denominator <= _LONGEST_TYPED else _shortened(float(typed.value))


def _shortened(value: float) -> Fraction:
    """A small fraction if it is one, and else six digits."""
    if value < 1e-300:
        return Fraction(0)
    small = Fraction(value).limit_denominator(100)
    if math.isclose(small, value, rel_tol=1e-12):
        return small
    return Fraction(_SIX_DIGITS.create_decimal_from_float(value))


def _changed_row(
    held: Mapping[int, Fraction], state: int, value: Fraction, current: Floats, first: Floats
) -> tuple[tuple[Fraction, ...], list[int]]:
    """The row with one entry set, and the `held` states that kept theirs.

    The free entries share what is left, in their `current` proportions or, if all are 0, in their `first`.
    A held entry gives way, oldest first, only where the row could not otherwise add up to 1.
    """
    fixed = {**held, state: value}
    for oldest in held:
        total = sum(fixed.values())
        if total == 1 or (total < 1 and len(fixed) < len(current)):
            break
        del fixed[oldest]
    entries = dict(fixed)
    if free := [s for s in range(len(current)) if s not in fixed]:
        weights = next((row[free] for row in (current, first) if row[free].any()), current[free] + 1)
        shares = weights / weights.sum() * float(1 - sum(fixed.values()))
        entries.update(zip(free, map(_shortened, shares.tolist()), strict=True))
        entries[max(free, key=entries.__getitem__)] += 1 - sum(entries.values())  # what rounding leaves
    return tuple(entries[s] for s in range(len(current))), [s for s in held if entries[s] == held[s]]


@dataclass(frozen=True)
class Edits:
    original: BayesianNetwork
    cpds: Mapping[int, DiscreteCPD] = field(default_factory=dict)  # those that have changed
    rows: Mapping[RowAddress, EditedRow] = field(default_factory=dict)
    utilities: Mapping[int, Utility] = field(default_factory=dict)  # those that have changed

    @property
    def nodes(self) -> list[int]:
        """What has changed, by its position in the drawing, where utilities follow the variables."""
        return sorted([*self.cpds, *(len(self.original.names) + i for i in self.utilities)])

    @cached_property
    def network(self) -> BayesianNetwork:
        return (
            self.original.with_cpds(self.cpds).with_utilities(self.utilities) if self.nodes else self.original
        )

    def with_entry(self, address: RowAddress, state: int, value: Fraction, typed: bool) -> Edits:
        """One entry set. The row's typed entries stay, and the rest keep their proportions."""
        v, table, row = address
        cpd = self.network.table(v)
        if cpd.shape[-1] == 1:
            return self
        before = self.rows.get(address, EditedRow(()))
        held = {s: before.entries[s] for s in before.typed if s != state}
        values = cpd.parameters[table].values.copy()
        first = self.original.table(v).parameters[table].values[row]
        entries, kept = _changed_row(held, state, value, values[row], first)
        values[row] = [float(entry) for entry in entries]
        displaced = tuple(s for s in held if s not in kept)
        edited = EditedRow(entries, (*kept, state) if typed else tuple(kept), displaced)
        changed = cpd.with_parameters(table, values)
        return replace(self, cpds={**self.cpds, v: changed}, rows={**self.rows, address: edited})

    def restored(self, v: int) -> Edits:
        """Without the changes to one variable's CPD, or to one utility."""
        cpds = {other: cpd for other, cpd in self.cpds.items() if other != v}
        rows = {address: row for address, row in self.rows.items() if address.variable != v}
        utilities = {i: its for i, its in self.utilities.items() if len(self.original.names) + i != v}
        return Edits(self.original, cpds, rows, utilities)
