"""A range of a variable that has numbers and no states: `Temp > 70`, `Calls != 0`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from bayesmagic.common.names import name_text, spell
from bayesmagic.model.variables import Variable


@dataclass(frozen=True, slots=True)
class Region:
    """Some intervals, rising and apart. Each holds its lower end and not its upper one."""

    intervals: tuple[tuple[float, float], ...] = ((-math.inf, math.inf),)

    def __contains__(self, value: float) -> bool:
        return any(low <= value < high for low, high in self.intervals)

    def __invert__(self) -> Region:
        ends = [-math.inf, *(end for interval in self.intervals for end in interval), math.inf]
        return Region(
            tuple((low, high) for low, high in zip(ends[::2], ends[1::2], strict=True) if low < high)
        )

    def __and__(self, other: Region) -> Region:
        overlaps = ((max(a, c), min(b, d)) for (a, b), (c, d) in product(self.intervals, other.intervals))
        return Region(tuple((low, high) for low, high in overlaps if low < high))

    def __or__(self, other: Region) -> Region:
        return ~(~self & ~other)

    def text(self, variable: Variable) -> str:
        """As it is typed in a cell."""
        name = name_text(variable.name)

        def one(low: float, high: float) -> str:
            below, above, last = ("<=", ">=", high - 1) if variable.whole else ("<", ">", high)
            if low == last:
                return f"{name} = {spell(low)}"
            if low == -math.inf:
                return f"{name} {below} {spell(last)}" if high < math.inf else f"({name} < 0 or {name} >= 0)"
            if high == math.inf:
                return f"{name} {above} {spell(low)}"
            return f"{spell(low)} {below} {name} {below} {spell(last)}"

        if variable.whole and len(gaps := (~self).intervals) == 1 and gaps[0][1] - gaps[0][0] == 1:
            return f"{name} != {spell(gaps[0][0])}"
        texts = [one(*interval) for interval in self.intervals] or [f"0 < {name} < 0"]
        return texts[0] if len(texts) == 1 else f"({' or '.join(texts)})"


EVERYWHERE, NOWHERE = Region(), Region(())
# What is known of a leaf: its number, its text, or where its number lies.
Reading: TypeAlias = float | str | Region


def both_readings(first: Reading, second: Reading) -> Reading:
    """What two findings on one leaf say together."""
    if isinstance(first, Region):
        return first & second if isinstance(second, Region) else both_readings(second, first)
    agree = float(first) in second if isinstance(second, Region) else first == second
    return first if agree else NOWHERE
