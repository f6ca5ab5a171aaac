"""Identifying a causal effect from the graph alone (Tian and Pearl, 2002; Shpitser and Pearl, 2006).

Write Q[C] for the distribution of the observed variables C when all the others are set. Take the variables
whose tables bear on P(y | do(x), z), and let C₁ … Cₖ be the districts of the graph that has only those. Then

    P(y | do(x), z) ∝ Σ ∏ᵢ Q[Cᵢ],

summed over what is neither asked about nor given. Leaving out the other tables is the step of IDC that turns
a finding into an intervention. The effect is identifiable exactly when each Q[Cᵢ] is.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from bayesmagic.inference.causal.formula import Conditional, Formula, free_variables, normalised, summed
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import components, cut, reachable, requisite_nodes
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.projection import LatentProjection

# The observed members of each district whose own tables are not used, with the formula for their factor.
Factors: TypeAlias = dict[frozenset[int], Formula]


class Hedge(NamedTuple):
    """Why Q[inner] has no formula: `outer` is a larger district, all of whose members lead to `inner`."""

    inner: set[int]
    outer: set[int]

    def path(self, projection: LatentProjection, causes: Collection[int]) -> list[int]:
        """The shortest confounded path into `inner`, from one of the causes if `outer` has any."""
        start = min(self.outer - self.inner, key=lambda v: (v not in causes, v))
        return min((projection.confounded_path(start, v, self.outer) for v in sorted(self.inner)), key=len)


def districts_among(network: BayesianNetwork, variables: set[int]) -> list[set[int]]:
    """Each with the hidden variables that join it."""
    hidden = network.hidden & variables
    return components({v: hidden.intersection(network.parents[v]) for v in sorted(variables)})


def formula_from_arcs(
    network: BayesianNetwork, targets: Collection[int], evidence: Evidence
) -> Formula | list[int]:
    """P(targets | evidence), which names nothing hidden. If it has no formula, a path that confounds it."""
    projection = LatentProjection(network.parents, network.hidden)
    requisite = requisite_nodes(cut(network.parents, evidence.do), set(targets), evidence.fixed)
    factors: Factors = {}
    for district in districts_among(network, requisite):
        if (members := district - network.hidden) != district:
            found = identify(projection, network.order, members)
            if isinstance(found, Hedge):
                return found.path(projection, evidence.do)
            factors[frozenset(members)] = found
    return assembled(network, network.order, requisite, factors, targets, evidence)


def assembled(
    network: BayesianNetwork,
    order: Sequence[int],
    requisite: set[int],
    factors: Mapping[frozenset[int], Formula],
    targets: Collection[int],
    evidence: Evidence,
) -> Formula:
    """Σ ∏ Q[Cᵢ], normalised. A `requisite` variable outside the districts of `factors` has its own table."""
    parts = (
        part for part in districts_among(network, requisite) if frozenset(part - network.hidden) in factors
    )
    replaced = set[int]().union(*parts)
    firsts = {max(members, key=order.index): factor for members, factor in factors.items()}
    terms: Formula = ()
    for v in order:
        if v in firsts:
            terms += firsts[v]
        elif v in requisite and v not in replaced:
            terms += (Conditional(v, network.parents[v]),)
    asked = requisite.intersection(targets) - evidence.fixed
    terms = summed(requisite - asked - evidence.fixed - (replaced & network.hidden), terms)
    return normalised(asked, terms) if requisite & evidence.fixed else terms


def identify(projection: LatentProjection, order: Sequence[int], members: set[int]) -> Formula | Hedge:
    """Q[members], for a set that is one district on its own. `order` has parents before their children.

    It starts from Q[T], for the district T that holds the members among their ancestors. Then it narrows T
    in turns: to the members' ancestors within it, and to their district among those.
    """
    position = {v: i for i, v in enumerate(order)}

    def in_order(variables: Collection[int]) -> list[int]:
        return sorted(variables, key=position.__getitem__)

    member = min(members)
    district = projection.district_of(member, reachable(projection.parents, members))
    formula = _observed_factor(projection, in_order(district), position)
    while True:
        ancestors = projection.ancestors(members, district)
        if ancestors == district != members:
            return Hedge(members, district)
        formula = summed(district - ancestors, formula)
        if ancestors == members:
            return _averaged(formula, in_order(free_variables(formula) - projection.with_parents(members)))
        district = projection.district_of(member, ancestors)
        formula = _district_factor(formula, in_order(ancestors), district)


def _observed_factor(projection: LatentProjection, district: list[int], position: dict[int, int]) -> Formula:
    """Q[district] = ∏ P(v | all before v), where only v's district so far and its parents need be given."""
    terms = []
    for count, v in enumerate(district, 1):
        given = projection.with_parents(projection.district_of(v, district[:count])) - {v}
        terms.append(Conditional(v, tuple(sorted(given, key=position.__getitem__))))
    return tuple(terms)


def _district_factor(formula: Formula, variables: list[int], district: set[int]) -> Formula:
    """Q[district] = ∏ Q[up to v] / Q[before v], from the Q[variables] that `formula` gives."""
    terms: Formula = ()
    for v in reversed(variables):
        if v in district:
            terms = (*normalised({v}, formula), *terms)
        formula = summed({v}, formula)
    return terms


def _averaged(formula: Formula, spare: list[int]) -> Formula:
    """The formula holds for any states of the `spare` variables. A sample's differ, so take the mean."""
    weights = tuple(Conditional(v, tuple(spare[:place])) for place, v in enumerate(spare))
    return summed(spare, (*weights, *formula))
