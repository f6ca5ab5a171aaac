"""Tables of probabilities, as EM and the gradient move them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.model.cpd.additive import backoff_pseudocounts
from bayesmagic.model.cpd.base import CPD, DiscreteCPD
from bayesmagic.model.cpd.parameters import LEAST_PROBABILITY, ParameterBlock
from bayesmagic.model.cpd.statistics import EstimationSettings, SufficientStatistics
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.tabular.statistics import StateCounts


def table_parameters(
    shapes: Mapping[int, tuple[int, ...]],
    settings: Mapping[int, EstimationSettings],
    earlier: Mapping[int, SufficientStatistics],
    complete: Mapping[int, Floats],
    weights: Floats,
) -> TableParameters:
    """One block for the tables of all the variables in `shapes`.

    `complete` counts the rows that show each whole family. A thin table's prior is fitted to those.
    """
    counts = {v: own.counts for v, own in earlier.items() if isinstance(own, StateCounts)}
    pseudocounts = {}
    for v, shape in shapes.items():
        pseudocounts[v] = np.array(settings[v].pseudocounts(shape[-1]), float)
        before, shown = counts.get(v, 0), complete[v].sum()
        # Whether it is thin depends on all the rows, since each will count once its gaps are filled.
        if StateCounts(before + complete[v] * (weights.sum() / shown if shown else 0)).backs_off(settings[v]):
            pseudocounts[v] = backoff_pseudocounts(before + complete[v])
    return TableParameters(shapes, pseudocounts, counts, weights)


class TableParameters(ParameterBlock):
    """Several tables, laid end to end in one "flat" array so that a step costs a few numpy calls.

    `x` holds square roots: θᵢ = xᵢ² / Σⱼ xⱼ², over the entries of one row of a table. So a probability can
    reach 0 without its parameter running to infinity. `expected` is the flat expected counts, N.
    """

    def __init__(
        self,
        shapes: Mapping[int, tuple[int, ...]],
        pseudocounts: Mapping[int, Floats],
        earlier: Mapping[int, Floats],
        weights: Floats,
    ) -> None:
        """Each is by variable. `earlier` counts are of rows seen before; `weights` are the present rows'."""
        self._shapes = shapes
        self._slices: dict[int, slice] = {}
        self.size = 0
        row_widths = [np.zeros(0, dtype=np.intp)]
        for v, shape in shapes.items():
            entries = math.prod(shape)
            check_memory(40 * (self.size + entries), "learning these tables", "give variables fewer parents")
            self._slices[v] = slice(self.size, self.size + entries)
            self.size += entries
            row_widths.append(np.full(entries // shape[-1], shape[-1]))
        self._row_widths = np.concatenate(row_widths)
        self._row_starts = np.cumsum(self._row_widths) - self._row_widths

        self.earlier = self.flat(earlier)
        self._prior_counts = self.earlier + self.flat(pseudocounts)  # α
        self._least_weight, self._total_weight = float(weights.min()), float(weights.sum())

    def flat(self, tables: Mapping[int, Floats]) -> Floats:
        """The tables end to end, with zeros for any that is not given."""
        flat = np.zeros(self.size)
        for v, table in tables.items():
            flat[self._slices[v]].reshape(self._shapes[v])[...] = table
        return flat

    def split(self, flat: Floats) -> dict[int, Floats]:
        """Each table, as a view into `flat`."""
        return {v: flat[part].reshape(self._shapes[v]) for v, part in self._slices.items()}

    def tables(self, x: Floats) -> dict[int, Floats]:
        """Each table's probabilities."""
        return self.split(self._row_shares(x**2))

    def normalized(self, x: Floats) -> Floats:
        return np.sqrt(self._row_shares(x**2))

    def cpds(self, x: Floats) -> dict[int, CPD]:
        return {v: TabularCPD(table, "fitted") for v, table in self.tables(x).items()}

    def log_prior(self, x: Floats) -> float:
        """Σ αᵢ log θᵢ, for a normalised `x`: the log of a Dirichlet density, up to a constant."""
        return float(self._prior_counts @ np.log(np.maximum(x**2, LEAST_PROBABILITY)))

    def m_step(self, expected: Floats) -> Floats:
        """θᵢ = (Nᵢ + αᵢ) / Σⱼ (Nⱼ + αⱼ)."""
        return np.sqrt(self._row_shares(expected + self._prior_counts))

    def gradient(self, x: Floats, expected: Floats) -> Floats:
        """2 ((Nᵢ + αᵢ) / xᵢ − xᵢ Σⱼ (Nⱼ + αⱼ)), for a normalised `x`.

        It follows from ∂ log P(data) / ∂θᵢ = Nᵢ / θᵢ (Binder, Koller, Russell and Kanazawa, 1997).
        """
        counts = expected + self._prior_counts
        ratios = np.divide(counts, x, out=np.zeros(self.size), where=x > 0)
        return np.asarray(2 * (ratios - self._row_totals(counts) * x))

    def curvature(self, x: Floats, expected: Floats) -> Floats:
        return 4 * (self._row_totals(expected + self._prior_counts) + 1e-9 * self._total_weight)

    def start(self, counts: Floats) -> Floats:
        """The M-step for these flat counts, with a quarter of a row added to each so that none is 0."""
        return self.m_step(counts + min(self._least_weight, 1) / 4)

    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        """Each probability is multiplied by a log-normal number."""
        x = x.copy()
        for v, roots in self.split(x).items():
            if v in variables:
                roots *= np.exp(rng.normal(0, spread / 2, roots.shape))
        return x

    def started_at(self, x: Floats, cpds: Mapping[int, CPD]) -> Floats:
        x = x.copy()
        for v, roots in self.split(x).items():
            if isinstance(cpd := cpds.get(v), DiscreteCPD):
                roots[...] = np.sqrt(cpd.values)
        return x

    def without_zeros(self, x: Floats) -> Floats:
        return np.maximum(x, 1e-3)

    def final_counts(self, expected: Floats) -> dict[int, Floats]:
        """Each table's expected counts, with the earlier ones."""
        # A count on its way to 0 never quite arrives.
        counts = np.where(expected > 1e-9 * self._least_weight, expected, 0) + self.earlier
        return {v: table.copy() for v, table in self.split(counts).items()}

    def _row_totals(self, flat: Floats) -> Floats:
        """For each entry, the sum of its row."""
        if not self.size:
            return flat
        return np.repeat(np.add.reduceat(flat, self._row_starts), self._row_widths)

    def _row_shares(self, flat: Floats) -> Floats:
        """Each entry over the sum of its row. A row of zeros becomes uniform."""
        totals = self._row_totals(flat)
        if totals.all():
            return flat / totals
        uniform = 1 / np.repeat(self._row_widths, self._row_widths)
        return np.divide(flat, totals, out=uniform, where=totals > 0)
