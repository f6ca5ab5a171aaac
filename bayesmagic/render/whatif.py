"""The static form of the live view."""

from __future__ import annotations

from bayesmagic.questions.beliefs import Graph
from bayesmagic.questions.rows import JointRows
from bayesmagic.questions.whatif import View
from bayesmagic.render import classify
from bayesmagic.render.beliefs import graph_blocks
from bayesmagic.render.document import Page
from bayesmagic.render.rows import rows_blocks


def page(answer: View) -> Page:
    if isinstance(answer.still, Graph):
        return Page(graph_blocks(answer.still))
    if isinstance(answer.still, JointRows):
        return Page(rows_blocks(answer.still))
    return classify.page(answer.still)
