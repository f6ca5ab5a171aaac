"""Moments of a formula that holds Gaussian or Poisson variables.

Once the variables with states are fixed, the leaves are independent. So the formula is multiplied out into a
polynomial in the leaves, and the mean of each of its terms is a product of the leaves' own moments. Each leaf
is measured from its own mean, so that a small spread around a large mean keeps its digits.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.errors import QuestionError
from bayesmagic.model.quantities import Constant, Operator, Quantity, ValueOf, mentions
from bayesmagic.model.tabulation import Codes, at_rows

# For each product of leaves, sorted and with repeats, its coefficient at each combination of states.
Polynomial: TypeAlias = dict[tuple[int, ...], Floats]

_MOST_DEGREE = 16  # of one term; the points that stand for a leaf are good for this much
_MOST_TERMS = 100_000


def expanded(quantity: Quantity, codes: Codes, centres: Mapping[int, Floats]) -> Polynomial:
    """In each leaf's distance from its centre."""
    if centres.keys().isdisjoint(mentions(quantity)):
        _, ranks, values = at_rows(quantity, codes)
        return {(): np.array(values, dtype=float)[ranks]}
    if isinstance(quantity, ValueOf):
        return {(): centres[quantity.variable], (quantity.variable,): np.ones(())}
    assert not isinstance(quantity, Constant), "a constant names no leaf"
    result, *rest = (expanded(operand, codes, centres) for operand in quantity.operands)
    if not rest:
        return _joined({(): np.zeros(())}, quantity.signs[0], result)
    for sign, operand in zip(quantity.signs, rest, strict=True):
        result = _joined(result, sign, operand)
    return result


def _joined(a: Polynomial, sign: Operator, b: Polynomial) -> Polynomial:
    if sign in ("+", "-"):
        return plus(a, b if sign == "+" else {term: -factor for term, factor in b.items()})
    if sign == "*":
        return multiplied(a, b)
    if sign == "/" and list(b) == [()]:
        if not b[()].all():
            raise QuestionError("this divides by something that can be 0")
        return multiplied(a, {(): 1 / b[()]})
    if sign == "^" and b[()] >= 0:
        result: Polynomial = {(): np.ones(())}
        for _ in range(int(b[()])):
            result = multiplied(result, a)
        return result
    raise QuestionError(
        "a number without states can be added, multiplied and raised to a power, and no more",
        hint="ask for a range of it, as in E[X | X > 2]; or give it states",
    )


def plus(a: Polynomial, b: Polynomial) -> Polynomial:
    return a | {term: a[term] + factor if term in a else factor for term, factor in b.items()}


def multiplied(a: Polynomial, b: Polynomial) -> Polynomial:
    way_out = "use a lower power, or fewer variables"
    check_count(len(a) * len(b), _MOST_TERMS, "terms in this formula, multiplied out,", way_out)
    check_count(
        max(map(len, a)) + max(map(len, b)), _MOST_DEGREE, "factors in a term, with any squaring,", way_out
    )
    check_memory(
        len(a) * len(b) * max(one.size for one in (*a.values(), *b.values())), "this formula", way_out
    )
    result: Polynomial = {}
    for (left, x), (right, y) in product(a.items(), b.items()):
        term = tuple(sorted(left + right))
        result[term] = result[term] + x * y if term in result else x * y
    return result
