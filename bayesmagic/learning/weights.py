"""What a column of weights means. Whole numbers are counts of rows; any others only compare the rows."""

from __future__ import annotations

import math
from dataclasses import replace

from bayesmagic.data.backends import Backend, in_memory
from bayesmagic.data.profile import Survey
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.model.provenance import DataReport

_MOST_SHARES = 10_000  # rows; in a longer table smoothing matters little


def are_counts(survey: Survey, weight: str | None) -> bool:
    return weight is None or survey.columns[weight].whole


def rows_per_row(survey: Survey, weight: str | None) -> float:
    """How many observations a row of the table stands for, on average."""
    return survey.weight / survey.rows if are_counts(survey, weight) else 1.0


def with_rows(earlier: DataReport, survey: Survey, rules: RowRules, backend: Backend) -> DataReport:
    """The report, with the surveyed rows and their weights added."""
    counts = earlier.weighting == "counts" and are_counts(survey, rules.weight)
    weightless = 0
    if not counts and rules.weight is not None and survey.columns[rules.weight].low == 0:
        zeros_as_gaps = replace(rules, missing_in={**rules.missing_in, rules.weight: ("0",)})
        weightless = backend.survey(zeros_as_gaps, {rules.weight: "numbers"}).columns[rules.weight].missing
    return replace(
        earlier,
        rows=earlier.rows + survey.rows,
        weight=earlier.weight + survey.weight,
        unlabelled=earlier.unlabelled + survey.unlabelled,
        weighting="counts" if counts else "relative",
        weightless=earlier.weightless + weightless,
    )


def with_shares(report: DataReport, schema: DataSchema, source: Source) -> DataReport:
    """The report, marked if the table is a distribution and no sample.

    It is so if no two rows are alike but for their fractional weights, and they list over half of all the
    combinations of their cells. A sample that filled so many would repeat some.
    """
    has_states = all(variable.discrete for variable in schema.variables)
    if report.weighting == "counts" or report.rows + report.unlabelled > _MOST_SHARES or not has_states:
        return report
    if (
        math.prod(len(variable.states) for variable in schema.variables if variable.edges is None)
        > 8 * report.rows
    ):
        return report  # without reading the table again
    names = [name for name in source.names if name != schema.rules.weight]
    cells = in_memory(source, names).frame.select(*names).to_pandas().astype(str)
    combinations = math.prod(cells.nunique(dropna=False).tolist())
    if combinations >= 2 * len(cells) or cells.duplicated().any():
        return report
    return replace(report, weighting="shares")
