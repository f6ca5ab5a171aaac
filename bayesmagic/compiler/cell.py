"""A cell's definitions to a model, and the models and tables that `use` and `data` name."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.common.files import ending, read_text
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler import examples
from bayesmagic.compiler.evidence import variable_of
from bayesmagic.compiler.joint import with_logical, written_joint
from bayesmagic.compiler.settings import ESTIMATE_SETTINGS, check_said_once
from bayesmagic.compiler.symbols import SymbolTable, declares
from bayesmagic.compiler.unnamed import with_names
from bayesmagic.compiler.written import known_in, outline, written_network
from bayesmagic.errors import DataError, FormatError, ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import described
from bayesmagic.language.parser import parse_cell
from bayesmagic.language.syntax import DataSource
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution

if TYPE_CHECKING:
    from bayesmagic.data.source import Source

_MAGIC_LINE = re.compile(r"\s*?%%(bayesnet|naivebayes)\b.*")

# The .bayes files being read, outermost first: one may `use` another.
_reading: ContextVar[tuple[Path, ...]] = ContextVar("reading", default=())


@dataclass(frozen=True)
class Built:
    model: CoreModel
    seed: int
    shows_model: bool


def build(cell: s.ParsedCell, magic: str, names: Mapping[str, object]) -> Built:
    definitions, classifier = cell.definitions, magic == "naivebayes"
    settings = [one for one in definitions if isinstance(one, s.Setting)]
    check_said_once(settings)
    use, rows = _sources(definitions)
    if all(isinstance(one, s.SeedSetting) for one in definitions):
        raise _no_model(cell, names)
    with at(use.source.span if use else None):
        base = _open_model(use.source, names) if use else None
    with at((rows or definitions[0]).span):
        if rows and rows.keyword == "data":
            from bayesmagic.compiler.learned import from_data

            model = from_data(definitions, classifier, base, _rows(rows, settings, names, base))
        else:
            _check_needs_no_data(definitions, settings, base, rows)
            source = _rows(rows, settings, names, base) if rows else None
            model = _without_data(definitions, base, source)
            model = _with_class(model, settings, classifier, required=base is None)
    seed = next((one.seed for one in settings if isinstance(one, s.SeedSetting)), 0)
    return Built(model, seed, len(definitions) > 1 or not use or use.source.kind != "python")


def _sources(definitions: Sequence[s.Definition]) -> tuple[s.Sourced | None, s.Sourced | None]:
    """The cell's `use`, and its `data` or `update`."""
    found: dict[bool, s.Sourced] = {}
    for one in definitions:
        if isinstance(one, s.Sourced) and (first := found.setdefault(one.keyword == "use", one)) is not one:
            hint = "to add more rows, name this model and write `use NAME` and `update …` in another cell"
            raise ModelError(
                f"this cell already has `{first.keyword}`, on line {first.span.line}",
                one.span,
                "a cell starts from one model: remove one of them" if one.keyword == "use" else hint,
            )
    return found.get(True), found.get(False)


def _rows(
    statement: s.Sourced, settings: Sequence[s.Setting], names: Mapping[str, object], base: CoreModel | None
) -> Source:
    columns = next(
        ([word.text for word in one.words] for one in settings if isinstance(one, s.ColumnsSetting)), []
    )
    return open_data(
        statement.source, names, columns, base.learned.report.names if base and base.learned else ()
    )


def _no_model(cell: s.ParsedCell, names: Mapping[str, object]) -> ModelError:
    models = [name for name, value in names.items() if _core(value) and not name.startswith("_")]
    hint = (
        "write a table such as P(Rain) = 0.2, or `data …`, "
        "or `use NAME` for the model of a cell `%%bayesnet NAME`"
    )
    if models:
        hint = (
            "cells share nothing: start this one with "
            f"{listing([f'`use {name}`' for name in models], 5, ' or ')}"
        )
    return ModelError(
        "this cell defines no model", cell.questions[0].span if cell.questions else Span(1), hint
    )


def _check_needs_no_data(
    definitions: Sequence[s.Definition],
    settings: Sequence[s.Setting],
    base: CoreModel | None,
    update: s.Sourced | None,
) -> None:
    counted = bool(base and base.learned)
    if update and not counted:
        cause = "this model was not learned from data" if base else "this cell has no `use`"
        hint = "write `data` in its place" if base else "start with `use NAME`, or write `data` in its place"
        raise ModelError(f"`update` adds to a model's counts, and {cause}", update.span, hint)
    tables = any(isinstance(one, s.TableStatement) for one in definitions)
    free: tuple[type[s.Setting], ...] = (s.SeedSetting, s.ClassSetting)
    if counted:
        free += ESTIMATE_SETTINGS
    if update:
        free += (s.ColumnsSetting, s.WeightSetting, s.MissingSetting)
    for setting in settings:
        if not isinstance(setting, free) and not (declares(setting) and tables and not update):
            hint = 'add `data "rows.csv"`, `data df`, or `data:` above indented rows'
            if isinstance(setting, s.PriorSetting):
                hint = f"write the prior as a table, P(Class) = …; or {hint}"
            cause = (
                "the model keeps no counts"
                if base and isinstance(setting, ESTIMATE_SETTINGS)
                else "this cell has none"
            )
            if update:
                cause, hint = (
                    "`update` keeps the kinds, bins and arcs",
                    "write `data` with all the rows instead",
                )
            raise ModelError(f"`{setting.keyword}` needs data, and {cause}", setting.span, hint)


def _without_data(
    definitions: Sequence[s.Definition], base: CoreModel | None, update: Source | None
) -> CoreModel:
    written = [one for one in definitions if not isinstance(one, s.Sourced | s.Setting) or declares(one)]
    if base and base.learned:
        changes: list[s.Definition] = [
            one
            for one in definitions
            if isinstance(one, s.Setting) and not isinstance(one, s.SeedSetting | s.ClassSetting)
        ]
        if written and isinstance(base, BayesianNetwork):
            _check_keeps_counts(written, base)
            changes, written = [*changes, *written], []
        if update or changes:
            from bayesmagic.compiler.learned import from_counts

            base = from_counts(changes, base, update)
    if base and not written:
        return base
    named, notes = with_names(written) if base is None else (written, [])
    symbols = SymbolTable(named, {} if isinstance(base, JointDistribution) else known_in(base))
    symbols.notes += notes
    if any(len(head.targets) > 1 for head in symbols.heads) and not isinstance(base, BayesianNetwork):
        base = written_joint(symbols)
    elif not isinstance(base, JointDistribution):
        return written_network(symbols, base)
    elif stray := next((one for one in written if not isinstance(one, s.Logical)), None):
        hint = "to learn a network from the same rows, write arcs and `data`"
        raise ModelError("a joint distribution has no arcs or tables to change", stray.span, hint)
    return with_logical(base, [statement for _, statement in symbols.logical])


def _check_keeps_counts(written: Sequence[s.Definition], base: BayesianNetwork) -> None:
    """Counts outlast new variables and arcs, whose tables are written, but not other states."""
    symbols = SymbolTable(written, known_in(base))
    for name, old in zip(base.names, base.variables, strict=True):
        if symbols.variable(name) != old:
            raise ModelError(
                f"this model was counted with other states of {name}: {listing(old.states) or old.adjective}",
                symbols.declared_at.get(name),
                "add `data`, to learn the model afresh; `update` brings in new states by itself",
            )
    graph, _ = outline(symbols, base)
    if graph.parents != base.parents:
        written_network(
            symbols, base
        )  # for its mistakes: a name that connects to nothing, or a missing table


def _with_class(
    model: CoreModel, settings: Sequence[s.Setting], classifier: bool, required: bool
) -> CoreModel:
    word = next((one.words[0] for one in settings if isinstance(one, s.ClassSetting)), None)
    if not isinstance(model, BayesianNetwork):
        if word:
            raise ModelError(
                "a joint distribution has no class", word.span, "ask P(…) of any of its variables"
            )
        return model
    target = model.target
    if word:
        target = variable_of(model, word)
        if model.learned and model.target not in (None, target):
            message = f"this classifier was counted with {model.names[model.target or 0]} as its class"
            raise ModelError(message, word.span, "learn another from `data`, without `use`")
        if not model.variables[target].discrete:
            raise ModelError(f"the class needs states, and {word.text} has none", word.span, "choose another")
    elif classifier and target is None:
        target = model.class_variable
        if target is None and required and len(model.variables) > 1:
            hint = "write each feature's table given the class, P(Feature | Class); or start with %%bayesnet"
            raise ModelError("no variable is the parent of all the others, so there is no class", hint=hint)
    return model if target == model.target else replace(model, target=target)


def _core(value: object) -> CoreModel | None:
    """The model behind a Python name. Only ours is asked for `.core`: another object may do anything."""
    core = getattr(value, "core", value) if type(value).__module__.startswith("bayesmagic") else None
    return core if isinstance(core, BayesianNetwork | JointDistribution) else None


def _named(source: DataSource, names: Mapping[str, object], keyword: str) -> object:
    name = source.name
    if name in names:
        return names[name]
    close = nearest(name, (known for known in names if not known.startswith("_")))
    hint = (
        f"run the cell that makes it first{f', `%%bayesnet {name}`' * (keyword == 'use')}; "
        "a file's name goes in quotes"
    )
    if name in examples.example_names(models=keyword == "use"):
        hint = f"for the one that ships, write `{keyword} example {name}`"
    elif name == "example":
        hint = f"name one of the examples: {listing(examples.example_names(models=keyword == 'use'))}"
    elif close:
        hint = f"did you mean {close}?"
    error = ModelError if keyword == "use" else DataError
    raise error(f"there is no Python variable named {name}", source.span, hint)


def _beside_file(source: DataSource) -> str:
    """A path in a .bayes file starts from that file's folder."""
    folder = os.path.dirname(source.span.file or "")
    return os.path.join(folder, os.path.expanduser(source.name)) if folder else source.name


def _open_model(source: DataSource, names: Mapping[str, object]) -> CoreModel:
    if source.kind != "python":
        return example_model(source.name) if source.kind == "example" else load_model(_beside_file(source))
    value = _named(source, names, "use")
    if isinstance(value, str | os.PathLike):
        return load_model(value)
    if model := _core(value):
        return model
    hint = (
        f"for a table of rows, write `data {source.name}`; "
        "a model comes from a cell such as `%%bayesnet NAME`"
    )
    raise ModelError(f"{source.name} is {described(value)}, not a model", hint=hint)


def open_data(
    source: DataSource, names: Mapping[str, object], columns: Sequence[str] = (), expected: Sequence[str] = ()
) -> Source:
    """`columns` names a table without a header; failing that it may take the `expected` names."""
    from bayesmagic.data.readers import inline_source, open_source

    with at(source.span):
        if source.kind in ("inline", "example"):
            lines = source.lines if source.kind == "inline" else examples.table_lines(source.name)
            return inline_source(lines, columns, expected)
        if source.kind == "python":
            value = _named(source, names, "data")
            if _core(value):
                raise DataError(f"{source.name} is a model, not a table", hint=f"write `use {source.name}`")
            return open_source(value, columns, expected)
        expression = re.match(r"(\w+)(\[|\.\w+[(\[])", source.name)
        if expression and expression[1] in names and not os.path.exists(source.name):
            hint = f"give it a name in a Python cell, rows = {source.name}, and write `data rows`"
            raise DataError("a cell runs no Python", hint=hint)
        return open_source(_beside_file(source), columns, expected)


def load_model(path: str | os.PathLike[str]) -> CoreModel:
    """The model in a file. Of a .bayes file only the definitions are read, so loading writes nothing."""
    if ending(path) != ".bayes":
        from bayesmagic.formats import read_model  # every reader, which a written cell does without

        return read_model(path)
    text, whole, outer = read_text(path).text, Path(path).expanduser().resolve(), _reading.get()
    if whole in outer or len(outer) >= MAX_NESTING // 2:
        cause = "itself" if whole in outer else f"others {len(outer)} files deep"
        raise FormatError(f"{os.fspath(path)} starts from {cause}, through `use`", hint="remove a `use` line")
    token = _reading.set((*outer, whole))
    try:
        return _from_text(text, os.fspath(path))
    finally:
        _reading.reset(token)


def example_model(name: str) -> CoreModel:
    return _example(examples.example_name(name))


@cache
def _example(name: str) -> CoreModel:
    return _from_text(examples.example_text(name), None)


def _from_text(text: str, file: str | None) -> CoreModel:
    """The text of a whole cell, which may start with its magic."""
    first = _MAGIC_LINE.match(text)
    body = "\n" * first[0].count("\n") + text[first.end() :] if first else text
    cell = parse_cell(body, {}, file)
    if not cell.definitions:
        raise FormatError("this file defines no model", Span(1, file=file), "it needs tables or arcs")
    return build(cell, first[1] if first else "bayesnet", {}).model
