"""What the questions about decisions share: the diagram that they ask, and what `E[…]` means there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import casefold, name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.diagram import remembered, with_guess
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.questions.shared.context import Context
from bayesmagic.render.labels import names_of
from bayesmagic.render.math import Phrase

_Gain = TypeVar("_Gain", float, Floats)


class Measure(NamedTuple):
    """What is averaged: the utility, the loss, which is its negative, or one named table."""

    name: str
    table: int | None = None

    @classmethod
    def of(cls, diagram: BayesianNetwork) -> Measure:
        """A model with only losses reports losses."""
        return cls("loss" if all(utility.is_loss for utility in diagram.utilities) else "utility")

    def reported(self, gain: _Gain) -> _Gain:
        """A gain, or an array of them, with the sign that the user sees."""
        return 0.0 - gain if self.name == "loss" else gain

    def mean(self, problem: DecisionProblem) -> float:
        return (
            self.reported(problem.strategy.utility) if self.table is None else problem.table_mean(self.table)
        )

    def phrase(self, model: CoreModel, evidence: Evidence) -> Phrase:
        given = evidence_text(evidence, model.variables)
        return Phrase(f"E[{self.name} | {given}]" if given else f"E[{self.name}]")


def diagram_context(context: Context, question: str) -> Context:
    """For a model with utilities. A classifier's guess and its costs become a decision and a loss."""
    model = context.model
    if isinstance(model, BayesianNetwork) and model.utilities:
        return context
    if not isinstance(model, BayesianNetwork) or model.target is None:
        raise QuestionError(
            f"`{question}` needs to know what outcomes are worth, and this model has no utilities",
            hint="add a line such as `decision Treat`, and a table `U(Treat, Ill):` or `loss(Treat, Ill):`",
        )
    model.require_tables()
    if isinstance(model, TunedClassifier):
        hint = "`classify` shows each guess's expected loss, and `evaluate` the mean loss"
        raise QuestionError(
            f"`{question}` needs one joint distribution, and `tune` weighs the tables", hint=hint
        )
    return replace(context, engine=Engine(with_guess(model, model.target)))


def problem_under(terms: tuple[s.Term, ...], context: Context) -> DecisionProblem:
    return DecisionProblem(context.engine, context.evidence(terms))


def open_decision(word: s.Word, problem: DecisionProblem, context: Context) -> int:
    diagram, v = problem.diagram, context.variable(word)
    name = name_text(diagram.names[v])
    if v not in diagram.decisions:
        hint = f"the decisions are {names_of(diagram, diagram.decisions)}" if diagram.decisions else None
        raise QuestionError(f"{name} is not a decision", word.span, hint or f"write `decision {name}`")
    if v not in problem.open:
        raise QuestionError(f"the evidence has already decided {name}", word.span, "leave it out there")
    return v


def measure_in(moment: s.Moment, model: CoreModel) -> Measure | None:
    """None if the moment is of variables."""
    if not isinstance(model, BayesianNetwork):
        return None
    found = [(word, its) for word in s.names_in(moment.of.sides) if (its := _measure_called(word, model))]
    if not found:
        return None
    word, measure = found[0]
    if moment.kind != "E" or moment.of.sides[0] is not word:
        hint = f"ask E[{measure.name}], which is a number in arithmetic"
        raise QuestionError(f"only the mean of {measure.name} alone can be asked", moment.span, hint)
    return measure


def _measure_called(word: s.Word, model: BayesianNetwork) -> Measure | None:
    text, is_variable = casefold(word.text), model.spellings.get(word.text) is not None
    if word.span.typed.startswith(("MEU", "EU")) and text == "utility":
        return Measure(text)
    if text not in ("utility", "loss") or word.quoted:
        names = (casefold(utility.name or "") for utility in model.utilities)
        table = next((i for i, name in enumerate(names) if name == text and not is_variable), None)
        return None if table is None else Measure(name_text(model.utilities[table].name or ""), table)
    kinds = {"loss" if utility.is_loss else "utility" for utility in model.utilities}
    if model.costs or (model.target is not None and not is_variable):
        kinds.add("loss")
    if is_variable and text in kinds:
        total = "`MEU()`" if text == "utility" else "`0 - MEU()`"
        hint = f'write `E["{word.text}"]` for the variable, or {total} for the tables'
        raise QuestionError(f"{word.text} could be the variable, or the {text} tables", word.span, hint)
    if is_variable or not (kinds or model.decisions):
        return None
    if text == "loss" and "utility" in kinds:
        hint = "ask `E[utility]`; or name one table, as in `loss Fee(…)`, and ask `E[Fee]`"
        raise QuestionError("this model has utilities, from which any losses are subtracted", word.span, hint)
    return Measure(text)


def check_no_policy_involved(
    diagram: BayesianNetwork, variables: Iterable[int], evidence: Evidence, instead: str
) -> None:
    """For a question that moves one entry: no policy may bear on the answer, as it could move too."""
    causes = diagram.ancestral_set(evidence, variables).difference(evidence.do)
    if reached := sorted(causes.intersection(diagram.decisions)):
        raise QuestionError(
            f"this answer depends on the policy of {names_of(diagram, reached)}, which may change too",
            hint=f"ask `{instead}`",
        )


def with_no_forgetting_arcs(network: BayesianNetwork) -> BayesianNetwork:
    """For a question about arcs: the bare graph in which a decision has one from all that it remembers."""
    if not network.decisions:
        return network
    known = remembered(network)
    parents = tuple(known.get(v, its) for v, its in enumerate(network.parents))
    return replace(network, parents=parents, cpds=())
