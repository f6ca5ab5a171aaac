"""One line, without its comment, read by the grammar."""

from __future__ import annotations

import re
from typing import cast

from lark import Token, Tree, UnexpectedInput, UnexpectedToken

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.errors import LimitError, LocatedError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import WITH_ANY_MARK, marked_number_error, plain
from bayesmagic.language.grammar import lalr_parser
from bayesmagic.language.hints import LOOKED_AT, Start, syntax_error
from bayesmagic.language.literals import QUOTATION, SourceLine
from bayesmagic.language.notation import normalize_notation, without_question_mark, would_be_misread
from bayesmagic.language.subscripts import hidden
from bayesmagic.language.table_rows import TypedRow
from bayesmagic.language.transformer import Transformer
from bayesmagic.language.transformer.questions import as_question

# An exercise's blank in place of a line's value, which the grammar would read as a variable's name.
_BLANK_VALUE = re.compile(r"(?:[=:]|\sis\s)\s*(_{3,})\s*$")


def read_statements(line: SourceLine, code: str) -> list[s.Statement]:
    """The line as it stands if it is in the language, and otherwise as textbook notation."""
    code = without_question_mark(code)
    if not would_be_misread(code):
        try:
            return [_statement(parse_line(line, code, "statement"))]
        except UnexpectedInput:
            pass
    return [_statement(_read(line, part, "statement")) for part in normalize_notation(code)]


def read_row(line: SourceLine, code: str) -> TypedRow:
    return cast(TypedRow, _read(line, code, "table_row"))


def read_evidence(line: SourceLine, code: str) -> tuple[s.Term, ...]:
    return cast(tuple[s.Term, ...], _read(line, code, "evidence"))


def _statement(parsed: object) -> s.Statement:
    return as_question(parsed) if isinstance(parsed, s.Number) else cast(s.Statement, parsed)


def _read(line: SourceLine, code: str, start: Start) -> object:
    try:
        return parse_line(line, code, start)
    except UnexpectedInput as error:
        _check_marked_numbers(line, code, start)
        has_ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(code) if has_ended else error.pos_in_stream
        raise syntax_error(line, code, offset or 0, start) from None


def _check_marked_numbers(line: SourceLine, code: str, start: Start) -> None:
    """Blames numbers such as 10,000 or 0,7 if the line can be read without their marks."""
    numbers = list(WITH_ANY_MARK.finditer(code[:LOOKED_AT]))
    if not numbers:
        return
    span = line.span(numbers[0].start(), numbers[-1].end())
    mended = WITH_ANY_MARK.sub(plain, span.typed)
    try:
        lalr_parser().parse(code[: numbers[0].start()] + mended + code[numbers[-1].end() :], start)
    except UnexpectedInput:
        return
    raise marked_number_error(span, mended, could_be_list=False) from None


def parse_line(line: SourceLine, code: str, start: Start) -> object:
    """Raises lark's own error if the code is not in the language."""
    if code.count("(") > MAX_NESTING:
        _check_brackets(line, code)
    tree = lalr_parser().parse(hidden(code), start)
    if blank := _BLANK_VALUE.search(code):
        raise syntax_error(line, code, blank.start(1), start)
    try:
        if len(code) > 2 * MAX_NESTING:
            _check_depth(tree)
        return Transformer(line, code).transform(tree)
    except LocatedError as error:
        error.span = error.span or line.span(len(code) - len(code.lstrip()), len(code))
        raise


def _check_brackets(line: SourceLine, code: str) -> None:
    depth = deepest = offset = 0
    for match in re.finditer(rf"{QUOTATION}|([()])", code):
        depth += {"(": 1, ")": -1, None: 0}[match[1]]
        if depth > deepest:
            deepest = depth
            if depth <= MAX_NESTING + 2:  # the mistake is the first bracket too many
                offset = match.start()
    if deepest > MAX_NESTING + 1:  # P( is not part of the event
        raise _too_deep(deepest, line.span(offset, offset + 1))


def _check_depth(tree: Tree[Token]) -> None:
    """`not not not …` nests without brackets, and all that reads an event is recursive."""
    waiting, deepest = [(tree, 1)], 0
    while waiting:
        node, depth = waiting.pop()
        deepest = max(deepest, depth)
        if isinstance(node, Tree):
            # Brackets, and a list of one, leave no trace in the syntax tree.
            nests = node.data != "group" and len(node.children) > 1
            waiting += [
                (child, depth + 1 if nests else depth) for child in node.children if isinstance(child, Tree)
            ]
    if deepest > 2 * MAX_NESTING + 5:  # room for a `not` at each bracket, and for the question around it
        raise _too_deep(deepest, None)


def _too_deep(depth: int, span: Span | None) -> LimitError:
    message = f"this is nested {depth:,} deep, and the limit is {MAX_NESTING}"
    return LimitError(message, span, "remove brackets, or name a part of it: `Either = A or B`")
