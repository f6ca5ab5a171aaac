"""Numbers written with decimal commas or with separators between thousands."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.data.cells import is_simple, may_hold, may_hold_digits
from bayesmagic.data.threads import threaded_map
from bayesmagic.errors import DataError, Span
from bayesmagic.model.amounts import GROUPERS
from bayesmagic.model.provenance import NumberStyle

_POINT = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_COMMA = r"[+-]?\d*,?\d+([eE][+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+"
_ENGLISH = _THOUSANDS.format(",") + r"(\.\d+)?|[+-]?[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?"  # or in lakhs
_SPACED = _THOUSANDS.format(GROUPERS) + r"(\.\d+)?"
_CONTINENTAL = _THOUSANDS.format("." + GROUPERS) + r"(,\d+)?"

# A number has the first of these forms that fits it. Only the two `unclear` ones have two readings.
_FORMS = {
    "whole": r"[+-]?\d+([eE][+-]?\d+)?",
    "unclear point": r"[+-]?[1-9]\d{0,2}\.\d{3}",
    "point": _POINT,
    "unclear comma": r"[+-]?[1-9]\d{0,2},\d{3}",
    "comma": _COMMA,
    "spaced": _SPACED,
    "english": _ENGLISH,
    "millions": _THOUSANDS.format("."),
    "continental": _CONTINENTAL,
}
_GROUPED = {"english", "millions", "continental"}
_SAMPLE = 100  # cells, among which most columns of fractions show a sure decimal point


class _Style(NamedTuple):
    pattern: str  # the numbers that it explains
    dropped: str  # the marks between thousands
    wording: str


_STYLES: dict[NumberStyle, _Style] = {
    "continental": _Style(f"{_COMMA}|{_CONTINENTAL}", "." + GROUPERS, "decimal commas"),
    "english": _Style(f"{_ENGLISH}|{_SPACED}", "," + GROUPERS, "commas between thousands"),
    "spaced": _Style(_SPACED, GROUPERS, "spaces or apostrophes between thousands"),
    "mixed": _Style(f"{_COMMA}|{_SPACED}", GROUPERS, "both decimal commas and decimal points"),
}


@dataclass
class _Forms:
    """Of the cells of a column that hold a digit: how many have each form, or are `other`, and the first."""

    cells: Counter[str] = field(default_factory=Counter)
    first: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(column: pa.ChunkedArray) -> _Forms:
        forms = _Forms()
        if may_hold_digits(column):
            for form, pattern in {**_FORMS, "other": r"(?s).*\d.*"}.items():
                fits = _matches(column, pattern)
                if found := column.filter(fits):
                    forms.cells[form], forms.first[form] = len(found), found[0].as_py()
                    column = column.filter(pc.invert(fits))
        return forms

    def extend(self, later: _Forms) -> None:
        self.cells.update(later.cells)
        self.first = later.first | self.first

    def has(self, *forms: str) -> bool:
        return any(self.cells[form] for form in forms)


@dataclass
class NumberStyles:
    """Rewrites the numbers of a source with decimal points, each column in one style throughout.

    Batches pass as they are while no style could change them. The first that needs a style has the whole
    source read, so the choice does not depend on the order of the rows or on where they are split.
    """

    every_batch: Callable[[], Iterable[pa.Table]]
    place: Callable[[str], Span | None]
    semicolons: bool
    decimal_points: set[str]  # the columns that have shown a point which can only be a decimal point
    trained: Mapping[str, NumberStyle]  # how a model's training table wrote these columns
    styles: dict[str, NumberStyle] = field(default_factory=dict)
    doubts: dict[str, DataError] = field(default_factory=dict)  # columns with two readings, left as they are
    _settled: bool = False

    def rewrite(self, table: pa.Table) -> pa.Table:
        if not self._settled:
            if not any(map(self._needs_style, table.column_names, table.columns)):
                return table
            self.styles.update(self._choose())
            self._settled = True
        for i, name in enumerate(table.column_names):
            if name in self.styles:
                table = table.set_column(i, name, _rewritten(table[i], _STYLES[self.styles[name]]))
        return table

    def notes(self) -> list[str]:
        styles = self.styles
        return [
            f"read {_STYLES[style].wording} in {listing([name for name in styles if styles[name] == style])}"
            for style in dict.fromkeys(styles.values())
        ]

    def _needs_style(self, name: str, column: pa.ChunkedArray) -> bool:
        if not is_simple(column) and may_hold_digits(column):
            marked = _matches(column, rf"[+-]?[\d.]*[,{GROUPERS}]\d[\d.,{GROUPERS}]*([eE][+-]?\d+)?")
            if pc.any(marked).as_py():
                return True
        if name in self.decimal_points or not may_hold(column, ".") or not may_hold_digits(column):
            return False
        for cells in (column.slice(0, _SAMPLE), column):
            grouped = _matches(cells, _FORMS["millions"])
            if pc.any(pc.and_not(_matches(cells, r"[+-]?\d*\.\d+([eE][+-]?\d+)?"), grouped)).as_py():
                self.decimal_points.add(name)
                return False
        return bool(pc.any(grouped).as_py())

    def _choose(self) -> dict[str, NumberStyle]:
        columns: defaultdict[str, _Forms] = defaultdict(_Forms)
        for found in threaded_map(_forms_by_column, self.every_batch()):
            for name, forms in found.items():
                columns[name].extend(forms)
        styles: dict[str, NumberStyle] = {}
        unclear = {}
        for name, forms in columns.items():
            # Text stays as it is. So do amounts such as `(1.200,5)`, whose whole column is read later.
            if forms.has("other") or self.trained.get(name) == "comma_amounts":
                continue
            point = name in self.decimal_points or forms.has("point", "english")
            comma = forms.has("comma", "millions", "continental")
            if point and comma and forms.has(*_GROUPED):
                self._doubt(name, forms, ("unclear point", "unclear comma"))
            elif comma:
                styles[name] = "mixed" if point else "continental"
            elif point and forms.has("english", "unclear comma"):
                styles[name] = "english"
            elif forms.has("spaced") and not forms.has("unclear comma"):
                styles[name] = "spaced"
            elif not point:
                unclear[name] = forms
        return styles | self._following(set(styles.values()) - {"spaced"}, unclear)

    def _following(self, others: set[NumberStyle], unclear: dict[str, _Forms]) -> dict[str, NumberStyle]:
        """Columns whose every number has two readings follow the `others`, or else the training table."""
        styles: dict[str, NumberStyle] = {}
        for name, forms in unclear.items():
            trained = self.trained.get(name)
            if forms.has("unclear comma"):
                signs: Set[str] = others or {"english", "continental"} & {trained}
                if not signs and self.semicolons:
                    signs = {"continental"}
                if signs == {"english"}:
                    styles[name] = "english"
                elif signs == {"continental"}:
                    styles[name] = "continental"
                else:
                    self._doubt(name, forms, ("unclear comma",))
            elif trained == "continental" and (others == {"continental"} or self.semicolons):
                styles[name] = "continental"
            elif trained == "continental" or "continental" in others:
                self._doubt(name, forms, ("unclear point",))
        return styles

    def _doubt(self, name: str, forms: _Forms, unclear: Sequence[str]) -> None:
        value = next((forms.first[form] for form in unclear if forms.has(form)), None)
        if value is None:
            return
        whole, decimal = value.replace(",", "").replace(".", ""), value.replace(",", ".")
        self.doubts[name] = DataError(
            f"{value} in column {name_text(name)} could mean {whole} or {decimal}",
            self.place(value),
            "save the table with decimal points and nothing between thousands, "
            "or read it with pandas' `thousands` or `decimal` and give the frame; `ignore` leaves it out",
        )


def _forms_by_column(table: pa.Table) -> dict[str, _Forms]:
    return {name: _Forms.of(table[name]) for name in table.column_names}


def _matches(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^({pattern})$")


def _rewritten(column: pa.ChunkedArray, style: _Style) -> pa.ChunkedArray:
    changed = column
    for mark in style.dropped:
        if may_hold(changed, mark):
            changed = pc.replace_substring(changed, mark, "")
    return pc.if_else(_matches(column, style.pattern), pc.replace_substring(changed, ",", "."), column)
