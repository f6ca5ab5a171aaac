"""A table typed in a cell."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from bayesmagic.data.readers.batches import table_of
from bayesmagic.data.readers.cleanup import cleaned_batches
from bayesmagic.data.readers.csv import checked_cells
from bayesmagic.data.readers.dialect import TextRow, find_dialect, without_invisible
from bayesmagic.data.readers.header import HEAD_ROWS, find_header, span_of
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
    dialect = find_dialect(text, len(options.columns), typed=True)
    rows = [
        row._replace(line=lines[row.line].line, text=lines[row.line].text[:indent] + row.text)
        for row in _printed_frame_rows(text) or dialect.rows(text, line=0)
    ]
    if not rows:
        raise DataError("this table is empty", hint="put a header and rows below it, indented")
    header = find_header(rows[:HEAD_ROWS], options, None)
    body, width = rows[header.start :], len(header.names)
    measure = "the header" if header.row else "the table"
    table = table_of(list(checked_cells(body, width, dialect, None, measure)), width)
    reader = cleaned_batches(lambda: [table], lambda: body, header, None, dialect.separator == ";")
    places = [span_of(row, None) for row in body if not header.row or row.cells != header.row.cells]
    return reader.source("a typed table", math.inf, places)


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
