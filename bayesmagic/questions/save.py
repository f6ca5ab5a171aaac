"""`save "lung.bif"`: the model, or its graph, as a file."""

from __future__ import annotations

from dataclasses import dataclass

from bayesmagic.common.files import ending, write_text
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import at
from bayesmagic.language.syntax import Save
from bayesmagic.questions.asking import Context


@dataclass(frozen=True)
class Saved:
    path: str
    notes: tuple[str, ...] = ()  # what the format changed or lost


def answer(statement: Save, context: Context) -> Saved:
    with at(statement.path.span):
        return save(context, statement.path.text)


def save(context: Context, path: str) -> Saved:
    draw = context.drawings.get(ending(path))
    if draw is None:
        return Saved(path, tuple(save_model(context.model, path)))
    write_text(path, draw(context.network(f"save {ending(path)}")))
    return Saved(path)
