"""Utility tables, and a classifier's costs."""

from __future__ import annotations

from itertools import islice

import numpy as np

from bayesmagic.common.numbers import short
from bayesmagic.model.diagram import with_guess
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.utilities import Utility
from bayesmagic.render.document import Grid, strong
from bayesmagic.render.labels import state_names


def utility_grid(network: BayesianNetwork, utility: Utility, most_rows: int) -> Grid:
    names = [network.names[p] for p in utility.parents]
    rows = [
        [*state_names(network, utility.parents, index), short(utility.values.item(index), 12)]
        for index in islice(np.ndindex(utility.values.shape), most_rows)
    ]
    header = [*names, "loss" if utility.is_loss else "utility"]
    title = strong(utility.head(", ".join(names)))
    return Grid(header, rows, title=title, total=utility.values.size, most=most_rows)


def utility_grids(network: BayesianNetwork, most_rows: int) -> list[Grid]:
    if network.costs and network.target is not None and not network.bare:
        network = with_guess(network, network.target)
    return [utility_grid(network, utility, most_rows) for utility in network.utilities]
