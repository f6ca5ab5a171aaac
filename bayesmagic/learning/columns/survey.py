"""The first pass over a table, which profiles its columns before any variable exists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bayesmagic.common.names import spell
from bayesmagic.common.wording import counted
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.majority import is_over_half
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, at
from bayesmagic.learning.spec import place, written_variables
from bayesmagic.learning.weights import rows_per_row
from bayesmagic.model.dates import DatePart
from bayesmagic.model.provenance import ColumnRole, LearningSpec

_DEPTHS: Mapping[ColumnRole | None, Depth] = {
    None: "kind",
    "categorical": "values",
    "gaussian": "numbers",
    "binned": "numbers",
    "text": "gaps",
    "presence": "gaps",
    "pairs": "gaps",
}
_FEWEST_FOR_MAJORITY = 20  # rows; in fewer, a repeated value is no sign that a number is not Gaussian


def depths_for(roles: Mapping[str, ColumnRole | None]) -> dict[str, Depth]:
    """How closely to look at each column. None is a role that is still open."""
    return {column: _DEPTHS[role] for column, role in roles.items()}


def row_rules(
    spec: LearningSpec, columns: Mapping[str, str], target: str | None, date_parts: Mapping[str, DatePart]
) -> RowRules:
    """`columns` holds the table's own name for each of the model's."""
    written = {name: variable.states for name, variable in written_variables(spec).items()}
    declared = {**written, **spec.states}
    return RowRules(
        missing=spec.missing,
        missing_in={columns[name]: words for name, words in spec.missing_in.items() if name in columns},
        declared={columns[name]: states for name, states in declared.items() if name in columns},
        date_parts=date_parts,
        label=None if target is None or target in spec.hidden else columns.get(target),
        weight=None if spec.weight is None else columns[spec.weight],
    )


def take_survey(
    spec: LearningSpec,
    source: Source,
    backend: Backend,
    rules: RowRules,
    roles: Mapping[str, ColumnRole | None],
) -> Survey:
    """Profile each column as deeply as its role needs. Check that there are rows, and their weights."""
    depths = depths_for(roles)
    survey = backend.survey(rules, depths if rules.weight is None else {**depths, rules.weight: "numbers"})
    if not survey.rows + survey.unlabelled:
        raise DataError(f"{source.description} has no rows")
    if rules.weight is not None and survey.rows:
        source.check_numbers([rules.weight])
        with at(place(spec, "weight", rules.weight)):
            _check_weights(rules.weight, survey)
    source.check_numbers(column for column, depth in depths.items() if depth in ("kind", "numbers"))
    return survey


def _check_weights(column: str, survey: Survey) -> None:
    profile = survey.columns[column]
    if profile.non_numeric:
        raise kinds.not_numbers(column, profile)
    if profile.missing:
        raise DataError(f"the weight {column} is missing in {counted(profile.missing, 'row')}")
    if profile.low < 0:
        raise DataError(f"the weight {column} holds {spell(profile.low)}: no count is negative")
    if not survey.weight:
        raise DataError(f"the weight {column} is zero in every row, so there is nothing to count")


def list_values(backend: Backend, rules: RowRules, survey: Survey, columns: Iterable[str]) -> Survey:
    """Go back for the values of any of these columns that the first pass did not list."""
    unlisted = [c for c in columns if survey.columns[c].values is None and not survey.columns[c].crowded]
    if not unlisted:
        return survey
    listed = backend.survey(rules, dict.fromkeys(unlisted, "values")).columns
    fuller = {
        c: replace(survey.columns[c], values=its.values, crowded=its.crowded) for c, its in listed.items()
    }
    return replace(survey, columns={**survey.columns, **fuller})


def mostly_one_value(backend: Backend, rules: RowRules, survey: Survey, columns: Iterable[str]) -> set[str]:
    """Those of these numeric columns in which one number has over half of the weight."""
    row_weight = max(rows_per_row(survey, rules.weight), 1.0)
    profiles = {column: survey.columns[column] for column in columns}
    votes = {
        column: profile.majority
        for column, profile in profiles.items()
        if profile.majority.lead > 0 and profile.cells * row_weight >= _FEWEST_FOR_MAJORITY
    }
    held = {column: vote.held for column, vote in votes.items()}
    # The parts of a table may leave it open. Taking that number for a gap then shows what the others weigh.
    if unsure := [column for column in votes if not is_over_half(held[column], profiles[column].weight)]:
        gaps = {c: (*rules.missing_in.get(c, ()), spell(votes[c].value)) for c in unsure}
        others = backend.survey(
            replace(rules, missing_in={**rules.missing_in, **gaps}), dict.fromkeys(unsure, "kind")
        )
        held |= {column: profiles[column].weight - others.columns[column].weight for column in unsure}
    return {column for column in votes if is_over_half(held[column], profiles[column].weight)}
