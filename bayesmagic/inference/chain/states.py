"""The states of the chain: each combination of what a step hands on, or a reading depends on."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.config import check_memory
from bayesmagic.model.dynamic import DynamicNetwork, Lagged


class StepKind(NamedTuple):
    """What decides a step's transition matrix."""

    step: int | None = None  # None where every table is the shared one
    forced: frozenset[int] = frozenset()


def slots_of(network: DynamicNetwork, also: Collection[int] = ()) -> list[Lagged]:
    """What a state is made of. A reading has no part in it, unless it is among `also`."""
    outside = set(network.sensors).difference(also)
    depths = {p: 1 for p in network.processes.discrete if p not in outside}
    for v, inputs in enumerate(network.inputs):
        # A reading finds its parents in this step's state, and any other may look in the one before.
        beyond = 0 if network.process_of[v] in depths else 1
        for process, lag in inputs:
            depths[process] = max(depths[process], lag + beyond)
    return [Lagged(process, lag) for process, depth in depths.items() for lag in range(depth)]


def state_count(network: DynamicNetwork, also: Collection[int] = ()) -> int:
    return math.prod(network.processes.sizes[slot.process] for slot in slots_of(network, also))


class StateSpace:
    """It depends on the graph alone. A slot that lies before the first step is in its first state."""

    def __init__(self, network: DynamicNetwork, also: Collection[int] = ()) -> None:
        self._network = network
        self.slots = slots_of(network, also)
        self.size = state_count(network, also)
        check_memory(
            min(8 * self.size**2, 1 << 1000),
            "one step of this model, with all that it hands on to the next,",
            "use fewer variables, states or lags in a step, or ask about a shorter run",
        )
        self.codes: dict[Lagged, Ints] = {}  # (states,) for each slot
        stride = self.size
        for slot in self.slots:
            stride //= network.processes.sizes[slot.process]
            self.codes[slot] = np.arange(self.size) // stride % network.processes.sizes[slot.process]
        self.carried = [slot.process for slot in self.slots if not slot.lag]

    def groups(self, node: int) -> Ints:
        """(states,): which row of a reading's table each state picks."""
        rows = np.zeros(self.size, dtype=np.intp)
        for parent in self._network.inputs[node]:
            rows = rows * self._network.processes.sizes[parent.process] + self.codes[parent]
        return rows

    def emissions(self, network: DynamicNetwork, node: int) -> Floats:
        """(states, a reading's states), under this network's table."""
        return network.table(node).values.reshape(-1, network.sizes[node])[self.groups(node)]

    def cells(self, node: int) -> Ints:
        """(from, to), or what broadcasts to it: the entry of a carried process's table that a move takes."""
        network, cells = self._network, np.zeros((1, 1), dtype=np.intp)
        for process, lag in (*network.inputs[node], Lagged(network.process_of[node], 0)):
            codes = self.codes[Lagged(process, lag - 1)][:, None] if lag else self.codes[Lagged(process, 0)]
            cells = cells * network.processes.sizes[process] + codes
        return cells

    def drawn(self, kind: StepKind) -> list[int]:
        """The nodes whose tables a move of this kind multiplies."""
        network = self._network
        held = kind.forced if kind.step == network.first else kind.forced | network.static
        return [network.table_at(process, kind.step) for process in self.carried if process not in held]

    def matrix(self, network: DynamicNetwork, kind: StepKind) -> Floats:
        """(from, to), under this network's tables. Into the first step all rows are alike."""
        matrix = self._allowed(kind).astype(float)
        for node in self.drawn(kind):
            matrix *= network.table(node).values.ravel()[self.cells(node)]
        return matrix

    def _allowed(self, kind: StepKind) -> Mask:
        """The moves that keep what is static, and shift each process's past by a step."""
        allowed = np.ones((self.size, self.size), dtype=bool)
        for (process, lag), codes in self.codes.items():
            if kind.step == self._network.first:
                if lag:
                    allowed &= codes == 0
            elif lag or process in self._network.static:
                allowed &= self.codes[Lagged(process, max(lag - 1, 0))][:, None] == codes
        return allowed
