"""Rows of `poisson(…)` to a Poisson CPD."""

from __future__ import annotations

from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import RowGrid
from bayesmagic.compiler.cpds.parameters import number_in
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.poisson import MOST_MEAN, PoissonCPD


class _PoissonGrid(RowGrid[float]):
    def read(self, target: s.Condition, row: s.RowValue) -> float:
        if not isinstance(row, s.Poisson) or not self.variable.whole:
            raise self.wrong_kind(row)
        self.check_whole_row(target, row)
        mean = number_in(row.mean)
        if not 0 <= mean.value <= MOST_MEAN:
            hint = f"λ lies between 0 and {MOST_MEAN:,}; past that, use normal(…)"
            raise ModelError(f"{mean.text} cannot be a Poisson distribution's mean", mean.span, hint)
        return float(mean.value)


def poisson_cpd(context: CPDContext) -> PoissonCPD:
    grid = _PoissonGrid(context, row_length=1)
    old = context.inherited.mean if isinstance(context.inherited, PoissonCPD) else None
    return PoissonCPD(grid.parameter(grid.rows, old))
