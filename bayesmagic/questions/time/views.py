"""`show`, for what all steps share: the picture, the tables, and how the data was read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmagic.language.syntax import Show
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.show import subject_named
from bayesmagic.render.document import Block
from bayesmagic.render.learning import learning_blocks
from bayesmagic.render.page import Page
from bayesmagic.render.report import full_report_blocks
from bayesmagic.render.time import template_picture_blocks, template_table_blocks


@dataclass(frozen=True, eq=False)
class ShownTemplate(Result):
    blocks: Sequence[Block]

    has_frame = False

    def page(self) -> Page:
        return Page(self.blocks)


def shown_template(network: DynamicNetwork, statement: Show) -> Result | None:
    """None for what is about numbered steps."""
    if statement.given or statement.contents:
        return None
    word = statement.what
    process = network.processes.spellings.get(word.text.removesuffix("[t]"))
    subject = subject_named(word, is_variable=process is not None)
    if subject == "tables":
        return ShownTemplate(template_table_blocks(network))
    if subject == "data" and network.learned:
        return ShownTemplate([*full_report_blocks(network.learned), *learning_blocks(network)])
    if subject in ("graph", "network", "arcs"):
        return ShownTemplate(template_picture_blocks(network))
    if subject == "steps":
        from bayesmagic.questions.show.steps import shown_steps  # loads pyarrow

        return shown_steps(network)
    return None if process is None else ShownTemplate(template_table_blocks(network, process))
