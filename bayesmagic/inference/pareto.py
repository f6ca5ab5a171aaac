"""MAP in any order of elimination, by carrying sets of factors (Mauá and de Campos, 2012).

Summing before maximising ties all the causes of a noisy-OR into one factor. Here a maximised variable leaves
whenever the order says, and each of its states becomes a candidate: a factor over the variables still to be
summed. The answer grows with every entry of that factor, so a candidate that another beats or equals in all
its entries can be dropped.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, aligned, log_sum
from bayesmagic.inference.factors import Factor
from bayesmagic.inference.plan import NOTHING, Plan

_MOST_COMPARISONS = 1 << 24  # of entries, in one step
_MOST_PAIRS = 1 << 22  # of candidates kept, over all the steps
_FIRST, _SECOND = -2, -3  # the candidates of a step's two factors, as if they were variables' states


class _Candidates(NamedTuple):
    maximised: tuple[int, ...]
    summed: tuple[int, ...]
    logs: Floats  # (*maximised, candidates, *summed)
    # Each candidate's place among the states of `chosen`: (*maximised, candidates). None for an input.
    origins: Ints | None = None
    chosen: tuple[int, ...] = ()
    chosen_shape: tuple[int, ...] = ()


def best_states_in_any_order(
    plan: Plan, log_factors: Sequence[Factor], targets: Collection[int]
) -> tuple[dict[int, int], float] | None:
    """The targets' best states and their log total, or None if there are too many candidates to compare."""
    sets = [_single(factor, targets) for factor in log_factors]
    pairs = 0
    for a, b, scope in plan.steps:
        product = _product(sets[a], _single(((), np.zeros(())), ()) if b == NOTHING else sets[b], scope)
        if product is None:
            return None
        pairs += product.logs.shape[len(product.maximised)] ** 2
        if pairs > _MOST_PAIRS:
            return None
        sets.append(product)

    states: dict[int, int] = {}
    picked = {len(sets) - 1: 0}
    for made, (a, b, _) in reversed(list(enumerate(plan.steps, len(log_factors)))):
        its = sets[made]
        assert its.origins is not None
        origin = its.origins[(*(states[v] for v in its.maximised), picked[made])]
        choices = dict(zip(its.chosen, map(int, np.unravel_index(origin, its.chosen_shape)), strict=True))
        picked[a], picked[b] = choices.pop(_FIRST), choices.pop(_SECOND)
        states |= choices
    return states, sets[-1].logs.item()


def _single(factor: Factor, targets: Collection[int]) -> _Candidates:
    maximised = tuple(v for v in factor[0] if v in targets)
    summed = tuple(v for v in factor[0] if v not in targets)
    return _Candidates(maximised, summed, aligned(factor, (*maximised, _FIRST, *summed)))


def _product(a: _Candidates, b: _Candidates, keep: Collection[int]) -> _Candidates | None:
    """The undominated among all pairs of candidates and all states of the maximised variables that leave."""
    all_maximised, all_summed = dict.fromkeys(a.maximised + b.maximised), dict.fromkeys(a.summed + b.summed)
    maximised = tuple(v for v in all_maximised if v in keep)
    chosen = (*(v for v in all_maximised if v not in keep), _FIRST, _SECOND)
    summed = tuple(v for v in all_summed if v in keep)
    summed_out = tuple(v for v in all_summed if v not in keep)

    axes = maximised + chosen + summed + summed_out
    first = aligned(((*a.maximised, _FIRST, *a.summed), a.logs), axes)
    second = aligned(((*b.maximised, _SECOND, *b.summed), b.logs), axes)
    size = dict(zip(axes, np.broadcast_shapes(first.shape, second.shape), strict=True))
    outer, chosen_shape, inner = (tuple(size[v] for v in part) for part in (maximised, chosen, summed))
    count = math.prod(chosen_shape)
    if math.prod(size.values()) * (count if summed else 1) > _MOST_COMPARISONS:
        return None

    terms = (first + second).reshape(math.prod(outer), count, math.prod(inner), -1)
    logs = log_sum(terms, -1)  # (the maximised variables' states, candidates, entries)
    origins = _undominated(logs)
    logs = np.take_along_axis(logs, origins[..., None], axis=1).reshape(*outer, -1, *inner)
    return _Candidates(maximised, summed, logs, origins.reshape(*outer, -1), chosen, chosen_shape)


def _undominated(logs: Floats) -> Ints:
    """For (cases, candidates, entries): which candidates to keep in each case. Short lists are padded."""
    logs = logs.round(11)  # so that a tie goes to the first, whatever the order of the additions
    if logs.shape[2] == 1:
        return np.asarray(logs.argmax(axis=1))
    at_least = (logs[:, :, None] >= logs[:, None]).all(axis=-1)  # [case, i, j]: i is never below j
    earlier = np.triu(np.ones(at_least.shape[1:], dtype=bool), 1)
    dominated = (at_least & (earlier | ~at_least.mT)).any(axis=1)
    return np.argsort(dominated, axis=1, kind="stable")[:, : (~dominated).sum(axis=1).max()]
