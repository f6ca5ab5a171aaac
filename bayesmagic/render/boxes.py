"""One variable as a box of bars: its size, what its rows say, and its SVG.

Colours are plain attributes, so that a saved file needs no style sheet; the live view restyles by class.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import settings
from bayesmagic.common.names import quoted, spell
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import width
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.variables import Variable

INK, MUTED, LINE, BLUE = "#1f2328", "#5f6b7a", "#c6ccd4", "#3470c4"
_LOOKS = {  # by tag: fill, border, bar, the tag's text
    "": ("#fff", LINE, BLUE, MUTED),
    "observed": ("#fff8ec", "#c26f08", "#c26f08", "#9a5705"),
    "do": ("#f6f0fc", "#8a5cb0", "#8a5cb0", "#74449c"),
}
_PAD, _TITLE, _ROW, _TAG = 8, 24, 18, 50
_MOST_ROWS = 7  # a variable with more states is compact
_COMPACT_ROWS = 4
_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to hold most of these

# Widths in em of Arial and its twins, rounded up. Measuring real text would need a font library.
_EMS = {
    c: em
    for letters, em in [
        ("ijl'|", 0.23),
        ("ftI.,:;!/\\[] ", 0.28),
        ("r()-`", 0.34),
        ("cksvxyzJ", 0.5),
        ("ABEKPSVXY&", 0.67),
        ("FTZ<>=+~", 0.61),
        ("CDHNRUw", 0.73),
        ("GOQ", 0.78),
        ("Mm%", 0.86),
        ("W@…", 1.0),
    ]
    for c in letters
}


def text_width(text: str, size: float = 12) -> float:
    return size * sum(_EMS.get(c) or (0.56 if c.isascii() else min(0.7 * width(c), 1.2)) for c in text)


def fitted(text: str, room: float) -> str:
    """Cut in the middle to fit, since related names mostly differ at one end."""
    if text_width(text[:200]) <= room:
        return text
    keep = min(len(text), 60)
    while keep > 2 and text_width(text[: (keep + 1) // 2] + "…" + text[-(keep // 2) :]) > room:
        keep -= 1
    return text[: (keep + 1) // 2] + "…" + text[-(keep // 2) :]


def xml(text: str) -> str:
    return escape(_UNWRITABLE.sub(" ", text))


def tag_of(v: int, evidence: Evidence) -> str:
    return (
        "do"
        if v in evidence.do
        else "observed"
        if v in evidence.observed or v in evidence.leaf_values
        else ""
    )


class Row(NamedTuple):
    state: int
    belief: float | None
    prior: float | None
    text: str


@dataclass(frozen=True)
class Box:
    variable: Variable
    width: int
    height: int
    labels: int = 0  # the room for state names; 0 in a box that is only a name
    bar: int = 0

    @classmethod
    def around(cls, variable: Variable, bars: bool, tight: bool) -> Box:
        name = min(1.09 * text_width(variable.name[:200]), 240)  # bold is wider
        if not bars:
            return cls(variable, max(math.ceil(name) + 3 * _PAD, 52), 32)
        sample = variable.states[:200]
        labels = math.ceil(min(max((text_width(state[:200]) for state in sample), default=0), 120)) + 6
        figures = math.ceil(text_width("0.000" + "0" * settings.digits)) + 2
        inner = max(math.ceil(name) + _TAG, labels + (40 if tight else 76) + figures, 130)
        rows = _COMPACT_ROWS + 1 if len(variable.states) > _MOST_ROWS else max(len(variable.states), 1)
        return cls(variable, inner + 2 * _PAD, _TITLE + rows * _ROW + 5, labels, inner - labels - figures)

    @property
    def compact(self) -> bool:
        return len(self.variable.states) > _MOST_ROWS

    def label(self, state: int) -> str:
        return fitted(self.variable.states[state], self.labels - 5)

    def rows(self, belief: Floats | None, prior: Floats | None, chosen: int | None) -> list[Row]:
        """Every state or, in a compact box, the likeliest few, in their declared order."""
        states = list(range(min(len(self.variable.states), _COMPACT_ROWS if self.compact else _MOST_ROWS)))
        if self.compact and belief is not None:
            # Rounded, so that ties stay ties whatever the order of the sums.
            keys = [-np.round(values, 12) for values in (prior, belief) if values is not None]
            states = sorted(np.lexsort(keys)[:_COMPACT_ROWS].tolist())
        elif self.compact and chosen is not None and chosen not in states:
            states[-1] = chosen
        if belief is None:
            return [Row(s, float(s == chosen) or None, None, "") for s in states]
        return [
            Row(s, float(belief[s]), None if prior is None else float(prior[s]), number(float(belief[s])))
            for s in states
        ]

    def note(self, reading: float | str | None) -> str:
        """The line under the rows: what a compact box leaves out, or a leaf's reading."""
        if self.compact:
            return f"{len(self.variable.states) - _COMPACT_ROWS:,} more states"
        if reading is None:
            return "a number" if self.variable.domain == "continuous" else "a text"
        return fitted(
            f"= {quoted(reading) if isinstance(reading, str) else spell(reading)}", self.width - 2 * _PAD
        )

    def svg(self, rows: list[Row], tag: str, reading: float | str | None, on_path: bool) -> str:
        fill, border, colour, tag_colour = _LOOKS[tag]
        stroke = f'stroke="{BLUE}" stroke-width="2"' if on_path and not tag else f'stroke="{border}"'
        name = self.variable.name
        shown = fitted(name, 240 / 1.09)
        parts = [
            f'<rect class="bm-w-box" width="{self.width}" height="{self.height}" rx="7"'
            f' fill="{fill}" {stroke}/>'
        ]
        if not self.labels:
            parts.append(
                f'<text class="bm-w-name" x="{self.width / 2}" y="{16 if tag else 20}" text-anchor="middle"'
                f' font-weight="bold">{xml(shown)}</text>'
            )
            if tag:
                parts.append(
                    f'<text x="{self.width / 2}" y="27" text-anchor="middle" font-size="10"'
                    f' fill="{tag_colour}">{tag}</text>'
                )
            return "".join(parts)
        parts.append(
            f'<g class="bm-w-title">{self._hit(2, _TITLE - 2)}'
            f'<text class="bm-w-name" x="{_PAD}" y="17" font-weight="bold">{xml(shown)}</text>'
            f'<text class="bm-w-tag" x="{self.width - _PAD}" y="17" text-anchor="end" font-size="11"'
            f' fill="{tag_colour}">{tag}</text></g>'
        )
        parts += [self._row(row, _TITLE + i * _ROW, colour) for i, row in enumerate(rows)]
        if self.compact or not self.variable.discrete:
            top = _TITLE + len(rows) * _ROW
            parts.append(
                f'<g class="bm-w-more">{self._hit(top, _ROW)}'
                f'<text x="{_PAD}" y="{top + 13}" fill="{MUTED}">{xml(self.note(reading))}</text></g>'
            )
        return "".join(parts)

    def _hit(self, top: int, height: int) -> str:
        size = f'width="{self.width - 6}" height="{height}"'
        return f'<rect class="bm-w-hit" x="3" y="{top}" {size} rx="4" fill="none"/>'

    def _row(self, row: Row, top: int, colour: str) -> str:
        x = _PAD + self.labels
        hidden = ' visibility="hidden"' if row.prior is None else ""
        return (
            f'<g class="bm-w-state" transform="translate(0 {top})">{self._hit(0, _ROW)}'
            f'<text class="bm-w-label" x="{_PAD}" y="13">{xml(self.label(row.state))}</text>'
            f'<rect class="bm-w-track" x="{x}" y="4" width="{self.bar}" height="10" rx="2" fill="#edf0f4"/>'
            f'<rect class="bm-w-bar" x="{x}" y="4" width="{self.bar * (row.belief or 0):.1f}" height="10"'
            f' rx="2" fill="{colour}"/>'
            f'<rect class="bm-w-tick" x="{x + self.bar * (row.prior or 0) - 0.75:.1f}" y="2" width="1.5"'
            f' height="14"{hidden}/>'
            f'<text class="bm-w-number" x="{self.width - _PAD}" y="13" text-anchor="end">'
            f"{xml(row.text)}</text></g>"
        )
