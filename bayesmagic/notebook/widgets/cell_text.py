"""The cell text that rebuilds a network with its changed tables, wherever the network came from."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np

from bayesmagic.common.names import name_text, spell, state_text
from bayesmagic.common.numbers import lossless
from bayesmagic.compiler.sources import model_behind
from bayesmagic.model.cpd.base import MOST_EXACT_ENTRIES
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.notebook.widgets.edits import Edits, RowAddress
from bayesmagic.render.labels import condition_text
from bayesmagic.render.math import Prob

_NAME_PREFIX = "_view_model_"  # of the name that a view binds to a model that has none


def cell_text(edits: Edits, namespace: dict[str, object], needs_data: bool) -> str:
    """The changes after `use NAME`, if a variable of the notebook holds this very network; else all of it.

    A network that cannot be written out is bound to a new name. So is one whose figures, with
    `needs_data`, depend on how its tables were learned: written out, they would claim more.
    """
    if not edits.nodes:
        return ""
    if (
        needs_data
        or isinstance(edits.network, TunedClassifier)
        or not all(_can_write_change(edits, v) for v in edits.cpds)
    ):
        return _use(edits.network, namespace)
    if _name_of(edits.original, namespace) is None and _can_write_whole(edits.network):
        from bayesmagic.compiler.writer import source_of  # which loads every file format

        return source_of(edits.network).rstrip()
    changes = (line for v in sorted(edits.cpds) for line in _changed_lines(edits, v))
    return "\n".join([_use(edits.original, namespace), *changes, *_changed_utilities(edits)])


def _changed_utilities(edits: Edits) -> list[str]:
    return [
        f"{utility.entry_text(edits.original.variables, index)} = {spell(utility.values.item(tuple(index)))}"
        for i, utility in sorted(edits.utilities.items())
        for index in np.argwhere(utility.values != edits.original.utilities[i].values).tolist()
    ]


def _name_of(network: BayesianNetwork, namespace: Mapping[str, object]) -> str | None:
    """IPython's own variables, such as `_`, change with each cell and are passed over."""
    for name, value in namespace.items():
        if model_behind(value) is network and (not name.startswith("_") or name.startswith(_NAME_PREFIX)):
            return name
    return None


def _use(network: BayesianNetwork, namespace: dict[str, object]) -> str:
    name = _name_of(network, namespace)
    if name is None:
        names = (f"{_NAME_PREFIX}{i}" for i in itertools.count(1))
        name = next(name for name in names if name not in namespace)
        namespace[name] = network
    remark = "  # this name lasts until the kernel restarts" if name.startswith(_NAME_PREFIX) else ""
    return f"use {name}{remark}"


def _can_write_whole(network: BayesianNetwork) -> bool:
    if isinstance(network, TunedClassifier) or any(
        variable.domain == "text" for variable in network.variables
    ):
        return False
    tabulated = (v for v in network.discrete if network.definition(v) is None)
    return sum(network.table(v).entries for v in tabulated) <= MOST_EXACT_ENTRIES


def _can_write_change(edits: Edits, v: int) -> bool:
    """A noisy-MAX can be written only as its full table."""
    cpd = edits.cpds[v]
    is_table = cpd.parameters[0].kind == "table"
    return is_table or cpd.entries <= MOST_EXACT_ENTRIES or edits.network.definition(v) is not None


def _changed_lines(edits: Edits, v: int) -> list[str]:
    """The changed rows of a full table. Any other parameter moves many rows, so its CPD goes whole."""
    if edits.cpds[v].parameters[0].kind != "table":
        from bayesmagic.compiler.writer import cpd_lines

        return cpd_lines(edits.network, v)
    return [_row_line(edits, address) for address in sorted(edits.rows) if address.variable == v]


def _row_line(edits: Edits, address: RowAddress) -> str:
    network, v = edits.original, address.variable
    head = Prob(name_text(network.names[v]), condition_text(network, network.parents[v], address.row)).text
    pairs = zip(network.variables[v].states, edits.rows[address].entries, strict=True)
    return f"{head} = " + ", ".join(f"{state_text(state)} {lossless(entry)}" for state, entry in pairs)
