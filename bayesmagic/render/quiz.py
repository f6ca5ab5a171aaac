"""`quiz`: the prompt alone, which is all that a saved notebook holds, and the working on request."""

from __future__ import annotations

from importlib import import_module

from bayesmagic.questions.quiz import Quiz
from bayesmagic.render.document import Line, Note, Page, strong


def page(answer: Quiz) -> Page:
    return Page(
        [
            Line([strong("Quiz. "), answer.prompt]),
            Note(f"Run this cell in a live notebook to answer: {answer.placeholder}."),
        ]
    )


def working_page(answer: Quiz) -> Page:
    pages = [import_module(f"bayesmagic.render.{topic}").page(part) for topic, part in answer.working()]
    return Page([block for page in pages for block in page.blocks])
