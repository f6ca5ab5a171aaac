"""The rules for events and evidence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypeVar, cast

from bayesmagic.common.config import MAX_TRIALS, check_count
from bayesmagic.errors import Span
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import check_states
from bayesmagic.language.literals import whole_number

_Term = TypeVar("_Term", bound=s.Term)
_COMMA_BETWEEN_DIGITS = re.compile(r"[^\s()]*[0-9],[0-9][^\s,]*")


def all_of(parts: Sequence[s.Condition]) -> s.Condition:
    """Events with commas between them."""
    if len(parts) == 1:
        return parts[0]
    return s.Junction("and", tuple(parts), parts[0].span.through(parts[-1].span))


def _with_whole_numbers(terms: Sequence[_Term]) -> tuple[_Term, ...]:
    """`Income = 30,000` gives one value, and no state 000 of something else. Its variable judges it."""
    joined: list[_Term] = []
    for term in terms:
        last = joined[-1] if joined else None
        if isinstance(term, s.Bare) and isinstance(last, s.Comparison):
            span = last.values[-1].span.through(term.span)
            if _COMMA_BETWEEN_DIGITS.fullmatch(span.typed):
                whole = last._replace(values=(s.Word(span.typed, span),), span=last.span.through(span))
                joined[-1] = cast(_Term, whole)
                continue
        joined.append(term)
    return tuple(joined)


class EventRules:
    def events(self, span: Span, *parts: s.Condition) -> tuple[s.Condition, ...]:
        return _with_whole_numbers(parts)

    def evidence(self, span: Span, *terms: s.Term) -> tuple[s.Term, ...]:
        return _with_whole_numbers(terms)

    def states(self, span: Span, *states: s.Word) -> tuple[s.Word, ...]:
        if not any(state.quoted for state in states):
            check_states(span)
        return states

    def bare(self, span: Span, word: s.Word) -> s.Bare:
        return s.Bare(word, span)

    def comparison(self, span: Span, name: s.Word, sign: s.Word, value: s.Word) -> s.Comparison:
        return s.Comparison(name, cast(s.Sign, sign.text), (value,), span)

    def membership(self, span: Span, name: s.Word, sign: s.Word, states: tuple[s.Word, ...]) -> s.Condition:
        inside = s.Comparison(name, "in", states, span)
        return s.Negation(inside, span) if sign.text.startswith("not") else inside

    def negation(self, span: Span, part: s.Condition) -> s.Negation:
        return s.Negation(part, span)

    def times(self, span: Span, count: s.Number, part: s.Condition) -> s.Times:
        repeats = whole_number(count, "the number of trials", 0)
        check_count(repeats, MAX_TRIALS, "trials", "give fewer")
        return s.Times(repeats, part, span)

    def either(self, span: Span, *parts: s.Condition) -> s.Junction:
        return s.Junction("or", parts, span)

    def both(self, span: Span, *parts: s.Condition) -> s.Junction:
        return s.Junction("and", parts, span)

    def group(self, span: Span, parts: tuple[s.Condition, ...]) -> s.Condition:
        return all_of(parts)._replace(span=span)

    def complement(self, span: Span, group: s.Condition) -> s.Negation:
        return s.Negation(group, span)

    def do(self, span: Span, parts: tuple[s.Condition, ...]) -> s.Do:
        return s.Do(parts, span)

    def soft(self, span: Span, opening: s.Word, name: s.Word, weights: s.Pairs) -> s.Soft:
        is_belief = opening.text.startswith("belief")
        return s.Soft("belief" if is_belief else "likelihood", name, weights.pairs, span)
