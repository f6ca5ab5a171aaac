"""What the builder of a CPD is given."""

from __future__ import annotations

from typing import NamedTuple

from bayesmagic.compiler.structure import WrittenFamily
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable


class CPDContext(NamedTuple):
    graph: BayesianNetwork  # the variables and arcs, still without tables
    v: int
    family: WrittenFamily
    inherited: CPD | None  # what `use` brought, if it has the same axes: rows that are not written stay
    notes: list[str]  # for the user; the builder adds to them

    @property
    def variable(self) -> Variable:
        return self.graph.variables[self.v]

    @property
    def parents(self) -> tuple[int, ...]:
        return self.graph.parents[self.v]
