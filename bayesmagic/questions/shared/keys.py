"""Answer keys: each form that a right answer can take, as `expect` checks it and as `quiz` marks it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

from bayesmagic.common.names import as_number, name_text, state_text, truth
from bayesmagic.common.numbers import try_number, without_commas
from bayesmagic.common.wording import listing
from bayesmagic.compiler.evidence import resolve_evidence
from bayesmagic.compiler.python_evidence import evidence_from
from bayesmagic.compiler.time.words import step_by_step
from bayesmagic.errors import BayesError, QuestionError
from bayesmagic.language.syntax import Bare, Do, Expect
from bayesmagic.model.network import CoreModel
from bayesmagic.render.labels import pair_text

_RELATIVE = Fraction(1, 10**9)  # how near an exact number must be
_NOISE = Fraction(1, 10**12)  # keeps an inclusive margin inclusive in floats
_NOISE_OF_ZERO = 1e-15
_ROUNDING_ERROR = 5e-4  # relative: what rounding each step to four digits can do to an answer
_NEAR = 0.02  # relative: a wrong number this near is called close, whatever its cause
_TRY_AGAIN = "Not right. Try again, or look at the working."


class Check(NamedTuple):
    holds: bool
    actual: str  # the answer, written as the expected value was


class AnswerKey(ABC):
    @abstractmethod
    def check(self, statement: Expect) -> Check:
        """Compares the value after `is`. A value of another form is a mistake."""

    @property
    @abstractmethod
    def placeholder(self) -> str:
        """The form that a student's answer takes, to follow "Type"."""

    @abstractmethod
    def accepts(self, typed: str) -> bool | None:
        """Whether a student's text is this answer. None if it does not have the form."""

    def is_exactly(self, typed: str) -> bool:
        """Whether the text is this answer with no rounding."""
        return bool(self.accepts(typed))

    def is_distinct_from(self, other: AnswerKey, typed: str) -> bool:
        """False if an accepted text is so rounded that it may as well stand for the other answer."""
        return True

    def advice(self, typed: str) -> str:
        """For an answer that has the form and is wrong. It must never give the right one away."""
        return _TRY_AGAIN


@dataclass(frozen=True)
class TypedNumber:
    """A number as a student types it."""

    value: float
    half_unit: float  # of a decimal's last digit; 0 for a fraction or a whole number
    is_percentage: bool

    @classmethod
    def read(cls, text: str) -> Self | None:
        """A decimal with a point or a comma, a fraction or a percentage."""
        text = without_commas(text.lstrip("=≈ "))
        parsed = try_number(text)
        if parsed is None:  # a number too small for a float is still an answer
            return cls(0.0, 0.0, False) if as_number(text) == 0 else None
        return cls(float(parsed.value), float(parsed.unit or 0) / 2, text.endswith("%"))

    def is_rounding_of(self, number: float) -> bool:
        return abs(self.value - number) <= self.half_unit + self._noise(number)

    def is_exactly(self, number: float) -> bool:
        return abs(self.value - number) <= self._noise(number)

    def is_within_rounding_error(self, number: float) -> bool:
        """Whether this is the number, exactly or with each step rounded to four digits."""
        margin = _ROUNDING_ERROR * min(abs(number), abs(1 - number)) if self.half_unit else 0
        return self.is_exactly(number) or abs(self.value - number) <= margin

    def has_digits_of(self, number: float, digits: int) -> bool:
        """Whether this rounds the number to that many significant digits, or more.

        They are the number's own digits: 1.0 has one digit of 0.952, and two of 0.996.
        """
        if not number or not math.isfinite(number) or not self.is_rounding_of(number):
            return False
        last_place = 10.0 ** (math.floor(math.log10(abs(number))) + 1 - digits)
        # 1.99 is 2, less the floats' error.
        is_long_enough = abs(self.value) >= 1.99 * 10 ** (digits - 1) * self.half_unit
        return is_long_enough and abs(self.value - number) <= last_place / 2 + self._noise(number)

    def _noise(self, number: float) -> float:
        return float(_RELATIVE) * abs(number) + (0 if self.value else _NOISE_OF_ZERO)


@dataclass(frozen=True)
class NumberKey(AnswerKey):
    value: float
    is_probability: bool = False

    def check(self, statement: Expect) -> Check:
        """A decimal holds within half a unit of its last digit, and an exact number to a relative 1e-9."""
        wanted = statement.number
        if wanted is None:
            raise QuestionError(
                f"this answer is a number, and {statement.value_span.typed} is not one",
                statement.value_span,
                "write it as in `is 0.25` or `is 1/4`; to check the most probable state, use `expect map …`",
            )
        if statement.within is not None:
            margin = statement.within.value
        elif wanted.unit is not None:
            margin = wanted.unit / 2
        else:
            margin = _RELATIVE * abs(wanted.value)
        margin += _NOISE * max(abs(wanted.value), margin)
        holds = math.isfinite(self.value) and abs(Fraction(self.value) - wanted.value) <= margin
        return Check(holds, f"{self.value:.12g}")

    @property
    def placeholder(self) -> str:
        return "a decimal, fraction or %"

    def accepts(self, typed: str) -> bool | None:
        attempt = TypedNumber.read(typed)
        if attempt is None:
            return None
        claims_certainty = self.is_probability and attempt.value == 1
        return attempt.is_within_rounding_error(self.value) or attempt.has_digits_of(
            self.value, 4 if claims_certainty else 2
        )

    def is_exactly(self, typed: str) -> bool:
        attempt = TypedNumber.read(typed)
        return attempt is not None and attempt.is_exactly(self.value)

    def is_distinct_from(self, other: AnswerKey, typed: str) -> bool:
        attempt = TypedNumber.read(typed)
        if attempt is None or attempt.is_within_rounding_error(self.value) or not other.accepts(typed):
            return True
        return attempt.has_digits_of(self.value, 3) and not other.is_exactly(typed)

    def advice(self, typed: str) -> str:
        attempt = TypedNumber.read(typed)
        assert attempt is not None
        if attempt.is_rounding_of(self.value):
            if attempt.value == 1 and self.is_probability and attempt.half_unit:
                return "That is too rough to mark: 1 means certain. Give more digits, or a fraction."
            return "That is too rough to mark: give at least two significant digits."
        if self.is_probability and not 0 <= attempt.value <= 1:
            if 1 < attempt.value <= 100 and not attempt.is_percentage:
                return "A probability lies between 0 and 1. For a percentage, add the % sign."
            return "A probability lies between 0 and 1."
        if abs(attempt.value - self.value) <= _NEAR * abs(self.value):
            return "Close, but not right. Try again, or look at the working."
        return _TRY_AGAIN


@dataclass(frozen=True)
class TruthKey(AnswerKey):
    value: bool
    if_wrong: str = _TRY_AGAIN

    def check(self, statement: Expect) -> Check:
        holds = self.accepts(_single_word(statement) or "")
        if holds is None:
            raise QuestionError("this answer is yes or no", statement.value_span, "write `is yes` or `is no`")
        return Check(holds, "yes" if self.value else "no")

    @property
    def placeholder(self) -> str:
        return "yes or no"

    def accepts(self, typed: str) -> bool | None:
        meaning = truth(typed)
        return None if meaning is None else meaning == self.value

    def advice(self, typed: str) -> str:
        return self.if_wrong


@dataclass(frozen=True)
class StatesKey(AnswerKey):
    """A state for each of some variables."""

    model: CoreModel
    best: Mapping[int, int]
    ties_with: Callable[[Mapping[int, int]], bool] | None = None  # whether other states are just as right

    def check(self, statement: Expect) -> Check:
        """It may name only some of the variables."""
        wanted, variables = self._expected(statement), self.model.variables
        if len(self.best) == 1:
            ((v, state),) = self.best.items()
            return Check(self._agrees(wanted), state_text(variables[v].states[state]))
        return Check(self._agrees(wanted), ", ".join(pair_text(variables[v], self.best[v]) for v in wanted))

    @property
    def placeholder(self) -> str:
        variables = [self.model.variables[v] for v in self.best]
        if len(variables) == 1:
            return listing(variables[0].states, last=" or ")
        return listing([f"{variable.name} = …" for variable in variables])

    def accepts(self, typed: str) -> bool | None:
        """Reads `yes`, `A = a, B = b`, `A, not B`, or a state for each variable in order."""
        if in_order := self._in_order(typed):
            return self._agrees(in_order)
        try:
            named = evidence_from(self.model, typed)
        except BayesError:
            return None
        if named.observed.keys() != self.best.keys() or len(named.terms()) != len(self.best):
            return None
        return self._agrees(named.observed)

    def _in_order(self, typed: str) -> dict[int, int] | None:
        """A state for each variable, with commas between them and perhaps brackets around."""
        parts = typed.removeprefix("(").removesuffix(")").split(",") if len(self.best) > 1 else [typed]
        states = {
            v: state
            for v, part in zip(self.best, parts, strict=False)
            if (state := self.model.variables[v].lookup(part.strip())) is not None
        }
        return states if len(states) == len(parts) == len(self.best) else None

    def _agrees(self, states: Mapping[int, int]) -> bool:
        return states.items() <= self.best.items() or (self.ties_with is not None and self.ties_with(states))

    def _expected(self, statement: Expect) -> Mapping[int, int]:
        model, word = self.model, _single_word(statement)
        if word is not None and len(self.best) == 1:
            (v,) = self.best
            variable = model.variables[v]
            if variable.lookup(word) is not None or model.spellings.get(word) != v:
                return {v: variable.find(word)}
        typed = statement.value_span.typed
        if typed.startswith("(") and (in_order := self._in_order(typed)):
            return in_order
        listed = [part.strip() for part in typed.strip("()").split(",")]
        owners = Counter(state for v in self.best for state in model.variables[v].states)
        shared = {state for state, count in owners.items() if count > 1}  # these name no one variable
        if typed.startswith("(") and len(listed) != len(self.best) and shared.issuperset(listed):
            message = f"the answer has {len(self.best):,} states, and this gives {len(listed):,}"
            raise QuestionError(message, statement.value_span, "give one for each, in order")
        wanted = resolve_evidence(model, step_by_step(Do(statement.terms, statement.span)).parts)
        if wanted.events or not wanted.observed or not wanted.observed.keys() <= self.best.keys():
            names = listing([name_text(model.names[v]) for v in self.best])
            raise QuestionError(
                f"this answer is one state for each of {names}",
                statement.value_span,
                "write them as in `is A = a, B = b`",
            )
        return wanted.observed


def refuse_margin(statement: Expect) -> None:
    if statement.within is not None:
        raise QuestionError("`within` is for numbers, and this answer is not one", statement.within.span)


def _single_word(statement: Expect) -> str | None:
    """The expected value, if it is one word."""
    refuse_margin(statement)
    if len(statement.terms) == 1 and isinstance(statement.terms[0], Bare):
        return statement.terms[0].word.text
    return None if statement.terms else statement.value_span.typed
