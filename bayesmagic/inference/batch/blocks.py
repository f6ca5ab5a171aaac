"""Many rows of evidence as factors with a row axis, a block of rows at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, aligned, log, shift_of
from bayesmagic.common.indexing import flat_index
from bayesmagic.common.progress import progress
from bayesmagic.errors import LimitError
from bayesmagic.inference.batch.components import missing_components
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT, Factor, Semiring
from bayesmagic.inference.passes import TINY, forward
from bayesmagic.inference.plan import STEP_COST, make_plan
from bayesmagic.inference.products import ROW
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork

_PLANNED_ROWS = 64  # enough for the plan to tell factors with rows from those without
_BLOCK_NUMBERS = 1 << 21
_MOST_ROWS = 1 << 15
_RUN_STEP_COST = 4 * STEP_COST  # a run of rows is short enough once its steps average no more arithmetic
_FEWEST_RUNS = 8
_RUN_GAIN = 4  # runs must have this many times fewer factors than components, to repay their arithmetic
_MOST_AUXILIARY_FACTORS = 200_000  # in the plans of all the components; planning more would take minutes


class SlicedTable(NamedTuple):
    """A variable's table, as the rows see it: some axes stay, and each row picks a place along the rest."""

    variable: int
    members: tuple[int, ...]  # the table's own axes
    free: tuple[int, ...]
    picked: tuple[int, ...]
    padded: bool  # a childless variable with gaps: a missing cell picks an added first state of 1s
    factor: int  # among the plan's inputs

    @property
    def axes(self) -> list[int]:
        return [self.members.index(v) for v in self.free + self.picked]

    def arranged(self, table: Floats) -> Floats:
        """(*free, places)"""
        if self.padded:
            table = np.concatenate([np.ones((*table.shape[:-1], 1)), table], axis=-1)
        turned = table.transpose(self.axes)
        return np.ascontiguousarray(turned).reshape(*turned.shape[: len(self.free)], -1)

    def restored(self, counts: Floats, table: Floats) -> Floats:
        """The reverse of `arranged`. What fell on missing cells is shared out as the table says."""
        shape = [*table.shape[:-1], table.shape[-1] + self.padded]
        counts = counts.reshape([shape[axis] for axis in self.axes]).transpose(np.argsort(self.axes))
        return counts[..., 1:] + counts[..., :1] * table if self.padded else counts

    def places(self, codes: Mapping[int, Ints], sizes: Sequence[int]) -> Ints:
        shape = [sizes[v] + 1 if self.padded and v == self.variable else sizes[v] for v in self.picked]
        places = flat_index([codes[v] for v in self.picked], shape, rows=0)
        return places + 1 if self.padded else places


class RowBlock(NamedTuple):
    """Some rows after the forward pass."""

    rows: Ints
    codes: Mapping[int, Ints]
    factors: list[Factor]
    semiring: Semiring
    totals: Floats  # (*keep, rows), in the semiring's numbers
    log_scale: Floats  # (rows,)

    def log_totals(self) -> Floats:
        return self.semiring.to_logs(self.totals) + self.log_scale

    def normalized(self) -> Floats:
        """(*keep, rows): each row's posterior, or zeros where it has none."""
        kept = tuple(range(self.totals.ndim - 1))
        weights = self.totals
        if self.semiring is LOG_SUM_EXP:
            weights = np.exp(weights - shift_of(weights, kept))
        return np.asarray(weights / np.maximum(weights.sum(axis=kept), np.finfo(float).tiny))


class BatchPlan:
    """One plan for some rows. A column with no gaps is sliced out; one with gaps enters as a mask."""

    def __init__(
        self,
        network: BayesianNetwork,
        codes: Ints,
        rows: Ints,
        variables: Sequence[int],
        scopes: Mapping[int, tuple[int, ...]],
        keep: tuple[int, ...],
    ) -> None:
        """It multiplies the tables of `variables` and, by position, the log-likelihoods over `scopes`."""
        self.sizes = sizes = [*network.sizes, _PLANNED_ROWS]  # ROW is the last
        self.rows, self.keep = rows, keep
        unsliced = {*keep, *(v for scope in scopes.values() for v in scope)}
        with_children = {parent for v in variables for parent in network.parents[v]}
        index = as_slice(rows)
        columns = {v: codes[v, index] for v in {*variables, *with_children, *unsliced}}
        self.codes = {v: column for v, column in columns.items() if column.max() != MISSING}
        seen = set(self.codes)
        whole = {v for v in seen if columns[v].min() != MISSING}
        sliced = {v for v in seen - unsliced if v in whole or v not in with_children}

        inputs: list[tuple[int, ...]] = []
        pooled: dict[frozenset[int], int] = {}

        def pool(scope: tuple[int, ...]) -> int:
            """Likelihoods of the same variables are added up as logarithms, into one factor."""
            if frozenset(scope) not in pooled:
                pooled[frozenset(scope)] = len(inputs)
                inputs.append((*sorted(scope), ROW))
            return pooled[frozenset(scope)]

        self.families: list[SlicedTable] = []
        for v in variables:
            members = network.family(v)
            free = tuple(sorted(u for u in members if u not in sliced))
            picked = tuple(u for u in members if u in sliced)
            if v not in sliced:
                inputs.append((*free, ROW) if picked else free)
            factor = pool(free) if v in sliced else len(inputs) - 1
            self.families.append(
                SlicedTable(v, members, free, picked, v in sliced and v not in whole, factor)
            )
        self.leaf_factors = [(k, scope, pool(scope)) for k, scope in scopes.items()]
        if not pooled:
            pool(())  # so that every result has a row axis
        self.masks = {len(inputs) + i: v for i, v in enumerate(sorted(seen - sliced))}
        self.scopes = inputs + [(v, ROW) for v in self.masks.values()]
        self.pooled = set(pooled.values())
        self.plan = make_plan(sizes, self.scopes, (*keep, ROW), entry_cost=4 * len(rows) / _PLANNED_ROWS)

    @property
    def cost(self) -> float:
        return self.plan.cost * len(self.rows) / _PLANNED_ROWS

    @property
    def only_multiplies(self) -> bool:
        """Whether nothing is summed out, as in naive Bayes. Then logarithms are the quicker way."""
        return {v for scope in self.scopes for v in scope} == {*self.keep, ROW}

    def blocks(
        self,
        tables: Mapping[int, Floats],
        logs: Sequence[Floats],
        semiring: Semiring,
        hold: bool,
    ) -> Iterator[RowBlock]:
        """A row that underflows comes again in a later block, in logarithms: at first its total is 0."""
        numbers = (self.plan.held if hold else self.plan.peak) / _PLANNED_ROWS
        self.plan._replace(held=numbers, peak=numbers).check(hold)
        fewest = 256 if numbers < 1 << 16 else 1  # fewer rows than that would not repay Python's steps
        step = int(min(max(_BLOCK_NUMBERS // numbers, fewest), _MOST_ROWS))
        arranged = [family.arranged(tables[family.variable]) for family in self.families]
        arranged = [
            log(a) if f.factor in self.pooled else a for f, a in zip(self.families, arranged, strict=True)
        ]
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            codes = {v: column[start : start + step] for v, column in self.codes.items()}
            block = self._run(rows, codes, arranged, logs, semiring, hold)
            if semiring is LOG_SUM_EXP:
                yield block
                continue
            tiny = block.totals.reshape(-1, len(rows)).sum(axis=0) < TINY
            again = tiny & (block.log_scale > -math.inf)
            yield block._replace(totals=block.totals * ~tiny) if tiny.any() else block
            if again.any():
                codes = {v: column[again] for v, column in codes.items()}
                yield self._run(rows[again], codes, arranged, logs, LOG_SUM_EXP, hold)

    def _run(
        self,
        rows: Ints,
        codes: Mapping[int, Ints],
        arranged: list[Floats],
        logs: Sequence[Floats],
        semiring: Semiring,
        hold: bool,
    ) -> RowBlock:
        arrays: dict[int, Floats] = {}
        sums: dict[int, Floats] = {}
        for family, table in zip(self.families, arranged, strict=True):
            part = table.take(family.places(codes, self.sizes), axis=-1) if family.picked else table[..., 0]
            if family.factor in sums:
                sums[family.factor] += part
            elif family.factor in self.pooled:
                sums[family.factor] = part
            else:
                arrays[family.factor] = part
        for k, scope, i in self.leaf_factors:
            part = aligned(((*scope, ROW), logs[k][..., as_slice(rows)]), self.scopes[i])
            sums[i] = sums[i] + part if i in sums else part
        for i, v in self.masks.items():
            allowed = (np.arange(self.sizes[v])[:, None] == codes[v]) | (codes[v] == MISSING)
            arrays[i] = allowed.astype(float)
        if semiring is LOG_SUM_EXP:
            arrays = {i: log(values) for i, values in arrays.items()}
        log_scale = np.zeros(len(rows))
        for i in self.pooled:
            values = sums[i] if i in sums else np.zeros(len(rows))
            top = values.reshape(-1, len(rows)).max(axis=0)
            log_scale += top
            values = values - np.maximum(top, np.finfo(float).min)
            arrays[i] = np.exp(values, out=values) if semiring is SUM_PRODUCT else values
        factors = forward(
            self.plan, [(scope, arrays[i]) for i, scope in enumerate(self.scopes)], semiring, hold
        )
        return RowBlock(rows, codes, factors, semiring, aligned(factors[-1], (*self.keep, ROW)), log_scale)


def batch_plans(
    network: BayesianNetwork,
    codes: Ints,
    scopes: Sequence[tuple[int, ...]],
    keep: tuple[int, ...] = (),
    wanted: Collection[int] = (),
) -> list[BatchPlan]:
    """One plan for everything or, where it pays, one for each run of rows or each component of their gaps.

    A row's probability is the product of what its plans give. Barren tables are left out unless `wanted`.
    """
    if not codes.shape[1]:
        return []
    seen = np.flatnonzero(codes.max(axis=1) != MISSING).tolist()
    needed = reachable(network.parents, [*wanted, *keep, *seen, *(v for scope in scopes for v in scope)])
    variables = sorted(needed.intersection(network.discrete))

    def plan_for(rows: Ints) -> BatchPlan:
        return BatchPlan(network, codes, rows, variables, dict(enumerate(scopes)), keep)

    together = plan_for(np.arange(codes.shape[1]))
    if not together.masks or together.cost < 50 * codes.size:
        return [together]
    families = [network.family(v) for v in variables]
    components = missing_components(
        [*families, *scopes], codes == MISSING, most=together.cost / (10 * STEP_COST)
    )
    if components is None:
        return [together]
    factors = sum(len(members) for members, _ in components)
    if runs := _plans_by_runs(plan_for, together, factors):
        return runs
    auxiliary = {i for i, v in enumerate(variables) if network.variables[v].role == "auxiliary"}
    if sum(len(auxiliary.intersection(members)) for members, _ in components) > _MOST_AUXILIARY_FACTORS:
        raise LimitError(
            "these rows' gaps, beside a wide noisy-OR or gate, are too tangled to sum out in reasonable time",
            hint="use fewer rows, or fewer arcs among its causes",
        )
    split = []
    with progress("planning", len(components)) as advance:
        for members, rows in components:
            own = [variables[i] for i in members if i < len(variables)]
            given = {k: scopes[k] for i in members if (k := i - len(variables)) >= 0}
            split.append(BatchPlan(network, codes, rows, own, given, tuple(v for v in keep if v in own)))
            advance(1)
    return split


def _plans_by_runs(
    plan_for: Callable[[Ints], BatchPlan], together: BatchPlan, rival_factors: int
) -> list[BatchPlan] | None:
    """A plan for each short run of rows, or None if that would not take far fewer than `rival_factors`.

    The chain of a wide noisy-OR or gate is never observed, so nearly every row has a long component of its
    own. A few rows together have gaps in few columns, and can share one plan that slices out all the rest.
    """

    def is_cheap(plan: BatchPlan) -> bool:
        return bool(plan.plan.steps) and plan.cost < _RUN_STEP_COST * len(plan.plan.steps)

    def halved(rows: Ints) -> list[BatchPlan]:
        plan = plan_for(rows)
        if is_cheap(plan) or len(rows) == 1:
            return [plan]
        return [part for half in np.array_split(rows, 2) for part in halved(half)]

    most_runs, count = rival_factors // (_RUN_GAIN * len(together.families)), _FEWEST_RUNS
    while count <= most_runs:
        runs = np.array_split(together.rows, count)
        if is_cheap(plan_for(runs[0])):
            plans = []
            with progress("planning", count) as advance:
                for rows in runs:
                    plans += halved(rows)
                    advance(1)
            return plans
        count *= 2
    return None


def with_auxiliary(network: BayesianNetwork, codes: Ints) -> Ints:
    """The codes of a model's own variables, and then gaps for those that its decomposition added."""
    added = len(network.variables) - len(codes)
    return np.pad(codes, ((0, added), (0, 0)), constant_values=MISSING) if added else codes


def as_slice(rows: Ints) -> Ints | slice:
    """Rows in ascending order, as a slice if they are a run: that spares a copy."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
