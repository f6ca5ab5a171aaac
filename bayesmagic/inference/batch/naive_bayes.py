"""Naive Bayes on a few rows, for which planning would cost more than the arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log
from bayesmagic.inference.batch.blocks import RowBlock
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.factors import LOG_SUM_EXP
from bayesmagic.model.network import BayesianNetwork

_MOST_STACKED = 1 << 22  # entries, which are kept as long as the engine is
_MOST_GATHERED = 1 << 16
_LOWEST = np.finfo(float).min


class StackedTables(NamedTuple):
    """log P(class, row) = log P(class) + Σ log P(feature = its cell | class): one gather and one sum."""

    target: int
    features: Ints
    starts: Ints  # (features, 1): where each one's first state is in `logs`
    logs: Floats  # (classes, places): the tables side by side, each after a column of 0s for a missing cell
    log_prior: Floats  # (classes, 1)

    @staticmethod
    def of(network: BayesianNetwork, target: int) -> StackedTables | None:
        """None unless the target is the one parent of every other variable with states."""
        features, classes = [v for v in network.discrete if v != target], network.sizes[target]
        if network.parents[target] or any(network.parents[v] != (target,) for v in features):
            return None
        ends = np.cumsum([0, *(network.sizes[v] + 1 for v in features)])
        if classes * ends[-1] > _MOST_STACKED:
            return None
        tables, starts = np.ones((classes, ends[-1])), ends[:-1] + 1
        for v, start, end in zip(features, starts, ends[1:], strict=True):
            tables[:, start:end] = network.table(v).values
        prior = network.table(target).values[:, None]
        return StackedTables(target, np.array(features, np.intp), starts[:, None], log(tables), log(prior))

    def block(self, codes: Ints, factors: Sequence[LogFactor]) -> RowBlock | None:
        """All the rows, unless they are many or a leaf has another parent."""
        rows = codes.shape[1]
        if len(self.logs) * (len(self.features) + 1) * rows > _MOST_GATHERED:
            return None
        if any(tuple(scope) != (self.target,) for scope, _ in factors):
            return None
        likelihoods = self.logs.take(codes[self.features] + self.starts, axis=1).sum(axis=1)
        for _, logs in factors:
            likelihoods += logs
        top = likelihoods.max(axis=0)  # taken out first, or a far reading would round the prior away
        totals = likelihoods - np.maximum(top, _LOWEST) + self.log_prior
        return RowBlock(np.arange(rows), {}, [], LOG_SUM_EXP, totals, top)
