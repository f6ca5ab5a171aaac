"""What the two workings for a network share: Bayes' rule, and variable elimination."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from bayesmagic.model.evidence import Evidence, StateWeights, Trials
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text
from bayesmagic.questions.explain.derivation import Derivation
from bayesmagic.questions.explain.elimination import holds_in
from bayesmagic.questions.explain.factor_math import FactorWriter
from bayesmagic.questions.explain.working import Working, is_smoothed
from bayesmagic.questions.shared.query import Query
from bayesmagic.render.document import Block, Equation, Note
from bayesmagic.render.figures import division, final_figure
from bayesmagic.render.labels import names_of
from bayesmagic.render.math import Equals, Math, Prob, Quotient, added

MOST_NUMBERS = 16  # written out in one sum of products
_MOST_TERMS = 8  # in the last sum


def targets_and_evidence(query: Query) -> tuple[tuple[int, ...], Evidence]:
    """The targets and the evidence from which its derivation starts."""
    targets, evidence = query.variables, query.evidence
    if query.event and len(targets) > 1 and not replace(evidence, do={}):
        # With nothing to divide by, a conjunction is a plain product: fill its states into the tables.
        filled = evidence.also(query.event)
        small_table = query.targets and len(targets) <= 3
        if not (filled.events or small_table or filled.observed.keys() & evidence.do.keys()):
            return (), filled
    return targets, evidence


@dataclass(frozen=True, eq=False)
class NetworkWorking(Working):
    """A derivation, and the question that it answers."""

    model: BayesianNetwork  # as it was defined, with no CPD decomposed
    derivation: Derivation

    @cached_property
    def write(self) -> FactorWriter:
        return FactorWriter(self.derivation)

    @cached_property
    def total(self) -> Fraction:
        return sum(self.derivation.products.values(), Fraction(0))

    @cached_property
    def normalised(self) -> bool:
        """Whether the products must be divided by their total."""
        return bool(replace(self.query.evidence, do={})) and self.total != 1

    @cached_property
    def in_event(self) -> list[tuple[int, ...]]:
        """The targets' states in which the event holds."""
        event, targets = self.query.event, self.derivation.targets
        if event is None:
            return []
        if not targets:  # the event is filled into the tables
            return list(self.derivation.products)
        return [
            key for key in self.derivation.products if holds_in(event, dict(zip(targets, key, strict=True)))
        ]

    @property
    def smoothed(self) -> bool:
        derivation = self.derivation
        sources = (derivation.sources[factor] for factor in derivation.kept)
        tables = (v.event.variable if isinstance(v, Trials) else v for v in sources)
        return any(is_smoothed(derivation.network, v) for v in tables if isinstance(v, int))

    def _question(self, subject: str) -> Prob:
        given = self.query.given.text(self.model)
        return Prob(subject, given if len(given) <= 80 else "evidence")

    def _divided(self, top: Fraction) -> Equals:
        return division(top, self.total, self.write.in_fractions, self.derivation.exact)

    def _conclusion(self) -> Equation:
        """The sum of the products in which the event holds, normalised."""
        assert self.query.event is not None
        write, terms = self.write, [self.derivation.products[states] for states in self.in_event]
        top = sum(terms, Fraction(0))
        in_terms = added(map(write.figure, terms)) if 0 < len(terms) <= _MOST_TERMS else write.figure(top)
        sides: list[Math]
        if not self.normalised:
            sides = [Equals([in_terms, final_figure(top, self.derivation.exact)])]
        elif 1 < len(terms) <= _MOST_TERMS:
            sides = [Quotient(in_terms, write.figure(self.total)), self._divided(top)]
        else:
            sides = [self._divided(top)]
        return Equation(self._question(event_text(self.query.event, self.model.variables)), sides)

    def _barren_sentence(self) -> str:
        names = names_of(self.model, self.derivation.barren)
        if len(self.derivation.barren) > 1:
            return f"{names} lead to nothing that is asked about or given, so their tables sum to 1."
        return f"{names} leads to nothing that is asked about or given, so its table sums to 1."

    def _legend(self) -> Iterator[Block]:
        derivation, notes = self.derivation, []
        sources = [derivation.sources[factor] for factor in derivation.kept]
        if any(not isinstance(source, int | StateWeights | Trials) for source in sources):
            notes.append("[event] is 1 where the event holds, and 0 elsewhere.")
        if any(v in sources for v in derivation.evidence.densities(derivation.network.variables)):
            notes.append("For a Gaussian variable, P stands for the density.")
        for v in dict.fromkeys(trials.event.variable for trials in derivation.evidence.trials):
            parents = self.model.parents[v]
            held = f" under the same {names_of(self.model, parents)}" if parents else ""
            notes.append(
                f"Each trial draws {self.model.names[v]} again{held}. They come in one particular order."
            )
        if notes:
            yield Note(" ".join(notes))
