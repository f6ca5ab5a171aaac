"""Many rows at once give what each row gives by enumeration."""

import math
from itertools import product

import numpy as np
import oracle
import pytest
from chance import discrete, random_joint, with_canonical, with_gaussian

import bayesmagic as bm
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


def tangled_noisy_or(gaps, causes=60, count=160):
    """Arcs among the causes cross the noisy-OR's chain, so no one plan could serve all the rows."""
    rng = np.random.default_rng(0)
    lines = ["P(C0) = 0.3"]
    for i in range(1, causes):
        given = ", ".join(f"C{j}" for j in sorted(set(rng.integers(0, i, 2))))
        lines.append(f"P(C{i} | {given}) = noisyor {given.replace(',', ' 0.4,')} 0.3, leak 0.2")
    names = [f"C{i}" for i in range(causes)]
    lines.append(f"P(Y | {', '.join(names)}) = noisyor {' 0.03, '.join(names)} 0.03, leak 0.1")
    network = bm.bayesnet("\n".join(lines)).core
    network = network.with_cpds({v: TabularCPD.of(network.table(v)) for v in range(causes)})
    codes = Engine(network).sample(count, Evidence(), rng).codes
    codes[rng.random(codes.shape) < gaps] = -1
    return network, codes


def test_rows_share_plans_beside_a_wide_noisy_or(monkeypatch):
    network, codes = tangled_noisy_or(gaps=0.05)
    made, make_plan = [], blocks.make_plan
    monkeypatch.setattr(blocks, "make_plan", lambda *a, **k: made.append(1) or make_plan(*a, **k))
    logs = Engine(network).row_log_probabilities(codes)
    assert 8 < len(made) < 50  # a plan for each component would be over 160
    for row in range(0, codes.shape[1], 7):
        worlds = np.array(list(product(*([s] if s >= 0 else [0, 1] for s in codes[:, row])))).T
        chances = [
            network.table(v).probabilities([worlds[p] for p in parents]) * np.eye(2)[worlds[v]]
            for v, parents in enumerate(network.parents)
        ]
        assert logs[row] == pytest.approx(np.log(np.sum(chances, axis=-1).prod(axis=0).sum()))


def test_gaps_that_are_too_tangled_are_refused(monkeypatch):
    network, codes = tangled_noisy_or(gaps=0.4)
    monkeypatch.setattr(blocks, "_MOST_AUXILIARY_FACTORS", 10_000)
    with pytest.raises(bm.LimitError, match="too tangled"):
        Engine(network).row_log_probabilities(codes)
