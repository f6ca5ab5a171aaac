"""Which columns hold amounts such as `$4.50`. Each one's format is settled once, from all its cells."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import narwhals as nw

from bayesmagic.common.names import as_number, name_text, quoted, spell
from bayesmagic.data import kinds
from bayesmagic.data.backends import Backend
from bayesmagic.data.profile import Depth, Profile, Survey
from bayesmagic.data.schema import RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError
from bayesmagic.model.amounts import AmountFormat, formats_in, formats_of

_WITH_DECIMAL_POINTS = ("$", "US$", "USD", "£", "GBP", "¥", "₹")  # so that $1,250 has one reading
_FIRST_ROWS = 50


def with_amounts(
    backend: Backend, rules: RowRules, survey: Survey, depths: Mapping[str, Depth], guessed: Collection[str]
) -> tuple[RowRules, Survey]:
    """Profile again, as amounts, those of these columns that seem to hold some. Keep each reading that fits.

    The `guessed` columns need not be numbers, and stay as they were unless every cell is one.
    """
    candidates = {
        column: _formats(survey.columns[column]) for column in depths if column not in rules.amounts
    }
    trials: dict[str, dict[AmountFormat, Profile]] = {
        column: {} for column, some in candidates.items() if some
    }
    for turn in range(2):  # a column has at most two formats: with a decimal point, and with a comma
        if tried := {column: some[turn] for column, some in candidates.items() if len(some) > turn}:
            profiles = backend.survey(replace(rules, amounts=tried), {c: depths[c] for c in tried}).columns
            for column, amounts in tried.items():
                trials[column][amounts] = profiles[column]

    chosen, profiles = dict(rules.amounts), dict(survey.columns)
    for column, trial in trials.items():
        amounts = max(trial, key=lambda one: trial[one].numeric)
        before, after = profiles[column], trial[amounts]
        if _is_one_unit(amounts, before) and (column not in guessed or _are_numbers(column, amounts, after)):
            _check_one_reading(column, before, trial)
            chosen[column], profiles[column] = amounts, after
    return replace(rules, amounts=chosen), replace(survey, columns=profiles)


def amounts_among_plain(source: Source, columns: Collection[str]) -> dict[str, AmountFormat]:
    """For predicting from columns that were plain numbers in training, and now start as `$4.50` or `4,5`.

    Any other unit could change their scale. The first rows decide; a later cell that does not fit is unseen.
    """
    if source.dask is not None:
        texts = [column for column in columns if source.dask.dtypes[column].kind not in "iufb"]
        head = nw.from_native(source.dask[texts].head(_FIRST_ROWS), eager_only=True) if texts else None
    elif columns and (part := next(source.parts(), None)) is not None:
        types = part.collect_schema()
        texts = [column for column in columns if not types[column].is_numeric()]
        head = part.select(texts).head(_FIRST_ROWS).lazy().collect() if texts else None
    else:
        head = None
    found = {}
    for cells in head.iter_columns() if head is not None else ():
        written = [cell.strip() for cell in cells.to_list() if isinstance(cell, str)]
        words = [word for word in written if as_number(word) is None and formats_of(word)]
        numbers = [*words, *(cell for cell in written if as_number(cell) is not None)]
        unit = max((formats_of(word)[0].unit for word in words), default="")
        fitting = [one for one in formats_in(unit) if words and all(map(one.fits, numbers))]
        if (
            fitting
            and (fitting[0].is_money or not unit)
            and (len(fitting) == 1 or unit in _WITH_DECIMAL_POINTS)
        ):
            found[cells.name] = fitting[0]
    return found


def _formats(profile: Profile) -> list[AmountFormat]:
    """Those that the column's first few words leave possible, the one with a decimal point first."""
    found = [formats for word in profile.non_numeric if (formats := formats_of(word))]
    if not found:
        return []
    unit = max(formats[0].unit for formats in found)
    both = formats_in(unit)
    fitting = [sum(map(one.fits, profile.non_numeric)) for one in both]
    return [one for one, count in zip(both, fitting, strict=True) if count == max(fitting)]


def _is_one_unit(amounts: AmountFormat, before: Profile) -> bool:
    """A bare number among prices is a price. Beside `45%` or `6 months`, it may be in another unit."""
    if amounts.is_money or not before.numeric or before.low == before.high == 0:
        return True
    if amounts.unit:
        return False
    # `1.2K` goes on from 950, but among house numbers `12B` is no twelve billion.
    sizes = [
        abs(number) for word in before.examples if (number := as_number(amounts.plain(word))) is not None
    ]
    return before.numeric < before.cells / 2 or min(sizes, default=0) <= 1000 * max(-before.low, before.high)


def _are_numbers(column: str, amounts: AmountFormat, profile: Profile) -> bool:
    """With no unit, a few values such as `4K` and `8K`, or `(1)` and `(2)`, are better left as states."""
    if not profile.all_numbers:
        kinds.check_no_strays(column, profile, profile.cells)
        return False
    return bool(amounts.unit) or kinds.guess(column, profile) == "number"


def _check_one_reading(column: str, before: Profile, trial: Mapping[AmountFormat, Profile]) -> None:
    """`1,250 kg` has two readings. A lone point is a decimal point, as in a plain number, except in money."""
    if len(trial) < 2:
        return
    (point, by_point), (comma, by_comma) = trial.items()
    ranges = {(one.low, one.high, one.whole) for one in (by_point, by_comma)}
    if by_point.numeric != by_comma.numeric or len(ranges) == 1 or point.unit in _WITH_DECIMAL_POINTS:
        return
    has_commas = (
        by_point.high - by_point.low > by_comma.high - by_comma.low or by_point.whole > by_comma.whole
    )
    if not has_commas and not point.is_money:
        return
    word = next((one for one in before.examples if point.plain(one) != comma.plain(one)), "1,250")
    meanings = " or ".join(spell(as_number(one.plain(word))) for one in (point, comma))
    raise DataError(
        f"{quoted(word)} in the column {column} could mean {meanings}",
        hint="write the column with decimal points and nothing between thousands, "
        f"or leave it out with `ignore {name_text(column)}`",
    )
