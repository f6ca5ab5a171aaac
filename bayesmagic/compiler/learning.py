"""A model from data, or from the counts that a model has kept, with the cell's own tables beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from bayesmagic.common.names import Lookup
from bayesmagic.compiler.bare_words import is_anothers_state, states_called
from bayesmagic.compiler.joint import with_logical
from bayesmagic.compiler.network import known_in, unlinked, written_cpds, written_graph
from bayesmagic.compiler.settings import ESTIMATE_SETTINGS, settings_in, with_settings
from bayesmagic.compiler.structure import WrittenFamily, families_of, parents_of
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.compiler.unnamed import with_owners
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.language.syntax import Bare, leaves, word_of
from bayesmagic.learning.refit import refit
from bayesmagic.learning.spec import spec_for, written_variables
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution, class_among
from bayesmagic.model.provenance import Bins, FixedCPD, LearningSpec

if TYPE_CHECKING:
    from bayesmagic.data.source import Source


def from_data(
    definitions: Sequence[s.Definition], classifier: bool, base: CoreModel | None, source: Source
) -> CoreModel:
    from bayesmagic.learning.fit import fit  # only what reads a table loads Arrow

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
    events = {name: [word_of(leaf) for leaf in leaves([one.event])] for name, one in symbols.logical}
    families = families_of(
        symbols, {name: [*dict.fromkeys(map(symbols.add, events[name]))] for name in events}
    )
    spec = with_settings(spec, settings, symbols.spelled)
    spec = _with_graph(spec, symbols, families, base)
    _check_applies(spec, settings)
    if not families:
        return fit(spec, source)
    return _fit_beside_tables(definitions, spec, symbols, families, base, source)


def from_counts(definitions: Sequence[s.Definition], base: CoreModel, source: Source | None) -> CoreModel:
    """The counted model under new settings and tables, with the rows of `source` added."""
    assert base.learned
    settings = settings_in(definitions)
    symbols = SymbolTable(definitions, known_in(base))
    spec = with_settings(base.learned.spec, settings, symbols.spelled)
    _check_applies(spec, [one for one in settings if isinstance(one, s.PriorSetting)])
    notes: list[str] = []
    if symbols.heads or symbols.logical:
        # The unwritten rows of a partly written table follow this cell's estimates.
        estimates = [one for one in settings if isinstance(one, ESTIMATE_SETTINGS)]
        wanted = with_settings(base.learned.spec, estimates, symbols.spelled)
        spec, notes = _with_written(spec, symbols, refit(base, wanted) if estimates else base)
    if source is None:
        return _noted(refit(base, spec), notes)
    from bayesmagic.learning.update import update  # only what reads a table loads Arrow

    return _noted(update(base, source, spec), notes)


def _noted(model: CoreModel, notes: Sequence[str]) -> CoreModel:
    return replace(model, notes=(*model.notes, *notes)) if notes else model


def _starting_spec(
    symbols: SymbolTable, settings: Sequence[s.Setting], classifier: bool, base: CoreModel | None
) -> LearningSpec:
    learns = any(isinstance(one, s.MethodSetting | s.SearchSetting | s.HiddenSetting) for one in settings)
    graph = learns or symbols.arcs or symbols.heads
    shape: Literal["classifier", "network", "joint"] = "network" if graph else "joint"
    if classifier:
        shape = "classifier"
    if base is None:
        return LearningSpec(shape)
    spec = spec_for(base)
    chosen = any(isinstance(one, s.KeepSetting) for one in settings)
    keep = () if chosen else tuple(symbols.names())
    return replace(spec, keep=keep, shape=shape if spec.shape == "joint" else spec.shape)


def _with_graph(
    spec: LearningSpec, symbols: SymbolTable, families: Mapping[str, WrittenFamily], base: CoreModel | None
) -> LearningSpec:
    parents = parents_of(symbols, families, base)
    target, places = spec.target, dict(spec.places)
    if spec.shape == "classifier" and target is None:
        target = class_among(parents) or (spec.hidden[0] if len(spec.hidden) == 1 else None)
    # `keep` and `ignore` can drop a variable that `use` brought, and `class` can replace its class.
    out = {name for name in symbols.known if name not in symbols.places and _is_dropped(spec, name)}
    first = base.names[base.target] if isinstance(base, BayesianNetwork) and base.target is not None else None
    implied = first if spec.shape == "classifier" else None
    arcs = [(a, b) for b in parents for a in parents[b] if a != implied and not out & {a, b}]
    states = {name: listed for name, listed in spec.states.items() if name not in out}
    kinds = {name: kind for name, kind in spec.kinds.items() if name not in out}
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
    return replace(
        spec,
        target=target,
        keep=tuple(name for name in spec.keep if name not in out),
        variables=tuple(name for name in parents if name not in out),
        arcs=tuple(arcs),
        bins={name: bins for name, bins in spec.bins.items() if name not in out},
        states=states,
        kinds=kinds,
        places=places,
    )


def _is_dropped(spec: LearningSpec, name: str) -> bool:
    return name in spec.ignore or name not in (*spec.keep, *spec.hidden, spec.target)


def _check_applies(spec: LearningSpec, settings: Sequence[s.Setting]) -> None:
    for setting in settings:
        keyword = setting.keyword
        if isinstance(setting, s.ForbidSetting | s.ParentsSetting) and spec.search is None:
            raise ModelError(
                f"`{keyword}` restricts a search for arcs", setting.span, "add `learn structure`"
            )
        if (isinstance(setting, s.PriorSetting) and spec.target is None and spec.shape != "classifier") or (
            isinstance(setting, s.ClassSetting) and spec.shape == "joint"
        ):
            hint = "start the cell with %%naivebayes"
            raise ModelError(
                f"`{keyword}` is for a classifier, and this is a {spec.shape}", setting.span, hint
            )


def _owners_in_data(symbols: SymbolTable, settings: Sequence[s.Setting], source: Source) -> dict[str, str]:
    """For each bare word that is no variable, the one column that holds it."""
    from bayesmagic.data.backends import backend_for
    from bayesmagic.learning.columns.schema import infer_schema

    named = [
        *source.names,
        *symbols.known,
        *symbols.declared,
        *(name for arc in symbols.arcs for name in arc),
    ]
    named += [name for name, _ in symbols.logical] + [word.text for one in settings for word in one.words]
    variables = Lookup(named)
    parts = [
        part
        for head in symbols.heads
        for name, part in (*head.targets, *head.given)
        if name in symbols.places
    ]
    parts += [one.event for _, one in symbols.logical]
    bare = {leaf.word.text for leaf in leaves(parts) if isinstance(leaf, Bare)}
    if not (words := [word for word in bare if word not in variables.exact]):
        return {}
    spec = with_settings(LearningSpec("network"), [one for one in settings if _decides_states(one)], str)
    found = infer_schema(spec, source, backend_for(source)).variables
    columns, owners = unlinked(found), {}
    for word in words:
        states = states_called(columns, word)
        if len(states) == 1 and (variables.get(word) is None or is_anothers_state(columns, word)):
            owners[word] = symbols.spelled(states[0].variable)
    return owners


def _decides_states(setting: s.Setting) -> bool:
    """Whether a setting bears on which states the columns have, and needs no class to do so."""
    if isinstance(setting, s.BinsSetting):
        return setting.bins != Bins()
    return isinstance(setting, s.KeepSetting | s.IgnoreSetting | s.MissingSetting | s.CategoricalSetting)


def _fit_beside_tables(
    definitions: Sequence[s.Definition],
    spec: LearningSpec,
    symbols: SymbolTable,
    families: Mapping[str, WrittenFamily],
    base: CoreModel | None,
    source: Source,
) -> CoreModel:
    """A written table may need states that only the data can give, so the columns are settled first."""
    from bayesmagic.data.backends import backend_for
    from bayesmagic.learning.columns.schema import infer_schema
    from bayesmagic.learning.fit import fit, fit_schema

    columns = Lookup(source.names)
    named = dict.fromkeys(name for child, family in families.items() for name in (child, *family.parents))
    wanted = [
        n
        for n in named
        if not (symbols.has_all_states(n) or symbols.known.get(n)) and columns.get(n) is not None
    ]
    if not wanted:
        spec, notes = _with_written(spec, symbols, base)
        return _noted(fit(spec, source), notes)
    backend, unseen = backend_for(source), [name for name in families if columns.get(name) is None]
    schema = infer_schema(replace(spec, hidden=(*spec.hidden, *unseen)), source, backend)
    found = {variable.name: variable for variable in schema.variables}
    known = {**symbols.known, **{name: found[name] for name in wanted if name in found}}
    spec, notes = _with_written(spec, SymbolTable(definitions, known), base)
    same = all(found.get(name) == variable for name, variable in written_variables(spec).items())
    # Where no class is named, written parents and hidden variables choose it.
    unsure = spec.shape == "classifier" and spec.target is None and (unseen or len(named) > len(families))
    if unsure or not same:
        return _noted(fit(spec, source), notes)
    hidden = tuple(name for name in schema.spec.hidden if name in spec.hidden or name not in unseen)
    spec = replace(schema.spec, hidden=hidden, written=spec.written, places=spec.places)
    return _noted(fit_schema(replace(schema, spec=spec), source, backend), notes)


def _with_written(
    spec: LearningSpec, symbols: SymbolTable, base: CoreModel | None
) -> tuple[LearningSpec, list[str]]:
    network = base if isinstance(base, BayesianNetwork) else None
    graph, families = written_graph(symbols, network)
    tables, notes = written_cpds(graph, families, symbols, network)
    written, places = dict(spec.written), dict(spec.places)
    for v, table in tables.items():
        name = graph.names[v]
        places["written", name] = families[name].span
        written[name] = FixedCPD(
            graph.variables[v], tuple(graph.variables[p] for p in graph.parents[v]), table
        )
    return replace(spec, written=written, places=places), notes
