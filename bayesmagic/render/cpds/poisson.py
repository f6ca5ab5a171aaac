"""A Poisson leaf, as its means and as the probabilities of its counts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import short
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.notation import reading_text
from bayesmagic.model.regions import EVERYWHERE
from bayesmagic.render.cpds.base import ClassRows, CPDView, LikelihoodLine
from bayesmagic.render.document import MOST_ROWS, Block, Grid, Inline, muted
from bayesmagic.render.labels import states_text
from bayesmagic.render.numeric import mass_blocks

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class CountLine(LikelihoodLine):
    means: Floats  # (classes,)

    def entry(self, c: int) -> list[Inline]:
        return [*super().entry(c), muted(f" poisson({short(float(self.means[c]))})")]


class PoissonView(CPDView):
    cpd: PoissonCPD

    def grid(self, most_rows: int) -> Grid:
        return self._grid_of(["distribution"], lambda row, _: self.cpd.row_text(row), most_rows)

    def full_frame(self) -> pd.DataFrame:
        return self._frame_of(self.cpd.mean, ["mean"])

    def details(self, most_rows: int) -> list[Block]:
        counts, chances = self.cpd.distribution_in(EVERYWHERE)
        rows = islice(np.ndindex(self.parent_shape), MOST_ROWS)
        masses = [(states_text(self.network, self.parents, row), counts[row], chances[row]) for row in rows]
        return [self.grid(most_rows), *mass_blocks(masses, self.title.text, self.variable.name)]

    def likelihood_lines(self, value: Value, rows: ClassRows) -> Iterator[LikelihoodLine]:
        logs = rows.per_class(self.cpd.log_likelihood(value, rows.parents))
        label = reading_text(self.variable, value) + rows.given
        yield CountLine(self.v, label, logs, rows.per_class(self.cpd.mean[rows.parents]))
