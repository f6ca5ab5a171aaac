"""One variable's entries and rows, put together into its table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Mask
from bayesmagic.common.config import MAX_AXES, check_count, check_memory
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.compiler.evidence import resolve_event, state_of
from bayesmagic.compiler.probabilities import check_probability, completed, named_row, shown, was_rescaled
from bayesmagic.compiler.symbols import Head
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import typed
from bayesmagic.language.syntax import is_open
from bayesmagic.model.cpd.base import CPD, DiscreteCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Is, event_text, state_is
from bayesmagic.model.network import BayesianNetwork

MOST_EXACT = 1 << 14  # entries of a worked-out table that are also kept as fractions

Choice: TypeAlias = int | list[int] | None  # of one parent's states: one, some or all


@dataclass(frozen=True)
class _Draft:
    """What has been said so far of a row, or of several that have been treated alike."""

    entries: dict[int, s.Number] | s.Normal
    span: Span


def check_size(model: BayesianNetwork, v: int, parents: Sequence[int], copies: int, way_out: str) -> None:
    """Refuse a table whose making would hold `copies` arrays of its size, if they do not fit."""
    entries = math.prod(model.sizes[p] for p in parents) * max(model.sizes[v], 1)
    what = f"the table of {model.names[v]}, with {counted(len(parents), 'parent')},"
    check_memory(entries * copies, what, way_out)
    check_count(len(parents), MAX_AXES - 2, f"parents of {model.names[v]}", way_out)


class TableMaker:
    """`old` is the table that `use` brought, if it has the same axes: rows that are not written stay."""

    def __init__(self, model: BayesianNetwork, v: int, old: CPD | None) -> None:
        self.model, self.v, self.old = model, v, old
        self.variable, self.parents = model.variables[v], model.parents[v]
        self.notes: list[str] = []
        check_size(model, v, self.parents, 3, "give it fewer parents, by adding a variable that sums some up")
        self._drafts: list[_Draft] = []
        self._uses: dict[int, int] = {}  # for a draft that was joined from others, how many rows have it
        # For each row, its draft; a wildcard fills thousands of rows with one.
        self._rows = np.full([model.sizes[p] for p in self.parents], -1, dtype=np.int32)

    def make(self, heads: Sequence[Head]) -> TabularCPD | GaussianCPD:
        for head in heads:
            if isinstance(head.statement, s.Entry):
                given = dict(head.given)
                draft = self._draft(head, head.statement.row, head.statement.span)
                spread = isinstance(head.statement.row, s.Uniform)
                self._merge([self._choice(p, given, spread) for p in self.parents], draft)
        for head in heads:
            if isinstance(head.statement, s.TableBlock):
                self._add_block(head, head.statement)
        self._check_complete(heads[0].statement)
        return self._table() if self.variable.discrete else self._gaussian()

    def _choice(self, parent: int, given: dict[str, s.Condition], spread: bool) -> Choice:
        part = given[self.model.names[parent]]
        if isinstance(part, s.Comparison) and is_open(part):
            return None
        if spread and self.model.variables[parent].yes is None and self._is_named(part, parent):
            return None
        states = self._states(part, parent)
        return states[0] if len(states) == 1 else states

    def _is_named(self, part: s.Condition, v: int) -> bool:
        """Whether this is the variable's bare name, which is not also one of its states."""
        if not isinstance(part, s.Bare) or self.model.spellings.get(part.word.text) != v:
            return False
        return part.word.text not in self.model.variables[v].spellings.exact

    def _states(self, part: s.Condition, v: int) -> list[int]:
        if isinstance(part, s.Bare) and self.model.spellings.get(part.word.text) is None:
            return [state_of(self.model.variables[v], part.word)]
        event = resolve_event(self.model, part)
        assert isinstance(event, Is), "a part of a head is about one variable"
        if event.variable != v or not event.states:
            hint = f"name a state of {self.model.names[v]}, as in {name_text(self.model.names[v])} = …"
            raise ModelError(f"{typed(part.span)} fits no row or entry of this table", part.span, hint)
        return sorted(event.states)

    def _draft(self, head: Head, row: s.RowValue, span: Span) -> _Draft:
        name, states, target = name_text(self.variable.name), self.variable.states, head.targets[0][1]
        if isinstance(row, s.NoisyOr):
            hint = f"write it on one line: P({name} | A, B) = noisyor A 0.4, B 0.8"
            raise ModelError("noisyor gives a whole table, not a row", row.span, hint)
        if isinstance(row, s.Normal) == self.variable.discrete:
            hint = "a variable has either states, or normal(…) in every row"
            kind = (
                f"has the states {listing(states)}" if states else f"is a {self.variable.adjective} variable"
            )
            raise ModelError(f"{name} {kind}, so this cannot be one of its rows", row.span, hint)
        if isinstance(row, s.Numbers) and len(row.numbers) == 1:
            check_probability(row.numbers[0])
            if len(states) > 1 and self.variable.yes is None and self._is_named(target, self.v):
                if row.numbers[0].value * len(states) == 1:  # P(Die) = 1/6
                    return _Draft(dict.fromkeys(range(len(states)), row.numbers[0]), span)
                first = state_text(states[0])
                hint = (
                    f"say which, as in {name} = {first}; or give the whole row: `{first} 0.5, …` or `uniform`"
                )
                raise ModelError(
                    f"{name} is not yes/no, so one number could be for any of its states", target.span, hint
                )
            chosen = [0] if len(states) == 1 and is_open(target) else self._states(target, self.v)
            if len(chosen) > 1:
                hint = f"give each of {listing([states[i] for i in chosen], last=' and ')} its own number"
                raise ModelError(f"this covers {len(chosen)} entries of {name}", target.span, hint)
            return _Draft({chosen[0]: row.numbers[0]}, span)
        if not is_open(target):
            hint = f"give one number; or for a whole row, write just {name} before the bar"
            raise ModelError(f"{typed(target.span)} is one entry, and this is a whole row", row.span, hint)
        if isinstance(row, s.Normal):
            return _Draft(row, span)
        if isinstance(row, s.Uniform):
            share = s.Number(Fraction(1, len(states)), f"1/{len(states)}", row.span)
            return _Draft(dict.fromkeys(range(len(states)), share), span)
        if isinstance(row, s.Pairs):
            return _Draft(named_row((state_of(self.variable, w), w, n) for w, n in row.pairs), span)
        if len(row.numbers) != len(states):
            raise ModelError(
                f"this row has {len(row.numbers)} numbers, and {name} has {counted(len(states), 'state')}: "
                f"{listing(states)}",
                row.span,
                f"give a number for each, or declare the states in the row's order: `{name}: low, medium, "
                "high`",
            )
        return _Draft(dict(enumerate(row.numbers)), span)

    def _add_block(self, head: Head, block: s.TableBlock) -> None:
        given = dict(head.given)
        axis_of = {self.model.names[p]: axis for axis, p in enumerate(self.parents)}
        keyed = [(axis_of[name], self.model.variables[self.parents[axis_of[name]]]) for name in head.keyed]
        choices = [
            None if is_open(given[name]) else self._choice(self.parents[axis], given, False)
            for name, axis in axis_of.items()
        ]
        taken = np.zeros(self._rows.shape, dtype=bool)  # by an earlier row of this block
        lines: dict[tuple[Any, ...], _Draft] = {}
        for line in block.rows:
            for (axis, parent), key in zip(keyed, line.keys, strict=True):
                choices[axis] = None if key.wildcard else state_of(parent, key)
            draft = self._draft(head, line.row, line.span)
            same = lines.setdefault(tuple([choices[axis] for axis, _ in keyed]), draft)
            if same is not draft:
                hint = "remove one of them, or correct its states"
                raise ModelError(f"line {same.span.line} already gave this row", line.span, hint)
            if not self._merge(choices, draft, taken):
                self.notes.append(f"Line {line.span.line} is never used: the rows above it match first.")

    def _merge(self, choices: Sequence[Choice], draft: _Draft, taken: Mask | None = None) -> bool:
        """Add a draft to the chosen rows, except those `taken`. Says whether there were any."""
        if all(type(choice) is int for choice in choices):
            index: Any = tuple(choices)
            if taken is not None:
                if taken[index]:
                    return False
                taken[index] = True
            self._rows[index] = self._joined(int(self._rows[index]), draft, 1)
            return True
        if any(isinstance(choice, list) for choice in choices):
            axes = zip(choices, self._rows.shape, strict=True)
            index = np.ix_(*(np.arange(size) if one is None else np.atleast_1d(one) for one, size in axes))
        else:
            index = tuple(slice(None) if choice is None else choice for choice in choices)
        rows = self._rows[index]
        free = np.ones(rows.shape, dtype=bool) if taken is None else ~taken[index]
        earlier, which, counts = np.unique(rows[free], return_inverse=True, return_counts=True)
        joined = [self._joined(one, draft, count) for one, count in zip(earlier, counts, strict=True)]
        rows[free] = np.array(joined, dtype=np.int32)[which]
        self._rows[index] = rows
        if taken is not None:
            taken[index] = True
        return bool(len(earlier))

    def _joined(self, earlier: int, draft: _Draft, count: int) -> int:
        """The draft for `count` rows that had the `earlier` one."""
        if earlier >= 0:
            first = self._drafts[earlier]
            if isinstance(first.entries, s.Normal) or isinstance(draft.entries, s.Normal):
                raise ModelError(
                    f"line {first.span.line} already gave this row", draft.span, "remove one of them"
                )
            for state, number in draft.entries.items():
                other = first.entries.get(state, number)
                if other.value != number.value:
                    raise ModelError(
                        f"this gives {number.text} for an entry of {self.variable.name} that is "
                        f"{other.text} on line {other.span.line}",
                        number.span,
                        "remove one of them, or check its conditions; to check a value, "
                        "write `expect P(…) is …`",
                    )
            if self._uses.get(earlier) == count:  # no other row has it, and copying would be quadratic
                first.entries.update(draft.entries)
                self._drafts[earlier] = _Draft(first.entries, draft.span)
                return earlier
            if earlier in self._uses:
                self._uses[earlier] -= count
            draft = _Draft({**first.entries, **draft.entries}, draft.span)
            self._uses[len(self._drafts)] = count
        self._drafts.append(draft)
        return len(self._drafts) - 1

    def _conditions(self, where: Mask) -> Iterator[list[tuple[int, int]]]:
        for flat in np.flatnonzero(where)[:5]:
            yield list(zip(self.parents, map(int, np.unravel_index(flat, where.shape)), strict=True))

    def _spelled(self, row: Sequence[tuple[int, int]]) -> str:
        names, variables = self.model.names, self.model.variables
        return ", ".join(f"{name_text(names[p])} = {state_text(variables[p].states[i])}" for p, i in row)

    def _check_complete(self, first: s.TableStatement) -> None:
        absent = self._rows < 0
        if self.old is not None or not absent.any():
            return
        rows, count = list(self._conditions(absent)), int(absent.sum())
        more = f"; and {count - len(rows):,} more" if count > len(rows) else ""
        if isinstance(first, s.TableBlock):
            keys = ", ".join(state_text(self.model.variables[p].states[i]) for p, i in rows[0])
            hint = (
                f"add the row `{keys}: …`, or end with `{', '.join('*' * len(self.parents))}: "
                "…` for all the rest"
            )
        else:
            given = ", ".join(event_text(state_is(p, i), self.model.variables) for p, i in rows[0])
            hint = (
                f"add P({typed(first.head.targets[0].span)} | {given}) = …; "
                "it does not follow from the other rows"
            )
        message = (
            f"the table of {self.variable.name} has no row for {'; '.join(map(self._spelled, rows))}{more}"
        )
        raise ModelError(message, first.span, hint)

    def _label(self, draft: int) -> str:
        given = self._spelled(next(self._conditions(self._rows == draft))) if self.parents else ""
        return f"P({name_text(self.variable.name)}{' | ' * bool(given)}{given})"

    def _table(self) -> TabularCPD:
        states, rescaled = self.variable.states, []
        exact = np.zeros((len(self._drafts) + 1, len(states)), dtype=object)
        values = np.zeros(exact.shape)
        used = np.zeros(len(exact), dtype=bool)
        used[self._rows] = True  # a row with no draft marks the spare one at the end
        for i in used[:-1].nonzero()[0].tolist():
            draft = self._drafts[i]
            assert isinstance(draft.entries, dict)
            row, amount = completed(draft.entries, states, partial(self._label, i), draft.span)
            exact[i] = row
            values[i] = [share.numerator / share.denominator for share in row]
            if was_rescaled(amount):
                rescaled.append((i, amount))
        for i, amount in islice(rescaled, 1):
            more = f", as {'was' if len(rescaled) == 2 else 'were'} {counted(len(rescaled) - 1, 'more row')}"
            self.notes.append(
                f"{self._label(i)} summed to {shown(amount)} and was rescaled{more * (len(rescaled) > 1)}."
            )
        values, exact, kept = values[self._rows], exact[self._rows], self._rows < 0
        if used[-1]:
            assert isinstance(self.old, DiscreteCPD)
            values[kept] = self.old.values[kept]
            if values.size > MOST_EXACT:
                return TabularCPD(values, "written")
            for index in map(tuple, np.argwhere(kept).tolist()):
                exact[index] = [self.old.fraction((*index, state)) for state in range(len(states))]
        return TabularCPD(values, "written", exact)

    def _gaussian(self) -> GaussianCPD:
        normals = [draft.entries for draft in self._drafts if isinstance(draft.entries, s.Normal)]
        mean = np.array([one.mean for one in normals])[self._rows]
        variance = np.array([one.variance for one in normals])[self._rows]
        if isinstance(self.old, GaussianCPD):
            mean = np.where(self._rows < 0, self.old.mean, mean)
            variance = np.where(self._rows < 0, self.old.variance, variance)
        return GaussianCPD(np.asarray(mean), np.asarray(variance))
