"""A cell with `data`: its definitions to a `LearningSpec`, and that to a learned model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from bayesmagic.common.names import Lookup, name_text, words_in_name
from bayesmagic.compiler.bare_words import is_anothers_state, states_called
from bayesmagic.compiler.events import resolve_event
from bayesmagic.compiler.fixed import with_fixed_cpds, with_notes, with_start_from
from bayesmagic.compiler.formulas import leaves_after_splitting
from bayesmagic.compiler.joint import with_logical
from bayesmagic.compiler.network import known_in
from bayesmagic.compiler.settings import check_applies, settings_in, with_settings
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.structure import WrittenFamily, families_of, parents_of
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.compiler.unnamed import with_owners
from bayesmagic.data.backends import backend_for
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError
from bayesmagic.language import syntax as s
from bayesmagic.learning.columns.dates import asked_parts
from bayesmagic.learning.columns.schema import infer_schema
from bayesmagic.learning.fit import fit, fit_schema
from bayesmagic.learning.spec import spec_for, written_variables
from bayesmagic.model.dates import DatePart
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution, class_among, unlinked
from bayesmagic.model.provenance import Bins, LearningSpec
from bayesmagic.model.relations import Relation
from bayesmagic.model.variables import Variable

_COUNT_NAMES = frozenset({"n", "count", "counts", "freq", "frequency"})


def from_data(
    definitions: Sequence[s.Definition], classifier: bool, base: CoreModel | None, source: Source
) -> CoreModel:
    try:
        return _learned(definitions, classifier, base, source)
    except DataError:
        if not _is_typed_tally(source, definitions):
            raise
    header = source.lines[0]
    weight = s.WeightSetting(header, (s.Word(source.names[-1], header),))
    return _learned([*definitions, weight], classifier, base, source)


def _is_typed_tally(source: Source, definitions: Sequence[s.Definition]) -> bool:
    """Whether a typed table has each row once, and then a whole `count` that no statement names."""
    name = source.names[-1].lower()
    if not source.lines or source.frame is None or name not in _COUNT_NAMES:
        return False
    statements = (one for one in definitions if not isinstance(one, s.Sourced))
    if any(isinstance(one, s.WeightSetting) or name in words_in_name(one.span.typed) for one in statements):
        return False
    rows = source.frame.lazy().collect().rows()
    return len({row[:-1] for row in rows}) == len(rows) and all(str(row[-1]).isdigit() for row in rows)


def _learned(
    definitions: Sequence[s.Definition], classifier: bool, base: CoreModel | None, source: Source
) -> CoreModel:
    settings = settings_in(definitions)
    symbols = SymbolTable(definitions, known_in(base))
    spec = _starting_spec(symbols, settings, classifier, base)
    if spec.shape == "joint" and symbols.logical:
        joint = from_data([one for one in definitions if not isinstance(one, s.Logical)], False, base, source)
        assert isinstance(joint, JointDistribution)
        return with_logical(joint, [statement for _, statement in symbols.logical])
    if owners := _owners_in_data(symbols, settings, source):
        definitions = with_owners(definitions, owners)
        symbols = SymbolTable(definitions, symbols.known)
        spec = _starting_spec(symbols, settings, classifier, base)
    families = families_of(symbols, _inputs(symbols, settings, source))
    spec = with_start_from(base, with_settings(spec, settings, symbols.spelled))
    spec = _with_declarations(_with_graph(spec, symbols, families, base), symbols, families)
    check_applies(spec, settings)
    if families:
        model = _fit_with_written_tables(definitions, spec, symbols, families, base, source)
    else:
        model = fit(spec, source)
    _check_not_counts(spec, model)
    return model


def _check_not_counts(spec: LearningSpec, model: CoreModel) -> None:
    """Stop at an unmentioned column such as `count`, if the others have about one row for each combination.

    It may count the rows or measure something, and the two readings give different answers.
    """
    if spec.weight is not None or spec.keep or model.learned is None:
        return
    report = model.learned.report
    mentioned = Lookup(
        {*spec.variables, *spec.ignore, *spec.kinds, *spec.bins, *spec.states, spec.target or ""}
    )
    for name in (column.name for column in report.columns if column.name.lower() in _COUNT_NAMES):
        others = {column.name for column in report.columns if column.is_variable} - {name}
        sizes = [len(variable.states) for variable in model.variables if variable.name in others]
        combinations = math.prod(sizes)
        is_full = len(sizes) == 1 or combinations < 2 * report.rows  # a tally may omit states never seen
        if sizes and report.rows <= combinations and is_full and name not in mentioned:
            text, kind = name_text(name), "categorical" if spec.shape == "joint" else "gaussian"
            raise DataError(
                f"the column {text} may say how many cases each row stands for",
                hint=f"if so, add `weight {text}`; if not, add `ignore {text}` or `{kind} {text}`",
            )


def _starting_spec(
    symbols: SymbolTable, settings: Sequence[s.Setting], classifier: bool, base: CoreModel | None
) -> LearningSpec:
    """The kind of model, and whatever `use` brings, before the cell's settings and arcs."""
    needs_arcs = any(
        isinstance(one, s.MethodSetting | s.SearchSetting | s.HiddenSetting | s.StepsSetting)
        for one in settings
    )
    shape: Literal["classifier", "network", "joint"] = "joint"
    if classifier:
        shape = "classifier"
    elif needs_arcs or symbols.arcs or symbols.heads:
        shape = "network"
    if base is None:
        return LearningSpec(shape)
    spec = spec_for(base)
    chooses_columns = any(isinstance(one, s.KeepSetting) for one in settings)
    keep = () if chooses_columns else tuple(symbols.names())
    return replace(spec, keep=keep, shape=shape if spec.shape == "joint" else spec.shape)


def _with_graph(
    spec: LearningSpec, symbols: SymbolTable, families: Mapping[str, WrittenFamily], base: CoreModel | None
) -> LearningSpec:
    """The spec with its class, variables and arcs."""
    parents, target = parents_of(symbols, families, base), spec.target
    for parent, child in symbols.arcs:
        stays = None if child in families else spec.written.get(child)
        if stays and parent not in (its.name for its in stays.parents):
            raise ModelError(
                f"the table of {name_text(child)} stays as written, and {name_text(parent)} is not in it",
                symbols.places.get(child),
                "write that table again with its new parent",
            )
    old_class = None  # its arcs were only implied, and `class` may have replaced it
    if spec.shape == "classifier":
        if target is None:
            computed = {name for name, family in families.items() if family.logical}
            implied = class_among({name: its for name, its in parents.items() if name not in computed})
            target = implied or (spec.hidden[0] if len(spec.hidden) == 1 else None)
        if isinstance(base, BayesianNetwork) and base.target is not None:
            old_class = base.names[base.target]
    # `keep` and `ignore` can drop a variable that `use` brought, unless the cell names it too.
    kept = {*spec.keep, *spec.hidden, spec.target}.difference(spec.ignore)
    dropped = {name for name in symbols.known if name not in kept and name not in symbols.places}
    unkept = dropped.difference(spec.ignore)  # `ignore` must still find the part of a date that it names
    arcs = tuple(
        (parent, child)
        for child, its_parents in parents.items()
        for parent in its_parents
        if parent != old_class and parent not in dropped and child not in dropped
    )
    return replace(
        spec,
        target=target,
        keep=tuple(name for name in spec.keep if name not in dropped),
        variables=tuple(name for name in parents if name not in dropped),
        arcs=arcs,
        undirected=tuple(arc for arc in spec.undirected if arc in arcs and arc not in symbols.arcs),
        dates={
            date: tuple(part for part in parts if DatePart(date, part).name not in unkept)
            for date, parts in spec.dates.items()
        },
        bins={name: bins for name, bins in spec.bins.items() if name not in dropped},
        states={name: states for name, states in spec.states.items() if name not in dropped},
        kinds={name: kind for name, kind in spec.kinds.items() if name not in dropped},
    )


def _with_declarations(
    spec: LearningSpec, symbols: SymbolTable, families: Mapping[str, WrittenFamily]
) -> LearningSpec:
    """The spec with the states that the cell gives, and the places that learning's messages point at."""
    states, kinds, places = dict(spec.states), dict(spec.kinds), dict(spec.places)
    for name, span in symbols.places.items():
        places["variables", name] = places["arcs", name] = span
        if name in symbols.declared or (symbols.has_all_states(name) and not symbols.known.get(name)):
            variable = symbols.variable(name)
            places["states", name] = symbols.declared_at.get(name, span)
            if not variable.discrete:
                kinds.setdefault(name, "gaussian")
            elif not variable.edges:
                states[name] = variable.states
    places.update({("written", name): family.span for name, family in families.items()})
    return replace(spec, states=states, kinds=kinds, places=places)


def _owners_in_data(symbols: SymbolTable, settings: Sequence[s.Setting], source: Source) -> dict[str, str]:
    """For each bare word that turns out to be a state in the data, the one column that holds it."""
    variables = Lookup(
        [
            *source.names,
            *symbols.known,
            *symbols.declared,
            *(name for arc in symbols.arcs for name in arc),
            *(name for name, _ in symbols.logical),
            *(word.text for one in settings for word in one.words),
        ]
    )
    parts = [
        part
        for head in symbols.heads
        for name, part in (*head.targets, *head.given)
        if name in symbols.places
    ]
    parts += [statement.event for _, statement in symbols.logical]
    words = {leaf.word.text for leaf in s.leaves(parts) if isinstance(leaf, s.Bare)}.difference(
        variables.exact
    )
    if not words:
        return {}
    columns = unlinked(_columns(settings, source))
    owners = {}
    for word in words:
        states = states_called(columns, word)
        if len(states) == 1 and (word not in variables or is_anothers_state(columns, word)):
            owners[word] = symbols.spelled(states[0].variable)
    return owners


def _inputs(symbols: SymbolTable, settings: Sequence[s.Setting], source: Source) -> dict[str, list[str]]:
    """The variables in each logical definition. Only the data's states can tell if `X = Y` has two."""
    columns = Lookup(source.names)
    named = unlinked([Variable(name, YES_NO) for name in dict.fromkeys([*symbols.names(), *source.names])])
    leaves = {
        name: list(leaves_after_splitting(named, statement.event)) for name, statement in symbols.logical
    }
    inputs = {name: [symbols.add(s.word_of(leaf)) for leaf in its] for name, its in leaves.items()}
    doubtful = [
        (name, leaf)
        for name, its in leaves.items()
        for leaf in its
        if isinstance(leaf, s.Comparison)
        and (symbols.find(leaf.values[0].text) or leaf.values[0].text in columns)
    ]
    if doubtful:
        in_data = unlinked(_columns(settings, source))
        from_cell = [
            symbols.variable(name)
            for name in symbols.names()
            if name not in in_data.spellings or symbols.has_all_states(name)
        ]
        written = Lookup(variable.name for variable in from_cell)
        model = unlinked([*from_cell, *(one for one in in_data.variables if one.name not in written)])
        for name, leaf in doubtful:
            if isinstance(resolve_event(model, leaf), Relation):
                inputs[name].append(symbols.add(leaf.values[0]))
    return {name: list(dict.fromkeys(its)) for name, its in inputs.items()}


def _columns(settings: Sequence[s.Setting], source: Source) -> Sequence[Variable]:
    """The data's columns as variables, as far as they can be read before the model is known."""
    spec = with_settings(LearningSpec("network"), [one for one in settings if _decides_states(one)], str)
    return infer_schema(spec, source, backend_for(source)).variables


def _decides_states(setting: s.Setting) -> bool:
    """Whether a setting bears on which states the columns have, and needs no class to do so."""
    if isinstance(setting, s.BinsSetting):
        return setting.bins != Bins()
    return isinstance(
        setting, s.KeepSetting | s.IgnoreSetting | s.MissingSetting | s.CategoricalSetting | s.DateSetting
    )


def _fit_with_written_tables(
    definitions: Sequence[s.Definition],
    spec: LearningSpec,
    symbols: SymbolTable,
    families: Mapping[str, WrittenFamily],
    base: CoreModel | None,
    source: Source,
) -> CoreModel:
    """A written table may need states that only the data can give, so the schema is inferred first."""
    columns = Lookup([*source.names, *asked_parts(spec, source)])
    in_tables = dict.fromkeys(name for child, family in families.items() for name in (child, *family.parents))
    lack_states = [
        name
        for name in in_tables
        if name in columns and not symbols.has_all_states(name) and not symbols.known.get(name)
    ]
    if not lack_states:
        spec, notes = with_fixed_cpds(spec, symbols, base)
        return with_notes(fit(spec, source), notes)

    backend = backend_for(source)
    no_column = [name for name in families if name not in columns]
    schema = infer_schema(replace(spec, hidden=(*spec.hidden, *no_column)), source, backend)
    in_data = {variable.name: variable for variable in schema.variables}
    known = {**symbols.known, **{name: in_data[name] for name in lack_states if name in in_data}}
    spec, notes = with_fixed_cpds(spec, SymbolTable(definitions, known), base)

    # That schema spares a second pass over the data, unless the tables would change it.
    agrees = all(in_data.get(name) == variable for name, variable in written_variables(spec).items())
    names_no_class = spec.shape == "classifier" and spec.target is None
    tables_may_choose_class = names_no_class and (no_column or len(in_tables) > len(families))
    if tables_may_choose_class or not agrees:
        return with_notes(fit(spec, source), notes)
    hidden = tuple(name for name in schema.spec.hidden if name in spec.hidden or name not in no_column)
    spec = replace(schema.spec, hidden=hidden, written=spec.written, places=spec.places)
    return with_notes(fit_schema(replace(schema, spec=spec), source, backend), notes)
