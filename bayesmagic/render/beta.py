"""Beta distributions, by name and as curves."""

from __future__ import annotations

from bayesmagic.common.numbers import short
from bayesmagic.model.beta import BetaMixture

_MOST_NAMED = 4  # components of a mixture


def count_text(count: float) -> str:
    """With no comma between thousands, which would read as a further number."""
    return short(count).replace(",", "")


def beta_text(a: float, b: float) -> str:
    return f"Beta({count_text(a)}, {count_text(b)})"


def mixture_text(mixture: BetaMixture) -> str:
    """`Beta(9, 5)`, or `0.8 Beta(9, 5) + 0.2 Beta(57, 53)`."""
    names = list(map(beta_text, mixture.a[:_MOST_NAMED].tolist(), mixture.b[:_MOST_NAMED].tolist()))
    if len(names) > 1:
        names = [f"{short(weight)} {name}" for weight, name in zip(mixture.weights, names, strict=False)]
    if more := len(mixture.weights) - len(names):
        names.append(f"{more:,} more")
    cut = f", cut to lie between {short(mixture.low)} and {short(mixture.high)}" if mixture.is_cut else ""
    return " + ".join(names) + cut
