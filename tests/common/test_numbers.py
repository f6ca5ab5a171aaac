"""Numbers from text, and as text."""

import math
from fractions import Fraction

import pytest

from bayesmagic.common import numbers
from bayesmagic.common.config import settings
from bayesmagic.common.numbers import parse_number, try_number


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("0.250", "1/4", "1/1000"),
        ("−.25", "-1/4", "1/100"),
        ("3.", "3", None),
        ("2e-5", "1/50000", "1/100000"),
        ("1.5E3", "1500", None),
        ("1.5 / 6", "1/4", None),
        ("25%", "1/4", "1/100"),
        ("12.5 %", "1/8", "1/1000"),
    ],
)
def test_a_number_is_exact_and_knows_its_last_digit(text, value, unit):
    assert parse_number(text) == (Fraction(value), unit and Fraction(unit))


@pytest.mark.parametrize(
    "text",
    [
        "",
        ".",
        "-",
        "%",
        "e5",
        "1/",
        "/2",
        "1/2/3",
        "1/4%",
        "1,5",
        "1_000",
        "1 2",
        "nan",
        "1/0",
        "1e999999999",
    ],
)
def test_anything_else_is_no_number(text):
    assert try_number(text) is None


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (1.0, "1"),
        (1 - 2e-16, "1"),
        (1 + 4e-16, "1"),
        (0.05, "0.05000"),
        (0.0068571, "0.006857"),
        (0.099999, "0.1000"),
        (2e-5, "2.000e-5"),
        (5e-324, "4.941e-324"),
        (0.99999, "0.99999"),
        (0.99995, "0.99995"),
        (1 - 1e-13, "0.9999999999999"),
        (0.03125 - 1e-17, "0.03125"),
        (0.64715 - 2e-16, "0.6472"),
        (0.64715 + 2e-16, "0.6472"),
        (-0.495, "-0.4950"),
        (26.0638, "26.06"),
        (9999.6, "10,000"),
        (12345.678, "12,346"),
        (1.5e20, "1.500e20"),
        (Fraction(1, 3), "0.3333"),
        (Fraction(3, 10**400), "3.000e-400"),
    ],
)
def test_number(value, text):
    assert numbers.number(value) == text


def test_other_forms_of_a_number():
    assert [numbers.short(x) for x in (0.8, 100, 2e-5, 1200.04)] == ["0.8", "100", "2e-5", "1,200"]
    assert [numbers.percent(x) for x in (0.17589, 1, 0.99999)] == ["17.59%", "100%", "99.999%"]
    assert numbers.from_log(math.log(2.5) - 2000 * math.log(10)) == "2.500e-2000"
    assert numbers.from_log(-math.inf) == "0"
    assert [numbers.fraction_text(Fraction(x)) for x in ("1/125", "1/3", "2")] == ["0.008", "1/3", "2"]


def test_digits_follow_the_setting(monkeypatch):
    monkeypatch.setattr(settings, "digits", 2)
    assert [numbers.number(x) for x in (1 / 3, 0.996)] == ["0.33", "0.996"]
