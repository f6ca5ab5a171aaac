"""Influence diagrams in files."""

import json
import warnings

import numpy as np
import pytest
from diagrams import OUTING, WILDCAT, by_the_whole_tree, random_diagram

import bayesmagic as bm


def saved(model, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.save(path)
    return bm.load(path)


def utility(model):
    return float(model.ask("E[utility]"))


@pytest.mark.parametrize(
    "name, best",
    [
        ("decisions/oil_wildcatter.xml", 22.5),
        ("decisions/asia.xml", 47.55222),
        ("networks/xdsl/umbrella_id.xdsl", 75.6),
        ("networks/dne/cost_of_testing_id.dne", None),
        ("networks/xdsl/bunces_farm_id.xdsl", None),
    ],
)
def test_other_programs_diagrams(corpus, name, best):
    model = bm.load(corpus / name)
    assert model.core.decisions and model.ask("decide").page().text()
    if name.endswith(".dne"):
        best = by_the_whole_tree(model.core)
        assert model.ask("decide Test")["Test"] == "No"  # as Netica saved it
    assert best is None or utility(model) == pytest.approx(best, abs=5e-6)


@pytest.mark.parametrize("suffix", [".json", ".bayes", ".xml", ".net", ".xdsl"])
def test_a_saved_diagram_decides_as_before(suffix, tmp_path):
    path = tmp_path / f"model{suffix}"
    assert utility(saved(bm.bayesnet(WILDCAT), path)) == pytest.approx(22.5)
    for seed in range(6):
        diagram = random_diagram(np.random.default_rng(seed), 7, 3, 3)
        assert utility(saved(bm.Model(diagram), path)) == pytest.approx(by_the_whole_tree(diagram))


@pytest.mark.parametrize("suffix", [".json", ".bayes", ".xml", ".net", ".xdsl"])
def test_odd_names_and_a_noisy_or_keep_their_utilities(suffix, tmp_path):
    model = bm.bayesnet(
        'P(A) = 0.3\nB: no, yes\nP(B | A) = noisyor A 0.5\ndecision "Go <on>"\n'
        'utility "Net & gross"("Go <on>", B):\n  yes, yes: 100\n  yes, no: -1/8\n  no, *: 0'
    )
    assert float(saved(model, tmp_path / f"m{suffix}").ask('E["Net & gross"]')) == pytest.approx(
        15 - 0.85 / 8
    )


def test_pyagrum_reads_what_we_write(tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    from benchmarks.peers import pyagrum_utility

    saved(bm.bayesnet(WILDCAT), tmp_path / "oil.bifxml")
    assert pyagrum_utility(pyagrum.loadID(str(tmp_path / "oil.bifxml"))) == pytest.approx(22.5)


def test_a_format_says_what_it_cannot_hold(tmp_path):
    with pytest.raises(bm.FormatError, match="BIF cannot hold decisions or utilities"):
        bm.bayesnet(OUTING).save(tmp_path / "m.bif")
    with pytest.warns(UserWarning, match="written as a negative utility"):
        bm.bayesnet(WILDCAT).save(tmp_path / "m.net")


GENIE = """<smile version="1.0" id="m"><nodes>
<decision id="D"><state id="a"/><state id="b"/></decision>
<utility id="Cost"><parents>D</parents><utilities>1 2</utilities></utility>
<utility id="Gain"><parents>D</parents><utilities>10 13</utilities></utility>
<mau id="Net"><parents>Cost Gain</parents><weights>-4 1</weights></mau>
<mau id="All"><parents>Net</parents><weights>2</weights></mau>
</nodes></smile>"""


def test_genies_weights_multiply_the_utilities(tmp_path):
    (tmp_path / "m.xdsl").write_text(GENIE)
    assert utility(bm.load(tmp_path / "m.xdsl")) == 2 * (10 - 4)


@pytest.mark.parametrize(
    "old, new, cause, line",
    [
        ("<weights>2</weights>", "<expression>Net^2</expression>", "with an expression", 6),
        ("Cost Gain", "Cost D", "no weighted sum", 5),
        ("10 13", "10", "has 1 number, and needs 2", 4),
        ("<parents>D</parents><utilities>10", "<parents>Cost</parents><utilities>10", "Cost is a utility", 4),
    ],
)
def test_what_cannot_be_read_is_named(old, new, cause, line, tmp_path):
    (tmp_path / "m.xdsl").write_text(GENIE.replace(old, new))
    with pytest.raises(bm.FormatError, match=cause) as caught:
        bm.load(tmp_path / "m.xdsl")
    assert caught.value.span.line == line


@pytest.mark.parametrize(
    "old, new",
    [('"Test",\n', '"Oil",\n'), ('"decisions"', '"associational"'), ("-70", '"-70"'), ("-70", "-70, 1")],
)
def test_a_damaged_json_file_is_refused(old, new, tmp_path):
    path = tmp_path / "m.json"
    bm.bayesnet(WILDCAT).save(path)
    text = json.dumps(json.loads(path.read_text()), indent=0)
    before, _, after = text.partition('"decisions"')
    path.write_text(before + f'"decisions"{after}'.replace(old, new, 1))
    with pytest.raises(bm.FormatError):
        bm.load(path)
