"""Independence by the numbers: a joint distribution beside the product of its parts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import check_memory, settings
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence, state_is
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.questions.independent.separation import Sides
from bayesmagic.questions.shared.query import Given
from bayesmagic.render.distributions import likeliest
from bayesmagic.render.document import (
    MOST_ROWS,
    Block,
    Grid,
    Line,
    Note,
    Row,
    abridged,
)
from bayesmagic.render.math import Equals, Math, Numeral, Prob, side_by_side

MOST_LISTED = 4096  # combinations; past this, those that never occur in a joint are left out


@dataclass(frozen=True, eq=False)
class Factorisation:
    """Variables are independent given Z if P(X, Y | Z) = P(X | Z) P(Y | Z), in each combination of states."""

    model: CoreModel
    sides: Sides
    given: Given
    codes: Ints  # (the variables of `given.each` and then `asked`, combinations)
    together: Floats  # P(asked | given); 0 where what is given is impossible
    product: Floats  # of each side's own P(side | given)

    @property
    def asked(self) -> tuple[int, ...]:
        return tuple(chain(*self.sides))

    def _product(self, texts: Sequence[str], given: str) -> Math:
        """P(X | Z) P(Y | Z), with a text for each asked variable."""
        text_of = dict(zip(self.asked, texts, strict=True))
        return side_by_side(Prob(", ".join(text_of[v] for v in side), given) for side in self.sides)

    @property
    def agrees(self) -> bool:
        """But for rounding. Both columns sum to 1, so if these rows agree, the product is 0 in any other."""
        return not self.gaps.any()

    @cached_property
    def gaps(self) -> Floats:
        """Between the two columns; 0 where that may be rounding."""
        is_rounding = np.isclose(self.together, self.product, rtol=1e-9, atol=1e-290)
        return np.where(is_rounding, 0, np.abs(self.together - self.product))

    @property
    def widest(self) -> int:
        return int(np.argmax(self.gaps >= self.gaps.max() * (1 - 1e-9)))

    def table_blocks(self) -> list[Block]:
        model, gaps = self.model, self.gaps
        given = self.given.text(model, starred=False)
        names = [name_text(model.names[v]) for v in self.asked]
        scope = [model.variables[v] for v in (*self.given.each, *self.asked)]
        widest = None if self.agrees else self.widest
        rows = []
        for i in likeliest(self.together if self.agrees else gaps, MOST_ROWS):
            states = [variable.states[s] for variable, s in zip(scope, self.codes[:, i], strict=True)]
            rows.append(Row([*states, number(self.together[i]), number(self.product[i])], marked=i == widest))
        together = Prob(", ".join(names), given)
        product = self._product(names, given)
        blocks: list[Block] = [
            Grid([*(variable.name for variable in scope), together, product], rows, total=gaps.size),
            Note(
                "The two columns agree in every row."
                if self.agrees
                else f"The two columns differ by up to {number(gaps.max())}, in the marked row."
            ),
        ]
        if gaps.size < math.prod(len(variable.states) for variable in scope):
            blocks.append(Note("Combinations that never occur are left out."))
        return blocks

    def widest_line(self) -> Line:
        """The row that differs most, with enough digits to show it."""
        row, variables, conditions = self.widest, self.model.variables, len(self.given.each)
        states = self.codes[:, row].tolist()
        given = abridged(evidence_text(self.given.case(states[:conditions]), variables), 80)
        events = [
            event_text(state_is(v, s), variables)
            for v, s in zip(self.asked, states[conditions:], strict=True)
        ]
        together, product = self.together[row], self.product[row]
        digits = max(settings.digits, 2 + int(math.log10(max(together, product) / self.gaps[row])))
        left = Equals([Prob(", ".join(events), given), Numeral(number(together, digits))])
        right = Equals([self._product(events, given), Numeral(number(product, digits))])
        return Line([left, ", but ", right])


def compare(engine: Engine, sides: Sides, given: Given) -> Factorisation:
    scope = (*given.each, *chain(*sides))
    codes, weights = _combinations(engine, scope, given.evidence)
    conditions = list(range(len(given.each)))

    def pooled(rows: list[int]) -> Floats:
        """For each combination, the weight of all that share its states of these variables."""
        _, key = unique_rows(codes[rows])
        return np.asarray(np.bincount(key, weights)[key])

    totals = pooled(conditions)
    totals[totals == 0] = 1
    product = np.ones(len(weights))
    for side in sides:
        product *= pooled([*conditions, *map(scope.index, side)]) / totals
    return Factorisation(engine.model, sides, given, codes, weights / totals, product)


def _combinations(engine: Engine, scope: tuple[int, ...], evidence: Evidence) -> tuple[Ints, Floats]:
    """Combinations of these variables' states, as columns, and their weights under the evidence."""
    joint = engine.model
    sizes = [joint.sizes[v] for v in scope]
    lacks_rows = not isinstance(joint, JointDistribution) or joint.pseudocounts or joint.is_open
    if lacks_rows or math.prod(sizes) <= MOST_LISTED:
        way_out = "leave `smooth` out, group their states with `bins`"
        check_memory((2 * len(scope) + 8) * math.prod(sizes), "comparing these variables", way_out)
        return np.indices(sizes).reshape(len(scope), -1), engine.posterior(scope, evidence).ravel()
    assert isinstance(joint, JointDistribution)
    engine.require_possible(evidence)
    logs = engine.log_weights(joint.codes, evidence)
    weights = joint.weights * np.exp(logs - logs.max())
    occurring = np.flatnonzero(weights)
    codes = joint.codes[list(scope)][:, occurring]
    examples, places = unique_rows(codes)
    return codes[:, examples], np.asarray(np.bincount(places, weights[occurring]))
