"""Greedy hill climbing over graphs: add, remove or reverse one arc, for as long as the score rises.

From the summit it restarts with each arc turned round. Graphs and sets are those of `constraints.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import Advance, progress
from bayesmagic.learning.structure.constraints import MOST_CELLS, ArcConstraints, ParentSets, as_set, members
from bayesmagic.learning.structure.scores import FamilyScores
from bayesmagic.model.graph import topological_order
from bayesmagic.model.provenance import ArcMove

_FEW_VARIABLES = 12  # up to here, restarts are cheap enough to try with every arc allowed


class FoundGraph(NamedTuple):
    graph: ParentSets
    moves: tuple[ArcMove, ...] | None = None  # that led to it, if the search was a climb


def greedy_climb(scores: FamilyScores, constraints: ArcConstraints, most_moves: int) -> FoundGraph:
    """The plain algorithm: every arc is allowed from the start, and there is no restart."""
    current = _ScoredGraph.of(constraints.kept, _MoveCache(scores, constraints))
    moves = tuple(islice(current.steps(), most_moves))
    return FoundGraph(current.graph, moves)


def hill_climb(
    scores: FamilyScores, constraints: ArcConstraints, start: ParentSets | None = None
) -> FoundGraph:
    """A graph that no added, removed or reversed arc improves.

    It first keeps to pairs that are related on their own. Otherwise a wrongly directed arc gets patched
    with arcs between its ends' other parents, and is then too costly to turn round.
    """
    with progress("searching for arcs") as advance:
        screened = _MoveCache(scores, _related_pairs(scores, constraints))
        first = _with_restarts(_ScoredGraph.of(start or constraints.kept, screened), advance)
        current = _ScoredGraph.of(first.graph, _MoveCache(scores, constraints))
        if len(first.graph) <= _FEW_VARIABLES:
            current = _with_restarts(current, advance)
        else:
            current.climb(advance)
        return FoundGraph(current.graph, first.moves + current.moves)


def _related_pairs(scores: FamilyScores, constraints: ArcConstraints) -> ArcConstraints:
    """Allow only arcs between variables that a G-test finds dependent, at about the 1% level.

    G = 2 N I(X; Y) is chi-squared with k = (|X| − 1)(|Y| − 1) degrees of freedom if they are independent.
    """
    allowed = []
    for child, size in enumerate(scores.sizes):
        related = 2 * scores.information(child) > _chi_squared_99((size - 1) * (scores.sizes - 1))
        allowed.append(constraints.allowed[child] & as_set(np.flatnonzero(related).tolist()))
    return replace(constraints, allowed=allowed)


def _chi_squared_99(k: Floats) -> Floats:
    """The 0.99 quantile of chi-squared with k degrees of freedom, within 3%.

    The normal approximation is k + z √(2k), with z = 2.33. The constant allows for the skew, and makes k = 1
    come out at the true 6.6.
    """
    return np.asarray(k + 3.3 * np.sqrt(k) + 2.3)


class _FamilyMoves(NamedTuple):
    """One variable with one set of parents, and what each change to them would gain."""

    score: float
    parents: list[int]
    gains: list[float]  # for each variable: from one more parent; −∞ where that is not allowed
    additions: list[tuple[float, int]]  # (gain, parent) for those that gain, best first
    removals: list[tuple[float, int]]  # (gain, parent) for each learned arc


class _MoveCache:
    """`_FamilyMoves`, each worked out once."""

    def __init__(self, scores: FamilyScores, constraints: ArcConstraints) -> None:
        self.scores, self.constraints = scores, constraints
        self._known: dict[tuple[int, int], _FamilyMoves] = {}
        self._most_states = float(scores.sizes.max())
        self._barred = np.ones((len(constraints.kept),) * 2, dtype=bool)  # (child, parent)
        for child, allowed in enumerate(constraints.allowed):
            self._barred[child, members(allowed)] = False

    def get(self, child: int, parents: int) -> _FamilyMoves:
        if (child, parents) not in self._known:
            self._known[child, parents] = self._new(child, parents)
        return self._known[child, parents]

    def _new(self, child: int, parents: int) -> _FamilyMoves:
        scores, constraints, listed = self.scores, self.constraints, members(parents)
        if len(listed) < constraints.most_parents and constraints.allowed[child] & ~parents:
            gains = scores.gains(child, parents)
            gains[self._barred[child]] = -np.inf
            for parent in listed:
                gains[parent] = -np.inf
            if (room := MOST_CELLS / scores.cells(parents | 1 << child)) < self._most_states:
                gains[scores.sizes > room] = -np.inf
        else:
            gains = np.full(len(self._barred), -np.inf)
        each = gains.tolist()
        additions = [(each[parent], parent) for parent in (gains > scores.noise).nonzero()[0].tolist()]
        additions.sort(key=lambda move: -round(move[0] / scores.noise))
        score = scores.family(child, parents)
        learned = members(parents & ~constraints.kept[child])
        removals = [(scores.family(child, parents ^ 1 << parent) - score, parent) for parent in learned]
        return _FamilyMoves(score, listed, each, additions, removals)


@dataclass
class _ScoredGraph:
    """The graph that the search is at, which it changes in place."""

    cache: _MoveCache
    graph: ParentSets
    ancestors: list[int]  # each variable's set, by which a move that would close a cycle is known
    families: list[_FamilyMoves]
    moves: tuple[ArcMove, ...] = ()  # that led here

    @classmethod
    def of(cls, graph: ParentSets, cache: _MoveCache) -> Self:
        families = [cache.get(v, parents) for v, parents in enumerate(graph)]
        scored = cls(cache, list(graph), [0] * len(graph), families)
        scored._find_ancestors(topological_order([family.parents for family in families]))
        return scored

    @property
    def score(self) -> float:
        return sum(family.score for family in self.families)

    def steps(self, tabu: tuple[int, int] | None = None) -> Iterator[ArcMove]:
        """Make the best move until none gains, and yield each. The arc `tabu` is left alone."""
        while move := self._best_move(tabu):
            action, parent, child, _ = move
            self._set_parents(child, self.graph[child] ^ 1 << parent)
            if action == "reverse":
                self._set_parents(parent, self.graph[parent] | 1 << child)
            yield move

    def climb(self, advance: Advance, tabu: tuple[int, int] | None = None) -> None:
        for move in self.steps(tabu):
            self.moves += (move,)
            advance(1)

    def _best_move(self, tabu: tuple[int, int] | None) -> ArcMove | None:
        # Only a gain beyond rounding displaces an earlier move, so ties go to the first in order.
        to_beat = noise = self.cache.scores.noise
        ancestors, families = self.ancestors, self.families
        best = None
        for child, family in enumerate(families):
            for gain, parent in family.additions:
                if gain <= to_beat:
                    break
                if not ancestors[parent] >> child & 1:
                    best, to_beat = ArcMove("add", parent, child, gain), gain + noise
                    break
            for gain, parent in family.removals:
                if gain > to_beat and (parent, child) != tabu:
                    best, to_beat = ArcMove("remove", parent, child, gain), gain + noise
                gain += families[parent].gains[child]
                if gain > to_beat and (parent, child) != tabu and self._can_reverse(parent, child):
                    best, to_beat = ArcMove("reverse", parent, child, gain), gain + noise
        return best

    def _can_reverse(self, parent: int, child: int) -> bool:
        """It can unless another path leads from the parent to the child."""
        return not any(self.ancestors[other] >> parent & 1 for other in self.families[child].parents)

    def _set_parents(self, child: int, parents: int) -> None:
        self.graph[child] = parents
        self.families[child] = self.cache.get(child, parents)
        bit, before = 1 << child, self.ancestors[child]
        self._find_ancestors([child])
        if self.ancestors[child] == before:
            return
        # A variable has more ancestors than any of its ancestors has, so this puts parents first.
        descendants = sorted([(its.bit_count(), v) for v, its in enumerate(self.ancestors) if its & bit])
        self._find_ancestors([v for _, v in descendants])

    def _find_ancestors(self, order: list[int]) -> None:
        """For these variables, among which parents come first."""
        ancestors = self.ancestors
        for v in order:
            own = self.graph[v]
            for parent in self.families[v].parents:
                own |= ancestors[parent]
            ancestors[v] = own

    def restart_reversed(self, parent: int, child: int) -> Self | None:
        """A copy with this arc reversed and the other learned arcs into its two ends removed, if allowed."""
        constraints = self.cache.constraints
        parents = constraints.kept[parent] | 1 << child
        if not constraints.permits(child, parent) or parents.bit_count() > constraints.most_parents:
            return None
        if self.cache.scores.cells(parents | 1 << parent) > MOST_CELLS:
            return None
        trial = type(self)(self.cache, list(self.graph), list(self.ancestors), list(self.families))
        trial._set_parents(child, constraints.kept[child])
        if trial.ancestors[child] >> parent & 1:
            return None
        trial._set_parents(parent, parents)
        gain = sum(trial.families[v].score - self.families[v].score for v in (parent, child))
        trial.moves = (*self.moves, ArcMove("restart", parent, child, gain))
        return trial


def _with_restarts(current: _ScoredGraph, advance: Advance) -> _ScoredGraph:
    """Hill climbing's usual mistake is an early arc that points the wrong way: try each the other way."""
    current.climb(advance)
    margin = len(current.graph) * current.cache.scores.noise
    tried: set[tuple[int, int, int, int]] = set()  # an arc, and the parents of its two ends
    untried_left = True
    while untried_left:
        untried_left = False
        for child in range(len(current.graph)):
            for _, parent in current.families[child].removals:
                graph = current.graph
                attempt = (parent, child, graph[parent], graph[child])
                if attempt in tried or not graph[child] >> parent & 1:
                    continue
                tried.add(attempt)
                untried_left = True
                if trial := current.restart_reversed(parent, child):
                    trial.climb(advance, tabu=(child, parent))
                    trial.climb(advance)
                    if trial.score > current.score + margin:
                        current = trial
    return current
