"""Weka's ARFF: declared attributes, then dense or sparse rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import casefold, name_text, state_text
from bayesmagic.common.wording import listing
from bayesmagic.data.readers.csv import Opener, checked_cells
from bayesmagic.data.readers.dialect import ANY_SPACE, Dialect, TextRow
from bayesmagic.data.readers.header import span_of
from bayesmagic.data.readers.parts import Notes, Part, table_of, text_schema
from bayesmagic.data.source import ReadOptions, check_distinct
from bayesmagic.errors import DataError, Span
from bayesmagic.model.provenance import ColumnKind

_COMMAS = Dialect(",", "'\"", backslashes=True)
_SPACES = Dialect(ANY_SPACE, "'\"", backslashes=True)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+).*")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_SPARSE_CELL = re.compile(rf"\s*(\d{{1,9}})\s+({_QUOTED}|[^,\s]+)\s*(?:,|$)")
_ROW_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")
_BATCH_CELLS = 1 << 20


@dataclass
class _Attributes:
    names: list[str] = field(default_factory=list)
    states: dict[str, tuple[str, ...]] = field(default_factory=dict)
    lines: int = 0


def read_arff(opener: Opener, options: ReadOptions, file: str) -> Part:
    header = _read_header(opener, file)
    given = options.given_for(len(header.names))
    if given and list(map(casefold, given)) != list(map(casefold, header.names)):
        raise DataError(f"{file} names its own columns", hint="remove `columns`")
    width = len(header.names)

    def batches(_: Notes) -> Iterator[pa.Table]:
        rows = _rows(opener, header, file)
        while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
            table = table_of(
                list(checked_cells(batch, width, _COMMAS, file, "the list of attributes")), width
            )
            table = table.rename_columns(header.names)
            _check_declared(table, batch, header, file)
            yield table

    kinds: dict[str, ColumnKind] = dict.fromkeys(header.states, "categorical")
    return Part(file, text_schema(header.names), batches, kinds=kinds, states=header.states)


def _cells(text: str, dialect: Dialect) -> list[str]:
    return next((row.cells for row in dialect.rows(text)), [])


def _uncommented(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _read_header(opener: Opener, file: str) -> _Attributes:
    header = _Attributes()
    with opener() as stream:
        for header.lines, whole in enumerate(stream, 1):
            line = _uncommented(whole)
            span = Span(header.lines, 1, len(whole.rstrip()), whole.rstrip(), file)
            if line.lower() == "@data" and header.names:
                check_distinct(header.names, span, "give each attribute its own name")
                return header
            if not line or line.lower().startswith("@relation"):
                continue
            match = _ATTRIBUTE.fullmatch(line)
            if not match:
                raise DataError("expected `@attribute NAME TYPE` or, after the attributes, `@data`", span)
            name, kind = "".join(_cells(match[1], _SPACES)) or "unnamed", match[2]
            header.names.append(name)
            if kind.startswith("{"):
                states = _cells(kind[1:-1], _COMMAS if "," in kind else _SPACES)
                header.states[name] = tuple(dict.fromkeys(s for s in states if s not in ("", "?")))
            elif kind.lower() not in ("numeric", "real", "integer", "string", "date"):
                raise DataError(
                    f"{name_text(name)} is a {kind} attribute, which is not a column of a table",
                    span,
                    "attributes may be numeric, string, date or a list of values in braces",
                )
    raise DataError(
        f"{file} has no `@data` line", hint="an ARFF file lists its attributes, then `@data` and rows"
    )


def _rows(opener: Opener, header: _Attributes, file: str) -> Iterator[TextRow]:
    # What a sparse row leaves out is 0, which for a list of values means the first.
    zeros = [(header.states.get(name) or ("0",))[0] for name in header.names]
    with opener() as stream:
        for number, whole in enumerate(islice(stream, header.lines, None), header.lines + 1):
            row = TextRow(number, [], _uncommented(whole))
            if row.text.endswith("}") and _ROW_WEIGHT.search(row.text):
                raise DataError(
                    "this row ends in a weight, which is not read",
                    span_of(row, file),
                    "make the weights an attribute, and name it with `weight`",
                )
            if row.text.startswith("{"):
                yield row._replace(cells=_sparse_cells(row, zeros, file))
            elif row.text:
                cells = _cells(row.text, _COMMAS)
                yield row._replace(cells=_cells(row.text, _SPACES) if len(cells) == 1 else cells)


def _sparse_cells(row: TextRow, zeros: list[str], file: str) -> list[str]:
    cells, text, start = zeros.copy(), row.text[1:].removesuffix("}").strip(), 0
    while start < len(text):
        match = _SPARSE_CELL.match(text, start)
        if not match or int(match[1]) >= len(cells):
            raise DataError(
                f"a sparse row holds pairs of a position, from 0 to {len(cells) - 1}, and a value",
                span_of(row, file),
            )
        cells[int(match[1])] = "".join(_cells(match[2], _SPACES))
        start = match.end()
    return cells


def _check_declared(table: pa.Table, rows: list[TextRow], header: _Attributes, file: str) -> None:
    for name, states in header.states.items():
        allowed = {*map(casefold, states), "?", ""}
        for value in pc.unique(table[name]).to_pylist():
            if casefold(value) not in allowed:
                i = header.names.index(name)
                raise DataError(
                    f"{state_text(value)} is not among the values declared for {name_text(name)}",
                    span_of(next(row for row in rows if row.cells[i : i + 1] == [value]), file, i),
                    f"they are {listing([state_text(state) for state in states])}",
                )
