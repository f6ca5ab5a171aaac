"""`explain`: the answer to a `P(…)`, and how it is reached by hand."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

from bayesmagic.common.numbers import number
from bayesmagic.errors import at
from bayesmagic.inference import refuse_tuned
from bayesmagic.language.syntax import Explain, Moment, Probability
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.questions import probability
from bayesmagic.questions.decide import explain_utility
from bayesmagic.questions.explain.bayes_rule import BayesRule, is_bayes_rule
from bayesmagic.questions.explain.causal import CausalFormula, with_named_formula
from bayesmagic.questions.explain.derivation import derive
from bayesmagic.questions.explain.elimination_steps import EliminationSteps
from bayesmagic.questions.explain.facts import FromFacts
from bayesmagic.questions.explain.graph import effect_in_graph, is_effect_in_graph
from bayesmagic.questions.explain.joint import sum_of_rows
from bayesmagic.questions.explain.moment import explain_moment
from bayesmagic.questions.explain.network import targets_and_evidence
from bayesmagic.questions.explain.ordered import OrderedElimination, in_order
from bayesmagic.questions.explain.rates import AddedCounts, RateExplanation, rates_behind
from bayesmagic.questions.explain.trials import FindingsQuery, of_findings
from bayesmagic.questions.explain.working import MOST_CASES, Working, folded, is_smoothed
from bayesmagic.questions.probability.leaves import leaves_in, probability_of_findings
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import measure_in, with_no_forgetting_arcs
from bayesmagic.questions.shared.query import Given, Query, asks_for_trials, resolve, resolve_given
from bayesmagic.questions.shared.result import Explained, Result
from bayesmagic.questions.shared.steps import Walkthrough
from bayesmagic.render.document import MOST_ROWS, Block, Equation, Heading, Line, Note
from bayesmagic.render.figures import figure, final_figure
from bayesmagic.render.labels import names_of
from bayesmagic.render.math import Equals, Math, Numeral, Omitted, added, times
from bayesmagic.render.page import Page
from bayesmagic.render.report import smoothing_note


@dataclass(frozen=True, eq=False)
class Explanation(Explained):
    query: Query
    workings: tuple[Working, ...]  # one for each of the answer's first rows
    leaves: tuple[int, ...] = ()  # Gaussian or text variables asked about; `query` is then of their parents
    by_case: Result | None = None  # the answer under each state of those parents, if they are few

    @cached_property
    def walkthrough(self) -> Walkthrough | None:
        match self.workings:
            case (OrderedElimination() as working,):
                return working.walkthrough(self._answer(), list(self._smoothing_note()))
        return None

    def page(self) -> Page:
        if self.walkthrough:
            return Page(self.walkthrough.blocks())
        return Page([*self._answer(), *self._blocks(), *self._smoothing_note()])

    def _answer(self) -> Sequence[Block]:
        if self.number is not None and len(self.query.targets) <= 1 and not self.leaves:
            return [Line(Equals([self.query.question, final_figure(self.number)]))]
        return self.result.page().blocks

    def _smoothing_note(self) -> Iterator[Block]:
        model = self.query.model
        of_leaves = isinstance(model, BayesianNetwork) and any(is_smoothed(model, v) for v in self.leaves)
        if model.learned and (of_leaves or any(working.smoothed for working in self.workings)):
            yield Note(smoothing_note(model.learned))

    def _blocks(self) -> Iterator[Block]:
        query = self.query
        if self.leaves:
            leaves, parents = names_of(query.model, self.leaves), names_of(query.model, query.targets)
            if not self.workings:
                yield Line(f"{leaves} has no parents, so this is read off its own distribution.")
                return
            if self.by_case:
                yield from self.by_case.page().blocks
            mixed = f"{leaves} has a distribution for each state of {parents}. The answer is their mean"
            yield Line([f"{mixed}, weighted by ", query.question, ":"])
        if not query.given.each:
            yield from self.workings[0].blocks()
            return
        yield from folded(self.workings)
        if len(self.workings) == MOST_CASES:
            yield Note(f"At most {MOST_CASES} rows are worked out: name a state to see another.")


@dataclass(frozen=True, eq=False)
class JeffreysRule(Working):
    """P(A | belief q about X, e) = Σₓ q(x) P(A | x, e)."""

    believed: int  # X
    weights: tuple[Fraction, ...]
    answers: tuple[float, ...] | None  # None for a table
    parts: tuple[Working, ...]  # the first few

    @property
    def smoothed(self) -> bool:
        return any(part.smoothed for part in self.parts)

    def blocks(self) -> Iterator[Block]:
        name = self.query.model.names[self.believed]
        yield Heading("Jeffrey's rule")
        yield Line(f"Answer the question for each state of {name}, and weigh the answers by the belief.", 1)
        sides = [self._weighted_sum([part.query.question for part in self.parts])]
        if self.answers is not None:
            sides.append(self._weighted_sum([Numeral(number(p)) for p in self.answers[: len(self.parts)]]))
            sides.append(
                final_figure(sum(float(w) * p for w, p in zip(self.weights, self.answers, strict=True)))
            )
        yield Equation(self.query.question, sides)
        yield from folded(self.parts)

    def _weighted_sum(self, first_few: list[Math]) -> Math:
        terms = [times([figure(w), term]) for w, term in zip(self.weights, first_few, strict=False)]
        return added(terms if len(terms) == len(self.weights) else [*terms, Omitted()])


def answer(statement: Explain, context: Context) -> Result:
    if isinstance(statement.question, Moment) and (measure := measure_in(statement.question, context.model)):
        return explain_utility(statement.question, measure, context)
    context = context.acting()
    engine, question = context.engine, statement.question
    if isinstance(question, Moment):
        return explain_moment(question, context)
    with at(question.span):
        if is_effect_in_graph(question, context.model) and not statement.order:
            return effect_in_graph(
                resolve(question, context), with_no_forgetting_arcs(context.network("explain"))
            )
        result = probability.answer(question, context)
    if statement.order:
        working = in_order(question, statement.order, context)
        return Explanation(result, working.query, (working,))
    leaves = tuple(dict.fromkeys(leaves_in(question, context.model)))
    if rates := [v for v in leaves if v in context.model.rates]:
        return RateExplanation(
            result, engine, context.network("explain"), rates, resolve_given(question.given, context)
        )
    if asks_for_trials(question):
        given, leaves = resolve_given(question.given, context), ()
        query: Query = FindingsQuery(engine, (), None, given, context.evidence(question.targets))
    elif leaves:
        # A Gaussian or text leaf is a mixture, whose weights are the posterior of its parents.
        network = context.network("explain")
        parents = tuple(dict.fromkeys(parent for v in leaves for parent in network.parents[v]))
        query = Query(engine, parents, None, resolve_given(question.given, context))
        if not parents:
            return Explanation(result, query, (), leaves)
    else:
        query = resolve(question, context)
    possible = (
        evidence
        for _, evidence in query.given.cases(context.model)
        if not query.given.each or engine.is_possible(evidence)
    )
    workings = (work(replace(query, given=Given(evidence))) for evidence in islice(possible, MOST_CASES))
    by_case = _by_case(question, query, context) if leaves and result.number is not None else None
    return Explanation(result, query, tuple(workings), leaves, by_case)


def _by_case(question: Probability, query: Query, context: Context) -> Result | None:
    """A range's probability, or a value's, for each state of the parents of its leaf."""
    evidence = query.evidence
    unknown = tuple(v for v in query.targets if v not in evidence.fixed)
    if evidence.jeffrey or not 1 < math.prod(query.model.sizes[v] for v in unknown) <= MOST_ROWS:
        return None
    return probability_of_findings(query.engine, context.evidence(question.targets), Given(evidence, unknown))


def work(query: Query) -> Working:
    """The working that suits a question with one set of evidence."""
    model, evidence, event = query.model, query.evidence, query.event
    refuse_tuned(model, query.variables, evidence, "`explain`")
    if evidence.jeffrey:
        cases = evidence.cases()
        answers = tuple(query.engine.probability(event, case) for _, case in cases) if event else None
        parts = tuple(work(replace(query, given=Given(case))) for _, case in cases[:MOST_CASES])
        return JeffreysRule(query, evidence.jeffrey.variable, tuple(w for w, _ in cases), answers, parts)
    if isinstance(model, JointDistribution):
        return FromFacts(query, model) if model.facts and event else sum_of_rows(model, query)
    findings = query.findings if isinstance(query, FindingsQuery) else Evidence()
    if rates := rates_behind(model, [*query.variables, *findings.variables], evidence):
        return AddedCounts(query, model, rates, findings)
    if isinstance(query, FindingsQuery):
        return of_findings(model, query)
    if query.engine.identified(query.variables, evidence).model is not model:
        return with_named_formula(model, CausalFormula(query, model))
    derivation = derive(model, *targets_and_evidence(query))
    working = BayesRule if is_bayes_rule(derivation) else EliminationSteps
    return with_named_formula(model, working(query, model, derivation))
