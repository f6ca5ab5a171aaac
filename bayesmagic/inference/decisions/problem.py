"""An influence diagram under evidence that is known to whoever decides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.common.names import name_text
from bayesmagic.common.progress import progress
from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference.decisions.induction import BackwardInduction, Strategy
from bayesmagic.inference.decisions.information import informed_utilities
from bayesmagic.inference.engine import Engine
from bayesmagic.model.evidence import Evidence, Is, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text

_MOST_SOLVED_APART = 3  # variables; the values of more are worked out together


class DecisionProblem:
    """A decision in the evidence is thereby made. Utilities here are gains: a loss is negative."""

    def __init__(self, engine: Engine, evidence: Evidence) -> None:
        diagram = engine.model
        assert isinstance(diagram, BayesianNetwork)
        diagram.require_tables()
        self.engine, self.diagram, self.given = engine, diagram, evidence
        at_random = engine.at_random
        self.made = made = _with_decisions_made(diagram, evidence)
        self._check_nothing_follows(BackwardInduction(diagram, at_random.elimination, made))
        if made:
            at_random.require_possible(made)
        self.evidence = at_random.without_jeffrey(made)  # as inference takes it
        self.induction = BackwardInduction(diagram, at_random.elimination, self.evidence)
        self.open = self.induction.open

    def _check_nothing_follows(self, induction: BackwardInduction) -> None:
        diagram, evidence = self.diagram, induction.evidence
        repeated = [
            trials for trials in evidence.trials if not set(trials.parents).isdisjoint(induction.open)
        ]
        seen = [*(trials.event.variable for trials in repeated), *evidence.variables]
        for d in induction.open if seen else ():
            effects = induction.effects(d)
            if (v := next((v for v in seen if v in effects), None)) is not None:
                name, example = name_text(diagram.names[d]), event_text(state_is(d, 0), diagram.variables)
                if v == d:
                    cause = f"{name} is a decision, so evidence can only choose one of its options"
                else:
                    cause = f"{name_text(diagram.names[v])} follows from {name}, which is not yet decided"
                raise QuestionError(cause, hint=f"say what was chosen, as in `{example}`")

    @cached_property
    def strategy(self) -> Strategy:
        return self.induction.solve()

    @cached_property
    def acting(self) -> Engine:
        """For the network in which `strategy` is followed. Ask it under `evidence`."""
        return Engine(self.strategy.network)

    def table_mean(self, position: int) -> float:
        """The expected entry of one utility table, as it is written."""
        utility = self.diagram.utilities[position]
        return float((self.acting.posterior(utility.parents, self.evidence) * utility.values).sum())

    def possible_rows(self, decision: int) -> Mask:
        """For each row of its policy, whether it can happen after some choices of the earlier decisions."""
        given = self.strategy.policies[decision].given
        if not given:
            return np.ones((), dtype=bool)
        return self.engine.at_random.posterior(given, self.evidence) > 0

    def best_options(self, decision: int) -> list[int]:
        """Those that are best whatever the decision will know. None is, if the choice depends on that."""
        rows = self.strategy.policies[decision].best[self.possible_rows(decision)]
        return [int(option) for option in np.flatnonzero(rows.all(axis=0))]

    def choosing(self, decision: int, option: int) -> DecisionProblem:
        return DecisionProblem(self.engine, self.given.also(state_is(decision, option)))

    def option_utilities(self, decision: int) -> Floats:
        """(options,): the expected utility if one is taken come what may, and the rest are the best."""
        policy = self.strategy.policies[decision]
        if decision != self.open[0]:
            options = range(self.diagram.sizes[decision])
            return np.array([self.choosing(decision, option).strategy.utility for option in options])
        chances = (
            self.engine.at_random.posterior(policy.given, self.evidence) if policy.given else np.ones(())
        )
        means = np.tensordot(chances, policy.values, chances.ndim)
        if len(policy.sources) == len(self.diagram.utilities):
            return means
        return np.asarray(means + (self.strategy.utility - (chances * policy.values.max(axis=-1)).sum()))

    @cached_property
    def latest_cause(self) -> dict[int, int]:
        """For each variable that follows from an open decision, the last such decision."""
        return {v: d for d in self.open for v in self.induction.effects(d)}

    def can_precede(self, variables: Sequence[int]) -> list[int]:
        """The open decisions before which all of these could be learned."""
        causes = [self.open.index(self.latest_cause[v]) for v in variables if v in self.latest_cause]
        return self.open[max(causes, default=-1) + 1 :]

    def informed(self, variables: Sequence[int], before: int) -> Strategy:
        """The best strategy if these are learned just before that decision."""
        return self.induction.solve(variables, before)

    def gain(self, informed_utility: float) -> float:
        """The value of information. What rounding alone leaves is 0."""
        gain = informed_utility - self.strategy.utility
        return gain if gain > self.strategy.margin else 0.0

    def information_values(self, before: Mapping[int, int]) -> dict[int, float]:
        """Of each variable alone, if it is learned before the decision that `before` gives it."""
        unknown = {v: d for v, d in before.items() if v not in self.induction.fixed}
        together = len(unknown) > _MOST_SOLVED_APART
        utilities = informed_utilities(self.induction, unknown) if together else None
        if utilities is None:
            utilities = {}
            with progress("valuing variables", len(unknown)) as advance:
                for v, d in unknown.items():
                    utilities[v] = self.informed([v], d).utility
                    advance(1)
        return {v: self.gain(utilities[v]) if v in unknown else 0.0 for v in before}


def _with_decisions_made(diagram: BayesianNetwork, evidence: Evidence) -> Evidence:
    """A choice is no news of the world, so each moves to `do`."""
    do = dict(evidence.do)
    for d in diagram.decisions:
        if d in evidence.observed:
            do.setdefault(d, evidence.observed[d])
        named = [event.states for event in evidence.events if isinstance(event, Is) and event.variable == d]
        if d in do and not all(do[d] in states for states in [*named, {evidence.observed.get(d, do[d])}]):
            raise ImpossibleEvidence(f"{name_text(diagram.names[d])} cannot take two options at once")
    observed = {v: state for v, state in evidence.observed.items() if v not in diagram.decisions}
    return replace(evidence, observed=observed, do=do)
