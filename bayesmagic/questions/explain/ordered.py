"""`explain P(…) eliminating A, B`: variable elimination in a given order, and what that order costs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Probability, Word
from bayesmagic.questions.explain.derivation import Derivation, derive
from bayesmagic.questions.explain.elimination import EliminationStep
from bayesmagic.questions.explain.elimination_steps import EliminationSteps
from bayesmagic.questions.explain.factor_math import FactorWriter
from bayesmagic.questions.explain.network import targets_and_evidence
from bayesmagic.questions.probability.leaves import leaves_in
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import Query, asks_for_trials, resolve
from bayesmagic.questions.shared.steps import MOST_STEPS, Step, Walkthrough
from bayesmagic.render.document import Block, Cell, Grid, Note
from bayesmagic.render.labels import names_of


@dataclass(frozen=True, eq=False)
class OrderedElimination(EliminationSteps):
    named: int  # how many of the steps the question named
    default: Derivation

    def walkthrough(self, before: Sequence[Block], after: Sequence[Block]) -> Walkthrough:
        derivation = self.derivation
        steps = self.opening_stages()
        steps += map(self._summing_out, derivation.steps[:MOST_STEPS])
        steps += self.closing_stages()
        steps.append(Step("What this order costs", list(self._costs()), _largest(derivation).result.scope))
        left_out = max(len(derivation.steps) - MOST_STEPS, 0)
        after = [*self.notes(), *after]
        return Walkthrough(derivation.network, steps, before, after, derivation.evidence, left_out)

    def _summing_out(self, step: EliminationStep) -> Step:
        title = f"Sum out {name_text(self.derivation.network.names[step.variable])}"
        return Step(title, [self.summed_out(step, is_open=True)], (step.variable, *step.result.scope))

    def _costs(self) -> Iterator[Block]:
        header = ["", "order", "largest new factor", "its entries", "products summed"]
        yield Grid(header, [_cost_row("as asked", self.derivation), _cost_row("default", self.default)])
        if rest := [step.variable for step in self.derivation.steps[self.named :]]:
            yield Note(f"The question leaves out {names_of(self.derivation.network, rest)}, which went last.")


def _entries(derivation: Derivation, scope: Sequence[int]) -> int:
    return math.prod(derivation.network.sizes[v] for v in scope)


def _largest(derivation: Derivation) -> EliminationStep:
    return max(derivation.steps, key=lambda step: _entries(derivation, step.result.scope))


def _cost_row(label: str, derivation: Derivation) -> list[Cell]:
    """A step sums a product for each entry of its result and each state of its variable."""
    if not derivation.steps:
        return [label, "nothing to sum out", "", "", "0"]
    largest = _largest(derivation).result
    products = sum(_entries(derivation, (step.variable, *step.result.scope)) for step in derivation.steps)
    order = listing([name_text(derivation.network.names[step.variable]) for step in derivation.steps], 6)
    name = FactorWriter(derivation).name(largest)
    return [label, order, name, _count(_entries(derivation, largest.scope)), _count(products)]


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"


def in_order(question: Probability, words: Sequence[Word], context: Context) -> OrderedElimination:
    if asks_for_trials(question) or any(True for _ in leaves_in(question, context.model)):
        raise QuestionError(
            "`eliminating` is for a question about states, and this one is about readings or trials",
            hint="leave it out, to see the working",
        )
    query = resolve(question, context)
    network = query.network_by_hand("`eliminating`")
    order = _order(words, query, context)
    targets, evidence = targets_and_evidence(query)
    derivation = derive(network, targets, evidence, order)
    return OrderedElimination(query, network, derivation, len(order), derive(network, targets, evidence))


def _order(words: Sequence[Word], query: Query, context: Context) -> list[int]:
    order: dict[int, None] = {}
    asked, fixed = set(query.variables), query.evidence.fixed
    for word in words:
        v = context.discrete(word)
        for group, why in ((asked, "is asked about"), (fixed, "is given"), (order, "has gone already")):
            if v in group:
                name = name_text(context.model.names[v])
                raise QuestionError(
                    f"{name} {why}, so it cannot be summed out", word.span, "take it off the list"
                )
        order[v] = None
    return list(order)
