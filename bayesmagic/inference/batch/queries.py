"""A posterior, a best state or a probability for each of many rows. `Engine` documents the arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, first_best
from bayesmagic.common.progress import progress
from bayesmagic.inference.batch.blocks import BatchPlan, RowBlock, as_slice, batch_plans, with_auxiliary
from bayesmagic.inference.batch.naive_bayes import StackedTables
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT
from bayesmagic.model.network import BayesianNetwork


class BatchQueries:
    def __init__(self, network: BayesianNetwork, log_space: bool) -> None:
        self._network = network
        self._log_space = log_space
        self._tables = {v: network.table(v).values for v in network.discrete}
        self._stacked: dict[int, StackedTables | None] = {}  # by target

    def posteriors(self, target: int, codes: Ints, factors: Sequence[LogFactor]) -> Floats:
        posteriors = np.empty((self._network.sizes[target], codes.shape[1]))
        self._fill(posteriors, RowBlock.normalized, 0, target, codes, factors)
        return posteriors

    def best_states(self, target: int, codes: Ints, factors: Sequence[LogFactor]) -> Ints:
        def best(block: RowBlock) -> Ints:
            return first_best(block.totals, never=0 if block.semiring is SUM_PRODUCT else -math.inf)

        states = np.empty(codes.shape[1], dtype=np.intp)
        self._fill(states, best, MISSING, target, codes, factors)
        return states

    def log_probabilities(self, codes: Ints, factors: Sequence[LogFactor]) -> Floats:
        row_logs = np.zeros(codes.shape[1])
        for _ in self._blocks(codes, factors, (), row_logs):
            pass
        return row_logs

    def _fill(
        self,
        result: NDArray[Any],
        read: Callable[[RowBlock], NDArray[Any]],
        impossible: int,
        target: int,
        codes: Ints,
        factors: Sequence[LogFactor],
    ) -> None:
        """Fill the last axis of `result` with what is `read` off each row's weights for the target."""
        if target not in self._stacked:
            self._stacked[target] = StackedTables.of(self._network, target)
        if (stacked := self._stacked[target]) and (whole := stacked.block(codes, factors)):
            result[...] = read(whole)
            return
        if codes[target].max(initial=MISSING) != MISSING:
            codes = codes.copy()
            codes[target] = MISSING
        elsewhere = np.zeros(codes.shape[1])
        for block in self._blocks(codes, factors, (target,), elsewhere):
            result[..., as_slice(block.rows)] = read(block)
        result[..., np.flatnonzero(elsewhere == -math.inf)] = impossible

    def _blocks(
        self, codes: Ints, factors: Sequence[LogFactor], keep: tuple[int, ...], row_logs: Floats
    ) -> Iterator[RowBlock]:
        """The blocks that hold `keep`. The other components' log probabilities are added to `row_logs`."""
        latest = np.empty(codes.shape[1])
        scopes, leaf_logs = [tuple(scope) for scope, _ in factors], [logs for _, logs in factors]
        plans = batch_plans(self._network, with_auxiliary(self._network, codes), scopes, keep)
        with progress("weighing rows", sum(len(plan.rows) for plan in plans)) as advance:
            for plan in plans:
                if keep and not plan.keep and not self._can_rule_out(plan):
                    continue
                semiring = LOG_SUM_EXP if self._log_space or plan.only_multiplies else SUM_PRODUCT
                for block in plan.blocks(self._tables, leaf_logs, semiring, hold=False):
                    if plan.keep:
                        yield block
                    else:
                        latest[block.rows] = block.log_totals()
                    advance(len(block.rows) if block.semiring is semiring else 0)
                if not plan.keep:
                    row_logs[plan.rows] += latest[plan.rows]

    def _can_rule_out(self, plan: BatchPlan) -> bool:
        """Whether this component could make a row impossible. Nothing else matters without the target."""
        return bool(plan.leaf_factors) or any(
            self._network.table(f.variable).has_zeros for f in plan.families
        )
