"""The tables that a cell writes beside learned ones, which learning holds fixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.compiler.network import written_cpds, written_graph
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.learning.spec import as_fixed
from bayesmagic.learning.start import can_start
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import LearningSpec


def with_fixed_cpds(
    spec: LearningSpec, symbols: SymbolTable, base: CoreModel | None
) -> tuple[LearningSpec, list[str]]:
    """The spec with the cell's tables in it, and notes on them for the user."""
    network = base if isinstance(base, BayesianNetwork) else None
    graph, families = written_graph(symbols, network)
    cpds, notes = written_cpds(graph, families, symbols, network)
    written, places = dict(spec.written), dict(spec.places)
    for v, cpd in cpds.items():
        name = graph.names[v]
        places["written", name] = families[name].span
        written[name] = as_fixed(graph, v, cpd)
    return replace(spec, written=written, places=places), notes


def with_start_from(base: CoreModel | None, spec: LearningSpec) -> LearningSpec:
    """Under `from written`, the tables that `use` brings are a start too."""
    if not (spec.from_written and isinstance(base, BayesianNetwork)) or base.bare:
        return spec
    start = {}
    for v, (name, cpd) in enumerate(zip(base.names, base.cpds, strict=True)):
        if name in spec.written:
            continue
        if isinstance(cpd, DiscreteCPD):  # with `data`, a rule that `use` brings is learned as a table
            start[name] = as_fixed(base, v, TabularCPD.of(cpd))
        elif can_start(cpd):
            start[name] = as_fixed(base, v, cpd)
    return replace(spec, start=start)


def with_notes(model: CoreModel, notes: Sequence[str]) -> CoreModel:
    return replace(model, notes=(*model.notes, *notes)) if notes else model
