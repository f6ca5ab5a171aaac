"""Numbers written with decimal commas or with separators between thousands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import DataError, Span

_GROUPERS = " \u00a0\u202f'’"
_POINT = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_COMMA = r"[+-]?\d*,?\d+([eE][+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+"
_ENGLISH = _THOUSANDS.format(",") + r"(\.\d+)?"
_SPACED = _THOUSANDS.format(_GROUPERS) + r"(\.\d+)?"
_CONTINENTAL = _THOUSANDS.format("." + _GROUPERS) + r"(,\d+)?"

# Each style: the numbers that it explains, the characters that it drops, and what the report says.
_STYLES = {
    "continental": (f"{_COMMA}|{_CONTINENTAL}", "." + _GROUPERS, "decimal commas"),
    "english": (f"{_POINT}|{_ENGLISH}", ",", "commas between thousands"),
    "spaced": (f"{_POINT}|{_SPACED}", _GROUPERS, "spaces or apostrophes between thousands"),
    "mixed": (f"{_POINT}|{_COMMA}", "", "both decimal commas and decimal points"),
}


def text_bytes(column: pa.ChunkedArray) -> list[NDArray[np.uint8]]:
    """The bytes behind a column of strings, which are far quicker to search than its cells."""
    return [np.frombuffer(data, np.uint8) for chunk in column.chunks if (data := chunk.buffers()[2])]


@dataclass
class NumberStyles:
    """Rewrites the numbers of one table with decimal points, each column in one style throughout."""

    place: Callable[[str], Span | None]  # finds a cell by its text
    doubts: dict[str, DataError]  # gains the columns that have two readings, which are left as they are
    commas_likely: bool = False  # semicolons part the cells, which is what a decimal comma calls for
    styles: dict[str, str] = field(default_factory=dict)
    _words: set[str] = field(default_factory=set)  # columns whose commas are not in numbers

    def rewrite(self, table: pa.Table) -> pa.Table:
        undecided = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in self.styles or name in self._words or name in self.doubts:
                continue
            if may_hold(column, ","):
                undecided[name] = self._decide(name, column)
            elif _is_spaced(column):
                self.styles[name] = "spaced"
            elif _has_pointed_millions(column):
                self.styles[name] = "continental"
        for name, value in undecided.items():
            if value is not None:
                self._follow_other_columns(name, value)
        for i, name in enumerate(table.column_names):
            if name in self.styles:
                table = table.set_column(i, name, self._rewritten(name, table[name]))
            elif (
                "continental" in self.styles.values()
                and name not in self.doubts
                and may_hold(table[name], ".")
            ):
                self._check_points(name, table[name])
        return table

    def _decide(self, name: str, column: pa.ChunkedArray) -> str | None:
        """Set the column's style, or return a value that shows it could have either of two."""
        if not _mostly_numbers(column.slice(0, 500), share=0.5) or not _mostly_numbers(column, share=0.9):
            self._words.add(name)
            return None
        misfits = {style: len(_misfits(column, style)) for style in _STYLES}
        best = min(misfits, key=misfits.__getitem__)
        if best == "continental" and misfits["english"] == misfits[best]:
            return _first(column, pc.match_substring(column, ","))
        self.styles[name] = best
        return None

    def _follow_other_columns(self, name: str, value: str) -> None:
        """Numbers like 1,234 take the style of the table's other columns, if those agree."""
        others = set(self.styles.values()) - {"spaced"}
        if others == {"english"}:
            self.styles[name] = "english"
        elif others == {"continental"} or (self.commas_likely and not others):
            self.styles[name] = "continental"
        else:
            self._mark_ambiguous(name, value)

    def _check_points(self, name: str, column: pa.ChunkedArray) -> None:
        pointed = column.filter(pc.match_substring(column, "."))
        if len(pointed) and pc.all(_matches(pointed, _CONTINENTAL)).as_py():
            self._mark_ambiguous(name, pointed[0].as_py())

    def _mark_ambiguous(self, name: str, value: str) -> None:
        whole, decimal = value.replace(",", "").replace(".", ""), value.replace(",", ".")
        self.doubts[name] = DataError(
            f"{value} in column {name_text(name)} could mean {whole} or {decimal}",
            self.place(value),
            "save the table with decimal points and nothing between thousands, "
            "or read it with pandas' `thousands` or `decimal` and give the frame; `ignore` leaves it out",
        )

    def _rewritten(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
        pattern, dropped, _ = _STYLES[self.styles[name]]
        changed = column
        for mark in dropped:
            if may_hold(changed, mark):
                changed = pc.replace_substring(changed, mark, "")
        return pc.if_else(_matches(column, pattern), pc.replace_substring(changed, ",", "."), column)

    def notes(self) -> list[str]:
        return [
            f"read {_STYLES[style][2]} in {listing([n for n, s in self.styles.items() if s == style])}"
            for style in dict.fromkeys(self.styles.values())
        ]


def may_hold(column: pa.ChunkedArray, mark: str) -> bool:
    """A quick test on one byte, so it may be true of a column that lacks a mark outside ASCII."""
    return any((data == mark.encode()[0]).any() for data in text_bytes(column))


def _matches(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^({pattern})$")


def _first(column: pa.ChunkedArray, mask: pa.ChunkedArray) -> str:
    return str(column.filter(mask)[0].as_py())


def _misfits(column: pa.ChunkedArray, style: str) -> pa.ChunkedArray:
    return column.filter(pc.invert(_matches(column, _STYLES[style][0])))


def _is_spaced(column: pa.ChunkedArray) -> bool:
    """Whether it holds numbers such as 12 500. The first cells are enough to rule out most columns."""
    start = column.slice(0, 500)
    if not any(may_hold(column, mark) for mark in " '’") or not _mostly_numbers(start, share=0.5):
        return False
    if not pc.any(pc.match_substring_regex(start, r"\d")).as_py():
        return False
    odd = pc.any(pc.match_substring_regex(_misfits(column, "spaced"), r"\d")).as_py()
    return not odd and bool(pc.any(_matches(column, _SPACED)).as_py())


def _has_pointed_millions(column: pa.ChunkedArray) -> bool:
    """Whether it holds numbers such as 1.250.000, whose points cannot be decimal points."""
    start = column.slice(0, 500)
    if not may_hold(start, ".") or not pc.any(_matches(start, r"[+-]?[1-9]\d{0,2}(\.\d{3}){2}")).as_py():
        return False
    return not pc.any(pc.match_substring_regex(_misfits(column, "continental"), r"\d")).as_py()


def _mostly_numbers(column: pa.ChunkedArray, share: float) -> bool:
    """Whether the cells with digits are numbers. The others may be words for a missing cell."""
    digits = column.filter(pc.match_substring_regex(column, r"\d"))
    numbers = _matches(digits, "|".join(pattern for pattern, _, _ in _STYLES.values()))
    if share > 0.5 and not pc.any(pc.and_(numbers, pc.match_substring(digits, ","))).as_py():
        return False
    return bool((pc.sum(numbers).as_py() or 0) >= share * len(digits))
