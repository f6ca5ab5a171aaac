"""What a column is, when no definition says."""

from __future__ import annotations

import re
from itertools import islice
from typing import Literal, TypeAlias

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, name_text, quoted
from bayesmagic.common.wording import listing
from bayesmagic.data.profile import MOST_NON_NUMERIC, Profile
from bayesmagic.data.states import spelling_groups
from bayesmagic.errors import DataError
from bayesmagic.model.reasons import Reason

Guess: TypeAlias = Literal["categorical", "number", "text"]

_DRESSED = re.compile(  # numbers that carry a currency, a unit or a comma
    r"[-+(]?[$€£¥₹] ?-?\d[\d.,]*\)?"
    r"|[-+]?\d[\d.,]*( ?([$€£¥₹%]|°[CF]?)| [^\W\d]{1,3}|[kcm][gm])"
    r"|[-+]?\d[\d.]*,[\d,.]+"
)


def distinct(profile: Profile) -> int | None:
    """How many different things the column holds; None for a great many."""
    return None if profile.values is None else len(spelling_groups(profile.values))


def _mostly_distinct(profile: Profile, rows: float) -> bool:
    # A column with more values than a variable may have is of no use as states, however long it is.
    count = distinct(profile)
    return count is None or count > rows / 2


def _few(numbers: int | None, whole: bool, rows: float) -> bool:
    return numbers is not None and (numbers <= 2 or (whole and numbers <= min(10, rows / 2)))


def guess(name: str, profile: Profile, weight: float = 1.0, strict: bool = True) -> Guess:
    """`weight` is what a row counts for on average, so that a table of counts reads as its rows would.

    If `strict`, a few words among many numbers are a mistake, since they would turn the numbers into states.
    """
    rows = profile.cells * max(weight, 1.0)
    if profile.categories:
        return "categorical"
    if profile.all_numbers:
        return "categorical" if _few(distinct(profile), profile.whole, rows) else "number"
    if profile.words > 2 * profile.cells and _mostly_distinct(profile, rows):
        return "text"
    if strict and profile.numeric > profile.cells / 2 and len(profile.non_numeric) < MOST_NON_NUMERIC:
        count = distinct(profile)
        numbers = None if count is None else count - len(profile.non_numeric)
        # `1, 2, 3, 4+` is a scale, however short the table.
        if not _few(numbers, profile.whole, rows) and (numbers is None or numbers > 4):
            raise not_numbers(name, profile, f", or `categorical {name_text(name)}` if its values are states")
    if strict and (dressed := _dressed_number(profile)):
        raise DataError(
            f"the column {name} holds numbers written as text, such as {quoted(dressed)}",
            hint="make them plain numbers, with a decimal point and no unit; "
            f"or write `categorical {name_text(name)}` or `ignore {name_text(name)}`",
        )
    return "categorical"


def _dressed_number(profile: Profile) -> str | None:
    """One of many values such as $4.50 or 12 kg, which as states would lose all that they measure."""
    values = profile.non_numeric if profile.values is None else profile.values
    if profile.values is not None and len(values) <= 10:
        return None
    words = [value for value in islice(values, 1000) if as_number(value) is None]
    dressed = [value for value in words if _DRESSED.fullmatch(value)]
    return min(dressed) if dressed and len(dressed) >= 0.9 * len(words) else None


def not_numbers(name: str, profile: Profile, other_way: str = "") -> DataError:
    non_numeric = listing([quoted(stray[:40]) for stray in dict.fromkeys(profile.non_numeric)])
    if not profile.numeric:
        return DataError(f"the column {name} holds no numbers, but values such as {non_numeric}")
    return DataError(
        f"the column {name} holds numbers, but also {non_numeric}",
        hint=f"correct those cells, or write `missing {non_numeric}` if they are gaps{other_way}",
    )


def may_count_rows(profile: Profile) -> bool:
    """Whether its numbers have the range and the sum of consecutive ones."""
    return (
        profile.all_numbers
        and profile.whole
        and profile.high - profile.low + 1 == profile.cells >= 10
        and abs(profile.total / profile.cells - (profile.low + profile.high) / 2) <= 1e-12 * abs(profile.high)
    )


def identifier(profile: Profile, rows: int) -> Reason | None:
    """Why the column only names its rows, if it does. For an unweighted table, and not for text."""
    if rows < 10 or profile.categories:
        return None
    count = distinct(profile)
    if profile.all_numbers:
        return Reason("row_counter") if may_count_rows(profile) and count in (None, profile.cells) else None
    if count is None:
        return Reason("too_many_values", (MAX_STATES,))
    if count == profile.cells >= 10:
        return Reason("all_different")
    if count > 100 and _mostly_distinct(profile, profile.cells):
        return Reason("mostly_different", (count, profile.cells))
    return None
