"""From sufficient statistics to a network. No data is touched here, so an estimate can change without it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayesmagic.common.arrays import MISSING, Ints, Mask
from bayesmagic.common.config import MAX_AXES, check_count, check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning.smoothing import estimation_settings, prior_table
from bayesmagic.learning.spec import place, spec_to_keep
from bayesmagic.model.cpd.base import CPD, Origin
from bayesmagic.model.cpd.statistics import EstimationSettings, Fallback, SufficientStatistics
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import (
    DataReport,
    FitHistory,
    FixedCPD,
    LearningSpec,
    ObservedCounts,
    Provenance,
)
from bayesmagic.model.variables import Variable

_REMARKS: Mapping[Fallback, str] = {
    "uniform": "No data reaches {rows} of {name}, left uniform: {where}.",
    "no_readings": "{name} has no readings for {where}, and takes the whole column's density.",
    "additive_mean": "{name} has no readings for {where}, and adds up its parents' separate effects.",
    "borrowed_spread": "{name} shows too little spread for {where}, and borrows from its other rows.",
    "no_spread": "{name} has no spread for {where}, and borrows from the whole column.",
}
_THIN = (
    "The data is too thin for {tables} of {names}. There, in place of adding 1 to every count, each row "
    "leans on what fewer parents say: their separate effects added up, or with one parent the overall "
    "frequencies. `smooth laplace` adds 1 instead."
)
_MOST_ROWS_NAMED = 3


@dataclass(frozen=True, eq=False)
class NetworkStatistics:
    """A bare graph, and what the data says of each CPD that is not written."""

    graph: BayesianNetwork
    statistics: Mapping[int, SufficientStatistics]
    expected: frozenset[int] = frozenset()  # the variables whose statistics come from EM, not from counting
    history: FitHistory | None = None
    observed: ObservedCounts = field(default_factory=dict)
    rewritten: frozenset[int] = frozenset()


def estimate_network(
    spec: LearningSpec, gathered: NetworkStatistics, report: DataReport, source: object = None
) -> BayesianNetwork:
    """Give the graph its CPDs: those that are written, and an estimate of each other one."""
    graph, statistics = gathered.graph, gathered.statistics
    cpds, remarks = fixed_cpds(spec, graph), []
    thin, unit = [], report.unit(spec)
    for v, variable in enumerate(graph.variables):
        if variable.name in spec.smoothing_of and variable.domain == "continuous":
            span = place(spec, "smoothing_of", variable.name)
            raise ModelError(f"{name_text(variable.name)} is Gaussian, and has no counts to smooth", span)
        if v in cpds:
            continue
        origin: Origin = "fitted" if v in gathered.expected else "counted"
        settings, in_rows = estimation_settings(spec, variable, report), statistics[v].in_units_of(unit)
        cpds[v] = estimate_cpd(settings, variable, in_rows, origin)
        for fallback, rows in in_rows.fallbacks(settings).items():
            if fallback == "thin":
                thin.append(variable.name)
            elif rows.any():
                remarks.append(_remark(graph, v, fallback, rows))
    if thin:
        tables = "the table" if len(thin) == 1 else "the tables"
        remarks.append(_THIN.format(tables=tables, names=listing(thin, last=" and ")))

    every = range(len(graph.variables))
    report = replace(report, remarks=tuple(remarks), thin=tuple(thin))
    kept = tuple(map(statistics.get, every))
    provenance = Provenance(
        spec_to_keep(spec), kept, report, source, gathered.history, gathered.observed, gathered.rewritten
    )
    return replace(graph, cpds=tuple(cpds[v] for v in every), learned=provenance)


def estimate_cpd(
    settings: EstimationSettings,
    variable: Variable,
    statistics: SufficientStatistics,
    origin: Origin = "counted",
) -> CPD:
    try:
        return statistics.estimate(settings, origin)
    except OverflowError:
        message = f"the numbers of {variable.name} are too large to square"
        raise DataError(message, hint="rescale the column") from None


def _remark(graph: BayesianNetwork, v: int, fallback: Fallback, rows: Mask) -> str:
    """`rows` marks the combinations of the parents' states that the remark is about."""
    parents = [graph.variables[parent] for parent in graph.parents[v]]
    named = [
        ", ".join(f"{parent.name} = {parent.states[s]}" for parent, s in zip(parents, row, strict=True))
        for row in np.argwhere(rows)[:_MOST_ROWS_NAMED]
    ]
    if rows.sum() > _MOST_ROWS_NAMED:
        named.append("…")
    where = "; ".join(named) or "all rows"
    return _REMARKS[fallback].format(name=graph.names[v], rows=counted(rows.sum(), "row"), where=where)


def learned_families(spec: LearningSpec, graph: BayesianNetwork) -> dict[int, tuple[int, ...]]:
    """The variables whose CPDs are not written, with their parents."""
    return {v: parents for v, parents in enumerate(graph.parents) if graph.names[v] not in spec.written}


def check_sizes(spec: LearningSpec, graph: BayesianNetwork) -> None:
    """Refuse a table that could not be held, before anything is counted. A written CPD needs no table."""
    for v, parents in learned_families(spec, graph).items():
        name = graph.names[v]
        check_count(len(parents), MAX_AXES - 1, f"parents of {name}", "give it fewer")
        entries = math.prod(graph.sizes[p] for p in parents) * (graph.sizes[v] + 1)
        check_memory(4 * min(entries, 1e300), f"the table of {name}", "give it fewer parents or states")


def fixed_cpds(spec: LearningSpec, graph: BayesianNetwork) -> dict[int, CPD]:
    """The written CPDs and the class prior, with their axes in the order of the graph's states."""
    fixed = {graph.index(name): _in_graph_order(written, graph) for name, written in spec.written.items()}
    if spec.prior is not None:
        if graph.target is None:
            raise ModelError("`prior` needs a class", place(spec, "prior"), "write the table as P(…) = …")
        # A table that this cell writes for the class replaces a `prior` from an earlier cell.
        rewritten = graph.target in fixed and place(spec, "written", graph.names[graph.target])
        if place(spec, "prior") or not rewritten:
            fixed[graph.target] = prior_table(spec, graph.variables[graph.target])
    return fixed


def starting_cpds(spec: LearningSpec, graph: BayesianNetwork) -> dict[int, CPD]:
    """Those of `spec.start` whose variable is still in the graph, with the same parents."""
    starting = {}
    for name, written in spec.start.items():
        v = graph.spellings.get(name)
        if v is not None and graph.parents[v] == tuple(
            graph.spellings.get(one.name) for one in written.parents
        ):
            starting[v] = _in_graph_order(written, graph)
    return starting


def _in_graph_order(written: FixedCPD, graph: BayesianNetwork) -> CPD:
    orders = []
    for theirs in (*written.parents, written.variable):
        if not theirs.discrete:
            continue
        ours = graph.variables[graph.index(theirs.name)]
        order = [theirs.lookup(state) for state in ours.states]
        if None in order or len(set(order)) != len(theirs.states):
            raise ModelError(
                f"the table of {written.variable.name} is written for {theirs.name}: "
                f"{listing(theirs.states)}, but the states of {ours.name} are {listing(ours.states)}"
            )
        orders.append(np.array(order))
    if all((order == np.arange(len(order))).all() for order in orders):
        return written.cpd
    return written.cpd.reordered(orders)


def state_moves(old: Variable, new: Variable) -> Ints:
    """For each state of `old`, its position in `new`, or MISSING."""
    positions = map(new.lookup, old.states)
    return np.array([MISSING if position is None else position for position in positions])


def restated(
    gathered: Mapping[int, SufficientStatistics], graph: BayesianNetwork, variables: Sequence[Variable]
) -> dict[int, SufficientStatistics]:
    """The statistics of a graph, over the states of other `variables`. A state that is gone is dropped."""
    pairs = enumerate(zip(graph.variables, variables, strict=True))
    changed = {v for v, (old, new) in pairs if old != new}
    result = dict(gathered)
    for v in gathered:
        for axis, member in enumerate(graph.family(v)):
            if member in changed:
                old, new = graph.variables[member], variables[member]
                result[v] = result[v].restated(axis, state_moves(old, new), len(new.states))
    return result
