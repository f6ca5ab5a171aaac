"""Match the names typed in a recipe to columns and variables, and read its graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from bayesmagic.common.names import Lookup, casefold, name_text
from bayesmagic.common.wording import listing, nearest
from bayesmagic.errors import DataError, Span
from bayesmagic.model.provenance import FixedCPD, LearningSpec
from bayesmagic.model.variables import Variable

T = TypeVar("T")


def place(spec: LearningSpec, field: str, name: str = "") -> Span | None:
    """Where a definition was typed."""
    key = casefold(name)
    spans = (span for (of, typed), span in spec.places.items() if of == field and casefold(typed) == key)
    return spec.places.get((field, name)) or next(spans, None) or spec.places.get((field, ""))


def no_column(name: str, names: Sequence[str], span: Span | None = None, other_way: str = "") -> DataError:
    close = nearest(name, names)
    hint = f"did you mean {name_text(close)}?" if close else ""
    return DataError(
        f"{name_text(name)} is not a column of the data",
        span,
        hint or f"its columns are {listing([name_text(n) for n in names])}{other_way}",
    )


def respell(spec: LearningSpec, names: Sequence[str]) -> LearningSpec:
    """The recipe with each name spelled as in `names`. One that is not among them is a mistake."""
    lookup = Lookup(names)

    def one(field: str, name: str) -> str:
        found = lookup.get(name)
        if found is None:
            in_graph = field in ("variables", "arcs", "states", "target", "written")
            other_way = f"; if it is never observed, write `hidden {name_text(name)}`" if in_graph else ""
            span = place(spec, field, name) or place(spec, "variables", name)
            raise no_column(name, names, span, other_way)
        return names[found]

    def each(field: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one(field, name) for name in getattr(spec, field)))

    def keyed(field: str, entries: Mapping[str, T]) -> dict[str, T]:
        return {one(field, name): value for name, value in entries.items()}

    def pairs(field: str) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys((one(field, a), one(field, b)) for a, b in getattr(spec, field)))

    def renamed(variable: Variable) -> Variable:
        return replace(variable, name=one("written", variable.name))

    weight = spec.weight
    if weight is not None and spec.weight_optional and lookup.get(weight) is None:
        weight = None
    return replace(
        spec,
        keep=each("keep"),
        ignore=each("ignore"),
        weight=None if weight is None else one("weight", weight),
        kinds=keyed("kinds", spec.kinds),
        bins=keyed("bins", spec.bins),
        target=None if spec.target is None else one("target", spec.target),
        variables=each("variables"),
        states=keyed("states", spec.states),
        arcs=pairs("arcs"),
        hidden=each("hidden"),
        written={
            name: FixedCPD(renamed(written.variable), tuple(map(renamed, written.parents)), written.table)
            for name, written in keyed("written", spec.written).items()
        },
        smoothing_of=keyed("smoothing_of", spec.smoothing_of),
        forbid=pairs("forbid"),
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
    """From the arcs and the written tables. In a classifier, the class comes first."""
    index = {name: v for v, name in enumerate(names)}
    parents = [[] if target in (None, v) else [target] for v in range(len(names))]
    for parent, child in spec.arcs:
        if parent in index and child in index:
            parents[index[child]].append(index[parent])
    for name, written in spec.written.items():
        parents[index[name]] = [index[parent.name] for parent in written.parents]
    return tuple(tuple(p for p in dict.fromkeys(its) if p is not None) for its in parents)
