"""Settle, once, what each variable is: its kind, its states and its bins."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from bayesmagic.common.config import MAX_STATES, MAX_VARIABLES, check_count
from bayesmagic.common.names import name_text, spell, state_text
from bayesmagic.common.wording import counted, listing, nearest
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.histogram import Ranges
from bayesmagic.data.profile import Profile, Survey
from bayesmagic.data.schema import SPACES, DataSchema
from bayesmagic.data.source import Source
from bayesmagic.data.states import learned_states, lookalikes, merged_spellings
from bayesmagic.errors import DataError, LimitError, ModelError, Span, at
from bayesmagic.learning.bins import DEFAULT_BINS, learn_edges
from bayesmagic.learning.choosing import Choice, choose, list_values
from bayesmagic.learning.naming import place, written_variables
from bayesmagic.model.provenance import Bins, ColumnReport, DataReport, LearningSpec
from bayesmagic.model.variables import Variable


@dataclass(frozen=True)
class Settled:
    spec: LearningSpec  # with every name spelled as the model spells it
    layout: DataSchema
    report: DataReport
    has_missing: frozenset[int]  # the variables that some row lacks


def settle(spec: LearningSpec, source: Source, backend: Backend) -> Settled:
    choice = choose(spec, source, backend)
    spec, columns, readings = choice.spec, choice.columns, choice.readings
    observed = [name for name in columns if readings[name][0] not in ("ignored", "weight")]
    if not observed:
        why = listing([f"{name} ({reason})" for name, (_, reason) in readings.items() if reason])
        raise DataError(f"no column is left to learn from: {why}", hint="name the ones to use with `keep`")
    names = list(dict.fromkeys([*observed, *spec.hidden, *spec.written]))
    check_count(len(names), MAX_VARIABLES, "variables", "choose columns with `keep`")
    if set(names) <= set(spec.variables):
        names = list(filter(set(names).__contains__, spec.variables))

    listed = [columns[name] for name in observed if readings[name][0] == "categorical"]
    survey = list_values(backend, choice.rules, choice.survey, listed)
    profiles = {name: survey.columns[columns[name]] for name in observed}
    written = written_variables(spec)
    layout = DataSchema(
        tuple(_variable(name, choice, written.get(name), profiles.get(name), source) for name in names),
        tuple(columns[name] if name in profiles else None for name in names),
        choice.rules,
        None if spec.target is None else names.index(spec.target),
        frozenset(v for v, name in enumerate(names) if name in profiles and readings[name][0] == "presence"),
    )
    layout = _with_learned_bins(spec, layout, backend, survey)

    variables = dict(zip(names, layout.variables, strict=True))
    reports = []
    for name in columns:
        kind, reason = readings[name]
        if kind == "binned":
            reason = _bins_text(spec, variables[name])
        report = ColumnReport(name, kind, reason)
        reports.append(with_profile(report, variables[name], profiles[name]) if name in profiles else report)
    notes = (*source.notes, *choice.notes, *(note for v in layout.variables for note in lookalikes(v)))
    return Settled(
        spec,
        layout,
        DataReport(
            (source.description,), survey.rows, survey.weight, survey.unlabelled, tuple(reports), notes
        ),
        frozenset(v for v, name in enumerate(names) if name not in profiles or profiles[name].missing),
    )


def spellings_in(name: str, profile: Profile) -> dict[str, int]:
    """How many of the rows used hold each spelling."""
    if profile.values is None:
        raise LimitError(
            f"the column {name} has over {MAX_STATES:,} different values, the limit for one variable",
            hint=f"write `bins {name_text(name)} into 10` or `ignore {name_text(name)}`",
        )
    return {value: rows for value, rows in profile.values.items() if rows}


def with_profile(report: ColumnReport, variable: Variable, profile: Profile) -> ColumnReport:
    """The report with these cells added."""
    report = replace(report, missing=report.missing + profile.missing)
    if report.kind != "categorical":
        return report
    rows = dict(report.spellings)
    for value, count in spellings_in(report.name, profile).items():
        rows[value] = rows.get(value, 0) + count
    return replace(report, merged=merged_spellings(variable, rows), spellings=tuple(sorted(rows.items())))


def _variable(
    name: str, choice: Choice, written: Variable | None, profile: Profile | None, source: Source
) -> Variable:
    spec = choice.spec
    declared = Variable(name, spec.states[name]) if name in spec.states else written
    if profile is None:
        return declared or Variable(name, ("yes", "no"))
    reading = choice.readings[name][0]
    if reading == "gaussian":
        return Variable(name, domain="continuous")
    if reading in ("text", "presence"):
        return Variable(name, domain="text")
    if reading == "binned":
        edges = spec.bins[name].edges if name in spec.bins else written.edges if written else None
        variable = Variable.binned(name, edges or ())
        with at(place(spec, "bins", name)):
            check_bins(variable, profile)
            if declared and (not edges or None in map(variable.spellings.get, declared.states)):
                raise ModelError(
                    f"the bins of {name} are not the states that it is given: {listing(declared.states)}",
                    hint=f"its bins are {listing(variable.states)}" if edges else "fix them with `bins … at`",
                )
        return variable
    rows = spellings_in(name, profile)
    if declared is None:
        return Variable(name, learned_states(name, rows))
    for value in sorted(rows):
        if declared.lookup(value) is None:
            span = _row_of(source, choice.columns[name], value) or place(spec, "states", name)
            raise undeclared(declared, value, rows[value], span)
    return declared


def check_bins(variable: Variable, profile: Profile) -> None:
    """Its cells must be numbers, or the names of its bins."""
    if non_numeric := tuple(stray for stray in profile.non_numeric if variable.lookup(stray) is None):
        raise kinds.not_numbers(variable.name, replace(profile, non_numeric=non_numeric))


def undeclared(variable: Variable, value: str, rows: int, span: Span | None) -> DataError:
    close = nearest(value, variable.states)
    states = f"the states of {variable.name} are {listing([state_text(s) for s in variable.states])}"
    return DataError(
        f"{state_text(value)}, in {counted(rows, 'row')} of the data, is not a state of {variable.name}",
        span,
        f"did you mean {state_text(close)}? ({states})" if close else states,
    )


def _row_of(source: Source, column: str, value: str) -> Span | None:
    """Where a value was typed, in an inline table."""
    if not source.lines or source.frame is None:
        return None
    cells = source.frame.lazy().collect().get_column(column).to_list()
    rows = (line for line, cell in zip(source.lines, cells, strict=True) if str(cell).strip(SPACES) == value)
    return next(rows, None)


def bins_to_learn(spec: LearningSpec, variables: tuple[Variable, ...]) -> dict[int, Bins]:
    written = written_variables(spec)
    rules = {
        v: spec.bins.get(variable.name, DEFAULT_BINS)
        for v, variable in enumerate(variables)
        if variable.edges is not None and variable.name not in written
    }
    return {v: rule for v, rule in rules.items() if not rule.edges}


def with_edges(variables: tuple[Variable, ...], edges: Mapping[int, list[float]]) -> tuple[Variable, ...]:
    return tuple(
        Variable.binned(old.name, edges[v]) if v in edges else old for v, old in enumerate(variables)
    )


def _with_learned_bins(
    spec: LearningSpec, layout: DataSchema, backend: Backend, survey: Survey
) -> DataSchema:
    rules, target = bins_to_learn(spec, layout.variables), layout.target
    columns = {v: layout.columns[v] or "" for v in rules}
    for v, rule in rules.items():
        name = layout.variables[v].name
        with at(place(spec, "bins", name)):
            check_count(rule.count or 0, MAX_STATES, f"bins of {name}", "ask for fewer")
            if rule.count is None and (target is None or v == target or layout.columns[target] is None):
                raise ModelError(
                    f"`bins {name_text(name)} by class` needs another column that is the class",
                    hint="use `bins … into` or `bins … at`",
                )
    first: dict[int, Ranges] = dict.fromkeys(rules)
    if not isinstance(backend, MemoryBackend):
        survey = list_values(backend, layout.rules, survey, [columns[v] for v in rules if not rules[v].count])
        for v in rules:
            profile = survey.columns[columns[v]]
            if profile.values is None and profile.low < profile.high:
                margin = 1e-6 * max(-profile.low, profile.high)  # for a float32 that was read as text
                first[v] = ((profile.low - margin, profile.high + margin),)
    # A binned class is cut before the columns that are cut by it.
    for group in ([v for v in rules if v == target], [v for v in rules if v != target]):
        if group:
            seen = layout if any(rules[v].count is None for v in group) else replace(layout, target=None)
            edges = learn_edges(rules, {v: first[v] for v in group}, partial(backend.histograms, seen))
            layout = replace(layout, variables=with_edges(layout.variables, edges))
    return layout


def _bins_text(spec: LearningSpec, variable: Variable) -> str:
    rule = bins_to_learn(spec, (variable,)).get(0)
    edges = listing([spell(edge) for edge in variable.edges or ()])
    if rule is None:
        return f"cut at {edges}"
    if rule.count is None:
        return f"cut by class at {edges}" if edges else "no cut helps to tell the classes apart"
    return f"cut at its quantiles {edges}" if edges else "left as one bin"
