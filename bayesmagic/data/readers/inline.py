"""A table typed in a cell."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from bayesmagic.common.names import SPREADSHEET_ERRORS, quoted
from bayesmagic.data.readers.cleanup import TextTable
from bayesmagic.data.readers.csv import checked_cells
from bayesmagic.data.readers.dialect import Dialect, TextRow, find_dialect, usual_width, without_invisible
from bayesmagic.data.readers.footer import Footer
from bayesmagic.data.readers.header import HEAD_ROWS, find_header, span_of
from bayesmagic.data.readers.joined import join_parts
from bayesmagic.data.readers.parts import table_of
from bayesmagic.data.readers.row_types import classify_row
from bayesmagic.data.source import ReadOptions, Source
from bayesmagic.errors import DataError, Span

# The top border that polars and DuckDB draw, or the size that pandas gives below a shortened frame.
_DRAWN = re.compile(r"\s*(?:[┌╭┏╔][─━═]|\[?\d+ rows [x×] \d+ columns\]?\s*$)")


def read_inline(lines: Sequence[Span], options: ReadOptions) -> Source:
    lines = [line for line in lines if without_invisible(line.text).strip()]
    if drawn := next((line for line in lines if _DRAWN.match(line.text)), None):
        raise DataError(
            "this is a frame as it is drawn on screen, which may leave out rows and shorten cells",
            drawn,
            "give the frame itself, as in `data df`, or paste it as CSV",
        )
    # Only the indentation that all lines share goes: a further tab marks an empty first cell.
    margins = zip(*(line.text for line in lines), strict=False)
    indent = len(list(takewhile(lambda marks: len(set(marks)) == 1 and marks[0].isspace(), margins)))
    text = without_invisible("\n".join(line.text[indent:] for line in lines))
    unmarked = "\n".join(line for line in text.split("\n") if not _is_hashed(line))
    dialect = find_dialect(unmarked if unmarked.count("\n") else text, len(options.columns), typed=True)
    typed = [
        row._replace(line=lines[row.line].line, text=lines[row.line].text[:indent] + row.text)
        for row in _printed_frame_rows(text) or dialect.rows(text, line=0, empty=True)
    ]
    comments = _comment_lines(typed, dialect)
    rows = [row for row in typed if row.filled and row.line not in comments]
    if not rows:
        raise DataError("this table is empty", hint="put a header and rows below it, indented")
    header = find_header(rows[:HEAD_ROWS], options, None)
    header.notes.leave_out_comments(len(comments))
    top = rows[header.start - 1].line if header.start else 0
    body, width = [row for row in typed if row.line > top and row.line not in comments], len(header.names)
    end = Footer(header, [row for row in body if row.filled], is_typed=True).first_line(header.notes)
    blanked = [row._replace(cells=[]) for row in body if row.line >= end] if options.every_row else []
    body = [row for row in body if row.line < end] + blanked
    table = table_of(list(checked_cells(body, width, dialect, None, header.width_from)), width)
    part = TextTable(header, lambda _: [table], lambda: body, None).part(semicolons=dialect.separator == ";")
    source = join_parts([part], "a typed table", math.inf, options)
    if source.frame is not None and len(source.frame.to_native()) < len(body):
        every = join_parts([part], "", math.inf, replace(options, every_row=True)).frame
        assert every is not None
        cells = every.lazy().collect().rows()
        body = [row for row, kept in zip(body, cells, strict=True) if any(kept)]
    return replace(source, lines=tuple(span_of(row, None) for row in body))


def _is_hashed(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.lstrip().startswith(SPREADSHEET_ERRORS)


def _comment_lines(rows: Sequence[TextRow], dialect: Dialect) -> set[int]:
    """The lines such as `#note` that cannot be rows. One such as `#sale,spam` is a row."""
    marked = [row for row in rows if _is_hashed(row.text)]
    others = [row for row in rows if row.filled and not _is_hashed(row.text)]
    if not marked or not others:
        return set()
    width, firsts = usual_width(others), {row.cells[0] for row in others}
    # Between spaces, a remark of a few words may fit the table by chance.
    by_chance = dialect.white and len(marked) < len(others)
    comments = set()
    for row in marked:
        if len(row.cells) != width and (dialect.white or len(row.cells) == 1):
            comments.add(row.line)
        elif row.cells[0][1:] in firsts or (by_chance and classify_row(row, others[:HEAD_ROWS]) != "data"):
            raise DataError(
                "this line could be a comment or a row",
                span_of(row, None),
                f"write `# {row.cells[0][1:]}` for a comment, or `{quoted(row.cells[0])}` to start a row",
            )
    return comments


def _printed_frame_rows(text: str) -> list[TextRow]:
    """The rows of a frame as pandas prints it: row numbers with no name, then columns set flush right."""
    header, *body = lines = [line.rstrip() for line in text.split("\n")]
    numbers = [match.end() for line in body if (match := re.match(r" *\d+(?= )", line))]
    if not body or len(numbers) < len(body) or header[: max(numbers) + 1].strip():
        return []
    if any(len(line) != len(header) or "\t" in line or "..." in line for line in lines):
        return []
    ends = [
        word.end()
        for word in re.finditer(r"\S+", header)
        if all(line[word.end() - 1] != " " and not line[word.end() :][:1].strip() for line in body)
    ]
    # A space that lines up in every row may be within the cells, as in `home town` above `New York`.
    if ends[-1:] != [len(header)] or any(
        all(line[end + 1 : end + 2].strip() for line in lines) for end in ends
    ):
        return []
    cuts = list(pairwise([0, max(numbers), *ends]))
    return [TextRow(i, [line[a:b].strip() for a, b in cuts], line) for i, line in enumerate(lines)]
