"""Which columns a model uses, and as what."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bayesmagic.common.names import Lookup, name_text, spell
from bayesmagic.common.wording import counted
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.profile import Depth, Profile, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.learning.naming import place, respell, written_variables
from bayesmagic.model.provenance import ColumnRole, LearningSpec
from bayesmagic.model.variables import Variable


@dataclass(frozen=True)
class Choice:
    spec: LearningSpec  # respelled, with the class and the file's own declarations filled in
    columns: Mapping[str, str]  # each of the table's columns, under the name that the model gives it
    readings: Mapping[str, tuple[ColumnRole, str]]  # for each of those names: as what, and why
    rules: RowRules
    survey: Survey
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Graph:
    """What a recipe's arcs and tables say of each name, gathered once."""

    members: set[str]  # with the class
    parents: set[str]
    written: dict[str, Variable]

    @staticmethod
    def of(spec: LearningSpec) -> _Graph:
        written = written_variables(spec)
        target = () if spec.target is None else (spec.target,)
        members = {*(name for arc in spec.arcs for name in arc), *written, *target}
        return _Graph(members, {parent for parent, _ in spec.arcs}, written)


def choose(spec: LearningSpec, source: Source, backend: Backend) -> Choice:
    columns = _column_names(spec, source)
    lookup = Lookup(columns)
    unobserved = [name for name in (*spec.hidden, *spec.written) if lookup.get(name) is None]
    spec = respell(spec, [*columns, *dict.fromkeys(unobserved)])
    graph = _Graph.of(spec)
    named = graph.members.union(
        spec.keep, spec.kinds, spec.bins, spec.states, spec.variables, spec.smoothing_of
    )
    left_out = _left_out(spec, graph, columns, named)
    spec = _with_declarations(spec, source, {n: c for n, c in columns.items() if n not in left_out})
    notes: list[str] = []
    while True:
        used = [name for name in columns if name not in left_out]
        if not used:
            raise DataError(f"no column of {source.description} is left to learn from")
        target = _target(spec, used)
        rules = rules_for(spec, columns, target)
        said = {name: _said(spec, graph, name, target) for name in used}
        survey = take_survey(backend, rules, {columns[n]: _depth(said[n]) for n in used}, source, spec)
        source.check_numbers(columns[n] for n in used if said[n] in (None, "gaussian", "binned"))
        if target is None or target in named or target not in columns or len(used) == 1:
            break
        reason = _no_class(survey.columns[columns[target]], survey, rules)
        if reason is None:
            break
        notes.append(f"The last column, {target}, is not taken as the class: it is {reason}.")
        if reason == "text":
            spec = replace(spec, kinds={**spec.kinds, target: "text"})
        else:
            left_out[target] = reason
    if not survey.rows:
        raise DataError(f"no row has a class: every cell of {target} is missing", place(spec, "target"))

    spec = replace(spec, target=target)
    counters = [
        columns[n] for n in used if n not in named and kinds.may_count_rows(survey.columns[columns[n]])
    ]
    mixed = [columns[n] for n in used if said[n] is None and survey.columns[columns[n]].non_numeric]
    survey = list_values(backend, rules, survey, [*counters, *mixed])
    readings: dict[str, tuple[ColumnRole, str]] = {name: ("ignored", why) for name, why in left_out.items()}
    if spec.weight is not None:
        readings[spec.weight] = ("weight", "")
    for name in used:
        readings[name] = _reading(
            spec, graph, name, said[name], name in named, survey.columns[columns[name]], survey
        )
    return Choice(spec, columns, readings, rules, survey, tuple(notes))


def _column_names(spec: LearningSpec, source: Source) -> dict[str, str]:
    """A variable keeps the spelling of the graph that names it."""
    lookup, names = Lookup(source.names), list(source.names)
    for typed in reversed((*spec.variables, *spec.written)):
        found = lookup.get(typed)
        if found is not None:
            names[found] = typed
    return dict(zip(names, source.names, strict=True))


def _left_out(
    spec: LearningSpec, graph: _Graph, columns: Mapping[str, str], named: set[str]
) -> dict[str, str]:
    """The columns that the definitions alone rule out, and why."""
    for name in graph.members.intersection([*spec.ignore, spec.weight or ""]):
        field = "weight" if name == spec.weight else "ignore"
        raise ModelError(
            f"{name_text(name)} is a variable of the model, so `{field}` cannot name it",
            place(spec, field, name),
        )
    left_out = {}
    if spec.keep:
        mentioned = named.union(*spec.forbid)
        left_out = {name: "not kept" for name in columns if name not in mentioned}
    elif spec.shape == "network" and spec.search is None and (spec.variables or graph.members):
        left_out = {name: "not in the graph" for name in columns if name not in named}
    left_out |= {name: "hidden" for name in spec.hidden if name in columns}
    left_out |= dict.fromkeys(spec.ignore, "as asked")
    if spec.weight is not None:
        left_out[spec.weight] = "the weight"
    return left_out


def _with_declarations(spec: LearningSpec, source: Source, columns: Mapping[str, str]) -> LearningSpec:
    """Add what the file declares, for the columns that the cell says nothing of."""
    spoken = {*spec.states, *spec.bins, *written_variables(spec)}
    free = {name: column for name, column in columns.items() if name not in spoken}
    states = {
        name: source.states[column]
        for name, column in free.items()
        if column in source.states and spec.kinds.get(name, "categorical") == "categorical"
    }
    told = {
        name: source.kinds[column]
        for name, column in free.items()
        if column in source.kinds
        and name != spec.target
        and (spec.shape == "classifier" or source.kinds[column] == "categorical")
    }
    return replace(spec, states={**states, **spec.states}, kinds={**told, **spec.kinds})


def _target(spec: LearningSpec, used: list[str]) -> str | None:
    if spec.shape != "classifier" or spec.target is not None:
        return spec.target
    parents = [*(w.parents[0].name for w in spec.written.values() if w.parents), *spec.hidden]
    if parents:
        return parents[0]
    possible = [name for name in used if spec.kinds.get(name, "categorical") == "categorical"]
    if not possible:
        raise DataError("no column can be the class", hint="name a column of states with `class`")
    return possible[-1]


def _no_class(profile: Profile, survey: Survey, rules: RowRules) -> str | None:
    """Why a last column cannot be meant as the class."""
    if not profile.cells:
        return "empty"
    if rules.weight is not None or survey.rows < 10:
        return None
    if not profile.numeric and kinds.guess("", profile) == "text":
        return "text"
    return kinds.identifier(profile, survey.rows)


def rules_for(spec: LearningSpec, columns: Mapping[str, str], target: str | None) -> RowRules:
    states = {name: variable.states for name, variable in written_variables(spec).items()}
    return RowRules(
        spec.missing,
        {columns[name]: its for name, its in {**states, **spec.states}.items() if name in columns},
        None if target is None or target in spec.hidden else columns.get(target),
        None if spec.weight is None else columns[spec.weight],
    )


def _said(spec: LearningSpec, graph: _Graph, name: str, target: str | None) -> ColumnRole | None:
    """What the definitions make of a column."""
    kind = spec.kinds.get(name)
    written = graph.written.get(name)
    if kind not in (None, "categorical"):
        span = place(spec, "kinds", name)
        way_out = f"use `{'bins' if kind == 'gaussian' else 'categorical'}` for {name_text(name)}"
        if name == target:
            raise ModelError(f"the class {name} must have states, so it cannot be {kind}", span, way_out)
        if spec.shape == "joint":
            raise ModelError(f"a joint distribution cannot hold a {kind} variable", span, way_out)
        if name in spec.bins or name in spec.states or (written and written.discrete):
            raise ModelError(f"{name_text(name)} is given states or bins, so it cannot be {kind}", span)
        if name in graph.parents:
            raise ModelError(f"{name_text(name)} is {kind}, so it cannot have children", span, way_out)
        return kind
    if name in spec.bins or (written and written.edges is not None):
        return "binned"
    if written and not written.discrete:
        return "gaussian"
    return "categorical" if kind or written or name in spec.states or name == target else None


def _depth(said: ColumnRole | None) -> Depth:
    if said == "categorical":
        return "values"
    return "gaps" if said in ("text", "presence") else "kind"


def take_survey(
    backend: Backend, rules: RowRules, depths: Mapping[str, Depth], source: Source, spec: LearningSpec
) -> Survey:
    """Profile the columns, and check that there are rows and that their weights are counts."""
    survey = backend.survey(rules, {**depths, **({rules.weight: "kind"} if rules.weight is not None else {})})
    if not survey.rows + survey.unlabelled:
        raise DataError(f"{source.description} has no rows")
    if rules.weight is None or not survey.rows:
        return survey
    source.check_numbers([rules.weight])
    profile = survey.columns[rules.weight]
    with at(place(spec, "weight", rules.weight)):
        if profile.non_numeric:
            raise kinds.not_numbers(rules.weight, profile)
        if profile.missing:
            raise DataError(f"the weight {rules.weight} is missing in {counted(profile.missing, 'row')}")
        if profile.low < 0:
            raise DataError(f"the weight {rules.weight} holds {spell(profile.low)}: no count is negative")
        if not survey.weight:
            raise DataError(f"the weight {rules.weight} is zero in every row, so there is nothing to count")
    return survey


def list_values(backend: Backend, rules: RowRules, survey: Survey, columns: list[str]) -> Survey:
    """Go back for the values of any of these columns that the first pass did not list."""
    unlisted = [c for c in columns if survey.columns[c].values is None and not survey.columns[c].crowded]
    if not unlisted:
        return survey
    listed = backend.survey(rules, dict.fromkeys(unlisted, "values")).columns
    fuller = {c: replace(profile, words=survey.columns[c].words) for c, profile in listed.items()}
    return replace(survey, columns={**survey.columns, **fuller})


def _reading(
    spec: LearningSpec,
    graph: _Graph,
    name: str,
    said: ColumnRole | None,
    named: bool,
    profile: Profile,
    survey: Survey,
) -> tuple[ColumnRole, str]:
    in_graph = name in graph.members or name == spec.target
    if profile.missing == survey.rows and name not in spec.states and name not in graph.written:
        if not in_graph:
            return "ignored", "it has no values"
        raise DataError(
            f"every cell of the column {name} is missing",
            hint=f"declare its states, as in `{name_text(name)}: a, b`, or write `hidden {name_text(name)}`",
        )
    if said is None:
        guess = kinds.guess(name, profile, survey.weight / survey.rows, strict=spec.shape != "joint")
        unnamed = not named and spec.weight is None
        if guess == "text" and spec.shape == "classifier" and name not in graph.parents:
            return "text", ""
        if guess == "text" and unnamed and survey.rows >= 10:
            return "ignored", "free text"
        if unnamed and (why := kinds.identifier(profile, survey.rows + survey.unlabelled)):
            return "ignored", why
        if guess != "number" or spec.shape == "joint":
            return "categorical", ""
        said = "gaussian" if spec.shape == "classifier" and name not in graph.parents else "binned"
    if said == "gaussian":
        if profile.non_numeric:
            with at(place(spec, "kinds", name)):
                raise kinds.not_numbers(name, profile)
        if profile.low == profile.high and not in_graph:
            return "ignored", "it is constant"
    return said, "the class" if name == spec.target else ""
