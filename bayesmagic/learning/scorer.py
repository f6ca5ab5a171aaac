"""Posteriors and likelihoods for rows in memory. A missing cell or an unseen value is summed out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bayesmagic.common.arrays import MISSING, Floats, Mask
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.schema import DataSchema
from bayesmagic.errors import DataError, ImpossibleEvidence
from bayesmagic.inference import Engine, LogFactor
from bayesmagic.learning.likelihood import leaf_log_likelihoods
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.variables import Variable


def encode_rows(backend: MemoryBackend, schema: DataSchema) -> EncodedData:
    data = backend.encode(schema)
    if data.weights is not None and not (data.weights >= 0).all():
        raise DataError("the weight column has a cell that is missing, negative or no number")
    return data


def posteriors_of(engine: Engine, data: EncodedData, target: int) -> Floats:
    """(states, rows), with zeros for an impossible row. The target's own cells are no evidence."""
    data = data.under(engine.model.variables)
    return engine.row_posteriors(target, data.codes, _leaf_factors(engine.model, data))


def unseen_in(model: CoreModel, data: EncodedData) -> dict[str, int]:
    """For each variable, how many cells were summed out because the model does not know their value."""
    return {name: sum(values.values()) for name, values in data.under(model.variables).unseen.items()}


def _leaf_factors(model: CoreModel, data: EncodedData) -> list[LogFactor]:
    return (
        list(leaf_log_likelihoods(model, data.leaves).items()) if isinstance(model, BayesianNetwork) else []
    )


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score its own rows. A `frame` is an eager one, of any library."""

    engine: Engine
    schema: DataSchema

    def encode(self, frame: Any) -> EncodedData:
        return encode_rows(MemoryBackend(nw.from_native(frame, eager_only=True)), self.schema)

    def log_likelihood(self, frame: Any) -> tuple[float, Counter[str]]:
        """Σ weight · log P(row), and each variable's number of unseen cells."""
        model, data = self.engine.model, self.encode(frame)
        logs = self.engine.row_log_probabilities(data.codes, _leaf_factors(model, data))
        if data.weights is not None:
            logs = logs[data.weights > 0] * data.weights[data.weights > 0]
        return float(logs.sum()), Counter(unseen_in(model, data))


@dataclass(frozen=True)
class Predictor(Scorer):
    target: int
    best_only: bool  # each row's most probable state, and not every state's probability

    @property
    def variable(self) -> Variable:
        return self.engine.model.variables[self.target]

    def predict(self, frame: Any, index: pd.Index[Any] | None = None) -> pd.Series[Any] | pd.DataFrame:
        """A Series of states, or a DataFrame of probabilities. Its `attrs` count the unseen cells."""
        model, variable, data = self.engine.model, self.variable, self.encode(frame)
        factors = _leaf_factors(model, data)
        result: pd.Series[Any] | pd.DataFrame
        if self.best_only:
            best = self.engine.row_best_states(self.target, data.codes, factors)
            _refuse_impossible(best == MISSING, index)
            states = pd.Index(variable.states)
            result = pd.Series(states.array.take(best), index, name=variable.name, dtype=states.dtype)
        else:
            posteriors = self.engine.row_posteriors(self.target, data.codes, factors)
            _refuse_impossible(np.asarray(~posteriors.any(axis=0)), index)
            states = pd.Index(variable.states, name=variable.name)
            result = pd.DataFrame(posteriors.T, index, states, copy=False)
        result.attrs["unseen"] = unseen_in(model, data)
        return result


def _refuse_impossible(impossible: Mask, index: pd.Index[Any] | None) -> None:
    rows = np.flatnonzero(impossible)
    if len(rows):
        labels = [str(row) for row in (rows[:5] if index is None else index[rows[:5]])]
        raise ImpossibleEvidence(
            f"the evidence is impossible in {counted(len(rows), 'row')} of the data, "
            f"such as at index {listing(labels)}: the model gives it probability 0",
            hint="learn the model with `smooth laplace`, or leave those rows out",
        )
