"""Each reason why the data does not settle an effect, in words, with what would."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import Unidentified
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.provenance import MOST_OBSERVED_CELLS


def _names(network: BayesianNetwork, variables: Sequence[int]) -> str:
    return listing([name_text(network.names[v]) for v in variables], 6, " and ")


def undirected(network: BayesianNetwork, target: int, forced: int, neighbour: int) -> Unidentified:
    a, b = _names(network, [forced]), _names(network, [neighbour])
    return Unidentified(
        f"the data does not settle the effect of {a} on {_names(network, [target])}: "
        f"{a} -> {b} and {b} -> {a} fit it equally well, and give different answers",
        hint=f"write the true arc in the cell that learns the others: `{b} -> {a}` or `{a} -> {b}`",
    )


def confounded(
    network: BayesianNetwork,
    targets: Sequence[int],
    evidence: Evidence,
    path: Sequence[int],
    tables: Sequence[int],
) -> Unidentified:
    steps = [f" {'→' if a in network.parents[b] else '←'} {_names(network, [b])}" for a, b in pairwise(path)]
    causes = [v for v in path[1:-1] if v in network.hidden]
    on = _names(network, [v for v in targets if v not in causes] or path[-1:])
    return Unidentified(
        f"the data does not settle the effect of {_names(network, list(evidence.do))} on {on}: "
        f"the path {_names(network, path[:1])}{''.join(steps)} confounds it, "
        f"and the data never shows {_names(network, causes)}",
        hint=f"add a column for {_names(network, causes)}, or write the tables of {_names(network, tables)}",
    )


def hidden(network: BayesianNetwork, v: int, tables: Sequence[int]) -> Unidentified:
    name = _names(network, [v])
    return Unidentified(
        f"the data does not settle this effect: it concerns {name}, which the data never shows",
        hint=f"name only variables that have columns, or write the tables of {_names(network, tables)}",
    )


def rewritten(network: BayesianNetwork, v: int, tables: Sequence[int]) -> Unidentified:
    return Unidentified(
        f"the data does not settle this effect: the table of {_names(network, [v])} has changed since those "
        "around the hidden variable were learned",
        hint=f"write the tables of {_names(network, tables)} too, or add `data` to learn them again",
    )


def uncounted(network: BayesianNetwork, members: Sequence[int]) -> Unidentified:
    return Unidentified(
        f"this effect needs counts of {_names(network, members)} together with all that shares a hidden "
        "cause with them, and the model keeps none",
        hint="learn it again with `data`, with numbers cut by `bins`: "
        f"the counts are kept where they have at most {MOST_OBSERVED_CELLS:,} combinations",
    )


def unseen(network: BayesianNetwork, v: int, case: Evidence | None = None) -> Unidentified:
    where = f"given {evidence_text(case, network.variables)}, which" if case else "in a case that"
    return Unidentified(
        f"the data does not settle this effect: it needs the probability of {_names(network, [v])} "
        f"{where} no row shows",
        hint="add such rows, or imagine some by changing the smoothing to `smooth laplace`",
    )
