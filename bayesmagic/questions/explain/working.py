"""What every way of working out an answer by hand offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.query import Query
from bayesmagic.render.document import Block, Details, strong

MOST_CASES = 8  # that are worked out, of a question's rows or of a belief's states


@dataclass(frozen=True, eq=False)
class Working(ABC):
    query: Query  # with one case

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @property
    def smoothed(self) -> bool:
        """Whether any of its numbers comes from counts to which smoothing has added."""
        return False


def folded(workings: Sequence[Working]) -> Iterator[Block]:
    """Each under its own question, with only the first open."""
    for place, working in enumerate(workings):
        yield Details(strong(working.query.question), list(working.blocks()), open=not place)


def is_smoothed(network: BayesianNetwork, v: int) -> bool:
    return network.cpds[v].without_smoothing() is not network.cpds[v]
