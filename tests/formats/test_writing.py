"""Saving: round trips, what other programs make of our files, refusals, and failed saves."""

import bz2
import lzma
import os
import warnings
from dataclasses import replace
from xml.parsers import expat

import numpy as np
import oracle
import pytest

import bayesmagic as bm
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import FormatError
from bayesmagic.formats import read_model
from bayesmagic.model.variables import Variable

FOREIGN = [".bif", ".xml", ".net", ".xdsl"]
AWKWARD = [
    *("plain", "Plain", "PLAIN", "a b", "a_b", "a-b", "a  b", " padded ", "two\nlines", "tab\t", "\x07"),
    *("<=30", "le_30", ">40", "31…40", "40.5+", "0", "1", "007", "-1", "1e5", "1/2", "5%", "1..3", "..."),
    *("é", "e\u0301e", "Größe", "天気", "晴れ", "😀", "→", "¬x", "a\u2028b", "a\xa0", "x²", "’", "∪"),
    *('say "hi"', "it's", "back\\", "a,b", "a;b", "(a)", "{a}", "[0;1[", "a|b", "a:b", "a=b", "a->b", "*"),
    *("<b>", "&amp;", "-->", "]]>", "// no", "/*", "% no", "#1", "a #b", "$p", ">>>", "!", "?", "@undef"),
    *("table", "default", "variable", "probability", "property", "network", "node", "net", "potential"),
    *("data", "update", "class", "not", "is", "in", "at", "P", "do", "uniform", "normal", "noisyor", "yes"),
]  # fmt: skip


def awkward_network(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, count=5, most_states=6 if seed % 4 == 0 else 3)

    def words(count):
        return tuple(AWKWARD[i] for i in rng.permutation(len(AWKWARD))[:count])

    named = zip(words(5), network.sizes, strict=True)
    return replace(network, variables=tuple(Variable(name, words(size)) for name, size in named))


@pytest.mark.parametrize("ending", [*FOREIGN, ".bif.gz", ".json", ".bayes"])
def test_awkward_networks_survive(tmp_path, ending):
    path = tmp_path / f"model{ending}"
    for seed in range(80):
        network = awkward_network(seed)
        save_model(network, path)
        loaded = bm.load(path).core
        assert (loaded.variables, loaded.parents) == (network.variables, network.parents)
        for ours, theirs in zip(network.cpds, loaded.cpds, strict=True):
            np.testing.assert_allclose(theirs.values, ours.values, rtol=1e-13 if ending == ".bayes" else 0)


@pytest.mark.parametrize(
    "ending, unpack", [(".xbif", bytes), (".xml.bz2", bz2.decompress), (".xml.xz", lzma.decompress)]
)
def test_xmlbif_declares_every_element_that_it_uses(tmp_path, ending, unpack):
    """Weka's parser validates."""
    network, path = awkward_network(0), tmp_path / f"model{ending}"
    save_model(network, path)
    declared, used, parser = set(), set(), expat.ParserCreate()
    parser.ElementDeclHandler = lambda name, _: declared.add(name)
    parser.StartElementHandler = lambda name, _: used.add(name)
    parser.Parse(unpack(path.read_bytes()), True)
    assert used == declared
    assert bm.load(path).core.variables == network.variables


def agrum_marginals(path):
    gum = pytest.importorskip("pyagrum")
    network = gum.loadBN(str(path))
    engine = gum.LazyPropagation(network)
    return [engine.posterior(v).toarray() for v in sorted(network.nodes())]


def pgmpy_marginals(path):
    """In the order of the layout, since the nodes of an .xdsl come parents first."""
    with warnings.catch_warnings(action="ignore"):
        readwrite = pytest.importorskip("pgmpy.readwrite")
        from xml.etree import ElementTree

        from pgmpy.inference import VariableElimination

        engine = VariableElimination(readwrite.XDSLReader(str(path)).get_model())
        names = [node.get("id") for node in ElementTree.parse(path).iter("node")]
        return [engine.query([name], show_progress=False).values for name in names]


@pytest.mark.parametrize("ending", [".bif", ".bifxml", ".net", ".xdsl"])
def test_a_peer_reads_what_we_write(tmp_path, ending):
    path = tmp_path / f"model{ending}"
    for seed in range(30):
        network = awkward_network(seed)
        save_model(network, path)
        # pyAgrum reverses the parents of an .xdsl, so it is no reference there.
        found = pgmpy_marginals(path) if ending == ".xdsl" else agrum_marginals(path)
        worlds = np.einsum(
            *(x for v in range(5) for x in (network.cpds[v].values, [*network.parents[v], v])), range(5)
        )
        assert len(found) == 5
        for v, marginal in enumerate(found):
            np.testing.assert_allclose(marginal, oracle.marginal(worlds, [v]), atol=1e-6)


def test_changed_names_are_reported(tmp_path):
    model = bm.bayesnet('P("my age") = <=30 0.5, le_30 0.3, old 0.2').core
    (note,) = save_model(model, tmp_path / "a.bif")
    assert '"my age" as my_age' in note
    assert "<=30 as le_30_2" in note
    assert "{ le_30_2, le_30, old }" in (tmp_path / "a.bif").read_text()
    assert save_model(model, tmp_path / "a.xml") == ()


CANNOT = {
    "joint distribution": "P(A, B):\n  0, 0: 0.5\n  1, 1: 0.5",
    "bare graph": "A -> B",
    "Gaussian variable T": "P(A) = 0.5\nP(T | A):\n  yes: normal(1, 2)\n  no: normal(3, 4)",
}


@pytest.mark.parametrize("ending", FOREIGN)
@pytest.mark.parametrize("cause", CANNOT)
def test_a_model_that_the_format_cannot_hold(tmp_path, ending, cause):
    with pytest.raises(FormatError, match=cause):
        save_model(bm.bayesnet(CANNOT[cause]).core, tmp_path / f"a{ending}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name, cause", [("a.dne", "endings are"), ("a", "endings are"), ("no/a.bif", "no folder")]
)
def test_a_bad_name(tmp_path, name, cause):
    with pytest.raises(FormatError, match=cause):
        save_model(awkward_network(0), tmp_path / name)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.bif"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FormatError, match="no space left"):
        save_model(awkward_network(0), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_saving_keeps_a_link_and_the_mode(tmp_path):
    path, link = tmp_path / "a.bif", tmp_path / "link.bif"
    path.touch(0o600)
    link.symlink_to(path)
    save_model(awkward_network(0), link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert read_model(path).variables == awkward_network(0).variables
