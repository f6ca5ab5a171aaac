"""Dates as tables spell them, and the parts of a date that can be variables."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from bayesmagic.common.names import natural_order

PartName: TypeAlias = Literal["year", "month", "day", "weekday", "hour"]
FieldOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]  # of the three numbers in a date such as 05/03/24

PART_NAMES: tuple[PartName, ...] = ("year", "month", "day", "weekday", "hour")
ORDERS: tuple[FieldOrder, ...] = ("dmy", "mdy", "ymd")

# Every backend runs these patterns too. A time is taken as it is written, whatever its zone.
MINUTES = r":[0-5][0-9](?::[0-6][0-9](?:[.,][0-9]+)?)?"
BEFORE_TIME = "(?:T|,? +(?:at )?)"
_HOUR = "([01]?[0-9]|2[0-3])"
_ZONE = "(?: ?(?:Z|[A-Z]{2,4}T|UTC))?(?: ?[-+][0-9]{1,2}(?::?[0-9]{2})?)?"
CLOCK = f"{_HOUR}{MINUTES}(?:[ \u202f]?([AaPp])[.]?[Mm][.]?)?{_ZONE}"

# In English whatever the locale, so that a saved model reads the same dates everywhere.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAMES: dict[str, tuple[str, ...]] = {"month": _MONTHS, "weekday": _WEEKDAYS}

_TIME = re.compile(f"(?:^|{BEFORE_TIME}){CLOCK}")
_YEAR = "(1[5-9][0-9]{2}|2[0-9]{3}|9999)"
_YEAR_FIRST = re.compile(
    rf"{_YEAR}(?:[-/.年] ?([0-9]{{1,2}})[-/.月] ?([0-9]{{1,2}})[.日]?|([0-9]{{2}})([0-9]{{2}}))"
)
_MONTH_ALONE = re.compile(rf"{_YEAR}[-/年]([0-9]{{2}}|[0-9](?=月))月?|([0-9]{{2}})[-/]{_YEAR}")
# With a short year, only slashes may part single digits: 1.2.10 is a version, and 3-4-12 a score.
_YEAR_LAST = re.compile(
    rf"([0-9]{{1,2}})[-/.] ?([0-9]{{1,2}})[-/.] ?{_YEAR}"
    r"|([0-9]{1,2})/([0-9]{1,2})/([0-9]{2})|([0-9]{2})[-.]([0-9]{2})[-.]([0-9]{2})"
)
# As a spreadsheet writes a month. With a space, as in `Jan 23`, the number is a day.
_MONTH_AND_SHORT_YEAR = re.compile(r"[A-Za-z]+(?:[-/]|\.? ?['’])[0-9]{2}")
_FIELD = re.compile(r"([0-9]+)(?:st|nd|rd|th)?|([^\W\d]+)|[^-/., ]")
_LONGEST = 60  # characters; longer text is no date


class CalendarDay(NamedTuple):
    year: int
    month: int
    day: int | None  # None in `March 2024`


@lru_cache(maxsize=1 << 14)
def days_named(text: str) -> Mapping[FieldOrder | None, CalendarDay]:
    """The day that the text names, under None. For 05/03/2024, the day under each order that gives one."""
    if len(text) > _LONGEST:
        return {}
    fields = _fields(_TIME.sub("", text))
    return {order: day for order, day in fields.items() if _exists(day)}


def is_time(text: str) -> bool:
    """Whether it is a time of day with no date."""
    return _TIME.fullmatch(text) is not None


def _fields(text: str) -> dict[FieldOrder | None, CalendarDay]:
    if found := _YEAR_FIRST.fullmatch(text):
        return {None: CalendarDay(*(int(field) for field in found.groups() if field))}
    if found := _MONTH_ALONE.fullmatch(text):
        month, year = sorted(int(field) for field in found.groups() if field)
        return {None: CalendarDay(year, month, None)}
    if found := _YEAR_LAST.fullmatch(text):
        a, b, c = (int(field) for field in found.groups() if field)
        days: dict[FieldOrder | None, CalendarDay] = {
            "dmy": CalendarDay(_full_year(c), b, a),
            "mdy": CalendarDay(_full_year(c), a, b),
        }
        if c < 100 and "-" in text:
            days["ymd"] = CalendarDay(_full_year(a), b, c)
        return days
    named = _with_month_name(text)
    return {} if named is None else {None: named}


def _with_month_name(text: str) -> CalendarDay | None:
    """`5 March 2024`, `Tue, Mar 5th, 2024`, `05-MAR-24`, `2024-Mar-05`, `March 2024` or `Mar-24`."""
    numbers, months = [], []
    has_no_day = _MONTH_AND_SHORT_YEAR.fullmatch(text)
    for number, word in _FIELD.findall(re.sub("['’]", " ", text) if has_no_day else text):
        if number:
            numbers.append(number)
        elif month := _place_in(_MONTHS, word):
            months.append(month)
        elif word != "of" and not _place_in(_WEEKDAYS, word):
            return None
    if len(months) != 1 or not 0 < len(numbers) <= 2:
        return None
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    if not re.fullmatch(_YEAR, year) and not ((numbers or has_no_day) and len(year) == 2):
        return None
    return CalendarDay(_full_year(int(year)), months[0], int(numbers[0]) if numbers else None)


def _place_in(names: tuple[str, ...], word: str) -> int | None:
    """From 1: the name that starts with these three letters or more."""
    places = (i for i, name in enumerate(names, 1) if len(word) > 2 and name.startswith(word.capitalize()))
    return next(places, None)


def _full_year(year: int) -> int:
    """Two digits are 1969 to 2068, as POSIX has it."""
    if year >= 100:
        return year
    return year + (1900 if year >= 69 else 2000)


def _exists(day: CalendarDay) -> bool:
    try:
        datetime.date(day.year, day.month, 1 if day.day is None else day.day)
    except (ValueError, OverflowError):
        return False
    return True


@dataclass(frozen=True)
class DatePart:
    """A variable such as `Signup.month`, which is read from a column of dates."""

    column: str
    part: PartName
    order: FieldOrder | None = None  # where the column's dates need one

    @property
    def name(self) -> str:
        return f"{self.column}.{self.part}"

    def states_of(self, text: str) -> set[str]:
        """What the part may be: nothing if the text is no date, and "" if it is a date without this part.

        There are several for 05/03/2024, where no order is known.
        """
        days = days_named(text)
        if self.part == "hour":
            return {_hour(text)} if days or is_time(text) else set()
        return {self._of_day(day) for order, day in days.items() if self.order in (None, order) or not order}

    def state_of(self, text: str) -> str | None:
        """For a cell of a column. Among times, a bare date is midnight, as spreadsheets write it."""
        states = self.states_of(text)
        if states == {""}:
            return "0" if self.part == "hour" else None
        return states.pop() if len(states) == 1 else None

    def _of_day(self, day: CalendarDay) -> str:
        if self.part == "year":
            return str(day.year)
        if self.part == "month":
            return _MONTHS[day.month - 1][:3]
        if day.day is None:
            return ""
        if self.part == "day":
            return str(day.day)
        return _WEEKDAYS[datetime.date(day.year, day.month, day.day).weekday()][:3]

    def state_called(self, word: str) -> str:
        """`March`, `3` and `2024-03-05` are all the month `Mar`."""
        names = _NAMES.get(self.part, ())
        if self.part == "month" and re.fullmatch("0?[1-9]|1[0-2]", word):
            return names[int(word) - 1][:3]
        place = _place_in(names, word)
        return names[place - 1][:3] if place else self.state_of(word) or word

    def in_order(self, states: Iterable[str]) -> tuple[str, ...]:
        """As the calendar has them."""
        names = _NAMES.get(self.part, ())
        return tuple(sorted(natural_order(states), key=lambda state: _place_in(names, state) or 0))


def _hour(text: str) -> str:
    time = _TIME.search(text)
    if time is None:
        return ""
    hour, half = int(time[1]), (time[2] or "").lower()
    return str(hour % 12 + (12 if half == "p" else 0) if half else hour)
