"""The two kinds of model: a Bayesian network, and a joint distribution of weighted rows.

Both are frozen, and hold no work of inference: that belongs to an `Engine`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import MAX_VARIABLES, check_count
from bayesmagic.common.frozen import PicklesFields
from bayesmagic.common.names import Lookup, casefold, name_text
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import ModelError, QuestionError
from bayesmagic.model import graph
from bayesmagic.model.cpd.base import CPD, DiscreteCPD, LeafCPD
from bayesmagic.model.cpd.numeric import NumericCPD
from bayesmagic.model.cpd.rates import AtRateCPD, needs_tables
from bayesmagic.model.evidence import Evidence, Is
from bayesmagic.model.facts import Fact
from bayesmagic.model.provenance import Provenance, SearchTrace
from bayesmagic.model.utilities import Costs, Utility
from bayesmagic.model.variables import Variable

_Key = TypeVar("_Key", int, str)


def class_among(parents: Mapping[_Key, Collection[_Key]]) -> _Key | None:
    """The class that arcs imply: the one variable that has no parents, and is a parent of all that have."""
    families = [set(its_parents) for its_parents in parents.values() if its_parents]
    roots = [v for v in set.intersection(*families) if not parents.get(v)] if families else []
    return roots[0] if len(roots) == 1 else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Model(PicklesFields):
    """Everything else refers to a variable by its position in `variables`."""

    variables: tuple[Variable, ...]
    learned: Provenance | None = None
    notes: tuple[str, ...] = ()  # what the user should be told, such as rows that were rescaled
    has_priors: bool = True  # a chain that was given no start has none

    def __deepcopy__(self, memo: object) -> Self:
        """It never changes, so it can stand for its own copy."""
        return self

    @cached_property
    def discrete(self) -> tuple[int, ...]:
        """The variables that have states."""
        return tuple(v for v, variable in enumerate(self.variables) if variable.discrete)

    @cached_property
    def rates(self) -> tuple[int, ...]:
        """The unknown rates."""
        return tuple(v for v, variable in enumerate(self.variables) if variable.domain == "rate")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many states each variable has."""
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """Where each variable's states begin when all are laid end to end, and where the last ends."""
        return tuple(accumulate(self.sizes, initial=0))

    @cached_property
    def constants(self) -> dict[int, int]:
        """The variables with one state, which are as good as observed."""
        return {v: 0 for v, size in enumerate(self.sizes) if size == 1}

    @cached_property
    def spellings(self) -> Lookup:
        return Lookup(self.names)

    @cached_property
    def states_by_spelling(self) -> dict[str, list[tuple[int, int]]]:
        """Each state's spelling in lower case, and every (variable, state) that is spelled so."""
        index: dict[str, list[tuple[int, int]]] = {}
        for v, variable in enumerate(self.variables):
            for s, state in enumerate(variable.states):
                index.setdefault(casefold(state), []).append((v, s))
        return index

    @property
    def class_variable(self) -> int | None:
        """What `classify` and `predict` are about, if the model has a class."""
        return None

    @cached_property
    def has_maybe_exclusive(self) -> bool:
        """Whether some variables may have been meant as the states of one."""
        return any(variable.maybe_exclusive for variable in self.variables)

    @property
    def is_open(self) -> bool:
        """Whether it is some facts that many joint distributions fit. It then has no rows."""
        return False

    def variables_hint(self) -> str:
        hint = f"its variables are {listing([name_text(name) for name in self.names])}"
        if {"Row", "Column"} <= {*self.names}:
            return f"{hint}; a two-way table's corner names its sides, as in Sky\\Wind"
        return hint

    def index(self, name: str) -> int:
        position = self.spellings.get(name)
        if position is None:
            hint = did_you_mean(name, self.names, name_text) or self.variables_hint()
            raise ModelError(f"{name_text(name)} is not a variable of this model", hint=hint)
        return position


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BayesianNetwork(_Model):
    """A Bayesian network. A classifier is one with a `target`; a bare graph has no tables."""

    parents: tuple[tuple[int, ...], ...]
    cpds: tuple[CPD, ...] = ()
    target: int | None = None
    decisions: tuple[int, ...] = ()  # in the order that they are made; an arc into one says what is known
    utilities: tuple[Utility, ...] = ()
    costs: Costs = field(default_factory=dict)  # of a classifier's guesses
    # Those whose effects may not be identified, in a learned network that has since dropped `learned`.
    associational: frozenset[int] = frozenset()
    unmeasured: frozenset[int] = frozenset()  # called `hidden`, in a network that has no data
    undecomposed: BayesianNetwork | None = None  # if this is the decomposition of another network

    def __post_init__(self) -> None:
        named = sum(variable.role != "auxiliary" for variable in self.variables)
        check_count(named, MAX_VARIABLES, "variables", "split the model")
        if len(self.order) < len(self.variables):
            cycle = [self.names[v] for v in graph.find_cycle(self.parents) or ()]
            raise ModelError(graph.cycle_message(cycle))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """Parents before their children."""
        return tuple(graph.topological_order(self.parents))

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        return graph.children_of(self.parents)

    @property
    def arcs(self) -> tuple[tuple[int, int], ...]:
        return tuple((parent, child) for child, parents in enumerate(self.parents) for parent in parents)

    @property
    def search(self) -> SearchTrace | None:
        """The record of the search that found its arcs, if one did."""
        return self.learned.history.structure if self.learned and self.learned.history else None

    @cached_property
    def hidden(self) -> frozenset[int]:
        """The variables that no row of its data shows, or would show."""
        unseen = self.learned.hidden if self.learned else ()
        return self.unmeasured.union(v for v, name in enumerate(self.names) if name in unseen)

    @cached_property
    def undirected(self) -> tuple[tuple[int, int], ...]:
        """The learned arcs that could point the other way, and fit the data as well."""
        if self.learned is None:
            return ()
        spec, names = self.learned.spec, self.names
        searched = self.search.undirected if self.search else ()
        unwritten = {(names[a], names[b]) for a, b in searched}.difference(spec.arcs).union(spec.undirected)
        if not unwritten:
            return ()

        def is_known(a: int, b: int) -> bool:
            """A written table fixes its variable's parents."""
            return (
                (names[a], names[b]) not in unwritten or names[a] in spec.written or names[b] in spec.written
            )

        return tuple(graph.reversible_arcs(self.parents, is_known))

    @property
    def class_variable(self) -> int | None:
        """The declared class, or else the one that the arcs imply. A lone variable is its own class."""
        if self.target is not None:
            return self.target
        if len(self.variables) == 1:
            return 0 if self.discrete else None
        implied = class_among(dict(enumerate(self.parents)))
        return None if implied in self.rates else implied

    @property
    def is_diagram(self) -> bool:
        """Whether it is an influence diagram."""
        return bool(self.decisions or self.utilities)

    @property
    def is_undecided(self) -> bool:
        """Whether it has decisions and nothing to make them by, and so no probabilities."""
        return bool(self.decisions) and not self.utilities

    @property
    def bare(self) -> bool:
        return not self.cpds

    def require_tables(self) -> None:
        if self.bare:
            raise QuestionError(
                f"this model is a bare graph: there is no table for {listing(self.names, last=' or ')}",
                hint="write a table for each variable, or learn them with `data`",
            )

    def table(self, variable: int) -> DiscreteCPD:
        """The CPD of a discrete variable."""
        self.require_tables()
        cpd = self.cpds[variable]
        if isinstance(cpd, AtRateCPD):
            raise needs_tables()
        if not isinstance(cpd, DiscreteCPD):
            leaf = self.variables[variable]
            raise QuestionError(f"{leaf.name} is a {leaf.adjective} variable, and has no table of states")
        return cpd

    @cached_property
    def factors(self) -> dict[int, tuple[tuple[int, ...], Floats]]:
        """Each discrete variable's family and full table. Decompose a network before asking for them."""
        self.require_tables()
        cpds = cast("Sequence[DiscreteCPD]", self.cpds)
        return {v: ((*self.parents[v], v), cpds[v].values) for v in self.discrete}

    def leaf(self, variable: int) -> LeafCPD[Any]:
        """The CPD of a variable without states."""
        self.require_tables()
        cpd = self.cpds[variable]
        if variable in self.rates:
            raise needs_tables()
        if not isinstance(cpd, LeafCPD):
            raise QuestionError(f"{self.names[variable]} has states, and so a table of them")
        return cpd

    def numeric(self, variable: int) -> NumericCPD:
        """The CPD of a Gaussian or Poisson variable."""
        cpd = self.leaf(variable)
        assert isinstance(cpd, NumericCPD)
        return cpd

    def trial_chances(self, event: Is) -> Floats:
        """(*parents): the probability of the event in one trial."""
        table = (self.undecomposed or self).table(event.variable).values
        return np.asarray(table[..., sorted(event.states)].sum(axis=-1).clip(max=1))

    def family(self, variable: int) -> tuple[int, ...]:
        """Its parents and then itself: the axes of its table."""
        return (*self.parents[variable], variable)

    def parents_under(self, evidence: Evidence) -> graph.Links:
        """The arcs that are left once interventions have cut theirs."""
        return graph.cut(self.parents, evidence.do) if evidence.do else self.parents

    def with_findings(self, evidence: Evidence) -> tuple[graph.Links, set[int]]:
        """For d-separation: the graph with an observed child for each soft finding, and the observed set."""
        ranged = set(evidence.ranges).intersection(self.rates)  # a range does not part a rate's children
        parents = [*self.parents, *evidence.soft_scopes, *((rate,) for rate in sorted(ranged))]
        return parents, (evidence.fixed - ranged).union(range(len(self.parents), len(parents)))

    def ancestral_set(self, evidence: Evidence, targets: Iterable[int] = ()) -> set[int]:
        """The targets, the evidence and their ancestors. The rest are barren: their tables sum to 1."""
        return graph.reachable(self.parents_under(evidence), [*targets, *evidence.variables])

    def has_zero_counts(self, variables: Iterable[int] | None = None) -> bool:
        """Whether one of these has a 0 that smoothing would remove. A class's prior is never smoothed."""

        def has_one(cpd: CPD, variable: Variable) -> bool:
            if cpd.origin not in ("counted", "fitted") or cpd.without_smoothing() is not cpd:
                return False
            return cpd.has_zeros if isinstance(cpd, DiscreteCPD) else variable.domain == "text"

        among = range(len(self.cpds)) if variables is None else variables
        return any(has_one(self.cpds[v], self.variables[v]) for v in among if v != self.target)

    def definition(self, variable: int) -> str | None:
        """The one line of a cell that gives this variable's whole CPD, if there is one."""
        parents = [self.variables[parent] for parent in self.parents[variable]]
        return self.cpds[variable].definition(self.variables[variable], parents)

    def with_utilities(self, changes: Mapping[int, Utility]) -> Self:
        return replace(self, utilities=tuple(changes.get(i, its) for i, its in enumerate(self.utilities)))

    def with_cpds(self, changes: Mapping[int, CPD]) -> Self:
        return replace(self, cpds=tuple(changes.get(v, cpd) for v, cpd in enumerate(self.cpds)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointDistribution(_Model):
    """A joint distribution, as its distinct rows. Every combination also has the weight `pseudocounts`."""

    codes: Ints  # (variables, rows), with no missing cell
    weights: Floats  # (rows,): counts, or written probabilities
    written: tuple[Fraction, ...] | None = None  # the weights exactly, where they were typed
    pseudocounts: Fraction = Fraction(0)
    facts: tuple[Fact, ...] = ()  # if it was stated so

    @property
    def total_weight(self) -> Fraction:
        """Exact, since smoothing can spread over more combinations than a float can count."""
        return Fraction(self.weights.sum()) + self.pseudocounts * math.prod(self.sizes)

    @property
    def is_open(self) -> bool:
        return bool(self.facts) and not len(self.weights)

    def has_zero_counts(self) -> bool:
        """Whether smoothing would give an unseen combination a probability."""
        return self.learned is not None and not self.pseudocounts


CoreModel: TypeAlias = BayesianNetwork | JointDistribution


def unlinked(variables: Sequence[Variable]) -> BayesianNetwork:
    """A model with no arcs or tables, in which names and events can be looked up."""
    return BayesianNetwork(variables=tuple(variables), parents=((),) * len(variables))
