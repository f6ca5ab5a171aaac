"""A computed variable, by its formula and the values that it can take."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.quantities import quantity_text
from bayesmagic.render.cpds.discrete import DiscreteView
from bayesmagic.render.document import Grid, abridged, strong

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 12


class ComputedView(DiscreteView):
    cpd: ComputedCPD

    @property
    def formula(self) -> str:
        return quantity_text(self.cpd.quantity, [self.network.variables[p] for p in self.parents])

    def grid(self, most_rows: int) -> Grid:
        states = self.variable.states
        values = (
            listing(states)
            if len(states) <= _MOST_LISTED
            else f"{len(states):,}, from {states[0]} to {states[-1]}"
        )
        return Grid(
            [], [["formula", abridged(self.formula, 90)], ["values", values]], title=strong(self.title)
        )

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return (
            pd.DataFrame({self.variable.name: [self.formula]}, ["formula"])
            if self.is_large
            else super().frame()
        )

    def frame_labels(self) -> list[str]:
        return ["formula"] if self.is_large else super().frame_labels()

    def auxiliary_note(self) -> str:
        first = name_text(f"{self.variable.name}.1")
        return f"{first} and so on each hold a step of its formula. Their states number its values, from 0."
