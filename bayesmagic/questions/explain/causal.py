"""An effect as a formula in what can be observed: an adjustment, a front door, or the general one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bayesmagic.common.names import name_text
from bayesmagic.inference import Conditional, Formula, Summed
from bayesmagic.model.adjustment import BackDoors, front_door
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.explain.substitution import with_numbers
from bayesmagic.questions.explain.working import Working, is_smoothed
from bayesmagic.questions.shared.query import Query
from bayesmagic.render.document import Block, Details, Equation, Heading, Line, Note
from bayesmagic.render.labels import names_of, pair_text
from bayesmagic.render.math import Math, Prob, Quotient, SumOver, side_by_side

_FROM_DATA = "Its probabilities are the data's. No table that was fitted to a hidden variable is used."
_MOST_NAMED = 8  # variables, asked about or adjusted for, in a formula that has a name


@dataclass(frozen=True, eq=False)
class CausalFormula(Working):
    """By the ID algorithm, for an effect that hidden variables confound."""

    network: BayesianNetwork

    @property
    def smoothed(self) -> bool:
        return any(is_smoothed(self.network, v) for v in self.network.discrete)

    def blocks(self) -> Iterator[Block]:
        network, evidence = self.network, self.query.evidence
        fixed = Evidence(evidence.observed, leaf_values=evidence.leaf_values, do=evidence.do)
        soft = [v for v in dict.fromkeys(evidence.soft_variables) if v not in fixed.mentioned]
        targets = list(dict.fromkeys([*self.query.variables, *soft]))
        formula = self.query.engine.formula(targets, fixed)

        yield Heading("A formula in the observed variables")
        yield _formula_equation(network, targets, fixed, formula)
        if only_fixes_states(self.query):
            yield from with_numbers(self.query, formula, from_counts=True) or ()
        yield Line(_FROM_DATA, 1)
        if soft:
            yield Line(f"The evidence on {names_of(network, soft)} then weighs this table.", 1)


class Identification(NamedTuple):
    """A formula for an effect, and why it holds."""

    title: str
    reason: str
    formula: Formula


@dataclass(frozen=True, eq=False)
class NamedFormula(Working):
    """The back door or the front door, ahead of the `general` working that holds for any effect."""

    network: BayesianNetwork
    general: Working
    title: str
    reason: str
    formula: Formula

    @property
    def smoothed(self) -> bool:
        return self.general.smoothed

    def blocks(self) -> Iterator[Block]:
        query, from_counts = self.query, isinstance(self.general, CausalFormula)
        yield Heading(self.title)
        yield Line(self.reason, 1)
        yield _formula_equation(self.network, query.variables, query.evidence, self.formula)
        numbers = with_numbers(query, self.formula, from_counts)
        yield from numbers or ()
        if numbers and from_counts:
            yield Line(_FROM_DATA, 1)
        elif numbers:
            yield Details("The same, by cutting the arcs", list(self.general.blocks()))
        else:
            if from_counts:
                yield Note("The answer is by the formula below. In a sample, the two may differ a little.")
            elif numbers is None:
                yield Note("That needs every case in it to occur, and here one cannot. The tables settle it.")
            yield from self.general.blocks()


def with_named_formula(network: BayesianNetwork, general: Working) -> Working:
    """The same working, if neither criterion applies or there is no effect to find."""
    query = general.query
    if not query.evidence.do or not only_fixes_states(query) or network.rates:
        return general
    named = by_back_or_front_door(network, query.variables, query.evidence)
    return NamedFormula(query, network, general, *named) if named else general


def by_back_or_front_door(
    network: BayesianNetwork, effects: Sequence[int], evidence: Evidence
) -> Identification | None:
    """The back door, or else the front door, for evidence that only sets and observes states."""
    causes, given = list(evidence.do), list(evidence.observed)
    moved = reachable(network.children, causes)
    if (
        len(effects) > _MOST_NAMED
        or moved.isdisjoint(effects)
        or not moved.isdisjoint(given)
        or network.hidden & {*causes, *effects, *given}
    ):
        return None
    ends = f"from {names_of(network, causes)} to {names_of(network, effects)}"

    if sets := BackDoors(network.parents, causes, effects, network.hidden, given).minimal_sets():
        adjusted = sorted(sets[0])
        if len(adjusted) > _MOST_NAMED:
            return None
        outcome = chain_rule(effects, [*causes, *given, *adjusted])
        if not adjusted:
            reason = f"No back-door path {ends} is open, so setting is the same as seeing."
            return Identification("No adjustment is needed", reason, outcome)
        reason = f"Adjusting for {names_of(network, adjusted)} blocks every back-door path {ends}."
        formula = (Summed(sets[0], (*chain_rule(adjusted, given), *outcome)),)
        return Identification("The adjustment formula", reason, formula)

    if given or len(causes) > 1 or len(effects) > 1:
        return None
    door = front_door(network.parents, causes[0], effects[0], network.hidden)
    if door is None or len(door) > _MOST_NAMED:
        return None
    mediators = [v for v in network.order if v in door]
    reason = (
        f"No observed set blocks the back-door paths {ends}. But the whole effect passes through "
        f"{names_of(network, mediators)}, and each of its two stages can be found."
    )
    second_stage = Summed(
        frozenset(causes), (*chain_rule(causes, []), *chain_rule(effects, [*causes, *mediators]))
    )
    formula = (Summed(door, (*chain_rule(mediators, causes), second_stage)),)
    return Identification("The front-door formula", reason, formula)


def only_fixes_states(query: Query) -> bool:
    """Whether its evidence only fixes states, and it asks once about each of some other variables."""
    evidence = query.evidence
    fixes_only = len(evidence.terms()) == len(evidence.observed.keys() | evidence.do.keys())
    asked = set(query.variables) - evidence.fixed
    return fixes_only and not evidence.leaf_values and len(asked) == len(query.variables)


def chain_rule(variables: Sequence[int], given: Sequence[int]) -> Formula:
    """P(variables | given), by the chain rule."""
    return tuple(Conditional(v, (*given, *variables[:place])) for place, v in enumerate(variables))


def _formula_equation(
    network: BayesianNetwork, targets: Sequence[int], fixed: Evidence, formula: Formula
) -> Equation:
    names = {v: name_text(network.names[v]) for v in targets}
    states = {**fixed.observed, **fixed.do}
    labels = {**names, **{v: pair_text(network.variables[v], state) for v, state in states.items()}}
    question = Prob(", ".join(names.values()), evidence_text(fixed, network.variables))
    return Equation(question, [formula_math(network, formula, labels)])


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
