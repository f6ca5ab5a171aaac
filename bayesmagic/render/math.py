"""Mathematics as a tree, so that every renderer sets one derivation.

    Quotient(Prob("A, B"), Sum([Numeral("0.2"), Ratio(Numeral("1"), Numeral("3"))]))

A tree holds no brackets for precedence: `operand` tells a renderer where they go. Every string is plain
text, which the renderer escapes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias


@dataclass(frozen=True)
class Numeral:
    """A number as `common.numbers` writes it: `0.25`, `1,200`, `2.000e-5`, `40%`."""

    text: str


@dataclass(frozen=True)
class Symbol:
    """A letter, perhaps with a subscript: x, f₂."""

    letter: str
    index: int | None = None


@dataclass(frozen=True)
class Phrase:
    """Words that stay upright and as they are, such as a name or what the user typed."""

    text: str


@dataclass(frozen=True)
class Omitted:
    """Stands for the terms or factors that are left out: `…`, or `… and 3 more factors`."""

    remark: str = ""


@dataclass(frozen=True)
class Prob:
    """P(subject | given), with each side as it is typed in a cell."""

    subject: str
    given: str = ""

    @property
    def inside(self) -> str:
        """What stands between the brackets."""
        return f"{self.subject} | {self.given}" if self.given else self.subject

    @property
    def text(self) -> str:
        return f"P({self.inside})"


@dataclass(frozen=True)
class Indicator:
    """[event]: 1 where the event holds, and 0 elsewhere."""

    event: str


@dataclass(frozen=True)
class Call:
    """f₁(A, B), likelihood(A)."""

    function: Symbol | Phrase
    arguments: str


@dataclass(frozen=True)
class Power:
    base: Math
    exponent: int | Numeral


@dataclass(frozen=True)
class Ratio:
    """A small fraction that reads as one number: 6/9."""

    top: Math
    bottom: Math


@dataclass(frozen=True)
class Quotient:
    """A division, stacked where the renderer can."""

    top: Math
    bottom: Math


@dataclass(frozen=True)
class Multiple:
    """0.98 x."""

    coefficient: Numeral
    of: Math


@dataclass(frozen=True)
class Product:
    """`signs` stand between the factors, each × or /. With none, the factors stand side by side."""

    factors: Sequence[Math]
    signs: Sequence[str] = ()


@dataclass(frozen=True)
class Sum:
    """`signs` stand between the terms, each + or −. With none, all are added."""

    terms: Sequence[Math]
    signs: Sequence[str] = ()


@dataclass(frozen=True)
class SumOver:
    """Σ, over the states of the variables named."""

    variables: str
    body: Math


@dataclass(frozen=True)
class Bracketed:
    inside: Math


@dataclass(frozen=True)
class Equals:
    """a = b = c, on one line."""

    sides: Sequence[Math]


@dataclass(frozen=True)
class FinalFigure:
    """The figure that a derivation ends with, and its exact value where that says more."""

    value: Numeral
    exactly: Ratio | None = None


Math: TypeAlias = (
    Numeral
    | Symbol
    | Phrase
    | Omitted
    | Prob
    | Indicator
    | Call
    | Power
    | Ratio
    | Quotient
    | Multiple
    | Product
    | Sum
    | SumOver
    | Bracketed
    | Equals
    | FinalFigure
)


def added(terms: Iterable[Math]) -> Math:
    """a + b + c. One term is just itself."""
    listed = tuple(terms)
    return listed[0] if len(listed) == 1 else Sum(listed)


def times(factors: Iterable[Math]) -> Math:
    """a × b × c. One factor is just itself."""
    listed = tuple(factors)
    return listed[0] if len(listed) == 1 else Product(listed, ["×"] * (len(listed) - 1))


def side_by_side(factors: Iterable[Math]) -> Math:
    """P(A) P(B | A). One factor is just itself."""
    listed = tuple(factors)
    return listed[0] if len(listed) == 1 else Product(listed)


class Binding(IntEnum):
    """How tightly a node holds together, loosest first."""

    SUM = 1
    PRODUCT = 2
    FRACTION = 3
    ATOM = 4


def binding(node: Math) -> Binding:
    match node:
        case Sum() | Equals():
            return Binding.SUM
        case Product() | SumOver() | Quotient():
            return Binding.PRODUCT
        case Multiple(_, of):
            return Binding.ATOM if isinstance(of, Symbol) else Binding.PRODUCT
        case Ratio() | Power():
            return Binding.FRACTION
    return Binding.ATOM


def operand(part: Math, within: Math) -> Math:
    """A part of a node, in brackets if it would otherwise be misread."""
    match within:
        case Sum() | SumOver():
            loose = binding(part) <= Binding.SUM
        case Product():
            loose = binding(part) <= Binding.PRODUCT
        case Quotient():
            loose = isinstance(part, Ratio)  # its bar holds anything else together
        case _:
            loose = binding(part) < Binding.ATOM
    return Bracketed(part) if loose else part
