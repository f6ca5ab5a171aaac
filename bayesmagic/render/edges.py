"""Graphs that are made from a network's, whose edges need have no arrow: moral graphs, classes and trees."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.boxes import NodeBox
from bayesmagic.render.document import Block, Note, Picture
from bayesmagic.render.graph import curve_svg, node_boxes, part_to_draw
from bayesmagic.render.layout import lay_out
from bayesmagic.render.svg import BLUE, GREY, svg_start, xml_text

EdgeKind: TypeAlias = Literal["plain", "marriage", "fill-in", "arc"]
Edges: TypeAlias = Mapping[tuple[int, int], EdgeKind]  # the first end is drawn above the second


class _Stroke(NamedTuple):
    colour: str
    thickness: float
    dashes: str = ""


# Dashes tell the kinds apart in black and white too.
_STROKES: dict[EdgeKind, _Stroke] = {
    "plain": _Stroke(GREY, 1.3),
    "marriage": _Stroke("#c26f08", 2, "6 4"),
    "fill-in": _Stroke("#8a5cb0", 2.2, "2 3"),
    "arc": _Stroke(BLUE, 2),
}


def edges_svg(
    boxes: Mapping[int, NodeBox], edges: Edges, marked: Collection[int] = (), separators: Collection[int] = ()
) -> str:
    """The edges between these boxes. `separators` are drawn as shaded labels."""
    place = {v: i for i, v in enumerate(boxes)}
    drawn = {(place[a], place[b]): kind for (a, b), kind in edges.items() if a in place and b in place}
    layout = lay_out(tuple((box.width, box.height) for box in boxes.values()), tuple(drawn))
    parts = svg_start(layout.width, layout.height)
    for ends, kind in drawn.items():
        line = curve_svg(layout.curves[ends], *_STROKES[kind], headed=kind == "arc")
        parts.append(f'<g data-from="{ends[0]}" data-to="{ends[1]}">{line}</g>')
    for (v, box), (x, y) in zip(boxes.items(), layout.corners, strict=True):
        inside = _separator_svg(box, v in marked) if v in separators else box.svg([], "", "", v in marked)
        classes = ' class="bm-w-marked"' if v in marked else ""
        parts.append(
            f'<g{classes} data-v="{place[v]}" transform="translate({x} {y})">'
            f"<title>{xml_text(box.variable.name)}</title>{inside}</g>"
        )
    return "\n".join([*parts, "</svg>"])


def _separator_svg(box: NodeBox, marked: bool) -> str:
    return (
        f'<rect class="bm-w-track" width="{box.width}" height="{box.height}"'
        f' fill="{"#cfe0f7" if marked else "#eef0f3"}"/>'
        f'<text x="{box.width / 2}" y="{box.height / 2 + 4}" text-anchor="middle">'
        f"{xml_text(box.title)}</text>"
    )


def edges_blocks(network: BayesianNetwork, edges: Edges, alt: str, around: Sequence[int] = ()) -> list[Block]:
    """Of a large network, only a part is drawn."""
    only = part_to_draw(network, around)
    picture = Picture(lambda: edges_svg(node_boxes(network, only, bars=False), edges), alt)
    if only is None:
        return [picture]
    return [picture, Note(f"Only {len(only)} of the {len(network.variables):,} variables are drawn.")]
