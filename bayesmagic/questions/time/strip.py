"""`whatif` over time: a strip of steps with a finding in any of them, and filtering beside smoothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_count
from bayesmagic.common.names import name_text, spell, state_text
from bayesmagic.compiler.time.findings import findings_of
from bayesmagic.errors import LimitError, QuestionError
from bayesmagic.language.parser import parse_evidence
from bayesmagic.language.subscripts import GAP
from bayesmagic.language.syntax import Do, Term, conjuncts
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.series import USUAL_STEPS, marginals_by_step
from bayesmagic.questions.time.unrolling import last_step
from bayesmagic.render.document import Block, Line, Note, abridged, muted
from bayesmagic.render.page import Page
from bayesmagic.render.time import steps_plot

if TYPE_CHECKING:
    import pandas as pd

MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Strip(Result):
    network: DynamicNetwork
    steps: int
    cells: Mapping[tuple[int, int], str]  # by process and step; a static process has just step 1
    others: tuple[str, ...]  # the evidence that is no finding in a cell, as it was typed
    watched: tuple[int, int]  # a process, and one of its states

    @classmethod
    def of(cls, network: DynamicNetwork, given: Sequence[Term]) -> Self:
        network.require_tables()
        variables, steps = network.processes.variables, max(last_step(network, tuple(given)), USUAL_STEPS)
        check_count(steps, MOST_STEPS, "steps in the live view", "ask P(…[t] | …) of a longer run")
        cells, others = {}, []
        findings_of(network, given)  # for any two that contradict each other
        for term in conjuncts(given):
            found = None if isinstance(term, Do) else findings_of(network, [term])
            if (
                not found
                or found.soft
                or any(p not in network.static and 0 in run.steps for p, run in found.runs.items())
            ):
                others.append(term.span.typed)
                continue
            for p, run in found.runs.items():
                for step, value in zip(run.steps.tolist(), run.values.tolist(), strict=True):
                    cells[p, max(step, 1)] = (
                        variables[p].states[value] if variables[p].discrete else spell(value)
                    )
        with_states = [
            p for p in network.processes.discrete if p in network.changing
        ] or network.processes.discrete
        if not with_states:
            raise QuestionError("no variable of this model has states, so there is nothing to follow")
        process = min(with_states, key=lambda p: (p in network.sensors, not network.max_lag(p)))
        strip = cls(network, steps, cells, tuple(others), (process, variables[process].yes or 0))
        strip.blocks()  # so that impossible evidence fails here
        return strip

    def with_cell(self, process: int, step: int, text: str) -> Self:
        """With no text, the cell is a gap."""
        cells = {**self.cells, (process, step): text}
        return replace(self, cells={place: its for place, its in cells.items() if its})

    def with_steps(self, steps: int) -> Self:
        steps = min(max(steps, 1), MOST_STEPS)
        return replace(
            self, steps=steps, cells={(p, t): text for (p, t), text in self.cells.items() if t <= steps}
        )

    def evidence(self, to_t: bool = False) -> str:
        network, terms = self.network, []
        for process in sorted({process for process, _ in self.cells}):
            name = name_text(network.processes.names[process])
            cells = (self.cells.get((process, step)) for step in range(1, self.steps + 1))
            values = [GAP if text is None else state_text(text) for text in cells]
            if process in network.static:
                terms.append(f"{name} = {values[0]}")
            else:
                terms.append(f"{name}[1..{'t' if to_t else self.steps}] = ({', '.join(values)})")
        return ", ".join([*terms, *self.others])

    @property
    def subject(self) -> str:
        variable = self.network.processes.variables[self.watched[0]]
        name = variable.name if self.watched[0] in self.network.static else f"{variable.name}[t]"
        return f"{name} = {state_text(variable.states[self.watched[1]])}"

    @cached_property
    def lines(self) -> dict[str, Floats]:
        process, state = self.watched
        lines = {}
        for label, to_t in (
            ("filtering: given the findings so far", True),
            ("smoothing: given them all", False),
        ):
            given = parse_evidence(self.evidence(to_t))
            last = max(self.steps, last_step(self.network, given))
            lines[label] = marginals_by_step(self.network, process, given, last)[state, : self.steps]
        return lines

    def blocks(self) -> list[Block]:
        try:
            return [steps_plot(self.subject, self.lines)]
        except LimitError as error:
            return [Note(f"Nothing is plotted: {error.message}.")]

    def page(self) -> Page:
        given = [Line([muted("Given "), abridged(self.evidence())])] if self.evidence() else []
        return Page([*given, *self.blocks()])

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = {label.partition(":")[0]: values for label, values in self.lines.items()}
        return pd.DataFrame(columns, pd.RangeIndex(1, self.steps + 1, name="step"))
