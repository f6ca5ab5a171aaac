"""States are strings. A prediction is given back as the training column had it: 1, True, a date."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal

import narwhals as nw
import pandas as pd

from bayesmagic.common.names import as_number, truth
from bayesmagic.data.schema import DataSchema
from bayesmagic.data.source import Source
from bayesmagic.model.network import CoreModel
from bayesmagic.model.provenance import ColumnReport, DataReport, ValueType

_WHOLE = re.compile(r"[+-]?[0-9]+")
_CLOSED: Mapping[str, Literal["right", "left", "both", "neither"]] = {
    "(]": "right",
    "[)": "left",
    "[]": "both",
    "()": "neither",
}

# By the name that pandas infers for it, or that starts a narwhals type's.
_TYPES: Mapping[str, ValueType] = {
    "boolean": "boolean",
    "integer": "integer",
    "int": "integer",
    "uint": "integer",
    "floating": "float",
    "mixed-integer-float": "float",
    "float": "float",
    "decimal": "decimal",
    "date": "date",
    "datetime": "datetime",
    "timedelta": "duration",
    "duration": "duration",
    "interval": "interval",
}


def with_value_types(report: DataReport, schema: DataSchema, source: Source) -> DataReport:
    """The report, with the type of each column of states."""
    columns = {variable.name: name for variable, name in zip(schema.variables, schema.columns, strict=True)}
    declared = _declared_types(source) if source.typed else None

    types = {}
    for column in report.columns:
        name = columns.get(column.name)
        if column.kind == "categorical" and name in source.names and not column.part_of:
            has_gaps = column.missing > 0 or (name == schema.rules.label and report.unlabelled > 0)
            types[column.name] = declared(name) if declared else _as_pandas_reads(column, has_gaps)
            if name == schema.rules.label and types[column.name] == "text" and _is_spaced(source, name):
                types[column.name] = "spaced_text"
    return replace(report, value_types=types)


def _is_spaced(source: Source, name: str) -> bool:
    """Whether a frame's column has a space before each cell, to judge by its first rows."""
    if not source.typed or not isinstance(source.frame, nw.DataFrame):
        return False
    native = source.frame.to_native()
    if isinstance(native, pd.DataFrame):
        first = native[name].array[:100].to_numpy(object).tolist()
    else:
        first = source.frame.get_column(name).head(100).to_list()
    cells = [cell for cell in first if isinstance(cell, str)]
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _as_pandas_reads(column: ColumnReport, has_gaps: bool) -> ValueType:
    """The type that `read_csv` gives these cells."""
    cells = [spelling for spelling, _ in column.spellings]
    if all(cell.lower() in ("true", "false") for cell in cells):
        return "boolean"
    if all(_WHOLE.fullmatch(cell) for cell in cells):
        return "float" if has_gaps else "integer"
    return "float" if all(as_number(cell) is not None for cell in cells) else "text"


def _declared_types(source: Source) -> Callable[[str], ValueType]:
    """For a column's name, the type of its values. That of a categorical column is its categories'."""
    if source.dask is not None:
        from dask.dataframe.utils import make_meta

        frame = nw.from_native(make_meta(source.dask))
    else:
        frame = next(source.parts())
    native = frame.to_native()
    schema = None if isinstance(native, pd.DataFrame) else frame.collect_schema()

    def type_of(name: str) -> ValueType:
        word = _inferred(native[name]) if schema is None else type(schema[name]).__name__.lower()
        return "float32" if word == "float32" else _TYPES.get(word.rstrip("0123456789"), "text")

    return type_of


def _inferred(column: pd.Series[Any]) -> str:
    values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return "float32" if str(values.dtype).lower() == "float32" else pd.api.types.infer_dtype(values)


def labels_of(model: CoreModel, v: int) -> pd.Index[Any]:
    """The value that each state stands for. Without a training column, or if one has none, the states."""
    variable = model.variables[v]
    if model.learned is None or variable.name not in model.learned.report.value_types:
        return pd.Index(variable.states)
    report = model.learned.report
    column = report.columns[report.names.index(variable.name)]

    # Declared states may be spelled otherwise than the data: yes, for True.
    cells = list(variable.states)
    for spelling, _ in sorted(
        column.spellings, key=lambda pair: (pair[0] in variable.spellings.exact, pair[1])
    ):
        if (state := variable.lookup(spelling)) is not None:
            cells[state] = spelling
    with suppress(ValueError, ArithmeticError, KeyError):  # such as a word that `update` added to numbers
        return _READERS[report.value_types[variable.name]](cells)
    return pd.Index(cells)


def _number(cell: str) -> Decimal:
    meaning = truth(cell)
    return Decimal(cell if meaning is None else int(meaning))


def _booleans(cells: list[str]) -> pd.Index[Any]:
    if not {*map(_number, cells)} <= {0, 1}:
        raise ValueError(cells)
    return pd.Index([bool(_number(cell)) for cell in cells])


def _floats(cells: list[str]) -> pd.Index[Any]:
    return pd.Index([float(_number(cell)) for cell in cells])


def _integers(cells: list[str]) -> pd.Index[Any]:
    numbers = list(map(_number, cells))
    whole = all(number == int(number) for number in numbers)
    return pd.Index(list(map(int, numbers))) if whole else _floats(cells)


def _intervals(cells: list[str]) -> pd.Index[Any]:
    """From `(0, 10]`, as `pd.cut` makes them."""
    ends = (map(pd.to_numeric, cell[1:-1].split(",")) for cell in cells)
    pairs = zip(cells, ends, strict=True)
    return pd.Index([pd.Interval(low, high, _CLOSED[cell[0] + cell[-1]]) for cell, (low, high) in pairs])


_READERS: Mapping[ValueType, Callable[[list[str]], pd.Index[Any]]] = {
    "text": pd.Index,
    "spaced_text": lambda cells: pd.Index([f" {cell}" for cell in cells]),
    "boolean": _booleans,
    "integer": _integers,
    "float": _floats,
    "float32": lambda cells: _floats(cells).astype("float32"),
    "decimal": lambda cells: pd.Index(list(map(_number, cells))),
    "date": lambda cells: pd.Index(pd.to_datetime(cells, format="ISO8601").date),
    "datetime": lambda cells: pd.to_datetime(
        cells, format="ISO8601", utc=pd.Timestamp(cells[0]).tz is not None
    ),
    "duration": lambda cells: pd.to_timedelta(_floats(cells), "s"),
    "interval": _intervals,
}
