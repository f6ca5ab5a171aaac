"""Learning the arcs: by search on complete data, and by Friedman's structural EM (1997) on the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.progress import progress
from bayesmagic.errors import LimitError, ModelError
from bayesmagic.inference import Engine
from bayesmagic.learning import exhaustive
from bayesmagic.learning.climbing import climb
from bayesmagic.learning.crosstabs import CrossTabs
from bayesmagic.learning.leaves import TINY
from bayesmagic.learning.naming import place
from bayesmagic.learning.objective import Objective, Point
from bayesmagic.learning.problem import TrainingSet
from bayesmagic.learning.scores import Criterion, Scores, as_set, members
from bayesmagic.learning.search import Graph, Rules, search
from bayesmagic.learning.trees import best_tree
from bayesmagic.model.graph import reachable, reversible_arcs
from bayesmagic.model.provenance import FitTrace, SearchTrace

_MOST_ROUNDS = 30
_MOST_WORK = 5e9  # in numbers touched by one E-step: past this, a further round would take minutes
_ONE_BY_ONE = 1e5
_DRAWS = 16_000  # completed rows to aim for, though every row gets two
_MOST_DRAWS = 256  # for one distinct row


@dataclass(frozen=True, eq=False)
class Fit:
    objective: Objective
    point: Point
    climb: FitTrace


def rules_of(problem: TrainingSet) -> Rules:
    """A written table fixes its variable's parents. Gaussian and text leaves and the class gain no arcs."""
    count = len(problem.variables)
    check_memory(3 * count**2, f"a search among {count:,} variables", "choose columns with `keep`")
    linkable = as_set(v for v, size in enumerate(problem.sizes) if size > 1)
    allowed = [
        linkable ^ 1 << v if size > 1 and v not in problem.fixed and v != problem.target else 0
        for v, size in enumerate(problem.sizes)
    ]
    for parent, child in problem.forbid:
        if parent in problem.parents[child]:
            arc = " -> ".join(name_text(problem.variables[v].name) for v in (parent, child))
            why = (
                "the class is a parent of every feature" if parent == problem.target else "the cell draws it"
            )
            raise ModelError(f"{arc} is forbidden, but {why}", place(problem.spec, "forbid"))
        allowed[child] &= ~(1 << parent)
    most = problem.spec.max_parents
    return Rules([as_set(parents) for parents in problem.parents], allowed, count if most is None else most)


def _with_arcs(problem: TrainingSet, graph: Graph) -> TrainingSet:
    pairs = zip(problem.parents, graph, strict=True)
    return replace(problem, parents=tuple((*kept, *members(found & ~as_set(kept))) for kept, found in pairs))


def _scores(problem: TrainingSet, boldness: float = 1, tree: bool = False) -> Scores:
    """Of complete rows, each counted `boldness` times. A Gaussian or text variable is a constant here."""
    sizes = [max(size, 1) for size in problem.sizes]
    tabs = CrossTabs(np.maximum(problem.codes, 0), sizes, problem.row_weights * boldness)
    return Scores(tabs, "tree" if tree else problem.spec.search or "bic")


def _record(found: TrainingSet, rules: Rules, score: float, rounds: int = 0) -> SearchTrace:
    def written(parent: int, child: int) -> bool:
        return bool(rules.kept[child] >> parent & 1)

    arcs = [(p, v) for v, parents in enumerate(found.parents) for p in parents if not written(p, v)]
    loose = reversible_arcs(found.parents, lambda p, v: written(p, v) or not rules.permits(v, p))
    return SearchTrace(found.spec.search or "bic", score, tuple(arcs), tuple(loose), rounds)


def _best(scores: Scores, rules: Rules, target: int | None, start: Graph | None = None) -> Graph:
    if scores.criterion.method == "tree":
        return best_tree(scores, rules, target)
    if exhaustive.feasible(scores):
        return exhaustive.best_graph(scores, rules)
    return search(scores, rules, start)


def from_complete(problem: TrainingSet) -> tuple[TrainingSet, SearchTrace]:
    rules, scores = rules_of(problem), _scores(problem)
    graph = _best(scores, rules, problem.target)
    found = _with_arcs(problem, graph)
    return found, _record(found, rules, sum(scores.family(v, parents) for v, parents in enumerate(graph)))


def from_incomplete(problem: TrainingSet) -> tuple[Fit, SearchTrace]:
    """Fill the gaps from the model, search on the filled rows, refit; go on while the real score rises."""
    rules, rng = rules_of(problem), np.random.default_rng(problem.spec.seed)
    criterion = Criterion(problem.spec.search or "bic", float(problem.row_weights.sum()))
    # As on complete data, smoothing has no say in the arcs. This little keeps gaps from being overfitted.
    little = Fraction(min(problem.row_weights.min(), 1) / 20)
    plain = replace(problem, pseudocounts={v: (little,) * size for v, size in enumerate(problem.sizes)})

    def step(last: _Round, boldness: float = 1, tree: bool = False) -> _Round:
        scores = _scores(last.filled, boldness, tree)
        graph = _best(scores, rules, problem.target, last.graph)
        return last if graph == last.graph else _Round(plain, graph, criterion, rng, last)

    with progress("structural EM") as advance:
        best = _Round(plain, _first_graph(problem, rules), criterion, rng)
        if criterion.method != "tree" and not problem.hidden:
            # Gaps filled with no regard to the rest of their row blur the data, and a search on that adds
            # many needless arcs. A tree cannot, and is enough to fill them better.
            best = step(best, tree=True)
        best, rounds = step(best), 1
        while rounds < _MOST_ROUNDS and not best.tangled:
            advance(1)
            bar = best.score + 1e-5 * criterion.rows
            trial = step(best)
            if trial.score <= bar and criterion.method == "bic":
                # The filled cells agree with the present graph, and so hide part of any new arc's gain.
                # Let arcs in at half price, then see which of them stay.
                bold = step(best, boldness=2)
                trial = bold if bold is best or bold.tangled else max(bold, step(bold), key=lambda r: r.score)
            if trial.score <= bar:
                break
            best, rounds = trial, rounds + 1
    objective = Objective(_with_arcs(problem, best.graph))
    # A hidden variable's arcs suit the states that it has now, which a fresh start might not find again.
    fit = Fit(objective, *climb(objective, best.fit.point.x if problem.hidden or best.tangled else None))
    return fit, _record(objective.problem, rules, best.score, rounds)


class _Round:
    """A graph, fitted to the incomplete rows."""

    def __init__(
        self,
        problem: TrainingSet,
        graph: Graph,
        criterion: Criterion,
        rng: np.random.Generator,
        last: _Round | None = None,
    ) -> None:
        self.graph, self._rng = graph, rng
        objective, start = Objective(_with_arcs(problem, graph)), None
        if last:
            filled = replace(last.filled, parents=objective.problem.parents)
            start = objective.start({v: filled.counted(v) for v in objective.learned})
            start = objective.with_leaves(start, last.fit.objective, last.fit.point.x)
        try:
            self.fit: Fit = Fit(objective, *climb(objective, start, rough=True))
        except LimitError as error:
            error.hint = "the arcs are too tangled to fill the gaps: add `parents`, or use `learn tree`"
            raise
        self.score = _observed_score(self.fit, criterion)
        row = Engine(objective.network(self.fit.point.x)).cost()
        # Inference may instead take the rows one by one, at a price for each variable.
        self.tangled = min(row, _ONE_BY_ONE * len(graph)) * len(problem.row_weights) > _MOST_WORK

    @cached_property
    def filled(self) -> TrainingSet:
        return _completed(self.fit, self._rng)


def _first_graph(problem: TrainingSet, rules: Rules) -> Graph:
    """A hidden variable with no arcs would never gain one, so it starts as a cause of all that it may."""
    graph = list(rules.kept)
    for cause in problem.hidden:
        if not any(cause in parents for parents in problem.parents):
            above = reachable([members(parents) for parents in graph], [cause])
            for v in set(range(len(graph))).difference(above, problem.hidden):
                if rules.permits(cause, v) and graph[v].bit_count() < rules.most_parents:
                    graph[v] |= 1 << cause
    return graph


def _observed_score(fit: Fit, criterion: Criterion) -> float:
    """Cheeseman and Stutz's estimate of the score of the rows as they are. For BIC it is BIC itself."""
    network = fit.objective.network(fit.point.x)
    score = fit.point.log_likelihood
    for v, counts in fit.objective.expected(fit.point).items():
        score += criterion.family(counts) - (counts * np.log(np.maximum(network.table(v).values, TINY))).sum()
    return float(score)


def _completed(fit: Fit, rng: np.random.Generator) -> TrainingSet:
    """The rows with their gaps drawn from the posterior, several times each.

    A row's draws are shared among a variable's states in proportion, with only the rounding left to chance,
    and those that agree stay one row. So where gaps are few, this comes close to the exact expectation.
    """
    problem = fit.objective.problem
    network, factors = fit.objective.network(fit.point.x), fit.objective.factors(fit.point.x)
    weights = problem.row_weights
    draws = np.minimum(np.ceil(weights * max(2, _DRAWS / weights.sum())), _MOST_DRAWS)
    each = weights / draws
    codes, origins = problem.codes, np.arange(len(weights))
    for v in problem.has_missing:
        gap = codes[v] == MISSING
        rows, rest = np.flatnonzero(gap), np.flatnonzero(~gap)
        chances = Engine(network).row_posteriors(
            v, codes[:, rows], [(s, logs[..., origins[rows]]) for s, logs in factors]
        )
        # An impossible row has no chances, and so no draws.
        reached = np.floor(np.cumsum(chances, axis=0) * draws[rows] + rng.uniform(1e-6, 1 - 1e-6, len(rows)))
        shared = np.diff(reached, axis=0, prepend=0)
        states, which = np.nonzero(shared)
        kept = np.concatenate([rest, rows[which]])
        codes, origins = codes.take(kept, axis=1), origins[kept]
        codes[v, len(rest) :] = states
        draws = np.concatenate([draws[rest], shared[states, which]])
    return replace(problem, codes=codes, weights=draws * each[origins], readings={}, bags={}).merged()
