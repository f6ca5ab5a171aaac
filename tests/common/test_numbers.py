"""The one parser of typed numbers."""

from fractions import Fraction

import pytest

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
