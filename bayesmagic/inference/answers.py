"""What the engine's methods return, where that is more than one array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.errors import Unidentified


class Posteriors:
    """Every variable's posterior: `posteriors[v]` is `flat[starts[v] : starts[v + 1]]`.

    From `settled_marginals`, what the data does not settle is NaN, and `unsettled` says why.
    """

    __slots__ = ("flat", "log_evidence", "starts", "unsettled")

    def __init__(self, flat: Floats, starts: Sequence[int], log_evidence: float) -> None:
        self.flat = flat
        self.starts = starts
        self.log_evidence = log_evidence
        self.unsettled: dict[int, Unidentified] = {}

    def get(self, variable: int) -> Floats | None:
        return None if variable in self.unsettled else self[variable]

    def __getitem__(self, variable: int) -> Floats:
        return self.flat[self.starts[variable] : self.starts[variable + 1]]


class Gradients(NamedTuple):
    probability: float
    by_parameter: dict[int, list[Floats]]  # for each discrete variable, shaped as its CPD's `parameters`


class Draws(NamedTuple):
    codes: Ints  # (variables, rows): MISSING for a variable without states
    numbers: dict[int, Floats]  # (rows,) for each continuous variable
