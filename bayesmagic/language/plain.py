"""The commonest lines, read without the grammar, which is slow to load and slower on each line.

A line in any other form is left to the grammar. tests/language/test_plain.py checks that the two agree.
"""

from __future__ import annotations

import re

from bayesmagic.errors import ParseError
from bayesmagic.language import definitions as d
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import Line

_WORD = r"(?!(?i:and|or|not|is|for)\b)[A-Za-z_]\w*+"
_STATE = r"""[^\s"'“”‘’,:|()&^∧∨]++"""
_NUMBER = r"(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:e-?[0-9]++)?(?:/[0-9]++|%)?"
_PAIR = rf"(?!(?i:noisy)|1[-−]){_STATE}(?<![=≈]) ++{_NUMBER}"
_PART = re.compile(rf"(not +|[~¬!])?({_WORD})(?: *= *(\w++))?", re.ASCII)

_IN_NUMBERS = re.compile(r"[^\s,<>\[\]()⟨⟩](?:[^,<>\[\]()⟨⟩]*[^\s,<>\[\]()⟨⟩])?")
_IN_WORDS = re.compile(r"[^\s,]+")
_IN_PAIRS = re.compile(r"([^\s,]+)\s+([^,]*[^\s,])")
_DECIMAL_COMMA = re.compile(r"0,[0-9]+%?|[0-9]+,[0-9]+%")


def _list(item: str) -> str:
    return f"{item}(?: *+, *+{item})*+"


_ROW = f"(?:(?P<numbers>{_list(_NUMBER)})|(?P<pairs>{_list(_PAIR)}))"
_TABLE_ROW = re.compile(rf"\s*+(?P<keys>{_list(_STATE)}) *+: *+{_ROW}")
_PROBABILITY = re.compile(
    rf"P\((?P<targets>[^|()]++)(?:\|(?P<given>[^|()]++))?\)(?:(?P<opens>:)| *+= *+{_ROW})?"
)


def plain_statement(line: Line, code: str) -> d.Entry | d.Block | s.Probability | None:
    """`P(A | not B, C = c)`, alone or before a row or a colon."""
    found = _PROBABILITY.fullmatch(code)
    if not found:
        return None
    targets, given = _side(line, found, "targets"), _side(line, found, "given") if found["given"] else ()
    if targets is None or given is None:
        return None
    head = s.Probability(targets, given, line.span(0, code.index(")") + 1))
    if found["opens"]:
        return d.Block(head, (), head.span)
    return head if code[-1] == ")" else d.Entry(head, _row(line, found), line.span(0, len(code)))


def plain_row(line: Line, code: str) -> d.TableRow | None:
    """`yes, low: 0.2, 0.8` or `yes, low: a 0.2, b 0.8`."""
    found = _TABLE_ROW.fullmatch(code)
    if not found:
        return None
    start = found.start("keys")
    return d.TableRow(words(line, found["keys"], start), _row(line, found), line.span(start, len(code)))


def words(line: Line, text: str, start: int) -> tuple[s.Word, ...]:
    return tuple([line.word(one[0], start + one.start()) for one in _IN_WORDS.finditer(text)])


def numbers(line: Line, text: str, start: int) -> d.Numbers:
    span = line.span(start, start + len(text))
    if _DECIMAL_COMMA.fullmatch(text):
        raise ParseError(
            f"{text} looks like a number with a decimal comma",
            span,
            f"write {text.replace(',', '.')} for one number, or {text.replace(',', ', ')} for two",
        )
    found = _IN_NUMBERS.finditer(text)
    return d.Numbers(tuple([line.read_number(one[0], start + one.start()) for one in found]), span)


def pairs(line: Line, text: str, start: int) -> d.Pairs:
    found = [
        (line.word(one[1], start + one.start()), line.read_number(one[2], start + one.start(2)))
        for one in _IN_PAIRS.finditer(text)
    ]
    return d.Pairs(tuple(found), line.span(start, start + len(text)))


def _row(line: Line, found: re.Match[str]) -> d.Row:
    if found["numbers"]:
        return numbers(line, found["numbers"], found.start("numbers"))
    return pairs(line, found["pairs"], found.start("pairs"))


def _side(line: Line, whole: re.Match[str], group: str) -> tuple[s.Condition, ...] | None:
    parts: list[s.Condition] = []
    start = whole.start(group)
    for text in whole[group].split(","):
        first = start + len(text) - len(text.lstrip(" "))
        found = _PART.fullmatch(whole.string, first, start + len(text.rstrip(" ")))
        if not found:
            return None
        name = line.word(found[2], found.start(2))
        part: s.Condition = s.Bare(name, name.span)
        if found[3]:
            state = line.word(found[3], found.start(3))
            part = s.Comparison(name, "=", (state,), line.span(found.start(2), found.end()))
        parts.append(s.Negation(part, line.span(*found.span())) if found[1] else part)
        start += len(text) + 1
    return tuple(parts)
