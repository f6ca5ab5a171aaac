"""The working by Bayes' rule, for one hypothesis whose evidence hangs directly from it."""

from __future__ import annotations

from collections.abc import Iterator

from bayesmagic.common.numbers import number
from bayesmagic.model.evidence import Trials
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.explain.derivation import Derivation
from bayesmagic.questions.explain.elimination import assignments
from bayesmagic.questions.explain.network import MOST_NUMBERS, NetworkWorking
from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Block,
    Cell,
    Equation,
    Grid,
    Heading,
    Note,
    Row,
    abridged,
)
from bayesmagic.render.math import Math, Prob, Quotient, added


def is_bayes_rule(derivation: Derivation) -> bool:
    """Whether the one target has no parents, and only its prior and a few likelihoods are left."""
    if len(derivation.targets) != 1 or derivation.steps or derivation.cancelled or derivation.evidence.do:
        return False
    left, has_parents = derivation.left, derivation.network.parents[derivation.targets[0]]
    only_tables = all(isinstance(derivation.sources[factor], int | Trials) for factor in left)
    return only_tables and 2 <= len(left) <= 5 and bool(derivation.products) and not has_parents


class BayesRule(NetworkWorking):
    """P(h | e) = P(e | h) P(h) / Σₖ P(e | k) P(k)."""

    def blocks(self) -> Iterator[Block]:
        given = abridged(evidence_text(self.derivation.evidence, self.model.variables), 100)
        yield Heading("Bayes' rule")
        yield self._equation(given)
        yield self._grid(given)
        if len(self.in_event) > 1:
            yield self._conclusion()
        if self.derivation.barren:
            yield Note(self._barren_sentence())
        yield from self._legend()

    def _equation(self, given: str) -> Equation:
        """For the state that is asked about, or else the most probable."""
        write, products = self.write, self.derivation.products
        (target,), (prior, *likelihoods) = self.derivation.targets, self.derivation.left
        factors = (*likelihoods, prior)
        (state,) = self.in_event[0] if len(self.in_event) == 1 else max(products, key=products.__getitem__)
        focus, hypotheses = {target: state}, list(assignments([target], self.model.sizes))

        top = write.product(factors, focus)
        sides: list[Math] = [Quotient(top, Prob(given))]
        if len(hypotheses) == 2 and len(factors) == 2:
            sides.append(Quotient(top, added(write.product(factors, h) for h in hypotheses)))
        bottom = write.figure(self.total)
        if len(hypotheses) * len(factors) <= MOST_NUMBERS:
            bottom = added(write.numbers(factors, h) for h in hypotheses)
        sides += [Quotient(write.numbers(factors, focus), bottom), self._divided(products[state,])]
        return Equation(Prob(write.mention(target, focus), given), sides)

    def _grid(self, given: str) -> Grid:
        (target,), (prior, *likelihoods) = self.derivation.targets, self.derivation.left
        write, variable = self.write, self.model.variables[target]
        rows = []
        for state, name in enumerate(variable.states[:MOST_ROWS]):
            hypothesis, product = {target: state}, self.derivation.products[state,]
            posterior = product / self.total
            cells: list[Cell] = [
                name,
                write.numbers([prior], hypothesis),
                write.numbers(likelihoods, hypothesis),
            ]
            cells += [
                write.figure(product),
                number(posterior),
                Bar(float(posterior), float(prior.value(hypothesis))),
            ]
            rows.append(Row(cells, marked=(state,) in self.in_event))
        header = [variable.name, "prior", "likelihood", "product", "posterior", ""]
        foot: list[Cell] = [
            Prob(given if len(given) < 30 else "evidence"),
            "",
            "",
            write.figure(self.total),
            "1",
        ]
        return Grid(header, rows, [foot], total=len(variable.states))
