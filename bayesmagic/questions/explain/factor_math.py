"""A derivation's factors as mathematics: by name, and by their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.evidence import Evidence, StateWeights, Trials, state_is
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.questions.explain.derivation import Derivation, one_trial
from bayesmagic.questions.explain.elimination import Assignment, ExactFactor
from bayesmagic.render.document import abridged
from bayesmagic.render.figures import SMALL_DENOMINATOR, as_counted, figure
from bayesmagic.render.labels import pair_text
from bayesmagic.render.math import (
    Call,
    Indicator,
    Math,
    Omitted,
    Phrase,
    Power,
    Prob,
    Symbol,
    side_by_side,
    times,
)

MOST_FACTORS = 12  # that are named in one product


def cut_short(first_few: Sequence[Math], count: int) -> Math:
    """The product of `count` factors, of which only the first few are written."""
    more = count - len(first_few)
    return side_by_side([*first_few, Omitted(f"and {counted(more, 'more factor')}")] if more else first_few)


def _raised(base: Math, count: int) -> Math:
    return base if count == 1 else Power(base, count)


class FactorWriter:
    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._network = derivation, derivation.network
        self._step_numbers = {step.result: place for place, step in enumerate(derivation.steps, 1)}
        # Sums and products show as fractions only if the last ones all can, so that no line mixes the two.
        last = [*derivation.products.values(), sum(derivation.products.values(), Fraction(0))]
        self.in_fractions = all(value.denominator <= SMALL_DENOMINATOR for value in last)

    def figure(self, value: Fraction) -> Math:
        return figure(value, self.in_fractions)

    def symbol(self, result: ExactFactor) -> Symbol:
        """f₂, for the result of the second step."""
        return Symbol("f", self._step_numbers[result])

    def name(self, factor: ExactFactor, states: Assignment | None = None) -> Math:
        """`P(Wet = yes | Rain)` or, with a state for every variable, `P(Wet | not Rain)`."""
        network, source = self._network, self._derivation.sources.get(factor)
        if source is None:
            scope = listing([name_text(network.names[v]) for v in factor.scope], 6)
            return Call(self.symbol(factor), scope) if scope else self.symbol(factor)
        if isinstance(source, int):
            parents = listing([self.mention(parent, states) for parent in network.parents[source]])
            return Prob(self.mention(source, states), parents)
        if isinstance(source, Trials):
            parents = listing([self.mention(parent, states) for parent in source.parents])
            return _raised(Prob(event_text(source.event, network.variables), parents), source.count)
        if isinstance(source, StateWeights):
            return Call(Phrase("likelihood"), name_text(network.names[source.variable]))
        return Indicator(abridged(event_text(source, network.variables), 100))

    def mention(self, v: int, states: Assignment | None) -> str:
        """A variable inside a `P(…)`, with its value if that is known."""
        variables, known = self._network.variables, self._derivation.known
        leaf_values = self._derivation.evidence.leaf_values
        if v in leaf_values:
            return abridged(evidence_text(Evidence(leaf_values={v: leaf_values[v]}), variables), 60)
        if states is not None:
            return event_text(state_is(v, known[v] if v in known else states[v]), variables)
        return pair_text(variables[v], known[v]) if v in known else name_text(variables[v].name)

    def product(self, factors: Sequence[ExactFactor], states: Assignment | None = None) -> Math:
        """By name."""
        return cut_short([self.name(factor, states) for factor in factors[:MOST_FACTORS]], len(factors))

    def numbers(self, factors: Sequence[ExactFactor], states: Assignment) -> Math:
        """The product of their entries, each as it was written or counted."""
        return times(self._entry(factor, states) for factor in factors)

    def _entry(self, factor: ExactFactor, states: Assignment) -> Math:
        if isinstance(trials := self._derivation.sources.get(factor), Trials):
            chance = one_trial(self._network, trials, self._derivation.known, states)
            return _raised(figure(chance), trials.count)
        if ratio := self._derivation.ratio(factor, states):
            return as_counted(*ratio)
        return figure(factor.value(states), self.in_fractions or factor in self._derivation.sources)
