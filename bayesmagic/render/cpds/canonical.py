"""Noisy-MAX and logical gates: as a table while that is small, and otherwise by the rule itself."""

from __future__ import annotations

from abc import abstractmethod
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import short
from bayesmagic.model.cpd.canonical import LogicalCPD, NoisyMaxCPD
from bayesmagic.model.notation import event_text
from bayesmagic.render.cpds.discrete import DiscreteView
from bayesmagic.render.document import MOST_COLUMNS, Grid, Text, abridged
from bayesmagic.render.figures import as_written
from bayesmagic.render.labels import state_headers, states_text

if TYPE_CHECKING:
    import pandas as pd

RuleRow: TypeAlias = tuple[str, list[Fraction]]  # a label, and a distribution over the variable's states


class RuleView(DiscreteView):
    rule_heading: ClassVar[str]  # of the rows' labels

    @abstractmethod
    def rule_rows(self) -> list[RuleRow]:
        """The few rows that define the whole CPD."""

    def grid(self, most_rows: int) -> Grid:
        if not self.is_large:
            return super().grid(most_rows)

        def entry(value: Fraction) -> Text:
            return as_written(value) if self.is_written else short(value)

        rule = self.rule_rows()
        header = [
            self.rule_heading,
            *state_headers([self.variable.name], self.variable.states[:MOST_COLUMNS]),
        ]
        rows = [[abridged(label, 90), *map(entry, row[:MOST_COLUMNS])] for label, row in rule[:most_rows]]
        return Grid(header, rows, title=self._heading(), total=len(rule), most=most_rows)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if not self.is_large:
            return super().frame()
        labels, rows = zip(*self.rule_rows(), strict=True)
        index = pd.Index(labels, name=self.rule_heading)
        columns = pd.Index(self.variable.states, name=self.variable.name)
        return pd.DataFrame(np.array(rows, dtype=float), index, columns)

    def frame_labels(self) -> list[str]:
        return [label for label, _ in self.rule_rows()] if self.is_large else super().frame_labels()


class NoisyMaxView(RuleView):
    cpd: NoisyMaxCPD
    rule_heading = "the effect of"

    def rule_rows(self) -> list[RuleRow]:
        cpd = self.cpd
        rows = [("the leak", list(cpd.leak.fractions([])))]
        for parent, link, present in zip(self.parents, cpd.links, cpd.present, strict=True):
            for state in sorted(present):
                label = f"{states_text(self.network, [parent], [state])} alone"
                rows.append((label, list(link.fractions([np.array(state)]))))
        return rows

    def auxiliary_states(self, size: int) -> tuple[str, ...]:
        return self.variable.states

    def auxiliary_names(self, count: int) -> list[str]:
        effects = [*(self.network.names[p] for p in self.parents), "leak"]
        steps = super().auxiliary_names(count - len(effects))
        return [*(f"{self.variable.name}.by.{effect}" for effect in effects), *steps]

    def auxiliary_note(self) -> str:
        name, first = self.variable.name, self.network.names[self.parents[0]]
        effect, step = name_text(f"{name}.by.{first}"), name_text(f"{name}.1")
        how = "by `or`" if self.variable.yes is not None else "by taking the greater"
        return f"{effect} is the effect of {name_text(first)} alone. {step} and so on join the effects {how}."


class LogicalView(RuleView):
    cpd: LogicalCPD
    rule_heading = "when"

    def rule_rows(self) -> list[RuleRow]:
        event = event_text(self.cpd.event, [self.network.variables[p] for p in self.parents])
        yes = [Fraction(state == self.cpd.yes) for state in range(2)]
        return [(event, yes), ("otherwise", yes[::-1])]

    def auxiliary_states(self, size: int) -> tuple[str, ...]:
        return ("no", "yes")

    def auxiliary_note(self) -> str:
        return f"{name_text(f'{self.variable.name}.1')} and so on each say whether a part of its rule holds."
