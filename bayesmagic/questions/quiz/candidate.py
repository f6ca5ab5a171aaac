"""What every kind of misconception is worked out with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Question
from bayesmagic.questions.expect import answer_key
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import AnswerKey


class Candidate(NamedTuple):
    """A misconception whose answer is still to be worked out."""

    name: str
    message: str
    work_out: Callable[[], AnswerKey | float | None]  # None where it does not apply


def answer_with(engine: Engine, question: Question, context: Context) -> AnswerKey | None:
    """The answer under the model that the student had in mind."""
    return answer_key(question, replace(context, engine=engine))
