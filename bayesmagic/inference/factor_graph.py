"""A network and its evidence as a list of factors, with the observed states sliced out."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from bayesmagic.common.arrays import Floats, log
from bayesmagic.inference.evidence import by_scope, compound_events, likelihood_factors
from bayesmagic.inference.factors import Factor, reduced
from bayesmagic.model.cpd.canonical import Circuit, Gate
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.quantities import Quantity
from bayesmagic.model.tabulation import Chain, Tabulated

_ALL = slice(None)
_MOST_UNMERGED = 3


class FactorGraph:
    """Factors φ₁ … φₙ, none above 1, such that P(evidence) = exp(log_scale) Σₓ ∏ᵢ φᵢ(x)."""

    def __init__(
        self, network: BayesianNetwork, evidence: Evidence, variables: Iterable[int], merge: bool = True
    ) -> None:
        """From the tables of `variables`. `merge` joins observed variables' tables that share a scope."""
        self.sizes = list(network.sizes)  # auxiliary variables may follow
        self.factors: list[Factor] = []
        self.table_at: dict[int, int] = {}  # each variable's table, among the factors
        self.log_scale = 0.0
        self.fixed = {**network.constants, **evidence.observed, **evidence.do}
        self._exact_logs: dict[int, Floats] = {}  # of the factors whose smallest entries may have underflowed

        if evidence.do and any(evidence.observed.get(v, state) != state for v, state in evidence.do.items()):
            self.log_scale = -math.inf
        tabled = sorted((network.factors.keys() & variables).difference(evidence.do))
        self._add_tables(network, tabled, merge)
        if soft := likelihood_factors(network, evidence):
            for scope, logs in by_scope(reduced(*factor, self.fixed) for factor in soft).items():
                self._add_logs(scope, logs)
        for event in compound_events(evidence):
            self.require(event)

    @property
    def scopes(self) -> tuple[tuple[int, ...], ...]:
        return tuple([scope for scope, _ in self.factors])

    def log_factors(self) -> list[Factor]:
        return [
            (scope, self._exact_logs[i] if i in self._exact_logs else log(values))
            for i, (scope, values) in enumerate(self.factors)
        ]

    def index(self, scope: Sequence[int]) -> tuple[int | slice, ...]:
        """What slices the fixed states out of an array over `scope`."""
        return tuple(map(self.fixed.get, scope, repeat(_ALL)))

    def require(self, event: Event) -> None:
        """Add factors that are 0 wherever the event is false."""
        circuit = Circuit(self.sizes, self._add_variable)
        scope, true = circuit.gate(event)
        self.factors += [reduced(part.scope, part.values, self.fixed) for part in circuit.factors]
        self.factors.append(reduced(scope, true.astype(float), self.fixed))

    def indicator(self, event: Event) -> Gate:
        """Add a variable that says whether the event holds."""
        circuit = Circuit(self.sizes, self._add_variable)
        output = circuit.output(circuit.gate(event))
        self.factors += [reduced(part.scope, part.values, self.fixed) for part in circuit.factors]
        return output

    def holder(self, quantity: Quantity) -> Tabulated:
        """Add a variable that has a state for each value of the quantity."""
        chain = Chain([quantity], self._add_variable)
        output = chain.output(chain.tabulate(quantity))
        self.factors += [reduced(*table, self.fixed) for table in chain.tables()]
        return output

    def _add_variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _add_tables(self, network: BayesianNetwork, variables: list[int], merge: bool) -> None:
        likelihoods: dict[tuple[int, ...], list[Floats]] = {}
        fixed, factors, table_at, tables = self.fixed, self.factors, self.table_at, network.factors
        for v in variables:
            factor = tables[v]
            if not fixed.keys().isdisjoint(factor[0]):
                factor = reduced(*factor, fixed)
            if merge and v in fixed:
                likelihoods.setdefault(factor[0], []).append(factor[1])
            else:
                table_at[v] = len(factors)
                factors.append(factor)
        for scope, parts in likelihoods.items():
            if not scope:
                self.log_scale += sum([math.log(part) if part else -math.inf for part in map(float, parts)])
            elif len(parts) <= _MOST_UNMERGED:
                factors += [(scope, part) for part in parts]
            else:  # thousands of features would underflow
                self._add_logs(scope, log(np.array(parts)).sum(axis=0))

    def _add_logs(self, scope: tuple[int, ...], logs: Floats) -> None:
        top = float(logs.max())
        self.log_scale += top
        if scope and top > -math.inf:
            self._exact_logs[len(self.factors)] = logs = logs - top
            self.factors.append((scope, np.exp(logs)))
