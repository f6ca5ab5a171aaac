"""Questions on one sequence of any length. They hold a stretch at a time, and jump over empty ones."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log, log_sum
from bayesmagic.common.config import check_memory
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference.chain.findings import Column, Findings, StepTable
from bayesmagic.inference.chain.lanes import log_product
from bayesmagic.inference.chain.states import StateSpace, StepKind
from bayesmagic.inference.chain.trellis import Layout, Trellis
from bayesmagic.model.dynamic import DynamicNetwork, Lagged

_STRETCH = 1 << 21  # states × steps that are held at once
_LONG_GAP = 2000  # steps
_SAME = 1e-9
_MOST_SQUARINGS = 1100  # 2 to this power is past the reciprocal of any float


class LongRun(NamedTuple):
    average: Floats  # over all steps: the limit, if there is one
    settles: bool
    depends_on_start: bool


class MarkovChain:
    """`also` holds the readings that some finding forces or weights."""

    def __init__(self, network: DynamicNetwork, also: Collection[int] = ()) -> None:
        network.require_tables()
        self.network, self.space = network, StateSpace(network, also)

    def trellis(self, table: StepTable) -> Trellis:
        return Trellis(self.network, Layout(self.network, self.space, table))

    @cached_property
    def transition(self) -> Floats:
        """(from, to), under the shared tables."""
        return self.space.matrix(self.network, StepKind())

    def forward(self, findings: Findings, last: int) -> tuple[Floats, float]:
        """log α at step `last`, less a constant; and that constant."""
        return self._carried(log(np.eye(1, self.space.size)[0]), findings, self.network.first, last, False)

    def backward(self, findings: Findings, step: int) -> Floats:
        """log β at this step, less a constant."""
        return self._carried(np.zeros(self.space.size), findings, step + 1, findings.last, True)[0]

    def log_probability(self, findings: Findings) -> float:
        message, scale = self.forward(findings, findings.last)
        return scale + float(log_sum(message))

    def posterior(self, process: int, step: int, findings: Findings) -> Floats:
        """Over its states or, for a reading that is a number, over the rows of its table."""
        belief = _normalised(self.forward(findings, step)[0] + self.backward(findings, step))
        if process not in self.network.processes.discrete:
            return np.asarray(belief @ self._by_state(process, step))
        return self.trellis(findings.table(step, step)).marginals(process, belief[:, None])[:, 0]

    def path(self, first: int, last: int, findings: Findings) -> tuple[dict[int, Ints], float]:
        """The likeliest states of all that the chain carries in these steps, and log P(them, findings).

        That is less a constant, which `path_evidence` is less too.
        """
        entering, leaving = self.forward(findings, first - 1)[0], self.backward(findings, last)
        path, log_weight = self.trellis(findings.table(first, last)).viterbi(entering, leaving)
        if not log_weight > -math.inf:
            raise _impossible()
        if len(self.space.slots) == 1:
            return {self.space.carried[0]: path}, log_weight
        codes = {p: self.space.codes[Lagged(p, 0)].astype(path.dtype) for p in self.space.carried}
        return {process: its.take(path) for process, its in codes.items()}, log_weight

    def path_evidence(self, first: int, last: int, findings: Findings) -> float:
        passed = self.trellis(findings.table(first, last)).passed(self.forward(findings, first - 1)[0])
        return passed.log_scale + float(log_sum(passed.log_end + self.backward(findings, last)))

    def long_run(self, process: int, findings: Findings) -> LongRun:
        """The limit of P(process at step n | findings). The lazy chain (I + A) / 2 always has one."""
        size = self.space.size
        belief = _normalised(self.forward(findings, max(findings.last, *self.network.own_steps))[0])
        later = self.network.own_steps[-1] + 1
        of_state = self._by_state(process, later)
        limit, power = (np.eye(size) + self.transition) / 2, self.transition
        for _ in range(_MOST_SQUARINGS):
            before, limit, power = limit, _squared(limit), _squared(power)
            if np.allclose(limit, before, rtol=1e-13, atol=0):
                break
        for _ in range(64):  # a chain that nearly cycles settles long after its lazy form does
            power = _squared(power)
        from_each = limit @ of_state
        average, far, settles = belief @ from_each, belief @ power, True
        for _ in range(size):
            settles &= bool(np.abs(far @ of_state - average).max() < _SAME)
            far = far @ self.transition
        return LongRun(average, settles, bool(np.ptp(from_each, axis=0).max() > _SAME))

    def _by_state(self, process: int, step: int) -> Floats:
        """(the chain's states, the process's states): the one given the other, as in `posterior`."""
        if process in self.space.carried:
            return np.eye(self.network.processes.sizes[process])[self.space.codes[Lagged(process, 0)]]
        node = self.network.table_at(process, step)
        if process not in self.network.processes.discrete:
            rows = math.prod(self.network.sizes[parent] for parent in self.network.parents[node])
            return np.eye(rows)[self.space.groups(node)]
        return self.space.emissions(self.network, node)

    def sample(self, last: int, rng: np.random.Generator) -> dict[int, Column]:
        """Each process's values in steps 1 to `last`, with nothing given."""
        network, space = self.network, self.space
        check_memory(8 * last * len(network.processes.names), f"a run of {last:,} steps", "draw fewer")

        def running_totals(step: int | None) -> list[list[float]]:
            totals = space.matrix(network, StepKind(step)).cumsum(axis=1)
            return list((totals[:, :-1] / totals[:, -1:]).tolist())

        usual, own = running_totals(None), {step: running_totals(step) for step in network.own_steps}
        state, visited = 0, []
        for step, uniform in enumerate(rng.random(last + 1 - network.first).tolist(), network.first):
            state = bisect_right(own.get(step, usual)[state], uniform)
            visited.append(state)
        path = np.array(visited[1 - network.first :], dtype=np.intp)

        def drawn(node: int, states: Ints) -> Column:
            parents = [space.codes[parent][states] for parent in network.inputs[node]]
            return np.asarray(network.cpds[node].sample(parents, len(states), rng))

        values = {process: space.codes[Lagged(process, 0)][path] for process in space.carried}
        for (process, own_step), node in sorted(
            network.tables.items(), key=lambda its: its[0][1] is not None
        ):
            if process in space.carried:
                continue
            if process in network.static:
                values[process] = drawn(node, path[:1]).repeat(last)
            elif own_step is None:
                values[process] = drawn(node, path)
            elif 1 <= own_step <= last:
                values[process][own_step - 1] = drawn(node, path[own_step - 1 : own_step])[0]
        return values

    def _carried(
        self, message: Floats, findings: Findings, first: int, last: int, backward: bool
    ) -> tuple[Floats, float]:
        scale, stretches = 0.0, list(self._stretches(findings, first, last)) if first <= last else []
        for start, end, is_empty in reversed(stretches) if backward else stretches:
            if is_empty:
                message = self._jumped(message, end + 1 - start, backward)
                top = float(message.max())
                message, scale = message - top, scale + top
                continue
            passed = self.trellis(findings.table(start, end)).passed(message, backward)
            message, scale = passed.log_end, scale + passed.log_scale
            if scale == -math.inf or message.max() == -math.inf:
                return np.full(len(message), -math.inf), -math.inf
        return message, scale

    def _stretches(self, findings: Findings, first: int, last: int) -> Iterator[tuple[int, int, bool]]:
        """The first and last step of each, and whether it is a long one in which nothing happens."""
        busy = np.concatenate([findings.steps, self.network.own_steps])
        busy = np.sort(
            np.concatenate([[first - 1], busy[(first <= busy) & (busy <= last)], [last + 1]]), kind="stable"
        )
        gaps = np.flatnonzero(np.diff(busy) > _LONG_GAP)
        most = max(_STRETCH // self.space.size, 1)
        for before, after in [
            *zip(busy[gaps].tolist(), busy[gaps + 1].tolist(), strict=True),
            (last, last + 1),
        ]:
            for start in range(first, before + 1, most):
                yield start, min(start + most - 1, before), False
            if after > before + 1:
                yield before + 1, after - 1, True
            first = after

    def _jumped(self, message: Floats, steps: int, backward: bool) -> Floats:
        """Through Aⁿ, by repeated squaring, which stops once a power is its own square."""
        power, column = log(self.transition), message[:, None]
        while steps:
            if steps % 2:
                column = log_product(power if backward else power.T, column)
            if steps := steps // 2:
                before, could_underflow = power, power[power > -np.inf].min() < -300
                power = log_product(power, power) if could_underflow else log(np.exp(power) @ np.exp(power))
                power -= log_sum(power, 1)[:, None]  # or rounding would grow with each squaring
                if np.allclose(power, before, rtol=0, atol=1e-12):
                    steps = 1
        return column[:, 0]


def _squared(matrix: Floats) -> Floats:
    square = matrix @ matrix
    return np.asarray(square / square.sum(axis=1, keepdims=True))


def _normalised(logs: Floats) -> Floats:
    if logs.max() == -math.inf:
        raise _impossible()
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def _impossible() -> ImpossibleEvidence:
    return ImpossibleEvidence("these findings are impossible together")
