"""The array types that every folder shares, and arithmetic on logarithms and on named axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from bayesmagic.errors import QuestionError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]
_Scalar = TypeVar("_Scalar", bound=np.generic)

MISSING = -1  # the code of a cell that holds no state

# (bins, weights, least length) -> each bin's sum. numpy's own annotations leave out the weighted form.
weighted_count = cast(Callable[[Ints, Floats, int], Floats], np.bincount)


def count_codes(codes: Ints, size: int) -> Ints:
    """(size,): how often each code comes, MISSING aside. A few comparisons beat `bincount`."""
    if size > 8:
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)[1:]
    return np.array([np.count_nonzero(codes == code) for code in range(size)], dtype=np.intp)


def log(values: Floats) -> Floats:
    """With log 0 = −∞, and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def shift_of(logs: Floats, axis: int | tuple[int, ...] | None) -> Floats:
    """The maximum, to subtract before taking exponentials. It is 0 where every logarithm is −∞."""
    top = logs.max(axis=axis, keepdims=True)
    return np.where(top > -np.inf, top, 0.0)


def log_sum(logs: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """log Σ exp(x) = m + log Σ exp(x − m), where m is the maximum."""
    shift = shift_of(logs, axis)
    return np.asarray((log(np.exp(logs - shift).sum(axis=axis, keepdims=True)) + shift).squeeze(axis))


def log_gamma(x: Floats | float) -> Floats:
    """log Γ(x), without the time that importing scipy takes."""
    return np.asarray(np.vectorize(math.lgamma, otypes=[float])(x))


@cache
def gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Nodes x and weights w such that Σ w f(x) is close to the integral of f from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def aligned(factor: tuple[tuple[int, ...], NDArray[_Scalar]], scope: Sequence[int]) -> NDArray[_Scalar]:
    """An array with an axis for each of some variables, ready to broadcast against one over `scope`."""
    own, values = factor
    if own == scope:
        return values
    turned = values.transpose([own.index(v) for v in scope if v in own])
    return turned[(*(slice(None) if v in own else None for v in scope), ...)]


def first_best(weights: Floats, never: float = 0) -> Ints:
    """Each column's argmax, with near ties going to the first row. MISSING if the largest is `never`."""
    size, top = len(weights), weights.max(axis=0)
    # The highest of some small ranks is much quicker to find than an argmax across rows.
    ranks = np.arange(size, 0, -1, dtype=np.min_scalar_type(size))[:, None]
    best = size - ((weights >= top - 1e-12 * np.abs(top)) * ranks).max(axis=0).astype(np.intp)
    return np.where(top > never, best, MISSING)


def bin_codes(numbers: Floats, edges: Sequence[float] | Floats) -> Ints:
    """Each number's bin, closed on the left. NaN is MISSING."""
    return np.where(np.isnan(numbers), MISSING, np.searchsorted(edges, numbers, side="right"))


def draw_states(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """(count,): in each row of weights, the first state whose running total exceeds a uniform number."""
    running = weights.cumsum(axis=-1)
    return np.asarray((running[..., :-1] <= rng.random((count, 1)) * running[..., -1:]).sum(axis=-1))


def checked_exp(log: float) -> float:
    """The probability or density with this logarithm. A density that overflows a float is refused."""
    try:
        return math.exp(log)
    except OverflowError:
        raise QuestionError(
            f"this density is about 1e{log / math.log(10):.0f}, which is too large for a float",
            hint="`classify` and `log_likelihood` work in logarithms",
        ) from None
