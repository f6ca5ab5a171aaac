"""One variable as a box of bars: its size, what its rows say, and its SVG.

Colours are plain attributes, so that a saved file needs no style sheet; the live view restyles by class.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import settings
from bayesmagic.common.numbers import number, short
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import value_text
from bayesmagic.model.regions import Reading, Region
from bayesmagic.model.variables import Variable
from bayesmagic.render.numeric import is_numeric
from bayesmagic.render.svg import BLUE, BORDER, MUTED, elided, elided_apart, text_width, xml_text

EvidenceTag: TypeAlias = Literal["", "observed", "do"]  # the word in a box's corner


class _BoxColours(NamedTuple):
    fill: str
    border: str
    bar: str
    tag: str


_COLOURS: dict[EvidenceTag, _BoxColours] = {
    "": _BoxColours("#fff", BORDER, BLUE, MUTED),
    "observed": _BoxColours("#fff8ec", "#c26f08", "#c26f08", "#9a5705"),
    "do": _BoxColours("#f6f0fc", "#8a5cb0", "#8a5cb0", "#74449c"),
}

# In pixels.
_PAD, _TITLE_HEIGHT, _ROW_HEIGHT, _TAG_WIDTH = 8, 24, 18, 50
_WIDEST_NAME, _WIDEST_LABEL, _NARROWEST_INSIDE = 240, 120, 130
_SHORT_BAR, _LONG_BAR = 40, 76

_BOLD = 1.09  # how much wider bold text is
_MOST_NUMBERS = 11  # as _MOST_ROWS, for numbers, whose shape matters: the sum of two dice fits
_MOST_ROWS = 7  # a variable with more states is compact
_COMPACT_ROWS = 4
_MOST_MEASURED = 200  # states


def evidence_tag(v: int, evidence: Evidence) -> EvidenceTag:
    if v in evidence.do:
        return "do"
    return "observed" if v in evidence.observed or v in evidence.leaf_values else ""


def fixed_state(v: int, evidence: Evidence) -> int | None:
    """The state in which the variable is observed or forced, if it is."""
    return evidence.do.get(v, evidence.observed.get(v))


def _is_compact(variable: Variable) -> bool:
    return len(variable.states) > (_MOST_NUMBERS if is_numeric(variable) else _MOST_ROWS)


class StateBar(NamedTuple):
    """One row of a box."""

    state: int
    label: str  # the state's name, cut to fit
    posterior: float | None  # the bar's length
    prior: float | None  # the tick's place
    text: str


@dataclass(frozen=True)
class NodeBox:
    variable: Variable
    title: str  # its name, cut to fit
    width: int
    height: int
    label_width: int = 0  # the room for states' names; 0 in a box that is only a name
    bar_width: int = 0

    @classmethod
    def name_only(cls, variable: Variable, title: str) -> Self:
        return cls(variable, title, max(_name_width(variable) + 3 * _PAD, 52), 32)

    @classmethod
    def with_bars(cls, variable: Variable, title: str, short: bool) -> Self:
        widest_state = max(map(text_width, variable.states[:_MOST_MEASURED]), default=0)
        labels = math.ceil(min(widest_state, _WIDEST_LABEL)) + 6
        figures = math.ceil(text_width("0.000" + "0" * settings.digits)) + 2
        if variable.role == "decision":  # room for a mark beside a utility
            figures += _PAD
        bar = _SHORT_BAR if short else _LONG_BAR
        inside = max(_name_width(variable) + _TAG_WIDTH, labels + bar + figures, _NARROWEST_INSIDE)
        rows = (
            _COMPACT_ROWS + 1
            if _is_compact(variable)
            else max(len(variable.states), 1) + is_numeric(variable)
        )
        height = _TITLE_HEIGHT + rows * _ROW_HEIGHT + 5
        return cls(variable, title, inside + 2 * _PAD, height, labels, inside - labels - figures)

    @property
    def has_bars(self) -> bool:
        return self.label_width > 0 and self.variable.discrete

    @property
    def compact(self) -> bool:
        """Whether there are too many states to give each a row."""
        return _is_compact(self.variable)

    @property
    def has_note(self) -> bool:
        return self.compact or not self.variable.discrete or is_numeric(self.variable)

    def bars(self, posterior: Floats | None, prior: Floats | None, fixed: int | None) -> list[StateBar]:
        """With no posterior, only the `fixed` state has a bar."""
        states = self._shown_states(posterior, prior, fixed)
        labels = elided_apart([self.variable.states[s] for s in states], self.label_width - 5)
        rows = zip(states, labels, strict=True)
        if posterior is None:
            return [StateBar(s, label, 1.0 if s == fixed else None, None, "") for s, label in rows]
        ticks = [None] * len(posterior) if prior is None else prior.tolist()
        return [StateBar(s, label, float(posterior[s]), ticks[s], number(posterior[s])) for s, label in rows]

    def _shown_states(self, posterior: Floats | None, prior: Floats | None, fixed: int | None) -> list[int]:
        """Every state or, in a compact box, the likeliest few, in their declared order."""
        if not self.compact:
            return list(range(len(self.variable.states)))
        if posterior is not None:
            # Rounded, so that ties stay ties whatever the order of the sums. The prior breaks them.
            keys = [-np.round(values, 12) for values in (prior, posterior) if values is not None]
            return sorted(np.lexsort(keys)[:_COMPACT_ROWS].tolist())
        states = list(range(_COMPACT_ROWS))
        if fixed is not None and fixed not in states:
            states[-1] = fixed
        return states

    def note(self, leaf_value: Reading | None, posterior: Floats | None) -> str:
        """The line under the rows: a number's mean, what a compact box leaves out, or a leaf's value."""
        if self.variable.discrete:
            parts = []
            if posterior is not None and is_numeric(self.variable):
                values = np.array(self.variable.exact_numbers, dtype=float)
                mean = float(values @ posterior)
                is_noise = abs(mean) < 1e-13 * (np.abs(values) @ posterior)
                parts.append(f"mean {short(0 if is_noise else mean)}")
            if self.compact:
                parts.append(
                    f"{len(self.variable.states) - _COMPACT_ROWS:,} more{'' if parts else ' states'}"
                )
            return " · ".join(parts)
        if leaf_value is None:
            return {"continuous": "a number", "rate": "a rate"}.get(self.variable.domain, "a text")
        if isinstance(leaf_value, Region):
            return elided(leaf_value.text(self.variable), self.width - 2 * _PAD)
        return elided(f"= {value_text(leaf_value)}", self.width - 2 * _PAD)

    def svg(self, bars: Sequence[StateBar], tag: EvidenceTag, note: str, on_path: bool) -> str:
        outline = self._outline_svg(tag, on_path)
        name = xml_text(self.title)
        if not self.label_width:
            return outline + self._centred_name_svg(name, tag)
        parts = [outline, self._title_svg(name, tag)]
        for i, bar in enumerate(bars):
            parts.append(self._bar_svg(bar, _TITLE_HEIGHT + i * _ROW_HEIGHT, _COLOURS[tag].bar))
        if self.has_note:
            parts.append(self._note_svg(note, _TITLE_HEIGHT + len(bars) * _ROW_HEIGHT))
        return "".join(parts)

    def _outline_svg(self, tag: EvidenceTag, on_path: bool) -> str:
        colours = _COLOURS[tag]
        stroke = f'stroke="{BLUE}" stroke-width="2"' if on_path and not tag else f'stroke="{colours.border}"'
        if self.variable.role == "decision":
            return (
                f'<rect class="bm-w-box bm-w-decision" width="{self.width}" height="{self.height}"'
                f' fill="{colours.fill}" stroke="{colours.tag}" stroke-width="2"/>'
            )
        return (
            f'<rect class="bm-w-box" width="{self.width}" height="{self.height}" rx="7"'
            f' fill="{colours.fill}" {stroke}/>'
        )

    def _centred_name_svg(self, name: str, tag: EvidenceTag) -> str:
        middle = self.width / 2
        svg = (
            f'<text class="bm-w-name" x="{middle}" y="{16 if tag else 20}" text-anchor="middle"'
            f' font-weight="bold">{name}</text>'
        )
        if tag:
            svg += (
                f'<text x="{middle}" y="27" text-anchor="middle" font-size="10"'
                f' fill="{_COLOURS[tag].tag}">{tag}</text>'
            )
        return svg

    def _title_svg(self, name: str, tag: EvidenceTag) -> str:
        return (
            f'<g class="bm-w-title">{self._click_area_svg(2, _TITLE_HEIGHT - 2)}'
            f'<text class="bm-w-name" x="{_PAD}" y="17" font-weight="bold">{name}</text>'
            f'<text class="bm-w-tag" x="{self.width - _PAD}" y="17" text-anchor="end" font-size="11"'
            f' fill="{_COLOURS[tag].tag}">{tag}</text></g>'
        )

    def _bar_svg(self, bar: StateBar, top: int, colour: str) -> str:
        left, full = _PAD + self.label_width, self.bar_width
        length, tick = full * (bar.posterior or 0), left + full * (bar.prior or 0) - 0.75
        hidden = ' visibility="hidden"' if bar.prior is None else ""
        return (
            f'<g class="bm-w-state" transform="translate(0 {top})">{self._click_area_svg(0, _ROW_HEIGHT)}'
            f'<text class="bm-w-label" x="{_PAD}" y="13">{xml_text(bar.label)}</text>'
            f'<rect class="bm-w-track" x="{left}" y="4" width="{full}" height="10" rx="2" fill="#edf0f4"/>'
            f'<rect class="bm-w-bar" x="{left}" y="4" width="{length:.1f}" height="10"'
            f' rx="2" fill="{colour}"/>'
            f'<rect class="bm-w-tick" x="{tick:.1f}" y="2" width="1.5" height="14"{hidden}/>'
            f'<text class="bm-w-number" x="{self.width - _PAD}" y="13" text-anchor="end">'
            f"{xml_text(bar.text)}</text></g>"
        )

    def _note_svg(self, note: str, top: int) -> str:
        return (
            f'<g class="bm-w-more">{self._click_area_svg(top, _ROW_HEIGHT)}'
            f'<text x="{_PAD}" y="{top + 13}" fill="{MUTED}">{xml_text(note)}</text></g>'
        )

    def _click_area_svg(self, top: int, height: int) -> str:
        size = f'width="{self.width - 6}" height="{height}"'
        return f'<rect class="bm-w-hit" x="3" y="{top}" {size} rx="4" fill="none"/>'


def box_titles(variables: Sequence[Variable]) -> list[str]:
    return elided_apart([variable.name for variable in variables], _WIDEST_NAME / _BOLD)


def _name_width(variable: Variable) -> int:
    return math.ceil(min(_BOLD * text_width(variable.name), _WIDEST_NAME))
