"""What a column is, when no definition says."""

from __future__ import annotations

from typing import Literal, TypeAlias

from bayesmagic.common.names import as_number, name_text, quoted, spell, words_in_name
from bayesmagic.common.wording import listing
from bayesmagic.data.profile import MOST_NON_NUMERIC, Profile
from bayesmagic.errors import DataError
from bayesmagic.model.amounts import formats_of
from bayesmagic.model.dates import days_named, is_time

Guess: TypeAlias = Literal["categorical", "number", "text"]

_MOST_UNITS = 4  # with more, the words after the numbers are names, as in addresses
_DATE_WORDS = frozenset({"date", "datetime", "timestamp", "dob", "birthdate", "birthday"})
_SHEET_DAYS = (5_000, 80_000)  # a spreadsheet counts days from 1900
_EPOCH_SECONDS = (6e8, 4e9)  # from 1970


def _few(numbers: int | None, whole: bool, rows: float) -> bool:
    return numbers is not None and (numbers <= 2 or (whole and numbers <= min(10, rows / 2)))


def guess(name: str, profile: Profile, weight: float = 1.0, strict: bool = True) -> Guess:
    """`weight` is what a row counts for on average, so that a table of counts reads as its rows would.

    If `strict`, numbers that would become states, for a word or a second unit among them, are a mistake.
    """
    rows, count = profile.cells * max(weight, 1.0), profile.distinct
    if profile.categories is not None:
        return "categorical"
    if profile.all_numbers:
        return "categorical" if _few(count, profile.whole, rows) else "number"
    if strict:
        _check_one_unit(name, profile)
    # A column with more values than a variable may have is of no use as states, however long it is.
    if profile.words > 2 * profile.cells and (count is None or count > profile.cells / 2):
        return "text"
    if strict:
        check_no_strays(name, profile, rows)
    return "categorical"


def check_no_strays(name: str, profile: Profile, rows: float) -> None:
    """A few words among many numbers are a mistake, since they would turn the numbers into states."""
    if profile.numeric > profile.cells / 2 and len(profile.non_numeric) < MOST_NON_NUMERIC:
        count = profile.distinct
        numbers = None if count is None else count - len(profile.non_numeric)
        # `1, 2, 3, 4+` is a scale, however short the table.
        if not _few(numbers, profile.whole, rows) and (numbers is None or numbers > 4):
            raise not_numbers(name, profile, f", or `categorical {name_text(name)}` if its values are states")


def _are_many_amounts(profile: Profile) -> bool:
    """Whether it has over 10 values, and nearly all that are not plain numbers are like $4.50 or 12 kg."""
    if (profile.distinct or 11) <= 10 or not any(map(formats_of, profile.non_numeric)):
        return False
    units = [formats[0].unit for word in profile.examples if (formats := formats_of(word))]
    return len(units) >= 0.9 * len(profile.examples) and len(set(units)) <= _MOST_UNITS


def _check_one_unit(name: str, profile: Profile) -> None:
    """Amounts that no one format reads. As states, they would lose all that they measure."""
    if not _are_many_amounts(profile):
        return
    by_format = {formats[0]: word for word in reversed(profile.examples) if (formats := formats_of(word))}
    shown = sorted(by_format.values()) + [word for word in profile.examples if not formats_of(word)][:1]
    if profile.numeric:
        shown.append(spell(profile.high))
    raise DataError(
        f"the column {name} holds numbers that are not all in one unit and one style, "
        f"such as {listing([quoted(word) for word in shown], last=' and ')}",
        hint=f"write them alike; or write `categorical {name_text(name)}` or `ignore {name_text(name)}`",
    )


def not_numbers(name: str, profile: Profile, other_way: str = "") -> DataError:
    non_numeric = listing([quoted(stray[:40]) for stray in dict.fromkeys(profile.non_numeric)])
    if not profile.numeric:
        return DataError(f"the column {name} holds no numbers, but values such as {non_numeric}")
    return DataError(
        f"the column {name} holds numbers, but also {non_numeric}",
        hint=f"correct those cells, or write `missing {non_numeric}` if they are gaps{other_way}",
    )


def is_measure(profile: Profile) -> bool:
    """Whether a column that was taken for the class holds measurements, and not labels."""
    count = profile.distinct
    if profile.categories is not None or (profile.numeric <= profile.cells / 2):
        return profile.categories is None and _are_many_amounts(profile)
    if count is None or count > max(4, profile.cells / 2):
        return True
    are_numbered = profile.low in (0, 1) and profile.high - profile.low < count
    return count > 10 and (not profile.whole or (count**2 > profile.cells and not are_numbered))


def may_be_compact_dates(profile: Profile) -> bool:
    """Whether its least and greatest numbers read as dates, such as 20240305."""
    ends = (profile.low, profile.high)
    return profile.all_numbers and profile.whole and all(days_named(spell(end)) for end in ends)


def holds_dates(name: str, profile: Profile) -> bool:
    """In any spelling, and with or without times. Many different times of day count too."""
    if profile.categories is not None:
        return False
    if profile.all_numbers:
        return _are_numbered_dates(name, profile)
    if not any(days_named(word) or is_time(word) for word in profile.non_numeric):
        return False
    many = (profile.distinct or 25) > 24
    dates = [word for word in profile.examples if days_named(word) or (many and is_time(word))]
    return len(dates) > len(profile.examples) / 2 and profile.numeric <= profile.cells / 2


def _are_numbered_dates(name: str, profile: Profile) -> bool:
    words = words_in_name(name)
    is_named = not _DATE_WORDS.isdisjoint(words[-1:] + words[:1]) and "to" not in words
    if may_be_compact_dates(profile):
        values = profile.values or ()
        return is_named or (len(values) >= 10 and all(days_named(spell(as_number(v))) for v in values))
    spans = [_SHEET_DAYS] if is_named else []
    if is_named or words[-1:] in (["time"], ["at"]):
        spans += [(_EPOCH_SECONDS[0] * 1000**i, _EPOCH_SECONDS[1] * 1000**i) for i in range(4)]  # to ns
    return any(low <= profile.low and profile.high <= high for low, high in spans)
