"""The tables that a cell writes beside learned ones, which learning holds fixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.compiler.network import written_cpds, written_graph
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import FixedCPD, LearningSpec


def with_fixed_cpds(
    spec: LearningSpec, symbols: SymbolTable, base: CoreModel | None
) -> tuple[LearningSpec, list[str]]:
    """The spec with the cell's tables in it, and notes on them for the user."""
    network = base if isinstance(base, BayesianNetwork) else None
    graph, families = written_graph(symbols, network)
    cpds, notes = written_cpds(graph, families, symbols, network)
    written, places = dict(spec.written), dict(spec.places)
    for v, cpd in cpds.items():
        name, parents = graph.names[v], tuple(graph.variables[parent] for parent in graph.parents[v])
        places["written", name] = families[name].span
        written[name] = FixedCPD(graph.variables[v], parents, cpd)
    return replace(spec, written=written, places=places), notes


def with_notes(model: CoreModel, notes: Sequence[str]) -> CoreModel:
    return replace(model, notes=(*model.notes, *notes)) if notes else model
