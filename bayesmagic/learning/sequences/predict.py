"""Predictions and likelihoods for a table whose rows are steps. Each is answered from its whole sequence."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesmagic.common.arrays import Floats, first_best
from bayesmagic.data.readers import open_source
from bayesmagic.inference import MarkovChain
from bayesmagic.learning.columns.matching import schema_for
from bayesmagic.learning.labels import labels_of
from bayesmagic.learning.predict import target_of
from bayesmagic.learning.scorer import UnseenCells, warn_of_unseen
from bayesmagic.learning.sequences.rows import SequenceRows, as_sequences, loaded
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import BayesianNetwork


def predict_proba(network: DynamicNetwork, data: object, target: str | None) -> pd.DataFrame:
    process, index, chances = _smoothed(network, data, target)
    states = pd.Index(network.processes.variables[process].states, name=network.processes.names[process])
    return pd.DataFrame(chances.T, index, states, copy=False)


def predict(network: DynamicNetwork, data: object, target: str | None) -> pd.Series[Any]:
    """The likeliest state of each step on its own, which need not make the likeliest path."""
    process, index, chances = _smoothed(network, data, target)
    labels = labels_of(_columns(network), process)
    return pd.Series(labels.take(first_best(chances)), index, name=network.processes.names[process])


def log_likelihood(network: DynamicNetwork, data: object) -> float:
    rows, _ = _read(network, data, None)
    return MarkovChain(network).trellis(rows.table(network)).log_likelihood()


def _columns(network: DynamicNetwork) -> BayesianNetwork:
    """The processes, which read a table as the training table was read."""
    return replace(network.processes, learned=network.learned)


def _read(
    network: DynamicNetwork, data: object, target: int | None
) -> tuple[SequenceRows, pd.Index[Any] | None]:
    columns = _columns(network)
    # An empty row is a step with no readings, unless each step must name its sequence.
    name = None if target is None or network.sequence else columns.names[target]
    source = open_source(data, (), columns.names, name, empty_rows=network.sequence is None)
    schema = replace(schema_for(columns, source, without=target), target=None)
    backend = loaded(source)
    source.check_numbers(schema.numeric)
    encoded = backend.encode(schema)
    warn_of_unseen(UnseenCells.of(columns, encoded).to_warn_of)
    native = backend.frame.to_native() if source.frame is not None else None
    index = native.index if isinstance(native, pd.DataFrame) else None
    ignored = network.learned.spec.ignore if network.learned else ()
    return as_sequences(encoded, backend, network.sequence, None, ignored), index


def _smoothed(
    network: DynamicNetwork, data: object, target: str | None
) -> tuple[int, pd.Index[Any] | None, Floats]:
    """The process, the table's index, and (states, rows). The target's own cells are no evidence."""
    processes = network.processes
    hidden = [p for p in processes.discrete if p not in network.sensors]
    process = target_of(
        processes, target and target.removesuffix("[t]"), hidden[0] if len(hidden) == 1 else None
    )
    rows, index = _read(network, data, process)
    table = rows.table(network)
    trellis = MarkovChain(network).trellis(table)
    chances = trellis.marginals(process, trellis.beliefs(trellis))
    if network.first == 0:
        chances = chances.compress(table.steps > 0, axis=1)
    if rows.order is not None:
        chances = chances.take(np.argsort(rows.order), axis=1)
    return process, index, chances
