"""A model for each fold, which knows nothing of that fold's rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from bayesmagic.common.arrays import MISSING, Ints, count_codes
from bayesmagic.data.backends.memory import histograms_of
from bayesmagic.data.counting import Families, add_statistics, count
from bayesmagic.data.encoded import EncodedData
from bayesmagic.learning.discretize import bins_to_learn, learn_edges, with_edges
from bayesmagic.learning.estimate import NetworkStatistics, estimate_network, learned_families, restated
from bayesmagic.learning.fit import bare_graph, counting_suffices
from bayesmagic.learning.iterative import iterative_statistics
from bayesmagic.learning.spec import respell
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.variables import Variable


def fit_folds(
    spec: LearningSpec, data: EncodedData, folds: Ints, predicted: int | None = None
) -> Iterator[tuple[Ints, BayesianNetwork]]:
    """For each fold: its rows, and a model whose states, bins, words, arcs and tuning come from the rest.

    `data` is from `fit.training_rows`, and `folds` holds each row's fold. The class, and any other
    variable that is `predicted`, has the same states in every fold.
    """
    assert data.report is not None
    names = [variable.name for variable in data.variables]
    spec = respell(spec, list(dict.fromkeys([*names, *data.report.names])))
    spec = replace(spec, target=None if data.target is None else names[data.target], resamples=0)
    whole = bare_graph(spec, data.variables, data.target)
    incomplete = {v for v in whole.discrete if data.codes[v].min() == MISSING}
    unobserved = {v for v in incomplete if data.codes[v].max() == MISSING}
    by_counting = counting_suffices(spec, whole, incomplete, unobserved)
    varying = set(whole.discrete) - {data.target, predicted}
    bins = {v: rule for v, rule in bins_to_learn(spec, data.variables).items() if v in varying}
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]

    # A family is counted once for all the folds, unless its words or its bins depend on the fold.
    families = learned_families(spec, whole) if by_counting else {}
    recounted = {
        v: parents
        for v, parents in families.items()
        if v in data.texts or any(member in bins for member in whole.family(v))
    }
    shared = {v: parents for v, parents in families.items() if v not in recounted}
    rows_by_state = {v: _rows_by_state(data, v) for v in varying if _states_are_learned(data, v)}

    tunes = spec.tune and predicted in (None, data.target)
    total_weight = data.row_weights.sum()
    for rows, others in zip(held_out, _statistics_without(data, held_out, shared), strict=True):
        graph = replace(whole, variables=_variables_without(data, rows, rows_by_state))
        gathered = NetworkStatistics(graph, {})
        weight = float(total_weight - data.row_weights[rows].sum())
        report = replace(data.report, rows=data.rows - len(rows), weight=weight, weightless=0)
        if recounted or tunes or not by_counting:
            train = data.take(np.flatnonzero(folds != folds[rows[0]]))
            edges = learn_edges(bins, dict.fromkeys(bins), partial(histograms_of, train), report.unit(spec))
            graph = replace(graph, variables=with_edges(graph.variables, edges))
            train = train.under(graph.variables)
            if by_counting:
                gathered = NetworkStatistics(graph, count(train, recounted))
            else:
                gathered = iterative_statistics(spec, graph, train, {}, report)
        statistics = {**gathered.statistics, **restated(others, whole, graph.variables)}
        fitted = estimate_network(spec, replace(gathered, statistics=statistics), report)
        if tunes:
            from bayesmagic.learning.tuning.lines import tuning_of

            fitted = TunedClassifier.of(fitted, tuning_of(train))
        yield rows, fitted


def _statistics_without(
    data: EncodedData, held_out: Sequence[Ints], families: Families
) -> Iterator[dict[int, SufficientStatistics]]:
    """For each fold, those of the folds before it plus those after it. Subtracting would lose digits."""
    data = replace(data, texts={})  # none of these families needs them, and they are slow to slice
    parts = [count(data.take(rows), families) for rows in held_out]
    nothing = count(data.take(held_out[0][:0]), families)
    before = list(accumulate(parts, add_statistics, initial=nothing))
    after = list(accumulate(reversed(parts), add_statistics, initial=nothing))[::-1]
    return map(add_statistics, before[:-1], after[1:])


def _states_are_learned(data: EncodedData, v: int) -> bool:
    variable = data.variables[v]
    return variable.name not in data.declared and variable.edges is None and variable.yes is None


def _rows_by_state(data: EncodedData, v: int, rows: Ints | slice = slice(None)) -> Ints:
    """(states,): how many of these rows hold each state."""
    return count_codes(data.codes[v, rows], len(data.variables[v].states))


def _variables_without(data: EncodedData, rows: Ints, totals: Mapping[int, Ints]) -> tuple[Variable, ...]:
    """The variables, less any learned state that only these rows hold. `totals` counts all the rows."""
    variables = list(data.variables)
    for v, total in totals.items():
        left = total - _rows_by_state(data, v, rows)
        if left.any() and not left.all():
            variables[v] = Variable(
                variables[v].name, tuple(variables[v].states[s] for s in left.nonzero()[0])
            )
    return tuple(variables)
