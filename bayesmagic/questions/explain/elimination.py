"""Variable elimination as it is done by hand, in exact fractions (Zhang and Poole, 1994).

To eliminate X, multiply the factors that mention it, and sum it out of their product:

    f(y) = Σₓ ∏ᵢ fᵢ(x, y)

f then takes their place. An entry is worked out when it is first asked for, so the steps for a large network
can be listed without their numbers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product
from typing import TypeAlias

import numpy as np

from bayesmagic.model.evidence import Event, holds

Assignment: TypeAlias = Mapping[int, int]  # variable -> state


@dataclass(frozen=True, eq=False)
class ExactFactor:
    scope: tuple[int, ...]
    value: Callable[[Assignment], Fraction]  # for any assignment that covers the scope


@dataclass(frozen=True, eq=False)
class EliminationStep:
    variable: int
    inputs: tuple[ExactFactor, ...]
    result: ExactFactor


def multiply(factors: Sequence[ExactFactor]) -> ExactFactor:
    """(f × g)(x, y, z) = f(x, y) g(y, z)."""

    def value(states: Assignment) -> Fraction:
        return math.prod((factor.value(states) for factor in factors), start=Fraction(1))

    return ExactFactor(tuple(sorted({v for factor in factors for v in factor.scope})), value)


def sum_out(variable: int, size: int, factor: ExactFactor) -> ExactFactor:
    """(Σₓ f)(y) = Σₓ f(x, y), over the `size` states of the variable."""
    scope = tuple(v for v in factor.scope if v != variable)

    @cache
    def entry(*y: int) -> Fraction:
        rest = dict(zip(scope, y, strict=True))
        return sum((factor.value({**rest, variable: x}) for x in range(size)), Fraction(0))

    return ExactFactor(scope, lambda states: entry(*(states[v] for v in scope)))


def eliminate(
    factors: Sequence[ExactFactor], order: Sequence[int], sizes: Sequence[int]
) -> tuple[list[EliminationStep], list[ExactFactor]]:
    """Sums out the variables of `order`, in turn. Gives the steps, and the factors that are left.

    Each factor waits in the bucket of the first of its variables to go, or in a last one if none does.
    """
    turn = {variable: place for place, variable in enumerate(order)}
    buckets: list[list[ExactFactor]] = [[] for _ in range(len(order) + 1)]

    def put(factor: ExactFactor) -> None:
        buckets[min((turn[v] for v in factor.scope if v in turn), default=len(order))].append(factor)

    for factor in factors:
        put(factor)
    steps = []
    for variable, bucket in zip(order, buckets, strict=False):
        result = sum_out(variable, sizes[variable], multiply(bucket))
        steps.append(EliminationStep(variable, tuple(bucket), result))
        put(result)
    return steps, buckets[-1]


def assignments(scope: Sequence[int], sizes: Sequence[int]) -> Iterator[dict[int, int]]:
    """Every one, with the last variable changing fastest."""
    for states in product(*(range(sizes[v]) for v in scope)):
        yield dict(zip(scope, states, strict=True))


def holds_in(event: Event, states: Assignment) -> bool:
    """For an assignment that covers the event's variables."""
    return bool(holds(event, lambda v: np.array(states[v])))
