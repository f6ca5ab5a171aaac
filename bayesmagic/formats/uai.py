"""The format of the UAI inference competitions. Variables and states are named 0, 1, 2, …"""

from __future__ import annotations

import math
import re

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_AXES, MAX_VARIABLES
from bayesmagic.formats.builder import AGRUM_ORDER, NetworkBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.row_sums import rows_sum_to_one
from bayesmagic.formats.scanner import Scanner
from bayesmagic.model.network import BayesianNetwork

_COMMENTS = re.compile(r"#[^\n]*|^c\b[^\n]*", re.M)
_HEADER = re.compile(r"(?:BAYES|MARKOV)\b", re.I)
# aGrUM does not sign its files, but spaces them just so, and names the variable after each scope.
_AGRUM = re.compile(r"BAYES\n\d+\n(?:\d+ )++\n\d+\n(?:\d+(?: \d+)++   # [^\n]*+\n)++\n")


class _NumberStream:
    """Everything after the header, parsed at once and handed out in order."""

    def __init__(self, document: Document, text: str, start: int) -> None:
        self.document, self.taken = document, 0
        self.values = document.numbers(text, start)
        characters = (" " + re.sub(r"[^\S \n]", " ", text)).encode("ascii", "replace")
        in_word = np.frombuffer(characters, np.uint8) > ord(" ")
        self.places = np.flatnonzero(in_word[1:] & ~in_word[:-1]) + start  # where each number starts

    @property
    def place(self) -> int:
        return int(self.places[self.taken]) if self.taken < len(self.places) else len(self.document.text)

    def take(self, count: int, what: str) -> Floats:
        if self.taken + count > len(self.values):
            raise self.document.cut_short(what)
        self.taken += count
        return self.values[self.taken - count : self.taken]

    def whole(self, what: str, below: float = math.inf) -> int:
        place, number = self.place, float(self.take(1, what)[0])
        if not (0 <= number < below and number.is_integer()):
            raise self.document.error(f"{number:g} cannot be {what}", place)
        return int(number)


def read(document: Document) -> BayesianNetwork:
    scanner = Scanner(document, _COMMENTS)
    markov = scanner.take(_HEADER, "the UAI header BAYES or MARKOV")[0].upper() == "MARKOV"
    numbers = _NumberStream(document, scanner.text[scanner.place :], scanner.place)
    builder = NetworkBuilder(document)
    sizes = _variables(builder, numbers)
    scopes, tables, places = [], [], []
    count = numbers.whole("the number of tables")
    builder.check_count(count, MAX_VARIABLES, "tables", 0)
    for _ in range(count):
        length = numbers.whole("the number of variables in a table", MAX_AXES + 1)
        scopes.append([numbers.whole("the index of a variable", len(sizes)) for _ in range(length)])
    for scope in scopes:
        places.append(numbers.place)
        length, needed = numbers.whole("the length of a table"), math.prod(sizes[v] for v in scope)
        if not scope or length != needed:
            over = " ".join(map(str, scope)) or "none"
            raise builder.error(
                f"the table over variables {over} has {length:,} entries", places[-1], f"it needs {needed:,}"
            )
        tables.append(numbers.take(length, "the rest of a table").reshape([sizes[v] for v in scope]))
    if numbers.taken < len(numbers.values):
        raise builder.error("there are numbers after the last table", numbers.place)
    is_agrum = _AGRUM.match(document.text)
    if is_agrum:
        scopes = [[*scope[-2::-1], scope[-1]] for scope in scopes]
        tables = [
            table.reshape([sizes[v] for v in scope]) for scope, table in zip(scopes, tables, strict=True)
        ]
    elif not markov and not _conditional(tables, -1):
        turned = [table.reshape(table.shape[::-1]).T for table in tables]
        if _conditional(turned, -1):
            tables = turned
            builder.notes.append(
                "Read each table with its first variable changing fastest, as pgmpy writes them: "
                "in the format's own order, the rows do not sum to 1."
            )
    axis = _child_axis(builder, scopes, tables, len(sizes)) if markov else -1
    for scope, table, place in zip(scopes, tables, places, strict=True):
        child = scope.pop(axis)
        family = builder.family(str(child), [str(parent) for parent in scope], place)
        builder.put_flat(family, np.moveaxis(table, axis, -1).ravel(), place)
    if is_agrum:
        builder.note_on_parents(AGRUM_ORDER)
    return builder.network()


def _variables(builder: NetworkBuilder, numbers: _NumberStream) -> list[int]:
    sizes = []
    count = numbers.whole("the number of variables")
    builder.check_count(count, MAX_VARIABLES, "variables", 0)
    for v in range(count):
        place = numbers.place
        sizes.append(numbers.whole("a number of states"))
        builder.declare(str(v), builder.numbered_states(str(v), sizes[v], place), place)
    return sizes


def _conditional(tables: list[Floats], axis: int) -> bool:
    """Whether each table is a distribution of the variable on that axis."""
    return all(
        rows_sum_to_one(np.moveaxis(table, axis, -1).reshape(-1, table.shape[axis])) for table in tables
    )


def _child_axis(builder: NetworkBuilder, scopes: list[list[int]], tables: list[Floats], count: int) -> int:
    """A MARKOV file is a Bayesian network only if each variable has one conditional table."""
    for axis in (0, -1):
        if sorted(scope[axis] for scope in scopes) == list(range(count)) and _conditional(tables, axis):
            return axis
    raise builder.error(
        "this is a Markov network: its tables are not one conditional distribution for each variable",
        0,
        "only Bayesian networks can be read",
    )
