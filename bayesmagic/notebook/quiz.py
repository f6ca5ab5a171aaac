"""The quiz box. The answer and the working stay in the kernel, so no saved state can give them away."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayesmagic.notebook.widget import Live, script
from bayesmagic.render import quiz as static
from bayesmagic.render.document import Page

if TYPE_CHECKING:
    from bayesmagic.questions.quiz import Quiz


class QuizBox(Live):
    _esm = script("quiz.js")

    def __init__(self, quiz: Quiz) -> None:
        self._quiz = quiz
        super().__init__()
        with self._opening():
            asked = {"prompt": quiz.prompt, "placeholder": quiz.placeholder}
            self.frame = {**asked, "verdict": "", "correct": False, "working": ""}

    def page(self) -> Page:
        return static.page(self._quiz)

    def _on_check(self, typed: str) -> None:
        verdict = self._quiz.check(typed)
        mark = "✓ " if verdict.correct else "✗ " if verdict.readable else ""
        self.frame = {**self.frame, "verdict": mark + verdict.message, "correct": verdict.correct}

    def _on_working(self) -> None:
        working = (
            "" if self.frame["working"] else Page(static.working_page(self._quiz).blocks, framed=False).html()
        )
        self.frame = {**self.frame, "working": working}
