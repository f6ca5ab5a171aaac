"""`learn tables by em from written`: written CPDs become where EM starts, and no longer stay fixed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from bayesmagic.errors import ModelError
from bayesmagic.learning.spec import place
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.provenance import FixedCPD, LearningSpec


def can_start(cpd: CPD) -> bool:
    """Whether EM learns this kind. A rule, such as a definition or a noisy-OR, stays as it is written."""
    return isinstance(cpd, TabularCPD | GaussianCPD)


def starting_at(spec: LearningSpec, tables: Mapping[str, FixedCPD]) -> LearningSpec:
    """With these beside any that `use` brought."""
    if not (tables or spec.start):
        raise ModelError(
            "`from written` has no table to start from",
            place(spec, "method"),
            "write the first tables in this cell, or `use` a model that has them",
        )
    return replace(spec, from_written=False, start={**spec.start, **tables})


def with_start(spec: LearningSpec, columns: Collection[str]) -> LearningSpec:
    """With its written tables moved to `start`, and what else they said kept as arcs, states and `hidden`."""
    if not spec.from_written:
        return spec
    moved = {name: written for name, written in spec.written.items() if can_start(written.cpd)}
    arcs = [(parent.name, name) for name, written in moved.items() for parent in written.parents]
    variables = [one for written in moved.values() for one in (*written.parents, written.variable)]
    return replace(
        starting_at(spec, moved),
        written={name: written for name, written in spec.written.items() if name not in moved},
        variables=tuple(dict.fromkeys([*spec.variables, *(one.name for one in variables)])),
        arcs=(*arcs, *(arc for arc in spec.arcs if arc[1] not in moved)),
        states={
            **{one.name: one.states for one in variables if one.discrete and one.edges is None},
            **spec.states,
        },
        kinds={
            **{name: "gaussian" for name, its in moved.items() if not its.variable.discrete},
            **spec.kinds,
        },
        hidden=tuple(dict.fromkeys([*spec.hidden, *(name for name in moved if name not in columns)])),
    )
