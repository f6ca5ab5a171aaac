"""The keys of answers that are sets of variables: `A, B`, `{A, B}`, `{}`, or `{A, B}, {B, C}`."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.events import variable_of
from bayesmagic.errors import BayesError, QuestionError, at
from bayesmagic.language.literals import QUOTATION, SourceLine
from bayesmagic.language.syntax import Expect
from bayesmagic.model.network import CoreModel
from bayesmagic.questions.shared.keys import AnswerKey, Check, refuse_margin

Sets: TypeAlias = frozenset[frozenset[int]]

_TOKEN = re.compile(rf"{QUOTATION}|[{{}}]|[^\s,{{}}]+")


def set_text(model: CoreModel, variables: Collection[int], most: int = 12) -> str:
    return "{" + listing([name_text(model.names[v]) for v in sorted(variables)], most) + "}"


def sets_text(model: CoreModel, sets: Iterable[Collection[int]]) -> str:
    return listing([set_text(model, one) for one in sets]) or "{}"


def as_sets(sets: Iterable[Iterable[int]]) -> Sets:
    """Without the empty one, so that `{}` is no variables and no sets alike."""
    return frozenset(filter(None, map(frozenset, sets)))


@dataclass(frozen=True)
class SetsKey(AnswerKey):
    model: CoreModel
    actual: str  # a right answer
    is_right: Callable[[Sets], bool]
    form: str = "names with commas between, or {} for none"
    advise: Callable[[Sets], str] | None = None
    words: Mapping[str, bool] | None = None  # answers that are no set, and whether each is right

    def check(self, statement: Expect) -> Check:
        refuse_margin(statement)
        with at(statement.value_span):
            text = statement.value_span.typed
            if (verdict := self._as_word(text)) is not None:
                return Check(verdict, self.actual)
            return Check(self.is_right(self._read(text, statement)), self.actual)

    @property
    def placeholder(self) -> str:
        return self.form

    def accepts(self, typed: str) -> bool | None:
        if (verdict := self._as_word(typed)) is not None:
            return verdict
        try:
            return self.is_right(self._read(typed)) if typed.strip(", ") else None
        except BayesError:
            return None

    def advice(self, typed: str) -> str:
        if self.advise is None or self._as_word(typed) is not None:
            return super().advice(typed)
        return self.advise(self._read(typed))

    def _as_word(self, text: str) -> bool | None:
        if self.model.spellings.get(text) is not None:
            return None
        nothing = self.is_right(frozenset())
        return {"none": nothing, "∅": nothing, **(self.words or {})}.get(text.lower())

    def _read(self, text: str, statement: Expect | None = None) -> Sets:
        sets: list[list[int]] = [[]]
        for token in _TOKEN.findall(text):
            if token in ("{", "}"):
                sets.append([])
            elif token.lower() != "and" or self.model.spellings.get(token) is not None:
                word = SourceLine(1, token, {}).word(token, 0)
                if statement is not None:
                    word = replace(word, span=statement.value_span)
                if word.text.lower() in ("or", "not") and self.model.spellings.get(word.text) is None:
                    raise QuestionError("this answer is a set of variables", hint=f"write {self.form}")
                sets[-1].append(variable_of(self.model, word))
        return as_sets(sets)
