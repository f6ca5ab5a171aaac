"""A utility, as a diamond in a graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from bayesmagic.model.variables import Variable
from bayesmagic.render.boxes import EvidenceTag, NodeBox, StateBar
from bayesmagic.render.layered import ARROW, PixelPoint
from bayesmagic.render.svg import MUTED, text_width, xml_text


@dataclass(frozen=True)
class Diamond(NodeBox):
    """Its name, and below that a line for the live view's figure."""

    @classmethod
    def around(cls, variable: Variable, title: str) -> Self:
        return cls(variable, title, max(math.ceil(1.75 * text_width(title)) + 24, 120), 68)

    def svg(self, bars: Sequence[StateBar], tag: EvidenceTag, note: str, on_path: bool) -> str:
        x, y = self.width / 2, self.height / 2
        return (
            f'<polygon class="bm-w-box bm-w-utility" points="{x},0 {self.width},{y} {x},{self.height} 0,{y}"'
            f' fill="#fff" stroke="{MUTED}"/>'
            f'<g class="bm-w-title"><rect class="bm-w-hit" x="{x / 2}" y="{y - 16}" width="{x}"'
            ' height="32" rx="4" fill="none"/>'
            f'<text class="bm-w-name" x="{x}" y="{y + 1}" text-anchor="middle" font-weight="bold">'
            f"{xml_text(self.title)}</text>"
            f'<text class="bm-w-tag bm-w-figures" x="{x}" y="{y + 15}" text-anchor="middle"></text></g>'
        )


def extended_to_diamond(
    curve: Sequence[PixelPoint], box: NodeBox, corner: PixelPoint
) -> Sequence[PixelPoint]:
    """An arc that was laid out to a box's rectangle, carried on towards a diamond's centre."""
    if not isinstance(box, Diamond):
        return curve
    x, y = corner[0] + box.width / 2, corner[1] + box.height / 2
    dx, dy = curve[-1][0] - x, curve[-1][1] - y
    share = 1 / (2 * abs(dx) / box.width + 2 * abs(dy) / box.height) + ARROW / math.hypot(dx, dy)
    return [*curve[:-2], curve[-1], (x + share * dx, y + share * dy)] if share < 0.95 else curve
