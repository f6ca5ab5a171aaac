"""Importance sampling that looks ahead, for questions in which likelihood weighting would miss rare cases.

Likelihood weighting draws each variable blind to the evidence below it. Here that evidence is first passed
up, by variable elimination in tables of bounded size (compare Dechter and Rish's mini-buckets, 2003).
Variables are then drawn in the opposite order, each from the factors that it was summed out of:

    q(x | those drawn so far) ∝ ∏ φ(x, those drawn so far),      w = P(all, evidence) / ∏ q.

What is asked about is drawn first: half the time by its estimated posterior, and half the time evenly, so
that a rare answer is sampled too. Any q that leaves out no possible case gives a consistent estimate.
Every array here holds logarithms.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned, draw_states, log_sum, shift_of
from bayesmagic.common.config import settings
from bayesmagic.common.indexing import flat_index
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference.evidence import LogFactor, by_scope
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.ordering import find_ordering

_MOST_EXACT = 1 << 23  # entries in all the tables of an elimination that drops nothing
_MOST_BOUNDED = 1 << 13  # entries in one table, where something must be dropped


class Proposal:
    """Draws entries: combinations of the states that are asked about, numbered as in a flat table.

    This much serves a joint distribution, which has nothing else to draw.
    """

    exact = True  # whether `log_posterior` is, so that all the samples of an entry have one weight
    variables = 1  # how many states one sample holds

    def __init__(self, logs: Floats) -> None:
        """`logs` is the entries' posterior, unscaled and perhaps rough, but −∞ only where that is 0."""
        total = float(log_sum(logs))
        self.log_posterior = logs.ravel() - (total if total > -math.inf else 0)
        self.chances = _defended(self.log_posterior, 0.5)  # of being drawn, as plain numbers

    def require_possible(self) -> None:
        if self.log_posterior.max() == -np.inf:
            raise ImpossibleEvidence(
                "no sample can carry any weight: the evidence is impossible",
                hint="drop `approximate` to see which of its terms conflict",
            )

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """(count,) entries, and their log weights up to a constant."""
        entries = rng.choice(len(self.chances), count, p=self.chances)
        return entries, self._log_weights(entries, rng) - np.log(self.chances[entries])

    def _log_weights(self, entries: Ints, rng: np.random.Generator) -> Floats:
        """For each entry, an unbiased estimate of P(entry, evidence), up to a constant."""
        return np.asarray(self.log_posterior[entries])


class LookAhead(Proposal):
    def __init__(self, graph: FactorGraph, targets: Sequence[int]) -> None:
        self._graph, self._sizes, self._targets = graph, graph.sizes, tuple(targets)
        self._factors = graph.log_factors()
        self._free = tuple(v for v in targets if v not in graph.fixed)
        room = settings.memory_limit / 64
        ordering = find_ordering(self._sizes, graph.scopes, self._free, entry_cost=4)
        self.exact = ordering.complete and ordering.entries <= min(_MOST_EXACT, room)
        self._most = math.inf if self.exact else min(_MOST_BOUNDED, room / len(self._factors))
        order = ordering.order if self.exact else [v for v in reversed(self._priors) if v not in self._free]
        self._buckets, left = self._eliminate(order)

        logs = np.full([self._sizes[v] for v in targets], -np.inf)
        if graph.log_scale > -math.inf:
            logs[graph.index(targets)] = _product(left, self._free)
        super().__init__(logs)
        self.variables = len(order) + len(targets)

    def draw_whole(self, count: int, rng: np.random.Generator) -> tuple[dict[int, Ints], Floats]:
        """As `draw`, but with (count,) states of each variable in place of the entries."""
        entries = rng.choice(len(self.chances), count, p=self.chances)
        states, logs = self._completed(entries, rng)
        return states, logs - np.log(self.chances[entries])

    def _log_weights(self, entries: Ints, rng: np.random.Generator) -> Floats:
        return self._completed(entries, rng)[1]

    def _completed(self, entries: Ints, rng: np.random.Generator) -> tuple[dict[int, Ints], Floats]:
        """Draws the other variables, for each entry."""
        count = len(entries)
        logs = np.where(self.log_posterior[entries] > -np.inf, 0, -np.inf)
        shape = [self._sizes[v] for v in self._targets]
        states: dict[int, Ints] = dict(zip(self._targets, np.unravel_index(entries, shape), strict=True))
        # Where the look-ahead is rough, each state that can occur is still tried now and then.
        defence = 0 if self.exact else min(0.05, 0.5 / self.variables)
        rows = np.arange(count)

        def places(scope: Sequence[int]) -> Ints:
            return flat_index([states[u] for u in scope], [self._sizes[u] for u in scope], count)

        for v, bucket in reversed(self._buckets):
            ahead = np.zeros((self._sizes[v], count))
            for scope, values in bucket:
                columns = np.moveaxis(values, scope.index(v), 0).reshape(len(ahead), -1)
                ahead += columns.take(places([u for u in scope if u != v]), axis=1)
            chances = _defended(ahead, defence)
            drawn = draw_states(chances.T, count, rng)
            logs -= np.log(chances.take(drawn * count + rows))
            states[v] = drawn.astype(np.min_scalar_type(-len(ahead)))
        for scope, values in self._factors:
            logs += values.take(places(scope))
        return states, logs

    def _eliminate(self, order: Sequence[int]) -> tuple[list[tuple[int, list[LogFactor]]], list[LogFactor]]:
        """Each variable with the factors that it is summed out of, and the factors that are left."""
        turn = {v: i for i, v in enumerate(order)}
        waiting: defaultdict[int, list[LogFactor]] = defaultdict(list)

        def file(factors: Iterable[LogFactor]) -> None:
            for scope, values in factors:
                waiting[min((turn.get(v, len(order)) for v in scope), default=len(order))].append(
                    (scope, values)
                )

        file(self._factors)
        buckets = []
        for i, v in enumerate(order):
            buckets.append((v, list(by_scope(waiting.pop(i, ())).items())))
            file(self._messages(*buckets[-1]))
        return buckets, waiting[len(order)]

    def _messages(self, v: int, bucket: list[LogFactor]) -> list[LogFactor]:
        """Σᵥ ∏ bucket. A factor φ(v, rest) that does not fit is replaced by two means, φ(v) and φ(rest)."""
        joined: list[LogFactor] = []
        apart: list[LogFactor] = []
        scope = {v: None}
        # Its own table goes first, since only that can carry the evidence on to its parents.
        own = () if self.exact else self._families[v]
        for factor in sorted(bucket, key=lambda factor: (factor[0] != own, factor[1].size)):
            wider = scope | dict.fromkeys(factor[0])
            if not joined or wider == scope or math.prod(self._sizes[u] for u in wider) <= self._most:
                joined.append(factor)
                scope = wider
            else:
                apart.append(factor)
        means = [_mean(factor, v, self._priors) for factor in apart]
        product = _product([*joined, *(((v,), mean) for mean in means)], tuple(scope))
        messages = [(tuple(scope)[1:], log_sum(product, 0))]
        if apart:
            belief = _mean((tuple(scope), product), v, self._priors)
        for (its_scope, values), mean in zip(apart, means, strict=True):
            others = np.subtract(belief, mean, out=np.full(len(mean), -np.inf), where=mean > -np.inf)
            weighted = values + aligned(((v,), others), its_scope)
            messages.append((tuple(u for u in its_scope if u != v), log_sum(weighted, its_scope.index(v))))
        return [(its_scope, values - shift_of(values, None)) for its_scope, values in messages]

    @cached_property
    def _tables(self) -> dict[int, LogFactor]:
        """Each free variable's own table. That of a gate in an event is the first to mention it."""
        tables = {v: self._factors[i] for v, i in self._graph.table_at.items()}
        for factor in self._factors:
            if factor[0]:
                tables.setdefault(factor[0][-1], factor)
        return tables

    @cached_property
    def _families(self) -> dict[int, tuple[int, ...]]:
        return {v: scope for v, (scope, _) in self._tables.items()}

    @cached_property
    def _priors(self) -> dict[int, Floats]:
        """Each variable's prior, were its parents independent. It comes as soon after them as it can."""
        priors: dict[int, Floats] = {}
        waiting = [v for scope, _ in self._factors for v in scope]
        while waiting:
            v = waiting[-1]
            if unready := [u for u in self._families[v] if u != v and u not in priors]:
                waiting += unready
            elif waiting.pop() not in priors:
                priors[v] = _mean(self._tables[v], v, priors)
        return priors


def _defended(logs: Floats, share: float) -> Floats:
    """(states, …) of plain chances: in proportion to exp(logs), but for a share that is spread evenly."""
    possible = logs > -np.inf
    dead_ends = ~possible.any(axis=0)  # any state will do, as the weight is 0
    chances = np.exp(logs - shift_of(logs, 0)) + dead_ends
    chances *= (1 - share) / chances.sum(axis=0)
    if share:
        possible |= dead_ends
        chances += possible * (share / possible.sum(axis=0))
    return np.asarray(chances)


def _product(factors: Iterable[LogFactor], scope: tuple[int, ...]) -> Floats:
    return sum((aligned(factor, scope) for factor in factors), np.zeros((1,) * len(scope)))


def _mean(factor: LogFactor, v: int, priors: Mapping[int, Floats]) -> Floats:
    """(states of v,): the factor, averaged over its other variables' priors."""
    scope, _ = factor
    weighted = _product([factor, *(((u,), priors[u]) for u in scope if u != v)], scope)
    return log_sum(weighted, tuple(i for i, u in enumerate(scope) if u != v))
