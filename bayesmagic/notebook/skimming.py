"""The variables and states that a cell names, found by patterns, since a cell being typed seldom parses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TypeAlias

from bayesmagic.common.names import RESERVED, as_number

StatesByName: TypeAlias = dict[str, dict[str, None]]  # each variable's states, in order

QUOTED = r'"(?:[^"\\]|\\.)*"'
NAME = rf"{QUOTED}|[^\W\d][\w.]*(?:-\w[\w.]*)*"
_STATE = rf"""{QUOTED}|[^\s"',:|()&^]+"""
_MOST_LINES, _MOST_ROWS, _MOST_CHARACTERS = 5000, 500, 2000


def skim(lines: Sequence[str], known: StatesByName) -> None:
    """Add what these lines name to `known`."""
    for i, line in enumerate(lines[:_MOST_LINES]):
        if re.fullmatch(r"\s*(data|update):\s*", line):
            block = takewhile(lambda row: not row.strip() or row[0].isspace(), lines[i + 1 : i + _MOST_ROWS])
            _skim_table([row for row in block if row.strip() and row.strip()[0] != "#"], known)
        elif line[:1].strip() and not line.startswith("%%"):
            _skim_definition(re.split(r"(?:^|\s)#", line[:_MOST_CHARACTERS])[0], known)


def unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def _skim_definition(line: str, known: StatesByName) -> None:
    def note(names: str, states: Iterable[str] = ()) -> None:
        for name in re.findall(NAME, names):
            if name not in RESERVED:
                known.setdefault(unquoted(name), {}).update(dict.fromkeys(map(unquoted, states)))

    if table := re.fullmatch(r"Pr?\((?P<head>.*?)\)\s*(?::\s*|=(?P<row>.*))", line):
        for term in re.split(r"[|,]", table["head"]):
            name, _, state = term.partition("=")
            note(name, re.findall(_STATE, state)[:1])
        if table["row"] and "noisyor" not in line:
            target = re.split(r"[|,=]", table["head"])[0]
            note(target, re.findall(rf"(?:^|,)\s*({_STATE})\s+[\d.$]", table["row"]))
    elif re.search("->|→", line):
        note(line.removeprefix("forbid "))
    elif declaration := re.fullmatch(rf"((?:{NAME})(?:\s*,\s*(?:{NAME}))*)\s*:(.+)", line):
        names, states = declaration.groups()
        if ends := re.fullmatch(r"\s*(\d{1,4})\.\.(\d{1,4})\s*", states):
            note(names, [str(number) for number in range(int(ends[1]), int(ends[2]) + 1)])
        else:
            note(names, re.findall(_STATE, states))
    elif named := re.match(rf"(?:columns|hidden)\s+(.*)|({NAME})\s*=", line):
        note(named[1] or named[2])


def _skim_table(rows: Sequence[str], known: StatesByName) -> None:
    if not rows:
        return
    separator = next((mark for mark in "|\t;," if mark in rows[0].strip()), None)
    header, *body = ([cell.strip().strip('"') for cell in row.strip(" |\t").split(separator)] for row in rows)
    for i, name in enumerate(header):
        cells = dict.fromkeys(row[i] for row in body if len(row) == len(header) and row[i].strip("-:?"))
        many_numbers = len(cells) > 10 and all(as_number(cell) is not None for cell in cells)
        known.setdefault(name, {}).update({} if many_numbers else cells)
