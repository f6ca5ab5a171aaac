"""A table ready to be counted, wherever it came from: a cell, a file or a Python frame."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bayesmagic.data.readers.header import Request
from bayesmagic.errors import DataError, Span

if TYPE_CHECKING:
    import narwhals as nw

    from bayesmagic.model.provenance import ColumnKind


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """Either a `frame` or, for a file too big to hold, `chunks` that can be read again and again.

    Cells that were text (inline, CSV, Excel, ARFF) are Arrow strings with no surrounding spaces and with
    decimal points. Whether a string is a number, a state or a missing cell is not settled here.
    """

    names: tuple[str, ...]  # distinct, and the same as the frame's columns
    description: str  # "adult.csv", "a typed table", "a pandas frame"
    frame: nw.DataFrame[Any] | nw.LazyFrame[Any] | None = None
    chunks: Callable[[], Iterator[nw.DataFrame[Any]]] | None = None
    dask: Any = None  # a Dask frame, whose partitions are also the `chunks`
    notes: tuple[str, ...] = ()  # how it was read, for the report
    # What the file itself declares, as ARFF does. The cell's own definitions come first.
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lines: tuple[Span, ...] = ()  # of an inline table: where each row was typed
    # Columns of numbers such as 1,234, which have two readings. More may join as chunks are read.
    doubts: Mapping[str, DataError] = field(default_factory=dict)

    def check_numbers(self, columns: Iterable[str | None]) -> None:
        """Call it for the columns that were read as numbers: a doubt about any other does no harm."""
        for column in columns:
            if column is not None and column in self.doubts:
                raise self.doubts[column]

    def parts(self) -> Iterator[nw.DataFrame[Any] | nw.LazyFrame[Any]]:
        """The whole table, as one frame or as one chunk after another."""
        if self.frame is not None:
            yield self.frame
        elif self.chunks is not None:
            yield from self.chunks()


def open_source(
    data: object, columns: Sequence[str] = (), expected: Sequence[str] = (), optional: str | None = None
) -> Source:
    """A path or a glob, a frame of any engine, a dict of columns, a list of records or a 2-D array.

    `columns` names the columns of a table without a header. `expected` is for data that a model will be
    applied to: if the table turns out to have no header, and is that wide, it takes these names.
    If it is one column narrower, it lacks the `optional` one.
    """
    if isinstance(data, Source):
        return data
    request = Request(tuple(columns), tuple(expected), optional)
    if isinstance(data, str | os.PathLike):
        from bayesmagic.data.readers.files import read_files

        return read_files(os.fspath(data), request)
    from bayesmagic.data.readers.frames import read_frame

    return read_frame(data, request)


def inline_source(lines: Sequence[Span], columns: Sequence[str] = (), expected: Sequence[str] = ()) -> Source:
    """A table typed in a cell. Each span's `text` is one whole line."""
    from bayesmagic.data.readers.inline import read_inline

    return read_inline(lines, Request(tuple(columns), tuple(expected)))
