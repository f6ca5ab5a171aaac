"""Posteriors and likelihoods for whole tables. A missing cell or an unseen value is summed out."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.common.names import Lookup
from bayesmagic.common.wording import counted, listing, nearest
from bayesmagic.data.backends import in_memory
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine, LogFactor
from bayesmagic.learning import clusters
from bayesmagic.learning.fit import open_for
from bayesmagic.learning.likelihoods import leaf_factors
from bayesmagic.model.network import BayesianNetwork, CoreModel


class UnseenValues(UserWarning):
    """Cells or columns that mean nothing to the model were summed out."""


def layout_for(
    model: CoreModel, source: Source, without: int | None = None, weighted: bool = False
) -> DataSchema:
    """Match columns to variables by name. A variable that has none is summed out."""
    lookup = Lookup(source.names)
    spec = model.learned.spec if model.learned else None

    def column(name: str | None) -> str | None:
        found = None if name is None else lookup.get(name)
        # Of two variables that differ only in letter case, one must not take the other's column.
        if found is None or (source.names[found] != name and source.names[found] in model.spellings.exact):
            return None
        return source.names[found]

    hidden = spec.hidden if spec else ()
    columns = tuple(None if v == without or n in hidden else column(n) for v, n in enumerate(model.names))
    wanted = [name for v, name in enumerate(model.names) if v != without]
    if wanted and not any(name is not None for name in columns):
        raise DataError(
            f"{source.description} has no column for any variable that could be evidence",
            hint=f"its columns are {listing(source.names)}, and the model has {listing(wanted)}",
        )
    states = {name: v.states for v, name in zip(model.variables, columns, strict=True) if name is not None}
    rules = RowRules(spec.missing if spec else (), states)
    if weighted and spec:
        rules = replace(rules, weight=column(spec.weight))
    presence = [c.name for c in model.learned.report.columns if c.kind == "presence"] if model.learned else []
    target = model.target if isinstance(model, BayesianNetwork) else None
    return DataSchema(model.variables, columns, rules, target, frozenset(map(model.index, presence)))


def _checked(table: EncodedData) -> EncodedData:
    if table.weights is not None and not (table.weights >= 0).all():
        raise DataError("the weight column has a cell that is missing, negative or no number")
    return table


def encode(model: CoreModel, data: object) -> EncodedData:
    """A whole table in memory, in the model's terms."""
    source = open_for(model, data)
    layout = layout_for(model, source, weighted=True)
    piece = in_memory(source, layout.needed)
    source.check_numbers(layout.numeric)
    return _checked(piece.encode(layout))


def _factors(model: CoreModel, table: EncodedData) -> list[LogFactor]:
    return leaf_factors(model, table) if isinstance(model, BayesianNetwork) else []


def posteriors_of(model: CoreModel, table: EncodedData, target: int) -> Floats:
    """(states, rows), with zeros for an impossible row. The target's own cells are no evidence."""
    table = table.under(model.variables)
    return Engine(model).row_posteriors(target, table.codes, _factors(model, table))


def unseen_in(model: CoreModel, table: EncodedData) -> dict[str, int]:
    """For each variable, how many cells were summed out because the model does not know their value."""
    return {name: sum(values.values()) for name, values in table.under(model.variables).unseen.items()}


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score its own rows."""

    model: CoreModel
    layout: DataSchema
    target: int | None = None

    def table(self, frame: Any) -> EncodedData:
        return _checked(MemoryBackend(nw.from_native(frame, eager_only=True)).encode(self.layout))

    def scores(self, table: EncodedData, best: bool, index: Any = None) -> Any:
        """Each row's best state, or else the posteriors."""
        assert self.target is not None
        work = Engine(self.model).row_best_states if best else Engine(self.model).row_posteriors
        found: Any = work(self.target, table.codes, _factors(self.model, table))
        if len(impossible := np.flatnonzero(found == MISSING if best else ~found.any(axis=0))):
            rows = [str(row) for row in (impossible[:5] if index is None else index[impossible[:5]])]
            raise ImpossibleEvidence(
                f"the evidence is impossible in {counted(len(impossible), 'row')} of the data, "
                f"such as at index {listing(rows)}: the model gives it probability 0",
                hint="learn the model with `smooth laplace`, or leave those rows out",
            )
        return found

    def pandas(self, frame: Any, best: bool, index: Any = None) -> Any:
        """The best states as a Series, or else every state's probability as a DataFrame."""
        assert self.target is not None
        variable, table = self.model.variables[self.target], self.table(frame)
        found = self.scores(table, best, index)
        states = pd.Index(variable.states, name=None if best else variable.name)
        result: Any
        if best:
            result = pd.Series(states.array.take(found), index, name=variable.name, dtype=states.dtype)
        else:
            result = pd.DataFrame(found.T, index, states, copy=False)
        result.attrs["unseen"] = unseen_in(self.model, table)
        return result

    def log_likelihood(self, frame: Any) -> tuple[float, Counter[str]]:
        table = self.table(frame)
        logs = Engine(self.model).row_log_probabilities(table.codes, _factors(self.model, table))
        if table.weights is not None:
            logs = logs[table.weights > 0] * table.weights[table.weights > 0]
        return float(logs.sum()), Counter(unseen_in(self.model, table))


def _scorer(model: CoreModel, source: Source, layout: DataSchema, target: int | None = None) -> Scorer:
    if isinstance(model, BayesianNetwork):
        model.require_tables()
    _warn_of_renamed(model, source, layout, target)
    # Workers get the tables alone: not the training data, and no compiled plans.
    return Scorer(replace(model, learned=None) if clusters.is_cluster(source) else model, layout, target)


def _warn_of_renamed(model: CoreModel, source: Source, layout: DataSchema, target: int | None) -> None:
    """A variable with no column, beside a column with no variable, may be one thing under two names."""
    known = Lookup(dict.fromkeys([*model.names, *(model.learned.report.names if model.learned else ())]))
    strangers = [name for name in source.names if known.get(name) is None]
    hidden = model.learned.spec.hidden if model.learned else ()
    pairs = enumerate(zip(model.names, layout.columns, strict=True))
    absent = [name for v, (name, column) in pairs if column is None and v != target and name not in hidden]
    if not absent or not strangers:
        return
    # A network is often given few of its variables, so there only a close name is a sign.
    if layout.target is not None or any(nearest(name, absent) for name in strangers[:20]):
        warnings.warn(
            f"summed out {listing(absent)}, for which the table has no column, and did not read "
            f"{listing(strangers)}: rename any that is the same thing",
            UnseenValues,
            stacklevel=6,
        )


def _target(model: CoreModel, name: str | None) -> int:
    target = model.class_variable if name is None else model.index(name)
    if target is None:
        raise QuestionError(
            "this model has no class, so say which variable to predict",
            hint=f"pass target=…, one of {listing(model.names)}",
        )
    if not (variable := model.variables[target]).discrete:
        raise QuestionError(
            f"{variable.name} is a {variable.adjective} variable, and has no states to predict"
        )
    return target


def _frames(source: Source, layout: DataSchema) -> Iterator[Any]:
    if isinstance(source.frame, nw.LazyFrame):
        yield in_memory(source, layout.needed or source.names[:1]).frame
        return
    for part in source.parts():
        source.check_numbers(layout.numeric)
        yield part


def _predicted(model: CoreModel, data: object, name: str | None, best: bool) -> Any:
    target = _target(model, name)
    source = open_for(model, data, model.names[target])
    scorer = _scorer(model, source, layout_for(model, source, without=target), target)
    if clusters.is_cluster(source):
        return clusters.predict(scorer, source, best)
    native = None if source.frame is None else source.frame.to_native()
    index = native.index if isinstance(native, pd.DataFrame) else None
    parts = [scorer.pandas(frame, best, index) for frame in _frames(source, scorer.layout)]
    unseen = sum((Counter(part.attrs["unseen"]) for part in parts), Counter[str]())
    result = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    result.attrs["unseen"] = dict(unseen)
    # A few new values are normal. Most of a column points to another spelling, which nobody would look for.
    _warn({name: cells for name, cells in unseen.items() if cells > max(len(result) / 2, 10)})
    return result


def _warn(unseen: dict[str, int]) -> None:
    if unseen:
        where = listing(
            [f"{counted(cells, 'cell')} of {name}" for name, cells in unseen.items()], last=" and "
        )
        warnings.warn(
            f"values that the model does not know were summed out: {where}", UnseenValues, stacklevel=5
        )


def predict(model: CoreModel, data: object, target: str | None = None) -> Any:
    """The most probable state of each row: a Series, or for Dask and Spark a lazy frame of that engine."""
    return _predicted(model, data, target, best=True)


def predict_proba(model: CoreModel, data: object, target: str | None = None) -> Any:
    """As `predict`, with a column for each state."""
    return _predicted(model, data, target, best=False)


def log_likelihood(model: CoreModel, data: object) -> float:
    """The natural log of the rows' probability, each counted by its weight: -inf if one is impossible."""
    source = open_for(model, data)
    scorer = _scorer(model, source, layout_for(model, source, weighted=True))
    if clusters.is_cluster(source):
        parts = clusters.log_likelihoods(scorer, source)
    else:
        parts = [scorer.log_likelihood(frame) for frame in _frames(source, scorer.layout)]
    _warn(dict(sum((unseen for _, unseen in parts), Counter[str]())))
    return sum((total for total, _ in parts), 0.0)
