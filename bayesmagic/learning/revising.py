"""A learned model's counts under a changed recipe."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bayesmagic.common.names import name_text
from bayesmagic.errors import ModelError
from bayesmagic.learning.naming import place, respell, written_parents, written_variables
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import LearningSpec, Provenance

_NEEDS_DATA = "add `data`, to learn the model afresh"
_STATEMENTS = {"kinds": "a column's kind", "bins": "bins", "target": "the class", "hidden": "what is hidden"}


@dataclass(frozen=True)
class Revised:
    spec: LearningSpec
    learned: Provenance
    graph: BayesianNetwork  # bare, with any variable that a written table adds
    tallies: dict[int, SufficientStatistics]
    fitted: list[int]  # the variables whose counts are expected ones


def learned_of(model: CoreModel) -> Provenance:
    if model.learned is None:
        raise ModelError("this model was not learned from data, so it has no counts", hint=_NEEDS_DATA)
    return model.learned


def _respelled(model: CoreModel, spec: LearningSpec) -> LearningSpec:
    learned = learned_of(model)
    added = [name for name in spec.written if model.spellings.get(name) is None]
    spec = respell(spec, list(dict.fromkeys([*model.names, *learned.report.names, *added])))
    for field, what in _STATEMENTS.items():
        if getattr(spec, field) != getattr(learned.spec, field):
            raise ModelError(f"counts alone cannot change {what}", place(spec, field), _NEEDS_DATA)
    return replace(spec, weight=learned.spec.weight)


def kept_rows(model: JointDistribution, spec: LearningSpec) -> tuple[LearningSpec, Provenance, RowCounts]:
    learned = learned_of(model)
    if extra := [name for name in model.names if name not in learned.report.names]:
        raise ModelError(
            f"{extra[0]} is a logical variable, so this joint's counts cannot change",
            hint="change the joint first, then define it",
        )
    if spec.written or spec.arcs or spec.prior:
        raise ModelError("a joint distribution has no arcs or tables to replace", hint=_NEEDS_DATA)
    assert isinstance(learned.counts, RowCounts)
    return _respelled(model, spec), learned, learned.counts


def revised(model: BayesianNetwork, spec: LearningSpec) -> Revised:
    learned, spec = learned_of(model), _respelled(model, spec)
    added = tuple(its for name, its in written_variables(spec).items() if name not in model.spellings.exact)
    variables = (*model.variables, *added)
    asked = written_parents(spec, [variable.name for variable in variables], None)
    parents, tallies = [], {}
    assert isinstance(learned.counts, tuple)
    for v, variable in enumerate(variables):
        before, tally = (model.parents[v], learned.counts[v]) if v < len(model.variables) else ((), None)
        written = variable.name in spec.written
        if not written and (tally is None or not set(asked[v]) <= set(before)):
            raise ModelError(
                f"the model has no counts for this table of {name_text(variable.name)}",
                place(spec, "arcs", variable.name),
                f"write the table, or {_NEEDS_DATA}",
            )
        parents.append(asked[v] if written else before)
        if tally is not None and not written:
            tallies[v] = tally
    graph = BayesianNetwork(variables=variables, parents=tuple(parents), target=model.target)
    climbed = learned.history is not None and learned.history.climb is not None
    fitted = [v for v in tallies if climbed and model.cpds[v].origin == "fitted"]
    return Revised(spec, learned, graph, tallies, fitted)
