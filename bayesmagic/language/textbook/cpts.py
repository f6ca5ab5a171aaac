"""A conditional table below its P(…), as it is printed: in columns, with no colons and no indent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from bayesmagic.language.textbook.patterns import NUMBER, RULER

_HEAD = r"\s*(Pr?\(([^()|]+)\|([^()|=]+)\))\s*:?"


def with_thetas(cell: Sequence[str]) -> list[str]:
    """A last column headed `Θ_B|A` is P(B | A)."""
    return [re.sub(r"(?<=\s)Θ_?\{?(\w+(?:\|[\w,]+)?)\}?\s*$", r"P(\1)", line) for line in cell]


def with_colons(cell: Sequence[str]) -> list[str]:
    lines = list(cell)
    for at, code in enumerate(cell[:-1]):
        if head := re.fullmatch(_HEAD, code):
            _read_rows(lines, at, head[1], _cells(head[2]), _cells(head[3]))
    return lines


def _cells(text: str) -> list[str]:
    return re.findall(r"[^\s|,()\[\]]+", text)


def _read_rows(lines: list[str], at: int, head: str, targets: list[str], parents: list[str]) -> None:
    """Below `P(W | S, R)`: rows such as `T F 0.9` or `+s -r +w 0.9`, or a header that names the columns."""
    names = {name.lower(): name for name in (*parents, *targets)}
    *keys, last = _cells(re.sub(r"Pr?\([^()]*\)", "P", lines[at + 1])) or [""]
    stems = [key[1:] for key in keys if key[0] in "+-"]
    if sorted(stems) == sorted(names):
        lines[at] = " ".join([*(names[stem] for stem in stems), head])  # a header, for tables.py
        return
    if set(parents) <= set(keys) <= set(names.values()) and last.lower() in ("p", "prob"):
        target = head if set(targets) <= set(keys) else f"P({targets[0]})"
        lines[at : at + 2] = ["", " ".join([*keys, target])]
        return

    def is_row(line: str) -> bool:
        numbers = _cells(line)[len(parents) :]
        is_filled = bool(numbers) and all(re.fullmatch(NUMBER, one) for one in numbers)
        return bool(re.fullmatch(RULER, line)) or (is_filled and not re.search(r"[:=(]", line))

    rows = list(takewhile(is_row, lines[at + 1 :]))
    if len(rows) > 1:
        lines[at] = f"{head}:"
        for index, row in enumerate(rows, at + 1):
            states, numbers = _cells(row)[: len(parents)], _cells(row)[len(parents) :]
            lines[index] = (
                "" if re.fullmatch(RULER, row) else f"    {', '.join(states)}: {', '.join(numbers)}"
            )
