"""Random networks, and brute-force enumeration to check answers against. Uses no product inference."""

import itertools
import math

import numpy as np

from bayesmagic.model.cpd.canonical import LogicalCPD, NoisyMaxCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Evidence, Is, Not, Or
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.model.relations import Relation
from bayesmagic.model.variables import Variable


def random_network(rng, count=6, most_states=3, most_parents=3, zeros=0.25):
    """Variables V0, V1, … with states s0, s1, …, not in topological order."""
    sizes = rng.integers(2, most_states + 1, count)
    order = rng.permutation(count).tolist()
    parents, tables = [()] * count, [None] * count
    for place, v in enumerate(order):
        chosen = rng.permutation(order[:place])[: rng.integers(0, most_parents + 1)]
        parents[v] = tuple(int(p) for p in chosen)
        values = rng.random([*(sizes[p] for p in parents[v]), sizes[v]]) + 0.01
        values *= (rng.random(values.shape) >= zeros) | (values == values.max(axis=-1, keepdims=True))
        tables[v] = TabularCPD(values / values.sum(axis=-1, keepdims=True))
    variables = tuple(Variable(f"V{v}", tuple(f"s{s}" for s in range(sizes[v]))) for v in range(count))
    return BayesianNetwork(variables=variables, parents=tuple(parents), cpds=tuple(tables))


def true_in(event, world):
    match event:
        case Is(variable, states):
            return world[variable] in states
        case Relation(left, sign, right):
            a, b = left.numbers[world[left.variable]], right.numbers[world[right.variable]]
            return {"=": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[sign]
        case Not(part):
            return not true_in(part, world)
        case And(parts):
            return all(true_in(part, world) for part in parts)
        case Or(parts):
            return any(true_in(part, world) for part in parts)


def noisy_max(cpd, row, state):
    """The chance that no effect is above the state, less the chance that all are below it."""
    effects = [cpd.leak.values, *(link.values[s] for link, s in zip(cpd.links, row, strict=True))]
    rank = cpd.order.index(state)
    up_to, below = (math.prod(sum(e[s] for s in cpd.order[:n]) for e in effects) for n in (rank + 1, rank))
    return up_to - below


def chance_of(model, world, evidence):
    if isinstance(model, JointDistribution):
        count = sum(w for row, w in zip(model.codes.T, model.weights, strict=True) if tuple(row) == world)
        pseudocounts = float(model.pseudocounts)
        return (count + pseudocounts) / (model.weights.sum() + pseudocounts * math.prod(model.sizes))
    chance = 1.0
    for v, table in enumerate(model.cpds):
        row = tuple(world[p] for p in model.parents[v])
        if v in evidence.do:
            chance *= world[v] == evidence.do[v]
        elif isinstance(table, TabularCPD):
            chance *= table.values[(*row, world[v])]
        elif isinstance(table, LogicalCPD):
            chance *= true_in(table.event, row) == (world[v] == table.yes)
        elif isinstance(table, NoisyMaxCPD):
            chance *= noisy_max(table, row, world[v])
        elif v in evidence.leaf_values:
            chance *= math.exp(table.log_likelihood(evidence.leaf_values[v])[row])
    return chance


def weights(model, evidence=None):
    """P(world, evidence) for every world, with an axis for each variable (of length 1 if not discrete).

    A belief is left out: see `posterior`.
    """
    evidence = evidence or Evidence()
    shape = [max(size, 1) for size in model.sizes]
    table = np.zeros(shape)
    for world in itertools.product(*map(range, shape)):
        seen = all(world[v] == state for v, state in evidence.observed.items())
        if seen and all(true_in(event, world) for event in evidence.events):
            soft = math.prod(float(w.values[world[w.variable]]) for w in evidence.likelihoods)
            table[world] = chance_of(model, world, evidence) * soft
    return table


def posterior(model, evidence=None):
    """P(world | evidence) for every world, or None if the evidence is impossible."""
    table = weights(model, evidence)
    if not table.sum():
        return None
    if not (evidence and evidence.jeffrey):
        return table / table.sum()
    slices = np.moveaxis(table, evidence.jeffrey.variable, 0)
    for state, share in enumerate(evidence.jeffrey.values):
        if share and not slices[state].sum():
            return None
        slices[state] *= float(share) / slices[state].sum() if share else 0
    return table


def marginal(table, targets):
    """Sum a table of worlds down to these variables, in this order."""
    return np.einsum(table, range(table.ndim), list(targets))


def total_where(table, event):
    return sum(table[world] for world in np.ndindex(table.shape) if true_in(event, world))
