"""One of our drawings of a graph as a Mermaid flowchart, which is the one picture a sanitised export shows.

A box is a group with `data-v` and a title. An edge is a group with `data-from` and `data-to`, which holds its
line and any arrowhead.
"""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, fromstring

_MOST_BOXES = 80  # Mermaid lays a graph out each time that the page opens
_NO_HEAD = {"-->": "---", "-.->": "-.-", "==>": "==="}


def flowchart(svg: str) -> str:
    """Empty if the drawing is not of a graph, or is of a very large one."""
    if not 0 < svg.count(' data-v="') <= _MOST_BOXES:
        return ""
    root = fromstring(svg)
    boxes = [
        f'n{box.get("data-v")}("{_label(box.findtext("{*}title", ""))}")'
        for box in root.iterfind("*[@data-v]")
    ]
    edges = [
        f"n{edge.get('data-from')} {_link(edge)} n{edge.get('data-to')}"
        for edge in root.iterfind("*[@data-from]")
    ]
    return "\n".join(["flowchart TD", *boxes, *edges])


def _label(name: str) -> str:
    """Mermaid reads Markdown, HTML and TeX in a label, so each sign goes by its number."""
    return re.sub(r"[^\w ]|_", lambda sign: f"#{ord(sign[0])};", name)


def _link(edge: Element) -> str:
    line, *head = edge
    link = "-->"
    if line.get("stroke-dasharray"):
        link = "-.->"
    elif float(line.attrib["stroke-width"]) > 2:
        link = "==>"
    return link if head else _NO_HEAD[link]
