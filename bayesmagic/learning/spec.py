"""Reading a `LearningSpec`: its names as columns spell them, its graph, and the spec of a finished model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from bayesmagic.common.names import Lookup, casefold, name_text
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import DataError, ModelError, Span
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import Bins, ColumnKind, FixedCPD, LearningSpec
from bayesmagic.model.variables import Variable

_Value = TypeVar("_Value")
_GRAPH_FIELDS = ("variables", "arcs", "states", "target", "written")
_TOO_MANY_ENTRIES = 1 << 26  # to learn as a table within the default memory limit


def place(spec: LearningSpec, field: str, name: str = "") -> Span | None:
    """Where a field's entry for this name was typed or, failing that, the statement as a whole."""
    if span := spec.places.get((field, name)):
        return span
    for (its_field, typed), span in spec.places.items():
        if its_field == field and casefold(typed) == casefold(name):
            return span
    return spec.places.get((field, ""))


def no_column(name: str, names: Sequence[str], span: Span | None = None, other_way: str = "") -> DataError:
    every = f"its columns are {listing([name_text(n) for n in names])}{other_way}"
    hint = did_you_mean(name, names, name_text) or every
    return DataError(f"{name_text(name)} is not a column of the data", span, hint)


def respell(spec: LearningSpec, names: Sequence[str]) -> LearningSpec:
    """The spec with each name spelled as in `names`. One that is not among them is a mistake."""
    lookup = Lookup(names)

    def one(field: str, name: str) -> str:
        position = lookup.get(name)
        if position is not None:
            return names[position]
        span = place(spec, field, name) or place(spec, "variables", name)
        way_out = f"; if it is never observed, write `hidden {name_text(name)}`"
        raise no_column(name, names, span, way_out if field in _GRAPH_FIELDS else "")

    def each(field: str, typed: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one(field, name) for name in typed))

    def keyed(field: str, entries: Mapping[str, _Value]) -> dict[str, _Value]:
        return {one(field, name): value for name, value in entries.items()}

    def pairs(field: str, arcs: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys((one(field, a), one(field, b)) for a, b in arcs))

    def renamed(variable: Variable) -> Variable:
        return replace(variable, name=one("written", variable.name))

    weight = spec.weight
    if weight is not None and spec.weight_optional and lookup.get(weight) is None:
        weight = None
    return replace(
        spec,
        keep=each("keep", spec.keep),
        ignore=each("ignore", spec.ignore),
        weight=None if weight is None else one("weight", weight),
        missing_in=keyed("missing_in", spec.missing_in),
        dates=keyed("dates", spec.dates),
        kinds=keyed("kinds", spec.kinds),
        bins=keyed("bins", spec.bins),
        target=None if spec.target is None else one("target", spec.target),
        variables=each("variables", spec.variables),
        states=keyed("states", spec.states),
        arcs=pairs("arcs", spec.arcs),
        undirected=pairs("arcs", spec.undirected),
        hidden=each("hidden", spec.hidden),
        written={
            name: FixedCPD(renamed(written.variable), tuple(map(renamed, written.parents)), written.cpd)
            for name, written in keyed("written", spec.written).items()
        },
        smoothing_of=keyed("smoothing_of", spec.smoothing_of),
        forbid=pairs("forbid", spec.forbid),
    )


def written_variables(spec: LearningSpec) -> dict[str, Variable]:
    """Every variable that a written table mentions, as that table sees it."""
    tables = spec.written.values()
    return {
        **{parent.name: parent for written in tables for parent in written.parents},
        **{written.variable.name: written.variable for written in tables},
    }


def written_parents(
    spec: LearningSpec, names: Sequence[str], target: int | None
) -> tuple[tuple[int, ...], ...]:
    """Each variable's parents, from the arcs and the written tables. A classifier's class comes first."""
    index = {name: v for v, name in enumerate(names)}
    parents = [[] if target is None or target == v else [target] for v in range(len(names))]
    for parent, child in spec.arcs:
        if parent in index and child in index:
            parents[index[child]].append(index[parent])
    for name, written in spec.written.items():
        parents[index[name]] = [index[parent.name] for parent in written.parents]
    return tuple(tuple(dict.fromkeys(its_parents)) for its_parents in parents)


def spec_to_keep(spec: LearningSpec) -> LearningSpec:
    """The spec that a learned model keeps: without its cell's lines, and with its weight column optional."""
    return replace(spec, places={}, weight_optional=spec.weight is not None)


def spec_for(model: CoreModel) -> LearningSpec:
    """How to learn this structure and these states afresh, with the settings that the model has."""
    if isinstance(model, BayesianNetwork) and model.is_diagram:
        hint = "learn the network first, and add its decisions and utilities in a cell that uses it"
        raise ModelError("a model that has decisions or utilities cannot be learned again", hint=hint)
    names, variables = model.names, model.variables
    shape: Literal["classifier", "network", "joint"] = "joint"
    target: str | None = None
    arcs: tuple[tuple[str, str], ...] = ()
    undirected: tuple[tuple[str, str], ...] = ()
    kinds: dict[str, ColumnKind] = {}
    too_wide: dict[str, FixedCPD] = {}
    unmeasured: list[str] = []
    if isinstance(model, BayesianNetwork):
        shape = "network" if model.target is None else "classifier"
        target = None if model.target is None else names[model.target]
        arcs = tuple((names[a], names[b]) for a, b in model.arcs if a != model.target)
        undirected = tuple((names[a], names[b]) for a, b in model.undirected)
        for v, variable in enumerate(variables):
            if not variable.discrete:
                kinds[variable.name] = "gaussian" if model.bare else model.leaf(v).column_kind
        too_wide = _too_wide_to_learn(model)
        unmeasured = [names[v] for v in sorted(model.unmeasured)]
        if model.bare:  # its yes/no states are only a default, and the data knows better
            variables = tuple(variable for variable in variables if variable.states != ("yes", "no"))

    settings = model.learned.spec if model.learned else LearningSpec("network")
    observed = set(model.learned.report.names if model.learned else ())
    return replace(
        settings,
        shape=shape,
        columns=(),
        keep=names,
        ignore=(),
        hidden=(*settings.hidden, *unmeasured),
        kinds=kinds,
        every_column=None,
        bins={v.name: Bins(v.edges, None if v.edges else 1) for v in variables if v.edges is not None},
        states={v.name: v.states for v in variables if v.discrete and v.edges is None},
        target=target,
        variables=names,
        arcs=arcs,
        undirected=undirected,
        # A table that data could not replace stays.
        written={
            name: written
            for name, written in settings.written.items()
            if not observed.issuperset([name, *(parent.name for parent in written.parents)])
        }
        | too_wide,
        smoothing_of={name: how for name, how in settings.smoothing_of.items() if name in names},
        start={},
        steps=None,
        search=None,
        resamples=0,
        forbid=(),
    )


def as_fixed(network: BayesianNetwork, v: int, cpd: CPD) -> FixedCPD:
    """A CPD for this variable, with what its axes mean in this network."""
    return FixedCPD(network.variables[v], tuple(network.variables[u] for u in network.parents[v]), cpd)


def _too_wide_to_learn(network: BayesianNetwork) -> dict[str, FixedCPD]:
    """The CPDs that follow from a rule, such as a noisy-OR, and whose full tables could not be counted."""
    fixed = {}
    for v in () if network.bare else network.discrete:
        cpd = network.table(v)
        if not isinstance(cpd, TabularCPD) and cpd.entries >= _TOO_MANY_ENTRIES:
            fixed[network.names[v]] = as_fixed(network, v, cpd)
    return fixed
