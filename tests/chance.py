"""Random events, evidence and joint models for property tests."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.model.cpd.canonical import LogicalCPD, NoisyMaxCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Evidence, Is, Not, Or, StateWeights, variables_in
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.variables import Variable


def discrete(model):
    return [v for v, size in enumerate(model.sizes) if size]


def random_event(rng, model, depth=2):
    if not depth or rng.random() < 0.3:
        v = int(rng.choice(discrete(model)))
        states = rng.permutation(model.sizes[v])[: rng.integers(1, max(model.sizes[v], 2))]
        return Is(v, frozenset(states.tolist()))
    if rng.random() < 0.2:
        return Not(random_event(rng, model, depth - 1))
    parts = tuple(random_event(rng, model, depth - 1) for _ in range(rng.integers(2, 4)))
    return (And if rng.random() < 0.4 else Or)(parts)


def random_evidence(rng, model, rate=0.3):
    """`rate` is how often it holds an event, an intervention or a likelihood. A belief is rarer."""

    def states(most):
        chosen = rng.permutation(discrete(model))[: rng.integers(0, most + 1)].tolist()
        return {v: int(rng.integers(model.sizes[v])) for v in chosen}

    def weights():
        v = int(rng.choice(discrete(model)))
        shares = rng.integers(0, 4, model.sizes[v])
        shares[rng.integers(len(shares))] += 1
        return StateWeights(v, tuple(Fraction(int(share), int(shares.sum())) for share in shares))

    leaves = [v for v, size in enumerate(model.sizes) if not size]
    return Evidence(
        observed=states(3),
        events=(random_event(rng, model),) if rng.random() < rate else (),
        leaf_values={v: float(rng.normal()) for v in leaves if rng.random() < 0.7},
        do=states(2) if rng.random() < rate and not isinstance(model, JointDistribution) else {},
        likelihoods=(weights(),) if rng.random() < rate else (),
        jeffrey=weights() if rng.random() < rate * 2 / 3 else None,
    )


def with_gaussian(rng, network):
    parents = tuple(rng.permutation(discrete(network))[: rng.integers(0, 3)].tolist())
    shape = [network.sizes[p] for p in parents]
    leaf = GaussianCPD(np.asarray(rng.normal(size=shape)), np.asarray(rng.random(shape) + 0.5))
    return replace(
        network,
        variables=(*network.variables, Variable(f"G{len(network.sizes)}", domain="continuous")),
        parents=(*network.parents, parents),
        cpds=(*network.cpds, leaf),
    )


def with_canonical(rng, network):
    """Adds a noisy-MAX of the other variables, and then a gate over them all."""

    def added(network, size, parents, cpd):
        variable = Variable(f"C{len(network.sizes)}", tuple(f"s{s}" for s in range(size)))
        variables, cpds = (*network.variables, variable), (*network.cpds, cpd)
        return replace(network, variables=variables, parents=(*network.parents, parents), cpds=cpds)

    size = int(rng.integers(2, 4))
    order = tuple(rng.permutation(size).tolist())
    causes = tuple(rng.permutation(discrete(network))[: rng.integers(1, 5)].tolist())
    links = [rng.dirichlet(np.ones(size), network.sizes[cause]) for cause in causes]
    for link in links:
        link[0] = np.arange(size) == order[0]
    present = tuple(frozenset(range(1, len(link))) for link in links)
    leak = TabularCPD(rng.dirichlet(np.ones(size)))
    network = added(network, size, causes, NoisyMaxCPD(tuple(map(TabularCPD, links)), leak, order, present))

    event = random_event(rng, network)
    inputs = tuple(dict.fromkeys(variables_in(event)))
    return added(network, 2, inputs, LogicalCPD.of(event, inputs, network.sizes, int(rng.integers(2))))


def random_joint(rng, count=4):
    sizes = rng.integers(2, 4, count)
    codes = np.unique(rng.integers(0, sizes[:, None], (count, 12)), axis=1)
    return JointDistribution(
        variables=tuple(Variable(f"V{v}", tuple(f"s{s}" for s in range(n))) for v, n in enumerate(sizes)),
        codes=codes,
        weights=rng.integers(1, 5, codes.shape[1]).astype(float),
        pseudocounts=Fraction(int(rng.integers(0, 2)), 2),
    )
