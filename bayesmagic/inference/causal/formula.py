"""A causal effect as a formula in probabilities that can be observed, and its value on a table of counts.

A formula is a product of terms. The front door, Σ_M P(M | X) Σ_X P(X) P(Y | X, M), is

    (Summed({M}, (Conditional(M, (X,)), Summed({X}, (Conditional(X, ()), Conditional(Y, (X, M)))))),)

A sum binds its variables: inside it they hide any of the same number outside, as the second X does here.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats


@dataclass(frozen=True)
class Conditional:
    """P(variable | given), as it is observed."""

    variable: int
    given: tuple[int, ...]

    @property
    def free(self) -> frozenset[int]:
        return frozenset((self.variable, *self.given))


@dataclass(frozen=True, eq=False)
class Summed:
    """Σ body, over the states of `variables`."""

    variables: frozenset[int]
    body: Formula

    @cached_property
    def free(self) -> frozenset[int]:
        return free_variables(self.body) - self.variables


@dataclass(frozen=True, eq=False)
class Normalised:
    """body / Σ body, over the states of `variables`: their distribution, given the rest."""

    variables: frozenset[int]
    body: Formula

    @cached_property
    def free(self) -> frozenset[int]:
        return free_variables(self.body)


FormulaTerm: TypeAlias = Conditional | Summed | Normalised
Formula: TypeAlias = tuple[FormulaTerm, ...]


def free_variables(formula: Formula) -> frozenset[int]:
    return frozenset().union(*(term.free for term in formula))


def summed(variables: Collection[int], formula: Formula) -> Formula:
    """Σ formula, without the terms that sum to 1, and with those that it does not concern outside."""
    left, terms = set(variables), list(formula)
    for term in reversed(formula):
        own = _distribution_of(term)
        if own and own <= left and all(other.free.isdisjoint(own) for other in terms if other is not term):
            terms.remove(term)
            left -= own
    inside = tuple(term for term in terms if not term.free.isdisjoint(left))
    outside = tuple(term for term in terms if term.free.isdisjoint(left))
    if len(inside) == 1 and isinstance(inside[0], Summed):
        return (*outside, Summed(inside[0].variables | left, inside[0].body))
    return (*outside, Summed(frozenset(left), inside)) if inside else outside


def normalised(variables: Collection[int], formula: Formula) -> Formula:
    """formula / Σ formula, without the terms that cancel."""
    inside = tuple(term for term in formula if not term.free.isdisjoint(variables))
    return (Normalised(frozenset(variables), inside),) if summed(variables, inside) else inside


def _distribution_of(term: FormulaTerm) -> frozenset[int]:
    """The variables over which the term is known to sum to 1."""
    if isinstance(term, Conditional):
        return frozenset({term.variable})
    return term.variables if isinstance(term, Normalised) else frozenset()


def evaluate(formula: Formula, scope: tuple[int, ...], table: Callable[[Conditional], Floats]) -> Floats:
    """The formula's value. Every array has an axis for each of `scope`, of length 1 where it is constant.

    NaN stands for a probability that nothing defines. It spreads, except that 0 × NaN is 0.
    """
    known: dict[FormulaTerm, Floats] = {}

    def product(terms: Formula) -> Floats:
        result = np.ones((1,) * len(scope))
        for term in terms:
            if term not in known:
                known[term] = value(term)
            result = np.where((result == 0) | (known[term] == 0), 0, result * known[term])
        return result

    def value(term: FormulaTerm) -> Floats:
        if isinstance(term, Conditional):
            return table(term)
        body, axes = product(term.body), tuple(map(scope.index, term.variables))
        return body.sum(axes, keepdims=True) if isinstance(term, Summed) else shares(body, axes)

    return product(formula)


def shares(weights: Floats, axes: tuple[int, ...]) -> Floats:
    """Each weight over the total along these axes; NaN where that is 0."""
    with np.errstate(invalid="ignore"):
        return np.asarray(weights / weights.sum(axes, keepdims=True))
