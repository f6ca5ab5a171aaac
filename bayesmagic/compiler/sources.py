"""What `use`, `data` and `update` name: a Python variable, a file, an example or rows in the cell."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from bayesmagic.common.wording import listing
from bayesmagic.compiler import examples
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.language.literals import did_you_mean_name
from bayesmagic.language.syntax import DataSource
from bayesmagic.model.network import CoreModel

if TYPE_CHECKING:
    from bayesmagic.data.source import Expected, Source


def model_behind(value: object) -> CoreModel | None:
    """The model in a Python value. Only ours is asked for `.core`: another object may do anything."""
    core = getattr(value, "core", value) if type(value).__module__.startswith("bayesmagic") else None
    return core if isinstance(core, CoreModel) else None


def python_value(source: DataSource, names: Mapping[str, object], keyword: Literal["use", "data"]) -> object:
    name, is_model = source.name, keyword == "use"
    if name in names:
        return names[name]
    shipped = examples.example_names(models=is_model)
    if name in shipped:
        hint = f"for the one that ships, write `{keyword} example {name}`"
    elif name == "example":
        hint = f"name one of the examples: {listing(shipped)}"
    else:
        cell = f", `%%bayesnet {name}`" if is_model else ""
        not_run = f"run the cell that makes it first{cell}; a file's name goes in quotes"
        hint = did_you_mean_name(name, names) or not_run
    error = ModelError if is_model else DataError
    raise error(f"there is no Python variable named {name}", source.span, hint)


def path_of(source: DataSource) -> str:
    """A path in a .bayes file starts from that file's folder."""
    folder = os.path.dirname(source.span.file or "")
    return os.path.join(folder, os.path.expanduser(source.name)) if folder else source.name


def open_data(
    source: DataSource,
    names: Mapping[str, object],
    columns: Sequence[str] = (),
    expected: Expected = (),
    target: str | None = None,
    empty_rows: bool = False,
) -> Source:
    """`columns` names a table without a header; failing that it may take the `expected` names.

    `target` and `empty_rows` are as in `open_source`.
    """
    from bayesmagic.data.readers import inline_source, open_source  # loads pyarrow

    with at(source.span):
        if source.kind == "inline":
            return inline_source(source.lines, columns, expected, empty_rows)
        if source.kind == "example":
            return inline_source(examples.table_lines(source.name), columns, expected)
        if source.kind == "python":
            value = python_value(source, names, "data")
            if model_behind(value):
                raise DataError(f"{source.name} is a model, not a table", hint=f"write `use {source.name}`")
            return open_source(value, columns, expected, target, empty_rows)
        expression = re.match(r"(\w+)(\[|\.\w+[(\[])", source.name)
        if expression and expression[1] in names and not os.path.exists(source.name):
            hint = f"give it a name in a Python cell, rows = {source.name}, and write `data rows`"
            raise DataError("a cell runs no Python", hint=hint)
        return open_source(path_of(source), columns, expected, target, empty_rows)
