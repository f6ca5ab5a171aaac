"""Tables as people type and save them, read into Arrow.

Of the rest of `data`, the readers know only `source`, `cells` and `threads`. Each is imported when it is
needed, since it brings pyarrow, narwhals or openpyxl with it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.data.source import NUMBERED, Expected, ReadOptions, Source
from bayesmagic.errors import Span
from bayesmagic.model.provenance import DataReport


def open_source(
    data: object,
    columns: Sequence[str] = (),
    expected: Expected = (),
    target: str | None = None,
    empty_rows: bool = False,
) -> Source:
    """A path or a glob, a frame of any engine, a dict of columns, a list of records or a 2-D array.

    `columns` names the columns of a table without a header. `expected` is for data that a model will be
    applied to: if the table turns out to have no header, and is that wide, it takes these names.

    `target` is a column to predict. A table with no header may lack it, and a file keeps a row for each
    that pandas would read, so that the predictions line up with them. With `empty_rows` it keeps only its
    rows of data, the empty ones among them.
    """
    if isinstance(data, Source):
        return data
    options = _options(columns, expected, target, empty_rows)
    if isinstance(data, str | os.PathLike):
        from bayesmagic.data.readers.files import read_files

        return read_files(os.fspath(data), options)
    from bayesmagic.data.readers.frames import read_frame

    return read_frame(data, options)


def inline_source(
    lines: Sequence[Span], columns: Sequence[str] = (), expected: Expected = (), empty_rows: bool = False
) -> Source:
    """A table typed in a cell. Each span's `text` is one whole line."""
    from bayesmagic.data.readers.inline import read_inline

    return read_inline(lines, _options(columns, expected, None, empty_rows))


def _options(columns: Sequence[str], expected: Expected, target: str | None, empty_rows: bool) -> ReadOptions:
    numbered = tuple(columns) == NUMBERED
    given = () if numbered else tuple(columns)
    every_row = target is not None and not empty_rows
    options = ReadOptions(
        given, optional=target, empty_rows=empty_rows, every_row=every_row, numbered=numbered
    )
    if isinstance(expected, DataReport):
        return replace(options, expected=expected.header, number_styles=dict(expected.number_styles))
    return replace(options, expected=tuple(expected))
