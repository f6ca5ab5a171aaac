"""What a first pass learns about a table: enough to decide kinds and states. Profiles of parts add up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, natural_order
from bayesmagic.data.majority import Vote
from bayesmagic.data.states import spelling_groups

FEW_VALUES = 64  # a column of numbers has its values listed only up to this many, unless all are asked for
FIRST_ROWS = 512  # enough to tell of most numeric columns that they have many values, or fractions
MOST_NON_NUMERIC = 4  # how many of a column's words are kept as examples
PADDED = "^0[0-9]{3,}$"  # a number that is written as a code, such as 02134

_MOST_EXAMPLES = 200

# How closely to look. "numbers" checks a column that is to be read as numbers; "kind" adds what a guess at
# its kind needs; "values" lists them even for numbers; "gaps" wants no more than the missing cells.
Depth: TypeAlias = Literal["numbers", "kind", "values", "gaps"]


@dataclass(frozen=True)
class Categories:
    """What a categorical type declares. Some, such as polars' `Categorical`, list no states."""

    states: tuple[str, ...] = ()
    ordered: bool = False

    def __add__(self, other: Categories) -> Categories:
        """An order holds only if the parts agree on it."""
        fewer, more = sorted((self, other), key=lambda categories: len(categories.states))
        shared = set(fewer.states)
        agree = tuple(state for state in more.states if state in shared) == fewer.states
        if self == other or (agree and more.ordered):
            return more
        return Categories(tuple(natural_order({*self.states, *other.states})))


@dataclass(frozen=True)
class Profile:
    """One column. Rows that are left out for want of a class count too, except where it says "used"."""

    cells: int = 0  # that are not missing
    missing: int = 0  # in the rows used
    gaps: frozenset[str] = frozenset()  # how missing cells were spelled, other than as nothing
    numeric: int = 0  # cells that are finite numbers
    low: float = math.inf  # the least of those numbers
    high: float = -math.inf
    whole: bool = True  # they are all whole numbers
    padded: bool = False  # some are written with zeros in front
    words: int = 0  # roughly, in the cells that are not numbers
    # Each spelling and the rows used that hold it; None when there were too many to list.
    values: Mapping[str, int] | None = field(default_factory=dict)
    crowded: bool = False  # it has more than MAX_STATES values
    non_numeric: tuple[str, ...] = ()  # the first few values that are not numbers
    categories: Categories | None = None  # where the column's own type is categorical
    # At the depths "kind" and "values":
    unique: bool | None = (
        False  # all are whole numbers, and none comes twice; None if only no part repeats one
    )
    weight: float = 0.0  # of the numbers in the rows used
    majority: Vote = field(default_factory=Vote)  # among those

    def __add__(self, other: Profile) -> Profile:
        values: Counter[str] | None = None
        if self.values is not None and other.values is not None:
            values = Counter(self.values)
            values.update(other.values)
        crowded = self.crowded or other.crowded or len(values or ()) > MAX_STATES
        categories = self.categories or other.categories
        if self.categories and other.categories:
            categories = self.categories + other.categories
        return Profile(
            cells=self.cells + other.cells,
            missing=self.missing + other.missing,
            gaps=self.gaps | other.gaps,
            numeric=self.numeric + other.numeric,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            whole=self.whole and other.whole,
            padded=self.padded or other.padded,
            words=self.words + other.words,
            values=None if crowded else values,
            crowded=crowded,
            non_numeric=tuple(sorted({*self.non_numeric, *other.non_numeric})[:MOST_NON_NUMERIC]),
            categories=categories,
            unique=self._unique_with(other),
            weight=self.weight + other.weight,
            majority=self.majority + other.majority,
        )

    def _unique_with(self, other: Profile) -> bool | None:
        if False in (self.unique, other.unique):
            return False
        apart = self.high < other.low or other.high < self.low
        return True if self.unique and other.unique and apart else None

    @property
    def all_numbers(self) -> bool:
        return self.numeric == self.cells > 0

    @cached_property
    def distinct(self) -> int | None:
        """How many different things the column holds; None for a great many."""
        return None if self.values is None else len(spelling_groups(self.values))

    @cached_property
    def examples(self) -> list[str]:
        """Values that are not numbers, evenly from their sorted list, so that the rows' order has no say."""
        words = sorted(value for value in self.values or self.non_numeric if as_number(value) is None)
        return words[:: len(words) // _MOST_EXAMPLES + 1]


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
