"""`P(…)` where many joint distributions fit the facts: its number if they all agree, or else its bounds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesmagic.common.numbers import number
from bayesmagic.inference import Bounds
from bayesmagic.questions.shared.interval_key import IntervalKey
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey
from bayesmagic.questions.shared.query import Query
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line, Note, strong
from bayesmagic.render.figures import final_figure
from bayesmagic.render.math import Equals
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class BoundedProbability(Result):
    query: Query
    bounds: Bounds

    @property
    def number(self) -> float | None:
        return float(self.bounds.low) if self.bounds.settled else None

    def key(self) -> AnswerKey:
        low, high, _ = self.bounds
        return (
            NumberKey(float(low), is_probability=True)
            if low == high
            else IntervalKey(float(low), float(high))
        )

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(
            {"low": float(self.bounds.low), "high": float(self.bounds.high)}, [self.query.text]
        )

    def page(self) -> Page:
        low, high, _ = self.bounds
        if low == high:
            return Page([Line(Equals([self.query.question, final_figure(low)]))], framed=False)
        line = Line([self.query.question, " is from ", strong(number(low)), " to ", strong(number(high))])
        return Page(
            [line, Note("The facts do not settle it, and these bounds are the tightest.")], framed=False
        )


def bounded(query: Query) -> BoundedProbability:
    return BoundedProbability(query, query.engine.bounds(query.one_event(), query.evidence))
