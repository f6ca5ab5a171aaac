"""Every variable's posterior beside its prior, for the views that draw them on the graph."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from bayesmagic.common.arrays import Floats
from bayesmagic.errors import LimitError
from bayesmagic.inference import query
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.query import log_of_possible

if TYPE_CHECKING:
    import pandas as pd

_PATIENCE = 4e8  # in the units of `cost`: about two seconds


class ByVariable(Protocol):
    def __getitem__(self, variable: int, /) -> Floats: ...


class Bars(NamedTuple):
    beliefs: ByVariable | None  # None for a bare graph, and where they are too costly to work out unasked
    priors: ByVariable | None  # set only under evidence


@dataclass(frozen=True, eq=False)
class Graph:
    """A view draws only a part of a large network, so beliefs are worked out as it asks for them."""

    network: BayesianNetwork
    evidence: Evidence
    insist: bool = False  # work them out however long they take, or refuse at the limit
    log_evidence: float | None = None

    def bars(self, only: Sequence[int] | None = None) -> Bars:
        beliefs = _beliefs(self.network, self.evidence, only, self.insist)
        with_priors = beliefs is not None and self.evidence
        return Bars(beliefs, _beliefs(self.network, Evidence(), only, False) if with_priors else None)

    def frame(self) -> pd.DataFrame:
        """The beliefs or, of a bare graph, the arcs."""
        import pandas as pd

        network = self.network
        if network.bare:
            arcs = [(network.names[a], network.names[b]) for a, b in network.arcs]
            return pd.DataFrame(arcs, columns=["parent", "child"])
        columns = {"probability": query.marginals(network, self.evidence).flat}
        if self.evidence:
            with suppress(LimitError):  # evidence can bring a network within the limit
                columns["prior"] = query.marginals(network).flat
        pairs = [(variable.name, state) for variable in network.variables for state in variable.states]
        return pd.DataFrame(columns, pd.MultiIndex.from_tuples(pairs, names=["variable", "state"]))


def graph_under(network: BayesianNetwork, evidence: Evidence, insist: bool = False) -> Graph:
    """Impossible evidence is refused here, before anything is drawn."""
    checked = insist or (evidence and _cost(network, evidence, ()) <= _PATIENCE)
    return Graph(network, evidence, insist, log_of_possible(network, evidence) if checked else None)


def _beliefs(
    network: BayesianNetwork, evidence: Evidence, only: Sequence[int] | None, insist: bool
) -> ByVariable | None:
    if network.bare or not (insist or _cost(network, evidence, only) <= _PATIENCE):
        return None
    try:
        if only is None:
            return query.marginals(network, evidence)
        plain = query.without_belief(network, evidence)
        return {v: query.joint(network, [v], plain) for v in only if network.sizes[v]}
    except LimitError:
        if insist:
            raise
        return None


def _cost(network: BayesianNetwork, evidence: Evidence, only: Sequence[int] | None) -> float:
    """Of every posterior, or at most of these one by one: no table but their ancestors' matters."""
    return query.engine_of(network).cost(evidence, only)
