"""Posteriors and likelihoods for rows in memory. A missing cell or an unseen value is summed out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask
from bayesmagic.common.caller import warn_caller
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import casefold
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.schema import DataSchema, reads_numbers
from bayesmagic.errors import DataError, ImpossibleEvidence
from bayesmagic.inference import Engine, LogFactor, is_tuned_class, tuned_posteriors
from bayesmagic.learning.likelihood import leaf_log_likelihoods
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.diagram import costs_for
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.utilities import best_guesses
from bayesmagic.model.variables import Variable

_BLOCK_NUMBERS = 1 << 22  # log-likelihoods that are held at once: classes × rows
_Number = TypeVar("_Number", bound=np.generic)


def encode_rows(backend: MemoryBackend, schema: DataSchema) -> EncodedData:
    data = backend.encode(schema)
    if data.weights is not None and not (data.weights >= 0).all():
        raise DataError("the weight column has a cell that is missing, negative or no number")
    return data


def posteriors_of(engine: Engine, data: EncodedData, target: int) -> Floats:
    """(states, rows), with zeros for an impossible row. The target's own cells are no evidence."""
    check_prediction_size(engine.model.sizes[target], data.rows)
    data = data.under(engine.model.variables)
    if is_tuned_class(engine.model, target):
        return tuned_posteriors(engine.model, data.codes, data.numbers, data.texts)
    return _in_blocks(engine.model, data, partial(engine.row_posteriors, target))


def best_states_of(engine: Engine, data: EncodedData, target: int) -> Ints:
    """(rows,): the likeliest or, with costs, the cheapest; MISSING for an impossible row."""
    costs = costs_for(engine.model, target)
    if costs is None and not is_tuned_class(engine.model, target):
        return _in_blocks(engine.model, data, partial(engine.row_best_states, target))
    blocks = np.array_split(
        np.arange(data.rows), 1 + engine.model.sizes[target] * data.rows // _BLOCK_NUMBERS
    )
    return np.concatenate(
        [best_guesses(posteriors_of(engine, data.take(rows), target), costs) for rows in blocks]
    )


def check_prediction_size(states: int, rows: int) -> None:
    check_memory(states * rows, "the table of predictions", "predict fewer rows at once")


def _in_blocks(
    model: CoreModel, data: EncodedData, answer: Callable[[Ints, list[LogFactor]], NDArray[_Number]]
) -> NDArray[_Number]:
    """(…, rows): the `answer` to the rows' codes and leaves, for as many rows at a time as fit in a block."""
    if not isinstance(model, BayesianNetwork):
        numbers_per_row = max(model.sizes)
    else:
        scopes = {model.parents[v] for v in data.leaves}
        numbers_per_row = sum(math.prod(model.sizes[parent] for parent in scope) for scope in scopes)

    def answer_to(rows: EncodedData) -> NDArray[_Number]:
        leaves = leaf_log_likelihoods(model, rows.leaves) if isinstance(model, BayesianNetwork) else {}
        return answer(rows.codes, list(leaves.items()))

    if numbers_per_row * data.rows <= _BLOCK_NUMBERS:
        return answer_to(data)
    step = max(_BLOCK_NUMBERS // numbers_per_row, 1)
    for start in range(0, data.rows, step):
        block = answer_to(data.take(np.arange(start, min(start + step, data.rows))))
        if not start:
            result = np.empty((*block.shape[:-1], data.rows), block.dtype)
        result[..., start : start + step] = block
    return result


def unseen_in(model: CoreModel, data: EncodedData) -> dict[str, int]:
    """For each variable, how many cells were summed out because the model does not know their value."""
    return {name: sum(values.values()) for name, values in data.under(model.variables).unseen.items()}


@dataclass(frozen=True)
class UnseenCells:
    """What meant nothing to the model in some rows, by variable. Those of a table's parts add up."""

    rows: int = 0
    cells: Counter[str] = field(default_factory=Counter)  # unknown values, and texts with no known word
    gaps: Counter[str] = field(default_factory=Counter)  # the missing cells of those same variables
    numeric: frozenset[str] = frozenset()  # those of them that are read as numbers

    @classmethod
    def of(cls, model: CoreModel, data: EncodedData) -> Self:
        if not data.unseen and not data.texts and data.variables == model.variables:
            return cls(data.rows)
        cells, gaps = Counter(unseen_in(model, data)), Counter[str]()
        for name, count in cells.items():
            v = model.index(name)
            unread = data.codes[v] == MISSING if model.variables[v].discrete else np.isnan(data.numbers[v])
            gaps[name] = int(unread.sum()) - count
        for v, texts in data.texts.items():
            words = model.cpds[v] if isinstance(model, BayesianNetwork) else None
            assert isinstance(words, BagOfWordsCPD)
            known = texts.matrix @ (texts.places_in(words.position) != MISSING)
            if known.all():
                continue
            has_words = np.diff(texts.matrix.indptr) > 0
            if count := int((has_words & (known == 0)).sum()):
                cells[model.names[v]], gaps[model.names[v]] = count, int((~has_words).sum())
        numeric = frozenset(name for name in cells if reads_numbers(model.variables[model.index(name)]))
        return cls(data.rows, cells, gaps, numeric)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.rows + other.rows,
            self.cells + other.cells,
            self.gaps + other.gaps,
            self.numeric | other.numeric,
        )

    @property
    def to_warn_of(self) -> dict[str, int]:
        """A few new states are normal. Most of a column, or any word among numbers, is another spelling."""
        return {
            name: count
            for name, count in self.cells.items()
            if name in self.numeric or 2 * count > self.rows - self.gaps[name]
        }


class UnseenValues(UserWarning):
    """Cells or columns that mean nothing to the model were summed out."""


def warn_of_unseen(unseen: Mapping[str, int], warn: Callable[..., None] = warn_caller) -> None:
    if unseen:
        where = listing(
            [f"{counted(count, 'cell')} of {name}" for name, count in unseen.items()], last=" and "
        )
        warn(f"values that the model does not know were summed out: {where}", UnseenValues)


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score its own rows. A `frame` is an eager one, of any library."""

    engine: Engine
    schema: DataSchema

    def encode(self, frame: Any) -> EncodedData:
        rows = (
            frame
            if isinstance(frame, pd.DataFrame | nw.DataFrame)
            else nw.from_native(frame, eager_only=True)
        )
        return encode_rows(MemoryBackend(rows), self.schema)

    def log_likelihood(self, frame: Any) -> tuple[float, Counter[str]]:
        """Σ weight · log P(row), and each variable's number of unseen cells."""
        model, data = self.engine.model, self.encode(frame)
        logs = _in_blocks(model, data, self.engine.row_log_probabilities)
        if data.weights is not None:
            logs = logs[data.weights > 0] * data.weights[data.weights > 0]
        return float(logs.sum()), UnseenCells.of(model, data).cells


@dataclass(frozen=True)
class Predictor(Scorer):
    target: int
    states: pd.Index[str]  # the columns of a table of probabilities
    labels: pd.Index[Any] | None  # what to return for a row's most probable state; None for probabilities

    @property
    def variable(self) -> Variable:
        return self.engine.model.variables[self.target]

    def predict(
        self, frame: Any, index: pd.Index[Any] | None = None
    ) -> tuple[pd.Series[Any] | pd.DataFrame, UnseenCells]:
        """A Series of labels, or a DataFrame of probabilities."""
        model, variable, data = self.engine.model, self.variable, self.encode(frame)
        result: pd.Series[Any] | pd.DataFrame
        if (labels := self.labels) is not None:
            best = best_states_of(self.engine, data, self.target)
            _refuse_impossible(self.engine.model, best == MISSING, index)
            result = pd.Series(labels.array.take(best), index, labels.dtype, variable.name, copy=False)
        else:
            posteriors = posteriors_of(self.engine, data, self.target)
            _refuse_impossible(self.engine.model, np.asarray(~posteriors.any(axis=0)), index)
            result = pd.DataFrame(posteriors.T, index, self.states.copy(), copy=False)
        return result, UnseenCells.of(model, data)


def added_names(names: Sequence[str], target: str, taken: Iterable[str]) -> list[str]:
    """For the columns of a prediction. If one is `taken`, all get the target's name in front."""
    folded = set(map(casefold, taken))
    while not folded.isdisjoint(map(casefold, names)):
        names = [f"{target}_{name}" for name in names]
    return list(names)


def _refuse_impossible(model: CoreModel, impossible: Mask, index: pd.Index[Any] | None) -> None:
    if impossible.any():
        rows = np.flatnonzero(impossible)
        labels = [str(row) for row in (rows[:5] if index is None else index[rows[:5]])]
        advice = (
            "learn it with `smooth laplace`" if model.has_zero_counts() else "check the zeros in its tables"
        )
        raise ImpossibleEvidence(
            f"the evidence is impossible in {counted(len(rows), 'row')} of the data, "
            f"such as at index {listing(labels)}: the model gives it probability 0",
            hint=f"{advice}, or leave those rows out",
        )
