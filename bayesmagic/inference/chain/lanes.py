"""Passing a message along a chain, with few and large numpy calls.

    forward:   αₜ ∝ wₜ ⊙ (Aₜᵀ αₜ₋₁)        backward:   βₜ₋₁ ∝ Aₜ (wₜ ⊙ βₜ)

Aₜ is the transition matrix into step t, and wₜ the likelihood of its findings. The steps are cut into lanes,
which all advance at once. Most chains forget where they started, so each lane starts from a guess, and
then again from where the lane before it ended, until the two runs agree entry by entry. If they never do,
the starts are worked out in full.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints, log, log_sum, shift_of

Arithmetic: TypeAlias = Literal["scaled", "log", "max"]  # sum-product, log-sum-exp or max-sum
_Scalar = TypeVar("_Scalar", bound=np.generic)

_SHORTEST = 64  # steps in a lane
_LENGTHS_TRIED = 32  # for the one that needs the least padding
_ATTEMPTS = 3
_COMPARED_EVERY = 16  # steps; a multiple of the next
_RESCALED_EVERY = 8  # steps, unless a message shrinks below the next in between
_LEAST_TOTAL = 1e-100
_AGREEMENT = 1e-12  # relative
_MOST_TRANSFER_STATES = 16  # with more, one lane after another is cheaper than a pass for each state
_IN_CACHE = 1 << 16  # numbers
PADDING = -1  # the kind of the steps that fill the last lane, and change nothing


@contextmanager
def unbuffered() -> Iterator[None]:
    """numpy copies rows that are shorter than its buffer, which here doubles the time."""
    size = np.setbufsize(256)
    try:
        yield
    finally:
        np.setbufsize(size)


class Lanes:
    """Step `lane * length + i` has the place `i * width + lane`. Kind 0 is the usual kind of step."""

    def __init__(self, kinds: Ints) -> None:
        self.steps = steps = len(kinds)
        shortest = max(_SHORTEST, math.isqrt(steps) // 2)
        lengths = range(shortest, shortest + _LENGTHS_TRIED) if steps > 3 * _SHORTEST else [steps]
        self.length = min(lengths, key=lambda length: -steps % length)
        self.width = -(-steps // self.length)
        self.kinds = self.laid_out(kinds, PADDING)
        # For each i: the other kinds of step that some lanes take there, and those lanes.
        self.unusual: list[list[tuple[int, Ints]]] = [[] for _ in range(self.length)]
        self.places: dict[int, Ints] = {}
        others = np.flatnonzero(self.kinds != 0)
        for kind in np.unique(self.kinds[others]).tolist():
            self.places[kind] = places = others[self.kinds[others] == kind]
            rows, firsts = np.unique(places // self.width, return_index=True)
            for i, lanes in zip(rows.tolist(), np.split(places % self.width, firsts[1:]), strict=True):
                self.unusual[i].append((kind, lanes))

    def laid_out(self, values: NDArray[_Scalar], fill: float) -> NDArray[_Scalar]:
        """From (steps,) to (places,)."""
        padded = np.full(self.length * self.width, fill, values.dtype)
        padded[: self.steps] = values
        return padded.reshape(self.width, self.length).T.ravel()

    def in_order(self, values: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """From (rows, places) to (rows, steps)."""
        grid = values.reshape(len(values), self.length, self.width)
        return grid.transpose(0, 2, 1).reshape(len(values), -1)[:, : self.steps]


class Weights(NamedTuple):
    """wₜ at each place. Looking it up in a small table is quicker than reading it from a large one."""

    table: Floats  # (states, values), or (states, places) if there are no codes
    codes: Ints | None = None  # (places,): each one's value

    def at(self, places: slice = slice(None)) -> Floats:
        if self.codes is None:
            return self.table[:, places]
        return self.table.take(self.codes[places], axis=1, mode="wrap")


class Sweep(NamedTuple):
    messages: Floats  # (states, places): α, or β; each up to a factor
    rescaled: Ints  # the positions in each lane at which they were divided by something
    totals: Floats  # (rescaled, lanes): by what
    end: Floats  # (states,): the message that leaves the chain


def log_product(matrix: Floats, columns: Floats, best: bool = False) -> Floats:
    """`matrix @ columns` for logarithms. With `best`, the greatest term takes the place of the sum."""
    result = np.empty((len(matrix), columns.shape[1]))
    some = max(_IN_CACHE // matrix.size, 1)
    if best and some < columns.shape[1]:  # whole rows at a time are quicker than short pieces of them
        terms = np.empty_like(result)
        np.add(matrix[:, :1], columns[0], out=result)
        for k in range(1, len(columns)):
            np.maximum(result, np.add(matrix[:, k, None], columns[k], out=terms), out=result)
        return result
    for start in range(0, columns.shape[1], some):
        terms = matrix.T[:, :, None] + columns[:, None, start : start + some]
        result[:, start : start + some] = terms.max(axis=0) if best else log_sum(terms, 0)
    return result


class Sweeper:
    """One direction, in one arithmetic. Unless it is scaled, `weights` holds logarithms."""

    def __init__(
        self, lanes: Lanes, matrices: Sequence[Floats], weights: Weights, how: Arithmetic, backward: bool
    ) -> None:
        self._lanes, self._how, self._backward = lanes, how, backward
        self._size, self._interval = len(weights.table), _RESCALED_EVERY
        turned = [matrix if backward else matrix.T for matrix in matrices]
        self._matrices = [np.ascontiguousarray(one if how == "scaled" else log(one)) for one in turned]
        self._weights = weights
        self._order = range(lanes.length)[:: -1 if backward else 1]
        self._lane_order = range(lanes.width)[:: -1 if backward else 1]
        self._product: Callable[[Floats, Floats], Floats] = np.matmul
        if how != "scaled":
            self._product = lambda matrix, columns: log_product(matrix, columns, best=how == "max")

    @unbuffered()
    def sweep(self, start: Floats) -> Sweep | None:
        """None if scaled numbers will not do. In logarithms, impossible findings give a total of −∞."""
        self._interval = _RESCALED_EVERY
        sweep = self._sweep(start)
        if self._how == "scaled" and not (sweep and sweep.totals.min() > _LEAST_TOTAL):
            self._interval = 1
            sweep = self._sweep(start)
        return sweep

    def _rescaled(self) -> Ints:
        """The positions in a lane at which a message is rescaled. The last in either direction is one."""
        length = self._lanes.length
        return np.union1d(np.arange(0, length, self._interval), [length - 1])

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def _sweep(self, start: Floats) -> Sweep | None:
        lanes, scaled = self._lanes, self._how == "scaled"
        messages, rescaled = np.empty((self._size, lanes.length, lanes.width)), self._rescaled()
        totals = np.empty((len(rescaled), lanes.width))
        guesses = np.full((self._size, lanes.width), 1 / self._size if scaled else 0.0)
        starts = self._handed_on(start, guesses)
        ends = self._run(starts, totals, messages)
        for attempt in range(_ATTEMPTS + 1):
            if scaled and not totals.min() > 0:
                return None
            if totals.min() == -np.inf or self._agree(starts, starts := self._handed_on(start, ends)):
                break
            if attempt < _ATTEMPTS:
                ends = self._run(starts, totals, messages, earlier_ends=ends)
            elif scaled:
                return None
            else:
                ends = self._run(self._exact_starts(start), totals, messages)
        return Sweep(messages.reshape(self._size, -1), rescaled, totals, ends[:, self._lane_order[-1]].copy())

    def _handed_on(self, start: Floats, ends: Floats) -> Floats:
        return np.column_stack([ends[:, 1:], start] if self._backward else [start, ends[:, :-1]])

    def _agree(self, guessed: Floats, found: Floats) -> bool:
        scale = found if self._how == "scaled" else np.clip(-found, 1, 100)
        return bool(((guessed == found) | (np.abs(guessed - found) <= _AGREEMENT * scale)).all())

    def _exact_starts(self, start: Floats) -> Floats:
        """In logarithms: by each lane's transfer matrix or, with many states, one lane after another."""
        size, lanes = self._size, self._lanes
        starts, totals = np.empty((size, lanes.width)), np.empty((len(self._rescaled()), lanes.width))
        transfers = np.empty((size, size if size <= _MOST_TRANSFER_STATES else 0, lanes.width))
        for state in range(transfers.shape[1]):
            starts[:] = log(np.eye(size)[:, state, None])
            transfers[:, state] = self._run(starts, totals) + totals.sum(axis=0)
        message = start[:, None]
        for lane in self._lane_order:
            starts[:, lane] = message[:, 0]
            if transfers.size:
                message = self._product(transfers[:, :, lane], message)
            else:
                message = self._run(message, totals[:, :1], lane=lane)
            message = message - shift_of(message, 0)  # as `_run` leaves α, so that its totals still add up
        return starts

    def _run(
        self,
        message: Floats,
        totals: Floats,
        kept: Floats | None = None,
        lane: int | None = None,
        earlier_ends: Floats | None = None,
    ) -> Floats:
        """Takes (states, lanes) through every lane, or one. A second run stops on meeting the first."""
        width, first, count = self._lanes.width, lane or 0, message.shape[1]
        spare, ones, scaled = np.empty(message.shape), np.ones(self._size), self._how == "scaled"
        rows = {i: row for row, i in enumerate(self._rescaled().tolist())}
        for i in self._order:
            compares = kept is not None and earlier_ends is not None and i % _COMPARED_EVERY == 0
            work = spare if kept is None or self._backward or compares else kept[:, i]
            if not self._backward:
                message = self._moved(message, i, lane)
            elif kept is not None:
                kept[:, i] = message
            weights = self._weights.at(slice(i * width + first, i * width + first + count))
            (np.multiply if scaled else np.add)(message, weights, out=work)
            if i in rows and scaled:
                work *= 1 / np.matmul(ones, work, out=totals[rows[i]])
            elif i in rows:
                work -= np.maximum(work.max(axis=0, out=totals[rows[i]]), -1e308)
            message = self._moved(work, i, lane) if self._backward else work
            place = i - 1 if self._backward else i  # where this message is kept
            if kept is not None and earlier_ends is not None and compares and place >= 0:
                if self._agree(kept[:, place], message):
                    return earlier_ends
                kept[:, place] = message
        return message.copy()

    def _moved(self, message: Floats, i: int, lane: int | None) -> Floats:
        if lane is not None:
            kind = self._lanes.kinds[i * self._lanes.width + lane]
            return message.copy() if kind == PADDING else self._product(self._matrices[kind], message)
        moved = self._product(self._matrices[0], message)
        for kind, lanes in self._lanes.unusual[i]:
            some = message.take(lanes, axis=1)
            moved[:, lanes] = some if kind == PADDING else self._product(self._matrices[kind], some)
        return moved


@unbuffered()
def best_path(lanes: Lanes, matrices: Sequence[Floats], scores: Floats, last: int) -> Ints:
    """(steps,): Viterbi's way back from the state `last`, xₜ₋₁ = argmaxᵢ δₜ₋₁(i) + log Aₜ(i, xₜ).

    `scores` is δ, (states, places). Each lane starts from its own best state, and goes again, as far as its
    path changes, if the next lane leads back to another.
    """
    size = len(scores)
    logs = [log(matrix) for matrix in (*matrices, np.eye(size))]  # PADDING picks the last
    grid = scores.reshape(size, lanes.length, lanes.width)
    before_first = np.roll(grid[:, -1], 1, axis=1)
    path = np.full((lanes.length, lanes.width), -1, np.min_scalar_type(-size))
    ranks = np.arange(size, 0, -1, dtype=np.min_scalar_type(size))[:, None]

    def previous(i: int, states: Ints) -> Ints:
        arcs = logs[0].take(states, axis=1, mode="clip")
        for kind, some in lanes.unusual[i]:
            arcs[:, some] = logs[kind].take(states[some], axis=1)
        arcs += grid[:, i - 1] if i else before_first
        # The highest of some small ranks is quicker to find than an argmax across rows.
        return np.asarray(size - ((arcs == arcs.max(axis=0)).view(np.uint8) * ranks).max(axis=0), path.dtype)

    states = np.append(grid[:, -1, :-1].argmax(axis=0), last)
    while not np.array_equal(states, path[-1]):
        for i in reversed(range(lanes.length)):
            if i % _COMPARED_EVERY == 0 and np.array_equal(states, path[i]):
                break
            path[i] = states
            if i:
                states = previous(i, states)
        states = np.concatenate([previous(0, path[0])[1:], [last]])
    return lanes.in_order(path.reshape(1, -1)).ravel()
