"""The subscript that puts a variable at a step: `Rain[3]`, `Rain[t-1]`, `Rain[1..5]`, `Rain[∞]`."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

# In the one spelling that the parser gives each subscript.
_SUBSCRIPTED = re.compile(
    r"(?P<name>[^\W\d][\w.]*+(?:-[\w.]++)*+)\[(?:"
    r"(?P<step>-?[0-9]{1,18})(?:\.\.(?P<last>[0-9]{1,18}|t))?|t(?P<shift>[-+][0-9]{1,18})?|(?P<limit>∞))\]"
)


class Subscripted(NamedTuple):
    name: str
    kind: Literal["step", "relative", "range", "so_far", "limit"]  # [3], [t-1], [1..5], [1..t], [∞]
    step: int = 0  # the first of a range; if relative, what is added to t
    last: int = 0  # of a range, or the step itself


def subscripted(text: str) -> Subscripted | None:
    match = _SUBSCRIPTED.fullmatch(text) if text.endswith("]") else None
    if match is None:
        return None
    name = match["name"]
    if match["limit"]:
        return Subscripted(name, "limit")
    if match["step"] is None:
        return Subscripted(name, "relative", int(match["shift"] or 0))
    step = int(match["step"])
    if match["last"] == "t":
        return Subscripted(name, "so_far", step, step)
    return Subscripted(name, "range" if match["last"] else "step", step, int(match["last"] or step))


def subscripted_in(text: str) -> list[Subscripted]:
    """Each one in a word that may be a whole formula, as `A[1]+B[1]` is."""
    return [found for match in _SUBSCRIPTED.finditer(text) if (found := subscripted(match[0]))]


def at_step(name: str, step: int) -> str:
    return f"{name}[{step}]"


def at_lag(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else f"{name}[t]"


def step_hint(text: str) -> str | None:
    """For a step of time as books write it: X_t, X_t+1 or X_{t-1}."""
    if re.search(r"_\{?t\b", text):
        return "a step of time takes square brackets: X[0], X[t] and X[t-1]"
    if re.search(r"\[t-\d+\]$", text):
        return "a name at a step has no quotes, and so no spaces: Wet_day[t-1]"
    return None
