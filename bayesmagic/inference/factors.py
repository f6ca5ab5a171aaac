"""Factors, and the three semirings in which two are multiplied and variables are summed out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse, repeat
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, log, log_sum
from bayesmagic.inference.products import Keep, MatrixPair, prepare

Factor: TypeAlias = tuple[tuple[int, ...], Floats]  # its scope, and an array with an axis for each variable

_ALL = slice(None)
_BLOCK = 1 << 18  # terms held at once, in a product of logarithms

# Questions to one network repeat most of their steps, whatever the evidence.
_prepared = lru_cache(maxsize=1 << 14)(prepare)


def reduced(scope: Sequence[int], values: Floats, fixed: Mapping[int, int]) -> Factor:
    """φ[e]: the factor with the states of its `fixed` variables sliced out."""
    return tuple(filterfalse(fixed.__contains__, scope)), values[(*map(fixed.get, scope, repeat(_ALL)), ...)]


class Semiring(ABC):
    """What "add" and "multiply" mean. The same plan gives a total or a maximum, by its semiring."""

    one: Factor

    @abstractmethod
    def product(self, a: Factor, b: Factor, keep: Keep) -> Factor:
        """⨁ (a ⊗ b), over every variable that is not in `keep`."""

    @abstractmethod
    def reciprocal(self, values: Floats) -> Floats: ...

    @abstractmethod
    def to_plain(self, values: Floats) -> Floats: ...

    @abstractmethod
    def to_logs(self, values: Floats) -> Floats: ...

    @abstractmethod
    def from_logs(self, logs: Floats) -> Floats: ...


class SumProduct(Semiring):
    """(+, ×) on plain numbers."""

    one: Factor = ((), np.ones(()))

    def product(self, a: Factor, b: Factor, keep: Keep) -> Factor:
        (first, x), (second, y) = a, b
        scope, multiply = _prepared(first, x.shape, second, y.shape, keep)
        return scope, multiply(x, y)

    def reciprocal(self, values: Floats) -> Floats:
        return np.asarray(1 / values)

    def to_plain(self, values: Floats) -> Floats:
        return values

    def to_logs(self, values: Floats) -> Floats:
        return log(values)

    def from_logs(self, logs: Floats) -> Floats:
        return np.asarray(np.exp(logs))


class LogSumExp(Semiring):
    """(log Σ exp, +) on logarithms: the same sums, more slowly, and nothing underflows."""

    one: Factor = ((), np.zeros(()))

    def add(self, values: Floats, axes: tuple[int, ...]) -> Floats:
        return log_sum(values, axes)

    def product(self, a: Factor, b: Factor, keep: Keep) -> Factor:
        pair = MatrixPair(a[0], a[1].shape, b[0], b[1].shape, keep)
        x = self.add(a[1], pair.own_axes[0]) if pair.own_axes[0] else a[1]
        y = self.add(b[1], pair.own_axes[1]) if pair.own_axes[1] else b[1]
        x = pair.grouper(0, pair.inner, pair.left, pair.shared)(x)[:, :, None]  # (inner, left, 1, shared)
        y = pair.grouper(1, pair.inner, pair.right, pair.shared)(y)[:, None]  # (inner, 1, right, shared)
        scope = pair.left + pair.right + pair.shared
        # A block at a time, so that the whole product is never held.
        block = max(_BLOCK // pair.size(scope), 1)
        total = x + y if len(x) == 1 else self.add(x[:block] + y[:block], (0,))
        for start in range(block, len(x), block):
            terms = x[start : start + block] + y[start : start + block]
            total = self.add(np.concatenate([total[None], terms]), (0,))
        return scope, total.reshape(pair.shape(scope))

    def reciprocal(self, values: Floats) -> Floats:
        return np.asarray(-values)

    def to_plain(self, values: Floats) -> Floats:
        return np.asarray(np.exp(values))

    def to_logs(self, values: Floats) -> Floats:
        return values

    def from_logs(self, logs: Floats) -> Floats:
        return logs


class MaxSum(LogSumExp):
    """(max, +) on logarithms: the largest term in place of the sum."""

    def add(self, values: Floats, axes: tuple[int, ...]) -> Floats:
        return np.asarray(values.max(axis=axes))


SUM_PRODUCT, LOG_SUM_EXP, MAX_SUM = SumProduct(), LogSumExp(), MaxSum()
