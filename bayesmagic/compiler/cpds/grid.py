"""Which of a table's written rows holds for each combination of the parents' states."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, TypeAlias, TypeVar, cast

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.config import MAX_AXES, check_count, check_memory
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.parameters import parameters_of, with_numbers
from bayesmagic.compiler.events import resolve_in_table, state_of
from bayesmagic.compiler.symbols import TableHead
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.evidence import state_is
from bayesmagic.model.notation import event_text

UNWRITTEN = -1

_Row = TypeVar("_Row")  # a row as its kind of CPD reads it
_Choice: TypeAlias = int | list[int] | None  # of one parent's states: one, some or all
_Combination: TypeAlias = list[tuple[int, int]]  # each parent and its state
_COPIES = 3  # arrays of the table's size that are held at once while it is made
_PER_FRACTION = 60  # floats that take as much memory as one entry does while its row is read
_MOST_NAMED = 5  # combinations, in a message


class RowGrid(ABC, Generic[_Row]):
    """Reads the entries and blocks of one variable. Each kind of CPD says how to read a row.

    Afterwards `index` has an axis for each parent, and holds a position in `rows` or `UNWRITTEN`. So a
    wildcard fills thousands of combinations with a row that is read once.
    """

    def __init__(self, context: CPDContext, row_length: int) -> None:
        self.context, self.graph = context, context.graph
        self.variable, self.parents = context.variable, context.parents
        self.rows: list[_Row] = []
        self.spans: list[Span] = []  # for each row, the last line that added to it
        shape = [self.graph.sizes[parent] for parent in self.parents]
        self._row_length = row_length
        self._check_size(math.prod(shape) * row_length)
        self.index = np.full(shape, UNWRITTEN, dtype=np.int32)

        heads = context.family.heads
        for head in heads:
            if isinstance(head.statement, s.Entry):
                self._add_entry(head, head.statement)
        for head in heads:
            if isinstance(head.statement, s.TableBlock):
                self._add_block(head, head.statement)
        if context.inherited is None:
            self._check_complete(heads[0])

    @abstractmethod
    def read(self, target: s.Condition, row: s.RowValue) -> _Row:
        """A row as written. `target` is what stands before the bar."""

    def add_to(self, earlier: int, row: _Row, span: Span, count: int) -> int:
        """The position of the row for `count` combinations that had the `earlier` one, and now get `row`."""
        raise self._given_twice(self.spans[earlier], span, "remove one of them")

    def append(self, row: _Row, span: Span) -> int:
        self.rows.append(row)
        self.spans.append(span)
        return len(self.rows) - 1

    def parameter(self, numbers: Sequence[float], inherited: Floats | None) -> Floats:
        """(*parents), from a number for each of `rows`. Where no row is written, `inherited` stays."""
        written = np.asarray(np.array([*numbers, 0.0])[self.index])
        return written if inherited is None else np.where(self.index == UNWRITTEN, inherited, written)

    def wrong_kind(self, row: s.RowValue) -> ModelError:
        variable = self.variable
        if variable.discrete:
            kind = f"has the states {listing(variable.states)}"
        else:
            kind = f"is a {variable.adjective} variable"
        hint = "a variable has either states, or one of normal(…), poisson(…) and beta(…) in every row"
        return ModelError(
            f"{name_text(variable.name)} {kind}, so this cannot be one of its rows", row.span, hint
        )

    def check_whole_row(self, target: s.Condition, row: s.RowValue) -> None:
        if not s.is_open(target):
            name = name_text(self.variable.name)
            hint = f"give one number; or for a whole row, write just {name} before the bar"
            raise ModelError(f"{target.span.typed} is one entry, and this is a whole row", row.span, hint)

    def is_bare_name(self, part: s.Condition, v: int) -> bool:
        """Whether this is the name of a variable that is not yes/no, and not also one of its states."""
        if not isinstance(part, s.Bare) or self.graph.spellings.get(part.word.text) != v:
            return False
        variable = self.graph.variables[v]
        return variable.yes is None and part.word.text not in variable.spellings.exact

    def states_in(self, part: s.Condition, v: int) -> list[int]:
        """The states of `v` that a part of a head stands for."""
        if isinstance(part, s.Bare) and part.word.text not in self.graph.spellings:
            return [state_of(self.graph.variables[v], part.word)]
        event = resolve_in_table(self.graph, part)
        if event.variable != v or not event.states:
            hint = f"name a state of {self.graph.names[v]}, as in {name_text(self.graph.names[v])} = …"
            raise ModelError(f"{part.span.typed} fits no row or entry of this table", part.span, hint)
        return sorted(event.states)

    def label(self, position: int) -> str:
        """`P(X | A = a)`, for the first combination that has this row."""
        name = name_text(self.variable.name)
        if not self.parents:
            return f"P({name})"
        return f"P({name} | {self._spelled(self._combinations(self.index == position)[0])})"

    def entry_text(self, head: TableHead, row: str) -> str:
        """What stands before the = of the entry for these parents' states."""
        return f"P({head.statement.head.targets[0].span.typed} | {row})"

    def _check_size(self, entries: int) -> None:
        name, count = self.variable.name, len(self.parents)
        way_out = "give it fewer parents, by adding a variable that sums some up"
        check_memory(entries * _COPIES, f"the table of {name}, with {counted(count, 'parent')},", way_out)
        check_count(count, MAX_AXES - 2, f"parents of {name}", way_out)

    def _add_entry(self, head: TableHead, entry: s.Entry) -> None:
        given, named = dict(head.given), parameters_of(self.context, entry.row)

        def is_every_state(p: int) -> bool:
            """As for A in `P(X | A) = uniform`, and in `P(X | A) = binomial(10, A)`."""
            part = given[self.graph.names[p]]
            if p in named and self.graph.variables[p].exact_numbers:
                return isinstance(part, s.Bare)
            return isinstance(entry.row, s.Uniform) and self.is_bare_name(part, p)

        choices = [None if is_every_state(p) else self._choice(p, given) for p in self.parents]
        self._add_row(head, choices, entry.row, entry.span, None)

    def _add_row(
        self, head: TableHead, choices: Sequence[_Choice], row: s.RowValue, span: Span, taken: Mask | None
    ) -> bool:
        """As `_place`. A row that has a parent as a parameter is read once for each state of that parent."""
        target, named = head.targets[0][1], parameters_of(self.context, row)
        if not named:
            return self._place(choices, self.read(target, row), span, taken)
        axes = [self.parents.index(p) for p in named]
        every = [
            range(self.index.shape[axis])
            if choices[axis] is None
            else np.atleast_1d(choices[axis] or 0).tolist()
            for axis in axes
        ]
        entries = (len(self.rows) + math.prod(map(len, every))) * self._row_length
        what = f"a row of {self.variable.name} for each value of its parameters"
        check_memory(_PER_FRACTION * entries, what, "give those, or the variable, fewer states")
        narrowed, placed = list(choices), False
        for states in itertools.product(*every):
            for axis, state in zip(axes, states, strict=True):
                narrowed[axis] = state
            filled = with_numbers(self.graph, row, dict(zip(named, states, strict=True)))
            placed |= self._place(narrowed, self.read(target, filled), span, taken)
        return placed

    def _add_block(self, head: TableHead, block: s.TableBlock) -> None:
        given = dict(head.given)
        axes = {self.graph.names[parent]: axis for axis, parent in enumerate(self.parents)}
        keyed = [(axes[name], self.graph.variables[self.parents[axes[name]]]) for name in head.keyed]
        choices = [
            None if s.is_open(given[name]) else self._choice(self.parents[axis], given)
            for name, axis in axes.items()
        ]
        taken = np.zeros(self.index.shape, dtype=bool)  # by an earlier line of this block
        lines: dict[tuple[_Choice, ...], Span] = {}
        for line in block.rows:
            for (axis, parent), key in zip(keyed, line.keys, strict=True):
                choices[axis] = None if key.wildcard else state_of(parent, key)
            first = lines.setdefault(tuple([choices[axis] for axis, _ in keyed]), line.span)
            if first is not line.span:
                raise self._given_twice(first, line.span, "remove one of them, or correct its states")
            if not self._add_row(head, choices, line.row, line.span, taken):
                if not all(key.wildcard for key in line.keys):
                    message = "this row is never used, as the first row that matches counts"
                    raise ModelError(message, line.span, "move it above the rows with *, or remove it")
                self.context.notes.append(
                    f"Line {line.span.line} is never used: the rows above it match first."
                )

    def _choice(self, parent: int, given: Mapping[str, s.Condition]) -> _Choice:
        part = given[self.graph.names[parent]]
        if isinstance(part, s.Comparison) and s.is_open(part):
            return None
        states = self.states_in(part, parent)
        return states[0] if len(states) == 1 else states

    def _place(self, choices: Sequence[_Choice], row: _Row, span: Span, taken: Mask | None) -> bool:
        """Give a row to the chosen combinations, except those `taken`. Says whether there were any."""
        if all(type(choice) is int for choice in choices):
            one = cast(tuple[int, ...], tuple(choices))
            if taken is not None:
                if taken[one]:
                    return False
                taken[one] = True
            self.index[one] = self._joined(int(self.index[one]), row, span, 1)
            return True
        chosen = self._selection(choices)
        positions = self.index[chosen]
        free = np.ones(positions.shape, dtype=bool) if taken is None else ~taken[chosen]
        earlier, which, counts = np.unique(positions[free], return_inverse=True, return_counts=True)
        joined = [self._joined(old, row, span, count) for old, count in zip(earlier, counts, strict=True)]
        positions[free] = np.array(joined, dtype=np.int32)[which]
        self.index[chosen] = positions
        if taken is not None:
            taken[chosen] = True
        return bool(joined)

    def _selection(self, choices: Sequence[_Choice]) -> tuple[int | slice | Ints, ...]:
        """The numpy index of the chosen combinations: slices where they do, since those copy nothing."""
        if any(isinstance(choice, list) for choice in choices):
            axes = zip(choices, self.index.shape, strict=True)
            return np.ix_(*(np.arange(size) if one is None else np.atleast_1d(one) for one, size in axes))
        return tuple(choice if isinstance(choice, int) else slice(None) for choice in choices)

    def _joined(self, earlier: int, row: _Row, span: Span, count: int) -> int:
        return self.append(row, span) if earlier == UNWRITTEN else self.add_to(earlier, row, span, count)

    def _given_twice(self, first: Span, second: Span, hint: str) -> ModelError:
        return ModelError(f"line {first.line} already gave this row", second, hint)

    def _combinations(self, where: Mask) -> list[_Combination]:
        """The first few."""
        states = (np.unravel_index(flat, where.shape) for flat in np.flatnonzero(where)[:_MOST_NAMED])
        return [list(zip(self.parents, map(int, each), strict=True)) for each in states]

    def _spelled(self, combination: _Combination) -> str:
        names, variables = self.graph.names, self.graph.variables
        return ", ".join(
            f"{name_text(names[p])} = {state_text(variables[p].states[i])}" for p, i in combination
        )

    def _check_complete(self, head: TableHead) -> None:
        unwritten = self.index == UNWRITTEN
        if not unwritten.any():
            return
        named, variables = self._combinations(unwritten), self.graph.variables
        message = f"the table of {self.variable.name} has no row for {'; '.join(map(self._spelled, named))}"
        if more := int(unwritten.sum()) - len(named):
            message += f"; and {more:,} more"
        first, given = head.statement, dict(head.given)
        states = {self.graph.names[p]: (p, i) for p, i in named[0]}
        fixed = [states[name] for name in given if name not in head.keyed]
        if isinstance(first, s.TableBlock) and all(
            i in self.states_in(given[self.graph.names[p]], p) for p, i in fixed
        ):
            keys = ", ".join(
                state_text(variables[p].states[i]) for p, i in map(states.__getitem__, head.keyed)
            )
            stars = ", ".join("*" for _ in head.keyed)
            hint = f"add the row `{keys}: …`, or end with `{stars}: …` for all the rest"
        else:
            row = ", ".join(event_text(state_is(p, i), variables) for p, i in named[0])
            hint = f"add {self.entry_text(head, row)} = …; it does not follow from the other rows"
        raise ModelError(message, first.span, hint)
