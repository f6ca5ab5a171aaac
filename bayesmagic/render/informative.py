"""`informative`: what to check next, and what each check could show."""

from __future__ import annotations

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number, percent
from bayesmagic.model.evidence import event_text, evidence_text, state_is
from bayesmagic.questions.informative import Clue, Ranking
from bayesmagic.render.board import names_of
from bayesmagic.render.document import Bar, Block, Cell, Grid, Line, Note, Page, Text, abridged, muted, strong

_MOST_CLUES = 15


def page(answer: Ranking) -> Page:
    model = answer.model
    target = name_text(model.names[answer.target])
    given = f", given {abridged(evidence_text(answer.evidence, model.variables))}" if answer.evidence else ""
    focus = f"P({event_text(state_is(answer.target, answer.focus), model.variables)})"
    useful = [clue for clue in answer.clues if clue.bits]

    def finding(clue: Clue, end: tuple[int, float] | None) -> Text:
        if end is None:
            return ""
        return [number(end[1]), muted(f" if {model.variables[clue.variable].states[end[0]]}")]

    def row(clue: Clue) -> list[Cell]:
        share = min(clue.bits / answer.entropy, 1)
        ends = [finding(clue, end) for end in (clue.lowest, clue.highest)]
        return [model.names[clue.variable], number(clue.bits), Bar(share), percent(share, 3), *ends]

    blocks: list[Block]
    if useful:
        blocks = [
            Line([strong(name_text(model.names[useful[0].variable])), f" tells most about {target}{given}"]),
            Grid(
                ["check", "bits", "share of the uncertainty", "", f"{focus} could fall to", "or rise to"],
                [row(clue) for clue in useful[:_MOST_CLUES]],
                total=len(useful),
            ),
            Note(
                f"Now {focus} = {number(answer.posterior[answer.focus])}, and the uncertainty (entropy) "
                f"is {number(answer.entropy)} bits. A check removes, on average, as many bits as its mutual "
                f"information with {target}."
            ),
        ]
        if idle := [clue.variable for clue in answer.clues if not clue.bits]:
            blocks.append(Note(f"No information: {names_of(model, idle)}."))
    elif answer.entropy:
        blocks = [Line(f"No single unobserved variable tells anything about {target}{given}.")]
    else:
        blocks = [Line(f"{target} is already certain{given}.")]
    if answer.unranked:
        blocks.append(Note(f"Text is not ranked: {names_of(model, answer.unranked)}."))
    return Page(blocks)
