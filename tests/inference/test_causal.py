"""do(…) in a learned network is the data's answer or a refusal. Checked against brute force."""

import itertools
from dataclasses import replace

import numpy as np
import oracle
import pytest

from bayesmagic.errors import Unidentified
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, Or, state_is
from bayesmagic.model.graph import reachable, reversible_arcs, topological_order
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import NO_SMOOTHING, DataReport, LearningSpec, Provenance
from bayesmagic.model.variables import Variable


def network_of(rng, parents, sizes, origin="written"):
    tables = (
        rng.dirichlet(np.ones(n), [sizes[p] for p in its]) for its, n in zip(parents, sizes, strict=True)
    )
    return BayesianNetwork(
        variables=tuple(Variable(f"V{v}", tuple(f"s{s}" for s in range(n))) for v, n in enumerate(sizes)),
        parents=tuple(map(tuple, parents)),
        cpds=tuple(TabularCPD(table, origin) for table in tables),
    )


def as_learned(network, observed=None, **spec):
    spec = LearningSpec("network", smoothing=NO_SMOOTHING, **spec)
    learned = Provenance(spec, (), DataReport((), 1, 1, 0, ()), observed=observed or {})
    return replace(network, learned=learned)


def random_dag(rng, count, density):
    order = rng.permutation(count).tolist()
    return [[p for p in order[: order.index(v)] if rng.random() < density] for v in range(count)]


def random_question(rng, count):
    """One target, one or two variables set, up to two seen, and now and then an `or`."""
    target, *others = rng.permutation(count).tolist()
    forced, seen = rng.integers(1, 3), rng.integers(0, 3)
    do, observed = (
        {v: int(rng.integers(2)) for v in part} for part in np.split(others, [forced, forced + seen])[:2]
    )
    rest = others[forced + seen :]
    events = (
        (Or((state_is(rest[0], 0), state_is(rest[1], 1))),) if len(rest) > 1 and rng.random() < 0.2 else ()
    )
    return target, Evidence(
        {int(v): s for v, s in observed.items()}, events, do={int(v): s for v, s in do.items()}
    )


def has_hedge(parents, confounded, target, evidence):
    """By Shpitser and Pearl's definitions, with every pair of sets tried."""
    count, forced, seen = len(parents), set(evidence.do), set(evidence.observed)

    def is_joined(variables):
        links = [[u for u in variables if {u, v} in confounded] for v in range(count)]
        return reachable(links, [min(variables)]) == variables

    def ancestors(start, among):
        return reachable([[p for p in its if p in among] for its in parents], start)

    def may_be_set(z):
        """Rule 2, by separation in the moral graph of the ancestors."""
        cut = [[] if v in forced else [p for p in its if p != z] for v, its in enumerate(parents)]
        for pair in confounded:
            for v in pair - forced:
                cut[v].append(len(cut))
            cut.append([])
        given = forced | seen - {z}
        families = [{v, *cut[v]} for v in reachable(cut, {target, z, *given})]
        moral = [{u for family in families if v in family for u in family} - given for v in range(len(cut))]
        return z not in reachable(moral, [target])

    while (z := next(filter(may_be_set, seen), None)) is not None:
        forced, seen = forced | {z}, seen - {z}
    every = set(range(count))
    relevant = ancestors({target, *seen}, every - forced)
    sets = [set(chosen) for n in range(count) for chosen in itertools.combinations(every, n + 1)]
    joined = list(filter(is_joined, sets))
    return any(
        inner < outer and inner <= relevant and outer & forced and ancestors(inner, outer) == outer
        for inner in joined
        for outer in joined
    )


def test_an_effect_is_the_true_one_unless_there_is_a_hedge(trials=400):
    """The tables about hidden variables are random, and have too few states: only the counts can help."""
    rng, refused, by_formula = np.random.default_rng(0), 0, 0
    for _ in range(trials):
        count = int(rng.integers(3, 7))
        arcs = random_dag(rng, count, 0.5)
        pairs = [set(rng.permutation(count)[:2].tolist()) for _ in range(rng.integers(1, 5))]
        causes = [[count + i for i, pair in enumerate(pairs) if v in pair] for v in range(count)]
        parents = [*(a + b for a, b in zip(arcs, causes, strict=True)), *([] for _ in pairs)]
        true = network_of(rng, parents, [2] * count + [3] * len(pairs))
        counts = {tuple(range(count)): Engine(true).posterior(range(count))}
        fitted = network_of(rng, parents, [2] * len(parents), "fitted")
        counted = (v for v in range(count) if not causes[v])
        fitted = fitted.with_cpds({v: TabularCPD(true.cpds[v].values, "counted") for v in counted})
        engine = Engine(as_learned(fitted, counts, hidden=true.names[count:]))
        target, evidence = random_question(rng, count)
        try:
            answer = engine.posterior([target], evidence)
        except Unidentified as refusal:
            assert evidence.events or has_hedge(arcs, pairs, target, evidence)
            assert "←" in refusal.message and "→" in refusal.message
            refused += 1
            continue
        assert evidence.events or not has_hedge(arcs, pairs, target, evidence)
        expected = Engine(true).posterior([target], evidence)
        by_formula += engine.identified([target], evidence).model is not engine.model
        if answer != pytest.approx(expected):  # then do(…) has no effect, and the answer is as without it
            plain = map(Evidence.of, subsets(replace(evidence, do={}).terms()))
            assert any(
                np.allclose(Engine(true).posterior([target], given), expected)
                and np.allclose(engine.posterior([target], given), answer)
                for given in plain
            )
    assert min(refused, by_formula) > trials / 10


def subsets(items):
    return [chosen for n in range(len(items) + 1) for chosen in itertools.combinations(items, n)]


def equivalent_graphs(parents, known):
    """Every way of turning the arcs that keeps the colliders and the known arcs, and makes no cycle."""
    arcs = [(a, b) for b, its in enumerate(parents) for a in its]

    def colliders(graph):
        pairs = ((a, b, v) for v, its in enumerate(graph) for a, b in itertools.combinations(sorted(its), 2))
        return {(a, b, v) for a, b, v in pairs if a not in graph[b] and b not in graph[a]}

    for turned in itertools.product(*([arc] if arc in known else [arc, arc[::-1]] for arc in arcs)):
        graph = [[a for a, b in turned if b == v] for v in range(len(parents))]
        if colliders(graph) == colliders(parents) and len(topological_order(graph)) == len(graph):
            yield graph


def refitted(network, joint, parents):
    families = (oracle.marginal(joint, [*its, v]) for v, its in enumerate(parents))
    cpds = tuple(TabularCPD(table / table.sum(axis=-1, keepdims=True)) for table in families)
    return replace(network, parents=tuple(map(tuple, parents)), cpds=cpds)


def test_an_effect_is_refused_exactly_when_equivalent_graphs_disagree(trials=250):
    rng, refused, agreed = np.random.default_rng(1), 0, 0
    for _ in range(trials):
        count = int(rng.integers(3, 6))
        parents = random_dag(rng, count, rng.uniform(0.4, 0.9))
        network = network_of(rng, parents, [2] * count, "counted")
        known = {arc for arc in network.arcs if rng.random() < 0.2}
        loose = reversible_arcs(parents, lambda a, b, known=known: (a, b) in known)
        engine = Engine(as_learned(network, undirected=tuple((f"V{a}", f"V{b}") for a, b in loose)))
        joint = oracle.weights(network)
        rivals = [Engine(refitted(network, joint, graph)) for graph in equivalent_graphs(parents, known)]
        for target, evidence in (random_question(rng, count) for _ in range(3)):
            answers = [rival.posterior([target], evidence)[0] for rival in rivals]
            if np.ptp(answers) > 1e-12:
                with pytest.raises(Unidentified, match="fit it equally well"):
                    engine.posterior([target], evidence)
                refused += 1
            else:
                assert engine.posterior([target], evidence)[0] == pytest.approx(answers[0])
                agreed += len(rivals) > 1
    assert min(refused, agreed) > trials / 2
