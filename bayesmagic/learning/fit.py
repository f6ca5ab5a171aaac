"""Learn a model from a table: by counting where the data lives or, where that is not enough, by iteration."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from bayesmagic.common.config import check_memory
from bayesmagic.data.backends import Backend, backend_for, in_memory
from bayesmagic.data.backends.memory import MemoryBackend
from bayesmagic.data.backends.partitions import PartitionedBackend
from bayesmagic.data.backends.sampling import sampled
from bayesmagic.data.counting import add_statistics
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.source import Source
from bayesmagic.errors import at
from bayesmagic.learning.columns.normality import far_from_normal
from bayesmagic.learning.columns.schema import Schema, infer_schema, with_bins_by_class
from bayesmagic.learning.estimate import (
    NetworkStatistics,
    check_sizes,
    estimate_network,
    fixed_cpds,
    learned_families,
)
from bayesmagic.learning.iterative import iterative_statistics
from bayesmagic.learning.joint import estimate_joint
from bayesmagic.learning.labels import with_value_types
from bayesmagic.learning.snapshot import snapshot
from bayesmagic.learning.spec import place, written_parents, written_variables
from bayesmagic.learning.start import with_start
from bayesmagic.learning.tuning import check_tunable
from bayesmagic.learning.weights import with_shares
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.variables import Variable

_MOST_SAMPLED_CELLS = 10_000_000


def fit(spec: LearningSpec, source: Source) -> CoreModel:
    def learn(source: Source, backend: Backend) -> CoreModel:
        return fit_schema(infer_schema(spec, source, backend), source, backend)

    backend = backend_for(source)
    if isinstance(backend, PartitionedBackend):
        backend.prefetch(learn)
    return learn(source, backend)


def fit_schema(schema: Schema, source: Source, backend: Backend) -> CoreModel:
    """As `fit`, where the schema is known already."""
    model = _fitted(schema, source, backend)
    if not isinstance(model, BayesianNetwork) or not (guessed := _guessed_gaussians(schema, model)):
        return model
    if names := [model.names[v] for v in far_from_normal(model, guessed, schema.data, backend)]:
        return _fitted(with_bins_by_class(schema, names, source, backend), source, backend)
    return model


def _guessed_gaussians(schema: Schema, model: BayesianNetwork) -> list[int]:
    """Those that the cell did not ask for, and that depend on an observed class alone."""
    spec = schema.spec
    if spec.tune or spec.every_column is not None or schema.data.rules.label is None:
        return []
    return [
        v
        for v, variable in enumerate(model.variables)
        if variable.domain == "continuous" and model.parents[v] == (model.target,)
        if variable.name not in spec.kinds and variable.name not in spec.written
    ]


def _fitted(schema: Schema, source: Source, backend: Backend) -> CoreModel:
    schema = replace(schema, report=with_shares(schema.report, schema.data, source))
    spec = with_start(schema.spec, schema.report.names)
    schema = replace(schema, spec=spec)
    if spec.tune:
        check_tunable(spec)
    if spec.shape == "joint":
        rows = backend.distinct_rows(schema.data)
        report = with_value_types(schema.report, schema.data, source)
        return estimate_joint(spec, schema.variables, rows, report, snapshot(source))
    graph = bare_graph(spec, schema.variables, schema.data.target)
    fixed_cpds(spec, graph)  # a mistake in these should not wait for the counting
    gathered = gather_statistics(schema, graph, source, backend, earlier={})
    report = with_value_types(schema.report, schema.data, source)
    model = estimate_network(spec, gathered, report, snapshot(source))
    return _tuned(model, schema, source, backend) if spec.tune else model


def _tuned(model: BayesianNetwork, schema: Schema, source: Source, backend: Backend) -> BayesianNetwork:
    """Of a table that is not in memory, only a sample comes here."""
    from bayesmagic.learning.tuning.lines import MOST_COUNTED, tuning_of

    if not isinstance(backend, MemoryBackend):
        needed = schema.data.needed
        share = min(MOST_COUNTED, _MOST_SAMPLED_CELLS / len(needed)) / schema.report.rows
        backend = in_memory(sampled(source, share) if share < 1 else source, needed)
    return TunedClassifier.of(model, tuning_of(backend.encode(schema.data)))


def bare_graph(spec: LearningSpec, variables: tuple[Variable, ...], target: int | None) -> BayesianNetwork:
    """The bare graph of the spec's own arcs."""
    parents = written_parents(spec, [variable.name for variable in variables], target)
    with at(place(spec, "arcs")):
        graph = BayesianNetwork(variables=variables, parents=parents, target=target)
        check_sizes(spec, graph)
    return graph


def gather_statistics(
    schema: Schema,
    graph: BayesianNetwork,
    source: Source,
    backend: Backend,
    earlier: Mapping[int, SufficientStatistics],
) -> NetworkStatistics:
    """The statistics of the table, added to the `earlier` ones."""
    spec = schema.spec
    unobserved = {v for v, column in enumerate(schema.data.columns) if column is None}
    if counting_suffices(spec, graph, schema.incomplete, unobserved):
        counts = backend.count(schema.data, learned_families(spec, graph))
        return NetworkStatistics(graph, add_statistics(counts, earlier))
    all_discrete = len(graph.discrete) == len(graph.variables)
    if all_discrete and not isinstance(backend, MemoryBackend):
        rows = backend.distinct_rows(schema.data)
        data = EncodedData(schema.variables, rows.codes, {}, {}, rows.weights, schema.data.target)
    else:
        data = every_row(schema, source, backend)
    return iterative_statistics(spec, graph, data, earlier, schema.report)


def counting_suffices(
    spec: LearningSpec, graph: BayesianNetwork, incomplete: Collection[int], unobserved: Collection[int]
) -> bool:
    """Whether counting gives the best CPDs. It does unless a cell is evidence about a missing ancestor."""
    if spec.search or spec.hidden or (spec.steps and any(graph.variables[v].discrete for v in incomplete)):
        return False
    observed = (v for v in range(len(graph.variables)) if v not in unobserved)
    ancestors = reachable(graph.parents, (parent for v in observed for parent in graph.parents[v]))
    return ancestors.isdisjoint(incomplete)


def every_row(schema: Schema, source: Source, backend: Backend) -> EncodedData:
    """The whole table in memory, but for the rows that have no class."""
    needed, report = schema.data.needed, schema.report
    if not isinstance(backend, MemoryBackend):
        cells = 3 * (report.rows + report.unlabelled) * len(needed)
        check_memory(cells, f"holding every row of {source.description}", "use a sample of the rows")
        backend = in_memory(source, needed)
    declared = frozenset({*schema.spec.states, *written_variables(schema.spec)})
    return replace(backend.encode(schema.data), report=report, declared=declared)


def training_rows(spec: LearningSpec, source: Source) -> EncodedData:
    """The rows that `fit` would learn from, in memory."""
    backend = backend_for(source)
    return every_row(infer_schema(spec, source, backend), source, backend)
