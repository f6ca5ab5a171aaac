"""What outcomes are worth: the utility tables of an influence diagram, and a classifier's costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, first_best
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.model.evidence import state_is
from bayesmagic.model.notation import event_text
from bayesmagic.model.variables import Variable

_COPIES = 12  # of the matrix of costs, that are held while it is made and used
GUESS = "guess"  # a classifier's one decision
LARGEST_UTILITY = 1e300  # so that any number of tables can be added up
# By the guess and the true class. They go by name, since more data may bring more classes.
Costs: TypeAlias = Mapping[tuple[str, str], float]


@dataclass(frozen=True, eq=False)
class Utility:
    """One of the tables that add up to the utility. A loss is subtracted."""

    parents: tuple[int, ...]
    values: Floats  # as written, with an axis for each parent
    name: str | None = None
    is_loss: bool = False

    @property
    def gains(self) -> Floats:
        return -self.values if self.is_loss else self.values

    def with_entry(self, index: tuple[int, ...], value: float) -> Self:
        values = self.values.copy()
        values[index] = value
        return replace(self, values=values)

    def head(self, inside: str) -> str:
        """`U(…)`, `loss(…)` or `utility Payoff(…)`, as it is typed."""
        if self.name is None:
            return f"{'loss' if self.is_loss else 'U'}({inside})"
        return f"{'loss' if self.is_loss else 'utility'} {name_text(self.name)}({inside})"

    def title(self, variables: Sequence[Variable]) -> str:
        """Its name or, if it has none, its head."""
        return self.name or self.head(", ".join(variables[p].name for p in self.parents))

    def entry_text(self, variables: Sequence[Variable], index: Sequence[int]) -> str:
        """`U(Umbrella = take, not Rain)`."""
        pairs = zip(self.parents, index, strict=True)
        return self.head(", ".join(event_text(state_is(*pair), variables) for pair in pairs))


def cost_matrix(costs: Costs, classes: Sequence[str]) -> Floats:
    """(guesses, true classes). A mistake that has no price costs 1, and a right guess 0."""
    what = f"a cost for each guess among {len(classes):,} classes"
    check_memory(_COPIES * len(classes) ** 2, what, "group the classes")
    matrix = 1 - np.eye(len(classes))
    position = {state: c for c, state in enumerate(classes)}
    for (guess, truth), cost in costs.items():
        if guess in position and truth in position:
            matrix[position[guess], position[truth]] = cost
    return matrix


def best_guesses(posteriors: Floats, costs: Floats | None) -> Ints:
    """(rows,), from (classes, rows): argmin_g Σ_c costs[g, c] P(c) or, with no costs, the likeliest class.

    A row of zeros gets MISSING.
    """
    if costs is None:
        return first_best(posteriors)
    return np.where(posteriors.any(axis=0), first_best(-(costs @ posteriors), never=-np.inf), MISSING)
