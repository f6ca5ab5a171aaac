"""A table in memory in a model's terms: states as integers, numbers as floats, texts as word counts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, bin_codes, count_codes
from bayesmagic.data.columns import Unseen
from bayesmagic.data.threads import cached
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.provenance import DataReport
from bayesmagic.model.variables import Variable

LeafColumn: TypeAlias = Floats | Documents  # the values of a variable without states


def blank_codes(variables: Sequence[Variable], rows: int) -> Ints:
    """All MISSING, in the narrowest type that holds them: widen before doing arithmetic."""
    most = max([len(variable.states) for variable in variables], default=0)
    return np.full((len(variables), rows), MISSING, dtype=np.int8 if most < 127 else np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class EncodedData:
    variables: tuple[Variable, ...]
    codes: Ints  # (variables, rows): MISSING for a gap, and all along a hidden, Gaussian or text variable
    numbers: Mapping[int, Floats]  # of Gaussian and binned variables; NaN is a gap
    texts: Mapping[int, Documents]
    weights: Floats | None = None
    target: int | None = None
    unseen: Mapping[str, Unseen] = field(default_factory=dict)  # by variable; those cells became gaps
    positions: Ints | None = None  # of these rows in the table that was read; None if they are all of it
    # For training data:
    report: DataReport | None = None
    declared: frozenset[str] = frozenset()  # the variables whose states do not come from these rows

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.rows) if self.weights is None else self.weights

    @cached
    def leaves(self) -> dict[int, LeafColumn]:
        """The column of each observed variable that has no states."""
        numbers = {v: column for v, column in self.numbers.items() if not self.variables[v].discrete}
        return {**numbers, **self.texts}

    def take(self, rows: Ints) -> EncodedData:
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            numbers={v: numbers[rows] for v, numbers in self.numbers.items()},
            texts={v: documents.take(rows) for v, documents in self.texts.items()},
            weights=None if self.weights is None else self.weights[rows],
            positions=rows if self.positions is None else self.positions[rows],
        )

    def under(self, variables: tuple[Variable, ...]) -> EncodedData:
        """The same rows for other variables of the same names, with other bins or fewer states."""
        if variables == self.variables:
            return self
        place = {variable.name: v for v, variable in enumerate(self.variables)}
        old = {v: place[variable.name] for v, variable in enumerate(variables) if variable.name in place}
        codes, unseen = blank_codes(variables, self.rows), dict(self.unseen)
        for v, was in old.items():
            variable, before = variables[v], self.variables[was]
            if variable == before:
                codes[v] = self.codes[was]
            elif variable.edges is not None:
                codes[v] = bin_codes(self.numbers[was], variable.edges)
            elif variable.discrete:
                found = [variable.spellings.exact.get(state, MISSING) for state in before.states]
                codes[v] = np.array([*found, MISSING])[self.codes[was]]
                lost = count_codes(self.codes[was][codes[v] == MISSING], len(before.states))
                if lost.any():
                    unseen[variable.name] = {before.states[s]: int(lost[s]) for s in np.flatnonzero(lost)}
        return replace(
            self,
            variables=variables,
            codes=codes,
            numbers={v: self.numbers[was] for v, was in old.items() if was in self.numbers},
            texts={v: self.texts[was] for v, was in old.items() if was in self.texts},
            target=next((v for v, was in old.items() if was == self.target), None),
            unseen=unseen,
        )
