"""Changes made with the sliders: the changed CPDs, and the cell text that makes the same changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import lossless, try_number
from bayesmagic.compiler.writer import cpd_lines
from bayesmagic.errors import ModelError
from bayesmagic.model.cpd.base import MOST_EXACT_ENTRIES, DiscreteCPD, covaried_row
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.labels import condition_text
from bayesmagic.render.math import Prob

_SIX_DIGITS = Context(prec=6)


class RowAddress(NamedTuple):
    """Where a row of numbers is in a network."""

    variable: int
    table: int  # among the CPD's `parameters`
    row: tuple[int, ...]  # a state for each parent that this table is given


def probability_from(text: str) -> Fraction:
    """What was typed beside a slider: `0.25`, `0,25`, `1/4` or `25%`."""
    typed = try_number(text.replace(",", "."))
    if typed is None or not 0 <= typed.value <= 1:
        raise ModelError(
            f"{text} is not a probability", hint="type one from 0 to 1, such as 0.25, 1/4 or 25%"
        )
    return _short_decimal(float(typed.value))


def _short_decimal(value: float) -> Fraction:
    return Fraction(_SIX_DIGITS.create_decimal_from_float(value)) if value > 1e-300 else Fraction(0)


def _short_row(row: Floats, state: int) -> tuple[Fraction, ...]:
    """Short decimals that add up to exactly 1, so that the copied text is the network on screen.

    The largest entry other than `state` takes up what rounding leaves.
    """
    entries = [_short_decimal(entry) for entry in row.tolist()]
    largest = max((s for s in range(len(entries)) if s != state), key=entries.__getitem__)
    entries[largest] += 1 - sum(entries)
    return tuple(entries)


@dataclass(frozen=True)
class Edits:
    original: BayesianNetwork
    cpds: Mapping[int, DiscreteCPD] = field(default_factory=dict)  # those that have changed
    rows: Mapping[RowAddress, tuple[Fraction, ...]] = field(default_factory=dict)  # the changed ones, exactly

    @cached_property
    def network(self) -> BayesianNetwork:
        return self.original.with_cpds(self.cpds) if self.cpds else self.original

    def with_entry(self, address: RowAddress, state: int, value: Fraction) -> Edits:
        """One entry set; the rest of its row keeps its proportions."""
        v, table, row = address
        cpd = self.network.table(v)
        if cpd.shape[-1] == 1:
            return self
        values = cpd.parameters[table].values.copy()
        proportions = values[row]
        if not np.delete(proportions, state).any():  # the slider has been at 1: the first proportions return
            proportions = self.original.table(v).parameters[table].values[row]
        entries = _short_row(covaried_row(proportions, state, float(value)), state)
        values[row] = [float(entry) for entry in entries]
        changed = cpd.with_parameters(table, values)
        return Edits(self.original, {**self.cpds, v: changed}, {**self.rows, address: entries})

    def restored(self, v: int) -> Edits:
        """Without the changes to one variable's CPD."""
        cpds = {other: cpd for other, cpd in self.cpds.items() if other != v}
        rows = {address: entries for address, entries in self.rows.items() if address.variable != v}
        return Edits(self.original, cpds, rows)

    def cell_text(self, name: str | None) -> str:
        """The changes, after `use NAME` if the model has a name."""
        lines = [f"use {name}"] if name and self.cpds else []
        for v in sorted(self.cpds):
            lines += self._lines(v)
        return "\n".join(lines)

    def _lines(self, v: int) -> list[str]:
        """The changed rows of a full table. Any other parameter moves many rows, so its CPD goes whole."""
        cpd = self.cpds[v]
        if cpd.parameters[0].kind == "table":
            return [self._row_line(address) for address in sorted(self.rows) if address.variable == v]
        if cpd.entries <= MOST_EXACT_ENTRIES or self.network.definition(v):
            return cpd_lines(self.network, v)
        name = name_text(self.network.names[v])
        return [f"# The changes to {name} are left out: a cell could give them only as a very large table."]

    def _row_line(self, address: RowAddress) -> str:
        variables, v = self.original.variables, address.variable
        given = condition_text(self.original, self.original.parents[v], address.row)
        head = Prob(name_text(variables[v].name), given).text
        pairs = zip(variables[v].states, self.rows[address], strict=True)
        return f"{head} = " + ", ".join(f"{state_text(state)} {lossless(entry)}" for state, entry in pairs)
