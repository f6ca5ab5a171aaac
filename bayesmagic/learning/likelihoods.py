"""What Gaussian and text leaves say about their parents, for many rows at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.data.documents import Documents
from bayesmagic.data.encoded import EncodedData
from bayesmagic.inference import LogFactor
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork

_BLOCK = 1 << 17  # numbers that stay in the processor's cache
_NEAR = 1e4  # squared standard deviations from the centre, within which expanding the square is safe
_FARTHEST = 1e150  # standard deviations: its square is still a float


def leaf_factors(network: BayesianNetwork, table: EncodedData) -> list[LogFactor]:
    """One factor for each set of parents."""
    gaussians: dict[tuple[int, ...], list[tuple[GaussianCPD, Floats]]] = {}
    parts: list[LogFactor] = []
    for v, leaf in enumerate(network.cpds):
        if isinstance(leaf, GaussianCPD) and v in table.numbers:
            gaussians.setdefault(network.parents[v], []).append((leaf, table.numbers[v]))
        elif isinstance(leaf, BagOfWordsCPD) and v in table.texts:
            parts.append((network.parents[v], text_logs(leaf, table.texts[v])))
    parts += [(scope, gaussian_logs(leaves, table.rows)) for scope, leaves in gaussians.items()]
    factors: dict[tuple[int, ...], Floats] = {}
    for scope, logs in parts:
        factors[scope] = factors[scope] + logs if scope in factors else logs
    return [
        (scope, logs.reshape(*(network.sizes[p] for p in scope), table.rows))
        for scope, logs in factors.items()
    ]


def gaussian_logs(leaves: Sequence[tuple[GaussianCPD, Floats]], rows: int) -> Floats:
    """(parents' cells, rows). A log density is a quadratic, so a block of rows is two matrix products."""
    mean = np.array([leaf.mean.ravel() for leaf, _ in leaves]).T  # (cells, leaves)
    variance = np.array([leaf.variance.ravel() for leaf, _ in leaves]).T
    columns = [column for _, column in leaves]
    centre = mean.mean(axis=0)
    distance = (mean - centre) ** 2 / variance
    near = np.flatnonzero((distance < _NEAR).all(axis=0))
    logs = np.zeros((len(mean), rows))
    if len(near):
        square, line = -0.5 / variance[:, near], ((mean - centre) / variance)[:, near]
        constant = -0.5 * (distance + np.log(2 * np.pi * variance))[:, near]
        step = max(_BLOCK // len(near), 2048)
        space = np.empty((len(near), min(step, rows)))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, rows, step):
                out = logs[:, start : start + step]
                block = space[:, : out.shape[1]]
                for i, shifted in zip(near, block, strict=True):
                    np.subtract(columns[i][start : start + step], centre[i], out=shifted)
                linear = line @ block
                if np.isnan(linear).any():
                    gaps = np.isnan(block)
                    block[gaps] = 0
                    linear = line @ block + constant @ (~gaps).astype(float)
                else:
                    linear += constant.sum(axis=1, keepdims=True)
                np.add(linear, square @ np.square(block, out=block), out=out)
        if not np.isfinite(logs).all():  # a reading so wild that its square overflowed
            near, logs = near[:0], np.zeros(logs.shape)
    for i in np.delete(np.arange(len(leaves)), near):
        with np.errstate(over="ignore"):
            far = np.minimum(np.abs(columns[i] - mean[:, i, None]) / np.sqrt(variance[:, i, None]), _FARTHEST)
        logs -= 0.5 * np.nan_to_num(far**2 + np.log(2 * np.pi * variance[:, i, None]))
    return logs


def text_logs(words: BagOfWordsCPD, documents: Documents) -> Floats:
    """(parents' cells, rows). Unknown words are skipped, and a missing text says nothing."""
    chances = words.values.reshape(words.totals.size, len(words.vocabulary)).T  # (words, cells)
    places = documents.places_in(words.position)
    matrix = documents.counts(words.documents is not None)

    def total(each: Floats) -> Floats:
        """The sum, over the words of each text, of a number for each word and cell."""
        return np.asarray(matrix @ np.vstack([each, np.zeros(each.shape[1])])[places])

    with np.errstate(divide="ignore"):
        logs = np.log(chances)
    if words.documents is None:
        return np.ascontiguousarray(total(logs).T)
    # Start from every word being absent. A word that always comes rules its cell out unless it is there.
    certain = chances >= 1
    absent = np.log1p(-np.where(certain, 0, chances))
    result = total(logs - absent) + absent.sum(axis=0)
    if certain.any():
        result[total(certain.astype(float)) < certain.sum(axis=0)] = -np.inf
    return np.ascontiguousarray(np.where(documents.present[:, None], result, 0).T)
