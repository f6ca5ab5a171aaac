"""Count where the data lives, or hand over to EM and the search for arcs where counting is not enough."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bayesmagic.common.config import check_memory
from bayesmagic.data.backends import Backend, backend_for, in_memory
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.counting import count
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.source import Source
from bayesmagic.errors import at
from bayesmagic.learning.estimating import assemble, check_sizes, fixed_tables
from bayesmagic.learning.joints import joint_from
from bayesmagic.learning.naming import place, written_parents, written_variables
from bayesmagic.learning.problem import Bag, TrainingSet
from bayesmagic.learning.settling import Settled, settle
from bayesmagic.learning.smoothing import imagined_words, pseudocounts
from bayesmagic.model.cpd.statistics import SufficientStatistics, WordCounts
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import FitHistory, LearningSpec
from bayesmagic.model.variables import Variable


@dataclass(frozen=True)
class Counted:
    graph: BayesianNetwork  # bare
    tallies: dict[int, SufficientStatistics]
    history: FitHistory | None = None
    fitted: list[int] = field(default_factory=list)


def train(spec: LearningSpec, source: Source) -> CoreModel:
    backend = backend_for(source)
    return train_settled(settle(spec, source, backend), source, backend)


def train_settled(settled: Settled, source: Source, backend: Backend) -> CoreModel:
    spec, layout = settled.spec, settled.layout
    if spec.shape == "joint":
        return joint_from(spec, layout.variables, backend.distinct_rows(layout), settled.report, source)
    graph = graph_of(spec, layout.variables, layout.target)
    fixed_tables(spec, graph)  # a mistake in these should not wait for the counting
    found = tally_up(settled, graph, source, backend)
    return assemble(spec, found.graph, found.tallies, settled.report, source, found.history, found.fitted)


def graph_of(spec: LearningSpec, variables: tuple[Variable, ...], target: int | None) -> BayesianNetwork:
    parents = written_parents(spec, [variable.name for variable in variables], target)
    with at(place(spec, "arcs")):
        graph = BayesianNetwork(variables=variables, parents=parents, target=target)
        check_sizes(graph)
    return graph


def families_of(spec: LearningSpec, graph: BayesianNetwork) -> dict[int, tuple[int, ...]]:
    """The tables to learn."""
    return {v: parents for v, parents in enumerate(graph.parents) if graph.names[v] not in spec.written}


def countable(
    spec: LearningSpec, graph: BayesianNetwork, has_missing: Collection[int], unobserved: Collection[int]
) -> bool:
    """Whether counting gives the best tables: it does unless a cell is evidence about a gap above it."""
    if spec.search or spec.hidden:
        return False
    below = (parents for v, parents in enumerate(graph.parents) if v not in unobserved)
    return reachable(graph.parents, (p for parents in below for p in parents)).isdisjoint(has_missing)


def tally_up(
    settled: Settled,
    graph: BayesianNetwork,
    source: Source,
    backend: Backend,
    earlier: Mapping[int, SufficientStatistics] | None = None,
) -> Counted:
    """The tallies of the table, added to any `earlier` ones."""
    spec, layout = settled.spec, settled.layout
    unobserved = {v for v, column in enumerate(layout.columns) if column is None}
    if countable(spec, graph, settled.has_missing, unobserved):
        return Counted(graph, _plus(backend.count(layout, families_of(spec, graph)), earlier or {}))
    if isinstance(backend, MemoryBackend) or not all(graph.sizes):
        prepared = encoded(settled, source, backend)
    else:
        rows = backend.distinct_rows(layout)
        prepared = EncodedData(layout.variables, rows.codes, {}, {}, rows.weights, layout.target)
    return iterate(spec, graph, prepared, earlier or {})


def _plus(
    tallies: Mapping[int, SufficientStatistics], earlier: Mapping[int, SufficientStatistics]
) -> dict[int, SufficientStatistics]:
    return {v: earlier[v] + its if v in earlier else its for v, its in tallies.items()}  # type: ignore[operator]


def encoded(settled: Settled, source: Source, backend: Backend) -> EncodedData:
    layout, report = settled.layout, settled.report
    if not isinstance(backend, MemoryBackend):
        cells = 3 * (report.rows + report.unlabelled) * len(layout.needed)
        check_memory(cells, f"holding every row of {source.description}", "use a sample of the rows")
        backend = in_memory(source, layout.needed)
    declared = frozenset({*settled.spec.states, *written_variables(settled.spec)})
    return replace(backend.encode(layout), report=report, declared=declared)


def iterate(
    spec: LearningSpec,
    graph: BayesianNetwork,
    prepared: EncodedData,
    earlier: Mapping[int, SufficientStatistics],
) -> Counted:
    from bayesmagic.learning.learner import learn

    fixed, earlier = fixed_tables(spec, graph), dict(earlier)
    bags = {v: _bag(spec, prepared, v, earlier) for v in prepared.texts}
    outcome = learn(
        TrainingSet(
            spec=spec,
            variables=graph.variables,
            parents=graph.parents,
            codes=prepared.codes,
            weights=prepared.weights,
            pseudocounts={v: pseudocounts(spec, x) for v, x in enumerate(graph.variables) if x.discrete},
            fixed=fixed,
            readings={v: numbers for v, numbers in prepared.numbers.items() if not graph.sizes[v]},
            bags=bags,
            forbid=tuple(
                (graph.index(a), graph.index(b))
                for a, b in spec.forbid
                if a in graph.spellings.exact and b in graph.spellings.exact
            ),
            target=graph.target,
            earlier={v: tally for v, tally in earlier.items() if v not in fixed},
        )
    )
    graph = replace(graph, parents=outcome.parents)
    rest = {v: parents for v, parents in families_of(spec, graph).items() if v not in outcome.counts}
    learned = {v: its.seen() if isinstance(its, WordCounts) else its for v, its in outcome.counts.items()}
    tallies = {**_plus(count(prepared, rest), earlier), **learned}
    return Counted(graph, tallies, outcome.history, list(learned) if outcome.fitted else [])


def _bag(spec: LearningSpec, prepared: EncodedData, v: int, earlier: dict[int, SufficientStatistics]) -> Bag:
    """A text column. It and its `earlier` tally are put on one vocabulary."""
    documents, presence = prepared.texts[v], v in prepared.presence
    if isinstance(before := earlier.get(v), WordCounts):
        shape = before.documents.shape
        none = WordCounts(
            documents.vocabulary, np.zeros((*shape, len(documents.vocabulary))), np.zeros(shape)
        )
        earlier[v] = both = before + none
        documents = documents.over(both.vocabulary)
    each = imagined_words(spec, prepared.variables[v].name, 2 if presence else len(documents.vocabulary))
    return Bag(documents.vocabulary, documents.counts(presence), presence, each)
