"""Estimates by likelihood weighting or, if that may miss rare cases, importance sampling."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log, log_sum
from bayesmagic.common.indexing import flat_index
from bayesmagic.common.progress import Advance, progress
from bayesmagic.common.wording import counted
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Event, Evidence, holds, variables_in
from bayesmagic.model.network import BayesianNetwork

METHOD_NAMES = {
    "rejection": "by rejection",
    "weighting": "by likelihood weighting",
    "gibbs": "by Gibbs sampling",
}
FEWEST_EFFECTIVE = 30  # below this, the standard error is itself a guess
_NO_WEIGHT = -1e300  # a log weight that is safe to subtract from −∞
_BATCH = 1 << 23  # states drawn at once, over all variables


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arrays have an axis for each target; for an event, one axis of false and true."""

    values: Floats
    errors: Floats
    effective: float  # Kish's effective sample size
    used_importance: bool = False  # sampling, after likelihood weighting proved unreliable
    tied: tuple[tuple[int, ...], ...] = ()  # the sets of variables that Gibbs sampling redrew as one


def automatically(sampler: Sampler, evidence: Evidence, count: int, advance: Advance) -> Estimate:
    """By likelihood weighting where that is reliable, and otherwise by importance sampling."""
    sums = sampler.weighted_sums(evidence, count, advance)
    if sampler.is_reliable(sums, evidence):
        return Estimate(sums.shares, sums.errors, sums.effective)
    return sampler.by_importance(evidence, count)


def estimate(
    engine: Engine,
    targets: tuple[int, ...],
    event: Event | None,
    evidence: Evidence,
    samples: int,
    rng: np.random.Generator,
    advance: Advance = lambda amount: None,
    method: Callable[[Sampler, Evidence, int, Advance], Estimate] = automatically,
) -> Estimate:
    """The table over `targets` or, with none, of `event`. A belief's states share the samples evenly."""
    sampler = Sampler(engine, targets, None if targets else event, rng)
    cases = evidence.cases()
    parts = [
        (float(share), method(sampler, given, (samples + place) // len(cases), advance))
        for place, (share, given) in enumerate(cases)
    ]
    values = np.sum([share * part.values for share, part in parts], axis=0)
    errors = np.hypot.reduce([share * part.errors for share, part in parts], axis=0)
    effective = 1 / sum(share**2 / part.effective for share, part in parts)
    used_importance = any(part.used_importance for _, part in parts)
    tied = tuple(dict.fromkeys(block for _, part in parts for block in part.tied))
    return Estimate(
        values.reshape(sampler.shape), errors.reshape(sampler.shape), effective, used_importance, tied
    )


class Sampler:
    """Its estimates are flat: a number for each entry of the targets' table, or for false and true."""

    def __init__(
        self, engine: Engine, targets: tuple[int, ...], event: Event | None, rng: np.random.Generator
    ) -> None:
        self.engine, self.targets, self.event, self.rng = engine, targets, event, rng
        self.wanted = set(variables_in(event) if event else targets)
        self.shape = [engine.model.sizes[v] for v in targets] or [2]
        self.size = math.prod(self.shape)

    def entries(self, codes: Ints) -> Ints:
        """(rows,): the entry in which each of (variables, rows) states lies."""
        if self.event:
            return holds(self.event, codes.__getitem__).astype(np.intp)
        return flat_index((codes[v] for v in self.targets), self.shape, codes.shape[1])

    def weighted_sums(self, evidence: Evidence, count: int, advance: Advance) -> WeightSums:
        """By likelihood weighting or, from a joint distribution, by exact draws."""
        engine = self.engine

        def draw(size: int) -> tuple[Ints, Floats]:
            if isinstance(engine.model, BayesianNetwork):
                codes, logs = engine.weighted_sample(size, evidence, self.rng, self.wanted)
            else:
                codes, logs = engine.sample(size, evidence, self.rng, leaves=False).codes, np.zeros(size)
            return self.entries(codes), logs

        return self.summed(draw, count, len(engine.model.variables), advance)

    def is_reliable(self, sums: WeightSums, evidence: Evidence) -> bool:
        """Whether one more sample, of the greatest weight possible, would move these sums little.

        A case that was never drawn is unlikely to be worth more than a few such samples.
        """
        if sums.effective < FEWEST_EFFECTIVE:
            return False
        is_network = isinstance(self.engine.model, BayesianNetwork)
        heaviest = self.engine.heaviest_weight(evidence, self.wanted) if is_network else 0.0
        most_moved = math.exp(min(heaviest - sums.log_total, 0))
        return bool(3 * most_moved <= sums.errors.min())

    def by_importance(self, evidence: Evidence, count: int) -> Estimate:
        """From the engine's proposal, which draws rare entries of the answer often enough to measure."""
        proposal = self.engine.proposal(self.targets, self.event, evidence)
        proposal.require_possible()
        possible = proposal.log_posterior > -np.inf
        with progress("sampling again, for rare cases", count) as advance:
            sums = self.summed(partial(proposal.draw, rng=self.rng), count, proposal.variables, advance)
        if not proposal.exact:
            require_effective_samples(count, sums.effective)
        expected, errors = np.exp(proposal.log_posterior), sums.errors
        entry_sizes = sums.effective_by_entry
        rare = possible & (entry_sizes < FEWEST_EFFECTIVE)
        if proposal.exact:  # so few samples say little of their own spread: allow for two more
            errors[rare] += expected[rare] * (1 - expected[rare]) / (count * proposal.chances[rare])
        else:
            # An entry matters if it is not small, or if it is the question's one number.
            matters = rare & ((np.maximum(expected, sums.shares) * sums.effective > 1) | (len(rare) == 2))
            fewest = float(entry_sizes[matters].min(initial=np.inf))
            require_effective_samples(count, fewest, " for one of the answers")
            errors[rare] = np.maximum(errors[rare], 1.5 / sums.effective)  # twice this is the rule of three
        return Estimate(sums.shares, errors, sums.effective, used_importance=True)

    def summed(
        self, draw: Callable[[int], tuple[Ints, Floats]], count: int, variables: int, advance: Advance
    ) -> WeightSums:
        sums = WeightSums(self.size)
        batch = min(max(_BATCH // max(variables, *self.engine.model.sizes), 1), 1 << 16)
        for start in range(0, count, batch):
            size = min(batch, count - start)
            sums.add(*draw(size))
            advance(size)
        return sums


class WeightSums:
    """Each entry's sum of weights and of their squares, in units of its own largest weight so far.

    With weights wₛ, an entry's estimate is p = Σ wₛ [s is in it] / Σ wₛ. Its variance, by the delta method,
    is Σ wₛ² ([s is in it] − p)² / (Σ wₛ)², and the effective sample size is (Σ wₛ)² / Σ wₛ².
    """

    def __init__(self, size: int) -> None:
        self._weights, self._squares, self._tops = np.zeros(size), np.zeros(size), np.full(size, _NO_WEIGHT)

    def add(self, entries: Ints, logs: Floats) -> None:
        tops, size = self._tops.copy(), len(self._tops)
        np.maximum.at(tops, entries, logs)
        shrink, weights = np.exp(self._tops - tops), np.exp(logs - tops[entries])
        self._weights = self._weights * shrink + np.bincount(entries, weights, size)
        self._squares = self._squares * shrink**2 + np.bincount(entries, weights**2, size)
        self._tops = tops

    @property
    def log_total(self) -> float:
        return float(log_sum(log(self._weights) + self._tops))

    @property
    def shares(self) -> Floats:
        """Each entry's estimate. Some sample must carry weight."""
        weights = self._weights * np.exp(self._tops - self._tops.max())
        return np.asarray(weights / weights.sum())

    @property
    def effective_by_entry(self) -> Floats:
        """Each entry's own effective sample size."""
        return np.asarray(self._weights**2 / np.maximum(self._squares, 1))

    @property
    def effective(self) -> float:
        return float(np.hypot.reduce(self._spreads)) ** -2 if self._weights.any() else 0.0

    @property
    def errors(self) -> Floats:
        shares, spreads = self.shares, self._spreads
        rest, spread_of_rest = 1 - shares, np.sqrt(np.maximum((spreads**2).sum() - spreads**2, 0))
        top = int(shares.argmax())  # for this one, subtracting would lose the rest if they are tiny
        rest[top] = np.delete(shares, top).sum()
        spread_of_rest[top] = np.hypot.reduce(np.delete(spreads, top), initial=0)
        return np.asarray(np.hypot(spreads * rest, spread_of_rest * shares))

    @property
    def _spreads(self) -> Floats:
        """√Σ wₛ² over each entry's samples, as a share of all the weight."""
        return np.asarray(self.shares / np.sqrt(np.maximum(self.effective_by_entry, 1)))


def require_effective_samples(samples: int, effective: float, whose: str = "", by: str = "") -> None:
    drawn = counted(samples, "sample")
    if not effective:
        raise QuestionError(
            f"none of the {drawn} carries any weight{whose}: that is impossible, or too rare to sample",
            hint=f"drop `approximate` to find out which, or try `approximate {samples * 100} P(…){by}`",
        )
    if effective < FEWEST_EFFECTIVE:
        enough = 10 ** math.ceil(math.log10(samples * 3 * FEWEST_EFFECTIVE / effective))
        raise QuestionError(
            f"too few samples carry weight{whose}: the effective sample size of the {drawn} is "
            f"{effective:.1f}, and an estimate needs {FEWEST_EFFECTIVE}",
            hint=f"try `approximate {enough} P(…){by}`, give less evidence, "
            "or drop `approximate` for the exact answer",
        )
