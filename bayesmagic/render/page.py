"""A page of blocks, which every static output is, and the forms that it can take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmagic.common.console import for_console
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

    def console_text(self) -> str:
        """With ASCII for what the console cannot encode."""
        return for_console(self.text())

    def latex(self) -> str:
        from bayesmagic.render.printed.latex import page_latex  # a terminal does without

        return page_latex(self.blocks)

    def markdown(self, for_quarto: bool = False) -> str:
        from bayesmagic.render.printed.markdown import page_markdown

        return page_markdown(self.blocks, for_quarto)

    def bundle(self) -> dict[str, str]:
        """Every form, for a notebook's output. nbconvert prints the LaTeX, and Quarto the Markdown."""
        return {
            "text/plain": self.text(),
            "text/html": self.html(),
            "text/latex": self.latex(),
            "text/markdown": self.markdown(for_quarto=True),
        }
