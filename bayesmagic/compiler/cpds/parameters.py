"""Rows that follow from a few numbers, any of which may be a parent: `binomial(10, Bias)`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.probabilities import check_probability
from bayesmagic.errors import ModelError, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import whole_number
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.quantities import numbers_of
from bayesmagic.model.variables import Variable

_LEAST_LOG = -700  # a float would lose the digits of less
_MOST_EXACT_DIGITS = 200  # in the denominator of a binomial's entries


def parameters_of(context: CPDContext, row: s.RowValue) -> list[int]:
    """The parents that stand for numbers in a row."""
    graph, parents = context.graph, []
    for word in s.parents_in(row):
        v, name = graph.spellings.get(word.text), name_text(word.text)
        if v is None:
            hint = f"for a Python variable put $ before its name: ${word.text}"
            raise ModelError(
                f"a number is needed here, and {name} is no variable of this model", word.span, hint
            )
        if v not in context.parents:
            hint = f"name it after the bar too: P({name_text(context.variable.name)} | {name})"
            raise ModelError(f"{name} is not a parent of {context.variable.name}", word.span, hint)
        if graph.variables[v].exact_numbers is None:
            hint = f"its states are {listing(graph.variables[v].states)}, and must be numbers such as 0.2"
            raise ModelError(f"{name} is not a number, so it cannot stand for one", word.span, hint)
        with at(word.span):
            graph.variables[v].require_all_states("this row")
        parents.append(v)
    return list(dict.fromkeys(parents))


def with_numbers(graph: BayesianNetwork, row: s.RowValue, states: Mapping[int, int]) -> s.RowValue:
    """The row with each parent's number, in these states, in place of its name."""

    def number(word: s.Word) -> s.Number:
        v = graph.index(word.text)
        numbers, state = graph.variables[v].exact_numbers or (), states[v]
        return s.Number(
            Fraction(numbers[state]), f"{word.text} = {graph.variables[v].states[state]}", word.span
        )

    if isinstance(row, s.ParentRow):
        return s.Numbers((number(row.chance),), row.span)
    return type(row)._make(number(part) if isinstance(part, s.Word) else part for part in row)


def number_in(parameter: s.Parameter) -> s.Number:
    assert isinstance(parameter, s.Number), "a row is read only after `with_numbers`"
    return parameter


def binomial_row(variable: Variable, row: s.Binomial) -> dict[int, s.Number]:
    """P(k) = C(n, k) pᵏ (1 − p)ⁿ⁻ᵏ, for each state."""
    trials, chance = whole_number(number_in(row.trials), "the number of trials", 0), number_in(row.chance)
    check_probability(chance)
    state_of = {number: state for state, number in enumerate(numbers_of(variable) or ())}
    absent = next((k for k in range(trials + 1) if k not in state_of), None)
    if absent is not None:
        name = name_text(variable.name)
        hint = f"declare `{name}: 0..{trials}`, or leave its states to the binomial"
        raise ModelError(f"this binomial can be {absent}, which is not a state of {name}", row.span, hint)
    entries = dict.fromkeys(range(len(variable.states)), s.Number(Fraction(0), "0", row.span))
    for k, entry in enumerate(_binomial(trials, chance.value)):
        entries[state_of[k]] = s.Number(entry, row.span.typed, row.span)
    return entries


def _binomial(n: int, p: Fraction) -> list[Fraction]:
    """Exactly while the fractions are short, and otherwise by logarithms."""
    if p in (0, 1):
        return [Fraction(k == n * p) for k in range(n + 1)]
    if n * math.log10(p.denominator) <= _MOST_EXACT_DIGITS:
        return [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
    log_odds = math.log(p.numerator) - math.log(p.denominator - p.numerator)
    logs = [k * log_odds - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in range(n + 1)]
    top = max(logs)
    weights = [math.exp(log - top) if log - top > _LEAST_LOG else 0 for log in logs]
    total = math.fsum(weights)
    return [Fraction(weight / total) for weight in weights]
