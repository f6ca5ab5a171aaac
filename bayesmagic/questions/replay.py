"""Variable elimination as it is done by hand: pruned, planned from sizes, and replayed in rationals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import TypeAlias

import numpy as np

from bayesmagic.inference import elimination_order
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Event, Evidence, StateWeights, holds, state_is, variables_in
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork

States: TypeAlias = Mapping[int, int]

_MOST_PRODUCTS = 6000  # a replay is for reading: past this, nobody would
_MOST_FACTORS = 100  # each one lengthens the numerators and denominators
_LEAST_LOG = -20_000.0


@dataclass(frozen=True, eq=False)
class Piece:
    """A factor. Its `source` is a variable (its table), a part of the evidence, or None (a step's result)."""

    source: int | Event | StateWeights | None
    scope: tuple[int, ...]  # the variables that it still depends on
    value: Callable[[States], Fraction] | None  # None if it was too big to work out
    number: int = 0  # of the step that made it


@dataclass(frozen=True, eq=False)
class Step:
    variable: int
    inputs: tuple[Piece, ...]
    result: Piece


@dataclass(frozen=True, eq=False)
class Derivation:
    """With no `targets`, the product of what is left is the probability of the evidence."""

    network: BayesianNetwork
    targets: tuple[int, ...]
    evidence: Evidence
    known: States  # filled into the tables
    barren: tuple[int, ...]  # their tables sum to 1
    cancelled: tuple[Piece, ...]  # the same in numerator and denominator
    kept: tuple[Piece, ...]
    steps: tuple[Step, ...]
    left: tuple[Piece, ...]
    products: dict[tuple[int, ...], Fraction] | None = field(repr=False)  # by the targets' states

    @property
    def exact(self) -> bool:
        """Densities and the likelihoods of texts are rounded."""
        return not any(piece.source in self.evidence.leaf_values for piece in self.kept)

    def ratio(self, piece: Piece, states: States) -> tuple[Fraction, Fraction] | None:
        """A counted entry, as counted."""
        v = piece.source
        if not isinstance(v, int) or not isinstance(table := self.network.cpds[v], TabularCPD):
            return None
        if table.written is not None:
            return None
        return table.ratio(_index((*self.network.parents[v], v), self.known, states))


def combinations(network: BayesianNetwork, scope: tuple[int, ...]) -> Iterator[dict[int, int]]:
    for states in product(*(range(network.sizes[v]) for v in scope)):
        yield dict(zip(scope, states, strict=True))


def multiplied(pieces: tuple[Piece, ...], states: States) -> Fraction:
    return math.prod((piece.value(states) for piece in pieces if piece.value), start=Fraction(1))


def derive(network: BayesianNetwork, targets: tuple[int, ...], evidence: Evidence) -> Derivation:
    """The evidence must be possible, and hold no belief."""
    needed = reachable(network.parents_under(evidence), {*targets, *evidence.mentioned})
    given = {**evidence.observed, **evidence.do}
    known = {v: state for v, state in given.items() if v not in targets}
    drawn_on = needed - evidence.do.keys()
    pieces = [_table(network, v, evidence, known) for v in network.order if v in drawn_on]
    conditions = (*evidence.events, *(state_is(v, given[v]) for v in targets if v in given))
    pieces += [_indicator(event, known) for event in conditions]
    pieces += [_weights(weights, known) for weights in evidence.likelihoods]

    # A piece that no chain of shared variables ties to a target is a constant.
    count = len(network.variables)
    links: list[list[int]] = [[] for _ in range(count)] + [list(piece.scope) for piece in pieces]
    for place, piece in enumerate(pieces, count):
        for v in piece.scope:
            links[v].append(place)
    tied = reachable(links, targets) if targets else range(len(links))
    kept = tuple(piece for place, piece in enumerate(pieces, count) if place in tied)
    cancelled = tuple(piece for place, piece in enumerate(pieces, count) if place not in tied)

    steps, left, budget = _eliminate(network, targets, kept)
    products = None
    if all(piece.value for piece in left) and _cost(network, targets, left) <= budget:
        products = {tuple(s.values()): multiplied(left, s) for s in combinations(network, targets)}
    barren = tuple(v for v in network.order if v not in needed)
    return Derivation(network, targets, evidence, known, barren, cancelled, kept, steps, left, products)


def _cost(network: BayesianNetwork, scope: tuple[int, ...], pieces: tuple[Piece, ...]) -> float:
    if len(pieces) > _MOST_FACTORS:
        return math.inf
    return math.prod(network.sizes[v] for v in scope) * len(pieces)


def _eliminate(
    network: BayesianNetwork, targets: tuple[int, ...], pieces: tuple[Piece, ...]
) -> tuple[tuple[Step, ...], tuple[Piece, ...], float]:
    """The steps, the pieces that they leave, and how many products may still be worked out."""
    order = elimination_order(network.sizes, [piece.scope for piece in pieces], targets)
    turn = {v: place for place, v in enumerate(order)}
    buckets: list[list[Piece]] = [[] for _ in range(len(order) + 1)]

    def file(piece: Piece) -> None:
        buckets[min((turn[v] for v in piece.scope if v in turn), default=len(order))].append(piece)

    for piece in pieces:
        file(piece)
    steps, budget = [], float(_MOST_PRODUCTS)
    for place, v in enumerate(order):
        inputs = tuple(buckets[place])
        scope = tuple(sorted({u for piece in inputs for u in piece.scope} - {v}))
        cost, value = _cost(network, (*scope, v), inputs), None
        if cost <= budget and place < _MOST_FACTORS and all(piece.value for piece in inputs):
            budget -= cost
            value = _summed(network, v, scope, inputs)
        steps.append(Step(v, inputs, Piece(None, scope, value, place + 1)))
        file(steps[-1].result)
    # The target's own table, which is its prior, leads the last product as it does in Bayes' rule.
    left = sorted(buckets[-1], key=lambda piece: piece.source not in targets)
    return tuple(steps), tuple(left), budget


def _summed(
    network: BayesianNetwork, v: int, scope: tuple[int, ...], inputs: tuple[Piece, ...]
) -> Callable[[States], Fraction]:
    sums = {
        tuple(states.values()): sum(
            (multiplied(inputs, {**states, v: s}) for s in range(network.sizes[v])), Fraction(0)
        )
        for states in combinations(network, scope)
    }
    return lambda states: sums[tuple(states[u] for u in scope)]


def _index(axes: tuple[int, ...], known: States, states: States) -> tuple[int, ...]:
    return tuple(known[v] if v in known else states[v] for v in axes)


def _table(network: BayesianNetwork, v: int, evidence: Evidence, known: States) -> Piece:
    table = network.cpds[v]
    axes = (*network.parents[v], v) if isinstance(table, TabularCPD) else network.parents[v]
    scope = tuple(u for u in axes if u not in known)
    if isinstance(table, TabularCPD):
        return Piece(v, scope, lambda states: table.fraction(_index(axes, known, states)))
    logs = table.log_likelihood(evidence.leaf_values[v])
    if (np.isfinite(logs) & (logs < _LEAST_LOG)).any():
        return Piece(v, scope, None)
    return Piece(v, scope, lambda states: _from_log(float(logs[_index(axes, known, states)])))


def _from_log(log: float) -> Fraction:
    if log == -math.inf:
        return Fraction(0)
    power, rest = divmod(log / math.log(2), 1)
    return Fraction(2**rest) * Fraction(2) ** int(power)


def _indicator(event: Event, known: States) -> Piece:
    def value(states: States) -> Fraction:
        return Fraction(int(holds(event, lambda v: np.array(_index((v,), known, states)[0]))))

    return Piece(event, tuple(dict.fromkeys(v for v in variables_in(event) if v not in known)), value)


def _weights(weights: StateWeights, known: States) -> Piece:
    axes = (weights.variable,)
    scope = () if weights.variable in known else axes
    return Piece(weights, scope, lambda states: weights.values[_index(axes, known, states)[0]])
