"""A compiled plan for the whole network, with every numpy call chosen and every result without evidence kept.

Where cliques are large and have few zeros, matmul does more in a call than the junction tree's indexing can.
The plan is an arithmetic circuit (Darwiche, 2003): evidence changes the steps above its tables, and a factor
times the total's gradient by it is the joint probability of its scope and the evidence.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.inference.factors import SUM_PRODUCT
from bayesmagic.inference.passes import TINY, forward, normalized_runs, owners
from bayesmagic.inference.plan import Plan
from bayesmagic.inference.products import Multiply, Scope, prepare
from bayesmagic.model.network import BayesianNetwork

CALL_COST = 600  # what Python adds to one prepared product, in numbers touched
_ONE = SUM_PRODUCT.one[1]


def propagation_cost(plan: Plan) -> float:
    """The cost of one propagation: some steps again, each of them backward, and the readings."""
    return 1.5 * plan.cost + 4 * CALL_COST * len(plan.steps)


class CompiledPlan:
    """Factors are numbered as in the plan, and form a binary tree with the total at its root."""

    method: Literal["compiled_plan"] = "compiled_plan"

    def __init__(self, network: BayesianNetwork, plan: Plan) -> None:
        """The plan's inputs are the tables of the discrete variables."""
        variables = network.discrete
        inputs = [(network.family(v), network.table(v).values) for v in variables]
        factors = [*forward(plan, inputs, SUM_PRODUCT, hold=True), SUM_PRODUCT.one]  # NOTHING is the last
        self.values = [np.asarray(values) for _, values in factors]
        self.root = root = len(factors) - 2
        self.owner = owners(network.sizes)
        scopes, shapes = [scope for scope, _ in factors], [values.shape for values in self.values]

        self.above: dict[int, int] = {}  # the step that uses each factor
        self.steps: dict[int, tuple[int, int, Multiply]] = {}
        self.costs = [0.0] * len(factors)  # of the step that makes a factor
        for made, (a, b, scope) in enumerate(plan.steps, len(inputs)):
            self.above[a] = self.above[b] = made
            self.steps[made] = (a, b, prepare(scopes[a], shapes[a], scopes[b], shapes[b], scope)[1])
            self.costs[made] = plan.costs[made - len(inputs)] + CALL_COST

        # A marginal is read off a small factor. A table's own derivative is one more call.
        homes: dict[int, tuple[float, int]] = {}
        for i, members in enumerate(scopes[:-1]):
            price = self.values[i].size + (self.costs[self.above.get(i, i)] if i < len(inputs) else 0)
            homes.update({v: (price, i) for v in members if v not in homes or price < homes[v][0]})
        self.homes = {v: homes[v][1] for v in variables}
        self.tables = {v: i for i, v in enumerate(variables)}

        gradients: dict[int, Scope] = {root: ()}  # the scope of the total's gradient by each factor
        sizes = network.sizes.__getitem__
        # For each factor: the step above it, that step's other factor, and their product's call.
        self.back: dict[int, tuple[int, int, Multiply]] = {}
        for i in sorted(self._routes(self.homes.values()) - {root}, reverse=True):
            above = self.above[i]
            a, b, _ = self.steps[above]
            other = b if i == a else a
            gradient = gradients[above]
            gradients[i], multiply = prepare(
                gradient, tuple(map(sizes, gradient)), scopes[other], shapes[other], scopes[i]
            )
            self.back[i] = (above, other, multiply)
        self.reads = {
            v: (i, prepare(scopes[i], shapes[i], gradients[i], tuple(map(sizes, gradients[i])), (v,))[1])
            for v, i in self.homes.items()
        }
        self.cost = propagation_cost(plan)

    def posterior_cost(self, target: int, touched: Iterable[int]) -> float:
        """Roughly the numbers that `unnormalized_posterior` will touch, with evidence on these variables."""
        inward, outward = self._routes(self.tables[v] for v in touched), self._routes([self.homes[target]])
        return sum(self.costs[i] for i in [*inward, *outward])

    def marginals(
        self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> tuple[Floats, float] | None:
        """Every posterior end to end, and P(evidence); None if that is too small to trust."""
        values, gradients = self._propagate(observed, likelihoods, self.back)
        total = float(values[self.root])
        if total <= TINY:
            return None
        flat = np.concatenate([read(values[i], gradients[i]) for i, read in self.reads.values()])
        return normalized_runs(flat, self.owner), total

    def unnormalized_posterior(
        self, target: int, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]
    ) -> Floats | None:
        """P(target, evidence), or None if that is too small to trust."""
        values, gradients = self._propagate(
            observed, likelihoods, sorted(self._routes([self.homes[target]]), reverse=True)[1:]
        )
        i, read = self.reads[target]
        return read(values[i], gradients[i]) if values[self.root] > TINY else None

    def _routes(self, factors: Iterable[int]) -> set[int]:
        """These factors, and all from them up to the root."""
        routes = {self.root}
        for i in factors:
            while i not in routes:
                routes.add(i)
                i = self.above[i]
        return routes

    def _propagate(
        self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats], wanted: Iterable[int]
    ) -> tuple[list[Floats], dict[int, Floats]]:
        """Redo the steps above the evidence; then find the total's derivative by each `wanted` factor."""
        values = self.values.copy()
        for v, state in observed.items():
            table = values[self.tables[v]]
            values[self.tables[v]] = sliced = np.zeros(table.shape)
            sliced[..., state] = table[..., state]
        for v, weights in likelihoods.items():
            values[self.tables[v]] = values[self.tables[v]] * weights
        for i in sorted(self._routes(self.tables[v] for v in [*observed, *likelihoods]) & self.steps.keys()):
            a, b, multiply = self.steps[i]
            values[i] = multiply(values[a], values[b])
        gradients = {self.root: _ONE}
        for i in wanted:
            above, other, multiply = self.back[i]
            gradients[i] = multiply(gradients[above], values[other])
        return values, gradients
