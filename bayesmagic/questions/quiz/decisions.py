"""The misconceptions about a decision, its expected utility and the value of information."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.diagram import decision_cpd
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import cut
from bayesmagic.questions import value
from bayesmagic.questions.decide import Choice
from bayesmagic.questions.quiz.candidate import Candidate, answer_with
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import Measure, diagram_context, measure_in, problem_under
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey


def of_decision(question: s.Question, context: Context) -> Iterator[Candidate]:
    if not isinstance(question, s.Decide | s.Value | s.Moment):
        return
    measure = measure_in(question, context.model) if isinstance(question, s.Moment) else None
    if isinstance(question, s.Moment) and not measure:
        return
    context = diagram_context(context, "quiz")
    problem = problem_under(question.given, context)
    diagram = problem.diagram

    def key_under(evidence: Evidence) -> AnswerKey:
        other = DecisionProblem(problem.engine, evidence)
        if measure:
            return NumberKey(measure.mean(other))
        assert isinstance(question, s.Decide)
        return Choice(other, (context.variable(question.name),) if question.name else tuple(other.open)).key()

    def likeliest() -> AnswerKey | None:
        scopes = (v for payoff in problem.induction.payoffs for v in payoff.scope)
        unknown = [v for v in dict.fromkeys(scopes) if v not in problem.latest_cause]
        if not unknown:
            return None
        states, _ = problem.engine.at_random.most_probable(unknown, problem.evidence)
        return key_under(problem.evidence.joined(Evidence(states)))

    def without_costs() -> AnswerKey | None:
        kept = tuple(table for table in diagram.utilities if not set(table.parents) <= set(diagram.decisions))
        if measure and measure.table is not None:
            return None
        return answer_with(Engine(replace(diagram, utilities=kept)), question, context)

    def without_information_arcs() -> AnswerKey | None:
        unlinked = replace(diagram, parents=tuple(map(tuple, cut(diagram.parents, diagram.decisions))))
        engine = Engine(unlinked.with_cpds({d: decision_cpd(unlinked, d) for d in diagram.decisions}))
        return answer_with(engine, question, context)

    def with_information() -> AnswerKey | None:
        result = value.answer(question, context) if isinstance(question, s.Value) else None
        if not isinstance(result, value.InformationValue):
            return None
        return NumberKey(Measure.of(diagram).reported(result.informed.utility))

    message = "That leaves out what the choice itself costs, such as the price of a test."
    yield Candidate("cost left out", message, without_costs)
    unseen = "That decides before seeing. Find the best option for each thing that could be seen."
    if isinstance(question, s.Value):
        yield Candidate(
            "baseline not subtracted",
            "That is with the information. Its value is the difference.",
            with_information,
        )
        yield Candidate("deciding before seeing", unseen, lambda: NumberKey(0.0))
        return
    yield Candidate("deciding before seeing", unseen, without_information_arcs)
    if problem.made.variables:
        message = "That decides before seeing the evidence. Weigh the outcomes by their posterior."
        yield Candidate("deciding before seeing", message, lambda: key_under(Evidence(do=problem.made.do)))
    message = "That counts on the likeliest outcome. Weigh every outcome by its probability."
    yield Candidate("likeliest outcome", message, likeliest)
