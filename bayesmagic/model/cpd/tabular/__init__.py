"""A CPD stored as a full table, written or estimated from counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, log
from bayesmagic.common.indexing import flat_index
from bayesmagic.common.numbers import exact
from bayesmagic.model.cpd.base import (
    MOST_EXACT_ENTRIES,
    AddVariable,
    ConditionalFactor,
    DiscreteCPD,
    Fractions,
    Origin,
    ParameterTable,
    ParentStates,
    Value,
    state_in,
)
from bayesmagic.model.variables import Variable

_BLOCK = 1 << 15  # draws at a time, to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class TabularCPD(DiscreteCPD):
    table: Floats
    origin: Origin = "file"
    written: Fractions | None = None  # each entry exactly, where it was typed
    counts: Floats | None = None
    pseudocounts: tuple[Fraction, ...] = ()  # what smoothing adds to each state's count, in every row
    formula: str | None = None  # the line that defined it, in a file that holds only the table
    row_pseudocounts: Floats | None = None  # in place of `pseudocounts`, in a table that backs off

    def __post_init__(self) -> None:
        self.table.flags.writeable = False

    @classmethod
    def from_counts(
        cls, counts: Floats, pseudocounts: Sequence[Fraction] | Floats, origin: Origin = "counted"
    ) -> Self:
        """P(x | u) = (N(u, x) + α) / Σₓ (N(u, x) + α). A row that nothing reaches is uniform.

        α is a fraction for each state, or an array like `counts`.
        """
        filled = counts + np.asarray(pseudocounts, dtype=float)
        totals = filled.sum(axis=-1, keepdims=True)
        values = np.divide(filled, totals, out=np.full(filled.shape, 1 / filled.shape[-1]), where=totals > 0)
        if isinstance(pseudocounts, np.ndarray):
            return cls(values, origin, counts=counts, row_pseudocounts=pseudocounts)
        return cls(values, origin, counts=counts, pseudocounts=tuple(pseudocounts))

    @classmethod
    def of(cls, cpd: DiscreteCPD) -> TabularCPD:
        """Any discrete CPD as its full table."""
        if isinstance(cpd, TabularCPD):
            return cpd
        if cpd.entries > MOST_EXACT_ENTRIES:
            return cls(cpd.values, cpd.origin)
        written = np.broadcast_to(cpd.fractions(np.indices(cpd.shape[:-1], sparse=True)), cpd.shape)
        return cls(written.astype(float), cpd.origin, written)

    @property
    def values(self) -> Floats:
        return self.table

    @property
    def shape(self) -> tuple[int, ...]:
        return self.table.shape

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        return [ConditionalFactor(family, self.table, self.written)]

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        return self.table[tuple(parents)]

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        return np.asarray(log(self.table[..., state_in(value)])[parents])

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Ints:
        """As `draw_states`, but by a binary search in the table, so that no row is copied for a draw."""
        size = self.shape[-1]
        bits = (size - 1).bit_length()
        running = self.table.reshape(-1, size).cumsum(axis=1)
        padded = np.ones((len(running), 1 << bits))
        padded[:, :size] = running / running[:, -1:]
        totals = padded.ravel()
        states = np.empty(count, dtype=np.min_scalar_type(-size))
        for start in range(0, count, _BLOCK):
            block = slice(start, start + _BLOCK)
            uniform = rng.random(min(_BLOCK, count - start))
            place = flat_index([parent[block] for parent in parents], self.shape[:-1], len(uniform)) << bits
            for bit in reversed(range(bits)):
                passed = totals[(1 << bit) - 1 :].take(place, mode="clip") <= uniform
                place += passed * (1 << bit) if bit else passed  # the last step saves a product
            states[block] = place & ((1 << bits) - 1)
        return states

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        return replace(
            self,
            table=self.table[index],
            written=None if self.written is None else self.written[index],
            counts=None if self.counts is None else self.counts[index],
            pseudocounts=tuple(self.pseudocounts[s] for s in orders[-1]) if self.pseudocounts else (),
            row_pseudocounts=None if self.row_pseudocounts is None else self.row_pseudocounts[index],
        )

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str | None:
        return self.formula

    @property
    def parameters(self) -> tuple[ParameterTable, ...]:
        return (ParameterTable("table", tuple(range(self.table.ndim - 1)), self.table),)

    def with_parameters(self, position: int, values: Floats) -> TabularCPD:
        return TabularCPD(values)

    @property
    def dirichlet_prior(self) -> Floats:
        """(*parents, states): what was added to each of `counts`. Their sum is the Dirichlet posterior."""
        added = (
            np.array(self.pseudocounts or 0, dtype=float)
            if self.row_pseudocounts is None
            else self.row_pseudocounts
        )
        return np.broadcast_to(added, self.shape)

    @property
    def is_smoothed(self) -> bool:
        return self.row_pseudocounts is not None or any(self.pseudocounts)

    def without_smoothing(self) -> TabularCPD:
        if self.counts is None or not self.is_smoothed:
            return self
        return self.from_counts(self.counts, [Fraction(0)] * self.shape[-1], self.origin)

    @property
    def unreached(self) -> Mask:
        """For each row, whether it is uniform only because no data and no smoothing reach it."""
        if self.counts is None or self.is_smoothed:
            return np.zeros(self.shape[:-1], dtype=bool)
        return np.asarray(self.counts.sum(axis=-1) == 0)

    def ratio(self, index: tuple[int, ...]) -> tuple[Fraction, Fraction] | None:
        """A counted entry's numerator and denominator: 6/9, not 2/3. A table that backs off has none."""
        if self.counts is None or self.origin != "counted" or self.row_pseudocounts is not None:
            return None
        row = self.counts[index[:-1]]
        total = exact(row.sum()) + sum(self.pseudocounts)
        if not total:
            return Fraction(1), Fraction(len(row))
        return exact(row[index[-1]]) + self.pseudocounts[index[-1]], total

    def fractions(self, parents: Sequence[Ints]) -> Fractions:
        if self.written is not None:
            return self.written[tuple(parents)]
        states = np.arange(self.shape[-1])
        each = np.vectorize(lambda *index: self.fraction(index), otypes=[object])
        return np.asarray(each(*(parent[..., None] for parent in parents), states))

    def fraction(self, index: tuple[int, ...]) -> Fraction:
        if self.written is not None:
            return Fraction(self.written[index])
        ratio = self.ratio(index)
        return ratio[0] / ratio[1] if ratio else exact(self.table[index])
