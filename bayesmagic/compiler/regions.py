"""Ranges of Gaussian and Poisson variables, as typed: `Temp > 70`, `60 < Temp < 70`, `Calls in (1, 2)`."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from functools import reduce

from bayesmagic.common.names import name_text, spell
from bayesmagic.common.numbers import try_number
from bayesmagic.compiler.formulas import formula_in, leaves_after_splitting, relations_of
from bayesmagic.errors import ModelError, QuestionError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import blaming_commas
from bayesmagic.model.network import CoreModel
from bayesmagic.model.quantities import Constant, ValueOf
from bayesmagic.model.regions import Region
from bayesmagic.model.variables import Variable


def leaves_named(model: CoreModel, terms: Iterable[s.Term]) -> list[int]:
    """The variables without states that these events are about, once for each mention."""
    if len(model.discrete) == len(model.variables):
        return []
    words = (s.word_of(leaf) for term in terms for leaf in leaves_after_splitting(model, term))
    named = (model.spellings.get(word.text) for word in words)
    return [v for v in named if v is not None and not model.variables[v].discrete]


def ranged_leaf(model: CoreModel, term: s.Term) -> int | None:
    """The number without states that a term compares, if there is one."""
    numbers = [v for v in leaves_named(model, [term]) if model.variables[v].domain != "text"]
    is_name = isinstance(term, s.Bare) and formula_in(model, term) is None
    return numbers[0] if numbers and not is_name else None


def region_of(model: CoreModel, v: int, term: s.Term) -> Region:
    variable = model.variables[v]
    if isinstance(term, s.Negation):
        return ~region_of(model, v, term.part)
    if isinstance(term, s.Junction):
        join = operator.and_ if term.sign == "and" else operator.or_
        return reduce(join, (region_of(model, v, part) for part in term.parts))
    if isinstance(term, s.Leaf | s.Formula) and (formula := formula_in(model, term)):
        regions = []
        for relation in relations_of(model, formula, leaves=True):
            if relation.left != ValueOf(v, ()) or not isinstance(relation.right, Constant):
                raise _not_a_range(variable, term.span)
            regions.append(_compared(variable, relation.sign, float(relation.right.value), term.span))
        return reduce(operator.and_, regions)
    if not isinstance(term, s.Comparison) or model.spellings.get(term.name.text) != v:
        raise _not_a_range(variable, term.span)
    regions = []
    for word in term.values:
        if word.text in model.spellings.exact and try_number(word.text) is None:
            raise _not_a_range(variable, term.span)
        with at(word.span), blaming_commas(word):
            number = leaf_number(variable, word.text)
        regions.append(_compared(variable, "=" if term.sign == "in" else term.sign, number, term.span))
    return reduce(operator.or_, regions)


def _compared(variable: Variable, sign: str, number: float, span: Span) -> Region:
    if variable.domain == "rate" and not 0 <= number <= 1:
        raise ModelError(f"{variable.name} is a rate, from 0 to 1, and {spell(number)} is not one", span)
    if sign in ("=", "!="):
        if not variable.whole:
            name = name_text(variable.name)
            raise QuestionError(
                f"{name} is a {variable.adjective} variable, so one value of it cannot be part of an event",
                span,
                f"give it on its own between commas, P(… | {name} = …); or give a range, with < or >",
            )
        equal = _compared(variable, "<=", number, span) & _compared(variable, ">=", number, span)
        return equal if sign == "=" else ~equal
    if variable.whole:
        number = math.floor(number) + 1 if sign in ("<=", ">") else math.ceil(number)
    below = Region(((-math.inf, float(number)),))
    return below if sign in ("<", "<=") else ~below


def _not_a_range(variable: Variable, span: Span) -> QuestionError:
    name = name_text(variable.name)
    if variable.domain == "rate":
        return QuestionError(
            f"{name} is a rate, so here it can only be compared with numbers",
            span,
            f"give it a range, 0.2 < {name} < 0.5; or ask of two rates alone, P({name} > Other | …)",
        )
    hint = f"give its range on its own between commas: P(… | 2 < {name} < 5, …)"
    if variable.whole and "+" in span.typed:
        hint = (
            "independent counts with the means 2 and 3 have the sum `S ~ poisson(5)`; "
            "given that it is 4, the first is `K ~ binomial(4, 2/5)`"
        )
    return QuestionError(
        f"{name} is a {variable.adjective} variable, so it can only be compared with numbers", span, hint
    )


def leaf_number(variable: Variable, text: str) -> float:
    """The number that a variable without states is given, or compared with."""
    plain = variable.amounts.plain(text.strip()) if variable.amounts else text
    # A column of plain numbers may hold 50% as 50, so for that a percentage would be ambiguous.
    number = None if "%" in plain and variable.domain != "rate" else try_number(plain)
    most = "1e15" if variable.whole else "1e150"
    if number is None or abs(value := float(number.value)) > float(most):
        example = "2" if variable.whole else "66.5"
        hint = f"write a plain number below {most}, as in {name_text(variable.name)} = {example}"
        if variable.domain == "rate":
            hint = "give a decimal or a fraction from 0 to 1"
        if variable.amounts and variable.amounts.unit:
            hint += f"; it is in {variable.amounts.unit}"
        raise ModelError(
            f"{variable.name} is a {variable.adjective} variable, and cannot be {text[:40]}", hint=hint
        )
    return value
