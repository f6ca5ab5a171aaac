"""`map Rain[1..5] | …`: the likeliest path, by Viterbi's algorithm."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Ints, log
from bayesmagic.common.config import check_memory
from bayesmagic.common.numbers import from_log
from bayesmagic.compiler.time.findings import steps_in
from bayesmagic.compiler.time.words import subscripts_of
from bayesmagic.inference import Findings, MarkovChain, SoftFinding
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import unlinked
from bayesmagic.questions.shared.keys import StatesKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.unrolling import chain_for, last_step
from bayesmagic.questions.time.working import trellis_blocks
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Line, abridged, muted, strong
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LikeliestPath(Result):
    statement: s.Map
    chain: MarkovChain
    findings: Findings
    steps: range
    asked: Sequence[int]
    path: Mapping[int, Ints]  # of every process that the chain carries
    log_weight: float

    @cached_property
    def log_posterior(self) -> float:
        return min(
            self.log_weight - self.chain.path_evidence(self.steps[0], self.steps[-1], self.findings), 0.0
        )

    @property
    def _nodes(self) -> list[tuple[int, int, int]]:
        """The process, the step and the state of each variable that was asked for."""
        return [
            (p, t, state)
            for p in self.asked
            for t, state in zip(self.steps, self.path[p].tolist(), strict=True)
        ]

    @property
    def states(self) -> dict[str, str]:
        network = self.chain.network
        return {
            network.name_at(p, t): network.processes.variables[p].states[state] for p, t, state in self._nodes
        }

    def key(self) -> StatesKey:
        network, nodes = self.chain.network, self._nodes
        variables = [replace(network.processes.variables[p], name=network.name_at(p, t)) for p, t, _ in nodes]
        best = {v: state for v, (_, _, state) in enumerate(nodes)}

        def ties_with(changes: Mapping[int, int]) -> bool:
            sure = tuple(
                SoftFinding(p, t, log(np.eye(network.processes.sizes[p])[changes.get(v, state)]))
                for v, (p, t, state) in enumerate(nodes)
            )
            both = self.chain.log_probability(replace(self.findings, soft=self.findings.soft + sure))
            rival = both - self.chain.log_probability(self.findings)
            return math.isclose(rival, self.log_posterior, abs_tol=1e-9)

        return StatesKey(unlinked(variables), best, ties_with)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        variables = self.chain.network.processes.variables
        columns = {
            variables[p].name: pd.Categorical.from_codes(self.path[p], pd.Index(variables[p].states))
            for p in self.asked
        }
        return pd.DataFrame(columns, pd.RangeIndex(self.steps.start, self.steps.stop, name="step"))

    def page(self) -> Page:
        variables, given = self.chain.network.processes.variables, self.statement.given
        tail = f" with probability {from_log(self.log_posterior)}"
        if given:
            tail += f", given {abridged(given[0].span.through(given[-1].span).typed)}"
        rows: list[list[Cell]] = [
            [str(step), *(strong(variables[p].states[self.path[p][i]]) for p in self.asked)]
            for i, step in enumerate(self.steps[:MOST_ROWS])
        ]
        grid = Grid(["step", *(variables[p].name for p in self.asked)], rows, total=len(self.steps))
        blocks: list[Block] = [Line(["The likeliest path,", muted(tail)]), grid]
        if self.statement.explained:
            blocks += trellis_blocks(self.chain, self.findings, self.steps, self.path)
        return Page(blocks)


def likeliest_path(network: DynamicNetwork, statement: s.Map) -> LikeliestPath | None:
    """None unless the names are all that is unknown of the chain's states in one range of steps."""
    named = steps_in(network, statement.names)
    ranges = {(place.kind, place.step, place.last) for _, place in named}
    is_numbered = all(place.kind in ("step", "range") for place, _ in subscripts_of(statement))
    asked = list(dict.fromkeys(process for process, _ in named))
    if len(ranges) != 1 or len(named) < len(statement.names) or not is_numbered:
        return None
    ((kind, first, last),) = ranges
    if kind != "range" or not set(asked).issubset(network.processes.discrete):
        return None
    if not (found := chain_for(network, statement.given, last_step(network, statement), asked)):
        return None
    chain, findings = found
    check_memory(
        5 * (last - first) * chain.space.size, f"a path of {last + 1 - first:,} steps", "ask for fewer"
    )

    def is_known(process: int, start: int, end: int) -> bool:
        run = findings.runs.get(process)
        if process in network.static:
            return run is not None
        start = max(start, network.first)
        seen = 0 if run is None else ((start <= run.steps) & (run.steps <= end)).sum()
        return bool(seen >= end + 1 - start)

    # A state holds `lag` steps of the past as well, and the first of them must not be chosen too.
    for process, lag in chain.space.slots:
        if not is_known(process, first - lag, first - 1 if process in asked else last):
            return None
    path, log_weight = chain.path(first, last, findings)
    return LikeliestPath(statement, chain, findings, range(first, last + 1), asked, path, log_weight)
