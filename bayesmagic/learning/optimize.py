"""Climbing the objective of `em.py`: by accelerated EM or by gradient ascent, from one start or several.

Each method is a generator of iterates, so a caller can take its steps one at a time.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import Advance, progress
from bayesmagic.common.wording import counted
from bayesmagic.errors import DataError
from bayesmagic.learning.em import Iterate, Objective
from bayesmagic.learning.spec import place
from bayesmagic.model.provenance import EMStep, FitTrace

MOST_STEPS = 1000
STARTS = 10
_TRIAL_STEPS = 20  # that every start takes, before the best few go on
_FINALISTS = 2
_SAMPLE_ROWS = 4000
_MOST_RECORDED = 20  # of the steps that are counted
_MEMORY = 8  # past steps that shape the next


def em_steps(objective: Objective, current: Iterate, tolerance: float) -> Iterator[Iterate]:
    """M-step, E-step, and again, until nothing is gained. A jump ahead replaces a step if it gains."""
    acceleration = _Anderson(objective, tolerance)
    while True:
        x = objective.m_step(current)
        following = acceleration.jump(current, x) or objective.e_step(x)
        if following.gain_over(current) <= 0:  # only rounding is left
            return
        current = following
        yield current


class _Anderson:
    """Anderson's acceleration (1965): jump to where the last few steps are heading.

    Let gᵢ be the M-step from xᵢ, fᵢ = gᵢ − xᵢ its move, and k the latest. The jump goes to

        gₖ − Σᵢ γᵢ (gₖ − gᵢ),  where γ minimises ‖fₖ − Σᵢ γᵢ (fₖ − fᵢ)‖,

    and the norm weighs each parameter by the objective's curvature.
    """

    def __init__(self, objective: Objective, tolerance: float) -> None:
        self._objective, self._tolerance = objective, tolerance
        self._past: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY + 1)  # (g, f)
        self._plain_step_next = True

    def jump(self, current: Iterate, m_step: Floats) -> Iterate | None:
        """The E-step after a jump from `current`, or None if the plain step should be taken."""
        self._past.append((m_step, m_step - current.x))
        if self._plain_step_next:
            self._plain_step_next = False
            return None
        ends, moves = map(np.array, zip(*self._past, strict=True))  # (steps, parameters)
        moves *= np.sqrt(self._objective.curvature(current))
        changes = moves[-1] - moves[:-1]
        gamma = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-10)[0]
        landing = self._objective.e_step(m_step - gamma @ (ends[-1] - ends[:-1]))
        gain = landing.gain_over(current)
        # A jump that gains little says nothing about convergence: a plain step must say so too.
        self._plain_step_next = gain < self._tolerance
        if gain > 0:
            return landing
        self._past = deque([self._past[-1]], maxlen=self._past.maxlen)
        return None


class _Secant(NamedTuple):
    """What one step showed of the objective's curvature."""

    step: Floats  # s = xₖ₊₁ − xₖ
    change: Floats  # y = ∇ₖ − ∇ₖ₊₁
    product: float  # s · y, which is positive where the objective is concave


def gradient_steps(objective: Objective, current: Iterate, tolerance: float) -> Iterator[Iterate]:
    """Gradient ascent, with the direction corrected by L-BFGS."""
    past: deque[_Secant] = deque(maxlen=2 * _MEMORY)
    gradient = objective.gradient(current)
    while True:
        direction = _lbfgs_direction(gradient, objective.curvature(current), past)
        following = _line_search(objective, current, direction, float(gradient @ direction), tolerance)
        if following is None:
            if not past:
                return
            past.clear()  # try once more along the plain gradient
            continue
        next_gradient = objective.gradient(following)
        step, change = following.x - current.x, gradient - next_gradient
        if (product := float(step @ change)) > 0:
            past.append(_Secant(step, change, product))
        else:
            past.clear()
        current, gradient = following, next_gradient
        yield current


def _lbfgs_direction(gradient: Floats, curvature: Floats, past: deque[_Secant]) -> Floats:
    """H ∇, by the two-loop recursion (Nocedal and Wright, algorithm 7.4). H starts as 1 / curvature."""
    direction, alphas = gradient.copy(), []
    for step, change, product in reversed(past):
        alphas.append(step @ direction / product)
        direction -= alphas[-1] * change
    direction /= curvature
    for (step, change, product), alpha in zip(past, reversed(alphas), strict=True):
        direction += (alpha - change @ direction / product) * step
    return direction


def _line_search(
    objective: Objective, current: Iterate, direction: Floats, promised: float, tolerance: float
) -> Iterate | None:
    """Halve the step until it gains a ten-thousandth of what the gradient `promised` (Armijo's rule)."""
    while promised > tolerance / 1000:
        trial = objective.e_step(current.x + direction)
        if trial.gain_over(current) >= promised / 1e4:
            return trial
        direction, promised = direction / 2, promised / 2
    return None


class _Run:
    """The climb from one start."""

    def __init__(self, objective: Objective, x: Floats, tolerance: float) -> None:
        self.iterate = objective.e_step(x)
        self.values, self.log_likelihoods = [self.iterate.value], [self.iterate.log_likelihood]
        self.converged = False
        self._tolerance = tolerance
        steps = em_steps if objective.data.spec.method == "em" else gradient_steps
        self._steps = steps(objective, self.iterate, tolerance)

    def go_on(self, most_steps: int, advance: Advance) -> None:
        """Until it has taken this many steps in all, or two steps together gain less than the tolerance.

        It advances by 1 in all. Gains shrink about geometrically, so the share done is how far their
        logarithm has fallen towards the tolerance's.
        """
        done, begun = 0.0, len(self.values)
        while not self.converged and len(self.values) <= most_steps:
            iterate = next(self._steps, None)
            if iterate is None:
                self.converged = True
                break
            self.iterate = iterate
            self.values.append(iterate.value)
            self.log_likelihoods.append(iterate.log_likelihood)
            self.converged = len(self.values) > 2 and iterate.value - self.values[-3] < self._tolerance
            share = max(done, self._fall(begun), (len(self.values) - begun) / (most_steps + 1 - begun))
            advance(share - done)
            done = share
        advance(1 - done)

    def _fall(self, step: int) -> float:
        """From 0 to 1, as the last gain goes from that of this step down to the tolerance."""
        first, last = self.values[step] - self.values[step - 1], self.values[-1] - self.values[-2]
        if not 0 < self._tolerance < last < first < math.inf:
            return 0.0
        return math.log(first / last) / math.log(first / self._tolerance)


class Optimum(NamedTuple):
    objective: Objective
    iterate: Iterate
    trace: FitTrace


def maximize(objective: Objective, start: Floats | None = None, rough: bool = False) -> Optimum:
    """The best of one or more runs. `rough` is just precise enough to compare graphs.

    Without a `start` it begins at the counts of the known cells, and at random where those say nothing.
    """
    data = objective.data
    method, tolerance = data.spec.method, _tolerance(data.row_weights, rough)
    if data.start and start is None:
        _check_start(objective)
    if data.spec.steps:
        return _plain_em(objective, data.spec.steps, tolerance)
    symmetric = objective.symmetric_variables() if start is None else []
    if symmetric:
        starts = _random_starts(objective, symmetric)
    else:
        starts = [objective.start() if start is None else start]

    # Where the data cannot tell, such as for two columns that no row shows together, invent nothing.
    also_plain = bool(symmetric) and not data.hidden
    climbs = len(starts) + min(len(starts), _FINALISTS) + int(also_plain)
    with progress(f"learning tables by {'EM' if method == 'em' else 'the gradient'}", climbs) as advance:
        runs: list[_Run] = []
        for x in starts:
            runs.append(_Run(objective, x, tolerance))
            runs[-1].go_on(_TRIAL_STEPS, advance)
            runs = sorted(runs, key=lambda run: -run.iterate.value)[:_FINALISTS]
        if also_plain:
            runs.insert(0, _Run(objective, objective.start(), tolerance))
        for run in runs:
            run.go_on(MOST_STEPS, advance)

    top = max(run.iterate.value for run in runs)
    best = next(run for run in runs if run.iterate.value >= top - 10 * tolerance)
    trace = FitTrace(
        method=method,
        log_likelihoods=tuple(best.log_likelihoods),
        objectives=tuple(best.values),
        converged=best.converged,
        starts=STARTS if symmetric else 1,
        impossible=best.iterate.impossible,
    )
    return Optimum(objective, best.iterate, trace)


def _plain_em(objective: Objective, count: int, tolerance: float) -> Optimum:
    """Just so many E and M steps, from one start. The last M-step is left for whoever estimates the model."""
    x = objective.start()
    if symmetric := objective.symmetric_variables():
        x = objective.randomized(x, symmetric, np.random.default_rng(objective.data.spec.seed), spread=1)
    last = current = objective.e_step(x)
    log_likelihoods, values, steps = [current.log_likelihood], [current.value], list[EMStep]()
    with progress("learning tables by EM", count) as advance:
        for _ in range(count):
            last, current = current, objective.e_step(objective.m_step(current))
            log_likelihoods.append(current.log_likelihood)
            values.append(current.value)
            if len(steps) < _MOST_RECORDED:
                before = steps[-1].after if steps else objective.cpds(last.x)
                steps.append(EMStep(before, objective.expected_counts(last), objective.cpds(current.x)))
            advance(1)
    converged = current.gain_over(last) < tolerance
    trace = FitTrace("em", tuple(log_likelihoods), tuple(values), converged, 1, last.impossible, tuple(steps))
    return Optimum(objective, last, trace)


def _check_start(objective: Objective) -> None:
    """A row of probability 0 has no posterior, and so would count for nothing."""
    x = objective.start()
    if ruled_out := objective.e_step(x).impossible:
        ruled_out -= objective.e_step(objective.without_zeros(x)).impossible
    if ruled_out > 0:
        rows = counted(ruled_out, "row")
        raise DataError(
            f"the written tables give {rows} probability 0, so learning cannot start there",
            place(objective.data.spec, "method"),
            "write a small number in place of each 0",
        )


def _tolerance(weights: Floats, rough: bool) -> float:
    """The gain in the objective that is too small to go on for."""
    if rough:  # each arc costs several units
        return min(float(weights.sum()) * 1e-4, 0.2)
    # Small tables are checked by hand to four digits; large ones are only as sure as their sample.
    return float(weights.sum()) * min(2e-13 * len(weights) ** 2, 1e-6)


def _random_starts(objective: Objective, variables: list[int]) -> list[Floats]:
    """On a large table the starts compete on a sample of it, and only the winner is given."""
    data = objective.data
    rng, weights = np.random.default_rng(data.spec.seed), data.row_weights
    if data.rows > 2 * _SAMPLE_ROWS:
        drawn = rng.multinomial(_SAMPLE_ROWS, weights / weights.sum())
        sample = data.reweighted(np.arange(data.rows), drawn * weights.sum() / _SAMPLE_ROWS)
        return [objective.without_zeros(maximize(Objective(sample)).iterate.x)]
    # With few columns, a start far from uniform soon finds the clusters. With many, it makes every row's
    # first posterior certain by chance, and EM cannot undo that. So the starts range from far to near.
    even = objective.start()
    return [objective.randomized(even, variables, rng, spread) for spread in np.geomspace(1.5, 0.1, STARTS)]
