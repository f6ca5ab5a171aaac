"""How an expected utility is reached by hand: one sum for each option, and the decision tree."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from bayesmagic.common.arrays import Floats, aligned
from bayesmagic.common.numbers import short
from bayesmagic.inference import DecisionProblem, Strategy
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.shared.decisions import Measure
from bayesmagic.render.decision_tree import Branch, DecisionTree, tree_picture
from bayesmagic.render.document import Block, Equation, Heading, Note
from bayesmagic.render.labels import states_text
from bayesmagic.render.math import (
    Bracketed,
    FinalFigure,
    Math,
    Numeral,
    Omitted,
    Phrase,
    Prob,
    Sum,
    SumOver,
    added,
    side_by_side,
    times,
)

_MOST_TERMS = 12
_MOST_TABLES = 6
_MOST_PATHS = 2000  # of a tree, before those that cannot happen are left out
_MOST_LEAVES = 48


def utility_term(value: float) -> Math:
    """In brackets if it is negative."""
    return Bracketed(Numeral(short(value))) if value < 0 else Numeral(short(value))


def expectation(problem: DecisionProblem, measure: Measure) -> Equation:
    """E[U | e] = Σᵤ Σₓ P(x | e) u(x), where x runs over the parents of u that are not in the evidence."""
    diagram, fixed = problem.diagram, problem.induction.fixed
    question = measure.phrase(diagram, problem.given)
    given = evidence_text(problem.given, diagram.variables)
    tables = diagram.utilities if measure.table is None else [diagram.utilities[measure.table]]
    symbols: list[Math] = []
    terms: list[Math] = []
    signs = []
    for utility in tables[:_MOST_TABLES]:
        free = [p for p in utility.parents if p not in fixed]
        names = ", ".join(diagram.names[p] for p in free)
        inside = (
            diagram.variables[p].states[fixed[p]] if p in fixed else diagram.names[p] for p in utility.parents
        )
        entry = Phrase(f"{utility.name or ('loss' if utility.is_loss else 'U')}({', '.join(inside)})")
        symbols.append(SumOver(names, side_by_side([Prob(names, given), entry])) if free else entry)
        is_subtracted = measure.table is None and utility.is_loss != (measure.name == "loss")
        signs.append("−" if is_subtracted else "+")
        values = utility.values[(*(fixed.get(p, slice(None)) for p in utility.parents), ...)]
        values = -values if is_subtracted else values
        if not free:
            terms.append(utility_term(float(values)))
            continue
        chances = problem.acting.posterior(free, problem.evidence)
        pairs = zip(chances[chances > 0][: _MOST_TERMS + 1], values[chances > 0], strict=False)
        terms += [times([Numeral(short(chance)), utility_term(value)]) for chance, value in pairs]
    if signs[0] == "−":
        symbols, signs = [Numeral("0"), *symbols], ["+", *signs]
    if len(tables) > _MOST_TABLES:
        symbols, signs = [*symbols, Omitted()], [*signs, "+"]
    if len(terms) > _MOST_TERMS or len(tables) > _MOST_TABLES:
        terms = [*terms[:_MOST_TERMS], Omitted()]
    formula = Sum(symbols, signs[1:]) if len(symbols) > 1 else symbols[0]
    return Equation(question, [formula, added(terms), FinalFigure(Numeral(short(measure.mean(problem))))])


def tree_blocks(problem: DecisionProblem, strategy: Strategy, heading: str) -> Iterator[Block]:
    tree = rolled_back(problem, strategy)
    if tree is None:
        yield Note("The decision tree is too large to draw.")
        return
    yield Heading(heading)
    yield tree_picture(tree)
    if strategy is problem.strategy:
        yield Note("From the ends back: chance takes the mean of its branches, and a choice takes the best.")


def rolled_back(problem: DecisionProblem, strategy: Strategy) -> DecisionTree | None:
    """The decision tree, with the mean at each chance node and the best at each decision.

    What each policy depends on comes before its decision, and whatever else matters comes last. None if the
    tree is too large to read.
    """
    diagram, payoffs, measure = problem.diagram, problem.induction.payoffs, Measure.of(problem.diagram)
    in_order = [v for d, policy in strategy.policies.items() for v in (*policy.given, d)]
    axes = tuple(dict.fromkeys([*in_order, *(v for payoff in payoffs for v in payoff.scope)]))
    if not axes or math.prod(diagram.sizes[v] for v in axes) > _MOST_PATHS:
        return None
    joint = problem.engine.at_random.posterior(axes, problem.evidence)
    gains = sum((aligned(payoff[:2], axes) for payoff in payoffs), np.zeros(joint.shape))
    leaves = 0

    def subtree(chances: Floats, values: Floats, depth: int) -> DecisionTree:
        nonlocal leaves
        reached = values[chances > 0]
        if (reached == reached[0]).all() and not any(v in problem.open for v in axes[depth:]):
            leaves += 1
            return DecisionTree(measure.reported(float(reached[0])))
        v = axes[depth]
        shares = chances.reshape(len(chances), -1).sum(axis=1) / chances.sum()
        below = {int(x): subtree(chances[x, ...], values[x, ...], depth + 1) for x in np.flatnonzero(shares)}
        labels = {x: states_text(diagram, [v], [x]) for x in below}
        if v not in problem.open:
            mean = math.fsum(shares[x] * tree.value for x, tree in below.items())
            branches = (Branch(labels[x], float(shares[x]), False, tree) for x, tree in below.items())
            return DecisionTree(mean if abs(mean) > strategy.margin else 0.0, tuple(branches))
        gain = {x: measure.reported(tree.value) for x, tree in below.items()}
        top = max(gain.values())
        options = (Branch(labels[x], None, gain[x] >= top - strategy.margin, below[x]) for x in below)
        return DecisionTree(measure.reported(top), tuple(options))

    tree = subtree(joint, gains, 0)
    return tree if leaves <= _MOST_LEAVES else None
