"""Hugin propagation, as in `inference/junction_tree/propagation.py`, a message at a time and in fractions.

    inward:   m(S) = Σ child             parent ← parent · m
    outward:  m′(S) = Σ parent           child ← child · m′ / m, where 0 / 0 is 0

Each sum is over the clique's variables outside the separator S. Observed variables are filled in.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import listing
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.questions.derived.cliques import CliqueTree
from bayesmagic.questions.explain.derivation import factorised
from bayesmagic.questions.explain.elimination import Assignment, ExactFactor, assignments, multiply, sum_out
from bayesmagic.questions.shared.steps import MOST_STEPS, Step, Walkthrough
from bayesmagic.render.document import Block, Equation, Grid, Line, Note, abridged
from bayesmagic.render.figures import figure
from bayesmagic.render.labels import state_names
from bayesmagic.render.math import Call, Equals, Math, Numeral, Prob, SumOver, Symbol

_MOST_ENTRIES = 4000  # of all the cliques, for their numbers to be worked out
_MOST_TABLES = 100  # each one lengthens the numerators and denominators
_MOST_ROWS = 12


def message_steps(tree: CliqueTree, evidence: Evidence, before: Sequence[Block]) -> Walkthrough:
    propagation = _Propagation(tree, evidence)
    steps = list(islice(propagation.steps(), MOST_STEPS))
    left_out = 2 * len(tree.cliques) - 1 - len(steps)
    how = "Each clique's potential ψ starts as the product of the tables that it holds"
    how += ", with the evidence filled in." if evidence else "."
    after = [Note(propagation.obstacle)] if propagation.obstacle else []
    return Walkthrough(tree.network, steps, [*before, Note(how)], after, evidence, left_out)


def _obstacle(tree: CliqueTree, evidence: Evidence) -> str:
    """Why the messages have no numbers. Empty if they have."""
    network = tree.network
    if network.bare:
        return "With tables, each message would show its numbers."
    if network.decisions or network.rates or isinstance(network, TunedClassifier):
        return "The messages have no numbers, since this model does not answer from its tables alone."
    entries = sum(math.prod(max(network.sizes[v], 1) for v in clique) for clique in tree.cliques)
    is_small = entries <= _MOST_ENTRIES and len(network.variables) <= _MOST_TABLES
    if is_small and len((whole := factorised(network, evidence)).worked) == len(whole.kept):
        return ""
    return "The messages' numbers are left out: they are too many to work by hand."


class _Propagation:
    def __init__(self, tree: CliqueTree, evidence: Evidence) -> None:
        self._tree, self._network, self._evidence = tree, tree.network, evidence
        self.obstacle = _obstacle(tree, evidence)
        self._given = abridged(evidence_text(evidence, tree.network.variables), 80)
        self._potentials: list[ExactFactor] = []
        self._sent: dict[int, tuple[Symbol, ExactFactor | None]] = {}  # inward, by each clique
        if not self.obstacle:
            # A leaf that is not observed sums to 1, and has no factor.
            factor_of = {v: factor for factor, v in factorised(tree.network, evidence).sources.items()}
            held = ([factor_of[v] for v in tables if v in factor_of] for tables in tree.tables)
            self._potentials = [self._tabulated(multiply(factors)) for factors in held]

    def steps(self) -> Iterator[Step]:
        links = [(i, above) for i, above in enumerate(self._tree.above) if above is not None]
        for count, (i, above) in enumerate(reversed(links), 1):
            yield self._message(Symbol("m", count), i, above)
        for count, (i, above) in enumerate(links, len(links) + 1):
            yield self._message(Symbol("m", count), above, i)
        yield self._marginals()

    def _message(self, symbol: Symbol, source: int, target: int) -> Step:
        tree, network = self._tree, self._network
        inward = tree.above[source] == target
        kept = self._unknown(tree.separator(source if inward else target))
        gone = [v for v in self._unknown(sorted(tree.cliques[source])) if v not in kept]
        name: Math = Call(symbol, self._listed(kept)) if kept else symbol
        potential = Symbol("ψ", source + 1)
        sides: list[Math] = [SumOver(self._listed(gone), potential) if gone else potential]
        if not inward and (subject := ", ".join(filter(None, [self._listed(kept), self._given]))):
            sides.append(Prob(subject))
        update: list[str | Math] = ["Multiply ", Symbol("ψ", target + 1), " by ", symbol]
        if not inward:
            update += [" / ", self._sent[target][0]]
        blocks: list[Block] = [Equation(name, sides)]

        message = None if self.obstacle else self._summed(self._potentials[source], gone)
        if inward:
            self._sent[source] = symbol, message
        if message is not None:
            earlier = None if inward else self._sent[target][1]
            change = message if earlier is None else _divided(message, earlier)
            self._potentials[target] = self._tabulated(multiply([self._potentials[target], change]))
            rows = [
                [*state_names(network, kept, states.values()), figure(message.value(states), fractions=False)]
                for states in islice(assignments(kept, network.sizes), _MOST_ROWS)
            ]
            total = math.prod(network.sizes[v] for v in kept)
            blocks.append(Grid([*(network.names[v] for v in kept), symbol], rows, total=total))
        title = f"{'Collect' if inward else 'Distribute'}: {tree.name(source)} → {tree.name(target)}"
        touched = sorted(tree.cliques[source] | tree.cliques[target])
        return Step(title, [*blocks, Line([*update, "."])], touched, partial(tree.svg, [source, target]))

    def _marginals(self) -> Step:
        tree, network = self._tree, self._network
        joint = "its variables and the evidence" if self._evidence else "its variables"
        blocks: list[Block] = [Line(f"Each potential is now the joint probability of {joint}.")]
        rows = []
        for i, potential in enumerate(self._potentials):
            members = self._unknown(sorted(tree.cliques[i]))
            total = self._summed(potential, members).value({})
            if self._evidence and not i and not self._evidence.leaf_values:
                blocks.append(Line(["Each sums to ", Equals([Prob(self._given), Numeral(number(total))])]))
            for v in self._unknown(tree.tables[i]):
                marginal = self._summed(potential, [u for u in members if u != v])
                states = enumerate(network.variables[v].states[:_MOST_ROWS])
                shares = [f"{state} {number(marginal.value({v: s}) / total)}" for s, state in states]
                more = ", …" if network.sizes[v] > _MOST_ROWS else ""
                rows.append([network.names[v], tree.name(i), ", ".join(shares) + more])
        if rows:
            blocks.append(Grid(["variable", "from", "posterior" if self._evidence else "probability"], rows))
        return Step("Read off each variable", blocks, drawing=tree.svg)

    def _unknown(self, variables: Sequence[int]) -> list[int]:
        return [v for v in variables if self._network.sizes[v] and v not in self._evidence.observed]

    def _listed(self, variables: Sequence[int]) -> str:
        return listing([name_text(self._network.names[v]) for v in variables], 8)

    def _summed(self, factor: ExactFactor, variables: Sequence[int]) -> ExactFactor:
        for v in variables:
            factor = sum_out(v, self._network.sizes[v], factor)
        return factor

    def _tabulated(self, factor: ExactFactor) -> ExactFactor:
        """With every entry worked out now, so that no later step recurses through the earlier ones."""
        scope = factor.scope
        table = {tuple(one.values()): factor.value(one) for one in assignments(scope, self._network.sizes)}
        return ExactFactor(scope, lambda states: table[tuple(states[v] for v in scope)])


def _divided(top: ExactFactor, bottom: ExactFactor) -> ExactFactor:
    def value(states: Assignment) -> Fraction:
        divisor = bottom.value(states)
        return top.value(states) / divisor if divisor else Fraction(0)

    return ExactFactor(tuple({*top.scope, *bottom.scope}), value)
