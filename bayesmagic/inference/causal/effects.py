"""The guard on do(…): for each question, a network whose answer is the data's, or the reason that none is.

A learned network may have arcs that could as well point the other way, and tables of hidden variables that
could as well hold other numbers. Either leaves its answers to observations alone, and can change an effect.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.errors import Unidentified
from bayesmagic.inference.causal import refusals
from bayesmagic.inference.causal.directions import doubtful_arcs
from bayesmagic.inference.causal.estimation import EstimatedTable, counted_table, estimated_tables
from bayesmagic.inference.causal.formula import Conditional, Formula
from bayesmagic.inference.causal.identification import Factors, Hedge, assembled, districts_among, identify
from bayesmagic.inference.causal.positivity import Positivity
from bayesmagic.inference.causal.settled import SettledTables
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import cut, requisite_nodes, topological_order
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.projection import LatentProjection


class Effects:
    """For a network with tables. If it was not learned, every effect is settled."""

    def __init__(self, network: BayesianNetwork, positivity: Positivity) -> None:
        self._positivity = positivity
        self._network, self._learned = network, network.learned
        self._tables = SettledTables(network, network.learned) if network.learned else None
        self.hidden = self._tables.hidden if self._tables else frozenset()
        self._doubts: tuple[Evidence | None, dict[int, tuple[int, int]]] = None, {}  # the latest

    @cached_property
    def guarded(self) -> bool:
        """Whether any effect may differ from what the tables give."""
        return bool(self._network.undirected or self._fitted_with_hidden or self._positivity.unreached)

    def factors(self, targets: Collection[int], evidence: Evidence) -> Factors:
        """What replaces tables in P(targets | evidence). Raises `Unidentified` if that is not settled."""
        self._require_directions(targets, evidence)
        if not (self._fitted_with_hidden or self._positivity.unreached):
            return {}
        requisite, factors = self._effect(targets, evidence)
        if not factors:
            self._positivity.require(requisite, evidence)
        return factors

    def _effect(self, targets: Collection[int], evidence: Evidence) -> tuple[set[int], Factors]:
        """The variables whose tables bear on the answer, and what replaces some of those."""
        parents, known = self._network.with_findings(evidence)
        asked = set(targets) - known
        requisite = requisite_nodes(cut(parents, evidence.do), asked, known)
        boundary = {parent for v in requisite for parent in parents[v]} - requisite
        # Rule 2 of the do-calculus: it is the same to see the boundary as to set it.
        as_seen = requisite_nodes(parents, asked, boundary | (requisite & known)) == requisite
        named = {*asked, *boundary, *requisite.intersection(evidence.variables)}
        requisite = {v for v in requisite if v < len(self._network.parents)}

        # An intervention that bears on nothing leaves the answer just as it is without one.
        if (
            self._tables is None
            or not self._fitted_with_hidden
            or (as_seen and boundary.isdisjoint(evidence.do))
        ):
            return requisite, {}
        try:
            return requisite, dict(self._needed_factors(self._tables, requisite, named, asked, evidence))
        except Unidentified:
            is_identifiable = all(map(self._tables.is_identifiable, named))
            if as_seen and is_identifiable and not self._tables.rewritten:
                return requisite, {}
            raise

    def _require_directions(self, targets: Collection[int], evidence: Evidence) -> None:
        if self._network.undirected:
            if self._doubts[0] is not evidence:  # a view asks about each variable in turn
                parents, known = self._network.with_findings(evidence)
                self._doubts = evidence, doubtful_arcs(parents, self._network.undirected, evidence.do, known)
            for v in targets:
                if arc := self._doubts[1].get(v):
                    raise refusals.undirected(self._network, v, *arc)

    def unmeasured(self, evidence: Evidence) -> set[int]:
        """The hidden variables whose tables are not settled, and those that they lead to."""
        parts = districts_among(self._network, set(range(len(self._network.parents))).difference(evidence.do))
        return {
            v for part in parts if not self._fitted_with_hidden.isdisjoint(part) for v in part & self.hidden
        }

    def formula(self, targets: Collection[int], evidence: Evidence) -> Formula:
        """P(targets | evidence), for evidence that only observes and sets states."""
        requisite, factors = self._effect(targets, evidence)
        return assembled(self._network, self._order, requisite, factors, targets, evidence)

    def counted(self, term: Conditional, states: Mapping[int, int]) -> float | None:
        """One probability of a formula, from the kept counts. NaN if no row has its case."""
        for scope, counts in self._learned.observed.items() if self._learned else ():
            if term.free.issubset(scope):
                table = counted_table(term, scope, counts, self._pseudocounts)
                return float(table[tuple(states[v] if v in term.free else 0 for v in scope)])
        return None

    def estimated(
        self, factors: Factors, targets: Collection[int], evidence: Evidence
    ) -> tuple[BayesianNetwork, dict[int, Mask]]:
        """The network with tables from these formulas, which is right for their question alone.

        With it come the rows that bear on the question and rest on no data.
        """
        network = self._network
        tables: dict[int, EstimatedTable] = {}
        for members, formula in factors.items():
            counted = self._counts_for(members)
            assert counted is not None
            tables |= estimated_tables(formula, set(members), self._order, *counted, self._pseudocounts)
        parents = tuple(tables[v].parents if v in tables else its for v, its in enumerate(network.parents))
        kept = {
            v
            for v in self._effect(targets, evidence)[0]
            if v not in tables and v not in self._fitted_with_hidden
        }
        cpds = tuple(tables[v].cpd if v in tables else cpd for v, cpd in enumerate(network.cpds))
        unreached = {v: table.undefined for v, table in tables.items() if table.undefined.any()}
        unreached |= {v: rows for v, rows in self._positivity.unreached.items() if v in kept}
        return replace(network, parents=parents, cpds=cpds, learned=None), unreached

    def unseen(self, v: int) -> Unidentified:
        """The refusal for a question that reaches an undefined row of an estimated table."""
        return refusals.unseen(self._network, v)

    def _needed_factors(
        self, tables: SettledTables, requisite: set[int], named: set[int], asked: set[int], evidence: Evidence
    ) -> Iterator[tuple[frozenset[int], Formula]]:
        """A formula for each district that needs one. It comes before tables that only a proxy settles."""
        for part in districts_among(self._network, requisite):
            members = frozenset(part - self.hidden)
            if self._fitted_with_hidden.isdisjoint(part):
                # EM filled any gaps from the hidden variables' tables, and the kept counts did not.
                (v, *others) = part
                if self._has_gaps and not (others or v in tables.written) and self._counts_for(members):
                    yield members, (Conditional(v, self._projection.parents[v]),)
                continue
            if members & tables.written and all(map(tables.by_proxy, part)):
                continue
            try:
                yield members, self._formula_for(tables, part, named, asked, evidence)
            except Unidentified:
                if not all(map(tables.by_proxy, part)):
                    raise

    def _formula_for(
        self, tables: SettledTables, part: set[int], named: set[int], asked: set[int], evidence: Evidence
    ) -> Formula:
        network, members = self._network, frozenset(part - self.hidden)
        around = part.union(*(network.parents[v] for v in part))
        unsettled = sorted(part & self._fitted_with_hidden)
        if unseen := sorted(around & named & self.hidden):
            raise refusals.hidden(network, unseen[0], unsettled)
        found = identify(self._projection, self._order, set(members))
        if isinstance(found, Hedge):
            path = found.path(self._projection, evidence.do)
            raise refusals.confounded(network, sorted(asked), evidence, path, unsettled)
        if changed := sorted(part & tables.rewritten):
            raise refusals.rewritten(network, changed[0], unsettled)
        if self._counts_for(members) is None:
            raise refusals.uncounted(network, sorted(members))
        return found

    def _counts_for(self, members: frozenset[int]) -> tuple[tuple[int, ...], Floats] | None:
        """The kept table of counts that has these variables' whole district, and its parents."""
        network, projection = self._network, self._projection
        observed = set(network.discrete) - self.hidden
        if self._learned is None or not members <= observed:
            return None
        needed = projection.with_parents(projection.district_of(min(members), observed))
        return next((kept for kept in self._learned.observed.items() if needed.issubset(kept[0])), None)

    def _pseudocounts(self, v: int) -> Floats:
        cpd, size = self._network.cpds[v], self._network.sizes[v]
        assert self._learned is not None
        spec, report = self._learned.spec, self._learned.report
        if isinstance(cpd, TabularCPD) and cpd.pseudocounts:
            rows = np.array(cpd.pseudocounts, dtype=float)
        else:
            smoothing = report.effective_spec(spec).general_smoothing
            rows = np.full(size, float(smoothing.amount / size if smoothing.spread else smoothing.amount))
        return np.asarray(rows * report.unit(spec))  # the observed counts are by weight

    @cached_property
    def _has_gaps(self) -> bool:
        assert self._learned is not None
        return any(column.missing for column in self._learned.report.columns if column.is_variable)

    @cached_property
    def _fitted_with_hidden(self) -> set[int]:
        """The variables whose tables were fitted around a hidden variable."""
        tables = self._tables
        if tables is None or not self.hidden:
            return set()
        return {v for v in range(len(self._network.parents)) if not tables.is_written_or_counted(v)}

    @cached_property
    def _projection(self) -> LatentProjection:
        return LatentProjection(self._network.parents, self.hidden)

    @cached_property
    def _order(self) -> list[int]:
        """Parents first, and otherwise by name: in a sample, the order of the columns must not matter."""
        names, parents = self._network.names, self._network.parents
        by_name = sorted(range(len(names)), key=names.__getitem__)
        place = {v: i for i, v in enumerate(by_name)}
        return [by_name[i] for i in topological_order([[place[p] for p in parents[v]] for v in by_name])]
