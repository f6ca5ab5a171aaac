import itertools
import math
import random
import subprocess
import sys

import numpy as np
import pytest
import scenes

import bayesmagic as bm
from bayesmagic.render import layout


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


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", "")


def along(curve):
    """Points on a chain of cubic Bézier curves, as a (points, 2) array."""
    t = np.linspace(0, 1, 9)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ curve[i : i + 4] for i in range(0, len(curve) - 1, 3)])


def crossings(found):
    """How many pairs of arcs with no box in common swap sides on their way down."""
    points = {arc: along(curve) for arc, curve in found.curves.items()}
    count = 0
    for (one, p), (other, q) in itertools.combinations(points.items(), 2):
        ys = np.arange(max(p[0, 1], q[0, 1]), min(p[-1, 1], q[-1, 1]), 4)
        apart = np.interp(ys, p[:, 1], p[:, 0]) - np.interp(ys, q[:, 1], q[:, 0])
        count += set(one).isdisjoint(other) and (apart > 0).any() and (apart < 0).any()
    return count


@pytest.mark.parametrize("seed", range(12))
def test_with_no_graphviz_no_arc_passes_behind_a_box(no_graphviz, seed):
    sizes, arcs = random_graph(seed, 5 + 5 * seed)
    found = check(sizes, arcs)
    points = np.vstack([along(curve) for curve in found.curves.values()])
    for corner, size in zip(np.array(found.corners), sizes, strict=True):
        assert not ((points > corner + 1) & (points < corner + size - 1)).all(axis=1).any()


def test_with_no_graphviz_a_fan_is_folded_and_a_tree_has_no_crossings(no_graphviz):
    assert check(((170, 70),) * 16, tuple((0, leaf) for leaf in range(1, 16))).width <= 1000
    rng = random.Random(0)
    names = rng.sample(range(50), 50)
    tree = tuple((names[rng.randrange(v)], names[v]) for v in range(1, 50))
    assert crossings(check(((100, 50),) * 50, tree)) == 0


def test_with_no_graphviz_arcs_cross_under_twice_as_often_as_with_it(request):
    graphs = [random_graph(seed, 18) for seed in range(10)]
    theirs = sum(crossings(check(*graph)) for graph in graphs)
    request.getfixturevalue("no_graphviz")
    assert 0 < sum(crossings(check(*graph)) for graph in graphs) < 2 * theirs


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize(
    "failure",
    [
        raising(OSError(138, "emscripten does not support processes")),
        raising(PermissionError(13, "dot")),
        raising(subprocess.CalledProcessError(1, "dot")),
        raising(RuntimeError("no plugin for the layout")),
        raising(ValueError("syntax error")),
        lambda *arguments, **options: b"graph 1 2.5 3.5\nnode 0 1.2",
        lambda *arguments, **options: b"",
    ],
    ids=["no processes", "not executable", "crash", "no plugin", "refusal", "cut short", "silence"],
)
def test_each_failure_falls_through_to_the_next_layout(monkeypatch, failure):
    import graphviz
    import pygraphviz

    graph, draw = random_graph(1, 5), pygraphviz.AGraph.draw
    by_graphviz = check(*graph)

    def dot(engine, form, source, **options):
        return draw(pygraphviz.AGraph(string=source), format=form, prog=engine).decode()

    monkeypatch.setattr(pygraphviz.AGraph, "draw", failure)
    monkeypatch.setattr(graphviz, "pipe_string", dot)
    assert check(*graph) == by_graphviz
    monkeypatch.setattr(graphviz, "pipe_string", lambda *arguments, **options: failure().decode())
    assert check(*graph) != by_graphviz


def test_a_model_is_drawn_where_no_process_can_start(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setattr(subprocess, "Popen", raising(OSError(138, "emscripten does not support processes")))
    layout.lay_out.cache_clear()
    try:
        assert "<img" in bm.bayesnet(scenes.TEST)._repr_html_()
    finally:
        layout.lay_out.cache_clear()  # later tests expect Graphviz's layout


@pytest.mark.parametrize("causes", [25, 300, 1000])
def test_many_parents_are_set_in_a_block_and_not_in_one_row(causes):
    block = check(((150, 65),) * (causes + 1), tuple((cause, causes) for cause in range(causes)))
    assert block.width < 3 * block.height
