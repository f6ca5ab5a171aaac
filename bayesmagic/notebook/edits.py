"""Changes made with the sliders: a changed copy of the network, and the cell text that makes the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction

from bayesmagic.common.names import as_number, name_text, state_text
from bayesmagic.errors import ModelError
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import BayesianNetwork

# Entries are short decimals that add up to exactly 1, so the copied text is the network on screen.
_SHORT = Context(prec=6)
_EXACT = Context(prec=400)


def entry_from(text: str) -> Decimal:
    above, _, below = text.replace(",", ".").replace("%", "/100").partition("/")
    top, bottom = as_number(above.strip()), as_number(below.strip() or "1")
    if top is None or not bottom or not 0 <= top / bottom <= 1:
        raise ModelError(
            f"{text} is not a probability", hint="type one from 0 to 1, such as 0.25, 1/4 or 25%"
        )
    return _short(Fraction(top / bottom))


def _short(value: Fraction) -> Decimal:
    return _SHORT.divide(value.numerator, value.denominator) if value > 1e-300 else Decimal(0)


@dataclass(frozen=True)
class Edits:
    original: BayesianNetwork
    network: BayesianNetwork
    rows: Mapping[tuple[int, tuple[int, ...]], tuple[Decimal, ...]] = field(default_factory=dict)

    @property
    def variables(self) -> set[int]:
        return {v for v, _ in self.rows}

    def with_entry(self, v: int, row: tuple[int, ...], state: int, value: Decimal) -> Edits:
        """One entry set; the rest of its row keeps its proportions."""
        values = self.network.table(v).values.copy()
        others = [s for s in range(values.shape[-1]) if s != state]
        if not others:
            return self
        # After a slider has been at 1, the row's first proportions come back.
        tries = (values[row][others], self.original.table(v).values[row][others])
        weights = next(
            (shares / shares.sum() for shares in tries if shares.sum()), [1 / len(others)] * len(others)
        )
        entries = [_short(Fraction(weight) * (1 - Fraction(value))) for weight in weights]
        entries.insert(state, value)
        largest = max(others, key=entries.__getitem__)
        entries[largest] = Decimal(1)
        for s, entry in enumerate(entries):
            if s != largest:
                entries[largest] = _EXACT.subtract(entries[largest], entry)
        values[row] = [float(entry) for entry in entries]
        network = self.network.with_cpds({v: TabularCPD(values)})
        return Edits(self.original, network, {**self.rows, (v, row): tuple(entries)})

    def restored(self, v: int | None) -> Edits:
        """Without the changes to one table, or to all."""
        rows = {key: entries for key, entries in self.rows.items() if v is not None and key[0] != v}
        if v is None or not rows:
            return Edits(self.original, self.original)
        return Edits(self.original, self.network.with_cpds({v: self.original.cpds[v]}), rows)

    def text(self, name: str | None) -> str:
        """The changed rows, after `use NAME` if the model has a name."""
        variables = self.network.variables
        lines = [f"use {name}"] if name and self.rows else []
        for (v, row), entries in sorted(self.rows.items()):
            given = evidence_text(Evidence(dict(zip(self.network.parents[v], row, strict=True))), variables)
            pairs = zip(variables[v].states, entries, strict=True)
            shares = ", ".join(f"{state_text(state)} {entry.normalize(_EXACT):f}" for state, entry in pairs)
            lines.append(f"P({name_text(variables[v].name)}{f' | {given}' * bool(given)}) = {shares}")
        return "\n".join(lines)
