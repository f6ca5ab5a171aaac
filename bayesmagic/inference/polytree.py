"""Pearl's messages (1982), in from the edge of a factor graph as far as its loops.

A variable v that lies in only one factor φ of several variables is summed out of it:

    φ′(S) = Σᵥ φ(v, S) · m(v)

where m is the product of v's factors of one variable. If S is one variable, φ′ is a message to it, which may
free that one in turn. No table grows, so this needs no order and no plan. It leaves nothing of a polytree.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import settings
from bayesmagic.inference.factors import Factor

_SMALL = 200  # entries; up to here, `dot` beats arranging for matmul


def pass_messages_inward(factors: Iterable[Factor], keep: Collection[int]) -> tuple[list[Factor], float]:
    """The factors that are left, and the number by which to multiply their product."""
    scale = 1.0
    messages: dict[int, Floats] = {}
    tables: dict[int, Factor] = {}
    holders: dict[int, set[int]] = defaultdict(set)
    for i, factor in enumerate(factors):
        scope, values = factor
        if len(scope) > 1:
            tables[i] = factor
            for v in scope:
                holders[v].add(i)
        elif scope:
            (v,) = scope
            messages[v] = messages[v] * values if v in messages else values
        else:
            scale *= float(values)

    # A formula's tables take no memory until they are summed. So each message is followed at once, and a
    # table that would not fit is left to a plan, which knows the memory limit.
    room = settings.memory_limit // 16
    free = [v for v, its in holders.items() if len(its) == 1][::-1]
    while free:
        v = free.pop()
        if v in keep or not holders[v]:
            continue
        (i,) = holders[v]
        if tables[i][1].size > room:
            continue
        holders[v].clear()
        scope, values = _summed_out(tables[i], v, messages.pop(v, None))
        if len(scope) > 1:
            tables[i] = scope, values
            room -= values.size
            continue
        (u,) = scope
        messages[u] = messages[u] * values if u in messages else values
        del tables[i]
        holders[u].remove(i)
        if len(holders[u]) == 1:
            free.append(u)

    left = list(tables.values())
    for v, message in messages.items():
        if holders[v] or v in keep:
            left.append(((v,), message))
        else:
            scale *= sum(message.tolist())
    return left, scale


def _summed_out(factor: Factor, v: int, message: Floats | None) -> Factor:
    scope, values = factor
    axis = scope.index(v)
    if message is None:
        return scope[:axis] + scope[axis + 1 :], values.sum(axis)
    if axis == len(scope) - 1:
        return scope[:-1], values.dot(message) if values.size <= _SMALL else values @ message
    if values.size <= _SMALL:
        return (*scope[:axis], scope[-1], *scope[axis + 1 : -1]), values.swapaxes(axis, -1).dot(message)
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    stacked = values.reshape(math.prod(before), len(message), -1)
    return scope[:axis] + scope[axis + 1 :], (message @ stacked).reshape(before + after)
