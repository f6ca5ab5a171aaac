"""`save "lung.bif"`: the model, or a drawing of its graph, as a file."""

from __future__ import annotations

from dataclasses import dataclass

from bayesmagic.common.files import ending, write_text
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import at
from bayesmagic.language.syntax import Save
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Line, Note, code, message
from bayesmagic.render.graph import graph_dot
from bayesmagic.render.marginals import graph_under
from bayesmagic.render.page import Page


@dataclass(frozen=True)
class Saved(Result):
    path: str
    notes: tuple[str, ...] = ()  # what the format changed or lost

    has_frame = False

    def page(self) -> Page:
        notes = [Note(message(note)) for note in self.notes]
        return Page([Line(["Saved ", code(self.path)]), *notes], framed=False)


def answer(statement: Save, context: Context) -> Saved:
    with at(statement.path.span):
        return save(context, statement.path.text)


def save(context: Context, path: str) -> Saved:
    kind = ending(path)
    if kind not in (".svg", ".dot", ".gv"):
        return Saved(path, save_model(context.model, path))
    network = context.network(f"save {kind}")
    drawing = graph_under(context.engine, Evidence()).whole_svg() if kind == ".svg" else graph_dot(network)
    write_text(path, drawing)
    return Saved(path)
