"""A variable's table, with each entry as it was written or counted."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import exactly, number, ratio, short
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.questions.query import question_text
from bayesmagic.questions.telling import telling_words
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Beside,
    Block,
    Grid,
    Note,
    Text,
    abridged,
    muted,
    strong,
    typed,
)

_MOST_SUMMED = 300  # states; an exact denominator adds a Fraction for each
_WORDS = 5  # for each class, in a view of many tables


def table_title(network: BayesianNetwork, v: int) -> str:
    parents = listing([name_text(network.names[p]) for p in network.parents[v]])
    return question_text(name_text(network.names[v]), parents)


def row_labels(network: BayesianNetwork, v: int, row: Sequence[int]) -> list[str]:
    return [network.variables[p].states[s] for p, s in zip(network.parents[v], row, strict=True)]


def states_text(model: CoreModel, variables: Sequence[int], states: Sequence[int]) -> str:
    """`Sky = sunny, Wind = weak`."""
    pairs = zip(variables, states, strict=True)
    return ", ".join(f"{model.names[v]} = {model.variables[v].states[s]}" for v, s in pairs)


def state_headers(names: Sequence[str], labels: Sequence[str]) -> list[Text]:
    """Column headings that say whose states they are: `Play = yes`, `no`."""
    return [[muted(f"{listing(names, 3)} = "), labels[0]], *labels[1:]]


def tables_blocks(network: BayesianNetwork, most: int, rows: int = MOST_ROWS) -> list[Block]:
    """The first `most` tables side by side, the class first."""
    order = sorted(range(len(network.variables)), key=lambda v: v != network.target)
    blocks: list[Block] = [Beside([table_grid(network, v, rows) for v in order[:most]])]
    if rest := [network.names[v] for v in order[most:]]:
        blocks.append(
            Note([f"… and the tables of {listing(rest, 6)}: ", typed("show NAME"), " shows any one."])
        )
    return blocks


def table_grid(network: BayesianNetwork, v: int, most: int = MOST_ROWS) -> Grid:
    table = network.cpds[v]
    if isinstance(table, BagOfWordsCPD):
        return _words_grid(network, v, table)
    if isinstance(table, GaussianCPD):
        spread = {0: table.mean, 1: np.sqrt(table.variance)}
        digits = _digits(table)
        return _grid(network, v, ("mean", "sd"), lambda row, s: short(spread[s][row], digits), most)
    table = TabularCPD.of(network.table(v))
    unreached = table.unreached

    def entry(row: tuple[int, ...], s: int) -> Text:
        return (
            muted(f"{short(table.values[row][s])} (no data)") if unreached[row] else _entry(table, (*row, s))
        )

    return _grid(network, v, network.variables[v].states, entry, most)


def _digits(table: GaussianCPD) -> int | None:
    """More than usual where the means are large beside the spread, as years and postcodes are."""
    size = float(np.abs(table.mean).max()) / math.sqrt(table.variance.min())
    return min(int(math.log10(size)) + 3, 15) if size >= 100 else None


def _entry(table: TabularCPD, index: tuple[int, ...]) -> Text:
    if table.written is not None:
        return exactly(table.fraction(index))
    if table.origin == "file":
        return short(table.values[index])
    parts = table.ratio(index) if table.values.shape[-1] <= _MOST_SUMMED else None
    shown = number(table.values[index])
    if parts is None:
        return shown
    return [strong(ratio(*parts)), muted(f" = {shown}" if shown in ("0", "1") else f" {shown}")]


def _grid(
    network: BayesianNetwork,
    v: int,
    states: Sequence[str],
    entry: Callable[[tuple[int, ...], int], Text],
    most: int,
) -> Grid:
    variable, parents = network.variables[v], network.parents[v]
    names = [network.names[p] for p in parents]
    shape = tuple(network.sizes[p] for p in parents)
    size, title = math.prod(shape), [strong(table_title(network, v))]
    formula = network.definition(v)
    if formula:
        title.append(muted(f"  {abridged(formula, 90)}"))
    by_class = parents == (network.target,) and size <= max(MOST_COLUMNS, len(states))
    if by_class or not parents or size <= MOST_COLUMNS < len(states):
        # As textbooks set out a classifier: a column for each class.
        across = list(islice(np.ndindex(shape), MOST_COLUMNS))
        labels = [", ".join(row_labels(network, v, row)) for row in across]
        header = state_headers(names, labels) if parents else ["probability" * variable.discrete]
        rows = [[state, *(entry(row, s) for row in across)] for s, state in enumerate(states[:most])]
        header, total, left = [variable.name, *header], len(states), size - len(across)
    else:
        shown = states[:MOST_COLUMNS]
        rows = [
            [*row_labels(network, v, row), *(entry(row, s) for s in range(len(shown)))]
            for row in islice(np.ndindex(shape), most)
        ]
        header = [*names, *(state_headers([variable.name], shown) if variable.discrete else shown)]
        total, left = size, len(states) - len(shown)
    if left:
        title.append(muted(f"  without its last {counted(left, 'column')}"))
    return Grid(header, rows, title=title, total=total, most=most)


def _words_grid(network: BayesianNetwork, v: int, table: BagOfWordsCPD) -> Grid:
    rows = [
        [
            *row_labels(network, v, row),
            ", ".join(table.vocabulary[i] for i, _ in telling_words(table, row, _WORDS)),
        ]
        for row in islice(np.ndindex(table.totals.shape), MOST_COLUMNS)
    ]
    kind = "present or not" if table.documents is not None else "counted"
    title = [strong(table_title(network, v)), muted(f"  {counted(len(table.vocabulary), 'word')}, {kind}")]
    header = [*(network.names[p] for p in network.parents[v]), "most telling words"]
    return Grid(header, rows, title=title, total=table.totals.size)
