"""From the spellings that a column holds to its states."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from bayesmagic.common.names import (
    as_number,
    casefold,
    name_text,
    natural_order,
    opposite,
    spell,
    state_text,
    truth,
)
from bayesmagic.common.wording import listing
from bayesmagic.errors import DataError
from bayesmagic.model.variables import Variable

_LETTERS = re.compile(r"[^\W\d_]+")
_PADDED = re.compile(r"[+-]?0[0-9]")
_MOST_SHOWN = 20  # values, in a hint
_SHORT_AND_LONG = ({"yes", "y", "no", "n"}, {"true", "t", "false", "f"})


def _as_plain_number(value: str) -> str:
    """`1.0` is 1. A code such as `007`, or one too long for a float, keeps its digits."""
    number = as_number(value)
    if number is None or _PADDED.match(value) or (abs(number) >= 2**53 and value.lstrip("+-").isdigit()):
        return value
    return spell(number)


def spelling_groups(values: Iterable[str]) -> dict[str, list[str]]:
    """The spellings that mean the same, under a key for each meaning."""
    values = list(values)
    keys: Iterable[str]
    if all(as_number(value) is not None for value in values):
        keys = map(_as_plain_number, values)
    else:
        keys = folded = [casefold(value) for value in values]
        if any(family.issuperset(folded) for family in _SHORT_AND_LONG):
            keys = [key[0] for key in folded]
    groups: dict[str, list[str]] = {}
    for key, value in zip(keys, values, strict=True):
        groups.setdefault(key, []).append(value)
    return groups


def _case_may_matter(spellings: list[str]) -> bool:
    if len(spellings) < 2:
        return False
    forms = {unicodedata.normalize("NFC", spelling) for spelling in spellings}
    if len(forms) < 2 or truth(spellings[0]) is not None:
        return False
    if all(len(form) <= 2 and form.isalpha() for form in forms):
        return True
    runs = (run for form in forms for run in _LETTERS.findall(form))
    return any(run not in (run.lower(), run.upper(), run.capitalize()) for run in runs)


def _commonest_first(spellings: list[str], rows: Mapping[str, int]) -> list[str]:
    # A tie goes to lower case, then to a capital first letter.
    return sorted(spellings, key=lambda spelling: (-rows[spelling], spelling.swapcase()))


def _check_letter_case(name: str, values: Collection[str], unclear: list[list[str]]) -> None:
    """Letter case may carry meaning in a few short codes, and where a third of the values differ by it.

    Among many other values, `ok`, `Ok` and `OK` are only how people type.
    """
    are_codes = len(values) <= _MOST_SHOWN and all(len(value) <= 3 for value in values)
    if not unclear or not (are_codes or 3 * sum(map(len, unclear)) >= len(values)):
        return
    shown = listing([state_text(spelling) for spelling in sorted(min(unclear, key=min))], last=" and ")
    every = listing([state_text(value) for value in natural_order(values)], most=_MOST_SHOWN)
    declaration = f"`{name_text(name)}: {every}`"
    hint = f"declare its states: {declaration} keeps them apart, and one spelling of each merges them"
    if len(values) > _MOST_SHOWN:
        hint = "make it a categorical column of a frame to keep them apart, or write it in one letter case"
    raise DataError(
        f"{shown} in the column {name} differ only in letter case, which may carry meaning", hint=hint
    )


def learned_states(name: str, rows: Mapping[str, int], categories: Sequence[str] = ()) -> tuple[str, ...]:
    """Each meaning under its commonest spelling. `rows` counts each spelling.

    They come in natural order, unless the column's type lists `categories`, which are all states.
    """
    if categories:
        rows = {value: rows.get(value, 0) for value in [*categories, *natural_order(rows)]}
    groups = spelling_groups(rows)
    numeric = all(as_number(value) is not None for value in rows)
    if numeric:
        states = list(groups)
    else:
        unclear = [group for group in groups.values() if _case_may_matter(group)]
        states = [_commonest_first(group, rows)[0] for group in groups.values()]
        if categories:
            kept = set(states).union(*unclear)
            states = [value for value in rows if value in kept]
        else:
            _check_letter_case(name, rows, unclear)
    if len(states) == 1 and truth(states[0]) is not None:
        states.append(opposite(states[0]))
    if categories:
        return tuple(states)
    if not numeric and Variable(name, tuple(states[:3])).yes is not None:
        return tuple(sorted(states, key=lambda state: not truth(state)))
    return tuple(natural_order(states))


def lookalikes(variable: Variable) -> list[str]:
    """For the report: states such as `male.` beside `male`, which are kept apart but may be one."""
    pairs = ((state, state.rstrip(".,;")) for state in variable.states)
    return [
        f"{state_text(state)} and {state_text(bare)} are two states of {variable.name}: "
        "if they mean the same, correct the data."
        for state, bare in pairs
        if bare != state and variable.spellings.get(bare) is not None
    ][:3]


def merged_spellings(variable: Variable, rows: Mapping[str, int]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """For the report: each state that the column spells in another way, with all its spellings."""
    if all(value in variable.spellings.exact for value in rows):
        return ()
    found: dict[int, list[str]] = {}
    for value in rows:
        if (state := variable.lookup(value)) is not None:
            found.setdefault(state, []).append(value)
    return tuple(
        (variable.states[state], tuple(_commonest_first(spellings, rows)))
        for state, spellings in sorted(found.items())
        if len(spellings) > 1 or _as_plain_number(spellings[0]) != _as_plain_number(variable.states[state])
    )
