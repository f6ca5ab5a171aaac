"""The states of a variable that is not declared, from what the tables say of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from bayesmagic.common.names import as_number, casefold, name_text, opposite, state_text, truth
from bayesmagic.common.wording import is_one_slip
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.compiler.spellings import are_alike, is_misspelling, merged_form
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.model.variables import Variable

YES_NO = ("yes", "no")

_YES_NO_WORDS = ("yes", "no", "true", "false")
_MOST_COMPARED = 60  # states of one variable, each with each


class Mention(NamedTuple):
    word: s.Word
    table: Hashable  # states that one table is given share this; None before the bar


@dataclass
class StateMentions:
    """What the tables say of one variable's states."""

    own: list[list[tuple[s.Word, s.Number]]] = field(default_factory=list)  # its own rows, by name
    others: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))  # in heads and keys
    alone: Fraction | None = None  # the number of an entry that names no state, such as P(Rain) = 0.2
    with_rest: set[Hashable] = field(default_factory=set)  # the tables that say `*` or `!=` of it
    uniform: s.Uniform | None = None  # one of its rows, if any is written so
    continuous: bool = False
    rate: bool = False  # whether a row is `beta(…)`
    whole: bool = False  # whether a row is `poisson(…)`
    likelihoods: bool = False  # whether it has entries with conditions, which may name just the state seen
    conditions: int | None = None  # how many its whole rows have, if it has any

    @property
    def states(self) -> tuple[str, ...]:
        """Every spelling, with those of its own rows first."""
        own = (word.text for row in self.own for word, _ in row)
        return tuple(dict.fromkeys([*own, *self.others]))

    def words(self, state: str) -> list[s.Word]:
        """Each place that has this spelling, from the top."""
        own = {word for row in self.own for word, _ in row if word.text == state}
        words = own.union(mention.word for mention in self.others.get(state, ()))
        return sorted(words, key=lambda word: word.span[:2])

    def tables(self, state: str) -> set[Hashable]:
        return {mention.table for mention in self.others.get(state, ())} - {None}


def is_closed(mentions: StateMentions) -> bool:
    """Whether one of a variable's own rows adds up to 1, and so leaves no room for more states."""
    for row in mentions.own:
        numbers = [number for _, number in row]
        amount = total(numbers)
        if amount > 1 or makes_one(numbers, amount):
            return True
    return False


def variable_from(name: str, mentions: StateMentions) -> Variable:
    """`P(Die = 1) = 1/6` leaves a remainder, which goes to a state that stands for all the others."""
    variable = Variable(name, _states_from(name, mentions))
    is_plain_yes_no = variable.yes is not None and (variable.numbers is None or mentions.alone is not None)
    has_unnamed = mentions.states and not is_plain_yes_no and not set(variable.states) <= set(mentions.states)
    if has_unnamed or (mentions.uniform and not mentions.states):
        return replace(variable, partial=True)
    return variable


def _states_from(name: str, mentions: StateMentions) -> tuple[str, ...]:
    """The states in order of first mention, or `yes, no` if none is named."""
    own = dict.fromkeys(word.text for row in mentions.own for word, _ in row)
    is_certain = all(row[0][1].value == 1 for row in mentions.own if row)
    # Beside a start that is certain, other rows may leave room for a state that only conditions name.
    has_room = len(own) == 1 and not is_certain and truth(next(iter(own))) is None
    spellings = tuple(own) if is_closed(mentions) and not has_room else mentions.states
    if not spellings:
        return YES_NO
    rows = [{word.text for word, _ in row} for row in mentions.own]
    _check_can_be_counted(name, spellings, mentions)
    if pair := _yes_no_states(spellings, rows):
        return pair
    states = _without_variants(spellings, rows)
    if not any(len(row) == len(states) for row in rows):
        _check_yes_no(name, states, mentions)
        _check_told_apart(name, states, mentions, rows)
    if len(states) == 1 and mentions.likelihoods and not is_certain:
        return (states[0], "rest" if casefold(states[0]) == "other" else "other")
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


def _without_variants(spellings: Sequence[str], rows: Sequence[set[str]]) -> tuple[str, ...]:
    """Sunny and sunny are one state, and so are 2 and 2.0, unless a row names both."""
    first: dict[object, str] = {}
    states = []
    for text in spellings:
        other = first.setdefault(merged_form(text), text)
        if other == text or any({other, text} <= row for row in rows):
            states.append(text)
    return tuple(states)


def _check_can_be_counted(name: str, spellings: Sequence[str], mentions: StateMentions) -> None:
    """`uniform` depends on how many states there are, which `Die = 1` beside `Die != 1` does not tell."""
    if not mentions.uniform or not mentions.with_rest or is_closed(mentions):
        return
    is_yes_no = all(truth(text) is not None and not text.isdigit() for text in spellings)
    is_listed = any(mentions.tables(text) - mentions.with_rest for text in spellings)
    if not is_yes_no and not is_listed:
        hint = f"declare them all, as in `{name_text(name)}: 1..6` or `{name_text(name)}: low, medium, high`"
        raise ModelError(f"nothing says how many states {name_text(name)} has", mentions.uniform.span, hint)


def _check_yes_no(name: str, states: Sequence[str], mentions: StateMentions) -> None:
    """Blames the odd word among a yes/no variable's states, and not the lines that are right."""
    plain = [state for state in states if truth(state) is not None and not state.isdigit()]
    has_both = len(set(map(truth, plain))) == 2
    for state in states:
        if truth(state) is not None:
            continue
        is_slip = any(is_one_slip(casefold(state), word) for word in _YES_NO_WORDS)
        # `P(Way) = 1/4` is for each of four states, though one of them be spelled n.
        is_yes_no = mentions.alone is not None and (is_slip or (plain and mentions.alone * len(states) != 1))
        if is_yes_no or (has_both and is_slip and len(states) == 3 and len(plain[0]) > 1):
            pair = Variable(name, _yes_no_states(plain or YES_NO, ()) or YES_NO)
            message = f"{state_text(state)} is not a state of {name_text(name)}"
            raise ModelError(message, mentions.words(state)[0].span, pair.hint_for(state))
    if mentions.alone not in (None, 1) and len(states) == 1 and as_number(states[0]) is None:
        raise _yes_no_or_more(name, mentions.words(states[0])[0])


def _yes_no_or_more(name: str, word: s.Word) -> ModelError:
    """For `P(Strike) = 0.05` beside just one named state, where either line could be the slip."""
    variable, state = name_text(name), state_text(word.text)
    return ModelError(
        f"{state} is not a state of {variable}, which `P({variable}) = …` makes a yes/no variable",
        word.span,
        f"write `yes` or `no` here; or give the prior by state, as in `P({variable}) = {state} …, other …`",
    )


def _check_told_apart(
    name: str, states: Sequence[str], mentions: StateMentions, rows: Sequence[set[str]]
) -> None:
    """Two spellings of one state would each take the other's remainder, or have probability 0 in its rows.

    Spellings in one row are surely two states. So are those that one table is given, but for a misspelling.
    """
    in_rows = set().union(*rows)
    for position, later in enumerate(states[:_MOST_COMPARED]):
        for earlier in states[:position]:
            if not are_alike(earlier, later) or any({earlier, later} <= row for row in rows):
                continue
            takes_remainder = (earlier in in_rows) != (later in in_rows)
            is_listed = not mentions.tables(earlier).isdisjoint(mentions.tables(later))
            if not is_listed or (takes_remainder and is_misspelling(later, earlier)):
                raise _one_state_or_two(name, states, mentions, earlier, later)


def _one_state_or_two(
    name: str, states: Sequence[str], mentions: StateMentions, earlier: str, later: str
) -> ModelError:
    """It points at the rarer spelling."""
    odd, meant = sorted((later, earlier), key=lambda text: len(mentions.words(text)))
    declaration = f"{name_text(name)}: {', '.join(map(state_text, states))}"
    return ModelError(
        f"{state_text(odd)} and {state_text(meant)} could be one state of {name_text(name)}, or two",
        mentions.words(odd)[0].span,
        f"did you mean {state_text(meant)}? If they are two, add the line `{declaration}`",
    )
