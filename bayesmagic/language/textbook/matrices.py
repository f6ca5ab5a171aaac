"""Rows of numbers under a label: `T = [[0.9, 0.1], [0.2, 0.8]]`, or a grid with names along its sides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesmagic.language.textbook.patterns import NUMBER, RULER


class Matrix(NamedTuple):
    lines: range  # where it stands
    label: str
    rows: list[list[str]]
    row_names: list[str]  # empty if it has none
    column_names: list[str]


def cells_of(text: str) -> list[str]:
    return re.findall(r"""[^\s,;:|\[\](){}"']+""", text)


def matrices_in(codes: Sequence[str], label: str) -> Iterator[Matrix]:
    """Each one of two rows or more, whose label fits the pattern."""
    for at, code in enumerate(codes):
        opening = re.fullmatch(rf"\s*({label})\s*(?:[:=]\s*(?:np\.array)?(.*))?", code, re.IGNORECASE)
        if opening and (matrix := _matrix(opening[1], [opening[2] or "", *codes[at + 1 :]], at)):
            yield matrix


def _matrix(label: str, texts: Sequence[str], at: int) -> Matrix | None:
    rows: list[list[str]] = []
    columns: list[str] = []
    count = 0
    for text in texts:
        if count and not text.strip():
            break
        parts = (
            [] if re.fullmatch(RULER, text) else list(filter(None, map(cells_of, re.split(r"[\];]", text))))
        )
        if len(parts) == 1 and not (rows or columns) and not re.fullmatch(NUMBER, parts[0][-1]):
            columns = parts[0]
        elif all(_is_row(cells, rows[0] if rows else cells) for cells in parts):
            rows += parts
        else:
            break
        count += 1
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        return None
    names = [row.pop(0) for row in rows] if not re.fullmatch(NUMBER, rows[0][0]) else []
    return Matrix(range(at, at + count), label, rows, names, columns[-len(rows[0]) :])


def _is_row(cells: Sequence[str], first: Sequence[str]) -> bool:
    """Numbers, after a name if the first row has one."""
    numbers = cells if re.fullmatch(NUMBER, first[0]) else cells[1:]
    return len(cells) > 1 and all(re.fullmatch(NUMBER, cell) for cell in numbers)


def put(codes: list[str], lines: range, statements: Sequence[str]) -> None:
    """The statements take the place of these lines."""
    codes[lines.start : lines.stop] = ["; ".join(statements), *[""] * (len(lines) - 1)]
