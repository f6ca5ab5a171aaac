"""The parameters of CPDs as EM and the gradient move them: blocks of one vector of real numbers.

Any vector is a valid model, so a step may go anywhere. In every method, `x` is a block's own part of the
vector, and `expected` is its expected sufficient statistics from the E-step.

A "group" is one combination of the parents' states. `responsibilities` is (groups, rows): each row's weight,
shared among the groups by the posterior.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.statistics import EstimationSettings, SufficientStatistics

LEAST_PROBABILITY = 1e-300  # stands in for 0 under a logarithm

_Column = TypeVar("_Column")
_Statistics = TypeVar("_Statistics", bound=SufficientStatistics)


class LeafData(NamedTuple, Generic[_Column, _Statistics]):
    """What one leaf is learned from."""

    column: _Column
    earlier: _Statistics | None  # of rows that were seen before
    observed: _Statistics | None  # of those and of the present rows that show all its parents, if counted
    settings: EstimationSettings


class ParameterBlock(ABC):
    size: int  # of its part of the vector

    def normalized(self, x: Floats) -> Floats:
        """One of the vectors that give the same CPDs as `x`, and always the same one."""
        return x

    @abstractmethod
    def cpds(self, x: Floats) -> dict[int, CPD]:
        """For each of the block's variables."""

    @abstractmethod
    def log_prior(self, x: Floats) -> float:
        """What smoothing and any earlier rows add to the log-likelihood."""

    @abstractmethod
    def m_step(self, expected: Floats) -> Floats:
        """The `x` that maximises the expected log-likelihood plus `log_prior`."""

    @abstractmethod
    def gradient(self, x: Floats, expected: Floats) -> Floats:
        """Of the log-likelihood plus `log_prior`, by each entry of `x`."""

    @abstractmethod
    def curvature(self, x: Floats, expected: Floats) -> Floats:
        """Roughly minus the second derivative by each entry of `x`, were the data complete."""

    @abstractmethod
    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        """A random start for these variables, further from `x` for a larger `spread`. The others stay."""

    def started_at(self, x: Floats, cpds: Mapping[int, CPD]) -> Floats:
        """A copy with these CPDs, where they are of the block's variables. Not every kind can be written."""
        return x

    def without_zeros(self, x: Floats) -> Floats:
        """A copy with no probability at 0, which no step could move."""
        return x


class LeafParameters(ParameterBlock):
    """Of one or more leaves that have the same parents, with their columns of data."""

    variables: tuple[int, ...]
    has_earlier: bool  # whether there are earlier rows, which already tell the groups apart

    @abstractmethod
    def log_likelihoods(self, x: Floats) -> Floats:
        """(groups, rows): log P(the row's cells of these leaves | group)."""

    @abstractmethod
    def expected(self, responsibilities: Floats) -> Floats:
        """The leaves' part of the E-step."""

    @abstractmethod
    def start(self, responsibilities: Floats) -> Floats:
        """Close to the M-step for these responsibilities, but with nothing at a bound."""

    @abstractmethod
    def statistics(self, responsibilities: Floats) -> dict[int, SufficientStatistics]:
        """Each leaf's expected statistics, the earlier ones included."""
