"""How far data settles an answer. Each row of a counted table has a Dirichlet posterior:

    P(· | u) ~ Dirichlet(N(u, ·) + α)

The rows are drawn many times, and one variable elimination answers for all the draws, which lie along the
batch axis. Only the rows that a question reaches are drawn.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Mask, aligned, log, shift_of
from bayesmagic.common.config import check_count
from bayesmagic.common.progress import progress
from bayesmagic.errors import QuestionError
from bayesmagic.inference.elimination import VariableElimination
from bayesmagic.inference.factor_graph import FactorGraph
from bayesmagic.inference.factors import LOG_SUM_EXP, SUM_PRODUCT
from bayesmagic.inference.passes import TINY, forward
from bayesmagic.inference.plan import make_plan
from bayesmagic.inference.products import ROW
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Event, Evidence, Is, state_is, variables_in
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import event_text, evidence_text

Conditioned: TypeAlias = tuple[Event, Evidence]  # stands for P(event | evidence)

_PLANNED_DRAWS = 64  # enough for the plan to tell factors with draws from those without
_BLOCK_NUMBERS = 1 << 20
_LONG_RUN = 300  # draws of one Gamma; from here on, a call for each α is faster than one for all
_MOST_COST = 10**11
SMOOTH_HINT = "write `smooth laplace` or `smooth 0.5`: the smoothing is the interval's prior"


def dirichlet_draws(alphas: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(…, states, count), from (…, states): a Gamma(α) for each state, divided by their sum."""
    shape = (*alphas.shape, count)
    if alphas.min() < 0.1:  # these could underflow; Gamma(α) is Gamma(α + 1) U^(1/α)
        logs = (
            log(rng.standard_gamma(alphas[..., None] + 1, shape))
            - rng.exponential(size=shape) / alphas[..., None]
        )
        gammas = np.exp(logs - shift_of(logs, -2))
    elif count < _LONG_RUN:
        gammas = rng.standard_gamma(alphas[..., None], shape)
    else:
        gammas = np.empty(shape)
        for alpha, out in zip(alphas.flat, gammas.reshape(-1, count), strict=True):
            rng.standard_gamma(alpha, out=out)
    gammas /= gammas.sum(axis=-2, keepdims=True)
    return gammas


def _is_learned(network: BayesianNetwork, v: int) -> bool:
    return network.cpds[v].origin in ("counted", "fitted")


def _alphas(network: BayesianNetwork, v: int, rows: Mask) -> Floats:
    """(rows, states): the Dirichlet posteriors of these rows of a learned table."""
    cpd = network.cpds[v]
    if not isinstance(cpd, TabularCPD) or cpd.counts is None or cpd.origin == "fitted":
        name = (
            (network.undecomposed or network).names[v]
            if network.variables[v].role != "auxiliary"
            else "a table"
        )
        raise QuestionError(
            f"{name} was fitted to expected counts, which would make an interval too narrow",
            hint="learn from rows with no gaps and no hidden variables, or write that table",
        )
    alphas = cpd.counts + cpd.dirichlet_prior
    if len(empty := np.argwhere((alphas == 0) & rows[..., None])):
        *row, state = empty[0].tolist()
        given = evidence_text(Evidence(dict(zip(network.parents[v], row, strict=True))), network.variables)
        case = ", ".join(filter(None, [event_text(state_is(v, state), network.variables), given]))
        raise QuestionError(f"this interval would rest on a count of 0: no row has {case}", hint=SMOOTH_HINT)
    return np.asarray(alphas[rows])


class _DrawnQuestion:
    """P(event | evidence) for evidence with no belief, planned with a batch axis on its learned tables."""

    def __init__(self, elimination: VariableElimination, event: Event, evidence: Evidence) -> None:
        self._network = network = elimination.network
        self._event, self._evidence = event, evidence
        for leaf in evidence.leaf_values:
            if _is_learned(network, leaf):
                raise QuestionError(
                    f"an interval draws tables of counts, and {network.names[leaf]} is a "
                    f"{network.variables[leaf].adjective} variable",
                    hint="leave it out of the evidence or, if it is a number, learn it with `bins`",
                )
        requisite = elimination.requisite(evidence, list(variables_in(event)))
        self._graph = graph = FactorGraph(network, evidence, requisite, merge=False)
        self._keep = (*graph.indicator(event).scope, ROW)
        # A table with every variable fixed is the same above and below the line.
        self.drawn = {v: i for v, i in graph.table_at.items() if _is_learned(network, v) and graph.scopes[i]}
        scopes = list(graph.scopes)
        for i in self.drawn.values():
            scopes[i] += (ROW,)
        self._scopes = [*scopes, (ROW,)]  # so that the result has the axis, whatever is drawn
        plan = make_plan([*graph.sizes, _PLANNED_DRAWS], self._scopes, self._keep, entry_cost=200)
        self.plan = plan._replace(peak=plan.peak / _PLANNED_DRAWS, cost=plan.cost / _PLANNED_DRAWS)
        self.plan.check(hold=False)

    def rows(self, v: int) -> Mask:
        """(*parents): the rows of a table that the evidence leaves in play."""
        parents = self._network.parents[v]
        rows = np.zeros([self._network.sizes[parent] for parent in parents], dtype=bool)
        rows[self._graph.index(parents)] = True
        return rows

    def one_entry(self) -> tuple[float, float] | None:
        """If the answer is some entries of one row, their α and that of the row's others."""
        event, evidence = self._event, self._evidence
        if not isinstance(event, Is) or list(self.drawn) != [event.variable] or evidence.soft_variables:
            return None
        v = event.variable
        if sum(v in scope for scope in self._graph.scopes) > 2 or self._graph.scopes[self.drawn[v]] != (v,):
            return None
        (row,) = _alphas(self._network, v, self.rows(v))
        inside = np.isin(np.arange(len(row)), list(event.states))
        return (float(row[inside].sum()), float(row[~inside].sum())) if 0 < inside.sum() < len(row) else None

    def answers(self, tables: dict[int, tuple[Mask, Floats]], count: int) -> Floats:
        """(count,). For each table, `tables` says which rows were drawn, and holds their draws."""
        graph, draws = self._graph, {len(self._scopes) - 1: np.ones(count)}
        for v, i in self.drawn.items():
            rows, values = tables[v]
            own = self.rows(v)[rows]
            part = (values if own.all() else values[own])[:, graph.index([v])[0]]
            draws[i] = part.reshape(*graph.factors[i][1].shape, count)
        plain = [
            (scope, draws[i] if i in draws else graph.factors[i][1]) for i, scope in enumerate(self._scopes)
        ]
        weights = aligned(forward(self.plan, plain, SUM_PRODUCT)[-1], self._keep)
        if weights.sum(axis=0).min() < TINY:
            fixed = graph.log_factors()
            in_logs = [
                (scope, log(values)) if i in draws else fixed[i] for i, (scope, values) in enumerate(plain)
            ]
            logs = aligned(forward(self.plan, in_logs, LOG_SUM_EXP)[-1], self._keep)
            weights = np.exp(logs - shift_of(logs, 0))
        with np.errstate(invalid="ignore"):
            return np.asarray(weights[1] / weights.sum(axis=0))


def entry_posterior(
    elimination: VariableElimination, event: Event, evidence: Evidence
) -> tuple[float, float] | None:
    """a and b, if P(event | evidence) is read straight off one row of one table, and so is Beta(a, b)."""
    return None if evidence.jeffrey else _DrawnQuestion(elimination, event, evidence).one_entry()


def answers_under_draws(
    elimination: VariableElimination, asked: Sequence[Conditioned], count: int, rng: np.random.Generator
) -> Floats:
    """(asked, count): each answer under each draw of the tables. All the answers see the same draws."""
    parts = [
        (place, float(weight), _DrawnQuestion(elimination, event, case))
        for place, (event, evidence) in enumerate(asked)
        for weight, case in evidence.cases()
    ]
    rows: dict[int, Mask] = {}
    for _, _, question in parts:
        for v in question.drawn:
            rows[v] = np.asarray(question.rows(v) | rows.get(v, False))
    alphas = {v: _alphas(elimination.network, v, rows[v]) for v in sorted(rows)}
    entries = sum(its.size for its in alphas.values())
    cost = count * (8 * entries + sum(question.plan.cost for _, _, question in parts))
    check_count(math.ceil(cost), _MOST_COST, "steps of arithmetic for one interval", "observe more variables")

    block = int(max(_BLOCK_NUMBERS // (entries + max(question.plan.peak for _, _, question in parts)), 1))
    answers = np.zeros((len(asked), count))
    with progress("drawing tables", count) as advance:
        for start in range(0, count, block):
            size = min(block, count - start)
            tables = {v: (rows[v], dirichlet_draws(its, size, rng)) for v, its in alphas.items()}
            for place, weight, question in parts:
                answers[place, start : start + size] += weight * question.answers(tables, size)
            advance(size)
    return answers
