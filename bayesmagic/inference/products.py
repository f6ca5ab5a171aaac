"""The fastest numpy call for a sum of products of two arrays, worked out from their shapes alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from string import ascii_letters
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats

Scope: TypeAlias = tuple[int, ...]
Shape: TypeAlias = tuple[int, ...]
Keep: TypeAlias = Scope | frozenset[int]
Multiply: TypeAlias = Callable[[Floats, Floats], Floats]

ROW = -1  # stands for the rows of a batch, as if they were the states of one more variable
_SMALL = 512  # up to this many products, one einsum beats arranging for matmul


class MatrixPair:
    """Two arrays as stacks of matrices: (shared, left, inner) × (shared, inner, right)."""

    def __init__(self, first: Scope, x: Shape, second: Scope, y: Shape, keep: Keep) -> None:
        self.sizes = dict(zip(first + second, x + y, strict=True))
        # What one alone holds, and is not kept, is summed out beforehand.
        self.own_axes = (
            tuple([i for i, v in enumerate(first) if v not in keep and v not in second]),
            tuple([i for i, v in enumerate(second) if v not in keep and v not in first]),
        )
        first, second = self.scopes = (
            tuple([v for v in first if v in keep or v in second]),
            tuple([v for v in second if v in keep or v in first]),
        )
        self.shared = tuple([v for v in second if v in first and v in keep])
        self.left = tuple([v for v in first if v not in second])
        self.inner = tuple([v for v in second if v not in keep])
        self.right = tuple([v for v in second if v not in first])

    def shape(self, variables: Scope) -> Shape:
        return tuple(map(self.sizes.__getitem__, variables))

    def size(self, variables: Scope) -> int:
        return math.prod(map(self.sizes.__getitem__, variables))

    def grouper(self, side: int, *groups: Scope) -> Callable[[Floats], Floats]:
        """What gives one side's array an axis for each group of variables."""
        axes = [self.scopes[side].index(v) for group in groups for v in group]
        shape = tuple(map(self.size, groups))
        if axes == sorted(axes):
            return lambda values: values.reshape(shape)
        return lambda values: values.transpose(axes).reshape(shape)

    def matrices(self, side: int, rows: Scope, columns: Scope) -> Callable[[Floats], Floats]:
        """BLAS reads a matrix either way round, so copy it the way that keeps its last axis last."""
        stack = [self.shared] if self.shared else []
        if self.scopes[side] and self.scopes[side][-1] in rows:
            turned = self.grouper(side, *stack, columns, rows)
            return lambda values: turned(values).mT
        return self.grouper(side, *stack, rows, columns)


def prepare(first: Scope, x: Shape, second: Scope, y: Shape, keep: Keep) -> tuple[Scope, Multiply]:
    """The variables of the product of two arrays, with all but `keep` summed out, and what computes it."""
    size_x, size_y = math.prod(x), math.prod(y)
    if size_x * size_y <= _SMALL:
        return _einsum(first, second, keep)
    # The one with rows, or else the larger one, goes second, where its last axis stays last.
    if (ROW in first, size_x) > (ROW in second, size_y):
        scope, swapped = prepare(second, y, first, x, keep)
        return scope, lambda a, b: swapped(b, a)
    pair = MatrixPair(first, x, second, y, keep)
    scope, multiply = _arranged(pair, keep)
    if not any(pair.own_axes):
        return scope, multiply
    sum_a, sum_b = (summing(*scopes) for scopes in zip((first, second), pair.scopes, strict=True))
    return scope, lambda a, b: multiply(sum_a(a), sum_b(b))


def summing(scope: Scope, keep: Scope) -> Callable[[Floats], Floats]:
    """What sums an array down to `keep`. einsum is several times faster than sum() over short axes."""
    if scope == keep:
        return lambda values: values
    kept = "".join([ascii_letters[scope.index(v)] for v in keep])
    return partial(np.einsum, f"{ascii_letters[: len(scope)]}->{kept}")


def _arranged(pair: MatrixPair, keep: Keep) -> tuple[Scope, Multiply]:
    stack, rows, inner, columns = map(pair.size, (pair.shared, pair.left, pair.inner, pair.right))
    matrix = rows * inner * columns
    by_rows = ROW in pair.shared and pair.sizes[ROW] >= 64
    if stack * matrix <= _SMALL or (by_rows and matrix < 4096):
        return _einsum(*pair.scopes, keep)
    operation: Multiply
    if stack > matrix and (matrix < 128 or inner == 1):
        # Many tiny matrices: make the stack the inner loop.
        scope, operation = pair.left + pair.right + pair.shared, partial(np.einsum, "iks,kjs->ijs")
        first = pair.grouper(0, pair.left, pair.inner, pair.shared)
        second = pair.grouper(1, pair.inner, pair.right, pair.shared)
    else:
        scope = pair.shared + pair.left + pair.right
        if not pair.shared:
            operation = np.dot
        elif inner == 1:
            operation = np.multiply
        else:
            operation = np.matmul
        first, second = pair.matrices(0, pair.left, pair.inner), pair.matrices(1, pair.inner, pair.right)
    shape = pair.shape(scope)
    return scope, lambda a, b: operation(first(a), second(b)).reshape(shape)


def _einsum(first: Scope, second: Scope, keep: Keep) -> tuple[Scope, Multiply]:
    union = first + tuple([v for v in second if v not in first])
    scope = [v for v in union if v in keep]
    if ROW in scope:
        scope.remove(ROW)
        scope.append(ROW)
    letter = dict(zip(union, ascii_letters, strict=False)).__getitem__
    spec = f"{ascii_letters[: len(first)]},{''.join(map(letter, second))}->{''.join(map(letter, scope))}"
    return tuple(scope), partial(np.einsum, spec)
