"""Learning where counting is not enough: unknown arcs, hidden variables or missing cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.names import name_text
from bayesmagic.data.counting import add_statistics, count
from bayesmagic.data.encoded import EncodedData
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning.em import Objective
from bayesmagic.learning.estimate import (
    NetworkStatistics,
    estimate_cpd,
    fixed_cpds,
    learned_families,
    starting_cpds,
)
from bayesmagic.learning.observed import observed_counts
from bayesmagic.learning.optimize import maximize
from bayesmagic.learning.smoothing import estimation_settings
from bayesmagic.learning.spec import place
from bayesmagic.learning.structure.bootstrap import arc_support
from bayesmagic.learning.structure.search import search_arcs
from bayesmagic.learning.structure.structural_em import structural_em
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.cpd.statistics import SufficientStatistics, in_units
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import DataReport, EMStep, FitHistory, LearningSpec, SearchTrace

_Value = TypeVar("_Value")


def iterative_statistics(
    spec: LearningSpec,
    graph: BayesianNetwork,
    data: EncodedData,
    earlier: Mapping[int, SufficientStatistics],
    report: DataReport,
) -> NetworkStatistics:
    """The graph with any learned arcs, and the statistics of these rows added to the `earlier` ones.

    The `report` is of them all. Statistics are kept by weight, but priors and scores need them in rows.
    """
    unit = report.unit(spec)
    if spec.search and spec.resamples and report.weighting == "shares":
        hint = "give each row's count as its weight"
        raise DataError(
            "weights that are shares of 1 are no sample to draw from", place(spec, "search"), hint
        )

    def in_rows(by_weight: Mapping[int, SufficientStatistics]) -> dict[int, SufficientStatistics]:
        return {v: statistics.in_units_of(unit) for v, statistics in by_weight.items()}

    # A leaf without states takes part only if it is evidence about a parent with missing cells. Any other
    # is counted first, and held fixed.
    families, fixed = learned_families(spec, graph), fixed_cpds(spec, graph)
    leaf_parents = {parent for v in data.leaves for parent in graph.parents[v]}
    incomplete = {parent for parent in leaf_parents if data.codes[parent].min(initial=0) == MISSING}
    evidence = {v for v in data.leaves if incomplete.intersection(graph.parents[v])}
    aside = {v: families[v] for v in data.leaves if v in families and v not in evidence}
    statistics = add_statistics(count(data, aside), earlier)
    settings = {v: estimation_settings(spec, graph.variables[v], report) for v in families if v not in fixed}
    fixed |= {v: estimate_cpd(settings[v], graph.variables[v], its) for v, its in in_rows(statistics).items()}

    gaussians = {v: families[v] for v in evidence if v in families and v in data.numbers}
    position = graph.spellings.exact
    learned = learn(
        TrainingSet(
            spec=spec,
            variables=graph.variables,
            parents=graph.parents,
            codes=data.codes,
            weights=None if data.weights is None else in_units(data.weights, unit),
            relative_weights=report.weighting != "counts",
            numbers={v: column for v, column in data.numbers.items() if v in evidence},
            texts={v: column for v, column in data.texts.items() if v in evidence},
            settings={v: its for v, its in settings.items() if v not in fixed},
            fixed=fixed,
            start={}
            if earlier
            else {v: cpd for v, cpd in starting_cpds(spec, graph).items() if v not in fixed},
            earlier=in_rows({v: own for v, own in earlier.items() if v not in fixed}),
            observed=in_rows(add_statistics(count(data, gaussians), earlier)),
            forbid=tuple(
                (position[a], position[b]) for a, b in spec.forbid if a in position and b in position
            ),
            target=graph.target,
        )
    )
    statistics |= {v: expected.in_units_of(1 / unit) for v, expected in learned.statistics.items()}
    rest = {v: learned.graph.parents[v] for v in families if v not in statistics}
    statistics |= add_statistics(count(data, rest), earlier)
    return replace(learned, statistics=statistics, observed=observed_counts(learned.graph, data))


def learn(data: TrainingSet) -> NetworkStatistics:
    """The arcs, and the statistics that EM found. Complete rows need no EM, and are left to be counted."""
    if not data.row_weights.any():
        raise DataError("there are no rows to learn from")
    # Ties and random numbers follow the variables' names, so the order of the columns changes nothing.
    order = sorted(range(len(data.variables)), key=lambda v: data.variables[v].name)
    by_name, statistics, history = _learn_in_order(data.reordered(order))

    def restored(arcs: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        return tuple((order[parent], order[child]) for parent, child in arcs)

    def rekeyed(values: Mapping[int, _Value]) -> dict[int, _Value]:
        return {order[v]: value for v, value in values.items()}

    if search := history.structure:
        leaves = tuple(v for v, variable in enumerate(data.variables) if not variable.discrete)
        arcs, undirected = restored(search.arcs), restored(search.undirected)
        moves = tuple(
            move._replace(parent=order[move.parent], child=order[move.child]) for move in search.moves
        )
        search = replace(search, arcs=arcs, undirected=undirected, unlinked=leaves, moves=moves)
        if data.spec.resamples:
            found = arc_support(data.reordered(order), _search_alone)
            support = tuple(replace(arc, parent=order[arc.parent], child=order[arc.child]) for arc in found)
            search = replace(search, resamples=data.spec.resamples, support=support)
        history = replace(history, structure=search)
    if fit := history.tables:
        steps = tuple(
            EMStep(rekeyed(one.before), rekeyed(one.counts), rekeyed(one.after)) for one in fit.steps
        )
        history = replace(history, tables=replace(fit, steps=steps))
    parents = tuple(tuple(order[parent] for parent in by_name.parents[i]) for i in np.argsort(order))
    statistics = rekeyed(statistics)
    graph = BayesianNetwork(variables=data.variables, parents=parents, target=data.target)
    return NetworkStatistics(graph, statistics, frozenset(statistics), history)


def _search_alone(data: TrainingSet) -> SearchTrace:
    return structural_em(data)[1] if data.incomplete else search_arcs(data)[1]


def _learn_in_order(data: TrainingSet) -> tuple[TrainingSet, dict[int, SufficientStatistics], FitHistory]:
    search = None
    if not data.incomplete:
        if data.spec.search:
            data, search = search_arcs(data)
        return data, {}, FitHistory(structure=search)

    if data.spec.search:
        if data.spec.steps:
            message = (
                "`steps` could count the moves of the search or the steps of EM, and this data needs both"
            )
            raise ModelError(message, place(data.spec, "steps"), "remove this line, or write the arcs")
        optimum, search = structural_em(data.merged())
    else:
        data = data.merged()
        _check_hidden(data)
        optimum = maximize(Objective(data))
    objective, iterate, trace = optimum
    data, statistics, counts = objective.data, objective.statistics(iterate), objective.final_counts(iterate)
    for hidden in data.hidden:
        affected = [v for v in range(len(data.variables)) if hidden in data.family(v)]
        if _states_are_interchangeable(data, hidden) and all(v in statistics for v in affected):
            moves = np.argsort(hidden_state_order(data, hidden, counts))
            for v in affected:
                statistics[v] = statistics[v].restated(data.family(v).index(hidden), moves, len(moves))
    return data, statistics, FitHistory(trace, search)


def _check_hidden(data: TrainingSet) -> None:
    observed = set(range(len(data.variables))).difference(data.hidden)
    informed = reachable(data.parents, observed)
    for v in data.hidden:
        name = data.variables[v].name
        if v not in informed and v not in data.fixed and name in data.spec.hidden:
            raise ModelError(
                f"{name_text(name)} is hidden and leads to no column, so the data says nothing about it",
                data.spec.places.get(("hidden", name)),
                f"draw its effects ({name_text(name)} -> …), write its table, or add `learn structure`",
            )


def _states_are_interchangeable(data: TrainingSet, hidden: int) -> bool:
    """Whether no earlier rows, written table or uneven prior give a hidden variable's states a meaning."""
    if data.start or data.spec.steps:  # so do the tables that the steps began at
        return False
    return not data.earlier and hidden not in data.fixed and len(set(data.settings[hidden].shares)) <= 1


def hidden_state_order(data: TrainingSet, hidden: int, counts: Mapping[int, Floats]) -> Ints:
    """An order of a hidden variable's states that no seed changes. Every order fits the data equally well.

    Its yes is the state that makes its yes/no children likelier. Failing that, the commonest comes first.
    """
    yes, support = data.variables[hidden].yes, []
    for child, parents in enumerate(data.parents):
        its_yes = data.variables[child].yes
        if hidden in parents and yes is not None and its_yes is not None and child not in data.hidden:
            pairs = np.moveaxis(counts[child], parents.index(hidden), 0).reshape(2, -1, 2).sum(axis=1)
            support.append(pairs[:, its_yes] / np.maximum(pairs.sum(axis=1), 1e-300))  # P(its yes | hidden)
    if not support:
        return np.argsort(-counts[hidden].reshape(-1, data.sizes[hidden]).sum(axis=0), kind="stable")
    likelier_first = np.argsort(-np.sum(support, axis=0), kind="stable")
    return likelier_first if yes == 0 else likelier_first[::-1]
