"""Events and evidence as they are typed in a cell."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from bayesmagic.common.names import name_text, quoted, spell, state_text
from bayesmagic.model.evidence import (
    And,
    Event,
    Evidence,
    Is,
    Not,
    Or,
    StateWeights,
    Trials,
    counted_event,
    state_is,
)
from bayesmagic.model.quantities import Count, quantity_text
from bayesmagic.model.regions import Reading, Region
from bayesmagic.model.relations import Relation
from bayesmagic.model.variables import Variable


def assignment_text(name: str, state: str) -> str:
    """`Sky = sunny`; and `Fare >= 74.375` for the state `>=74.375`, which a cell reads as that state."""
    bound = re.fullmatch(r"([<>]=?)(-?[0-9][\w.]*)", state)
    return f"{name} {bound[1]} {bound[2]}" if bound else f"{name} = {state}"


def event_text(event: Event, variables: Sequence[Variable]) -> str:
    """The event as it is typed in a cell."""
    if isinstance(event, Is):
        variable = variables[event.variable]
        name, states = name_text(variable.name), sorted(event.states)
        if len(states) == 1 and variable.is_named_bare:
            return name if states[0] == variable.yes else f"not {name}"
        if len(states) == 1:
            return assignment_text(name, state_text(variable.states[states[0]]))
        if len(states) == len(variable.states) - 1:
            (other,) = set(range(len(variable.states))) - event.states
            return f"{name} != {state_text(variable.states[other])}"
        if not states:  # as for `Die > 7`; the language has no empty list
            return f"{name} not in ({', '.join(map(state_text, variable.states))})"
        if bound := _bound_text(variable, event.states):
            return f"{name} {bound}"
        return f"{name} in ({', '.join(state_text(variable.states[s]) for s in states)})"
    if isinstance(event, Relation):
        right = quantity_text(event.right, variables)
        if isinstance(event.left, Count):
            parts = (event_text(counted_event(part), variables) for part in event.left.operands)
            return f"(at least {right} of {', '.join(parts)})"
        return f"{quantity_text(event.left, variables)} {event.sign} {right}"

    def inner(part: Event) -> str:
        text = event_text(part, variables)
        loose = isinstance(part, Or) or (isinstance(part, And) and isinstance(event, Not))
        return f"({text})" if loose else text

    if isinstance(event, Not):
        return f"not {inner(event.part)}"
    return (" and " if isinstance(event, And) else " or ").join(map(inner, event.parts))


def _bound_text(variable: Variable, states: frozenset[int]) -> str | None:
    """`>= 41` or `< 18`, if these are the highest or the lowest of some numeric states or bins."""
    lows = (-math.inf, *variable.edges) if variable.edges is not None else variable.numbers
    if lows is None or not 0 < len(states) < len(lows):
        return None
    inside, outside = [lows[s] for s in states], [low for s, low in enumerate(lows) if s not in states]
    if min(inside) > max(outside):
        bound = f">= {spell(min(inside))}"
    elif max(inside) < min(outside):
        bound = f"<= {spell(max(inside))}" if variable.edges is None else f"< {spell(min(outside))}"
    else:
        return None
    # `Age >= 65` would find the one state that is spelled so.
    return bound if variable.spellings.get(bound.replace(" ", "")) is None else None


def trials_text(trials: Trials, variables: Sequence[Variable]) -> str:
    """`3 times Heads`, `1 time (Roll = 6)`."""
    event = event_text(trials.event, variables)
    is_bare = variables[trials.event.variable].is_named_bare and len(trials.event.states) == 1
    return f"{trials.count} {'time' if trials.count == 1 else 'times'} {event if is_bare else f'({event})'}"


def value_text(value: float | str) -> str:
    """A leaf's number or text, as it is typed."""
    return quoted(value) if isinstance(value, str) else spell(value)


def reading_text(variable: Variable, reading: Reading) -> str:
    """`Temp = 66`, `Temp > 70`."""
    if isinstance(reading, Region):
        return reading.text(variable)
    return f"{name_text(variable.name)} = {value_text(reading)}"


def evidence_text(evidence: Evidence, variables: Sequence[Variable]) -> str:
    """The evidence as it is typed after the bar."""

    def weighted(word: str, weights: StateWeights) -> str:
        variable = variables[weights.variable]
        pairs = zip(variable.states, weights.values, strict=True)
        row = ", ".join(f"{state_text(state)} {spell(weight)}" for state, weight in pairs)
        return f"{word}({name_text(variable.name)}: {row})"

    return ", ".join(
        [
            *(f"do({event_text(state_is(v, s), variables)})" for v, s in evidence.do.items()),
            *(event_text(state_is(v, s), variables) for v, s in evidence.observed.items()),
            *(event_text(event, variables) for event in evidence.events),
            *(reading_text(variables[v], x) for v, x in evidence.leaf_values.items()),
            *(trials_text(trials, variables) for trials in evidence.trials),
            *(weighted("likelihood", weights) for weights in evidence.likelihoods),
            *([weighted("belief", evidence.jeffrey)] if evidence.jeffrey else []),
        ]
    )
