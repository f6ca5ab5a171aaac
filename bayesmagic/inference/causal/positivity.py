"""Positivity: without smoothing, an intervention must not lead to a case that the data never shows.

Such a case's row is filled in evenly. No observation can give that row any weight, but do(…) can.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.inference.causal import refusals
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork


class Positivity:
    def __init__(
        self, network: BayesianNetwork, posterior: Callable[[Sequence[int], Evidence], Floats]
    ) -> None:
        """`posterior` takes the network's tables as they are."""
        self._network, self._posterior = network, posterior
        self._latest: Evidence | None = None
        self._weighted: dict[int, Mask] = {}  # the unreached rows that have weight under the latest evidence

    @cached_property
    def unreached(self) -> dict[int, Mask]:
        """For each table that has some, the rows that no data reaches."""
        tables = ((v, cpd) for v, cpd in enumerate(self._network.cpds) if isinstance(cpd, TabularCPD))
        return {v: cpd.unreached for v, cpd in tables if self._network.parents[v] and cpd.unreached.any()}

    def require(self, variables: Collection[int], evidence: Evidence) -> None:
        """Refuses if only the intervention gives weight to an unreached row of these variables' tables."""
        if evidence is not self._latest:  # a view asks about each variable in turn
            self._latest, self._weighted = evidence, {}
        for v in sorted(self.unreached.keys() & variables):
            if v not in self._weighted:
                parents = self._network.parents[v]
                rows = self.unreached[v] & (self._posterior(parents, evidence) > 0)
                self._weighted[v] = rows & (self._posterior(parents, Evidence()) == 0) if rows.any() else rows
            if self._weighted[v].any():
                row = np.argwhere(self._weighted[v])[0].tolist()
                case = Evidence(dict(zip(self._network.parents[v], row, strict=True)))
                raise refusals.unseen(self._network, v, case)
