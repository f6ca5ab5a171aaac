"""What leaves without states say about their parents, for many rows at once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bayesmagic.common.arrays import Floats
from bayesmagic.data.encoded import LeafColumn
from bayesmagic.model.cpd.base import LeafCPD
from bayesmagic.model.network import BayesianNetwork


def leaf_log_likelihoods(
    network: BayesianNetwork, columns: Mapping[int, LeafColumn]
) -> dict[tuple[int, ...], Floats]:
    """For each tuple of parents, (*parents, rows): log P(the row's cells of their leaves | their states)."""
    siblings: dict[tuple[tuple[int, ...], type], dict[int, LeafCPD[Any]]] = {}
    for v in columns:
        cpd = network.leaf(v)
        siblings.setdefault((network.parents[v], type(cpd)), {})[v] = cpd
    totals: dict[tuple[int, ...], Floats] = {}
    for (parents, _), leaves in siblings.items():
        cpds = list(leaves.values())
        logs = cpds[0].row_log_likelihoods(cpds, [columns[v] for v in leaves])
        logs = logs.reshape(*(network.sizes[parent] for parent in parents), logs.shape[-1])
        totals[parents] = totals[parents] + logs if parents in totals else logs
    return totals
