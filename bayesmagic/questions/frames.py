"""Tables and answers as pandas frames. Import it only when a frame is wanted: pandas is slow to load."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesmagic.inference import query
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel, JointDistribution


def combinations(model: CoreModel, variables: Sequence[int]) -> pd.Index[Any]:
    """A label for each combination of states, the last variable changing fastest."""
    states = [list(model.variables[v].states) for v in variables]
    names = [model.names[v] for v in variables]
    if len(variables) > 1:
        return pd.MultiIndex.from_product(states, names=names)
    return pd.Index(states[0], name=names[0]) if variables else pd.RangeIndex(1)


def table_frame(model: CoreModel, v: int) -> pd.DataFrame:
    """A variable's table. In a joint distribution it has no parents, so that is its marginal."""
    columns: Sequence[str] = model.variables[v].states
    parents: Sequence[int] = ()
    if isinstance(model, JointDistribution):
        values = query.joint(model, [v], Evidence())
    else:
        model.require_tables()
        table, parents = model.cpds[v], model.parents[v]
        if isinstance(table, GaussianCPD):
            values, columns = np.stack([table.mean, np.sqrt(table.variance)], axis=-1), ("mean", "sd")
        elif isinstance(table, BagOfWordsCPD):
            values, columns = table.values, table.vocabulary
        else:
            values = model.table(v).values
    index = combinations(model, parents)
    rows = values.reshape(len(index), len(columns))
    return pd.DataFrame(rows, index, pd.Index(list(columns), name=model.names[v]), copy=True)
