"""Linear programming with no rounding: the least c·x such that Ax = b and x ≥ 0.

This is the revised simplex method. It keeps d [B⁻¹b | B⁻¹] for the basis B, with d its determinant, so that
every number stays whole (Bareiss). Ties in the ratio test are broken lexicographically, so it cannot cycle.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Mask
from bayesmagic.model.cpd.base import Fractions


def _whole(row: Fractions) -> Fractions:
    """The least multiple of the row that has only whole numbers."""
    scale = math.lcm(*(number.denominator for number in row))
    return np.array([number.numerator * scale // number.denominator for number in row], dtype=object)


class Polytope:
    """The x ≥ 0 with Ax = b, for b ≥ 0. Making it finds one of its corners, if it has any."""

    def __init__(self, rows: Sequence[Fractions], totals: Sequence[int]) -> None:
        whole = np.array([_whole(np.append(row, total)) for row, total in zip(rows, totals, strict=True)])
        self._matrix = whole[:, :-1]
        count, self._columns = self._matrix.shape
        # The first basis is an artificial variable for each row. They are numbered after the columns.
        self._basis = self._columns + np.arange(count)
        self._tableau = np.column_stack([whole[:, -1], np.eye(count, dtype=int).astype(object)])
        self._determinant = 1
        self._usable: Mask = np.ones(self._columns, dtype=bool)
        reduced = self._descend(np.array([0] * self._columns + [1] * count, dtype=object))
        self.is_empty = bool(self._tableau[self._basis >= self._columns, 0].any())
        self._usable = reduced == 0  # any other column would bring an artificial variable back

    def least(self, costs: Fractions) -> Fractions:
        """(columns,): a corner at which costs·x is least. There must be a least."""
        solver = copy(self)
        solver._descend(np.append(_whole(costs), [0] * len(self._basis)))
        corner = np.zeros(self._columns, dtype=object)
        for column, amount in zip(solver._basis, solver._tableau[:, 0], strict=True):
            if column < self._columns:
                corner[column] = Fraction(amount, solver._determinant)
        return corner

    def _descend(self, costs: Fractions) -> Fractions:
        """Pivots while some column lowers the cost. Returns the reduced costs, times the determinant."""
        while True:
            prices = costs[self._basis] @ self._tableau[:, 1:]
            reduced = costs[: self._columns] * self._determinant - prices @ self._matrix
            entering = int(np.argmin(np.where(self._usable, reduced, 0)))
            if reduced[entering] >= 0 or not self._usable[entering]:
                return np.asarray(reduced)
            self._pivot(entering)

    def _pivot(self, entering: int) -> None:
        tableau = self._tableau
        direction = tableau[:, 1:] @ self._matrix[:, entering]
        leaving, *rivals = np.flatnonzero(direction > 0)
        for row in rivals:
            if list(tableau[row] * direction[leaving]) < list(tableau[leaving] * direction[row]):
                leaving = row
        pivot = direction[leaving]
        self._tableau = (tableau * pivot - np.outer(direction, tableau[leaving])) // self._determinant
        self._tableau[leaving] = tableau[leaving]
        self._determinant = pivot
        self._basis = np.where(np.arange(len(tableau)) == leaving, entering, self._basis)
