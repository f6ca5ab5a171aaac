"""Events that compare two quantities, such as `X = Y` and `D1 < D2`.

A quantity has a number for each combination of some variables' states. A new kind, such as a sum, joins
`Quantity` and has the four members of `ValueOf`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.names import name_text
from bayesmagic.model.variables import Variable

Sign: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">="]
Codes: TypeAlias = Callable[[int], Ints]  # each variable's states, as arrays that broadcast together
Positions: TypeAlias = Mapping[int, int] | Sequence[int]  # the new position of each variable

SIGNS: Mapping[Sign, np.ufunc] = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


@dataclass(frozen=True, slots=True)
class ValueOf:
    """The number that a variable's state stands for."""

    variable: int
    numbers: tuple[float, ...]  # for each state

    @property
    def variables(self) -> tuple[int, ...]:
        return (self.variable,)

    def values(self, codes: Codes) -> Floats:
        return np.array(self.numbers)[codes(self.variable)]

    def text(self, variables: Sequence[Variable]) -> str:
        return name_text(variables[self.variable].name)

    def relabelled(self, positions: Positions, orders: Sequence[Ints] | None) -> ValueOf:
        order = range(len(self.numbers)) if orders is None else orders[self.variable].tolist()
        return ValueOf(positions[self.variable], tuple(self.numbers[old] for old in order))


Quantity: TypeAlias = ValueOf


@dataclass(frozen=True, slots=True)
class Relation:
    left: Quantity
    sign: Sign
    right: Quantity

    @property
    def variables(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.left.variables + self.right.variables))

    def holds(self, codes: Codes) -> Mask:
        return np.asarray(SIGNS[self.sign](self.left.values(codes), self.right.values(codes)))


def numbers_of(variable: Variable) -> tuple[float, ...] | None:
    """The number of each state, if all have one. Yes and no count as 1 and 0."""
    if variable.yes is None:
        return variable.numbers
    return (1.0, 0.0) if variable.yes == 0 else (0.0, 1.0)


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
        own = tuple(map(float, range(len(first.states))))
        other = tuple(-1.0 if state is None else float(state) for state in shared)
    return Relation(ValueOf(left, own), sign, ValueOf(right, other))
