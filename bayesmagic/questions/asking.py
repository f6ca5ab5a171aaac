"""Sends each question to the module that answers it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from bayesmagic.compiler.evidence import resolve_event, resolve_evidence, variable_of
from bayesmagic.errors import QuestionError, Span, at
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Condition, Question, Term, Word
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel


@dataclass(frozen=True)
class Context:
    """What a question is asked against."""

    engine: Engine
    names: Mapping[str, Any] = field(default_factory=dict)  # the Python names that a cell can see
    seed: int = 0
    # File ending -> the graph as that file's text. Handed in, as this folder knows nothing of display.
    drawings: Mapping[str, Callable[[BayesianNetwork], str]] = field(default_factory=dict)

    @property
    def model(self) -> CoreModel:
        return self.engine.model

    def variable(self, word: Word) -> int:
        return variable_of(self.model, word)

    def discrete(self, word: Word) -> int:
        """As `variable`, for a question that needs states."""
        found = self.variable(word)
        variable = self.model.variables[found]
        if not variable.discrete:
            hint = f"cut it into states with `bins {variable.name} into 4`"
            raise QuestionError(
                f"{variable.name} is a {variable.adjective} variable, "
                "and this question needs one with states",
                word.span,
                hint if variable.domain == "continuous" else None,
            )
        return found

    def event(self, condition: Condition) -> Event:
        return resolve_event(self.model, condition)

    def evidence(self, terms: Sequence[Term]) -> Evidence:
        return resolve_evidence(self.model, tuple(terms))

    def network(self, question: str) -> BayesianNetwork:
        """The model, for a question that a joint distribution cannot answer."""
        if not isinstance(self.model, BayesianNetwork):
            raise QuestionError(
                f"`{question}` needs arcs, and this model is a joint distribution",
                hint="write arcs such as `A -> B` beside the data, or `learn structure`",
            )
        return self.model


def typed(span: Span) -> str:
    """The text that a span covers."""
    return span.text[span.column - 1 :][: span.length].strip()


def topic(statement: Question) -> str:
    """The name of the modules, here and in display/, that deal with this statement."""
    return type(statement).__name__.lower()


def answer(statement: Question, context: Context) -> Any:
    """Plain data, which may offer these. `None` counts as not offered.

    `number`: a float. `truth`: a bool. `states`: variable name -> state name. `frame()`: a DataFrame.
    """
    with at(statement.span):
        return import_module(f"bayesmagic.questions.{topic(statement)}").answer(statement, context)
