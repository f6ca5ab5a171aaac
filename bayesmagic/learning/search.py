"""Hill climbing over graphs, with restarts from the summit that turn one arc round.

A graph is a list of each variable's parents, as the sets of scores.py.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import Advance, progress
from bayesmagic.learning.scores import Scores, as_set, members
from bayesmagic.model.graph import topological_order

Graph: TypeAlias = list[int]

MOST_CELLS = 1 << 20  # of a table that gains a parent
_FEW_VARIABLES = 12  # up to here, restarts are cheap enough to try with every arc allowed


@dataclass(frozen=True)
class Rules:
    kept: Graph  # written arcs
    allowed: Graph  # the parents that each variable may gain
    most_parents: int

    def permits(self, parent: int, child: int) -> bool:
        return bool(self.allowed[child] >> parent & 1)


class _Family(NamedTuple):
    score: float
    parents: list[int]
    gains: Floats  # from one more parent; -inf where the rules forbid it
    additions: list[tuple[float, int]]  # (gain, parent) for those that gain, best first
    removals: list[tuple[float, int]]  # (gain, parent) for each learned arc


class _Families:
    """What each change to a variable's parents would gain, worked out once."""

    def __init__(self, scores: Scores, rules: Rules) -> None:
        self.scores, self.rules = scores, rules
        self._known: dict[tuple[int, int], _Family] = {}
        self._barred = np.ones((len(rules.kept),) * 2, dtype=bool)
        for child, allowed in enumerate(rules.allowed):
            self._barred[child, members(allowed)] = False

    def get(self, child: int, parents: int) -> _Family:
        if (child, parents) not in self._known:
            self._known[child, parents] = self._new(child, parents)
        return self._known[child, parents]

    def _new(self, child: int, parents: int) -> _Family:
        scores, inside = self.scores, members(parents)
        if len(inside) < self.rules.most_parents and self.rules.allowed[child] & ~parents:
            gains = scores.gains(child, parents)
            too_large = scores.sizes > MOST_CELLS / scores.cells(parents | 1 << child)
            gains[self._barred[child] | too_large] = -np.inf
            gains[inside] = -np.inf
        else:
            gains = np.full(len(self._barred), -np.inf)
        additions = [(gains.item(p), p) for p in (gains > scores.noise).nonzero()[0].tolist()]
        additions.sort(key=lambda move: -round(move[0] / scores.noise))
        score = scores.family(child, parents)
        learned = members(parents & ~self.rules.kept[child])
        removals = [(scores.family(child, parents ^ 1 << p) - score, p) for p in learned]
        return _Family(score, inside, gains, additions, removals)


@dataclass
class _Position:
    """A graph on its way up."""

    known: _Families
    graph: Graph
    above: Graph  # each variable's ancestors
    families: list[_Family]

    @classmethod
    def at(cls, graph: Graph, known: _Families) -> Self:
        families = [known.get(v, parents) for v, parents in enumerate(graph)]
        position = cls(known, list(graph), [0] * len(graph), families)
        position._trace(topological_order([family.parents for family in families]))
        return position

    @property
    def score(self) -> float:
        return sum(family.score for family in self.families)

    def _trace(self, order: list[int]) -> None:
        above = self.above
        for v in order:
            found = self.graph[v]
            for parent in self.families[v].parents:
                found |= above[parent]
            above[v] = found

    def _give(self, child: int, parents: int) -> None:
        self.graph[child] = parents
        self.families[child] = self.known.get(child, parents)
        bit = 1 << child
        # A variable has more ancestors than any of its ancestors has, so this puts parents first.
        below = sorted([(above.bit_count(), v) for v, above in enumerate(self.above) if above & bit])
        self._trace([child, *(v for _, v in below)])

    def _can_turn(self, parent: int, child: int) -> bool:
        return not any(self.above[other] >> parent & 1 for other in self.families[child].parents)

    def _best_move(self, tabu: tuple[int, int] | None) -> tuple[int, int, bool] | None:
        """An arc to add or remove, and whether to add its reverse."""
        # Only a gain beyond rounding displaces an earlier move, so ties go to the first in order.
        bar = noise = self.known.scores.noise
        above, families, move = self.above, self.families, None
        for child, (_, _, _, additions, removals) in enumerate(families):
            for gain, parent in additions:
                if gain <= bar:
                    break
                if not above[parent] >> child & 1:
                    bar, move = gain + noise, (parent, child, False)
                    break
            for gain, parent in removals:
                if gain > bar and (parent, child) != tabu:
                    bar, move = gain + noise, (parent, child, False)
                gain += families[parent].gains.item(child)
                if gain > bar and (parent, child) != tabu and self._can_turn(parent, child):
                    bar, move = gain + noise, (parent, child, True)
        return move

    def climb(self, advance: Advance, tabu: tuple[int, int] | None = None) -> None:
        """Make the best change of one arc until none gains. The arc `tabu` is left alone."""
        while move := self._best_move(tabu):
            parent, child, turn = move
            self._give(child, self.graph[child] ^ 1 << parent)
            if turn:
                self._give(parent, self.graph[parent] | 1 << child)
            advance(1)

    def turned(self, parent: int, child: int) -> Self | None:
        """A copy with this arc reversed, and the other learned arcs into its two ends let go."""
        rules = self.known.rules
        parents = rules.kept[parent] | 1 << child
        if not rules.permits(child, parent) or parents.bit_count() > rules.most_parents:
            return None
        if self.known.scores.cells(parents | 1 << parent) > MOST_CELLS:
            return None
        trial = type(self)(self.known, list(self.graph), list(self.above), list(self.families))
        trial._give(child, rules.kept[child])
        if trial.above[child] >> parent & 1:
            return None
        trial._give(parent, parents)
        return trial


def _with_restarts(position: _Position, advance: Advance) -> _Position:
    """Hill climbing's usual mistake is an early arc that points the wrong way: try each the other way."""
    position.climb(advance)
    margin = len(position.graph) * position.known.scores.noise
    tried: set[tuple[int, int, int, int]] = set()
    before = -1
    while len(tried) > before:
        before = len(tried)
        for child in range(len(position.graph)):
            for _, parent in position.families[child].removals:
                graph = position.graph
                attempt = (parent, child, graph[parent], graph[child])
                if attempt in tried or not graph[child] >> parent & 1:
                    continue
                tried.add(attempt)
                if trial := position.turned(parent, child):
                    trial.climb(advance, tabu=(child, parent))
                    trial.climb(advance)
                    if trial.score > position.score + margin:
                        position = trial
    return position


def _plausible(scores: Scores, rules: Rules) -> Rules:
    """Allow only arcs between variables that look related, by a G-test at about the 1% level."""
    allowed = []
    for child, size in enumerate(scores.sizes):
        freedom = (size - 1) * (scores.sizes - 1)
        related = 2 * scores.information(child) > freedom + 3.3 * np.sqrt(freedom) + 2.3
        allowed.append(rules.allowed[child] & as_set(np.flatnonzero(related).tolist()))
    return replace(rules, allowed=allowed)


def search(scores: Scores, rules: Rules, start: Graph | None = None) -> Graph:
    """A graph that no added, removed or reversed arc improves.

    It first keeps to pairs that are related on their own. Otherwise a wrongly directed arc gets patched
    with arcs between its ends' other parents, and is then too costly to turn round.
    """
    with progress("searching for arcs") as advance:
        screened = _Families(scores, _plausible(scores, rules))
        graph = _with_restarts(_Position.at(start or rules.kept, screened), advance).graph
        position = _Position.at(graph, _Families(scores, rules))
        if len(graph) <= _FEW_VARIABLES:
            return _with_restarts(position, advance).graph
        position.climb(advance)
        return position.graph
