"""The answer key of an interval, or of a probability's bounds: `0.39 to 0.86`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Expect
from bayesmagic.questions.shared.keys import AnswerKey, Check, NumberKey


@dataclass(frozen=True)
class IntervalKey(AnswerKey):
    low: float
    high: float

    @property
    def _ends(self) -> tuple[NumberKey, NumberKey]:
        return NumberKey(self.low), NumberKey(self.high)

    def check(self, statement: Expect) -> Check:
        """Each end is checked as a number is."""
        if statement.ends is None:
            raise QuestionError(
                f"this answer runs from {self.low:.4g} to {self.high:.4g}, and is not one value",
                statement.value_span,
                "check both ends, as in `is 0.39 to 0.86`",
            )
        pairs = zip(self._ends, statement.ends, strict=True)
        low, high = (key.check(statement._replace(number=end)) for key, end in pairs)
        return Check(low.holds and high.holds, f"{low.actual} to {high.actual}")

    @property
    def placeholder(self) -> str:
        return "both ends, with “to” between them"

    def accepts(self, typed: str) -> bool | None:
        ends = re.split(r"\s+to\s+", typed, flags=re.IGNORECASE)
        marks = [key.accepts(end) for key, end in zip(self._ends, ends, strict=False)]
        return None if len(ends) != 2 or None in marks else all(marks)
