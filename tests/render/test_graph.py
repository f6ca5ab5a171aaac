import math
import random
from xml.etree import ElementTree

import scenes

import bayesmagic as bm
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.render.graph import boxes_svg, graph_dot, graph_svg, node_boxes, part_to_draw
from bayesmagic.render.svg import elided_apart, text_width


def with_bars(network, evidence):
    boxes = node_boxes(network, None, bars=True)
    return boxes_svg(network, boxes, Engine(network).marginals(evidence), evidence=evidence)


def test_a_chain_of_ten_thousand():
    variables = tuple(Variable(f"V{i}", ("yes", "no")) for i in range(10_000))
    chain = BayesianNetwork(variables=variables, parents=((), *((i,) for i in range(9999))))
    assert part_to_draw(chain, [5000]) == tuple(range(4994, 5006))
    assert graph_svg(chain).count("<polygon") == 9999


def test_names_stay_text_in_svg_and_dot():
    import pygraphviz

    network = bm.bayesnet(
        scenes.ODD + '"a\\\\" -> "b\x01\\" -> c"\nP("a\\\\") = 0.5\nP("b\x01\\" -> c" | "a\\\\"):\n  *: 0.5'
    ).core
    svg = ElementTree.fromstring(with_bars(network, Evidence()))
    assert {scenes.ODD_NAME, *scenes.ODD_STATES, "a\\", 'b " -> c'} <= set(svg.itertext())

    network = BayesianNetwork(variables=network.variables[:3], parents=((), (0,), (1,)))
    drawn = pygraphviz.AGraph(string=graph_dot(network)).draw(format="svg", prog="dot")
    assert [t.text for t in ElementTree.fromstring(drawn).findall(".//{*}text")] == list(network.names)


def test_seeing_and_doing_are_labelled():
    lawn, evidence = bm.bayesnet(scenes.LAWN).core, Evidence({2: 0}, do={1: 0})
    svg = ElementTree.fromstring(with_bars(lawn, evidence))
    texts = {int(g.get("data-v")): list(g.itertext()) for g in svg if g.get("data-v")}
    assert ("do" in texts[1], "observed" in texts[2], "0.9900" in texts[3]) == (True, True, True)
    assert [
        (g.get("data-from"), g.get("data-to")) for g in svg if len(g) and g[0].get("stroke-dasharray")
    ] == [("0", "1")]


def test_a_noisy_or_of_300_causes_is_drawn_in_part_and_whole(tmp_path):
    model = bm.bayesnet(scenes.noisy_or(300))
    assert {"Effect", "Alarm"} < {model.variables[v] for v in part_to_draw(model.core)}
    model.save(tmp_path / "faults.svg")
    svg = ElementTree.parse(tmp_path / "faults.svg").getroot()
    no = 0.98 * math.prod(1 - 0.01 * strength for strength in scenes.strengths(300))
    assert f"{no:.4f}" in svg.find("*[@data-v='300']").itertext()
    assert len(svg.findall("*[@data-to='300']")) == 300


def test_texts_that_differ_are_never_cut_alike():
    rng = random.Random(0)
    for _ in range(200):
        words = [rng.choices(["long", "longer", "x" * 30, "a"], k=2) for _ in range(rng.randrange(1, 9))]
        texts = list({rng.choice([" ", ""]).join(map(rng.choice, words)): None for _ in range(7)})
        labels = elided_apart(texts, 120)
        assert len(set(labels)) == len(texts)
        assert max(map(text_width, labels)) <= 120
