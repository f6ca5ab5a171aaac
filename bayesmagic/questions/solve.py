"""`solve`: the value of one table entry that gives a wanted answer, or the answers within reach."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import listing
from bayesmagic.errors import QuestionError, at
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Solve
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import check_no_policy_involved
from bayesmagic.questions.shared.keys import NumberKey
from bayesmagic.questions.shared.query import Query, resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.sensitivity_function import (
    Parameter,
    SensitivityFunction,
    sensitivity_function,
)
from bayesmagic.render.cpds import discrete_view_of
from bayesmagic.render.document import Block, Inline, Line, Note, abridged, muted, strong
from bayesmagic.render.figures import final_figure
from bayesmagic.render.labels import condition_text
from bayesmagic.render.math import Equals, Math, Multiple, Numeral, Prob, Quotient, Sum, Symbol, added
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_CLOSE = 1e-11  # relative: answers this near are the same but for rounding
_SCAN = np.linspace(0, 1, 4097)
_X = Symbol("x")


@dataclass(frozen=True, eq=False)
class Unknown:
    """An entry of a table, and the parameter x that sets it.

    In a table, x is the entry itself. In a large noisy-MAX it is one cause's strength, and the entry, which
    also owes something to the leak, is linear in x.
    """

    engine: Engine  # of the network that holds the parameter
    entry: Prob
    parameter: Parameter
    ends: tuple[float, float] = (0, 1)  # the entry where x is 0, and where it is 1

    def entry_at(self, x: float) -> float:
        return self.ends[0] * (1 - x) + self.ends[1] * x


@dataclass(frozen=True, eq=False)
class Solution(Result):
    unknown: Unknown
    question: Prob
    wanted: float
    function: SensitivityFunction
    reach: tuple[float, float]  # the least and greatest answer
    reached_at: tuple[float, float]  # x there
    x: float | None  # None if the wanted answer is out of reach

    @property
    def number(self) -> float | None:
        return None if self.x is None else self.unknown.entry_at(self.x)

    @property
    def flat(self) -> bool:
        """Whether the entry has no effect on the answer."""
        return self.reach[1] - self.reach[0] <= _CLOSE * self.reach[1]

    def key(self) -> NumberKey | None:
        return None if self.number is None else NumberKey(self.number, is_probability=True)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        unknown = self.unknown
        row = {"now": unknown.entry_at(unknown.parameter.value), "solution": self.number}
        row |= {"lowest answer": self.reach[0], "highest answer": self.reach[1]}
        return pd.DataFrame([row], index=pd.Index([unknown.entry.text], name="entry"))

    def page(self) -> Page:
        entry, wanted = self.unknown.entry, Numeral(short(self.wanted, 12))
        gives: list[Inline] = [" gives ", Equals([self.question, wanted])]
        verdict = Line([strong("No value" if self.x is None else "Every value"), " of ", entry, *gives, "."])
        if self.flat:
            stays = f"The answer does not depend on that entry: it stays at {number(self.reach[1])}."
            return Page([verdict, Line(stays)])

        (low, high), (at_low, at_high) = self.reach, self.reached_at
        reach = f"from {number(low)} (at x = {short(at_low)}) to {number(high)} (at x = {short(at_high)})"
        blocks: list[Block]
        if self.x is None:
            blocks = [verdict, *self._equations(), Line(f"and its reachable range is {reach}.")]
        else:
            blocks = [
                Line([Equals([entry, final_figure(self.unknown.entry_at(self.x))]), muted(gives)]),
                *self._equations(),
                Line(["and that is ", wanted, " when ", Equals([_X, Numeral(number(self.x))]), "."]),
                *self._row_note(self.x),
                Note([self.question, f" can go {reach}."]),
            ]
        now = self.unknown.parameter.value
        gives_now = number(self.function.at([now])[0])
        return Page([*blocks, Note(f"The model has x = {short(now)}, which gives {gives_now}.")])

    def _equations(self) -> Iterator[Block]:
        unknown = self.unknown
        naming: list[Inline] = ["Write x for ", unknown.entry]
        if unknown.parameter.table.kind != "table":
            naming = [
                f"Write x for the {unknown.parameter.text}, so that this entry is ",
                _line(unknown.ends, 1),
            ]
        ratio, *others = self.function.ratios
        if others:
            yield Line([*naming, ". Under a belief, ", self.question, " is a sum of ratios in x,"])
            return
        if math.isclose(*ratio.bottom, rel_tol=1e-12):
            side = _line(ratio.top, 1 / ratio.bottom[0])
        else:
            scale = math.exp(ratio.log_scale) if abs(ratio.log_scale) < 600 else 1.0
            side = Quotient(_line(ratio.top, scale), _line(ratio.bottom, scale))
        yield Line([*naming, ". Then"])
        yield Line(Equals([self.question, side]), 1)

    def _row_note(self, x: float) -> Iterator[Block]:
        parameter = self.unknown.parameter
        states = parameter.network.variables[parameter.variable].states
        if len(states) > 2:
            row = [f"{state} {short(p)}" for state, p in zip(states, parameter.row_at(x), strict=True)]
            yield Note(f"The rest of its row keeps its proportions: {listing(row)}.")


def _line(ends: tuple[float, float], scale: float) -> Math:
    """The linear function with these values at 0 and 1, as the law of total probability writes it."""
    at_0, at_1 = (end * scale for end in ends)
    if math.isclose(*ends, rel_tol=1e-12):
        return Numeral(short(at_0))
    parts: list[tuple[float, Math]] = [(at_1, _X), (at_0, Sum([Numeral("1"), _X], ["−"]))]
    return added(
        of if short(size) == "1" else Multiple(Numeral(short(size)), of) for size, of in parts if size
    )


def answer(statement: Solve, context: Context) -> Solution:
    network = context.network("solve")
    network.require_tables()
    if network.decisions:
        queries = [resolve(part, context) for part in (statement.entry, statement.question)]
        named = [*queries[0].variables, *queries[1].variables, *queries[1].evidence.variables]
        check_no_policy_involved(network, named, queries[1].evidence, "solve P(…) for decide")
        context = replace(context, engine=context.engine.at_random)
        network = context.network("solve")
    with at(statement.entry.span):
        entry = entry_named(network, resolve(statement.entry, context))
    with at(statement.question.span):
        query = resolve(statement.question, context)
        query.one_event()
        engine = context.engine.from_tables(query.variables, query.evidence, "solve")
    with at(statement.entry.span):
        unknown = unknown_at(engine, *entry)
    wanted = statement.value
    if not 0 <= wanted.value <= 1:
        hint = f"did you mean {wanted.text}%?" if 1 < wanted.value <= 100 and "%" not in wanted.text else None
        raise QuestionError(
            f"a probability lies between 0 and 1, and {wanted.text} does not", wanted.span, hint
        )
    return solve(unknown, query, float(wanted.value))


def solve(unknown: Unknown, query: Query, wanted: float) -> Solution:
    """The root of (t₀ (1 − x) + t₁ x) / (b₀ (1 − x) + b₁ x) = w is (w b₀ − t₀) / (w b₀ − t₀ + t₁ − w b₁)."""
    function = sensitivity_function(unknown.engine, unknown.parameter, query.one_event(), query.evidence)
    # One ratio is monotonic. A belief mixes several, and their sum may turn.
    points = _SCAN if len(function.ratios) > 1 else np.array([0.0, 1.0])
    answers = function.at(points)
    extremes = [int(answers.argmin()), int(answers.argmax())]
    (low, high), (at_low, at_high) = answers[extremes].tolist(), points[extremes].tolist()
    x: float | None
    if not low * (1 - _CLOSE) <= wanted <= high * (1 + _CLOSE):
        x = None
    elif high - low <= _CLOSE * high:
        x = unknown.parameter.value
    elif not low < wanted < high:
        x = at_high if wanted >= high else at_low
    elif len(function.ratios) == 1:
        top, bottom = function.ratios[0].top, function.ratios[0].bottom
        shortfall, excess = wanted * bottom[0] - top[0], top[1] - wanted * bottom[1]
        x = min(max(shortfall / (shortfall + excess), 0.0), 1.0)
    else:
        x = _bisect(function, wanted, unknown.parameter.value)
    return Solution(unknown, query.question, wanted, function, (low, high), (at_low, at_high), x)


def _bisect(function: SensitivityFunction, wanted: float, now: float) -> float:
    """The crossing nearest to the parameter's present value."""
    above = function.at(_SCAN) > wanted
    crossings = np.flatnonzero(above[:-1] != above[1:])
    i = crossings[np.abs(_SCAN[crossings] - now).argmin()]
    left, right = float(_SCAN[i]), float(_SCAN[i + 1])
    while left < (middle := (left + right) / 2) < right:
        if (function.at([middle])[0] > wanted) == above[i]:
            left = middle
        else:
            right = middle
    return middle


def unknown_at(engine: Engine, v: int, index: tuple[int, ...]) -> Unknown:
    """For a network's engine, and an entry of one variable's full table."""
    network = engine.model
    assert isinstance(network, BayesianNetwork)
    cpd, entry = network.table(v), _entry_name(network, v, index)
    if discrete_view_of(network, v).is_large:
        parameter = _parameter_behind(network, v, index)
        row = [np.array(state) for state in index[:-1]]
        at_0, at_1 = (float(parameter.cpd_at(x).probabilities(row)[index[-1]]) for x in (0, 1))
        return Unknown(engine, entry, parameter, (at_0, at_1))
    if (table := TabularCPD.of(cpd)) is not cpd:  # so that one row can change alone
        engine, network = engine.with_cpds({v: table}), network.with_cpds({v: table})
    return Unknown(engine, entry, Parameter(network, v, 0, index))


def _parameter_behind(network: BayesianNetwork, v: int, index: tuple[int, ...]) -> Parameter:
    """The strength of the one cause that is present in this row or, if none is, the leak."""
    links, leaks = [], []
    for position, table in enumerate(network.table(v).parameters):
        row = tuple(index[place] for place in table.given)
        parameter = Parameter(network, v, position, (*row, index[-1]))
        if table.kind == "leak":
            leaks.append(parameter)
        elif table.free is None or table.free[row]:
            links.append(parameter)
    acting = links or leaks
    if len(acting) != 1:
        hint = "name a row in which one cause alone is present, or none"
        raise QuestionError(
            f"{network.names[v]} follows a rule with a long table, so no entry changes alone",
            hint=hint if acting else "solve for an entry of one of its parents",
        )
    return acting[0]


def entry_named(network: BayesianNetwork, query: Query) -> tuple[int, tuple[int, ...]]:
    """The variable and the place in its table that a `P(…)` names."""
    own, given = Evidence().also(query.one_event()), query.evidence
    refusal = f"`solve` changes one entry of one table, and {abridged(query.text)} is not an entry"
    if own.events or len(own.observed) != 1:
        raise QuestionError(
            refusal, hint="name one state of one variable, with a state for each of its parents after the bar"
        )
    ((v, state),) = own.observed.items()
    network.table(v)  # for its mistake, if the variable is drawn at a rate
    parents = network.parents[v]
    index = (*(given.observed.get(p, 0) for p in parents), state)
    name = abridged(_entry_name(network, v, index).text)
    if set(given.observed) != set(parents) or len(given.terms()) != len(parents):
        hint = f"name an entry, such as {name}"
        if discrete_view_of(network, v).is_large:
            hint = "give a state for every parent, with one cause alone present"
        table = Prob(network.names[v], listing([network.names[p] for p in parents]))
        raise QuestionError(f"{refusal} of {table.text}", hint=hint)
    if network.sizes[v] < 2:
        raise QuestionError(f"{network.names[v]} has one state, so {name} can only be 1")
    return v, index


def _entry_name(network: BayesianNetwork, v: int, index: tuple[int, ...]) -> Prob:
    given = condition_text(network, network.parents[v], index[:-1])
    return Prob(event_text(state_is(v, index[-1]), network.variables), given)
