"""`sample 20`: one run of that many steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.wording import counted
from bayesmagic.inference import Column
from bayesmagic.language.syntax import Term
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.sample import DrawnRows, check_rows
from bayesmagic.questions.time.unrolling import chain_for, unrolled_evidence
from bayesmagic.render.document import MOST_COLUMNS, MOST_ROWS, Grid, Inline, abridged, muted, strong
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class DrawnRun(DrawnRows):
    given: str = ""

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return super().frame().set_axis(pd.RangeIndex(1, self.count + 1, name="step"))

    def page(self) -> Page:
        columns = self.columns[:MOST_COLUMNS]
        rows = [
            [str(row + 1), *(self._cell(v, row) for v in columns)]
            for row in range(min(self.count, MOST_ROWS))
        ]
        title: list[Inline] = [
            strong(f"A run of {counted(self.count, 'step')}"),
            self.given,
            muted(f" (seed {self.seed})"),
        ]
        return Page(
            [Grid(["step", *(self.model.names[v] for v in columns)], rows, title=title, total=self.count)]
        )


def drawn_run(network: DynamicNetwork, steps: int, given: Sequence[Term], seed: int) -> DrawnRun:
    check_rows(steps)
    processes, rng = network.processes, np.random.default_rng(seed)
    values: dict[int, Column] = {}
    if not given and (found := chain_for(network, (), steps)):
        values = found[0].sample(steps, rng)
    else:
        context, evidence = unrolled_evidence(network, given, steps)
        codes, numbers = context.engine.sample(1, evidence, rng)
        for process, variable in enumerate(processes.variables):
            nodes = [context.model.index(network.name_at(process, step)) for step in range(1, steps + 1)]
            values[process] = (
                codes[nodes, 0] if variable.discrete else np.array([numbers[v][0] for v in nodes])
            )
    every, gaps = range(len(processes.names)), np.full(steps, MISSING)
    codes = np.array([values[p] if p in processes.discrete else gaps for p in every])
    numbers = {p: values[p] for p in every if p not in processes.discrete}
    text = f" given {abridged(', '.join(term.span.typed for term in given))}" if given else ""
    return DrawnRun(processes, Evidence(), seed, codes, numbers, every, text)
