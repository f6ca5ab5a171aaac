"""Variable elimination (Zhang and Poole, 1994), planned afresh for each question:

    P(targets, e) = Σ_rest ∏ᵢ φᵢ

1. Drop the tables that cannot matter (`requisite`).
2. Slice the observed states out of the others, which gives the factors φ (`FactorGraph`).
3. Choose an order. For each variable in turn, multiply the factors that hold it and sum it out (`make_plan`).
4. Do that arithmetic (`forward`).
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, aligned, shift_of
from bayesmagic.common.config import check_memory
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT, Factor, Semiring
from bayesmagic.inference.passes import TINY, backward, forward
from bayesmagic.inference.plan import STEP_COST, Plan, PlanCache, make_plan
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
        factors, semiring, log_scale = self.run(graph, self.plan(graph, free))
        weights = aligned(factors[-1], free)
        if semiring is LOG_SUM_EXP:
            shift = shift_of(weights, None).item()
            weights, log_scale = np.exp(weights - shift), log_scale + shift
        if log_scale == -math.inf:
            return np.zeros(shape), 0.0
        if len(free) == len(targets):
            return weights, log_scale
        whole = np.zeros(shape)
        whole[graph.index(targets)] = weights
        return whole, log_scale

    def log_evidence(self, evidence: Evidence) -> float:
        graph = self.ancestral_graph(evidence)
        return self.run(graph, self.plan(graph)).log_total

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
        if len(graph.sizes) > len(self.network.sizes):  # added variables are numbered anew for each question
            return make_plan(graph.sizes, graph.scopes, keep, entry_cost)
        return self._plans.plan(graph.scopes, keep, entry_cost)

    def run(self, graph: FactorGraph, plan: Plan, hold: bool = False) -> ForwardPass:
        """In plain numbers and, if those underflow, again in logarithms."""
        plan.check(hold)
        self.used_logs = False
        if not self.log_space:
            factors = forward(plan, graph.factors, SUM_PRODUCT, hold)
            if factors[-1][1].sum() > TINY:
                return ForwardPass(factors, SUM_PRODUCT, graph.log_scale)
            del factors
        self.used_logs = True
        return ForwardPass(
            forward(plan, graph.log_factors(), LOG_SUM_EXP, hold), LOG_SUM_EXP, graph.log_scale
        )

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        """Every posterior end to end, and log P(e).

        If φ is a variable's own table, P(its family | e) = φ · ∂P(e)/∂φ / P(e).
        """
        starts = self.network.starts
        flat = np.zeros(starts[-1])
        done: set[int] = set()
        log_evidence = 0.0
        for graph, plan in self.cover(evidence):
            result = self.run(graph, plan, hold=True)
            factors, semiring, log_evidence = result.factors, result.semiring, result.log_total
            if log_evidence == -math.inf:
                break
            gradients = backward(plan, factors, ((), semiring.reciprocal(factors[-1][1])), semiring)
            for v in graph.table_at.keys() - done:
                i = graph.table_at[v]
                posterior = semiring.to_plain(semiring.product(factors[i], gradients[i], (v,))[1])
                flat[starts[v] : starts[v + 1]] = posterior / posterior.sum()
            done.update(graph.table_at)
            flat[[starts[v] + state for v, state in graph.fixed.items()]] = 1
        return flat, log_evidence

    def gradients(self, event: Event, evidence: Evidence) -> tuple[float, dict[int, Floats]]:
        """P(a | e), and its gradient by the tables θ of their ancestors (Darwiche, 2003):

        ∂P(a | e)/∂θ = (∂P(a, e)/∂θ − P(a | e) ∂P(e)/∂θ) / P(e)
        """
        variables = self.network.ancestral_set(evidence, variables_in(event))
        log_evidence = self.log_evidence(evidence)
        given = FactorGraph(self.network, evidence, variables, merge=False)
        both = FactorGraph(self.network, evidence, variables, merge=False)
        both.require(event)
        _, of_evidence = self._total_and_gradients(given, log_evidence)
        answer, of_both = self._total_and_gradients(both, log_evidence)
        gradients = {v: of_both[v] - answer * of_evidence[v] for v in of_both}
        for (
            v,
            gradient,
        ) in gradients.items():  # both terms are vast for a tiny entry, and so is their rounding
            gradient[np.abs(gradient) <= 1e-13 * of_both[v]] = 0
        return answer, gradients

    def _total_and_gradients(self, graph: FactorGraph, log_divisor: float) -> tuple[float, dict[int, Floats]]:
        plan = self.plan(graph, entry_cost=1.5)
        result = self.run(graph, plan, hold=True)
        factors, semiring, total = result.factors, result.semiring, math.exp(result.log_total - log_divisor)
        seed = semiring.from_logs(np.asarray(graph.log_scale - log_divisor))
        gradients = backward(plan, factors, ((), seed), semiring)
        by_table = {}
        for v, i in graph.table_at.items():
            gradient = aligned(gradients[i], factors[i][0])
            if semiring is LOG_SUM_EXP:
                # A zero entry's gradient can be past any float, when the evidence against it is overwhelming.
                gradient = np.exp(np.minimum(gradient, 600))
            by_table[v] = np.zeros(self.network.table(v).shape)
            by_table[v][graph.index(self.network.family(v))] = gradient
        return total, by_table

    def cover(self, evidence: Evidence) -> list[tuple[FactorGraph, Plan]]:
        """Factor graphs that between them hold every variable, each with its plan.

        A variable with no evidence below it ties its parents together only for its own sake. So where the
        whole network is costly, the ancestors of half of the childless variables are often far cheaper than
        half.
        """
        shared_cost = 0.0  # of the evidence's own ancestors, which every part pays

        def planned(targets: Sequence[int]) -> tuple[FactorGraph, Plan]:
            graph = self.ancestral_graph(evidence, targets)
            return graph, self.plan(graph)

        def split(targets: Sequence[int]) -> list[tuple[FactorGraph, Plan]]:
            nonlocal shared_cost
            graph, plan = planned(targets)
            cost, overhead = plan.round_trip_cost, VARIABLE_COST * len(graph.factors)
            if len(targets) > 1 and cost > 3 * overhead:
                if not shared_cost:
                    if cost == math.inf:  # the part likeliest to be past the limit is tried first
                        planned([self._most_ancestors(targets)])[1].check(hold=True)
                    shared_cost = planned(())[1].round_trip_cost + 1
                if cost > 3 * (overhead + shared_cost):
                    half = len(targets) // 2
                    parts = split(targets[:half]) + split(targets[half:])
                    if sum(its.round_trip_cost for _, its in parts) < cost:
                        return parts
            plan.check(hold=True)
            return [(graph, plan)]

        parents = self.network.parents_under(evidence)
        with_children = {parent for v in self.network.discrete for parent in parents[v]}
        return split([v for v in self.network.discrete if v not in with_children])

    def _most_ancestors(self, targets: Sequence[int]) -> int:
        ancestors = [0] * len(self.network.parents)  # as sets of bits
        for v in self.network.order:
            for parent in self.network.parents[v]:
                ancestors[v] |= ancestors[parent] | 1 << parent
        return max(targets, key=lambda v: ancestors[v].bit_count())
