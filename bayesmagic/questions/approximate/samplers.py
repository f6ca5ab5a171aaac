"""The samplers that `by` names, each with a standard error that allows for what it may not have seen."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, draw_states, log_sum, shift_of, weighted_count
from bayesmagic.common.progress import Advance
from bayesmagic.common.wording import counted
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine, Gibbs, WholeCases
from bayesmagic.model.cpd.rates import needs_tables
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.approximate.estimation import (
    FEWEST_EFFECTIVE,
    Estimate,
    Sampler,
    WeightSums,
    require_effective_samples,
)

_PILOT = 4096  # cases that are drawn from near the posterior, to learn how weights vary
_MOST_SWEEPS = 40  # of one chain
_CANDIDATES = 4  # for the start of each chain
_MOST_HELD = 1 << 22  # numbers in one array of a batch of chains


def by_rejection(sampler: Sampler, evidence: Evidence, count: int, advance: Advance) -> Estimate:
    """Draws from the prior, and counts among the samples that agree with the evidence."""
    refuse_soft(evidence)
    engine, forced = _engine_for(sampler, evidence), Evidence(do=evidence.do)
    wanted, seen = {*sampler.wanted, *evidence.variables}, replace(evidence, do={})

    def draw(size: int) -> tuple[Ints, Floats]:
        codes, _ = engine.weighted_sample(size, forced, sampler.rng, wanted)
        return sampler.entries(codes), engine.log_weights(codes, seen)

    sums = sampler.summed(draw, count, len(engine.model.variables), advance)
    kept = round(sums.effective)
    if kept < FEWEST_EFFECTIVE:
        raise QuestionError(
            f"{kept or 'none'} of the {counted(count, 'sample')} agreed with the evidence, "
            f"and an estimate needs {FEWEST_EFFECTIVE}",
            hint="ask for more samples, or use `by weighting`",
        )
    # √(p (1 − p) / n) is too small for a count near 0 or n: allow for a few more on the other side.
    return Estimate(sums.shares, np.hypot(sums.errors, 2 / kept), kept)


def refuse_soft(evidence: Evidence) -> None:
    if evidence.leaf_values or evidence.likelihoods or evidence.trials:
        raise QuestionError(
            "rejection keeps the samples whose states agree with the evidence, "
            "and a likelihood, a reading or `times` is no state",
            hint="use `by weighting` or `by gibbs`",
        )


def by_weighting(sampler: Sampler, evidence: Evidence, count: int, advance: Advance) -> Estimate:
    """Likelihood weighting, whose own samples cannot show a heavy case that none of them hit.

    Unless no such case could matter, the variance is also taken over cases from the posterior:

        Var(p) = E[w ([the case is in the entry] − p)² | evidence] / Σ wₛ.
    """
    sums = sampler.weighted_sums(evidence, count, advance)
    require_effective_samples(count, sums.effective, by=" by weighting")
    if sampler.is_reliable(sums, evidence):
        return Estimate(sums.shares, sums.errors, sums.effective)

    cases, pilot = _whole_cases(sampler, evidence), WeightSums(sampler.size)
    codes, logs = cases.draw(_PILOT, sampler.rng)
    require_effective_samples(count, sums.effective if logs.max() > -np.inf else 0, by=" by weighting")
    pilot.add(sampler.entries(codes), logs - log_sum(logs) + cases.log_likelihoods(codes))
    effective = min(sums.effective, math.exp(min(sums.log_total - pilot.log_total, math.log(count))))
    require_effective_samples(count, max(effective, 1e-3), by=" by weighting")
    shares, heavy = sums.shares, pilot.shares
    errors = np.sqrt((heavy * (1 - shares) ** 2 + (1 - heavy) * shares**2) / effective)
    errors = np.maximum(errors, sums.errors)
    # An entry that few samples hit is unsure by about the weight of one more, which may be far from typical.
    one_more = np.maximum(heavy / effective, sums.shares) / np.maximum(sums.effective_by_entry, 1)
    return Estimate(
        shares, np.hypot(errors, np.where(sums.effective_by_entry < FEWEST_EFFECTIVE, one_more, 0)), effective
    )


def by_gibbs(sampler: Sampler, evidence: Evidence, count: int, advance: Advance) -> Estimate:
    """Gibbs sampling in independent chains, of which each sweep is one sample.

    A chain starts at an importance sample and keeps its weight w, so it needs no burn-in however slowly it
    mixes (MacEachern, Clyde and Liu, 1999). If m is the share of a chain's sweeps that lie in an entry,

        p = Σ w m / Σ w,    Var(p) = Σ w² (m − p)² / (Σ w)²,

    over the chains. Correlation within a chain shows as spread between them.
    """
    cases, rng, size = _whole_cases(sampler, evidence), sampler.rng, sampler.size
    gibbs = Gibbs(cases.network, evidence, sampler.wanted)
    # Chains stay so many that what one of them could add is small beside the usual error, about 1 / √count.
    chains = count // min(max(math.isqrt(count) // 8, 1), _MOST_SWEEPS)
    widest = max([_CANDIDATES * cases.variables, *(block.options.shape[1] for block in gibbs.blocks)])
    batch = max(_MOST_HELD // max(widest, _MOST_SWEEPS), 1)
    sums = _ChainSums(size)
    for first in range(0, chains, batch):
        sweeps = (count + np.arange(first, min(first + batch, chains))) // chains  # they add up to `count`
        codes, logs = _starts(cases, len(sweeps), rng)
        live, drawn = logs > -np.inf, int(sweeps.sum())
        codes, logs, sweeps = codes.compress(live, axis=1), logs[live], sweeps[live]
        visits = []
        for sweep in range(sweeps.max(initial=0)):
            gibbs.sweep(codes, rng)
            visits.append((np.arange(len(logs)) * size + sampler.entries(codes))[sweep < sweeps])
        if visits:
            pairs, times = np.unique(np.concatenate(visits), return_counts=True)
            sums.add(logs, pairs // size, pairs % size, times / sweeps[pairs // size])
        advance(drawn)

    if sums.chains < FEWEST_EFFECTIVE - 1e-6:
        raise QuestionError(
            f"too few chains found a likely case to start from: in effect {sums.chains:.1f} of {chains:,}, "
            f"and an estimate needs {FEWEST_EFFECTIVE}",
            hint="ask for more samples, or drop `approximate` for the exact answer",
        )
    shares, variances = sums.estimate()
    spread = float((shares * (1 - shares)).sum())
    effective = min(spread / variances.sum(), count) if spread > 1e-12 and variances.any() else sums.chains
    tied = tuple(block.variables for block in gibbs.blocks if len(block.variables) > 1)
    # A chain may stay long in a rare case where none happened to start. Twice this is the rule of three.
    return Estimate(shares, np.maximum(np.sqrt(variances), 1.5 / sums.chains), effective, tied=tied)


def _starts(cases: WholeCases, chains: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """(variables, chains) states, and log weights. Each is one of a few draws, with their total weight."""
    codes, logs = cases.draw(chains * _CANDIDATES, rng)
    logs = logs.reshape(chains, _CANDIDATES)
    picked = draw_states(np.exp(logs - shift_of(logs, 1)), chains, rng)
    return codes.take(np.arange(chains) * _CANDIDATES + picked, axis=1).astype(np.intp), log_sum(logs, 1)


class _ChainSums:
    """Σ w m, Σ w² m and Σ w² m² for each entry, in units of the largest weight so far."""

    def __init__(self, size: int) -> None:
        self._sums, self._top = np.zeros((3, size)), -math.inf

    def add(self, logs: Floats, chains: Ints, entries: Ints, shares: Floats) -> None:
        """`logs` is by chain. The others list each entry that a chain visited, with its m."""
        top = max(self._top, float(logs.max()))
        self._sums *= math.exp(self._top - top) ** np.array([[1], [2], [2]])
        weights, self._top = np.exp(logs - top)[chains], top
        terms = weights * shares, weights**2 * shares, (weights * shares) ** 2
        self._sums += [weighted_count(entries, term, self._sums.shape[1]) for term in terms]

    @property
    def chains(self) -> float:
        """Their effective number, (Σ w)² / Σ w². A chain's shares sum to 1."""
        total, squares, _ = self._sums.sum(axis=1)
        return float(total**2 / squares) if total else 0.0

    def estimate(self) -> tuple[Floats, Floats]:
        """p, and its variance."""
        plain, crossed, squared = self._sums
        shares = plain / plain.sum()
        spread = squared - 2 * shares * crossed + shares**2 * crossed.sum()
        return shares, np.maximum(spread, 0) / plain.sum() ** 2


def _engine_for(sampler: Sampler, evidence: Evidence) -> Engine:
    if sampler.engine.model.rates:
        raise needs_tables()
    return sampler.engine.identified(sampler.wanted, evidence)


def _whole_cases(sampler: Sampler, evidence: Evidence) -> WholeCases:
    network = _engine_for(sampler, evidence).model
    assert isinstance(network, BayesianNetwork)
    return WholeCases(network, sampler.targets, sampler.event, evidence)
