"""A table ready to be counted, wherever it came from: a cell, a file or a Python frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import DataError, Span

if TYPE_CHECKING:
    import narwhals as nw

    from bayesmagic.model.provenance import ColumnKind, DataReport, NumberStyle

# For data that a model will be applied to: the report on its training table, or else its variables' names.
Expected: TypeAlias = "DataReport | Sequence[str]"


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
    paths: tuple[str, ...] = ()  # of the files that it is read from
    about_rows: float | None = None  # of `chunks`: an estimate, for the progress bar
    dask: Any = None  # a Dask frame, whose partitions are also the `chunks`
    notes: Sequence[str] = ()  # how it was read, for the report; of `chunks`, once all have been read
    typed: bool = False  # whether its columns have types of their own, so that a string of digits is a string
    # What the file itself declares, as ARFF does. The cell's own definitions come first.
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lines: tuple[Span, ...] = ()  # of an inline table: where each row was typed
    number_styles: Mapping[str, NumberStyle] = field(default_factory=dict)  # of those that were rewritten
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


def check_distinct(names: Sequence[str], span: Span | None, hint: str) -> None:
    repeated = [name_text(name) for name, times in Counter(names).items() if name and times > 1]
    if repeated:
        raise DataError(f"more than one column is called {listing(repeated, last=' or ')}", span, hint)


NUMBERED = ("*",)  # in place of the names of `columns`: x1, x2 and so on, however many there are


@dataclass(frozen=True)
class ReadOptions:
    """What the caller knows of a table before it is read."""

    columns: tuple[str, ...] = ()  # names given with `columns`
    expected: tuple[str, ...] = ()  # names to take if the table turns out to have none
    optional: str | None = None  # the one of those that it may lack
    empty_rows: bool = False  # keep those, which in a file of one column are its blank lines
    every_row: bool = False  # as pandas has them: a row that is no data, such as a total, has empty cells
    number_styles: Mapping[str, NumberStyle] = field(default_factory=dict)  # of the training table
    numbered: bool = False  # `columns *`

    def given_for(self, width: int) -> tuple[str, ...]:
        """The names that `columns` gives a table of this width, if any."""
        return tuple(f"x{i}" for i in range(1, width + 1)) if self.numbered else self.columns

    def expected_for(self, width: int) -> tuple[str, ...]:
        """The names for a table that has none, if it is as wide as expected."""
        fewer = tuple(name for name in self.expected if name != self.optional)
        return next((names for names in (self.expected, fewer) if len(names) == width), ())
