"""Beta distributions, by name and as curves."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import short
from bayesmagic.model.beta import BetaMixture
from bayesmagic.render.document import Picture
from bayesmagic.render.plots import Series, plot_svg

MOST_CURVES = 12
_MOST_NAMED = 4  # components of a mixture


def beta_parameter_text(count: float) -> str:
    """With no comma between thousands, which would read as a further number."""
    return short(count).replace(",", "")


def beta_text(a: float, b: float) -> str:
    return f"Beta({beta_parameter_text(a)}, {beta_parameter_text(b)})"


def mixture_text(mixture: BetaMixture) -> str:
    """`Beta(9, 5)`, or `0.8 Beta(9, 5) + 0.2 Beta(57, 53)`."""
    names = list(map(beta_text, mixture.a[:_MOST_NAMED].tolist(), mixture.b[:_MOST_NAMED].tolist()))
    if len(names) > 1:
        names = [f"{short(weight)} {name}" for weight, name in zip(mixture.weights, names, strict=False)]
    if more := len(mixture.weights) - len(names):
        names.append(f"{more:,} more")
    kept = " and ".join(f"{short(low)} to {short(high)}" for low, high in mixture.region.intervals)
    return " + ".join(names) + (f", cut to {kept}" if mixture.is_cut else "")


def density_picture(
    curves: Sequence[tuple[str, BetaMixture]],
    title: str,
    name: str,
    marks: Sequence[float] = (),
    first_is_main: bool = False,
) -> Picture:
    """A labelled curve for each mixture, and an upright line up to the first one at each mark.

    If the `first_is_main`, the others are only there for comparison, and may be cut off.
    """
    for _, mixture in curves:
        mixture.check_size()  # now, while the question's line is known

    def draw() -> str:
        lines = []
        for label, mixture in curves:
            x = mixture.points()
            lines.append(Series(label, x, _density(mixture, x)))
        # A density may be unbounded at 0 or 1.
        top = 1.08 * max(_height(mixture) for _, mixture in curves)
        heights = _density(curves[0][1], np.array(marks, dtype=float))
        lines += [Series("", [x, x], [0, y], guide=True) for x, y in zip(marks, heights, strict=True)]
        return plot_svg(
            lines, title, name, "density", _span(curves[0][1]) if first_is_main else (0, 1), (0, top)
        )

    return Picture(draw, f"density curves of {title}")


def _density(mixture: BetaMixture, x: Floats) -> Floats:
    return np.asarray(np.exp(mixture.log_density(x).clip(max=100)))  # higher is off the picture anyway


def _height(mixture: BetaMixture) -> float:
    x, margin = mixture.points(), min(0.01, math.sqrt(mixture.variance))
    return float(_density(mixture, x.clip(margin, 1 - margin)).max()) or 1.0


def _span(mixture: BetaMixture) -> tuple[float, float]:
    """0 to 1, unless the curve would be a mere spike there."""
    reach = 8 * math.sqrt(mixture.variance)
    if not 0 < reach < 0.04:
        return 0, 1
    return max(mixture.mean - reach, 0), min(mixture.mean + reach, 1)
