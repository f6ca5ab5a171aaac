"""Learning where counting is not enough: unknown arcs, hidden variables or missing cells."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.names import name_text
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning import structure
from bayesmagic.learning.climbing import climb
from bayesmagic.learning.objective import Objective
from bayesmagic.learning.problem import TrainingSet
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.graph import reachable
from bayesmagic.model.provenance import FitHistory


@dataclass(frozen=True, eq=False)
class Outcome:
    """Tables that `counts` leaves out are written, or can be counted in the usual way."""

    parents: tuple[tuple[int, ...], ...]
    counts: dict[int, SufficientStatistics]
    history: FitHistory
    fitted: bool  # whether the counts are expected ones


def learn(problem: TrainingSet) -> Outcome:
    # Ties and random numbers follow the variables' names, so the order of the columns changes nothing.
    order = sorted(range(len(problem.variables)), key=lambda v: problem.variables[v].name)
    found, tallies, history = _learn(_without_countable_leaves(problem).reordered(order))

    def arcs(pairs: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
        return tuple((order[a], order[b]) for a, b in pairs)

    if search := history.search:
        leaves = tuple(v for v, size in enumerate(problem.sizes) if not size)
        search = replace(search, arcs=arcs(search.arcs), undirected=arcs(search.undirected), unlinked=leaves)
    parents = tuple(tuple(order[p] for p in found.parents[i]) for i in np.argsort(order))
    counts = {order[v]: tally for v, tally in tallies.items()}
    return Outcome(parents, counts, FitHistory(history.climb, search), history.climb is not None)


def _learn(problem: TrainingSet) -> tuple[TrainingSet, dict[int, SufficientStatistics], FitHistory]:
    if not problem.row_weights.any():
        raise DataError("there are no rows to learn from")
    search = None
    if not problem.has_missing:
        if problem.spec.search:
            problem, search = structure.from_complete(problem)
        return problem, {}, FitHistory(search=search)

    problem = problem.merged()
    if problem.spec.search:
        fit, search = structure.from_incomplete(problem)
    else:
        _check_hidden(problem)
        objective = Objective(problem)
        fit = structure.Fit(objective, *climb(objective))
    problem = fit.objective.problem
    tallies = fit.objective.tallies(fit.point)
    for v in problem.hidden:
        _name_states(problem, v, tallies)
    return problem, tallies, FitHistory(fit.climb, search)


def _without_countable_leaves(problem: TrainingSet) -> TrainingSet:
    """A Gaussian or text leaf matters here only if it is evidence about a parent that has gaps."""
    needed = {
        v for v in (*problem.readings, *problem.bags) if set(problem.parents[v]) & set(problem.has_missing)
    }
    return replace(
        problem,
        readings={v: column for v, column in problem.readings.items() if v in needed},
        bags={v: bag for v, bag in problem.bags.items() if v in needed},
    )


def _check_hidden(problem: TrainingSet) -> None:
    observed = set(range(len(problem.variables))).difference(problem.hidden)
    informed = reachable(problem.parents, observed)
    for v in problem.hidden:
        name = problem.variables[v].name
        if v not in informed and v not in problem.fixed and name in problem.spec.hidden:
            raise ModelError(
                f"{name_text(name)} is hidden and leads to no column, so the data says nothing about it",
                problem.spec.places.get(("hidden", name)),
                f"draw its effects ({name_text(name)} -> …), write its table, or add `learn structure`",
            )


def _name_states(problem: TrainingSet, v: int, tallies: dict[int, SufficientStatistics]) -> None:
    """Any naming of a hidden variable's states fits equally well, so pick one that no seed changes.

    Its yes is the state that makes its yes/no children likelier. Failing that, the commonest comes first.
    """
    children = [child for child, parents in enumerate(problem.parents) if v in parents]
    own = tallies.get(v)
    named = problem.earlier or len(set(problem.pseudocounts.get(v, ()))) > 1
    if named or not isinstance(own, np.ndarray) or any(child not in tallies for child in children):
        return
    rank = own.reshape(-1, own.shape[-1]).sum(axis=0)
    yes = problem.variables[v].yes
    signs = []
    for child in children:
        counts, its_yes = tallies[child], problem.variables[child].yes
        if yes is not None and its_yes is not None and child not in problem.hidden:
            assert isinstance(counts, np.ndarray)
            pairs = np.moveaxis(counts, problem.parents[child].index(v), 0).reshape(2, -1, 2).sum(axis=1)
            signs.append(pairs[:, its_yes] / np.maximum(pairs.sum(axis=1), 1e-300))
    order = np.argsort(-(np.sum(signs, axis=0) if signs else rank), kind="stable")
    order = order[::-1] if signs and yes else order
    tallies[v] = own.take(order, axis=-1)
    for child in children:
        tallies[child] = _taken(tallies[child], order, problem.parents[child].index(v))


def _taken(tally: SufficientStatistics, order: Ints, axis: int) -> SufficientStatistics:
    if isinstance(tally, np.ndarray):
        return tally.take(order, axis)
    parts = {field.name: getattr(tally, field.name) for field in fields(tally) if field.name != "vocabulary"}
    return replace(tally, **{name: part.take(order, axis) for name, part in parts.items()})
