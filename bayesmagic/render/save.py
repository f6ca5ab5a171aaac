"""The files that hold a drawing of the graph, and the line that says a file was saved."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.beliefs import Graph
from bayesmagic.render.document import Line, Note, Page, code, message
from bayesmagic.render.graph import graph_dot, graph_svg, undirected_arcs

if TYPE_CHECKING:
    from bayesmagic.questions.save import Saved


def _whole_svg(network: BayesianNetwork) -> str:
    return graph_svg(network, Graph(network, Evidence()).bars().beliefs, undirected=undirected_arcs(network))


DRAWINGS: Mapping[str, Callable[[BayesianNetwork], str]] = {
    ".svg": _whole_svg,
    ".dot": graph_dot,
    ".gv": graph_dot,
}


def page(answer: Saved) -> Page:
    notes = [Note(message(note)) for note in answer.notes]
    return Page([Line(["Saved ", code(answer.path)]), *notes], framed=False)
