"""The statements that define a model."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from bayesmagic.errors import Span
from bayesmagic.language.syntax.terms import Condition, DataSource, Number, Probability, Word

# What can stand for one row of a table.


class Numbers(NamedTuple):
    """`0.7, 0.3`, or a single entry."""

    numbers: tuple[Number, ...]
    span: Span


class Pairs(NamedTuple):
    """`sunny 0.7, cloudy 0.3`."""

    pairs: tuple[tuple[Word, Number], ...]
    span: Span


class Uniform(NamedTuple):
    span: Span


Parameter: TypeAlias = Number | Word  # a word names a parent whose states are numbers


class ParentRow(NamedTuple):
    """`Bias`, in `P(Heads | Bias) = Bias`: the entry is the parent's own number."""

    chance: Word
    span: Span


class Binomial(NamedTuple):
    """`binomial(10, 0.8)`."""

    trials: Parameter
    chance: Parameter
    span: Span


class Poisson(NamedTuple):
    """`poisson(3)`."""

    mean: Parameter
    span: Span


class Beta(NamedTuple):
    """`beta(2, 2)`."""

    a: Parameter
    b: Parameter
    span: Span


class Normal(NamedTuple):
    """`normal(73, 6.2)`."""

    mean: Parameter
    variance: float
    span: Span


class NamedCause(NamedTuple):
    """`Cold 0.4` or `Load = high 0.5`."""

    name: Word
    state: Word | None
    strength: Number


class NoisyOr(NamedTuple):
    """`noisyor Cold 0.4, Flu 0.8, leak 0.01`."""

    causes: tuple[NamedCause, ...]
    span: Span


RowValue: TypeAlias = Numbers | Pairs | Uniform | ParentRow | Binomial | Poisson | Beta | Normal | NoisyOr


def parents_in(row: RowValue) -> list[Word]:
    """The parents that stand for its numbers."""
    return [part for part in row if isinstance(part, Word)]


def only_number(row: RowValue) -> Number | None:
    """The number, if the row is a single entry."""
    return row.numbers[0] if isinstance(row, Numbers) and len(row.numbers) == 1 else None


# Written models.


class Declaration(NamedTuple):
    """`A, B: low, high`."""

    names: tuple[Word, ...]
    states: tuple[str, ...]
    span: Span


class Arcs(NamedTuple):
    """`A, B -> C <- D` or a factorisation, as links: an arc from each parent to each child."""

    links: tuple[tuple[tuple[Word, ...], tuple[Word, ...]], ...]
    span: Span

    @property
    def words(self) -> list[Word]:
        return [word for parents, children in self.links for word in (*parents, *children)]


class Entry(NamedTuple):
    """`P(…) = ROW`."""

    head: Probability
    row: RowValue
    span: Span

    @property
    def values(self) -> list[RowValue]:
        return [self.row]


class TableRow(NamedTuple):
    """`yes, low: ROW`, with a state or `*` for each variable that the block's head leaves open."""

    keys: tuple[Word, ...]
    row: RowValue
    span: Span


class TableBlock(NamedTuple):
    """`P(…):` and its indented rows."""

    head: Probability
    rows: tuple[TableRow, ...]
    span: Span

    @property
    def values(self) -> list[RowValue]:
        return [line.row for line in self.rows]


TableStatement: TypeAlias = Entry | TableBlock


class Logical(NamedTuple):
    """`Ill = Cold or Flu`."""

    name: Word
    event: Condition
    span: Span


class Sourced(NamedTuple):
    """Where the model, or its data, comes from."""

    keyword: Literal["use", "data", "update"]
    source: DataSource
    span: Span
