"""The number that over half of a column's weight falls on, if there is one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayesmagic.common.arrays import Floats, Mask

_SAMPLE = 64


def is_over_half(part: float, whole: float) -> bool:
    """With a margin, so that rounding cannot decide an even split."""
    return part > whole * (0.5 + 1e-9)


def _has_equal_neighbours(numbers: Floats) -> bool:
    """In a ring. A number that holds over half of the places must stand beside itself."""
    return bool(numbers[0] == numbers[-1] or np.count_nonzero(numbers[1:] == numbers[:-1]))


@dataclass(frozen=True)
class Vote:
    """Boyer and Moore's majority vote, for parts of a table: a majority of the whole outlasts every sum.

    Another number may outlast them too. So `held` must be over half, or else be counted again.
    """

    value: float = 0.0
    lead: float = 0.0  # its weight, less that of the other numbers; 0 if no number has a majority
    held: float = 0.0  # its weight, in the parts where it is known

    @staticmethod
    def of(numbers: Floats, weights: Floats | None, whole: float) -> Vote:
        """`whole` is the weight of all the numbers. NaN is a gap.

        Two pivots from a sample split the numbers in three, and only a third that holds over half is searched
        further. The sample decides how soon the answer comes, and not what it is.
        """
        if weights is None and whole == len(numbers) > 1 and not _has_equal_neighbours(numbers):
            return Vote()

        def weight_of(chosen: Mask) -> float:
            return float(np.count_nonzero(chosen) if weights is None else weights @ chosen)

        while len(numbers):
            sample = np.sort(numbers[:: len(numbers) // _SAMPLE + 1])
            sample = sample[~np.isnan(sample)]
            if len(sample):
                low, high = sample[len(sample) // 3], sample[2 * len(sample) // 3]
                below, above = weight_of(numbers <= low), weight_of(numbers >= high)
                if is_over_half(below, whole) or is_over_half(above, whole):
                    for pivot in (low, high):
                        if is_over_half(held := weight_of(numbers == pivot), whole):
                            return Vote(float(pivot), 2 * held - whole, held)
                elif not is_over_half(whole - below - above, whole):
                    break
                thirds = [numbers < low, (numbers > low) & (numbers < high), numbers > high]
            else:
                thirds = [~np.isnan(numbers)]
            heavy = next((third for third in thirds if is_over_half(weight_of(third), whole)), None)
            if heavy is None:
                break
            numbers, weights = numbers[heavy], None if weights is None else weights[heavy]
        return Vote()

    def __add__(self, other: Vote) -> Vote:
        if self.value == other.value:
            return Vote(self.value, self.lead + other.lead, self.held + other.held)
        winner = max(self, other, key=lambda vote: vote.lead)
        return Vote(winner.value, abs(self.lead - other.lead), winner.held)
