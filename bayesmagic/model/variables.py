"""A variable, and how a typed or Python value finds one of its states."""

from __future__ import annotations

import math
import operator
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self, TypeAlias

from bayesmagic.common.config import MAX_STATES, check_count
from bayesmagic.common.frozen import PicklesFields
from bayesmagic.common.names import DECIMAL, Lookup, as_number, name_text, spell, state_text, truth
from bayesmagic.common.numbers import try_number
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import ModelError
from bayesmagic.model.amounts import AmountFormat
from bayesmagic.model.dates import DatePart

# What a variable's values are: states, real numbers, texts, or the chances from 0 to 1 of an unknown rate.
Domain: TypeAlias = Literal["discrete", "continuous", "text", "rate"]
# What it is for. An auxiliary variable is a step inside another's CPD, and no user names it.
# The last two are only in a graph that is drawn or exported: see `with_utility_nodes`.
Role: TypeAlias = Literal["chance", "auxiliary", "decision", "utility"]
Exact: TypeAlias = int | Fraction

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_INTERVAL = re.compile(rf"([(\[])({DECIMAL}|-inf), ?({DECIMAL}|inf)([)\]])")


def simplest(value: Exact) -> Exact:
    """A whole number as an int, with which arithmetic is far quicker."""
    return value.numerator if value.denominator == 1 else value


@dataclass(frozen=True)
class Variable(PicklesFields):
    """Only a discrete variable has states, and only it or a rate can be a parent."""

    name: str
    states: tuple[str, ...] = ()
    domain: Domain = "discrete"
    edges: tuple[float, ...] | None = None  # of a binned number; bins are closed on the left
    role: Role = "chance"
    whole: bool = False  # whether a `continuous` variable is a count, as a Poisson one is
    # What data said of it. These bear on how a value finds its state, and not on what the states are.
    ordered: bool = field(default=False, compare=False)  # its states rise, so `X >= mid` has a meaning
    amounts: AmountFormat | None = field(default=None, compare=False)
    date_part: DatePart | None = field(default=None, compare=False)
    # A cell left some of its states unnamed. One stands for all the rest, and has no number of its own.
    partial: bool = field(default=False, compare=False)
    # Yes/no variables, this among them, that a cell may have meant as the states of one: see assumptions.py.
    maybe_exclusive: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        check_count(len(self.states), MAX_STATES, f"states of {self.name}", "group them, or use bins")

    @classmethod
    def binned(cls, name: str, edges: Sequence[float]) -> Self:
        """`<18`, `18..65`, `>=65` for edges 18 and 65; one state, `any`, for no edges."""
        marks = [spell(float(edge)) for edge in edges]
        inner = [f"{low}..{high}" for low, high in pairwise(marks)]
        states = (f"<{marks[0]}", *inner, f">={marks[-1]}") if marks else ("any",)
        return cls(name, states, edges=tuple(map(float, edges)))

    @property
    def discrete(self) -> bool:
        return self.domain == "discrete"

    @property
    def adjective(self) -> str:
        """What messages call it: "a gaussian variable"."""
        if self.whole:
            return "Poisson"
        return "gaussian" if self.domain == "continuous" else self.domain

    @cached_property
    def yes(self) -> int | None:
        """Which state is yes, if this is a yes/no variable."""
        meanings = [truth(state) for state in self.states[:3]]
        return meanings.index(True) if meanings in ([True, False], [False, True]) else None

    @property
    def is_named_bare(self) -> bool:
        """Whether its states are shown as `Rain` and `not Rain`. Those of 0 and 1 are shown as numbers."""
        return self.yes is not None and self.numbers is None

    @cached_property
    def numbers(self) -> tuple[float, ...] | None:
        """The states as numbers, if they all are."""
        numbers = tuple(n for state in self.states if (n := as_number(state)) is not None)
        return numbers if numbers and len(numbers) == len(self.states) else None

    @cached_property
    def exact_numbers(self) -> tuple[Exact, ...] | None:
        """As `numbers`, with nothing rounded. A state may also be a fraction, such as `7/3`."""
        numbers = []
        for state in self.states:
            if "%" in state or (number := try_number(state)) is None:
                return None
            numbers.append(simplest(number.value))
        return tuple(numbers) or None

    @cached_property
    def intervals(self) -> tuple[tuple[float, float], ...] | None:
        """The least and the greatest number of each state, if all are like `(0, 5]` and none overlap."""
        bounds = []
        for state in self.states:
            if not (found := _INTERVAL.fullmatch(state)):
                return None
            low, high = float(found[2]), float(found[3])
            least = low if found[1] == "[" else math.nextafter(low, math.inf)
            bounds.append((least, high if found[4] == "]" else math.nextafter(high, -math.inf)))
        apart = all(below[1] < above[0] for below, above in pairwise(sorted(bounds)))
        return tuple(bounds) if bounds and apart else None

    @cached_property
    def spellings(self) -> Lookup:
        return Lookup(self.states)

    @cached_property
    def _state_by_number(self) -> dict[float, int | None]:
        states: dict[float, int | None] = {}
        for i, state in enumerate(self.states):
            # Past 2**53, different whole numbers are the same float.
            if (number := as_number(state)) is not None and abs(number) < 2**53:
                states[number] = None if number in states else i
        return states

    def number_in(self, word: str) -> float | None:
        """The number that a word spells: plainly, or as the variable's column did, such as `$4.50`."""
        return as_number(self.amounts.plain(word.strip()) if self.amounts else word.strip())

    def lookup(self, value: object) -> int | None:
        """The state that `value` means: by name, as a yes/no word, or as a number (its bin, if binned)."""
        word = spell(value).strip() if not isinstance(value, str) else value
        state = self.spellings.get(word)
        if state is not None:
            return state
        if self.date_part and (state := self.spellings.get(self.date_part.state_called(word))) is not None:
            return state
        number = self.number_in(word)
        if number is not None and self.edges is not None:
            return bisect_right(self.edges, number)
        if number is not None and self.intervals:
            return next((s for s, (low, high) in enumerate(self.intervals) if low <= number <= high), None)
        if self.yes is not None:
            meaning = truth(word if number is None else spell(number))
            if meaning is None:
                return None
            return self.yes if meaning else 1 - self.yes
        return None if number is None else self._state_by_number.get(number)

    def find(self, value: object) -> int:
        """As `lookup`, but a value that means no state is a mistake."""
        state = self.lookup(value)
        if state is not None:
            return state
        if not self.discrete:
            raise ModelError(f"{self.name} is a {self.adjective} variable, and has no states")
        word = spell(value)
        raise ModelError(f"{state_text(word)} is not a state of {self.name}", hint=self.hint_for(word))

    def hint_for(self, word: str) -> str:
        """For a word that is no state: the state that it may be a misspelling of, and all of them."""
        if word == "?":
            return f"if {self.name} is not known, leave it out"
        states = f"the states of {self.name} are {listing([state_text(s) for s in self.states])}"
        if guess := did_you_mean(word, self.states, state_text, f"({states})"):
            return guess
        if self.partial:
            return f"{states}; to name others, declare them all on a line such as `Sky: sunny, cloudy`"
        return states

    def require_all_states(self, what: str) -> None:
        if self.partial:
            name = name_text(self.name)
            raise ModelError(
                f"{what} depends on the states of {self.name}, and the model does not name them all",
                hint=f"declare them all, as in `{name}: 0, 1` or `{name}: 1..6`",
            )

    def compare(self, sign: str, value: object) -> frozenset[int]:
        """The states for which `X sign value` holds, where `sign` is one of < <= > >=."""
        word = spell(value)
        spelled = self.spellings.get(sign + word)
        if spelled is not None:
            return frozenset({spelled})
        self.require_all_states(f"{self.name} {sign} {word}")
        number, holds = self.number_in(word), _COMPARE[sign]
        if number is not None and self.intervals:
            if any(holds(low, number) != holds(high, number) for low, high in self.intervals):
                raise ModelError(
                    f"{self.name} {sign} {word} cuts through an interval of {self.name}",
                    hint=f"its intervals are {listing(self.states)}",
                )
            return frozenset(s for s, (low, _) in enumerate(self.intervals) if holds(low, number))
        if self.ordered and (number is None or self.numbers is None):
            place = self.find(word)
            return frozenset(s for s in range(len(self.states)) if holds(s, place))
        if number is not None and self.edges is not None:
            if number in self.edges and sign in ("<", ">="):
                cut = self.edges.index(number) + 1
                return frozenset(range(cut) if sign == "<" else range(cut, len(self.states)))
            raise ModelError(
                f"{self.name} {sign} {word} cuts through a bin of {self.name}",
                hint=f"its bins are {listing(self.states)}: use < or >= with an edge, or write `bins … at`",
            )
        if self.numbers is None and self.exact_numbers and "%" not in word and (bound := try_number(word)):
            return frozenset(i for i, n in enumerate(self.exact_numbers) if holds(n, bound.value))
        if number is None or self.numbers is None:
            raise ModelError(
                f"{self.name} {sign} {word} needs numbers on both sides",
                hint=f"the states of {self.name} are {listing(self.states)}",
            )
        return frozenset(i for i, n in enumerate(self.numbers) if holds(n, number))
