"""One variable's CPD, as panel.js draws it: sliders for its `parameters`, or else text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayesmagic.common.names import casefold
from bayesmagic.common.numbers import short
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.cpd.base import ParameterTable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import assignment_text
from bayesmagic.notebook.widgets.base import JsonObject
from bayesmagic.notebook.widgets.controls import MOST_LISTED
from bayesmagic.notebook.widgets.edits import EditedRow, Edits, RowAddress
from bayesmagic.render.labels import states_text
from bayesmagic.render.math import Prob

_MOST_ENTRIES = 32  # a larger table shows one row at a time
_MOST_STATES = 120  # sliders in one row
_MOST_CAUSE_SLIDERS = 400  # the search box reaches the rest
_MOST_UNSEARCHED = 12  # causes


def cpd_panel(edits: Edits, v: int, picked: tuple[int, ...], search: str) -> JsonObject:
    """`picked` is the row to show of a large table, and `search` narrows a list of causes by name."""
    network = edits.network
    variable = network.variables[v]
    if variable.domain == "text":
        return {}
    parents = listing([network.names[parent] for parent in network.parents[v]], most=6)
    panel: JsonObject = {"title": Prob(variable.name, parents).text}
    if not variable.discrete:
        return panel | _described_rows(network, v, picked)
    tables = network.table(v).parameters
    if not tables:
        return panel | {"definition": network.definition(v)}
    if tables[0].kind == "table":
        return panel | _table_sliders(edits, v, tables[0], picked)
    return panel | _cause_sliders(edits, v, tables, search)


# A row for each combination of the parents' states.


def _described_rows(network: BayesianNetwork, v: int, picked: tuple[int, ...]) -> JsonObject:
    rows, pickers = rows_and_pickers(network, network.parents[v], picked, entries_per_row=1)
    described = [
        {"given": states_text(network, network.parents[v], row), "formula": network.cpds[v].row_text(row)}
        for row in rows
    ]
    return {"rows": described, "pickers": pickers}


def _table_sliders(edits: Edits, v: int, table: ParameterTable, picked: tuple[int, ...]) -> JsonObject:
    network = edits.network
    variable = network.variables[v]
    rows, pickers = rows_and_pickers(
        network, network.parents[v], picked, entries_per_row=len(variable.states)
    )
    shown = []
    for row in rows:
        given = states_text(network, network.parents[v], row)
        sliders = [
            _slider(table, row, s, state, Prob(f"{variable.name} = {state}", given).text)
            for s, state in enumerate(variable.states[:_MOST_STATES])
        ]
        shown.append(_slider_row(edits, RowAddress(v, 0, row), given, sliders))
    unshown = len(variable.states) - _MOST_STATES
    return {"rows": shown, "pickers": pickers, "more": f"and {unshown} more states" if unshown > 0 else ""}


def rows_and_pickers(
    network: BayesianNetwork, parents: Sequence[int], picked: tuple[int, ...], entries_per_row: int
) -> tuple[list[tuple[int, ...]], list[JsonObject]]:
    """Every row of a small table. Of a large one, the picked row and a list of states for each parent."""
    shape = tuple(network.sizes[parent] for parent in parents)
    if math.prod(shape) * entries_per_row <= _MOST_ENTRIES:
        return list(np.ndindex(shape)), []
    return [picked], [
        {
            "name": network.names[parent],
            "states": network.variables[parent].states[:MOST_LISTED],
            "value": state,
        }
        for parent, state in zip(parents, picked, strict=True)
    ]


# A row for the leak, and one for each state in which a cause acts.


def _cause_sliders(edits: Edits, v: int, tables: Sequence[ParameterTable], search: str) -> JsonObject:
    network = edits.network
    variable, causes = network.variables[v], len(network.parents[v])
    addresses = list(_cause_rows(network, v, tables, casefold(search.strip())))
    if variable.yes is None:
        subject, per_row = variable.name, len(variable.states)
    else:
        subject, per_row = f"{variable.name} = {variable.states[variable.yes]}", 1
    shown = addresses[: max(_MOST_CAUSE_SLIDERS // per_row, 2)]
    unshown = len(addresses) - len(shown)
    searchable = causes > _MOST_UNSEARCHED or unshown > 0 or search
    return {
        "note": f"P({subject}) from each cause alone",
        "rows": [_cause_row(edits, address, tables[address.table]) for address in shown],
        "search": {"text": search, "hint": f"Find one of {counted(causes, 'cause')}"} if searchable else None,
        "more": f"and {unshown:,} more, which the search finds" if unshown else "",
    }


def _cause_rows(
    network: BayesianNetwork, v: int, tables: Sequence[ParameterTable], search: str
) -> Iterator[RowAddress]:
    """The leak first, where it is seen however many causes follow."""
    for position, table in sorted(enumerate(tables), key=lambda pair: pair[1].kind != "leak"):
        if all(search in casefold(network.names[network.parents[v][i]]) for i in table.given):
            for row in np.ndindex(table.values.shape[:-1]):
                if table.free is None or table.free[row]:
                    yield RowAddress(v, position, row)


def _cause_row(edits: Edits, address: RowAddress, table: ParameterTable) -> JsonObject:
    """A yes/no variable needs one slider, under the cause's name. Any other has one for each state."""
    network, row = edits.network, address.row
    variable = network.variables[address.variable]
    cause = _cause_name(network, address, table)
    if variable.yes is not None:
        label = "The leak" if table.kind == "leak" else f"The strength of {cause}"
        return _slider_row(edits, address, "", [_slider(table, row, variable.yes, cause, label)], inline=True)
    sliders = [
        _slider(table, row, s, state, Prob(f"{variable.name} = {state}", f"{cause} alone").text)
        for s, state in enumerate(variable.states[:_MOST_STATES])
    ]
    return _slider_row(edits, address, cause, sliders)


def _cause_name(network: BayesianNetwork, address: RowAddress, table: ParameterTable) -> str:
    """`leak`, `Cold` for a yes/no cause that is yes, or `Load = high`."""
    if table.kind == "leak":
        return "leak"
    [place], [state] = table.given, address.row
    cause = network.variables[network.parents[address.variable][place]]
    return cause.name if state == cause.yes else assignment_text(cause.name, cause.states[state])


def _slider_row(
    edits: Edits, address: RowAddress, given: str, sliders: list[JsonObject], inline: bool = False
) -> JsonObject:
    """`given` is its heading. An `inline` row is one line, with no heading."""
    edited = edits.rows.get(address, EditedRow(()))
    states = edits.original.variables[address.variable].states
    moved = listing([states[s] for s in edited.displaced], last=" and ") if len(states) > 2 else ""
    return {
        "table": address.table,
        "row": address.row,
        "given": given,
        "inline": inline,
        "edited": address in edits.rows,
        "note": f"{moved} moved, so that the row adds up to 1" if moved else "",
        "sliders": [slider | {"typed": slider["state"] in edited.typed} for slider in sliders],
    }


def _slider(table: ParameterTable, row: tuple[int, ...], state: int, name: str, label: str) -> JsonObject:
    """`name` stands beside it, and `label` is what a screen reader says."""
    value = float(table.values[row][state])
    return {"state": state, "name": name, "label": label, "value": value, "text": short(value)}
