"""A Gaussian leaf, as its means and standard deviations and as density curves."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.common.numbers import normal, short
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.cpd.gaussian import GaussianCPD, normal_log_density
from bayesmagic.model.notation import reading_text
from bayesmagic.model.regions import Region
from bayesmagic.render.cpds.base import ClassRows, CPDView, LikelihoodLine
from bayesmagic.render.document import Block, Grid, Inline, Note, Picture, Text, muted
from bayesmagic.render.labels import states_text
from bayesmagic.render.plots import Series, plot_svg

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("mean", "sd")
_MOST_CURVES = 12
_MOST_NORMALS = 200  # in one curve: the heaviest


@dataclass(frozen=True, eq=False)
class DensityLine(LikelihoodLine):
    means: Floats  # (classes,)
    deviations: Floats
    borrowed: Mask

    note = "A number's likelihood is its density under the class's normal(mean, standard deviation)."
    zero_hint = "that number is too far from every class's mean: check its units"

    def entry(self, c: int) -> list[Inline]:
        mark = ", sd borrowed" if self.borrowed[c] else ""
        return [*super().entry(c), muted(f" {normal(self.means[c], self.deviations[c])}{mark}")]


class RangeLine(DensityLine):
    note = "A range's likelihood is its probability under the class's normal(mean, standard deviation)."


class GaussianView(CPDView):
    cpd: GaussianCPD

    def grid(self, most_rows: int) -> Grid:
        # More digits than usual where the means are large beside the spread, as years and postcodes are.
        size = float(np.abs(self.cpd.mean).max()) / math.sqrt(self.cpd.variance.min())
        digits = min(int(math.log10(size)) + 3, 15) if size >= 100 else None
        values = self._values()

        def entry(row: tuple[int, ...], column: int) -> Text:
            text = short(values[row][column], digits)
            return [text, muted(" (borrowed)")] if _COLUMNS[column] == "sd" and self._borrowed[row] else text

        return self._grid_of(_COLUMNS, entry, most_rows)

    @property
    def _borrowed(self) -> Mask:
        return np.zeros(self.parent_shape, dtype=bool) if self.cpd.borrowed is None else self.cpd.borrowed

    def full_frame(self) -> pd.DataFrame:
        return self._frame_of(self._values(), _COLUMNS)

    def details(self, most_rows: int) -> list[Block]:
        """The table, and a curve for each of its rows."""
        shape, curves = self.parent_shape, []
        for row in islice(np.ndindex(shape), _MOST_CURVES):
            weights = np.zeros(shape)
            weights[row] = 1
            curves.append((states_text(self.network, self.parents, row), weights))
        return [self.grid(most_rows), *self.density_blocks(curves, math.prod(shape), self.title.text)]

    def likelihood_lines(self, value: Value, rows: ClassRows) -> Iterator[LikelihoodLine]:
        cpd, label = self.cpd, reading_text(self.variable, value) + rows.given
        logs = rows.per_class(cpd.log_likelihood(value, rows.parents))
        means, variances = rows.per_class(cpd.mean[rows.parents]), rows.per_class(cpd.variance[rows.parents])
        borrowed = np.broadcast_to(self._borrowed[rows.parents], rows.classes)
        kind = RangeLine if isinstance(value, Region) else DensityLine
        yield kind(self.v, label, logs, means, np.sqrt(variances), borrowed)

    def density_blocks(self, mixtures: Sequence[tuple[str, Floats]], total: int, title: str) -> list[Block]:
        """A curve for each of the first few mixtures, of `total`: a label, and a weight for each row."""
        drawn = mixtures[:_MOST_CURVES]

        def draw() -> str:
            return plot_svg(
                [self._curve(*mixture) for mixture in drawn], title, self.variable.name, "density"
            )

        blocks: list[Block] = [Picture(draw, f"density curves of {title}")]
        if total > len(drawn):
            blocks.append(Note(f"Only the first {len(drawn)} of {total:,} curves are drawn."))
        return blocks

    def _curve(self, label: str, weights: Floats) -> Series:
        shares = weights.ravel()
        parts = np.argsort(-shares)[: min(np.count_nonzero(shares), _MOST_NORMALS)]
        mean, variance = self.cpd.mean.ravel()[parts, None], self.cpd.variance.ravel()[parts, None]
        # Points follow each normal's own width, so that a narrow peak beside a wide one is not missed.
        x = np.unique(mean + np.sqrt(variance) * np.linspace(-3.6, 3.6, 73 if len(parts) < 20 else 19))
        return Series(label, x, shares[parts] @ np.exp(normal_log_density(x, mean, variance)))

    def _values(self) -> Floats:
        return np.stack([self.cpd.mean, np.sqrt(self.cpd.variance)], axis=-1)
