"""Our models as the peers' own, built in memory so that every side has the same tables to the last bit."""

import itertools

import numpy as np


def as_pyagrum(model):
    import pyagrum

    peer = pyagrum.BayesNet()
    for name in model.variables:
        peer.add(pyagrum.LabelizedVariable(name, name, [f"s{i}" for i in range(len(model.states(name)))]))
    for name in model.variables:
        for parent in reversed(model.parents(name)):  # its first axis runs fastest
            peer.addArc(parent, name)
        peer.cpt(name).fillWith(model.table(name).to_numpy().ravel().tolist())
    return peer


def as_pgmpy(model):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    peer = DiscreteBayesianNetwork(model.edges)
    peer.add_nodes_from(model.variables)
    for name in model.variables:
        parents = list(model.parents(name))
        sizes = [len(model.states(parent)) for parent in parents]
        peer.add_cpds(
            TabularCPD(name, len(model.states(name)), model.table(name).to_numpy().T, parents, sizes)
        )
    return peer


def largest_gap(ours, theirs) -> float:
    """Between two lists of arrays."""
    pairs = itertools.zip_longest(ours, theirs)
    return max(float(np.abs(np.asarray(a) - np.asarray(b)).max()) for a, b in pairs)


def as_pyagrum_diagram(diagram, learned=None):
    """With an arc into each decision from all that it remembers, which pyAgrum needs to be exact.

    `learned` is one more variable to be known, and the decision that it precedes.
    """
    import pyagrum

    peer, names = pyagrum.InfluenceDiagram(), diagram.names
    for v, name in enumerate(names):
        variable = pyagrum.LabelizedVariable(name, name, [f"s{i}" for i in range(diagram.sizes[v])])
        (peer.addDecisionNode if v in diagram.decisions else peer.addChanceNode)(variable)
    for v, name in enumerate(names):
        if v not in diagram.decisions:
            for parent in reversed(diagram.parents[v]):
                peer.addArc(names[parent], name)
            peer.cpt(name).fillWith(diagram.table(v).values.ravel().tolist())
    known = set()
    for d in diagram.decisions:
        known.update(diagram.parents[d], learned[:1] if learned and learned[1] == d else ())
        for v in sorted(known):
            peer.addArc(names[v], names[d])
        known.add(d)
    for i, utility in enumerate(diagram.utilities):
        name = f"utility{i}"
        peer.addUtilityNode(pyagrum.LabelizedVariable(name, name, 1))
        for parent in reversed(utility.parents):
            peer.addArc(names[parent], name)
        peer.utility(name).fillWith(utility.gains.ravel().tolist())
    return peer


def pyagrum_utility(peer) -> float:
    import pyagrum

    inference = pyagrum.ShaferShenoyLIMIDInference(peer)
    inference.makeInference()
    return inference.MEU()["mean"]
