"""A distribution over numbers, drawn as bars around its mean."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import short
from bayesmagic.model.variables import Variable
from bayesmagic.render.document import Block, Line, Note, Picture, muted, strong
from bayesmagic.render.plots import Series, plot_svg

_FAINT = 1e-4  # of the tallest bar: lower ones at either end are not drawn
_LARGEST_DRAWN = 10**14
_MOST_SERIES = 6

Mass = tuple[str, Floats, Floats]  # a label, some values, and the probability of each


def is_numeric(variable: Variable) -> bool:
    """Whether it is shown as a distribution over numbers: three or more, which floats can tell apart."""
    numbers = variable.exact_numbers if len(variable.states) > 2 else None
    if not numbers or max(max(numbers), -min(numbers)) > _LARGEST_DRAWN:
        return False
    return len(set(map(float, numbers))) == len(numbers)


def mean_line(mean: float, variance: float) -> Line:
    return Line([muted("mean "), strong(short(mean)), muted(" · sd "), strong(short(math.sqrt(variance)))])


def mass_blocks(masses: Sequence[Mass], title: str, name: str) -> list[Block]:
    """One distribution gets bars and a line at its mean. Several get a line of dots each."""

    def draw() -> str:
        shown = [(label, *_visible(x, p)) for label, x, p in masses[:_MOST_SERIES]]
        lines = [Series(label, x, p, dots=len(x) < 60, bars=len(masses) == 1) for label, x, p in shown]
        every = np.unique(np.concatenate([x for _, x, _ in shown]))
        top = max(float(p.max()) for _, _, p in shown) * 1.15
        if len(masses) == 1:
            mean = float(masses[0][1] @ masses[0][2])
            lines.append(Series("mean", [mean, mean], [0, top], guide=True))
        margin = 0.7 * float(np.diff(every).min()) if len(every) > 1 else max(abs(every[0]) / 100, 1)
        return plot_svg(lines, title, name, "probability", (every[0] - margin, every[-1] + margin), (0, top))

    blocks: list[Block] = [Picture(draw, f"{title}, drawn")]
    if len(masses) > _MOST_SERIES:
        blocks.append(Note(f"Only the first {_MOST_SERIES} distributions are drawn."))
    return blocks


def _visible(values: Floats, chances: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(values)
    tall = np.flatnonzero(chances[order] >= _FAINT * chances.max())
    kept = order[tall[0] : tall[-1] + 1]
    return values[kept], chances[kept]
