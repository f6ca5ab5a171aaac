"""Whether a word that stands alone, such as `sunny` in P(Wet | sunny), is a variable or a state.

The first of these that exists is what it means:

1. a variable of exactly that spelling;
2. a state of exactly that spelling;
3. a variable in another letter case;
4. a state in another letter case.

A yes/no word skips the second, because nearly every model has such states: `t` finds the variable T.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bayesmagic.common.names import casefold, truth
from bayesmagic.model.network import CoreModel


class NamedState(NamedTuple):
    variable: str
    state: str


def states_meant(word: str, variable: str | None, alike: Iterable[NamedState]) -> list[NamedState]:
    """The states that a bare word may stand for: none if it is a variable, and several if it is ambiguous.

    `variable` is the name that the word finds, and `alike` has the states that it spells in any letter case.
    """
    if variable is not None and (variable == word or truth(word) is not None):
        return []
    states = list(alike)
    exact = [one for one in states if one.state == word]
    return exact if exact or variable is not None else states


def states_meant_in(model: CoreModel, word: str) -> list[NamedState]:
    v = model.spellings.get(word)
    return states_meant(word, None if v is None else model.names[v], _alike(model, word))


def states_called(model: CoreModel, word: str) -> list[NamedState]:
    """The states that the word would mean if no variable had its name."""
    return states_meant(word, None, _alike(model, word))


def is_anothers_state(model: CoreModel, word: str) -> bool:
    """Whether a word that finds a variable gives way to a state of another one."""
    v = model.spellings.get(word)
    if v is None:
        return False
    owners = {one.variable for one in states_meant_in(model, word)}
    return bool(owners) and model.names[v] not in owners


def _alike(model: CoreModel, word: str) -> Iterator[NamedState]:
    for v, state in model.states_by_spelling.get(casefold(word), ()):
        yield NamedState(model.names[v], model.variables[v].states[state])
