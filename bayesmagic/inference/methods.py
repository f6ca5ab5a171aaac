"""Inference in a network: by a compiled tree or by variable elimination, whichever should cost less."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, Protocol, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import settings
from bayesmagic.errors import LimitError
from bayesmagic.inference import sampling
from bayesmagic.inference.answers import Gradients
from bayesmagic.inference.batch.queries import BatchQueries
from bayesmagic.inference.compiled_plan import CompiledPlan, propagation_cost
from bayesmagic.inference.elimination import VARIABLE_COST, VariableElimination
from bayesmagic.inference.evidence import by_scope, compound_events, likelihood_factors
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.importance import LookAhead, Proposal
from bayesmagic.inference.junction_tree.compression import compile_junction_tree
from bayesmagic.inference.junction_tree.propagation import SparseJunctionTree
from bayesmagic.inference.map import best_states
from bayesmagic.inference.ordering import Ordering, find_ordering
from bayesmagic.inference.plan import Plan, PlanCache, Planning
from bayesmagic.model.decomposition import Decomposition, decompose
from bayesmagic.model.evidence import Event, Evidence, variables_in
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.quantities import Quantity, variables_of
from bayesmagic.model.variables import Exact

# A compiled method answers for one variable at a time, under evidence on one variable at a time. Any other
# question goes to elimination, whichever method was asked for.
Method: TypeAlias = Literal["auto", "junction_tree", "compiled_plan", "elimination", "log_elimination"]

_COMPILE_COST = 2 * VARIABLE_COST  # for each variable
_COMPILE_ENTRY_COST = 4  # and for each entry of a clique
_COSTLY_POSTERIOR = 8 * VARIABLE_COST  # from here, a tree's answer may cost more than elimination's
_MOST_TREE_ENTRIES = 1e7  # finding the zeros among more would hold up the first answer
_MOST_CONSTANTS = 20  # each adds an axis, of which numpy has few


class CompiledTree(Protocol):
    """Evidence is observed states, and a likelihood over the states of some variables."""

    cost: float  # of `marginals`

    @property
    def method(self) -> Method: ...

    def marginals(
        self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> tuple[Floats, float] | None:
        """Every posterior end to end, and P(evidence); None if that is too small to trust."""

    def unnormalized_posterior(
        self, target: int, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> Floats | None:
        """P(target, evidence), or None if that is too small to trust."""

    def posterior_cost(self, target: int, touched: Iterable[int]) -> float:
        """Of `unnormalized_posterior`, with evidence on these variables."""


class NetworkInference:
    """The work behind `Engine`, on the network's decomposition into tables.

    It starts with elimination, and compiles a tree once the questions so far suggest that more will come.
    """

    def __init__(self, model: BayesianNetwork, method: Method, like: NetworkInference | None = None) -> None:
        """`like` is for a network that may differ only in its numbers, and so have plans to share."""
        model.require_tables()
        self.model = model
        self.method = method
        self.decomposition: Decomposition = decompose(model, like=like.decomposition if like else None)
        self.network = network = self.decomposition.network
        same = like and (like.network.parents, like.network.sizes) == (network.parents, network.sizes)
        self._plans: PlanCache = like._plans if like and same else PlanCache(network.sizes)
        self.elimination = VariableElimination(network, self._plans, log_space=method == "log_elimination")

        self._tree: CompiledTree | None = None  # it holds for one pattern of zeros, so it is never shared
        self._compiled_under: int | None = None  # the memory limit of the latest attempt
        self._spent = 0.0  # on questions that a tree might have answered faster
        self._tree_answered = False

    @property
    def last_method(self) -> Method:
        if self._tree and self._tree_answered:
            return self._tree.method
        return "log_elimination" if self.elimination.used_logs else "elimination"

    @cached_property
    def batch(self) -> BatchQueries:
        return BatchQueries(self.network, log_space=self.method == "log_elimination")

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        result = None
        if soft := self._single_likelihoods(evidence):
            likelihoods, log_scale = soft
            # A first question may be the last, as it is for the copy that a slider makes.
            if self._spent or self.method != "auto":
                self._compile()
            self._spent += VARIABLE_COST
            result = self._tree and self._tree.marginals(evidence.observed, likelihoods)
        self._tree_answered = bool(result)
        if result:
            flat, log_evidence = result[0], math.log(result[1]) + log_scale
        else:
            flat, log_evidence = self.elimination.marginals(evidence)
        return (flat[: self.model.starts[-1]] if self.decomposition.parts else flat), log_evidence

    def unnormalized_posterior(self, targets: Sequence[int], evidence: Evidence) -> Floats:
        soft = self._single_likelihoods(evidence) if len(targets) == 1 else None
        requisite = None
        if soft and (self.method != "auto" or self._compiling_pays()):
            self._compile()
        if soft and self._tree:
            likelihoods, _ = soft
            cost = self._tree.posterior_cost(targets[0], [*evidence.observed, *likelihoods])
            if self.method == "auto" and cost > _COSTLY_POSTERIOR:
                requisite = self.elimination.requisite(evidence, targets)
            if requisite is None or cost < _planning_cost(len(requisite)):
                weights = self._tree.unnormalized_posterior(targets[0], evidence.observed, likelihoods)
                if weights is not None:
                    self._tree_answered = True
                    return weights

        self._tree_answered = False
        graph = FactorGraph(
            self.network, evidence, requisite or self.elimination.requisite(evidence, targets)
        )
        if soft:
            self._spent += _planning_cost(len(graph.factors))
        return self.elimination.unnormalized_posterior(graph, targets)[0]

    def event_weights(self, event: Event, evidence: Evidence) -> Floats:
        self._tree_answered = False
        requisite = self.elimination.requisite(evidence, list(variables_in(event)))
        graph = FactorGraph(self.network, evidence, requisite)
        return self.elimination.unnormalized_posterior(graph, graph.indicator(event).scope)[0]

    def quantity_weights(self, quantity: Quantity, evidence: Evidence) -> tuple[tuple[Exact, ...], Floats]:
        self._tree_answered = False
        requisite = self.elimination.requisite(evidence, variables_of(quantity))
        graph = FactorGraph(self.network, evidence, requisite)
        holder = graph.holder(quantity)
        return holder.values, self.elimination.unnormalized_posterior(graph, holder.scope)[0]

    def log_evidence(self, evidence: Evidence) -> float:
        self._tree_answered = False
        tree = self._tree
        if tree and tree.cost < _COSTLY_POSTERIOR and (soft := self._single_likelihoods(evidence)):
            weights = tree.unnormalized_posterior(self.network.discrete[0], evidence.observed, soft[0])
            if weights is not None and evidence:
                self._tree_answered = True
                return math.log(weights.sum()) + soft[1]
        return self.elimination.log_evidence(evidence)

    def best_states(self, targets: Sequence[int], evidence: Evidence) -> tuple[dict[int, int], float]:
        found = self._best_case(targets, evidence)
        self._tree_answered = bool(found)
        if found:
            return found
        graph = self.elimination.ancestral_graph(evidence, targets)
        return best_states(
            self.elimination, graph, targets, chained=len(self.network.sizes) > len(self.model.sizes)
        )

    def _best_case(self, targets: Sequence[int], evidence: Evidence) -> tuple[dict[int, int], float] | None:
        """As `best_states`, if it is of everything and the junction tree can say."""
        soft, count = self._single_likelihoods(evidence), len(self.network.sizes)
        if not soft or len({*targets, *evidence.observed}) < count:
            return None
        if self.method != "auto" or self._compiling_pays():
            self._compile()
        self._spent += 2 * _planning_cost(count)
        if isinstance(self._tree, SparseJunctionTree) and (
            found := self._tree.best_states(evidence.observed, soft[0])
        ):
            return {v: found[0][v] for v in targets}, math.log(found[1]) + soft[1]
        return None

    def gradients(self, event: Event, evidence: Evidence) -> Gradients:
        """By the parameters of the model's own CPDs, each of which is a table of the decomposition."""
        network, holder = self.model, self.decomposition.holder
        totals = {
            v: [np.zeros(its.values.shape) for its in network.table(v).parameters] for v in network.discrete
        }
        wanted = {holder(v, position) for v, tables in totals.items() for position in range(len(tables))}
        probability = 0.0
        for weight, case in evidence.cases():  # no table can move the weights of Jeffrey's rule
            answer, by_table = self.elimination.gradients(event, case, wanted)
            probability += float(weight) * answer
            for v, tables in totals.items():
                for position, total in enumerate(tables):
                    total += float(weight) * by_table.get(holder(v, position), 0)
        return Gradients(min(probability, 1.0), totals)

    def sample(self, codes: Ints, evidence: Evidence, rng: np.random.Generator) -> bool:
        self._tree_answered = False
        return sampling.fill_exactly(self.model, self.elimination, codes, evidence, rng)

    def proposal(self, targets: Sequence[int], event: Event | None, evidence: Evidence) -> Proposal:
        asked = list(variables_in(event)) if event else targets
        graph = FactorGraph(self.network, evidence, self.elimination.requisite(evidence, asked))
        return LookAhead(graph, graph.indicator(event).scope if event else targets)

    def cost(self, evidence: Evidence, targets: Sequence[int] | None) -> float:
        if targets is not None:
            graph = self.elimination.ancestral_graph(evidence, targets)
            return self.elimination.plan(graph).cost * max(len(targets), 1)
        if self._compiled_under:
            self._compile()
        if self._tree and self._single_likelihoods(evidence):
            return self._tree.cost
        return self.elimination.marginals_cost(evidence)

    def _single_likelihoods(self, evidence: Evidence) -> tuple[dict[int, Floats], float] | None:
        """The evidence's factors and their log scale, if a tree can take them: each is on one variable."""
        if evidence.do:
            return None
        if not (evidence.events or evidence.leaf_values or evidence.likelihoods or evidence.trials):
            return {}, 0.0
        if compound_events(evidence):
            return None
        likelihoods, log_scale = {}, 0.0
        for scope, logs in by_scope(likelihood_factors(self.network, evidence)).items():
            top = float(logs.max())
            if len(scope) != 1 or top == -math.inf:
                return None
            likelihoods[scope[0]] = np.exp(logs - top)
            log_scale += top
        return likelihoods, log_scale

    def _compiling_pays(self) -> bool:
        """Whether the questions so far have cost what compiling will."""
        least = _COMPILE_COST * (len(self.network.sizes) + 5)
        return self._spent > least and self._spent > least + _COMPILE_ENTRY_COST * self._rough_entries

    @cached_property
    def _rough_entries(self) -> float:
        """Of a tree for the whole network, by the order that is quickest to find."""
        ordering = find_ordering(self.network.sizes, self._families(), (), entry_cost=0)
        return min(ordering.entries, _MOST_TREE_ENTRIES)

    def _families(self) -> list[tuple[int, ...]]:
        return [family for family, _ in self.network.factors.values()]

    def _compile(self) -> None:
        """Make the quickest tree, if any pays. Only another memory limit is worth another attempt."""
        limit = settings.memory_limit
        if self._compiled_under == limit or self.method in ("elimination", "log_elimination"):
            return
        if self.network.discrete and len(self.network.constants) < _MOST_CONSTANTS:
            whole = self._plans.whole or Planning(self.network.sizes, self._families(), (), entry_cost=4)
            self._plans.whole, self._tree = whole, self._best_tree(whole.ordering, whole.plan, limit)
            if not self._tree and self.method != "auto":
                raise LimitError(f"the method {self.method} is past the memory limit for this network")
        self._compiled_under = limit

    def _best_tree(self, ordering: Ordering, plan: Plan, limit: int) -> CompiledTree | None:
        # Planning for each question costs Python's time, and saves much of the arithmetic.
        by_elimination = 3 * VARIABLE_COST * len(self.network.discrete) + plan.cost
        by_compiled_plan = propagation_cost(plan)
        if self.method == "junction_tree":
            by_elimination = by_compiled_plan = math.inf
        elif self.method == "compiled_plan":
            by_elimination = math.inf

        if self.method != "compiled_plan" and ordering.entries <= min(_MOST_TREE_ENTRIES, limit / 40):
            most_cost = min(by_elimination, by_compiled_plan, limit / 128)
            if tree := compile_junction_tree(self.network, ordering, most_cost):
                return tree
        if by_compiled_plan < by_elimination and 3 * 8 * plan.held <= limit:
            return CompiledPlan(self.network, plan)
        return None


def _planning_cost(tables: int) -> float:
    return VARIABLE_COST / 4 * (tables + 4)
