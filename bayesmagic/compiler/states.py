"""The states of a variable that is not declared, from what the tables say of it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bayesmagic.common.names import casefold, name_text, opposite, state_text, truth
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s

YES_NO = ("yes", "no")


@dataclass
class StateMentions:
    """What the tables say of one variable's states."""

    own: list[list[tuple[s.Word, s.Number]]] = field(default_factory=list)  # its own rows, by name
    others: dict[str, None] = field(default_factory=dict)  # in conditions and keys, in order
    continuous: bool = False
    likelihoods: bool = False  # whether it has entries with conditions, which may name just the state seen
    conditions: int | None = None  # how many its whole rows have, if it has any

    @property
    def states(self) -> tuple[str, ...]:
        """Every spelling, with those of its own rows first."""
        own = (word.text for row in self.own for word, _ in row)
        return tuple(dict.fromkeys([*own, *self.others]))


def is_closed(mentions: StateMentions) -> bool:
    """Whether one of a variable's own rows adds up to 1, and so leaves no room for more states."""
    for row in mentions.own:
        numbers = [number for _, number in row]
        amount = total(numbers)
        if amount > 1 or makes_one(numbers, amount):
            return True
    return False


def states_from(name: str, mentions: StateMentions) -> tuple[str, ...]:
    """The states in order of first mention, or `yes, no` if none is named."""
    own = {word.text: word for row in mentions.own for word, _ in row}
    spellings = tuple(own) if is_closed(mentions) else mentions.states
    if not spellings:
        return YES_NO
    rows = [{word.text for word, _ in row} for row in mentions.own]
    if pair := _yes_no_states(spellings, rows):
        return pair
    states = _without_case_variants(spellings, rows)
    is_certain = all(row[0][1].value == 1 for row in mentions.own if row)
    if len(states) == 1 and mentions.likelihoods and not is_certain:
        return (states[0], "rest" if casefold(states[0]) == "other" else "other")
    _check_remainder(name, own, [state for state in states if state not in own])
    _check_no_typo(name, [own[state] for state in states if state in own], rows)
    return states


def _yes_no_states(spellings: Sequence[str], rows: Sequence[set[str]]) -> tuple[str, ...] | None:
    """The first yes word and the first no word, if there are no others and no row has two that agree."""
    first: dict[bool | None, str] = {}
    for spelling in spellings:
        first.setdefault(truth(spelling), spelling)
    if None in first or any(len(set(map(truth, row))) < len(row) for row in rows):
        return None
    if len(first) == 2:
        return tuple(first.values())
    word = spellings[0]
    return (word, opposite(word)) if truth(word) else (opposite(word), word)


def _without_case_variants(spellings: Sequence[str], rows: Sequence[set[str]]) -> tuple[str, ...]:
    """Sunny and sunny are one state, unless a row names both. AA, Aa and aa are three."""
    first: dict[str, str] = {}
    states = []
    for text in spellings:
        is_plain = len(text) > 2 and text in (text.lower(), text.upper(), text.capitalize())
        other = first.setdefault(casefold(text), text) if is_plain else text
        if other == text or any({other, text} <= row for row in rows):
            states.append(text)
    return tuple(states)


def _check_remainder(name: str, own: Mapping[str, s.Word], rest: Sequence[str]) -> None:
    """A state misspelt in a condition would otherwise take the remainder.

    Unlike `unfair` or `urnB`, a misspelling keeps the ends of the word and nearly its length.
    """
    if len(rest) != 1 or not rest[0].isalpha():
        return
    text = rest[0]
    alike = [
        one for one in own if (one[:1], one[-1:]) == (text[0], text[-1]) and abs(len(one) - len(text)) < 2
    ]
    if meant := _misspelt_from(text, alike):
        message = f"a condition names {state_text(text)}, which is no state in the table of {name_text(name)}"
        raise ModelError(message, own[meant].span, _declare_hint(name, meant))


def _check_no_typo(name: str, states: Sequence[s.Word], rows: Sequence[set[str]]) -> None:
    """A misspelt state in a later row would otherwise become a new state, with probability 0 elsewhere."""
    for word in [word for word in states if word.text not in rows[0]][:50]:
        never_beside = rows[0].difference(*(row for row in rows if word.text in row))
        meant = _misspelt_from(word.text, sorted(never_beside))
        if meant and _without_digits(meant) != _without_digits(word.text):
            message = f"{state_text(word.text)} is not a state of {name_text(name)} in the rows before"
            raise ModelError(message, word.span, _declare_hint(name, meant))


def _misspelt_from(text: str, options: Sequence[str]) -> str | None:
    """Stricter than a hint's guess, since this refuses a cell that could be right."""
    close = difflib.get_close_matches(text, options[:200], n=1, cutoff=0.8)
    return close[0] if close else None


def _without_digits(text: str) -> str:
    return re.sub(r"\d", "", casefold(text))


def _declare_hint(name: str, meant: str) -> str:
    return f"did you mean {state_text(meant)}? If not, declare the states: `{name_text(name)}: …`"
