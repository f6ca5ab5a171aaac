"""`solve`: the entry's value and the equation that it solves, or the answers within reach."""

from __future__ import annotations

import math
from collections.abc import Iterator

from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import listing
from bayesmagic.questions.solve import Solution
from bayesmagic.render.document import Block, Line, Note, Over, Page, Piece, muted, strong


def page(answer: Solution) -> Page:
    entry, question, wanted = answer.entry.text, answer.question, short(answer.wanted, 12)
    blocks: list[Block]
    if answer.flat:
        verdict = "Every" if answer.number is not None else "No"
        return Page(
            [
                Line([strong(f"{verdict} value"), f" of {entry} gives {question} = {wanted}."]),
                Line(f"The answer does not depend on that entry: it stays at {number(answer.reach[1])}."),
            ]
        )
    (low, high), (at_low, at_high) = answer.reach, answer.reached_at
    reach = f"from {number(low)} (at x = {short(at_low)}) to {number(high)} (at x = {short(at_high)})"
    if answer.number is None:
        blocks = [
            Line([strong("No value"), f" of {entry} gives {question} = {wanted}."]),
            *_equation(answer),
            Line(f"and its reachable range is {reach}."),
        ]
    else:
        blocks = [
            Line([f"{entry} = ", strong(number(answer.number)), muted(f" gives {question} = {wanted}")]),
            *_equation(answer),
            Line(f"and that is {wanted} when x = {number(answer.number)}."),
            *_row(answer, answer.number),
            Note(f"{question} can go {reach}."),
        ]
    now = answer.entry.value
    return Page(
        [*blocks, Note(f"The model has x = {short(now)}, which gives {number(answer.curve.at([now])[0])}.")]
    )


def _equation(answer: Solution) -> Iterator[Block]:
    first, *others = answer.curve.quotients
    if others:
        yield Line(
            f"Write x for {answer.entry.text}. Under a belief, {answer.question} is a sum of ratios in x,"
        )
        return
    scale = math.exp(first.log_scale) if abs(first.log_scale) < 600 else 1.0
    side: Piece
    if math.isclose(*first.bottom, rel_tol=1e-12):
        side = _line(first.top, 1 / first.bottom[0])
    else:
        side = Over(_line(first.top, scale), _line(first.bottom, scale))
    yield Line(f"Write x for {answer.entry.text}. Then")
    yield Line([f"{answer.question} = ", side], 1)


def _line(ends: tuple[float, float], scale: float) -> str:
    """The line through these values at 0 and 1, as the law of total probability writes it."""
    terms = [(ends[1] * scale, "x"), (ends[0] * scale, "(1 − x)")]
    if math.isclose(*ends, rel_tol=1e-12):
        return short(ends[0] * scale)
    return " + ".join(f"{short(size)} {term}".removeprefix("1 ") for size, term in terms if size)


def _row(answer: Solution, value: float) -> Iterator[Block]:
    states = answer.entry.network.variables[answer.entry.variable].states
    if len(states) > 2:
        row = [f"{state} {short(p)}" for state, p in zip(states, answer.entry.row_at(value), strict=True)]
        yield Note(f"The rest of its row keeps its proportions: {listing(row)}.")
