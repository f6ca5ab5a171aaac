"""What a decision has in place of a distribution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, Self

from bayesmagic.common.arrays import Ints
from bayesmagic.errors import QuestionError
from bayesmagic.model.cpd.base import AddVariable, DiscreteCPD, Origin


@dataclass(frozen=True, eq=False)
class DecisionCPD(DiscreteCPD):
    """It has no numbers. Inference puts the best policy in its place, and anything else is refused."""

    sizes: tuple[int, ...]  # of the parents, and then of the decision
    origin: Origin = "written"

    has_zeros = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sizes

    def probabilities(self, parents: Sequence[Ints]) -> NoReturn:
        raise _no_table()

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> NoReturn:
        raise _no_table()

    def reordered(self, orders: Sequence[Ints]) -> Self:
        return self


def _no_table() -> QuestionError:
    return QuestionError("a decision has no table of probabilities", hint="`decide` gives its best policy")
