"""The rules for states, arcs, tables and sources."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Literal, cast

from bayesmagic.common.config import MAX_STATES, check_count
from bayesmagic.common.names import state_text, without_zero_decimals
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.table_rows import NamedKey, RowKey, TypedRow
from bayesmagic.language.transformer.events import all_of
from bayesmagic.language.transformer.terminals import NumberRange


class DefinitionRules:
    def declaration(
        self, span: Span, names: tuple[s.Word, ...], states: NumberRange | tuple[s.Word, ...]
    ) -> s.Declaration:
        if isinstance(states, NumberRange):
            return s.Declaration(names, _range_states(names[0], states), span)
        _check_states(states)
        return s.Declaration(names, tuple(state.text for state in states), span)

    def arcs(self, span: Span, *parts: tuple[s.Word, ...] | s.Word) -> s.Arcs:
        groups = [part for part in parts if isinstance(part, tuple)]
        arrows = [part.text for part in parts if isinstance(part, s.Word)]
        for group in groups[1:-1]:
            if len({word.text for word in group}) < len(group):
                hint = "a comma joins names, as in `A, B -> C`; between two arcs write a semicolon"
                raise ParseError("a name stands twice between these arrows", span, hint)
        links = tuple(
            (right, left) if arrow[0] in "<←" else (left, right)
            for (left, right), arrow in zip(pairwise(groups), arrows, strict=True)
        )
        return s.Arcs(links, span)

    def factorisation(self, span: Span, joint: s.Probability, *parts: s.Probability | s.Word) -> s.Arcs:
        """`P(A, B) = P(A) P(B | A)` gives the arcs, if it has one factor for each variable of the joint."""
        for part in parts:
            if isinstance(part, s.Word) and part.text == "/":
                raise _formula(part.span)
        factors = [part for part in parts if isinstance(part, s.Probability)]
        links = tuple((_names_in(factor.given), _names_in(factor.targets)) for factor in factors)
        variables = sorted(word.text for word in _names_in(joint.targets))
        children = sorted(word.text for _, heads in links for word in heads)
        parents = {word.text for tails, _ in links for word in tails}
        one_each = children == variables and len(links) == len(variables) > 1
        if joint.given or not one_each or not parents.issubset(variables):
            raise _formula(factors[0].span.through(factors[-1].span))
        return s.Arcs(links, span)

    def logical(self, span: Span, name: s.Word, parts: tuple[s.Condition, ...]) -> s.Logical:
        return s.Logical(name, all_of(parts), span)

    def entry(self, span: Span, head: s.Probability, row: s.RowValue) -> s.Entry:
        return s.Entry(head, row, span)

    def table(self, span: Span, head: s.Probability) -> s.TableBlock:
        """The parser adds the rows."""
        return s.TableBlock(head, (), span)

    def table_row(self, span: Span, keys: tuple[RowKey, ...], row: s.RowValue) -> TypedRow:
        return TypedRow(keys, row, span)

    def negated_key(self, span: Span, name: s.Word) -> NamedKey:
        return NamedKey(name, None, span)

    def named_key(self, span: Span, name: s.Word, state: s.Word) -> NamedKey:
        return NamedKey(name, state, span)

    def pairs(self, span: Span, *pairs: tuple[s.Word, s.Number]) -> s.Pairs:
        return s.Pairs(pairs, span)

    def remainder(self, span: Span, taken: s.Number) -> s.Numbers:
        """`1 - 0.1`."""
        return s.Numbers((s.Number(1 - taken.value, f"1 - {taken.text}", span, taken.unit),), span)

    def worked(self, span: Span, exact: s.Number, rounded: s.Number) -> s.Numbers:
        """`9/14 = 0.643` is the fraction."""
        if abs(exact.value - rounded.value) > (rounded.unit or 0):
            message = f"{exact.text} is {float(exact.value):.4g}, not {rounded.text}"
            raise ParseError(message, rounded.span, "correct one of them, or give just one")
        return s.Numbers((exact,), span)

    def normal(
        self,
        span: Span,
        opening: s.Word,
        mean: s.Parameter,
        label: s.Word | None,
        spread: s.Number,
        squared: s.Word | None,
    ) -> s.Normal:
        """The spread is a standard deviation, unless its label says that it is a variance."""
        is_short = not opening.text[1].isalpha()
        if is_short and not label and not squared:
            hint = "write `normal(73, 6.2)` or `normal(73, variance 38.4)`"
            raise ParseError("N( ) does not say whether it takes a variance", spread.span, hint)
        is_variance = bool(label and re.search("var|[2²]", label.text))
        if squared and label and not is_variance:
            raise ParseError("a standard deviation is not squared", squared.span, "remove the square")
        variance = spread.value if is_variance and not squared else spread.value**2
        if spread.value <= 0 or not Fraction(1, 10**300) < variance < 10**300:
            hint = "write `normal(73, 6.2)` for a standard deviation above 0, or `normal(73, variance 38.4)`"
            raise ParseError(f"a normal density cannot have a spread of {spread.text}", spread.span, hint)
        return s.Normal(mean, float(variance), span)

    def binomial(self, span: Span, trials: s.Parameter, chance: s.Parameter) -> s.Binomial:
        return s.Binomial(trials, chance, span)

    def poisson(self, span: Span, mean: s.Parameter) -> s.Poisson:
        return s.Poisson(mean, span)

    def beta(self, span: Span, a: s.Parameter, b: s.Parameter) -> s.Beta:
        return s.Beta(a, b, span)

    def parent_row(self, span: Span, parent: s.Word) -> s.ParentRow:
        return s.ParentRow(parent, span)

    def distributed(self, span: Span, name: s.Word, row: s.RowValue) -> s.Entry:
        """`K ~ binomial(10, Bias)` is `P(K | Bias) = binomial(10, Bias)`."""
        given = tuple({word.text: s.Bare(word, word.span) for word in s.parents_in(row)}.values())
        return s.Entry(s.Probability((s.Bare(name, name.span),), given, name.span), row, span)

    def noisy_or(self, span: Span, *causes: s.NamedCause) -> s.NoisyOr:
        return s.NoisyOr(causes, span)

    def cause(self, span: Span, name: s.Word, state: s.Word | None, strength: s.Number) -> s.NamedCause:
        before, sign, after = name.text.partition("=")
        if sign and before and after and not state and not name.quoted:  # `Load=high` is one word
            return s.NamedCause(s.Word(before, name.span), s.Word(after, name.span), strength)
        return s.NamedCause(name, state, strength)

    def source(self, span: Span, example: s.Word | None, path: s.Word) -> s.DataSource:
        if example:
            return s.DataSource("example", path.text, (), span)
        is_file = path.quoted or not path.text.isidentifier()
        return s.DataSource("file" if is_file else "python", path.text, (), span)

    def sourced(self, span: Span, keyword: s.Word, source: s.DataSource) -> s.Sourced:
        return s.Sourced(cast(Literal["use", "data", "update"], keyword.text), source, span)


def _range_states(name: s.Word, ends: NumberRange) -> tuple[str, ...]:
    first, last = ends.first.value, ends.last.value
    if first > last or first.denominator != 1 or last.denominator != 1:
        hint = "a range is two whole numbers, smaller first: 1..6"
        raise ParseError(f"{ends.span.typed} is not a range", ends.span, hint)
    check_count(int(last - first) + 1, MAX_STATES, f"states of {name.text}", "group them, or use bins")
    return tuple(map(str, range(int(first), int(last) + 1)))


def _check_states(states: Sequence[s.Word]) -> None:
    seen: set[str] = set()
    for state in states:
        if state.text in seen:
            hint = (
                "remove one. Observations go in a column below `data:`; an HMM's go in the question: "
                "`viterbi x, y, y` for the likeliest path, and `forward x, y, y` for their probability"
            )
            raise ParseError(f"the state {state_text(state.text)} is listed twice", state.span, hint)
        if not state.quoted and state.text in ("...", "…", "..", "*"):
            hint = "list every state, or write a range such as `Roll: 1..6`; or quote it, if it is a state"
            raise ParseError(f"{state.text} cannot stand for states here", state.span, hint)
        seen.add(state.text)
    for state in states:
        whole = without_zero_decimals(state.text)
        # A saved file may have both, from a model that was learned.
        if whole != state.text and whole in seen and not state.quoted and not state.span.file:
            hint = f'remove one; or if they are two states, write "{state.text}" in quotes'
            raise ParseError(f"{whole} and {state.text} are the same number", state.span, hint)
    if _is_bracketed(states):
        span = states[0].span.through(states[-1].span)
        raise ParseError("states need no brackets around them", span, "write `Sky: sunny, cloudy`")


def _is_bracketed(states: Sequence[s.Word]) -> bool:
    """`[a, b]` or `<a, b>`, where the two marks cannot be states or parts of states, as in `<, >`."""
    texts = [state.text for state in states]
    marks = texts[0][:1] + texts[-1][-1:]
    if marks not in ("[]", "<>") or states[0].quoted or len(states) == 1:
        return False
    return all(mark not in texts and "".join(texts).count(mark) == 1 for mark in marks)


def _names_in(terms: Sequence[s.Term]) -> tuple[s.Word, ...]:
    names = []
    for term in terms:
        if not isinstance(term, s.Bare):
            raise _formula(term.span)
        names.append(term.word)
    return tuple(names)


def _formula(span: Span) -> ParseError:
    return ParseError(
        "a table entry is a number, not a formula",
        span,
        "give the tables, then ask with P(A | B) alone; `explain P(A | B)` shows the formula. "
        "A factorisation has one factor for each variable: P(A, B) = P(A) P(B | A)",
    )
