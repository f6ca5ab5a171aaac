"""`solve`: the value of one table entry that gives a wanted answer, or the answers within reach."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.errors import QuestionError, at
from bayesmagic.language.syntax import Probability, Solve
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.asking import Context
from bayesmagic.questions.curve import Curve, Entry, curve
from bayesmagic.questions.query import question_text, resolve

if TYPE_CHECKING:
    import pandas as pd

_CLOSE = 1e-11  # relative: answers this near are the same but for rounding
_SCAN = np.linspace(0, 1, 4097)


@dataclass(frozen=True, eq=False)
class Solution:
    entry: Entry
    question: str
    wanted: float
    curve: Curve
    reach: tuple[float, float]  # the least and greatest answer
    reached_at: tuple[float, float]  # the entry's values there
    number: float | None  # None if the wanted answer is out of reach

    @property
    def flat(self) -> bool:
        """Whether the entry has no effect on the answer."""
        return self.reach[1] - self.reach[0] <= _CLOSE * self.reach[1]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        row = {"now": self.entry.value, "solution": self.number}
        row |= {"lowest answer": self.reach[0], "highest answer": self.reach[1]}
        return pd.DataFrame([row], index=pd.Index([self.entry.text], name="entry"))


def answer(statement: Solve, context: Context) -> Solution:
    network = context.network("solve")
    network.require_tables()
    with at(statement.entry.span):
        entry = _entry(statement.entry, context, network)
    with at(statement.question.span):
        asked = resolve(statement.question, context)
        event = asked.one_event()
    wanted = statement.value
    if not 0 <= wanted.value <= 1:
        hint = f"did you mean {wanted.text}%?" if 1 < wanted.value <= 100 and "%" not in wanted.text else None
        raise QuestionError(
            f"a probability lies between 0 and 1, and {wanted.text} does not", wanted.span, hint
        )
    return solve(entry, event, asked.evidence, float(wanted.value), asked.text)


def solve(entry: Entry, event: Event, evidence: Evidence, wanted: float, question: str = "") -> Solution:
    line = curve(entry, event, evidence)
    # One quotient is monotonic. A belief mixes several, and their sum may turn.
    points = _SCAN if len(line.quotients) > 1 else np.array([0.0, 1.0])
    answers = line.at(points)
    ends = [int(answers.argmin()), int(answers.argmax())]
    low, high = answers[ends].tolist()
    number: float | None
    if not low * (1 - _CLOSE) <= wanted <= high * (1 + _CLOSE):
        number = None
    elif high - low <= _CLOSE * high:
        number = entry.value
    elif not low < wanted < high:
        number = float(points[ends[wanted >= high]])
    elif len(line.quotients) == 1:
        top, bottom = line.quotients[0].top, line.quotients[0].bottom
        short, over = wanted * bottom[0] - top[0], top[1] - wanted * bottom[1]
        number = min(max(short / (short + over), 0.0), 1.0)
    else:
        number = _bisect(line, wanted, entry.value)
    first, last = points[ends].tolist()
    return Solution(entry, question, wanted, line, (low, high), (first, last), number)


def _bisect(line: Curve, wanted: float, now: float) -> float:
    """The crossing nearest to the entry's present value."""
    above = line.at(_SCAN) > wanted
    crossings = np.flatnonzero(above[:-1] != above[1:])
    i = crossings[np.abs(_SCAN[crossings] - now).argmin()]
    left, right = float(_SCAN[i]), float(_SCAN[i + 1])
    while left < (middle := (left + right) / 2) < right:
        left, right = (middle, right) if (line.at([middle])[0] > wanted) == above[i] else (left, middle)
    return middle


def _entry(statement: Probability, context: Context, network: BayesianNetwork) -> Entry:
    asked = resolve(statement, context)
    own, given = Evidence().also(asked.one_event()), asked.evidence
    if own.events or len(own.observed) != 1:
        raise QuestionError(
            f"`solve` changes one entry of one table, and {asked.text} is not an entry",
            hint="name one state of one variable, with a state for each of its parents after the bar",
        )
    ((v, state),) = own.observed.items()
    parents = network.parents[v]
    entry = Entry(network, v, (*(given.observed.get(p, 0) for p in parents), state))
    if set(given.observed) != set(parents) or len(given.terms()) != len(parents):
        table = question_text(network.names[v], ", ".join(network.names[p] for p in parents))
        raise QuestionError(
            f"`solve` changes one entry of one table, and {asked.text} is not an entry of {table}",
            hint=f"name an entry, such as {entry.text}",
        )
    if network.sizes[v] < 2:
        raise QuestionError(f"{network.names[v]} has one state, so {entry.text} can only be 1")
    return entry
