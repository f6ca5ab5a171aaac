"""Models from data: the calls that cells, the facade, `evaluate` and the estimator share.

The modules that read tables are imported only when there is one to read.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from bayesmagic.common.arrays import Ints
from bayesmagic.data.readers import open_source
from bayesmagic.data.source import Source
from bayesmagic.learning.estimating import assemble
from bayesmagic.learning.joints import joint_from
from bayesmagic.learning.revising import kept_rows, revised
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import Bins, ColumnKind, LearningSpec

if TYPE_CHECKING:
    from bayesmagic.data.encoded import EncodedData


def fit(spec: LearningSpec, source: Source) -> CoreModel:
    from bayesmagic.learning.training import train

    return train(spec, source)


def prepare(spec: LearningSpec, source: Source) -> EncodedData:
    """The table in memory with its kinds settled, and without the rows that have no class."""
    from bayesmagic.data.backends import backend_for
    from bayesmagic.learning.settling import settle
    from bayesmagic.learning.training import encoded

    backend = backend_for(source)
    return encoded(settle(spec, source, backend), source, backend)


def fit_folds(
    spec: LearningSpec, prepared: EncodedData, folds: Ints
) -> Iterator[tuple[Ints, BayesianNetwork]]:
    """For each fold: its rows, and a model whose states, bins, words and arcs come from the other rows."""
    from bayesmagic.learning.folds import models_without

    return models_without(spec, prepared, folds)


def refit(model: CoreModel, spec: LearningSpec) -> CoreModel:
    """The same counts under another smoothing, prior or variance, or beside other written tables."""
    if isinstance(model, JointDistribution):
        spec, learned, rows = kept_rows(model, spec)
        return joint_from(spec, model.variables, rows, learned.report, learned.source)
    kept = revised(model, spec)
    learned = kept.learned
    return assemble(
        kept.spec, kept.graph, kept.tallies, learned.report, learned.source, learned.history, kept.fitted
    )


def update(model: CoreModel, source: Source, spec: LearningSpec | None = None) -> CoreModel:
    """Add rows to the counts. Kinds, bin edges and arcs stay; new states and words join."""
    from bayesmagic.learning.updating import updated

    return updated(model, source, spec)


def open_for(model: CoreModel, data: object, target: str | None = None) -> Source:
    """New data for a model. A table without a header takes the names of the one that it was learned from."""
    return open_source(data, (), model.learned.report.names if model.learned else model.names, target)


def recipe_for(model: CoreModel) -> LearningSpec:
    """How to learn this structure and these states afresh, with the settings that the model has."""
    network = model if isinstance(model, BayesianNetwork) else None
    target = None if network is None else network.target
    kinds: dict[str, ColumnKind] = {}
    for v, variable in enumerate(model.variables):
        if variable.domain == "continuous":
            kinds[variable.name] = "gaussian"
        elif variable.domain == "text" and network is not None:
            table = network.cpds[v]
            presence = isinstance(table, BagOfWordsCPD) and table.documents is not None
            kinds[variable.name] = "presence" if presence else "text"
    settings = model.learned.spec if model.learned else LearningSpec("network")
    observed = set(model.learned.report.names if model.learned else ())
    names = model.names
    # A bare graph's yes/no states are only a default, and the data knows better.
    told = [v for v in model.variables if not (network and network.bare and v.states == ("yes", "no"))]
    return replace(
        settings,
        shape="joint" if network is None else "network" if target is None else "classifier",
        columns=(),
        keep=names,
        ignore=(),
        kinds=kinds,
        bins={v.name: Bins(v.edges, None if v.edges else 1) for v in told if v.edges is not None},
        states={v.name: v.states for v in told if v.discrete and v.edges is None},
        target=None if target is None else names[target],
        variables=names,
        arcs=tuple((names[a], names[b]) for a, b in (network.arcs if network else ()) if a != target),
        # A table that data could not replace stays.
        written={
            name: written
            for name, written in settings.written.items()
            if not observed.issuperset([name, *(parent.name for parent in written.parents)])
        },
        smoothing_of={name: how for name, how in settings.smoothing_of.items() if name in names},
        search=None,
        forbid=(),
    )
