"""A network with each CPD replaced by its own small factors, so that every discrete CPD is a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable


class Decomposition(NamedTuple):
    """The model's variables keep their positions and their joint distribution. Auxiliary ones follow them."""

    network: BayesianNetwork
    parts: Mapping[int, tuple[int, ...]]  # of each CPD that was replaced: whose tables its factors became

    def holder(self, variable: int, parameter: int) -> int:
        """The variable whose table is `parameters[parameter]` of this variable's CPD."""
        return self.parts[variable][parameter] if variable in self.parts else variable


def decompose(
    network: BayesianNetwork, only: Sequence[int] | None = None, like: Decomposition | None = None
) -> Decomposition:
    """Replaces the CPDs of `only` or, by default, of every discrete variable.

    `like` lends its factors, if it is of a network that differs only in CPDs that are not replaced.
    """
    wanted = network.discrete if only is None else only
    replaced = [v for v in wanted if network.cpds and not isinstance(network.cpds[v], TabularCPD)]
    if not replaced:
        return Decomposition(network, {})
    if like and (old := like.network.undecomposed) and list(like.parts) == replaced:
        same_graph = (old.variables, old.parents) == (network.variables, network.parents)
        if same_graph and all(old.cpds[v] is network.cpds[v] for v in replaced):
            own = {v: cpd for v, cpd in enumerate(network.cpds) if v not in like.parts}
            cpds = dict(enumerate(like.network.cpds)) | own
            return Decomposition(
                _tabular(network, like.network.variables, dict(enumerate(like.network.parents)), cpds),
                like.parts,
            )

    variables, parents = list(network.variables), dict(enumerate(network.parents))
    cpds = dict(enumerate(network.cpds))
    parts: dict[int, tuple[int, ...]] = {}
    for v in replaced:
        owner, first = network.variables[v], len(variables)

        def add_variable(size: int, owner: Variable = owner, first: int = first) -> int:
            name = f"{owner.name}.{len(variables) - first + 1}"
            variables.append(Variable(name, tuple(map(str, range(size))), role="auxiliary"))
            return len(variables) - 1

        factors = network.cpds[v].factors(network.family(v), add_variable)
        for (*its_parents, child), values, fractions in factors:
            parents[child] = tuple(its_parents)
            cpds[child] = TabularCPD(values, network.cpds[v].origin, fractions)
        parts[v] = tuple(factor.scope[-1] for factor in factors)
    return Decomposition(_tabular(network, variables, parents, cpds), parts)


def _tabular(
    network: BayesianNetwork,
    variables: Sequence[Variable],
    parents: Mapping[int, tuple[int, ...]],
    cpds: Mapping[int, CPD],
) -> BayesianNetwork:
    every = range(len(variables))
    return replace(
        network,
        variables=tuple(variables),
        parents=tuple(parents[v] for v in every),
        cpds=tuple(cpds[v] for v in every),
        learned=None,
        undecomposed=network,
    )
