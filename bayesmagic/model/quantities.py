"""Quantities: numbers that follow from variables, such as `D1 + D2`. They are exact, so 0.1 + 0.2 is 0.3."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from bayesmagic.common.arrays import Ints
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import lossless
from bayesmagic.model.variables import Exact, Variable

Operator: TypeAlias = Literal["+", "-", "*", "/", "^", "max", "min", "abs"]
Positions: TypeAlias = Mapping[int, int] | Sequence[int]  # the new position of each variable

_PRECEDENCE: Mapping[Operator, int] = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_ATOM = 4


@dataclass(frozen=True, slots=True)
class ValueOf:
    """The number that a variable's state stands for. A leaf has no `numbers`, and is its own value."""

    variable: int
    numbers: tuple[Exact, ...]  # for each state


@dataclass(frozen=True, slots=True)
class Constant:
    value: Exact


@dataclass(frozen=True, slots=True)
class Compound:
    """`operands[0] signs[0] operands[1] …`, left to right. A lone operand has one sign: `-` or `abs`."""

    operands: tuple[Quantity, ...]
    signs: tuple[Operator, ...]


@dataclass(frozen=True, slots=True)
class Count:
    """How many of some events hold. Each is 1 in the states where it does, and 0 in the others."""

    operands: tuple[ValueOf, ...]

    @property
    def signs(self) -> tuple[Operator, ...]:
        plus: tuple[Operator, ...] = ("+",)
        return plus * (len(self.operands) - 1)


Quantity: TypeAlias = ValueOf | Constant | Compound | Count


def numbers_of(variable: Variable) -> tuple[Exact, ...] | None:
    """The number of each state, if all have one. Yes and no count as 1 and 0."""
    if variable.yes is None:
        return variable.exact_numbers
    return (1, 0) if variable.yes == 0 else (0, 1)


def mentions(quantity: Quantity) -> Iterator[int]:
    """Its variables in order, with repeats."""
    if isinstance(quantity, ValueOf):
        yield quantity.variable
    elif not isinstance(quantity, Constant):
        for operand in quantity.operands:
            yield from mentions(operand)


def variables_of(*quantities: Quantity) -> tuple[int, ...]:
    return tuple(dict.fromkeys(v for quantity in quantities for v in mentions(quantity)))


def moved(quantity: Quantity, positions: Positions, orders: Sequence[Ints] | None = None) -> Quantity:
    """The same quantity, with variable v at `positions[v]` and, if given, its old states in `orders[v]`."""

    def value_of(old: ValueOf) -> ValueOf:
        order = range(len(old.numbers)) if orders is None else orders[old.variable].tolist()
        return ValueOf(positions[old.variable], tuple(old.numbers[state] for state in order))

    if isinstance(quantity, ValueOf):
        return value_of(quantity)
    if isinstance(quantity, Count):
        return Count(tuple(map(value_of, quantity.operands)))
    if isinstance(quantity, Compound):
        return Compound(tuple(moved(part, positions, orders) for part in quantity.operands), quantity.signs)
    return quantity


def quantity_text(quantity: Quantity, variables: Sequence[Variable]) -> str:
    """As it is typed in a cell."""
    if isinstance(quantity, ValueOf):
        return name_text(variables[quantity.variable].name)
    if isinstance(quantity, Constant):
        return lossless(Fraction(quantity.value))

    def inner(part: Quantity, loosest: int) -> str:
        text = quantity_text(part, variables)
        return text if _precedence(part) >= loosest else f"({text})"

    operands, signs = quantity.operands, quantity.signs
    if signs[0] not in _PRECEDENCE:
        return f"{signs[0]}({', '.join(inner(part, 0) for part in operands)})"
    if len(operands) == 1:
        return f"-{inner(operands[0], _PRECEDENCE['^'])}"
    if signs[0] == "^":
        return f"{inner(operands[0], _ATOM)}^{inner(operands[1], 0)}"
    own = _precedence(quantity)
    rest = (f" {sign} {inner(part, own + 1)}" for sign, part in zip(signs, operands[1:], strict=True))
    return inner(operands[0], own) + "".join(rest)


def _precedence(quantity: Quantity) -> int:
    if isinstance(quantity, ValueOf):
        return _ATOM
    if isinstance(quantity, Constant):
        is_plain = quantity.value >= 0 and "/" not in lossless(Fraction(quantity.value))
        return _ATOM if is_plain else _PRECEDENCE["/"]
    return _PRECEDENCE.get(quantity.signs[0], _ATOM)
