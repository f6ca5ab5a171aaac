"""Fitting tables to incomplete data: accelerated EM or gradient ascent, with restarts."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import Advance, progress
from bayesmagic.learning.objective import Objective, Point
from bayesmagic.model.provenance import FitTrace

MOST_STEPS = 1000
STARTS = 10
_TRIAL_STEPS = 20  # that every start takes, before the best few go on
_FINALISTS = 2
_SAMPLE = 4000  # rows
_MEMORY = 8  # past steps that shape the next


def em_steps(objective: Objective, point: Point, tolerance: float) -> Iterator[Point]:
    """EM with Anderson's acceleration: jump to where the last few steps are heading, if that is higher."""
    past: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY + 1)
    rest = 1  # plain steps to take before the next jump
    while True:
        plain = objective.best(point)
        past.append((plain, plain - point.x))
        found = None
        if rest:
            rest -= 1
        else:
            ends, moves = map(np.array, zip(*past, strict=True))
            moves *= np.sqrt(objective.curvature(point))
            changes = moves[-1] - moves[:-1]
            mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-10)[0]
            found = objective.at(plain - mix @ (ends[-1] - ends[:-1]))
            gain = found.gain_over(point)
            # A jump that gains little says nothing about convergence: a plain step must say so too.
            rest = int(gain < tolerance)
            if gain <= 0:
                found = None
                past = deque([past[-1]], maxlen=past.maxlen)
        if found is None:
            found = objective.at(plain)
            if found.gain_over(point) <= 0:  # only rounding is left
                return
        point = found
        yield point


def gradient_steps(objective: Objective, point: Point, tolerance: float) -> Iterator[Point]:
    """Gradient ascent, with the direction corrected by L-BFGS and the step halved until it gains."""
    past: deque[tuple[Floats, Floats, float]] = deque(maxlen=2 * _MEMORY)
    slope = objective.gradient(point)
    while True:
        direction, amounts = slope.copy(), []
        for step, change, bend in reversed(past):
            amounts.append(step @ direction / bend)
            direction -= amounts[-1] * change
        direction /= objective.curvature(point)
        for (step, change, bend), amount in zip(past, reversed(amounts), strict=True):
            direction += (amount - change @ direction / bend) * step
        promise, found = float(slope @ direction), None
        while found is None and promise > tolerance / 1000:
            found = objective.at(point.x + direction)
            if found.gain_over(point) < promise / 1e4:
                found, direction, promise = None, direction / 2, promise / 2
        if found is None:
            if not past:
                return
            past.clear()
            continue
        step, change = found.x - point.x, slope - (slope := objective.gradient(found))
        if (bend := float(step @ change)) > 0:
            past.append((step, change, bend))
        else:
            past.clear()
        point = found
        yield point


class _Run:
    def __init__(self, objective: Objective, x: Floats, tolerance: float) -> None:
        self.point = objective.at(x)
        self.values, self.likelihoods = [self.point.value], [self.point.log_likelihood]
        self.converged = False
        self._tolerance = tolerance
        steps = em_steps if objective.problem.spec.method == "em" else gradient_steps
        self._steps = steps(objective, self.point, self._tolerance)

    def go(self, until: int, advance: Advance) -> None:
        while not self.converged and len(self.values) <= until:
            point = next(self._steps, None)
            if point is None:
                self.converged = True
                return
            self.point = point
            self.values.append(point.value)
            self.likelihoods.append(point.log_likelihood)
            self.converged = len(self.values) > 2 and point.value - self.values[-3] < self._tolerance
            advance(1)


def climb(objective: Objective, start: Floats | None = None, rough: bool = False) -> tuple[Point, FitTrace]:
    """Without a `start`, begin at the counts of the known cells, scattered where those say nothing."""
    spec, weights = objective.problem.spec, objective.problem.row_weights
    # Small tables are checked by hand to four digits; large ones are only as sure as their sample.
    tolerance = weights.sum() * min(2e-13 * len(weights) ** 2, 1e-6)
    if rough:  # enough to compare graphs, where each arc costs several units
        tolerance = min(weights.sum() * 1e-4, 0.2)
    blank = objective.unanchored() if start is None else []
    starts = _scattered(objective, blank) if blank else [objective.start() if start is None else start]
    with progress(f"learning tables by {'EM' if spec.method == 'em' else 'the gradient'}") as advance:
        runs: list[_Run] = []
        for x in starts:
            runs.append(_Run(objective, x, tolerance))
            runs[-1].go(_TRIAL_STEPS, advance)
            runs = sorted(runs, key=lambda run: -run.point.value)[:_FINALISTS]
        if blank and not objective.problem.hidden:
            # Where the data cannot tell, such as for two columns that no row shows together, invent nothing.
            runs.insert(0, _Run(objective, objective.start(), tolerance))
        for run in runs:
            run.go(MOST_STEPS, advance)
    top = max(run.point.value for run in runs)
    best = next(run for run in runs if run.point.value >= top - 10 * tolerance)
    trail = tuple(best.likelihoods), tuple(best.values)
    tried = STARTS if blank else 1
    return best.point, FitTrace(spec.method, *trail, best.converged, tried, best.point.impossible)


def _scattered(objective: Objective, blank: list[int]) -> list[Floats]:
    """Random starts. On a large table they compete on a sample of it, and only the winner is given."""
    problem = objective.problem
    rng, weights = np.random.default_rng(problem.spec.seed), problem.row_weights
    if len(weights) > 2 * _SAMPLE:
        drawn = rng.multinomial(_SAMPLE, weights / weights.sum())
        sample = problem.reweighted(np.arange(len(weights)), drawn * weights.sum() / _SAMPLE)
        return [objective.without_zeros(climb(Objective(sample))[0].x)]
    # Bold starts suit a few columns. With many, they sort the rows at random and stay that way.
    even = objective.start()
    return [objective.scattered(even, blank, rng, spread) for spread in np.geomspace(1.5, 0.1, STARTS)]
