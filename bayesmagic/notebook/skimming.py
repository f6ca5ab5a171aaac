"""The variables and states that a cell names, found by patterns, since a cell being typed seldom parses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from bayesmagic.common.names import RESERVED, as_number

StatesByName: TypeAlias = dict[str, dict[str, None]]  # each variable's states, in order

QUOTED = r'"(?:[^"\\]|\\.)*"'
NAME = rf"{QUOTED}|[^\W\d][\w.]*(?:-\w[\w.]*)*"
_STATE = rf"""{QUOTED}|[^\s"',:|()&^]+"""
_PROBABILITY = r"\s*Pr?\((?P<head>.*?)\)\s*"
_UTILITY = rf"\s*(?:U|(?:utility|loss)(?:\s+(?:{NAME}))?)\s*\((?P<head>.*?)\)\s*"
_MOST_LINES, _MOST_ROWS, _MOST_CHARACTERS = 5000, 500, 2000


class RowShape(NamedTuple):
    """Whose states a row names."""

    keys: list[str]  # the variables before its colon
    target: str | None  # the one after it; None where only a number can stand there


def skim(lines: Sequence[str], known: StatesByName) -> None:
    """Add what these lines name to `known`."""
    for i, line in enumerate(map(_code, lines[:_MOST_LINES])):
        if re.fullmatch(r"\s*(data|update):\s*", line):
            _skim_data(_block_below(lines, i), known)
        elif line[:1].strip() and not line.startswith("%%"):
            _skim_definition(line, known)
            if shape := _table_shape(line):
                _skim_rows(_block_below(lines, i), shape, known)


def row_shape(above: Sequence[str], line: str) -> tuple[RowShape, str] | None:
    """The shape of the row that this line holds, in a table or after `P(…) =`, and the row's text."""
    if entry := re.fullmatch(rf"{_PROBABILITY}=(?P<row>.*)", line):
        return RowShape([], _shape(entry["head"]).target), f":{entry['row']}"
    if not line[:1].isspace():
        return None
    shape = _table_shape(next((code for code in map(_code, reversed(above)) if code[:1].strip()), ""))
    return (shape, line) if shape else None


def words_in(lines: Sequence[str]) -> list[str]:
    """All that could be a name or a state, as it is typed."""
    return [word for line in lines[:_MOST_LINES] for word in re.findall(NAME, _code(line))]


def unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def _code(line: str) -> str:
    return re.split(r"(?:^|\s)#", line[:_MOST_CHARACTERS])[0]


def _block_below(lines: Sequence[str], i: int) -> list[str]:
    block = takewhile(lambda row: not _code(row)[:1].strip(), lines[i + 1 : i + _MOST_ROWS])
    return [row for row in block if _code(row).strip()]


def _table_shape(line: str) -> RowShape | None:
    if utility := re.fullmatch(rf"{_UTILITY}:\s*", line):
        return RowShape([name.strip() for name in utility["head"].split(",") if "=" not in name], None)
    table = re.fullmatch(rf"{_PROBABILITY}:\s*", line)
    return _shape(table["head"]) if table else None


def _shape(head: str) -> RowShape:
    """Of the rows of `P(head)`. A joint table's keys are its own variables, and any other's its parents."""
    left, bar, right = head.partition("|")
    targets, parents = ([name.strip() for name in side.split(",")] for side in (left, right))
    target = targets[0] if len(targets) == 1 and re.fullmatch(NAME, targets[0]) else None
    return RowShape(parents if bar else targets, target)


def _note(known: StatesByName, names: str, states: Iterable[str] = ()) -> None:
    for name in re.findall(NAME, names):
        if name not in RESERVED:
            known.setdefault(unquoted(name), {}).update(dict.fromkeys(map(unquoted, states)))


def _shared_states(row: str) -> list[str]:
    """Those of `sunny 0.7, cloudy 0.3`."""
    return re.findall(rf"(?:^|,)\s*({_STATE})\s+[\d.$]", row)


def _skim_rows(rows: Sequence[str], shape: RowShape, known: StatesByName) -> None:
    for row in rows:
        keys, _, shares = _code(row).partition(":")
        for name, key in zip(shape.keys, map(str.strip, keys.split(",")), strict=False):
            if re.fullmatch(_STATE, key) and key != "*":
                _note(known, name, [key])
        _note(known, shape.target or "", _shared_states(shares))


def _skim_definition(line: str, known: StatesByName) -> None:
    note = partial(_note, known)
    if decision := re.fullmatch(rf"decision\s+((?:{NAME})[^:]*)(:.*)?", line):
        line = decision[1] + (decision[2] or ": yes, no")
    if table := re.fullmatch(rf"{_PROBABILITY}(?::\s*|=(?P<row>.*))", line):
        for term in re.split(r"[|,]", table["head"]):
            name, _, state = term.partition("=")
            note(name, re.findall(_STATE, state)[:1])
        if table["row"] and "noisyor" not in line:
            note(_shape(table["head"]).target or "", _shared_states(table["row"]))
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


def _skim_data(rows: Sequence[str], known: StatesByName) -> None:
    if not rows:
        return
    separator = next((mark for mark in "|\t;," if mark in rows[0].strip()), None)
    header, *body = ([cell.strip().strip('"') for cell in row.strip(" |\t").split(separator)] for row in rows)
    for i, name in enumerate(header):
        cells = dict.fromkeys(row[i] for row in body if len(row) == len(header) and row[i].strip("-:?"))
        many_numbers = len(cells) > 10 and all(as_number(cell) is not None for cell in cells)
        known.setdefault(name, {}).update({} if many_numbers else cells)
