"""What is known of a dynamic network's steps: as findings, and as a table with a row for each step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask

Column: TypeAlias = NDArray[Any]  # states, with MISSING for a gap; or numbers, with NaN


def gap_of(column: Column) -> float:
    return np.nan if column.dtype.kind == "f" else MISSING


class Run(NamedTuple):
    """The known values of one process. A static one's is at the first step."""

    steps: Ints  # rising
    values: Column
    forced: Mask  # by do(…)


class SoftFinding(NamedTuple):
    process: int
    step: int
    logs: Floats  # the log-likelihood of each of its states


@dataclass(frozen=True, eq=False)
class StepTable:
    """Consecutive steps, by process. A row whose step is the model's first starts a new sequence."""

    steps: Ints
    values: Mapping[int, Column]
    forced: Mapping[int, Mask] = field(default_factory=dict)
    soft: tuple[SoftFinding, ...] = ()  # only in a single sequence


@dataclass(frozen=True, eq=False)
class Findings:
    runs: Mapping[int, Run] = field(default_factory=dict)
    soft: tuple[SoftFinding, ...] = ()

    @property
    def steps(self) -> Ints:
        """Those at which anything is known, in no order."""
        soft = np.array([finding.step for finding in self.soft], dtype=np.int64)
        return np.concatenate([soft, *(run.steps for run in self.runs.values())])

    @property
    def last(self) -> int:
        ends = [int(run.steps[-1]) for run in self.runs.values() if len(run.steps)]
        return max([0, *ends, *(finding.step for finding in self.soft)])

    @property
    def touched(self) -> set[int]:
        """The processes that are forced or weighted somewhere, which a chain must have in its state."""
        forced = (process for process, run in self.runs.items() if run.forced.any())
        return {*forced, *(finding.process for finding in self.soft)}

    def table(self, first: int, last: int) -> StepTable:
        values, forced = {}, {}
        for process, run in self.runs.items():
            inside = slice(*np.searchsorted(run.steps, [first, last + 1]))
            steps = run.steps[inside]
            rows = slice(None) if len(steps) == last + 1 - first else steps - first
            values[process] = np.full(last + 1 - first, gap_of(run.values), run.values.dtype)
            values[process][rows] = run.values[inside]
            if run.forced[inside].any():
                forced[process] = np.zeros(last + 1 - first, dtype=bool)
                forced[process][rows] = run.forced[inside]
        soft = tuple(finding for finding in self.soft if first <= finding.step <= last)
        return StepTable(np.arange(first, last + 1), values, forced, soft)
