"""Which cells are missing, and which column stands behind each variable."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from bayesmagic.common.names import DECIMAL, MISSING_WORDS, as_number
from bayesmagic.model.amounts import AmountFormat
from bayesmagic.model.dates import DatePart
from bayesmagic.model.variables import Variable

# Every backend is given the same characters to trim and the same pattern, so that all read a cell alike.
SPACES = " \t\r\n\f\v\u00a0\u2007\u2009\u202f\u3000"
ZERO_TIME = r"(?:[ T]00:00:00)?(?:\.0+)?$"  # what a timestamp does not need
NUMBER = f"^{DECIMAL}$"


@dataclass(frozen=True)
class MissingValues:
    """What marks a missing cell in one column."""

    extra: tuple[str, ...] = ()  # from `missing "-"`
    states: tuple[str, ...] = ()  # a declared state is never missing
    usual: bool = True  # whether `NA`, `?` and the like are missing, as they are not among categories

    @cached_property
    def words(self) -> list[str]:
        """In lower case: they match in any."""
        usual = MISSING_WORDS if self.usual else [""]
        extra = [word.strip() for word in self.extra]
        by_letter = ("".join(letter.lower()[0] for letter in word) for word in extra)  # as Arrow lowers them
        return sorted({*usual, *map(str.lower, extra), *by_letter})

    @cached_property
    def spared(self) -> list[str]:
        """The exact spellings that look missing and are not. `Na` is sodium."""
        sodium = [] if any(word.lower() == "na" for word in self.extra) else ["Na"]
        return sodium + [state for state in self.states if state.lower() in self.words]

    @cached_property
    def numbers(self) -> list[float]:
        """Codes such as -999."""
        return [n for word in self.extra if word not in self.states and (n := as_number(word)) is not None]

    def marks(self, text: str) -> bool:
        """Whether this trimmed text is a missing cell."""
        if text.lower() in self.words and text not in self.spared:
            return True
        return bool(self.numbers) and as_number(text) in self.numbers


@dataclass(frozen=True)
class CellRules:
    """How to read the cells of one column."""

    missing: MissingValues = MissingValues()
    amounts: AmountFormat | None = None
    date_part: DatePart | None = None

    @property
    def rewrites(self) -> bool:
        """Whether a cell's text is changed before it is read."""
        return self.amounts is not None or self.date_part is not None

    def among_categories(self) -> CellRules:
        """A category is a declared state. That does not hold where the cells are read as something else."""
        return self if self.rewrites else replace(self, missing=replace(self.missing, usual=False))


@lru_cache(maxsize=64)
def _cell_rules(
    extra: tuple[str, ...],
    states: tuple[str, ...] = (),
    amounts: AmountFormat | None = None,
    date_part: DatePart | None = None,
) -> CellRules:
    """Most columns share one, and so what it has worked out."""
    return CellRules(MissingValues(extra, states), amounts, date_part)


@dataclass(frozen=True)
class RowRules:
    """What must be known to read any row. Names are the table's own, or those of parts of its dates."""

    missing: tuple[str, ...] = ()  # more words for a missing cell
    missing_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # and more, for one column each
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each column's declared states
    amounts: Mapping[str, AmountFormat] = field(default_factory=dict)
    date_parts: Mapping[str, DatePart] = field(default_factory=dict)
    label: str | None = None  # a row that lacks this cell is left out
    weight: str | None = None

    def origin(self, column: str) -> str:
        """The table's column that this one is, or is a part of."""
        return self.date_parts[column].column if column in self.date_parts else column

    def origins(self, columns: Iterable[str | None]) -> list[str]:
        return list(dict.fromkeys(self.origin(column) for column in columns if column is not None))

    def cells(self, column: str) -> CellRules:
        extra = self.missing + self.missing_in.get(self.origin(column), ())
        states = self.declared.get(column, ())
        if states:
            words = _cell_rules(extra).missing.words
            states = tuple(state for state in states if state.lower() in words)
        return _cell_rules(extra, states, self.amounts.get(column), self.date_parts.get(column))


def reads_numbers(variable: Variable) -> bool:
    """Whether its cells are numbers, to be taken as they are or put in bins."""
    return variable.domain == "continuous" or variable.edges is not None


@dataclass(frozen=True)
class DataSchema:
    """How the columns of a table become a model's variables."""

    variables: tuple[Variable, ...]
    columns: tuple[str | None, ...]  # for each variable; None if the table lacks it
    rules: RowRules = RowRules()
    target: int | None = None
    presence: frozenset[int] = frozenset()  # the text variables that count a word once in each text
    pairs: frozenset[int] = frozenset()  # those that count neighbouring pairs of words too

    @property
    def needed(self) -> list[str]:
        """The table's columns that are read."""
        return self.rules.origins([*self.columns, self.rules.weight])

    @cached_property
    def numeric(self) -> list[str | None]:
        """The columns that are read as numbers."""
        pairs = zip(self.variables, self.columns, strict=True)
        return [self.rules.weight, *(column for variable, column in pairs if reads_numbers(variable))]

    @cached_property
    def all_numbers(self) -> bool:
        """Whether every variable that has a column is continuous."""
        pairs = zip(self.variables, self.columns, strict=True)
        return all(variable.domain == "continuous" for variable, column in pairs if column is not None)

    def only(self, kept: Collection[int | None]) -> DataSchema:
        """As if the table had no columns for the other variables."""
        return replace(
            self, columns=tuple(name if v in kept else None for v, name in enumerate(self.columns))
        )
