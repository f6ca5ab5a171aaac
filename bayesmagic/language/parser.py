"""Text to statements. This finds the lines, their comments and the indented blocks; lines.py reads each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from bayesmagic.common.collector import collector_paused
from bayesmagic.common.config import MAX_TEXT_BYTES, check_total_states, size_text
from bayesmagic.errors import LimitError, ParseError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.blocks import Blocks, indent
from bayesmagic.language.hints import check_disguised
from bayesmagic.language.lines import read_evidence, read_statements
from bayesmagic.language.literals import SourceLine, without_comment
from bayesmagic.language.notation import may_be_disguised
from bayesmagic.language.table_rows import table_of

# In another letter case, `Data: a, b` declares a variable.
_OPENS_DATA = re.compile(r"\s*(?P<opener>(?:data|update)\s*:|(?i:data|update)\s*:$)")
# `data: 7 heads`, `data: HHT` or `data: x, y, x`, which open no table.
_TALLY = r"\s*data:\s*(?:[0-9]+ \w|[HT][ ,HT]+$|\[?(?:\w+,\s*){0,99}?(\w+),(?:\s*\w+,){0,99}?\s*\1\b)"
# A whole line that an exercise leaves to the student: ours, or nbgrader's. Among rows it would pass for data.
_BLANK_LINE = re.compile(r"\s*(___|raise NotImplementedError\(\))\s*")
_LONGEST_TYPED = 200_000  # characters; a longer cell was written by a program, and is not read twice
_LONGEST_BY_HAND = 4_000
_Reader: TypeAlias = Callable[[SourceLine, str], tuple[Sequence[s.Statement], int]]
_NO_NAMES: Mapping[str, object] = {}


def parse_cell(text: str, names: Mapping[str, object] = _NO_NAMES, file: str | None = None) -> s.ParsedCell:
    """The definitions and questions of a cell's body, or of a `.bayes` file."""
    return parse_lines(lines_of(text, file), names, file)


@collector_paused()
def parse_lines(lines: Sequence[str], names: Mapping[str, object], file: str | None = None) -> s.ParsedCell:
    text, plain = "\n".join(lines), None
    try:
        plain = _cell_of(_statements(lines, names, file))
        if file or len(text) > _LONGEST_BY_HAND or not may_be_disguised(text, plain):
            return plain
    except ParseError:
        if len(text) > _LONGEST_TYPED:
            raise
    from bayesmagic.language.textbook.reader import Textbook, check_order  # a plain cell does without

    cell = _cell_of(_statements(lines, names, file, Textbook(lines, names).read))
    if plain is None:  # in the language, the order of lines does not matter
        check_order(cell)
    return cell


def _cell_of(statements: Iterable[s.Statement]) -> s.ParsedCell:
    definitions: list[s.Definition] = []
    questions: list[s.Question] = []
    states = 0
    for statement in statements:
        if isinstance(statement, s.Declaration | s.Decision):
            states += len(statement.states)
            with at(statement.span):
                check_total_states(states)
        if isinstance(statement, s.Definition):
            definitions.append(statement)
        else:
            questions.append(statement)
    check_disguised(definitions)
    return s.ParsedCell(tuple(definitions), tuple(questions))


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
    for number, line in enumerate(lines_of(text, None), 1):
        if code := without_comment(line).removesuffix(","):
            terms += read_evidence(SourceLine(number, line, names), code)
    return tuple(terms)


def lines_of(text: str, file: str | None) -> list[str]:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    if size > MAX_TEXT_BYTES:
        raise LimitError(
            f"this text is {size_text(size)} ({size:,} bytes), and the limit is {size_text(MAX_TEXT_BYTES)}",
            Span(1, file=file),
            'put the rows in a file, and read it with `data "rows.csv"`',
        )
    # Not `splitlines`, which also breaks at form feeds and the like, where no editor does.
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _as_it_stands(line: SourceLine, code: str) -> tuple[Sequence[s.Statement], int]:
    return read_statements(line, code), line.number


def _statements(
    lines: Sequence[str], names: Mapping[str, object], file: str | None, read: _Reader = _as_it_stands
) -> Iterator[s.Statement]:
    """`read` gives the statements that start on a line, and the number of the last line that they take."""
    blocks = Blocks(lines)
    done = 0  # how many lines have been read
    margin = 0  # the indent of the statement before
    while done < len(lines):
        line = SourceLine(done + 1, lines[done], names, file)
        done += 1
        code = without_comment(line.text)
        if not code:
            continue
        _check_filled_in(lines, done - 1, code, file)
        is_tally = read is not _as_it_stands and re.match(_TALLY, code)
        inline = None if is_tally else _inline_data(line, code)
        statements, done = ([inline], done) if inline else read(line, code)
        for statement in statements:
            if isinstance(statement, s.TableBlock):
                rows = blocks.table_rows(line, statement.span, margin)
                done = rows[-1].span.line
                yield table_of(statement.head, rows)
            elif isinstance(statement, s.UtilityTable) and isinstance(statement.table, s.TableBlock):
                rows = blocks.table_rows(line, statement.span, margin)
                done = rows[-1].span.line
                yield statement._replace(table=table_of(statement.table.head, rows))
            elif isinstance(statement, s.Sourced) and statement.source.kind == "inline":
                block = statement.source.lines or blocks.data_rows(line, statement.span)
                done = block[-1].line
                yield statement._replace(source=statement.source._replace(lines=block))
            elif isinstance(statement, s.Sourced) and not statement.source.name:
                hint = "put the file's name between them"
                raise ParseError("the name in quotes is empty", statement.source.span, hint)
            else:
                if isinstance(statement, s.Probability):
                    blocks.check_opens_no_table(line, statement.span)
                yield statement
        margin = indent(line.text)


def _check_filled_in(lines: Sequence[str], index: int, code: str, file: str | None) -> None:
    """Looks at a statement's line, and at the rows below it if it opens a table."""
    for row in range(index, len(lines) if code.endswith(":") else index + 1):
        text = lines[row]
        if blank := _BLANK_LINE.fullmatch(text):
            raise ParseError(
                "this blank is still to be filled in",
                Span(row + 1, blank.start(1) + 1, len(blank[1]), text, file),
                f"replace {blank[1]} with your answer, and run the cell again",
            )
        if row > index and without_comment(text) and indent(text) <= indent(code):
            return


def _inline_data(line: SourceLine, code: str) -> s.Sourced | None:
    """`data:` or `update:`, still without its rows."""
    match = _OPENS_DATA.match(code)
    if not match:
        return None
    keyword: Literal["data", "update"] = "data" if match["opener"].lower().startswith("data") else "update"
    if rest := code[match.end() :].strip():
        raise ParseError(
            f"`{keyword}:` opens a table, whose rows go on the indented lines below it",
            line.span(len(code) - len(rest), len(code)),
            f"for a file or a frame leave out the colon: `{keyword} {rest[:60]}`; "
            f'for a variable write "{keyword}"',
        )
    span = line.span(*match.span("opener"))
    return s.Sourced(keyword, s.DataSource("inline", "", (), span), span)
