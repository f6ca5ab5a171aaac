"""The live network: the clickable graph, with sliders on its tables."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.numbers import normal, short
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.notebook.edits import Edits, entry_from
from bayesmagic.notebook.graph import LiveGraph
from bayesmagic.notebook.widget import Json

if TYPE_CHECKING:
    from bayesmagic.inference import Posteriors

_MOST_ENTRIES = 32  # a larger table shows one row at a time
_MOST_SLIDERS = 120  # in one row
_MOST_CHOICES = 500


class LiveNetwork(LiveGraph):
    _model: BayesianNetwork

    def _shape(self) -> BayesianNetwork:
        return self._model

    def _asked(self) -> BayesianNetwork:
        return self._edits.network

    def _start(self, introduce: bool) -> None:
        self._edits = Edits(self._model, self._model)
        self._rows: dict[int, tuple[int, ...]] = {}  # the row on show, of each large table
        super()._start(introduce)

    def _frame(self, given: Evidence) -> Json:
        edits = self._edits
        return {**super()._frame(given), "edited": sorted(edits.variables), "edits": edits.text(self._name)}

    def _panel(self, v: int, given: Evidence, beliefs: Posteriors | None) -> Json:
        panel = super()._panel(v, given, beliefs)
        network = self._edits.network
        variable, table = network.variables[v], network.cpds[v]
        parents = [network.variables[p] for p in network.parents[v]]
        shape = tuple(len(parent.states) for parent in parents)
        if variable.domain == "text":
            return panel
        known = tuple(given.do.get(p, given.observed.get(p, 0)) for p in network.parents[v])
        rows = [self._rows.setdefault(v, known)]
        if math.prod(shape) * max(len(variable.states), 1) <= _MOST_ENTRIES:
            rows = list(np.ndindex(shape))
        elif parents:
            panel["pickers"] = [
                {"name": parent.name, "states": parent.states[:_MOST_CHOICES], "value": state}
                for parent, state in zip(parents, rows[0], strict=True)
            ]
        panel["title"] = f"P({variable.name}{' | ' * bool(parents)}{', '.join(p.name for p in parents)})"
        panel["states"] = variable.states[:_MOST_SLIDERS]
        panel["unshown"] = max(len(variable.states) - _MOST_SLIDERS, 0)
        panel["rows"] = []
        for row in rows:
            given_text = ", ".join(f"{p.name} = {p.states[s]}" for p, s in zip(parents, row, strict=True))
            entry: Json = {"row": row, "given": given_text, "edited": (v, row) in self._edits.rows}
            if isinstance(table, GaussianCPD):
                entry["formula"] = normal(table.mean[row], table.variance[row] ** 0.5)
            else:
                values = network.table(v).values[row][:_MOST_SLIDERS].tolist()
                entry["values"] = [[value, short(value)] for value in values]
            panel["rows"].append(entry)
        return panel

    def _change(self, edits: Edits) -> None:
        old, self._edits = self._edits, edits
        try:
            self._show(self._given)
        except BaseException:
            self._edits = old
            raise

    def _on_slide(self, v: int, row: list[int], state: int, value: str) -> None:
        self._change(self._edits.with_entry(v, tuple(row), state, entry_from(value)))

    def _on_pick(self, v: int, row: list[int]) -> None:
        self._rows[v] = tuple(row)
        self._show(self._given)

    def _on_restore(self, v: int | None = None) -> None:
        self._change(self._edits.restored(v))

    def _on_reset(self) -> None:
        self._edits = self._edits.restored(None)
        super()._on_reset()
