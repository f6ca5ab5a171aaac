"""A plan of variable elimination: which two factors to multiply next, and what to sum out.

It is made from sizes alone, so an oversized question is refused before anything is allocated. Throughout this
folder, a cost is a count of numbers touched, of which numpy manages about 2e8 a second.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from bayesmagic.common.config import check_memory, settings
from bayesmagic.inference.ordering import Ordering, find_ordering

STEP_COST = 1_500  # what Python adds to each step
NOTHING = -1  # the second factor of a step that only sums
WAY_OUT = "use `approximate`, observe more variables"
_MOST_CACHED_PLANS = 256
_MOST_CACHED_STEPS = 50_000


class Plan(NamedTuple):
    """Factors are numbered: first the inputs, then the result of each step."""

    steps: list[tuple[int, int, frozenset[int]]]  # two factors, and the scope of their result
    left: list[int]  # the factors that no step uses up
    costs: list[float]  # of each step's arithmetic
    cost: float  # their sum
    peak: float  # numbers held at once, if each factor is dropped after use
    held: float  # numbers held if every factor is kept for the way back

    def check(self, hold: bool) -> None:
        check_memory(self.held if hold else self.peak, "an exact answer to this question", WAY_OUT)

    def fits(self, hold: bool) -> bool:
        return 8 * (self.held if hold else self.peak) <= settings.memory_limit

    @property
    def round_trip_cost(self) -> float:
        """Of a pass forward and back; infinite past the memory limit."""
        return 3 * (self.cost + STEP_COST * len(self.steps)) if self.fits(hold=True) else math.inf


def make_plan(
    sizes: Sequence[int],
    scopes: Sequence[Collection[int]],
    keep: Collection[int] = (),
    entry_cost: float = 0.5,
    join: bool = True,
    ordering: Ordering | None = None,
) -> Plan:
    """Sum out all but `keep`, and `join` what is left into one factor.

    `entry_cost` is what one entry of a factor will cost in all, which says how long a search for an order
    pays.
    """
    ordering = ordering or find_ordering(sizes, scopes, keep, entry_cost)
    if not ordering.complete:
        return Plan([], [], [], ordering.entries, ordering.entries, ordering.entries)

    planner = _Planner(sizes, scopes, ordering.order, entry_cost)
    for variables in _eliminated_together(ordering):
        bucket = set().union(*[planner.holders[v] for v in variables])
        if len(bucket) == 1:
            planner.step(bucket.pop(), NOTHING)
        else:
            planner.multiply(bucket)
    if join:
        planner.multiply(planner.left)
    return planner.finished()


def _eliminated_together(ordering: Ordering) -> Iterator[list[int]]:
    """The order, in groups that leave the same large clique, so that it is passed over only once."""
    position = {v: i for i, v in enumerate(ordering.order)}
    never = len(position)
    postponed: dict[int, list[int]] = {}
    for v, neighbours in zip(ordering.order, ordering.neighbours, strict=True):
        group = [v, *postponed.pop(v, ())]
        if len(neighbours) > 2:
            following = min([position.get(u, never) for u in neighbours])
            if following < never and len(ordering.neighbours[following]) == len(neighbours) - 1:
                postponed.setdefault(ordering.order[following], []).extend(group)
                continue
        yield group


class _Planner:
    """Multiplies factors on paper. A variable is summed out as soon as only one factor holds it."""

    def __init__(
        self, sizes: Sequence[int], scopes: Sequence[Collection[int]], order: list[int], entry_cost: float
    ) -> None:
        self._size_of = sizes.__getitem__
        self._entry_cost = entry_cost
        self._scopes = [frozenset(scope) for scope in scopes]
        self._entries = [math.prod(map(self._size_of, scope)) for scope in self._scopes]
        self.holders: dict[int, set[int]] = {v: set() for v in order}  # the unused factors that hold each
        for i, scope in enumerate(self._scopes):
            for v in scope:
                if v in self.holders:
                    self.holders[v].add(i)
        self.left = set(range(len(scopes)))
        self._steps: list[tuple[int, int, frozenset[int]]] = []
        self._costs: list[float] = []
        self._alive = self._peak = sum(self._entries)
        self._largest_step = 0

    def multiply(self, factors: Collection[int]) -> None:
        """Smallest first or, among a few large ones, whichever two give the smallest result."""
        entries = self._entries
        waiting = sorted(factors, key=lambda i: (-entries[i], i))
        while len(waiting) > 1:
            if 2 < len(waiting) <= 8 and entries[waiting[0]] * self._entry_cost > STEP_COST / 2:
                a, b = min(combinations(waiting, 2), key=self._result_entries)
                waiting = [*(i for i in waiting if i != a and i != b), self.step(a, b)]
            else:
                waiting.append(self.step(waiting.pop(), waiting.pop()))

    def step(self, a: int, b: int) -> int:
        """Multiply two factors, and return the number of the result."""
        scopes, entries, holders = self._scopes, self._entries, self.holders
        if b == NOTHING:
            union, used = scopes[a], entries[a]
        else:
            union, used = scopes[a] | scopes[b], entries[a] + entries[b]
        result, pair, summed_out = len(scopes), (a, b), []
        for v in union:
            if others := holders.get(v):
                others.difference_update(pair)
                if others:
                    others.add(result)
                else:
                    summed_out.append(v)
        terms = math.prod(map(self._size_of, union))
        made = terms // math.prod(map(self._size_of, summed_out))
        scopes.append(union.difference(summed_out))
        entries.append(made)
        self._steps.append((a, b, scopes[result]))
        self.left.difference_update(pair)
        self.left.add(result)

        self._costs.append(min((used + made) // 2 + terms // 16, 1e290))  # matmul makes terms cheap
        self._largest_step = max(self._largest_step, used + made)
        self._peak = max(self._peak, self._alive + used + made)  # a step may copy its inputs to turn them
        self._alive += made - used
        return result

    def _result_entries(self, pair: tuple[int, int]) -> int:
        union = self._scopes[pair[0]] | self._scopes[pair[1]]
        kept = [v for v in union if v not in self.holders or self.holders[v].difference(pair)]
        return math.prod(map(self._size_of, kept))

    def finished(self) -> Plan:
        held = sum(self._entries) + 2 * self._largest_step
        return Plan(
            self._steps,
            sorted(self.left),
            self._costs,
            sum(self._costs),
            min(self._peak, 1e300),
            min(held, 1e300),
        )


class Planning:
    """An order for some factors and, once it is asked for, the plan that follows it."""

    def __init__(
        self,
        sizes: Sequence[int],
        scopes: Sequence[Collection[int]],
        keep: Collection[int],
        entry_cost: float,
    ) -> None:
        self.ordering = find_ordering(sizes, scopes, keep, entry_cost)
        self._problem = sizes, scopes, keep, entry_cost

    @cached_property
    def plan(self) -> Plan:
        return make_plan(*self._problem, ordering=self.ordering)


class PlanCache:
    """The plans made for one structure. Networks that differ only in their numbers can share it."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.whole: Planning | None = None  # for every table at once
        self._sizes = sizes
        self._plans: dict[tuple[object, ...], Planning] = {}

    def planning(
        self, scopes: tuple[tuple[int, ...], ...], keep: tuple[int, ...], entry_cost: float
    ) -> Planning:
        key = (scopes, keep, entry_cost)
        planning = self._plans.get(key)
        if planning is None:
            if len(self._plans) * len(scopes) > _MOST_CACHED_STEPS or len(self._plans) >= _MOST_CACHED_PLANS:
                self._plans.clear()
            planning = self._plans[key] = Planning(self._sizes, scopes, keep, entry_cost)
        return planning
