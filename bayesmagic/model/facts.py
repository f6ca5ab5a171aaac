"""Stated probabilities of events, such as P(A or B) = 0.8, which need not settle a whole joint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Ints, Mask
from bayesmagic.common.numbers import lossless
from bayesmagic.model.cpd.base import Fractions
from bayesmagic.model.evidence import Event, holds
from bayesmagic.model.notation import event_text
from bayesmagic.model.variables import Variable

MAX_FACT_VARIABLES = 10
MAX_FACTS = 100


def every_row(variables: Sequence[Variable]) -> Ints:
    """(variables, rows): each combination of their states."""
    return np.indices([len(variable.states) for variable in variables]).reshape(len(variables), -1)


@dataclass(frozen=True)
class Fact:
    """P(event | given) = value."""

    event: Event
    given: Event | None
    value: Fraction

    def rows_given(self, codes: Ints) -> Mask:
        return holds(self.given, codes.__getitem__) if self.given else np.ones(codes.shape[1], dtype=bool)

    def coefficients(self, codes: Ints) -> Fractions:
        """(rows,): c such that the fact is Σ c P(row) = 0, that is, P(event, given) − value P(given) = 0."""
        inside = np.where(holds(self.event, codes.__getitem__), 1 - self.value, -self.value)  # type: ignore[call-overload]
        return np.asarray(np.where(self.rows_given(codes), inside, 0))

    def sides(self, variables: Sequence[Variable]) -> tuple[str, str]:
        """What stands before the bar and after it, as typed."""
        return event_text(self.event, variables), event_text(self.given, variables) if self.given else ""

    def text(self, variables: Sequence[Variable]) -> str:
        return f"P({' | '.join(filter(None, self.sides(variables)))}) = {lossless(self.value)}"
