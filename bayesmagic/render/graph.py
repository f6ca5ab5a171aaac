"""A network as SVG, with a bar for each state, and as DOT."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Protocol

from bayesmagic.common.arrays import Floats
from bayesmagic.model.diagram import with_utility_nodes
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import SearchTrace
from bayesmagic.model.variables import Variable
from bayesmagic.render.boxes import NodeBox, box_titles, evidence_tag, fixed_state
from bayesmagic.render.diamonds import Diamond, extended_to_diamond
from bayesmagic.render.layered import ARROW, PixelPoint
from bayesmagic.render.layout import lay_out
from bayesmagic.render.svg import BLUE, GREY, svg_start, xml_text

MOST_WHOLE = 40  # variables; of a larger network, only a part is drawn at first
NEIGHBOURS = 12  # variables in such a part
_MOST_WITH_LONG_BARS = 10  # variables
_DOT_SHAPES = {"decision": "box", "utility": "diamond"}


class PosteriorLookup(Protocol):
    """A distribution for each discrete variable that is drawn, unless the data does not settle it."""

    def get(self, variable: int, /) -> Floats | None: ...


def degree(network: BayesianNetwork, v: int) -> int:
    return len(network.parents[v]) + len(network.children[v])


def neighbourhood(network: BayesianNetwork, around: Iterable[int], most: int = NEIGHBOURS) -> tuple[int, ...]:
    """These variables and the nearest others, up to `most` in all: breadth first, parents before children."""
    reached = dict.fromkeys(around)
    queue = list(reached)
    for v in queue:
        parents, first = network.parents[v], most // 2  # hundreds of parents must not crowd out the children
        for other in (*parents[:first], *network.children[v], *parents[first:]):
            if len(reached) >= most:
                return tuple(sorted(reached))
            if other not in reached:
                reached[other] = None
                queue.append(other)
    return tuple(sorted(reached))


def central_variable(network: BayesianNetwork) -> int:
    """The variable on which the drawing of a large network is centred at first.

    That is the class, a decision, a variable with very many parents, or else the one of highest degree whose
    neighbours all fit.
    """
    if network.target is not None:
        return network.target
    roles = [variable.role for variable in network.variables]
    if network.decisions or "decision" in roles:
        return network.decisions[0] if network.decisions else roles.index("decision")
    in_degrees = [len(parents) for parents in network.parents]
    if max(in_degrees) >= NEIGHBOURS:
        return in_degrees.index(max(in_degrees))
    degrees = [degree(network, v) for v in range(len(network.variables))]
    scores = [count if count <= NEIGHBOURS // 2 else 0 for count in degrees]
    return scores.index(max(scores))


def part_to_draw(network: BayesianNetwork, around: Iterable[int] = ()) -> tuple[int, ...] | None:
    """A part that is small enough to read, around these variables; None if the whole network is."""
    if len(network.variables) <= MOST_WHOLE:
        return None
    centres = list(dict.fromkeys(around))[:MOST_WHOLE] or [central_variable(network)]
    if not network.arcs:
        centres = list(dict.fromkeys([*centres, *range(NEIGHBOURS)]))
    return neighbourhood(network, centres, max(NEIGHBOURS, len(centres)))


def node_boxes(network: BayesianNetwork, only: Sequence[int] | None, bars: bool) -> dict[int, NodeBox]:
    """A box for each of these variables, or for all."""
    drawn = range(len(network.variables)) if only is None else only
    titles = dict(zip(drawn, box_titles([network.variables[v] for v in drawn]), strict=True))
    short = len(drawn) > _MOST_WITH_LONG_BARS

    def box(variable: Variable, title: str) -> NodeBox:
        if variable.role == "utility":
            return Diamond.around(variable, title)
        return NodeBox.with_bars(variable, title, short) if bars else NodeBox.name_only(variable, title)

    return {v: box(network.variables[v], titles[v]) for v in drawn}


def graph_svg(
    network: BayesianNetwork,
    evidence: Evidence | None = None,
    path: Sequence[int] = (),
    only: Sequence[int] | None = None,
) -> str:
    """The graph with names alone, of `only` these variables or of all."""
    return boxes_svg(network, node_boxes(network, only, bars=False), evidence=evidence, path=path)


def boxes_svg(
    network: BayesianNetwork,
    boxes: Mapping[int, NodeBox],
    posteriors: PosteriorLookup | None = None,
    priors: PosteriorLookup | None = None,
    evidence: Evidence | None = None,
    path: Sequence[int] = (),
    undirected: Iterable[tuple[int, int]] = (),
    marked: Collection[int] = (),
) -> str:
    """These boxes and the arcs between them. The live view has them drawn with no bars, and fills them.

    `priors` are ticks on the bars, and `undirected` arcs are dashed. `path` is highlighted, and so are the
    `marked` variables, with every arc between two of them.
    """
    evidence = evidence or Evidence()
    place = {v: i for i, v in enumerate(boxes)}
    arcs = [(parent, v) for v in boxes for parent in network.parents[v] if parent in place]
    layout = lay_out(
        tuple((box.width, box.height) for box in boxes.values()), tuple((place[a], place[b]) for a, b in arcs)
    )
    parts = svg_start(layout.width, layout.height)

    marked = set(marked)
    path_steps, dashed = {frozenset(step) for step in pairwise(path)}, set(undirected)
    curves = {(a, b): layout.curves[place[a], place[b]] for a, b in arcs}
    for a, b in arcs:
        curve = extended_to_diamond(curves[a, b], boxes[b], layout.corners[place[b]])
        on_path = frozenset((a, b)) in path_steps or marked.issuperset((a, b))
        parts.append(arc_svg(a, b, curve, on_path, cut=b in evidence.do, dashed=(a, b) in dashed))
    if network.search and network.search.resamples:
        parts += _support_labels(network.search, curves)

    # In reading order, which is then the order for the keyboard too.
    path_nodes = marked.union(path)
    for v in sorted(boxes, key=lambda v: _reading_order(layout.corners[place[v]], boxes[v])):
        box, (x, y) = boxes[v], layout.corners[place[v]]
        bars, posterior = [], None
        if box.has_bars:
            posterior = None if posteriors is None else posteriors.get(v)
            prior = None if priors is None else priors.get(v)
            bars = box.bars(posterior, prior, fixed_state(v, evidence))
        classes = "bm-w-node bm-w-marked" if v in marked else "bm-w-node"
        note = box.note(evidence.leaf_values.get(v), posterior)
        parts.append(
            f'<g class="{classes}" data-v="{v}" transform="translate({x} {y})">'
            f"<title>{xml_text(box.variable.name)}</title>"
            f"{box.svg(bars, evidence_tag(v, evidence), note, v in path_nodes)}</g>"
        )
    return "\n".join([*parts, "</svg>"])


def _reading_order(corner: PixelPoint, box: NodeBox) -> tuple[float, float]:
    """By row and then from the left. The boxes of a row share a middle, to within a few pixels."""
    left, top = corner
    return (top + box.height / 2 + 2) // 20, left


def arc_svg(
    parent: int, child: int, curve: Sequence[PixelPoint], on_path: bool, cut: bool, dashed: bool
) -> str:
    """An arc is `cut` by an intervention on its child."""
    colour, thickness, dashes = GREY, 1.3, ""
    if cut:
        colour, dashes = "#d5d9df", "2 4"
    elif dashed:
        dashes = "6 4"
    if on_path:
        colour, thickness = BLUE, 2.5
    line = curve_svg(curve, colour, thickness, dashes)
    return f'<g class="bm-w-arc" data-from="{parent}" data-to="{child}">{line}</g>'


def curve_svg(
    curve: Sequence[PixelPoint], colour: str, thickness: float, dashes: str, headed: bool = True
) -> str:
    """With no arrowhead, the line runs on to where its tip would be."""
    head = _arrowhead(curve)
    pattern = f' stroke-dasharray="{dashes}"' if dashes else ""
    rest = "" if headed else f"L{_points(head[:1])}"
    line = (
        f'<path d="M{_points(curve[:1])}C{_points(curve[1:])}{rest}" fill="none" stroke="{colour}"'
        f' stroke-width="{thickness}"{pattern}/>'
    )
    return f'{line}<polygon points="{_points(head)}" fill="{colour}"/>' if headed else line


def _support_labels(search: SearchTrace, curves: Mapping[tuple[int, int], Sequence[PixelPoint]]) -> list[str]:
    """Halfway along each learned arc, the share of resamples that join its ends."""
    support = {frozenset((arc.parent, arc.child)): arc.support for arc in search.support}
    labels = []
    for arc in filter(curves.__contains__, search.arcs):
        x, y = _halfway(curves[arc])
        labels.append(
            f'<text x="{x:.1f}" y="{y + 3:.1f}" text-anchor="middle" font-size="10" stroke="#fff"'
            f' stroke-width="3" paint-order="stroke">{support.get(frozenset(arc), 0):.0%}</text>'
        )
    return labels


def _halfway(curve: Sequence[PixelPoint]) -> PixelPoint:
    """Of a chain of cubic Béziers: a joint, or the middle of the middle one, (P₀ + 3P₁ + 3P₂ + P₃) / 8."""
    half = len(curve) // 2
    if len(curve) % 2:
        return curve[half]
    x, y = ((a + 3 * b + 3 * c + d) / 8 for a, b, c, d in zip(*curve[half - 2 : half + 2], strict=True))
    return x, y


def _arrowhead(curve: Sequence[PixelPoint]) -> list[PixelPoint]:
    """A triangle on the curve's end, which points the way that the curve was going."""
    x, y = curve[-1]
    x0, y0 = next((point for point in reversed(curve) if math.dist(point, (x, y)) > 0.5), (x, y - 1))
    scale = ARROW / math.dist((x0, y0), (x, y))
    dx, dy = (x - x0) * scale, (y - y0) * scale
    return [(x + dx, y + dy), (x - 0.45 * dy, y + 0.45 * dx), (x + 0.45 * dy, y - 0.45 * dx)]


def _points(points: Sequence[PixelPoint]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def graph_dot(network: BayesianNetwork) -> str:
    """The names and arcs, for Graphviz and the programs that read its language."""
    network = with_utility_nodes(network)
    ids = [
        '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
        for name in network.names
    ]
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    for name, node in zip(network.names, ids, strict=True):
        # Graphviz reads `&lt;` in a label as `<`.
        lines.append(f"  {node} [label={node.replace('&', '&amp;')}];" if "&" in name else f"  {node};")
    for variable, node in zip(network.variables, ids, strict=True):
        if variable.role in _DOT_SHAPES:
            lines.append(f"  {node} [shape={_DOT_SHAPES[variable.role]}, style=solid];")
    lines += [f"  {ids[parent]} -> {ids[child]};" for parent, child in network.arcs]
    return "\n".join([*lines, "}", ""])
