"""A number as a student types it, and whether it has the digits to count as another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from bayesmagic.common.names import as_number
from bayesmagic.common.numbers import try_number

_BY_HAND = 5e-4  # relative: what rounding each step to four digits can do to an answer
_NOISE = 1e-9  # relative
_NOISE_OF_ZERO = 1e-15


@dataclass(frozen=True)
class TypedNumber:
    value: float
    half_unit: float  # of a decimal's last digit; 0 for a fraction or a whole number
    is_percentage: bool

    @classmethod
    def read(cls, text: str) -> Self | None:
        """A decimal with a point or a comma, a fraction or a percentage."""
        text = text.lstrip("=≈ ").replace(",", ".")
        parsed = try_number(text)
        if parsed is None:  # a number too small for a float is still an answer
            return cls(0.0, 0.0, False) if as_number(text) == 0 else None
        return cls(float(parsed.value), float(parsed.unit or 0) / 2, text.endswith("%"))

    def is_rounding_of(self, number: float) -> bool:
        return abs(self.value - number) <= self.half_unit + self._noise(number)

    def means(self, number: float) -> bool:
        """Whether this is the number: exactly, as worked by hand, or to at least two significant digits."""
        gap = abs(self.value - number)
        if gap <= self._noise(number):
            return True
        if self.half_unit and gap <= _BY_HAND * min(abs(number), abs(1 - number)):
            return True
        has_two_digits = abs(self.value) >= 19.9 * self.half_unit  # 10 units, less the floats' error
        return has_two_digits and self.is_rounding_of(number)

    def _noise(self, number: float) -> float:
        return _NOISE * abs(number) + (0 if self.value else _NOISE_OF_ZERO)
