"""The two steps of expectation maximisation (Dempster, Laird and Rubin, 1977).

They climb the log-likelihood of the rows, with what each leaves unknown summed out, plus a log prior:

    ℓ(θ) = Σ_rows weight · log P(row | θ) + log P(θ)

E-step: under θ, find each CPD's expected sufficient statistics. For a table, they are

    N(x, u) = Σ_rows weight · P(x, u | row, θ).

M-step: estimate θ from them as if they had been counted. For a table,

    θ(x | u) = (N(x, u) + α(x)) / Σₓ (N(x, u) + α(x)).

No such pair of steps lowers ℓ. θ is one vector `x`, made of a block for all the tables and blocks for the
leaves without states. Each kind's own formulas are in its `model/cpd/*/parameters.py`, and the loop that
repeats the steps is `optimize.em_steps`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.common.config import check_memory
from bayesmagic.inference import Engine, Expectation, LogFactor
from bayesmagic.learning.likelihood import leaf_log_likelihoods
from bayesmagic.learning.training_set import TrainingSet
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.kinds import LEAF_KINDS
from bayesmagic.model.cpd.parameters import LeafData, LeafParameters, ParameterBlock
from bayesmagic.model.cpd.statistics import SufficientStatistics
from bayesmagic.model.cpd.tabular.parameters import table_parameters
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.network import BayesianNetwork

_Parents: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Iterate:
    """One vector of parameters, and the result of the E-step there."""

    x: Floats
    value: float  # of the objective, ℓ
    log_likelihood: float  # of the rows that are possible
    impossible: float  # the weight of those that are not
    expected: list[Floats]  # each block's expected sufficient statistics

    def gain_over(self, other: Iterate) -> float:
        """Making a row impossible takes it out of the log-likelihood, which is no gain."""
        if self.impossible > other.impossible * (1 + 1e-9) or not math.isfinite(self.value):
            return -math.inf
        return self.value - other.value


class Objective:
    """ℓ for one graph and one set of rows."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.learned = [v for v in data.discrete if v not in data.fixed]
        shapes = {v: data.shape(data.family(v)) for v in self.learned}
        self._complete_counts = complete = {v: data.counts(data.family(v)) for v in self.learned}
        self._tables = table_parameters(shapes, data.settings, data.earlier, complete, data.row_weights)
        self._scopes = _leaf_scopes(data)
        self._leaves = _leaf_blocks(data)
        self._blocks: list[ParameterBlock] = [self._tables, *(leaves for _, leaves in self._leaves)]
        bounds = list(accumulate((block.size for block in self._blocks), initial=0))
        self._slices = [slice(start, stop) for start, stop in pairwise(bounds)]

        network = self.network(np.ones(bounds[-1]))  # inference plans by the graph, not by the numbers
        self._infer = Engine(network).expectation_step(data.codes, data.row_weights)
        written = {v: column for v, column in data.leaves.items() if v in data.fixed}
        self._written_logs = leaf_log_likelihoods(network, written)

    # The two steps.

    def e_step(self, x: Floats) -> Iterate:
        x = np.concatenate([block.normalized(part) for block, part in self._parts(x)])
        expectation = self._expectation(x)
        responsibilities = self._responsibilities(expectation)
        expected = [self._tables.flat(expectation.counts)]
        expected += [leaves.expected(responsibilities[parents]) for parents, leaves in self._leaves]
        log_prior = sum(block.log_prior(part) for block, part in self._parts(x))
        log_likelihood = expectation.log_likelihood
        return Iterate(x, log_likelihood + log_prior, log_likelihood, expectation.impossible, expected)

    def m_step(self, iterate: Iterate) -> Floats:
        return np.concatenate([block.m_step(expected) for block, _, expected in self._at(iterate)])

    def _expectation(self, x: Floats) -> Expectation:
        """Inference in every row: the tables' expected counts, and the posterior of the leaves' parents."""
        return self._infer(self.tables(x), self.leaf_factors(x))

    def _responsibilities(self, expectation: Expectation) -> dict[_Parents, Floats]:
        """For the parents of each leaf, (groups, rows): weight × P(group | row)."""
        return {
            parents: posterior.reshape(-1, self.data.rows) * self.data.row_weights
            for parents, posterior in zip(self._scopes, expectation.posteriors, strict=True)
        }

    # For gradient ascent and for acceleration.

    def gradient(self, iterate: Iterate) -> Floats:
        """∇ℓ, which is the gradient of the expected log-likelihood at the same point (Fisher's identity)."""
        return np.concatenate([block.gradient(x, expected) for block, x, expected in self._at(iterate)])

    def curvature(self, iterate: Iterate) -> Floats:
        """Roughly how sharply ℓ would bend along each parameter, were the data complete."""
        return np.concatenate([block.curvature(x, expected) for block, x, expected in self._at(iterate)])

    # What a vector means.

    def tables(self, x: Floats) -> dict[int, Floats]:
        """The probabilities of each learned table."""
        return self._tables.tables(x[self._slices[0]])

    def leaf_factors(self, x: Floats) -> list[LogFactor]:
        """The log-likelihood of the leaves' cells in each row, as one factor for each tuple of parents."""
        totals = dict(self._written_logs)
        for (parents, leaves), part in zip(self._leaves, self._slices[1:], strict=True):
            logs = leaves.log_likelihoods(x[part]).reshape(*self.data.shape(parents), self.data.rows)
            totals[parents] = totals[parents] + logs if parents in totals else logs
        return [(parents, totals[parents]) for parents in self._scopes]

    def cpds(self, x: Floats) -> dict[int, CPD]:
        """Of the learned variables."""
        return {v: cpd for block, part in self._parts(x) for v, cpd in block.cpds(part).items()}

    def network(self, x: Floats) -> BayesianNetwork:
        data, cpds = self.data, {**self.data.fixed, **self.cpds(x)}
        in_order = tuple(cpds[v] for v in range(len(data.variables)))
        return BayesianNetwork(variables=data.variables, parents=data.parents, cpds=in_order)

    def expected_counts(self, iterate: Iterate) -> dict[int, Floats]:
        """Of each learned table, from these rows alone."""
        return self._tables.split(iterate.expected[0])

    def final_counts(self, iterate: Iterate) -> dict[int, Floats]:
        """Of each learned table, with those of the earlier rows."""
        return self._tables.final_counts(iterate.expected[0])

    def statistics(self, iterate: Iterate) -> dict[int, SufficientStatistics]:
        """The expected statistics of every learned CPD, with those of the earlier rows."""
        statistics: dict[int, SufficientStatistics] = {
            v: StateCounts(counts) for v, counts in self.final_counts(iterate).items()
        }
        if self._leaves:
            responsibilities = self._responsibilities(self._expectation(iterate.x))
            for parents, leaves in self._leaves:
                statistics |= leaves.statistics(responsibilities[parents])
        return statistics

    # Where to start.

    def start(self, counts: Mapping[int, Floats] | None = None) -> Floats:
        """As written; or else from these counts, or from the rows that show each table's whole family."""
        counts = dict(self._complete_counts if counts is None else counts)
        for v in self._without_counts(counts):
            counts[v] = self.data.counts([v])  # the same in every row of its table
        parts = [self._tables.start(self._tables.flat(counts))]
        parts += [leaves.start(self._even_responsibilities(parents)) for parents, leaves in self._leaves]
        return self._with_written_start(np.concatenate(parts))

    def _with_written_start(self, x: Floats) -> Floats:
        if not self.data.start:
            return x
        return np.concatenate([block.started_at(part, self.data.start) for block, part in self._parts(x)])

    def symmetric_variables(self) -> list[int]:
        """The variables whose CPDs `start` leaves alike for all their parents' states.

        No step could part those rows, so they need a random start.
        """
        data = self.data
        variables = [v for v in self._without_counts(self._complete_counts) if data.parents[v]]
        for parents, leaves in self._leaves:
            if not leaves.has_earlier and set(parents).intersection(data.hidden):
                variables += leaves.variables
        return [v for v in variables if v not in data.start]

    def randomized(
        self, x: Floats, variables: Collection[int], rng: np.random.Generator, spread: float
    ) -> Floats:
        """A copy with the CPDs of these variables moved at random."""
        parts = [block.randomized(part, variables, rng, spread) for block, part in self._parts(x)]
        return self._with_written_start(np.concatenate(parts))

    def without_zeros(self, x: Floats) -> Floats:
        return np.concatenate([block.without_zeros(part) for block, part in self._parts(x)])

    def with_leaves_of(self, x: Floats, other: Objective, other_x: Floats) -> Floats:
        """The tables of `x`, with the leaves' parameters from a fit of the same rows under other arcs."""
        return np.concatenate([x[: self._tables.size], other_x[other._tables.size :]])

    def _without_counts(self, counts: Mapping[int, Floats]) -> list[int]:
        """The learned tables that neither these counts nor the earlier rows say anything of."""
        earlier = self._tables.split(self._tables.earlier)
        return [v for v in self.learned if not counts[v].any() and not earlier[v].any()]

    def _even_responsibilities(self, parents: _Parents) -> Floats:
        """(groups, rows): each row's weight, spread evenly over the parents' states that it leaves open."""
        responsibilities = self.data.row_weights[None]
        for parent in parents:
            codes, size = self.data.codes[parent], self.data.sizes[parent]
            shares = np.where(codes == MISSING, 1 / size, np.arange(size)[:, None] == codes)
            responsibilities = (responsibilities[:, None] * shares).reshape(-1, self.data.rows)
        return responsibilities

    def _parts(self, x: Floats) -> list[tuple[ParameterBlock, Floats]]:
        return [(block, x[part]) for block, part in zip(self._blocks, self._slices, strict=True)]

    def _at(self, iterate: Iterate) -> Iterator[tuple[ParameterBlock, Floats, Floats]]:
        """Each block, with its parameters and its expected statistics."""
        for (block, x), expected in zip(self._parts(iterate.x), iterate.expected, strict=True):
            yield block, x, expected


def _leaf_scopes(data: TrainingSet) -> list[_Parents]:
    """The distinct tuples of parents among the leaves. One that could not be held is refused."""
    for v in data.leaves:
        entries = math.prod(data.shape(data.parents[v])) * data.rows
        check_memory(4 * entries, f"learning {data.variables[v].name}", "give it fewer parents")
    return list(dict.fromkeys(data.parents[v] for v in data.leaves))


def _leaf_blocks(data: TrainingSet) -> list[tuple[_Parents, LeafParameters]]:
    """The parameters of the leaves that are learned. Those of one kind with the same parents go together."""
    blocks: list[tuple[_Parents, LeafParameters]] = []
    for domain, kind in LEAF_KINDS.items():
        siblings: dict[_Parents, dict[int, LeafData[object, SufficientStatistics]]] = {}
        for v, column in data.leaves.items():
            if data.variables[v].domain == domain and v not in data.fixed:
                known = data.earlier.get(v), data.observed.get(v)
                leaf = LeafData[object, SufficientStatistics](column, *known, data.settings[v])
                siblings.setdefault(data.parents[v], {})[v] = leaf
        for parents, leaves in siblings.items():
            made = kind.parameters(leaves, data.shape(parents), data.row_weights)
            blocks += [(parents, block) for block in made]
    return blocks
