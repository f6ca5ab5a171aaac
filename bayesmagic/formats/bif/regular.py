"""BIF as programs write it, read in bulk: every variable first, and then every row of each table in turn.

Nothing here keeps a place or words a message. Any other file, right or wrong, is left to the full grammar.
"""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_AXES, check_memory
from bayesmagic.errors import BayesError
from bayesmagic.formats.document import Document
from bayesmagic.formats.names import restored
from bayesmagic.formats.row_sums import Rescaler, rescaled_silently
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable

_WORD = r'[^\s,|"(){};]{1,200}+'
_END = r'(?:property\b[^;"{}]*+(?:"[^"]*+"[^;"{}]*+)*+;\s*+)*+\}'
_NETWORK = re.compile(rf'\s*+network\s++(?:{_WORD}|"[^"\n]*+")\s*+\{{\s*+{_END}')
_VARIABLE = re.compile(rf"\s*+variable ({_WORD}) \{{\s*+type discrete([^}}]*+)\}};\s*+{_END}")
_STATES = re.compile(rf" ?\[ ?([0-9]{{1,9}}) ?\] \{{ ?({_WORD}(?:, {_WORD})*+) ?")
_HEAD = re.compile(r"\s*+probability \( ?([^ )]++)(?: \| ([^)]++)| ?)\) \{")
_ROOT = re.compile(r"\s*+(?:table|default) ([^;]*+);\s*+")

_States = tuple[str, ...]


class _Irregular(ValueError):
    pass


class _RowRange(NamedTuple):
    """Where the rows of a table are, among all the rows of that length."""

    start: int
    stop: int
    shape: tuple[int, ...]  # as written, slowest first
    reverse: bool  # whether the first parent changes fastest


def read_regular(document: Document, text: str) -> BayesianNetwork | None:
    """`text` is the document's, with its comments blanked."""
    try:
        return _BulkReader(text).network(document)
    except (BayesError, LookupError, ValueError):
        return None


def _matched(match: re.Match[str] | None) -> re.Match[str]:
    if match is None:
        raise _Irregular
    return match


class _BulkReader:
    """Big networks repeat lists of states, labels, rows and whole tables. None is worked out twice."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.place = _matched(_NETWORK.match(text)).end()
        self.rows: defaultdict[int, list[str]] = defaultdict(list)  # by their length
        self.orders: dict[tuple[str, tuple[_States, ...]], bool] = {}

    def variables(self) -> list[Variable]:
        variables = []
        lists: dict[str, _States] = {}
        while found := _VARIABLE.match(self.text, self.place):
            name, listed = found.groups()
            if listed not in lists:
                count, words = _matched(_STATES.fullmatch(listed)).groups()
                lists[listed] = states = tuple(words.split(", "))
                if not len(states) == len(set(states)) == int(count):
                    raise _Irregular
            variables.append(Variable(name, lists[listed]))
            self.place = found.end()
        return variables

    def network(self, document: Document) -> BayesianNetwork:
        variables = self.variables()
        text, place, count = self.text, self.place, len(variables)
        index = {variable.name: v for v, variable in enumerate(variables)}.__getitem__
        states = [variable.states for variable in variables]
        parents: dict[int, tuple[int, ...]] = {}
        bodies: dict[int, _RowRange] = {}
        seen: dict[object, _RowRange] = {}
        for _ in range(count):
            head = _matched(_HEAD.match(text, place))
            name, given = head.groups()
            v, start = index(name), head.end()
            parents[v] = own = tuple(map(index, given.rstrip().split(", "))) if given else ()
            if len(set(own)) < len(own) or len(own) >= MAX_AXES:
                raise _Irregular
            place = text.index("}", start) + 1
            key = text[start : place - 1], tuple([states[parent] for parent in own]), len(states[v])
            bodies[v] = seen.get(key) or seen.setdefault(key, self.add_rows(*key))
        if len(bodies) < count or not count or text[place:].strip():
            raise _Irregular
        rescaler = Rescaler(document)
        tables = self.tables(bodies, variables, rescaler)
        return BayesianNetwork(
            variables=tuple(variables) if text is document.text else restored(variables, document.text),
            parents=tuple([parents[v] for v in range(count)]),
            cpds=tuple([tables[v] for v in range(count)]),
            notes=rescaler.notes(),
        )

    def add_rows(self, text: str, parents: tuple[_States, ...], size: int) -> _RowRange:
        rows = self.rows[size]
        start = len(rows)
        if not parents:
            rows.append(_matched(_ROOT.fullmatch(text))[1])
            return _RowRange(start, start + 1, (size,), False)
        sizes = [*map(len, parents)]
        parts = text.replace(")", ";").split(";")  # a label, its numbers, the next label…
        if parts.pop().strip() or not len(parts) == 2 * math.prod(sizes) == 2 * text.count(";"):
            raise _Irregular
        rows += parts[1::2]
        key = ")".join(parts[::2]), parents
        reverse = self.orders.get(key)
        if reverse is None:
            reverse = self.orders[key] = _first_is_fastest(*key)
        return _RowRange(start, len(rows), (*(sizes[::-1] if reverse else sizes), size), reverse)

    def tables(
        self, bodies: dict[int, _RowRange], variables: Sequence[Variable], rescaler: Rescaler
    ) -> dict[int, TabularCPD]:
        check_memory(sum(size * len(rows) for size, rows in self.rows.items()), "", "")
        numbers = {size: _numbers(rows, size) for size, rows in self.rows.items()}
        tables: dict[int, TabularCPD] = {}
        made: dict[_RowRange, TabularCPD] = {}
        for v, body in bodies.items():
            start, stop, shape, reverse = body
            rows, sound = numbers[shape[-1]]
            table = made.get(body)
            if table is None or not sound:
                values = rows[start:stop]
                if not sound:
                    values = rescaler.normalised(variables[v].name, values, str, lambda _: 0)
                values = values.reshape(shape)
                if reverse:
                    values = values.transpose(*range(len(shape) - 2, -1, -1), -1).copy()
                table = made[body] = TabularCPD(values)
            tables[v] = table
        return tables


def _first_is_fastest(labels: str, parents: tuple[_States, ...]) -> bool:
    """Which of the two usual orders the labels are in, found by spelling each order out."""
    if labels.endswith(" "):  # pgmpy pads its brackets
        labels = labels.replace("( ", "(").replace(" )", ")")[:-1]
    opening = labels[: labels.index("(") + 1]
    if opening.strip() != "(":
        raise _Irregular
    for reverse in (True, False) if len(parents) > 1 else (False,):
        fastest, *others = parents if reverse else parents[::-1]
        spelled = f"{opening}{f'){opening}'.join(fastest)})"
        for states in others:
            if len(spelled) * len(states) > len(labels):
                raise _Irregular
            if reverse:
                spelled = "".join([spelled.replace(")", f", {state})") for state in states])
            else:
                spelled = "".join([spelled.replace("(", f"({state}, ") for state in states])
        if spelled[:-1] == labels:
            return reverse
    raise _Irregular


def _numbers(texts: list[str], size: int) -> tuple[Floats, bool]:
    """(rows, states), and whether every row is a distribution."""
    distinct = dict(zip(dict.fromkeys(texts), itertools.count()))
    if not texts[0].strip():
        raise _Irregular
    rows = np.loadtxt(list(distinct), delimiter="," if "," in texts[0] else None, comments=None, ndmin=2)
    if rows.shape != (len(distinct), size):
        raise _Irregular
    tidy = rescaled_silently(rows)
    if tidy is None and not np.isfinite(rows).all():
        raise _Irregular
    rows = rows if tidy is None else tidy
    if len(distinct) < len(texts):
        rows = rows.take(np.fromiter(map(distinct.__getitem__, texts), np.intp, len(texts)), axis=0)
    return rows, tidy is not None
