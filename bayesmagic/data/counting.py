"""Count an encoded table: a tally for each variable given its parents."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.data.documents import Documents
from bayesmagic.data.encoded import EncodedData
from bayesmagic.model.cpd.statistics import Moments, SufficientStatistics, WordCounts

Families: TypeAlias = Mapping[int, tuple[int, ...]]  # the variables to count, and their parents

_BLOCK = 1 << 16  # numbers that stay in the processor's cache
_FEW_GROUPS = 32  # up to here, multiplying by an indicator matrix beats `bincount`


def count(prepared: EncodedData, families: Families) -> dict[int, SufficientStatistics]:
    """Each family is counted over the rows that have all its cells."""
    sizes = [len(variable.states) for variable in prepared.variables]
    tallies: dict[int, SufficientStatistics] = {}
    for parents, children in by_parents(families).items():
        shape = tuple(sizes[p] for p in parents)
        groups, spare = cell_index(prepared.codes, parents, sizes), math.prod(shape)
        scaled: dict[int, Ints] = {}
        for v in children:
            if sizes[v]:
                # Each row has a leading cell for the gaps, and the spare row takes those of the parents.
                width = sizes[v] + 1
                if width not in scaled:
                    scaled = {**dict(list(scaled.items())[-7:]), width: groups * width + 1}
                counts = np.bincount(scaled[width] + prepared.codes[v], prepared.weights, (spare + 1) * width)
                tallies[v] = counts.reshape(-1, width)[:spare, 1:].astype(float).reshape(*shape, sizes[v])
            elif v in prepared.texts:
                presence = v in prepared.presence
                tallies[v] = word_counts(prepared.texts[v], presence, groups, shape, prepared.row_weights)
        gaussians = [v for v in children if prepared.variables[v].domain == "continuous"]
        columns = [prepared.numbers[v] for v in gaussians]
        tallies.update(zip(gaussians, moments(columns, groups, shape, prepared.weights), strict=True))
    return tallies


def by_parents(families: Families) -> dict[tuple[int, ...], list[int]]:
    siblings: dict[tuple[int, ...], list[int]] = {}
    for v, parents in families.items():
        siblings.setdefault(parents, []).append(v)
    return siblings


def cell_index(codes: Ints, scope: Sequence[int], sizes: Sequence[int]) -> Ints:
    """Each row's place in a flat table over `scope`: one past the end if the row has a gap there."""
    index = codes[scope[0]].astype(np.intp) if scope else np.zeros(codes.shape[1], dtype=np.intp)
    for v in scope[1:]:
        index *= sizes[v]
        index += codes[v]
    for v in scope:
        if codes[v].min(initial=0) < 0:
            index[codes[v] < 0] = math.prod(sizes[v] for v in scope)
    return index


def word_counts(
    documents: Documents, presence: bool, groups: Ints, shape: tuple[int, ...], weights: Floats
) -> WordCounts:
    from scipy.sparse import csr_array

    cells = math.prod(shape)
    rows = np.flatnonzero(documents.present & (groups < cells))
    members = csr_array(
        (weights[rows], (groups[rows].astype(np.int32), rows.astype(np.int32))), (cells, len(groups))
    )
    counts = (members @ documents.counts(presence)).toarray()
    texts = np.bincount(groups[rows], weights[rows], cells).astype(float)
    return WordCounts(
        documents.vocabulary, counts.reshape(*shape, counts.shape[1]), texts.reshape(shape)
    ).seen()


@np.errstate(over="ignore", invalid="ignore")  # numbers too large to square are refused later
def moments(
    columns: Sequence[Floats], groups: Ints, shape: tuple[int, ...], weights: Floats | None
) -> list[Moments]:
    """One blocked pass of shifted sums. A column that would lose digits that way is done again with care."""
    cells = math.prod(shape)
    if not columns or cells > _FEW_GROUPS or len(groups) < 1000:
        return [careful_moments(column, groups, shape, weights) for column in columns]
    shift = np.array([np.nan_to_num(np.fmax.reduce(column[:64])) for column in columns])
    sums = np.zeros((3, len(columns), cells))
    step = max(_BLOCK // len(columns), 4096)
    space, kinds = np.empty((len(columns), step)), np.arange(cells)[:, None]
    for start in range(0, len(groups), step):
        rows = slice(start, start + step)
        members = (groups[rows] == kinds).astype(float)
        if weights is not None:
            members *= weights[rows]
        block = space[:, : members.shape[1]]
        for column, origin, out in zip(columns, shift, block, strict=True):
            np.subtract(column[rows], origin, out=out)
        first = block @ members.T
        if np.isnan(first).any():
            gaps = np.isnan(block)
            block[gaps] = 0
            first = block @ members.T
            sums[0] += (~gaps).astype(float) @ members.T
        else:
            sums[0] += members.sum(axis=1)
        sums[1] += first
        sums[2] += np.square(block, out=block) @ members.T
    found = []
    for column, origin, weight, first, second in zip(columns, shift, *sums, strict=True):
        offset = np.divide(first, weight, out=np.zeros(cells), where=weight > 0)
        squares = second - offset * first
        if (squares >= 1e-4 * second).all():
            mean = np.where(weight > 0, origin + offset, 0)
            found.append(Moments(weight.reshape(shape), mean.reshape(shape), squares.reshape(shape)))
        else:
            found.append(careful_moments(column, groups, shape, weights))
    return found


def careful_moments(column: Floats, groups: Ints, shape: tuple[int, ...], weights: Floats | None) -> Moments:
    """Two passes, from one of each group's own readings, so that equal readings have exactly no spread."""
    cells = math.prod(shape)
    kept = ~np.isnan(column) & (groups < cells)
    if weights is not None:
        kept &= weights > 0
    column, groups = column[kept], groups[kept]
    weights = np.ones(len(column)) if weights is None else weights[kept]
    origin = np.zeros(cells)
    origin[groups] = column
    shifted = column - origin[groups]
    weight = np.bincount(groups, weights, cells).astype(float)
    offset = np.divide(np.bincount(groups, weights * shifted, cells), np.where(weight > 0, weight, 1))
    squares = np.bincount(groups, weights * (shifted - offset[groups]) ** 2, cells).astype(float)
    return Moments(weight.reshape(shape), (origin + offset).reshape(shape), squares.reshape(shape))


def add_tallies(
    one: Mapping[int, SufficientStatistics], other: Mapping[int, SufficientStatistics]
) -> dict[int, SufficientStatistics]:
    return {v: tally + other[v] for v, tally in one.items()}  # type: ignore[operator]
