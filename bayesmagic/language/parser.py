"""Text to statements: lines and indented blocks here, and each line's inside by plain.py or the grammar."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from bayesmagic.common.config import MAX_TEXT_BYTES, size_text
from bayesmagic.errors import LimitError, ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.definitions import Block, Cell, Definition, Sourced
from bayesmagic.language.hints import check_disguised
from bayesmagic.language.literals import QUOTATION, Line
from bayesmagic.language.plain import plain_row, plain_statement
from bayesmagic.language.table_rows import table_of

_COMMENT = re.compile(rf"{QUOTATION}|(?<!\S)(#)")
_OPENS_DATA = re.compile(r"\s*(?:(data|update)\s*:|((?i:data|update))\s*:$)")
_NO_NAMES: Mapping[str, object] = {}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Statements hold no cycles, and looking for some among them doubles the time of a long cell."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


@_collector_paused()
def parse_cell(text: str, names: Mapping[str, object] = _NO_NAMES, file: str | None = None) -> Cell:
    """The definitions and questions of a cell's body, or of a `.bayes` file."""
    definitions: list[Definition] = []
    questions: list[s.Question] = []
    lines = _lines(text, file)
    number = 0
    while number < len(lines):
        line = Line(number + 1, lines[number], names, file)
        number += 1
        code = _without_comment(line.text)
        if not code:
            continue
        for statement in _statements(line, code):
            if isinstance(statement, Block) or (isinstance(statement, Sourced) and not statement.source.name):
                statement, number = _with_block(statement, line, lines)
            if isinstance(statement, Definition):
                definitions.append(statement)
            else:
                questions.append(statement)
    check_disguised(definitions)
    return Cell(tuple(definitions), tuple(questions))


def parse_question(text: str, names: Mapping[str, object] = _NO_NAMES) -> s.Question:
    cell = parse_cell(text, names)
    if cell.definitions:
        hint = "ask something such as P(A | B); to check a value, write `expect P(A) is 0.5`"
        raise ParseError("this defines a model, and a question is needed", cell.definitions[0].span, hint)
    if not cell.questions:
        raise ParseError("there is no question here", Span(1), "ask something such as P(A | B)")
    if len(cell.questions) > 1:
        raise ParseError("this is a second question", cell.questions[1].span, "ask one at a time")
    return cell.questions[0]


def parse_evidence(text: str, names: Mapping[str, object] = _NO_NAMES) -> tuple[s.Term, ...]:
    """What follows the bar of a question. A new line is as good as a comma."""
    terms: list[s.Term] = []
    for number, whole in enumerate(_lines(text, None), 1):
        if code := _without_comment(whole).removesuffix(","):
            terms += _read(Line(number, whole, names), code, "evidence")
    return tuple(terms)


def _lines(text: str, file: str | None) -> list[str]:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    if size > MAX_TEXT_BYTES:
        raise LimitError(
            f"this text is {size_text(size)} ({size:,} bytes), and the limit is {size_text(MAX_TEXT_BYTES)}",
            Span(1, file=file),
            'put the rows in a file, and read it with `data "rows.csv"`',
        )
    # Not `splitlines`, which also breaks at form feeds and the like, where no editor does.
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _without_comment(text: str) -> str:
    if "#" in text:
        text = text[: next((found.start() for found in _COMMENT.finditer(text) if found[1]), None)]
    return text.rstrip()


def _indent(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].expandtabs(4))


def _inline_data(line: Line, code: str) -> Sourced | None:
    found = _OPENS_DATA.match(code)
    if not found:
        return None
    keyword: Any = (found[1] or found[2]).lower()
    span = line.span(found.start(found.lastindex or 0), found.end())
    if rest := code[found.end() :].strip():
        raise ParseError(
            f"`{keyword}:` opens a table, whose rows go on the indented lines below it",
            line.span(len(code) - len(rest), len(code)),
            f"for a file or a frame leave out the colon: `{keyword} {rest[:60]}`; "
            f'for a variable write "{keyword}"',
        )
    return Sourced(keyword, s.DataSource("inline", "", (), span), span)


def _with_block(opener: Block | Sourced, line: Line, lines: list[str]) -> tuple[Definition, int]:
    """The opener with the indented lines below it, and the number of the last one."""
    if isinstance(opener, Sourced) and opener.source.kind != "inline":
        raise ParseError(
            "the name in quotes is empty", opener.source.span, "put the file's name between them"
        )
    inside = list(_block(line, lines))
    if not inside:
        example = "    yes: 0.9" if isinstance(opener, Block) else "    outlook  play"
        hint = f"indent the rows that belong to it, as in\n{example}"
        raise ParseError("this line opens a table, but no indented rows follow it", opener.span, hint)
    if isinstance(opener, Sourced):
        return replace(opener, source=replace(opener.source, lines=tuple(inside))), inside[-1].line
    rows = []
    for span in inside:
        row, code = Line(span.line, span.text, line.names, line.file), _without_comment(span.text)
        rows.append(plain_row(row, code) or _read(row, code, "table_row"))
    return table_of(opener, rows), inside[-1].line


def _block(opener: Line, lines: list[str]) -> Iterator[Span]:
    depth, file = _indent(opener.text), opener.file
    for number in range(opener.number, len(lines)):
        text = lines[number]
        content = text.lstrip()
        if not content or content[0] == "#":
            continue
        start = len(text) - len(content)
        if start <= depth and _indent(text) <= depth:
            return
        yield Span(number + 1, start + 1, len(content), text, file)


def _statements(line: Line, code: str) -> list[Any]:
    if statement := plain_statement(line, code) or _inline_data(line, code):
        return [statement]
    from bayesmagic.language.reading import statements_in

    return statements_in(line, code)


def _read(line: Line, code: str, start: str) -> Any:
    from bayesmagic.language.reading import read

    return read(line, code, start)
