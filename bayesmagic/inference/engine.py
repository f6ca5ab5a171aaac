"""The one door to inference. An engine answers for one model, and owns every plan and tree made for it."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.wording import counted
from bayesmagic.errors import ImpossibleEvidence, LimitError, QuestionError, Unidentified
from bayesmagic.inference import dirichlet, sampling
from bayesmagic.inference.answers import Draws, Gradients, Posteriors
from bayesmagic.inference.batch.expectation import ExpectationStep
from bayesmagic.inference.causal.formula import Conditional, Formula
from bayesmagic.inference.conflict import conflict_error
from bayesmagic.inference.decisions.induction import BackwardInduction
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.evidence import LogFactor, log_weights, refuse_trials
from bayesmagic.inference.facts import Bounds, FactInference
from bayesmagic.inference.importance import Proposal
from bayesmagic.inference.jeffrey import FarBelief, belief_as_likelihood, by_jeffreys_rule
from bayesmagic.inference.joint import JointInference
from bayesmagic.inference.methods import Method, NetworkInference
from bayesmagic.inference.rates import RateInference, rates_as_leaves
from bayesmagic.inference.residues import posterior_residues
from bayesmagic.inference.tuned import is_tuned, refuse_tuned, tuned_marginals, tuned_posterior
from bayesmagic.model.beta import BetaMixture
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.rates import needs_tables
from bayesmagic.model.diagram import with_policies
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Event, Evidence, Is, Not, holds, state_is, variables_in
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.notation import event_text
from bayesmagic.model.quantities import Quantity, variables_of
from bayesmagic.model.tabulation import at_rows
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.variables import Exact

if TYPE_CHECKING:
    from bayesmagic.inference.causal.effects import Effects

_NO_EVIDENCE = Evidence()


class Engine:
    """Variables and states are positions. Impossible evidence raises, unless a method says otherwise.

    Under do(…), every answer goes through `identified`, and one that the data does not settle is refused.
    A tuned classifier's class is answered from its lines or refused, and everything else from the tables.
    """

    def __init__(self, model: CoreModel, method: Method = "auto") -> None:
        self.model = model
        self.method = method
        self._checks_effects = model.learned is not None

    def __reduce__(self) -> tuple[type[Engine], tuple[CoreModel, Method]]:
        """Plans and trees are made again where they are needed."""
        return Engine, (self.model, self.method)

    def with_cpds(self, changes: Mapping[int, CPD]) -> Engine:
        """An engine for this network with some CPDs replaced, which reuses this one's plans."""
        return self.for_network((self._diagram or self._network_inference.model).with_cpds(changes))

    def for_network(self, network: BayesianNetwork) -> Engine:
        """An engine for another network, which reuses this one's plans if only the numbers differ."""
        changed = Engine(network, self.method)
        if network.decisions or self._diagram:  # the policies, and so the arcs, go with the numbers
            return changed
        changed._inference = NetworkInference(network, self.method, like=self._network_inference)
        if self.model.learned is not None and not self._checks_effects:
            changed._checks_effects = False
        return changed

    @property
    def last_method(self) -> Method:
        """What did the arithmetic of the latest question under one set of evidence."""
        return self._inference.last_method

    @cached_property
    def _inference(self) -> NetworkInference | JointInference | FactInference | RateInference:
        if isinstance(self.model, JointDistribution) and self.model.is_open:
            return FactInference(self.model.variables, self.model.facts)
        if isinstance(self.model, JointDistribution):
            return JointInference(self.model)
        if isinstance(self.model, DynamicNetwork):
            raise QuestionError("this model has no last step", hint="ask about numbered steps, such as X[3]")
        if self._diagram:
            return self.acting._inference
        return RateInference(self.model) if self.model.rates else NetworkInference(self.model, self.method)

    @property
    def _network_inference(self) -> NetworkInference:
        if self.model.rates:
            raise needs_tables()
        if not isinstance(self._inference, NetworkInference):
            raise QuestionError("this needs arcs, and the model is a joint distribution")
        return self._inference

    @cached_property
    def untuned(self) -> Engine:
        """For a question about a feature, which passes through the class on its way."""
        if isinstance(self.model, TunedClassifier):
            return self.for_network(self.model.untuned())
        return self

    # Decisions. Every question to an influence diagram is answered by `acting`.

    @property
    def _diagram(self) -> BayesianNetwork | None:
        return self.model if isinstance(self.model, BayesianNetwork) and self.model.decisions else None

    @property
    def elimination(self) -> VariableElimination:
        return self._network_inference.elimination

    @cached_property
    def at_random(self) -> Engine:
        """For the network in which each decision is made by lot, knowing nothing."""
        if self._diagram is None:
            return self
        self._diagram.require_tables()
        return Engine(with_policies(self._diagram, {}), self.method)

    @cached_property
    def acting(self) -> Engine:
        """For the network in which each decision follows the policy that is best with no evidence."""
        diagram = self._diagram
        if diagram is None:
            return self
        if not diagram.utilities:
            raise QuestionError(
                f"nothing says how {name_text(diagram.names[diagram.decisions[0]])} is decided",
                hint="give the model a utility table, `U(…):`, and the best policy follows",
            )
        strategy = BackwardInduction(diagram, self.at_random.elimination, _NO_EVIDENCE).solve()
        return Engine(strategy.network, self.method)

    @property
    def _network(self) -> BayesianNetwork:
        assert isinstance(self.model, BayesianNetwork), "only a network has leaves or rates"
        return self.model

    # Unknown rates.

    def rate_posterior(self, rate: int, evidence: Evidence) -> BetaMixture:
        self.require_possible(evidence)
        return RateInference(self._network).posterior(rate, self.without_jeffrey(evidence))

    def rates_as_leaves(self, targets: Collection[int], evidence: Evidence) -> tuple[Engine, Evidence]:
        """An engine on tables alone, and evidence for it, under which the targets have the same posterior."""
        if not self.model.rates:
            return self, evidence
        self.require_possible(evidence)
        network, plain = rates_as_leaves(self._network, targets, self.without_jeffrey(evidence))
        return Engine(network), plain

    # Interventions.

    @cached_property
    def _effects(self) -> Effects:
        from bayesmagic.inference.causal.effects import Effects  # a written cell does without
        from bayesmagic.inference.causal.positivity import Positivity

        network = self._network_inference.model
        return Effects(network, Positivity(network, self.unguarded.posterior))

    def guards(self, evidence: Evidence) -> bool:
        """Whether an answer under this evidence may be refused, or differ from what the tables give."""
        if evidence.do and isinstance(self.model, BayesianNetwork):
            for v in self.model.associational.intersection(evidence.do):
                raise QuestionError(
                    f"the data may not settle the effects of {name_text(self.model.names[v])}",
                    hint="ask do(…) of the learned model itself, without decisions or utilities; "
                    "or, to trust the tables, remove `forbid do(…)` from the model's `source`",
                )
        if not (evidence.do and self._checks_effects):
            return False
        return isinstance(self.model, BayesianNetwork) and self._effects.guarded

    @cached_property
    def unguarded(self) -> Engine:
        """The same engine, but taking every arc and table as written."""
        engine = Engine(self.model, self.method)
        engine._inference, engine._checks_effects = self._inference, False
        return engine

    def identified(self, targets: Collection[int], evidence: Evidence) -> Engine:
        """An engine that guards nothing, and is right about these targets under this evidence.

        Its network is this one unless a formula replaces some tables. Raises `Unidentified` if there is none.
        """
        if not self.guards(evidence):
            return self
        factors = self._effects.factors(targets, evidence)
        if not factors:
            return self.unguarded
        network, unreached = self._effects.estimated(factors, targets, evidence)
        engine = Engine(network)
        for v, rows in unreached.items():
            if engine.posterior(network.parents[v], evidence)[rows].any():
                raise self._effects.unseen(v)
        return engine

    def from_tables(self, targets: Collection[int], evidence: Evidence, question: str) -> Engine:
        """As `identified`, for a question that reads or moves the tables behind the answer."""
        refuse_trials(evidence, f"`{question}`")
        refuse_tuned(self.model, targets, evidence, f"`{question}`")
        engine = self.identified(targets, evidence)
        if engine.model is not self.model:
            raise QuestionError(
                f"`{question}` works on the tables, and this effect comes from the data by a formula",
                hint="`explain P(…)` shows the formula",
            )
        return engine

    def formula(self, targets: Collection[int], evidence: Evidence) -> Formula:
        """P(targets | evidence) in terms of what is observed or written. The evidence only fixes states."""
        return self._effects.formula(targets, evidence)

    def counted(self, term: Conditional, states: Mapping[int, int]) -> float | None:
        """A formula's P(v | given) in these states, if the model keeps the counts of all its variables."""
        return self._effects.counted(term, states)

    def drawable(self, evidence: Evidence) -> list[int]:
        """The variables that a sample has: all but any hidden ones that a formula takes the place of."""
        every = range(len(self.model.variables))
        try:
            self.identified(every, evidence)
        except Unidentified:
            unmeasured = self._effects.unmeasured(evidence)
            return [v for v in every if v not in unmeasured]
        return list(every)

    def settled_marginals(self, evidence: Evidence, only: Sequence[int] | None = None) -> Posteriors:
        """As `marginals`, for a view. With `only`, the others are not worked out, and nor is P(evidence)."""
        if only is None and not self.guards(evidence):
            return self.marginals(evidence)
        model = self.model
        plain = self.unguarded if self.guards(evidence) else self
        posteriors = Posteriors(np.full(model.starts[-1], math.nan), model.starts, math.nan)
        if only is None:
            posteriors.flat[:] = plain.marginals(evidence).flat
            with suppress(Unidentified):
                posteriors.log_evidence = self.log_probability(evidence)
        for v in model.discrete if only is None else [v for v in only if model.variables[v].discrete]:
            try:
                engine = self.identified([v], evidence)
                if engine is not plain or only is not None:
                    posteriors[v][:] = engine.posterior([v], evidence)
            except Unidentified as refusal:
                posteriors[v][:], posteriors.unsettled[v] = math.nan, refusal
        return posteriors

    # One set of evidence.

    def marginals(self, evidence: Evidence = _NO_EVIDENCE) -> Posteriors:
        """P(X | evidence) for every discrete X, from one propagation."""
        if self.guards(evidence):
            posteriors = self.settled_marginals(evidence)
            for refusal in posteriors.unsettled.values():
                raise refusal
            return posteriors
        try:
            plain = self.without_jeffrey(evidence)
        except FarBelief:
            return Posteriors(
                by_jeffreys_rule(evidence, lambda case: self.marginals(case).flat),
                self.model.starts,
                self.log_probability(evidence),
            )
        flat, log_evidence = self._inference.marginals(plain)
        if log_evidence == -math.inf:
            raise self.impossible(evidence)
        return tuned_marginals(self.model, Posteriors(flat, self.model.starts, log_evidence), evidence)

    def posterior(self, targets: Sequence[int], evidence: Evidence = _NO_EVIDENCE) -> Floats:
        """P(targets | evidence), with an axis for each target."""
        for v in targets:
            variable = self.model.variables[v]
            if not variable.discrete:
                name = name_text(variable.name)
                raise QuestionError(f"{name} is a {variable.adjective} variable, and has no states")
        if is_tuned(self.model, targets, evidence):
            return tuned_posterior(self.model, targets, evidence)
        if self.guards(evidence):
            return self.identified(targets, evidence).posterior(targets, evidence)
        try:
            plain = self.without_jeffrey(evidence)
        except FarBelief:
            return by_jeffreys_rule(evidence, lambda case: self.posterior(targets, case))
        weights = self._inference.unnormalized_posterior(targets, plain)
        total = weights.sum()
        if not total:
            raise self.impossible(evidence)
        return np.asarray(weights / total)

    def residues(self, targets: Sequence[int], evidence: Evidence) -> Ints:
        """In proportion to `posterior` with no rounding, modulo `PRIME`. It takes no belief."""
        refuse_trials(evidence, "an exact test of independence")
        inference = self.identified(targets, evidence)._network_inference
        return posterior_residues(inference.elimination, tuple(targets), evidence)

    def probability(self, event: Event, evidence: Evidence = _NO_EVIDENCE) -> float:
        """P(event | evidence)."""
        if self.guards(evidence):
            return self.identified(list(variables_in(event)), evidence).probability(event, evidence)
        # True and false are summed apart, so that a certain event comes to exactly 1.
        if is_tuned(self.model, asked := {*variables_in(event)}, evidence):
            chances = tuned_posterior(self.model, asked, evidence)
            return min(float(chances[holds(event, lambda _: np.arange(len(chances)))].sum()), 1.0)
        if isinstance(event, Is):
            weights = self.posterior([event.variable], evidence)
            inside = np.isin(np.arange(len(weights)), list(event.states))
            false, true = float(weights[~inside].sum()), float(weights[inside].sum())
        else:
            false, true = self._event_weights(event, evidence).tolist()
        if not true + false:
            raise self.impossible(evidence)
        return true / (true + false)

    def distribution(
        self, quantity: Quantity, evidence: Evidence = _NO_EVIDENCE
    ) -> tuple[tuple[Exact, ...], Floats]:
        """The values of a quantity, rising, and the probability of each."""
        variables = variables_of(quantity)
        if self.model.rates:
            collapsed, plain = self.rates_as_leaves(variables, evidence)
            return collapsed.distribution(quantity, plain)
        engine = self.identified(variables, evidence)
        if len(variables) == 1 or (variables and isinstance(self.model, JointDistribution)):
            joint = engine.posterior(variables, evidence)
            codes = dict(zip(variables, joint.nonzero(), strict=True))
            _, index, values = at_rows(quantity, codes.__getitem__)
            return values, np.bincount(index, joint[joint.nonzero()], len(values)).astype(float)
        refuse_tuned(self.model, variables, evidence, "arithmetic on the class and a feature")
        values, weights = engine._network_inference.quantity_weights(
            quantity, engine.without_jeffrey(evidence)
        )
        if not weights.sum():
            raise self.impossible(evidence)
        return values, weights / weights.sum()

    def bounds(self, event: Event, evidence: Evidence) -> Bounds:
        """The least and the greatest P(event | evidence), over the joints that fit a model's open facts."""
        assert isinstance(self._inference, FactInference)
        if not self.is_possible(evidence):
            raise self.impossible(evidence)
        return self._inference.bounds(event, evidence)

    def _event_weights(self, event: Event, evidence: Evidence) -> Floats:
        """In proportion to P(not event | evidence) and P(event | evidence)."""
        try:
            plain = self.without_jeffrey(evidence)
        except FarBelief:
            sides = Not(event), event
            return by_jeffreys_rule(
                evidence, lambda case: np.array([self.probability(side, case) for side in sides])
            )
        return self._inference.event_weights(event, plain)

    def log_probability(self, evidence: Evidence) -> float:
        """log P(evidence), or −∞. A number counts by its density; a possible belief changes nothing."""
        if self.guards(evidence):
            seen = replace(evidence, jeffrey=None).variables
            return self.identified(seen, Evidence(do=evidence.do)).log_probability(evidence)
        if evidence.jeffrey:
            if any(self._inference.log_evidence(case) == -math.inf for _, case in evidence.cases()):
                return -math.inf
            evidence = replace(evidence, jeffrey=None)
        return self._inference.log_evidence(evidence)

    def is_possible(self, evidence: Evidence) -> bool:
        """Where the data does not settle how likely the evidence is, the tables say whether it can happen."""
        if isinstance(self._inference, FactInference):
            return self._inference.can_happen(evidence)
        try:
            return self.log_probability(evidence) > -math.inf
        except Unidentified:
            return self.unguarded.is_possible(evidence)

    def require_possible(self, evidence: Evidence) -> float:
        """As `log_probability`, but impossible evidence raises. It is NaN if the data does not settle it."""
        try:
            log_evidence = self.log_probability(evidence)
        except Unidentified:
            log_evidence = math.nan if self.is_possible(evidence) else -math.inf
        if log_evidence == -math.inf:
            raise self.impossible(evidence)
        return log_evidence

    def most_probable(
        self, targets: Sequence[int] | None, evidence: Evidence = _NO_EVIDENCE
    ) -> tuple[dict[int, int], float]:
        """The likeliest states of the targets, or of all that is unobserved, and their posterior."""
        if targets is None:
            targets = [v for v in self.model.discrete if v not in evidence.observed and v not in evidence.do]
        if is_tuned(self.model, targets, evidence):
            chances = tuned_posterior(self.model, targets, evidence)
            return {targets[0]: int(chances.argmax())}, float(chances.max())
        if self.guards(evidence):
            return self.identified(targets, evidence).most_probable(targets, evidence)
        given = self.without_jeffrey(evidence)
        log_evidence = self._inference.log_evidence(given)
        if log_evidence == -math.inf:
            raise self.impossible(evidence)
        states, log_both = self._inference.best_states(targets, given)
        return states, min(math.exp(log_both - log_evidence), 1.0)

    def gradients(self, event: Event, evidence: Evidence = _NO_EVIDENCE) -> Gradients:
        """P(event | evidence), and its derivative by every parameter of every discrete CPD.

        Entries are taken as free. A table that can only sum to 1 here gets zeros, which is right for any
        change that keeps its rows summing to 1.
        """
        self.from_tables(list(variables_in(event)), evidence, "sensitivity")
        inference = self._network_inference
        self.require_possible(evidence)
        return inference.gradients(event, evidence)

    def sample(self, count: int, evidence: Evidence, rng: np.random.Generator, leaves: bool = True) -> Draws:
        """Exact draws from the posterior. Without `leaves`, only the discrete variables are drawn.

        Only the `drawable` variables have a meaning.
        """
        if evidence:  # with none, the class is drawn first, and nothing is inferred
            refuse_tuned(self.model, range(len(self.model.variables)), evidence, "`sample` under evidence")
        if self.guards(evidence):
            return self.identified(self.drawable(evidence), evidence).sample(count, evidence, rng, leaves)
        model = self.model
        continuous = [v for v, its in enumerate(model.variables) if leaves and its.domain == "continuous"]
        check_memory(2 * count * len(continuous), f"a sample of {counted(count, 'row')}", "draw fewer rows")
        codes = sampling.blank_sample(model, count)
        if not self._inference.sample(codes, self.without_jeffrey(evidence), rng):
            raise self.impossible(evidence)
        numbers = {}
        for v in continuous:
            network = self._network
            parents = [codes[parent] for parent in network.parents[v]]
            numbers[v] = network.numeric(v).sample_given(evidence.leaf_values.get(v), parents, count, rng)
        if leaves and isinstance(self._inference, RateInference):
            numbers |= {v: self._inference.sample_rate(v, codes, evidence, rng) for v in model.rates}
        return Draws(codes, numbers)

    def weighted_sample(
        self, count: int, evidence: Evidence, rng: np.random.Generator, wanted: Collection[int]
    ) -> tuple[Ints, Floats]:
        """Likelihood weighting: (variables, rows) states of `wanted`, and log weights.

        It needs no exact inference, and so takes no belief: sample each of `evidence.cases()`.
        """
        if evidence.jeffrey:
            raise ValueError("likelihood weighting takes the cases of a belief one at a time")
        network = self.identified(wanted, evidence)._network_inference.model
        return sampling.likelihood_weighting(network, count, evidence, rng, wanted)

    def heaviest_weight(self, evidence: Evidence, wanted: Collection[int]) -> float:
        """A bound on the log weights of `weighted_sample`, even of those that are too rare to be drawn."""
        return sampling.heaviest_weight(self.identified(wanted, evidence)._network_inference.model, evidence)

    def proposal(self, targets: Sequence[int], event: Event | None, evidence: Evidence) -> Proposal:
        """For importance sampling of the event's false and true or, with no event, of the targets' table.

        Like `weighted_sample`, it takes no belief.
        """
        if isinstance(self.model, JointDistribution):
            weights = self._event_weights(event, evidence) if event else self.posterior(targets, evidence)
            return Proposal(log(weights))
        asked = list(variables_in(event)) if event else targets
        return self.identified(asked, evidence)._network_inference.proposal(targets, event, evidence)

    def log_weights(self, codes: Ints, evidence: Evidence) -> Floats:
        """(rows,): log P(evidence | row), up to a constant, for (variables, rows) states with no gaps."""
        return log_weights(self.model, self.without_jeffrey(evidence), codes)

    def cost(self, evidence: Evidence = _NO_EVIDENCE, targets: Sequence[int] | None = None) -> float:
        """Roughly how many numbers `marginals`, or a `posterior` for each target, would touch.

        numpy touches about 2e8 a second. The cost is infinite past the memory limit.
        """
        if isinstance(self.model, BayesianNetwork) and self.model.bare:
            return 0.0
        try:
            return self._inference.cost(replace(evidence, jeffrey=None), targets)
        except LimitError:
            return math.inf

    def without_jeffrey(self, evidence: Evidence) -> Evidence:
        """The same evidence, with a belief q about X put as the likelihood q(x) / P(x | the rest)."""
        if evidence.jeffrey is None:
            return evidence
        variable, rest = evidence.jeffrey.variable, replace(evidence, jeffrey=None)
        before = self.untuned.posterior([variable], rest)
        plain = belief_as_likelihood(evidence, self.model.names[variable], before, self.log_probability)
        if plain is None:
            raise self.impossible(evidence)
        return plain

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """The error to raise for evidence of probability 0."""
        if diagram := self._diagram:
            error = self.acting.impossible(evidence)
            if self.at_random.is_possible(evidence):
                named = [(d, state) for d, state in evidence.observed.items() if d in diagram.decisions]
                d, option = named[0] if named else (diagram.decisions[0], 0)
                choice = event_text(state_is(d, option), diagram.variables)
                error.hint = f"the best policy never leads to it: force a choice, as in `do({choice})`"
            return error
        return conflict_error(self.model, evidence, lambda some: not self.is_possible(some))

    # A learned network's tables, as the data leaves them: see dirichlet.py.

    def entry_posterior(self, event: Event, evidence: Evidence) -> tuple[float, float] | None:
        """a and b of its Beta, if P(event | evidence) is read off one row of one table."""
        return dirichlet.entry_posterior(self._network_inference.elimination, event, evidence)

    def answers_under_draws(
        self, asked: Sequence[dirichlet.Conditioned], count: int, rng: np.random.Generator
    ) -> Floats:
        """(asked, count): each probability, under each of `count` draws of the tables."""
        return dirichlet.answers_under_draws(self._network_inference.elimination, asked, count, rng)

    # Many rows. `codes` is (variables, rows), with MISSING where a row has no state. A leaf without states
    # joins in among `factors`: its parents, and log-likelihoods of shape (*parents, rows).

    def row_posteriors(self, target: int, codes: Ints, factors: Sequence[LogFactor] = ()) -> Floats:
        """(states, rows): the target's posterior given each row's other cells; zeros if impossible."""
        entries = self.model.sizes[target] * codes.shape[1]
        check_memory(entries, "the table of predictions", "predict fewer rows at once")
        return self._inference.batch.posteriors(target, codes, factors)

    def row_best_states(self, target: int, codes: Ints, factors: Sequence[LogFactor] = ()) -> Ints:
        """(rows,): the target's best state given each row's other cells; MISSING for an impossible row."""
        return self._inference.batch.best_states(target, codes, factors)

    def row_log_probabilities(self, codes: Ints, factors: Sequence[LogFactor] = ()) -> Floats:
        """(rows,): the log probability of each row's cells, or −∞."""
        return self._inference.batch.log_probabilities(codes, factors)

    def expectation_step(self, codes: Ints, weights: Floats) -> ExpectationStep:
        """EM's E-step over these weighted rows, planned once and then run under many sets of tables."""
        network = self._network_inference.network
        return ExpectationStep(network, codes, weights, log_space=self.method == "log_elimination")
