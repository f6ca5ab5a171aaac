"""The rules for events and evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from bayesmagic.errors import Span
from bayesmagic.language import syntax as s


def all_of(parts: Sequence[s.Condition]) -> s.Condition:
    """Events with commas between them."""
    if len(parts) == 1:
        return parts[0]
    return s.Junction("and", tuple(parts), parts[0].span.through(parts[-1].span))


class EventRules:
    def bare(self, span: Span, word: s.Word) -> s.Bare:
        return s.Bare(word, span)

    def comparison(self, span: Span, name: s.Word, sign: s.Word, value: s.Word) -> s.Comparison:
        return s.Comparison(name, cast(s.Sign, sign.text), (value,), span)

    def membership(self, span: Span, name: s.Word, sign: s.Word, states: tuple[s.Word, ...]) -> s.Condition:
        inside = s.Comparison(name, "in", states, span)
        return s.Negation(inside, span) if sign.text.startswith("not") else inside

    def negation(self, span: Span, part: s.Condition) -> s.Negation:
        return s.Negation(part, span)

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
