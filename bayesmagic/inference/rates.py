"""Exact inference with unknown rates, by integrating each one out for the question at hand.

What is certain of a rate's children adds to its Beta's counts, and is a likelihood on its parents u. The
other children that matter are then drawn one after another, as from Pólya's urn. With s successes and f
failures before it, a child of n draws has

    P(k | u, s) = C(n, k) B(a + s + k, b + f + n − k) / B(a + s, b + f)

An auxiliary variable carries s along. What is left is a network of tables, in which the rate is a leaf.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference.elimination import VARIABLE_COST
from bayesmagic.inference.methods import Method, NetworkInference
from bayesmagic.inference.sampling import blank_sample
from bayesmagic.model.beta import BetaMixture, log_kernel
from bayesmagic.model.cpd.base import CPD, ParentStates, Value
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD, needs_tables
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Event, Evidence, variables_in
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.rates import draws_of, prior_of, tally
from bayesmagic.model.regions import EVERYWHERE, Region
from bayesmagic.model.variables import Variable


@dataclass(frozen=True, eq=False, kw_only=True)
class _RateLeaf(BetaCPD):
    """A rate's Beta given its parents and the urn. Observing it brings in the likelihood of all the rest."""

    logs: Floats

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        return np.asarray(self.logs[parents])


class _Urn(NamedTuple):
    """The successes so far: one number for each combination of `scope`, which has no variable or one."""

    scope: tuple[int, ...]
    successes: Ints
    draws: int

    def added_to(self, beta: BetaCPD) -> BetaCPD:
        """With axes (*parents, *scope)."""
        return BetaCPD(
            np.asarray(np.add.outer(beta.a, self.successes)),
            np.asarray(np.add.outer(beta.b, self.draws - self.successes)),
        )


def _log_rising(start: Floats, most: int) -> Floats:
    """(…, most + 1): log x (x + 1) … (x + k − 1) for each k. Unlike log Γ, it keeps its digits for vast x."""
    logs = np.log(np.add.outer(start, np.arange(most))).cumsum(axis=-1)
    return np.concatenate([np.zeros((*np.shape(start), 1)), logs], axis=-1)


def _beta_binomial(beta: BetaCPD, child: AtRateCPD) -> Floats:
    """(…, states)"""
    k, n = np.array(child.successes), child.draws
    above = _log_rising(beta.a, n)[..., k] + _log_rising(beta.b, n)[..., n - k]
    return np.asarray(np.exp(child.log_coefficients + above - _log_rising(beta.a + beta.b, n)[..., -1:]))


class _Collapser:
    """Builds the network of tables. It is right about the targets and the evidence, and no other variable."""

    def __init__(self, model: BayesianNetwork, evidence: Evidence, targets: Collection[int]) -> None:
        self._model, self._evidence, self._targets = model, evidence, targets
        self._needed = model.ancestral_set(evidence, targets).difference(evidence.observed, evidence.do)
        self._variables, self._parents = list(model.variables), list(model.parents)
        self._cpds: list[CPD] = list(model.cpds)
        self._entries = 0

    def collapsed(self) -> tuple[BayesianNetwork, Evidence]:
        model, evidence = self._model, self._evidence
        for rate in model.rates:
            self._integrate_out(rate)
        network = BayesianNetwork(
            variables=tuple(self._variables), parents=tuple(self._parents), cpds=tuple(self._cpds)
        )
        others = tuple(trials for trials in evidence.trials if set(trials.parents).isdisjoint(model.rates))
        seen = {rate: EVERYWHERE for rate in model.rates if rate in self._needed}
        return network, replace(evidence, trials=others, leaf_values={**seen, **evidence.leaf_values})

    def _integrate_out(self, rate: int) -> None:
        model, finding = self._model, self._evidence.leaf_values.get(rate)
        prior, counts = prior_of(model, rate), tally(model, rate, self._evidence)
        self._variables[rate] = Variable(model.names[rate], domain="continuous")
        beta, urn = counts.added_to(prior), _Urn((), np.array(0), 0)
        uncertain = [child for child in model.children[rate] if child in self._needed]
        for child in set(model.children[rate]).difference(uncertain):
            self._set(child, (), np.arange(model.sizes[child]) == self._evidence.observed.get(child, 0))

        if isinstance(finding, float):  # the rate is known, so its children are independent
            for child in uncertain:
                cpd = draws_of(model, child)
                k = np.array(cpd.successes, dtype=float)
                self._set(child, (), np.exp(cpd.log_coefficients + log_kernel(finding, k, cpd.draws - k)))
            seen = counts.log_coefficients + log_kernel(finding, counts.successes, counts.failures)
            self._cpds[rate] = _RateLeaf(beta.a, beta.b, logs=prior.log_likelihood(finding) + seen)
            return

        for child in uncertain:
            self._count(np.size(beta.a) * urn.successes.size * model.sizes[child])
            table = _beta_binomial(urn.added_to(beta), draws_of(model, child))
            self._set(child, (*model.parents[rate], *urn.scope), table)
            if child != uncertain[-1] or rate in self._targets or finding is not None:
                urn = self._after(urn, child)
        last = urn.added_to(beta)
        logs = np.add.outer(counts.log_likelihoods(prior), np.zeros(urn.successes.shape))
        if finding is not None:
            logs = logs + last.log_likelihood(finding)
        self._parents[rate] = (*model.parents[rate], *urn.scope)
        self._cpds[rate] = _RateLeaf(last.a, last.b, logs=logs)

    def _after(self, urn: _Urn, child: int) -> _Urn:
        cpd = draws_of(self._model, child)
        if not urn.scope:
            return _Urn((child,), np.array(cpd.successes), cpd.draws)
        totals = np.arange(urn.draws + cpd.draws + 1)
        self._count(urn.successes.size * len(cpd.successes) * len(totals))
        name = f"{self._model.names[child]}.successes"
        self._variables.append(Variable(name, tuple(map(str, totals)), role="auxiliary"))
        self._parents.append((*urn.scope, child))
        self._cpds.append(
            TabularCPD((np.add.outer(urn.successes, cpd.successes)[..., None] == totals).astype(float))
        )
        return _Urn((len(self._variables) - 1,), totals, len(totals) - 1)

    def _set(self, v: int, parents: tuple[int, ...], table: Floats | Mask) -> None:
        self._parents[v], self._cpds[v] = parents, TabularCPD(table.astype(float))

    def _count(self, entries: int) -> None:
        self._entries += entries
        check_memory(4 * self._entries, "integrating out this rate", "observe more of its children")


def rates_as_leaves(
    model: BayesianNetwork, targets: Collection[int], evidence: Evidence
) -> tuple[BayesianNetwork, Evidence]:
    """A network of tables and evidence on it, under which the targets have the same posterior."""
    return _Collapser(model, evidence, targets).collapsed()


class RateInference:
    """As `NetworkInference`, for a network with unknown rates."""

    last_method: Method = "elimination"

    def __init__(self, model: BayesianNetwork) -> None:
        self._model = model

    def _collapsed(
        self, evidence: Evidence, targets: Collection[int] = ()
    ) -> tuple[NetworkInference, Evidence]:
        network, plain = rates_as_leaves(self._model, targets, evidence)
        return NetworkInference(network, "elimination"), plain

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        """One variable at a time, which spares joining all of a rate's children."""
        model, log_evidence = self._model, self.log_evidence(evidence)
        if log_evidence == -np.inf:
            return np.zeros(model.starts[-1]), log_evidence
        weights = [self.unnormalized_posterior([v], evidence) for v in model.discrete]
        return np.concatenate([np.empty(0), *(its / its.sum() for its in weights)]), log_evidence

    def cost(self, evidence: Evidence, targets: Sequence[int] | None) -> float:
        asked = self._model.discrete if targets is None else targets
        inference, plain = self._collapsed(evidence)
        return (VARIABLE_COST * len(self._model.variables) + inference.cost(plain, ())) * max(len(asked), 1)

    def unnormalized_posterior(self, targets: Sequence[int], evidence: Evidence) -> Floats:
        inference, plain = self._collapsed(evidence, targets)
        return inference.unnormalized_posterior(targets, plain)

    def event_weights(self, event: Event, evidence: Evidence) -> Floats:
        inference, plain = self._collapsed(evidence, list(variables_in(event)))
        return inference.event_weights(event, plain)

    def log_evidence(self, evidence: Evidence) -> float:
        inference, plain = self._collapsed(evidence)
        return inference.log_evidence(plain)

    def best_states(self, targets: Sequence[int], evidence: Evidence) -> tuple[dict[int, int], float]:
        inference, plain = self._collapsed(evidence, targets)
        return inference.best_states(targets, plain)

    def sample(self, codes: Ints, evidence: Evidence, rng: np.random.Generator) -> bool:
        inference, plain = self._collapsed(evidence, self._model.discrete)
        every = blank_sample(inference.model, codes.shape[1])
        is_possible = inference.sample(every, plain, rng)
        codes[:] = every[: len(codes)]
        return is_possible

    def sample_rate(self, rate: int, codes: Ints, evidence: Evidence, rng: np.random.Generator) -> Floats:
        """(rows,): the rate given each row's states, and the trials."""
        model, finding = self._model, evidence.leaf_values.get(rate)
        if isinstance(finding, Region):
            message = f"{name_text(model.names[rate])} is an unknown rate, and cannot be drawn within a range"
            raise QuestionError(
                message, hint="ask `P(…)`, which is exact; or draw without it, and keep the rows that fit"
            )
        if finding is not None:
            return np.full(codes.shape[1], float(finding))
        beta = tally(model, rate, replace(evidence, observed={})).added_to(prior_of(model, rate))
        rows = tuple(codes[parent] for parent in model.parents[rate])
        a, b = np.asarray(beta.a)[rows], np.asarray(beta.b)[rows]
        for child in set(model.children[rate]).difference(evidence.do):
            cpd = draws_of(model, child)
            successes = np.array(cpd.successes)[codes[child]]
            a, b = a + successes, b + (cpd.draws - successes)
        return np.asarray(rng.beta(a, b, codes.shape[1]))

    def posterior(self, rate: int, evidence: Evidence) -> BetaMixture:
        """p(θ | e) = Σ P(u, s | e) Beta(θ; a + s, b + f), for evidence that is possible."""
        inference, plain = self._collapsed(evidence, [rate])
        leaf, scope = prior_of(inference.model, rate), inference.model.parents[rate]
        weights = inference.unnormalized_posterior(scope, plain) if scope else np.ones(())
        region = evidence.leaf_values.get(rate, EVERYWHERE)
        if not isinstance(region, Region):
            raise QuestionError(
                f"{name_text(self._model.names[rate])} is given, so it cannot also be asked for"
            )
        return BetaMixture.of(weights, leaf.a, leaf.b, region)

    @property
    def batch(self) -> NoReturn:
        raise needs_tables()
