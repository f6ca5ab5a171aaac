"""The parts of a date, against what the standard library prints."""

import datetime

import pytest

from bayesmagic.model.dates import DatePart, days_named

MOMENTS = [datetime.datetime(1999, 12, 31, 23, 59) + datetime.timedelta(hours=1111 * i) for i in range(60)]


@pytest.mark.parametrize(
    "form, order",
    [
        ("%Y-%m-%d %H:%M:%S", None),
        ("%Y-%m-%dT%H:%M:%S.%f+05:30", None),
        ("%Y/%m/%d %H:%MZ", None),
        ("%Y%m%d %H:%M UTC", None),
        ("%Y年%m月%d日 %H:%M", None),
        ("%d %B %Y, %H:%M", None),
        ("%A, %B %d, %Y at %I:%M %p", None),
        ("%a %b %d %H:%M:%S +0000 %Y", None),
        ("%d-%b-%y %H:%M", None),
        ("%d.%m.%Y %H:%M", "dmy"),
        ("%m/%d/%y %I:%M:%S %p", "mdy"),
        ("%y-%m-%d %H:%M", "ymd"),
    ],
)
def test_every_part(form, order):
    for moment in MOMENTS:
        parts = {"year": moment.year, "month": f"{moment:%b}", "day": moment.day, "hour": moment.hour}
        for part, expected in (parts | {"weekday": f"{moment:%a}"}).items():
            assert DatePart("x", part, order).states_of(moment.strftime(form)) == {str(expected)}


@pytest.mark.parametrize(
    "text",
    [
        "2024",
        "1.2.10",
        "3-4-12",
        "2023-02-30",
        "2019-20",
        "May",
        "10-14",
        "May 5 or 6",
        "5 Main 2024",
    ],
)
def test_no_date(text):
    assert not days_named(text)


def test_a_date_may_lack_a_part_or_have_two_readings():
    assert DatePart("x", "weekday").states_of("March 2024") == {""}
    assert DatePart("x", "hour").states_of("2024-03-05") == {""}
    assert DatePart("x", "month").states_of("05/03/2024") == {"Mar", "May"}
    assert DatePart("x", "month", "mdy").states_of("25/03/2024") == set()


@pytest.mark.parametrize(
    "text", ["Jan-23", "JAN-23", "January/23", "Jan '23", "Jan’23", "Jan 2023", "Jan-2023"]
)
def test_a_month_with_its_year(text):
    assert days_named(text) == {None: (2023, 1, None)}


@pytest.mark.parametrize("text", ["Jan 23", "23-Jan", "Jan-5", "Tue-23", "Lot-23"])
def test_no_year_is_made_of_a_day(text):
    assert not days_named(text)
