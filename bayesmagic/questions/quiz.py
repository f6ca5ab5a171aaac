"""`quiz`: a question whose answer is hidden, and the marking of what a student types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from bayesmagic.common.names import truth
from bayesmagic.common.wording import listing
from bayesmagic.compiler.evidence import evidence_from
from bayesmagic.errors import BayesError, QuestionError, at
from bayesmagic.language import syntax
from bayesmagic.language.syntax import Arithmetic, Explain, Probability, Question
from bayesmagic.questions import asking
from bayesmagic.questions.asking import Context
from bayesmagic.questions.probability import number_of
from bayesmagic.questions.slips import Slip, slips

Kind = Literal["number", "truth", "states"]

_KINDS: dict[type, Kind] = {
    Probability: "number",
    Arithmetic: "number",
    syntax.Solve: "number",
    syntax.Independent: "truth",
    syntax.Classify: "states",
    syntax.Map: "states",
}
_DECIMAL = r"(?:[0-9]{1,40}(?:[.,][0-9]{0,40})?|[.,][0-9]{1,40})(?:[eE][+-]?[0-9]{1,3})?"
_TYPED = re.compile(rf"([+-]?{_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_BY_HAND = 5e-4  # relative: what rounding each step to four digits can do to an answer
_NEAR = 0.02


@dataclass(frozen=True)
class Verdict:
    correct: bool
    message: str
    slip: str | None = None  # the name of the slip that leads to this answer
    readable: bool = True  # False if the text was no answer at all, and so no attempt


@dataclass(frozen=True, eq=False, repr=False)
class Quiz:
    """It offers no `number` or `frame`, and its repr is the default, so that nothing shows the answer."""

    prompt: str
    kind: Kind
    question: Question
    context: Context
    right: Any  # the question's own answer

    @property
    def choices(self) -> tuple[str, ...]:
        """The possible answers, where they are the states of one variable or yes and no."""
        if self.kind == "truth":
            return ("yes", "no")
        if self.kind == "states" and len(self.right.states) == 1:
            model = self.context.model
            return model.variables[model.index(*self.right.states)].states
        return ()

    @property
    def placeholder(self) -> str:
        """The form that an answer takes."""
        if self.kind == "number":
            return "a decimal, fraction or %"
        if self.choices:
            return listing(self.choices, last=" or ")
        return listing([f"{name} = …" for name in self.right.states])

    @cached_property
    def slips(self) -> list[Slip]:
        return slips(self.question, self.context, self.right)

    def check(self, typed: str) -> Verdict:
        return judge(self, typed)

    def working(self) -> list[tuple[str, Any]]:
        """The answers that show how it is done, each with its topic."""
        steps = [Explain(part, part.span) for part in _probabilities(self.question)]
        shown = [(asking.topic(step), asking.answer(step, self.context)) for step in steps]
        own = [] if isinstance(self.question, Probability) else [(asking.topic(self.question), self.right)]
        return shown + own


def answer(statement: syntax.Quiz, context: Context) -> Quiz:
    question = statement.question
    question = question.question if isinstance(question, Explain) else question
    kind = _KINDS.get(type(question))
    if kind is None:
        raise QuestionError(
            f"`{asking.topic(question)}` has no single answer for a student to type",
            question.span,
            "a quiz takes P(…), arithmetic on it, `solve`, `classify`, `map` or `independent`",
        )
    if isinstance(question, Probability):
        with at(question.span):
            number_of(question, context)  # refuses a table
    right = asking.answer(question, context)
    if kind == "number" and right.number is None:
        raise QuestionError(
            "no number answers this question", question.span, "ask it without `quiz` to see why"
        )
    return Quiz(statement.prompt, kind, question, context, right)


def judge(quiz: Quiz, typed: str) -> Verdict:
    """Mark an answer. The message never gives the right one away."""
    typed = typed.strip()
    if quiz.kind == "number":
        return _judge_number(quiz, typed)
    if quiz.kind == "states":
        return _judge_states(quiz, typed)
    meaning = truth(typed)
    if meaning is None:
        return _unreadable(quiz)
    if meaning == quiz.right.truth:
        return Verdict(True, "Correct.")
    return Verdict(False, "Not right. Follow each path between them, and ask whether it is blocked.")


def _unreadable(quiz: Quiz) -> Verdict:
    return Verdict(False, f"Type {quiz.placeholder}.", readable=False)


@dataclass(frozen=True)
class _Typed:
    value: float
    half_unit: float  # of a decimal's last digit; 0 for a fraction or a whole number

    @classmethod
    def read(cls, text: str) -> _Typed | None:
        found = _TYPED.fullmatch(text.replace("−", "-").lstrip("=≈ "))
        if found is None:
            return None
        top, bottom = (Decimal((part or "1").replace(",", ".")) for part in (found[1], found[3]))
        if not bottom or abs(top / bottom) > 1e300:
            return None
        scale = Fraction(1, 100 if found[2] else 1)
        power = int(top.as_tuple().exponent)
        rounded = not found[3] and bool(power < 0 or found[2])
        half_unit = float(Fraction(10) ** min(power, 0) * scale / 2) if rounded else 0.0
        return cls(float(Fraction(top) / Fraction(bottom) * scale), half_unit)

    def rounds(self, number: float) -> bool:
        return abs(self.value - number) <= self.half_unit + 1e-9 * abs(number) + 1e-15 * (not self.value)

    def means(self, number: float) -> bool:
        """Whether this is the number, to at least two significant digits."""
        if abs(self.value - number) <= _BY_HAND * min(abs(number), abs(1 - number)) * bool(self.half_unit):
            return True
        exact = _Typed(self.value, 0).rounds(number)
        return exact or (self.rounds(number) and abs(self.value) >= 19.9 * self.half_unit)


def _judge_number(quiz: Quiz, text: str) -> Verdict:
    typed, right = _Typed.read(text), quiz.right.number
    if typed is None:
        return _unreadable(quiz)
    if typed.means(right):
        return Verdict(True, "Correct.")
    for slip in quiz.slips:
        if isinstance(slip.value, float) and typed.means(slip.value):
            return Verdict(False, slip.message, slip.name)
    if typed.rounds(right):
        return Verdict(False, "That is too rough to mark: give at least two significant digits.")
    if not isinstance(quiz.question, Arithmetic) and not 0 <= typed.value <= 1:
        sign = " For a percentage, add the % sign." if 1 < typed.value <= 100 and "%" not in text else ""
        return Verdict(False, f"A probability lies between 0 and 1.{sign}")
    if abs(typed.value - right) <= _NEAR * abs(right):
        return Verdict(
            False, "Close, but not quite. Keep more digits in each step, and round only at the end."
        )
    return Verdict(False, "Not right. Try again, or look at the working.")


def _judge_states(quiz: Quiz, text: str) -> Verdict:
    chosen = _read_states(quiz, text)
    if chosen is None:
        return _unreadable(quiz)
    model = quiz.context.model
    named = {model.index(name): state for name, state in chosen.items()}
    if chosen == quiz.right.states or quiz.right.ties_with(
        {v: model.variables[v].states.index(state) for v, state in named.items()}
    ):
        return Verdict(True, "Correct.")
    for slip in quiz.slips:
        if slip.value == chosen:
            return Verdict(False, slip.message, slip.name)
    return Verdict(False, "Not right. Try again, or look at the working.")


def _read_states(quiz: Quiz, text: str) -> dict[str, str] | None:
    """`yes`, `A = a, B = b`, `A, not B`, or a state for each variable in order."""
    model, names = quiz.context.model, list(quiz.right.states)
    parts = text.split(",") if len(names) > 1 else [text]
    if len(parts) == len(names):
        variables = [model.variables[model.index(name)] for name in names]
        found = [v.lookup(part.strip()) for v, part in zip(variables, parts, strict=True)]
        if None not in found:
            return {v.name: v.states[s] for v, s in zip(variables, found, strict=True) if s is not None}
    try:
        evidence = evidence_from(model, text)
    except BayesError:
        return None
    chosen = {model.names[v]: model.variables[v].states[s] for v, s in evidence.observed.items()}
    return chosen if set(chosen) == set(names) and len(evidence.terms()) == len(names) else None


def _probabilities(question: object) -> Iterator[Probability]:
    if isinstance(question, Probability):
        yield question
    elif isinstance(question, Arithmetic):
        for operand in question.operands:
            yield from _probabilities(operand)
