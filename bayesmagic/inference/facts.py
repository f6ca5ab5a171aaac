"""What some facts say of a probability: its least and greatest value over every joint that fits them.

Each fact is linear in the rows' probabilities, and stays true if all are scaled alike. So they can be scaled
to make P(e) = 1, and then P(A | e) is linear too (Charnes and Cooper).
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, NoReturn

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, log
from bayesmagic.common.numbers import short
from bayesmagic.errors import QuestionError
from bayesmagic.inference.methods import Method
from bayesmagic.inference.simplex import Polytope
from bayesmagic.model.cpd.base import Fractions
from bayesmagic.model.evidence import And, Event, Evidence, holds, state_is
from bayesmagic.model.facts import Fact, every_row
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.model.variables import Variable

_ADD_A_FACT = "state another fact; `P(…)` on its own gives the tightest bounds"


class Bounds(NamedTuple):
    low: Fraction
    high: Fraction
    joints: tuple[Fractions, Fractions]  # (rows,) each: distributions that fit the facts and reach the ends

    @property
    def settled(self) -> bool:
        return self.low == self.high


def _exactly(mask: Mask) -> Fractions:
    return mask.astype(int).astype(object)


class FactInference:
    """As `JointInference`, for answers that the facts settle. Any other is refused."""

    last_method: Method = "elimination"

    def __init__(self, variables: Sequence[Variable], facts: Sequence[Fact]) -> None:
        self._variables, self._facts = variables, facts
        self.codes = every_row(variables)
        self._equations = [fact.coefficients(self.codes) for fact in facts]
        self._polytopes: dict[tuple[Fraction, ...], Polytope] = {}

    def rows_of(self, event: Event) -> Fractions:
        """(rows,): 1 where the event holds, and else 0."""
        return _exactly(np.broadcast_to(holds(event, self.codes.__getitem__), self.codes.shape[1:]))

    def likelihoods(self, evidence: Evidence) -> Fractions:
        """(rows,): P(evidence | row)."""
        if evidence.do or evidence.jeffrey:
            raise QuestionError(
                f"{'do(…)' if evidence.do else 'belief(…)'} needs a whole model, and this cell states facts",
                hint="write a table for each variable",
            )
        weights = self.rows_of(
            And((*map(state_is, evidence.observed, evidence.observed.values()), *evidence.events))
        )
        for soft in evidence.likelihoods:
            weights = weights * np.array(soft.values, dtype=object)[self.codes[soft.variable]]
        return weights

    def _scaled_so(self, weights: Fractions) -> Polytope:
        """The joints that fit the facts, each scaled so that Σ weights · P(row) = 1."""
        key = tuple(weights)
        if key not in self._polytopes:
            if len(self._polytopes) > len(self._facts):
                self._polytopes.clear()
            self._polytopes[key] = Polytope([*self._equations, weights], [0] * len(self._equations) + [1])
        return self._polytopes[key]

    def can_happen(self, evidence: Evidence) -> bool:
        return not self._scaled_so(self.likelihoods(evidence)).is_empty

    def conflict(self) -> bool:
        """Whether no joint fits. One that does must give each fact's condition some probability."""
        conditions = dict.fromkeys([And(()), *(fact.given for fact in self._facts if fact.given)])
        if not self.can_happen(Evidence()):
            return True
        return not all(self.bounds(condition, Evidence()).high for condition in conditions)

    def only_joint(self) -> Fractions | None:
        """(rows,): the joint, if just one fits. Any other than a corner would use a row that it does not."""
        polytope = self._scaled_so(self.rows_of(And(())))
        corner = polytope.least(self.rows_of(And(())))
        unused = _exactly(corner == 0)
        return None if polytope.least(-unused) @ unused else corner

    def bounds(self, event: Event, evidence: Evidence) -> Bounds:
        """Of P(event | evidence), for evidence that can happen."""
        return self._bounds(self.rows_of(event), self.likelihoods(evidence))

    def _bounds(self, values: Fractions, weights: Fractions) -> Bounds:
        polytope, costs = self._scaled_so(weights), values * weights
        least, most = polytope.least(costs), polytope.least(-costs)
        return Bounds(
            Fraction(least @ costs), Fraction(most @ costs), (least / least.sum(), most / most.sum())
        )

    def _settled(self, bounds: Bounds, subject: str, evidence: Evidence) -> float:
        if not bounds.settled:
            question = " | ".join(filter(None, [subject, evidence_text(evidence, self._variables)]))
            ends = f"{short(bounds.low)} to {short(bounds.high)}"
            raise QuestionError(
                f"the facts do not settle P({question}): it may be from {ends}", hint=_ADD_A_FACT
            )
        return float(bounds.low)

    def event_weights(self, event: Event, evidence: Evidence) -> Floats:
        if not self.can_happen(evidence):
            return np.zeros(2)
        bounds = self.bounds(event, evidence)
        return np.array(
            [float(1 - bounds.low), self._settled(bounds, event_text(event, self._variables), evidence)]
        )

    def unnormalized_posterior(self, targets: Sequence[int], evidence: Evidence) -> Floats:
        table = np.zeros([len(self._variables[v].states) for v in targets])
        for states in np.ndindex(table.shape):
            table[states] = self.event_weights(And(tuple(map(state_is, targets, states))), evidence)[1]
        return table

    def log_evidence(self, evidence: Evidence) -> float:
        bounds = self._bounds(self.likelihoods(evidence), self.rows_of(And(())))
        return float(
            log(np.array(self._settled(bounds, evidence_text(evidence, self._variables), Evidence())))
        )

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        every = [self.unnormalized_posterior([v], evidence) for v in range(len(self._variables))]
        return np.concatenate(every), self.log_evidence(evidence)

    def best_states(self, targets: Sequence[int], evidence: Evidence) -> tuple[dict[int, int], float]:
        table = self.unnormalized_posterior(targets, evidence)
        best = map(int, np.unravel_index(table.argmax(), table.shape))
        return dict(zip(targets, best, strict=True)), float(log(table.max())) + self.log_evidence(evidence)

    def cost(self, evidence: Evidence, targets: Sequence[int] | None) -> float:
        return float(self.codes.size)

    def sample(self, codes: Ints, evidence: Evidence, rng: np.random.Generator) -> NoReturn:
        raise no_one_joint()

    @property
    def batch(self) -> NoReturn:
        raise no_one_joint()


def no_one_joint() -> QuestionError:
    return QuestionError(
        "this needs the whole joint distribution, and many fit these facts", hint=_ADD_A_FACT
    )
