"""Which columns a model uses, and as what: chosen afresh for `fit`, or kept for `update`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bayesmagic.common.names import Lookup, name_text
from bayesmagic.common.wording import listing
from bayesmagic.data import identifiers, kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.profile import Profile, Survey
from bayesmagic.data.schema import RowRules, reads_numbers
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.learning.columns.amounts import with_amounts
from bayesmagic.learning.columns.dates import asked_parts, with_date_states
from bayesmagic.learning.columns.guesses import ColumnGuesser, why_no_class
from bayesmagic.learning.columns.matching import amounts_of, match_columns, match_variables
from bayesmagic.learning.columns.survey import (
    depths_for,
    list_values,
    mostly_one_value,
    row_rules,
    take_survey,
)
from bayesmagic.learning.discretize import DEFAULT_BINS
from bayesmagic.learning.spec import no_column, place, respell, written_variables
from bayesmagic.model.cpd.canonical import LogicalCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.dates import DatePart
from bayesmagic.model.network import class_among
from bayesmagic.model.provenance import Bins, ColumnReport, ColumnRole, DataReport, LearningSpec
from bayesmagic.model.reasons import Reason
from bayesmagic.model.variables import Variable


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
    dates: Mapping[str, str]  # for each part of a date, that date's column

    @staticmethod
    def of(spec: LearningSpec, dates: Mapping[str, str]) -> _Mentions:
        written = written_variables(spec)
        in_graph = set(written).union(*spec.arcs)
        if spec.target is not None:
            in_graph.add(spec.target)
        settings = (spec.keep, spec.kinds, spec.bins, spec.states, spec.variables, spec.smoothing_of)
        parents = {parent for parent, _ in spec.arcs}
        return _Mentions(in_graph, in_graph.union(*settings, dates), parents, written, dates)


def keep_roles(
    spec: LearningSpec,
    asked: LearningSpec,
    variables: Sequence[Variable],
    earlier: DataReport,
    source: Source,
    backend: Backend,
) -> ColumnRoles:
    """The roles of an `earlier` table, for more rows. `asked` names any weight column of the new table."""
    reports = {report.name: report for report in earlier.columns}
    observed = {report.name: report.kind for report in earlier.columns if report.is_variable}
    weight = asked.weight
    matched, parts = match_variables(variables, [*reports] if weight is None else [*reports, weight], source)
    if weight is not None and weight not in matched:
        span = place(asked, "weight", weight)
        if span or not asked.weight_optional:
            raise no_column(weight, source.names, span)
        weight = None
    for name in observed:
        if name not in matched:
            raise no_column(name, source.names)

    columns = {name: column for name, column in matched.items() if name == weight or name in observed}
    rules = row_rules(replace(spec, weight=weight), matched, spec.target, parts)
    rules = replace(rules, amounts=amounts_of(variables, columns))
    roles = {columns[name]: kind for name, kind in observed.items()}
    rules, survey = with_date_states(asked, rules, take_survey(asked, source, backend, rules, roles))
    # Plain numbers may go on as `(52.50)` or `$4.50`. Any other unit could change their scale.
    numeric = {
        columns[one.name]: roles[columns[one.name]]
        for one in variables
        if one.name in observed and reads_numbers(one)
    }
    with_units, resurveyed = with_amounts(backend, rules, survey, depths_for(numeric), guessed=())
    if all(one.is_money or not one.unit for c, one in with_units.amounts.items() if c not in rules.amounts):
        rules, survey = with_units, resurveyed
    notes, known = [], set(matched.values())
    if extra := [column for column in source.names if column not in known]:
        notes.append(f"Not in the model, and so not read from {source.description}: {listing(extra)}.")
    spec = replace(spec, weight=weight or spec.weight)
    return ColumnRoles(spec, columns, reports, rules, survey, tuple(notes))


def choose_roles(spec: LearningSpec, source: Source, backend: Backend) -> ColumnRoles:
    """A column has the role that the spec gives it. Any other's is guessed from its name and its values."""
    parts = asked_parts(spec, source)
    columns = _model_names(spec, source, parts)
    lookup = Lookup(columns)
    unobserved = [name for name in (*spec.hidden, *spec.written) if lookup.get(name) is None]
    spec = respell(spec, [*columns, *dict.fromkeys(unobserved)])
    names = {column: name for name, column in columns.items()}
    dates = {names[column]: names[part.column] for column, part in parts.items()}
    mentions = _Mentions.of(spec, dates)
    left_out = _left_out(spec, mentions, columns)
    spec = _with_declarations(spec, source, {n: c for n, c in columns.items() if n not in left_out})

    notes: list[str] = []
    while True:  # until the class is a column that can be one
        used = [name for name in columns if name not in left_out]
        if not used:
            raise DataError(f"no column of {source.description} is left to learn from")
        target = _class_column(spec, [name for name in used if name not in dates])
        rules = row_rules(spec, columns, target, parts)
        stated = {name: _stated_role(spec, mentions, name, target) for name in used}
        survey = take_survey(spec, source, backend, rules, {columns[name]: stated[name] for name in used})
        if target is None or target in mentions.anywhere or target not in columns or len(used) == 1:
            break
        reason = why_no_class(target, survey.columns[columns[target]])
        if reason is None:
            break
        if reason.code == "free_text":
            spec = replace(spec, kinds={**spec.kinds, target: "text"})
        else:
            left_out[target] = ColumnReport(target, "ignored", reason)
        notes.append(f"The last column, {target}, is not taken as the class: it is {reason}.")
    if not survey.rows:
        raise DataError(f"no row has a class: every cell of {target} is missing", place(spec, "target"))

    spec = replace(spec, target=target)
    rules, survey = _looked_into(spec, columns, stated, backend, *with_date_states(spec, rules, survey))
    features = sum(name != target for name in used)
    guesser = ColumnGuesser(spec, survey, mentions.anywhere, mentions.parents, features)
    reports = {
        name: left_out.get(name) or _role(guesser, mentions, name, stated[name], survey.columns[column])
        for name, column in columns.items()
    }
    reports |= {name: replace(reports[name], part_of=date) for name, date in dates.items()}
    notes += _offer_of_dates(reports.values())
    roles = ColumnRoles(spec, columns, reports, rules, survey, tuple(notes))
    return _with_guessed_bins(roles, [name for name in used if stated[name] is None], backend)


def _looked_into(
    spec: LearningSpec,
    columns: Mapping[str, str],
    stated: Mapping[str, ColumnRole | None],
    backend: Backend,
    rules: RowRules,
    survey: Survey,
) -> tuple[RowRules, Survey]:
    """Go back for what the first pass left open: amounts, and the values that a guess must count."""
    guessed = {
        name: columns[name]
        for name, role in stated.items()
        if role is None and survey.columns[columns[name]].categories is None
    }
    numeric = {
        columns[name]: role
        for name, role in stated.items()
        if name in guessed
        or role in ("gaussian", "binned")
        or Variable(name, spec.states.get(name, ())).numbers
    }
    rules, survey = with_amounts(backend, rules, survey, depths_for(numeric), set(guessed.values()))
    unlisted = (
        column
        for name, column in guessed.items()
        if (profile := survey.columns[column]).non_numeric
        or identifiers.needs_values(name, profile)
        or kinds.may_be_compact_dates(profile)
    )
    return rules, list_values(backend, rules, survey, unlisted)


def _with_guessed_bins(roles: ColumnRoles, guessed: Collection[str], backend: Backend) -> ColumnRoles:
    """Give a rule to the columns of `bins *`, and to the numbers that are mostly one value.

    No normal density fits those: a class that holds only that value would win every row that does.
    """
    spec, reports, bins = roles.spec, dict(roles.reports), dict(roles.spec.bins)
    if isinstance(spec.every_column, Bins):
        bins |= {name: spec.every_column for name in guessed if reports[name].kind == "binned"}
    elif spec.every_column is None and not spec.tune:  # tuning cuts each number for itself
        gaussian = {roles.columns[name]: name for name in guessed if reports[name].kind == "gaussian"}
        lopsided = mostly_one_value(backend, roles.rules, roles.survey, gaussian)
        for name in (name for column, name in gaussian.items() if column in lopsided):
            reports[name] = ColumnReport(name, "binned", Reason("mostly_one_value"))
            bins[name] = DEFAULT_BINS if roles.rules.label is None else Bins()
    return replace(roles, spec=replace(spec, bins=bins), reports=reports)


def _offer_of_dates(reports: Iterable[ColumnReport]) -> list[str]:
    dates = [name_text(report.name) for report in reports if report.reason == Reason("date")]
    return [f"To use a date, name its parts: `date {name} as month, weekday`." for name in dates[:1]]


def _model_names(spec: LearningSpec, source: Source, parts: Mapping[str, DatePart]) -> dict[str, str]:
    """Each column and then its parts, under the spelling of the graph if that names it."""
    header = [
        name
        for column in source.names
        for name in (column, *(its for its, part in parts.items() if part.column == column))
    ]
    typed = match_columns([*spec.variables, *spec.written], header)
    names = {column: name for name, column in reversed(typed.items())}  # the first spelling wins
    return {names.get(column, column): column for column in header}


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
    for part, date in mentions.dates.items():
        if date in mentions.in_graph or date in spec.kinds or date in spec.bins:
            raise ModelError(
                f"{name_text(date)} is read as its parts, so it is no variable itself",
                place(spec, "dates", date),
                f"name a part, such as {name_text(part)}",
            )
        reasons[date] = Reason("date_parts")
    ignored = (*spec.ignore, *(part for part, date in mentions.dates.items() if date in spec.ignore))
    reasons |= dict.fromkeys(ignored, Reason("asked"))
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
    A logical or computed variable says nothing of the class.
    """
    if spec.shape != "classifier" or spec.target is not None:
        return spec.target
    parents = {
        name: [parent.name for parent in written.parents]
        for name, written in spec.written.items()
        if not isinstance(written.cpd, LogicalCPD | ComputedCPD)
    }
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
    if name in mentions.dates:
        if name in spec.bins or kind not in (None, "categorical"):
            span = place(spec, "bins" if name in spec.bins else "kinds", name)
            raise ModelError(
                f"{name_text(name)} is a part of a date, and has its own states", span, "remove this"
            )
        return "categorical"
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
    guesser: ColumnGuesser, mentions: _Mentions, name: str, stated: ColumnRole | None, profile: Profile
) -> ColumnReport:
    """The stated or guessed role, unless the column's values leave nothing to learn."""
    spec, survey = guesser.spec, guesser.survey
    in_graph = name in mentions.in_graph or name == spec.target
    if profile.missing == survey.rows and name not in spec.states and name not in mentions.written:
        if not in_graph:
            return ColumnReport(name, "ignored", Reason("no_values"))
        raise DataError(
            f"every cell of the column {name} is missing",
            hint=f"declare its states, as in `{name_text(name)}: a, b`, or write `hidden {name_text(name)}`",
        )
    if stated is None:
        report = guesser.role(name, profile)
    else:
        report = ColumnReport(name, stated, Reason("class") if name == spec.target else None)
    if report.kind == "gaussian":
        if profile.non_numeric:
            with at(place(spec, "kinds", name)):
                raise kinds.not_numbers(name, profile)
        if profile.low == profile.high and not in_graph:
            return ColumnReport(name, "ignored", Reason("constant"))
    return report
