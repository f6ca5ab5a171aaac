"""Events that compare two quantities, such as `X = Y` and `D1 + D2 >= 8`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Mask
from bayesmagic.model.quantities import Quantity, ValueOf, numbers_of, variables_of
from bayesmagic.model.tabulation import Chain, Codes, Tabulated, at_rows
from bayesmagic.model.variables import Variable

Sign: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">="]

# For numbers and for arrays.
SIGNS: Mapping[Sign, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED: Mapping[Sign, Sign] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Relation:
    left: Quantity
    sign: Sign
    right: Quantity

    @property
    def variables(self) -> tuple[int, ...]:
        return variables_of(self.left, self.right)

    def holds(self, codes: Codes) -> Mask:
        return self._compared(at_rows(self.left, codes), at_rows(self.right, codes))

    def tabulated(self, chain: Chain) -> tuple[tuple[int, ...], Mask]:
        """A truth table over a few variables, some of which the chain adds."""
        left, right = chain.side_by_side(chain.tabulate(self.left), chain.tabulate(self.right))
        return left.scope, self._compared(left, right)

    def _compared(self, left: Tabulated, right: Tabulated) -> Mask:
        """By the values' ranks, which are exact."""
        rank = {value: place for place, value in enumerate(sorted({*left.values, *right.values}))}
        a, b = (np.array([rank[value] for value in side.values])[side.ranks] for side in (left, right))
        return np.asarray(SIGNS[self.sign](a, b))


def relation_between(variables: Sequence[Variable], left: int, sign: Sign, right: int) -> Relation | None:
    """Two variables compared by their numbers, or else by the names of their states.

    None if they cannot be: they share no state, lack the order that the sign needs, or have bins.
    """
    first, second = variables[left], variables[right]
    if first.edges is not None or second.edges is not None:
        return None
    own, other = numbers_of(first), numbers_of(second)
    if own is None or other is None:
        shared = [first.lookup(state) for state in second.states]
        have_one_order = first.ordered and None not in shared
        if (sign not in ("=", "!=") and not have_one_order) or all(state is None for state in shared):
            return None
        # Each state stands for its position in the first variable.
        own = tuple(range(len(first.states)))
        other = tuple(-1 if state is None else state for state in shared)
    return Relation(ValueOf(left, own), sign, ValueOf(right, other))
