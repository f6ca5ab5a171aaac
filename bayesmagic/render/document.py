"""The blocks that every static output is made of.

Give them plain strings, and mathematics as a tree: the renderers escape, align and cut short.

    Page([
        Line(["Play = ", strong("yes"), muted(" with probability 0.8045")]),
        Grid(["Play", "probability", ""], [["yes", "0.8045", Bar(0.8045, tick=0.64)]]),
        Note("14 rows"),
    ])
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from bayesmagic.common.wording import counted
from bayesmagic.render.math import Math

MOST_ROWS = 40
MOST_COLUMNS = 14

Style: TypeAlias = Literal["strong", "muted", "code", "typed", "good", "bad"]


@dataclass(frozen=True, slots=True)
class Styled:
    text: Text
    style: Style


Inline: TypeAlias = str | Styled | Math
Text: TypeAlias = Inline | Sequence[Inline]  # a sequence runs together with no spaces


def strong(text: Text) -> Styled:
    return Styled(text, "strong")


def muted(text: Text) -> Styled:
    return Styled(text, "muted")


def code(text: str) -> Styled:
    return Styled(text, "code")


def typed(text: str) -> Styled:
    """Something to type, within a sentence. Plain text puts it in backticks, as messages do."""
    return Styled(text, "typed")


def message(text: str) -> list[Inline]:
    """A sentence in which backticks mark what to type, as an error's does."""
    return [typed(part) if i % 2 else part for i, part in enumerate(re.split(r"`([^`]+)`", text))]


def inline_listing(items: Sequence[Inline], most: int) -> list[Inline]:
    """`a, b and c`, cut short as `listing` is, for items that are not strings."""
    *first, last = items if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    parts = [part for item in first for part in (", ", item)][1:]
    return [*parts, " and ", last] if parts else [last]


def abridged(text: str, most: int = 240) -> str:
    """Without its middle, if it is too long to read: a question may give thousands of features."""
    return text if len(text) <= most else f"{text[: most * 3 // 4]} … {text[-most // 4 :]}"


@dataclass(frozen=True, slots=True)
class Bar:
    """A cell filled from `start` to `value`, both within 0..1, with a tick such as the prior."""

    value: float
    tick: float | None = None
    start: float = 0.0
    tone: Literal["plain", "against"] = "plain"


@dataclass(frozen=True, slots=True)
class CentredBar:
    """A cell with a bar that leaves the centre: -1 is fully left, 1 fully right, more is off the scale."""

    value: float

    @property
    def bar(self) -> Bar:
        return Bar(0.5 + self.value / 2, 0.5, 0.5, "against" if self.value < 0 else "plain")


Cell: TypeAlias = Text | Bar | CentredBar


@dataclass(frozen=True, slots=True)
class Row:
    """A row with a look of its own. A plain sequence of cells will do otherwise."""

    cells: Sequence[Cell]
    rule: bool = False  # a line above it
    strong: bool = False
    marked: bool = False  # highlighted, and flagged with ◂


@dataclass(frozen=True, slots=True)
class Grid:
    """A table. Rows past `most` are left out, and it says so; `foot` always shows, under a line.

    To spare making rows that will not show, pass the first few and the full number as `total`.
    """

    header: Sequence[Text]  # may be empty
    rows: Sequence[Row | Sequence[Cell]]
    foot: Sequence[Row | Sequence[Cell]] = ()
    title: Text = ""
    total: int | None = None
    most: int = MOST_ROWS

    def shown(self) -> tuple[list[Row], str, list[Row]]:
        """The rows that show, what to say of the rest, and the foot."""
        body, foot = (
            [row if isinstance(row, Row) else Row(row) for row in rows]
            for rows in (self.rows[: self.most], self.foot)
        )
        left = max(self.total or 0, len(self.rows)) - len(body)
        return body, f"… and {counted(left, 'more row')}" if left else "", foot


@dataclass(frozen=True, slots=True)
class Heading:
    text: Text


@dataclass(frozen=True, slots=True)
class Line:
    text: Text
    indent: int = 0  # in steps


@dataclass(frozen=True, slots=True)
class Note:
    """Small print. In a plain string, backticks mark what to type."""

    text: Text

    @property
    def styled(self) -> Text:
        return message(self.text) if isinstance(self.text, str) else self.text


@dataclass(frozen=True, slots=True)
class Verbatim:
    """Fixed-width lines, such as cell text or aligned equations."""

    text: str


@dataclass(frozen=True)
class Picture:
    """An SVG document with an opaque background of its own, and what plain text shows in its place."""

    svg: str | Callable[[], str]  # a function spares plain text the drawing
    alt: str
    text: str = ""  # `[alt]` if empty

    @cached_property
    def drawing(self) -> str:
        return self.svg if isinstance(self.svg, str) else self.svg()


@dataclass(frozen=True, slots=True)
class Details:
    """Folded under its summary in HTML; plain text shows all of it."""

    summary: Text
    blocks: Sequence[Block]
    open: bool = False


@dataclass(frozen=True, slots=True)
class Beside:
    """Side by side as far as the width allows; one under another in plain text."""

    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class Equation:
    """`left = sides[0] = sides[1] …`, set apart from the text. The renderer breaks its lines."""

    left: Math
    sides: Sequence[Math]
    relation: Literal["=", "∝", "≈"] = "="


SimpleBlock: TypeAlias = Heading | Line | Note | Verbatim | Grid | Picture | Details | Beside
Block: TypeAlias = SimpleBlock | Equation
