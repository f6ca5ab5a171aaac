"""One question to a network, worked by hand: its factors, what can be dropped, and the elimination."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from bayesmagic.common.numbers import fraction_from_log
from bayesmagic.inference import elimination_order
from bayesmagic.model.decomposition import decompose
from bayesmagic.model.evidence import Event, Evidence, StateWeights, Trials, state_is, variables_in
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.explain.elimination import (
    Assignment,
    EliminationStep,
    ExactFactor,
    assignments,
    eliminate,
    holds_in,
    multiply,
)
from bayesmagic.render.cpds import discrete_view_of

# Where a factor comes from: a variable, whose CPD it is, or a part of the evidence.
FactorSource: TypeAlias = int | Event | StateWeights | Trials

_MOST_PRODUCTS = 6000  # a derivation is for reading: past this, nobody would
_MOST_FACTORS = 100  # and steps: each one lengthens the numerators and denominators
_MOST_TRIALS = 1000  # in a power that is worked in fractions
_LEAST_LOG = -20_000.0  # of a likelihood that is made into a fraction


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """With no `targets`, the product of what is left is the probability of the evidence."""

    network: BayesianNetwork  # with the CPDs of `decomposed` as their small factors
    decomposed: tuple[int, ...]
    targets: tuple[int, ...]
    evidence: Evidence
    known: Assignment  # the states to which the factors are reduced
    barren: tuple[int, ...]  # no ancestors of the question, so their tables sum to 1
    sources: Mapping[ExactFactor, FactorSource]  # of all but the steps' results
    cancelled: tuple[ExactFactor, ...]  # the same in numerator and denominator
    kept: tuple[ExactFactor, ...]  # those that the steps start from
    steps: tuple[EliminationStep, ...]
    left: tuple[ExactFactor, ...]  # after the steps
    worked: Collection[ExactFactor]  # those that are short enough for their numbers to be worked out
    products: Mapping[tuple[int, ...], Fraction]  # of what is left, by the targets' states; empty if too long

    @property
    def exact(self) -> bool:
        """Densities and the likelihoods of texts are rounded."""
        return not any(self.sources[factor] in self.evidence.leaf_values for factor in self.kept)

    def ratio(self, factor: ExactFactor, states: Assignment) -> tuple[Fraction, Fraction] | None:
        """A counted entry's numerator and denominator."""
        v = self.sources.get(factor)
        if not isinstance(v, int) or not self.network.variables[v].discrete:
            return None
        view = discrete_view_of(self.network, v)
        return None if view.is_written else view.cpd.ratio(_index(self.network.family(v), self.known, states))


def factorised(network: BayesianNetwork, evidence: Evidence) -> Derivation:
    """The factors of every variable with states and of the evidence, with nothing dropped or summed out."""
    known = {**evidence.observed, **evidence.do}
    variables = {*network.discrete, *evidence.leaf_values}.difference(evidence.do)
    sources = _factors(network, [v for v in network.order if v in variables], evidence, known)
    worked = {factor for factor, source in sources.items() if _is_short_enough(network, source, evidence)}
    factors = tuple(sources)
    return Derivation(
        network=network,
        decomposed=(),
        targets=(),
        evidence=evidence,
        known=known,
        barren=(),
        sources=sources,
        cancelled=(),
        kept=factors,
        steps=(),
        left=factors,
        worked=worked,
        products={},
    )


def derive(
    model: BayesianNetwork, targets: tuple[int, ...], evidence: Evidence, first: Sequence[int] = ()
) -> Derivation:
    """Variable elimination for P(targets, evidence), which must be possible and hold no belief.

    The variables of `first` are summed out before any other, in that order, even if they cannot matter.
    """
    known = {v: state for v, state in {**evidence.observed, **evidence.do}.items() if v not in targets}
    needed = model.ancestral_set(evidence, [*targets, *first, *evidence.do])
    barren = tuple(v for v in model.order if v not in needed)
    relevant = sorted(needed - evidence.do.keys())
    decomposed = tuple(v for v in relevant if _needs_decomposing(model, v, known))
    network = _with_small_factors(model, decomposed)
    skipped = {*barren, *evidence.do}
    sources = _factors(network, [v for v in network.order if v not in skipped], evidence, known)
    kept = (
        _connected_to([*targets, *first], list(sources), len(network.variables)) if targets else list(sources)
    )
    cancelled = sources.keys() - kept

    steps, left = eliminate(kept, first, network.sizes)
    order = elimination_order(network.sizes, [factor.scope for factor in left], targets)
    later_steps, left = eliminate(left, order, network.sizes)
    steps += later_steps
    # The target's own table, which is its prior, leads the last product as it does in Bayes' rule.
    left.sort(key=lambda factor: sources.get(factor) not in targets)

    budget = _Budget(network.sizes, {f for f in kept if _is_short_enough(network, sources[f], evidence)})
    for step in steps[:_MOST_FACTORS]:
        budget.work_out(step)
    products = {}
    if budget.spend(targets, left):
        last = multiply(left)
        products = {
            tuple(states.values()): last.value(states) for states in assignments(targets, network.sizes)
        }
    return Derivation(
        network=network,
        decomposed=decomposed,
        targets=targets,
        evidence=evidence,
        known=known,
        barren=tuple(v for v in barren if all(v != trials.event.variable for trials in evidence.trials)),
        sources=sources,
        cancelled=tuple(factor for factor in sources if factor in cancelled),
        kept=tuple(kept),
        steps=tuple(steps),
        left=tuple(left),
        worked=budget.worked,
        products=products,
    )


class _Budget:
    """Decides which products are short enough to work out."""

    def __init__(self, sizes: Sequence[int], worked: set[ExactFactor]) -> None:
        self.worked = worked
        self._sizes = sizes
        self._left = _MOST_PRODUCTS

    def spend(self, scope: Sequence[int], factors: Sequence[ExactFactor]) -> bool:
        cost = math.prod(self._sizes[v] for v in scope) * len(factors)
        if cost > self._left or len(factors) > _MOST_FACTORS or not self.worked.issuperset(factors):
            return False
        self._left -= cost
        return True

    def work_out(self, step: EliminationStep) -> None:
        """Fills in the step's table at once, so that no later step has to recurse through it."""
        if self.spend((*step.result.scope, step.variable), step.inputs):
            self.worked.add(step.result)
            for states in assignments(step.result.scope, self._sizes):
                step.result.value(states)


def _needs_decomposing(network: BayesianNetwork, v: int, known: Assignment) -> bool:
    """A large CPD is one small row once its parents are known, and one of a single parent has no parts."""
    parents = network.parents[v]
    if not network.variables[v].discrete or len(parents) < 2 or all(parent in known for parent in parents):
        return False
    return discrete_view_of(network, v).is_large


def _with_small_factors(network: BayesianNetwork, large: Sequence[int]) -> BayesianNetwork:
    """With these CPDs decomposed, and the variables that this adds named for a reader."""
    if not large:
        return network
    decomposition = decompose(network, large)
    variables = list(decomposition.network.variables)
    for v, (*added, _) in decomposition.parts.items():
        view = discrete_view_of(network, v)
        for u, name in zip(added, view.auxiliary_names(len(added)), strict=True):
            variables[u] = replace(
                variables[u], name=name, states=view.auxiliary_states(len(variables[u].states))
            )
    return replace(decomposition.network, variables=tuple(variables))


def _connected_to(targets: Sequence[int], factors: list[ExactFactor], variables: int) -> list[ExactFactor]:
    """The factors that a chain of shared variables connects to a target. Any other is a constant."""
    # A graph whose nodes are the variables, and then the factors.
    links: list[list[int]] = [[] for _ in range(variables)] + [list(factor.scope) for factor in factors]
    for node, factor in enumerate(factors, variables):
        for v in factor.scope:
            links[v].append(node)
    connected = reachable(links, targets)
    return [factor for node, factor in enumerate(factors, variables) if node in connected]


def _factors(
    network: BayesianNetwork, variables: Sequence[int], evidence: Evidence, known: Assignment
) -> dict[ExactFactor, FactorSource]:
    """The CPDs of these variables, and the evidence that is not filled into them."""
    factors: dict[ExactFactor, FactorSource] = {_cpd(network, v, evidence, known): v for v in variables}
    fixed = {**evidence.observed, **evidence.do}
    for event in (*evidence.events, *(state_is(v, state) for v, state in fixed.items() if v not in known)):
        factors[_indicator(event, known)] = event
    for trials in evidence.trials:
        factors[_repeated(network, trials, known)] = trials
    for weights in evidence.likelihoods:
        factors[_likelihood(weights, known)] = weights
    return factors


def _index(axes: Sequence[int], known: Assignment, states: Assignment) -> tuple[int, ...]:
    return tuple(known[v] if v in known else states[v] for v in axes)


def _unknown(axes: Sequence[int], known: Assignment) -> tuple[int, ...]:
    return tuple(dict.fromkeys(v for v in axes if v not in known))


def _cpd(network: BayesianNetwork, v: int, evidence: Evidence, known: Assignment) -> ExactFactor:
    if network.variables[v].discrete:
        cpd, family = network.table(v), network.family(v)
        return ExactFactor(
            _unknown(family, known), lambda states: cpd.fraction(_index(family, known, states))
        )
    logs, parents = network.cpds[v].log_likelihood(evidence.leaf_values[v]), network.parents[v]
    return ExactFactor(
        _unknown(parents, known), lambda states: fraction_from_log(logs[_index(parents, known, states)])
    )


def _indicator(event: Event, known: Assignment) -> ExactFactor:
    def value(states: Assignment) -> Fraction:
        return Fraction(holds_in(event, {**states, **known}))

    return ExactFactor(_unknown(list(variables_in(event)), known), value)


def _repeated(network: BayesianNetwork, trials: Trials, known: Assignment) -> ExactFactor:
    return ExactFactor(
        _unknown(trials.parents, known),
        lambda states: one_trial(network, trials, known, states) ** trials.count,
    )


def one_trial(network: BayesianNetwork, trials: Trials, known: Assignment, states: Assignment) -> Fraction:
    """The probability of one of the trials, under these states of their variable's parents."""
    cpd = (network.undecomposed or network).table(trials.event.variable)
    row = _index(trials.parents, known, states)
    return sum((cpd.fraction((*row, state)) for state in trials.event.states), Fraction(0))


def _likelihood(weights: StateWeights, known: Assignment) -> ExactFactor:
    axes = [weights.variable]
    return ExactFactor(_unknown(axes, known), lambda states: weights.values[_index(axes, known, states)[0]])


def _is_short_enough(network: BayesianNetwork, source: FactorSource, evidence: Evidence) -> bool:
    """A leaf's likelihood can be so small that its denominator would fill the memory."""
    if isinstance(source, Trials):
        return source.count <= _MOST_TRIALS
    if not isinstance(source, int) or source not in evidence.leaf_values:
        return True
    logs = network.cpds[source].log_likelihood(evidence.leaf_values[source])
    return not (np.isfinite(logs) & (logs < _LEAST_LOG)).any()
