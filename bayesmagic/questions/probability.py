"""`P(…)`: a distribution, a joint table or one probability, once or for each state of something."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.errors import LimitError
from bayesmagic.inference import query as inference
from bayesmagic.language.syntax import Probability
from bayesmagic.model.evidence import Event, Evidence, Not, holds
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions import continuous
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import Cases, Given, Query, all_yes, each_case, question_text, resolve
from bayesmagic.questions.rows import fitting

if TYPE_CHECKING:
    import pandas as pd

_TRUSTED = 1e-200  # a smaller share of one joint table may have underflowed, so is asked on its own


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Each case holds an array with an axis for each target: no axis for one probability."""

    model: CoreModel
    subject: str
    targets: tuple[int, ...]
    given: Given
    cases: Cases
    prior: Floats | None = None  # with no evidence, if there is some
    counts: tuple[float, float] | None = None  # in a counted joint: the rows for the event, and those given
    density: bool = False
    log: float | None = None  # of a single number, which may be too small for a float

    @property
    def text(self) -> str:
        return question_text(self.subject, self.given.text(self.model))

    @property
    def marked(self) -> tuple[int, ...] | None:
        return all_yes(self.model, self.targets)

    @property
    def number(self) -> float | None:
        values = self.cases.get(())
        return None if values is None or self.marked is None else float(values[self.marked])

    def frame(self) -> pd.DataFrame:
        """Rows whose condition is impossible are left out."""
        import pandas as pd

        from bayesmagic.questions.frames import combinations

        label = "density" if self.density else "probability"
        entries = combinations(self.model, self.targets) if self.targets else pd.Index([self.text])
        rows = [values.ravel() for values in self.cases.values() if values is not None]
        if not self.given.each:
            prior = {} if self.prior is None else {"prior": self.prior.ravel()}
            return pd.DataFrame({label: rows[0], **prior}, entries)
        possible = np.array([values is not None for values in self.cases.values()])
        index = combinations(self.model, self.given.each)[possible]
        return pd.DataFrame(np.array(rows), index, entries if self.targets else [label])


def answer(statement: Probability, context: Context) -> Probabilities | continuous.Mixture:
    if continuous.is_asked(statement, context.model):
        found = continuous.answer(statement, context)
        if isinstance(found, continuous.Mixture):
            return found
        return Probabilities(
            context.model, found.subject, (), found.given, found.cases, density=found.density, log=found.log
        )
    return probabilities(resolve(statement, context))


def number_of(statement: Probability, context: Context) -> float:
    """The one number that the question stands for."""
    if not continuous.is_asked(statement, context.model):
        query = resolve(statement, context)
        return inference.probability(query.model, query.one_event(), query.evidence)
    return continuous.number_of(statement, context)


def probabilities(query: Query) -> Probabilities:
    model, given = query.model, query.given

    def under(evidence: Evidence) -> Floats:
        if query.targets:
            return inference.joint(model, query.targets, evidence)
        assert query.event is not None
        return np.array(inference.probability(model, query.event, evidence))

    size = math.prod(model.sizes[v] for v in (*given.each, *query.targets))
    check_memory(
        3 * size, "this joint table", "ask about fewer variables"
    )  # with its prior, and a copy to sort
    cases = each_case(model, given, under, _all_at_once(query))
    prior = _prior(under) if given.evidence and not given.each else None
    log = _log(query) if not (query.targets or given.each or cases[()]) else None
    return Probabilities(model, query.subject, query.targets, given, cases, prior, _counts(query), log=log)


def _log(query: Query) -> float:
    """Tells an impossible event from one that has underflowed."""
    assert query.event is not None
    model, plain = query.model, inference.without_belief(query.model, query.evidence)
    return inference.log_probability(model, plain.also(query.event)) - inference.log_probability(model, plain)


def _prior(under: Callable[[Evidence], Floats]) -> Floats | None:
    try:
        return under(Evidence())
    except LimitError:  # evidence can bring a question within the limit
        return None


def _all_at_once(query: Query) -> Cases:
    """The cases that can be read out of one table: all of them, where they are plain conditions."""
    model, given, evidence = query.model, query.given, query.evidence
    if not given.each or given.forced or evidence.jeffrey or set(given.each) & set(query.targets):
        return {}
    combinations = given.combinations(model)
    try:
        if query.targets:
            table = inference.joint(model, (*given.each, *query.targets), evidence)
            totals = table.sum(axis=tuple(range(len(given.each), table.ndim)))
        else:
            assert query.event is not None
            table, rest = (
                _share(model, given.each, side, evidence) for side in (query.event, Not(query.event))
            )
            totals = table + rest
    except LimitError:
        return {}
    # Sums of counts cannot underflow, so there a 0 is a true 0.
    counts = isinstance(model, JointDistribution) and not (model.pseudocounts or evidence.likelihoods)
    known: Cases = {}
    for states in combinations:
        if totals[states] > _TRUSTED:
            known[states] = np.asarray(table[states] / totals[states])
        elif counts and not totals[states]:
            known[states] = None
    return known


def _share(model: CoreModel, each: tuple[int, ...], event: Event, evidence: Evidence) -> Floats:
    """P(each, event | evidence)."""
    chance = inference.probability(model, event, evidence)
    if not chance:
        return np.zeros([model.sizes[v] for v in each])
    return chance * inference.joint(model, each, evidence.also(event))


def _counts(query: Query) -> tuple[float, float] | None:
    model, evidence = query.model, query.evidence
    if not isinstance(model, JointDistribution) or model.written is not None or model.pseudocounts:
        return None
    if query.event is None or query.given.each or evidence.likelihoods or evidence.jeffrey:
        return None
    given = model.weights * fitting(evidence, model.codes.__getitem__)
    return float(given[holds(query.event, model.codes.__getitem__)].sum()), float(given.sum())
