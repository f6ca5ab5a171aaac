"""Version 1 of the JSON format: variables, their tables, and what counting kept of the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import MAX_AXES
from bayesmagic.formats.schema import (
    AMOUNTS,
    FRACTION,
    NUMBER,
    NUMBERS,
    TEXT,
    Codec,
    fields,
    list_of,
    one_of,
    record,
    require,
)
from bayesmagic.model.cpd.base import CPD, DiscreteCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.statistics import Moments, SufficientStatistics, WordCounts
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.variables import Variable

TEXTS = list_of(TEXT)
FRACTIONS = list_of(FRACTION)

_ORIGIN = {"origin": one_of("written", "counted", "fitted", "file")}
_TABLES = {
    "discrete": fields(
        {**_ORIGIN, "probabilities": AMOUNTS},
        {"fractions": FRACTIONS, "counts": AMOUNTS, "smoothing": FRACTIONS, "formula": TEXT},
    ),
    "gaussian": fields({**_ORIGIN, "means": NUMBERS, "variances": AMOUNTS}, {}),
    "text": fields({**_ORIGIN, "words": TEXTS, "counts": AMOUNTS, "smoothing": FRACTION}, {"texts": AMOUNTS}),
}
# Counts and words that are the same as the table's are left out.
_TALLIES = {
    "discrete": fields({}, {"counts": AMOUNTS}),
    "gaussian": fields({"readings": AMOUNTS, "means": NUMBERS, "squared_distances": AMOUNTS}, {}),
    "text": fields({"texts": AMOUNTS}, {"words": TEXTS, "counts": AMOUNTS}),
}
_DOMAINS = {"discrete": "discrete", "gaussian": "continuous", "text": "text"}
_TYPES = {domain: name for name, domain in _DOMAINS.items()}
_VARIABLE = record(
    Variable,
    name=TEXT,
    type=("domain", Codec(_TYPES.get, lambda value, path: _DOMAINS[one_of(*_DOMAINS).load(value, path)])),
    states=TEXTS,
    bin_edges=("edges", list_of(NUMBER)),
)


def _load_variable(value: Any, path: str) -> Variable:
    variable: Variable = _VARIABLE.load(value, path)
    states, edges = variable.states, variable.edges
    require(bool(states) == variable.discrete, path, "must have states if, and only if, it is discrete")
    require(len(set(states)) == len(states), f"{path}.states", "repeats a state")
    if edges is not None:
        rising = all(low < high for low, high in pairwise(edges))
        require(
            rising and len(edges) + 1 == len(states),
            f"{path}.bin_edges",
            "must rise, one between each two states",
        )
    return variable


VARIABLE = Codec(_VARIABLE.dump, _load_variable)


class _Arrays:
    """Gives the flat lists of one JSON object the axes of a variable's parents."""

    def __init__(self, codec: Codec, value: Any, parents: Sequence[Variable], path: str) -> None:
        require(all(parent.discrete for parent in parents), path, "must have only discrete parents")
        require(len(parents) < MAX_AXES, path, "has too many parents")
        self.found: dict[str, Any] = codec.load(value, path)
        self.axes = tuple(len(parent.states) for parent in parents)
        self.path = path

    def __call__(self, key: str, *last: int) -> Any:
        if key not in self.found:
            return None
        flat, shape = np.asarray(self.found[key]), (*self.axes, *last)
        needed = math.prod(shape)
        require(len(flat) == needed, f"{self.path}.{key}", f"has {len(flat):,} entries, and needs {needed:,}")
        return flat.reshape(shape)


def dump_table(table: CPD, formula: str | None) -> Any:
    found: dict[str, Any] = {"origin": table.origin}
    if isinstance(table, GaussianCPD):
        return _TABLES["gaussian"].dump(found | {"means": table.mean, "variances": table.variance})
    if not isinstance(table, BagOfWordsCPD):
        assert isinstance(table, DiscreteCPD)
        table = TabularCPD.of(table)
    found |= {"counts": table.counts, "smoothing": table.pseudocounts}
    if isinstance(table, BagOfWordsCPD):
        return _TABLES["text"].dump(found | {"words": table.vocabulary, "texts": table.documents})
    return _TABLES["discrete"].dump(
        found
        | {
            "probabilities": table.values,
            "fractions": None if table.written is None else table.written.ravel(),
            "smoothing": table.pseudocounts or None,
            "formula": formula,
        }
    )


def load_table(value: Any, variable: Variable, parents: Sequence[Variable], path: str) -> CPD:
    array = _Arrays(_TABLES[variable.adjective], value, parents, path)
    found, size = array.found, len(variable.states)
    if variable.domain == "continuous":
        require(found["variances"].all(), f"{path}.variances", "must all be more than 0")
        return GaussianCPD(array("means"), array("variances"), found["origin"])
    if variable.domain == "text":
        words = found["words"]
        require(len(set(words)) == len(words), f"{path}.words", "repeats a word")
        counts, texts = array("counts", len(words)), array("texts")
        fit = texts is None or (counts <= texts[..., None] * (1 + 1e-9)).all()
        require(fit, f"{path}.counts", "has a word in more texts than there are")
        return BagOfWordsCPD(words, counts, texts, found["smoothing"], found["origin"])
    values, written, counts = (array(key, size) for key in ("probabilities", "fractions", "counts"))
    pseudocounts: tuple[Fraction, ...] = found.get("smoothing", ())
    require(
        np.allclose(values.sum(axis=-1), 1, 0, 1e-6),
        f"{path}.probabilities",
        "has a row that does not sum to 1",
    )
    require(
        counts is None or len(pseudocounts) == size, f"{path}.smoothing", "needs a fraction for each state"
    )
    require("\n" not in found.get("formula", ""), f"{path}.formula", "must be one line")
    # The working shows the fractions and the counts, so an edit must not leave them behind.
    if written is not None:
        require(
            np.allclose(written.astype(float), values, 0, 1e-6),
            f"{path}.fractions",
            "are not the probabilities",
        )
    if counts is not None and found["origin"] == "counted":
        counted = TabularCPD.from_counts(counts, pseudocounts).values
        require(np.allclose(counted, values, 0, 1e-6), f"{path}.counts", "do not give the probabilities")
    return TabularCPD(values, found["origin"], written, counts, pseudocounts, found.get("formula"))


def dump_tally(tally: SufficientStatistics, table: CPD) -> Any:
    if isinstance(tally, Moments):
        moments = {"readings": tally.weight, "means": tally.mean, "squared_distances": tally.squares}
        return _TALLIES["gaussian"].dump(moments)
    if isinstance(tally, WordCounts):
        found: dict[str, Any] = {"texts": tally.documents}
        words = table if isinstance(table, BagOfWordsCPD) else None
        if not (
            words and words.vocabulary == tally.vocabulary and np.array_equal(words.counts, tally.counts)
        ):
            found |= {"words": tally.vocabulary, "counts": tally.counts}
        return _TALLIES["text"].dump(found)
    same = isinstance(table, TabularCPD) and table.counts is not None and np.array_equal(table.counts, tally)
    return _TALLIES["discrete"].dump({} if same else {"counts": tally})


def load_tally(
    value: Any, variable: Variable, parents: Sequence[Variable], table: CPD, path: str
) -> SufficientStatistics:
    array = _Arrays(_TALLIES[variable.adjective], value, parents, path)
    if isinstance(table, GaussianCPD):
        return Moments(array("readings"), array("means"), array("squared_distances"))
    words = array.found.get("words", table.vocabulary if isinstance(table, BagOfWordsCPD) else ())
    counts: Floats | None = array("counts", len(variable.states) or len(words))
    if counts is None and "words" not in array.found:
        counts = table.counts if isinstance(table, TabularCPD | BagOfWordsCPD) else None
    require(counts is not None, f"{path}.counts", "is missing")
    return (
        WordCounts(words, np.asarray(counts), array("texts"))
        if isinstance(table, BagOfWordsCPD)
        else np.asarray(counts)
    )


def load_codes(found: dict[str, Any], variables: Sequence[Variable], lowest: int, path: str) -> Ints:
    """(variables, rows), from a list of state numbers for each variable. A missing cell is -1."""
    columns, rows = found["states"], len(found["weights"])
    require(len(columns) == len(variables), f"{path}.states", "needs a list for each variable")
    for v, (column, variable) in enumerate(zip(columns, variables, strict=True)):
        known = (column >= lowest) & (column < len(variable.states)) & (column == np.round(column))
        require(
            len(column) == rows and known.all(),
            f"{path}.states[{v}]",
            "needs a state's number for each weight",
        )
    return np.array(columns, dtype=np.int32).reshape(len(variables), rows)
