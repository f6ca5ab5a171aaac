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
Ticks: TypeAlias = list[tuple[float, str]]  # each one's place and label

# An image cannot see the notebook's theme, so it brings its own paper; page.css turns it dark.
_PAPER, _GRID = "#fff", "#e8ebf0"
_COLOURS = (BLUE, "#c26f08", "#8a5cb0", "#1b8a6b", "#c8443c", "#4a9db5", "#7d7d22", "#c2549a")
_DASHES = ("none", "7 3", "2 3")
_LEFT, _TOP, _BOTTOM, _RIGHT = 62, 32, 44, 16
_DOT = 'fill="none" stroke-width="5.2" stroke-linecap="round"'  # a line of no length, which is all cap
_LEGEND_ROW = 17
_MOST_POINTS = 400
_TOLERANCE = 0.25  # pixels that a line may stray from a point that it leaves out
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
        _text(_LEFT, 20, elided(title, wide / 1.05), "start", 'font-weight="bold"'),
        _text(_LEFT + wide / 2, _TOP + high + 34, elided(x_label, wide), "middle"),
        _text(-_TOP - high / 2, 14, elided(y_label, high + _TOP), "middle", 'transform="rotate(-90)"'),
    ]
    x_ticks = [(float(across(value)), label) for value, label in _ticks(x0, x1)]
    y_ticks = [(float(down(value)), label) for value, label in _ticks(y0, y1)]
    parts += _axes(x_ticks, y_ticks, wide, high)

    pens = list(_pens(lines))
    for line, (x, y), (colour, pen) in zip(lines, points, pens, strict=True):
        if line.bars:
            parts.append(_bars(across(x), down(y), float(down(0)), colour))
            continue
        places = _thinned(np.column_stack([across(x), down(y)]))
        corners = " ".join(f"{a:.1f},{b:.1f}" for a, b in _corners(places))
        parts.append(f'<polyline points="{corners}" {pen}/>')
        if line.dots or len(places) == 1:
            dots = "".join(f"M{a:.1f} {b:.1f}h0" for a, b in places)
            parts.append(f'<path d="{dots}" stroke="{colour}" {_DOT}/>')
    legend = elided_apart([lines[i].label for i in labelled], wide - 14)
    for row, i in enumerate(labelled):
        level = _TOP + high + _BOTTOM + _LEGEND_ROW * row + 7
        parts.append(f'<path d="M{_LEFT} {level}h20" {pens[i][1]}/>')
        parts.append(_text(_LEFT + 26, level + 4, legend[row], "start"))
    return "".join([*parts, "</svg>"])


def _axes(x_ticks: Ticks, y_ticks: Ticks, wide: int, high: int) -> list[str]:
    """With their grid. The ticks are in pixels."""
    grid = [f"M{x:.1f} {_TOP}v{high}" for x, _ in x_ticks] + [f"M{_LEFT} {y:.1f}h{wide}" for y, _ in y_ticks]
    return [
        f'<path d="{"".join(grid)}" fill="none" stroke="{_GRID}"/>',
        f'<path d="M{_LEFT} {_TOP}v{high}h{wide}" fill="none" stroke="{MUTED}"/>',
        f'<g font-size="11" fill="{MUTED}"><g text-anchor="middle">',
        *(f'<text x="{x:.1f}" y="{_TOP + high + 16}">{label}</text>' for x, label in x_ticks),
        '</g><g text-anchor="end">',
        *(f'<text x="{_LEFT - 5}" y="{y + 4:.1f}">{label}</text>' for y, label in y_ticks),
        "</g></g>",
    ]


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


def _ticks(low: float, high: float) -> Ticks:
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


def _corners(places: Floats) -> Floats:
    """The points that shape a line, by Ramer, Douglas and Peucker.

    A stretch is split at the point furthest from its chord, until all lie within `_TOLERANCE` of theirs.
    """
    if len(places) < 3:
        return places
    points = places[:, 0] + 1j * places[:, 1]
    kept, stretches = [0], [(0, len(points) - 1)]
    while stretches:
        first, last = stretches.pop()
        offsets, chord = points[first : last + 1] - points[first], points[last] - points[first]
        nearest = chord * np.clip((offsets / chord).real, 0, 1) if abs(chord) > 1e-9 else 0
        distances = np.abs(offsets - nearest)
        if distances.max() > _TOLERANCE:
            furthest = first + int(distances.argmax())
            stretches += [(furthest, last), (first, furthest)]
        else:
            kept.append(last)
    return places.take(kept, axis=0)


def _pens(lines: Sequence[Series]) -> Iterator[tuple[str, str]]:
    """Each line's colour, and the attributes that draw it."""
    styles = cycle(product(_DASHES, _COLOURS))
    for line in lines:
        dashes, colour = ("4 4", MUTED) if line.guide else next(styles)
        thickness = 1 if line.guide else 2
        yield colour, f'fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dashes}"'


def _text(x: float, y: float, text: str, anchor: str, more: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{INK}" {more}>{xml_text(text)}</text>'
