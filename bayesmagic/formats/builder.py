"""The one path from what any reader found to a validated network."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import MAX_AXES, MAX_STATES, MAX_VARIABLES, check_count, check_memory
from bayesmagic.common.indexing import flat_index
from bayesmagic.common.names import Lookup, spell
from bayesmagic.common.wording import counted, did_you_mean, listing
from bayesmagic.errors import FormatError, LimitError
from bayesmagic.formats.document import Document
from bayesmagic.formats.names import restored
from bayesmagic.formats.row_sums import Rescaler, rows_sum_to_one
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.graph import cycle_message, find_cycle
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable

ONLY_DISCRETE = "only discrete variables, decisions and tables of utilities can be read"
AGRUM_ORDER = "This file is from pyAgrum, which lists a table's parents in reverse: they were put right."


@dataclass(frozen=True)
class DeclaredFamily:
    """A variable and its parents. Its table has `rows` rows, the last parent changing fastest."""

    child: int
    variable: Variable
    parents: tuple[Variable, ...]
    place: int
    shape: tuple[int, ...]

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    def row_numbers(self, labels: Sequence[Sequence[int]]) -> Ints:
        """Which row of the table each list of the parents' states picks."""
        codes = np.array(labels, dtype=np.intp).reshape(len(labels), len(self.parents))
        return flat_index(codes.T, self.shape[:-1], len(labels))

    def row_text(self, row: int) -> str:
        """`P(C | A = a, B = b)`."""
        given = []
        for parent in reversed(self.parents):
            row, state = divmod(row, len(parent.states))
            given.append(f"{parent.name} = {parent.states[state]}")
        if not given:
            return f"P({self.variable.name})"
        return f"P({self.variable.name} | {', '.join(reversed(given))})"


class NetworkBuilder:
    """Declare every variable; then ask for each `family` and give its table; then take the `network`."""

    def __init__(self, document: Document, any_weights: bool = False) -> None:
        self.document = document
        self.error = document.error
        self.rescaler = Rescaler(document, any_weights)
        self.variables: list[Variable] = []
        self.notes: list[str] = []
        self._places: dict[str, int] = {}
        self._families: dict[int, DeclaredFamily] = {}
        self._parents: dict[int, tuple[int, ...]] = {}
        self._cpds: dict[int, DiscreteCPD] = {}
        self._entries = 0  # of all the full tables so far
        self._numbered = 0  # states that were named here, because the file only counts them

    def refuse(self, name: str, kind: str, place: int) -> FormatError:
        """`kind` is, say, "a continuous node"."""
        return self.error(f"{name} is {kind}", place, ONLY_DISCRETE)

    def check_count(self, count: int, limit: int, what: str, place: int) -> None:
        try:
            check_count(count, limit, what, "make the network smaller in the program that wrote it")
        except LimitError as error:
            error.span = self.document.span(place)
            raise

    def numbered_states(self, name: str, count: int, place: int, prefix: str = "") -> list[str]:
        """Names for states that the file only counts."""
        self.check_count(count, MAX_STATES, f"states of {name}", place)
        # Each state needs a number in its table, so a short file cannot call for millions of names.
        self._numbered += count
        if self._numbered > max(len(self.document.text), MAX_STATES):
            raise self.error(
                f"{name} is said to have {count:,} states, which this file is too short for", place
            )
        return [f"{prefix}{i}" for i in range(count)]

    def levels(self, name: str, words: Sequence[str], place: int) -> list[float]:
        """The values of a variable's states, or the ends of their intervals, which may be infinite."""
        with suppress(ValueError):
            levels = [float(word) for word in words]
            if not any(map(math.isnan, levels)):
                return levels
        raise self.error(f"the values of the states of {name} are not all numbers", place)

    def level_states(self, name: str, words: Sequence[str], intervals: bool, place: int) -> list[str]:
        """Names for states that the file gives only as numbers, spelled as bins are."""
        marks = [spell(level) for level in self.levels(name, words, place)]
        if not intervals:
            return marks
        return [_interval_name(low, high) for low, high in pairwise(marks)]

    def note_on_parents(self, note: str) -> None:
        """A note on the order of parents, which matters only where a variable has two."""
        if any(len(parents) > 1 for parents in self._parents.values()):
            self.notes.append(note)

    def declare(self, name: str, states: Sequence[str], place: int) -> None:
        self.check_count(len(self.variables) + 1, MAX_VARIABLES, "variables", place)
        self.check_count(len(states), MAX_STATES, f"states of {name}", place)
        if not name.strip():
            raise self.error("this variable has no name", place)
        if name in self._places:
            first = self.document.span(self._places[name]).line
            raise self.error(f"{name} is declared twice", place, f"it is first declared on line {first}")
        if not states:
            raise self.error(f"{name} has no states", place, ONLY_DISCRETE)
        if "" in states:
            raise self.error(f"a state of {name} has no name", place)
        if (twice := _repeated(states)) is not None:
            raise self.error(f"{name} has the state {twice} twice", place)
        self._places[name] = place
        self.variables.append(Variable(name, tuple(states)))

    @cached_property
    def _names(self) -> Lookup:
        return Lookup(self._places)

    def declares(self, name: str) -> bool:
        return name in self._names

    def names_in(self, text: str) -> list[str]:
        """The variables in a list set off by spaces, where pgmpy leaves a name's own spaces unquoted."""
        words = text.split()
        if len(words) > 10 * MAX_AXES or all(map(self.declares, words)):
            return words
        names = []
        while words:
            fits = (n for n in range(min(len(words), 10), 1, -1) if self.declares(" ".join(words[:n])))
            count = next(fits, 1)
            names.append(" ".join(words[:count]))
            del words[:count]
        return names

    def _index(self, name: str, place: int) -> int:
        found = self._names.get(name)
        if found is None:
            hint = did_you_mean(name, self._places)
            raise self.error(f"{name} is not declared as a variable", place, hint)
        return found

    def _state(self, variable: Variable, word: str, place: int) -> int:
        found = variable.spellings.get(word)
        if found is None:
            hint = f"its states are {listing(variable.states)}"
            raise self.error(f"{word} is not a state of {variable.name}", place, hint)
        return found

    def row_label(self, family: DeclaredFamily, states: Sequence[str], place: int) -> list[int]:
        """The parents' states that label a row, as their positions."""
        if len(states) != len(family.parents):
            raise self.error(
                f"this row names {counted(len(states), 'state')}, and {family.variable.name} has "
                f"{counted(len(family.parents), 'parent')}",
                place,
            )
        pairs = zip(family.parents, states, strict=True)
        return [self._state(parent, state, place) for parent, state in pairs]

    def family(
        self, name: str, parent_names: Sequence[str], place: int, full_table: bool = True
    ) -> DeclaredFamily:
        """Gives a variable its parents. The size of a full table is checked before any reader builds it."""
        child = self._index(name, place)
        if full_table:
            self.check_count(len(parent_names), MAX_AXES - 1, f"parents of {name}", place)
        indices = tuple(self._index(parent, place) for parent in parent_names)
        parents = tuple(self.variables[parent] for parent in indices)
        if child in self._families:
            first = self.document.span(self._families[child].place).line
            raise self.error(f"{name} has two tables", place, f"the first is on line {first}")
        if (twice := _repeated([parent.name for parent in parents])) is not None:
            raise self.error(f"{twice} is a parent of {name} twice", place)
        shape = tuple(len(variable.states) for variable in (*parents, self.variables[child]))
        if full_table:
            self._entries += math.prod(shape)
        try:
            check_memory(self._entries, f"with the table of {name}, this network", "give it fewer parents")
        except LimitError as error:
            error.span = self.document.span(place)
            raise
        self._parents[child] = indices
        family = DeclaredFamily(child, self.variables[child], parents, place, shape)
        self._families[child] = family
        return family

    def check_size(
        self, family: DeclaredFamily, found: int, wanted: int, place: int, what: str = "number"
    ) -> None:
        if found != wanted:
            sizes = " × ".join(f"{len(v.states)} ({v.name})" for v in (*family.parents, family.variable))
            raise self.error(
                f"the table of {family.variable.name} has {counted(found, what)}, and needs {wanted:,}",
                place,
                f"the numbers of states are {sizes}",
            )

    def row(self, family: DeclaredFamily, text: str, place: int) -> Floats:
        """The numbers of a single row."""
        numbers = self.document.numbers(text, place)
        if len(numbers) != family.shape[-1]:
            raise self.error(
                f"this row has {counted(len(numbers), 'number')}, and {family.variable.name} has "
                f"{counted(family.shape[-1], 'state')}",
                place,
                "write decimals with a point, as in 0.25" if len(numbers) == 2 * family.shape[-1] else None,
            )
        return numbers

    def put_flat(
        self, family: DeclaredFamily, numbers: Floats, place: int, child_slowest: bool = False
    ) -> None:
        """A whole table, with the first parent slower than the last, and the child fastest or slowest."""
        size = family.shape[-1]
        self.check_size(family, len(numbers), family.rows * size, place)
        fastest, slowest = numbers.reshape(-1, size), numbers.reshape(size, -1).T
        rows, other = (slowest, fastest) if child_slowest else (fastest, slowest)
        if (
            family.parents
            and not (self.rescaler.any_weights or rows_sum_to_one(rows))
            and rows_sum_to_one(other)
        ):
            raise self.error(
                f"the rows of the table of {family.variable.name} do not sum to 1, but its columns do",
                place,
                f"in this format the states of {family.variable.name} change "
                f"{'slowest' if child_slowest else 'fastest'}: the numbers seem to be in the other order",
            )
        self.put_rows(family, rows, lambda _: place)

    def put_labelled(
        self,
        family: DeclaredFamily,
        where: Ints,
        rows: Floats,
        default: Floats | None,
        place: Callable[[int], int],
    ) -> None:
        """`rows[i]` is row `where[i]` of the table, and `place(i)` is where it is written."""
        source = np.full(family.rows, len(where))
        source[where] = np.arange(len(where))
        absent = source == len(where)
        missing = np.count_nonzero(absent)
        if family.rows - missing < len(where):
            first = int(np.flatnonzero(source[where] != np.arange(len(where)))[0])
            row = int(where[first])
            hint = f"it is first given on line {self.document.span(place(first)).line}"
            raise self.error(f"{family.row_text(row)} is given twice", place(int(source[row])), hint)
        if missing and default is None:
            shown = [family.row_text(int(row)) for row in np.flatnonzero(absent)[:3]]
            raise self.error(
                f"the table of {family.variable.name} is missing {missing:,} of its "
                f"{counted(family.rows, 'row')}: {', '.join(shown)}{', …' if missing > 3 else ''}",
                family.place,
                "write each row, or a default row",
            )
        rows = rows if default is None else np.vstack([rows, default])
        self.put_rows(
            family, rows[source], lambda row: family.place if absent[row] else place(int(source[row]))
        )

    def put_deterministic(self, family: DeclaredFamily, states: Sequence[str], place: int) -> None:
        """A deterministic table: the one state that each row leads to."""
        self.check_size(family, len(states), family.rows, place, "resulting state")
        codes = {state: self._state(family.variable, state, place) for state in dict.fromkeys(states)}
        rows = np.zeros((family.rows, family.shape[-1]))
        rows[np.arange(family.rows), [codes[state] for state in states]] = 1
        self.put_rows(family, rows, lambda _: place)

    def put_rows(self, family: DeclaredFamily, rows: Floats, place: Callable[[int], int]) -> None:
        """The table as (rows, states). `place(row)` is where that row is written."""
        rows = self.rescaler.normalised(family.variable.name, rows, family.row_text, place)
        self.put_cpd(family, TabularCPD(np.ascontiguousarray(rows).reshape(family.shape)))

    def put_cpd(self, family: DeclaredFamily, cpd: DiscreteCPD) -> None:
        self._cpds[family.child] = cpd

    def network(self) -> BayesianNetwork:
        if not self.variables:
            raise self.error("this file declares no variable", 0)
        names = list(self._places)
        missing = [name for v, name in enumerate(names) if v not in self._cpds]
        if not self._cpds and len(self._parents) == len(names) and any(self._parents.values()):
            self.notes.append(
                "The file has no probabilities, so this is a bare graph: learn them with `data`."
            )
        elif missing:
            raise self.error(
                f"there is no table for {listing(missing, last=' or ')}",
                self._places[missing[0]],
                "the file may be truncated, or saved before its probabilities were entered",
            )
        parents = tuple(self._parents[v] for v in range(len(names)))
        if cycle := find_cycle(parents):
            raise self.error(cycle_message([names[v] for v in cycle]), self._families[cycle[0]].place)
        return BayesianNetwork(
            variables=restored(self.variables, self.document.text),
            parents=parents,
            cpds=tuple(self._cpds[v] for v in sorted(self._cpds)),
            notes=(*self.rescaler.notes(), *self.notes),
        )


def _interval_name(low: str, high: str) -> str:
    if low == "-inf":
        return f"<{high}"
    return f">={low}" if high == "inf" else f"{low}..{high}"


def _repeated(words: Sequence[str]) -> str | None:
    if len(set(words)) == len(words):
        return None
    last = {word: i for i, word in enumerate(words)}
    return next(word for i, word in enumerate(words) if last[word] != i)
