"""The working of `E[…]`, `Var(…)` and `SD(…)`: each value, times its probability."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.quantities import ValueOf
from bayesmagic.questions import moment
from bayesmagic.questions.explain.rates import moment_blocks
from bayesmagic.questions.explain.working import MOST_CASES
from bayesmagic.questions.moment import MomentAnswer, moment_phrase
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.moments import MeanVariance, cancelling_sum, conditional_moments, leaves_of
from bayesmagic.questions.shared.result import Explained
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Details, Equation, Grid, Line, Note, Text
from bayesmagic.render.figures import SMALL_DENOMINATOR, figure, final_figure
from bayesmagic.render.labels import state_names
from bayesmagic.render.math import (
    Bracketed,
    Call,
    Math,
    Numeral,
    Omitted,
    Phrase,
    Power,
    Prob,
    Sum,
    SumOver,
    Symbol,
    added,
    side_by_side,
    times,
)
from bayesmagic.render.page import Page

_MOST_TERMS = 6  # of a sum that is written out
_X = Symbol("x")


@dataclass(frozen=True, eq=False)
class MomentExplanation(Explained):
    result: MomentAnswer
    engine: Engine

    def page(self) -> Page:
        result, blocks = self.result, list(self.result.blocks())
        cases = ((result.given.case(states), one) for states, one in result.cases.items() if one)
        for evidence, moments in islice(cases, MOST_CASES):
            given = evidence_text(evidence, result.model.variables)
            working = list(self._working(evidence, given, moments))
            summary = moment_phrase(result.kind, result.subject, given)
            blocks += [Details(summary, working)] if result.given.each else working
        if len(result.cases) > MOST_CASES:
            blocks.append(Note(f"At most {MOST_CASES} rows are worked out: name a state to see another."))
        return Page([*blocks, *result.notes()])

    def _working(self, evidence: Evidence, given: str, moments: MeanVariance) -> Iterator[Block]:
        result = self.result
        subject, kind = result.subject, result.kind
        model, leaves = result.model, leaves_of(result.model, result.quantity)
        if isinstance(model, BayesianNetwork) and set(leaves).intersection(model.rates):
            variance = None if kind == "E" else moment_phrase("Var", subject, given)
            yield from moment_blocks(
                self.engine, model, result.quantity, evidence, moment_phrase("E", subject, given), variance
            )
            return
        if leaves:
            yield from self._by_cases(evidence, given, moments)
            return
        values, chances = self.engine.distribution(result.quantity, evidence)
        rows = [(Fraction(x), small_fraction(p)) for x, p in zip(values, chances.tolist(), strict=True) if p]
        chance = Prob(f"{subject} = x", given)
        yield _table(rows, chance, with_squares=kind != "E")
        mean = moment_phrase("E", subject, given)
        yield _weighted_sum(
            mean,
            SumOver("x", side_by_side([_X, chance])),
            [(_as_factor(x), p) for x, p in rows],
            moments.mean,
        )
        if kind == "E":
            return
        second = moment_phrase("E", _squared(result), given)
        terms = [(Power(_as_factor(x), 2), p) for x, p in rows]
        yield _weighted_sum(
            second,
            SumOver("x", side_by_side([Power(_X, 2), chance])),
            terms,
            moments.variance + moments.mean**2,
        )
        yield from _variance_steps(kind, subject, given, second, moments)

    def _by_cases(self, evidence: Evidence, given: str, moments: MeanVariance) -> Iterator[Block]:
        """The law of total expectation, over the states on which the leaves depend."""
        model, subject, kind = self.result.model, self.result.subject, self.result.kind
        scope, chances, means, variances = conditional_moments(self.engine, self.result.quantity, evidence)
        cases = [tuple(case) for case in np.argwhere(chances > 0)[:MOST_ROWS].tolist()]
        names = ", ".join(name_text(model.names[v]) for v in scope)
        within = ", ".join(filter(None, [names, given]))
        squared = _squared(self.result)
        columns = {moment_phrase("E", subject, within): means}
        if kind != "E":
            columns[moment_phrase("E", squared, within)] = variances + means**2
        if not scope:
            yield Line("This follows from the mean and the spread of each distribution that it names.")
        else:
            rows = [
                [
                    *state_names(model, scope, case),
                    *(_cell(small_fraction(float(one[case]))) for one in (chances, *columns.values())),
                ]
                for case in cases
            ]
            header: list[Text] = [*(model.names[v] for v in scope), Prob(names, given), *columns]
            yield Grid(header, rows, total=int(np.count_nonzero(chances)))
            for of, (general, values) in zip((subject, squared), columns.items(), strict=False):
                terms = [
                    (_as_factor(small_fraction(float(values[case]))), small_fraction(float(chances[case])))
                    for case in cases
                ]
                formula = SumOver(names, side_by_side([general, Prob(names, given)]))
                yield _weighted_sum(
                    moment_phrase("E", of, given), formula, terms, cancelling_sum(values * chances)
                )
        if kind != "E":
            yield from _variance_steps(kind, subject, given, moment_phrase("E", squared, given), moments)


def _squared(result: MomentAnswer) -> str:
    return f"{result.subject}²" if isinstance(result.quantity, ValueOf) else f"({result.subject})²"


def _cell(value: Fraction) -> Math:
    shown = _as_factor(value)
    return shown.inside if isinstance(shown, Bracketed) else shown


def _variance_steps(
    kind: s.MomentKind, subject: str, given: str, second: Math, moments: MeanVariance
) -> Iterator[Block]:
    """From E[X²] and E[X] to the variance, and on to the standard deviation."""
    mean, variance = moment_phrase("E", subject, given), moment_phrase("Var", subject, given)
    figures = [
        figure(small_fraction(moments.variance + moments.mean**2)),
        Power(_as_factor(small_fraction(moments.mean)), 2),
    ]
    sides: list[Math] = [
        Sum([second, Power(mean, 2)], ["−"]),
        Sum(figures, ["−"]),
        final_figure(small_fraction(moments.variance)),
    ]
    yield Equation(variance, sides)
    if kind == "SD":
        root = Call(Phrase("√"), number(moments.variance))
        yield Equation(moment_phrase("SD", subject, given), [root, final_figure(moments.variance**0.5)])


def small_fraction(value: float) -> Fraction:
    """The small fraction that a float stands for, if there is one."""
    near = Fraction(value).limit_denominator(50 * SMALL_DENOMINATOR)
    return near if abs(near - value) <= 1e-14 * abs(value) else Fraction(value)


def _as_factor(value: Fraction) -> Math:
    """In brackets if it is negative."""
    shown = figure(abs(value))
    if value >= 0:
        return shown
    return Bracketed(Numeral(f"-{shown.text}") if isinstance(shown, Numeral) else Numeral(str(value)))


def _table(rows: Sequence[tuple[Fraction, Fraction]], chance: Prob, with_squares: bool) -> Grid:
    powers = (1, 2) if with_squares else (1,)
    header = ["x", chance.text, "x × P", "x² × P"][: 2 + len(powers)]

    body: list[list[Cell]] = [
        [_cell(x), _cell(p), *(_cell(x**power * p) for power in powers)] for x, p in rows[:MOST_ROWS]
    ]
    return Grid(header, body, total=len(rows))


def _weighted_sum(
    left: Math, formula: Math, terms: Sequence[tuple[Math, Fraction]], value: float
) -> Equation:
    def written(some: Sequence[tuple[Math, Fraction]]) -> list[Math]:
        return [times([x, figure(p)]) for x, p in some]

    is_long = len(terms) > _MOST_TERMS
    parts = [*written(terms[: _MOST_TERMS - 2]), Omitted()] if is_long else written(terms)
    return Equation(left, [formula, added(parts), final_figure(small_fraction(value))])


def explain_moment(question: s.Moment, context: Context) -> MomentExplanation:
    return MomentExplanation(moment.answer(question, context), context.engine)
