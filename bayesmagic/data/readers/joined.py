"""The parts of a source as one table. Whatever must hold for a whole column is decided here, once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmagic.common.names import Lookup, casefold
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.cells import EMPTY, all_true
from bayesmagic.data.readers.number_styles import NumberStyles
from bayesmagic.data.readers.parts import UNNAMED, Notes, Part
from bayesmagic.data.readers.repeated_headers import RepeatedHeaders
from bayesmagic.data.source import ReadOptions, Source
from bayesmagic.errors import DataError, Span

_LABEL_SAMPLE = 10_000  # rows


def join_parts(parts: Sequence[Part], description: str, most_bytes: float, options: ReadOptions) -> Source:
    """The whole table if it takes no more memory than `most_bytes`, or else its chunks."""
    no_rows = DataError(f"{description} has no rows of data", hint="a table is a header and rows below it")
    parts = [part for part in parts if part.has_rows or (options.optional and part.raw_text)]
    if not parts:
        raise no_rows
    joined = _JoinedParts(parts, options)
    frame = None
    if most_bytes:
        held, size = [], 0
        for batch in joined.batches():
            held.append(batch)
            size += batch.nbytes
            if size > most_bytes:
                break
        if not held:
            raise no_rows
        if size <= most_bytes:
            frame = nw.from_native(pa.concat_tables(held), eager_only=True)
    states: dict[str, tuple[str, ...]] = {}
    for part, names in zip(parts, joined.renames, strict=True):
        for name, declared in part.states.items():
            states[names[name]] = tuple(dict.fromkeys([*states.get(names[name], ()), *declared]))
    return Source(
        tuple(joined.schema.names),
        description,
        frame=frame,
        chunks=joined.chunks if frame is None else None,
        notes=joined.notes,
        typed=all(part.typed for part in parts),
        kinds=parts[0].kinds,
        states=states,
        number_styles=joined.number_styles.styles,
        doubts=joined.number_styles.doubts,
    )


class _JoinedParts:
    def __init__(self, parts: Sequence[Part], options: ReadOptions) -> None:
        self.parts, self.every_row = parts, options.every_row
        self.keeps_empty = options.every_row or options.empty_rows
        self.keeps_labels = bool(options.optional)  # predictions are matched to their rows by them
        self.notes: list[str] = []  # filled at the end of each pass
        self.renames = self._match_columns()  # for each part, the source's name for each column that is kept
        types: dict[str, list[pa.DataType]] = {name: [] for name in self.renames[0].values()}
        header: dict[str, str] = {}
        decimal_points: set[str] = set()
        for part, names in zip(parts, self.renames, strict=True):
            own_types = dict(zip(part.schema.names, part.schema.types, strict=True))
            for own, name in names.items():
                types[name].append(own_types.get(own, pa.string()))
            if raw := part.raw_text:
                header = header or {names[own]: cell for own, cell in raw.header.items()}
                decimal_points.update(names[own] for own in raw.decimal_points if own in names)
        self.schema = pa.schema({name: _common_type(found) for name, found in types.items()})
        self.repeated_headers = RepeatedHeaders(header, self._raw_batches)
        semicolons = all(part.raw_text.semicolons for part in parts if part.raw_text)
        trained = {casefold(name): style for name, style in options.number_styles.items()}
        self.number_styles = NumberStyles(
            lambda: (self.repeated_headers.removed(batch, Notes()) for batch in self._raw_batches()),
            self._place,
            semicolons,
            decimal_points,
            {name: trained[casefold(name)] for name in types if casefold(name) in trained},
        )

    def chunks(self) -> Iterator[nw.DataFrame[pa.Table]]:
        return (nw.from_native(batch, eager_only=True) for batch in self.batches())

    def batches(self) -> Iterator[pa.Table]:
        notes, empty_rows = Notes(), 0
        for part, names in zip(self.parts, self.renames, strict=True):
            notes.extend(part.notes)
            for batch in _renamed(part, names, notes):
                if part.raw_text:
                    batch = self.number_styles.rewrite(
                        self.repeated_headers.removed(batch, notes, self.every_row)
                    )
                    if not self.keeps_empty:
                        rows, batch = len(batch), _without_empty_rows(batch)
                        empty_rows += rows - len(batch)
                for name, value in part.constants.items():
                    batch = batch.append_column(names[name], pa.repeat(value, len(batch)))
                if len(batch):
                    yield self._cast(batch, part)
        notes.leave_out(empty_rows, "of empty cells")
        if self._first_name:
            notes.add(f"the first column has no name, and is called {self._first_name}")
        elif any(UNNAMED in part.schema.names for part in self.parts):
            notes.add("left out the first column, which has no name and labels the rows")
        self.notes[:] = notes.sentences() + self.number_styles.notes()

    def _raw_batches(self) -> Iterator[pa.Table]:
        """A pass of its own, to settle something."""
        for part, names in zip(self.parts, self.renames, strict=True):
            if part.raw_text:
                yield from _renamed(part, names, Notes())

    def _place(self, value: str) -> Span | None:
        places = (part.raw_text.place(value) for part in self.parts if part.raw_text)
        return next(filter(None, places), None)

    def _cast(self, batch: pa.Table, part: Part) -> pa.Table:
        if batch.schema == self.schema:
            return batch
        columns = []
        for name, kind in zip(self.schema.names, self.schema.types, strict=True):
            try:  # a long whole number may round, as it would among fractions in any table
                columns.append(batch[name].cast(kind, safe=not pa.types.is_floating(kind)))
            except pa.ArrowException:
                raise DataError(
                    f"the column {name} of {part.name} holds {batch[name].type}, "
                    f"which cannot be joined to the other files' as {kind}",
                    hint="save it with one type in every file",
                ) from None
        return pa.table(columns, schema=self.schema)

    @cached_property
    def _first_name(self) -> str | None:
        """For a first column that has none; None to leave out row labels, as pandas and R write them."""
        cells: list[str] = []
        unnamed = (part for part in self.parts if part.raw_text and UNNAMED in part.schema.names)
        for batch in (batch for part in unnamed for batch in part.batches(Notes())):
            cells += _without_empty_rows(batch)[UNNAMED][: _LABEL_SAMPLE - len(cells)].to_pylist()
            if len(cells) == _LABEL_SAMPLE:
                break
        are_labels = len(set(cells)) == len(cells) or _counts_rows(cells)
        if not any(cells) or (are_labels and not self.keeps_labels):
            return None
        return "unnamed_" if "unnamed" in self.parts[0].schema.names else "unnamed"

    def _match_columns(self) -> list[dict[str, str]]:
        """Columns are matched by name, and take the first part's spelling."""
        own = [self._own_names(part) for part in self.parts]
        names = list(own[0].values())
        lookup, renames = Lookup(names), []
        for part, its_names in zip(self.parts, own, strict=True):
            places = {name: lookup.get(its_name) for name, its_name in its_names.items()}
            if Counter(places.values()) != Counter(range(len(names))):
                found = list(its_names.values())
                raise DataError(
                    f"{part.name} has {counted(len(found), 'column')} ({listing(found)}), "
                    f"but {self.parts[0].name} has {len(names)} ({listing(names)})",
                    hint="files that are read together need the same columns",
                )
            renames.append({name: names[place] for name, place in places.items() if place is not None})
        return renames

    def _own_names(self, part: Part) -> dict[str, str]:
        names = {name: name for name in (*part.constants, *part.schema.names)}
        # Where `columns` replaces the headers, they still say which column is which.
        first, its = (_names_by_header(one) for one in (self.parts[0], part))
        if first.keys() == its.keys():
            names |= {its[cell]: name for cell, name in first.items()}
        if part.raw_text and UNNAMED in names:
            if self._first_name:
                names[UNNAMED] = self._first_name
            else:
                del names[UNNAMED]
        return names


def _names_by_header(part: Part) -> dict[str, str]:
    header = part.raw_text.header if part.raw_text else {}
    names = {casefold(cell): name for name, cell in header.items()}
    return names if len(names) == len(header) else {}


def _renamed(part: Part, names: Mapping[str, str], notes: Notes) -> Iterator[pa.Table]:
    kept = [name for name in part.schema.names if name in names]
    for batch in part.batches(notes):
        yield batch.select(kept).rename_columns([names[name] for name in kept])


def empty_mask(table: pa.Table) -> pa.ChunkedArray | None:
    """The rows of text cells that hold nothing; None if there are none."""
    return all_true(pc.equal(column, EMPTY) for column in table.columns)


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = empty_mask(table)
    return table if empty is None else table.filter(pc.invert(empty))


def _counts_rows(cells: Sequence[str]) -> bool:
    """Whether they mostly count up by one: the count starts again where tables were joined."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 16 for cell in cells):
        return False
    return bool((np.diff(list(map(int, cells))) == 1).sum() * 3 >= len(cells) * 2 - 1)


def _common_type(found: Sequence[pa.DataType]) -> pa.DataType:
    """The narrowest type that holds the values of them all: failing any other, text."""
    types = list(dict.fromkeys(kind for kind in found if not pa.types.is_null(kind))) or found[:1]
    if len(types) == 1:
        return types[0]
    if all(map(pa.types.is_dictionary, types)):
        values = _common_type([kind.value_type for kind in types])
        return pa.dictionary(pa.int32(), values, ordered=all(kind.ordered for kind in types))
    plain = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in types)
    schemas = [pa.schema({"": pa.uint8() if pa.types.is_boolean(kind) else kind}) for kind in plain]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
