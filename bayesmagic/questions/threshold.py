"""`solve … for decide`: the probability or the utility at which the best choice changes.

An expected utility is only piecewise smooth in one entry, since later choices change with it. So the entry
is scanned, and each step over which the answer changes is halved until its ends meet.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import short
from bayesmagic.common.progress import progress
from bayesmagic.compiler.events import resolve_in_table
from bayesmagic.compiler.utilities import head_parts
from bayesmagic.errors import QuestionError, at
from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.language import syntax as s
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions import decide
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import diagram_context, measure_in, problem_under
from bayesmagic.questions.shared.keys import NumberKey
from bayesmagic.questions.shared.query import resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.solve import entry_named, unknown_at
from bayesmagic.render.document import Block, Grid, Line, Note, muted, strong
from bayesmagic.render.labels import states_text
from bayesmagic.render.math import Equals, FinalFigure, Numeral, Phrase
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_CHANGES = 8
_NO_ROW = -1
# The ends are left out: there, evidence may be impossible, and options that differ elsewhere tie.
_TAIL = 10.0 ** np.arange(-12, -2)
_PROBABILITIES = [*_TAIL, *np.linspace(0, 1, 41)[1:-1], *(1 - _TAIL[:2:-1])]
_STEPS = [*np.linspace(0, 2, 21)[1:], *(2 * 3.0 ** np.arange(1, 16))]  # in units of the largest utility


class _Entry(NamedTuple):
    """The table entry that moves, with a parameter x. `now` and `scan` are values of x."""

    text: str
    now: float
    scan: list[float]
    engine_at: Callable[[float], Engine]  # the model at x
    entry_at: Callable[[float], float]  # the entry at x
    scale: float  # what a difference in it is measured against; 0 if that is the parameter itself


class _Change(NamedTuple):
    at: float
    below: str
    above: str


@dataclass(frozen=True, eq=False)
class Threshold(Result):
    entry: str
    now: float
    changes: tuple[_Change, ...]
    event: str  # what happens at a change
    is_probability: bool

    @property
    def number(self) -> float | None:
        """The change that is nearest to the entry as it is."""
        return min((change.at for change in self.changes), key=lambda x: abs(x - self.now), default=None)

    def key(self) -> NumberKey | None:
        return None if self.number is None else NumberKey(self.number, self.is_probability)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(list(self.changes), columns=[self.entry, "below", "above"])

    def page(self) -> Page:
        entry = Phrase(self.entry)
        now = Note(f"The model has {short(self.now)}.")
        if self.number is None:
            return Page([Line([strong("No value"), " of ", entry, f" is one where {self.event}."]), now])
        blocks: list[Block] = [
            Line(
                [Equals([entry, FinalFigure(Numeral(short(self.number)))]), muted(f" is where {self.event}")]
            ),
            Grid(["at", "below it", "above it"], [[short(at), *sides] for at, *sides in self.changes]),
            now,
        ]
        if len(self.changes) == _MOST_CHANGES:
            blocks.append(Note(f"Only the {_MOST_CHANGES} nearest changes were looked for."))
        return Page(blocks)


def answer(statement: s.SolveDecision, context: Context) -> Threshold:
    question = statement.question
    measure = measure_in(question, context.model) if isinstance(question, s.Moment) else None
    if isinstance(question, s.Moment) and measure is None:
        hint = "write `solve P(…) for P(…) = 0.5`, `for E[utility] = 50` or `for decide`"
        raise QuestionError("`solve` cannot aim at this moment", question.span, hint)
    context = diagram_context(context, "solve … for decide")
    problem = problem_under(question.given, context)
    with at(statement.entry.span):
        if isinstance(statement.entry, s.UtilityHead):
            entry = _utility_entry(statement.entry, problem.diagram)
        else:
            entry = _probability_entry(statement.entry, problem.diagram, context)

    def problem_at(x: float) -> DecisionProblem:
        return DecisionProblem(entry.engine_at(x), problem.given)

    if isinstance(question, s.Decide):
        d = decide.answer(question, context).decisions[0]
        event = f"the best {name_text(problem.diagram.names[d])} changes"
        changes = _changes(
            entry, lambda x: _choices(problem_at(x), d), partial(_options_that_differ, problem, d)
        )
    else:
        assert measure and statement.value
        wanted, mean = float(statement.value.value), measure.mean
        event = f"{measure.phrase(problem.diagram, problem.given).text} reaches {statement.value.text}"
        changes = _changes(entry, lambda x: np.array([int(mean(problem_at(x)) >= wanted)]), _less_or_more)
    nearest = tuple(sorted(islice(changes, _MOST_CHANGES)))
    return Threshold(entry.text, entry.entry_at(entry.now), nearest, event, not entry.scale)


def _choices(problem: DecisionProblem, decision: int) -> Ints:
    """The best option in each row of its policy."""
    best = problem.strategy.policies[decision].best.argmax(axis=-1)
    return np.where(problem.possible_rows(decision), best, _NO_ROW).ravel()


def _options_that_differ(
    problem: DecisionProblem, decision: int, below: Ints, above: Ints
) -> tuple[str, str]:
    """The options in the first row that differs."""
    diagram, policy = problem.diagram, problem.strategy.policies[decision]
    row = int(_differences(below, above)[0])
    states = np.unravel_index(row, policy.values.shape[:-1]) if policy.given else ()
    case = f" if {states_text(diagram, policy.given, list(map(int, states)))}" if policy.given else ""
    options = diagram.variables[decision].states
    return options[below[row]] + case, options[above[row]] + case


def _less_or_more(below: Ints, above: Ints) -> tuple[str, str]:
    return ("less", "more") if above[0] else ("more", "less")


def _differences(first: Ints, second: Ints) -> Ints:
    return np.flatnonzero((first != second) & (first != _NO_ROW) & (second != _NO_ROW))


def _changes(
    entry: _Entry, answer_at: Callable[[float], Ints], sides: Callable[[Ints, Ints], tuple[str, str]]
) -> Iterator[_Change]:
    """Where the answer changes, by bisection within each step of the scan, the nearest steps first."""
    answers = {}
    with progress("moving the entry", len(entry.scan)) as advance:
        for x in entry.scan:
            answers[x] = answer_at(x)
            advance(1)
    for low, end in sorted(pairwise(entry.scan), key=lambda step: min(abs(x - entry.now) for x in step)):
        while len(_differences(answers[low], answers[end])):
            high = end
            while high - low > 1e-13 * max(abs(low), abs(high), entry.scale):
                middle = (low + high) / 2
                answers[middle] = answer_at(middle)
                if len(_differences(answers[low], answers[middle])):
                    high = middle
                else:
                    low = middle
            if len(_differences(answers[low], answers[high])):
                # The last digits are those of the margin within which options tie.
                x = entry.entry_at(high)
                places = 10 - math.floor(math.log10(max(abs(x), entry.scale, 1e-300)))
                yield _Change(round(x, places) + 0.0, *sides(answers[low], answers[high]))
            low = high


def _probability_entry(named: s.Probability, diagram: BayesianNetwork, context: Context) -> _Entry:
    query = resolve(named, context)
    if chosen := [diagram.names[v] for v in query.variables if v in diagram.decisions]:
        raise QuestionError(f"{name_text(chosen[0])} is a decision, so it has no probabilities")
    unknown = unknown_at(context.engine, *entry_named(diagram, query))
    parameter = unknown.parameter

    def engine_at(x: float) -> Engine:
        return unknown.engine.with_cpds({parameter.variable: parameter.cpd_at(x)})

    scan = sorted({*map(float, _PROBABILITIES), min(max(parameter.value, 1e-12), 1 - 1e-9)})
    return _Entry(unknown.entry.text, parameter.value, scan, engine_at, unknown.entry_at, 0.0)


def _utility_entry(head: s.UtilityHead, diagram: BayesianNetwork) -> _Entry:
    events = {v: resolve_in_table(diagram, part) for v, part in head_parts(diagram, head)}
    tables = [
        i
        for i, its in enumerate(diagram.utilities)
        if set(its.parents) == set(events)
        and its.is_loss == head.is_loss
        and (head.name is None or head.name.text.casefold() == (its.name or "").casefold())
    ]
    tables = [i for i in tables if diagram.utilities[i].name is None] or tables
    if len(tables) != 1 or any(len(event.states) != 1 for event in events.values()):
        some = diagram.utilities[tables[0] if tables else 0]
        example = some.entry_text(diagram.variables, [0] * len(some.parents))
        raise QuestionError(
            f"{head.span.typed} is not one entry of one table", hint=f"name one, such as {example}"
        )
    utility = diagram.utilities[tables[0]]
    index = tuple(min(events[p].states) for p in utility.parents)

    def engine_at(x: float) -> Engine:
        return Engine(diagram.with_utilities({tables[0]: utility.with_entry(index, x)}))

    now = float(utility.values[index])
    scale = max(float(np.abs(its.values).max()) for its in diagram.utilities) or 1.0
    scan = sorted({now, *(now + sign * scale * float(step) for step in _STEPS for sign in (-1, 1))})
    return _Entry(utility.entry_text(diagram.variables, index), now, scan, engine_at, float, scale)
