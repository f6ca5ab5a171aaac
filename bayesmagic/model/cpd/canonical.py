"""CPDs that follow from a rule, and so need no full table: noisy-MAX, noisy-OR and logical gates.

Each hands inference a chain of small factors through auxiliary variables (Heckerman and Breese's temporal
transformation), so its cost grows with the number of its parents, and not with their combinations.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints, Mask, aligned
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import lossless
from bayesmagic.model.cpd.base import (
    AddVariable,
    ConditionalFactor,
    DiscreteCPD,
    Fractions,
    Origin,
    ParameterTable,
)
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Event, Is, Not, Or, holds, moved_states, relabelled
from bayesmagic.model.notation import event_text
from bayesmagic.model.quantities import Count
from bayesmagic.model.relations import Relation
from bayesmagic.model.tabulation import Chain
from bayesmagic.model.variables import Variable

_MOST_GATE_ENTRIES = 8  # up to here, parts of an event share one table


class Cause(NamedTuple):
    """One parent of a noisy-OR."""

    size: int  # how many states it has
    strengths: Mapping[int, Fraction]  # in each state that acts: its chance of making the variable yes, alone


@dataclass(frozen=True, eq=False)
class NoisyMaxCPD(DiscreteCPD):
    """Each cause xᵢ has an effect Zᵢ of its own, the leak has Z₀, and the variable is the greatest of them:

        P(Y ≤ y | x₁ … xₙ) = P(Z₀ ≤ y) ∏ᵢ P(Zᵢ ≤ y | xᵢ)

    With two states this is noisy-OR: P(no | x) = (1 − leak) ∏ (1 − pᵢ), over the causes that are present.
    """

    links: tuple[TabularCPD, ...]  # P(Zᵢ | xᵢ): (the parent's states, the variable's states)
    leak: TabularCPD  # P(Z₀): (the variable's states,)
    order: tuple[int, ...]  # the variable's states from least to greatest; the first is "off"
    present: tuple[frozenset[int], ...]  # each parent's states that can have an effect
    origin: Origin = "written"

    @classmethod
    def noisy_or(cls, causes: Sequence[Cause], leak: Fraction, yes: int) -> Self:
        """`yes` is the position of the variable's yes state."""

        def table(chances: Sequence[Fraction] | Fraction) -> TabularCPD:
            on = np.array(chances, dtype=object)
            rows = np.stack([1 - on, on] if yes else [on, 1 - on], axis=-1)
            return TabularCPD(rows.astype(float), "written", rows)

        links = tuple(
            table([cause.strengths.get(s, Fraction(0)) for s in range(cause.size)]) for cause in causes
        )
        return cls(links, table(leak), (1 - yes, yes), tuple(frozenset(cause.strengths) for cause in causes))

    @property
    def shape(self) -> tuple[int, ...]:
        return (*(link.shape[0] for link in self.links), len(self.order))

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        *parents, variable = family
        size = len(self.order)
        check_memory(size**3, f"a noisy-MAX of {size:,} states", "give the variable fewer")
        factors = []
        for parent, link in zip(parents, self.links, strict=True):
            factors.append(ConditionalFactor((parent, add_variable(size)), link.values, link.written))
        greatest = add_variable(size) if parents else variable
        factors.append(ConditionalFactor((greatest,), self.leak.values, self.leak.written))

        rank = np.argsort(self.order)
        maximum = (np.maximum.outer(rank, rank)[..., None] == rank).astype(float)
        for count, effect in enumerate(factors[:-1], 1):
            result = variable if count == len(parents) else add_variable(size)
            factors.append(ConditionalFactor((greatest, effect.scope[-1], result), maximum))
            greatest = result
        return factors

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        effects = (link.values[states] for link, states in zip(self.links, parents, strict=True))
        return reduce(self._maximum, effects, self.leak.values)

    def fractions(self, parents: Sequence[Ints]) -> Fractions:
        effects = (link.fractions([states]) for link, states in zip(self.links, parents, strict=True))
        return reduce(self._maximum, effects, self.leak.fractions([]))

    def _maximum(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
        """P(max(A, B) = y) = P(A = y) P(B ≤ y) + P(A < y) P(B = y). Subtracting would lose tiny chances."""
        a, b = a[..., list(self.order)], b[..., list(self.order)]
        greatest = a * b.cumsum(axis=-1)
        greatest[..., 1:] += a.cumsum(axis=-1)[..., :-1] * b[..., 1:]
        return np.asarray(greatest[..., np.argsort(self.order)])

    @property
    def parameters(self) -> tuple[ParameterTable, ...]:
        links = (
            ParameterTable("link", (i,), link.values, np.isin(np.arange(link.shape[0]), list(present)))
            for i, (link, present) in enumerate(zip(self.links, self.present, strict=True))
        )
        return (*links, ParameterTable("leak", (), self.leak.values))

    def with_parameters(self, position: int, values: Floats) -> Self:
        tables = [*self.links, self.leak]
        tables[position] = TabularCPD(values)
        return replace(self, links=tuple(tables[:-1]), leak=tables[-1])

    def reordered(self, orders: Sequence[Ints]) -> Self:
        *parents, own = orders
        return replace(
            self,
            links=tuple(
                link.reordered([order, own]) for link, order in zip(self.links, parents, strict=True)
            ),
            leak=self.leak.reordered([own]),
            order=tuple(np.argsort(own)[list(self.order)].tolist()),
            present=tuple(
                moved_states(states, order) for states, order in zip(self.present, parents, strict=True)
            ),
        )

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str | None:
        """The language spells only a noisy-OR."""
        yes = self.order[-1]
        if variable.yes != yes or not all(self.present):
            return None
        names = [name_text(parent.name) for parent in parents]
        causes = []
        for name, parent, link, present in zip(names, parents, self.links, self.present, strict=True):
            for state in sorted(present):
                cause = name if state == parent.yes else f"{name} = {state_text(parent.states[state])}"
                causes.append(f"{cause} {lossless(link.fraction((state, yes)))}")
        if leak := self.leak.fraction((yes,)):
            causes.append(f"leak {lossless(leak)}")
        return f"P({name_text(variable.name)} | {', '.join(names)}) = noisyor {', '.join(causes)}"


@dataclass(frozen=True, eq=False)
class LogicalCPD(DiscreteCPD):
    """A yes/no variable that is yes exactly when an event holds of its parents."""

    event: Event  # its variables are the parents, by their order
    parent_sizes: tuple[int, ...]
    yes: int  # the position of the variable's yes state
    origin: Origin = "written"

    @classmethod
    def of(cls, event: Event, parents: Sequence[int], sizes: Sequence[int], yes: int) -> Self:
        """From an event over a model's variables, whose numbers of states are `sizes`."""
        position = {parent: i for i, parent in enumerate(parents)}
        return cls(relabelled(event, position), tuple(sizes[parent] for parent in parents), yes)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.parent_sizes, 2)

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        *parents, variable = family
        circuit = Circuit(dict(zip(parents, self.parent_sizes, strict=True)), add_variable)
        output = circuit.gate(relabelled(self.event, parents))
        return [
            *circuit.factors,
            ConditionalFactor((*output.scope, variable), _yes_no(output.true, self.yes)),
        ]

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        return _yes_no(holds(self.event, parents.__getitem__), self.yes)

    def reordered(self, orders: Sequence[Ints]) -> Self:
        event = relabelled(self.event, range(len(self.parent_sizes)), orders)
        return replace(self, event=event, yes=orders[-1].tolist().index(self.yes))

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str:
        text = event_text(self.event, parents)
        is_count = isinstance(self.event, Relation) and isinstance(self.event.left, Count)
        return f"{name_text(variable.name)} = {text[1:-1] if is_count else text}"


def as_noisy_max(cpd: DiscreteCPD) -> NoisyMaxCPD | None:
    """The same distribution as a noisy-MAX in which each parent has a state that does nothing, if it is one.

    An `or` is a noisy-OR whose causes never fail. So is an `and`, of the causes that make it no.
    """
    noisy = cpd if isinstance(cpd, NoisyMaxCPD) else None
    if isinstance(cpd, LogicalCPD):
        noisy = _deciding_causes(cpd, True) or _deciding_causes(cpd, False)
    if noisy and all(len(on) < size for on, size in zip(noisy.present, noisy.shape, strict=False)):
        return noisy
    return None


def as_gate(cpd: NoisyMaxCPD, yes: int) -> LogicalCPD | None:
    """The `or` or the `and` that a noisy-OR amounts to, if it has no leak and its causes never fail."""
    on = cpd.order[-1]
    effects = [link.values[:, on] for link in cpd.links]
    if len(cpd.order) != 2 or cpd.leak.values[on] or not all(set(effect) == {0, 1} for effect in effects):
        return None
    # The states that speak for yes are those that act in an `or`, and those that do not in an `and`.
    inputs = tuple(
        Is(i, frozenset(np.flatnonzero(effect == (on == yes)).tolist())) for i, effect in enumerate(effects)
    )
    return LogicalCPD(Or(inputs) if on == yes else And(inputs), cpd.shape[:-1], yes, cpd.origin)


def _deciding_causes(cpd: LogicalCPD, outcome: bool) -> NoisyMaxCPD | None:
    """The gate as a noisy-OR, if it has this outcome exactly when some parent is in a deciding state."""
    deciding = [np.zeros(size, dtype=bool) for size in cpd.parent_sizes]
    waiting = [(cpd.event, outcome)]
    while waiting:
        event, value = waiting.pop()
        if isinstance(event, Is):
            states = deciding[event.variable]
            states |= np.isin(np.arange(len(states)), list(event.states)) == value
        elif isinstance(event, Relation):
            return None
        elif isinstance(event, Not):
            waiting.append((event.part, not value))
        elif isinstance(event, Or) == value:  # one true part decides an `or`, and one false part an `and`
            waiting += [(part, value) for part in event.parts]
        else:
            return None
    on = cpd.yes if outcome else 1 - cpd.yes
    links = tuple(TabularCPD(_yes_no(states, on)) for states in deciding)
    present = tuple(frozenset(np.flatnonzero(states).tolist()) for states in deciding)
    return NoisyMaxCPD(links, TabularCPD(_yes_no(np.array(False), on)), (1 - on, on), present, cpd.origin)


class Gate(NamedTuple):
    """An event as a truth table over a few variables."""

    scope: tuple[int, ...]
    true: Mask


class Circuit:
    """Breaks an event into small gates, joined by auxiliary yes/no variables whose tables are `factors`."""

    def __init__(self, sizes: Mapping[int, int] | Sequence[int], add_variable: AddVariable) -> None:
        self.factors: list[ConditionalFactor] = []
        self._sizes = sizes
        self._add_variable = add_variable

    def gate(self, event: Event) -> Gate:
        if isinstance(event, Is):
            true = np.zeros(self._sizes[event.variable], dtype=bool)
            true[list(event.states)] = True
            return Gate((event.variable,), true)
        if isinstance(event, Relation):
            chain = Chain([event.left, event.right], self._add_variable)
            gate = Gate(*event.tabulated(chain))
            self.factors += [ConditionalFactor(*table) for table in chain.tables()]
            return gate
        if isinstance(event, Not):
            scope, true = self.gate(event.part)
            return Gate(scope, ~true)
        join = np.logical_and if isinstance(event, And) else np.logical_or
        result = Gate((), np.array(isinstance(event, And)))
        for part in event.parts:
            result = self._joined(result, self.gate(part), join)
        return result

    def output(self, gate: Gate) -> Gate:
        """The same event, as one new variable that is in state 1 when it holds."""
        variable = self._add_variable(2)
        self.factors.append(ConditionalFactor((*gate.scope, variable), _yes_no(gate.true, 1)))
        return Gate((variable,), np.array([False, True]))

    def _joined(self, a: Gate, b: Gate, join: np.ufunc) -> Gate:
        nested = set(a.scope) <= set(b.scope) or set(b.scope) <= set(a.scope)
        if not nested and a.true.size * b.true.size > _MOST_GATE_ENTRIES:
            a, b = (self.output(gate) if gate.true.size > 2 else gate for gate in (a, b))
        scope = tuple(dict.fromkeys(a.scope + b.scope))
        return Gate(scope, np.asarray(join(aligned(a, scope), aligned(b, scope))))


def _yes_no(true: Mask, yes: int) -> Floats:
    """(…, 2): the table of a variable that is in the state `yes` where `true`."""
    return np.stack([~true, true] if yes else [true, ~true], axis=-1).astype(float)
