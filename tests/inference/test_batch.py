"""Many rows at once give what each row gives by enumeration."""

import math

import numpy as np
import oracle
import pytest
from chance import discrete, random_joint, with_canonical, with_gaussian

from bayesmagic.inference import Engine
from bayesmagic.inference.batch import blocks
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence


@pytest.fixture(params=["usual", "small blocks", "logarithms", "some underflow", "in components"])
def method(request, monkeypatch):
    """Tables this small would never reach some of the thresholds."""
    if request.param == "small blocks":
        monkeypatch.setattr(blocks, "_MOST_ROWS", 5)
    if request.param == "some underflow":
        monkeypatch.setattr(blocks, "TINY", 0.05)
    if request.param == "in components":
        monkeypatch.setattr(blocks.BatchPlan, "cost", math.inf)
    return "log_elimination" if request.param == "logarithms" else "elimination"


def random_rows(rng, model, count=12):
    """Codes, log factors and each row's evidence. A column has no gaps, some, or nothing else."""
    codes = np.array([rng.integers(0, max(size, 1), count) for size in model.sizes], dtype=np.int8)
    for v, size in enumerate(model.sizes):
        codes[v, rng.random(count) < (rng.choice([0, 0.4, 1]) if size else 1)] = -1
    readings = {v: rng.normal(size=count) for v, size in enumerate(model.sizes) if not size}
    factors = [
        (model.parents[v], np.stack([model.cpds[v].log_likelihood(x) for x in column], axis=-1))
        for v, column in readings.items()
    ]
    evidence = [
        Evidence(
            {v: int(state) for v, state in enumerate(codes[:, row]) if state >= 0},
            leaf_values={v: column[row] for v, column in readings.items()},
        )
        for row in range(count)
    ]
    return codes, factors, evidence


def random_network(rng, seed):
    network = oracle.random_network(rng, count=5, zeros=0.15)
    network = with_canonical(rng, network) if seed % 4 == 1 else network
    return with_gaussian(rng, network) if seed % 2 else network


@pytest.mark.parametrize("seed", range(18))
def test_posteriors_and_probabilities(seed, method):
    rng = np.random.default_rng(seed)
    model = random_joint(rng) if seed % 3 == 2 else random_network(rng, seed)
    codes, factors, evidence = random_rows(rng, model)
    target = int(rng.choice(discrete(model)))
    found = Engine(model, method).row_posteriors(target, codes, factors)
    best = Engine(model, method).row_best_states(target, codes, factors)
    assert list(best) == list(np.where(found.any(axis=0), found.round(12).argmax(axis=0), -1))
    chances = np.exp(Engine(model, method).row_log_probabilities(codes, factors))
    for row, given in enumerate(evidence):
        assert chances[row] == pytest.approx(oracle.weights(model, given).sum(), rel=1e-9)
        given.observed.pop(target, None)
        worlds = oracle.posterior(model, given)
        assert found[:, row] == pytest.approx(0 if worlds is None else oracle.marginal(worlds, [target]))


@pytest.mark.parametrize("seed", range(12))
def test_expected_counts(seed, method):
    rng = np.random.default_rng(seed)
    network = random_network(rng, seed)
    codes, factors, evidence = random_rows(rng, network)
    weights = rng.integers(1, 4, len(evidence)).astype(float)
    tables = {
        v: network.table(v).values for v in discrete(network) if isinstance(network.cpds[v], TabularCPD)
    }
    rows = Engine(network, method).expectation_step(codes, weights)
    found = rows(tables, factors)

    each = [oracle.weights(network, given) for given in evidence]
    totals = np.array([table.sum() for table in each])
    each = [table / (total or 1) for table, total in zip(each, totals, strict=True)]
    counts = np.tensordot(weights, each, 1)
    assert found.log_likelihood == pytest.approx(weights[totals > 0] @ np.log(totals[totals > 0]))
    assert found.impossible == weights[totals == 0].sum()
    for v in tables:
        assert found.counts[v] == pytest.approx(oracle.marginal(counts, [*network.parents[v], v]))
    for (scope, _), chances in zip(factors, found.posteriors, strict=True):
        assert chances == pytest.approx(np.stack([oracle.marginal(table, scope) for table in each], axis=-1))


def test_no_rows():
    network = oracle.random_network(np.random.default_rng(0))
    assert Engine(network).row_posteriors(0, np.zeros((6, 0), dtype=int)).shape == (network.sizes[0], 0)
