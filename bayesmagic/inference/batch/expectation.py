"""The E-step of EM: the expected count of each entry of each table, over rows with gaps.

    N(x, u) = Σ_rows weight · P(x, u | row)

A table's entry times the derivative of P(row) by it is P(x, u, row), so one pass back gives every count.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned, log
from bayesmagic.inference.batch.blocks import BatchPlan, RowBlock, batch_plans, with_auxiliary
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT
from bayesmagic.inference.passes import backward
from bayesmagic.inference.products import ROW
from bayesmagic.model.network import BayesianNetwork


class Expectation(NamedTuple):
    log_likelihood: float  # of the rows that are possible
    impossible: float  # the weight of those that are not
    counts: dict[int, Floats]  # expected, and shaped as each table
    posteriors: list[Floats]  # for each log factor, P(its scope | row), shaped as its logs


class ExpectationStep:
    def __init__(self, network: BayesianNetwork, codes: Ints, weights: Floats, log_space: bool) -> None:
        self._network = network
        self._codes = with_auxiliary(network, codes)
        self._weights = weights
        self._semiring = LOG_SUM_EXP if log_space else SUM_PRODUCT
        self._own_tables = {v: network.table(v).values for v in network.discrete}
        self._plans: dict[tuple[object, ...], list[BatchPlan]] = {}

    def __call__(self, tables: Mapping[int, Floats], factors: Sequence[LogFactor] = ()) -> Expectation:
        """The counts of `tables`, which stand in for the network's own. Its other tables are held."""
        scopes = tuple(tuple(scope) for scope, _ in factors)
        key = (scopes, tuple(tables))
        if key not in self._plans:
            self._plans[key] = batch_plans(self._network, self._codes, scopes, wanted=tables)
        plans, leaf_logs = self._plans[key], [logs for _, logs in factors]

        row_logs, counts, posteriors = self._count(plans, tables, leaf_logs, self._weights)
        possible = row_logs > -math.inf
        if len(plans) > 1 and not possible.all():  # one component ruled out a row that the others counted
            _, counts, posteriors = self._count(plans, tables, leaf_logs, self._weights * possible)
        log_likelihood = float(row_logs[possible] @ self._weights[possible])
        return Expectation(log_likelihood, float(self._weights[~possible].sum()), counts, posteriors)

    def _count(
        self,
        plans: list[BatchPlan],
        tables: Mapping[int, Floats],
        leaf_logs: list[Floats],
        row_weights: Floats,
    ) -> tuple[Floats, dict[int, Floats], list[Floats]]:
        counts = {v: np.zeros(table.shape) for v, table in tables.items()}
        posteriors = [np.zeros(logs.shape) for logs in leaf_logs]
        row_logs, latest = np.zeros(len(row_weights)), np.empty(len(row_weights))
        every_table = {**self._own_tables, **tables}
        for plan in plans:
            counted = [family for family in plan.families if family.variable in tables]
            for block in plan.blocks(every_table, leaf_logs, self._semiring, hold=True):
                latest[block.rows] = logs = block.log_totals()
                weights = np.where(logs > -math.inf, row_weights[block.rows], 0.0)
                expected = _weighted_posteriors(plan, block, weights)
                for family in counted:
                    share, table = expected[family.factor], tables[family.variable]
                    if family.picked:
                        size = table.size // table.shape[-1] * (table.shape[-1] + family.padded)
                        share = _scatter(share, family.places(block.codes, plan.sizes), size)
                    counts[family.variable] += family.restored(share, table)
                for k, scope, i in plan.leaf_factors:
                    share = aligned((plan.scopes[i], expected[i]), (*scope, ROW))
                    posteriors[k][..., block.rows] = share / np.where(weights > 0, weights, 1)
            row_logs[plan.rows] += latest[plan.rows]
        return row_logs, counts, posteriors


def _weighted_posteriors(plan: BatchPlan, block: RowBlock, weights: Floats) -> dict[int, Floats]:
    """For each input but the masks: weight × posterior, summed over the rows if it has no row axis."""
    plain = block.semiring is SUM_PRODUCT
    totals = np.where(weights > 0, block.totals, 1.0)
    seed = weights / totals if plain else log(weights) - totals
    gradients = backward(plan.plan, block.factors, ((ROW,), seed), block.semiring)
    posteriors = {}
    for i, (scope, values) in enumerate(block.factors):
        if i not in plan.masks:
            gradient = aligned(gradients[i], scope)
            posteriors[i] = values * gradient if plain else np.exp(values + gradient)
    return posteriors


def _scatter(shares: Floats, places: Ints, size: int) -> Floats:
    """Add each row's shares, (*free, rows), into its place in a flat (*free, places) array of `size`."""
    combinations = shares.size // len(places)
    cells = np.arange(0, size, size // combinations)[:, None] + places
    return np.bincount(cells.ravel(), shares.ravel(), size).astype(float, copy=False)
