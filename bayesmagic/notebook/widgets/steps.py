"""The stepping view: back and next through an algorithm, with the graph showing what each step touches."""

from __future__ import annotations

from bayesmagic.notebook.widgets.base import Actions, LiveWidget, inner_html, script
from bayesmagic.questions.shared.steps import Walkthrough
from bayesmagic.render.page import Page


class StepsWidget(LiveWidget):
    _esm = script("steps.js")

    def __init__(self, walkthrough: Walkthrough) -> None:
        self._walkthrough, self._place, self._whole = walkthrough, 0, False
        super().__init__()
        with self._opening():
            self.frame = {
                "before": inner_html(walkthrough.before),
                "after": inner_html(walkthrough.closing()),
            }
            self._draw()

    def page(self) -> Page:
        return Page(self._walkthrough.blocks())

    def _actions(self) -> Actions:
        return {"move": self._on_move, "whole": self._on_whole}

    def _on_move(self, by: int) -> None:
        self._place = min(max(self._place + by, 0), len(self._walkthrough.steps) - 1)
        self._draw()

    def _on_whole(self) -> None:
        """Show the whole list, or one step again."""
        self._whole = not self._whole
        self._draw()

    def _draw(self) -> None:
        walkthrough, count = self._walkthrough, len(self._walkthrough.steps)
        places = range(count) if self._whole else [self._place]
        picture = walkthrough.picture(self._place)
        self.frame = {
            **self.frame,
            "place": self._place,
            "count": count,
            "whole": self._whole,
            "working": inner_html([block for place in places for block in walkthrough.step_blocks(place)]),
            "graph": "" if self._whole else picture.drawing,
            "alt": picture.alt,
        }
