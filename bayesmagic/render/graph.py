"""A network as SVG, with a bar for each state, and as DOT."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.beliefs import ByVariable
from bayesmagic.render.boxes import BLUE, INK, Box, tag_of, xml
from bayesmagic.render.layout import ARROW, Point, lay_out

MOST_WHOLE = 40  # variables; a larger network opens on a part of itself
NEIGHBOURS = 12
_ROOMY = 10  # variables; more get shorter bars


def neighbourhood(network: BayesianNetwork, around: Iterable[int], most: int = NEIGHBOURS) -> tuple[int, ...]:
    """These variables and the nearest others, parents before children, up to `most` in all."""
    found = dict.fromkeys(around)
    waiting = list(found)
    for v in waiting:
        parents, children = network.parents[v], network.children[v]
        for other in (*parents, *children):
            if len(found) >= most:
                return tuple(sorted(found))
            if other not in found:
                found[other] = None
                waiting.append(other)
    return tuple(sorted(found))


def hub(network: BayesianNetwork) -> int:
    """The variable to look at first: the class, or the best connected one whose neighbours all fit."""
    if network.target is not None:
        return network.target
    arcs = [
        len(parents) + len(children)
        for parents, children in zip(network.parents, network.children, strict=True)
    ]
    return max(range(len(arcs)), key=lambda v: arcs[v] * (arcs[v] <= NEIGHBOURS // 2))


def opening(network: BayesianNetwork, around: Iterable[int] = ()) -> tuple[int, ...] | None:
    """A part that is small enough to read, around these variables; None if the whole network is."""
    if len(network.variables) <= MOST_WHOLE:
        return None
    centres = list(dict.fromkeys(around))[:MOST_WHOLE] or [hub(network)]
    if not network.arcs:
        centres = list(dict.fromkeys([*centres, *range(NEIGHBOURS)]))
    return neighbourhood(network, centres, max(NEIGHBOURS, len(centres)))


def boxes_of(network: BayesianNetwork, only: Sequence[int] | None, bars: bool) -> dict[int, Box]:
    drawn = range(len(network.variables)) if only is None else only
    return {v: Box.around(network.variables[v], bars, tight=len(drawn) > _ROOMY) for v in drawn}


def graph_svg(
    network: BayesianNetwork,
    beliefs: ByVariable | None = None,
    priors: ByVariable | None = None,
    evidence: Evidence | None = None,
    path: Sequence[int] = (),
    undirected: Iterable[tuple[int, int]] = (),
    only: Sequence[int] | None = None,
) -> str:
    """The graph on an opaque background: names alone or, with `beliefs`, bars.

    `priors` are ticks on the bars, `path` is highlighted, `undirected` arcs are dashed, and `only`
    picks the variables to draw.
    """
    boxes = boxes_of(network, only, bars=beliefs is not None)
    return draw(network, boxes, beliefs, priors, evidence or Evidence(), path, undirected)


def draw(
    network: BayesianNetwork,
    boxes: dict[int, Box],
    beliefs: ByVariable | None,
    priors: ByVariable | None,
    evidence: Evidence,
    path: Sequence[int] = (),
    undirected: Iterable[tuple[int, int]] = (),
) -> str:
    place = {v: i for i, v in enumerate(boxes)}
    arcs = [(parent, v) for v in boxes for parent in network.parents[v] if parent in place]
    layout = lay_out(
        tuple((box.width, box.height) for box in boxes.values()), tuple((place[a], place[b]) for a, b in arcs)
    )
    walked = {frozenset(step) for step in pairwise(path)}
    dashed, on_path = set(undirected), set(path)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{layout.width}" height="{layout.height}"'
        f' viewBox="0 0 {layout.width} {layout.height}" fill="{INK}" font-size="12"'
        ' font-family="Arial, Helvetica, Liberation Sans, sans-serif">',
        f'<rect class="bm-w-paper" width="{layout.width}" height="{layout.height}" rx="6" fill="#fff"/>',
    ]
    for a, b in arcs:
        curve = layout.curves[place[a], place[b]]
        parts.append(_arc(a, b, curve, frozenset((a, b)) in walked, b in evidence.do, (a, b) in dashed))
    # In reading order, which is then the order for the keyboard too.
    for v in sorted(boxes, key=lambda v: _reading_order(layout.corners[place[v]], boxes[v])):
        box, (x, y) = boxes[v], layout.corners[place[v]]
        rows = []
        if box.labels and box.variable.discrete:
            belief, prior = (None if given is None else given[v] for given in (beliefs, priors))
            rows = box.rows(belief, prior, evidence.do.get(v, evidence.observed.get(v)))
        parts.append(
            f'<g class="bm-w-node" data-v="{v}" transform="translate({x} {y})">'
            f"<title>{xml(box.variable.name)}</title>"
            f"{box.svg(rows, tag_of(v, evidence), evidence.leaf_values.get(v), v in on_path)}</g>"
        )
    return "\n".join([*parts, "</svg>"])


def _reading_order(corner: Point, box: Box) -> tuple[float, float]:
    return (corner[1] + box.height / 2 + 2) // 20, corner[0]


def _arc(parent: int, child: int, curve: Sequence[Point], walked: bool, cut: bool, dashed: bool) -> str:
    colour = BLUE if walked else "#d5d9df" if cut else "#8a94a3"
    dashes = ' stroke-dasharray="2 4"' if cut else ' stroke-dasharray="6 4"' if dashed else ""
    x, y = curve[-1]
    x0, y0 = next((point for point in reversed(curve) if math.dist(point, (x, y)) > 0.5), (x, y - 1))
    reach = ARROW / math.dist((x0, y0), (x, y))
    dx, dy = (x - x0) * reach, (y - y0) * reach
    head = [(x + dx, y + dy), (x - 0.45 * dy, y + 0.45 * dx), (x + 0.45 * dy, y - 0.45 * dx)]
    return (
        f'<g class="bm-w-arc" data-from="{parent}" data-to="{child}">'
        f'<path d="M{_points(curve[:1])}C{_points(curve[1:])}" fill="none" stroke="{colour}"'
        f' stroke-width="{2.5 if walked else 1.3}"{dashes}/>'
        f'<polygon points="{_points(head)}" fill="{colour}"/></g>'
    )


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def undirected_arcs(network: BayesianNetwork) -> tuple[tuple[int, int], ...]:
    """Learned arcs whose direction the data cannot tell."""
    history = network.learned and network.learned.history
    return tuple(history.search.undirected) if history and history.search else ()


def graph_dot(network: BayesianNetwork) -> str:
    """The names and arcs, for Graphviz and the programs that read its language."""
    ids = [
        '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
        for name in network.names
    ]
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    for name, node in zip(network.names, ids, strict=True):
        # Graphviz reads `&lt;` in a label as `<`.
        lines.append(f"  {node} [label={node.replace('&', '&amp;')}];" if "&" in name else f"  {node};")
    lines += [f"  {ids[parent]} -> {ids[child]};" for parent, child in network.arcs]
    return "\n".join([*lines, "}", ""])
