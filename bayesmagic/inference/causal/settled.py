"""Which tables of a learned network are settled: the same in every model that fits the data as well."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from bayesmagic.model.cpd.base import MOST_EXACT_ENTRIES
from bayesmagic.model.cpd.canonical import LogicalCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import Provenance


class SettledTables:
    def __init__(self, network: BayesianNetwork, learned: Provenance) -> None:
        self._network = network
        self.hidden = network.hidden
        origins = [cpd.origin for cpd in network.cpds]
        self.written = {v for v, origin in enumerate(origins) if origin not in ("counted", "fitted")}
        # Given other numbers since the data was fitted: by a cell or, with the origin "file", by a slider.
        self.rewritten = learned.rewritten | {v for v, origin in enumerate(origins) if origin == "file"}

    @cached_property
    def _known(self) -> set[int]:
        """The variables that a row shows, or that are defined from those."""
        network, known = self._network, set[int]()
        for v in network.order:
            is_gate = isinstance(network.cpds[v], LogicalCPD | ComputedCPD) and not self._was_fitted_around(v)
            if v not in self.hidden or (is_gate and known.issuperset(network.parents[v])):
                known.add(v)
        return known

    def _was_fitted_around(self, v: int) -> bool:
        """Whether its children's tables were learned when it had another."""
        return v in self.rewritten and not self.written.issuperset(self._network.children[v])

    def is_written_or_counted(self, v: int) -> bool:
        """Whether its table is written, or could be counted."""
        return v in self.written or self._known.issuperset(self._network.family(v))

    def by_proxy(self, v: int) -> bool:
        """Whether its table is written or counted, or a written one measures its family's hidden members.

        If P(W | U) is written and has full rank, then P(U, Z) follows from P(W, Z) = Σᵤ P(W | u) P(u, Z), for
        any Z that W does not affect (Kuroki and Pearl, 2014).
        """
        network = self._network
        family = set(network.family(v))
        unknown = family - self._known

        def serves(proxy: int) -> bool:
            if len(unknown) > 1:  # nor may it affect another proxy
                return not network.children[proxy] and proxy not in family
            return family.isdisjoint(reachable(network.children, [proxy]))

        return self.is_written_or_counted(v) or all(any(map(serves, self._proxies(u))) for u in unknown)

    def _proxies(self, hidden: int) -> list[int]:
        network, proxies = self._network, []
        for child in network.children[hidden]:
            parents = network.parents[child]
            unknown = set(network.family(child)) - self._known
            if child not in self.written - self.rewritten or unknown != {hidden}:
                continue
            if network.variables[child].discrete and network.table(child).entries <= MOST_EXACT_ENTRIES:
                matrices = np.moveaxis(network.table(child).values, parents.index(hidden), -2)
                if np.all(np.linalg.matrix_rank(matrices) == network.sizes[hidden]):
                    proxies.append(child)
        return proxies

    def is_identifiable(self, v: int) -> bool:
        """Whether the data tells its states apart.

        A hidden variable with k states needs a proxy, a leaf, or 2 ⌈log₂ k⌉ + 1 children that have no other
        parent (Allman, Matias and Rhodes, 2009).
        """
        network = self._network
        own = [c for c in network.children[v] if network.parents[c] == (v,) and c not in self.hidden]
        if v in self._known or self._proxies(v) or any(not network.variables[c].discrete for c in own):
            return True
        return len(own) > 2 * math.ceil(math.log2(max(network.sizes[v], 1)))
