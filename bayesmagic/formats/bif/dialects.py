"""The full grammar of BIF, which takes every dialect and places every mistake."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.wording import counted
from bayesmagic.formats.builder import DeclaredFamily, NetworkBuilder
from bayesmagic.formats.document import floats
from bayesmagic.formats.scanner import Scanner
from bayesmagic.model.network import BayesianNetwork

_STRING = r'"[^"\n]*+"'
# After a colon, two slashes are an address in a property.
COMMENTS = re.compile(rf"{_STRING}|//(?<!://)[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_BLOCK = re.compile(r"(network|variable|probability)\b", re.I)
_NAME = re.compile(rf'((?:[^{{}};"]++|{_STRING})*+)\{{')
_HEAD = re.compile(rf'\(((?:[^{{}};"]++|{_STRING})*+)\{{')
_PROPERTY = re.compile(r'property\b((?:[^;"]++|"[^"]*+")*+);', re.I)
_TYPE = re.compile(r"type\s+(\w+)", re.I)
_STATES = re.compile(rf'(?:\[\s*([0-9]{{1,18}})\s*\]\s*)?\{{((?:[^{{}}"]++|{_STRING})*+)\}}\s*;?')
_NUMBERS = re.compile(r"(table|default)\b([^;{}]*+);", re.I)
_ROW = re.compile(rf'\((?:[^;{{}}"]++|{_STRING})*+;')
_WORDS = re.compile(rf'{_STRING}|[^\s,|"]+')
_PHRASES = re.compile(rf'{_STRING}|[^\s,|"][^,|"]*')
_INTERVAL = r"[(\[][-+\w.]++, ?[-+\w.]++[)\]]"  # as pandas names a bin
_ITEMS = re.compile(rf'{_STRING}|{_INTERVAL}|[^\s,|"](?:[^,|"]++|,(?=\S))*+')
_FORMULA = re.compile(r"\s*function\s+(\w+)\s*", re.I)
_SWALLOWED = re.compile(r"\n[ \t]*+\([^()\n]*+\)[\s,]*+[\d.]")
_TWO_ROWS = re.compile(r"\)[\s,]*+[\d.][-+\d.eE,\s]*+\(")
_PROSE = re.compile(r"[^{};\n]++(?:\n|\Z)(?!\s*+\{)")  # BIF allows free text between its blocks


@dataclass
class _ProbabilityBlock:
    """A `probability` block, kept as text until every variable is known."""

    head: str
    place: int
    rows: list[str] = field(default_factory=list)  # each is `(a, b) 0.1, 0.9`
    places: list[int] = field(default_factory=list)
    lists: dict[str, re.Match[str]] = field(default_factory=dict)  # `table` and `default`


def read_any_dialect(scanner: Scanner) -> BayesianNetwork:
    document = scanner.document
    builder = NetworkBuilder(document)
    blocks, prose = [], []
    while not scanner.done:
        if not _BLOCK.match(scanner.text, scanner.place) and (line := scanner.match(_PROSE)):
            prose.append(line.start())
            continue
        keyword = scanner.take(_BLOCK, "a BIF block (network, variable or probability)")
        match keyword[0].lower():
            case "network":
                scanner.take(_NAME, "the network's name and {")
                while not scanner.skip("}"):
                    scanner.take(_PROPERTY, "a property or }")
            case "variable":
                _variable(scanner, builder)
            case _:
                blocks.append(_probability(scanner))
        scanner.skip(";")
    for block in blocks:
        family = _family(builder, block)
        if block.rows or block.lists:
            _table(builder, family, block)
    if prose:
        first = document.span(prose[0]).line
        builder.notes.append(
            f"Ignored {counted(len(prose), 'line')} of text outside the blocks, from line {first}."
        )
    return builder.network()


def _split(text: str, count: int | None = None) -> list[str]:
    """Commas are optional; but where there must be `count` names, a name may hold spaces or commas."""
    words = _WORDS.findall(text)
    if count is not None and len(words) != count:
        readings = (pattern.findall(text) for pattern in (_PHRASES, _ITEMS))
        words = next(([item.strip() for item in found] for found in readings if len(found) == count), words)
    return [word.strip('"') for word in words] if '"' in text else words


def _variable(scanner: Scanner, builder: NetworkBuilder) -> None:
    place = scanner.place
    name = scanner.take(_NAME, "a variable's name and {")[1].strip().strip('"')
    states: list[str] = []
    while not scanner.skip("}"):
        if scanner.match(_PROPERTY):
            continue
        kind = scanner.take(_TYPE, f"the type of {name}")
        if kind[1].lower() != "discrete":
            raise builder.refuse(name, f"a {kind[1]} variable", kind.start())
        if states:
            raise builder.error(f"{name} has two types", kind.start())
        found = scanner.take(_STATES, f"the list of the states of {name}")
        count = int(found[1]) if found[1] else None
        states = _split(found[2], count)
        if count not in (None, len(states)):
            raise builder.error(
                f"{name} is said to have {count} states, but lists {len(states)}", kind.start()
            )
    builder.declare(name, states, place)


def _probability(scanner: Scanner) -> _ProbabilityBlock:
    error = scanner.document.error
    head = scanner.take(_HEAD, "( variable | parents ) {")
    names = head[1].strip()
    if not names.endswith(")"):
        raise error("this bracket is never closed", head.start())
    block = _ProbabilityBlock(names[:-1], head.start())
    while not scanner.skip("}"):
        if found := scanner.match(_ROW):
            block.places.append(found.start())
            block.rows.append(found[0][:-1])
        elif found := scanner.match(_NUMBERS):
            if block.lists.setdefault(found[1].lower(), found) is not found:
                raise error(f"this block has a second {found[1]}", found.start())
        else:
            found = scanner.take(_PROPERTY, "a row, a table or the closing }")
            if formula := _FORMULA.fullmatch(found[1]):
                raise error(
                    f"this table is shorthand for a noisy-{formula[1].upper()}, which BIF does not define",
                    found.start(),
                    "its other rows are missing: export full tables, or save the network as .xdsl",
                )
            if _SWALLOWED.search(found[1]):
                raise error("this property has no closing ;", found.start())
    return block


def _family(builder: NetworkBuilder, block: _ProbabilityBlock) -> DeclaredFamily:
    names = _split(block.head)
    if not all(map(builder.declares, names)):  # perhaps they hold spaces
        phrases = _split(block.head, len(_PHRASES.findall(block.head)))
        names = phrases if all(map(builder.declares, phrases)) else names
    if not names:
        raise builder.error("this table names no variable", block.place)
    return builder.family(names[0], names[1:], block.place)


def _table(builder: NetworkBuilder, family: DeclaredFamily, block: _ProbabilityBlock) -> None:
    if table := block.lists.get("table"):
        if block.rows:
            raise builder.error(
                f"{family.variable.name} has both a whole table and single rows", table.start()
            )
        numbers = builder.document.numbers(table[2].replace(",", " "), table.start(2))
        builder.put_flat(family, numbers, table.start(), child_slowest=True)
        return
    default = None
    if found := block.lists.get("default"):
        default = builder.row(family, found[2].replace(",", " "), found.start(2))
    parts = [row.rpartition(")") for row in block.rows]
    labels, _, texts = zip(*parts, strict=True) if parts else ((), (), ())
    where = _row_numbers(builder, family, block, labels)
    builder.put_labelled(
        family, where, _row_values(builder, family, block, texts), default, block.places.__getitem__
    )


def _row_numbers(
    builder: NetworkBuilder, family: DeclaredFamily, block: _ProbabilityBlock, labels: Sequence[str]
) -> Ints:
    """Which row each label, such as `(a, b`, names."""
    if family.parents and len(labels) == family.rows:
        spelled = map(", ".join, itertools.product(*(parent.states for parent in family.parents)))
        known = {"(" + label: row for row, label in enumerate(spelled)}
        with suppress(KeyError):
            return np.array([known[label] for label in labels], dtype=np.int64)
    rows = []
    for label, place in zip(labels, block.places, strict=True):
        if not label:
            raise builder.error("this bracket is never closed", place)
        if _TWO_ROWS.search(label):
            raise builder.error("this row has no closing ;", place)
        rows.append(builder.row_label(family, _split(label[1:], len(family.parents)), place))
    return family.row_numbers(rows)


def _row_values(
    builder: NetworkBuilder, family: DeclaredFamily, block: _ProbabilityBlock, texts: Sequence[str]
) -> Floats:
    """(rows, states). Rows repeat a great deal, so each distinct one is parsed once, and all in one go."""
    distinct = dict(zip(dict.fromkeys(texts), itertools.count()))
    size = family.shape[-1]
    # A NaN ends each row: they fall in the last column only if every row has the right length.
    joined = " nan ".join([*distinct, ""]).replace(",", " ")
    with suppress(ValueError):
        values = floats(joined).reshape(len(distinct), size + 1)
        if np.isfinite(values[:, :size]).all() and "_" not in joined:
            return values[np.fromiter(map(distinct.__getitem__, texts), np.intp, len(texts)), :size]
    # Something is wrong, and going row by row finds what and where.
    places = zip(texts, block.places, strict=True)
    return np.array([builder.row(family, text.replace(",", " "), place) for text, place in places])
