"""The lines that belong to the statement above them, and what a lost colon or indent looks like."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from bayesmagic.common.names import SPREADSHEET_ERRORS
from bayesmagic.common.wording import is_one_slip
from bayesmagic.errors import BayesError, ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.keywords import KEYWORDS
from bayesmagic.language.lines import read_row
from bayesmagic.language.literals import SourceLine, masked, without_comment
from bayesmagic.language.table_rows import TypedRow, plain_row

_SEPARATORS = "\t|;,"
_OPTIONS = ("none", "laplace", "uniform", "structure", "population")  # after a setting's keyword
_STATEMENT = re.compile(r"""(?i)pr?\s*[(\[]|.*(->|<-|[→←⊥∈])|[\w\s,."-]+(:\s|:$|\s=\s)""")
_FIRST_WORD = re.compile(r"([a-z]+)(?:\s+[^\s,;]|$)")
_NAMES_VARIABLES = re.compile(r"(?i)\b(?:pr?|u|loss)\s*[(\[]([^()\[\]]*)|^(.*(?:->|<-|[→←]).*)")
_NAME_OR_VALUE = re.compile(r"""=\s*[^\s,|]+|("[^"]*"|[\w.]+(?:-[\w.]+)*)""")
_IN_BOOKS = r"(?i)[\w -]*\b(?:smoothing|laplace|em|mle|maximum likelihood)\b[\w =.]*$"  # see textbook/
_HASHED = re.compile(r"#[^\s#=-]")
_HAS_SOURCE = re.compile(r"(?i)\s*(?:data|use)\b")


class Blocks:
    """Finds the rows below a line. `margin` is the indent of the statement before that line."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    def table_rows(self, opener: SourceLine, head: Span, margin: int) -> list[TypedRow]:
        block = self._indented(opener)
        after = next(self._below(opener, block), None)
        if after and self._is_row(opener, after):
            if not block:
                _check_margin(opener, head, after, margin)
            raise _lost_indent(opener, after)
        if not block:
            raise _no_rows(head, "yes: 0.9")
        return [_row(opener, span) for span in block]

    def data_rows(self, opener: SourceLine, head: Span) -> tuple[Span, ...]:
        """The indented lines, and those that were pasted and so have no indent.

        An editor indents after a colon, which leaves the first line of a pasted table indented, and no other.
        """
        block = self._indented(opener) or self._hashed_rows(opener, indent(opener.text) + 1, opener.number)
        header = block[0] if block else next(self._below(opener), None)
        if header is None or (not block and _is_marked_statement(header.typed)):
            raise _no_rows(head, "outlook  play")
        if len(block) < 2 or "\t" in header.typed:
            block = block or [header]
            separator = _separator(header)
            for span in self._below(opener, block):
                if not _is_pasted_row(span, separator, follows_gap=not self.lines[span.line - 2].strip()):
                    break
                block.append(span)
        hashed = self._hashed_rows(opener, min(indent(span.text) for span in block), block[-1].line)
        block = sorted({span.line: span for span in (*block, *hashed)}.values(), key=lambda span: span.line)
        if block == [header] and indent(header.text) <= indent(opener.text):
            raise _no_rows(head, "outlook  play")
        _check_no_setting(block)
        after = next(self._below(opener, block), None)
        if after and after.line == block[-1].line + 1 and _is_like(after, block[-1]):
            raise _lost_indent(opener, after)
        return tuple(block)

    def check_opens_no_table(self, line: SourceLine, question: Span) -> None:
        """Without its colon, the head of a table is a question."""
        below = next(self._below(line), None)
        if below and self._is_row(line, below):
            raise ParseError("the head of a table ends with a colon", question, f"write `{question.typed}:`")

    def _below(self, opener: SourceLine, block: Sequence[Span] = ()) -> Iterator[Span]:
        """The lines after the opener and its block, without blank and comment lines."""
        for index in range(block[-1].line if block else opener.number, len(self.lines)):
            content = self.lines[index].lstrip()
            if content and (content[0] != "#" or content.startswith(SPREADSHEET_ERRORS)):
                yield self._content(opener, index)

    def _content(self, opener: SourceLine, index: int) -> Span:
        """A line, without its indent."""
        text = self.lines[index]
        length = len(text.lstrip())
        return Span(index + 1, len(text) - length + 1, length, text, opener.file)

    def _hashed_rows(self, opener: SourceLine, depth: int, last: int) -> list[Span]:
        """Lines such as `#sale,spam`, to line `last` or right below it. The table's reader judges them."""
        found = []
        for index in range(opener.number, len(self.lines)):
            text = self.lines[index]
            content = text.lstrip()
            if index >= last and not content.startswith("#"):
                break
            if _HASHED.match(content) and indent(text) >= depth:
                found.append(self._content(opener, index))
        return found

    def _indented(self, opener: SourceLine) -> list[Span]:
        depth, block = indent(opener.text), []
        for span in self._below(opener):
            if span.column <= depth + 1 and indent(span.text) <= depth:
                break
            block.append(span)
        return block

    def _is_row(self, opener: SourceLine, span: Span) -> bool:
        """Whether a line is a table's row, and does not list the states of a variable, as `X: 0, 1` may."""
        if ":" not in span.text or without_comment(span.text).endswith(":"):
            return False
        try:
            keys, row, _ = _row(opener, span)
        except BayesError:
            return False
        if all(key.span.typed.casefold() in self._variables for key in keys):
            return False
        if not isinstance(row, s.Numbers) or len(row.numbers) == 1:
            return True
        return 0.9 < sum(float(number.value) for number in row.numbers) < 1.1 and not self._has_source

    @cached_property
    def _variables(self) -> set[str]:
        """The words that stand as variables in a `P(…)` or an arc."""
        parts = (
            match[1] or match[2] or "" for line in self.lines for match in _NAMES_VARIABLES.finditer(line)
        )
        return {name.casefold() for part in parts for name in _NAME_OR_VALUE.findall(part)}

    @cached_property
    def _has_source(self) -> bool:
        """Whether data or another model may bring variables that no line names."""
        return any(map(_HAS_SOURCE.match, self.lines))


def indent(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].expandtabs(4))


def _row(opener: SourceLine, span: Span) -> TypedRow:
    line, code = SourceLine(span.line, span.text, opener.names, span.file), without_comment(span.text)
    return plain_row(line, code) or read_row(line, code)


def _separator(row: Span) -> str:
    """What parts its cells; empty for spaces."""
    return next((mark for mark in _SEPARATORS if mark in row.typed), "")


def _is_pasted_row(span: Span, separator: str, follows_gap: bool) -> bool:
    """With no indent to end it, a table ends at a blank line, or at what may be meant as a statement."""
    if separator == "\t":
        has_cells = "\t" in without_comment(span.typed)
        return has_cells or ("\t" in span.text and not _may_be_statement(span.typed))
    return not follows_gap and separator in span.typed and not _may_be_statement(span.typed)


def _is_like(line: Span, row: Span) -> bool:
    """Whether a line has as many cells as a row of data, and is no statement."""
    cells, expected = (len(masked(one.typed).split(_separator(row) or None)) for one in (line, row))
    return cells == expected > 1 and not _may_be_statement(line.typed) and "(" not in line.typed


def _is_marked_statement(text: str) -> bool:
    """By its signs alone: the header of a table may well start with a keyword, such as `class`."""
    return bool(_STATEMENT.match(masked(text[:LOOKED_AT])))


def _may_be_statement(text: str) -> bool:
    first = _FIRST_WORD.match(text[:LOOKED_AT].lower())
    word = first[1] if first else ""
    is_keyword = word in KEYWORDS or (len(word) > 3 and any(is_one_slip(word, one) for one in KEYWORDS))
    return is_keyword or bool(re.match(_IN_BOOKS, text)) or _is_marked_statement(text)


def _check_no_setting(block: Sequence[Span]) -> None:
    """An indented `smooth none` or `class play` would pass for the last row of a table with two columns."""
    keyword, *rest = block[-1].typed.split()
    if len(block) > 1 and len(rest) == 1 and keyword in KEYWORDS and "\t" not in block[-1].typed:
        is_new = not any(row.typed.startswith(keyword) for row in block[1:-1])
        if is_new and (rest[0] in _OPTIONS or rest[0] in block[0].typed.split()):
            hint = f'remove its indent; or if it is a row, write `"{keyword}" {rest[0]}`'
            raise ParseError("this line is indented, so it is read as a row of the table", block[-1], hint)


def _check_margin(opener: SourceLine, head: Span, row: Span, margin: int) -> None:
    if indent(row.text) > margin < indent(opener.text):
        raise ParseError("the head of this table is indented as far as its rows", head, "remove its indent")


def _no_rows(head: Span, example: str) -> ParseError:
    hint = f"indent the rows that belong to it, as in\n    {example}"
    return ParseError("this line opens a table, but no indented rows follow it", head, hint)


def _lost_indent(opener: SourceLine, row: Span) -> ParseError:
    message = f"this row of the table on line {opener.number} needs an indent"
    return ParseError(message, row, "indent each row by four spaces")
