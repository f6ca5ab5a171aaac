"""The states of a variable that is not declared, from what the tables say of it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bayesmagic.common.names import YES_NO_PAIRS, casefold, name_text, state_text, truth
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s

YES_NO = ("yes", "no")


@dataclass
class Mentions:
    """What the tables say of one variable's states."""

    own: list[list[tuple[s.Word, s.Number]]] = field(default_factory=list)  # its own rows, by name
    others: dict[str, None] = field(default_factory=dict)  # in conditions and keys, in order
    gaussian: bool = False
    likelihoods: bool = False  # whether it has entries with conditions, which may name just the state seen
    conditions: int | None = None  # how many its whole rows have, if it has any


def is_closed(mentions: Mentions) -> bool:
    """Whether one of a variable's own rows adds up to 1, and so leaves no room for more states."""
    rows = ([number for _, number in row] for row in mentions.own)
    return any(makes_one(numbers, amount := total(numbers)) or amount > 1 for numbers in rows)


def states_from(name: str, mentions: Mentions) -> tuple[str, ...]:
    own = {word.text: word for row in mentions.own for word, _ in row}
    texts = list(own if is_closed(mentions) else {**own, **mentions.others})
    if not texts:
        return YES_NO
    rows = [{word.text for word, _ in row} for row in mentions.own]
    meanings = {text: truth(text) for text in texts}
    if None not in meanings.values() and all(len({meanings[t] for t in row}) == len(row) for row in rows):
        firsts = {meaning: text for text, meaning in reversed(meanings.items())}
        return (
            tuple(text for text in texts if text in firsts.values()) if len(firsts) == 2 else _pair(texts[0])
        )
    states: dict[str, str] = {}
    for text in texts:
        # AA, Aa and aa are three states; Sunny and sunny are one, unless a row names both.
        plain = len(text) > 2 and text in (text.lower(), text.upper(), text.capitalize())
        other = states.setdefault(casefold(text) if plain else text + "\0", text)
        if other != text and any({other, text} <= row for row in rows):
            states[text + "\0"] = text
    if (
        len(states) == 1
        and mentions.likelihoods
        and not all(row[0][1].value == 1 for row in mentions.own if row)
    ):
        return (*states.values(), "other" if casefold(texts[0]) != "other" else "rest")
    _check_remainder(name, own, [text for text in states.values() if text not in own])
    _check_no_typo(name, [own[text] for text in states.values() if text in own], rows)
    return tuple(states.values())


def _pair(text: str) -> tuple[str, ...]:
    """Both states of a yes/no variable, in the spelling of the one that was named."""
    pair = next(pair for pair in YES_NO_PAIRS if casefold(text) in pair)
    style = str.upper if text.isupper() else str.capitalize if text[0].isupper() else str.lower
    return tuple(text if word == casefold(text) else style(word) for word in pair)


def _check_remainder(name: str, own: Mapping[str, s.Word], rest: Sequence[str]) -> None:
    """A state misspelt in a condition would otherwise take the remainder. Unlike `unfair` or `urnB`, a slip
    keeps the ends of the word and nearly its length."""
    for text in rest if len(rest) == 1 and rest[0].isalpha() else ():
        alike = [
            one for one in own if (one[:1], one[-1:]) == (text[0], text[-1]) and abs(len(one) - len(text)) < 2
        ]
        for other in difflib.get_close_matches(text, alike[:200], n=1, cutoff=0.8):
            raise ModelError(
                f"a condition names {state_text(text)}, which is no state in the table of {name_text(name)}",
                own[other].span,
                f"did you mean {state_text(other)}? If not, declare the states: `{name_text(name)}: …`",
            )


def _check_no_typo(name: str, states: Sequence[s.Word], rows: Sequence[set[str]]) -> None:
    """A misspelt state in a later row would otherwise become a new state, with probability 0 elsewhere."""
    for word in [word for word in states if word.text not in rows[0]][:50]:
        apart = rows[0].difference(*(row for row in rows if word.text in row))
        for other in difflib.get_close_matches(word.text, sorted(apart)[:200], n=1, cutoff=0.8):
            if re.sub(r"\d", "", casefold(other)) != re.sub(r"\d", "", casefold(word.text)):
                raise ModelError(
                    f"{state_text(word.text)} is not a state of {name_text(name)} in the rows before",
                    word.span,
                    f"did you mean {state_text(other)}? If not, declare the states: `{name_text(name)}: …`",
                )
