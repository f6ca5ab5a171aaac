"""Predictions and likelihoods for whole tables, from any source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import narwhals as nw
import pandas as pd

from bayesmagic.common.caller import warn_caller
from bayesmagic.common.names import Lookup
from bayesmagic.common.wording import listing, nearest
from bayesmagic.data.backends import in_memory
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.readers.frames import as_pandas
from bayesmagic.data.schema import DataSchema
from bayesmagic.data.source import Source
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.learning import distributed
from bayesmagic.learning.columns.amounts import amounts_among_plain
from bayesmagic.learning.columns.matching import open_for, schema_for
from bayesmagic.learning.labels import labels_of
from bayesmagic.learning.scorer import (
    Predictor,
    Scorer,
    UnseenCells,
    UnseenValues,
    check_prediction_size,
    encode_rows,
    warn_of_unseen,
)
from bayesmagic.model.network import BayesianNetwork, CoreModel

_Output: TypeAlias = Literal["labels", "codes", "probabilities"]


class _Match(NamedTuple):
    """How a table with this header is read, to predict this target."""

    header: tuple[str, ...]
    target: int
    schema: DataSchema
    warning: str | None
    states: pd.Index[str]
    labels: pd.Index[Any]

    def predictor(self, engine: Engine, output: _Output) -> Predictor:
        if self.warning:
            warn_caller(self.warning, UnseenValues)
        labels = pd.RangeIndex(len(self.states)) if output == "codes" else self.labels
        return Predictor(
            engine, self.schema, self.target, self.states, None if output == "probabilities" else labels
        )


# Each engine's latest: rows that come one at a time have one header, and take less work than matching it.
_matches: WeakKeyDictionary[Engine, _Match] = WeakKeyDictionary()


def predict(engine: Engine, data: object, target: str | None = None, as_codes: bool = False) -> Any:
    """The most probable state of each row: a Series, or for Dask and Spark a lazy frame of that library.

    `as_codes` gives each state's position in place of its label.
    """
    return _predictions(engine, data, target, "codes" if as_codes else "labels")


def predict_proba(engine: Engine, data: object, target: str | None = None) -> Any:
    """As `predict`, with a column for each state."""
    return _predictions(engine, data, target, "probabilities")


def log_likelihood(engine: Engine, data: object) -> float:
    """Σ weight · log P(row), in natural logarithms: −∞ if a row is impossible."""
    source = open_for(engine.model, data)
    schema = schema_for(engine.model, source, weighted=True)
    scorer = Scorer(_engine_for(engine, source), schema)
    if warning := _warning_of_absent(engine.model, source, schema, None):
        warn_caller(warning, UnseenValues)
    if distributed.is_distributed(source):
        parts = distributed.log_likelihoods(scorer, source)
    else:
        parts = [scorer.log_likelihood(frame) for frame in _frames(source, schema)]
    warn_of_unseen(sum((unseen for _, unseen in parts), Counter[str]()))
    return sum((total for total, _ in parts), 0.0)


def encode(model: CoreModel, data: object) -> EncodedData:
    """A whole table in memory, in the model's terms."""
    source = open_for(model, data)
    schema = schema_for(model, source, weighted=True)
    backend = in_memory(source, schema.needed)
    source.check_numbers(schema.numeric)
    return encode_rows(backend, schema)


def predictor_for(
    engine: Engine, source: Source, target: int, output: _Output = "probabilities"
) -> Predictor:
    model, match = engine.model, _earlier_match(engine, source.names, target)
    if match is None or amounts_among_plain(source, _plain_numbers(match.schema)):
        schema = schema_for(model, source, without=target)
        warning = _warning_of_absent(model, source, schema, target)
        states = pd.Index(model.variables[target].states, name=model.names[target])
        match = _Match(source.names, target, schema, warning, states, labels_of(model, target))
        has_tables = not isinstance(model, BayesianNetwork) or not model.bare
        # How a date is read depends on the cells, and so does an amount that training did not have.
        as_trained = len(schema.rules.amounts) == sum(
            bool(column and one.amounts) for one, column in zip(model.variables, schema.columns, strict=True)
        )
        if has_tables and as_trained and not any(variable.date_part for variable in model.variables):
            _matches[engine] = match
    return match.predictor(_engine_for(engine, source), output)


def _plain_numbers(schema: DataSchema) -> list[str]:
    return [column for column in schema.numeric if column and column not in schema.rules.amounts]


def _earlier_match(engine: Engine, header: Sequence[object], target: int) -> _Match | None:
    match = _matches.get(engine)
    return match if match and match.target == target and match.header == tuple(header) else None


def _predictions(engine: Engine, data: object, name: str | None, output: _Output) -> Any:
    target = target_of(engine.model, name, engine.model.class_variable)
    if isinstance(data, pd.DataFrame | dict):
        header = list(data) if isinstance(data, dict) else data.columns.tolist()
        if match := _earlier_match(engine, header, target):
            rows = as_pandas(data) if isinstance(data, dict) else data
            result, unseen = _joined(match.predictor(engine, output), [rows], rows.index)
            if not unseen.numeric:  # words among numbers may be amounts, and need a closer look
                warn_of_unseen(unseen.to_warn_of)
                return result
    source = open_for(engine.model, data, engine.model.names[target])
    predictor = predictor_for(engine, source, target, output)
    if distributed.is_distributed(source):
        return distributed.lazy_predictions(predictor, source)
    native = None if source.frame is None else source.frame.to_native()
    index = native.index if isinstance(native, pd.DataFrame) else None
    result, unseen = _joined(predictor, _frames(source, predictor.schema), index)
    warn_of_unseen(unseen.to_warn_of)
    return result


def _joined(
    predictor: Predictor, frames: Iterable[Sized], index: pd.Index[Any] | None
) -> tuple[Any, UnseenCells]:
    """The predictions for these parts of a table, as one Series or DataFrame, and what they passed over."""
    # All are Series or all are DataFrames, which pandas' annotations cannot be told.
    parts: list[Any] = []
    unseen = UnseenCells()
    for frame in frames:
        if predictor.labels is None:
            check_prediction_size(len(predictor.states), unseen.rows + len(frame))
        part, its_unseen = predictor.predict(frame, index)
        unseen = unseen + its_unseen if parts else its_unseen
        parts.append(part)
    result = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    result.attrs["unseen"] = dict(unseen.cells)
    return result, unseen


def target_of(model: CoreModel, name: str | None, default: int | None) -> int:
    """The variable to predict: the one that is named, or else the `default`."""
    target = default if name is None else model.index(name)
    if target is None:
        raise QuestionError(
            "this model has no class, so say which variable to predict",
            hint=f"pass target=…, one of {listing(model.names)}",
        )
    variable = model.variables[target]
    if not variable.discrete:
        raise QuestionError(
            f"{variable.name} is a {variable.adjective} variable, and has no states to predict"
        )
    return target


def _engine_for(engine: Engine, source: Source) -> Engine:
    """The engine that scores this source. Workers are sent the CPDs alone, without the statistics."""
    if isinstance(engine.model, BayesianNetwork):
        engine.model.require_tables()
    if distributed.is_distributed(source):
        return Engine(replace(engine.model, learned=None), engine.method)
    return engine


def _frames(source: Source, schema: DataSchema) -> Iterator[nw.DataFrame[Any]]:
    """The table in memory, whole or chunk by chunk."""
    if isinstance(source.frame, nw.LazyFrame):
        yield in_memory(source, schema.needed or source.names[:1]).frame
        return
    for part in source.parts():
        assert isinstance(part, nw.DataFrame)
        source.check_numbers(schema.numeric)
        yield part


def _warning_of_absent(
    model: CoreModel, source: Source, schema: DataSchema, target: int | None
) -> str | None:
    """Of the variables with no column that are features, or that may have a column under another name."""
    trained_on = model.learned.report.names if model.learned else ()
    hidden = model.learned.spec.hidden if model.learned else ()
    known = Lookup(dict.fromkeys([*model.names, *trained_on]))
    unread = [name for name in source.names if known.get(name) is None]
    absent = [
        name
        for v, name in enumerate(model.names)
        if schema.columns[v] is None and v != target and name not in hidden
    ]
    if not absent:
        return None
    if _features(model, target).intersection(absent) or any(nearest(name, absent) for name in unread[:20]):
        message = f"summed out {listing(absent)}, for which the table has no column"
        if unread:
            message += f", and did not read {listing(unread)}: rename any that is the same thing"
        return message
    return None


def _features(model: CoreModel, target: int | None) -> set[str]:
    """The variables that a table is expected to hold. A written network is often given few of its own."""
    names = set(model.names)
    if isinstance(model, BayesianNetwork):
        asked = model.target if target is None else target
        if asked is not None:  # the others say nothing more of it, given its Markov blanket
            families = (model.family(child) for child in (asked, *model.children[asked]))
            names = {model.names[v] for family in families for v in family if v != asked}
            if asked == model.class_variable:
                return names
    return names.intersection(model.learned.report.names) if model.learned else set()
