"""Graphs derived from a network's: `show moral graph`, `junction tree` and `equivalence class`."""

from __future__ import annotations

from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import ShowDerived
from bayesmagic.questions.derived.equivalence_class import EquivalenceClass
from bayesmagic.questions.derived.junction_tree import junction_tree_of
from bayesmagic.questions.derived.moral_graph import MoralGraph
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result


def answer(statement: ShowDerived, context: Context) -> Result:
    network = context.network(f"show {statement.what}")
    if statement.what == "junction tree":
        return junction_tree_of(network, context.evidence(statement.given), context.engine)
    if statement.given:
        raise QuestionError(
            f"`show {statement.what}` takes no evidence", hint="remove the bar and what follows"
        )
    return MoralGraph(network) if statement.what == "moral graph" else EquivalenceClass(network)
