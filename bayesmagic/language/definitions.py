"""The statements that define a model, before any name is looked up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from bayesmagic.errors import Span
from bayesmagic.language.syntax import Condition, DataSource, Number, Probability, Question, Word
from bayesmagic.model.provenance import Bins

# What can stand for one row of a table.


@dataclass(frozen=True, slots=True)
class Numbers:
    """`0.7, 0.3`, or a single entry."""

    numbers: tuple[Number, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Pairs:
    """`sunny 0.7, cloudy 0.3`."""

    pairs: tuple[tuple[Word, Number], ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Uniform:
    span: Span


@dataclass(frozen=True, slots=True)
class Normal:
    mean: float
    variance: float
    span: Span


@dataclass(frozen=True, slots=True)
class NoisyOr:
    causes: tuple[tuple[Word, Number], ...]
    span: Span


Row: TypeAlias = Numbers | Pairs | Uniform | Normal | NoisyOr

# Written models.


@dataclass(frozen=True, slots=True)
class Declaration:
    names: tuple[Word, ...]
    states: tuple[str, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Arcs:
    """`A, B -> C <- D` or a factorisation, as links: an arc from each parent to each child."""

    links: tuple[tuple[tuple[Word, ...], tuple[Word, ...]], ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Entry:
    """`P(…) = ROW`."""

    head: Probability
    row: Row
    span: Span


@dataclass(frozen=True, slots=True)
class TableRow:
    keys: tuple[Word, ...]
    row: Row
    span: Span


@dataclass(frozen=True, slots=True)
class Block:
    """`P(…):` and its indented rows."""

    head: Probability
    rows: tuple[TableRow, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Logical:
    name: Word
    event: Condition
    span: Span


# Where a model or its data comes from, and how it is learned.


@dataclass(frozen=True, slots=True)
class Sourced:
    keyword: Literal["use", "data", "update"]
    source: DataSource
    span: Span


@dataclass(frozen=True, slots=True)
class Smooth:
    amount: Number
    spread: bool
    shares: Pairs | None


@dataclass(frozen=True, slots=True)
class Setting:
    """A keyword, the names that it is about, and what it says of them."""

    keyword: str
    words: tuple[Word, ...]
    value: str | int | Bins | Smooth | Pairs | Uniform | Arcs | None
    span: Span


Definition: TypeAlias = Declaration | Arcs | Entry | Block | Logical | Sourced | Setting


@dataclass(frozen=True, slots=True)
class Cell:
    definitions: tuple[Definition, ...]
    questions: tuple[Question, ...]
