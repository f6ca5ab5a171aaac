"""Underflow, long chains, wide events and the memory limit. Expected values are in closed form."""

import itertools
import math
import tracemalloc
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.common.progress import listening
from bayesmagic.errors import ImpossibleEvidence, LimitError
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, Or, StateWeights, state_is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable

NOISY = [[0.9, 0.1], [0.1, 0.9]]


def yes_no(*families):
    """A network of yes/no variables, from (parents, table) pairs."""
    return BayesianNetwork(
        variables=tuple(Variable(f"V{v}", ("yes", "no")) for v in range(len(families))),
        parents=tuple(tuple(parents) for parents, _ in families),
        cpds=tuple(TabularCPD(np.array(table, dtype=float)) for _, table in families),
    )


def grid(side):
    def family(v):
        parents = [v - 1] * (v % side > 0) + [v - side] * (v >= side)
        return parents, np.broadcast_to([0.3, 0.7], [2] * (len(parents) + 1))

    return yes_no(*map(family, range(side * side)))


def test_evidence_that_cancels_after_passing_the_range_of_a_float():
    """1,001 features say yes of one variable, and 1,000 say no of its exact copy."""
    network = yes_no(([], [0.5, 0.5]), ([0], np.eye(2)), *[([0], NOISY)] * 1001, *[([1], NOISY)] * 1000)
    evidence = Evidence({v: int(v > 1002) for v in range(2, 2003)})
    log_evidence = math.log(0.5) + 1000 * math.log(0.09)
    assert Engine(network).posterior([0], evidence) == pytest.approx([0.9, 0.1])
    beliefs = Engine(network).marginals(evidence)
    assert (*beliefs[1], beliefs.log_evidence) == pytest.approx((0.9, 0.1, log_evidence))
    assert Engine(network).most_probable(None, evidence) == ({0: 0, 1: 0}, pytest.approx(0.9))
    assert Engine(network).gradients(state_is(0, 0), evidence).by_parameter[0][0] == pytest.approx(
        [0.18, -0.18]
    )
    drawn = Engine(network).sample(2000, evidence, np.random.default_rng(0)).codes
    assert drawn[0].mean() == pytest.approx(0.1, abs=0.03)
    codes = np.array([[-1], [-1], *([state] for state in evidence.observed.values())])
    assert Engine(network).row_posteriors(0, codes)[:, 0] == pytest.approx([0.9, 0.1])
    assert Engine(network).row_log_probabilities(codes) == pytest.approx([log_evidence])


def test_a_belief_in_a_state_too_unlikely_for_a_float():
    network = yes_no(([], [0.5, 0.5]), *[([0], NOISY)] * 501)
    belief = StateWeights(0, (Fraction(1, 4), Fraction(3, 4)))
    evidence = Evidence(dict.fromkeys(range(1, 501), 0), jeffrey=belief)
    assert Engine(network).posterior([501], evidence) == pytest.approx([0.3, 0.7])


def test_a_chain_of_ten_thousand():
    stay = 0.9999
    network = yes_no(([], [0.5, 0.5]), *(([v], [[stay, 1 - stay], [1 - stay, stay]]) for v in range(9999)))
    expected = 0.5 + (2 * stay - 1) ** 9999 / 2
    assert Engine(network).posterior([0], Evidence({9999: 0}))[0] == pytest.approx(expected)
    assert Engine(network).marginals(Evidence({9999: 0}))[0][0] == pytest.approx(expected)


def test_an_or_of_many_variables_makes_no_large_table():
    network = yes_no(*[([], [0.01, 0.99])] * 200)
    any_of = Or(tuple(state_is(v, 0) for v in range(200)))
    assert Engine(network).probability(any_of) == pytest.approx(1 - 0.99**200)
    assert Engine(network).marginals(Evidence(events=(any_of,)))[7][0] == pytest.approx(
        0.01 / (1 - 0.99**200)
    )


def test_a_contradiction_is_found_among_many_innocent_terms():
    network = yes_no(*[([], [0.5, 0.5])] * 500, ([123], np.eye(2)))
    with pytest.raises(ImpossibleEvidence, match="impossible: V123 and not V500 cannot"):
        Engine(network).posterior([0], Evidence({**dict.fromkeys(range(1, 500), 0), 500: 1}))


def test_marginals_of_a_network_whose_whole_tree_is_past_the_limit():
    """Every pair of 40 causes shares an effect, so one clique would hold them all."""
    either = [[[1, 0], [1, 0]], [[1, 0], [0, 1]]]
    network = yes_no(*[([], [0.1, 0.9])] * 40, *(([a, b], either) for a in range(40) for b in range(a)))
    beliefs = Engine(network).marginals(Evidence({40: 0}))
    assert (beliefs[0][0], beliefs[5][0], beliefs[819][0]) == pytest.approx((0.1 / 0.19, 0.1, 0.19))


@pytest.mark.parametrize(
    "ask",
    [
        lambda network: Engine(network).posterior([1023]),
        lambda network: Engine(network).marginals(),
        lambda network: Engine(network).most_probable(None),
        lambda network: Engine(network).gradients(state_is(1023, 0)),
        lambda network: Engine(network).row_posteriors(1023, np.full((1024, 3), -1)),
        lambda network: Engine(network).sample(3, Evidence({1023: 0}), np.random.default_rng(0)),
    ],
)
def test_work_past_the_limit_is_refused_before_it_is_allocated(ask, monkeypatch):
    monkeypatch.setattr("bayesmagic.inference.ordering._MOST_SEARCH", 0)
    network = grid(32)
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"(?s)needs .*(iB|bytes).*limit is 2 GiB.*approximate"):
            ask(network)
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()


def test_the_limit_is_kept_to(monkeypatch):
    """Whatever limit lets a question through, the question stays within it."""
    network, evidence = grid(14), Evidence({195: 0})
    for limit in (1 << power for power in range(20, 32)):
        monkeypatch.setattr(settings, "memory_limit", limit)
        if Engine(network).cost(evidence) < math.inf:
            break
    tracemalloc.start()
    try:
        assert Engine(network).marginals(evidence)[0] == pytest.approx([0.3, 0.7])
        assert 1 << 20 < tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("after", [1, 30, 120])
def test_an_interrupt_leaves_the_model_usable(after):
    network, steps = grid(9), itertools.count()

    def advance(amount):
        if next(steps) == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), listening(lambda label, total: nullcontext(advance)):
        Engine(network).marginals(Evidence({80: 0}))
        Engine(network).posterior([0, 1], Evidence({80: 0}))
    assert Engine(network).marginals(Evidence({80: 0})).flat == pytest.approx([*[0.3, 0.7] * 80, 1, 0])


@pytest.mark.parametrize("reading", [30, 2000, 9000, 1e6, 1e100])
def test_a_belief_holds_however_far_the_other_evidence_is(reading):
    model = bm.bayesnet(
        "P(A) = 0.5\nP(X | A) = normal(0, 1)\nP(X | not A) = normal($far, 1)\n"
        "P(B | A) = 0.9\nP(B | not A) = 0.2",
        far=reading,
    )
    given = f"X = {reading}, belief(A: yes 0.7, no 0.3)"
    assert model.posterior("A", given)["yes"] == pytest.approx(0.7)
    assert model.marginals(given)["B"]["yes"] == pytest.approx(0.69)
    assert float(model.ask(f"P(A and B | {given})")) == pytest.approx(0.63)
    if reading < 1e4:
        assert model.ask(f"map A | {given}")["A"] == "yes"
        assert (model.sample(4000, given)["A"] == "yes").mean() == pytest.approx(0.7, abs=0.03)
    else:
        with pytest.raises(LimitError, match="too far"):
            model.sample(10, given)
