import itertools
import math
import random
import sys
from xml.etree import ElementTree

import pytest
import scenes

import bayesmagic as bm
from bayesmagic.inference import query
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.render import layout
from bayesmagic.render.graph import graph_dot, graph_svg, opening


def random_graph(seed, count):
    rng = random.Random(seed)
    sizes = tuple((rng.randrange(60, 240), rng.randrange(32, 150)) for _ in range(count))
    return sizes, tuple((a, b) for b in range(count) for a in range(b) if rng.random() < 2.5 / count)


def check(sizes, arcs):
    found = layout.lay_out.__wrapped__(sizes, arcs)
    boxes = [(x, y, x + w, y + h) for (x, y), (w, h) in zip(found.corners, sizes, strict=True)]
    assert all(
        x >= 0 and y >= 0 and right <= found.width and low <= found.height for x, y, right, low in boxes
    )
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]

    def away(point, box):
        return math.hypot(*(max(box[i] - point[i], point[i] - box[i + 2], 0) for i in (0, 1)))

    for a, b in arcs:
        assert boxes[a][3] < boxes[b][1]
        assert away(found.curves[a, b][0], boxes[a]) < 3
        assert away(found.curves[a, b][-1], boxes[b]) < layout.ARROW + 3
    return found


@pytest.mark.parametrize("seed", range(12))
def test_boxes_never_overlap_and_arcs_run_down_between_them(seed):
    check(*random_graph(seed, 1 + 5 * seed))


def test_a_hurried_layout_keeps_the_same_promises():
    check(*random_graph(0, 300))


@pytest.mark.parametrize("leaves", [6, 15])
def test_a_wide_fan_is_folded_to_the_page(leaves):
    arcs = tuple((0, leaf + 1) for leaf in range(leaves))
    assert check(((170, 70),) * (leaves + 1), arcs).width <= 1000


def test_without_pygraphviz_the_dot_program_is_asked(monkeypatch):
    import graphviz
    import pygraphviz

    asked = []

    def dot(engine, form, source, **options):
        asked.append(engine)
        return pygraphviz.AGraph(string=source).draw(format=form, prog=engine).decode()

    graph = random_graph(1, 5)
    usual = check(*graph)
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setattr(graphviz, "pipe_string", dot)
    assert (check(*graph), asked) == (usual, ["dot"])


@pytest.mark.parametrize("seed", range(4))
def test_with_no_graphviz_at_all_there_is_still_a_picture(monkeypatch, seed):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", "")
    check(*random_graph(seed, 30))


def test_a_chain_of_ten_thousand():
    variables = tuple(Variable(f"V{i}", ("yes", "no")) for i in range(10_000))
    chain = BayesianNetwork(variables=variables, parents=((), *((i,) for i in range(9999))))
    assert opening(chain, [5000]) == tuple(range(4994, 5006))
    assert graph_svg(chain).count("<polygon") == 9999


def test_names_stay_text_in_svg_and_dot():
    import pygraphviz

    network = bm.bayesnet(
        scenes.ODD + '"a\\\\" -> "b\x01\\" -> c"\nP("a\\\\") = 0.5\nP("b\x01\\" -> c" | "a\\\\"):\n  *: 0.5'
    ).core
    svg = ElementTree.fromstring(graph_svg(network, query.marginals(network)))
    assert {scenes.ODD_NAME, *scenes.ODD_STATES, "a\\", 'b " -> c'} <= set(svg.itertext())

    network = BayesianNetwork(variables=network.variables[:3], parents=((), (0,), (1,)))
    drawn = pygraphviz.AGraph(string=graph_dot(network)).draw(format="svg", prog="dot")
    assert [t.text for t in ElementTree.fromstring(drawn).findall(".//{*}text")] == list(network.names)


def test_seeing_and_doing_are_labelled():
    lawn, evidence = bm.bayesnet(scenes.LAWN).core, Evidence({2: 0}, do={1: 0})
    svg = ElementTree.fromstring(graph_svg(lawn, query.marginals(lawn, evidence), None, evidence))
    texts = {int(g.get("data-v")): list(g.itertext()) for g in svg if g.get("data-v")}
    assert ("do" in texts[1], "observed" in texts[2], "0.9900" in texts[3]) == (True, True, True)
    assert [
        (g.get("data-from"), g.get("data-to")) for g in svg if len(g) and g[0].get("stroke-dasharray")
    ] == [("0", "1")]
