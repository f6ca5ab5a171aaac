"""What the grammar's actions share: the line being read, and the places of its parts."""

from __future__ import annotations

import os
from contextvars import ContextVar
from typing import Any, TypeAlias

from lark import Token

from bayesmagic.errors import Span
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import QUOTES, Line, python_value

Parts: TypeAlias = list[Any]  # what a rule matched; None for an optional part that is absent

current_line: ContextVar[Line] = ContextVar("current_line")


def edge(part: Any, side: int) -> Span:
    """The place of the first (side 0) or last (side -1) word in what a rule matched."""
    while type(part) in (tuple, list):
        part = part[:-1] if side and part[-1] is None else part[1:] if part[side] is None else part[side]
    if type(part) is Token:
        start = part.start_pos or 0
        return current_line.get().span(start, start + len(part))
    span: Span = part.span
    return span


def cover(parts: Any) -> Span:
    """From the first part to the last."""
    first, last = edge(parts, 0), edge(parts, -1)
    return Span(first.line, first.column, last.column + last.length - first.column, first.text, first.file)


def joined(sign: Any, parts: Any) -> s.Condition:
    return s.Junction(sign, tuple(parts), cover(parts)) if len(parts) > 1 else parts[0]


def path_of(token: Token) -> s.Word:
    """A path keeps its backslashes, as Windows needs."""
    line, span = current_line.get(), edge(token, 0)
    if token[0] in QUOTES:
        return s.Word(token[1:-1], span, quoted=True)
    if token[0] == "$":
        value = python_value(token[1:], line.names, span)
        if isinstance(value, str | os.PathLike):
            return s.Word(os.fspath(value), span, quoted=True)
    return s.Word(str(token).removeprefix("$"), span)
