"""A joint distribution as a list of rows, with each row's probability under some evidence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, log
from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import listing, width
from bayesmagic.inference import Engine, no_one_joint
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import JointDistribution
from bayesmagic.render.distributions import (
    given_line,
    likeliest,
    order_title,
    probability_cells,
    probability_header,
)
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Note, Row
from bayesmagic.render.figures import count_text
from bayesmagic.render.labels import state_names

if TYPE_CHECKING:
    import pandas as pd

_Cell = TypeVar("_Cell")

_MOST_VARIABLES = 24
_MOST_BEFORE_FIGURES = 48  # characters, with 3 between columns


class JointColumns(NamedTuple):
    """The variables that have a column. A wide table starts with its figures, then those in the evidence."""

    variables: list[int]
    is_wide: bool

    @classmethod
    def of(cls, joint: JointDistribution, evidence: Evidence, room: int = _MOST_BEFORE_FIGURES) -> Self:
        every = range(len(joint.variables))
        widths = (max(map(width, (one.name, *one.states))) + 3 for one in joint.variables[:_MOST_VARIABLES])
        if sum(widths) <= room:
            return cls(list(every), False)
        given = sorted(evidence.mentioned)
        return cls(list(dict.fromkeys([*given, *every]))[: max(_MOST_VARIABLES, len(given))], True)

    def arranged(self, states: Sequence[_Cell], figures: Sequence[_Cell]) -> list[_Cell]:
        return [*figures, *states] if self.is_wide else [*states, *figures]


@dataclass(frozen=True, eq=False)
class JointRows:
    """Only the stored rows: each other combination has the prior probability `rest`."""

    joint: JointDistribution
    evidence: Evidence
    priors: Floats
    rest: Fraction
    posteriors: Floats | None = None  # if there is evidence
    log_evidence: float = 0.0

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        joint = self.joint
        levels = [list(variable.states) for variable in joint.variables]
        index = pd.MultiIndex(levels, joint.codes.tolist(), names=joint.names)
        columns = {"probability": self.priors}
        if self.posteriors is not None:
            columns = {"probability": self.posteriors, "prior": self.priors}
        if joint.written is None:
            columns["count"] = joint.weights
        return pd.DataFrame(columns, index)

    def blocks(self) -> list[Block]:
        joint = self.joint
        blocks: list[Block] = [given_line(joint, self.evidence, self.log_evidence)] if self.evidence else []
        columns = JointColumns.of(joint, self.evidence)
        blocks.append(self._grid(columns))
        if left_out := [name for v, name in enumerate(joint.names) if v not in columns.variables]:
            blocks.append(Note(f"Columns not shown: {listing(left_out)}."))
        if others := math.prod(joint.sizes) - len(self.priors):
            many = count_text(others)
            which = "The one other combination" if others == 1 else f"Each of the {many} other combinations"
            what = "prior probability" if self.evidence and self.rest else "probability"
            blocks.append(Note(f"{which} has {what} {number(self.rest)}."))
        return blocks

    def _grid(self, columns: JointColumns) -> Grid:
        """Under evidence, the rows that match it are marked."""
        joint, conditional = self.joint, self.posteriors is not None
        values = self.priors if self.posteriors is None else self.posteriors
        is_counted = joint.written is None
        rows = []
        for i in likeliest(values, MOST_ROWS):
            states = state_names(joint, columns.variables, joint.codes[columns.variables, i])
            figures: list[Cell] = [short(joint.weights[i])] if is_counted else []
            figures += probability_cells(values[i], self.priors[i] if conditional else None)
            rows.append(Row(columns.arranged(states, figures), marked=conditional and bool(values[i] > 0)))
        headings = (["count"] if is_counted else []) + probability_header(conditional)
        header = columns.arranged([joint.names[v] for v in columns.variables], headings)
        return Grid(header, rows, title=order_title(len(values)), total=len(values))


def rows_under(engine: Engine, evidence: Evidence) -> JointRows:
    """For a joint distribution's engine: P(row | e) = P(row) P(e | row) / P(e)."""
    joint = engine.model
    assert isinstance(joint, JointDistribution)
    if joint.is_open:
        raise no_one_joint()
    total = joint.total_weight
    rest = joint.pseudocounts / total
    priors = joint.weights * float(1 / total) + float(rest)
    if not evidence:
        return JointRows(joint, evidence, priors, rest)
    log_evidence = engine.require_possible(evidence)
    plain = engine.without_jeffrey(evidence)
    log_total = math.log(total.numerator) - math.log(total.denominator)
    logs = log(joint.weights + float(joint.pseudocounts)) + engine.log_weights(joint.codes, plain)
    posteriors = np.exp(logs - log_total - engine.log_probability(plain))
    return JointRows(joint, evidence, priors, rest, posteriors, log_evidence)


def matching_rows(engine: Engine, codes: Ints, evidence: Evidence) -> Mask:
    """Which of these (variables, rows) states the evidence allows, whatever its soft parts say."""
    return engine.log_weights(codes, replace(evidence, likelihoods=(), jeffrey=None)) > -np.inf
