"""Functions on an influence diagram, which is a network with `decisions` and `utilities`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.model import graph
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.utilities import GUESS, Utility, cost_matrix
from bayesmagic.model.variables import Variable


def decision_order(parents: graph.Links, declared: Sequence[int]) -> tuple[int, ...]:
    """As declared, but each decision comes after all from which arcs lead to it."""
    before = {d: graph.reachable(parents, parents[d]).intersection(declared) for d in declared}
    order: dict[int, None] = {}
    while len(order) < len(declared):
        order[next(d for d in declared if d not in order and before[d] <= order.keys())] = None
    return tuple(order)


def remembered(diagram: BayesianNetwork) -> dict[int, tuple[int, ...]]:
    """No forgetting: each decision's parents, and all that earlier ones knew and chose, oldest first."""
    known, so_far = {}, dict[int, None]()
    for d in diagram.decisions:
        so_far.update(dict.fromkeys(diagram.parents[d]))
        known[d] = tuple(so_far)
        so_far[d] = None
    return known


def decision_cpd(network: BayesianNetwork, decision: int) -> DecisionCPD:
    return DecisionCPD(tuple(network.sizes[v] for v in network.family(decision)))


def with_policies(
    diagram: BayesianNetwork, policies: Mapping[int, tuple[tuple[int, ...], Floats]]
) -> BayesianNetwork:
    """A plain network, where a decision has these parents and this table, or else is made at random."""
    parents, cpds = list(diagram.parents), list(diagram.cpds)
    for d in diagram.decisions:
        parents[d], table = policies.get(d) or ((), np.full(diagram.sizes[d], 1 / diagram.sizes[d]))
        cpds[d] = TabularCPD(table, "written")
    return replace(diagram, parents=tuple(parents), cpds=tuple(cpds), decisions=(), utilities=())


def with_guess(classifier: BayesianNetwork, target: int) -> BayesianNetwork:
    """The diagram in which a classifier's guess is a decision, with its costs as the one loss."""
    classes, guess = classifier.variables[target].states, len(classifier.variables)
    loss = Utility((guess, target), cost_matrix(classifier.costs, classes), is_loss=True)
    return replace(
        classifier,
        variables=(*classifier.variables, Variable(GUESS, classes)),
        parents=(*classifier.parents, ()),
        cpds=(*classifier.cpds, DecisionCPD((len(classes),))),
        decisions=(guess,),
        utilities=(loss,),
        costs={},
        learned=None,
        associational=frozenset(classifier.discrete if classifier.learned else ()),
    )


def with_costs_of(old: CoreModel, new: CoreModel) -> CoreModel:
    """A classifier that is learned again keeps its costs, if it keeps its class."""
    if not (isinstance(old, BayesianNetwork) and isinstance(new, BayesianNetwork)) or new.costs == old.costs:
        return new
    classes = {None if its.target is None else its.names[its.target] for its in (old, new)}
    return replace(new, costs=old.costs) if len(classes) == 1 else new


def with_guard_of(old: CoreModel, new: CoreModel) -> CoreModel:
    """`forbid do(…)` outlasts `use` and new data, which leave the arcs as doubtful as they were.

    A model that is learned around a hidden variable works out for itself which effects are settled.
    """
    if not (isinstance(old, BayesianNetwork) and old.associational and isinstance(new, BayesianNetwork)):
        return new
    if new.learned and new.hidden:
        return new
    names = {old.names[v] for v in old.associational}
    kept = new.associational.union(v for v in new.discrete if new.names[v] in names)
    return new if kept == new.associational else replace(new, associational=kept)


def costs_for(model: CoreModel, target: int) -> Floats | None:
    """(guesses, true states), if this is the class and its guesses have prices."""
    if isinstance(model, BayesianNetwork) and model.costs and target == model.target:
        return cost_matrix(model.costs, model.variables[target].states)
    return None


def with_utility_nodes(network: BayesianNetwork) -> BayesianNetwork:
    """The bare graph that is drawn or exported: each variable has its role, and the utilities follow them."""
    if not network.is_diagram:
        return network
    variables = list(network.variables)
    for d in network.decisions:
        variables[d] = replace(variables[d], role="decision")
    taken = {name.casefold() for name in (*network.names, *(u.name or "" for u in network.utilities))}
    for utility in network.utilities:
        name = utility.name
        if name is None:
            stem, count = "Loss" if utility.is_loss else "Utility", 1
            name = stem
            while name.casefold() in taken:
                count += 1
                name = f"{stem}{count}"
            taken.add(name.casefold())
        variables.append(Variable(name, domain="continuous", role="utility"))
    parents = (*network.parents, *(utility.parents for utility in network.utilities))
    return BayesianNetwork(variables=tuple(variables), parents=parents)
