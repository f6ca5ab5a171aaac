"""The forward-backward and Viterbi algorithms, over a table of steps (Rabiner, 1989).

    P(xₜ | findings) ∝ αₜ(xₜ) βₜ(xₜ)        P(xₜ₋₁, xₜ | findings) ∝ αₜ₋₁(xₜ₋₁) Aₜ(xₜ₋₁, xₜ) wₜ(xₜ) βₜ(xₜ)

Messages are rescaled as they go. Where a state could still underflow and matter later, which takes a zero
in a transition matrix, they are passed as logarithms.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, log, log_sum, shift_of, weighted_count
from bayesmagic.common.config import check_memory
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference.chain.findings import StepTable, gap_of
from bayesmagic.inference.chain.lanes import PADDING, Lanes, Sweep, Sweeper, Weights, best_path
from bayesmagic.inference.chain.states import StateSpace, StepKind
from bayesmagic.model.dynamic import DynamicNetwork, Lagged

_TINY = 1e-100  # a product of three such numbers is still a float


class Layout:
    """A table of steps in lanes. It depends on no CPD's numbers, so EM makes it once."""

    def __init__(self, network: DynamicNetwork, space: StateSpace, table: StepTable) -> None:
        check_memory(5 * space.size * len(table.steps), f"a run of {len(table.steps):,} steps", "use fewer")
        self.space, self.table = space, table
        self.kinds = [StepKind()]
        codes: Ints = np.zeros(
            len(table.steps), dtype=np.int32 if table.forced or len(network.own_steps) > 99 else np.int8
        )
        for step in network.own_steps:
            if (rows := table.steps == step).any():
                codes[rows] = len(self.kinds)
                self.kinds.append(StepKind(step))
        for process, forced in table.forced.items():
            before, new = np.unique(codes[forced], return_inverse=True)
            codes[forced] = len(self.kinds) + new
            self.kinds += [StepKind(self.kinds[k].step, self.kinds[k].forced | {process}) for k in before]
        check_memory(3 * len(self.kinds) * space.size**2, "the steps' transition matrices", "force fewer")
        self.codes = codes  # each row's kind
        self.lanes = lanes = Lanes(codes)
        self.values = {p: lanes.laid_out(column, gap_of(column)) for p, column in table.values.items()}
        # For each node of a process that is no part of the state: its values where that node's table holds.
        self.readings = {
            node: np.where(places, column, gap_of(column)) if places is not None else column
            for process, column in self.values.items()
            if process not in space.carried
            for node, places in self.tables_of(network, process)
        }

    def tables_of(self, network: DynamicNetwork, process: int) -> Iterator[tuple[int, Mask | None]]:
        """Each node that is the process's table at some places, and those places if they are not all."""
        nodes = np.array([network.table_at(process, kind.step) for kind in self.kinds])
        for node in (distinct := np.unique(nodes).tolist()):
            yield node, (nodes == node)[self.lanes.kinds] if len(distinct) > 1 else None


class Passed(NamedTuple):
    sweep: Sweep
    scaled: bool
    log_end: Floats  # the message that leaves, with the largest entry 1
    log_scale: float  # of all that was divided out of it

    @property
    def logs(self) -> Floats:
        return log(self.sweep.messages) if self.scaled else self.sweep.messages


class ChainExpectation(NamedTuple):
    log_likelihood: float
    counts: dict[int, Floats]  # expected, for each node with states
    groups: dict[int, Floats]  # for each node without states, (rows of its table, steps): their posterior


class Trellis:
    """Messages that come in or go out are logarithms, one for each state."""

    def __init__(self, network: DynamicNetwork, layout: Layout) -> None:
        self.network, self.layout, self.space, self.lanes = network, layout, layout.space, layout.lanes
        self.matrices = [self.space.matrix(network, kind) for kind in layout.kinds]

    # The likelihood of each step's findings.

    @cached_property
    def _lookups(self) -> list[tuple[Floats, Ints]]:
        """For findings on states: (states, values) log-likelihoods, and each place's value. A gap is last."""
        network, space, layout, lookups = self.network, self.space, self.layout, []
        for process in set(layout.values).intersection(space.carried):
            holds = space.codes[Lagged(process, 0)][:, None] == np.arange(network.processes.sizes[process])
            lookups.append((log(holds.astype(float)), layout.values[process]))
        for node, column in layout.readings.items():
            if network.variables[node].discrete:
                lookups.append((log(space.emissions(network, node)), column))
        if soft := layout.table.soft:
            rows, which = np.unique([one.step - layout.table.steps[0] for one in soft], return_inverse=True)
            logs, codes = np.zeros((space.size, len(rows))), np.full(self.lanes.steps, MISSING)
            codes[rows] = np.arange(len(rows))
            for one, k in zip(soft, which, strict=True):
                logs[:, k] += one.logs[space.codes[Lagged(one.process, 0)]]
            lookups.append((logs, self.lanes.laid_out(codes, MISSING)))
        return [(np.column_stack([logs, np.zeros(space.size)]), codes) for logs, codes in lookups]

    @cached_property
    def log_weights(self) -> Weights:
        if len(self._lookups) == 1 and not self._leaves:
            return Weights(*self._lookups[0])
        parts = [logs.take(codes, axis=1) for logs, codes in self._lookups]
        for node in self._leaves:
            leaf, column = self.network.leaf(node), self.layout.readings[node]
            parts.append(leaf.row_log_likelihoods([leaf], [column])[self.space.groups(node)])
        return Weights(
            sum(parts[1:], parts[0]) if parts else np.zeros((self.space.size, len(self.lanes.kinds)))
        )

    @property
    def _leaves(self) -> list[int]:
        return [node for node in self.layout.readings if not self.network.variables[node].discrete]

    @cached_property
    def _weights(self) -> tuple[Weights, float, bool]:
        """The same as plain numbers, the log of what they were divided by, and whether none is tiny."""
        ranges = [np.abs(logs[logs > -np.inf]).max() for logs, _ in self._lookups]
        if ranges and not self._leaves and sum(ranges) < -math.log(_TINY):
            first, *others = (Weights(np.exp(logs), codes) for logs, codes in self._lookups)
            if not others:
                return first, 0.0, True
            product = first.at()
            for other in others:
                product *= other.at()
            return Weights(product), 0.0, True
        logs = self.log_weights.at()
        shifts = shift_of(logs, 0)
        logs = logs - shifts
        is_moderate = self._mixes or not _has_tiny(logs, math.log(_TINY), -np.inf)
        return Weights(np.exp(logs, out=logs)), float(shifts.sum()), is_moderate

    @cached_property
    def _mixes(self) -> bool:
        """Whether every state can follow every other, so that one that underflows is never missed."""
        others = {StepKind(step) for step in self.network.own_steps}.difference(self.layout.kinds)
        matrices = [*self.matrices, *(self.space.matrix(self.network, kind) for kind in others)]
        return all(matrix.min() > _TINY for matrix in matrices)

    # The passes.

    def passed(self, start: Floats | None = None, backward: bool = False, scaled: bool = True) -> Passed:
        """`start` is α before the first row, or β at the last. It may be left out at a sequence's ends."""
        size = self.space.size
        if start is None:
            start = np.zeros(size) if backward else log(np.eye(1, size)[0])
        weights, shift, is_moderate = self._weights
        if scaled and is_moderate and (self._mixes or not _has_tiny(start, math.log(_TINY), -np.inf)):
            sweep = Sweeper(self.lanes, self.matrices, weights, "scaled", backward).sweep(np.exp(start))
            if sweep and (self._mixes or not any(map(_has_tiny, [sweep.messages, *self.matrices]))):
                top = sweep.end.max()
                if top > 0:
                    log_scale = float(np.log(sweep.totals).sum()) + shift + math.log(top)
                    return Passed(sweep, True, log(sweep.end / top), log_scale)
        sweep = Sweeper(self.lanes, self.matrices, self.log_weights, "log", backward).sweep(start)
        assert sweep is not None
        top = shift_of(sweep.end, 0)
        return Passed(sweep, False, sweep.end - top, float(sweep.totals.sum() + top[0]))

    def log_likelihood(self) -> float:
        forward = self.passed()
        return forward.log_scale + float(log_sum(forward.log_end))

    def beliefs(self, future: Trellis | None) -> Floats:
        """(states, places): given these findings up to each step, and those of `future` after it."""
        forward = self._possible(self.passed())
        backward = future._possible(future.passed(backward=True)) if future else None
        if forward.scaled and (backward is None or backward.scaled):
            beliefs = forward.sweep.messages
            if backward:
                beliefs *= backward.sweep.messages
        else:
            logs = forward.logs + backward.logs if backward else forward.logs
            beliefs = np.exp(logs - shift_of(logs, 0))
        totals = np.ones(len(beliefs)) @ beliefs
        if not totals.min() > 0:
            raise ImpossibleEvidence("these findings are impossible together")
        beliefs *= np.reciprocal(totals, out=totals)
        return beliefs

    def marginals(self, process: int, beliefs: Floats) -> Floats:
        """(the process's states, steps), from the beliefs in the chain's states."""
        states = np.arange(self.network.processes.sizes[process])[:, None]
        if self.space.slots == [Lagged(process, 0)]:
            return self.lanes.in_order(beliefs)
        if process in self.space.carried:
            return self.lanes.in_order((states == self.space.codes[Lagged(process, 0)]) @ beliefs)
        marginals = np.empty((len(states), beliefs.shape[1]))
        for node, places in self.layout.tables_of(self.network, process):
            predicted = self.space.emissions(self.network, node).T @ beliefs
            np.copyto(marginals, predicted, where=True if places is None else places)
        if (seen := self.layout.values.get(process)) is not None:
            np.copyto(marginals, states == seen, where=seen != MISSING)
        return self.lanes.in_order(marginals)

    def viterbi(self, entering: Floats, leaving: Floats) -> tuple[Ints, float]:
        """The best state for each row, and that path's log weight.

        δₜ(j) = wₜ(j) maxᵢ δₜ₋₁(i) Aₜ(i, j). The earlier steps are summed out of `entering`, which is α
        before the first row, so a move into that row is a sum too.
        """
        lanes = self.lanes
        into_first = log_sum(entering[:, None] + log(self.matrices[lanes.kinds[0]]), 0)
        lanes = Lanes(np.concatenate([np.array([PADDING], lanes.kinds.dtype), self.layout.codes[1:]]))
        sweep = Sweeper(lanes, self.matrices, self.log_weights, "max", backward=False).sweep(into_first)
        assert sweep is not None
        ends = sweep.end + leaving
        path = best_path(lanes, self.matrices, sweep.messages, int(ends.argmax()))
        return path, float(sweep.totals.sum() + ends.max())

    def _possible(self, passed: Passed) -> Passed:
        if passed.log_scale == -math.inf:
            lane, k = divmod(int(passed.sweep.totals.T.argmin()), len(passed.sweep.rescaled))
            row = min(lane * self.lanes.length + passed.sweep.rescaled[k], self.lanes.steps - 1)
            step = self.layout.table.steps[row]
            raise ImpossibleEvidence(f"these findings are impossible together, at or near step {step:,}")
        return passed

    # The E-step of Baum-Welch.

    def expectation(self, wanted: Collection[int]) -> ChainExpectation:
        """Of whole sequences, for these nodes."""
        network, space = self.network, self.space
        forward, backward = self.passed(), self.passed(backward=True)
        if forward.scaled != backward.scaled:
            forward, backward = self.passed(scaled=False), self.passed(backward=True, scaled=False)
        log_likelihood = self._possible(forward).log_scale + float(log_sum(forward.log_end))
        beliefs, moves = (
            self._scaled_moves(forward, backward) if forward.scaled else self._log_moves(forward, backward)
        )
        counts = {v: np.zeros(network.table(v).entries) for v in wanted if network.variables[v].discrete}
        for kind, its_moves in zip(self.layout.kinds, moves, strict=True):
            for node in set(space.drawn(kind)).intersection(counts):
                cells = np.broadcast_to(space.cells(node), its_moves.shape).ravel()
                counts[node] += weighted_count(cells, its_moves.ravel(), len(counts[node]))
        groups = {}
        for node in set(self.layout.readings).intersection(wanted):
            rows = math.prod(network.sizes[parent] for parent in network.parents[node])
            by_group = (np.arange(rows)[:, None] == space.groups(node)) @ beliefs
            if node in counts:
                bins = self.layout.readings[node].astype(np.intp) + 1
                size = network.sizes[node] + 1
                counts[node] += np.concatenate([weighted_count(bins, row, size)[1:] for row in by_group])
            else:
                groups[node] = self.lanes.in_order(by_group)
        shaped = {v: flat.reshape(network.table(v).shape) for v, flat in counts.items()}
        return ChainExpectation(log_likelihood, shaped, groups)

    def _earlier(self, messages: Floats) -> Floats:
        """Each place's message from the step before. The first step's matrix takes no notice of its own."""
        width = self.lanes.width
        return np.concatenate([np.roll(messages[:, -width:], 1, axis=1), messages[:, :-width]], axis=1)

    def _scaled_moves(self, forward: Passed, backward: Passed) -> tuple[Floats, list[Floats]]:
        """The beliefs, and for each kind of step the expected number of moves, (from, to)."""
        earlier, later = self._earlier(forward.sweep.messages), backward.sweep.messages
        beliefs = forward.sweep.messages
        beliefs *= later
        inverse = 1 / (np.ones(len(beliefs)) @ beliefs)
        beliefs *= inverse
        later *= self._weights[0].at()
        inverse.reshape(self.lanes.length, -1)[forward.sweep.rescaled] /= forward.sweep.totals
        later *= inverse
        moves = [np.zeros(matrix.shape) for matrix in self.matrices]
        for kind, places in self.lanes.places.items():
            if kind != PADDING:
                moves[kind] = self.matrices[kind] * (earlier[:, places] @ later[:, places].T)
            later[:, places] = 0
        moves[0] = self.matrices[0] * (earlier @ later.T)
        return beliefs, moves

    def _log_moves(self, forward: Passed, backward: Passed) -> tuple[Floats, list[Floats]]:
        """As `_scaled_moves`."""
        earlier, later = self._earlier(forward.logs), backward.logs + self.log_weights.at()
        beliefs, moves = np.zeros(later.shape), []
        some = max((1 << 18) // self.space.size**2, 1)
        for kind, matrix in enumerate(self.matrices):
            every = np.flatnonzero(self.lanes.kinds == kind)
            moves.append(np.zeros(matrix.shape))
            for start in range(0, len(every), some):
                places = every[start : start + some]
                logs = earlier[:, None, places] + log(matrix)[:, :, None] + later[None, :, places]
                pairs = np.exp(logs - log_sum(logs, (0, 1)))
                beliefs[:, places] = pairs.sum(axis=0)
                moves[kind] += pairs.sum(axis=2)
        return beliefs, moves


def _has_tiny(values: Floats, tiny: float = _TINY, zero: float = 0.0) -> bool:
    return bool(((values < tiny) & (values > zero)).any())
