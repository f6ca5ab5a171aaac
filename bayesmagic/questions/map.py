"""`map`: the most probable states of some variables, taken together: argmaxₓ P(x | evidence)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import listing
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language import syntax as s
from bayesmagic.language.syntax import Map
from bayesmagic.model.evidence import And, Evidence, state_is
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.probability.rates import RatePosterior, rate_posterior
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import StatesKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.beta import mixture_text
from bayesmagic.render.distributions import entries_grid
from bayesmagic.render.document import Block, Cell, Grid, Line, Note, abridged, muted, strong
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    pass


_TIE = 1e-9  # relative


@dataclass(frozen=True, eq=False)
class MostProbable(Result):
    engine: Engine
    evidence: Evidence
    best: Mapping[int, int]
    probability: float
    posterior: Floats | None  # of the variable, if there is just one

    @property
    def states(self) -> dict[str, str]:
        variables = self.engine.model.variables
        return {variables[v].name: variables[v].states[state] for v, state in self.best.items()}

    def key(self) -> StatesKey:
        return StatesKey(self.engine.model, self.best, self._ties_with)

    def _ties_with(self, changes: Mapping[int, int]) -> bool:
        """Whether these states, in place of the best ones, are just as probable."""
        event = And(tuple(state_is(v, s) for v, s in {**self.best, **changes}.items()))
        rival = self.engine.probability(event, self.evidence)
        return rival > 0 and math.isclose(rival, self.probability, rel_tol=_TIE)

    def page(self) -> Page:
        variables = self.engine.model.variables
        tail = f" with probability {number(self.probability) if self.probability else 'below 1e-308'}"
        if self.evidence:
            tail += f", given {abridged(evidence_text(self.evidence, variables))}"
        if self.posterior is None:
            rows: list[list[Cell]] = [[name, strong(state)] for name, state in self.states.items()]
            headline = Line(["The most probable states together,", muted(tail)])
            return Page([headline, Grid(["variable", "state"], rows)])

        ((v, best),) = self.best.items()
        variable = variables[v]
        blocks: list[Block] = [
            Line([f"{variable.name} = ", strong(variable.states[best]), muted(tail)]),
            entries_grid([variable], self.posterior, None, (best,)),
        ]
        tied = np.flatnonzero(np.isclose(self.posterior, self.posterior[best], rtol=_TIE, atol=0))
        if len(tied) > 1:
            states = listing([variable.states[s] for s in tied], last=" and ")
            blocks.append(Note(f"A tie: {states} are as probable."))
        return Page(blocks)


@dataclass(frozen=True, eq=False)
class RateMode(Result):
    posterior: RatePosterior
    mode: float

    @property
    def number(self) -> float:
        return self.mode

    def page(self) -> Page:
        line = Line(
            [f"{self.posterior.name} = ", strong(number(self.mode)), muted(", where its density is highest")]
        )
        return Page([line, *self.posterior.density_blocks([self.mode])])


def answer(statement: Map, context: Context) -> Result:
    if statement.explained:
        hint = "ask it without `explain`, or explain the P(…) of the same variables"
        raise QuestionError("`explain map` shows a trellis, and only a model over time has one", hint=hint)
    for word in statement.names:
        if (v := context.variable(word)) in context.model.rates:
            return _mode_of(v, statement, context)
    engine, evidence = context.engine, context.evidence(statement.given)
    targets = list(dict.fromkeys(context.discrete(word) for word in statement.names))
    engine = engine.identified(targets or engine.model.discrete, evidence)
    states, probability = engine.most_probable(targets or None, evidence)
    known = {*evidence.observed, *evidence.do}
    best = {v: int(states[v]) for v in targets or sorted(states.keys() - known)}
    if not best:
        raise QuestionError("every variable is given, so there is nothing left for `map` to find")
    posterior = engine.posterior(list(best), evidence) if len(best) == 1 else None
    return MostProbable(engine, evidence, best, probability, posterior)


def _mode_of(rate: int, statement: s.Map, context: Context) -> RateMode:
    result = rate_posterior(rate, statement.given, context)
    if len(statement.names) > 1:
        raise QuestionError(
            f"{result.name} has a density and no states, so `map` takes it on its own",
            hint="ask for each apart",
        )
    posterior = result.one_case()
    mode = posterior.mode()
    if mode is None:
        hint = f"its mean is `E[{result.question.inside}]`"
        raise QuestionError(f"{mixture_text(posterior)} has no single mode", hint=hint)
    return RateMode(result, mode)
