"""The parts of a column of dates. Which number is the day is settled once for a table, from all its cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import narwhals as nw

from bayesmagic.common.names import Lookup, name_text, quoted, spell
from bayesmagic.common.wording import listing
from bayesmagic.data.backends import backend_for
from bayesmagic.data.profile import MOST_NON_NUMERIC, Profile, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError, at
from bayesmagic.learning.spec import no_column, place
from bayesmagic.model.dates import ORDERS, DatePart, FieldOrder, days_named
from bayesmagic.model.provenance import LearningSpec

_WAY_OUT = "write the dates as 2024-03-05, or convert them with pandas' `to_datetime` and give the frame"


def asked_parts(spec: LearningSpec, source: Source) -> dict[str, DatePart]:
    """What `date` statements ask for, by the name that each part takes among the table's columns."""
    columns, parts = Lookup(source.names), {}
    for name, its_parts in spec.dates.items():
        if (position := columns.get(name)) is None:
            raise no_column(name, source.names, place(spec, "dates", name))
        for part in (DatePart(source.names[position], one) for one in its_parts):
            if part.name in columns.exact:
                message = f"the table has a column {name_text(part.name)} already"
                raise ModelError(message, place(spec, "dates", name), "use that column, or rename it")
            parts[part.name] = part
    return parts


def with_date_states(spec: LearningSpec, rules: RowRules, survey: Survey) -> tuple[RowRules, Survey]:
    """For learning. A part's profile has listed dates so far, and now lists its states."""
    parts, profiles = dict(rules.date_parts), dict(survey.columns)
    for name in parts.keys() & profiles.keys():
        with at(place(spec, "dates", parts[name].column)):
            parts[name] = _with_order(parts[name], profiles[name].values or ())
            profiles[name] = _by_state(parts[name], profiles[name])
    return replace(rules, date_parts=parts), replace(survey, columns=profiles)


def settled_for(source: Source, rules: RowRules) -> dict[str, DatePart]:
    """For predicting: the parts that this table's dates have, each with the order in which it writes them.

    Dates that are text take a pass of their own. The order of the training data stands where they allow it.
    """
    parts = dict(rules.date_parts)
    if unsettled := [name for name, part in parts.items() if not _holds_timestamps(source, part.column)]:
        for name, profile in (
            backend_for(source).survey(rules, dict.fromkeys(unsettled, "values")).columns.items()
        ):
            parts[name] = _with_order(parts[name], profile.values or ())
            if _lacks(parts[name], profile.values or ()):
                del parts[name]
    return parts


def _holds_timestamps(source: Source, column: str) -> bool:
    if source.dask is not None:
        return bool(source.dask.dtypes[column].kind == "M")
    return source.frame is not None and source.frame.collect_schema()[column] == nw.Datetime


def _lacks(part: DatePart, dates: Collection[str]) -> bool:
    """Whether they are dates without this part, as days with no time of day are."""
    return set().union(*map(part.states_of, dates)) == {""}


def _with_order(part: DatePart, dates: Collection[str]) -> DatePart:
    if part.part == "hour":
        return part
    possible: set[FieldOrder] = set(ORDERS)
    deciding = []  # the dates that have ruled out an order
    for date in sorted(dates):
        days = days_named(date)
        if days and None not in days and not possible.issubset(days):
            possible.intersection_update(days)
            deciding.append(quoted(date))
        if not possible:
            raise DataError(
                f"the column {part.column} puts the day first in some dates and not in others, "
                f"such as {listing(deciding[-2:], last=' and ')}",
                hint=_WAY_OUT,
            )
    if part.order not in possible:
        part = replace(part, order=possible.pop() if len(possible) == 1 else None)
    if unclear := [date for date in dates if len(part.states_of(date)) > 1]:
        raise DataError(
            f"{quoted(min(unclear))} in the column {part.column} could have its day or its month first, "
            "and no other date there settles which",
            hint=_WAY_OUT,
        )
    return part


def _by_state(part: DatePart, profile: Profile) -> Profile:
    dates = profile.values or {}
    strays = sorted(date for date in dates if not part.states_of(date))
    if profile.crowded or len(strays) == len(dates) > 0:
        example = quoted(min(strays or profile.non_numeric, default=spell(profile.low))[:40])
        message = f"the column {part.column} has no {part.part}s, but values such as {example}"
        raise DataError(message, hint=_WAY_OUT)
    if strays:
        shown = listing([quoted(stray[:40]) for stray in strays[:MOST_NON_NUMERIC]])
        raise DataError(
            f"the column {part.column} holds dates, but also {shown}",
            hint=f"correct those cells, or write `missing {name_text(part.column)}: {shown}` for gaps",
        )
    if _lacks(part, dates):
        raise DataError(
            f"the dates of {part.column}, such as {quoted(min(dates))}, have no {part.part}",
            hint=f"leave `{part.part}` out",
        )
    rows: Counter[str | None] = Counter()
    for date, count in dates.items():
        rows[part.state_of(date)] += count
    states = {state: count for state, count in rows.items() if state is not None}
    return Profile(
        cells=profile.cells, missing=profile.missing + rows[None], gaps=profile.gaps, values=states
    )
