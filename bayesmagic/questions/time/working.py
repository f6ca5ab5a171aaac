"""The working over time, as the books set it out: the forward table, the backward table and the trellis."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log, log_sum
from bayesmagic.common.numbers import from_log, number
from bayesmagic.common.subscripts import at_lag
from bayesmagic.compiler.time.words import subscripts_of
from bayesmagic.inference import Findings, MarkovChain
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions.shared.result import Explained, Result
from bayesmagic.questions.time.far import far_answer
from bayesmagic.questions.time.series import USUAL_STEPS, StepSeries, subject_of
from bayesmagic.questions.time.unrolling import chain_for, last_step
from bayesmagic.render.document import (
    MOST_ROWS,
    Block,
    Cell,
    Grid,
    Heading,
    Line,
    Note,
    Row,
    Text,
    muted,
    strong,
)
from bayesmagic.render.page import Page

_MOST_STATES = 12
_TOO_LARGE = (
    f"The working is shown for up to {_MOST_STATES} states of a step, and findings on one variable each."
)


@dataclass(frozen=True, eq=False)
class ExplainedOverTime(Explained):
    working: Sequence[Block]

    def page(self) -> Page:
        return Page([*self.result.page().blocks, *self.working])


def explained_over_time(
    network: DynamicNetwork, question: s.Probability | s.Moment, result: Result | None
) -> Result | None:
    """The answer with its forward and backward tables.

    `result` is None if the question is short enough to unroll. None is returned if it should be, so that
    elimination explains it.
    """
    if isinstance(question, s.Moment):
        return result and ExplainedOverTime(result, [Note("For the working, explain the variable's P(…).")])
    kinds = {place.kind for place, _ in subscripts_of(question)}
    if result is None and "so_far" in kinds:
        return None
    subject, last = subject_of(network, question.targets), last_step(network, question)
    found = chain_for(network, question.given if subject else (*question.targets, *question.given), last)
    if not found or found[0].space.size > _MOST_STATES or (subject is None and question.given):
        return result and ExplainedOverTime(result, [Note(_TOO_LARGE)])
    chain, findings = found
    if (result := result or far_answer(network, question)) is None:
        return None
    if "limit" in kinds:
        return ExplainedOverTime(result, list(_long_run_blocks(chain)))
    if isinstance(result, StepSeries):
        last = last if question.given else USUAL_STEPS
        blocks = [*_forward_blocks(chain, findings, last, from_start=True)]
        if "so_far" not in kinds and findings.last > 1:
            blocks += _backward_blocks(chain, findings, 1)
            blocks.append(
                Line("Each step's answer is its forward row times its backward row, scaled to make 1.")
            )
        return ExplainedOverTime(result, blocks)
    if subject is None:
        product = Line("The answer is the product of the totals.")
        return ExplainedOverTime(result, [*_forward_blocks(chain, findings, last, from_start=True), product])
    step = last if subject.process in network.static else subject.step
    blocks = [*_forward_blocks(chain, findings, step)]
    if findings.last > step:
        blocks += [*_backward_blocks(chain, findings, step), *_combined_blocks(chain, findings, step)]
    name = network.name_at(subject.process, step)
    if subject.process not in chain.space.carried and not _is_observed(findings, subject.process, step):
        blocks.append(
            Line(f"The rows of the table of {name}, weighted by that last belief, give the answer.")
        )
    elif len(chain.space.slots) > 1:
        blocks.append(Line(f"Adding up the columns in which {name} is the same gives the answer."))
    return ExplainedOverTime(result, blocks)


def _is_observed(findings: Findings, process: int, step: int) -> bool:
    return process in findings.runs and step in findings.runs[process].steps


def _labels(chain: MarkovChain) -> list[str]:
    variables, codes = chain.network.processes.variables, chain.space.codes
    each = ([variables[slot.process].states[code] for code in codes[slot]] for slot in codes)
    return [", ".join(states) for states in zip(*each, strict=True)] or ["any"]


def _header(chain: MarkovChain, *before: str) -> list[Text]:
    network = chain.network
    names = network.processes.names
    slots = (names[p] if p in network.static else at_lag(names[p], lag) for p, lag in chain.space.slots)
    first, *others = _labels(chain)
    return [*before, [muted(f"{', '.join(slots)} = "), first], *others]


def _each_step(
    chain: MarkovChain, findings: Findings, first: int, last: int
) -> list[tuple[int, Floats, Floats]]:
    """The step, the log of the transition matrix into it, and the log-likelihood of its findings."""
    trellis = chain.trellis(findings.table(first, last))
    kinds, weights = (
        trellis.lanes.in_order(trellis.lanes.kinds[None])[0],
        trellis.lanes.in_order(trellis.log_weights.at()),
    )
    return [(first + i, log(trellis.matrices[kind]), weights[:, i]) for i, kind in enumerate(kinds)]


def _figures(logs: Floats) -> list[Cell]:
    return [from_log(one) for one in logs.tolist()]


def _forward_blocks(
    chain: MarkovChain, findings: Findings, last: int, from_start: bool = False
) -> Iterator[Block]:
    """Filtering: αₜ(j) ∝ likelihood(j) × Σᵢ αₜ₋₁(i) A(i, j), for the steps up to `last`.

    If there are too many, the first or the last few are shown.
    """
    start, most = chain.network.first, MOST_ROWS // 2
    first, last = (start, min(last, start + most - 1)) if from_start else (max(start, last + 1 - most), last)
    belief = chain.forward(findings, first - 1)[0]
    belief = belief - log_sum(belief)
    rows: list[Row] = []
    for step, matrix, weights in _each_step(chain, findings, first, last):
        predicted = log_sum(belief[:, None] + matrix, 0)
        total = float(log_sum(predicted + weights))
        belief = predicted + weights - total if total > -np.inf else predicted + weights
        verb = "start" if step == start else "predict"
        rows.append(Row([str(step), verb, *_figures(predicted)], rule=bool(rows), strong=not weights.any()))
        if weights.any():
            rows.append(Row(["", "× likelihood", *_figures(weights), from_log(total)]))
            rows.append(Row(["", "÷ total", *_figures(belief)], strong=True))
    yield Heading("Forward")
    yield Line(
        "Predict each step from the one before, multiply by the likelihood of its findings, and scale to 1."
    )
    yield Grid([*_header(chain, "step", ""), "total"], rows, most=3 * most)
    if last + 1 - first == most:
        yield Note(f"At most {most} steps are shown.")


def _backward_messages(chain: MarkovChain, findings: Findings, first: int) -> dict[int, Floats]:
    """log βₜ by step, from a few steps on back to `first`: βₜ₋₁(i) = Σⱼ A(i, j) × likelihood(j) × βₜ(j)."""
    last = min(findings.last, first + MOST_ROWS // 2)
    messages = {last: chain.backward(findings, last)}
    for step, matrix, weights in reversed(_each_step(chain, findings, first + 1, last)):
        messages[step - 1] = log_sum(matrix + weights + messages[step], 1)
    return messages


def _backward_blocks(chain: MarkovChain, findings: Findings, first: int) -> Iterator[Block]:
    messages = _backward_messages(chain, findings, first)
    rows: list[list[Cell]] = [[str(step), *_figures(message)] for step, message in messages.items()]
    last = max(messages)
    yield Heading("Backward")
    yield Line(
        "How likely the later findings are from each state: the sum, over the next step's states, "
        "of transition × likelihood × the row above."
    )
    yield Grid(_header(chain, "step"), rows)
    if last < findings.last:
        yield Note(
            f"The steps after {last:,} are not shown, and that row is scaled so that its largest is 1."
        )


def _combined_blocks(chain: MarkovChain, findings: Findings, step: int) -> Iterator[Block]:
    forward, backward = chain.forward(findings, step)[0], _backward_messages(chain, findings, step)[step]
    forward = forward - log_sum(forward)
    total = float(log_sum(forward + backward))
    rows = [
        Row(["forward", *_figures(forward)]),
        Row(["× backward", *_figures(backward), from_log(total)]),
        Row(["÷ total", *_figures(forward + backward - total)], strong=True),
    ]
    yield Heading(f"Both, at step {step:,}")
    yield Grid([*_header(chain, ""), "total"], rows)


def _long_run_blocks(chain: MarkovChain) -> Iterator[Block]:
    rows = [
        [label, *map(number, row)]
        for label, row in zip(_labels(chain), chain.transition.tolist(), strict=True)
    ]
    yield Heading("The long run")
    yield Line(
        "One more step leaves it as it is: it solves π = π A, and makes 1. A is the transition matrix."
    )
    yield Grid(_header(chain, "from"), rows)


def trellis_blocks(
    chain: MarkovChain, findings: Findings, steps: range, path: Mapping[int, Ints]
) -> Iterator[Block]:
    """δₜ(j) = likelihood × maxᵢ δₜ₋₁(i) A(i, j), with the best i beside it."""
    if chain.space.size > _MOST_STATES:
        yield Note(_TOO_LARGE)
        return
    labels, rows = _labels(chain), []
    scores, scale = chain.forward(findings, steps.start - 1)
    for i, (step, matrix, weights) in enumerate(
        _each_step(chain, findings, steps.start, steps[:MOST_ROWS][-1])
    ):
        moves = scores[:, None] + matrix
        scores = weights + (moves.max(axis=0) if i else log_sum(moves, 0) + scale)
        cells: list[Cell] = [str(step)]
        for state, score in enumerate(scores.tolist()):
            is_best = all(
                codes[state] == path[slot.process][i - slot.lag]
                for slot, codes in chain.space.codes.items()
                if slot.lag <= i
            )
            source = f" ← {labels[int(moves[:, state].argmax())]}" if i and score > -np.inf else ""
            figure = from_log(score)
            cells.append([strong(f"● {figure}") if is_best and score > -np.inf else figure, muted(source)])
        rows.append(cells)
    yield Heading("The trellis")
    yield Line(
        "Each entry is the probability of the best path to that state, with the findings so far. "
        "The arrow names the state that it came from, and ● marks the best path."
    )
    yield Grid(_header(chain, "step"), rows, total=len(steps))
    if findings.last >= steps.stop:
        yield Note("The last row is weighted by the later findings before its best state is chosen.")
