"""From counts to a network. No data is touched here, so an estimate can change without it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_AXES, check_count, check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning.naming import place
from bayesmagic.learning.smoothing import imagined_words, prior_table, pseudocounts, smoothing_text
from bayesmagic.model.cpd.base import CPD, Origin
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.statistics import Moments, SufficientStatistics, WordCounts
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import DataReport, FitHistory, FixedCPD, LearningSpec, Provenance
from bayesmagic.model.variables import Variable

LEAST_SPREAD = 0.01  # of the column's own standard deviation, for a class with no spread


def gaussian_from(moments: Moments, variance: str = "sample", origin: Origin = "counted") -> GaussianCPD:
    """A group with no readings gets the whole column's density."""

    def spread(of: Moments) -> Floats:
        # Weights that add up to no more than one row are no counts, and have no n − 1.
        rows = np.where(of.weight > 1, of.weight - (variance == "sample"), of.weight)
        return np.asarray(of.squares / np.where(rows > 0, rows, 1))

    pooled = moments.pooled()
    overall = float(spread(pooled)) or 1.0
    own = spread(moments)
    seen = moments.weight > 0
    return GaussianCPD(
        np.where(seen, moments.mean, pooled.mean),
        np.where(seen, np.where(own > 0, own, LEAST_SPREAD**2 * overall), overall),
        origin,
    )


def check_sizes(graph: BayesianNetwork) -> None:
    """Refuse a table that could not be held, before anything is counted."""
    for v, parents in enumerate(graph.parents):
        name = graph.names[v]
        check_count(len(parents), MAX_AXES - 1, f"parents of {name}", "give it fewer")
        entries = math.prod(graph.sizes[p] for p in parents) * (graph.sizes[v] + 1)
        check_memory(4 * min(entries, 1e300), f"the table of {name}", "give it fewer parents or states")


def fixed_tables(spec: LearningSpec, graph: BayesianNetwork) -> dict[int, CPD]:
    """The written tables and the class prior, with their axes in the order of the graph's states."""
    fixed = {graph.index(name): _aligned(written, graph) for name, written in spec.written.items()}
    if spec.prior is not None:
        if graph.target is None:
            raise ModelError("`prior` needs a class", place(spec, "prior"), "write the table as P(…) = …")
        rewritten = graph.target in fixed and place(spec, "written", graph.names[graph.target])
        if place(spec, "prior") or not rewritten:
            fixed[graph.target] = prior_table(spec, graph.variables[graph.target])
    return fixed


def _aligned(written: FixedCPD, graph: BayesianNetwork) -> CPD:
    table = written.table
    orders = []
    for theirs in (*written.parents, *[written.variable] * written.variable.discrete):
        ours = graph.variables[graph.index(theirs.name)]
        order = [theirs.lookup(state) for state in ours.states]
        if None in order or len(set(order)) != len(theirs.states):
            raise ModelError(
                f"the table of {written.variable.name} is written for {theirs.name}: "
                f"{listing(theirs.states)}, but the states of {ours.name} are {listing(ours.states)}"
            )
        orders.append(np.array(order))
    if all((order == np.arange(len(order))).all() for order in orders):
        return table
    return table.reordered(orders)


def assemble(
    spec: LearningSpec,
    graph: BayesianNetwork,
    tallies: Mapping[int, SufficientStatistics],
    report: DataReport,
    source: object = None,
    history: FitHistory | None = None,
    fitted: Sequence[int] = (),
) -> BayesianNetwork:
    """Give a bare graph its tables. The tallies of the `fitted` variables are expected counts."""
    fixed, expected = fixed_tables(spec, graph), set(fitted)
    presence = {column.name for column in report.columns if column.kind == "presence"}
    tables: list[CPD] = []
    remarks: list[str] = []
    for v, variable in enumerate(graph.variables):
        name = variable.name
        if name in spec.smoothing_of and variable.domain == "continuous":
            span = place(spec, "smoothing_of", name)
            raise ModelError(f"{name_text(name)} is Gaussian, and has no counts to smooth", span)
        if v in fixed:
            tables.append(fixed[v])
            continue
        tally = tallies[v]
        origin: Origin = "fitted" if v in expected else "counted"
        if isinstance(tally, Moments):
            if not np.isfinite(tally.pooled().squares):
                raise DataError(f"the numbers of {name} are too large to square", hint="rescale the column")
            tables.append(gaussian_from(tally, spec.variance, origin))
        elif isinstance(tally, WordCounts):
            each = imagined_words(spec, name, 2 if name in presence else len(tally.vocabulary))
            documents = tally.documents if name in presence else None
            tables.append(BagOfWordsCPD(tally.vocabulary, tally.counts, documents, each, origin))
        else:
            tables.append(TabularCPD.from_counts(tally, pseudocounts(spec, variable), origin))
        remarks += _remarks(variable, [graph.variables[p] for p in graph.parents[v]], tally, tables[-1])
    report = replace(report, smoothing=smoothing_text(spec), remarks=tuple(remarks))
    kept = tuple(tallies.get(v) for v in range(len(tables)))
    return replace(
        graph, cpds=tuple(tables), learned=Provenance(at_rest(spec), kept, report, source, history)
    )


def at_rest(spec: LearningSpec) -> LearningSpec:
    """As a model keeps it: later cells have other lines, and later tables need not be weighted."""
    return replace(spec, places={}, weight_optional=spec.weight is not None)


def _remarks(
    variable: Variable, parents: list[Variable], tally: SufficientStatistics, table: CPD
) -> list[str]:
    def where(rows: NDArray[Any]) -> str:
        shown = [
            ", ".join(f"{parent.name} = {parent.states[s]}" for parent, s in zip(parents, row, strict=True))
            for row in np.argwhere(rows)[:3]
        ]
        return "; ".join(shown + ["…"] * (int(rows.sum()) > 3)) or "all rows"

    name, remarks = variable.name, []
    if isinstance(table, TabularCPD) and (rows := table.unreached).any():
        remarks.append(
            f"No data reaches {counted(rows.sum(), 'row')} of {name}, left uniform: {where(rows)}."
        )
    if isinstance(tally, Moments):
        if (rows := tally.weight == 0).any():
            remarks.append(f"{name} has no readings for {where(rows)}, and takes the whole column's density.")
        if (rows := (tally.weight > 0) & (tally.squares == 0)).any():
            remarks.append(f"{name} has no spread for {where(rows)}, and takes 1% of the column's own.")
    return remarks


def restated(
    tally: SufficientStatistics, before: Sequence[Variable], after: Sequence[Variable]
) -> SufficientStatistics:
    """A tally over the states of `after`: the parents, then the variable. A state that is gone is dropped."""
    if tuple(before) == tuple(after):
        return tally

    def moved(array: Floats) -> Floats:
        for axis, (old, new) in enumerate(zip(before, after, strict=True)):
            if old != new:
                pairs = [(s, t) for s, state in enumerate(old.states) if (t := new.lookup(state)) is not None]
                rows = np.moveaxis(array, axis, 0)
                result = np.zeros((len(new.states), *rows.shape[1:]))
                np.add.at(result, [t for _, t in pairs], rows[[s for s, _ in pairs]])
                array = np.ascontiguousarray(np.moveaxis(result, 0, axis))
        return array

    if isinstance(tally, Moments):
        return Moments(moved(tally.weight), moved(tally.mean), moved(tally.squares))
    if isinstance(tally, WordCounts):
        return WordCounts(tally.vocabulary, moved(tally.counts), moved(tally.documents))
    return moved(tally)
