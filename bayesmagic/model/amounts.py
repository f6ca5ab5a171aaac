"""Numbers as people write them in tables: `$4.50`, `(52.50)`, `45%`, `125K`, `1.200,5 kg`.

Python, Arrow, DuckDB, polars and Spark all run these patterns, so they use only what those five share.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from bayesmagic.common.names import as_number

NEGATIVE = "[-−(]"  # an amount that holds one of these is below zero
GROUPERS = " \u00a0\u202f'’"  # between thousands, beside whichever of the point and the comma is free

_SPACE = "[ \u00a0\u202f]"
_SYMBOL = "[$€£¥₹₩₽₺₪₫₱฿₦₴¢￥￡]"
_CODES = "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SGD|HKD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW|RUB|IDR"
_CURRENCY = rf"[A-Z]{{0,2}}{_SYMBOL}|{_CODES}|Rs\.?|Rp|kr\.?|zł|Kč|元|円|원"
# Any word after a space is a unit, but only these can touch the number: `4th` and `12a` are no amounts.
_TOUCHING = "[%‰]|°[CF]?|[kcmµ]?[gm]|lbs?|oz|ft|m[lL]|L|m?s|min|h|[kKMGT]B|[kMG]?Hz|k?Wh?|mph|km/h|m[²³]"
_WORD = r"(?:sq\.? )?[^\W\d][^\s\d()]{0,15}"
_NUMBER = rf"[0-9.,]*[0-9](?:[{GROUPERS}.,][0-9]+)*"
_START = re.compile(rf"[-+−(0-9.,]|{_CURRENCY}")
_BEFORE = re.compile(rf"[-+−(]?({_CURRENCY})")
_AFTER = re.compile(
    rf"[-+−(]?{_NUMBER}\)?"
    rf"(?:[a-zA-Z]{{0,2}}?{_SPACE}?({_CURRENCY})|{_SPACE}?({_TOUCHING})|{_SPACE}({_WORD}))[-)]?"
)
_LONGEST = 60  # characters; longer text is no amount


@dataclass(frozen=True)
class AmountFormat:
    """How one column writes its numbers. The number is the one that is written: `45%` is 45."""

    unit: str = ""
    decimal: Literal[".", ","] = "."

    @property
    def is_money(self) -> bool:
        return re.fullmatch(_CURRENCY, self.unit) is not None

    @cached_property
    def _scales(self) -> dict[str, str]:
        """Letters after a number, and the exponent of each. Only after money is `m` a million."""
        if self.is_money:
            return {"[Kk]": "e3", "MM|mn|[Mm]": "e6", "bn|[Bb]": "e9"}
        return {} if self.unit else {"[Kk]": "e3", "M": "e6", "bn|B": "e9"}

    @cached_property
    def _groupers(self) -> str:
        return f"[{GROUPERS}{',' if self.decimal == '.' else '.'}]"

    @cached_property
    def _unit(self) -> str:
        """As a pattern, which takes the plural of a word too."""
        plural = "s?" if len(self.unit) > 1 and self.unit.isalpha() else ""
        return re.sub(r"([$.*+?^|\\()\[\]{}])", r"\\\1", self.unit) + plural

    @cached_property
    def pattern(self) -> str:
        """Matches a whole amount. Accountants write `($5)`, `$(5)` or `5-` for −5, and `$ -` for 0."""
        grouper, point, unit = self._groupers, f"[{self.decimal}]", self._unit
        thousands = f"[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{3}})+"
        lakhs = f"[1-9][0-9]?(?:{grouper}[0-9]{{2}})+{grouper}[0-9]{{3}}"
        number = f"(?:(?:{thousands}|{lakhs}|[0-9]+)(?:{point}[0-9]+)?|{point}[0-9]+)"
        if self._scales:
            gap = f"{_SPACE}?" if unit else ""
            number += f"(?:{gap}(?:{'|'.join(self._scales)}))?"
        before, after = (f"(?:{unit}{_SPACE}*)?", f"(?:{_SPACE}*{unit})?") if unit else ("", "")
        bare = before + number + after
        forms = [f"{before}[-+−]?{bare}", f"{bare}-", rf"{before}\({bare}\){after}"]
        if self.is_money:
            forms += [f"{unit}{_SPACE}*-", f"-{_SPACE}*{unit}"]
        return f"^(?:{'|'.join(forms)})$"

    @cached_property
    def steps(self) -> list[tuple[str, str]]:
        """The replacements, in order, that turn an amount into a plain number without its sign."""
        dropped = [self._unit, self._groupers, "[-+−()]"]
        return [
            ("^[^0-9]+$", "0"),
            ("|".join(filter(None, dropped)), ""),
            (",", "."),
            *((f"(?:{letters})$", exponent) for letters, exponent in self._scales.items()),
        ]

    def fits(self, text: str) -> bool:
        return len(text) <= _LONGEST and re.fullmatch(self.pattern, text) is not None

    def plain(self, text: str) -> str:
        """The plain number that an amount spells. Other text, and a plain number, stay as they are."""
        if as_number(text) is not None or not self.fits(text):
            return text
        sign = "-" if re.search(NEGATIVE, text) else ""
        for pattern, replacement in self.steps:
            text = re.sub(pattern, replacement, text)
        return sign + text


@lru_cache(maxsize=256)
def formats_in(unit: str) -> tuple[AmountFormat, AmountFormat]:
    """With a decimal point, and with a decimal comma."""
    return AmountFormat(unit, "."), AmountFormat(unit, ",")


def formats_of(text: str) -> list[AmountFormat]:
    """The formats in which the text is an amount. `1,250 kg` has two, and a word has none."""
    if len(text) > _LONGEST or not _START.match(text):
        return []
    found = _BEFORE.match(text) or _AFTER.fullmatch(text)
    unit = "".join(found.groups("")) if found else ""
    if len(unit) > 2 and unit.isalpha():
        unit = unit.removesuffix("s")
    return [one for one in formats_in(unit) if one.fits(text)]
