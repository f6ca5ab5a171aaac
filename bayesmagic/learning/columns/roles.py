"""Which columns a model uses, and as what: chosen afresh for `fit`, or kept for `update`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from bayesmagic.common.names import Lookup, name_text
from bayesmagic.common.wording import listing
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.profile import Profile, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.learning.columns.matching import match_columns
from bayesmagic.learning.columns.survey import list_values, row_rules, take_survey
from bayesmagic.learning.spec import no_column, place, respell, written_variables
from bayesmagic.model.network import class_among
from bayesmagic.model.provenance import ColumnReport, ColumnRole, DataReport, LearningSpec
from bayesmagic.model.reasons import Reason
from bayesmagic.model.variables import Variable

_FEW_ROWS = 10  # below this, a column of different values is no sign of an identifier or of free text


@dataclass(frozen=True)
class ColumnRoles:
    """Columns go by the names that the model gives them."""

    spec: LearningSpec  # respelled, with the class and the file's own declarations filled in
    columns: Mapping[str, str]  # the table's own name for each
    reports: Mapping[str, ColumnReport]  # each one's role and its reason, in the table's order
    rules: RowRules
    survey: Survey
    notes: tuple[str, ...] = ()

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Of the columns that are variables."""
        observed = (name for name, report in self.reports.items() if report.is_variable)
        return {name: self.survey.columns[self.columns[name]] for name in observed}


@dataclass(frozen=True)
class _Mentions:
    """What a spec says of each name, gathered once."""

    in_graph: set[str]  # in an arc or a written table, or as the class
    anywhere: set[str]
    parents: set[str]
    written: dict[str, Variable]

    @staticmethod
    def of(spec: LearningSpec) -> _Mentions:
        written = written_variables(spec)
        in_graph = set(written).union(*spec.arcs)
        if spec.target is not None:
            in_graph.add(spec.target)
        settings = (spec.keep, spec.kinds, spec.bins, spec.states, spec.variables, spec.smoothing_of)
        return _Mentions(in_graph, in_graph.union(*settings), {parent for parent, _ in spec.arcs}, written)


def keep_roles(
    spec: LearningSpec, asked: LearningSpec, earlier: DataReport, source: Source, backend: Backend
) -> ColumnRoles:
    """The roles of an `earlier` table, for more rows. `asked` names any weight column of the new table."""
    reports = {report.name: report for report in earlier.columns}
    observed = [report.name for report in earlier.columns if report.is_variable]
    weight = asked.weight
    matched = match_columns([*reports] if weight is None else [*reports, weight], source)
    if weight is not None and weight not in matched:
        span = place(asked, "weight", weight)
        if span or not asked.weight_optional:
            raise no_column(weight, source.names, span)
        weight = None
    for name in observed:
        if name not in matched:
            raise no_column(name, source.names)

    columns = {
        name: column for name, column in matched.items() if name == weight or reports[name].is_variable
    }
    rules = row_rules(replace(spec, weight=weight), columns, spec.target)
    survey = take_survey(asked, source, backend, rules, {columns[n]: reports[n].kind for n in observed})
    notes, known = [], set(matched.values())
    if extra := [column for column in source.names if column not in known]:
        notes.append(f"Not in the model, and so not read from {source.description}: {listing(extra)}.")
    spec = replace(spec, weight=weight or spec.weight)
    return ColumnRoles(spec, columns, reports, rules, survey, tuple(notes))


def choose_roles(spec: LearningSpec, source: Source, backend: Backend) -> ColumnRoles:
    """A column has the role that the spec gives it. Any other's is guessed from its values."""
    columns = _model_names(spec, source)
    lookup = Lookup(columns)
    unobserved = [name for name in (*spec.hidden, *spec.written) if lookup.get(name) is None]
    spec = respell(spec, [*columns, *dict.fromkeys(unobserved)])
    mentions = _Mentions.of(spec)
    left_out = _left_out(spec, mentions, columns)
    spec = _with_declarations(spec, source, {n: c for n, c in columns.items() if n not in left_out})

    notes: list[str] = []
    while True:  # until the class is a column that can be one
        used = [name for name in columns if name not in left_out]
        if not used:
            raise DataError(f"no column of {source.description} is left to learn from")
        target = _class_column(spec, used)
        rules = row_rules(spec, columns, target)
        stated = {name: _stated_role(spec, mentions, name, target) for name in used}
        survey = take_survey(spec, source, backend, rules, {columns[name]: stated[name] for name in used})
        if target is None or target in mentions.anywhere or target not in columns or len(used) == 1:
            break
        profile = survey.columns[columns[target]]
        can_judge = rules.weight is None and survey.rows >= _FEW_ROWS
        if not profile.cells:
            left_out[target] = ColumnReport(target, "ignored", Reason("empty"))
        elif can_judge and not profile.numeric and kinds.guess("", profile) == "text":
            spec = replace(spec, kinds={**spec.kinds, target: "text"})
        elif can_judge and (reason := kinds.identifier(profile, survey.rows)):
            left_out[target] = ColumnReport(target, "ignored", reason)
        else:
            break
        why = left_out[target].reason if target in left_out else "text"
        notes.append(f"The last column, {target}, is not taken as the class: it is {why}.")
    if not survey.rows:
        raise DataError(f"no row has a class: every cell of {target} is missing", place(spec, "target"))

    spec = replace(spec, target=target)
    profiles = {name: survey.columns[columns[name]] for name in used}
    counters = [n for n in used if n not in mentions.anywhere and kinds.may_count_rows(profiles[n])]
    mixed = [n for n in used if stated[n] is None and profiles[n].non_numeric]
    survey = list_values(backend, rules, survey, [columns[name] for name in (*counters, *mixed)])
    reports = {
        name: left_out.get(name) or _role(spec, mentions, name, stated[name], survey.columns[column], survey)
        for name, column in columns.items()
    }
    return ColumnRoles(spec, columns, reports, rules, survey, tuple(notes))


def _model_names(spec: LearningSpec, source: Source) -> dict[str, str]:
    """Each column, under the spelling of the graph if that names it."""
    typed = match_columns([*spec.variables, *spec.written], source)
    names = {column: name for name, column in reversed(typed.items())}  # the first spelling wins
    return {names.get(column, column): column for column in source.names}


def _left_out(spec: LearningSpec, mentions: _Mentions, columns: Mapping[str, str]) -> dict[str, ColumnReport]:
    """The columns that the spec alone rules out as variables."""
    for name in mentions.in_graph.intersection([*spec.ignore, spec.weight or ""]):
        field = "weight" if name == spec.weight else "ignore"
        raise ModelError(
            f"{name_text(name)} is a variable of the model, so `{field}` cannot name it",
            place(spec, field, name),
        )
    reasons: dict[str, Reason] = {}
    if spec.keep:
        kept = mentions.anywhere.union(*spec.forbid)
        reasons = {name: Reason("not_kept") for name in columns if name not in kept}
    elif spec.shape == "network" and spec.search is None and (spec.variables or mentions.in_graph):
        reasons = {name: Reason("not_in_graph") for name in columns if name not in mentions.anywhere}
    reasons |= {name: Reason("hidden") for name in spec.hidden if name in columns}
    reasons |= dict.fromkeys(spec.ignore, Reason("asked"))
    reports = {name: ColumnReport(name, "ignored", reason) for name, reason in reasons.items()}
    if spec.weight is not None:
        reports[spec.weight] = ColumnReport(spec.weight, "weight")
    return reports


def _with_declarations(spec: LearningSpec, source: Source, columns: Mapping[str, str]) -> LearningSpec:
    """Add what the file declares, for the columns that the cell says nothing of."""
    spoken = {*spec.states, *spec.bins, *written_variables(spec)}
    free = {name: column for name, column in columns.items() if name not in spoken}
    states = {
        name: source.states[column]
        for name, column in free.items()
        if column in source.states and spec.kinds.get(name, "categorical") == "categorical"
    }
    declared_kinds = {
        name: source.kinds[column]
        for name, column in free.items()
        if column in source.kinds
        and name != spec.target
        and (spec.shape == "classifier" or source.kinds[column] == "categorical")
    }
    return replace(spec, states={**states, **spec.states}, kinds={**declared_kinds, **spec.kinds})


def _class_column(spec: LearningSpec, used: list[str]) -> str | None:
    """A classifier's class: as named, or as its written tables imply.

    Failing that it is the first written parent, the first hidden variable, or the last column of states.
    """
    if spec.shape != "classifier" or spec.target is not None:
        return spec.target
    parents = {name: [parent.name for parent in written.parents] for name, written in spec.written.items()}
    if implied := class_among(parents):
        return implied
    if candidates := [*(its_parents[0] for its_parents in parents.values() if its_parents), *spec.hidden]:
        return candidates[0]
    with_states = [name for name in used if spec.kinds.get(name, "categorical") == "categorical"]
    if not with_states:
        raise DataError("no column can be the class", hint="name a column of states with `class`")
    return with_states[-1]


def _stated_role(spec: LearningSpec, mentions: _Mentions, name: str, target: str | None) -> ColumnRole | None:
    """The role that the spec gives a column, if any."""
    kind, written = spec.kinds.get(name), mentions.written.get(name)
    if kind is not None and kind != "categorical":
        span = place(spec, "kinds", name)
        way_out = f"use `{'bins' if kind == 'gaussian' else 'categorical'}` for {name_text(name)}"
        if name == target:
            raise ModelError(f"the class {name} must have states, so it cannot be {kind}", span, way_out)
        if spec.shape == "joint":
            raise ModelError(f"a joint distribution cannot hold a {kind} variable", span, way_out)
        if name in spec.bins or name in spec.states or (written and written.discrete):
            raise ModelError(f"{name_text(name)} is given states or bins, so it cannot be {kind}", span)
        if name in mentions.parents:
            raise ModelError(f"{name_text(name)} is {kind}, so it cannot have children", span, way_out)
        return kind
    if name in spec.bins or (written and written.edges is not None):
        return "binned"
    if written and written.domain == "continuous":
        return "gaussian"
    if kind or written or name in spec.states or name == target:
        return "categorical"
    return None


def _role(
    spec: LearningSpec,
    mentions: _Mentions,
    name: str,
    stated: ColumnRole | None,
    profile: Profile,
    survey: Survey,
) -> ColumnReport:
    """The stated or guessed role, unless the column's values leave nothing to learn."""
    in_graph = name in mentions.in_graph or name == spec.target
    if profile.missing == survey.rows and name not in spec.states and name not in mentions.written:
        if not in_graph:
            return ColumnReport(name, "ignored", Reason("no_values"))
        raise DataError(
            f"every cell of the column {name} is missing",
            hint=f"declare its states, as in `{name_text(name)}: a, b`, or write `hidden {name_text(name)}`",
        )
    if stated is None:
        report = _guessed_role(spec, mentions, name, profile, survey)
    else:
        report = ColumnReport(name, stated, Reason("class") if name == spec.target else None)
    if report.kind == "gaussian":
        if profile.non_numeric:
            with at(place(spec, "kinds", name)):
                raise kinds.not_numbers(name, profile)
        if profile.low == profile.high and not in_graph:
            return ColumnReport(name, "ignored", Reason("constant"))
    return report


def _guessed_role(
    spec: LearningSpec, mentions: _Mentions, name: str, profile: Profile, survey: Survey
) -> ColumnReport:
    guess = kinds.guess(name, profile, survey.weight / survey.rows, strict=spec.shape != "joint")
    can_be_leaf = spec.shape == "classifier" and name not in mentions.parents
    if guess == "text" and can_be_leaf:
        return ColumnReport(name, "text")
    if name not in mentions.anywhere and spec.weight is None:
        if guess == "text" and survey.rows >= _FEW_ROWS:
            return ColumnReport(name, "ignored", Reason("free_text"))
        if reason := kinds.identifier(profile, survey.rows + survey.unlabelled):
            return ColumnReport(name, "ignored", reason)
    if guess != "number" or spec.shape == "joint":
        return ColumnReport(name, "categorical")
    return ColumnReport(name, "gaussian" if can_be_leaf else "binned")
