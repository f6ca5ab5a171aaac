"""The quiz box. The answer and the working stay in the kernel, so no saved state can give them away."""

from __future__ import annotations

from bayesmagic.notebook.widgets.base import Actions, LiveWidget, inner_html, script, sentence_html
from bayesmagic.questions.quiz import QuizItem
from bayesmagic.render.page import Page


class QuizWidget(LiveWidget):
    _esm = script("quiz.js")

    def __init__(self, quiz: QuizItem) -> None:
        self._quiz = quiz
        super().__init__()
        with self._opening():
            asked = {"prompt": quiz.prompt, "placeholder": quiz.placeholder}
            self.frame = {**asked, "checked": None, "verdict": "", "correct": False, "working": ""}

    def page(self) -> Page:
        return self._quiz.page()

    def _actions(self) -> Actions:
        return {"check": self._on_check, "working": self._on_working}

    def _on_check(self, typed: str) -> None:
        verdict = self._quiz.check(typed)
        text = verdict.message
        if verdict.correct:
            text = f"✓ {text}"
        elif verdict.readable:
            text = f"✗ {text}"
        marking = {"checked": typed, "verdict": sentence_html(text), "correct": verdict.correct}
        self.frame = {**self.frame, **marking}

    def _on_working(self) -> None:
        """Show it, or hide it again."""
        working = "" if self.frame["working"] else inner_html(self._quiz.working_page().blocks)
        self.frame = {**self.frame, "working": working}
