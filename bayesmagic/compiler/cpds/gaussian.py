"""Rows of `normal(…)` to a Gaussian CPD."""

from __future__ import annotations

from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import RowGrid
from bayesmagic.compiler.cpds.parameters import number_in
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.gaussian import GaussianCPD


class _NormalGrid(RowGrid[s.Normal]):
    def read(self, target: s.Condition, row: s.RowValue) -> s.Normal:
        if not isinstance(row, s.Normal) or self.variable.adjective != "gaussian":
            raise self.wrong_kind(row)
        self.check_whole_row(target, row)
        return row


def gaussian_cpd(context: CPDContext) -> GaussianCPD:
    grid = _NormalGrid(context, row_length=1)
    old = context.inherited if isinstance(context.inherited, GaussianCPD) else None
    mean = grid.parameter([float(number_in(row.mean).value) for row in grid.rows], old.mean if old else None)
    variance = grid.parameter([row.variance for row in grid.rows], old.variance if old else None)
    return GaussianCPD(mean, variance)
