"""A causal formula with its numbers put in."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from bayesmagic.common.numbers import short
from bayesmagic.errors import LimitError
from bayesmagic.inference import Conditional, Formula, Summed
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.explain.elimination import Assignment, assignments, holds_in
from bayesmagic.questions.shared.query import Query
from bayesmagic.render.document import Block, Equation, Note
from bayesmagic.render.figures import final_figure
from bayesmagic.render.labels import condition_text
from bayesmagic.render.math import Math, Numeral, Prob, Quotient, added, times

_MOST_NUMBERS = 48  # in one equation
_MOST_EQUATIONS = 4
_MOST_OUTCOMES = 4096


class _Evaluated(NamedTuple):
    math: Math
    value: float  # NaN where it conditions on a case that never occurs


def with_numbers(query: Query, formula: Formula, from_counts: bool) -> list[Block] | None:
    """An equation for each outcome that is asked about.

    There are none if they would be too long to read. None if the formula does not come to the answer.
    """
    model, evidence, variables = query.model, query.evidence, query.variables
    too_many = math.prod(model.sizes[v] for v in variables) > _MOST_OUTCOMES
    if too_many or _length(formula, model.sizes) > _MOST_NUMBERS:
        return []
    answers, given = query.engine.posterior(variables, evidence), evidence_text(evidence, model.variables)
    outcomes, substitution = (
        list(islice(_outcomes(query), _MOST_EQUATIONS + 1)),
        _Substitution(query, from_counts),
    )
    blocks: list[Block] = []
    for states in outcomes[:_MOST_EQUATIONS]:
        try:
            worked = substitution.product(formula, {**evidence.observed, **evidence.do, **states})
        except LimitError:  # seeing can cost more than setting, which cuts arcs
            return []
        if not math.isclose(worked.value, answers[tuple(states.values())], rel_tol=1e-9, abs_tol=1e-300):
            return None
        question = Prob(condition_text(model, variables, list(states.values())), given)
        working = [] if isinstance(worked.math, Numeral) else [worked.math]
        blocks.append(Equation(question, [*working, final_figure(worked.value)]))
    if len(outcomes) > _MOST_EQUATIONS:
        blocks.append(Note("The other outcomes are worked in the same way."))
    if query.event and len(outcomes) > 1:
        blocks.append(Note("The answer is the sum over the outcomes in which the event holds."))
    return blocks


def _outcomes(query: Query) -> Iterator[dict[int, int]]:
    for states in assignments(query.variables, query.model.sizes):
        if query.event is None or holds_in(query.event, states):
            yield states


def _length(formula: Formula, sizes: Sequence[int]) -> int:
    """How many numbers it takes to write out."""
    count = 0
    for term in formula:
        if isinstance(term, Conditional):
            count += 1
        else:
            copies = math.prod(sizes[v] for v in term.variables) + (0 if isinstance(term, Summed) else 1)
            count += copies * _length(term.body, sizes)
    return count


class _Substitution:
    def __init__(self, query: Query, from_counts: bool) -> None:
        self._engine, self._from_counts = query.engine, from_counts
        self._seen = cache(self._seen_in_model)

    def product(self, formula: Formula, states: Assignment) -> _Evaluated:
        """0 times a probability that nothing defines is 0."""
        parts = []
        for term in formula:
            if isinstance(term, Conditional):
                value = self._probability(term, states)
                parts.append(_Evaluated(Numeral("?" if math.isnan(value) else short(value)), value))
            elif isinstance(term, Summed):
                parts.append(self._sum(term.variables, term.body, states))
            else:
                top, bottom = self.product(term.body, states), self._sum(term.variables, term.body, states)
                value = top.value / bottom.value if bottom.value else math.nan
                parts.append(_Evaluated(Quotient(top.math, bottom.math), value))
        if any(part.value == 0 for part in parts):
            parts = [part for part in parts if not math.isnan(part.value)]
        if not parts:
            return _Evaluated(Numeral("1"), 1)
        return _Evaluated(times(part.math for part in parts), math.prod(part.value for part in parts))

    def _sum(self, variables: frozenset[int], body: Formula, states: Assignment) -> _Evaluated:
        cases = assignments(sorted(variables), self._engine.model.sizes)
        parts = [self.product(body, {**states, **case}) for case in cases]
        return _Evaluated(added(part.math for part in parts), sum(part.value for part in parts))

    def _probability(self, term: Conditional, states: Assignment) -> float:
        if self._from_counts and (counted := self._engine.counted(term, states)) is not None:
            return counted
        row = self._seen(term.variable, tuple((v, states[v]) for v in term.given))
        return math.nan if row is None else row[states[term.variable]]

    def _seen_in_model(self, v: int, given: tuple[tuple[int, int], ...]) -> list[float] | None:
        evidence = Evidence(dict(given))
        if not self._engine.is_possible(evidence):
            return None
        return list(map(float, self._engine.posterior([v], evidence)))
