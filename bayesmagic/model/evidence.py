"""Events and evidence, over the positions of a model's variables and states."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.model.quantities import Positions, ValueOf, moved
from bayesmagic.model.regions import Reading, Region, both_readings
from bayesmagic.model.relations import Relation
from bayesmagic.model.tabulation import Codes
from bayesmagic.model.variables import Variable


@dataclass(frozen=True, slots=True)
class Is:
    """The variable is in one of these states."""

    variable: int
    states: frozenset[int]


@dataclass(frozen=True, slots=True)
class Not:
    part: Event


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Event, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Event, ...]


Event: TypeAlias = Is | Relation | Not | And | Or


@dataclass(frozen=True, slots=True)
class StateWeights:
    """A number for each state of a variable."""

    variable: int
    values: tuple[Fraction, ...]

    @property
    def logs(self) -> Floats:
        """Taken from the whole numbers, so that no weight is too small or too large for a float."""
        return np.array(
            [math.log(w.numerator) - math.log(w.denominator) if w else -np.inf for w in self.values]
        )


@dataclass(frozen=True, slots=True)
class Trials:
    """Further draws of one variable, under the same states of its parents. The event holds in each."""

    event: Is
    count: int
    parents: tuple[int, ...]  # of the variable: they are all that the trials tell about


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that a question takes as given. Every part holds at once."""

    observed: Mapping[int, int] = field(default_factory=dict)  # variable -> state
    events: tuple[Event, ...] = ()  # whatever is not one state of one variable
    leaf_values: Mapping[int, Reading] = field(default_factory=dict)  # of the variables without states
    do: Mapping[int, int] = field(default_factory=dict)
    likelihoods: tuple[StateWeights, ...] = ()  # Pearl's virtual evidence
    jeffrey: StateWeights | None = None  # `belief(…)`: the posterior that one variable must end with
    trials: tuple[Trials, ...] = ()

    def __bool__(self) -> bool:
        is_hard = self.observed or self.events or self.leaf_values or self.do or self.trials
        return bool(is_hard or self.likelihoods or self.jeffrey)

    def also(self, event: Event) -> Evidence:
        """This evidence and `event`, with single states filed under `observed`."""
        observed, events = dict(self.observed), list(self.events)
        waiting = [event]
        while waiting:
            part = waiting.pop()
            if isinstance(part, And):
                waiting.extend(reversed(part.parts))
            elif isinstance(part, Is) and len(part.states) == 1 and part.variable not in observed:
                (observed[part.variable],) = part.states
            else:
                events.append(part)
        return Evidence(
            observed, tuple(events), self.leaf_values, self.do, self.likelihoods, self.jeffrey, self.trials
        )

    def joined(self, findings: Evidence) -> Evidence:
        """This evidence, and some more states, events, leaves' values and trials."""
        readings = {
            v: both_readings(self.leaf_values.get(v, one), one) for v, one in findings.leaf_values.items()
        }
        both = replace(
            self,
            leaf_values={**self.leaf_values, **readings},
            trials=self.trials + findings.trials,
        )
        states = (state_is(v, state) for v, state in findings.observed.items())
        return both.also(And((*states, *findings.events)))

    @property
    def conditions(self) -> tuple[Event, ...]:
        """The observed states and the events, which must all hold."""
        return (*(state_is(v, state) for v, state in self.observed.items()), *self.events)

    @property
    def soft_variables(self) -> list[int]:
        """Those that the evidence bears on without fixing their state."""
        in_events = [v for event in self.events for v in variables_in(event)]
        weighted = [*self.likelihoods, self.jeffrey] if self.jeffrey else self.likelihoods
        behind_trials = [parent for trials in self.trials for parent in trials.parents]
        return in_events + [weights.variable for weights in weighted] + behind_trials

    @property
    def variables(self) -> list[int]:
        """Those that something is known of. An intervention is not knowledge, and is left out."""
        return [*self.observed, *self.leaf_values, *self.soft_variables]

    @property
    def fixed(self) -> set[int]:
        """Those that have one value in each of its `cases`."""
        believed = [self.jeffrey.variable] if self.jeffrey else []
        return {*self.observed, *self.leaf_values, *self.do, *believed}

    @property
    def ranges(self) -> list[int]:
        """The leaves of which only a range is known."""
        return [v for v, reading in self.leaf_values.items() if isinstance(reading, Region)]

    def densities(self, variables: Sequence[Variable]) -> list[int]:
        """The leaves whose likelihood is a density, and no probability."""
        points = (v for v, reading in self.leaf_values.items() if not isinstance(reading, Region))
        return [v for v in points if variables[v].domain != "text" and not variables[v].whole]

    @property
    def soft_scopes(self) -> tuple[tuple[int, ...], ...]:
        """The variables of each event, each likelihood and each run of trials."""
        events = (tuple(sorted(set(variables_in(event)))) for event in self.events)
        weighted = ((weights.variable,) for weights in self.likelihoods)
        return (*events, *weighted, *(trials.parents for trials in self.trials))

    @property
    def mentioned(self) -> set[int]:
        return {*self.variables, *self.do}

    def cases(self) -> list[tuple[Fraction, Evidence]]:
        """Jeffrey's rule: P(A | belief q about X, e) = Σₓ q(x) P(A | x, e). Each q(x), and (x, e)."""
        if self.jeffrey is None:
            return [(Fraction(1), self)]
        rest, variable = replace(self, jeffrey=None), self.jeffrey.variable
        return [(q, rest.also(state_is(variable, x))) for x, q in enumerate(self.jeffrey.values) if q]

    def terms(self) -> list[Evidence]:
        """Each comma-separated term as evidence of its own, interventions first."""
        return [
            *(Evidence(do={v: state}) for v, state in self.do.items()),
            *(Evidence({v: state}) for v, state in self.observed.items()),
            *(Evidence(events=(event,)) for event in self.events),
            *(Evidence(leaf_values={v: reading}) for v, reading in self.leaf_values.items()),
            *(Evidence(trials=(trials,)) for trials in self.trials),
            *(Evidence(likelihoods=(weights,)) for weights in self.likelihoods),
            *([Evidence(jeffrey=self.jeffrey)] if self.jeffrey else []),
        ]

    @staticmethod
    def of(terms: Sequence[Evidence]) -> Evidence:
        """The reverse of `terms`."""
        return Evidence(
            {v: state for term in terms for v, state in term.observed.items()},
            tuple(event for term in terms for event in term.events),
            {v: reading for term in terms for v, reading in term.leaf_values.items()},
            {v: state for term in terms for v, state in term.do.items()},
            tuple(weights for term in terms for weights in term.likelihoods),
            next((term.jeffrey for term in terms if term.jeffrey), None),
            tuple(trials for term in terms for trials in term.trials),
        )


def state_is(variable: int, state: int) -> Is:
    return Is(variable, frozenset({state}))


def indicator(event: Is, size: int) -> ValueOf:
    """1 where the event holds, and 0 in the others of its variable's `size` states."""
    return ValueOf(event.variable, tuple(int(state in event.states) for state in range(size)))


def counted_event(part: ValueOf) -> Is:
    """The reverse of `indicator`."""
    return Is(part.variable, frozenset(state for state, one in enumerate(part.numbers) if one))


def variables_in(event: Event) -> Iterator[int]:
    """In order of mention, with repeats."""
    if isinstance(event, Is):
        yield event.variable
    elif isinstance(event, Relation):
        yield from event.variables
    else:
        for part in (event.part,) if isinstance(event, Not) else event.parts:
            yield from variables_in(part)


def relabelled(event: Event, positions: Positions, orders: Sequence[Ints] | None = None) -> Event:
    """The same event, with variable v at `positions[v]` and, if given, its old states in `orders[v]`."""
    if isinstance(event, Is):
        states = event.states if orders is None else moved_states(event.states, orders[event.variable])
        return Is(positions[event.variable], states)
    if isinstance(event, Relation):
        left, right = (moved(side, positions, orders) for side in (event.left, event.right))
        return Relation(left, event.sign, right)
    if isinstance(event, Not):
        return Not(relabelled(event.part, positions, orders))
    return type(event)(tuple(relabelled(part, positions, orders) for part in event.parts))


def moved_states(states: frozenset[int], order: Ints) -> frozenset[int]:
    """Where these states are, once the old ones stand in this order."""
    return frozenset(new for new, old in enumerate(order.tolist()) if old in states)


def holds(event: Event, codes: Codes) -> Mask:
    """Where the event is true, given each variable's states as arrays that broadcast together."""
    if isinstance(event, Is):
        return np.isin(codes(event.variable), list(event.states))
    if isinstance(event, Relation):
        return event.holds(codes)
    if isinstance(event, Not):
        return ~holds(event.part, codes)
    join = np.logical_and if isinstance(event, And) else np.logical_or
    return reduce(join, (holds(part, codes) for part in event.parts), np.array(isinstance(event, And)))
