"""`save "lung.bif"`: the model, or a drawing of its graph, as a file."""

from __future__ import annotations

from dataclasses import dataclass

from bayesmagic.common.files import ending, replacing, write_text
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import QuestionError, at
from bayesmagic.language.syntax import Save, Word
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.shared.box_contents import box_contents
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line, Note, code
from bayesmagic.render.graph import graph_dot
from bayesmagic.render.images import FIGURE_ENDINGS, figure_bytes
from bayesmagic.render.marginals import MarginalsOnGraph
from bayesmagic.render.page import Page
from bayesmagic.render.time import steps_svg


@dataclass(frozen=True)
class Saved(Result):
    path: str
    notes: tuple[str, ...] = ()  # what the format changed or lost

    has_frame = False

    def page(self) -> Page:
        return Page([Line(["Saved ", code(self.path)]), *map(Note, self.notes)], framed=False)


def answer(statement: Save, context: Context) -> Saved:
    with at(statement.path.span):
        return save(context, statement.path.text, statement.contents)


def save(context: Context, path: str, option: Word | None = None) -> Saved:
    kind = ending(path)
    if kind in FIGURE_ENDINGS:
        figure = figure_bytes(_figure(context, kind, option), kind)
        with replacing(path) as file:
            file.write(figure)
    elif option is not None:
        raise QuestionError("only a figure takes `with`", option.span, "its name ends in .svg, .pdf or .png")
    elif kind in (".dot", ".gv"):
        write_text(path, graph_dot(context.network(f"save {kind}")))
    else:
        return Saved(path, save_model(context.model, path))
    return Saved(path)


def _figure(context: Context, kind: str, option: Word | None) -> str:
    network = context.network(f"save {kind}")
    if not isinstance(network, DynamicNetwork):
        return MarginalsOnGraph(
            context.engine, Evidence(), contents=box_contents(option, network)
        ).whole_svg()
    if option is not None and option.text.lower() != "names":
        raise QuestionError(
            "the figure of a model over time holds names alone", option.span, "leave out `with`"
        )
    return steps_svg(network)
