"""Learning the arcs from incomplete rows, by Friedman's structural EM (1997).

Each round fills the missing cells from the present model, searches for arcs on the filled rows, and fits the
new graph to the rows as they are. It goes on while the score of those rises.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.progress import progress
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine
from bayesmagic.learning.em import Objective
from bayesmagic.learning.optimize import Optimum, maximize
from bayesmagic.learning.structure.constraints import ArcConstraints, ParentSets, members
from bayesmagic.learning.structure.scores import Criterion
from bayesmagic.learning.structure.search import (
    arc_constraints,
    best_arcs,
    family_scores,
    search_trace,
    with_arcs,
)
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.cpd.parameters import LEAST_PROBABILITY
from bayesmagic.model.cpd.statistics import EstimationSettings
from bayesmagic.model.graph import reachable
from bayesmagic.model.provenance import SearchTrace

_MOST_ROUNDS = 30
_MOST_WORK = 5e9  # in numbers touched by one E-step: past this, a further round would take minutes
_ONE_BY_ONE_COST = 1e5  # for each variable and row, where inference takes the rows one at a time
_DRAWS = 16_000  # filled rows to aim for, though every row gets two
_MOST_DRAWS = 256  # for one distinct row


def structural_em(data: TrainingSet) -> tuple[Optimum, SearchTrace]:
    method = data.spec.search or "bic"
    constraints, rng = arc_constraints(data), np.random.default_rng(data.spec.seed)
    criterion = Criterion(method, float(data.row_weights.sum()))
    # As on complete data, smoothing has no say in the arcs. This little keeps gaps from being overfitted.
    little = EstimationSettings(smoothing=Fraction(min(data.row_weights.min(), 1) / 20))
    unsmoothed = replace(data, settings={**data.settings, **dict.fromkeys(data.discrete, little)})

    def next_round(last: _Round, score: Literal["bic", "bdeu", "tree"], row_weight: float = 1) -> _Round:
        scores = family_scores(last.filled, score, row_weight)
        graph = best_arcs(scores, constraints, data.target, last.graph).graph
        return last if graph == last.graph else _Round(unsmoothed, graph, criterion, rng, last)

    with progress("structural EM") as advance:
        best = _Round(unsmoothed, _first_graph(data, constraints), criterion, rng)
        if method != "tree" and not data.hidden:
            # Gaps filled with no regard to the rest of their row blur the data, and a search on that adds
            # many needless arcs. A tree cannot, and is enough to fill them better.
            best = next_round(best, "tree")
        best, rounds = next_round(best, method), 1
        while rounds < _MOST_ROUNDS and not best.too_costly:
            advance(1)
            to_beat = best.score + 1e-5 * criterion.rows
            trial = next_round(best, method)
            if trial.score <= to_beat and method == "bic":
                # The filled cells agree with the present graph, and so hide part of any new arc's gain.
                # Let arcs in at about half their penalty, then see which of them stay.
                trial = next_round(best, method, row_weight=2)
                if trial is not best and not trial.too_costly:
                    trial = max(trial, next_round(trial, method), key=lambda its: its.score)
            if trial.score <= to_beat:
                break
            best, rounds = trial, rounds + 1

    # A hidden variable's arcs suit the states that it has now, which a fresh start might not find again.
    start = best.optimum.iterate.x if data.hidden or best.too_costly else None
    data = with_arcs(data, best.graph)
    return maximize(Objective(data), start), search_trace(data, constraints, best.score, rounds)


class _Round:
    """A graph, fitted to the incomplete rows from where the `last` round ended."""

    def __init__(
        self,
        data: TrainingSet,
        graph: ParentSets,
        criterion: Criterion,
        rng: np.random.Generator,
        last: _Round | None = None,
    ) -> None:
        self.graph, self._rng = graph, rng
        data = with_arcs(data, graph)
        objective, start = Objective(data), None
        if last:
            start = objective.start({v: last.filled.counts(data.family(v)) for v in objective.learned})
            start = objective.with_leaves_of(start, last.optimum.objective, last.optimum.iterate.x)
        try:
            self.optimum: Optimum = maximize(objective, start, rough=True)
        except LimitError as error:
            error.hint = "the arcs are too tangled to fill the gaps: add `parents`, or use `learn tree`"
            raise
        self.score = _observed_score(self.optimum, criterion)
        self._engine = Engine(objective.network(self.optimum.iterate.x))
        row_cost = min(self._engine.cost(), _ONE_BY_ONE_COST * len(graph))
        self.too_costly = row_cost * data.rows > _MOST_WORK

    @cached_property
    def filled(self) -> TrainingSet:
        return _filled_rows(self.optimum, self._engine, self._rng)


def _first_graph(data: TrainingSet, constraints: ArcConstraints) -> ParentSets:
    """A hidden variable with no arcs would never gain one, so it starts as a cause of all that it may."""
    graph = list(constraints.kept)
    for cause in data.hidden:
        if not any(cause in parents for parents in data.parents):
            ancestors = reachable([members(parents) for parents in graph], [cause])
            for v in set(range(len(graph))).difference(ancestors, data.hidden):
                if constraints.permits(cause, v) and graph[v].bit_count() < constraints.most_parents:
                    graph[v] |= 1 << cause
    return graph


def _observed_score(optimum: Optimum, criterion: Criterion) -> float:
    """Cheeseman and Stutz's estimate of the score of the rows as they are. For BIC it is BIC itself.

    log P(rows | θ) + score(N) − Σ N log θ,  where N is the expected counts under the best tables θ.
    """
    objective, iterate, _ = optimum
    score, tables = iterate.log_likelihood, objective.tables(iterate.x)
    for v, counts in objective.expected_counts(iterate).items():
        score += criterion.family(counts) - (counts * np.log(np.maximum(tables[v], LEAST_PROBABILITY))).sum()
    return float(score)


def _filled_rows(optimum: Optimum, engine: Engine, rng: np.random.Generator) -> TrainingSet:
    """The rows with their missing cells drawn from the posterior, one variable at a time, several times each.

    A row's draws are shared among a variable's states in proportion, with only the rounding left to chance
    (systematic sampling), and those that agree stay one row. So where gaps are few, this comes close to the
    exact expectation.
    """
    data = optimum.objective.data
    factors, weights = optimum.objective.leaf_factors(optimum.iterate.x), data.row_weights
    draws = np.minimum(np.ceil(weights * max(2, _DRAWS / weights.sum())), _MOST_DRAWS)
    weight_of_draw = weights / draws
    codes, origins = data.codes, np.arange(data.rows)  # for each filled row, the row that it came from
    for v in data.incomplete:
        missing = codes[v] == MISSING
        open_rows, known_rows = np.flatnonzero(missing), np.flatnonzero(~missing)
        their_factors = [(scope, logs[..., origins[open_rows]]) for scope, logs in factors]
        posteriors = engine.row_posteriors(v, codes[:, open_rows], their_factors)
        # An impossible row has a posterior of zeros, and so no draws.
        offsets = rng.uniform(1e-6, 1 - 1e-6, len(open_rows))
        running = np.floor(np.cumsum(posteriors, axis=0) * draws[open_rows] + offsets)
        drawn = np.diff(running, axis=0, prepend=0)  # (states, open rows)
        states, which = np.nonzero(drawn)
        kept = np.concatenate([known_rows, open_rows[which]])
        codes, origins = codes.take(kept, axis=1), origins[kept]
        codes[v, len(known_rows) :] = states
        draws = np.concatenate([draws[known_rows], drawn[states, which]])
    return replace(data, codes=codes, weights=draws * weight_of_draw[origins], numbers={}, texts={}).merged()
