"""Rows of `normal(…)` to a Gaussian CPD."""

from __future__ import annotations

import numpy as np

from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import UNWRITTEN, RowGrid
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
    mean = np.array([float(number_in(row.mean).value) for row in grid.rows])[grid.index]
    variance = np.array([row.variance for row in grid.rows])[grid.index]
    if isinstance(context.inherited, GaussianCPD):
        mean = np.where(grid.index == UNWRITTEN, context.inherited.mean, mean)
        variance = np.where(grid.index == UNWRITTEN, context.inherited.variance, variance)
    return GaussianCPD(np.asarray(mean), np.asarray(variance))
