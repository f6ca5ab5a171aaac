"""Variable elimination (Zhang and Poole, 1994), planned afresh for each question:

    P(targets, e) = Σ_rest ∏ᵢ φᵢ

1. Drop the tables that cannot matter (`requisite`).
2. Slice the observed states out of the others, which gives the factors φ (`FactorGraph`).
3. Sum out the variables that lie on no loop, which need no order (`pass_messages_inward`).
4. Order the rest. For each in turn, multiply the factors that hold it and sum it out (`make_plan`).
5. Do that arithmetic (`forward`).

Where the order makes no large tables, `Buckets` does the last two steps at once.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned, shift_of
from bayesmagic.common.config import check_memory
from bayesmagic.inference.buckets import Buckets, suits_round_trip, suits_total
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT, Factor, Semiring
from bayesmagic.inference.passes import TINY, backward, forward, normalized_runs, owners
from bayesmagic.inference.plan import STEP_COST, Plan, PlanCache, Planning
from bayesmagic.inference.polytree import pass_messages_inward
from bayesmagic.model.evidence import Event, Evidence, variables_in
from bayesmagic.model.graph import requisite_nodes
from bayesmagic.model.network import BayesianNetwork

VARIABLE_COST = 4 * STEP_COST  # what Python spends to slice, order, plan and sum out one variable


class ForwardPass(NamedTuple):
    factors: list[Factor]  # the inputs, then each step's result
    semiring: Semiring
    log_scale: float

    @property
    def log_total(self) -> float:
        """log P(evidence), if the plan kept no variable."""
        return self.log_scale + float(self.semiring.to_logs(self.factors[-1][1]))


class VariableElimination:
    """On a network whose discrete CPDs are all tables."""

    def __init__(self, network: BayesianNetwork, plans: PlanCache, log_space: bool = False) -> None:
        self.network = network
        self.log_space = log_space  # use logarithms even where nothing would underflow
        self.used_logs = False  # in the latest pass
        self._plans = plans

    def unnormalized_posterior(self, graph: FactorGraph, targets: Sequence[int]) -> tuple[Floats, float]:
        """Weights with an axis for each target, and the log of the scale that makes them P(targets, e)."""
        shape = [graph.sizes[v] for v in targets]
        check_memory(math.prod(shape), "the joint table of these variables", "ask about fewer variables")
        free = tuple([v for v in targets if v not in graph.fixed])
        weights, log_scale = self._total(graph, free)
        if log_scale == -math.inf:
            return np.zeros(shape), 0.0
        if len(free) == len(targets):
            return weights, log_scale
        whole = np.zeros(shape)
        whole[graph.index(targets)] = weights
        return whole, log_scale

    def log_evidence(self, evidence: Evidence) -> float:
        total, log_scale = self._total(self.ancestral_graph(evidence), ())
        return log_scale + math.log(total) if total else -math.inf

    def _total(self, graph: FactorGraph, keep: tuple[int, ...]) -> tuple[Floats, float]:
        """With an axis for each variable kept, and the log of its scale."""
        self.used_logs = False
        if not self.log_space:
            factors, scale = pass_messages_inward(graph.factors, keep)
            weights = self._plain_total(graph.sizes, factors, keep)
            if scale * weights.sum() > TINY:
                return weights, graph.log_scale + math.log(scale)
        plan = self.plan(graph, keep)
        plan.check(hold=False)
        logs = aligned(self._in_logs(graph, plan, hold=False).factors[-1], keep)
        shift = shift_of(logs, None).item()
        return np.exp(logs - shift), graph.log_scale + shift

    def _plain_total(self, sizes: Sequence[int], factors: list[Factor], keep: tuple[int, ...]) -> Floats:
        if len(factors) <= 1:
            scope, values = factors[0] if factors else SUM_PRODUCT.one
            if scope == keep:
                return values
        planning = self._planning(sizes, tuple([scope for scope, _ in factors]), keep)
        if suits_total(planning.ordering, math.prod([sizes[v] for v in keep])):
            return Buckets(factors, planning.ordering, keep).total()
        planning.plan.check(hold=False)
        return aligned(forward(planning.plan, factors, SUM_PRODUCT)[-1], keep)

    def buckets(self, graph: FactorGraph, planning: Planning) -> Buckets | None:
        """None where a plan should do the work."""
        self.used_logs = False
        if self.log_space or not suits_round_trip(planning.ordering):
            return None
        return Buckets(graph.factors, planning.ordering)

    def requisite(self, evidence: Evidence, targets: Collection[int]) -> set[int]:
        """The tables that shape the targets' posterior, and any that may rule the evidence out."""
        parents = self.network.parents_under(evidence)
        fixed = {*evidence.observed, *evidence.do}
        # A leaf's value may rule states out, as an event may.
        requisite = requisite_nodes(
            parents, [*targets, *evidence.soft_variables, *evidence.leaf_values], fixed
        )
        waiting = [v for v in evidence.observed if v not in requisite and self.network.table(v).has_zeros]
        while waiting:
            v = waiting.pop()
            if v not in requisite:
                requisite.add(v)
                waiting += [parent for parent in parents[v] if parent not in fixed]
        return requisite

    def ancestral_graph(self, evidence: Evidence, targets: Collection[int] = ()) -> FactorGraph:
        """The factors whose total is P(evidence) itself, and not just in proportion to it."""
        return FactorGraph(self.network, evidence, self.network.ancestral_set(evidence, targets))

    def plan(self, graph: FactorGraph, keep: tuple[int, ...] = (), entry_cost: float = 0.5) -> Plan:
        return self.planning(graph, keep, entry_cost).plan

    def planning(self, graph: FactorGraph, keep: tuple[int, ...] = (), entry_cost: float = 0.5) -> Planning:
        return self._planning(graph.sizes, graph.scopes, keep, entry_cost)

    def _planning(
        self,
        sizes: Sequence[int],
        scopes: tuple[tuple[int, ...], ...],
        keep: tuple[int, ...],
        entry_cost: float = 0.5,
    ) -> Planning:
        if len(sizes) > len(self.network.sizes):  # added variables are numbered anew for each question
            return Planning(sizes, scopes, keep, entry_cost)
        return self._plans.planning(scopes, keep, entry_cost)

    def run(self, graph: FactorGraph, plan: Plan, hold: bool = False) -> ForwardPass:
        """In plain numbers and, if those underflow, again in logarithms."""
        plan.check(hold)
        self.used_logs = False
        if not self.log_space:
            factors = forward(plan, graph.factors, SUM_PRODUCT, hold)
            if factors[-1][1].sum() > TINY:
                return ForwardPass(factors, SUM_PRODUCT, graph.log_scale)
            del factors
        return self._in_logs(graph, plan, hold)

    def _in_logs(self, graph: FactorGraph, plan: Plan, hold: bool) -> ForwardPass:
        self.used_logs = True
        return ForwardPass(
            forward(plan, graph.log_factors(), LOG_SUM_EXP, hold), LOG_SUM_EXP, graph.log_scale
        )

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        """Every posterior end to end, and log P(e)."""
        network, whole = self.network, FactorGraph(self.network, evidence, self.network.discrete)
        planning, starts = self.planning(whole), network.starts
        flat = np.zeros(starts[-1])
        flat[[starts[v] + state for v, state in whole.fixed.items()]] = 1
        buckets = self.buckets(whole, planning)
        if found := buckets and buckets.marginals():
            posteriors: Iterable[tuple[int, Floats]] = zip(planning.ordering.order, found[0], strict=True)
            log_evidence = whole.log_scale + math.log(found[1])
        else:
            posteriors, log_evidence = self._planned_marginals(evidence, whole)
        if log_evidence == -math.inf:
            return flat, log_evidence
        for v, weights in posteriors:
            if v < len(network.sizes):  # not one that an event added
                flat[starts[v] : starts[v + 1]] = weights
        return normalized_runs(flat, self._owner), log_evidence

    @cached_property
    def _owner(self) -> Ints:
        return owners(self.network.sizes)

    def _planned_marginals(
        self, evidence: Evidence, whole: FactorGraph
    ) -> tuple[Iterable[tuple[int, Floats]], float]:
        """If φ is a variable's own table, P(its family | e) = φ · ∂P(e)/∂φ / P(e)."""
        posteriors: dict[int, Floats] = {}
        log_evidence = 0.0
        for graph, plan in self.cover(evidence, whole):
            result = self.run(graph, plan, hold=True)
            factors, semiring, log_evidence = result.factors, result.semiring, result.log_total
            if log_evidence == -math.inf:
                break
            gradients = backward(plan, factors, ((), semiring.reciprocal(factors[-1][1])), semiring)
            for v in graph.table_at.keys() - posteriors.keys() - graph.fixed.keys():
                i = graph.table_at[v]
                posteriors[v] = semiring.to_plain(semiring.product(factors[i], gradients[i], (v,))[1])
        return posteriors.items(), log_evidence

    def marginals_cost(self, evidence: Evidence) -> float:
        """It leaves its plans for `marginals` to use."""
        whole = FactorGraph(self.network, evidence, self.network.discrete)
        if suits_round_trip(ordering := self.planning(whole).ordering):
            return ordering.entries + VARIABLE_COST * len(ordering.order)
        return sum(plan.round_trip_cost for _, plan in self.cover(evidence, whole))

    def gradients(
        self, event: Event, evidence: Evidence, wanted: Collection[int]
    ) -> tuple[float, dict[int, Floats]]:
        """P(a | e), and its gradient by the `wanted` tables θ among their ancestors (Darwiche, 2003):

        ∂P(a | e)/∂θ = (∂P(a, e)/∂θ − P(a | e) ∂P(e)/∂θ) / P(e)
        """
        variables = self.network.ancestral_set(evidence, variables_in(event))
        log_evidence = self.log_evidence(evidence)
        given = FactorGraph(self.network, evidence, variables, merge=False)
        both = FactorGraph(self.network, evidence, variables, merge=False)
        both.require(event)
        _, of_evidence = self._total_and_gradients(given, log_evidence, wanted)
        answer, of_both = self._total_and_gradients(both, log_evidence, wanted)
        gradients = {v: of_both[v] - answer * of_evidence[v] for v in of_both}
        # Both terms are vast for a tiny entry, and so is their rounding.
        for v, gradient in gradients.items():
            gradient[np.abs(gradient) <= 1e-13 * of_both[v]] = 0
        return answer, gradients

    def _total_and_gradients(
        self, graph: FactorGraph, log_divisor: float, wanted: Collection[int]
    ) -> tuple[float, dict[int, Floats]]:
        plan = self.plan(graph, entry_cost=1.5)
        result = self.run(graph, plan, hold=True)
        factors, semiring, total = result.factors, result.semiring, math.exp(result.log_total - log_divisor)
        seed = semiring.from_logs(np.asarray(graph.log_scale - log_divisor))
        gradients = backward(plan, factors, ((), seed), semiring)
        by_table = {}
        for v in graph.table_at.keys() & wanted:
            i = graph.table_at[v]
            gradient = aligned(gradients[i], factors[i][0])
            if semiring is LOG_SUM_EXP:
                # A zero entry's gradient can be past any float, when the evidence against it is overwhelming.
                gradient = np.exp(np.minimum(gradient, 600))
            by_table[v] = np.zeros(self.network.table(v).shape)
            by_table[v][graph.index(self.network.family(v))] = gradient
        return total, by_table

    def cover(self, evidence: Evidence, whole: FactorGraph) -> list[tuple[FactorGraph, Plan]]:
        """Factor graphs that between them hold every variable, each with its plan.

        A variable with no evidence below it ties its parents together only for its own sake. So where the
        whole network is costly, the ancestors of half of the childless variables are often far cheaper than
        half.
        """
        shared_cost = 0.0  # of the evidence's own ancestors, which every part pays

        def planned(targets: Sequence[int]) -> tuple[FactorGraph, Plan]:
            graph = self.ancestral_graph(evidence, targets)
            return graph, self.plan(graph)

        def split(targets: Sequence[int], graph: FactorGraph, plan: Plan) -> list[tuple[FactorGraph, Plan]]:
            nonlocal shared_cost
            cost, overhead = plan.round_trip_cost, VARIABLE_COST * len(graph.factors)
            if len(targets) > 1 and cost > 3 * overhead:
                if not shared_cost:
                    if cost == math.inf:  # the part likeliest to be past the limit is tried first
                        planned([self._most_ancestors(targets)])[1].check(hold=True)
                    shared_cost = planned(())[1].round_trip_cost + 1
                if cost > 3 * (overhead + shared_cost):
                    halves = targets[: len(targets) // 2], targets[len(targets) // 2 :]
                    parts = [part for half in halves for part in split(half, *planned(half))]
                    if sum(its.round_trip_cost for _, its in parts) < cost:
                        return parts
            plan.check(hold=True)
            return [(graph, plan)]

        parents = self.network.parents_under(evidence)
        with_children = {parent for v in self.network.discrete for parent in parents[v]}
        return split([v for v in self.network.discrete if v not in with_children], whole, self.plan(whole))

    def _most_ancestors(self, targets: Sequence[int]) -> int:
        ancestors = [0] * len(self.network.parents)  # as sets of bits
        for v in self.network.order:
            for parent in self.network.parents[v]:
                ancestors[v] |= ancestors[parent] | 1 << parent
        return max(targets, key=lambda v: ancestors[v].bit_count())
