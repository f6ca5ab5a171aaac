"""Formulas on variables: `D1 + D2`, `2 < X <= 5`.

A word may hold signs, as the state `18-25` does. Only a model can tell whether it is a formula, so the
compiler asks for a second reading where it needs one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import cast

from lark import UnexpectedInput

from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.lines import parse_line
from bayesmagic.language.literals import SourceLine

_HYPHENATED = re.compile(r"(?<![\w.$])\w[\w.]*(?:-[\w.]+)+")
_MOST_PARTS = 8  # of a name with hyphens


def formula_at(
    span: Span, is_name: Callable[[str], bool], first: s.Formula | None = None, again: bool = False
) -> s.Formula | None:
    """The text as a formula, if it reads as one. A name with hyphens stays whole.

    `first` is an earlier reading of it, which has the value of each `$name`. It is kept if no name
    has a hyphen, unless the text must be read `again`.
    """
    code = _HYPHENATED.sub(lambda word: "".join(_with_names_joined(word[0], is_name)), span.typed)
    if first and not again and code == span.typed:
        return first
    numbers = (atom for atom in s.atoms(first.sides if first else ()) if isinstance(atom, s.Number))
    python = {one.span.typed[1:]: one.value for one in numbers if one.span.typed.startswith("$")}
    line = SourceLine(span.line, span.text, python, span.file)
    try:
        return cast(s.Formula, parse_line(line, " " * (span.column - 1) + code, "formula"))
    except (UnexpectedInput, ParseError):
        return None


def _with_names_joined(word: str, is_name: Callable[[str], bool]) -> Iterator[str]:
    """Its pieces, with `_` for each hyphen within a name. The longest name counts."""
    parts, start = word.split("-"), 0
    while start < len(parts):
        ends = range(min(len(parts), start + _MOST_PARTS), start + 1, -1)
        end = next((end for end in ends if is_name("-".join(parts[start:end]))), start + 1)
        yield ("-" if start else "") + "_".join(parts[start:end])
        start = end
