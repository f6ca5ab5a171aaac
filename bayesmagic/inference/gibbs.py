"""Gibbs sampling, in many chains at once.

A sweep redraws each unobserved variable X from the factors that mention it:

    P(x | all the others) ∝ P(x | its parents) ∏ P(each child | its parents).

Zeros can trap such a chain: if C = A or B, no single change leads from (no, no, no) to any other case. So
variables that zeros tie together are redrawn as one block, and then every possible case can be reached.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Ints, Mask, draw_states, log
from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import LimitError
from bayesmagic.inference.evidence import LogFactor, by_scope, compound_events, likelihood_factors
from bayesmagic.inference.factors import reduced
from bayesmagic.model.evidence import Evidence, holds, variables_in
from bayesmagic.model.graph import components
from bayesmagic.model.network import BayesianNetwork

_Support: TypeAlias = tuple[tuple[int, ...], Mask]  # a factor's variables, and where it is not 0

_MOST_OPTIONS = 4096  # of several variables that are redrawn as one
_MOST_ENTRIES = 1 << 20  # of a factor that is not already a table
_OTHER_WAY = "use `by weighting`, or leave out `by`"


class GibbsBlock(NamedTuple):
    variables: tuple[int, ...]
    options: Ints  # (variables, options): the combinations of their states that can occur


class Gibbs:
    """The sampler of `wanted`, the evidence's variables, and the ancestors of both."""

    def __init__(self, network: BayesianNetwork, evidence: Evidence, wanted: Collection[int]) -> None:
        self._network = network
        needed = network.ancestral_set(evidence, wanted).intersection(network.discrete)
        fixed = {**evidence.observed, **evidence.do}
        factors = by_scope(reduced(*factor, fixed) for factor in _log_factors(network, evidence, needed))
        self._factors: defaultdict[int, dict[tuple[int, ...], None]] = defaultdict(dict)  # by variable
        self._logs = {scope: logs.ravel() for scope, logs in factors.items()}
        for scope in factors:
            for v in scope:
                self._factors[v][scope] = None
        supports = [
            (scope, logs > -np.inf) for scope, logs in factors.items() if scope and logs.min() == -np.inf
        ]
        self.blocks = [
            GibbsBlock(variables, self._options(variables, supports))
            for variables in _tied([v for v in network.order if v in needed and v not in fixed], supports)
        ]
        self._terms = [list(self._block_terms(block)) for block in self.blocks]

    def sweep(self, codes: Ints, rng: np.random.Generator) -> None:
        """Redraws each block in turn, in (variables, chains) states, each of which must be possible."""
        chains = codes.shape[1]
        for block, terms in zip(self.blocks, self._terms, strict=True):
            logs = np.zeros((block.options.shape[1], chains))
            for scope, offsets, others in terms:
                places = offsets + sum(codes[v] * stride for v, stride in others)
                logs += self._logs[scope].take(places)
            chosen = draw_states(np.exp(logs - logs.max(axis=0)).T, chains, rng)
            for v, states in zip(block.variables, block.options, strict=True):
                codes[v] = states.take(chosen)

    def _block_terms(
        self, block: GibbsBlock
    ) -> Iterator[tuple[tuple[int, ...], Ints, list[tuple[int, int]]]]:
        """For each of its factors: the scope, (options, 1) places in it, and the others' strides."""
        sizes, own = self._network.sizes, dict(zip(block.variables, block.options, strict=True))
        for scope in dict.fromkeys(scope for v in own for scope in self._factors[v]):
            strides = {v: math.prod(sizes[u] for u in scope[axis + 1 :]) for axis, v in enumerate(scope)}
            offsets = np.sum([own[v] * strides[v] for v in scope if v in own], axis=0)
            yield scope, offsets[:, None], [(v, strides[v]) for v in scope if v not in own]

    def _options(self, variables: tuple[int, ...], supports: Sequence[_Support]) -> Ints:
        """One variable joins at a time, and the combinations that some factor rules out are dropped."""
        sizes = self._network.sizes
        if len(variables) == 1:
            return np.arange(sizes[variables[0]])[None]
        options = np.zeros((0, 1), dtype=np.intp)
        for v in variables:
            states = np.tile(np.arange(sizes[v]), options.shape[1])
            options = np.vstack([options.repeat(sizes[v], axis=1), states])
            joined = dict(zip(variables, options, strict=False))
            possible = np.ones(len(states), dtype=bool)
            for scope, support in supports:
                if v in scope:
                    rest = tuple(axis for axis, u in enumerate(scope) if u not in joined)
                    possible &= np.asarray(support.any(axis=rest))[
                        tuple(joined[u] for u in scope if u in joined)
                    ]
            options = options[:, possible]
            if options.shape[1] > _MOST_OPTIONS:
                names = listing([name_text(self._network.names[u]) for u in variables], 6, " and ")
                raise LimitError(
                    f"zeros in the tables tie {names} together, so Gibbs sampling must redraw them as one, "
                    f"and they have more than {_MOST_OPTIONS:,} combinations",
                    hint=_OTHER_WAY,
                )
        return options


def _log_factors(
    network: BayesianNetwork, evidence: Evidence, needed: Collection[int]
) -> Iterator[LogFactor]:
    """Whole tables: a CPD's small factors would add variables, which zeros would then tie together."""

    def check(scope: Sequence[int], what: str) -> None:
        if math.prod(network.sizes[v] for v in scope) > _MOST_ENTRIES:
            message = f"Gibbs sampling needs {what} as a full table, of more than {_MOST_ENTRIES:,} entries"
            raise LimitError(message, hint=_OTHER_WAY)

    for v in sorted(needed):
        if v not in evidence.do:
            check(network.family(v), f"the distribution of {name_text(network.names[v])}")
            yield network.family(v), log(network.table(v).values)
    yield from likelihood_factors(network, evidence)
    for event in compound_events(evidence):
        scope = tuple(dict.fromkeys(variables_in(event)))
        check(scope, "each event of the evidence")
        shape = [network.sizes[v] for v in scope]
        states = dict(zip(scope, np.indices(shape, sparse=True), strict=True))
        yield scope, np.where(np.broadcast_to(holds(event, states.__getitem__), shape), 0.0, -np.inf)


def _tied(variables: Sequence[int], supports: Sequence[_Support]) -> list[tuple[int, ...]]:
    """The variables, in blocks such that every possible case can be reached from any other.

    A state is safe if moving a variable to it never makes a possible case impossible. A chain can always go
    there, so that variable ties nothing, and is taken to be there. The zeros that are left tie the rest.
    """
    left = list(supports)
    places: defaultdict[int, list[int]] = defaultdict(list)
    for place, (scope, _) in enumerate(left):
        for v in scope:
            places[v].append(place)
    waiting = dict.fromkeys(places)
    while waiting:
        v, _ = waiting.popitem()
        safe = np.logical_and.reduce([_safe_states(v, left[place]) for place in places[v]])
        if safe.any():
            for place in places.pop(v):
                scope, support = left[place]
                rest = tuple(u for u in scope if u != v)
                left[place] = rest, np.asarray(support.take(int(safe.argmax()), axis=scope.index(v)))
                waiting.update(dict.fromkeys(rest))
    links: dict[int, list[int]] = {v: [] for v in variables}
    for scope, support in left:
        if not support.all():
            for v in scope:
                links[v] += scope
    turn = {v: place for place, v in enumerate(variables)}
    blocks = [tuple(sorted(block, key=turn.__getitem__)) for block in components(links)]
    return sorted(blocks, key=lambda block: turn[block[0]])


def _safe_states(v: int, factor: _Support) -> Mask:
    scope, support = factor
    by_state = np.moveaxis(support, scope.index(v), 0).reshape(support.shape[scope.index(v)], -1)
    return np.asarray((by_state == by_state.any(axis=0)).all(axis=1))
