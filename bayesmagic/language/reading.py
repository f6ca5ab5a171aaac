"""One line, read by the grammar."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedInput, UnexpectedToken

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.errors import LimitError, Pointed, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.actions import Actions, asked
from bayesmagic.language.hints import syntax_error
from bayesmagic.language.literals import QUOTATION, Line
from bayesmagic.language.notation import CASE, SHARES, undressed
from bayesmagic.language.parts import current_line

_BRACKET = re.compile(rf"{QUOTATION}|([()])")
_ASKS = re.compile(r"(?<=[)\]])\s*(?:=\s*)?\?$")  # P(A | B) = ?
# The grammar would take these marks for parts of states.
_DRESSED = re.compile(rf"{CASE}(?<!\))|[^{{]*\{{[^{{}}]*,[^{{}}]*\}}$|{SHARES}.*\w= ")


@cache
def _grammar() -> Lark:
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"),
        parser="lalr",
        start=["statement", "table_row", "evidence"],
        transformer=Actions(),
    )


def statements_in(line: Line, code: str) -> list[Any]:
    code = _ASKS.sub("", code) if code[-1] == "?" else code
    if not _DRESSED.match(code[:2000]):
        try:
            return [asked(_parse(line, code, "statement"))]
        except UnexpectedInput:
            pass
    return [asked(read(line, part, "statement")) for part in undressed(code)]


def read(line: Line, code: str, start: str) -> Any:
    try:
        return _parse(line, code, start)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise syntax_error(line, code, len(code) if ended else error.pos_in_stream or 0, start) from None


def _parse(line: Line, code: str, start: str) -> Any:
    if code.count("(") > MAX_NESTING:
        _check_brackets(line, code)
    token = current_line.set(line)
    try:
        parsed = _grammar().parse(code, start)
    except Pointed as error:
        error.span = error.span or line.span(len(code) - len(code.lstrip()), len(code))
        raise
    finally:
        current_line.reset(token)
    if len(code) > 2 * MAX_NESTING and start != "table_row":
        _check_depth(parsed)
    return parsed


def _too_deep(depth: int, span: Span) -> LimitError:
    message = f"this is nested {depth:,} deep, and the limit is {MAX_NESTING}"
    return LimitError(message, span, "remove brackets, or name a part of it: `Either = A or B`")


def _check_brackets(line: Line, code: str) -> None:
    depth = deepest = place = 0
    for found in _BRACKET.finditer(code):
        depth += {"(": 1, ")": -1, None: 0}[found[1]]
        if depth > deepest:
            deepest, place = depth, found.start() if depth <= MAX_NESTING + 2 else place
    if deepest > MAX_NESTING + 1:  # P( is not part of the event
        raise _too_deep(deepest, line.span(place, place + 1))


def _check_depth(parsed: Any) -> None:
    """`not not not …` nests without brackets, and what reads an event is recursive."""
    level: list[Any] = list(parsed) if isinstance(parsed, tuple) else [parsed]
    first, depth = level[0].span, 0
    while level:
        depth += 1
        fields = (value for node in level for value in [getattr(node, name) for name in node.__slots__])
        parts = (part for value in fields for part in (value if isinstance(value, tuple) else (value,)))
        level = [part for part in parts if isinstance(part, s.Term | s.Question)]
    if depth > 2 * MAX_NESTING + 5:  # room for a `not` at each bracket, and for the question around it
        raise _too_deep(depth, first)
