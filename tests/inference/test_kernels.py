"""The parts of inference that small networks never reach: large products, and deep or large cliques."""

import numpy as np
import oracle
import pytest

from bayesmagic.inference import Engine
from bayesmagic.inference.factors import LOG_SUM_EXP, MAX_SUM, SUM_PRODUCT
from bayesmagic.inference.products import ROW
from bayesmagic.model.evidence import Evidence


@pytest.mark.parametrize("seed", range(150))
def test_a_product_of_any_shape_is_what_einsum_gives(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(enumerate(rng.integers(1, 9, 6).tolist())) | {ROW: int(rng.choice([3, 70]))}
    if np.prod(list(sizes.values())) > 600_000:
        sizes[0] = sizes[1] = 2
    scopes = [tuple(rng.permutation(list(sizes))[: rng.integers(0, 7)].tolist()) for _ in range(2)]
    a, b = ((scope, rng.random([sizes[v] for v in scope])) for scope in scopes)
    union = sorted({*a[0], *b[0]})
    keep = frozenset(v for v in union if rng.random() < 0.6)
    terms = np.einsum(a[1], [v + 1 for v in a[0]], b[1], [v + 1 for v in b[0]], [v + 1 for v in union])
    gone = tuple(axis for axis, v in enumerate(union) if v not in keep)

    logs = [(scope, np.log(values)) for scope, values in (a, b)]
    for semiring, factors, expected in [
        (SUM_PRODUCT, (a, b), terms.sum(axis=gone)),
        (LOG_SUM_EXP, logs, terms.sum(axis=gone)),
        (MAX_SUM, logs, terms.max(axis=gone)),
    ]:
        scope, values = semiring.product(*factors, keep)
        assert set(scope) == keep
        np.testing.assert_allclose(semiring.to_plain(values).transpose(np.argsort(scope)), expected)


@pytest.mark.parametrize("method", ["junction_tree", "compiled_plan"])
@pytest.mark.parametrize("seed", range(12))
def test_a_large_tree_agrees_with_einsum(seed, method):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, count=30, most_states=4, most_parents=4, zeros=0.2 * (seed % 2))
    engine = Engine(network, method)
    world = engine.sample(1, Evidence(), rng).codes[:, 0].tolist()
    observed = {v: world[v] for v in rng.permutation(30)[:4].tolist()}

    operands = [part for v in range(30) for part in (network.table(v).values, list(network.family(v)))]
    operands += [part for v, s in observed.items() for part in (np.eye(network.sizes[v])[s], [v])]
    marginals = engine.marginals(Evidence(observed))
    assert engine.last_method == method
    for v in rng.permutation(30)[:3].tolist():
        expected = np.einsum(*operands, [v], optimize=("greedy", 10**8))
        assert marginals[v] == pytest.approx(expected / expected.sum())
        assert engine.posterior([v], Evidence(observed)) == pytest.approx(marginals[v])
        assert engine.last_method == method
