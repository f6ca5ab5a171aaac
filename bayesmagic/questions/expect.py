"""`expect QUESTION is VALUE`: a check that fails the cell."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from bayesmagic.common.names import name_text, state_text, truth
from bayesmagic.common.wording import listing
from bayesmagic.errors import ExpectationFailed, QuestionError
from bayesmagic.language.syntax import Bare, Expect, Number, Probability
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions import asking
from bayesmagic.questions.asking import Context, typed
from bayesmagic.questions.probability import number_of

_RELATIVE = Fraction(1, 10**9)
_NOISE = Fraction(1, 10**12)  # keeps an inclusive margin inclusive in floats


@dataclass(frozen=True)
class Held:
    question: str
    expected: str
    number: float | None = None
    truth: bool = True


def close_enough(value: float, wanted: Number, within: Number | None = None) -> bool:
    """A decimal holds within half a unit of its last digit, and an exact number to a relative 1e-9."""
    if within is not None:
        margin = within.value
    else:
        margin = _RELATIVE * abs(wanted.value) if wanted.unit is None else wanted.unit / 2
    slack = _NOISE * max(abs(wanted.value), margin)
    return math.isfinite(value) and abs(Fraction(value) - wanted.value) <= margin + slack


def answer(statement: Expect, context: Context) -> Held:
    question, expected = typed(statement.question.span), typed(statement.value_span)
    if statement.within is not None:
        if statement.within.value < 0:
            raise QuestionError("a margin cannot be negative", statement.within.span)
        expected += f" within {statement.within.text}"
    number = None
    if isinstance(statement.question, Probability):
        number = number_of(statement.question, context)
        holds, found = _number(statement, number)
    else:
        data = asking.answer(statement.question, context)
        if getattr(data, "truth", None) is not None:
            holds, found = _truth(statement, data.truth)
        elif getattr(data, "states", None) is not None:
            holds, found = _states(statement, data, context)
        elif (number := getattr(data, "number", None)) is not None:
            holds, found = _number(statement, number)
        else:
            raise QuestionError(
                f"{question} has no single value to check",
                statement.question.span,
                "`expect` takes one probability, arithmetic, `solve`, `classify`, `map` or `independent`",
            )
    if not holds:
        raise ExpectationFailed(f"expected {expected}, but {question} is {found}", statement.value_span)
    return Held(question, expected, number)


def _number(statement: Expect, value: float) -> tuple[bool, str]:
    if statement.number is None:
        raise QuestionError(
            f"this answer is a number, and {typed(statement.value_span)} is not one",
            statement.value_span,
            "write it as in `is 0.25` or `is 1/4`; to check the most probable state, use `expect map …`",
        )
    return close_enough(value, statement.number, statement.within), f"{value:.12g}"


def _word(statement: Expect) -> str | None:
    """The value, if it is a single word."""
    if statement.within is not None:
        raise QuestionError("`within` is for numbers, and this answer is not one", statement.within.span)
    if len(statement.terms) == 1 and isinstance(statement.terms[0], Bare):
        return statement.terms[0].word.text
    return None if statement.terms else typed(statement.value_span)


def _truth(statement: Expect, found: bool) -> tuple[bool, str]:
    wanted = truth(_word(statement) or "")
    if wanted is None:
        raise QuestionError("this answer is yes or no", statement.value_span, "write `is yes` or `is no`")
    return wanted == found, "yes" if found else "no"


def _states(statement: Expect, data: Any, context: Context) -> tuple[bool, str]:
    model = context.model
    states: Mapping[str, str] = data.states
    found = {(v := model.index(name)): model.variables[v].find(state) for name, state in states.items()}
    wanted = _wanted_states(statement, found, context)
    holds = wanted.items() <= found.items() or (hasattr(data, "ties_with") and data.ties_with(wanted))
    if len(found) == 1:
        return holds, state_text(*states.values())
    pairs = [f"{name_text(model.names[v])} = {state_text(states[model.names[v]])}" for v in wanted]
    return holds, ", ".join(pairs)


def _wanted_states(statement: Expect, found: Mapping[int, int], context: Context) -> Mapping[int, int]:
    model, word = context.model, _word(statement)
    if word is not None and len(found) == 1:
        (v,) = found
        variable = model.variables[v]
        if variable.lookup(word) is not None or model.spellings.get(word) != v:
            return {v: variable.find(word)}
    wanted: Evidence = context.evidence(statement.terms)
    if wanted.events or not wanted.observed or not wanted.observed.keys() <= found.keys():
        raise QuestionError(
            f"this answer is one state for each of {listing([name_text(model.names[v]) for v in found])}",
            statement.value_span,
            "write them as in `is A = a, B = b`",
        )
    return wanted.observed
