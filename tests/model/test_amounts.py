"""Numbers with a unit, a scale or an accountant's sign."""

import pytest

from bayesmagic.common.names import as_number
from bayesmagic.model.amounts import AmountFormat, formats_of


@pytest.mark.parametrize(
    "text, unit, numbers",
    [
        ("$4.50", "$", [4.5]),
        ("-$1,234.50", "$", [-1234.5]),
        ("$ -7", "$", [-7, -7]),
        ("($52.50)", "$", [-52.5]),
        ("$ (52.50)", "$", [-52.5]),
        ("$ -", "$", [0, 0]),
        ("$1.5m", "$", [1.5e6]),
        ("R$ 1.234,50", "R$", [1234.5]),
        ("Rs. 12,34,567", "Rs.", [1234567]),
        ("1 234,5 €", "€", [1234.5]),
        ("2.5k EUR", "EUR", [2500]),
        ("(52.50)", "", [-52.5]),
        ("52.50-", "", [-52.5]),
        ("−3.5", "", [-3.5]),
        ("1.1K", "", [1100]),
        ("4,5", "", [4.5]),
        ("12.5 %", "%", [12.5]),
        ("(1.5%)", "%", [-1.5]),
        ("1.5m", "m", [1.5]),
        ("300.5 K", "K", [300.5]),
        ("1,250 kg", "kg", [1250, 1.25]),
        ("0,125 kg", "kg", [0.125]),
        ("-3.5°C", "°C", [-3.5]),
        ("1.5 km/h", "km/h", [1.5]),
    ],
)
def test_an_amount(text, unit, numbers):
    formats = formats_of(text)
    assert {one.unit for one in formats} == {unit}
    assert [as_number(one.plain(text)) for one in formats] == numbers


@pytest.mark.parametrize(
    "text", ["4th", "12a", "A12", "SKU 12", "1-2", "$5-$10", "10+", "1,2,3", "$", "-", "--5", "(5", "1" * 99]
)
def test_no_amount(text):
    assert formats_of(text) == []


def test_another_unit_is_no_number():
    assert [AmountFormat("kg").plain(text) for text in ("3 kg", "3 lb", "$3")] == ["3", "3 lb", "$3"]
