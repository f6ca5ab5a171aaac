"""Bucket elimination (Dechter, 1999), for an order whose cliques are small. It needs no plan.

Each factor waits in the bucket of its variable that goes first. In turn, each bucket's product ψ(v, S) sends

    m(S) = Σᵥ ψ(v, S)

on to the bucket of S. Afterwards, in the opposite order, P(v, S | e) = ψ(v, S) / m(S) · P(S | e).
A small bucket is one call of `einsum`, which walks the whole clique.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count, filterfalse
from typing import Any

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import settings
from bayesmagic.inference.factors import SUM_PRODUCT, Factor
from bayesmagic.inference.ordering import Ordering
from bayesmagic.inference.passes import NEVER_ZERO, TINY

_MOST_MEAN_ENTRIES = 600  # of a clique; from here, a plan saves more than it costs to make
_MOST_ENTRIES_IN_ALL = 1e6
_MOST_TERMS = 25_000  # in a clique, times its factors; from here, products in pairs beat one call
_MOST_OPERANDS = 16  # of one call
_einsum: Callable[..., Floats] = np.einsum  # numpy's annotations lack the form with lists of labels


def suits_total(ordering: Ordering, kept_entries: int = 1) -> bool:
    entries = ordering.entries + kept_entries
    return 32 * entries <= settings.memory_limit and entries <= _MOST_ENTRIES_IN_ALL


def suits_round_trip(ordering: Ordering) -> bool:
    """For `marginals` and `best_states`, which make each clique's whole table."""
    return suits_total(ordering) and ordering.entries <= _MOST_MEAN_ENTRIES * (len(ordering.order) + 1)


class Buckets:
    """For one pass over these factors. `keep` are the variables that the order leaves."""

    def __init__(self, factors: Sequence[Factor], ordering: Ordering, keep: Sequence[int] = ()) -> None:
        order, last = ordering.order, len(ordering.order)
        position = dict(zip(order, count()))
        position.update(dict.fromkeys(keep, last))
        # `einsum` has 52 labels, so variables that never meet share one.
        label = dict(zip(keep, count()))
        position_of, label_of = position.__getitem__, label.__getitem__
        self._ordering, self._kept = ordering, list(range(len(keep)))
        self._steps: list[tuple[int, list[int], int]] = []  # the labels of v and of S, and the bucket of S
        for v, near in zip(reversed(order), reversed(ordering.neighbours), strict=True):
            separator = list(map(label_of, near))
            label[v] = own = next(filterfalse(separator.__contains__, count()))
            self._steps.append((own, separator, min(map(position_of, near)) if near else last))
        self._steps.reverse()

        # Each holds einsum's arguments: an array, its labels, the next array, and so on.
        self._buckets: list[list[Any]] = [[] for _ in range(last + 1)]
        for scope, values in factors:
            first = min(map(position_of, scope)) if scope else last
            self._buckets[first] += values, list(map(label_of, scope))

    def total(self) -> Floats:
        """Σ ∏ φ over the order's variables, with an axis for each that is kept."""
        buckets, cliques = self._buckets, self._ordering.clique_entries
        for bucket, (_, separator, above), entries in zip(buckets, self._steps, cliques, strict=False):
            if entries * len(bucket) > 2 * _MOST_TERMS and len(bucket) > 2:
                buckets[above] += _contract_in_pairs(bucket, separator)
            else:
                buckets[above] += _contract(bucket, separator), separator
        return _contract(buckets[-1], self._kept)

    def marginals(self) -> tuple[list[Floats], float] | None:
        """The posteriors of the order's variables, and the total; None if that is too small to trust."""
        cliques, messages, total = self._inward(np.add)
        if total <= TINY:
            return None
        steps, posteriors = self._steps, []
        for i in reversed(range(len(steps))):
            own, separator, above = steps[i]
            if separator:
                its_own, its_separator, _ = steps[above]
                weights = _einsum(cliques[above], [its_own, *its_separator], separator)
                cliques[i] = cliques[i] * (weights / (messages[i] + NEVER_ZERO))
                posteriors.append(_einsum(cliques[i], [own, *separator], [own]))
            else:
                cliques[i] = cliques[i] / messages[i]
                posteriors.append(cliques[i])
        return posteriors[::-1], total

    def best_states(self) -> tuple[dict[int, int], float] | None:
        """With maxima for sums: the largest term's states, and it; None if that is too small to trust."""
        cliques, _, largest = self._inward(np.maximum)
        if largest <= TINY:
            return None
        states: dict[int, int] = {}
        order, neighbours = self._ordering.order, self._ordering.neighbours
        for v, near, clique in zip(order[::-1], neighbours[::-1], cliques[::-1], strict=True):
            terms = clique.T[tuple(map(states.__getitem__, near))[::-1]].tolist()
            # A tie goes to the first state, whatever the order of the multiplications.
            states[v] = terms.index(next(filter((max(terms) * (1 - 1e-11)).__le__, terms)))
        return states, largest

    def _inward(self, add: np.ufunc) -> tuple[list[Floats], list[Floats], float]:
        """Each bucket's ψ(v, S) and m(S), and what is left at the end."""
        buckets, cliques, messages = self._buckets, [], []
        for bucket, (own, separator, above) in zip(buckets, self._steps, strict=False):
            cliques.append(_contract(bucket, [own, *separator]))
            messages.append(add.reduce(cliques[-1]))
            buckets[above] += messages[-1], separator
        return cliques, messages, float(_contract(buckets[-1], []))


def _contract(operands: list[Any], labels: list[int]) -> Floats:
    """The product of a bucket's arrays, summed down to these labels."""
    while len(operands) > 2 * _MOST_OPERANDS:
        some = operands[-2 * _MOST_OPERANDS :]
        union = list({label for its in some[1::2] for label in its})
        operands[-2 * _MOST_OPERANDS :] = _einsum(*some, union), union
    return _einsum(*operands, labels) if operands else np.ones(())


def _contract_in_pairs(operands: list[Any], labels: list[int]) -> tuple[Floats, Sequence[int]]:
    """As `_contract`, smallest first, so that only the last product passes over the whole clique."""
    *small, last = sorted(
        zip(map(tuple, operands[1::2]), operands[::2], strict=True), key=lambda f: f[1].size
    )
    product = small[0]
    for factor in small[1:]:
        union = tuple(dict.fromkeys(factor[0] + product[0]))
        product = SUM_PRODUCT.product(product, factor, union)
    scope, values = SUM_PRODUCT.product(product, last, tuple(labels))
    return values, scope
