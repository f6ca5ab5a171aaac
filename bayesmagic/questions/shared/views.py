"""The views of a whole model under evidence, as the results that `show` and `whatif` give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesmagic.questions.shared.result import Result
from bayesmagic.render.joint import JointRows
from bayesmagic.render.marginals import MarginalsOnGraph
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ShownGraph(Result):
    graph: MarginalsOnGraph
    offer_whole: bool = False  # of a large graph, fold the whole away under the part that is shown

    def page(self) -> Page:
        return Page(self.graph.blocks(self.offer_whole))

    def frame(self) -> pd.DataFrame:
        return self.graph.frame()


@dataclass(frozen=True, eq=False)
class ShownRows(Result):
    rows: JointRows

    def page(self) -> Page:
        return Page(self.rows.blocks())

    def frame(self) -> pd.DataFrame:
        return self.rows.frame()
