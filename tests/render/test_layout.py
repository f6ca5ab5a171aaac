import itertools
import math
import random
import subprocess
import sys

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


@pytest.mark.parametrize("seed", range(4))
def test_with_no_graphviz_at_all_there_is_still_a_picture(monkeypatch, seed):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", "")
    check(*random_graph(seed, 30))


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
