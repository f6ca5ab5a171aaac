"""A decision, among the tables: its options, and what is known when it is made."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.render.cpds.discrete import DiscreteView
from bayesmagic.render.document import Grid, Inline, muted, strong
from bayesmagic.render.labels import names_of

if TYPE_CHECKING:
    import pandas as pd


class DecisionView(DiscreteView):
    def grid(self, most_rows: int) -> Grid:
        title: list[Inline] = [strong(f"decision {name_text(self.variable.name)}")]
        if self.parents:
            title.append(muted(f"  knowing {names_of(self.network, self.parents)}"))
        return Grid(["option"], [[state] for state in self.variable.states], title=title, most=most_rows)

    def frame(self) -> pd.DataFrame:
        """One row, with no number in it."""
        import pandas as pd

        return pd.DataFrame(np.nan, [0], pd.Index(self.variable.states, name=self.variable.name))

    def frame_labels(self) -> list[str]:
        return [""]
