"""The three samplers as they are run by hand, in exact fractions, so that 0.3 is not below 0.1 + 0.2.

Every variable with states is drawn: parents first, and ties in the model's order. A random number picks the
first state whose running total exceeds it.
"""

from __future__ import annotations

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from bayesmagic.errors import QuestionError
from bayesmagic.inference import Gibbs, GibbsBlock
from bayesmagic.language.syntax import SamplerName
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.explain.derivation import factorised
from bayesmagic.questions.explain.elimination import Assignment, ExactFactor, holds_in, multiply

Case: TypeAlias = tuple[int, ...]  # a state for each variable that has states, in the model's order

_MOST_STARTS = 1000  # that Gibbs sampling tries


class DrawChoice(NamedTuple):
    """What one draw chooses among."""

    variables: tuple[int, ...]
    given: Assignment  # what the chances depend on
    options: Sequence[tuple[int, ...]]
    totals: Sequence[Fraction]  # running, up to 1
    factors: Sequence[ExactFactor] = ()  # in Gibbs sampling, those that were multiplied


class Draw(NamedTuple):
    choice: DrawChoice
    number: Fraction | float
    picked: int  # among the options


@dataclass(frozen=True, eq=False)
class HandSample:
    draws: Sequence[Draw]
    states: Assignment
    weight: Fraction  # under rejection, 1 or 0


class HandSampler:
    """Draws from an iterator of random numbers, which raises when they run out. Takes no `belief(…)`."""

    def __init__(self, network: BayesianNetwork, evidence: Evidence, method: SamplerName) -> None:
        self.network, self.evidence, self.method = network, evidence, method
        self.derivation = factorised(network, evidence)
        if len(self.derivation.worked) < len(self.derivation.kept):
            raise QuestionError(
                "this evidence is too unlikely to weigh in fractions", hint="drop `explain` and `using`"
            )
        self._held = dict(evidence.do if method == "rejection" else self.derivation.known)
        self.drawn = [v for v in _parents_first(network, evidence) if v not in self._held]
        free, sources = set(self.drawn), self.derivation.sources
        self.findings = [
            f for f, source in sources.items() if not isinstance(source, int) or source not in free
        ]
        self.blocks: list[GibbsBlock] = []
        if method == "gibbs":
            turn = {v: place for place, v in enumerate(self.drawn)}
            blocks = Gibbs(network, evidence, network.discrete).blocks
            self.blocks = sorted(blocks, key=lambda block: min(map(turn.__getitem__, block.variables)))
        self._choices: dict[tuple[object, ...], DrawChoice] = {}
        self._weights: dict[Case, Fraction] = {}

    def case(self, states: Assignment) -> Case:
        return tuple(states[v] for v in self.network.discrete)

    def forward(self, numbers: Iterator[Fraction | float]) -> HandSample:
        """One sample by rejection or by weighting."""
        states = dict(self._held)
        draws = [_draw(self._row(v, states), next(numbers), states) for v in self.drawn]
        if (case := self.case(states)) not in self._weights:
            self._weights[case] = self._weight(states)
        return HandSample(draws, states, self._weights[case])

    def starts(self, numbers: Iterator[Fraction | float]) -> list[HandSample]:
        """For Gibbs sampling: samples as by weighting, up to the first that is possible."""
        tries: list[HandSample] = []
        while not (tries and tries[-1].weight):
            if len(tries) == _MOST_STARTS:
                raise QuestionError(
                    f"{_MOST_STARTS:,} tries found no possible case for the chain to start from",
                    hint="the evidence is impossible, or very rare: ask `P(…)` alone to find out which",
                )
            tries.append(self.forward(numbers))
        return tries

    def sweeps(self, start: Assignment, numbers: Iterator[Fraction | float]) -> Iterator[HandSample]:
        states, kept = dict(start), self.derivation.kept
        factors = [[f for f in kept if not set(f.scope).isdisjoint(block.variables)] for block in self.blocks]
        blankets = [
            [v for v in multiply(its).scope if v not in block.variables]
            for block, its in zip(self.blocks, factors, strict=True)
        ]
        while True:
            draws = [
                _draw(self._conditional(block, its, {v: states[v] for v in blanket}), next(numbers), states)
                for block, its, blanket in zip(self.blocks, factors, blankets, strict=True)
            ]
            yield HandSample(draws, dict(states), Fraction(1))

    def _weight(self, states: Assignment) -> Fraction:
        if any(states[v] != state for v, state in self.evidence.observed.items()):
            return Fraction(0)
        if self.method == "rejection":
            return Fraction(all(holds_in(event, states) for event in self.evidence.events))
        return math.prod((factor.value(states) for factor in self.findings), start=Fraction(1))

    def _row(self, v: int, states: Assignment) -> DrawChoice:
        """P(v | its parents)."""
        parents = self.network.parents[v]
        row = tuple(states[parent] for parent in parents)
        if (v, row) not in self._choices:
            chances = [
                self.network.table(v).fraction((*row, state)) for state in range(self.network.sizes[v])
            ]
            options = [(state,) for state in range(len(chances))]
            self._choices[v, row] = DrawChoice(
                (v,), dict(zip(parents, row, strict=True)), options, _totals(chances)
            )
        return self._choices[v, row]

    def _conditional(
        self, block: GibbsBlock, factors: Sequence[ExactFactor], blanket: Assignment
    ) -> DrawChoice:
        """P(the block | its Markov blanket), in proportion to the factors that mention it."""
        key = block.variables, *blanket.values()
        if key not in self._choices:
            options, product = list(map(tuple, block.options.T.tolist())), multiply(factors)
            chances = [
                product.value({**blanket, **dict(zip(block.variables, o, strict=True))}) for o in options
            ]
            self._choices[key] = DrawChoice(block.variables, blanket, options, _totals(chances), factors)
        return self._choices[key]


def _totals(chances: Sequence[Fraction]) -> list[Fraction]:
    running = list(accumulate(chances))
    return [total / running[-1] for total in running]


def _draw(choice: DrawChoice, number: Fraction | float, states: dict[int, int]) -> Draw:
    """Also writes what it picks into `states`."""
    picked = bisect_right(choice.totals, number)
    states.update(zip(choice.variables, choice.options[picked], strict=True))
    return Draw(choice, number, picked)


def _parents_first(network: BayesianNetwork, evidence: Evidence) -> Iterator[int]:
    """Of the variables whose parents have all had their turn, always the first in the model's order."""
    waiting = [len(parents) for parents in network.parents_under(evidence)]
    ready = [v for v, count in enumerate(waiting) if not count]
    while ready:
        v = heapq.heappop(ready)
        if network.variables[v].discrete:
            yield v
        for child in network.children[v]:
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, child)
