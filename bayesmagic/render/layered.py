"""Sugiyama's layered drawing of a graph, for where there is no Graphviz, as in a browser.

Each box is given its row. An arc gets a narrow dummy node in every row that it passes, so that all
links join neighbouring rows. Then each row is ordered to cross few links, and spaced to keep links short.
Nodes are numbered with the boxes first and the dummies after them.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import TypeAlias

PixelPoint: TypeAlias = tuple[float, float]
BoxSizes: TypeAlias = tuple[tuple[int, int], ...]  # each box's width and height, in pixels
BoxArcs: TypeAlias = tuple[tuple[int, int], ...]  # (parent, child)
ArcCurves: TypeAlias = dict[tuple[int, int], tuple[PixelPoint, ...]]  # each arc's cubic Bézier control points

# In pixels.
ARROW = 8  # an arc's curve stops this far short of its box, to leave room for the head
_GAP = 20  # between two boxes, and half as much beside a dummy
_LEAST_RANK_GAP, _MOST_RANK_GAP = 40, 110
_PORT_GAP = 14  # between the ends of arcs on one side of a box

_SWEEPS = 12  # down and up in turn
_DUMMY_WEIGHT = 3  # how much harder a dummy holds its place than a box, which straightens long arcs


def draw_in_layers(
    sizes: BoxSizes, arcs: BoxArcs, ranks: Sequence[int], room: float
) -> tuple[list[PixelPoint], ArcCurves]:
    """Each box's top left corner, and each arc's curve. Only a row that needs it is wider than `room`."""
    layers = _Layers(sizes, arcs, ranks)
    layers.reduce_crossings()
    xs = layers.centres(room)
    bands = layers.bands(xs)
    corners = [(xs[v] - w / 2, fmean(bands[layers.ranks[v]]) - h / 2) for v, (w, h) in enumerate(sizes)]
    starts = _ports({arc: path[:2] for arc, path in layers.paths.items()}, xs, sizes)
    ends = _ports({arc: path[:-3:-1] for arc, path in layers.paths.items()}, xs, sizes)
    curves = {}
    for (a, b), path in layers.paths.items():
        across = [starts[a, b], *(xs[dummy] for dummy in path[1:-1]), ends[a, b]]
        passed = [bands[layers.ranks[v]] for v in path]
        curves[a, b] = _curve(across, passed, corners[a][1] + sizes[a][1], corners[b][1] - ARROW)
    return corners, curves


class _Layers:
    def __init__(self, sizes: BoxSizes, arcs: BoxArcs, ranks: Sequence[int]) -> None:
        self.sizes = sizes
        row_of = {rank: row for row, rank in enumerate(sorted(set(ranks)))}
        self.ranks = [row_of[rank] for rank in ranks]
        self.paths: dict[tuple[int, int], list[int]] = {}  # the nodes along each arc
        self.above: dict[int, list[int]] = defaultdict(list)
        self.below: dict[int, list[int]] = defaultdict(list)
        for a, b in arcs:
            first = len(self.ranks)
            self.ranks += range(self.ranks[a] + 1, self.ranks[b])
            self.paths[a, b] = [a, *range(first, len(self.ranks)), b]
            for upper, lower in pairwise(self.paths[a, b]):
                self.below[upper].append(lower)
                self.above[lower].append(upper)
        self.rows: list[list[int]] = [[] for _ in row_of]
        self.places = [0] * len(self.ranks)  # within the row
        for v in self._depth_first():
            self.places[v] = len(self.rows[self.ranks[v]])
            self.rows[self.ranks[v]].append(v)

    def _depth_first(self) -> list[int]:
        """An order in which a tree has no crossings, and unconnected parts stay apart."""
        seen: dict[int, None] = {}
        waiting = list(reversed(range(len(self.sizes))))
        while waiting:
            if (v := waiting.pop()) not in seen:
                seen[v] = None
                waiting += reversed(self.below[v] + self.above[v])
        return list(seen)

    def reduce_crossings(self) -> None:
        """The barycentre heuristic: sort each row by its neighbours' mean place, and keep the best order."""
        fewest, best = self._crossings(), [row[:] for row in self.rows]
        for sweep in range(_SWEEPS):
            rows, before = (self.rows[::-1], self.below) if sweep % 2 else (self.rows, self.above)
            for row in rows:
                # A node with no neighbour there keeps its place.
                means = {v: fmean(self.places[u] for u in before[v]) for v in row if before[v]}
                moved = iter(sorted(means, key=means.__getitem__))
                row[:] = [next(moved) if v in means else v for v in row]
                self._number(row)
            for row in rows:
                self._swap_neighbours(row, on_ties=sweep % 4 > 1)
            if (crossings := self._crossings()) < fewest:
                fewest, best = crossings, [row[:] for row in self.rows]
        self.rows = best
        for row in best:
            self._number(row)

    def _number(self, row: list[int]) -> None:
        for place, v in enumerate(row):
            self.places[v] = place

    def _swap_neighbours(self, row: list[int], on_ties: bool) -> None:
        """Wherever that uncrosses links. Swapping on ties as well lets a sweep leave a local optimum."""
        for i in range(len(row) - 1):
            left, right = row[i : i + 2]
            now, swapped = self._crossed(left, right), self._crossed(right, left)
            if swapped < now or (on_ties and swapped == now > 0):
                row[i : i + 2] = right, left
                self.places[right], self.places[left] = i, i + 1

    def _crossed(self, left: int, right: int) -> int:
        """How many times the links of these two cross, if they stand in this order."""
        count = 0
        for side in (self.above, self.below):
            ends = sorted(self.places[u] for u in side[right])
            count += sum(bisect_left(ends, self.places[u]) for u in side[left])
        return count

    def _crossings(self) -> int:
        """From the left, each link crosses the earlier ones that end to the right of its own end."""
        count = 0
        for row in self.rows:
            ends: list[int] = []
            for v in row:
                for end in sorted(self.places[u] for u in self.below[v]):
                    count += len(ends) - bisect_right(ends, end)
                    insort(ends, end)
        return count

    def _is_box(self, v: int) -> bool:
        return v < len(self.sizes)

    def _width(self, v: int) -> float:
        """With its share of the gaps beside it."""
        return self.sizes[v][0] + _GAP if self._is_box(v) else _GAP / 2

    def centres(self, room: float) -> list[float]:
        """Each node's x. A row at a time moves as near to the mean of its neighbours as its order allows."""
        xs = [0.0] * len(self.ranks)
        room = max(room, *(sum(map(self._width, row)) for row in self.rows))
        for sweep in range(2 * _SWEEPS):
            for row in self.rows[::-1] if sweep % 2 else self.rows:
                widths = [self._width(v) for v in row]
                packed = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
                wanted, weights = [], []
                for v, x in zip(row, packed, strict=True):
                    linked = self.above[v] + self.below[v]
                    wanted.append(fmean(xs[u] for u in linked or [v]) - x)
                    weights.append((len(linked) or 0.01) * (1 if self._is_box(v) else _DUMMY_WEIGHT))
                furthest = room / 2 - sum(widths)
                for v, x, shift in zip(row, packed, _isotonic(wanted, weights), strict=True):
                    xs[v] = x + min(max(shift, -room / 2), furthest)
        return xs

    def bands(self, xs: Sequence[float]) -> list[tuple[float, float]]:
        """Each row's top and bottom. Rows stand further apart where links run far sideways."""
        bands, top = [], 0.0
        for row in self.rows:
            bottom = top + max(self.sizes[v][1] for v in row if self._is_box(v))
            bands.append((top, bottom))
            sideways = max((abs(xs[v] - xs[u]) for v in row for u in self.below[v]), default=0)
            top = bottom + min(max(sideways / 5, _LEAST_RANK_GAP), _MOST_RANK_GAP)
        return bands


def _isotonic(values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """The rising sequence nearest to `values` in weighted squares, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []  # mean, weight and length
    for mean, weight in zip(values, weights, strict=True):
        length = 1
        while pools and pools[-1][0] > mean:
            last_mean, last_weight, last_length = pools.pop()
            mean = (mean * weight + last_mean * last_weight) / (weight + last_weight)
            weight, length = weight + last_weight, length + last_length
        pools.append((mean, weight, length))
    return [mean for mean, _, length in pools for _ in range(length)]


def _ports(
    links: dict[tuple[int, int], list[int]], xs: Sequence[float], sizes: BoxSizes
) -> dict[tuple[int, int], float]:
    """The x at which each arc meets a box, given that box and the next node along: on the side it goes to."""
    meeting: dict[int, list[tuple[float, tuple[int, int]]]] = defaultdict(list)
    for arc, (box, other) in links.items():
        meeting[box].append((xs[other] - xs[box], arc))
    ports = {}
    for box, arcs in meeting.items():
        arcs.sort()
        reach = 0.35 * sizes[box][0]
        gap = min(_PORT_GAP, 2 * reach / len(arcs))
        last = reach - gap * (len(arcs) - 1)
        wanted = [min(max(aside / 3, -reach), reach) - gap * i for i, (aside, _) in enumerate(arcs)]
        for i, shift in enumerate(_isotonic(wanted, [1] * len(arcs))):
            ports[arcs[i][1]] = xs[box] + min(max(shift, -reach), last) + gap * i
    return ports


def _curve(
    xs: Sequence[float], bands: Sequence[tuple[float, float]], start: float, end: float
) -> tuple[PixelPoint, ...]:
    """Straight down within each row and sideways only between rows, so that it passes behind no box."""
    points = [(xs[0], start)]

    def down_to(y: float) -> None:
        x, now = points[-1]
        if y > now:
            points.extend([(x, now), (x, y), (x, y)])

    for (x0, x1), ((_, bottom), (top, _)) in zip(pairwise(xs), pairwise(bands), strict=True):
        down_to(bottom)
        top = min(top, end)
        middle = (bottom + top) / 2
        points.extend([(x0, middle), (x1, middle), (x1, top)])
    down_to(end)
    return tuple(points)
