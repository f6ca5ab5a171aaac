"""What a question is asked against, and how it looks up its names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bayesmagic.common.wording import listing
from bayesmagic.compiler.events import resolve_event, variable_of
from bayesmagic.compiler.evidence import resolve_evidence
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Condition, Term, Word
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel


@dataclass(frozen=True)
class Context:
    engine: Engine
    names: Mapping[str, object] = field(default_factory=dict)  # the Python names that a cell can see
    seed: int = 0

    @property
    def model(self) -> CoreModel:
        return self.engine.model

    def acting(self) -> Context:
        """For the plain network in which each decision follows its best policy. A bare graph has none."""
        if isinstance(self.model, BayesianNetwork) and self.model.decisions and not self.model.bare:
            return replace(self, engine=self.engine.acting)
        return self

    def variable(self, word: Word) -> int:
        return variable_of(self.model, word)

    def discrete(self, word: Word) -> int:
        """As `variable`, for a question that needs states."""
        v = self.variable(word)
        variable = self.model.variables[v]
        if not variable.discrete:
            hint = f"cut it into states with `bins {variable.name} into 4`"
            raise QuestionError(
                f"{variable.name} is a {variable.adjective} variable, "
                "and this question needs one with states",
                word.span,
                hint if variable.adjective == "gaussian" else None,
            )
        return v

    def predicted(self, word: Word | None, question: str) -> int:
        """The variable after `for`, or else the class."""
        if word is not None:
            return self.discrete(word)
        if self.model.class_variable is None:
            raise QuestionError(
                f"`{question}` needs a variable to predict, and this model has no class",
                hint=f"end the line with `for` and one of {listing(self.model.names)}",
            )
        return self.model.class_variable

    def event(self, condition: Condition) -> Event:
        return resolve_event(self.model, condition)

    def evidence(self, terms: Sequence[Term]) -> Evidence:
        return resolve_evidence(self.model, tuple(terms))

    def network(self, question: str) -> BayesianNetwork:
        """The model, for a question that a joint distribution cannot answer."""
        return as_network(self.model, f"`{question}`")


def as_network(model: CoreModel, what: str) -> BayesianNetwork:
    if not isinstance(model, BayesianNetwork):
        raise QuestionError(
            f"{what} needs arcs, and this model is a joint distribution",
            hint="write arcs such as `A -> B` beside the data, or `learn structure`",
        )
    return model
