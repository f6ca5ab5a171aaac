"""`E[…]`, `Var(…)` and `SD(…)`: of a variable with numbers, or of a formula on such variables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from bayesmagic.common.numbers import number
from bayesmagic.compiler.formulas import formula_in, resolve_quantity
from bayesmagic.errors import at
from bayesmagic.inference import DecisionProblem
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel
from bayesmagic.model.quantities import Constant, Quantity, quantity_text, variables_of
from bayesmagic.model.variables import Exact
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import Measure, diagram_context, measure_in
from bayesmagic.questions.shared.moments import MeanVariance, moments_of
from bayesmagic.questions.shared.over_time import number_over_time
from bayesmagic.questions.shared.query import Given, each_case, resolve_given
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import cases_grid
from bayesmagic.render.document import Block, Heading, Line, Note
from bayesmagic.render.figures import final_figure
from bayesmagic.render.labels import names_of, possible_index
from bayesmagic.render.math import Equals, Phrase, Prob
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {"E": "mean", "Var": "variance", "SD": "sd"}


def moment_phrase(kind: s.MomentKind, subject: str, given: str) -> Phrase:
    inside = Prob(subject, given).inside
    return Phrase(f"E[{inside}]" if kind == "E" else f"{kind}({inside})")


def figure_of(kind: s.MomentKind, moments: MeanVariance) -> float:
    return {"E": moments.mean, "Var": moments.variance, "SD": math.sqrt(moments.variance)}[kind]


@dataclass(frozen=True, eq=False)
class MomentAnswer(Result):
    model: CoreModel
    kind: s.MomentKind
    quantity: Quantity
    given: Given
    cases: dict[tuple[int, ...], MeanVariance | None]  # by the states of `given.each`; None where impossible

    @property
    def subject(self) -> str:
        return quantity_text(self.quantity, self.model.variables)

    @property
    def question(self) -> Phrase:
        return moment_phrase(self.kind, self.subject, self.given.text(self.model))

    @property
    def number(self) -> float | None:
        moments = self.cases.get(())
        return None if moments is None else figure_of(self.kind, moments)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        column = {_NAMES[self.kind]: [figure_of(self.kind, one) for one in self.cases.values() if one]}
        if not self.given.each:
            return pd.DataFrame(column, [self.question.text])
        return pd.DataFrame(column, possible_index(self.model, self.given.each, self.cases))

    def page(self) -> Page:
        return Page([*self.blocks(), *self.notes()], framed=bool(self.given.each))

    def notes(self) -> list[Block]:
        binned = [v for v in variables_of(self.quantity) if self.model.variables[v].edges is not None]
        if not binned:
            return []
        lost = "" if self.kind == "E" else ", so the spread within a bin is left out"
        return [
            Note(f"Each bin of {names_of(self.model, binned)} counts as its mean in the training rows{lost}.")
        ]

    def blocks(self) -> Iterator[Block]:
        if self.number is not None:
            yield Line(Equals([self.question, final_figure(self.number)]))
            return
        yield Heading(self.question)
        yield cases_grid(
            self.model,
            self.given.each,
            self.cases,
            [_NAMES[self.kind]],
            lambda one: [number(figure_of(self.kind, one))],
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class ExpectedUtility(MomentAnswer):
    measure: Measure

    @property
    def subject(self) -> str:
        return self.measure.name


def _expected_utility(statement: s.Moment, measure: Measure, context: Context) -> ExpectedUtility:
    """Under the policy that is best given the evidence."""
    context = diagram_context(context, statement.span.typed)
    engine, given = context.engine, resolve_given(statement.given, context)

    def under(evidence: Evidence) -> MeanVariance:
        return MeanVariance(measure.mean(DecisionProblem(engine, evidence)), math.nan)

    cases = each_case(engine.at_random, given, under)
    return ExpectedUtility(context.model, "E", Constant(0), given, cases, measure=measure)


def answer(statement: s.Moment, context: Context) -> MomentAnswer:
    if measure := measure_in(statement, context.model):
        return _expected_utility(statement, measure, context)
    model, engine = context.model, context.engine
    formula = formula_in(model, statement.of) or statement.of

    @cache
    def means_of(v: int) -> tuple[Exact, ...]:
        from bayesmagic.questions.shared.training import bin_means  # a written cell does without learning

        return bin_means(model, v)

    quantity = resolve_quantity(model, formula.sides[0], leaves=True, bin_means=means_of)
    given = resolve_given(statement.given, context)

    def under(evidence: Evidence) -> MeanVariance:
        with at(formula.span):
            return moments_of(engine, quantity, evidence)

    return MomentAnswer(model, statement.kind, quantity, given, each_case(engine, given, under))


def number_of_moment(statement: s.Moment, context: Context) -> float:
    if isinstance(context.model, DynamicNetwork):
        return number_over_time(statement, context)
    with at(statement.span):
        result = answer(statement, context)
        if result.number is None:
            raise result.given.needs_one_case(context.model, result.question.text)
    return result.number
