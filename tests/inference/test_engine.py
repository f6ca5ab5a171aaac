"""What an engine keeps, and what it leaves alone."""

import copy
import pickle

import numpy as np
import oracle
import pytest

from bayesmagic.common.config import settings
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence


@pytest.fixture
def network():
    return oracle.random_network(np.random.default_rng(3), count=8)


@pytest.mark.parametrize("method", ["auto", "junction_tree", "compiled_plan", "elimination"])
def test_questions_leave_no_trace_in_a_pickle(network, method):
    engine = Engine(network, method)
    before = pickle.dumps(engine)
    expected = engine.marginals(Evidence({0: 0})).flat
    assert len(pickle.dumps(engine)) == len(before)
    for other in (pickle.loads(pickle.dumps(engine)), copy.deepcopy(engine)):
        assert other.marginals(Evidence({0: 0})).flat == pytest.approx(expected)


def test_a_tree_is_compiled_once_the_memory_limit_allows(network, monkeypatch):
    engine, expected = Engine(network), oracle.marginal(oracle.posterior(network), [0])
    with monkeypatch.context() as patch:
        patch.setattr(settings, "memory_limit", 8000)
        assert engine.marginals()[0] == pytest.approx(expected)
        assert engine.last_method != "junction_tree"
    assert engine.marginals()[0] == pytest.approx(expected)
    assert engine.last_method == "junction_tree"


def test_a_method_that_does_not_fit_is_refused(network, monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 100)
    with pytest.raises(LimitError, match="junction_tree"):
        Engine(network, "junction_tree").marginals()


def test_a_changed_table_has_its_own_answers(network):
    engine = Engine(network)
    before = engine.marginals().flat
    shape = network.table(0).shape
    changed = engine.with_cpds({0: TabularCPD(np.full(shape, 1 / shape[-1]))})
    worlds = oracle.posterior(changed.model)
    for method in ("elimination", "junction_tree"):  # asked once, it is not worth a tree
        marginals = changed.marginals()
        assert changed.last_method == method
        for v in network.discrete:
            assert marginals[v] == pytest.approx(oracle.marginal(worlds, [v]))
    assert engine.marginals().flat == pytest.approx(before)
