"""Add a table's rows to the statistics that a model has kept."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.data.backends import backend_for
from bayesmagic.data.source import Source
from bayesmagic.errors import ModelError
from bayesmagic.learning.columns.schema import extend_schema
from bayesmagic.learning.estimate import check_sizes, estimate_network, restated, state_moves
from bayesmagic.learning.fit import gather_statistics
from bayesmagic.learning.joint import estimate_joint
from bayesmagic.learning.observed import added_counts
from bayesmagic.learning.refit import kept_rows, kept_statistics, provenance_of
from bayesmagic.learning.weights import with_shares
from bayesmagic.model.cpd.statistics import RowCounts
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import FitHistory, LearningSpec


def update(model: CoreModel, source: Source, spec: LearningSpec | None = None) -> CoreModel:
    """Kinds, bin edges and arcs stay; new states and words join. `spec` is the model's own by default."""
    own = provenance_of(model).spec
    if own.tune:
        raise ModelError(
            "a tuned model cannot take more rows, since its weights come from all its rows at once",
            hint="learn it afresh from the old rows and the new, with `data`",
        )
    asked = spec or own
    # These three speak of the new table's columns, which the old one need not have had.
    spec = replace(asked, weight=None, keep=own.keep, ignore=own.ignore)
    if isinstance(model, JointDistribution):
        return _update_joint(model, source, spec, asked)
    return _update_network(model, source, spec, asked)


def _update_network(
    model: BayesianNetwork, source: Source, spec: LearningSpec, asked: LearningSpec
) -> BayesianNetwork:
    spec, kept = kept_statistics(model, spec)
    backend = backend_for(source)
    schema = extend_schema(spec, asked, kept.graph.variables, provenance_of(model).report, source, backend)
    if provenance_of(model).report.weighting == "shares":
        schema = replace(schema, report=with_shares(schema.report, schema.data, source))
    graph = replace(kept.graph, variables=schema.variables)
    check_sizes(spec, graph)
    earlier = restated(kept.statistics, kept.graph, schema.variables)
    same_arcs = replace(schema, spec=replace(schema.spec, search=None))
    gathered = gather_statistics(same_arcs, graph, source, backend, earlier)

    history = kept.history
    if gathered.history and gathered.history.tables:
        history = FitHistory(gathered.history.tables, history.structure if history else None)
    gathered = replace(
        gathered,
        expected=kept.expected | gathered.expected,
        history=history,
        observed=added_counts(kept.observed, kept.graph.variables, gathered.observed, schema.variables),
        rewritten=kept.rewritten,
    )
    return estimate_network(schema.spec, gathered, schema.report)


def _update_joint(
    model: JointDistribution, source: Source, spec: LearningSpec, asked: LearningSpec
) -> JointDistribution:
    spec, rows = kept_rows(model, spec)
    backend = backend_for(source)
    schema = extend_schema(spec, asked, model.variables, provenance_of(model).report, source, backend)
    codes = [
        np.array([*state_moves(old, new), MISSING])[states]  # MISSING picks the last, and stays
        for old, new, states in zip(model.variables, schema.variables, rows.codes, strict=True)
    ]
    rows = RowCounts(np.array(codes, dtype=np.int32), rows.weights) + backend.distinct_rows(schema.data)
    return estimate_joint(schema.spec, schema.variables, rows, schema.report)
