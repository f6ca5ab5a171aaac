"""Random influence diagrams, and the best expected utility by trying every policy, with no inference."""

import itertools
import math
from dataclasses import replace

import numpy as np
from oracle import random_network

from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.utilities import Utility


def random_diagram(rng, count=5, decisions=2, most_states=2, zeros=0.2):
    network = random_network(rng, count, most_states, most_parents=2, zeros=zeros)
    chosen = set(rng.permutation(count)[:decisions].tolist())
    utilities = []
    for _ in range(rng.integers(1, 4)):
        parents = tuple(rng.permutation(count)[: rng.integers(1, 4)].tolist())
        values = rng.integers(-9, 10, [network.sizes[p] for p in parents]) * 10.0 ** rng.integers(0, 3)
        utilities.append(Utility(parents, values, f"Pay{len(utilities)}", is_loss=bool(rng.random() < 0.3)))
    network = network.with_cpds({d: DecisionCPD(network.cpds[d].shape) for d in chosen})
    return replace(
        network, decisions=tuple(v for v in network.order if v in chosen), utilities=tuple(utilities)
    )


def known_at(diagram, learned=None):
    """For each decision, all that it knows. `learned` is a variable, and the decision that it precedes."""
    known, so_far = {}, set()
    for d in diagram.decisions:
        so_far |= {*diagram.parents[d], *(learned[:1] if learned and learned[1] == d else ())}
        known[d] = sorted(so_far)
        so_far.add(d)
    return known


def by_every_policy(diagram, observed=None, made=None, learned=None, most=3000):
    """None if there are more policies than `most`, or if the evidence is impossible."""
    observed, made, sizes = observed or {}, made or {}, diagram.sizes
    worlds = np.indices(sizes).reshape(len(sizes), -1)
    chances = np.ones(worlds.shape[1])
    for v, cpd in enumerate(diagram.cpds):
        if v not in diagram.decisions:
            chances *= cpd.values[tuple(worlds[u] for u in diagram.family(v))]
    for v, state in {**observed, **made}.items():
        chances *= worlds[v] == state
    gains = sum(
        (-1 if its.is_loss else 1) * its.values[tuple(worlds[p] for p in its.parents)]
        for its in diagram.utilities
    )
    rows = {}
    for d, known in known_at(diagram, learned).items():
        if d not in made:
            free = [v for v in known if v not in observed and v not in made]
            rows[d] = (
                np.unique(worlds[free], axis=1, return_inverse=True)[1].ravel() if free else worlds[0] * 0
            )
    if math.prod(sizes[d] ** (int(row.max()) + 1) for d, row in rows.items()) > most or not chances.any():
        return None
    follows = [
        [
            np.array(policy)[row] == worlds[d]
            for policy in itertools.product(range(sizes[d]), repeat=row.max() + 1)
        ]
        for d, row in rows.items()
    ]
    weights = (chances * np.all(masks, axis=0) for masks in itertools.product(*follows))
    return max(float(its @ gains / its.sum()) for its in weights)


def by_the_whole_tree(diagram):
    """Σ max Σ … over every world, with nothing pruned."""
    worlds, known = np.indices(diagram.sizes), known_at(diagram)
    tree = sum(its.gains[tuple(worlds[p] for p in its.parents)] for its in diagram.utilities)
    for v, cpd in enumerate(diagram.cpds):
        if v not in diagram.decisions:
            tree = tree * cpd.values[tuple(worlds[u] for u in diagram.family(v))]
    order = list(dict.fromkeys([*(v for d in diagram.decisions for v in (*known[d], d)), *diagram.discrete]))
    tree = tree.transpose(order)
    for v in reversed(order):
        tree = tree.max(axis=-1) if v in diagram.decisions else tree.sum(axis=-1)
    return float(tree)


OUTING = """P(Weather) = sun 0.7, rain 0.3
P(Forecast | Weather):
    sun:  good 0.8, bad 0.2
    rain: good 0.1, bad 0.9
decision Umbrella: take, leave
U(Umbrella, Weather):
    leave, sun:  100
    leave, rain: 0
    take,  sun:  20
    take,  rain: 70
"""
WILDCAT = """P(Oil) = dry 0.5, wet 0.3, soaking 0.2
decision Test
decision Drill
Result: closed, open, diffuse, none
P(Result | Test, Oil):
    yes, dry:     0.1, 0.3, 0.6, 0
    yes, wet:     0.3, 0.4, 0.3, 0
    yes, soaking: 0.5, 0.4, 0.1, 0
    no,  *:       0, 0, 0, 1
Result -> Drill
loss(Test) = yes 10, no 0
utility Payoff(Drill, Oil):
    yes, dry:     -70
    yes, wet:     50
    yes, soaking: 200
    no,  *:       0
"""
