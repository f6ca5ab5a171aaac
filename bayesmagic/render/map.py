"""The answer to `map`."""

from __future__ import annotations

import numpy as np

from bayesmagic.common.numbers import number
from bayesmagic.common.wording import listing
from bayesmagic.model.evidence import evidence_text
from bayesmagic.questions.map import MostProbable
from bayesmagic.render.beliefs import entries_grid
from bayesmagic.render.document import Block, Cell, Grid, Line, Note, Page, abridged, muted, strong


def page(answer: MostProbable) -> Page:
    given = abridged(evidence_text(answer.evidence, answer.model.variables))
    chance = number(answer.probability) if answer.probability else "below 1e-308"
    tail = muted(f" with probability {chance}{', given ' * bool(given)}{given}")
    if answer.posterior is None:
        rows: list[list[Cell]] = [[name, strong(state)] for name, state in answer.states.items()]
        return Page([Line(["The most probable states together,", tail]), Grid(["variable", "state"], rows)])
    ((v, best),) = answer.best.items()
    variable = answer.model.variables[v]
    blocks: list[Block] = [
        Line([f"{variable.name} = ", strong(variable.states[best]), tail]),
        entries_grid([variable], answer.posterior, None, (best,)),
    ]
    equal = np.flatnonzero(np.isclose(answer.posterior, answer.posterior[best], rtol=1e-9, atol=0))
    if len(equal) > 1:
        blocks.append(
            Note(f"A tie: {listing([variable.states[s] for s in equal], last=' and ')} are as probable.")
        )
    return Page(blocks)
