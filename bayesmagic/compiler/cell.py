"""A cell's definitions to a model. A .bayes file and an example are cells too."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bayesmagic.common.collector import collector_paused
from bayesmagic.common.config import MAX_NESTING
from bayesmagic.common.files import ending, read_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler import examples
from bayesmagic.compiler.cpds.rates import check_beside_rates
from bayesmagic.compiler.decisions import with_decisions
from bayesmagic.compiler.events import variable_of
from bayesmagic.compiler.facts import are_all_facts, facts_that_settle, has_formula, written_facts
from bayesmagic.compiler.joint import are_rows, with_logical, written_joint
from bayesmagic.compiler.network import known_in, written_graph, written_network
from bayesmagic.compiler.settings import ESTIMATE_SETTINGS, check_said_once, settings_in
from bayesmagic.compiler.sources import model_behind, open_data, path_of, python_value
from bayesmagic.compiler.symbols import SymbolTable, declares
from bayesmagic.compiler.time.words import is_about_time
from bayesmagic.compiler.unnamed import with_names
from bayesmagic.data.source import NUMBERED, Source
from bayesmagic.errors import FormatError, ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import described
from bayesmagic.language.parser import parse_cell
from bayesmagic.model.diagram import with_guard_of
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution

_MAGIC_LINE = r"\s*?%%(bayesnet|naivebayes)\b.*"
_ALWAYS_ALLOWED = (s.SeedSetting, s.ClassSetting)  # these need neither data nor counts
_UPDATE_SETTINGS = (s.ColumnsSetting, s.WeightSetting, s.MissingSetting)  # these say how to read new rows


class CompiledCell(NamedTuple):
    model: CoreModel
    seed: int
    shows_model: bool  # not if the cell only picks up a model that an earlier one showed


def compile_cell(
    cell: s.ParsedCell, magic: str, names: Mapping[str, object], open_files: Sequence[Path] = ()
) -> CompiledCell:
    """`open_files` are the .bayes files being read, outermost first: one may `use` another."""
    forbidden = [one for one in cell.definitions if isinstance(one, s.ForbidDoSetting)]
    definitions = [one for one in cell.definitions if not isinstance(one, s.ForbidDoSetting)]
    classifier = magic == "naivebayes"
    settings = settings_in(definitions)
    check_said_once(settings)
    use, rows = _only(definitions, "use"), _only(definitions, "data", "update")
    if all(isinstance(one, s.SeedSetting | s.HiddenSetting) for one in definitions):
        raise _no_model(cell, names)
    base = _open_model(use.source, names, open_files) if use else None
    over_time = isinstance(base, DynamicNetwork) or is_about_time(definitions)
    is_learned = bool(rows or (base and base.learned))
    marks = [] if is_learned or over_time else [one for one in settings if isinstance(one, s.HiddenSetting)]

    def compile_plain(plain: Sequence[s.Definition]) -> CoreModel:
        if rows and rows.keyword == "data":
            from bayesmagic.compiler.learning import from_data  # loads pyarrow

            model = from_data(plain, classifier, base, _open_rows(rows, settings, names, base))
        else:
            _check_needs_no_data(plain, base, rows)
            update = _open_rows(rows, settings, names, base) if rows else None
            try:
                model = _without_data(plain, base, update)
            except ModelError:
                if base or not (facts := facts_that_settle(plain, cell.questions)):
                    raise
                model = facts
            model = _with_class(model, settings, classifier, required=base is None)
        return model

    with at((rows or definitions[0]).span):
        check_beside_rates(definitions, base, is_learned=is_learned)
        if over_time:
            model: CoreModel = _over_time(definitions, classifier, base, rows, names)
        else:
            model = with_decisions([one for one in definitions if one not in marks], base, compile_plain)
            model = model if is_learned else _with_unmeasured(model, marks, base)
        model = _with_forbidden_effects(with_guard_of(base, model) if base else model, forbidden)
    seed = next((one.seed for one in settings if isinstance(one, s.SeedSetting)), 0)
    only_uses_a_name = len(cell.definitions) == 1 and use is not None and use.source.kind == "python"
    return CompiledCell(model, seed, shows_model=not only_uses_a_name)


def load_model(path: str | os.PathLike[str], open_files: Sequence[Path] = ()) -> CoreModel:
    """The model in a file. Of a .bayes file only the definitions are read, so loading writes nothing."""
    if ending(path) != ".bayes":
        from bayesmagic.formats import read_model  # every reader, which a written cell does without

        return read_model(path)
    text, resolved = read_text(path).text, Path(path).expanduser().resolve()
    if resolved in open_files or len(open_files) >= MAX_NESTING // 2:
        cause = "itself" if resolved in open_files else f"others {len(open_files)} files deep"
        raise FormatError(f"{os.fspath(path)} starts from {cause}, through `use`", hint="remove a `use` line")
    return _from_text(text, os.fspath(path), [*open_files, resolved])


def example_model(name: str) -> CoreModel:
    return _example(examples.example_name(name))


@cache
def _example(name: str) -> CoreModel:
    return _from_text(examples.example_text(name), None, ())


def _from_text(text: str, file: str | None, open_files: Sequence[Path]) -> CoreModel:
    """The text of a whole cell, which may start with its magic."""
    magic = "bayesnet"
    if first := re.match(_MAGIC_LINE, text):
        magic, text = first[1], "\n" * first[0].count("\n") + text[first.end() :]  # lines keep their numbers
    cell = parse_cell(text, {}, file)
    if not cell.definitions:
        raise FormatError("this file defines no model", Span(1, file=file), "it needs tables or arcs")
    return compile_cell(cell, magic, {}, open_files).model


def _only(definitions: Sequence[s.Definition], *keywords: str) -> s.Sourced | None:
    """The cell's one statement with any of these keywords."""
    statements = [one for one in definitions if isinstance(one, s.Sourced) and one.keyword in keywords]
    if len(statements) > 1:
        first, second = statements[:2]
        if first.keyword == "use":
            hint = "a cell starts from one model: remove one of them"
        else:
            hint = "to add more rows, name this model and write `use NAME` and `update …` in another cell"
        raise ModelError(
            f"this cell already has `{first.keyword}`, on line {first.span.line}", second.span, hint
        )
    return statements[0] if statements else None


def _open_model(source: s.DataSource, names: Mapping[str, object], open_files: Sequence[Path]) -> CoreModel:
    with at(source.span):
        if source.kind == "example":
            return example_model(source.name)
        value = python_value(source, names, "use") if source.kind == "python" else path_of(source)
        if isinstance(value, str | os.PathLike):
            return load_model(value, open_files)
    if model := model_behind(value):
        return model
    hint = (
        f"for a table of rows, write `data {source.name}`; "
        "a model comes from a cell such as `%%bayesnet NAME`"
    )
    raise ModelError(f"{source.name} is {described(value)}, not a model", source.span, hint)


def _open_rows(
    statement: s.Sourced,
    settings: Sequence[s.Setting],
    names: Mapping[str, object],
    base: CoreModel | None,
    empty_rows: bool = False,
) -> Source:
    given = (one.words for one in settings if isinstance(one, s.ColumnsSetting))
    columns = next(([word.text for word in words] or NUMBERED for words in given), ())
    expected = base.learned.report if base and base.learned else ()
    return open_data(statement.source, names, columns, expected, empty_rows=empty_rows)


def _over_time(
    definitions: Sequence[s.Definition],
    classifier: bool,
    base: CoreModel | None,
    rows: s.Sourced | None,
    names: Mapping[str, object],
) -> DynamicNetwork:
    from bayesmagic.compiler.time.template import check_can_change, written_over_time

    earlier = check_can_change(definitions, classifier, base)
    if rows:
        from bayesmagic.compiler.time.learning import from_sequences  # loads pyarrow

        # An empty row is a step with no readings, unless each step must name its sequence.
        named = [bool(one.words) for one in definitions if isinstance(one, s.SequenceSetting)]
        is_one_run = not any(named or [earlier and earlier.sequence])
        source = _open_rows(rows, settings_in(definitions), names, None, empty_rows=is_one_run)
        return from_sequences(definitions, earlier, source)
    _check_needs_no_data([one for one in definitions if not isinstance(one, s.SequenceSetting)], None, None)
    changes = [one for one in definitions if not isinstance(one, s.Sourced | s.SeedSetting)]
    return earlier if earlier and not changes else written_over_time(changes, earlier)


def _no_model(cell: s.ParsedCell, names: Mapping[str, object]) -> ModelError:
    uses = [
        f"`use {name}`" for name, value in names.items() if model_behind(value) and not name.startswith("_")
    ]
    if uses:
        hint = f"cells share nothing: start this one with {listing(uses, 5, ' or ')}"
    else:
        hint = (
            "write a table such as P(Rain) = 0.2, or `data …`, "
            "or `use NAME` for the model of a cell `%%bayesnet NAME`"
        )
    return ModelError(
        "this cell defines no model", cell.questions[0].span if cell.questions else Span(1), hint
    )


def _check_needs_no_data(
    definitions: Sequence[s.Definition], base: CoreModel | None, update: s.Sourced | None
) -> None:
    has_counts = bool(base and base.learned)
    if update and not has_counts:
        cause = "this model was not learned from data" if base else "this cell has no `use`"
        hint = "write `data` in its place" if base else "start with `use NAME`, or write `data` in its place"
        raise ModelError(f"`update` adds to a model's counts, and {cause}", update.span, hint)
    allowed: tuple[type[s.Setting], ...] = _ALWAYS_ALLOWED
    if has_counts:
        allowed += ESTIMATE_SETTINGS
    if update:
        allowed += _UPDATE_SETTINGS
    may_declare = not update and any(isinstance(one, s.TableStatement) for one in definitions)
    for setting in settings_in(definitions):
        if not isinstance(setting, allowed) and not (may_declare and declares(setting)):
            raise _needs_data(setting, base, update)


def _needs_data(setting: s.Setting, base: CoreModel | None, update: s.Sourced | None) -> ModelError:
    cause, hint = "this cell has none", 'add `data "rows.csv"`, `data df`, or `data:` above indented rows'
    if isinstance(setting, s.PriorSetting):
        hint = f"write the prior as a table, P(Class) = …; or {hint}"
    if update:
        cause, hint = "`update` keeps the kinds, bins and arcs", "write `data` with all the rows instead"
    elif base and isinstance(setting, ESTIMATE_SETTINGS):
        cause = "the model keeps no counts"
    return ModelError(f"`{setting.keyword}` needs data, and {cause}", setting.span, hint)


def _without_data(
    definitions: Sequence[s.Definition], base: CoreModel | None, update: Source | None
) -> CoreModel:
    written = [one for one in definitions if not isinstance(one, s.Sourced | s.Setting) or declares(one)]
    if base and base.learned:
        changes: list[s.Definition] = [
            one for one in settings_in(definitions) if not isinstance(one, _ALWAYS_ALLOWED)
        ]
        # A learned network takes its written tables through learning, which keeps them beside the counts.
        if written and isinstance(base, BayesianNetwork):
            _check_keeps_counts(written, base)
            changes, written = [*changes, *written], []
        if update or changes:
            from bayesmagic.compiler.counts import from_counts  # a written cell does without learning

            base = from_counts(changes, base, update)
    return base if base and not written else _written_model(written, base)


@collector_paused()
def _written_model(written: Sequence[s.Definition], base: CoreModel | None) -> CoreModel:
    named, notes = with_names(written) if base is None else (written, [])
    if base is None and has_formula(named):
        return written_facts(named)
    symbols = SymbolTable(named, {} if isinstance(base, JointDistribution) else known_in(base))
    symbols.notes += notes
    if any(len(head.targets) > 1 for head in symbols.heads) and not isinstance(base, BayesianNetwork):
        if base is None and are_all_facts(named) and not are_rows(symbols):
            return written_facts(named)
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
    for old in base.variables:
        if symbols.variable(old.name) != old:
            states = listing(old.states) if old.discrete else old.adjective
            raise ModelError(
                f"this model was counted with other states of {old.name}: {states}",
                symbols.declared_at.get(old.name),
                "add `data`, to learn the model afresh; `update` brings in new states by itself",
            )
    graph, _ = written_graph(symbols, base)
    if graph.parents != base.parents:
        # Only for its mistakes: a name that connects to nothing, or a missing table.
        written_network(symbols, base)


def _with_unmeasured(model: CoreModel, marks: Sequence[s.HiddenSetting], base: CoreModel | None) -> CoreModel:
    """Without data, `hidden` only keeps a variable out of adjustment sets and causal formulas."""
    if not isinstance(model, BayesianNetwork):
        if marks:
            raise ModelError("`hidden` needs arcs, and this model is a joint distribution", marks[0].span)
        return model
    unmeasured = frozenset(variable_of(model, word) for mark in marks for word in mark.words)
    if isinstance(base, BayesianNetwork):
        unmeasured |= base.unmeasured  # its variables keep their positions
    return model if unmeasured == model.unmeasured else replace(model, unmeasured=unmeasured)


def _with_forbidden_effects(model: CoreModel, lines: Sequence[s.ForbidDoSetting]) -> CoreModel:
    """`forbid do(…)`, by which the text of a learned model keeps its guard."""
    if not isinstance(model, BayesianNetwork) or model.learned or model.bare:
        if lines:
            raise ModelError(
                "`forbid do(…)` is for a network of written tables", lines[0].span, "remove this"
            )
        return model
    words = [word for line in lines for word in line.words]
    if isinstance(model, DynamicNetwork):
        names = [model.processes.names[variable_of(model.processes, word)] for word in words]
        return replace(model, hidden_process=names[0]) if names else model
    forbidden = model.associational.union(variable_of(model, word) for word in words)
    forbidden = frozenset(v for v in forbidden if model.variables[v].discrete)
    return model if forbidden == model.associational else replace(model, associational=forbidden)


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
        if model.learned and model.target is not None and model.target != target:
            message = f"this classifier was counted with {model.names[model.target]} as its class"
            raise ModelError(message, word.span, "learn another from `data`, without `use`")
        if not model.variables[target].discrete:
            raise ModelError(f"the class needs states, and {word.text} has none", word.span, "choose another")
    elif classifier and target is None:
        target = model.class_variable
        if target is None and required and len(model.variables) > 1:
            hint = "write each feature's table given the class, P(Feature | Class); or start with %%bayesnet"
            raise ModelError("no variable is the parent of all the others, so there is no class", hint=hint)
    return model if target == model.target else replace(model, target=target)
