"""The terminals that mean something. Each method takes the text, and its offset in the line."""

from __future__ import annotations

import re
from typing import NamedTuple

from bayesmagic.errors import Span
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import marked_number_error
from bayesmagic.language.literals import SourceLine
from bayesmagic.language.subscripts import read_run, with_plain_subscripts

_SIGNS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*", "÷": "/"}


class NumberRange(NamedTuple):
    """`1..6`."""

    first: s.Number
    last: s.Number
    span: Span


class Terminals:
    def __init__(self, line: SourceLine) -> None:
        self.line = line

    def NAME(self, text: str, start: int) -> s.Word:
        return with_plain_subscripts(self.line.word(text, start), self.line)

    STATE = WORD = SUBJECT = STAR = DEBIT = PARENT = LAST_PARENT = DISTRIBUTED = NAME

    def PROMPT(self, text: str, start: int) -> s.Word:
        return self.line.prompt(text, start)

    def ANSWER(self, text: str, start: int) -> s.Word:
        return self.line.word(text, start)

    def TERM(self, text: str, start: int) -> s.Word:
        """As it was typed: a second reading of a formula hides the hyphens of its names from the lexer."""
        return self.NAME(self.line.text[start : start + len(text)], start)

    def RUN(self, text: str, start: int) -> s.Comparison:
        return read_run(self.line, text, start)

    def IN_STATE(self, text: str, start: int) -> s.Word:
        state = text.lstrip("=").lstrip()
        return self.line.word(state, start + len(text) - len(state))

    def SUPERSCRIPT(self, text: str, start: int) -> s.Number:
        return self.NUMBER("2" if text == "²" else "3", start)

    def KEYS(self, text: str, start: int) -> tuple[s.Word, ...]:
        return self.line.words(text, start)

    def PATH(self, text: str, start: int) -> s.Word:
        return self.line.path(text, start)

    def NUMBER(self, text: str, start: int) -> s.Number:
        return self.line.read_number(text, start)

    LAST_NUMBER = FIRST_END = LEVEL = OPERAND = FRACTION = FIGURE = SIGNED_FIGURE = COEFFICIENT = NUMBER

    def REPEATS(self, text: str, start: int) -> s.Number:
        count = text.rsplit(maxsplit=1)[0]
        if "," in count:
            raise marked_number_error(self._span(count, start), count.replace(",", ""), could_be_list=False)
        return self.NUMBER(count, start)

    def DRAWN(self, text: str, start: int) -> list[s.Number]:
        return self.line.number_or_list(text, start)

    def NUMBERS(self, text: str, start: int) -> s.Numbers:
        return self.line.numbers(text, start)

    def PAIRS(self, text: str, start: int) -> s.Pairs:
        return self.line.pairs(text, start)

    def UNIFORM(self, text: str, start: int) -> s.Uniform:
        return s.Uniform(self._span(text, start))

    def RANGE(self, text: str, start: int) -> NumberRange:
        low, high = re.split(r"\s*\.+\s*", text)
        first, last = self.NUMBER(low, start), self.NUMBER(high, start + len(text) - len(high))
        return NumberRange(first, last, self._span(text, start))

    def SETS(self, text: str, start: int) -> tuple[s.Bare]:
        """As one word, since `{a}` may as well be a state."""
        span = self._span(text, start)
        return (s.Bare(s.Word(text, span), span),)

    def COMPLEMENTED(self, text: str, start: int) -> s.Negation:
        word = self.NAME(re.sub(r"(\^c|.)$", "", text), start)
        return s.Negation(s.Bare(word, word.span), self._span(text, start))

    def SIGN(self, text: str, start: int) -> s.Word:
        """In its plain spelling."""
        return s.Word(_SIGNS.get(text, text), self._span(text, start))

    PLUS = TIMES = ARROW = SIGN

    def LISTING(self, text: str, start: int) -> s.Word:
        """A word of the language whose rule must know which one it was, in lower case."""
        return s.Word(text.lower(), self._span(text, start))

    UTILITY = DERIVED = LISTING
    SOURCED = COUNTING = EXAMPLE = METHOD = IN = SOFT = NORMAL = SPREAD = SQUARED = MOMENT = EXTREME = LISTING

    def _span(self, text: str, start: int) -> Span:
        return self.line.span(start, start + len(text))
