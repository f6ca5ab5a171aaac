"""Backward induction: the last decision is solved first, and what it is then worth becomes a utility.

For a decision D that is made knowing I, and the utilities u that D can affect,

    Q(I, D) = Σᵤ E[u | I, D]        δ(I) = argmax_D Q(I, D)        V(I) = max_D Q(I, D)

V takes the place of those utilities, and D is gone. Each E[u | I, D] is one variable elimination. Only the
part of I that is d-connected to u stays in it (Shachter, 1998), which keeps policies small.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Mask, aligned
from bayesmagic.common.config import check_memory
from bayesmagic.common.wording import counted
from bayesmagic.errors import LimitError
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import reduced
from bayesmagic.model import graph
from bayesmagic.model.diagram import remembered, with_policies
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork

NOISE = 1e-12  # sums that differ by this much of their terms are equal but for rounding
_COPIES = 16  # arrays of a policy's size that are held while it is made
_WAY_OUT = "give more evidence, let the decisions know less"


class Payoff(NamedTuple):
    """A utility, or an expected one. Both arrays have an axis for each variable of the scope."""

    scope: tuple[int, ...]
    values: Floats
    magnitudes: Floats  # E[|u|], against which rounding is judged
    sources: frozenset[int]  # the diagram's utilities that it stands for


@dataclass(frozen=True, eq=False)
class Policy:
    decision: int
    given: tuple[int, ...]  # what is known when deciding, can matter, and is not evidence
    values: Floats  # (*given, options): Q, which is arbitrary in a row that cannot happen
    margins: Floats  # (*given, 1): options that are this near are tied
    sources: frozenset[int]  # the utilities that Q counts; no option changes the others

    @cached_property
    def best(self) -> Mask:
        """(*given, options): more than one where they tie."""
        return np.asarray(self.values >= self.values.max(axis=-1, keepdims=True) - self.margins)

    @property
    def table(self) -> Floats:
        """As a CPD, which takes the first of tied options."""
        options = np.arange(self.values.shape[-1])
        return np.asarray(self.best.argmax(axis=-1, keepdims=True) == options, dtype=float)


@dataclass(frozen=True, eq=False)
class Strategy:
    """A policy for each decision that the evidence leaves open, in order, and the expected utility."""

    diagram: BayesianNetwork
    policies: Mapping[int, Policy]
    utility: float
    margin: float

    @cached_property
    def network(self) -> BayesianNetwork:
        """A plain network in which each decision follows its policy. It holds under the same evidence."""
        return with_policies(self.diagram, {d: (its.given, its.table) for d, its in self.policies.items()})


class BackwardInduction:
    """Under evidence that is possible, holds no belief, and has each decision that is made under `do`."""

    def __init__(
        self, diagram: BayesianNetwork, elimination: VariableElimination, evidence: Evidence
    ) -> None:
        """`elimination` is on the diagram with every decision a root."""
        self.diagram, self.elimination, self.evidence = diagram, elimination, evidence
        network = elimination.network
        self.open = [d for d in diagram.decisions if d not in evidence.do]
        self.fixed = {**network.constants, **evidence.observed, **evidence.do}
        # Each finding that fixes no state is a further child, which is known.
        self._parents = [*network.parents_under(evidence), *evidence.soft_scopes]
        findings = range(len(network.parents), len(self._parents))
        self._settled = {*self.fixed, *evidence.leaf_values, *findings}
        self._children = graph.children_of(self._parents)

    def effects(self, decision: int) -> set[int]:
        """The decision, and what it changes if every other is held still."""
        return graph.reachable(self._children, [decision])

    @cached_property
    def known(self) -> dict[int, tuple[int, ...]]:
        """What each decision knows, beyond the evidence."""
        memory = remembered(self.diagram).items()
        return {d: tuple(v for v in known if v not in self.fixed) for d, known in memory}

    @cached_property
    def payoffs(self) -> list[Payoff]:
        """The diagram's utilities, with the evidence sliced out."""
        payoffs = []
        for i, utility in enumerate(self.diagram.utilities):
            scope, values = reduced(utility.parents, utility.gains, self.fixed)
            payoffs.append(Payoff(scope, values, np.abs(values), frozenset({i})))
        return payoffs

    def solve(self, extra: Sequence[int] = (), before: int | None = None) -> Strategy:
        """The best strategy, if the variables `extra` are also known from the decision `before` onwards."""
        payoffs, policies = self.payoffs, {}
        extra = [v for v in extra if v not in self.fixed]
        for d in reversed(self.open):
            effects = self.effects(d)
            affected = [payoff for payoff in payoffs if not effects.isdisjoint(payoff.scope)]
            payoffs = [payoff for payoff in payoffs if effects.isdisjoint(payoff.scope)]
            policies[d], value = self._decide(d, tuple(dict.fromkeys([*extra, *self.known[d]])), affected)
            payoffs.append(value)
            if d == before:
                extra = []
        ends = [self._expected(payoff, *self._requisite(payoff, ())) for payoff in payoffs]
        utility = math.fsum(float(end.values) for end in ends)
        margin = NOISE * math.fsum(float(end.magnitudes) for end in ends)
        in_order = {d: policies[d] for d in self.open}
        return Strategy(self.diagram, in_order, utility if abs(utility) > margin / 100 else 0.0, margin)

    def _decide(self, d: int, known: tuple[int, ...], payoffs: Sequence[Payoff]) -> tuple[Policy, Payoff]:
        """The policy δ, and its value V."""
        parts = [(payoff, *self._requisite(payoff, (*known, d))) for payoff in payoffs]
        matters = {v for _, _, scope in parts for v in scope}
        given = tuple(v for v in known if v in matters)
        shape = [self.diagram.sizes[v] for v in (*given, d)]
        what = f"the policy of {self.diagram.names[d]}, which depends on {counted(len(given), 'variable')},"
        check_memory(_COPIES * math.prod(shape), what, _WAY_OUT)
        values, magnitudes = np.zeros(shape), np.zeros(shape)
        for part in parts:
            expected = self._expected(*part)
            values += aligned((expected.scope, expected.values), (*given, d))
            magnitudes += aligned((expected.scope, expected.magnitudes), (*given, d))
        values[np.abs(values) <= NOISE / 100 * magnitudes] = 0
        # A ruinous option must not blur the difference between the others.
        top = values.argmax(axis=-1, keepdims=True)
        value, magnitude = (np.take_along_axis(array, top, -1) for array in (values, magnitudes))
        sources = frozenset[int]().union(*(payoff.sources for payoff in payoffs))
        policy = Policy(d, given, values, NOISE * magnitude, sources)
        return policy, Payoff(given, value[..., 0], magnitude[..., 0], sources)

    def _requisite(self, payoff: Payoff, known: Collection[int]) -> tuple[set[int], tuple[int, ...]]:
        """The tables that E[payoff | known] needs, and the known variables that it depends on."""
        hidden = [v for v in payoff.scope if v not in known]
        if not hidden:
            return set(), payoff.scope
        nodes = graph.requisite_nodes(self._parents, hidden, self._settled.union(known))
        touched = nodes.union(payoff.scope, *(self._parents[v] for v in nodes))
        tables = {v for v in nodes if v < len(self.elimination.network.parents)}
        return tables, tuple(v for v in known if v in touched and v not in self.fixed)

    def _expected(self, payoff: Payoff, tables: set[int], scope: tuple[int, ...]) -> Payoff:
        """E[u | scope] = (Σ P u⁺ − Σ P u⁻) / Σ P.

        The three sums lie along one more axis. No factor is negative, so they can be taken in logarithms.
        """
        if not tables:
            return payoff
        factors = FactorGraph(self.elimination.network, self.evidence, tables)
        scale = float(payoff.magnitudes.max()) or 1.0
        above = (payoff.magnitudes + payoff.values) / (2 * scale)
        below = (payoff.magnitudes - payoff.values) / (2 * scale)
        axis = len(factors.sizes)
        factors.sizes.append(3)
        parts = np.array([np.ones(above.shape), above, below]).clip(min=0)
        factors.factors.append(((axis, *payoff.scope), parts))
        try:
            sums, _ = self.elimination.unnormalized_posterior(factors, (axis, *scope))
        except LimitError as error:
            error.hint = f"{_WAY_OUT}, or raise the limit with %config BayesMagics.memory_limit"
            raise
        means = scale * np.divide(sums[1:], sums[:1], out=np.zeros(sums[1:].shape), where=sums[:1] > 0)
        return Payoff(scope, means[0, ...] - means[1, ...], means[0, ...] + means[1, ...], payoff.sources)
