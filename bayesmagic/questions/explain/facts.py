"""The working from stated facts: the sum of them that gives the answer, or the joints that bound it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayesmagic.inference import FactInference
from bayesmagic.model.cpd.base import Fractions
from bayesmagic.model.evidence import And, Event
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.notation import event_text
from bayesmagic.questions.explain.working import Working
from bayesmagic.render.document import Block, Cell, Equation, Grid, Heading, Line
from bayesmagic.render.figures import as_written, division, figure, final_figure
from bayesmagic.render.labels import state_names
from bayesmagic.render.math import Bracketed, Math, Numeral, Prob, Quotient, Sum, times

_MOST_FACTS = 24  # that a sum is looked for among


class _KnownSum(NamedTuple):
    """A linear equation that the joint obeys: Σ rows · P(row) = value."""

    rows: Fractions
    name: Math
    value: Fraction
    steps: tuple[Block, ...] = ()  # that lead to it from the facts


def _steps_to(known: Sequence[_KnownSum]) -> list[Block]:
    """In order, each once."""
    return list({id(step): step for one in known for step in one.steps}.values())


def _linear_combination(known: Sequence[_KnownSum], wanted: Fractions) -> Fractions | None:
    """(known,): c with Σ c · rows = wanted, by Gaussian elimination. Earlier ones are preferred."""
    count = len(known)
    basis: list[tuple[int, Fractions]] = []
    tags = np.eye(count + 1, count, dtype=int).astype(object)
    for rows, tag in zip([*(one.rows for one in known), wanted], tags, strict=True):
        vector = np.concatenate([rows, tag])
        for place, other in basis:
            if vector[place]:
                vector = vector - other * Fraction(vector[place], other[place])
        if len(left := np.flatnonzero(vector[:-count])):
            basis.append((int(left[0]), vector))
    return None if len(left) else -vector[-count:]


def _signed_sum(terms: Sequence[tuple[Fraction, Math]]) -> Math:
    """What is added comes first."""
    ordered = sorted(terms, key=lambda term: term[0] < 0)
    if not ordered or ordered[0][0] < 0:
        ordered.insert(0, (Fraction(1), Numeral("0")))
    parts = [part if abs(size) == 1 else times([figure(abs(size)), part]) for size, part in ordered]
    return Sum(parts, ["+" if size > 0 else "−" for size, _ in ordered[1:]]) if parts[1:] else parts[0]


@dataclass(frozen=True, eq=False)
class FromFacts(Working):
    """Each probability is a sum of rows of the joint, so one is a sum of others if its rows are."""

    joint: JointDistribution

    def blocks(self) -> Iterator[Block]:
        inference = FactInference(self.joint.variables, self.joint.facts)
        steps = list(self._steps(inference))
        yield Heading("From the facts" if steps else "Joint distributions that fit the facts")
        yield from steps or self._examples(inference)

    def _name(self, *events: Event) -> Prob:
        return Prob(event_text(And(events) if events[1:] else events[0], self.joint.variables))

    def _steps(self, inference: FactInference) -> list[Block]:
        """Empty if no sum of the facts gives the answer."""
        event, evidence = self.query.one_event(), self.query.evidence
        if evidence.likelihoods or len(self.joint.facts) > _MOST_FACTS:
            return []
        given = evidence.conditions
        asked, condition = inference.rows_of(And((event, *given))), inference.rows_of(And(given))
        for fact in self.joint.facts:
            inside = inference.rows_of(fact.given or And(()))
            if (inside == condition).all() and (inside * inference.rows_of(fact.event) == asked).all():
                return [Line(f"This is the fact {fact.text(self.joint.variables)}.", 1)]
        known = self._known(inference)
        top = self._sum(known, asked, self._name(event, *given))
        if top is None or not given:
            return list(top.steps if top else ())
        bottom = self._sum(known, condition, self._name(*given))
        if bottom is None:
            return []
        last = Equation(
            self.query.question, [Quotient(top.name, bottom.name), division(top.value, bottom.value)]
        )
        return [*_steps_to([top, bottom]), last]

    def _known(self, inference: FactInference) -> list[_KnownSum]:
        """1, and each fact. A conditional one goes through the product rule, once its condition is known."""
        facts = self.joint.facts
        known = [_KnownSum(inference.rows_of(And(())), Numeral("1"), Fraction(1))]
        known += [
            _KnownSum(inference.rows_of(f.event), self._name(f.event), f.value) for f in facts if not f.given
        ]
        for fact in facts:
            if fact.given is None:
                continue
            both, condition = self._name(fact.event, fact.given), self._name(fact.given)
            found = self._sum(known, inference.rows_of(fact.given), condition)
            if found is None:
                gap = Sum([both, times([as_written(fact.value), condition])], ["−"])
                known.append(_KnownSum(fact.coefficients(inference.codes), Bracketed(gap), Fraction(0)))
                continue
            value = fact.value * found.value
            rule = times([Prob(*fact.sides(self.joint.variables)), condition])
            step = Equation(both, [rule, times([as_written(fact.value), figure(found.value)]), figure(value)])
            known.append(
                _KnownSum(inference.rows_of(And((fact.event, fact.given))), both, value, (*found.steps, step))
            )
        return known

    def _sum(self, known: Sequence[_KnownSum], rows: Fractions, name: Prob) -> _KnownSum | None:
        """The probability of these rows, as it is known already or as a sum of what is."""
        for one in known[1:]:
            if (one.rows == rows).all():
                return one._replace(name=name)
        sizes = _linear_combination(known, rows)
        if sizes is None:
            return None
        used = [(Fraction(size), one) for size, one in zip(sizes, known, strict=True) if size]
        value = sum((size * one.value for size, one in used), Fraction(0))
        names = _signed_sum([(size, one.name) for size, one in used])
        numbers = _signed_sum([(size, figure(one.value)) for size, one in used])
        step = Equation(name, [names, numbers, final_figure(value)])
        return _KnownSum(rows, name, value, (*_steps_to([one for _, one in used]), step))

    def _examples(self, inference: FactInference) -> Iterator[Block]:
        event, joint = self.query.one_event(), self.joint
        low, high, joints = inference.bounds(event, self.query.evidence)
        if low == high:
            yield Line(
                "No row can be below 0, and all make 1. So every joint that fits agrees with this one:", 1
            )
        else:
            yield Line("No joint that fits goes below the first of these, or above the second:", 1)
        shown = dict(zip([low, high], joints, strict=True))
        rows: list[list[Cell]] = [
            [
                *state_names(joint, joint.discrete, inference.codes[:, row]),
                *(figure(Fraction(one[row])) for one in shown.values()),
            ]
            for row in np.flatnonzero(sum(shown.values()))
        ]
        foot: list[Cell] = [self.query.question, *[""] * (len(joint.names) - 1), *map(figure, shown)]
        yield Grid([*joint.names, *(["probability"] if low == high else ["least", "greatest"])], rows, [foot])
