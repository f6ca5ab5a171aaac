"""The classic slips in a decision, each as the answer that it leads to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.diagram import decision_cpd
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import cut
from bayesmagic.questions import value
from bayesmagic.questions.decide import Choice
from bayesmagic.questions.expect import answer_key
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import Measure, diagram_context, measure_in, problem_under
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey


def decision_slips(
    question: s.Question, context: Context
) -> Iterator[tuple[str, str, Callable[[], AnswerKey | None]]]:
    """The name of each, what to tell the student, and how to work its answer out."""
    if not isinstance(question, s.Decide | s.Value | s.Moment):
        return
    asked = question
    measure = measure_in(asked, context.model) if isinstance(asked, s.Moment) else None
    if isinstance(asked, s.Moment) and not measure:
        return
    context = diagram_context(context, "quiz")
    problem = problem_under(asked.given, context)
    diagram = problem.diagram

    def key_under(evidence: Evidence) -> AnswerKey:
        other = DecisionProblem(problem.engine, evidence)
        if measure:
            return NumberKey(measure.mean(other))
        assert isinstance(asked, s.Decide)
        return Choice(other, (context.variable(asked.name),) if asked.name else tuple(other.open)).key()

    def likeliest() -> AnswerKey | None:
        scopes = (v for payoff in problem.induction.payoffs for v in payoff.scope)
        unknown = [v for v in dict.fromkeys(scopes) if v not in problem.latest_cause]
        if not unknown:
            return None
        states, _ = problem.engine.at_random.most_probable(unknown, problem.evidence)
        return key_under(problem.evidence.joined(Evidence(states)))

    def free_of_charge() -> AnswerKey | None:
        kept = tuple(its for its in diagram.utilities if not set(its.parents) <= set(diagram.decisions))
        if measure and measure.table is not None:
            return None
        return answer_key(asked, replace(context, engine=Engine(replace(diagram, utilities=kept))))

    def blind() -> AnswerKey | None:
        unlinked = replace(diagram, parents=tuple(map(tuple, cut(diagram.parents, diagram.decisions))))
        engine = Engine(unlinked.with_cpds({d: decision_cpd(unlinked, d) for d in diagram.decisions}))
        return answer_key(asked, replace(context, engine=engine))

    def informed() -> AnswerKey | None:
        result = value.answer(asked, context) if isinstance(asked, s.Value) else None
        if not isinstance(result, value.InformationValue):
            return None
        return NumberKey(Measure.of(diagram).reported(result.informed.utility))

    message = "That leaves out what the choice itself costs, such as the price of a test."
    yield "cost left out", message, free_of_charge
    too_soon = "That decides before seeing. Find the best option for each thing that could be seen."
    if isinstance(asked, s.Value):
        yield "with, not less without", "That is with the information. Its value is the difference.", informed
        yield "deciding before seeing", too_soon, lambda: NumberKey(0.0)
        return
    yield "deciding before seeing", too_soon, blind
    if problem.made.variables:
        message = "That decides before seeing the evidence. Weigh the outcomes by their posterior."
        yield "deciding before seeing", message, lambda: key_under(Evidence(do=problem.made.do))
    message = "That counts on the likeliest outcome. Weigh every outcome by its probability."
    yield "likeliest outcome", message, likeliest
