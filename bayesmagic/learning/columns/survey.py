"""The first pass over a table, which profiles its columns before any variable exists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bayesmagic.common.names import spell
from bayesmagic.common.wording import counted
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.profile import Depth, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, at
from bayesmagic.learning.spec import place, written_variables
from bayesmagic.model.provenance import ColumnRole, LearningSpec

# Any other column, or one whose role is still open, is profiled to the depth "kind".
_DEPTHS: Mapping[ColumnRole | None, Depth] = {"categorical": "values", "text": "gaps", "presence": "gaps"}


def row_rules(spec: LearningSpec, columns: Mapping[str, str], target: str | None) -> RowRules:
    """`columns` holds the table's own name for each of the model's."""
    written = {name: variable.states for name, variable in written_variables(spec).items()}
    declared = {**written, **spec.states}
    return RowRules(
        missing=spec.missing,
        declared={columns[name]: states for name, states in declared.items() if name in columns},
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
    depths = {column: _DEPTHS.get(role, "kind") for column, role in roles.items()}
    survey = backend.survey(rules, depths if rules.weight is None else {**depths, rules.weight: "kind"})
    if not survey.rows + survey.unlabelled:
        raise DataError(f"{source.description} has no rows")
    if rules.weight is not None and survey.rows:
        source.check_numbers([rules.weight])
        with at(place(spec, "weight", rules.weight)):
            _check_weights(rules.weight, survey)
    source.check_numbers(column for column, depth in depths.items() if depth == "kind")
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
    fuller = {c: replace(profile, words=survey.columns[c].words) for c, profile in listed.items()}
    return replace(survey, columns={**survey.columns, **fuller})
