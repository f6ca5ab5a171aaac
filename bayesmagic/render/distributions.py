"""Distributions as rows of bars."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal, TypeVar

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import from_log, number
from bayesmagic.common.wording import counted
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.variables import Variable
from bayesmagic.render.document import MOST_ROWS, Bar, Cell, Grid, Line, Row, Text, abridged, muted, strong
from bayesmagic.render.labels import state_names

_Answer = TypeVar("_Answer")

_MOST_STATES = 8  # of one variable among many


def likeliest(values: Floats, most: int) -> list[int]:
    """Every position, in order; or, if there are too many, those of the largest values."""
    if values.size <= most:
        return list(range(values.size))
    flat = values.ravel()
    floor = np.partition(flat, -most)[-most] * (1 - 1e-12)
    near = np.flatnonzero(flat >= floor)
    # Rounded, so that the last bits of equal probabilities do not decide their order.
    order = np.argsort(-np.round(flat[near] / (flat.max() or 1), 12), kind="stable")
    return [int(i) for i in near[order[:most]]]


def order_title(rows: int) -> Text:
    """Says so, if `likeliest` has changed the order of this many rows."""
    return muted("the most probable first") if rows > MOST_ROWS else ""


def probability_header(with_prior: bool) -> list[str]:
    return ["probability", "", "prior"] if with_prior else ["probability", ""]


def probability_cells(value: float, prior: float | None) -> list[Cell]:
    """The number, its bar and, if there is one, the prior."""
    cells: list[Cell] = [number(value), Bar(value, prior)]
    return cells if prior is None else [*cells, muted(number(prior))]


def entries_grid(
    variables: Sequence[Variable], values: Floats, prior: Floats | None, marked: tuple[int, ...] | None = None
) -> Grid:
    """A row for each entry of a table that has an axis for each variable."""
    entries = [tuple(map(int, np.unravel_index(i, values.shape))) for i in likeliest(values, MOST_ROWS)]
    if marked is not None and marked not in entries:
        entries[-1] = marked
    rows = []
    for entry in entries:
        states = [variable.states[s] for variable, s in zip(variables, entry, strict=True)]
        chance = probability_cells(values[entry], None if prior is None else prior[entry])
        rows.append(Row([*states, *chance], marked=entry == marked))
    header = [*(variable.name for variable in variables), *probability_header(prior is not None)]
    return Grid(header, rows, title=order_title(values.size), total=values.size)


def marginals_grid(marginals: Sequence[tuple[Variable, Floats, Floats | None]]) -> Grid:
    """Many variables in one table, each with its posterior and perhaps its prior."""
    rows: list[Row] = []
    for done, (variable, values, prior) in enumerate(marginals):
        if len(rows) >= 3 * MOST_ROWS:
            rows.append(Row([muted(f"… and {counted(len(marginals) - done, 'more variable')}")]))
            break
        for place, s in enumerate(likeliest(values, _MOST_STATES)):
            cells = probability_cells(values[s], None if prior is None else prior[s])
            rows.append(Row(["" if place else strong(variable.name), variable.states[s], *cells]))
        if len(values) > _MOST_STATES:
            rows.append(Row(["", muted(f"… {len(values) - _MOST_STATES:,} more")]))
    with_prior = any(prior is not None for _, _, prior in marginals)
    return Grid(["variable", "state", *probability_header(with_prior)], rows, most=len(rows))


def cases_grid(
    model: CoreModel,
    each: Sequence[int],
    cases: Mapping[tuple[int, ...], _Answer | None],
    header: Sequence[Text],
    cells: Callable[[_Answer], Iterable[Cell]],
) -> Grid:
    """A row for each combination of the states of `each`, with its answer's `cells`. None is impossible."""
    rows = [
        [*state_names(model, each, states), *([muted("impossible")] if answer is None else cells(answer))]
        for states, answer in islice(cases.items(), MOST_ROWS)
    ]
    return Grid([*(model.names[v] for v in each), *header], rows, total=len(cases))


def evidence_measure(model: CoreModel, evidence: Evidence) -> Literal["probability", "density"] | None:
    """What P(evidence) is. Soft evidence has no such number, and nor have interventions alone."""
    if evidence.likelihoods or evidence.jeffrey or not evidence.variables:
        return None
    return "density" if evidence.densities(model.variables) else "probability"


def given_line(model: CoreModel, evidence: Evidence, log_evidence: float | None) -> Line:
    """`Given Smoker, not XRay · P(evidence) = 0.2086`."""
    measure, chance = evidence_measure(model, evidence), ""
    if measure and log_evidence is not None and not math.isnan(log_evidence):
        chance = (
            f" · {'its density is' if measure == 'density' else 'P(evidence) ='} {from_log(log_evidence)}"
        )
    return Line(["Given ", strong(abridged(evidence_text(evidence, model.variables))), muted(chance)])
