"""What every view of a CPD offers: a grid, a frame, and its lines in a classifier's working."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import exact, from_log
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.document import MOST_COLUMNS, Block, Grid, Inline, Text, abridged, muted, strong
from bayesmagic.render.figures import as_counted, with_decimal
from bayesmagic.render.labels import combination_index, state_headers, state_names, states_text
from bayesmagic.render.math import Math, Numeral, Power, Prob

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ClassRows:
    """One row of a CPD for each class, where every other parent is known."""

    classes: int
    parents: tuple[Ints, ...]  # each parent's state: (classes,) for the class, and one number for another
    given: str  # for a label: ` | Wind = weak`, if there are other parents

    def per_class(self, values: Floats) -> Floats:
        """(classes,), even for a CPD that does not depend on the class."""
        return values if np.shape(values) == (self.classes,) else np.broadcast_to(values, self.classes)


@dataclass(frozen=True, eq=False)
class LikelihoodLine:
    """One factor of a classifier's product, with a number for each class."""

    variable: int
    label: str
    logs: Floats  # (classes,), for all `times` together
    times: int = field(default=1, kw_only=True)  # how often the finding occurs, as a word can
    pooled: bool = field(default=False, kw_only=True)  # whether it is the product of many findings

    note: ClassVar[str | None] = None  # what the working says of lines like this
    zero_hint: ClassVar[str | None] = None  # what to do if such a line rules out every class

    def entry(self, c: int) -> list[Inline]:
        """What the line shows for one class: the main figure first."""
        return [strong(Numeral(from_log(self.logs[c])))]

    def weight_of_evidence(self, c: int, against: int) -> float:
        """log P(finding | c) − log P(finding | against), for two classes. May be infinite."""
        first, second = float(self.logs[c]), float(self.logs[against])
        return 0.0 if first == second else first - second


@dataclass(frozen=True, eq=False)
class CountedLine(LikelihoodLine):
    numerators: Floats  # (classes,), with smoothing
    denominators: Floats

    def entry(self, c: int) -> list[Inline]:
        if not self.denominators[c]:
            return super().entry(c)
        top, bottom = (exact(round(counts[c], 9)) for counts in (self.numerators, self.denominators))
        fraction: Math = as_counted(top, bottom)
        if self.times > 1:
            fraction = Power(fraction, self.times)
        return with_decimal(fraction, from_log(self.logs[c]))


class CPDView(ABC):
    """One variable's CPD, in the names of its network. A subclass narrows `cpd` to its kind in `VIEWS`."""

    def __init__(self, network: BayesianNetwork, v: int) -> None:
        self.network, self.v = network, v
        self.variable, self.parents, self.cpd = network.variables[v], network.parents[v], network.cpds[v]

    @abstractmethod
    def grid(self, most_rows: int) -> Grid:
        """A short form, to stand among the other tables."""

    @abstractmethod
    def full_frame(self) -> pd.DataFrame:
        """A row for each combination of the parents' states."""

    @abstractmethod
    def likelihood_lines(self, value: Value, rows: ClassRows) -> Iterator[LikelihoodLine]:
        """Lines whose product is P(variable = value | parents), for each class."""

    def details(self, most_rows: int) -> list[Block]:
        """All that `show` has to say of this CPD."""
        return [self.grid(most_rows)]

    def frame(self) -> pd.DataFrame:
        """Every number that defines the CPD, which need not take a full table."""
        return self.full_frame()

    def frame_labels(self) -> list[str]:
        """What each row of `frame` is conditional on."""
        return [states_text(self.network, self.parents, row) for row in np.ndindex(self.parent_shape)]

    def skipped(self, value: Value) -> list[str]:
        """The parts of a value that have no line, as training never saw them."""
        return []

    @property
    def title(self) -> Prob:
        parents = listing([name_text(self.network.names[p]) for p in self.parents])
        return Prob(name_text(self.variable.name), parents)

    @property
    def parent_shape(self) -> tuple[int, ...]:
        return tuple(self.network.sizes[p] for p in self.parents)

    def _frame_of(self, values: Floats, columns: Sequence[str]) -> pd.DataFrame:
        """From an array of (*parents, columns)."""
        import pandas as pd

        index = combination_index(self.network, self.parents)
        rows = values.reshape(len(index), len(columns))
        return pd.DataFrame(rows, index, pd.Index(list(columns), name=self.variable.name), copy=True)

    def _heading(self) -> list[Inline]:
        """The title, and the line that defines the CPD if there is one."""
        heading: list[Inline] = [strong(self.title)]
        if definition := self.network.definition(self.v):
            heading.append(muted(f"  {abridged(definition, 90)}"))
        return heading

    def _grid_of(
        self, columns: Sequence[str], entry: Callable[[tuple[int, ...], int], Text], most_rows: int
    ) -> Grid:
        """`entry(the parents' states, a column)` for each, turned whichever way reads best."""
        network, parents, variable = self.network, self.parents, self.variable
        names, shape = [network.names[p] for p in parents], self.parent_shape
        size = math.prod(shape)
        by_class = parents == (network.target,) and size <= max(MOST_COLUMNS, len(columns))
        fits_only_turned = size <= MOST_COLUMNS and len(columns) > MOST_COLUMNS
        header: list[Text]
        if by_class or not parents or fits_only_turned:
            # As textbooks set out a classifier: a column for each class.
            across = list(islice(np.ndindex(shape), MOST_COLUMNS))
            if parents:
                labels = [", ".join(state_names(network, parents, row)) for row in across]
                header = [variable.name, *state_headers(names, labels)]
            else:
                header = [variable.name, "probability" if variable.discrete else ""]
            rows = [[name, *(entry(row, c) for row in across)] for c, name in enumerate(columns[:most_rows])]
            total, left_out = len(columns), size - len(across)
        else:
            shown = columns[:MOST_COLUMNS]
            header = [*names, *(state_headers([variable.name], shown) if variable.discrete else shown)]
            rows = [
                [*state_names(network, parents, row), *(entry(row, c) for c in range(len(shown)))]
                for row in islice(np.ndindex(shape), most_rows)
            ]
            total, left_out = size, len(columns) - len(shown)
        title = self._heading()
        if left_out:
            title.append(muted(f"  without its last {counted(left_out, 'column')}"))
        return Grid(header, rows, title=title, total=total, most=most_rows)
