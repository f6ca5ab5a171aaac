"""What EM and the gradient both climb: the log-likelihood plus the smoothing prior, over one vector.

The vector holds the square root of every learned probability, then the Gaussians' parameters. Any vector is
then a valid model, so a step may go anywhere, and a probability can reach 0 without running to infinity.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.inference import Engine
from bayesmagic.learning.leaves import TINY, Normals, Texts
from bayesmagic.learning.problem import TrainingSet
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian import GaussianCPD, normal_log_density
from bayesmagic.model.cpd.statistics import Moments, SufficientStatistics, WordCounts
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork

Factors: TypeAlias = list[tuple[tuple[int, ...], Floats]]


@dataclass(frozen=True, eq=False)
class Point:
    """One set of parameters, and the E-step there."""

    x: Floats
    value: float  # of the objective
    log_likelihood: float
    impossible: float
    counts: Floats  # expected, for every table end to end
    sums: list[Floats]  # for each group of Gaussians

    def gain_over(self, other: Point) -> float:
        """Making a row impossible takes it out of the log-likelihood, which is no gain."""
        if self.impossible > other.impossible * (1 + 1e-9) or not math.isfinite(self.value):
            return -math.inf
        return self.value - other.value


@dataclass(eq=False)
class _Leaves:
    """The Gaussian and text leaves that share these parents: one factor for inference."""

    scope: tuple[int, ...]
    shape: tuple[int, ...]
    written: Floats  # (groups, rows): the logs from written Gaussians
    gaussians: list[int] = field(default_factory=list)
    texts: dict[int, Texts] = field(default_factory=dict)


class Objective:
    def __init__(self, problem: TrainingSet) -> None:
        self.problem = problem
        self.learned = [v for v, size in enumerate(problem.sizes) if size and v not in problem.fixed]
        self._leaves = self._grouped_leaves()
        self._lay_out_tables()
        self._normals: dict[_Leaves, tuple[Normals, slice]] = {}
        self.size = self._entries
        for leaves in self._leaves:
            if leaves.gaussians:
                columns = [problem.readings[v] for v in leaves.gaussians]
                earlier = [
                    old if isinstance(old := problem.earlier.get(v), Moments) else None
                    for v in leaves.gaussians
                ]
                normals = Normals(columns, problem.row_weights, len(leaves.written), earlier)
                self._normals[leaves] = normals, slice(self.size, self.size + math.prod(normals.shape))
                self.size += math.prod(normals.shape)
        self._seen = self._flat({v: problem.counted(v) for v in self.learned})
        self._rows = Engine(self.network(np.ones(self.size))).expectation_step(
            problem.codes, problem.row_weights
        )

    def _grouped_leaves(self) -> list[_Leaves]:
        problem, rows = self.problem, self.problem.codes.shape[1]
        found: dict[tuple[int, ...], _Leaves] = {}
        for v in (*problem.readings, *problem.bags):
            scope = problem.parents[v]
            shape = tuple(problem.sizes[p] for p in scope)
            if scope not in found:
                name = problem.variables[v].name
                check_memory(4 * math.prod(shape) * rows, f"learning {name}", "give it fewer parents")
                found[scope] = _Leaves(scope, shape, np.zeros((math.prod(shape), rows)))
            leaves, old = found[scope], problem.earlier.get(v)
            if isinstance(table := problem.fixed.get(v), GaussianCPD):
                columns = GaussianCPD(table.mean.reshape(-1, 1), table.variance.reshape(-1, 1))
                logs = normal_log_density(problem.readings[v], columns.mean, columns.variance)
                leaves.written += np.where(np.isnan(logs), 0, logs)
            elif v in problem.readings:
                leaves.gaussians.append(v)
            else:
                earlier = old if isinstance(old, WordCounts) else None
                leaves.texts[v] = Texts(problem.bags[v], math.prod(shape), earlier)
        return list(found.values())

    def _lay_out_tables(self) -> None:
        problem = self.problem
        texts = {v: text for leaves in self._leaves for v, text in leaves.texts.items()}
        shapes = {v: problem.shape(v) for v in self.learned} | {v: t.earlier.shape for v, t in texts.items()}
        self._places: dict[int, tuple[slice, tuple[int, ...]]] = {}
        self._entries, widths = 0, [np.zeros(0, dtype=np.intp)]
        for v, shape in shapes.items():
            size = math.prod(shape)
            check_memory(40 * (self._entries + size), "learning these tables", "give variables fewer parents")
            self._places[v] = slice(self._entries, self._entries + size), shape
            self._entries += size
            widths.append(np.full(size // max(shape[-1], 1), shape[-1]))
        self._widths = np.concatenate(widths)
        self._starts = np.cumsum(self._widths) - self._widths
        earlier = {v: old for v in self.learned if isinstance(old := problem.earlier.get(v), np.ndarray)}
        self._earlier = self._flat(earlier | {v: text.earlier for v, text in texts.items()})
        pseudocounts = {v: np.array(problem.pseudocounts.get(v) or 0, dtype=float) for v in self.learned}
        self._prior = self._earlier + self._flat(
            pseudocounts | {v: np.array(float(problem.bags[v].pseudocounts)) for v in texts}
        )

    def _flat(self, tables: Mapping[int, Floats]) -> Floats:
        flat = np.zeros(self._entries)
        for v, table in tables.items():
            self._table(flat, v)[...] = table
        return flat

    def _table(self, flat: Floats, v: int) -> Floats:
        place, shape = self._places[v]
        return flat[place].reshape(shape)

    def _totals(self, flat: Floats) -> Floats:
        """For each entry, the sum of its row."""
        return np.repeat(np.add.reduceat(flat, self._starts), self._widths) if len(flat) else flat

    def _shares(self, flat: Floats) -> Floats:
        totals = self._totals(flat)
        if totals.all():
            return flat / totals
        return np.divide(flat, totals, out=1 / np.repeat(self._widths, self._widths), where=totals > 0)

    def _probabilities(self, x: Floats) -> Floats:
        return self._shares(x[: self._entries] ** 2)

    def _tables(self, flat: Floats) -> dict[int, Floats]:
        return {v: self._table(flat, v) for v in self.learned}

    def network(self, x: Floats) -> BayesianNetwork:
        """The discrete part of the model. Its other leaves speak through `factors`."""
        tables = self._tables(self._probabilities(x))
        silent = GaussianCPD(np.zeros(()), np.ones(()))
        every: list[CPD] = [
            TabularCPD(tables[v]) if v in tables else self.problem.fixed.get(v, silent)
            for v in range(len(self.problem.sizes))
        ]
        return BayesianNetwork(
            variables=self.problem.variables, parents=self.problem.parents, cpds=tuple(every)
        )

    def factors(self, x: Floats) -> Factors:
        found = []
        for leaves in self._leaves:
            logs = leaves.written
            for v, text in leaves.texts.items():
                logs = logs + text.logs(self._table(self._probabilities(x), v))
            if leaves in self._normals:
                normals, place = self._normals[leaves]
                logs = logs + normals.logs(x[place].reshape(normals.shape))
            found.append((leaves.scope, logs.reshape(*leaves.shape, -1)))
        return found

    def _expect(self, x: Floats) -> tuple[Point, list[Floats]]:
        flat = self._probabilities(x)
        x = np.concatenate([np.sqrt(flat), x[self._entries :]])
        found = self._rows(self._tables(flat), self.factors(x))
        counts = {v: found.counts[v] for v in self.learned}
        prior = float(self._prior @ np.log(np.maximum(flat, TINY)))
        sums, all_shares = [], []
        for leaves, posterior in zip(self._leaves, found.posteriors, strict=True):
            shares = posterior.reshape(leaves.written.shape) * self.problem.row_weights
            all_shares.append(shares)
            counts |= {v: text.counts(shares) for v, text in leaves.texts.items()}
            if leaves in self._normals:
                normals, place = self._normals[leaves]
                sums.append(normals.sums(shares))
                prior += float(
                    (normals.coefficients(x[place].reshape(normals.shape)) * normals.earlier).sum()
                )
        likelihood = float(found.log_likelihood)
        return Point(
            x, likelihood + prior, likelihood, float(found.impossible), self._flat(counts), sums
        ), all_shares

    def at(self, x: Floats) -> Point:
        """The E-step."""
        return self._expect(x)[0]

    def _gaussians(self, point: Point) -> list[tuple[Normals, Floats, Floats]]:
        pairs = zip(self._normals.values(), point.sums, strict=True)
        return [(normals, point.x[place].reshape(normals.shape), sums) for (normals, place), sums in pairs]

    def best(self, point: Point) -> Floats:
        """The M-step."""
        rest = [normals.best(sums) for normals, _, sums in self._gaussians(point)]
        return np.concatenate([np.sqrt(self._shares(point.counts + self._prior)), *rest], axis=None)

    def gradient(self, point: Point) -> Floats:
        """An entry's derivative is its expected count over its value (Binder and others, 1997)."""
        roots, counts = point.x[: self._entries], point.counts + self._prior
        ratios = np.divide(counts, roots, out=np.zeros(len(roots)), where=roots > 0)
        rest = [normals.gradient(x, sums) for normals, x, sums in self._gaussians(point)]
        return np.concatenate([2 * (ratios - self._totals(counts) * roots), *rest], axis=None)

    def curvature(self, point: Point) -> Floats:
        """Roughly how sharply the objective would bend along each parameter, were the data complete."""
        totals = self._totals(point.counts + self._prior)
        rest = [normals.curvature(x, sums) for normals, x, sums in self._gaussians(point)]
        return np.concatenate([4 * (totals + 1e-9 * self.problem.row_weights.sum()), *rest], axis=None)

    def unanchored(self) -> list[int]:
        """The tables that no row shows whole. Counting leaves their rows alike, and no step parts them."""
        known = self._seen + self._earlier
        blank = [v for v in self._places if self.problem.parents[v] and not self._table(known, v).any()]
        blank += [
            v
            for leaves, (normals, _) in self._normals.items()
            if not normals.earlier.any()
            for v in leaves.gaussians
        ]
        return [
            v for v in blank if v in self.learned or set(self.problem.parents[v]) & set(self.problem.hidden)
        ]

    def start(self, counts: Mapping[int, Floats] | None = None) -> Floats:
        """From these counts, or the rows that show each table. No entry is 0, which it would stay."""
        flat = self._earlier + (self._seen if counts is None else self._flat(counts))
        weights = self.problem.row_weights
        for v in self.learned:
            if not (table := self._table(flat, v)).any():
                codes = self.problem.codes[v]
                table[...] = np.bincount(codes + 1, weights, table.shape[-1] + 1)[1:]
        rest = []
        for leaves in self._leaves:
            shares = self._known_shares(leaves)
            for v, text in leaves.texts.items():
                self._table(flat, v)[...] += text.counts(shares)
            if leaves in self._normals:
                normals, _ = self._normals[leaves]
                rest.append(normals.best(normals.sums(shares)) + np.array([0, 0.01])[:, None, None])
        roots = np.sqrt(self._shares(flat + self._prior - self._earlier + min(weights.min(), 1) / 4))
        return np.concatenate([roots, *rest], axis=None)

    def with_leaves(self, x: Floats, other: Objective, theirs: Floats) -> Floats:
        """A copy with the Gaussian and text leaves of the same data under other arcs."""
        x = np.concatenate([x[: self._entries], theirs[other._entries :]])
        for v in self.problem.bags:
            self._table(x, v)[...] = other._table(theirs, v)
        return x

    def without_zeros(self, x: Floats) -> Floats:
        return np.concatenate([np.maximum(x[: self._entries], 1e-3), x[self._entries :]])

    def _known_shares(self, leaves: _Leaves) -> Floats:
        """Each row's weight, spread evenly over the parents' states that it leaves open."""
        shares = self.problem.row_weights[None]
        for parent, size in zip(leaves.scope, leaves.shape, strict=True):
            codes = self.problem.codes[parent]
            spread = np.where(codes < 0, 1 / size, np.arange(size)[:, None] == codes)
            shares = (shares[:, None] * spread).reshape(-1, len(codes))
        return shares

    def scattered(self, x: Floats, tables: list[int], rng: np.random.Generator, spread: float) -> Floats:
        """A copy with these tables moved at random."""
        x = x.copy()
        for v in tables:
            if v in self._places:
                roots = self._table(x, v)
                roots *= np.exp(rng.normal(0, spread / 2, roots.shape))
        for leaves, (normals, place) in self._normals.items():
            if leaves.gaussians[0] in tables:
                x[place] = normals.scattered(rng).ravel()
        return x

    def expected(self, point: Point) -> dict[int, Floats]:
        """The expected counts of the discrete tables that are learned."""
        return {v: self._table(point.counts, v) for v in self.learned}

    def tallies(self, point: Point) -> dict[int, SufficientStatistics]:
        """Expected tallies, the earlier ones included."""
        # A count on its way to 0 never quite arrives.
        flat = point.counts * (point.counts > 1e-9 * self.problem.row_weights.min()) + self._earlier
        found: dict[int, SufficientStatistics] = {v: self._table(flat, v).copy() for v in self.learned}
        for leaves, shares in zip(
            self._leaves, self._expect(point.x)[1] if self._leaves else (), strict=True
        ):
            for v, text in leaves.texts.items():
                found[v] = text.tally(self._table(flat, v), shares, leaves.shape)
            if leaves in self._normals:
                normals, _ = self._normals[leaves]
                found |= zip(
                    leaves.gaussians, normals.moments(normals.sums(shares), leaves.shape), strict=True
                )
        return found
