"""`parameters`: how many numbers are free, table by table, beside the joint distribution's."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bayesmagic.common.wording import listing
from bayesmagic.language.syntax import Parameters
from bayesmagic.model.cpd.canonical import NoisyMaxCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Line, Note, Row, muted, strong
from bayesmagic.render.math import Prob
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd
from bayesmagic.render.figures import count_text


class TableSize(NamedTuple):
    variable: int
    rows: int
    each: int  # free numbers in a row
    remark: str = ""

    @property
    def free(self) -> int:
        return self.rows * self.each


def table_size(network: BayesianNetwork, v: int) -> TableSize:
    """A row of r probabilities has r − 1 free, since they sum to 1."""
    rows = math.prod(network.sizes[parent] for parent in network.parents[v])
    cpd, each = None if network.bare else network.cpds[v], network.sizes[v] - 1
    if isinstance(cpd, NoisyMaxCPD):
        has_leak = bool(cpd.leak.values[cpd.order[0]] < 1)
        remark = "a row for each cause, and the leak" if has_leak else "a row for each cause"
        return TableSize(v, sum(map(len, cpd.present)) + int(has_leak), each, remark)
    if isinstance(cpd, GaussianCPD):
        return TableSize(v, rows, 2, "a mean and a variance")
    if isinstance(cpd, PoissonCPD):
        return TableSize(v, rows, 1, "a mean")
    if isinstance(cpd, BetaCPD):
        return TableSize(v, rows, 2, "a Beta prior")
    if isinstance(cpd, AtRateCPD):
        return TableSize(v, 1, 0, "set by its rate")
    if isinstance(cpd, BagOfWordsCPD):
        words = len(cpd.vocabulary)
        return TableSize(v, rows, words if cpd.presence else max(words - 1, 0), "words")
    return TableSize(v, rows, each)


@dataclass(frozen=True, eq=False)
class ParameterCount(Result):
    model: CoreModel
    tables: tuple[TableSize, ...] | None  # None for a joint distribution

    @property
    def joint(self) -> int:
        """Of one table over all the variables that have states."""
        return math.prod(self.model.sizes[v] for v in self._in_joint) - 1

    @property
    def _in_joint(self) -> list[int]:
        counted = self.model.discrete if self.tables is None else [table.variable for table in self.tables]
        return [v for v in counted if self.model.variables[v].discrete]

    @property
    def total(self) -> int:
        return self.joint if self.tables is None else sum(table.free for table in self.tables)

    @property
    def number(self) -> float:
        return float(self.total) if self.total <= sys.float_info.max else math.inf

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if self.tables is None:
            return super().frame()
        rows = [(self.model.names[one.variable], one.rows, one.each, one.free) for one in self.tables]
        return pd.DataFrame(rows, columns=["variable", "rows", "per row", "parameters"]).set_index("variable")

    def page(self) -> Page:
        model, total = self.model, count_text(self.total)
        blocks: list[Block] = [
            Line([strong(total), " free parameter" if self.total == 1 else " free parameters"])
        ]
        sizes = [str(model.sizes[v]) for v in self._in_joint]
        joint = f"{' × '.join(sizes)} − 1 = " if 0 < len(sizes) <= 12 else ""
        joint += count_text(self.joint)
        if self.tables is None or not isinstance(model, BayesianNetwork):
            return Page([*blocks, Note(f"The joint table's entries sum to 1, which leaves {joint}.")])
        rows: list[list[Cell]] = [
            [
                Prob(model.names[v], listing([model.names[parent] for parent in model.parents[v]], 5)),
                *map(count_text, (count, each, count * each)),
                muted(remark),
            ]
            for v, count, each, remark in self.tables[:MOST_ROWS]
        ]
        header, foot = ["table", "rows", "free in each", "parameters", ""], ["total", "", "", total, ""]
        blocks.append(Grid(header, rows, [Row(foot, strong=True)], total=len(self.tables)))
        if sizes:
            over = "" if len(sizes) == len(self.tables) else " of the variables with states"
            blocks.append(Line(f"A joint table{over} would need {joint}."))
            blocks.append(Note("A row of probabilities sums to 1, so its last entry is not free."))
        if model.is_diagram:
            blocks.append(Note("Decisions and utilities have no probabilities, and are not counted."))
        if isinstance(model, TunedClassifier):
            blocks.append(Note("These are the tables. The weights that `tune` chose are not counted."))
        return Page(blocks)


def answer(statement: Parameters, context: Context) -> ParameterCount:
    model = context.model
    if not isinstance(model, BayesianNetwork):
        return ParameterCount(model, None)
    return ParameterCount(model, tuple(table_size(model, v) for v in model.order if v not in model.decisions))
