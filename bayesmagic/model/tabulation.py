"""Working a quantity out: at some rows of states, or for all states as a chain of small tables.

The arithmetic is done on distinct values, in whole numbers and fractions. Arrays hold only their positions.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from bayesmagic.common.arrays import Floats, Ints, aligned
from bayesmagic.common.config import MAX_STATES, check_count, check_memory
from bayesmagic.common.numbers import LARGEST
from bayesmagic.errors import LimitError, ModelError
from bayesmagic.model.quantities import Constant, Operator, Quantity, ValueOf, mentions
from bayesmagic.model.variables import Exact, simplest

Codes: TypeAlias = Callable[[int], Ints]  # each variable's states, as arrays that broadcast together

_MOST_TOGETHER = 8192  # combinations in one table, which keeps track of a variable that is named twice
_MOST_COMBINATIONS = 2_000_000  # in one step
_MOST_ENTRIES = 2_000_000_000  # in all the steps' tables, each of which inference reads
_MOST_DIGITS = 1000
_WAY_OUT = "use fewer variables, or give them fewer states"


class Tabulated(NamedTuple):
    """A quantity is `values[ranks]`."""

    scope: tuple[int, ...]  # the variables that the axes of `ranks` follow; none if it runs over rows
    ranks: Ints
    values: tuple[Exact, ...]  # rising


def divided(top: Exact, bottom: Exact) -> Exact:
    if not bottom:
        hint = "a divisor must not be 0 in any state, however unlikely: add to it, or use max(…, 1)"
        raise ModelError("this divides by something that can be 0", hint=hint)
    return Fraction(top) / bottom


def raised(base: Exact, exponent: Exact) -> Exact:
    """The exponent is a whole number."""
    if abs(int(exponent)) * math.log10(max(abs(base.numerator), base.denominator)) > _MOST_DIGITS:
        raise LimitError(f"this power has more than {_MOST_DIGITS:,} digits", hint="use a smaller exponent")
    power: Exact = base ** abs(int(exponent))
    return power if exponent >= 0 else divided(1, power)


BINARY: Mapping[Operator, Callable[[Exact, Exact], Exact]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divided,
    "^": raised,
    "max": max,
    "min": min,
}
_UNARY: Mapping[Operator, Callable[[Exact], Exact]] = {"-": lambda x: -x, "abs": lambda x: max(x, -x)}


def at_rows(quantity: Quantity, codes: Codes) -> Tabulated:
    return _worked_out(
        quantity, lambda one: _ranked((), codes(one.variable), one.numbers), partial(_joined, ())
    )


def _worked_out(
    quantity: Quantity,
    start: Callable[[ValueOf], Tabulated],
    join: Callable[[Tabulated, Operator, Tabulated], Tabulated],
) -> Tabulated:
    if isinstance(quantity, ValueOf):
        return start(quantity)
    if isinstance(quantity, Constant):
        return Tabulated((), np.array(0), (quantity.value,))
    first, *rest = quantity.operands
    result = _worked_out(first, start, join)
    if not rest and quantity.signs:
        return _ranked(result.scope, result.ranks, list(map(_UNARY[quantity.signs[0]], result.values)))
    for sign, operand in zip(quantity.signs, rest, strict=True):
        result = join(result, sign, _worked_out(operand, start, join))
    return result


def _ranked(scope: tuple[int, ...], index: Ints, numbers: Sequence[Exact]) -> Tabulated:
    """From `numbers[index]`, where the numbers are in any order and may repeat."""
    distinct = set(numbers)
    check_count(len(distinct), MAX_STATES, "values of one formula", _WAY_OUT)
    values = sorted(distinct)
    if values and max(-values[0], values[-1]) > LARGEST:
        raise LimitError("this can take a value past 1e308", hint="scale its numbers down")
    rank = {value: place for place, value in enumerate(values)}
    ranks = np.array([rank[number] for number in numbers], dtype=np.intp)
    return Tabulated(scope, np.asarray(ranks[index]), tuple(map(simplest, values)))


def _joined(scope: tuple[int, ...], a: Tabulated, sign: Operator, b: Tabulated) -> Tabulated:
    """Each pair of values that occurs is worked out once. The two arrays broadcast together."""
    paired = np.asarray(a.ranks * len(b.values) + b.ranks)
    pairs, index = np.unique(paired, return_inverse=True)
    left, right = (places.tolist() for places in np.divmod(pairs, len(b.values)))
    numbers = list(map(BINARY[sign], map(a.values.__getitem__, left), map(b.values.__getitem__, right)))
    return _ranked(scope, index.reshape(paired.shape), numbers)


class Chain:
    """Breaks quantities into steps of two operands. Each step's result is an auxiliary variable.

    So a sum of n dice takes n tables, where one table would have 6ⁿ rows.
    """

    def __init__(self, quantities: Sequence[Quantity], add_variable: Callable[[int], int]) -> None:
        self.steps: list[tuple[Tabulated, int]] = []  # each result, and the variable that holds it
        self._add_variable = add_variable
        named = Counter(v for quantity in quantities for v in mentions(quantity))
        self._repeated = {v for v, count in named.items() if count > 1}
        self._entries = self._stored = 0

    def tabulate(self, quantity: Quantity) -> Tabulated:
        def start(one: ValueOf) -> Tabulated:
            return _ranked((one.variable,), np.arange(len(one.numbers)), one.numbers)

        return _worked_out(quantity, start, self._join)

    def side_by_side(self, a: Tabulated, b: Tabulated) -> tuple[Tabulated, Tabulated]:
        """The two over one small scope."""
        if a.scope and b.scope:
            is_tied = not self._repeated.isdisjoint(a.scope + b.scope)
            if not is_tied or _combinations(a, b) > _MOST_TOGETHER:
                a, b = (self.output(one) if len(one.scope) > 1 else one for one in (a, b))
        check_count(_combinations(a, b), _MOST_COMBINATIONS, "pairs of values in one formula", _WAY_OUT)
        scope = tuple(dict.fromkeys(a.scope + b.scope))
        a, b = (Tabulated(scope, aligned((one.scope, one.ranks), scope), one.values) for one in (a, b))
        return a, b

    def output(self, result: Tabulated, variable: int | None = None) -> Tabulated:
        """The same quantity as one variable, with a state for each value. By default it is a new one."""
        entries = result.ranks.size * len(result.values)
        self._entries += entries
        self._stored += 0 if _slopes(result.ranks) else entries
        check_count(self._entries, _MOST_ENTRIES, "entries in the tables of one formula", _WAY_OUT)
        check_memory(4 * self._stored, "this formula has so many values that it", _WAY_OUT)
        if variable is None:
            variable = self._add_variable(len(result.values))
        self.steps.append((result, variable))
        return Tabulated((variable,), np.arange(len(result.values)), result.values)

    def tables(self) -> list[tuple[tuple[int, ...], Floats]]:
        """Each step's scope, which ends with its result, and its table of 0 and 1."""
        return [((*step.scope, v), one_hot(step.ranks, len(step.values))) for step, v in self.steps]

    def _join(self, a: Tabulated, sign: Operator, b: Tabulated) -> Tabulated:
        a, b = self.side_by_side(a, b)
        return _joined(a.scope, a, sign, b)


def dry_run_chain(*quantities: Quantity) -> Chain:
    """A chain that belongs to no model. It finds the values, and any mistake, without making tables."""
    chain: Chain = Chain(quantities, lambda _: -1 - len(chain.steps))
    return chain


def _combinations(a: Tabulated, b: Tabulated) -> int:
    sizes = dict(zip(a.scope + b.scope, a.ranks.shape + b.ranks.shape, strict=True))
    return math.prod(sizes.values())


def _slopes(index: Ints) -> tuple[int, ...] | None:
    """How much the index rises along each axis, if it does so evenly, as it does for a sum of dice."""
    first = int(index.flat[0])
    slopes = tuple(int(index.take(min(1, n - 1), axis).flat[0]) - first for axis, n in enumerate(index.shape))
    even = first + sum(map(operator.mul, slopes, np.indices(index.shape, sparse=True)))
    return slopes if np.array_equal(even, index) else None


def one_hot(index: Ints, size: int) -> Floats:
    """(…, size): 1 at each index, and 0 elsewhere.

    Where the index rises evenly, each row is a window on one short vector, and the table takes no memory.
    """
    slopes = _slopes(index) if index.size else None
    if not slopes:
        return np.asarray(index[..., None] == np.arange(size), dtype=float)
    spike = np.zeros(2 * size - 1)
    spike[size - 1] = 1
    strides = [-slope * spike.itemsize for slope in slopes] + [spike.itemsize]
    return as_strided(spike[size - 1 - int(index.flat[0]) :], (*index.shape, size), strides, writeable=False)
