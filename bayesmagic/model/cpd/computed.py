"""A variable that arithmetic gives from its parents, such as `Sum = D1 + D2`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.names import name_text
from bayesmagic.model.cpd.base import AddVariable, ConditionalFactor, DiscreteCPD, Origin
from bayesmagic.model.quantities import Quantity, moved, quantity_text
from bayesmagic.model.tabulation import Chain, Tabulated, at_rows, one_hot
from bayesmagic.model.variables import Exact, Variable


@dataclass(frozen=True, eq=False)
class ComputedCPD(DiscreteCPD):
    """P(y | parents) is 1 where the quantity comes to y, and 0 elsewhere."""

    quantity: Quantity  # its variables are the parents, by their order
    parent_sizes: tuple[int, ...]
    numbers: tuple[Exact, ...]  # of the variable's states, which hold every value of the quantity
    origin: Origin = "written"

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.parent_sizes, len(self.numbers))

    @property
    def has_zeros(self) -> bool:
        return len(self.numbers) > 1

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        *parents, variable = family
        quantity = moved(self.quantity, parents)
        chain = Chain([quantity], add_variable)
        result = chain.tabulate(quantity)
        chain.output(Tabulated(result.scope, self._states(result), self.numbers), variable)
        return [ConditionalFactor(*table) for table in chain.tables()]

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        return one_hot(self._states(at_rows(self.quantity, parents.__getitem__)), len(self.numbers))

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Ints:
        return np.broadcast_to(self._states(at_rows(self.quantity, parents.__getitem__)), count)

    def reordered(self, orders: Sequence[Ints]) -> Self:
        quantity = moved(self.quantity, range(len(self.parent_sizes)), orders)
        return replace(self, quantity=quantity, numbers=tuple(self.numbers[old] for old in orders[-1]))

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str:
        return f"{name_text(variable.name)} = {quantity_text(self.quantity, parents)}"

    def _states(self, result: Tabulated) -> Ints:
        state_of = {number: state for state, number in enumerate(self.numbers)}
        return np.asarray(np.array([state_of[value] for value in result.values], dtype=np.intp)[result.ranks])
