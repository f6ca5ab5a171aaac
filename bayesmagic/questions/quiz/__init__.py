"""`quiz`: a question whose answer is hidden, and the marking of what a student types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bayesmagic.common.wording import listing
from bayesmagic.errors import ExpectationFailed, QuestionError
from bayesmagic.language.syntax import (
    Approximate,
    Arithmetic,
    Decide,
    Explain,
    Expression,
    Moment,
    Probability,
    Question,
    Quiz,
    Value,
    Word,
)
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions import QUESTIONS, ask, single_answer_keywords
from bayesmagic.questions.expect import PassedCheck, answer_key
from bayesmagic.questions.quiz.misconceptions import Misconception, misconceptions
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Block, Line, Note, strong
from bayesmagic.render.page import Page


@dataclass(frozen=True)
class Verdict:
    correct: bool
    message: str
    misconception: str | None = None  # the name of each that leads to this answer, with "or" between
    readable: bool = True  # False if the text was no answer at all, and so no attempt


@dataclass(frozen=True, eq=False, repr=False)
class QuizItem(Result):
    """It offers no number or frame, and its repr is the default, so that nothing shows the answer."""

    prompt: str
    question: Question
    context: Context
    right: AnswerKey
    order: tuple[Word, ...] = ()  # in which the working eliminates
    typed: str | None = None  # the answer that the notebook keeps

    has_frame = False

    @property
    def placeholder(self) -> str:
        return self.right.placeholder

    @cached_property
    def misconceptions(self) -> list[Misconception]:
        if isinstance(self.context.model, DynamicNetwork):
            return []
        return misconceptions(self.question, self.context, self.right)

    def check(self, typed: str) -> Verdict:
        """Mark an answer. The message never gives the right one away."""
        typed = typed.strip()
        correct = self.right.accepts(typed)
        if correct is None:
            return Verdict(False, f"Type {self.placeholder}.", readable=False)
        if correct and self.right.is_exactly(typed):
            return Verdict(True, "Correct.")
        slips = [slip for slip in self.misconceptions if slip.key.accepts(typed)]
        if correct and all(self.right.is_distinct_from(slip.key, typed) for slip in slips):
            return Verdict(True, "Correct.")
        if correct:
            return Verdict(False, "That is too rough to tell from a slip: give more digits, or a fraction.")
        if not slips:
            return Verdict(False, self.right.advice(typed))
        slips = [slip for slip in slips if slip.key.is_exactly(typed)] or slips
        # The first message of each name, since one slip may be worked out in several ways.
        named = {slip.name: slip.message for slip in reversed(slips)}
        names = list(dict.fromkeys(slip.name for slip in slips))
        if len(names) == 1:
            return Verdict(False, named[names[0]], names[0])
        causes = " ".join(f"({i}) {named[name]}" for i, name in enumerate(names, 1))
        return Verdict(False, f"More than one slip leads there. {causes}", " or ".join(names))

    def page(self) -> Page:
        """The prompt, and any answer that is kept. A saved notebook holds no verdict."""
        if self.typed is not None:
            return self._kept_page(self.typed.strip())
        live = Note(f"Run this cell in a live notebook to answer: {self.placeholder}.")
        return Page([Line([strong("Quiz. "), self.prompt]), live])

    def _kept_page(self, typed: str) -> Page:
        blocks: list[Block] = [Line([strong("Quiz. "), self.prompt or self.question.span.typed])]
        if typed:
            blocks.append(Line(["Your answer: ", strong(typed)]))
        if not typed or self.right.accepts(typed) is None:
            blocks.append(
                Note(f"{'That cannot be read' if typed else 'No answer yet'}: type {self.placeholder}.")
            )
        if isinstance(self.right, NumberKey):
            blocks.append(Note("If you round, keep four significant digits."))
        return Page(blocks)

    def working_page(self) -> Page:
        """Each probability in the question explained, and then the question's own answer."""
        steps: list[Question] = [
            Explain(part, part.span, self.order) for part in _probabilities(self.question)
        ]
        if isinstance(self.question, Approximate | Decide | Value):
            steps.append(self.question._replace(explained=True))
        elif not isinstance(self.question, Probability | Moment):
            steps.append(self.question)
        return Page([block for step in steps for block in ask(step, self.context).page().blocks])


def answer(statement: Quiz, context: Context) -> QuizItem | PassedCheck:
    question = statement.question
    order: tuple[Word, ...] = ()
    if isinstance(question, Explain):
        if order := question.order:
            ask(question, context)  # a mistake in the order is the author's to see, and not the student's
        question = question.question
    kind = QUESTIONS[type(question)]
    if isinstance(question, Approximate):
        if not question.numbers:
            hint = "give the random numbers, as in `approximate 2 P(A) using 0.31, 0.58`"
            raise QuestionError(
                "`approximate` has no single answer for a student to type", question.span, hint
            )
    elif not kind.single_answer:
        taken = listing(["P(…)", "arithmetic on it", *single_answer_keywords()], most=100, last=" or ")
        raise QuestionError(
            f"`{kind.module}` has no single answer for a student to type",
            question.span,
            f"a quiz takes {taken}",
        )
    right = answer_key(question, context)
    if right is None:
        raise QuestionError(
            "no number answers this question", question.span, "ask it without `quiz` to see why"
        )
    typed = statement.typed.text if statement.typed else None
    item = QuizItem(statement.prompt, question, context, right, order, typed)
    return _marked(item, statement.typed) if statement.is_marked and statement.typed else item


def _marked(item: QuizItem, typed: Word) -> PassedCheck:
    verdict = item.check(typed.text)
    if not verdict.correct:
        message = f"the answer {typed.text} is not accepted" if typed.text else "this quiz has no answer yet"
        raise ExpectationFailed(message, typed.span, verdict.message)
    return PassedCheck(item.question.span.typed, typed.text, None)


def _probabilities(question: Question | Expression) -> Iterator[Probability | Moment]:
    if isinstance(question, Probability | Moment):
        yield question
    elif isinstance(question, Arithmetic):
        for operand in question.operands:
            yield from _probabilities(operand)
