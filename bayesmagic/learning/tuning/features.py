"""A feature as `tune` sees it: narrow steps to count in, and a few wide groups of them for pairs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, bin_codes
from bayesmagic.data.encoded import EncodedData
from bayesmagic.learning.tuning.rows import Rows
from bayesmagic.model.variables import Variable

_MOST_STEPS = 128
_QUANTILES = np.arange(1, 48) / 48
_EVEN = np.linspace(0, 1, 32)
_TAIL = 0.002  # the share of the rows at each end that may be wild
_FARTHEST = 4.0  # standard deviations
_GROUPS_OF_NUMBERS = 6
_GROUPS_OF_STATES = 16
_MOST_RANKED_STATES = 32  # more states that look like numbers are codes


@dataclass(frozen=True, eq=False)
class Scale:
    """Where the steps of an ordered feature lie. Arrays are (steps,)."""

    ranks: Floats  # the share of the rows below the step's middle
    standard: Floats  # its value, in standard deviations from the mean


@dataclass(frozen=True, eq=False)
class Feature:
    variable: int
    steps: Ints  # (rows,), with MISSING for a gap
    counts: Floats  # (classes, steps)
    scale: Scale | None  # None if its states have no order
    edges: Floats | None  # of a number

    @cached_property
    def shares(self) -> Floats:
        """(steps,): of the rows that have no gap."""
        return np.asarray(self.counts.sum(axis=0) / self.counts.sum())

    @cached_property
    def groups(self) -> Ints:
        """(steps,): sixths of the rows by rank; or the commonest states, and one group for the rest."""
        if self.scale is None:
            places = np.argsort(np.argsort(-self.shares.round(12), kind="stable"))
            return np.minimum(places, _GROUPS_OF_STATES - 1)
        parts = np.minimum(self.scale.ranks * _GROUPS_OF_NUMBERS + 1e-9, _GROUPS_OF_NUMBERS - 1).astype(int)
        return np.asarray(np.cumsum(np.bincount(parts) > 0)[parts] - 1)

    @cached_property
    def members(self) -> Floats:
        """(steps, groups): 1 where the step is in the group."""
        return np.eye(self.groups.max() + 1)[self.groups]

    @cached_property
    def strength(self) -> float:
        """Rows × the mutual information of its groups and the class, less what chance alone would give."""
        counts = self.counts @ self.members
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        seen = counts > 0
        return max(
            float(counts[seen] @ np.log(counts[seen] / expected[seen])) - self._degrees_of_freedom / 2, 0.0
        )

    @property
    def _degrees_of_freedom(self) -> int:
        return (len(self.counts) - 1) * int(self.groups.max())

    def stands_out(self, among: int) -> bool:
        """Whether it is stronger than the luckiest of so many useless features would be.

        Half a χ² of k degrees passes k/2 + √(k x) + x with a chance under e⁻ˣ (Laurent and Massart).
        """
        x = math.log(among)
        return self.strength > math.sqrt(self._degrees_of_freedom * x) + x


def features_of(table: EncodedData, rows: Rows) -> list[Feature]:
    """The states and numbers that vary, strongest first."""
    features = []
    for v, variable in enumerate(table.variables):
        if v == table.target or variable.domain == "text":
            continue
        edges = None
        if variable.discrete:
            steps, size, values = table.codes[v].astype(np.intp), len(variable.states), _values_of(variable)
        elif v in table.numbers and not np.isnan(table.numbers[v]).all():
            edges, values = _cut(table.numbers[v], table.weights)
            steps, size = bin_codes(table.numbers[v], edges), len(values)
        else:
            continue
        counts = rows.count(steps, size)
        mass = counts.sum(axis=0)
        if np.count_nonzero(mass) > 1:
            scale = None if values is None or size == 2 else _scale(values, mass / mass.sum())
            features.append(Feature(v, steps, counts, scale, edges))
    return sorted(features, key=lambda one: (-round(one.strength, 6), table.variables[one.variable].name))


def _values_of(variable: Variable) -> Floats | None:
    """(states,): a number for each, if they have an order."""
    size = len(variable.states)
    if variable.numbers and size <= _MOST_RANKED_STATES:
        return np.array(variable.numbers)
    if (variable.ordered or variable.edges or variable.intervals) and size <= _MOST_STEPS:
        places = (
            np.argsort(np.argsort([low for low, _ in variable.intervals])) if variable.intervals else None
        )
        return np.arange(size, dtype=float) if places is None else places.astype(float)
    return None


def _cut(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The edges of the steps, and each step's mean. The class has no say, so the edges cannot leak it.

    Few values get a step each. Otherwise edges fall at quantiles of the rows, at quantiles of the distinct
    values, and evenly over the range: so a spike, a long tail and a gap between clusters all get some.
    """
    known = ~np.isnan(numbers)
    values, times = np.unique(numbers[known], return_counts=True)
    mass = times if weights is None else np.bincount(np.searchsorted(values, numbers[known]), weights[known])
    starts = np.arange(len(values))  # of each step, among the values
    if len(values) > _MOST_STEPS:
        reached = np.cumsum(mass) / mass.sum() + 1e-12
        low, high = values[np.searchsorted(reached, [_TAIL, 1 - _TAIL])]
        even = np.searchsorted(values, np.minimum(low + (high - low) * _EVEN, high))
        distinct = (_QUANTILES * len(values)).astype(int)
        starts = np.unique(np.concatenate([[0], np.searchsorted(reached, _QUANTILES), distinct, even]))
    below, above = values[starts[1:] - 1], values[starts[1:]]
    middles = below / 2 + above / 2
    means = np.add.reduceat(values * mass, starts) / np.add.reduceat(mass, starts)
    return np.where(middles > below, middles, above), means


def _scale(values: Floats, shares: Floats) -> Scale:
    order = np.argsort(values)
    reached = np.cumsum(shares[order])
    ranks = np.empty(len(values))
    ranks[order] = reached - shares[order] / 2
    # One wild value must not squeeze all the others into a point.
    low, high = values[order[np.searchsorted(reached, [_TAIL, 1 - _TAIL])]]
    clipped = np.minimum(np.maximum(values, low), high) if low < high else ranks
    deviations = clipped - shares @ clipped
    deviations /= np.abs(deviations).max()
    standard = deviations / np.sqrt(shares @ deviations**2)
    return Scale(ranks, np.minimum(np.maximum(standard, -_FARTHEST), _FARTHEST))
