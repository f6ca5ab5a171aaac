"""The live network: the clickable graph, with sliders on its tables."""

from __future__ import annotations

from IPython.core.getipython import get_ipython

from bayesmagic.errors import BayesError
from bayesmagic.inference import Engine, Posteriors
from bayesmagic.model.assumptions import check_exclusivity_known
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.notebook.widgets.base import Actions, JsonObject
from bayesmagic.notebook.widgets.cell_text import cell_text
from bayesmagic.notebook.widgets.edits import Edits, RowAddress, probability_from
from bayesmagic.notebook.widgets.graph import GraphWidget
from bayesmagic.notebook.widgets.panel import cpd_panel
from bayesmagic.render.boxes import fixed_state


class NetworkWidget(GraphWidget):
    _model: BayesianNetwork
    _causal = True

    def _graph_to_draw(self) -> BayesianNetwork:
        return self._model

    def _current_engine(self) -> Engine:
        return self._edited_engine

    def _actions(self) -> Actions:
        return {
            **super()._actions(),
            "slide": self._on_slide,
            "pick": self._on_pick,
            "search": self._on_search,
            "restore": self._on_restore,
        }

    def _start(self) -> None:
        self._edits, self._edited_engine = Edits(self._model), self._engine
        self._picked_rows: dict[int, tuple[int, ...]] = {}  # the row on show, of each large table
        self._searches: dict[int, str] = {}  # what narrows each long list of causes
        self._attempt: str | None = None  # the typing or dragging under way, and the edits from before it
        self._before_attempt = self._edits
        super()._start()

    def _frame(self, given: Evidence) -> JsonObject:
        if self._model.has_maybe_exclusive:
            check_exclusivity_known(self._model, given.mentioned, with_any_other=True)
        return {**super()._frame(given), "edited": self._edits.nodes, "edits": self._cell_text(given)}

    def _cell_text(self, given: Evidence) -> str:
        shell = get_ipython()
        return cell_text(self._edits, shell.user_ns if shell else {}, self._edited_engine.guards(given))

    def cell_finished(self) -> None:
        """The cell may have given the network a name, or given its name to another."""
        if self._edits.nodes:
            self.frame = {**self.frame, "edits": self._cell_text(self._given)}

    def _panel(self, v: int, given: Evidence, posteriors: Posteriors | None) -> JsonObject:
        evidence_row = tuple(fixed_state(parent, given) or 0 for parent in self._model.parents[v])
        picked = self._picked_rows.setdefault(v, evidence_row)
        return {
            **super()._panel(v, given, posteriors),
            **cpd_panel(self._edits, v, picked, self._searches.get(v, "")),
        }

    def _apply(self, edits: Edits, given: Evidence) -> None:
        """Edits that would make the evidence impossible are refused."""
        before = self._edits, self._edited_engine
        self._edited_engine = self._engine.for_network(edits.network) if edits.nodes else self._engine
        self._edits = edits
        try:
            self._show(given)
        except BaseException:
            self._edits, self._edited_engine = before
            raise
        self.evidence = self._as_dict()

    def _on_slide(
        self,
        v: int,
        row: list[int],
        state: int,
        value: str,
        table: int = 0,
        attempt: str | None = None,
        dragged: bool = False,
    ) -> None:
        """Each value of one `attempt` replaces the last, so the 1 on the way to 1/4 leaves no trace."""
        if attempt is None or attempt != self._attempt:
            self._attempt, self._before_attempt = attempt, self._edits
        edits, address = self._before_attempt, RowAddress(v, table, tuple(row))
        try:
            if value.strip():
                edits = self._with_entry(edits, address, state, value, typed=not dragged)
            self._apply(edits, self._given)
        except BayesError:
            self._apply(self._before_attempt, self._given)
            raise

    def _with_entry(self, edits: Edits, address: RowAddress, state: int, text: str, typed: bool) -> Edits:
        return edits.with_entry(address, state, probability_from(text), typed)

    def _on_pick(self, v: int, row: list[int]) -> None:
        self._picked_rows[v] = tuple(row)
        self._show(self._given)

    def _on_search(self, v: int, text: str) -> None:
        self._searches[v] = text
        self._show(self._given)

    def _on_restore(self, v: int) -> None:
        self._apply(self._edits.restored(v), self._given)

    def _on_reset(self) -> None:
        self._apply(Edits(self._model), Evidence())
