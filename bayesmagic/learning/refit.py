"""A learned model's kept statistics under a changed spec. No data is read, and no heavy library loaded."""

from __future__ import annotations

from dataclasses import replace

from bayesmagic.common.names import name_text
from bayesmagic.errors import ModelError
from bayesmagic.learning.estimate import NetworkStatistics, estimate_network
from bayesmagic.learning.joint import estimate_joint
from bayesmagic.learning.spec import place, respell, written_parents, written_variables
from bayesmagic.learning.tuning import check_tunable
from bayesmagic.model.cpd.statistics import RowCounts
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import LearningSpec, Provenance
from bayesmagic.model.tuning import TunedClassifier

_NEEDS_DATA = "add `data`, to learn the model afresh"


def refit(model: CoreModel, spec: LearningSpec) -> CoreModel:
    """The same statistics under another smoothing, prior or variance, or beside other written tables."""
    learned = provenance_of(model)
    if isinstance(model, JointDistribution):
        spec, rows = kept_rows(model, spec)
        return estimate_joint(spec, model.variables, rows, learned.report, learned.source)
    spec, kept = kept_statistics(model, spec)
    if not isinstance(model, TunedClassifier):
        return estimate_network(spec, kept, learned.report, learned.source)
    check_tunable(spec)
    return TunedClassifier.of(estimate_network(spec, kept, learned.report, learned.source), model.tuning)


def provenance_of(model: CoreModel) -> Provenance:
    if model.learned is None:
        raise ModelError("this model was not learned from data, so it has no counts", hint=_NEEDS_DATA)
    return model.learned


def kept_rows(model: JointDistribution, spec: LearningSpec) -> tuple[LearningSpec, RowCounts]:
    """The spec as the model spells it, and the rows that the model has kept."""
    learned = provenance_of(model)
    if extra := [name for name in model.names if name not in learned.report.names]:
        raise ModelError(
            f"{extra[0]} is a logical variable, so this joint's counts cannot change",
            hint="change the joint first, then define it",
        )
    if spec.written or spec.arcs or spec.prior:
        raise ModelError("a joint distribution has no arcs or tables to replace", hint=_NEEDS_DATA)
    assert isinstance(learned.statistics, RowCounts)
    return _checked_spec(model, spec), learned.statistics


def kept_statistics(model: BayesianNetwork, spec: LearningSpec) -> tuple[LearningSpec, NetworkStatistics]:
    """The spec as the model spells it, and the kept statistics. The graph gains what written tables add."""
    learned, spec = provenance_of(model), _checked_spec(model, spec)
    assert isinstance(learned.statistics, tuple)
    kept = dict(enumerate(learned.statistics))
    added = (its for name, its in written_variables(spec).items() if name not in model.spellings.exact)
    variables = (*model.variables, *added)
    parents = list(written_parents(spec, [variable.name for variable in variables], None))
    statistics = {}
    for v, variable in enumerate(variables):
        if variable.name in spec.written:
            continue
        own = kept.get(v)
        if own is None or not set(parents[v]) <= set(model.parents[v]):
            raise ModelError(
                f"the model has no counts for this table of {name_text(variable.name)}",
                place(spec, "arcs", variable.name),
                f"write the table, or {_NEEDS_DATA}",
            )
        parents[v], statistics[v] = model.parents[v], own
    graph = BayesianNetwork(variables=variables, parents=tuple(parents), target=model.target)
    iterated = learned.history is not None and learned.history.tables is not None
    expected = frozenset(v for v in statistics if iterated and model.cpds[v].origin == "fitted")
    rewritten = learned.rewritten | {
        graph.index(name)
        for name, written in spec.written.items()
        if name not in learned.spec.written or written.cpd is not learned.spec.written[name].cpd
    }
    # A causal formula is for the graph that the rows came from.
    same_arcs = all(set(old) == set(new) for old, new in zip(model.parents, parents, strict=False))
    observed = learned.observed if same_arcs else {}
    return spec, NetworkStatistics(graph, statistics, expected, learned.history, observed, rewritten)


def _checked_spec(model: CoreModel, spec: LearningSpec) -> LearningSpec:
    """Spelled as the model is. A change that only the rows themselves could make is refused."""
    learned = provenance_of(model)
    added = [name for name in spec.written if model.spellings.get(name) is None]
    spec = respell(spec, list(dict.fromkeys([*model.names, *learned.report.names, *added])))
    old = learned.spec
    for field, what, changed in (
        ("kinds", "a column's kind", spec.kinds != old.kinds),
        ("bins", "bins", spec.bins != old.bins),
        ("target", "the class", spec.target != old.target),
        ("hidden", "what is hidden", spec.hidden != old.hidden),
    ):
        if changed:
            raise ModelError(f"counts alone cannot change {what}", place(spec, field), _NEEDS_DATA)
    return replace(spec, weight=old.weight)
