"""Weighted draws from the posterior, with a state for every variable that a sampler works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.inference.evidence import log_weights
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.importance import LookAhead
from bayesmagic.inference.sampling import blank_sample
from bayesmagic.model.decomposition import decompose
from bayesmagic.model.evidence import Event, Evidence, variables_in
from bayesmagic.model.network import BayesianNetwork


class WholeCases:
    """By the look-ahead of `importance.py`, over what is asked about, the evidence, and their ancestors."""

    def __init__(
        self, network: BayesianNetwork, targets: Sequence[int], event: Event | None, evidence: Evidence
    ) -> None:
        self.network, self._evidence = network, evidence
        tabular, asked = decompose(network).network, list(variables_in(event)) if event else targets
        self._graph = graph = FactorGraph(tabular, evidence, tabular.ancestral_set(evidence, asked))
        self._proposal = LookAhead(graph, graph.indicator(event).scope if event else targets)
        self._proposal.require_possible()
        self.variables = len(graph.sizes)  # the most states that one draw holds

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """(variables, count) states, and their log weights up to a constant."""
        codes = blank_sample(self.network, count)
        drawn, logs = self._proposal.draw_whole(count, rng)
        every: dict[int, Ints | int] = {**drawn, **self._graph.fixed}
        for v, states in every.items():
            if v < len(codes):  # not an auxiliary variable
                codes[v] = states
        return codes, logs

    def log_likelihoods(self, codes: Ints) -> Floats:
        """(count,): the log weight that likelihood weighting would give each of these cases."""
        network, evidence = self.network, self._evidence
        logs = log_weights(network, replace(evidence, observed={}), codes)
        for v, state in evidence.observed.items():
            if v not in evidence.do:
                logs += network.table(v).log_likelihood(state, tuple(codes[u] for u in network.parents[v]))
        return logs
