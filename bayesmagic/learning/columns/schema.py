"""A table's schema: the variable that each column is, with its kind, its states and its bins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bayesmagic.common.config import MAX_STATES, MAX_VARIABLES, check_count
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import listing
from bayesmagic.data.backends import Backend
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.histogram import Ranges
from bayesmagic.data.profile import Profile
from bayesmagic.data.schema import DataSchema
from bayesmagic.data.source import Source
from bayesmagic.data.states import lookalikes, merged_spellings
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.learning.columns.matching import data_schema
from bayesmagic.learning.columns.roles import ColumnRoles, choose_roles, keep_roles
from bayesmagic.learning.columns.survey import list_values
from bayesmagic.learning.columns.variables import grown_variable, new_variable, rows_by_spelling
from bayesmagic.learning.discretize import bins_to_learn, learn_edges, with_edges
from bayesmagic.learning.spec import place, written_variables
from bayesmagic.learning.weights import with_rows
from bayesmagic.model.provenance import Bins, ColumnReport, DataReport, LearningSpec
from bayesmagic.model.reasons import Reason
from bayesmagic.model.variables import Variable

_NO_ROWS = DataReport(sources=(), rows=0, weight=0.0, unlabelled=0, columns=())


@dataclass(frozen=True)
class Schema:
    spec: LearningSpec  # with every name spelled as the model spells it
    data: DataSchema  # all that a backend needs to read the rows
    report: DataReport
    incomplete: frozenset[int]  # the variables that some row lacks
    roles: ColumnRoles  # as they were chosen

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.data.variables


def infer_schema(spec: LearningSpec, source: Source, backend: Backend) -> Schema:
    """For a new model. It reads the table once, and again only for long lists of values and for bins."""
    return _schema_of(choose_roles(spec, source, backend), source, backend)


def with_bins_by_class(schema: Schema, names: Sequence[str], source: Source, backend: Backend) -> Schema:
    """With these Gaussian features, which proved far from normal, cut into bins."""
    spec = replace(schema.spec, bins={**schema.spec.bins, **dict.fromkeys(names, Bins())})
    binned = {name: ColumnReport(name, "binned", Reason("far_from_normal")) for name in names}
    roles = replace(schema.roles, spec=spec, reports={**schema.roles.reports, **binned})
    return _schema_of(roles, source, backend)


def _schema_of(roles: ColumnRoles, source: Source, backend: Backend) -> Schema:
    spec, names = roles.spec, _variable_names(roles)
    categorical = [
        roles.columns[name] for name in roles.profiles if roles.reports[name].kind == "categorical"
    ]
    roles = replace(roles, survey=list_values(backend, roles.rules, roles.survey, categorical))
    written = written_variables(spec)
    variables = tuple(new_variable(name, roles, written.get(name), source) for name in names)
    counted = with_rows(_NO_ROWS, roles.survey, roles.rules, backend)
    variables = _with_learned_bins(roles, variables, backend, counted.unit(spec))

    reports, rules = dict(roles.reports), bins_to_learn(spec, variables)
    for v, variable in enumerate(variables):
        if variable.name in roles.profiles and variable.edges is not None:
            report = reports[variable.name]
            reports[variable.name] = replace(
                report, reason=_bins_reason(report, rules.get(v), variable.edges)
            )
    notes = [*roles.notes, *(note for variable in variables for note in lookalikes(variable))]
    notes += _note_of_amounts(variables)
    # A type's categories are declared states: they stay in every fold, and come first after `update`.
    states = {
        one.name: one.states
        for one in variables
        if one.name in roles.profiles and _has_categories(roles, one)
    }
    spec = replace(spec, states={**states, **spec.states})
    return _schema(replace(roles, spec=spec, reports=reports), variables, counted, source, notes)


def _has_categories(roles: ColumnRoles, variable: Variable) -> bool:
    is_categorical = roles.reports[variable.name].kind == "categorical"
    return is_categorical and roles.profiles[variable.name].categories is not None


def _note_of_amounts(variables: Sequence[Variable]) -> list[str]:
    with_units = [
        f"{one.name} (in {one.amounts.unit})" if one.amounts.unit else one.name
        for one in variables
        if one.amounts
    ]
    return [f"Read as numbers: {listing(with_units)}."] if with_units else []


def extend_schema(
    spec: LearningSpec,
    asked: LearningSpec,
    variables: Sequence[Variable],
    earlier: DataReport,
    source: Source,
    backend: Backend,
) -> Schema:
    """For more rows of a learned model's variables. Kinds and bins stay, and new states join.

    `spec` is the model's, and `asked` says how the new table is weighted.
    """
    roles = keep_roles(spec, asked, variables, earlier, source, backend)
    written, states = written_variables(spec), dict(spec.states)
    grown, notes = [], []
    for old in variables:
        new = grown_variable(old, roles, old.name in written)
        grown.append(new)
        if old.name in roles.profiles and old.discrete and old.edges is None:
            if added := [state_text(state) for state in new.states if old.lookup(state) is None]:
                notes.append(f"New states of {old.name}: {listing(added)}.")
            notes += lookalikes(new)
            if old.name in states:
                states[old.name] = new.states
    roles = replace(roles, spec=replace(roles.spec, states=states))
    counted = with_rows(earlier, roles.survey, roles.rules, backend)
    return _schema(roles, tuple(grown), counted, source, [*notes, *roles.notes])


def _schema(
    roles: ColumnRoles,
    variables: tuple[Variable, ...],
    earlier: DataReport,
    source: Source,
    notes: Iterable[str],
) -> Schema:
    """Its report is the `earlier` one, which counts this table's rows already, with their cells added."""
    profiles = roles.profiles
    by_name = {variable.name: variable for variable in variables}
    styles = {**source.number_styles, **dict(earlier.number_styles)}
    for column, amounts in roles.rules.amounts.items():
        styles[column] = "comma_amounts" if amounts.decimal == "," else "english"
    report = replace(
        earlier,
        sources=(*earlier.sources, source.description),
        number_styles=tuple(styles.items()),
        columns=tuple(
            _with_cells(column, by_name[name], profiles[name]) if name in profiles else column
            for name, column in roles.reports.items()
        ),
        notes=tuple(dict.fromkeys([*earlier.notes, *source.notes, *notes])),
    )
    incomplete = (v for v, name in enumerate(by_name) if name not in profiles or profiles[name].missing)
    return Schema(roles.spec, _data_schema(roles, variables), report, frozenset(incomplete), roles)


def _data_schema(roles: ColumnRoles, variables: Sequence[Variable]) -> DataSchema:
    columns = {name: roles.columns[name] for name in roles.profiles}
    kinds = {name: roles.reports[name].kind for name in columns}
    return data_schema(variables, columns, roles.rules, roles.spec.target, kinds)


def _with_cells(report: ColumnReport, variable: Variable, profile: Profile) -> ColumnReport:
    """The column's report, with the profiled cells added."""
    gaps = tuple(sorted(profile.gaps.union(report.gaps)))
    missing, extent = report.missing + profile.missing, report.extent
    if report.kind == "gaussian" and profile.numeric:
        ends = (profile.low, profile.high, *(extent or ()))
        extent = float(min(ends)), float(max(ends))
    report = replace(report, missing=missing, gaps=gaps, extent=extent)
    if report.kind != "categorical":
        return report
    rows = Counter(dict(report.spellings))
    rows.update(rows_by_spelling(report.name, profile))
    return replace(report, merged=merged_spellings(variable, rows), spellings=tuple(sorted(rows.items())))


def _variable_names(roles: ColumnRoles) -> list[str]:
    """In the graph's order if it names them all. Otherwise in the table's, and then the unobserved."""
    spec = roles.spec
    if not roles.profiles:
        why = listing([f"{name} ({its.reason})" for name, its in roles.reports.items() if its.reason])
        raise DataError(f"no column is left to learn from: {why}", hint="name the ones to use with `keep`")
    names = dict.fromkeys([*roles.profiles, *spec.hidden, *spec.written])
    check_count(len(names), MAX_VARIABLES, "variables", "choose columns with `keep`")
    if set(names) <= set(spec.variables):
        return [name for name in spec.variables if name in names]
    return list(names)


def _with_learned_bins(
    roles: ColumnRoles, variables: tuple[Variable, ...], backend: Backend, unit: float
) -> tuple[Variable, ...]:
    rules, schema = bins_to_learn(roles.spec, variables), _data_schema(roles, variables)
    target = schema.target
    for v, rule in rules.items():
        name = variables[v].name
        with at(place(roles.spec, "bins", name)):
            check_count(rule.count or 0, MAX_STATES, f"bins of {name}", "ask for fewer")
            if rule.count is None and (target is None or v == target or schema.columns[target] is None):
                raise ModelError(
                    f"`bins {name_text(name)} by class` needs another column that is the class",
                    hint="use `bins … into` or `bins … at`",
                )

    ranges: dict[int, Ranges] = dict.fromkeys(rules)
    if not isinstance(backend, MemoryBackend):  # where bringing back every value could cost too much
        columns = {v: roles.columns[variables[v].name] for v in rules}
        by_class = [columns[v] for v, rule in rules.items() if rule.count is None]
        survey = list_values(backend, roles.rules, roles.survey, by_class)
        ranges = {v: _first_range(survey.columns[column]) for v, column in columns.items()}

    # A binned class is cut before the columns that are cut by it.
    for group in ([v for v in rules if v == target], [v for v in rules if v != target]):
        if group:
            needs_class = any(rules[v].count is None for v in group)
            read_as = schema if needs_class else replace(schema, target=None)
            edges = learn_edges(
                rules, {v: ranges[v] for v in group}, partial(backend.histograms, read_as), unit
            )
            schema = replace(schema, variables=with_edges(schema.variables, edges))
    return schema.variables


def _first_range(profile: Profile) -> Ranges:
    """What a column's first histogram spans, if it has too many values for a bin each."""
    if profile.values is not None or profile.low >= profile.high:
        return None
    margin = 1e-6 * max(-profile.low, profile.high)  # for a float32 that was read as text
    return ((profile.low - margin, profile.high + margin),)


def _bins_reason(report: ColumnReport, rule: Bins | None, edges: tuple[float, ...]) -> Reason:
    """`rule` is how the edges were learned, if they were."""
    if edges and report.reason and report.reason.code in ("mostly_one_value", "far_from_normal"):
        return Reason(report.reason.code, edges)
    if rule is None:
        return Reason("given_edges", edges)
    if rule.count is None:
        return Reason("class_edges" if edges else "no_class_edges", edges)
    return Reason("quantile_edges" if edges else "one_bin", edges)
