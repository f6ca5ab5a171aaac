"""Every exact question agrees with enumeration, by every route that the engine can take."""

import itertools
import math
from dataclasses import replace

import numpy as np
import oracle
import pytest
from chance import discrete, random_event, random_evidence, random_joint, with_canonical, with_gaussian

from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference import Engine, buckets
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, Is
from bayesmagic.model.graph import open_path
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text

METHODS = ["auto", "junction_tree", "compiled_plan", "elimination", "log_elimination"]


def random_model(rng, seed):
    if seed % 4 == 3:
        return random_joint(rng)
    network = oracle.random_network(rng, count=int(rng.integers(1, 7)))
    if seed >= 40 or seed % 8 == 4:
        network = with_canonical(rng, network)
    return with_gaussian(rng, network) if seed % 4 == 2 else network


def cases(seed, method="auto", count=6):
    rng = np.random.default_rng(seed)
    model = random_model(rng, seed)
    engine = Engine(model, method)
    for _ in range(count):
        evidence = random_evidence(rng, model)
        yield rng, model, engine, evidence, oracle.posterior(model, evidence)


def expected_method(model, method, evidence):
    """A tree takes no intervention, and only evidence that bears on one variable at a time."""
    single = all(isinstance(event, Is) for event in evidence.events)
    single &= all(len(model.parents[leaf]) == 1 for leaf in evidence.leaf_values)
    return method if method == "log_elimination" or (single and not evidence.do) else "elimination"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(60))
def test_questions_agree_with_enumeration(seed, method):
    for rng, model, engine, evidence, worlds in cases(seed, method):
        targets = rng.permutation(discrete(model))[: rng.integers(1, 4)].tolist()
        event = random_event(rng, model)
        if worlds is None:
            assert engine.log_probability(evidence) == -math.inf
            for question, asked in [
                (engine.marginals, ()),
                (engine.posterior, (targets,)),
                (engine.probability, (event,)),
                (engine.most_probable, (targets,)),
            ]:
                with pytest.raises(ImpossibleEvidence):
                    question(*asked, evidence)
            continue
        total = oracle.weights(model, evidence).sum()
        assert math.exp(engine.log_probability(evidence)) == pytest.approx(total, rel=1e-9)
        beliefs = engine.marginals(evidence)
        forced = method != "auto" and isinstance(model, BayesianNetwork)
        assert not forced or engine.last_method == expected_method(model, method, evidence)
        assert math.exp(beliefs.log_evidence) == pytest.approx(total, rel=1e-9)
        for v in discrete(model):
            assert beliefs[v] == pytest.approx(oracle.marginal(worlds, [v]), abs=1e-12)
            assert engine.posterior([v], evidence) == pytest.approx(beliefs[v], abs=1e-12)
            assert not forced or engine.last_method == expected_method(model, method, evidence)
        assert engine.posterior(targets, evidence) == pytest.approx(
            oracle.marginal(worlds, targets), abs=1e-12
        )
        assert engine.probability(event, evidence) == pytest.approx(oracle.total_where(worlds, event))
        for named in (targets, None):
            states, chance = engine.most_probable(named, evidence)
            table = oracle.marginal(worlds, states)
            assert chance == pytest.approx(table.max()) == table[tuple(states.values())]


@pytest.mark.parametrize("seed", range(60))
def test_the_conflict_that_is_named_is_minimal(seed):
    for _, model, engine, evidence, worlds in cases(seed):
        if worlds is None and not evidence.do:
            error = engine.impossible(evidence)
            named = error.message.removeprefix("the evidence is impossible: ")
            terms = evidence.terms()

            def fails(some, model=model):
                return oracle.posterior(model, Evidence.of(some)) is None

            minimal = [
                [evidence_text(term, model.variables) for term in some]
                for size in range(1, len(terms) + 1)
                for some in itertools.combinations(terms, size)
                if fails(some) and not any(map(fails, itertools.combinations(some, size - 1)))
            ]
            spelled = [" and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]])) for texts in minimal]
            assert named.removesuffix(" cannot hold together").removesuffix(" has probability 0") in spelled


@pytest.mark.parametrize("method", ["elimination", "log_elimination"])
@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_derivatives_agree_with_finite_differences(seed, method):
    for rng, model, engine, evidence, worlds in cases(seed, method, count=2):
        if worlds is None:
            continue
        event = random_event(rng, model)
        answer, slopes = engine.gradients(event, evidence)
        if answer and not evidence.jeffrey:  # a total of 0, in any case of a belief, is checked in logarithms
            assert engine.last_method == method
        assert answer == pytest.approx(oracle.total_where(worlds, event))
        for v, k in [(u, k) for u in discrete(model) for k in range(len(slopes[u]))]:
            values = model.table(v).parameters[k].values
            # One entry at random, and the smallest, which is often 0.
            for flat in (rng.integers(values.size), values.argmin()):
                nudged = values.copy()
                nudged.flat[flat] += 1e-8
                nudged /= nudged.sum(axis=-1, keepdims=True)
                moved = oracle.posterior(
                    model.with_cpds({v: model.table(v).with_parameters(k, nudged)}), evidence
                )
                slope = (oracle.total_where(moved, event) - answer) / 1e-8
                assert (slopes[v][k] * (nudged - values)).sum() / 1e-8 == pytest.approx(
                    slope, rel=1e-4, abs=1e-5
                )


@pytest.mark.parametrize("method", ["elimination", "log_elimination"])
@pytest.mark.parametrize("seed", range(24))
def test_samples_follow_the_posterior(seed, method):
    for rng, _, engine, evidence, worlds in cases(seed, method, count=3):
        if worlds is None:
            with pytest.raises(ImpossibleEvidence):
                engine.sample(5, evidence, rng)
            continue
        codes = np.maximum(engine.sample(10_000, evidence, rng).codes, 0)
        seen = np.bincount(np.ravel_multi_index(codes, worlds.shape), minlength=worlds.size) / 10_000
        assert not seen[worlds.ravel() == 0].any()
        assert seen == pytest.approx(worlds.ravel(), abs=0.025)


@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_weighted_samples_estimate_the_posterior(seed):
    for rng, model, engine, evidence, worlds in cases(seed, count=4):
        if evidence.jeffrey:  # which `approximate` takes one case at a time
            evidence = replace(evidence, jeffrey=None)
            worlds = oracle.posterior(model, evidence)
        codes, logs = engine.weighted_sample(40_000, evidence, rng, wanted=[0])
        weights = np.exp(logs)
        if worlds is None:
            assert not weights.any()
            continue
        error = math.sqrt((weights**2).sum()) / weights.sum()
        estimate = np.bincount(codes[0], weights, model.sizes[0]) / weights.sum()
        assert estimate == pytest.approx(oracle.marginal(worlds, [0]), abs=2.5 * error)


@pytest.mark.parametrize("seed", range(20))
def test_a_path_is_open_exactly_when_the_numbers_depend(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, count=6, most_states=2, most_parents=2, zeros=0)
    worlds = oracle.posterior(network)
    for _ in range(20):
        a, b, *given = rng.permutation(6)[: rng.integers(2, 6)].tolist()
        table = oracle.marginal(worlds, [a, b, *given])
        apart = table.sum(0, keepdims=True) * table.sum(1, keepdims=True) / table.sum((0, 1), keepdims=True)
        path = open_path(network.parents, a, b, given)
        assert (path is None) == np.allclose(table, apart, rtol=1e-11, atol=0)
        if path:
            assert (path[0], path[-1], len(set(path))) == (a, b, len(path))
            assert all(
                u in network.parents[v] or v in network.parents[u] for u, v in itertools.pairwise(path)
            )


def test_a_variable_with_one_state_is_no_obstacle():
    network = oracle.random_network(np.random.default_rng(0), count=1)
    only = replace(network.variables[0], states=("any",))
    network = replace(
        network,
        variables=(*(replace(only, name=f"C{i}") for i in range(40)), network.variables[0]),
        parents=(*[()] * 40, tuple(range(40))),
        cpds=(*[TabularCPD(np.ones(1))] * 40, TabularCPD(network.table(0).values.reshape(*[1] * 40, -1))),
    )
    engine = Engine(network)
    expected = [*[1] * 40, *network.table(40).values.ravel()]
    assert engine.marginals().flat == pytest.approx(expected)
    assert engine.posterior([3, 40]).ravel() == pytest.approx(expected[40:])


@pytest.mark.parametrize("seed", range(0, 60, 2))
@pytest.mark.parametrize("setting", ["_MOST_ENTRIES_IN_ALL", "_MOST_TERMS"])
def test_plans_and_products_in_pairs_agree_with_enumeration(seed, setting, monkeypatch):
    """Networks this small take one `einsum` for each bucket, unless that is ruled out."""
    monkeypatch.setattr(buckets, setting, 0)
    for _, model, engine, evidence, worlds in cases(seed, "elimination", 3):
        if worlds is None:
            continue
        marginals, variables = engine.marginals(evidence), discrete(model)
        for v in variables:
            assert marginals[v] == pytest.approx(oracle.marginal(worlds, [v]), abs=1e-12)
            assert engine.posterior([v], evidence) == pytest.approx(marginals[v], abs=1e-12)
        _, probability = engine.most_probable(variables, evidence)
        assert probability == pytest.approx(oracle.marginal(worlds, variables).max())


def test_a_junction_tree_finds_the_likeliest_case_and_leaves_ties_to_elimination():
    rng = np.random.default_rng(0)
    network = oracle.random_network(rng, count=6)
    untied = network.with_cpds(
        {
            v: TabularCPD(rng.dirichlet(np.ones(network.sizes[v]), network.table(v).shape[:-1]))
            for v in range(6)
        }
    )
    even = network.with_cpds(
        {v: TabularCPD(np.full(network.table(v).shape, 1 / network.sizes[v])) for v in range(6)}
    )
    evidence = Evidence({5: 0})
    for model, method in (untied, "junction_tree"), (even, "elimination"):
        engine = Engine(model, "junction_tree")
        states, chance = engine.most_probable(None, evidence)
        assert engine.last_method == method
        assert chance == pytest.approx(oracle.marginal(oracle.posterior(model, evidence), states).max())
        assert states == Engine(model, "elimination").most_probable(None, evidence)[0]
