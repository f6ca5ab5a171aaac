"""A joint distribution, row by row."""

from __future__ import annotations

import math

from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.common.wording import listing
from bayesmagic.questions.rows import JointRows
from bayesmagic.render.beliefs import chance_cells, given_line, likeliest
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Note, Row, muted

_MOST_VARIABLES = 24


def rows_blocks(answer: JointRows) -> list[Block]:
    """Under evidence, the rows that match it are marked."""
    joint, posteriors = answer.joint, answer.posteriors
    values = answer.priors if posteriors is None else posteriors
    variables = joint.variables[:_MOST_VARIABLES]
    counted = joint.written is None
    rows = []
    for i in likeliest(values, MOST_ROWS):
        cells: list[Cell] = [variable.states[joint.codes[v, i]] for v, variable in enumerate(variables)]
        cells += [short(joint.weights[i])] * counted
        cells += chance_cells(values[i], None if posteriors is None else answer.priors[i])
        rows.append(Row(cells, marked=posteriors is not None and bool(values[i] > 0)))
    header = [*(v.name for v in variables), *["count"] * counted, "probability", ""]
    title = muted("the most probable first") if len(values) > MOST_ROWS else ""
    blocks: list[Block] = [given_line(joint, answer.evidence, answer.log_evidence)] if answer.evidence else []
    blocks.append(Grid(header + ["prior"] * (posteriors is not None), rows, title=title, total=len(values)))
    if len(joint.variables) > len(variables):
        blocks.append(Note(f"Columns not shown: {listing(joint.names[_MOST_VARIABLES:])}."))
    if others := math.prod(joint.sizes) - len(values):
        many = f"{others:,}" if others < 10**15 else from_log(math.log(others))
        which = "The one other combination" if others == 1 else f"Each of the {many} other combinations"
        kind = "prior " * bool(answer.evidence and answer.rest)
        blocks.append(Note(f"{which} has {kind}probability {number(answer.rest)}."))
    return blocks
