"""`informative`, against a textbook, enumeration and an integral."""

import numpy as np
import oracle
import pytest
from chance import discrete, with_gaussian
from scipy import integrate, stats
from worked import draws_cleanly, trials

import bayesmagic as bm
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.informative import rank


def test_informative_gives_the_textbook_information_gains():
    bits = bm.naivebayes("data example weather\nsmooth none").ask("informative").to_pandas()["bits"]
    assert list(bits.round(3).items()) == [
        ("outlook", 0.247),
        ("humidity", 0.152),
        ("windy", 0.048),
        ("temperature", 0.029),
    ]


def test_informative_is_mutual_information():
    for rng, model, evidence, worlds in trials(5, 80, joints=True):
        free = [v for v in discrete(model) if v not in evidence.observed and v not in evidence.do]
        if not free:
            continue
        target = int(rng.choice(free))
        found = rank(Engine(model), target, evidence)
        bits = {candidate.variable: candidate.bits for candidate in found.candidates}
        for v in set(free) - {target}:
            both = oracle.marginal(worlds, [target, v])
            parts = (stats.entropy(p, base=2) for p in (both.sum(0), both.sum(1), both.ravel()))
            assert bits[v] == pytest.approx(np.dot([1, 1, -1], list(parts)), abs=1e-9)
        assert (np.diff(list(bits.values())) <= 1e-9).all()
        assert draws_cleanly(found)


def test_a_gaussian_clue_is_ranked_by_its_integral():
    rng = np.random.default_rng(6)
    network = with_gaussian(rng, oracle.random_network(rng, 1, zeros=0))
    while not network.parents[1]:
        network = with_gaussian(rng, oracle.random_network(rng, 1, zeros=0))
    prior, leaf = network.cpds[0].values, network.cpds[1]

    def lifted(x):
        each = stats.norm.pdf(x, leaf.mean, np.sqrt(leaf.variance))
        return (prior * each) @ np.log2(each / (prior @ each))

    assert rank(Engine(network), 0, Evidence()).candidates[0].bits == pytest.approx(
        integrate.quad(lifted, -12, 12)[0], 1e-4
    )
