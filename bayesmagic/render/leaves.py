"""Gaussian leaves as density curves, and text leaves by their most telling words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import counted
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.continuous import Mixture
from bayesmagic.questions.telling import telling_words
from bayesmagic.render import plots
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Beside,
    Block,
    Cell,
    Grid,
    Heading,
    Note,
    Picture,
    abridged,
    muted,
    strong,
)
from bayesmagic.render.tables import states_text, table_title

_MOST_CURVES = 12
_MOST_PARTS = 200  # normals in one curve: the heaviest
_WORDS = 15


def density_blocks(network: BayesianNetwork, v: int, table: GaussianCPD) -> list[Block]:
    """A curve for each row of the table."""
    curves = []
    for row in islice(np.ndindex(table.mean.shape), _MOST_CURVES):
        weights = np.zeros(table.mean.shape)
        weights[row] = 1
        curves.append((states_text(network, network.parents[v], row), weights))
    return _curves(table, curves, table.mean.size, table_title(network, v), network.names[v])


def mixture_blocks(answer: Mixture) -> list[Block]:
    network, each = answer.model, answer.given.each
    rows: list[list[Cell]] = []
    for case, weights in islice(answer.cases.items(), MOST_ROWS):
        moments = [muted("impossible")] if weights is None else map(number, answer.moments(weights))
        rows.append([*(network.variables[v].states[s] for v, s in zip(each, case, strict=True)), *moments])
    curves = [(states_text(network, each, case), w) for case, w in answer.cases.items() if w is not None]
    return [
        Heading(abridged(answer.text)),
        Grid([*(network.names[v] for v in each), "mean", "sd"], rows, total=len(answer.cases)),
        *_curves(
            answer.table, curves[:_MOST_CURVES], len(curves), answer.text, network.names[answer.variable]
        ),
    ]


def _curves(
    table: GaussianCPD, curves: Sequence[tuple[str, Floats]], total: int, title: str, name: str
) -> list[Block]:
    means, spreads = table.mean.ravel(), np.sqrt(table.variance).ravel()

    def line(label: str, weights: Floats) -> plots.Series:
        shares = weights.ravel()
        parts = np.argsort(-shares)[: min(np.count_nonzero(shares), _MOST_PARTS)]
        mean, spread = means[parts, None], spreads[parts, None]
        # Points follow each normal's own width, so that a narrow peak beside a wide one is not missed.
        x = np.unique(mean + spread * np.linspace(-3.6, 3.6, 73 if len(parts) < 20 else 19))
        heights = np.exp(-0.5 * ((x - mean) / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
        return plots.Series(label, x, shares[parts] @ heights)

    def draw() -> str:
        return plots.plot_svg([line(*curve) for curve in curves], title, name, "density")

    notes = [Note(f"Only the first {len(curves)} of {total:,} curves are drawn.")] * (total > len(curves))
    return [Picture(draw, f"density curves of {title}"), *notes]


def words_blocks(network: BayesianNetwork, v: int, table: BagOfWordsCPD) -> list[Block]:
    """For each class, the words that are likeliest there compared with elsewhere."""
    grids = []
    for row in islice(np.ndindex(table.totals.shape), MOST_COLUMNS):
        rows: list[list[Cell]] = [
            [
                strong(table.vocabulary[i]),
                short(table.counts[row][i]),
                number(table.values[row][i]),
                "only here" if factor == np.inf else f"{short(factor, 3)}×",
            ]
            for i, factor in telling_words(table, row, _WORDS)
        ]
        title = strong(states_text(network, network.parents[v], row))
        grids.append(Grid(["word", "count", "probability", "likelier"], rows, title=title))
    left = table.totals.size - len(grids)
    what = "texts that hold the word" if table.documents is not None else "occurrences"
    return [
        Heading(f"The most telling of the {counted(len(table.vocabulary), 'word')} in {network.names[v]}"),
        Beside(grids),
        *[Note(f"… and {counted(left, 'more class', 'more classes')}")] * bool(left),
        Note(f"Counts are of {what}. “Likelier” is against the mean of the other classes."),
    ]
