"""The answer to `P(…)`."""

from __future__ import annotations

from itertools import islice

import numpy as np

from bayesmagic.common.numbers import exact, from_log, number, ratio
from bayesmagic.common.wording import counted
from bayesmagic.questions.continuous import Mixture
from bayesmagic.questions.probability import Probabilities
from bayesmagic.render.beliefs import entries_grid
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Bar,
    Block,
    Cell,
    Grid,
    Heading,
    Line,
    Note,
    Page,
    Piece,
    Text,
    abridged,
    muted,
    strong,
)
from bayesmagic.render.tables import state_headers

_DENSITY = "This is a density, not a probability: it can be above 1."


def page(answer: Probabilities | Mixture) -> Page:
    if isinstance(answer, Mixture):
        from bayesmagic.render.leaves import mixture_blocks

        return Page(mixture_blocks(answer))
    notes = [Note(_DENSITY)] * answer.density
    if answer.given.each:
        return Page([Heading(abridged(answer.text)), *_each(answer), *notes])
    values = answer.cases[()]
    assert values is not None
    if not answer.targets:
        return Page([Line(_equation(answer, float(values))), *notes], framed=False)
    variables = [answer.model.variables[v] for v in answer.targets]
    marked = answer.marked if len(variables) > 1 else None
    grid = entries_grid(variables, values, answer.prior, marked)
    if answer.number is None:
        return Page([Heading(abridged(answer.text)), grid])
    return Page([Line(_equation(answer, answer.number, with_prior=False)), grid])


def _equation(answer: Probabilities, value: float, with_prior: bool = True) -> list[Piece]:
    parts: list[Piece] = [f"{abridged(answer.text)} = "]
    if answer.counts:
        parts.append(f"{ratio(*map(exact, answer.counts))} = ")
    parts.append(strong(number(value) if answer.log is None else from_log(answer.log)))
    if with_prior and answer.prior is not None:
        parts.append(muted(f"  (prior {number(float(answer.prior))})"))
    return parts


def _each(answer: Probabilities) -> list[Block]:
    """A row for each case, and a column for each entry."""
    model, given = answer.model, answer.given
    targets = [model.variables[v] for v in answer.targets]
    shape = tuple(len(variable.states) for variable in targets)
    entries = list(islice(np.ndindex(shape), MOST_COLUMNS))
    header: list[Text] = [
        f"do({model.names[v]})" if v in given.forced else model.names[v] for v in given.each
    ]
    labels = [", ".join(t.states[s] for t, s in zip(targets, entry, strict=True)) for entry in entries]
    headings = state_headers([t.name for t in targets], labels)
    barred = None if answer.density else answer.marked
    for entry, heading in zip(entries, headings, strict=True):
        header.append(heading if targets else "density" if answer.density else "probability")
        header += [""] * (entry == barred)
    rows = []
    for case, values in islice(answer.cases.items(), MOST_ROWS):
        cells: list[Cell] = [model.variables[v].states[s] for v, s in zip(given.each, case, strict=True)]
        if values is None:
            cells.append(muted("impossible"))
        else:
            for entry in entries:
                value = float(values[entry])
                cells += [number(value), *[Bar(value)] * (entry == barred)]
        rows.append(cells)
    left = int(np.prod(shape)) - len(entries)
    notes = [Note(f"… and {counted(left, 'more column')}")] if left else []
    return [Grid(header, rows, total=len(answer.cases)), *notes]
