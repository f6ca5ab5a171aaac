"""A page of blocks, which every static output is, and the forms that it can take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmagic.render.document import Block
from bayesmagic.render.html import page_html
from bayesmagic.render.text import page_text


@dataclass(frozen=True, slots=True)
class Page:
    blocks: Sequence[Block]
    framed: bool = True  # drawn as a card; a one-line answer looks better without

    def html(self) -> str:
        """One element of class `bm-page`, with its style sheet."""
        return page_html(self.blocks, self.framed)

    def text(self) -> str:
        return page_text(self.blocks)

    def bundle(self) -> dict[str, str]:
        """Both forms, as a notebook output holds them."""
        return {"text/plain": self.text(), "text/html": self.html()}
