"""A noisy-OR and a gate of hundreds of inputs, against their closed forms."""

import numpy as np
import oracle
import pytest
from chance import random_evidence, with_canonical

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.inference import Engine
from bayesmagic.inference import map as map_inference
from bayesmagic.model.evidence import Evidence, state_is

COUNT = 300
YES, NO, EFFECT = 0, 1, COUNT


@pytest.fixture(autouse=True)
def no_room_for_a_table(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 32 << 20)


def causes(kind, seed=0, most_prior=0.02):
    rng = np.random.default_rng(seed)
    priors = rng.uniform(most_prior / 20, most_prior, COUNT).round(5)
    names = [f"C{i}" for i in range(COUNT)]
    lines = [f"P({name}) = {prior}" for name, prior in zip(names, priors, strict=True)]
    if kind == "or":
        strengths, leak = np.ones(COUNT), 0.0
        lines.append(f"E = {' or '.join(names)}")
    else:
        strengths, leak = rng.uniform(0.05, 0.9, COUNT).round(3), 0.001
        pairs = ", ".join(f"{name} {strength}" for name, strength in zip(names, strengths, strict=True))
        lines.append(f"P(E | {', '.join(names)}) = noisyor {pairs}, leak {leak}")
    return bm.bayesnet("\n".join(lines)).core, priors, strengths, leak


@pytest.mark.parametrize("method", ["auto", "junction_tree", "compiled_plan", "elimination"])
@pytest.mark.parametrize("kind", ["noisyor", "or"])
def test_marginals(kind, method):
    network, priors, strengths, leak = causes(kind)
    engine = Engine(network, method)
    each_fails = 1 - priors * strengths
    absent = (1 - leak) * each_fails.prod()
    assert engine.marginals()[EFFECT][NO] == pytest.approx(absent, rel=1e-10)
    expected = priors * (1 - absent * (1 - strengths) / each_fails) / (1 - absent)
    assert engine.marginals(Evidence({EFFECT: YES})).flat[:-2:2] == pytest.approx(expected, rel=1e-10)
    assert method == "auto" or engine.last_method == method


@pytest.mark.parametrize("most_prior", [0.02, 0.45])
@pytest.mark.parametrize("kind", ["noisyor", "or"])
def test_the_best_explanation_is_one_cause(kind, most_prior):
    network, priors, strengths, leak = causes(kind, most_prior=most_prior)
    # At odds below 1, a second cause costs more than the chance of the effect that it can add here.
    scores = priors / (1 - priors) * (1 - (1 - leak) * (1 - strengths))
    states, chance = Engine(network).most_probable(None, Evidence({EFFECT: YES}))
    assert [v for v, state in states.items() if state == YES] == [scores.argmax()]
    effect = 1 - (1 - leak) * (1 - priors * strengths).prod()
    assert chance == pytest.approx(scores.max() * (1 - priors).prod() / effect, rel=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_map_in_any_order_agrees_with_enumeration(seed, monkeypatch):
    monkeypatch.setattr(map_inference, "_COSTLY", -1)
    rng = np.random.default_rng(seed)
    network = with_canonical(rng, oracle.random_network(rng, count=4))
    for _ in range(3):
        evidence = random_evidence(rng, network)
        if (worlds := oracle.posterior(network, evidence)) is not None:
            targets = rng.permutation(6)[: rng.integers(1, 7)].tolist()
            states, chance = Engine(network).most_probable(targets, evidence)
            table = oracle.marginal(worlds, states)
            assert chance == pytest.approx(table.max()) == table[tuple(states.values())]


def test_gradients_by_each_strength():
    network, priors, strengths, leak = causes("noisyor")
    _, gradients = Engine(network).gradients(state_is(EFFECT, YES))
    by_strength = [link[YES, YES] - link[YES, NO] for link in gradients[EFFECT][:-1]]
    each_fails = 1 - priors * strengths
    assert by_strength == pytest.approx((1 - leak) * each_fails.prod() * priors / each_fails)


@pytest.mark.parametrize("kind", ["noisyor", "or"])
def test_samples_and_rows(kind):
    network, priors, strengths, leak = causes(kind)
    engine, rng = Engine(network), np.random.default_rng(0)
    codes = engine.sample(4000, Evidence(), rng).codes
    absent = (1 - leak) * np.where(codes[:-1] == YES, 1 - strengths[:, None], 1).prod(axis=0)
    assert (codes[EFFECT] == NO).mean() == pytest.approx(absent.mean(), abs=0.02)
    assert engine.row_posteriors(EFFECT, codes[:, :50])[NO] == pytest.approx(absent[:50])

    given = engine.sample(4000, Evidence({EFFECT: NO}), rng).codes
    expected = priors * (1 - strengths) / (1 - priors * strengths)
    assert (given[:-1] == YES).sum(axis=0).mean() == pytest.approx(expected.sum(), abs=0.08)
