"""`P(Bias | …)`: the posterior of an unknown rate, which is a Beta or a mixture of Betas."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.beta import BetaMixture
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import Given, each_case, resolve_given
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.beta import MOST_CURVES, density_picture, mixture_text
from bayesmagic.render.distributions import cases_grid
from bayesmagic.render.document import Block, Heading, Line, Note, abridged, muted, strong
from bayesmagic.render.labels import combination_index, states_text
from bayesmagic.render.math import Prob
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class RatePosterior(Result):
    engine: Engine
    rate: int
    given: Given
    cases: dict[tuple[int, ...], BetaMixture | None]  # by the states of `given.each`; None where impossible

    @property
    def name(self) -> str:
        return name_text(self.engine.model.names[self.rate])

    @property
    def question(self) -> Prob:
        return Prob(self.name, abridged(self.given.text(self.engine.model)))

    def one_case(self) -> BetaMixture:
        posterior = self.cases.get(())
        if posterior is None:
            raise self.given.needs_one_case(self.engine.model, self.question.text)
        return posterior

    def frame(self) -> pd.DataFrame:
        """A row for each Beta in each case's mixture."""
        import pandas as pd

        index = combination_index(self.engine.model, self.given.each)
        parts = [
            pd.DataFrame({"weight": one.weights, "a": one.a, "b": one.b}, index[[place] * len(one.a)])
            for place, one in enumerate(self.cases.values())
            if one
        ]
        return pd.concat(parts, ignore_index=not self.given.each)

    def page(self) -> Page:
        if not self.given.each:
            return Page(self.density_blocks())
        model, each = self.engine.model, self.given.each
        grid = cases_grid(model, each, self.cases, ["distribution", "mean", "sd"], _summary)
        curves = [(states_text(model, each, case), one) for case, one in self.cases.items() if one]
        blocks: list[Block] = [
            Heading(self.question),
            grid,
            density_picture(curves[:MOST_CURVES], self.question.text, self.name),
        ]
        if len(curves) > MOST_CURVES:
            blocks.append(Note(f"Only the first {MOST_CURVES} of {len(curves):,} curves are drawn."))
        return Page(blocks)

    def density_blocks(self, marks: Sequence[float] = ()) -> list[Block]:
        """The one case by name, and drawn beside its prior. `marks` are values of the rate to point out."""
        posterior = self.one_case()
        name, mean, deviation = _summary(posterior)
        line = Line([self.question, " = ", strong(name), muted(f"  (mean {mean}, sd {deviation})")])
        curves = [(f"prior: {name}", posterior)]
        if self.given.evidence:
            prior = self.engine.rate_posterior(self.rate, Evidence())
            curves = [(f"posterior: {name}", posterior), (f"prior: {mixture_text(prior)}", prior)]
        return [line, density_picture(curves, self.question.text, self.name, marks, first_is_main=True)]


def _summary(posterior: BetaMixture) -> list[str]:
    return [mixture_text(posterior), number(posterior.mean), number(math.sqrt(posterior.variance))]


def posterior_under(engine: Engine, rate: int, given: Given) -> RatePosterior:
    return RatePosterior(
        engine, rate, given, each_case(engine, given, lambda e: engine.rate_posterior(rate, e))
    )


def rate_posterior(rate: int, terms: Sequence[s.Term], context: Context) -> RatePosterior:
    return posterior_under(context.engine, rate, resolve_given(terms, context))
