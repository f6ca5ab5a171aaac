"""Noisy-MAX and gates in files: whole where the format can hold them, and else expanded or refused."""

import itertools
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import LimitError
from bayesmagic.model.cpd.canonical import NoisyMaxCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable

TABLES_ONLY = [".bif", ".xml", ".net"]


def wide(kind, count):
    """A model of Y, and P(Y) in closed form. Y has a child, whose table must follow Y's states."""
    names = [f"C{i}" for i in range(count)]
    prior = 0.999 if kind == "and" else 0.002
    strengths = [(1 + i % 9) / 10 for i in range(count)]
    causes = ", ".join(map("{} {}".format, names, strengths))
    noisy = f"P(Y | {', '.join(names)}) = noisyor {causes}, leak 0.05"
    noisy_chance = 1 - 0.95 * np.prod(1 - prior * np.array(strengths))
    line, chance = {
        "noisy": (noisy, noisy_chance),
        "noisy, no first": (f"Y: no, yes\nC1: no, yes\n{noisy}", noisy_chance),
        "or": (f"Y = {' or '.join(names)}", 1 - (1 - prior) ** count),
        "and": (f"Y = {' and '.join(names)}", prior**count),
        "nor": (f"Y = not ({' or '.join(names)})", (1 - prior) ** count),
        "mixed": (f"Y = C0 and ({' or '.join(names[1:])})", prior * (1 - (1 - prior) ** (count - 1))),
    }[kind]
    priors = "".join(f"P({name}) = {prior}\n" for name in names)
    return bm.bayesnet(f"{priors}{line}\nP(Z | Y) = 0.9\nP(Z | not Y) = 0.2"), chance


def assert_round_trip(model, chance, path):
    save_model(model.core, path)
    loaded = bm.load(path)
    assert (loaded.core.variables, loaded.core.parents) == (model.core.variables, model.core.parents)
    assert float(loaded.ask("P(Y)")) == pytest.approx(chance, rel=1e-9)
    assert float(loaded.ask("P(Z)")) == pytest.approx(0.2 + 0.7 * chance, rel=1e-9)
    return loaded


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 8 << 20)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize("count", [25, 300])
@pytest.mark.parametrize("ending", [".json", ".bayes", ".xdsl"])
@pytest.mark.parametrize("kind", ["noisy", "noisy, no first", "or", "and", "nor"])
def test_many_causes_need_no_table(tmp_path, kind, ending, count):
    model, chance = wide(kind, count)
    loaded = assert_round_trip(model, chance, tmp_path / f"a{ending}")
    if kind != "nor":  # which .xdsl gives back as `not C0 and not C1 …`
        assert loaded.core.definition(model.core.index("Y")) == model.core.definition(model.core.index("Y"))


@pytest.mark.parametrize("ending", [*TABLES_ONLY, ".xdsl"])
@pytest.mark.parametrize("kind", ["noisy", "noisy, no first", "or", "and", "mixed"])
def test_a_few_causes_fit_every_format(tmp_path, kind, ending):
    assert_round_trip(*wide(kind, 4), tmp_path / f"a{ending}")


def assert_refused_at_once(model, path, cause, way_out):
    path.write_text("old")
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=cause) as caught:
            save_model(model, path)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert f"save it as {way_out}," in str(caught.value)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("count", [23, 25, 300])
@pytest.mark.parametrize("ending", TABLES_ONLY)
@pytest.mark.parametrize("kind", ["noisy", "and"])
def test_a_format_of_tables_refuses_many_causes(tmp_path, kind, ending, count):
    model, cause = wide(kind, count)[0].core, f"Y, which has {count} parents, .* 64 MiB"
    assert_refused_at_once(model, tmp_path / f"a{ending}", cause, ".json, .bayes or .xdsl")


def test_the_labels_of_bif_count_towards_its_size(tmp_path):
    assert_refused_at_once(wide("or", 20)[0].core, tmp_path / "a.bif", "64 MiB", ".json, .bayes or .xdsl")


@pytest.mark.usefixtures("little_memory")
def test_a_table_past_the_memory_limit_is_refused(tmp_path):
    model = wide("noisy", 18)[0].core
    assert_refused_at_once(model, tmp_path / "a.net", "memory limit of 8 MiB", ".json, .bayes or .xdsl")


@pytest.mark.usefixtures("little_memory")
def test_a_gate_that_is_no_noisy_max(tmp_path):
    model, chance = wide("mixed", 300)
    assert_refused_at_once(model.core, tmp_path / "a.xdsl", "300 parents", ".json or .bayes")
    assert_round_trip(model, chance, tmp_path / "a.json")


def random_noisy_max(rng, count):
    """The variable's states are in any order, and any state of a parent may be the one that does nothing."""
    sizes = rng.integers(2, 5, count + 1).tolist()
    order = tuple(rng.permutation(sizes[-1]).tolist())
    links, present = [], []
    for size in sizes[:-1]:
        rows, idle = rng.dirichlet(np.ones(sizes[-1]), size), int(rng.integers(size))
        rows[idle] = np.arange(sizes[-1]) == order[0]
        links.append(TabularCPD(rows))
        present.append(frozenset(range(size)) - {idle})
    leak = TabularCPD(rng.dirichlet(np.ones(sizes[-1])))
    return BayesianNetwork(
        variables=tuple(Variable(f"v {v}", tuple(f"<{s}" for s in range(n))) for v, n in enumerate(sizes)),
        parents=(*[()] * count, tuple(range(count))),
        cpds=(
            *(TabularCPD(rng.dirichlet(np.ones(size))) for size in sizes[:-1]),
            NoisyMaxCPD(tuple(links), leak, order, tuple(present), "file"),
        ),
    )


def assert_same_noisy_max(ours, theirs):
    assert ours.variables == theirs.variables
    first, second = ours.cpds[-1], theirs.cpds[-1]
    assert (first.order, first.present) == (second.order, second.present)
    for a, b in zip(first.parameters, second.parameters, strict=True):
        assert a.values.tolist() == b.values.tolist()


@pytest.mark.parametrize("ending", [".xdsl", ".json"])
def test_a_noisy_max_keeps_every_parameter(tmp_path, ending):
    for seed in range(20):
        network = random_noisy_max(np.random.default_rng(seed), 3)
        save_model(network, tmp_path / f"a{ending}")
        assert_same_noisy_max(network, bm.load(tmp_path / f"a{ending}").core)


@pytest.mark.usefixtures("little_memory")
def test_a_large_noisy_max_has_no_cell_text(tmp_path):
    network = random_noisy_max(np.random.default_rng(0), 300)
    assert_refused_at_once(network, tmp_path / "a.bayes", "300 parents", ".json or .xdsl")
    save_model(network, tmp_path / "a.xdsl")
    assert_same_noisy_max(network, bm.load(tmp_path / "a.xdsl").core)


def test_the_xdsl_means_the_same_to_a_reader_that_ignores_our_comments(tmp_path):
    """Each parent and the leak draw a state, and the earliest wins. A parent's last row is always "off"."""
    for seed in range(10):
        network = random_noisy_max(np.random.default_rng(seed), 2)
        save_model(network, tmp_path / "a.xdsl")
        node = ElementTree.parse(tmp_path / "a.xdsl").find("nodes/noisymax")
        states = [int(state.get("id").removeprefix("lt_")) for state in node.iter("state")]
        rows = np.array(node.findtext("parameters").split(), dtype=float).reshape(-1, len(states))
        strengths, split = list(map(int, node.findtext("strengths").split())), network.sizes[0]
        assert rows[split - 1, -1] == rows[-2, -1] == 1
        table = np.zeros(network.sizes)
        for i, j in itertools.product(range(split), range(split, len(strengths))):
            for draws in itertools.product(range(len(states)), repeat=3):
                table[strengths[i], strengths[j], states[min(draws)]] += rows[[i, j, -1], draws].prod()
        np.testing.assert_allclose(table, network.cpds[-1].values, atol=1e-15)


def test_moved_states_are_reported(tmp_path):
    assert save_model(wide("noisy", 2)[0].core, tmp_path / "a.xdsl") == ()
    (note,) = save_model(wide("noisy, no first", 2)[0].core, tmp_path / "a.xdsl")
    assert "the states of Y in another order" in note


def test_a_parent_that_always_acts_is_no_noisy_max_to_genie(tmp_path):
    network = random_noisy_max(np.random.default_rng(0), 1)
    noisy = network.cpds[-1]
    always = TabularCPD(np.full(noisy.links[0].shape, 1 / noisy.shape[-1]))
    noisy = replace(noisy, links=(always,), present=(frozenset(range(noisy.shape[0])),))
    save_model(network.with_cpds({1: noisy}), tmp_path / "a.xdsl")
    assert "noisymax" not in (tmp_path / "a.xdsl").read_text()
    np.testing.assert_allclose(bm.load(tmp_path / "a.xdsl").core.cpds[-1].values, noisy.values)


@pytest.mark.parametrize("name", ["sensory", "strengths", "viewsink"])
def test_genies_own_files_survive(corpus, tmp_path, name):
    model = bm.load(corpus / "networks" / "xdsl" / f"noisymax_{name}.xdsl").core
    assert any(isinstance(cpd, NoisyMaxCPD) for cpd in model.cpds)
    save_model(model, tmp_path / "a.xdsl")
    for ours, theirs in zip(model.cpds, bm.load(tmp_path / "a.xdsl").core.cpds, strict=True):
        assert type(ours) is type(theirs)
        np.testing.assert_allclose(theirs.values, ours.values, atol=1e-15)
