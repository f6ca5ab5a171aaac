"""What each rule and terminal of the grammar turns into. Lark calls these by name, as it parses."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from lark import Token

from bayesmagic.errors import ParseError
from bayesmagic.language import definitions as d
from bayesmagic.language import plain
from bayesmagic.language import syntax as s
from bayesmagic.language.defining import Definitions, Settings
from bayesmagic.language.literals import whole
from bayesmagic.language.parts import Parts, cover, current_line, edge, joined, path_of

_SIGNS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*", "÷": "/"}


class Terminals:
    def NAME(self, token: Token) -> s.Word:
        return current_line.get().word(token.value, token.start_pos or 0)

    STATE = WORD = SUBJECT = PROMPT = NAME

    def NUMBER(self, token: Token) -> s.Number:
        return current_line.get().read_number(token.value, token.start_pos or 0)

    LAST_NUMBER = OPERAND = FRACTION = NUMBER

    def NUMBERS(self, token: Token) -> d.Numbers:
        return plain.numbers(current_line.get(), token.value, token.start_pos or 0)

    def KEYS(self, token: Token) -> tuple[s.Word, ...]:
        return plain.words(current_line.get(), token.value, token.start_pos or 0)

    def PAIRS(self, token: Token) -> d.Pairs:
        return plain.pairs(current_line.get(), token.value, token.start_pos or 0)

    def COMPLEMENTED(self, token: Token) -> s.Negation:
        word = current_line.get().word(re.sub(r"(\^c|.)$", "", token), token.start_pos or 0)
        return s.Negation(s.Bare(word, word.span), edge(token, 0))

    def UNIFORM(self, token: Token) -> d.Uniform:
        return d.Uniform(edge(token, 0))


class Events:
    def names(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    states = keys = events = evidence = pair = names

    def pairs(self, parts: Parts) -> d.Pairs:
        return d.Pairs(tuple(parts), cover(parts))

    def bare(self, parts: Parts) -> s.Bare:
        return s.Bare(parts[0], parts[0].span)

    def comparison(self, parts: Parts) -> s.Comparison:
        sign: Any = _SIGNS.get(parts[1], str(parts[1]))
        return s.Comparison(parts[0], sign, (parts[2],), cover(parts))

    def membership(self, parts: Parts) -> s.Condition:
        inside = s.Comparison(parts[0], "in", parts[2], cover(parts))
        return s.Negation(inside, inside.span) if parts[1].lower().startswith("not") else inside

    def negation(self, parts: Parts) -> s.Negation:
        return s.Negation(parts[1], cover(parts))

    def either(self, parts: Parts) -> s.Condition:
        return joined("or", parts)

    def both(self, parts: Parts) -> s.Condition:
        return joined("and", parts)

    def group(self, parts: Parts) -> s.Condition:
        return replace(joined("and", parts[1]), span=cover(parts))

    def complement(self, parts: Parts) -> s.Negation:
        return s.Negation(self.group(parts[:3]), cover(parts))

    def do(self, parts: Parts) -> s.Do:
        return s.Do(parts[1], cover(parts))

    def soft(self, parts: Parts) -> s.Soft:
        kind = parts[0][:-1].strip().lower()
        return s.Soft(kind, parts[1], parts[2].pairs, cover(parts))


class Questions:
    def probability(self, parts: Parts) -> s.Probability:
        return s.Probability(parts[1], parts[2] or (), cover(parts))

    def sum(self, parts: Parts) -> s.Arithmetic:
        signs: Any = tuple(_SIGNS.get(sign, str(sign)) for sign in parts[1::2])
        return s.Arithmetic(tuple(parts[::2]), signs, cover(parts))

    def product(self, parts: Parts) -> s.Arithmetic:
        """P(A) P(B) is P(A) * P(B)."""
        signed = parts[:1]
        for part in parts[1:]:
            signed += [part] if isinstance(part, str) or isinstance(signed[-1], str) else ["*", part]
        for sign, after in zip(parts, parts[2:], strict=False):
            if sign in ("/", "÷") and not isinstance(after, str):
                hint = "put brackets around the whole divisor, or write * for what is not part of it"
                raise ParseError("this could be above or below the line", after.span, hint)
        return self.sum(signed)

    def bracketed(self, parts: Parts) -> Any:
        return replace(parts[1], span=cover(parts))

    def classify(self, parts: Parts) -> s.Classify:
        return s.Classify(parts[1] or (), cover(parts))

    def whatif(self, parts: Parts) -> s.WhatIf:
        return s.WhatIf(parts[1] or (), cover(parts))

    def explain(self, parts: Parts) -> s.Explain:
        return s.Explain(parts[1], cover(parts))

    def sensitivity(self, parts: Parts) -> s.Sensitivity:
        return s.Sensitivity(parts[1], cover(parts))

    def approximate(self, parts: Parts) -> s.Approximate:
        return s.Approximate(parts[1] and whole(parts[1], "the number of samples", 1), parts[2], cover(parts))

    def map(self, parts: Parts) -> s.Map:
        return s.Map(parts[1] or (), parts[2] or (), cover(parts))

    def independent(self, parts: Parts) -> s.Independent:
        if len(parts[1]) < 2:
            raise ParseError(
                "`independent` needs two variables",
                cover(parts),
                "write `independent A, B` or `independent A, B | C`",
            )
        return s.Independent(parts[1], parts[2] or (), cover(parts))

    def perpendicular(self, parts: Parts) -> s.Independent:
        return s.Independent((parts[0], parts[1]), parts[2] or (), cover(parts))

    def informative(self, parts: Parts) -> s.Informative:
        return s.Informative(parts[1], parts[2] or (), cover(parts))

    def show(self, parts: Parts) -> s.Show:
        return s.Show(parts[1], parts[2] or (), cover(parts))

    def sample(self, parts: Parts) -> s.Sample:
        return s.Sample(whole(parts[1], "the number of rows", 0), parts[2] or (), cover(parts))

    def solve(self, parts: Parts) -> s.Solve:
        return s.Solve(parts[1], parts[2], parts[3], cover(parts))

    def evaluate(self, parts: Parts) -> s.Evaluate:
        _, folds, _, on, against = parts
        if folds and on:
            raise ParseError(
                "`evaluate` takes folds or a test set, not both", cover(parts), "remove one of them"
            )
        return s.Evaluate(folds and whole(folds, "the number of folds", 2), on, against or (), cover(parts))

    def save(self, parts: Parts) -> s.Save:
        return s.Save(path_of(parts[1]), cover(parts))

    def expect(self, parts: Parts) -> s.Expect:
        _, question, value, within = parts
        question, span = asked(question), cover([value])
        if isinstance(question, s.Expect | s.Quiz):
            raise ParseError("`expect` needs a plain question", question.span, "write `expect P(A) is 0.5`")
        if within and within.value < 0:
            raise ParseError("a margin cannot be negative", within.span, "remove the minus sign")
        if isinstance(value, s.Number):
            state = s.Bare(s.Word(value.text, span), span)
            return s.Expect(question, value, (state,), within, span, cover(parts))
        return s.Expect(question, None, value, within, span, cover(parts))

    def quiz(self, parts: Parts) -> s.Quiz:
        if isinstance(parts[2], s.Expect | s.Quiz):
            raise ParseError(
                "`quiz` needs a plain question", parts[2].span, 'write `quiz "How likely?" P(A | B)`'
            )
        return s.Quiz(parts[1].text if parts[1] else "", asked(parts[2]), cover(parts))


def asked(question: Any) -> Any:
    """A number on its own is a sum of one term."""
    return s.Arithmetic((question,), (), question.span) if isinstance(question, s.Number) else question


class Actions(Terminals, Events, Questions, Definitions, Settings):
    """All of them, as the one object that lark asks for."""
