"""The parts that statements share: words, numbers, events, evidence and sources of data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from bayesmagic.errors import Span

Sign: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">=", "in"]
Operator: TypeAlias = Literal["+", "-", "*", "/", "^", "max", "min", "abs"]

# Words. The parser replaces `$p` by the Word or Number that it stands for.
# Words and numbers are never changed either. Plain slots are quicker still, and a large table is all these.


@dataclass(slots=True, unsafe_hash=True)
class Word:
    """A name or a state, without its quotes."""

    text: str
    span: Span
    quoted: bool = False

    @property
    def wildcard(self) -> bool:
        return self.text == "*" and not self.quoted


@dataclass(slots=True, unsafe_hash=True)
class Number:
    value: Fraction
    text: str
    span: Span
    unit: Fraction | None = None  # of a decimal's or a percentage's last digit; None if it is exact


# Formulas on variables.


class Operation(NamedTuple):
    """`operands[0] signs[0] operands[1] …`, left to right. A lone operand has one sign: `-` or `abs`."""

    operands: tuple[Quantity, ...]
    signs: tuple[Operator, ...]
    span: Span


Quantity: TypeAlias = Word | Number | Operation


class Formula(NamedTuple):
    """`D1 + D2 >= 8`, `2 < X <= 5`. With one side and no sign, it is a number and no event."""

    sides: tuple[Quantity, ...]
    signs: tuple[Sign, ...]
    span: Span


# Events and evidence.


class Bare(NamedTuple):
    """A word on its own: a variable, or a state of exactly one."""

    word: Word
    span: Span


class Comparison(NamedTuple):
    """`X = a`, `X in (a, b)`, `X < 3`, `X = Y`. Only `in` and a run have more than one value."""

    name: Word
    sign: Sign
    values: Sequence[Word]
    span: Span


class Negation(NamedTuple):
    part: Condition
    span: Span


class Junction(NamedTuple):
    sign: Literal["and", "or"]
    parts: tuple[Condition, ...]
    span: Span


class Times(NamedTuple):
    """`3 times Heads`: independent trials, in each of which the part holds."""

    repeats: int
    part: Condition
    span: Span


class AtLeast(NamedTuple):
    """`at least 2 of A, B, C`."""

    least: int
    parts: tuple[Condition, ...]
    span: Span


Leaf: TypeAlias = Bare | Comparison
Condition: TypeAlias = Leaf | Negation | Junction | Times | Formula | AtLeast


class Do(NamedTuple):
    parts: tuple[Condition, ...]
    span: Span


class Soft(NamedTuple):
    """`likelihood(X: a 0.8, b 0.2)` or `belief(…)`."""

    kind: Literal["likelihood", "belief"]
    name: Word
    weights: tuple[tuple[Word, Number], ...]
    span: Span


Term: TypeAlias = Condition | Do | Soft  # one of the comma-separated parts of evidence


class Probability(NamedTuple):
    """`P(targets | given)`, each side split at its outer commas."""

    targets: tuple[Condition, ...]
    given: tuple[Term, ...]
    span: Span


class DataSource(NamedTuple):
    """What follows `data`, `update` or `evaluate on`."""

    kind: Literal["inline", "file", "python", "example"]
    name: str  # the path, the Python name or the example's; "" if inline
    lines: tuple[Span, ...]  # of an inline table, without comment lines; each span's `text` is the line
    span: Span


def conjuncts(terms: Iterable[Term]) -> Iterator[Term]:
    """The terms, split at each `and` as well."""
    for term in terms:
        if isinstance(term, Junction) and term.sign == "and":
            yield from conjuncts(term.parts)
        else:
            yield term


def leaves(terms: Iterable[Term]) -> Iterator[Leaf]:
    """The bare words and comparisons that the events among these terms are made of.

    Each name in a formula counts as a bare word.
    """
    for term in terms:
        if isinstance(term, Bare | Comparison):
            yield term
        elif isinstance(term, Negation | Times):
            yield from leaves([term.part])
        elif isinstance(term, Junction | AtLeast):
            yield from leaves(term.parts)
        elif isinstance(term, Formula):
            yield from (Bare(name, name.span) for name in names_in(term.sides))


def atoms(quantities: Iterable[Quantity]) -> Iterator[Word | Number]:
    for quantity in quantities:
        if isinstance(quantity, Operation):
            yield from atoms(quantity.operands)
        else:
            yield quantity


def names_in(quantities: Iterable[Quantity]) -> list[Word]:
    return [atom for atom in atoms(quantities) if isinstance(atom, Word)]


def word_of(leaf: Leaf) -> Word:
    """The bare word, or the name that is compared."""
    return leaf.word if isinstance(leaf, Bare) else leaf.name


def words_in(leaf: Leaf) -> tuple[Word, ...]:
    """Every word that could name a variable."""
    return (leaf.word,) if isinstance(leaf, Bare) else (leaf.name, *leaf.values)


def is_open(term: Term) -> bool:
    """Whether a part of a table's head names none of its variable's states: `X` or `X = *`."""
    if isinstance(term, Comparison):
        return term.sign == "=" and term.values[0].wildcard
    return isinstance(term, Bare)
