"""A joint distribution as a list of rows, with each row's probability under some evidence."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, log
from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.common.wording import listing
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import JointDistribution
from bayesmagic.render.distributions import chance_cells, chance_header, given_line, likeliest, order_title
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Grid, Note, Row

if TYPE_CHECKING:
    import pandas as pd

_MOST_VARIABLES = 24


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
        blocks.append(self._grid())
        if len(joint.variables) > _MOST_VARIABLES:
            blocks.append(Note(f"Columns not shown: {listing(joint.names[_MOST_VARIABLES:])}."))
        if others := math.prod(joint.sizes) - len(self.priors):
            many = f"{others:,}" if others < 10**15 else from_log(math.log(others))
            which = "The one other combination" if others == 1 else f"Each of the {many} other combinations"
            what = "prior probability" if self.evidence and self.rest else "probability"
            blocks.append(Note(f"{which} has {what} {number(self.rest)}."))
        return blocks

    def _grid(self) -> Grid:
        """Under evidence, the rows that match it are marked."""
        joint, conditional = self.joint, self.posteriors is not None
        values = self.priors if self.posteriors is None else self.posteriors
        variables = joint.variables[:_MOST_VARIABLES]
        header = [variable.name for variable in variables]
        if joint.written is None:
            header.append("count")
        rows = []
        for i in likeliest(values, MOST_ROWS):
            cells: list[Cell] = [variable.states[joint.codes[v, i]] for v, variable in enumerate(variables)]
            if joint.written is None:
                cells.append(short(joint.weights[i]))
            cells += chance_cells(values[i], self.priors[i] if conditional else None)
            rows.append(Row(cells, marked=conditional and bool(values[i] > 0)))
        header += chance_header(conditional)
        return Grid(header, rows, title=order_title(len(values)), total=len(values))


def rows_under(engine: Engine, evidence: Evidence) -> JointRows:
    """For a joint distribution's engine: P(row | e) = P(row) P(e | row) / P(e)."""
    joint = engine.model
    assert isinstance(joint, JointDistribution)
    # Exact, since smoothing can spread over more combinations than a float can count.
    total = Fraction(joint.weights.sum()) + joint.pseudocounts * math.prod(joint.sizes)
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
