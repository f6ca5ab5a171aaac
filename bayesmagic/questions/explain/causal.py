"""The working for an effect that hidden variables confound: its formula in what the data shows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bayesmagic.common.names import name_text
from bayesmagic.inference import Conditional, Formula, Summed
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.explain.working import Working, is_smoothed
from bayesmagic.render.document import Block, Equation, Heading, Line
from bayesmagic.render.labels import names_of, pair_text
from bayesmagic.render.math import Math, Prob, Quotient, SumOver, side_by_side


@dataclass(frozen=True, eq=False)
class CausalFormula(Working):
    network: BayesianNetwork

    @property
    def smoothed(self) -> bool:
        return any(is_smoothed(self.network, v) for v in self.network.discrete)

    def blocks(self) -> Iterator[Block]:
        network, evidence = self.network, self.query.evidence
        fixed = Evidence(evidence.observed, leaf_values=evidence.leaf_values, do=evidence.do)
        soft = [v for v in dict.fromkeys(evidence.soft_variables) if v not in fixed.mentioned]
        targets = list(dict.fromkeys([*self.query.variables, *soft]))
        names = {v: name_text(network.names[v]) for v in targets}
        states = {**fixed.observed, **fixed.do}
        labels = {**names, **{v: pair_text(network.variables[v], state) for v, state in states.items()}}
        question = Prob(", ".join(names.values()), evidence_text(fixed, network.variables))

        yield Heading("A formula in the observed variables")
        yield Equation(question, [formula_math(network, self.query.engine.formula(targets, fixed), labels)])
        yield Line(
            "Its probabilities are the data's. No table that was fitted to a hidden variable is used.", 1
        )
        if soft:
            yield Line(f"The evidence on {names_of(network, soft)} then weighs this table.", 1)


def formula_math(network: BayesianNetwork, formula: Formula, labels: Mapping[int, str]) -> Math:
    """`labels` says how the free variables are written. A sum over a name that is in use adds a prime."""

    def label(v: int) -> str:
        return labels.get(v) or name_text(network.names[v])

    def sum_over(variables: frozenset[int], body: Formula) -> Math:
        bound = {}
        for v in sorted(variables):
            primes = labels[v].count("′") + 1 if v in labels else 0
            bound[v] = name_text(network.names[v]) + "′" * primes
        return SumOver(", ".join(bound.values()), formula_math(network, body, {**labels, **bound}))

    factors: list[Math] = []
    for term in formula:
        if isinstance(term, Conditional):
            factors.append(Prob(label(term.variable), ", ".join(map(label, term.given))))
        elif isinstance(term, Summed):
            factors.append(sum_over(term.variables, term.body))
        else:
            top = formula_math(network, term.body, labels)
            factors.append(Quotient(top, sum_over(term.variables, term.body)))
    return side_by_side(factors)
