"""Rows that miss 1: which are rescaled, which of those are reported, and which are refused."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.common.wording import counted, listing
from bayesmagic.formats.document import Document

_EXACT = 1e-14  # a row this close to 1 is left as it is, so that saving and loading changes nothing
_UNSEEN = 1e-6  # single precision misses by this much, and no shown digit moves


def rescaled_silently(rows: Floats) -> Floats | None:
    """The rows summing to 1, if none misses it by enough to report."""
    if not 0 <= rows.min() <= rows.max() <= 2:
        return None
    sums = rows.sum(axis=1)
    misses = np.abs(sums - 1)
    worst = misses.max()
    if worst <= _EXACT:
        return rows
    return _divided(rows, sums, misses) if worst <= _UNSEEN else None


def rows_sum_to_one(rows: Floats) -> bool:
    """Whether every row does, but for rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.abs(rows.sum(axis=1) - 1).max() <= _rounding(rows.shape[1]))


class Rescaler:
    """Makes each row of a file's tables sum to 1, and keeps count of those that the user should hear of."""

    def __init__(self, document: Document, any_weights: bool = False) -> None:
        """`any_weights` is for a format whose rows are defined only up to a constant."""
        self.error = document.error
        self.any_weights = any_weights
        self._rescaled: dict[str, dict[str, int]] = {"rounded": {}, "counts or weights": {}}

    def normalised(
        self, name: str, rows: Floats, label: Callable[[int], str], place: Callable[[int], int]
    ) -> Floats:
        """Rescale the rows that are rounded or are counts, and refuse any other that misses 1."""
        if (tidy := rescaled_silently(rows)) is not None:
            return tidy

        def refuse(wrong: Mask, cause: str, hint: str | None = None) -> None:
            if wrong.any():
                row = int(wrong.argmax())
                raise self.error(f"{label(row)} {cause.format(sums[row])}", place(row), hint)

        with np.errstate(over="ignore", invalid="ignore"):
            sums = rows.sum(axis=1)
        refuse(rows.min(axis=1) < 0, "holds a negative number")
        refuse(sums == 0, "is all zeros, and cannot sum to 1")
        refuse(~np.isfinite(sums), "holds numbers that are too large")
        misses = np.abs(sums - 1)
        far = misses > _rounding(rows.shape[1])
        if not self.any_weights:
            # Beside rows of probabilities, a row such as 0.2, 8 is a mistake and not a count.
            counts = (rows == np.round(rows)).all(axis=1) | bool((rows.max(axis=1) > 1).all())
            refuse(far & ~counts, "sums to {:.6g}, not 1", "only rounded rows and counts are rescaled")
        for cause, chosen in zip(self._rescaled, (~far & (misses > _UNSEEN), far), strict=True):
            if chosen.any():
                self._rescaled[cause][name] = int(chosen.sum())
        return _divided(rows, sums, misses)

    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"Rescaled {counted(sum(rows.values()), 'row')} to sum to 1 ({cause}), "
            f"in {listing(list(rows), last=' and ')}."
            for cause, rows in self._rescaled.items()
            if rows
        )


def _divided(rows: Floats, sums: Floats, misses: Floats) -> Floats:
    return rows / np.where(misses > _EXACT, sums, 1)[:, None]


def _rounding(states: int) -> float:
    """How far from 1 a row may be for having been rounded to two decimals."""
    return min(max(0.005 * states, 0.02), 0.05) + 1e-9
