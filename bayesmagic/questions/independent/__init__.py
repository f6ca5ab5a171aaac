"""`independent`: the numbers decide, where there are any, and the graph's verdict stands beside them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import LimitError, QuestionError
from bayesmagic.language.syntax import Independent
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.questions.independent.comparison import Factorisation, compare
from bayesmagic.questions.independent.network import by_the_numbers
from bayesmagic.questions.independent.separation import Separation, Sides, separate
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import TruthKey
from bayesmagic.questions.shared.query import Given, resolve_given, whole_variable
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import set_text
from bayesmagic.render.document import Block, Line, Note, abridged, strong
from bayesmagic.render.labels import names_of
from bayesmagic.render.page import Page


@dataclass(frozen=True, eq=False)
class Independence(Result):
    model: CoreModel
    sides: Sides
    given: Given
    independent: bool
    graph: Separation | None = None  # of a network
    comparison: Factorisation | None = None

    @property
    def truth(self) -> bool:
        return self.independent

    def key(self) -> TruthKey:
        advice = "Compare their joint probabilities with the products of their own."
        if self.graph:
            advice = "Follow each path between them, and ask whether it is blocked."
        if self.graph and not self.graph.network.bare:
            advice += " If one is open, the numbers decide."
        return TruthKey(self.truth, f"Not right. {advice}")

    def page(self) -> Page:
        model = self.model
        names = [set_text(model, side) if len(side) > 1 else names_of(model, side) for side in self.sides]
        claim = f"{listing(names, last=' and ')} are {'' if self.truth else 'not '}independent"
        if given := self.given.text(self.model, starred=False):
            claim += f" given {abridged(given)}"
        verdict = Line([strong("Yes" if self.truth else "No"), f": {claim}."])
        if self.graph and not self.graph.path:
            paths = self.graph.path_blocks()
            note = Note("No path between them is open: they are d-separated.")
            return Page([verdict, *paths, note], framed=bool(paths))
        return Page([verdict, *self._reasons(), *self._chance_note()])

    def _reasons(self) -> Iterator[Block]:
        graph, comparison = self.graph, self.comparison
        if comparison and (graph is None or self.truth):
            yield from comparison.table_blocks()
        if graph is None:
            return
        if self.truth:
            yield Line("The numbers show it, and the graph alone does not.")
            yield from graph.path_blocks()
            return
        yield from graph.path_blocks()
        if graph.network.bare:
            yield Note("This goes by the arcs alone: special numbers in the tables could still cancel out.")
        elif comparison is None:
            yield Note("The numbers do not cancel out along it.")
        elif comparison.agrees:
            yield Note("The numbers do not cancel out along it, though the dependence is too weak to print.")
        else:
            yield comparison.widest_line()

    def _chance_note(self) -> Iterator[Block]:
        model = self.model
        if self.truth:
            return
        if isinstance(model, JointDistribution) and model.written is None:
            counts = counted(model.weights.sum(), "counted row")
            yield Note(f"This compares {counts} exactly; in a sample, a small gap may be chance.")
        elif model.learned and isinstance(model, BayesianNetwork):
            rows = counted(model.learned.report.weight, "row")
            yield Note(f"This is true of the tables as learned from {rows}; a small gap may be chance.")


def answer(statement: Independent, context: Context) -> Independence:
    asked: list[int] = []
    for word in chain(*statement.sides):
        if (v := context.variable(word)) in asked:
            raise QuestionError(f"{word.text} is named twice", word.span, "name different variables")
        asked.append(v)
    sides = [tuple(map(context.variable, side)) for side in statement.sides]
    if isinstance(context.model, JointDistribution):
        return _in_joint(statement, context, sides)
    return _in_network(statement, context, context.model, sides)


def _refuse_given(statement: Independent, sides: Sides, known: set[int]) -> None:
    for word, v in zip(chain(*statement.sides), chain(*sides), strict=True):
        if v in known:
            raise QuestionError(
                f"{word.text} is both asked about and given", word.span, "keep it on one side of the bar"
            )


def _in_joint(statement: Independent, context: Context, sides: Sides) -> Independence:
    given = resolve_given(statement.given, context, yes_no_too=True)
    if given.forced:
        context.network("do")
    _refuse_given(statement, sides, {*given.each, *given.evidence.observed})
    comparison = compare(context.engine, sides, given)
    return Independence(context.model, sides, given, comparison.agrees, comparison=comparison)


def _in_network(
    statement: Independent, context: Context, network: BayesianNetwork, sides: Sides
) -> Independence:
    asked = tuple(chain(*sides))
    words = [whole_variable(term, network, states_first=False) for term in statement.given]
    whole = [context.variable(word) for word in words if word]
    given = resolve_given(
        [term for term, word in zip(statement.given, words, strict=True) if not word], context
    )
    evidence = given.evidence
    if evidence.jeffrey:
        raise QuestionError(
            "`independent` cannot take `belief(…)` in a network",
            hint="give the variable by its name, or use `likelihood(…)`",
        )
    whole = [v for v in dict.fromkeys(whole) if v not in evidence.fixed | given.forced]
    given = replace(given, each=(*whole, *given.each))
    any_case = replace(
        evidence,
        observed={**dict.fromkeys(whole, 0), **evidence.observed},
        do={**evidence.do, **dict.fromkeys(given.forced, 0)},
    )
    _refuse_given(statement, sides, any_case.fixed)
    graph = separate(network, sides, any_case)
    if network.bare or not graph.path:
        if network.undirected:  # under do(…), which way they point can matter
            context.engine.identified(asked, any_case)
        return Independence(network, sides, given, not graph.path, graph)
    try:
        independent, comparison = by_the_numbers(context.engine, asked, given, graph)
    except LimitError as error:
        message = f"a path between them is open, so the numbers decide; but {error.message}"
        hint = "give fewer variables by name alone, or raise the limit with %config BayesMagics.memory_limit"
        raise LimitError(message, hint=hint) from None
    return Independence(network, sides, given, independent, graph, comparison)
