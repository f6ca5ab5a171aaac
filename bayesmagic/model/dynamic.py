"""A dynamic Bayesian network: tables that every step shares, and the ordinary network that they unroll to."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmagic.common.config import MAX_VARIABLES, check_count
from bayesmagic.common.subscripts import Subscripted, at_lag, at_step, subscripted
from bayesmagic.errors import ModelError, Span
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, unlinked
from bayesmagic.model.variables import Variable


class Lagged(NamedTuple):
    """A process, this many steps ago. One that is the same at all times has a lag of 0."""

    process: int
    lag: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DynamicNetwork(BayesianNetwork):
    """Its `variables` are the nodes of a template: `Rain[0]`, `Rain[t-1]`, `Rain[t]`, `Season`.

    A process is what they are steps of: Rain, or Season. The template is no distribution, so an engine
    refuses it: ask its `unrolled` network, or its chain.
    """

    stand_ins: frozenset[int] = frozenset()  # nodes that are only parents; their tables mean nothing
    sequence: str | None = None  # the column of data that tells sequences apart
    hidden_process: str | None = None  # one that the data did not show, and which may confound effects

    @cached_property
    def subscripts(self) -> tuple[Subscripted | None, ...]:
        return tuple(map(subscripted, self.names))

    @cached_property
    def processes(self) -> BayesianNetwork:
        """A variable for each, with no subscript and no arcs: the columns of a table of steps."""
        named = {
            (name := place.name if place else node.name): replace(node, name=name)
            for node, place in zip(self.variables, self.subscripts, strict=True)
        }
        return unlinked(list(named.values()))

    @cached_property
    def process_of(self) -> tuple[int, ...]:
        position = self.processes.spellings.exact
        pairs = zip(self.names, self.subscripts, strict=True)
        return tuple(position[place.name if place else name] for name, place in pairs)

    @cached_property
    def static(self) -> frozenset[int]:
        """The processes that are the same at all times."""
        return frozenset(p for p, place in zip(self.process_of, self.subscripts, strict=True) if not place)

    @cached_property
    def changing(self) -> tuple[int, ...]:
        return tuple(p for p in range(len(self.processes.names)) if p not in self.static)

    @cached_property
    def tables(self) -> dict[tuple[int, int | None], int]:
        """The node that holds each process's table for a step or, under None, for all other steps."""
        return {
            (self.process_of[v], place.step if place and place.kind == "step" else None): v
            for v, place in enumerate(self.subscripts)
            if v not in self.stand_ins
        }

    @cached_property
    def own_steps(self) -> tuple[int, ...]:
        """The first step, and every other in which some process has a table of its own."""
        numbered = {step for _, step in self.tables if step is not None}
        return tuple(sorted(numbered if 0 in numbered else {1, *numbered}))

    @property
    def first(self) -> int:
        """The first step."""
        return 0 if 0 in self.own_steps else 1

    @cached_property
    def inputs(self) -> tuple[tuple[Lagged, ...], ...]:
        """Each node's parents, by how far back they lie."""

        def lagged(parent: int, child: int) -> Lagged:
            earlier, later = self.subscripts[parent], self.subscripts[child]
            return Lagged(self.process_of[parent], later.step - earlier.step if earlier and later else 0)

        return tuple(tuple(lagged(u, v) for u in parents) for v, parents in enumerate(self.parents))

    @cached_property
    def sensors(self) -> tuple[int, ...]:
        """The changing processes that have no children, as a hidden Markov model's observations."""
        parents = {parent.process for inputs in self.inputs for parent in inputs}
        return tuple(p for p in self.changing if p not in parents)

    @property
    def class_variable(self) -> None:
        return None

    def table_at(self, process: int, step: int | None) -> int:
        """The node that holds the table of this process at this step."""
        return self.tables.get((process, step), self.tables[process, None])

    def max_lag(self, process: int) -> int:
        """How many steps back its shared table looks."""
        return max((parent.lag for parent in self.inputs[self.tables[process, None]]), default=0)

    def name_at(self, process: int, step: int) -> str:
        name = self.processes.names[process]
        return name if process in self.static else at_step(name, step)

    def unrolled_size(self, last: int) -> int:
        return len(self.static) + len(self.changing) * (last - self.first + 1)

    def unrolled(self, last: int, asked_at_zero: Collection[int] = ()) -> BayesianNetwork:
        """A variable for each process at each step up to `last`. Step 0 has only the sensors asked for."""
        check_count(
            self.unrolled_size(last),
            MAX_VARIABLES,
            "variables in the unrolled network",
            "ask about fewer steps; a longer run takes P(…) of one variable or of a run, and `map` of a path",
        )
        unasked = set(self.sensors).difference(asked_at_zero)
        nodes = [(p, self.first) for p in sorted(self.static)]
        steps = range(self.first, last + 1)
        nodes += [(p, step) for step in steps for p in self.changing if step or p not in unasked]
        position = {node: v for v, node in enumerate(nodes)}

        def parents(process: int, step: int) -> tuple[int, ...]:
            inputs = self.inputs[self.table_at(process, step)]
            places = ((p, self.first if p in self.static else step - lag) for p, lag in inputs)
            return tuple(position[place] for place in places if place in position)  # a bare graph lacks some

        return BayesianNetwork(
            variables=tuple(replace(self.processes.variables[p], name=self.name_at(p, t)) for p, t in nodes),
            parents=tuple(parents(*node) for node in nodes),
            cpds=() if self.bare else tuple(self.cpds[self.table_at(*node)] for node in nodes),
            has_priors=self.has_priors,
        )


def stand_in_table(variable: Variable) -> TabularCPD:
    """A placeholder, since every node has a CPD. Unrolling never reads it."""
    return TabularCPD(np.full(len(variable.states), 1 / len(variable.states)))


def check_template(network: DynamicNetwork, places: Mapping[str, Span]) -> None:
    """Refuses a template that cannot be unrolled. `places` has where each node's table or name was typed."""
    for v, place in enumerate(network.subscripts):
        name, span = network.names[v], places.get(network.names[v])
        process = network.processes.variables[network.process_of[v]]
        if place is None:
            continue
        if network.process_of[v] in network.static:
            hint = f"give it a step: {process.name}[1] for the first, or {process.name}[t] for every one"
            message = f"{process.name} has a subscript elsewhere, and none here"
            raise ModelError(message, places.get(process.name), hint)
        if place.kind not in ("step", "relative"):
            raise ModelError(f"{name} belongs in a question", span, "a table is for [t], or for one step")
        if place.kind == "step" and place.step < network.first:
            hint = f"to start at step 0, write a table for {at_step(place.name, 0)}"
            raise ModelError(f"{name} is before the first step, which is {network.first}", span, hint)
    for v in range(len(network.names)):
        _check_arcs(network, v, places.get(network.names[v]))
    for v, name in enumerate(network.names):
        process = network.processes.variables[network.process_of[v]]
        if (network.process_of[v], None) not in network.tables:
            shared = at_lag(process.name, 0) if network.subscripts[v] else name
            raise ModelError(f"there is no table for {shared}", places.get(name), "each step needs one")
        if process.domain in ("text", "rate"):
            hint = "give it states, or a normal or Poisson distribution"
            raise ModelError(
                f"a model over time cannot hold the {process.adjective} {name}", places.get(name), hint
            )
        if replace(network.variables[v], name=process.name) != process:
            hint = f"declare them once: `{process.name}: a, b`"
            raise ModelError(f"{process.name} needs the same states at every step", places.get(name), hint)


def _check_arcs(network: DynamicNetwork, v: int, span: Span | None) -> None:
    name, place = network.names[v], network.subscripts[v]
    for u in network.parents[v]:
        parent, its = network.names[u], network.subscripts[u]
        if its is None:
            continue
        if place is None:
            hint = f"give it a subscript, as in {at_lag(name, 0)}"
            raise ModelError(f"{name} is the same at all times, so it cannot depend on {parent}", span, hint)
        if its.kind != place.kind:
            hint = "use t on both sides, or numbers on both; what is the same at all times has no subscript"
            raise ModelError(f"{name} and its parent {parent} count steps in different ways", span, hint)
        if its.step > place.step:
            hint = "a parent is at the same step or an earlier one; to look back in time, ask a question"
            raise ModelError(f"the arc {parent} -> {name} goes back in time", span, hint)
    if place and place.kind == "relative" and place.step and v not in network.stand_ins:
        hint = f"write it for {at_lag(place.name, 0)}, with parents at [t], [t-1] and so on"
        raise ModelError(f"a shared table is for step t, and this is for {name}", span, hint)
    if place and place.kind == "relative" and place.step > 0 and not network.children[v]:
        raise ModelError(f"{name} is after step t", span, "write [t] for it, and [t-1] for the step before")


def steps_without_tables(network: DynamicNetwork) -> list[tuple[int, int]]:
    """Each process and step at which a parent in the shared table would fall before the first step."""
    for process in network.changing:
        check_count(network.max_lag(process), MAX_VARIABLES, "steps of lag", "use a shorter one")
    return [
        (process, step)
        for process in network.changing
        for step in range(network.first, network.first + network.max_lag(process))
        if (process, step) not in network.tables
    ]


def check_first_tables(network: DynamicNetwork, places: Mapping[str, Span]) -> None:
    """Refuses a model whose initial distribution is incomplete."""
    if lacking := not network.bare and steps_without_tables(network):
        process, step = lacking[0]
        name, shared = network.name_at(process, step), network.names[network.tables[process, None]]
        raise ModelError(
            f"there is no table for {name}, and that of {shared} would look back before the first step",
            places.get(shared),
            f"write P({name}) = …",
        )
