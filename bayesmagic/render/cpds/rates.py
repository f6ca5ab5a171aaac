"""An unknown rate, as its Betas and their curves; and a variable that is drawn at one."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from bayesmagic.common.numbers import short
from bayesmagic.model.beta import BetaMixture
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.cpd.rates import BetaCPD, needs_tables
from bayesmagic.render.beta import MOST_CURVES, beta_text, density_picture
from bayesmagic.render.cpds.base import ClassRows, CPDView
from bayesmagic.render.document import Block, Grid
from bayesmagic.render.labels import states_text

if TYPE_CHECKING:
    import pandas as pd


class BetaView(CPDView):
    cpd: BetaCPD

    def grid(self, most_rows: int) -> Grid:
        def entry(row: tuple[int, ...], column: int) -> str:
            a, b = float(self.cpd.a[row]), float(self.cpd.b[row])
            return short(a / (a + b)) if column else beta_text(a, b)

        return self._grid_of(("prior", "mean"), entry, most_rows)

    def full_frame(self) -> pd.DataFrame:
        return self._frame_of(np.stack([self.cpd.a, self.cpd.b], axis=-1), ("a", "b"))

    def details(self, most_rows: int) -> list[Block]:
        curves = [
            (
                states_text(self.network, self.parents, row),
                BetaMixture.single(float(self.cpd.a[row]), float(self.cpd.b[row])),
            )
            for row in islice(np.ndindex(self.parent_shape), MOST_CURVES)
        ]
        return [self.grid(most_rows), density_picture(curves, self.title.text, self.variable.name)]

    def likelihood_lines(self, value: Value, rows: ClassRows) -> NoReturn:
        raise needs_tables()


class AtRateView(CPDView):
    """It has no numbers of its own."""

    def grid(self, most_rows: int) -> Grid:
        return Grid([], [[self.network.definition(self.v) or ""]], title=self._heading()[:1])

    def full_frame(self) -> pd.DataFrame:
        return self._frame_of(np.empty((0, len(self.variable.states))), self.variable.states)

    def likelihood_lines(self, value: Value, rows: ClassRows) -> NoReturn:
        raise needs_tables()
