"""Learning the tables that all steps share: by counting or, where something is unknown, by Baum-Welch.

Baum-Welch is the EM of `em.py`, with the forward-backward algorithm for its E-step.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.common.names import name_text
from bayesmagic.common.wording import counted
from bayesmagic.data.counting import count
from bayesmagic.data.encoded import EncodedData, blank_codes
from bayesmagic.errors import DataError, ImpossibleEvidence, ModelError, at
from bayesmagic.inference import Column, Expectation, Layout, StateSpace, StepTable, Trellis, gap_of
from bayesmagic.learning.em import Objective
from bayesmagic.learning.estimate import NetworkStatistics, check_sizes, estimate_network, starting_cpds
from bayesmagic.learning.iterative import hidden_state_order
from bayesmagic.learning.optimize import Optimum, maximize
from bayesmagic.learning.sequences.rows import SequenceRows
from bayesmagic.learning.smoothing import estimation_settings
from bayesmagic.learning.spec import as_fixed, place
from bayesmagic.learning.start import can_start, starting_at
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.dynamic import DynamicNetwork, Lagged, stand_in_table, steps_without_tables
from bayesmagic.model.provenance import DataReport, FitHistory, LearningSpec

_TRIAL_STEPS = 3072  # on which random starts compete
_TRIAL_PIECES = 48  # so that each fills one lane
_LASTING_STARTS = 0.7  # the share of random starts in which states tend to last
_FLOOR = 1e-20  # of a learned probability in the E-step; a smaller one would call for logarithms


def fit_sequences(
    spec: LearningSpec,
    graph: DynamicNetwork,
    written: Mapping[int, CPD],
    rows: SequenceRows,
    report: DataReport,
) -> DynamicNetwork:
    graph = _with_first_tables(graph)
    stand_ins = {v: stand_in_table(graph.variables[v]) for v in graph.stand_ins}
    table = rows.table(graph)
    if spec.from_written:
        spec = _with_start(spec, graph, table, written)
        written = {v: cpd for v, cpd in written.items() if not can_start(cpd)}
    fixed = {**written, **stand_ins}
    spec = _by_node(spec, graph, fixed)
    check_sizes(spec, graph)
    learned = [v for v in range(len(graph.names)) if v not in fixed]
    has_gaps = any(table.values[p].min() == MISSING for p in graph.processes.discrete if p in table.values)
    if _counting_suffices(graph, table, learned) and not (spec.steps and has_gaps):
        data, parents = _families(graph, table, learned)
        gathered = NetworkStatistics(graph, count(data, {v: parents[v] for v in learned}))
    else:
        _check_informed(spec, graph, table, learned)
        objective, iterate, trace = _baum_welch(spec, graph, fixed, table, report)
        statistics = objective.statistics(iterate)
        if not (spec.start or spec.steps):  # or else the first tables gave the states their meaning
            statistics = _with_hidden_states_ordered(spec, graph, table, statistics)
        gathered = NetworkStatistics(graph, statistics, frozenset(statistics), FitHistory(trace))
    runs = f"The rows are the steps of {counted(len(rows.lengths), 'sequence')}."
    network = estimate_network(spec, gathered, replace(report, notes=(*report.notes, runs)))
    assert isinstance(network, DynamicNetwork)
    hidden = (
        name
        for p, name in enumerate(graph.processes.names)
        if p not in table.values and p not in graph.sensors
    )
    return replace(network, hidden_process=next(hidden, None) if learned else None)


def _with_start(
    spec: LearningSpec, graph: DynamicNetwork, table: StepTable, written: Mapping[int, CPD]
) -> LearningSpec:
    """For `from written`. A process that has no column is hidden, once its table is no longer fixed."""
    start = {graph.names[v]: as_fixed(graph, v, cpd) for v, cpd in written.items() if can_start(cpd)}
    unseen = (graph.processes.names[p] for v in written if (p := graph.process_of[v]) not in table.values)
    return starting_at(replace(spec, hidden=tuple(dict.fromkeys([*spec.hidden, *unseen]))), start)


def _with_first_tables(graph: DynamicNetwork) -> DynamicNetwork:
    """Each step whose parents would fall before the first gets a table, given those that it has."""
    variables, parents, stand_ins = list(graph.variables), list(graph.parents), set(graph.stand_ins)
    position = dict(graph.spellings.exact)

    def node(process: int, step: int) -> int:
        name = graph.name_at(process, step)
        if name not in position:
            position[name] = len(variables)
            stand_ins.add(len(variables))
            variables.append(replace(graph.processes.variables[process], name=name))
            parents.append(())
        return position[name]

    for process, step in steps_without_tables(graph):
        v, inputs = node(process, step), graph.inputs[graph.tables[process, None]]
        stand_ins.remove(v)
        parents[v] = tuple(node(parent, step - lag) for parent, lag in inputs if step - lag >= graph.first)
    return replace(graph, variables=tuple(variables), parents=tuple(parents), stand_ins=frozenset(stand_ins))


def _by_node(spec: LearningSpec, graph: DynamicNetwork, fixed: Mapping[int, CPD]) -> LearningSpec:
    """The spec, with what it says of each process said of its nodes."""

    def process(field: str, name: str) -> int:
        with at(place(spec, field, name)):
            return graph.processes.index(name)

    smoothing = {process("smoothing_of", name): how for name, how in spec.smoothing_of.items()}
    return replace(
        spec,
        hidden=tuple(graph.processes.names[process("hidden", name)] for name in spec.hidden),
        smoothing_of={
            name: smoothing[p]
            for name, p in zip(graph.names, graph.process_of, strict=True)
            if p in smoothing
        },
        written={graph.names[v]: as_fixed(graph, v, cpd) for v, cpd in fixed.items()},
    )


def _counting_suffices(graph: DynamicNetwork, table: StepTable, learned: list[int]) -> bool:
    """It does unless something that has children is unknown somewhere."""
    for process in {parent.process for inputs in graph.inputs for parent in inputs} if learned else ():
        if process not in table.values:
            return False
        rows = table.steps == graph.first if process in graph.static else slice(None)
        if table.values[process][rows].min() == MISSING:
            return False
    return True


def _check_informed(spec: LearningSpec, graph: DynamicNetwork, table: StepTable, learned: list[int]) -> None:
    informed = set(table.values)
    for _ in graph.processes.names:
        nodes = (v for v, process in enumerate(graph.process_of) if process in informed)
        informed |= {parent.process for v in nodes for parent in graph.inputs[v]}
    for process in sorted({graph.process_of[v] for v in learned} - informed):
        name = name_text(graph.processes.names[process])
        raise ModelError(
            f"{name} is hidden and leads to no column, so the data says nothing about it",
            place(spec, "hidden", graph.processes.names[process]),
            f"draw its effects ({name}[t] -> …), or write its tables",
        )


def _families(
    graph: DynamicNetwork, table: StepTable, learned: list[int]
) -> tuple[EncodedData, list[tuple[int, ...]]]:
    """A column for each node, with a gap wherever its table is not the one that holds.

    After those come the parents of each learned node, as columns of their own that are moved down by their
    lag. The first steps have their own tables, so nothing is moved from one sequence into the next.
    """
    steps, rows = table.steps, np.arange(len(table.steps))
    variables, parents = list(graph.variables), [tuple[int, ...]() for _ in graph.names]
    columns: dict[int, Column] = {}

    def put(v: int, source: Lagged, holds: Column) -> None:
        column = table.values.get(source.process)
        if column is not None:
            back = steps - graph.first if source.process in graph.static else source.lag
            columns[v] = np.where(holds, column.take(rows - back, mode="clip"), gap_of(column))

    for (process, step), v in graph.tables.items():
        if v not in learned:
            continue
        own = [its for other, its in graph.tables if other == process and its is not None]
        if process in graph.static:
            holds = steps == graph.first
        else:
            holds = ~np.isin(steps, own) if step is None else steps == step
        put(v, Lagged(process, 0), holds)
        for u, source in zip(graph.parents[v], graph.inputs[v], strict=True):
            parents[v] += (len(variables),)
            put(len(variables), source, holds)
            variables.append(graph.variables[u])
            parents.append(())
    codes = blank_codes(variables, len(steps))
    for v, column in columns.items():
        if variables[v].discrete:
            codes[v] = column
    numbers = {v: columns.get(v, np.full(len(steps), np.nan)) for v in learned if not variables[v].discrete}
    return EncodedData(tuple(variables), codes, numbers, {}), parents


class SequenceObjective(Objective):
    """The rows are steps, so they are inferred together."""

    def __init__(
        self,
        spec: LearningSpec,
        graph: DynamicNetwork,
        fixed: Mapping[int, CPD],
        table: StepTable,
        report: DataReport,
    ) -> None:
        self._nodes = learned = [v for v in range(len(graph.names)) if v not in fixed]
        data, parents = _families(graph, table, learned)
        copies = range(len(graph.names), len(data.variables))
        self._graph, self._layout = graph, Layout(graph, StateSpace(graph), table)
        self._steps = len(table.steps)
        training = TrainingSet(
            spec=spec,
            variables=data.variables,
            parents=tuple(parents),
            codes=data.codes,
            numbers=data.numbers,
            settings={v: estimation_settings(spec, graph.variables[v], report) for v in learned},
            fixed={**fixed, **{v: stand_in_table(data.variables[v]) for v in copies}},
            start={v: cpd for v, cpd in starting_cpds(spec, graph).items() if v not in fixed},
            observed=count(data, {v: parents[v] for v in data.numbers}),
        )
        super().__init__(training)
        self._has_run = False

    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        """Where all moves are about as likely, the steps say little of each other, and EM crawls."""
        x, graph = super().randomized(x, variables, rng, spread), self._graph
        if rng.random() < _LASTING_STARTS:
            for v, roots in self._tables.split(x).items():
                if v in variables and (before := Lagged(graph.process_of[v], 1)) in graph.inputs[v]:
                    moves = np.moveaxis(roots, graph.inputs[v].index(before), -2)
                    moves *= np.sqrt(1 + 3 * graph.sizes[v] * np.eye(graph.sizes[v]))
        return x

    def _expectation(self, x: Floats) -> Expectation:
        cpds = dict(self.data.fixed)
        for block, part in self._parts(x):
            cpds |= block.cpds(part)
        cpds |= {v: TabularCPD(np.maximum(table, _FLOOR)) for v, table in self.tables(x).items()}
        network = replace(self._graph, cpds=tuple(cpds[v] for v in range(len(self._graph.names))))
        try:
            log_likelihood, counts, groups = Trellis(network, self._layout).expectation(self._nodes)
        except ImpossibleEvidence as error:
            if not self._has_run:
                message = f"the written tables rule out the data: {error.message}"
                raise DataError(message, hint="correct those rows, or give the tables no 0") from None
            # A jump has landed on a 0, and will not be taken.
            empty = [np.ones((*self.data.shape(scope), self._steps)) for scope in self._scopes]
            return Expectation(-math.inf, math.inf, {}, empty)
        self._has_run = True
        by_scope = {self.data.parents[v]: posterior for v, posterior in groups.items()}
        ones = np.ones(self._steps)  # for a leaf with no parents, or with no cells
        return Expectation(log_likelihood, 0.0, counts, [by_scope.get(scope, ones) for scope in self._scopes])


def _baum_welch(
    spec: LearningSpec, graph: DynamicNetwork, fixed: Mapping[int, CPD], table: StepTable, report: DataReport
) -> Optimum:
    """With many steps, the random starts compete on pieces from all along the table."""
    objective = SequenceObjective(spec, graph, fixed, table, report)
    if len(table.steps) <= 2 * _TRIAL_STEPS or spec.steps:
        return maximize(objective)
    if not objective.symmetric_variables():
        return maximize(objective, objective.start())
    trial = maximize(SequenceObjective(spec, graph, fixed, _pieces(graph, fixed, table), report), rough=True)
    found = maximize(objective, objective.without_zeros(trial.iterate.x))
    return found._replace(trace=replace(found.trace, starts=trial.trace.starts))


def _pieces(graph: DynamicNetwork, fixed: Mapping[int, CPD], table: StepTable) -> StepTable:
    """Each counts as a sequence. They are the openings of real ones if a written first table could object."""
    openings = np.flatnonzero(table.steps == graph.first)
    is_free = not graph.static and all(
        step is None or v not in fixed for (_, step), v in graph.tables.items()
    )
    starts = np.arange(len(table.steps)) if is_free else openings
    starts = starts[np.unique(np.linspace(0, len(starts), _TRIAL_PIECES, endpoint=False).astype(int))]
    ends = np.minimum(starts + _TRIAL_STEPS // len(starts), np.append(starts[1:], len(table.steps)))
    rows = np.concatenate([np.arange(start, end) for start, end in zip(starts, ends, strict=True)])
    steps = np.minimum(table.steps[rows], rows - np.repeat(starts, ends - starts) + graph.first)
    return StepTable(steps, {process: column[rows] for process, column in table.values.items()})


def _with_hidden_states_ordered(
    spec: LearningSpec, graph: DynamicNetwork, table: StepTable, statistics: dict[int, SufficientStatistics]
) -> dict[int, SufficientStatistics]:
    """With the states of each hidden process in an order that no seed changes, if any order fits as well."""
    codes = np.array([[0 if process in table.values else MISSING] for process in graph.process_of])
    template = TrainingSet(
        spec=spec, variables=graph.variables, parents=graph.parents, codes=codes, settings={}
    )
    for process in set(graph.processes.discrete).difference(table.values):
        axes = [
            (v, axis)
            for v in graph.tables.values()
            for axis, member in enumerate(graph.family(v))
            if graph.process_of[member] == process
        ]
        shared = graph.tables[process, None]
        if (
            all(v in statistics for v, _ in axes)
            and not spec.smoothing_of.get(graph.names[shared], spec.general_smoothing).shares
        ):
            counts = {v: own.counts for v, own in statistics.items() if isinstance(own, StateCounts)}
            moves = np.argsort(hidden_state_order(template, shared, counts))
            for v, axis in axes:
                statistics[v] = statistics[v].restated(axis, moves, len(moves))
    return statistics
