"""A conditional table below its P(…), as it is printed: in columns, with no colons and no indent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from bayesmagic.language.textbook.matrices import NUMBER, RULE

_P = r"Pr?\(([^()|]+)(?:\|([^()|=]+))?\)"


def with_colons(codes: Sequence[str]) -> list[str]:
    lines = list(codes)
    for at, code in enumerate(codes[:-1]):
        if head := re.fullmatch(rf"\s*(?:CPT\s*:?\s*)?({_P})\s*[:=]?", code):
            _read_rows(lines, at, head)
        elif header := re.fullmatch(rf"[\s|]*((?:[^\W\d]\w*[\s|,]+)+)((?:{_P}[\s|,]*){{2,}})", code):
            _read_columns(lines, at, _cells(header[1]), [target for target, _ in re.findall(_P, header[2])])
    return lines


def _cells(text: str) -> list[str]:
    return re.findall(r"[^\s|,:()\[\]]+", re.sub(r"->|→|\s=\s", " ", text))


def _rows_below(lines: Sequence[str], at: int, keys: int) -> dict[int, list[str]]:
    """By line: so many states, and then numbers. A rule has no cells."""

    def is_row(below: int) -> bool:
        numbers = _cells(lines[below])[keys:]
        is_filled = bool(numbers) and all(re.fullmatch(NUMBER, one) for one in numbers)
        return bool(re.fullmatch(RULE, lines[below])) or (is_filled and not re.search(r"\w\(", lines[below]))

    rows = takewhile(is_row, range(at + 1, len(lines)))
    return {row: [] if re.fullmatch(RULE, lines[row]) else _cells(lines[row]) for row in rows}


def _read_rows(lines: list[str], at: int, head: re.Match[str]) -> None:
    """Below `P(W | S, R)`: rows such as `T F 0.9` or `+s -r +w 0.9`, or a header that names the columns."""
    targets, parents = _cells(head[2]), _cells(head[3] or "")
    names = {name.lower(): name for name in (*parents, *targets)}
    *keys, last = _cells(re.sub(_P, "P", lines[at + 1])) or [""]
    stems = [key[1:] for key in keys if key[0] in "+-"]
    if sorted(stems) == sorted(names):
        lines[at] = " ".join([*(names[stem] for stem in stems), head[1]])  # a header, for tables.py
    elif keys and set(parents) <= set(keys) <= set(names.values()) and last.lower() in ("p", "prob"):
        target = head[1] if set(targets) <= set(keys) else f"P({head[2]})"
        lines[at : at + 2] = ["", " ".join([*keys, target])]
    else:
        count = len(parents or targets)
        rows = _rows_below(lines, at, count)
        if len(rows) > 1 and not any(re.search(r"^\s.*:|=", lines[row]) for row in rows):
            lines[at] = f"{head[1]}:"
            for row, cells in rows.items():
                lines[row] = f"    {', '.join(cells[:count])}: {', '.join(cells[count:])}" if cells else ""


def _read_columns(lines: list[str], at: int, parents: Sequence[str], targets: Sequence[str]) -> None:
    """A header such as `A B P(C = x) P(C = y)`: each row has an entry for each P(…)."""
    rows = _rows_below(lines, at, len(parents))
    if {len(cells) for cells in rows.values() if cells} == {len(parents) + len(targets)}:
        lines[at] = ""
        for row, cells in rows.items():
            given = ", ".join(f"{name} = {state}" for name, state in zip(parents, cells, strict=False))
            entries = zip(targets, cells[len(parents) :], strict=False)
            lines[row] = "; ".join(f"P({target} | {given}) = {number}" for target, number in entries)
