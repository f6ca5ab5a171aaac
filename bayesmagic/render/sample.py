"""`sample`: the first rows drawn."""

from __future__ import annotations

from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted
from bayesmagic.model.evidence import evidence_text
from bayesmagic.questions.sample import Drawn
from bayesmagic.render.board import names_of
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Block,
    Grid,
    Note,
    Page,
    abridged,
    muted,
    strong,
)


def page(answer: Drawn) -> Page:
    model, columns = answer.model, answer.columns[:MOST_COLUMNS]

    def cell(v: int, row: int) -> str:
        if v in answer.numbers:
            return number(answer.numbers[v][row])
        return model.variables[v].states[int(answer.codes[v, row])]

    given = f" given {abridged(evidence_text(answer.evidence, model.variables))}" if answer.evidence else ""
    blocks: list[Block] = [
        Grid(
            [model.names[v] for v in columns],
            [[cell(v, row) for v in columns] for row in range(min(answer.count, MOST_ROWS))],
            title=[strong(counted(answer.count, "sample")), given, muted(f" (seed {answer.seed})")],
            total=answer.count,
        )
    ]
    if hidden := answer.columns[len(columns) :]:
        blocks.append(Note(f"Not shown: {names_of(model, hidden)}. model.sample(n) gives every column."))
    if texts := [v for v, variable in enumerate(model.variables) if variable.domain == "text"]:
        blocks.append(Note(f"Not drawn, as a bag of words cannot write a text: {names_of(model, texts)}."))
    return Page(blocks)
