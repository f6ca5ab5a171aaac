"""Which cells are missing, and which column stands behind each variable."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bayesmagic.common.names import DECIMAL, MISSING_WORDS, as_number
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

    @cached_property
    def words(self) -> list[str]:
        """In lower case: they match in any."""
        return sorted({*MISSING_WORDS, *(word.strip().lower() for word in self.extra)})

    @cached_property
    def spared(self) -> list[str]:
        """The exact spellings that look missing and are not. `Na` is sodium."""
        sodium = [] if any(word.lower() == "na" for word in self.extra) else ["Na"]
        return sodium + [state for state in self.states if state.lower() in self.words]

    @cached_property
    def numbers(self) -> list[float]:
        """Codes such as -999."""
        return [n for word in self.extra if word not in self.states and (n := as_number(word)) is not None]


@dataclass(frozen=True)
class RowRules:
    """What must be known to read any row. Names are the table's own."""

    missing: tuple[str, ...] = ()  # more words for a missing cell
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each column's declared states
    label: str | None = None  # a row that lacks this cell is left out
    weight: str | None = None

    def missing_values(self, column: str) -> MissingValues:
        words = MissingValues(self.missing).words
        return MissingValues(
            self.missing, tuple(s for s in self.declared.get(column, ()) if s.lower() in words)
        )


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

    @property
    def needed(self) -> list[str]:
        """The columns that are read."""
        return list(dict.fromkeys(name for name in (*self.columns, self.rules.weight) if name is not None))

    @property
    def numeric(self) -> list[str | None]:
        """The columns that are read as numbers."""
        pairs = zip(self.variables, self.columns, strict=True)
        return [self.rules.weight, *(column for variable, column in pairs if reads_numbers(variable))]

    def only(self, kept: Collection[int | None]) -> DataSchema:
        """As if the table had no columns for the other variables."""
        return replace(
            self, columns=tuple(name if v in kept else None for v, name in enumerate(self.columns))
        )
