"""Where a graph's boxes and arcs go. Graphviz sees only sizes and numbers, never a user's text.

Layouts are tried in order: pygraphviz's own copy of Graphviz, the `dot` program, and that of layered.py.
A graph that suits none of them is set in plain rows.
Boxes are numbered by their position in `sizes`, and a box's rank is its row, counted from the top.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from io import StringIO
from itertools import pairwise
from subprocess import SubprocessError

from bayesmagic.model.graph import children_of, reachable, topological_order
from bayesmagic.render.layered import ARROW, ArcCurves, BoxArcs, BoxSizes, PixelPoint, draw_in_layers

# In pixels.
_MARGIN = 6
_GAP = 16
_RANK_GAP = 32
_PAGE = 960  # about the width of a notebook's output
_WIDEST = 1000  # shrunk to a page, this still has text of over 11 pixels
_INCH = 72  # Graphviz's unit

# In boxes.
_MOST_SPACIOUS = 8
_MOST_NARROWED = 40  # a larger graph is panned, whatever its shape
_MOST_PARENTS = 24  # Graphviz would set more in one row or a staircase, pages wide

# Graphviz adds a node for each rank that an arc crosses, and slows sharply as they grow.
_MOST_POLISHED_NODES = 600  # past this, it is run with the `_FAST` attributes
_MOST_NODES = 6000
_MOST_RANKS = 400

# Attributes of the graph.
_SPACIOUS = "nodesep=0.5 ranksep=0.5"
_FAST = "nslimit=2 nslimit1=2 mclimit=0.2 splines=line ranksep=1.5"
# Pulls the rows under one another, where the shortest arcs would make a staircase.
_COMPRESS = f'ratio=compress size="{_PAGE / _INCH},10000"'


@dataclass(frozen=True)
class GraphLayout:
    width: float
    height: float
    corners: tuple[PixelPoint, ...]  # top left of each box
    curves: ArcCurves


@lru_cache(maxsize=32)
def lay_out(sizes: BoxSizes, arcs: BoxArcs) -> GraphLayout:
    """Parents above their children, no wider than a page where that can be done."""
    return _layered(sizes, arcs) or _in_rows(sizes, arcs)


def _layered(sizes: BoxSizes, arcs: BoxArcs) -> GraphLayout | None:
    """None if that would take minutes, or does not suit the graph."""
    if not arcs or max(map(len, _parents(len(sizes), arcs))) > _MOST_PARENTS:
        return None
    ranks = _ranks(sizes, arcs, math.inf)
    nodes = len(sizes) + _ranks_crossed(arcs, ranks)
    if nodes > _MOST_NODES or max(ranks) > _MOST_RANKS:
        return None
    return _with_graphviz(sizes, arcs, nodes) or _without_graphviz(sizes, arcs, ranks)


def _without_graphviz(sizes: BoxSizes, arcs: BoxArcs, ranks: list[int]) -> GraphLayout:
    def in_ranks(ranks: list[int]) -> GraphLayout:
        return _framed(sizes, arcs, *draw_in_layers(sizes, arcs, ranks, _PAGE))

    layout = in_ranks(ranks)
    return layout if len(sizes) > _MOST_NARROWED else _narrowed(sizes, arcs, layout, in_ranks)


def _with_graphviz(sizes: BoxSizes, arcs: BoxArcs, nodes: int) -> GraphLayout | None:
    """None if it is absent."""
    if nodes > _MOST_POLISHED_NODES:
        return _by_graphviz(sizes, arcs, _FAST)
    layout = _by_graphviz(sizes, arcs, _SPACIOUS if len(sizes) <= _MOST_SPACIOUS else "")
    if layout is None or layout.width <= _WIDEST:
        return layout
    if len(sizes) > _MOST_NARROWED:
        return _by_graphviz(sizes, arcs, _COMPRESS) or layout
    return _narrowed(sizes, arcs, layout, partial(_by_graphviz, sizes, arcs, _COMPRESS))


def _narrowed(
    sizes: BoxSizes, arcs: BoxArcs, layout: GraphLayout, in_ranks: Callable[[list[int]], GraphLayout | None]
) -> GraphLayout:
    """Keeps the layout's rows, and moves down only what overflows them, with less room at each attempt."""
    highest = _ranks_in(layout, sizes)
    for room in (1.1 * _PAGE, 0.93 * _PAGE, 0.77 * _PAGE, 0.6 * _PAGE):
        ranks = _ranks(sizes, arcs, room, highest)
        if layout.width <= _WIDEST or _ranks_crossed(arcs, ranks) > 2 * _MOST_POLISHED_NODES:
            break
        narrow = in_ranks(ranks)
        if narrow and narrow.width < 0.95 * layout.width:
            layout = narrow
    return layout


def _ranks_in(layout: GraphLayout, sizes: BoxSizes) -> list[int]:
    """Each box's rank, read from a finished layout: the boxes of a row share a middle."""
    middles = [top + height / 2 for (_, top), (_, height) in zip(layout.corners, sizes, strict=True)]
    ranks = [0] * len(sizes)
    for above, v in pairwise(sorted(range(len(sizes)), key=middles.__getitem__)):
        starts_a_row = middles[v] - middles[above] > _RANK_GAP
        ranks[v] = ranks[above] + 1 if starts_a_row else ranks[above]
    return ranks


def _ranks_crossed(arcs: BoxArcs, ranks: list[int]) -> int:
    return sum(ranks[child] - ranks[parent] for parent, child in arcs)


def _parents(count: int, arcs: BoxArcs) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in range(count)]
    for parent, child in arcs:
        parents[child].append(parent)
    return parents


def _ranks(sizes: BoxSizes, arcs: BoxArcs, room: float, highest: list[int] | None = None) -> list[int]:
    """A rank for each box, below its parents and not above `highest`, with no row wider than `room`."""
    parents = _parents(len(sizes), arcs)
    children = children_of(parents)
    order = topological_order(parents)
    ranks = [0] * len(sizes)
    used: dict[int, float] = defaultdict(float)  # of each row's width
    skip: dict[int, int] = {}  # from a full row to one that may have room

    def place(v: int, rank: int, step: int) -> None:
        """In the first row with room, from `rank` downwards (`step` is 1) or upwards (−1)."""
        start = rank
        if step > 0:
            rank = skip.get(rank, rank)
        while used[rank] and used[rank] + sizes[v][0] > room:
            rank += step
        if step > 0:
            skip[start] = rank
        ranks[v] = rank
        used[rank] += sizes[v][0] + _GAP

    # A root goes just above its first child, and not at the very top, which would make long arcs.
    roots = [v for v in order if not parents[v] and children[v]]
    floor = highest or [0] * len(sizes)
    for v in order:
        if parents[v] and children[v]:
            place(v, max(floor[v], *(ranks[parent] + 1 for parent in parents[v])), 1)
    for v in roots:
        place(v, min(max(ranks[child], floor[child], 1) for child in children[v]) - 1, -1)
    for v in order:
        if not children[v]:  # last, since nothing has to move with a leaf
            place(v, max([floor[v], *(ranks[parent] + 1 for parent in parents[v])]), 1)
    top = min(ranks, default=0)
    return [rank - top for rank in ranks]


def _run_pygraphviz(source: str) -> str:
    import pygraphviz

    with redirect_stderr(StringIO()):  # it warns that a thousand nodes may take long
        return str(pygraphviz.AGraph(string=source).draw(format="plain", prog="dot").decode())


def _run_dot_program(source: str) -> str:
    import graphviz

    return str(graphviz.pipe_string("dot", "plain", source, encoding="ascii", quiet=True))


# Each turns DOT into Graphviz's `plain` output.
_GRAPHVIZ_RUNNERS: tuple[Callable[[str], str], ...] = (_run_pygraphviz, _run_dot_program)
# It is not installed, the system starts no processes, it crashed, or its output is cut short.
_GRAPHVIZ_FAILURES = (ImportError, OSError, RuntimeError, SubprocessError, ValueError, LookupError)


def _by_graphviz(
    sizes: BoxSizes, arcs: BoxArcs, attributes: str, ranks: list[int] | None = None
) -> GraphLayout | None:
    """From the first copy of Graphviz that works, if any does."""
    source = _dot_source(sizes, arcs, attributes, ranks)
    for run in _GRAPHVIZ_RUNNERS:
        with suppress(*_GRAPHVIZ_FAILURES):
            corners, curves = _read_plain(run(source), sizes)
            # The fast layout's straight lines aim at centres, and so run behind the boxes beside their ends.
            return _framed(sizes, arcs, corners, {} if attributes == _FAST else curves)
    return None


def _dot_source(sizes: BoxSizes, arcs: BoxArcs, attributes: str, ranks: list[int] | None) -> str:
    lines = [
        f"digraph {{ graph [nodesep={_GAP / _INCH} ranksep={_RANK_GAP / _INCH} {attributes}]",
        f'node [shape=box fixedsize=true label=""] edge [arrowsize={ARROW / 10}]',
        *(f"{v} [width={w / _INCH} height={h / _INCH}]" for v, (w, h) in enumerate(sizes)),
        *(f"{a} -> {b} [minlen={ranks[b] - ranks[a] if ranks else 1}]" for a, b in arcs),
    ]
    if ranks:
        # Graphviz starts every unconnected part at the top, unless something holds it down.
        lines.append("top [width=0.01 height=0.01]")
        neighbours = _parents(len(sizes), arcs + tuple((b, a) for a, b in arcs))
        held: set[int] = set()
        for v in sorted(range(len(sizes)), key=ranks.__getitem__):
            if v not in held:
                held |= reachable(neighbours, [v])
                lines.append(f"top -> {v} [minlen={ranks[v] + 1}]")
    return "\n".join([*lines, "}"])


def _read_plain(plain: str, sizes: BoxSizes) -> tuple[list[PixelPoint], ArcCurves]:
    """Its lines are `node NAME X Y …` and `edge TAIL HEAD COUNT X₁ Y₁ …`, in inches, with y going up."""

    def point(x: str, y: str) -> PixelPoint:
        return _INCH * float(x), -_INCH * float(y)

    centres: dict[int, PixelPoint] = {}
    curves: ArcCurves = {}
    for kind, *words in map(str.split, plain.replace("\\\n", "").splitlines()):
        if kind == "node" and words[0] != "top":
            centres[int(words[0])] = point(words[1], words[2])
        elif kind == "edge" and words[0] != "top":
            tail, head, count = map(int, words[:3])
            curves[tail, head] = tuple(point(words[3 + 2 * i], words[4 + 2 * i]) for i in range(count))
    corners = [(centres[v][0] - w / 2, centres[v][1] - h / 2) for v, (w, h) in enumerate(sizes)]
    return corners, curves


def _in_rows(sizes: BoxSizes, arcs: BoxArcs) -> GraphLayout:
    """Centred rows, in linear time. Each row is sorted once, by where its boxes' parents are."""
    area = sum((width + _GAP) * (height + _RANK_GAP) for width, height in sizes)
    parents = _parents(len(sizes), arcs)
    rows: dict[int, list[int]] = defaultdict(list)
    for v, rank in enumerate(_ranks(sizes, arcs, room=max(_PAGE, 1.5 * math.sqrt(area)))):
        rows[rank].append(v)
    corners: list[PixelPoint] = [(0, 0)] * len(sizes)
    y = 0.0
    for _, row in sorted(rows.items()):
        row.sort(key=lambda v: sum(corners[p][0] for p in parents[v]) / max(len(parents[v]), 1))
        x = -sum(sizes[v][0] + _GAP for v in row) / 2
        for v in row:
            corners[v] = (x, y)
            x += sizes[v][0] + _GAP
        y += max(sizes[v][1] for v in row) + (_RANK_GAP * 1.5 if arcs else _GAP)
    return _framed(sizes, arcs, corners, {})


def _framed(sizes: BoxSizes, arcs: BoxArcs, corners: list[PixelPoint], curves: ArcCurves) -> GraphLayout:
    """Moved to start at the margin, with a plain curve for each arc that has none."""
    for a, b in arcs:
        if (a, b) not in curves:
            x0, y0 = corners[a][0] + sizes[a][0] / 2, corners[a][1] + sizes[a][1]
            x1, y1 = corners[b][0] + sizes[b][0] / 2, corners[b][1] - ARROW
            bend = 0.8 * min(y1 - y0, 120)
            curves[a, b] = ((x0, y0), (x0, y0 + bend), (x1, y1 - bend), (x1, y1))
    far = [(x + w, y + h) for (x, y), (w, h) in zip(corners, sizes, strict=True)]
    points = [*corners, *far, *(point for curve in curves.values() for point in curve)] or [(0, 0)]
    xs, ys = zip(*points, strict=True)
    left, top = min(xs) - _MARGIN, min(ys) - _MARGIN
    return GraphLayout(
        round(max(xs) + _MARGIN - left),
        round(max(ys) + _MARGIN - top),
        tuple((round(x - left), round(y - top)) for x, y in corners),
        {arc: tuple((x - left, y - top) for x, y in curve) for arc, curve in curves.items()},
    )
