"""A page as plain text, for terminals and for comparing saved notebooks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

from bayesmagic.common.wording import width
from bayesmagic.render.document import (
    Bar,
    Beside,
    Block,
    Cell,
    CentredBar,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Picture,
    Row,
    SimpleBlock,
    Styled,
    Text,
    Verbatim,
)
from bayesmagic.render.linear import math_text, with_equations_as_lines

_BAR = 20
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def page_text(blocks: Sequence[Block]) -> str:
    return "\n".join(line.rstrip() for line in _blocks(blocks))


def plain(text: Text) -> str:
    """On one line, and with no character that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], _text(text))


def _text(text: Text) -> str:
    if isinstance(text, str):
        return text
    if isinstance(text, Styled):
        return f"`{_text(text.text)}`" if text.style == "typed" else _text(text.text)
    if isinstance(text, Sequence):
        return "".join(map(_text, text))
    return math_text(text)


def _blocks(blocks: Sequence[Block]) -> list[str]:
    lines: list[str] = []
    before: Block | None = None
    for block in with_equations_as_lines(blocks):
        close = isinstance(before, Heading) or (
            isinstance(before, Line | Note) and isinstance(block, Line | Note)
        )
        if lines and not close:
            lines.append("")
        lines += _block(block)
        before = block
    return lines


def _block(block: SimpleBlock) -> list[str]:
    match block:
        case Heading(text) | Note(text):
            return [plain(text)]
        case Line(text, indent):
            return ["  " * indent + plain(text)]
        case Verbatim(text):
            return [plain(line) for line in text.expandtabs().split("\n")]
        case Picture(_, alt, text):
            return _block(Verbatim(text or f"[{alt}]"))
        case Details(summary, blocks):
            return [plain(summary), *(f"  {line}" for line in _blocks(blocks))]
        case Beside(blocks):
            return _blocks(blocks)
        case Grid():
            return _grid(block)


def _grid(grid: Grid) -> list[str]:
    body, cut, foot = grid.shown()
    head = [Row(grid.header)] if grid.header else []
    rows = [*head, *body, *foot]
    texts = [[_cell(cell) for cell in row.cells] for row in rows]
    widths = [max(map(width, column)) for column in zip_longest(*texts, fillvalue="")]
    laid = [
        "  ".join(text + " " * (room - width(text)) for text, room in zip(row, widths, strict=False))
        for row in texts
    ]
    rule = "─" * max((width(line.rstrip()) for line in laid), default=0)
    lines = [plain(grid.title)] if grid.title else []
    end = len(head) + len(body)
    for i, (row, line) in enumerate(zip(rows, laid, strict=True)):
        if i and (row.rule or i in (len(head), end)):
            lines.append(rule)
        lines.append(line + " " * (len(rule) - width(line)) + "  ◂" if row.marked else line)
        if cut and i == end - 1:
            lines.append(cut)
    return lines


def _cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        low, high = sorted(_steps(end, _BAR) for end in (cell.start, cell.value))
        return " " * low + "█" * (high - low)
    if isinstance(cell, CentredBar):
        bar = "█" * _steps(abs(cell.value), _BAR // 2)
        if abs(cell.value) > 1:
            bar = "◀" + bar[1:] if cell.value < 0 else bar[1:] + "▶"
        return f"{bar:>{_BAR // 2}}|" if cell.value < 0 else f"{'':{_BAR // 2}}|{bar}"
    return plain(cell)


def _steps(share: float, room: int) -> int:
    # Rounding twice keeps a float's last bits, which differ between machines, from tipping a half.
    return round(round(min(max(share, 0), 1) * room, 6))
