"""The words that speak most for one class."""

from __future__ import annotations

import numpy as np

from bayesmagic.model.cpd.text import BagOfWordsCPD


def telling_words(table: BagOfWordsCPD, row: tuple[int, ...], most: int) -> list[tuple[int, float]]:
    """(word, how many times likelier it is in this row than in the others on average), best first.

    With one row there is nothing to compare, so these are its commonest words, each at 1.
    """
    own = table.values[row]
    rows = table.totals.size
    factors = np.ones(len(own))
    if rows > 1:
        others = np.delete(table.values.reshape(rows, -1), np.ravel_multi_index(row, table.totals.shape), 0)
        rest = others.mean(axis=0)
        factors = np.divide(own, rest, out=np.where(own > 0, np.inf, 0.0), where=rest > 0)
    fit = np.flatnonzero((table.counts[row] > 0) & ((factors > 1) | (rows == 1)))
    order = np.lexsort((-own[fit], -np.round(np.log(factors[fit]), 9)))
    return [(int(i), float(factors[i])) for i in fit[order[:most]]]
