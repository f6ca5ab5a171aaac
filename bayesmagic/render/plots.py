"""One small SVG plotter: lines, axes and a legend."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.render.svg import BLUE, INK, MUTED, elided, elided_apart, xml_text

AxisRange: TypeAlias = tuple[float, float]

# An image cannot see the notebook's theme, so it brings its own paper; page.css turns it dark.
_PAPER, _GRID = "#fff", "#e8ebf0"
_COLOURS = (BLUE, "#c26f08", "#8a5cb0", "#1b8a6b", "#c8443c", "#4a9db5", "#7d7d22", "#c2549a")
_DASHES = ("none", "7 3", "2 3")
_LEFT, _TOP, _BOTTOM, _RIGHT = 62, 32, 44, 16
_LEGEND_ROW = 17
_MOST_POINTS = 400
_WIDEST_BAR = 40
_MOST_TICKS = 7
_MOST_TICK_CHARACTERS = 40  # along one axis


@dataclass(frozen=True, eq=False)
class Series:
    """One line of a plot."""

    label: str  # "" keeps it out of the legend
    x: Sequence[float] | Floats
    y: Sequence[float] | Floats
    dots: bool = False  # mark each point
    bars: bool = False  # a bar from 0 up to each point, and no line
    guide: bool = False  # a grey dashed line to compare with, such as the diagonal


def plot_svg(
    lines: Sequence[Series],
    title: str,
    x_label: str,
    y_label: str,
    x_range: AxisRange | None = None,
    y_range: AxisRange | None = None,
    size: tuple[int, int] = (340, 200),
) -> str:
    """A whole SVG document. `size` is that of the area between the axes; a range defaults to the data's."""
    wide, high = size
    points = [_finite(line) for line in lines]
    x0, x1 = x_range or _extent([x for x, _ in points], margin=0)
    y0, y1 = y_range or _extent([y for _, y in points], margin=0.05)
    labelled = [i for i, line in enumerate(lines) if line.label]
    total_wide = _LEFT + wide + _RIGHT
    legend_high = _LEGEND_ROW * len(labelled) + 4 if labelled else 0
    total_high = _TOP + high + _BOTTOM + legend_high

    def across(x: Floats | float) -> Floats:
        return np.asarray(_LEFT + (np.clip(x, x0, x1) - x0) / (x1 - x0) * wide)

    def down(y: Floats | float) -> Floats:
        return np.asarray(_TOP + high - (np.clip(y, y0, y1) - y0) / (y1 - y0) * high)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{total_wide}" height="{total_high}" role="img" '
        f'viewBox="0 0 {total_wide} {total_high}" font-family="Helvetica, Arial, sans-serif" font-size="12">',
        f'<rect width="100%" height="100%" rx="6" fill="{_PAPER}"/>',
        _text(_LEFT, 20, elided(title, wide / 1.05), "start", INK, 'font-weight="bold"'),
        _text(_LEFT + wide / 2, _TOP + high + 34, elided(x_label, wide), "middle", INK),
        _text(-_TOP - high / 2, 14, elided(y_label, high + _TOP), "middle", INK, 'transform="rotate(-90)"'),
    ]
    for value, label in _ticks(x0, x1):
        parts.append(f'<path d="M{across(value):.1f} {_TOP}v{high}" stroke="{_GRID}"/>')
        parts.append(_text(float(across(value)), _TOP + high + 16, label, "middle", MUTED, 'font-size="11"'))
    for value, label in _ticks(y0, y1):
        parts.append(f'<path d="M{_LEFT} {down(value):.1f}h{wide}" stroke="{_GRID}"/>')
        parts.append(_text(_LEFT - 5, float(down(value)) + 4, label, "end", MUTED, 'font-size="11"'))
    parts.append(f'<path d="M{_LEFT} {_TOP}v{high}h{wide}" fill="none" stroke="{MUTED}"/>')

    pens = list(_pens(lines))
    for line, (x, y), (colour, pen) in zip(lines, points, pens, strict=True):
        if line.bars:
            parts.append(_bars(across(x), down(y), float(down(0)), colour))
            continue
        places = _thinned(np.column_stack([across(x), down(y)]))
        parts.append(f'<polyline points="{" ".join(f"{a:.1f},{b:.1f}" for a, b in places)}" {pen}/>')
        if line.dots or len(places) == 1:
            parts += [f'<circle cx="{a:.1f}" cy="{b:.1f}" r="2.6" fill="{colour}"/>' for a, b in places]
    legend = elided_apart([lines[i].label for i in labelled], wide - 14)
    for row, i in enumerate(labelled):
        level = _TOP + high + _BOTTOM + _LEGEND_ROW * row + 7
        parts.append(f'<path d="M{_LEFT} {level}h20" {pens[i][1]}/>')
        parts.append(_text(_LEFT + 26, level + 4, legend[row], "start", INK))
    return "".join([*parts, "</svg>"])


def _bars(across: Floats, tops: Floats, floor: float, colour: str) -> str:
    """In the picture's own units. Of the bars that fall on one spot, the tallest is drawn."""
    spots, which = np.unique(np.round(across, 1), return_inverse=True)
    tallest = np.full(len(spots), floor)
    np.minimum.at(tallest, which, tops)
    width = float(np.clip(0.75 * np.diff(spots).min(initial=_WIDEST_BAR), 1, _WIDEST_BAR))
    path = "".join(f"M{x:.1f} {floor:.1f}V{y:.1f}" for x, y in zip(spots, tallest, strict=True))
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width:.1f}"/>'


def _finite(line: Series) -> tuple[Floats, Floats]:
    x, y = np.asarray(line.x, dtype=float), np.asarray(line.y, dtype=float)
    drawn = np.isfinite(x) & np.isfinite(y)
    return x[drawn], y[drawn]


def _extent(values: Sequence[Floats], margin: float) -> AxisRange:
    """From the least value to the greatest, and `margin` of that beyond each. Positive values stop at 0."""
    every = np.concatenate([np.empty(0), *values])
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 1.0)
    pad = (high - low) * margin if high > low else max(abs(low) * 0.01, 0.5)
    start = 0.0 if 0 <= low < pad else low - pad
    return start, high + pad


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Round values, each labelled with just enough digits to tell it from its neighbours."""
    power = math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(m * 10.0**power for m in (1, 2, 5, 10) if (high - low) / (m * 10.0**power) <= _MOST_TICKS)
    digits = max(math.floor(math.log10(max(abs(low), abs(high)))) - power + 1, 6)
    values = [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    labels = [(value, f"{value:.{digits}g}".replace("-", "−")) for value in values]
    crowded = len(labels) * max(len(label) for _, label in labels) > _MOST_TICK_CHARACTERS
    return labels[::2] if crowded else labels


def _thinned(places: Floats) -> Floats:
    """Points at even distances along the line, so that a million rows draw as small as a few hundred."""
    if len(places) <= _MOST_POINTS:
        return places
    travelled = np.concatenate([[0], np.cumsum(np.abs(np.diff(places, axis=0)).sum(axis=1))])
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], _MOST_POINTS))
    return places.take(np.unique(np.clip([*after, *(after - 1)], 0, len(places) - 1)), axis=0)


def _pens(lines: Sequence[Series]) -> Iterator[tuple[str, str]]:
    """Each line's colour, and the attributes that draw it."""
    styles = cycle(product(_DASHES, _COLOURS))
    for line in lines:
        dashes, colour = ("4 4", MUTED) if line.guide else next(styles)
        thickness = 1 if line.guide else 2
        yield colour, f'fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dashes}"'


def _text(x: float, y: float, text: str, anchor: str, colour: str, more: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" {more}>{xml_text(text)}</text>'
