"""Where a graph's boxes and arcs go. Graphviz sees only sizes and numbers, never a user's text."""

from __future__ import annotations

from collections import defaultdict
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from typing import TypeAlias

from bayesmagic.model.graph import children_of, reachable, topological_order

Point: TypeAlias = tuple[float, float]
Sizes: TypeAlias = tuple[tuple[int, int], ...]  # each box's width and height, in pixels
Arcs: TypeAlias = tuple[tuple[int, int], ...]

ARROW = 8  # an arc's curve stops this far short of its box, to leave room for the head
_MARGIN = 6
_GAP = 16
_RANK_GAP = 32
_PAGE = 960  # about the width of a notebook's output
_WIDEST = 1000  # shrunk to a page, this still has text of over 11 pixels
_MOST_NARROWED = 40  # boxes; a larger graph is panned, whatever its shape
# Graphviz adds a node for each rank that an arc crosses, and slows sharply as they grow.
_MOST_POLISHED = 600
_MOST_CROSSED = 6000
_MOST_RANKS = 400
_MOST_AIRY = 8
_AIRY = "nodesep=0.5 ranksep=0.5"
_HURRY = "nslimit=2 nslimit1=2 mclimit=0.2 splines=line ranksep=1.5"
# Pulls the rows under one another, where the shortest arcs would make a staircase.
_COMPRESS = f'ratio=compress size="{_PAGE / 72},10000"'


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    corners: tuple[Point, ...]  # top left of each box
    curves: dict[tuple[int, int], tuple[Point, ...]]  # each arc's cubic Bézier control points


@lru_cache(maxsize=32)
def lay_out(sizes: Sizes, arcs: Arcs) -> Layout:
    """Parents above their children, no wider than a page where that can be done."""
    ranks = _ranks(sizes, arcs, float("inf"))
    crossed = len(sizes) + sum(ranks[b] - ranks[a] for a, b in arcs)
    layout = None
    if arcs and crossed <= _MOST_CROSSED and max(ranks) <= _MOST_RANKS:
        effort = _HURRY if crossed > _MOST_POLISHED else _AIRY if len(sizes) <= _MOST_AIRY else ""
        layout = _by_graphviz(sizes, arcs, None, effort)
    if layout is None:
        area = sum((w + _GAP) * (h + _RANK_GAP) for w, h in sizes)
        return _in_rows(sizes, arcs, _ranks(sizes, arcs, max(_PAGE, 1.5 * area**0.5)))
    if layout.width <= _WIDEST or crossed > _MOST_POLISHED:
        return layout
    if len(sizes) > _MOST_NARROWED:
        return _by_graphviz(sizes, arcs, None, _COMPRESS) or layout

    # Keep Graphviz's rows, and move down only what overflows them.
    middles = [y + height / 2 for (_, y), (_, height) in zip(layout.corners, sizes, strict=True)]
    highest, last = [0] * len(sizes), None
    for v in sorted(range(len(sizes)), key=middles.__getitem__):
        highest[v] = 0 if last is None else highest[last] + (middles[v] - middles[last] > _RANK_GAP)
        last = v
    for room in (1.1 * _PAGE, 0.93 * _PAGE, 0.77 * _PAGE, 0.6 * _PAGE):
        ranks = _ranks(sizes, arcs, room, highest)
        if layout.width <= _WIDEST or sum(ranks[b] - ranks[a] for a, b in arcs) > 2 * _MOST_POLISHED:
            break
        narrow = _by_graphviz(sizes, arcs, ranks, _COMPRESS)
        if narrow and narrow.width < 0.95 * layout.width:
            layout = narrow
    return layout


def _parents(count: int, arcs: Arcs) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in range(count)]
    for parent, child in arcs:
        parents[child].append(parent)
    return parents


def _ranks(sizes: Sizes, arcs: Arcs, room: float, highest: list[int] | None = None) -> list[int]:
    """A row for each box, below its parents, with no row's boxes wider than `room` in all."""
    parents = _parents(len(sizes), arcs)
    children = children_of(parents)
    order = topological_order(parents)
    ranks = [0] * len(sizes)
    used: dict[int, float] = defaultdict(float)
    skip: dict[int, int] = {}  # from a full row to one that may have room

    def place(v: int, rank: int, step: int) -> None:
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


def _by_graphviz(sizes: Sizes, arcs: Arcs, ranks: list[int] | None, effort: str) -> Layout | None:
    lines = [
        f"digraph {{ graph [nodesep={_GAP / 72} ranksep={_RANK_GAP / 72} {effort}]",
        f'node [shape=box fixedsize=true label=""] edge [arrowsize={ARROW / 10}]',
        *(f"{v} [width={w / 72} height={h / 72}]" for v, (w, h) in enumerate(sizes)),
        *(f"{a} -> {b} [minlen={ranks[b] - ranks[a] if ranks else 1}]" for a, b in arcs),
    ]
    if ranks:
        # Graphviz starts every unconnected part at the top, unless something holds it down.
        lines.append("top [width=0.01 height=0.01]")
        links = _parents(len(sizes), arcs + tuple((b, a) for a, b in arcs))
        seen: set[int] = set()
        for v in sorted(range(len(sizes)), key=ranks.__getitem__):
            if v not in seen:
                seen |= reachable(links, [v])
                lines.append(f"top -> {v} [minlen={ranks[v] + 1}]")
    plain = _run_dot("\n".join([*lines, "}"]))
    if plain is None:
        return None

    corners: dict[int, Point] = {}
    curves = {}
    for kind, *words in map(str.split, plain.replace("\\\n", "").splitlines()):
        if kind == "node" and words[0] != "top":
            width, height = sizes[int(words[0])]
            corners[int(words[0])] = (72 * float(words[1]) - width / 2, -72 * float(words[2]) - height / 2)
        elif kind == "edge" and words[0] != "top":
            flat = [72 * float(word) for word in words[3 : 3 + 2 * int(words[2])]]
            curve = tuple((x, -y) for x, y in zip(flat[::2], flat[1::2], strict=True))
            curves[int(words[0]), int(words[1])] = curve
    if effort == _HURRY:
        # Its straight lines aim at centres, and so run behind the boxes beside their ends.
        curves = {}
    return _framed(sizes, arcs, [corners[v] for v in range(len(sizes))], curves)


def _run_dot(source: str) -> str | None:
    """Graphviz's `plain` output: from pygraphviz's own copy, else the `dot` program, else None."""
    try:
        import pygraphviz

        with redirect_stderr(StringIO()):  # it warns that a thousand nodes may take long
            return str(pygraphviz.AGraph(string=source).draw(format="plain", prog="dot").decode())
    except (ImportError, OSError, ValueError):
        import graphviz

        try:
            return str(graphviz.pipe_string("dot", "plain", source, encoding="ascii", quiet=True))
        except (graphviz.ExecutableNotFound, graphviz.CalledProcessError):
            return None


def _in_rows(sizes: Sizes, arcs: Arcs, ranks: list[int]) -> Layout:
    """Centred rows and straight arcs, in linear time: for when Graphviz is absent or would take minutes."""
    parents = _parents(len(sizes), arcs)
    rows: dict[int, list[int]] = defaultdict(list)
    for v, rank in enumerate(ranks):
        rows[rank].append(v)
    corners: list[Point] = [(0, 0)] * len(sizes)
    y = 0.0
    for _, row in sorted(rows.items()):
        row.sort(key=lambda v: sum(corners[p][0] for p in parents[v]) / max(len(parents[v]), 1))
        x = -sum(sizes[v][0] + _GAP for v in row) / 2
        for v in row:
            corners[v] = (x, y)
            x += sizes[v][0] + _GAP
        y += max(sizes[v][1] for v in row) + (_RANK_GAP * 1.5 if arcs else _GAP)
    return _framed(sizes, arcs, corners, {})


def _framed(
    sizes: Sizes, arcs: Arcs, corners: list[Point], curves: dict[tuple[int, int], tuple[Point, ...]]
) -> Layout:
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
    return Layout(
        round(max(xs) + _MARGIN - left),
        round(max(ys) + _MARGIN - top),
        tuple((round(x - left), round(y - top)) for x, y in corners),
        {arc: tuple((x - left, y - top) for x, y in curve) for arc, curve in curves.items()},
    )
