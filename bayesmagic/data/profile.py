"""What a first pass learns about a table: enough to decide kinds and states. Profiles of parts add up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from bayesmagic.common.config import MAX_STATES

FEW_VALUES = 64  # a column of numbers has its values listed only up to this many, unless all are asked for
MOST_NON_NUMERIC = 4  # how many of a column's words are kept as examples

# How closely to look. "kind" is enough to guess the column's kind; "values" lists them even for numbers;
# "gaps" wants no more than the count of missing cells.
Depth: TypeAlias = Literal["kind", "values", "gaps"]


@dataclass(frozen=True)
class Profile:
    """One column. Rows that are left out for want of a class count too, except where it says "used"."""

    cells: int = 0  # that are not missing
    missing: int = 0  # in the rows used
    numeric: int = 0  # cells that are finite numbers
    low: float = math.inf  # the least of those numbers
    high: float = -math.inf
    whole: bool = True  # they are all whole numbers
    total: float = 0.0  # of the numbers, while they are whole
    words: int = 0  # roughly, in the cells that are not numbers
    # Each spelling and the rows used that hold it; None when there were too many to list.
    values: Mapping[str, int] | None = field(default_factory=dict)
    crowded: bool = False  # it has more than MAX_STATES values
    non_numeric: tuple[str, ...] = ()  # the first few values that are not numbers
    categories: bool = False  # the frame itself says that it is categorical

    def __add__(self, other: Profile) -> Profile:
        values: Counter[str] | None = None
        if self.values is not None and other.values is not None:
            values = Counter(self.values)
            values.update(other.values)
        crowded = self.crowded or other.crowded or len(values or ()) > MAX_STATES
        return Profile(
            self.cells + other.cells,
            self.missing + other.missing,
            self.numeric + other.numeric,
            min(self.low, other.low),
            max(self.high, other.high),
            self.whole and other.whole,
            self.total + other.total,
            self.words + other.words,
            None if crowded else values,
            crowded,
            tuple(sorted({*self.non_numeric, *other.non_numeric})[:MOST_NON_NUMERIC]),
            self.categories or other.categories,
        )

    @property
    def all_numbers(self) -> bool:
        return self.numeric == self.cells > 0


@dataclass(frozen=True)
class Survey:
    """The profiles of some columns, and the size of the table."""

    columns: Mapping[str, Profile]
    rows: int  # used
    weight: float  # of those rows
    unlabelled: int  # rows that are left out for want of a class

    def __add__(self, other: Survey) -> Survey:
        return Survey(
            {name: profile + other.columns[name] for name, profile in self.columns.items()},
            self.rows + other.rows,
            self.weight + other.weight,
            self.unlabelled + other.unlabelled,
        )
