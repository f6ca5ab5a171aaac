"""A conditional table below its P(…), as it is printed: in columns, with no colons and no indent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from bayesmagic.language.textbook.matrices import NUMBER, RULE

_P = r"Pr?\(([^()|]+)(?:\|([^()|=]+))?\)"


def with_colons(codes: Sequence[str]) -> list[str]:
    lines = [re.sub(r"(?i)^(?:\s*cpt\s+(?:for\s+)?)?(\w+\s*\|[\w\s,]+):$", r"P(\1):", code) for code in codes]
    for at, code in enumerate(lines[:-1]):
        if head := re.fullmatch(rf"\s*(?:CPT\s*:?\s*)?({_P}|U\(([\w\s,]+)\))\s*[:=]?", code):
            _read_rows(lines, at, head[1], _cells(head[2] or head[4]), _cells(head[3] or ""))
        elif header := re.fullmatch(
            r"(?i)[\s|]*((?:\w+[\s|,]+)+)(?:u|utility|payoff)(?:\([\w\s,]*\))?[\s|]*", code
        ):
            _read_rows(lines, at, f"U({', '.join(_cells(header[1]))})", _cells(header[1]), [])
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


def _read_rows(lines: list[str], at: int, head: str, targets: list[str], parents: list[str]) -> None:
    """Below `P(W | S, R)`: rows such as `T F 0.9` or `+s -r +w 0.9`, or a header that names the columns."""
    names = {name.lower(): name for name in (*parents, *targets)}
    *keys, last = _cells(re.sub(_P, "P", lines[at + 1])) or [""]
    stems = [key[1:] for key in keys if key[0] in "+-"]
    if sorted(stems) == sorted(names) and head[0] == "P":
        lines[at] = " ".join([*(names[stem] for stem in stems), head])  # a header, for tables.py
    elif keys and set(parents) <= set(keys) <= set(names.values()) and last.lower() in ("p", "prob"):
        target = head if set(targets) <= set(keys) else f"P({targets[0]})"
        lines[at : at + 2] = ["", " ".join([*keys, target])]
    else:
        count = len(parents or targets)
        # A line of the child's states may stand above the numbers.
        states = [cell.rpartition("=")[2] for cell in (*keys, last) if cell not in parents]
        has_states = parents and len(states) > 1 and not re.search(rf"[(=]\s|\(|\s{NUMBER}$", lines[at + 1])
        rows = _rows_below(lines, at + 1 if has_states else at, count)
        widths = {len(cells) - count for cells in rows.values() if cells}
        if (
            len(rows) < 2
            or any("=" in lines[row] for row in rows)
            or (has_states and widths != {len(states)})
        ):
            return
        if has_states:
            lines[at + 1] = ""
        elif any(re.match(r"\s.*:" if lines[at].endswith(":") else ".*:", lines[row]) for row in rows):
            return  # in the language as it stands; or else declarations, such as `X: 0, 1`, below a question
        lines[at] = f"{head}:"
        for row, cells in rows.items():
            numbers = map("{} {}".format, states, cells[count:]) if has_states else cells[count:]
            lines[row] = f"    {', '.join(cells[:count])}: {', '.join(numbers)}" if cells else ""


def _read_columns(lines: list[str], at: int, parents: Sequence[str], targets: Sequence[str]) -> None:
    """A header such as `A B P(C = x) P(C = y)`: each row has an entry for each P(…)."""
    rows = _rows_below(lines, at, len(parents))
    if {len(cells) for cells in rows.values() if cells} == {len(parents) + len(targets)}:
        lines[at] = ""
        for row, cells in rows.items():
            given = ", ".join(f"{name} = {state}" for name, state in zip(parents, cells, strict=False))
            entries = zip(targets, cells[len(parents) :], strict=False)
            lines[row] = "; ".join(f"P({target} | {given}) = {number}" for target, number in entries)
