"""What every conditional probability distribution (CPD), P(variable | parents), can do.

A CPD knows its parents only by their order. Its arrays have an axis for each parent, and then, if the
variable is discrete, one for the variable.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from types import EllipsisType
from typing import Any, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints, Mask, draw_states, log
from bayesmagic.common.config import MAX_AXES, check_memory
from bayesmagic.common.frozen import PicklesFields
from bayesmagic.common.numbers import exact
from bayesmagic.errors import LimitError
from bayesmagic.model.regions import Reading, Region
from bayesmagic.model.variables import Variable

# "fitted" is by EM or the gradient, whose counts are expected ones.
Origin: TypeAlias = Literal["written", "counted", "fitted", "file"]
Value: TypeAlias = int | Reading  # a state's position, or what is known of a leaf
Fractions: TypeAlias = NDArray[np.object_]
# Each parent's states, as arrays that broadcast together. `...` is every combination, with an axis each.
ParentStates: TypeAlias = tuple[Ints, ...] | EllipsisType
AddVariable: TypeAlias = Callable[[int], int]  # makes an auxiliary variable of this many states
LeafColumnKind: TypeAlias = Literal["gaussian", "text", "presence", "pairs"]
_Column = TypeVar("_Column")

MOST_EXACT_ENTRIES = 1 << 12  # a larger table is not worked out in fractions


class ConditionalFactor(NamedTuple):
    """A small table of P(the last variable of `scope` | the others)."""

    scope: tuple[int, ...]
    values: Floats
    fractions: Fractions | None = None  # the same exactly, where that is known


class ParameterTable(NamedTuple):
    """Some of a CPD's numbers, which can be changed one row at a time. Each row is a distribution."""

    kind: Literal["table", "link", "leak"]  # the whole CPD; one cause's effect alone; the effect of no cause
    given: tuple[int, ...]  # the parents, by their order, that its leading axes follow
    values: Floats
    free: Mask | None = None  # the rows that may change, if not all


def state_in(value: Value) -> int:
    """The value of a discrete variable, which is the position of a state."""
    assert not isinstance(value, Region), "only a leaf is given a range"
    return int(value)


def covaried_row(row: Floats, state: int, value: float) -> Floats:
    """The row with one entry set, by proportional covariation: θ′ⱼ = θⱼ (1 − value) / Σₖ θₖ.

    j and k run over the other entries. If those are all 0, they share the remainder evenly.
    """
    others = np.delete(row, state)
    if not others.any():
        others = np.ones(len(others))
    return np.insert(others / others.sum() * (1 - value), state, value)


class CPD(PicklesFields, ABC):
    origin: Origin

    @abstractmethod
    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        """Tables whose product, summed over the variables that they add, is this distribution.

        `family` numbers the parents and then the variable. The tables of `parameters` come first, in their
        order, and the variable's own comes last.
        """

    @abstractmethod
    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        """log P(variable = value | parents): a log density for a continuous variable."""

    @abstractmethod
    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> NDArray[Any] | None:
        """(count,): a value for each row of the parents' states. None if values cannot be drawn."""

    @abstractmethod
    def reordered(self, orders: Sequence[Ints]) -> Self:
        """The same distribution, where state i along axis k is what state `orders[k][i]` was."""

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str | None:
        """The one line of a cell that gives this whole distribution, if there is one."""
        return None

    def row_text(self, parents: tuple[int, ...]) -> str | None:
        """The distribution under these parents' states, if it has a name: `normal(73, 6.2)`."""
        return None

    def usual_range(self) -> tuple[float, float] | None:
        """Where nearly all of a continuous variable's values lie, whatever its parents' states."""
        return None

    def without_smoothing(self) -> CPD:
        """What its counts alone would give. It is this very CPD if nothing was added to them."""
        return self


class LeafCPD(CPD, Generic[_Column]):
    """The CPD of a variable without states, which can have no children. `_Column` holds many values."""

    @property
    @abstractmethod
    def column_kind(self) -> LeafColumnKind:
        """How a column of data is read, to learn such a CPD."""

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        """None: unobserved, a leaf sums to 1. Observed, its likelihood is evidence on its parents."""
        return []

    @classmethod
    @abstractmethod
    def row_log_likelihoods(cls, leaves: Sequence[Self], columns: Sequence[_Column]) -> Floats:
        """(combinations of the parents' states, rows): `log_likelihood`, summed over leaves of one kind.

        The leaves have the same parents, and a column each. A missing cell adds 0.
        """


class DiscreteCPD(CPD):
    """The CPD of a variable with states. It need not be stored as a table."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """How many states each parent has, and then the variable."""

    @abstractmethod
    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        """(…, states): the rows that these parents' states pick."""

    @property
    def parameters(self) -> tuple[ParameterTable, ...]:
        """The numbers that a user chose or that data gave. A definition has none."""
        return ()

    def with_parameters(self, position: int, values: Floats) -> DiscreteCPD:
        """A copy with other values for `parameters[position]`."""
        raise IndexError(position)

    @property
    def entries(self) -> int:
        """Of the full table."""
        return math.prod(self.shape)

    @cached_property
    def has_zeros(self) -> bool:
        return not self.values.all()

    @cached_property
    def values(self) -> Floats:
        """The full table, which is refused past the memory limit. Prefer `probabilities` for a few rows."""
        what = f"a full table over {len(self.shape) - 1:,} parents"
        if len(self.shape) > MAX_AXES:
            raise LimitError(f"{what} is past the limit of {MAX_AXES - 1}", hint="give the variable fewer")
        check_memory(4 * self.entries, what, "give the variable fewer")
        values = np.broadcast_to(
            self.probabilities(np.indices(self.shape[:-1], sparse=True)), self.shape
        ).copy()
        values.flags.writeable = False
        return values

    def ratio(self, index: tuple[int, ...]) -> tuple[Fraction, Fraction] | None:
        """An entry's numerator and denominator, if it was counted."""
        return None

    def fractions(self, parents: Sequence[Ints]) -> Fractions:
        """As `probabilities`, exactly."""
        return np.asarray(np.vectorize(exact, otypes=[object])(self.probabilities(parents)))

    def fraction(self, index: tuple[int, ...]) -> Fraction:
        """One entry, exactly."""
        return Fraction(self.fractions([np.array(state) for state in index[:-1]])[index[-1]])

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        rows = self.values if parents is ... else self.probabilities(parents)
        return log(rows[..., state_in(value)])

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Ints:
        return draw_states(self.probabilities(parents), count, rng)
