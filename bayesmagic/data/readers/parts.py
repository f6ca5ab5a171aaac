"""What every reader returns: the table of one file, sheet or cell, as a part of a source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from bayesmagic.common.wording import counted
from bayesmagic.errors import Span
from bayesmagic.model.provenance import ColumnKind

UNNAMED = ""  # a first column with no name, until the whole source has shown what it holds


@dataclass
class Notes:
    """What one pass did to a table, for the report. Counts add up over its blocks and its files."""

    # Under the words before the number, the noun, and the words after. A plain sentence has no noun.
    counts: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    def add(self, sentence: str) -> None:
        self.counts[sentence, "", ""] = 0

    def count(self, before: str, number: int, noun: str, after: str) -> None:
        if number:
            self.counts[before, noun, after] += number

    def leave_out(self, rows: int, what: str) -> None:
        self.count("left out", rows, "row", what)

    def leave_out_comments(self, rows: int) -> None:
        self.leave_out(rows, "of comments, which start with #")

    def extend(self, other: Notes) -> None:
        self.counts.update(other.counts)

    def sentences(self) -> list[str]:
        return [
            f"{before} {counted(number, noun)} {after}" if noun else before
            for (before, noun, after), number in self.counts.items()
        ]


@dataclass(frozen=True)
class RawText:
    """What is known of a table with no declared types, whose cells are as a person typed or saved them."""

    header: Mapping[str, str]  # the cell above each column; empty if the table has no header
    place: Callable[[str], Span | None]  # finds a cell by its text
    semicolons: bool = False  # they part the cells, which is what a decimal comma calls for
    decimal_points: frozenset[str] = frozenset()  # the columns in which a workbook stores fractions


@dataclass(frozen=True)
class Part:
    """Each call of `batches` reads the table from its top.

    Empty rows come too. One that is no data, such as a total, comes only under `every_row`, with empty cells.
    """

    name: str  # for messages
    schema: pa.Schema
    batches: Callable[[Notes], Iterator[pa.Table]]
    has_rows: bool = True  # that hold anything
    about_rows: float = 0  # an estimate, for the progress bar
    typed: bool = False  # as in `Source`
    raw_text: RawText | None = None
    notes: Notes = field(default_factory=Notes)  # from opening it
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    constants: Mapping[str, str] = field(default_factory=dict)  # more columns, from folders such as year=2024


def text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def table_of(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of `width` cells as columns of strings, named by position."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pa.table({str(i): pa.array(column, pa.string()) for i, column in enumerate(columns)})
