"""`explain P(Y | do(X))` of a bare graph: the formula that data would fill in, or why there is none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference import formula_from_arcs
from bayesmagic.language.syntax import Do, Probability
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.questions.explain.causal import (
    Identification,
    by_back_or_front_door,
    chain_rule,
    formula_math,
    only_fixes_states,
)
from bayesmagic.questions.shared.paths import PathBlocking
from bayesmagic.questions.shared.query import Given, Query
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Block, Equation, Heading, Line, Picture, strong
from bayesmagic.render.graph import graph_svg, part_to_draw
from bayesmagic.render.labels import names_of
from bayesmagic.render.math import Prob
from bayesmagic.render.page import Page


@dataclass(frozen=True, eq=False)
class EffectInGraph(Result):
    """Variables are written without states, since a formula holds for each."""

    has_frame = False

    network: BayesianNetwork
    question: Prob
    named: Sequence[int]  # the question's variables
    found: Identification | list[int]  # or a path that confounds the effect

    def page(self) -> Page:
        return Page(list(self._blocks()))

    def _blocks(self) -> Iterator[Block]:
        network, found = self.network, self.found
        if isinstance(found, Identification):
            labels = {v: name_text(network.names[v]) for v in self.named}
            yield Heading(found.title)
            yield Line(found.reason, 1)
            yield Equation(self.question, [formula_math(network, found.formula, labels)])
            return
        yield Line([self.question, " is ", strong("not identifiable"), "."])
        path = PathBlocking(network.parents, list(map(name_text, network.names)), ()).text(found)
        yield Line(f"The path {path} confounds it, and no formula in the observed variables avoids that.", 1)
        only = part_to_draw(network, found)
        yield Picture(lambda: graph_svg(network, path=found, only=only), "the graph, with that path drawn")


def is_effect_in_graph(question: Probability, model: CoreModel) -> bool:
    is_graph = isinstance(model, BayesianNetwork) and model.bare
    return is_graph and any(isinstance(term, Do) for term in question.given)


def effect_in_graph(query: Query, network: BayesianNetwork) -> EffectInGraph:
    evidence, effects = query.given.case([0] * len(query.given.each)), query.variables
    if not only_fixes_states(replace(query, given=Given(evidence))):
        raise QuestionError(
            "a bare graph gives a formula only for variables that are each asked about, set or seen",
            hint="ask as in `explain P(Y | do(X), Z)`, or add tables",
        )
    named = [*effects, *evidence.fixed]
    if hidden := sorted(network.hidden.intersection(named)):
        raise QuestionError(
            f"a formula holds only observed variables, and this question names {names_of(network, hidden)}",
            hint="leave out what is hidden",
        )

    def listed(variables: Iterable[int]) -> str:
        return ", ".join(name_text(network.names[v]) for v in variables)

    given = ", ".join(filter(None, [f"do({listed(evidence.do)})", listed(evidence.observed)]))
    return EffectInGraph(
        network, Prob(listed(effects), given), named, _identified(network, effects, evidence)
    )


def _identified(
    network: BayesianNetwork, effects: Sequence[int], evidence: Evidence
) -> Identification | list[int]:
    if reachable(network.children, evidence.do).isdisjoint([*effects, *evidence.observed]):
        causes, others = (
            names_of(network, list(evidence.do)),
            names_of(network, [*effects, *evidence.observed]),
        )
        reason = f"No directed path leads from {causes} to {others}."
        return Identification("There is no effect", reason, chain_rule(effects, list(evidence.observed)))
    if named := by_back_or_front_door(network, effects, evidence):
        return named
    found = formula_from_arcs(network, effects, evidence)
    if isinstance(found, list):
        return found
    return Identification(
        "A formula in the observed variables", "The do-calculus gives it, by the ID algorithm.", found
    )
