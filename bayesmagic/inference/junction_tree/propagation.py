"""A compiled junction tree: the entries that can be non-zero, end to end in one vector.

Hugin propagation (Jensen, Lauritzen and Olesen, 1990) passes a message over each separator S and back:

    inward:   m(S) = Σ child             parent ← parent · m
    outward:  m′(S) = Σ parent           child ← child · m′ / m

Then each clique holds P(its variables, evidence). A sum is one `bincount` and a product one `take`, for a
whole level of the tree at once. With maxima for sums, each entry holds its best whole case (Dawid, 1992).
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, weighted_count
from bayesmagic.inference.junction_tree.cliques import LEVEL_COST
from bayesmagic.inference.passes import NEVER_ZERO, TINY, owners

_TIE = 1e-9  # far above rounding


class Messages(NamedTuple):
    """Some arcs of the tree whose messages pass together. Their separators' entries are numbered as one."""

    children: slice  # the child cliques' entries
    up: Ints  # the separator entry that each of those falls in
    parents: slice | Ints  # the parent cliques' entries, once for each arc
    down: Ints  # the separator entry that each of those falls in
    size: int


class Home(NamedTuple):
    """The small clique in which a variable takes its evidence and is read."""

    entries: slice
    states: Ints  # the variable's state in each entry
    route: int  # a bit for each batch of messages between here and the root


class SparseJunctionTree:
    """Each clique holds P(its own variables | its separator), so with no evidence below it, it sends 1s."""

    method: Literal["junction_tree"] = "junction_tree"

    def __init__(
        self, base: Floats, batches: list[Messages], homes: Mapping[int, Home], starts: Sequence[int]
    ) -> None:
        self.base, self.homes, self.starts, self.sizes = base, homes, starts, np.diff(starts).tolist()
        self.downward = [(1 << i, *batch) for i, batch in enumerate(batches)]
        self.upward = self.downward[::-1]
        self.read = np.concatenate([np.arange(h.entries.start, h.entries.stop) for h in homes.values()])
        self.read_into = np.concatenate([home.states + starts[v] for v, home in homes.items()])
        self.owner = owners(self.sizes)
        self._costs = [
            (1 << i, LEVEL_COST + len(batch.up) + len(batch.down)) for i, batch in enumerate(batches)
        ]
        self.cost: float = sum(cost for _, cost in self._costs) + len(self.read)
        self._ruled_out: dict[tuple[int, int], Ints] = {}

    def posterior_cost(self, target: int, touched: Iterable[int]) -> float:
        """Roughly the numbers that `unnormalized_posterior` will touch, with evidence on these variables."""
        if self.cost < 50 * LEVEL_COST:
            return self.cost / 2
        inward, outward = 0, self.homes[target].route
        for v in touched:
            inward |= self.homes[v].route
        passes = (cost * (bool(inward & bit) + bool(outward & bit)) for bit, cost in self._costs)
        return sum(passes) / 2 + len(self.base) / 5

    def marginals(
        self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> tuple[Floats, float] | None:
        """Every posterior end to end, and P(evidence); None if that is too small to trust."""
        flat = weighted_count(
            self.read_into, self._propagate(observed, likelihoods, -1).take(self.read), len(self.owner)
        )
        # Each variable has its own total, so that a certain state comes to exactly 1.
        totals = weighted_count(self.owner, flat, 0).take(self.owner)
        total = totals.item(0)
        return (flat / totals, total) if total > TINY else None

    def unnormalized_posterior(
        self, target: int, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> Floats | None:
        """P(target, evidence), or None if that is too small to trust."""
        entries, states, route = self.homes[target]
        weights = weighted_count(
            states, self._propagate(observed, likelihoods, route)[entries], self.sizes[target]
        )
        return weights if sum(weights.tolist()) > TINY else None

    def best_states(
        self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> tuple[list[int], float] | None:
        """Each variable's state in the likeliest case, and P(that case); None if that is tiny, or tied."""
        values = self._propagate(observed, likelihoods, -1, _maxima).take(self.read)
        largest = float(values.max())
        best = set(self.read_into[values >= largest * (1 - _TIE)].tolist())
        if largest <= TINY or len(best) != len(self.sizes):
            return None
        return list(map(operator.sub, sorted(best), self.starts)), largest

    def _propagate(
        self,
        observed: Mapping[int, int],
        likelihoods: Mapping[int, Floats],
        wanted: int,
        add: Callable[[Ints, Floats, int], Floats] = weighted_count,
    ) -> Floats:
        """In along the routes of the evidence, and out along those `wanted`."""
        values, homes = self.base.copy(), self.homes
        touched = 0 if add is weighted_count else -1  # a row sums to 1, but its maximum is less
        for case in observed.items():
            entries, states, route = homes[case[0]]
            others = self._ruled_out.get(case)
            if others is None:
                others = np.flatnonzero(states != case[1]) + entries.start
                if self.sizes[case[0]] <= 32:
                    self._ruled_out[case] = others
            values[others] = 0.0
            touched |= route
        for v, weights in likelihoods.items():
            entries, states, route = homes[v]
            values[entries] *= weights.take(states)
            touched |= route

        sent = {}
        for bit, children, up, parents, down, size in self.upward:
            if touched & bit:
                sent[bit] = message = add(up, values[children], size)
                if isinstance(parents, slice):
                    part = values[parents]
                    part *= message.take(down)
                else:
                    np.multiply.at(values, parents, message.take(down))
        for bit, children, up, parents, down, size in self.downward:
            if wanted & bit:
                message = add(down, values[parents], size)
                if touched & bit:
                    message /= sent[bit] + NEVER_ZERO
                part = values[children]
                part *= message.take(up)
        return values


def _maxima(places: Ints, values: Floats, size: int) -> Floats:
    """As `bincount`, with the largest value at each place in place of their sum."""
    largest = np.zeros(size)
    np.maximum.at(largest, places, values)
    return largest
