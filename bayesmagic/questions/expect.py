"""`expect QUESTION is VALUE`: a check that fails the cell. It takes any result that has a `key`."""

from __future__ import annotations

from dataclasses import dataclass

from bayesmagic.common.numbers import short
from bayesmagic.common.wording import listing
from bayesmagic.errors import ExpectationFailed, QuestionError
from bayesmagic.language.syntax import Expect, Moment, Probability, Question
from bayesmagic.questions import ask, single_answer_keywords
from bayesmagic.questions.moment import number_of_moment
from bayesmagic.questions.probability import number_of
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Inline, Line, Styled, muted, strong
from bayesmagic.render.page import Page


@dataclass(frozen=True)
class PassedCheck(Result):
    question: str
    expected: str
    value: float | None  # the answer, if it is a number

    @property
    def number(self) -> float | None:
        return self.value

    @property
    def truth(self) -> bool:
        return True

    def page(self) -> Page:
        """The number itself is added, unless it is just what was expected."""
        line: list[Inline] = [Styled("✓", "good"), f" {self.question} is ", strong(self.expected)]
        unpadded = self.expected.rstrip("0").rstrip(".") if "." in self.expected else self.expected
        if self.value is not None and (actual := short(self.value, 6)) not in (self.expected, unpadded):
            line.append(muted(f"  ({actual})"))
        return Page([Line(line)], framed=False)


def answer_key(question: Question, context: Context) -> AnswerKey | None:
    """What `expect` checks and `quiz` marks. A `P(…)` must stand for one number."""
    if isinstance(question, Probability) and not context.model.is_open:
        return NumberKey(number_of(question, context), is_probability=True)
    if isinstance(question, Moment):
        return NumberKey(number_of_moment(question, context))
    return ask(question, context).key()


def answer(statement: Expect, context: Context) -> PassedCheck:
    question, expected = statement.question.span.typed, statement.value_span.typed
    if statement.within is not None:
        if not expected.strip("_"):  # the parser finds a blank only at the end of a line
            hint = f"replace {expected} with your answer, and run the cell again"
            raise QuestionError("this blank is still to be filled in", statement.value_span, hint)
        expected += f" within {statement.within.text}"

    key = answer_key(statement.question, context)
    if key is None:
        taken = listing(
            ["one probability", "a moment", "arithmetic", *single_answer_keywords()], most=100, last=" or "
        )
        raise QuestionError(
            f"{question} has no single value to check", statement.question.span, f"`expect` takes {taken}"
        )
    holds, actual = key.check(statement)
    if not holds:
        raise ExpectationFailed(f"expected {expected}, but {question} is {actual}", statement.value_span)
    return PassedCheck(question, expected, key.value if isinstance(key, NumberKey) else None)
