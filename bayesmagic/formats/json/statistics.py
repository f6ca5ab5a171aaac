"""In JSON, what counting kept of the data, which `update` adds to."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.formats.json.codec import (
    NON_NEGATIVE,
    NUMBERS,
    TEXTS,
    Fields,
    InvalidJson,
    Json,
    fields,
    require,
)
from bayesmagic.formats.json.variables import SavedFamily
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian.statistics import Moments
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.cpd.text.statistics import WordCounts
from bayesmagic.model.variables import Variable

# Counts and words that are the same as the CPD's own are left out.
_COUNTS = fields({}, {"counts": NON_NEGATIVE})
_MOMENTS = fields(
    {"readings": NON_NEGATIVE, "means": NUMBERS, "squared_distances": NON_NEGATIVE},
    {"squared_weights": NON_NEGATIVE},
)
_WORD_COUNTS = fields({"texts": NON_NEGATIVE}, {"words": TEXTS, "counts": NON_NEGATIVE})


def dump_statistics(statistics: SufficientStatistics, cpd: CPD) -> Json:
    if isinstance(statistics, Moments):
        moments = {
            "readings": statistics.weight,
            "means": statistics.mean,
            "squared_distances": statistics.squares,
        }
        if not np.array_equal(statistics.weight_squares, statistics.weight):
            moments["squared_weights"] = statistics.weight_squares
        return _MOMENTS.dump(moments)
    if isinstance(statistics, WordCounts):
        saved: Fields = {"texts": statistics.documents}
        if not _has_these_words(cpd, statistics):
            saved |= {"words": statistics.vocabulary, "counts": statistics.counts}
        return _WORD_COUNTS.dump(saved)
    assert isinstance(statistics, StateCounts)
    own, counts = _own_counts(cpd), statistics.counts
    return _COUNTS.dump({} if own is not None and np.array_equal(own, counts) else {"counts": counts})


def load_statistics(value: Json, family: SavedFamily, cpd: CPD, path: str) -> SufficientStatistics:
    if family.variable.domain == "continuous":
        saved = _MOMENTS.load(value, path)
        keys = (
            "readings",
            "means",
            "squared_distances",
            "squared_weights" if "squared_weights" in saved else "readings",
        )
        return Moments(*(family.array(saved, key, path) for key in keys))
    if isinstance(cpd, BagOfWordsCPD):
        saved = _WORD_COUNTS.load(value, path)
        words = saved.get("words", cpd.vocabulary)
        counts = _counts(saved, family, len(words), None if "words" in saved else cpd.counts, path)
        return WordCounts(words, counts, family.array(saved, "texts", path), cpd.presence)
    saved = _COUNTS.load(value, path)
    return StateCounts(_counts(saved, family, len(family.variable.states), _own_counts(cpd), path))


def _has_these_words(cpd: CPD, words: WordCounts) -> bool:
    return (
        isinstance(cpd, BagOfWordsCPD)
        and cpd.vocabulary == words.vocabulary
        and np.array_equal(cpd.counts, words.counts)
    )


def _own_counts(cpd: CPD) -> Floats | None:
    return cpd.counts if isinstance(cpd, TabularCPD) else None


def _counts(saved: Fields, family: SavedFamily, size: int, otherwise: Floats | None, path: str) -> Floats:
    if "counts" in saved:
        return family.array(saved, "counts", path, size)
    if otherwise is None:
        raise InvalidJson(f"{path}.counts", "is missing")
    return otherwise


def load_codes(rows: Fields, variables: Sequence[Variable], lowest: int, path: str) -> Ints:
    """(variables, rows), from a list of state numbers for each variable. A missing cell is -1."""
    columns, count = rows["states"], len(rows["weights"])
    require(len(columns) == len(variables), f"{path}.states", "needs a list for each variable")
    for v, (column, variable) in enumerate(zip(columns, variables, strict=True)):
        known = (column >= lowest) & (column < len(variable.states)) & (column == np.round(column))
        require(
            len(column) == count and known.all(),
            f"{path}.states[{v}]",
            "needs a state's number for each weight",
        )
    return np.array(columns, dtype=np.int32).reshape(len(variables), count)
