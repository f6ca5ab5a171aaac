"""Distributions as rows of bars, and the graph with them drawn in its nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import from_log, number
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.variables import Variable
from bayesmagic.questions.beliefs import Bars, Graph
from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Block,
    Cell,
    Details,
    Grid,
    Line,
    Note,
    Page,
    Picture,
    Row,
    abridged,
    muted,
    strong,
    typed,
)
from bayesmagic.render.graph import graph_svg, opening, undirected_arcs

_MOST_STATES = 8  # of one variable among many
_MOST_DRAWN = 250  # variables; a larger graph is only ever drawn to a file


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


def chance_cells(value: float, prior: float | None) -> list[Cell]:
    """The number, its bar and, if there is one, the prior."""
    return [number(value), Bar(value, prior), *([] if prior is None else [muted(number(prior))])]


def entries_grid(
    variables: Sequence[Variable], values: Floats, prior: Floats | None, marked: tuple[int, ...] | None = None
) -> Grid:
    """A row for each entry of a table that has an axis for each variable."""
    entries = [tuple(map(int, np.unravel_index(i, values.shape))) for i in likeliest(values, MOST_ROWS)]
    if marked is not None and marked not in entries:
        entries[-1] = marked
    rows = [
        Row(
            [
                *(variable.states[s] for variable, s in zip(variables, entry, strict=True)),
                *chance_cells(values[entry], None if prior is None else prior[entry]),
            ],
            marked=entry == marked,
        )
        for entry in entries
    ]
    header = [*(v.name for v in variables), "probability", "", *([] if prior is None else ["prior"])]
    title = muted("the most probable first") if values.size > MOST_ROWS else ""
    return Grid(header, rows, title=title, total=values.size)


def beliefs_grid(beliefs: Sequence[tuple[Variable, Floats, Floats | None]]) -> Grid:
    """Many variables in one table, each with its posterior and perhaps its prior."""
    rows: list[Row] = []
    left = len(beliefs)
    for variable, values, prior in beliefs:
        if len(rows) >= 3 * MOST_ROWS:
            break
        left -= 1
        for place, s in enumerate(likeliest(values, _MOST_STATES)):
            cells = chance_cells(values[s], None if prior is None else prior[s])
            rows.append(Row(["" if place else strong(variable.name), variable.states[s], *cells]))
        if len(values) > _MOST_STATES:
            rows.append(Row(["", muted(f"… {len(values) - _MOST_STATES:,} more")]))
    if left:
        rows.append(Row([muted(f"… and {counted(left, 'more variable')}")]))
    with_prior = any(prior is not None for _, _, prior in beliefs)
    return Grid(["variable", "state", "probability", "", *["prior"] * with_prior], rows, most=len(rows))


def given_line(model: CoreModel, evidence: Evidence, log_evidence: float | None) -> Line:
    """`Given Smoker, not XRay · P(evidence) = 0.2086`."""
    weighed = evidence.observed or evidence.events or evidence.leaf_values
    plain = weighed and not (evidence.likelihoods or evidence.jeffrey)
    is_density = any(model.variables[v].domain == "continuous" for v in evidence.leaf_values)
    label = "its density is" if is_density else "P(evidence) ="
    chance = f" · {label} {from_log(log_evidence)}" if plain and log_evidence is not None else ""
    return Line(["Given ", strong(abridged(evidence_text(evidence, model.variables))), muted(chance)])


def graph_blocks(graph: Graph, offer_whole: bool = False) -> list[Block]:
    """The picture, of a part if the network is large, and what needs saying about it."""
    network, evidence = graph.network, graph.evidence
    count = len(network.variables)
    part = opening(network, sorted(evidence.mentioned))
    whole = offer_whole and count <= _MOST_DRAWN
    bars = graph.bars(None if whole else part)

    def picture(only: Sequence[int] | None) -> Picture:
        dashed, drawn = undirected_arcs(network), only or range(count)
        return Picture(
            lambda: graph_svg(network, *bars, evidence, undirected=dashed, only=only),
            f"the graph of {listing([network.names[v] for v in drawn])}",
            _graph_text(network, bars, drawn),
        )

    blocks: list[Block] = [given_line(network, evidence, graph.log_evidence)] if evidence else []
    blocks.append(picture(part))
    if bars.priors is not None:
        blocks.append(Note("The ticks mark the priors."))
    if part:
        rest = typed('save "graph.svg"')
        blocks.append(Note([f"{len(part)} of {count:,} variables are shown; ", rest, " draws them all."]))
        if whole:
            blocks.append(Details(f"All {count} variables", [picture(None)]))
    if bars.beliefs is None and not network.bare:
        slow = "Working out these probabilities would be slow or past the memory limit, so none is drawn."
        blocks.append(
            Note([slow, " Ask one ", typed("P(…)"), " at a time, or use ", typed("approximate"), "."])
        )
    return blocks


def _graph_text(network: BayesianNetwork, bars: Bars, drawn: Sequence[int]) -> str:
    """The arcs as they are typed, then the beliefs."""
    beliefs, priors = bars
    blocks: list[Block] = [
        Line(f"{listing([network.names[p] for p in network.parents[v]])} -> {network.names[v]}")
        for v in drawn
        if network.parents[v]
    ]
    if beliefs is None or not any(network.sizes):
        blocks += [Line(network.names[v]) for v in drawn if not network.parents[v] + network.children[v]]
    else:
        discrete = [v for v in drawn if network.sizes[v]]
        rows = [(network.variables[v], beliefs[v], None if priors is None else priors[v]) for v in discrete]
        blocks.append(beliefs_grid(rows))
    return Page(blocks).text()
