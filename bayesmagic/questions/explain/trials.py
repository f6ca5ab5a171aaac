"""The working for the probability of repeated trials, as in `P(3 times Heads | e)`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bayesmagic.common.numbers import from_log
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.explain.derivation import derive
from bayesmagic.questions.explain.elimination_steps import EliminationSteps
from bayesmagic.questions.explain.working import Working, folded
from bayesmagic.questions.shared.query import Given, Query
from bayesmagic.render.document import Block, Equation
from bayesmagic.render.math import FinalFigure, Numeral, Quotient


@dataclass(frozen=True)
class FindingsQuery(Query):
    """The probability of some findings, which need not be an event on the model's variables."""

    findings: Evidence

    @property
    def subject(self) -> str:
        return evidence_text(self.findings, self.model.variables)


@dataclass(frozen=True, eq=False)
class RatioOfTotals(Working):
    """P(a | e) = P(a, e) / P(e)."""

    parts: tuple[Working, Working]
    logs: tuple[float, float]

    @property
    def smoothed(self) -> bool:
        return any(part.smoothed for part in self.parts)

    def blocks(self) -> Iterator[Block]:
        top, bottom = self.logs
        named = Quotient(*(part.query.question for part in self.parts))
        figures = Quotient(Numeral(from_log(top)), Numeral(from_log(bottom)))
        yield Equation(self.query.question, [named, figures, FinalFigure(Numeral(from_log(top - bottom)))])
        yield from folded(self.parts)


def of_findings(network: BayesianNetwork, query: FindingsQuery) -> Working:
    """For a question with one case, and no belief."""
    given, engine = query.evidence, query.engine
    both = given.joined(query.findings)

    def total(evidence: Evidence) -> Working:
        whole = replace(query, given=Given(Evidence(do=given.do)), findings=replace(evidence, do={}))
        return EliminationSteps(whole, network, derive(network, (), evidence))

    if not replace(given, do={}):
        return total(both)
    logs = engine.log_probability(both), engine.log_probability(given)
    return RatioOfTotals(query, (total(both), total(given)), logs)
