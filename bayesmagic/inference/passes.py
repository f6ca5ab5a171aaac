"""Carrying a plan out: forward for a total, back for every derivative, or back to pick states."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, draw_states, shift_of, weighted_count
from bayesmagic.common.progress import progress
from bayesmagic.inference.factors import Factor, Semiring
from bayesmagic.inference.plan import NOTHING, Plan

# No factor exceeds 1, and each variable has its own table. So whatever underflows would have added less than
# 1e-300 to the total, and a total above TINY is right without any scaling. Below it, logarithms take over.
TINY = 1e-150
NEVER_ZERO = np.array(1e-300)  # makes 0/0 come to 0, and is far below anything that counts
_MOST_CHOICES = 1 << 20


def forward(plan: Plan, inputs: Sequence[Factor], semiring: Semiring, hold: bool = False) -> list[Factor]:
    """The inputs, then each step's result. Unless asked to `hold` them, used factors are let go."""
    factors = list(inputs)
    product, one = semiring.product, semiring.one
    with progress("summing out", len(plan.steps)) as advance:
        for a, b, scope in plan.steps:
            factors.append(product(factors[a], one if b == NOTHING else factors[b], scope))
            if not hold:
                factors[a] = one
                if b != NOTHING:
                    factors[b] = one
            advance(1)
    return factors or [one]


def backward(plan: Plan, factors: list[Factor], seed: Factor, semiring: Semiring) -> list[Factor]:
    """The derivative of seed × total by each input. It lacks any axis along which it is constant.

    This is reverse-mode differentiation, and equally the outward pass of a junction tree: an input times its
    derivative is its posterior. Nothing is divided, so zeros need no care. It uses up `factors`.
    """
    gradients = [seed] * len(factors)
    with progress("passing beliefs back", len(plan.steps)) as advance:
        for a, b, _ in reversed(plan.steps):
            factors.pop()
            gradient = gradients.pop()
            if b == NOTHING:
                gradients[a] = gradient
            else:
                gradients[a] = semiring.product(gradient, factors[b], factors[a][0])
                gradients[b] = semiring.product(gradient, factors[a], factors[b][0])
            advance(1)
    return gradients


def owners(sizes: Sequence[int]) -> Ints:
    """The variable of each state, when all are laid end to end."""
    return np.repeat(np.arange(len(sizes)), sizes)


def normalized_runs(flat: Floats, owner: Ints) -> Floats:
    """Each variable's weights over their own total, so that a certain state comes to exactly 1."""
    return flat / weighted_count(owner, flat, 0).take(owner)


def traceback(
    plan: Plan, factors: Sequence[Factor], semiring: Semiring, count: int, pick: Callable[[Floats], Ints]
) -> dict[int, Ints]:
    """Undo the steps, giving `count` states to each variable as it returns.

    `pick` takes log weights, a row for each of some draws, and chooses a column in each row.
    """
    states: dict[int, Ints] = {}
    for a, b, scope in reversed(plan.steps):
        pair = [factors[i] for i in (a, b) if i != NOTHING]
        gone = {
            v: n for own, values in pair for v, n in zip(own, values.shape, strict=True) if v not in scope
        }
        if not gone:
            continue
        shape = tuple(gone.values())
        choices = dict(zip(gone, np.indices(shape).reshape(len(shape), 1, -1), strict=True))
        block = max(_MOST_CHOICES // int(np.prod(shape)), 1)
        picked = np.empty(count, dtype=np.intp)
        for start in range(0, count, block):
            rows = slice(start, start + block)
            logs = np.zeros((len(picked[rows]), 1))
            for own, values in pair:
                part = values[tuple(choices[v] if v in gone else states[v][rows, None] for v in own)]
                logs = logs + semiring.to_logs(part)
            picked[rows] = pick(logs)
        states.update(zip(gone, np.unravel_index(picked, shape), strict=True))
    return states


def at_random(rng: np.random.Generator) -> Callable[[Floats], Ints]:
    """A `pick` for `traceback` that draws each column in proportion to its weight."""
    return lambda logs: draw_states(np.exp(logs - shift_of(logs, 1)), len(logs), rng)
