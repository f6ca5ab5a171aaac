"""`explain`: the answer to a `P(…)`, and how it is reached by hand."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Ints, Mask
from bayesmagic.common.numbers import exact
from bayesmagic.inference import query
from bayesmagic.language.syntax import Explain, Probability
from bayesmagic.model.evidence import Event, Evidence, holds, variables_in
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.questions import asking, continuous
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import Given, Query, resolve, resolve_given
from bayesmagic.questions.replay import Derivation, derive
from bayesmagic.questions.rows import fitting, merged

if TYPE_CHECKING:
    import pandas as pd

MOST_CASES = 8  # that are worked out, of a question's rows or a belief's states
_FEW_ROWS = 32  # a joint this small is shown whole
_MOST_COMBINATIONS = 4096  # of a smoothed joint, in which every combination has a weight


@dataclass(frozen=True, eq=False)
class RowSum:
    """The rows of a joint, with the variables outside `columns` summed out."""

    columns: tuple[int, ...]
    codes: Ints  # (columns, rows)
    weights: NDArray[Any]  # floats or Fractions, with any imagined rows
    fits: Mask  # the rows that agree with the evidence
    counted: NDArray[Any]  # the weights times any likelihoods; 0 where a row does not fit
    hits: Mask | None  # the rows that fit and in which the event holds

    def total(self, where: Mask) -> Fraction:
        total = self.counted[where].sum()
        return total if isinstance(total, Fraction) else exact(round(float(total), 12) or float(total))


@dataclass(frozen=True, eq=False)
class Mixture:
    """Jeffrey's rule: the mean of the answers in each state that is believed in."""

    weights: tuple[Fraction, ...]
    answers: tuple[float, ...] | None  # None for a table
    parts: tuple[Working, ...]  # the first few


@dataclass(frozen=True, eq=False)
class Working:
    query: Query  # with one case
    method: Method


Method: TypeAlias = Derivation | RowSum | Mixture | None  # None if it is too big to list


@dataclass(frozen=True, eq=False)
class Explanation:
    query: Query
    result: Any  # the answer to the question alone, from the inference core
    workings: tuple[Working, ...]  # one for each of the answer's first rows
    leaves: tuple[int, ...] = ()  # Gaussian or text variables asked about; `query` is then of their parents

    @property
    def number(self) -> float | None:
        number: float | None = getattr(self.result, "number", None)
        return number

    def frame(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.result.frame()
        return frame


def answer(statement: Explain, context: Context) -> Explanation:
    result = asking.answer(statement.question, context)
    leaves: tuple[int, ...] = ()
    if continuous.is_asked(statement.question, context.model):
        asked, leaves = _behind_leaves(statement.question, context)
    else:
        asked = resolve(statement.question, context)
    if leaves and not asked.targets:
        return Explanation(asked, result, (), leaves)
    possible = (
        evidence
        for _, evidence in asked.given.cases(asked.model)
        if not asked.given.each
        or all(query.log_probability(asked.model, case) > -math.inf for _, case in evidence.cases())
    )
    workings = (work(replace(asked, given=Given(evidence))) for evidence in islice(possible, MOST_CASES))
    return Explanation(asked, result, tuple(workings), leaves)


def _behind_leaves(question: Probability, context: Context) -> tuple[Query, tuple[int, ...]]:
    """A Gaussian or text leaf is a mixture, whose weights are the posterior of its parents."""
    network = context.network("explain")
    leaves = continuous.leaves_in(question, network)
    parents = tuple(dict.fromkeys(parent for v in leaves for parent in network.parents[v]))
    return Query(network, parents, None, resolve_given(question.given, context)), leaves


def work(asked: Query) -> Working:
    model, evidence, event = asked.model, asked.evidence, asked.event
    method: Method
    if evidence.jeffrey:
        parts = evidence.cases()
        answers = tuple(query.probability(model, event, case) for _, case in parts) if event else None
        worked = tuple(work(replace(asked, given=Given(case))) for _, case in parts[:MOST_CASES])
        method = Mixture(tuple(weight for weight, _ in parts), answers, worked)
    elif isinstance(model, JointDistribution):
        method = _row_sum(model, _variables(asked), event, evidence)
    else:
        method = _derivation(model, asked)
    return Working(asked, method)


def _variables(asked: Query) -> tuple[int, ...]:
    return asked.targets or tuple(dict.fromkeys(variables_in(asked.event) if asked.event else ()))


def _derivation(network: BayesianNetwork, asked: Query) -> Derivation:
    evidence, variables = asked.evidence, _variables(asked)
    if asked.event and len(variables) > 1 and not replace(evidence, do={}):
        # With nothing to divide by, a conjunction is a plain product: fill its states into the tables.
        filled = evidence.also(asked.event)
        small_table = asked.targets and len(variables) <= 3
        if not (filled.events or small_table or filled.observed.keys() & evidence.do.keys()):
            return derive(network, (), filled)
    return derive(network, variables, evidence)


def _row_sum(
    joint: JointDistribution, asked: tuple[int, ...], event: Event | None, evidence: Evidence
) -> RowSum | None:
    everything = tuple(range(len(joint.variables)))
    listed = math.prod(joint.sizes) if joint.pseudocounts else len(joint.weights)
    columns = everything if listed <= _FEW_ROWS else tuple(sorted({*asked, *evidence.mentioned}))
    sizes = [joint.sizes[v] for v in columns]
    if joint.pseudocounts and math.prod(sizes) > _MOST_COMBINATIONS:
        return None
    if joint.pseudocounts:
        codes = np.indices(sizes).reshape(len(columns), -1)
        places = np.ravel_multi_index(tuple(joint.codes[list(columns)]), sizes)
    else:
        codes, places = merged(joint.codes[list(columns)])

    weights: NDArray[Any] = np.bincount(places, joint.weights, codes.shape[1])
    if joint.written is not None:
        weights = np.full(codes.shape[1], Fraction(0))
        np.add.at(weights, places, np.array(joint.written))
    elif joint.pseudocounts:
        pseudocounts = joint.pseudocounts * (math.prod(joint.sizes) // math.prod(sizes))
        weights = np.array([exact(weight) + pseudocounts for weight in weights])

    def column(v: int) -> Ints:
        return np.asarray(codes[columns.index(v)])

    fits = np.broadcast_to(fitting(evidence, column), len(weights))
    counted = weights * fits
    for soft in evidence.likelihoods:
        counted = counted * np.array(soft.values, dtype=counted.dtype)[column(soft.variable)]
    return RowSum(columns, codes, weights, fits, counted, fits & holds(event, column) if event else None)
