"""The joint distribution of some columns, stored as its distinct rows."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.wording import counted
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning.estimating import at_rest
from bayesmagic.learning.naming import place
from bayesmagic.learning.smoothing import general, smoothing_text
from bayesmagic.model.cpd.statistics import RowCounts
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.provenance import DataReport, LearningSpec, Provenance
from bayesmagic.model.variables import Variable

_MOST_STEPS = 1000
_WAY_OUT = "leave out the columns with gaps by `ignore`, or write arcs or `learn structure`"


def joint_from(
    spec: LearningSpec,
    variables: tuple[Variable, ...],
    rows: RowCounts,
    report: DataReport,
    source: object = None,
) -> JointDistribution:
    smoothing = general(spec)
    for name, own in spec.smoothing_of.items():
        if len(variables) > 1 or own.shares:
            raise ModelError(
                f"a joint distribution has no table of {name} to smooth",
                place(spec, "smoothing_of", name),
                "write `smooth` without a name, or give the model arcs",
            )
        smoothing = own
    combinations = math.prod(len(variable.states) for variable in variables)
    pseudocounts = smoothing.amount / combinations if smoothing.spread else smoothing.amount
    partial = rows.weights[(rows.codes < 0).any(axis=0)].sum()
    whole = _completed(rows) if partial else rows
    remarks = (
        f"{counted(partial, 'row')} with a gap: each is shared among the combinations that fit it, by EM.",
    ) * bool(partial)
    report = replace(report, smoothing=smoothing_text(spec), remarks=remarks)
    return JointDistribution(
        variables=variables,
        codes=whole.codes,
        weights=whole.weights,
        pseudocounts=Fraction(pseudocounts),
        learned=Provenance(at_rest(spec), rows, report, source),
    )


def _matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Every pair of a row of `left` and an equal row of `right`. Both are (variables, rows)."""
    group = unique_rows(np.hstack([left, right]))[1]
    ours, theirs = group[: left.shape[1]], group[left.shape[1] :]
    order = np.argsort(theirs, kind="stable")
    start = np.searchsorted(theirs[order], ours)
    found = np.searchsorted(theirs[order], ours, side="right") - start
    check_memory(8.0 * found.sum(), "sharing out the rows with gaps", _WAY_OUT)
    owner = np.repeat(np.arange(len(ours)), found)
    return owner, order[np.arange(len(owner)) + np.repeat(start - (np.cumsum(found) - found), found)]


def _completed(rows: RowCounts) -> RowCounts:
    """The most likely joint, so that what a row does say counts in full.

    A row that no complete row fits brings new combinations: its gaps take what complete rows hold there.
    """
    gaps = rows.codes < 0
    is_whole = ~gaps.any(axis=0)
    if not is_whole.any():
        raise DataError("every row has a missing cell, so no combination was ever seen", hint=_WAY_OUT)
    whole, counts = rows.codes[:, is_whole], rows.weights[is_whole]
    partial, weights = rows.codes[:, ~is_whole], rows.weights[~is_whole]
    examples, pattern = unique_rows((partial < 0).astype(np.int8))
    patterns = [(np.flatnonzero(pattern == i), partial[:, row] < 0) for i, row in enumerate(examples)]

    parts, start, size = [whole], [counts], whole.size
    for members, absent in patterns:
        fitting = _matches(partial[~absent][:, members], whole[~absent])[0]
        lonely = np.delete(members, fitting)
        fills = RowCounts.of(whole[absent], counts)
        size += len(whole) * len(lonely) * len(fills.weights)
        check_memory(4.0 * size, "sharing out the rows with gaps", _WAY_OUT)
        new = partial[:, lonely].repeat(len(fills.weights), axis=1)
        new[absent] = np.tile(fills.codes, len(lonely))
        parts.append(new)
        start.append(np.outer(weights[lonely], fills.weights / counts.sum()).ravel())
    codes = np.hstack(parts)
    examples, group = unique_rows(codes)
    codes, joint = codes[:, examples], np.bincount(group, np.concatenate(start))
    seen = np.bincount(group[: len(counts)], counts, len(joint))

    pairs = [(m, *_matches(partial[~absent][:, m], codes[~absent])) for m, absent in patterns]
    owner = np.concatenate([members[found] for members, found, _ in pairs])
    cell = np.concatenate([cells for _, _, cells in pairs])
    for _ in range(max(min(_MOST_STEPS, 10**8 // len(cell)), 20)):
        shares = joint[cell]
        shares *= (weights / np.bincount(owner, shares, len(weights)))[owner]
        before, joint = joint, seen + np.bincount(cell, shares, len(joint))
        if np.abs(joint - before).sum() <= 1e-12 * joint.sum():
            break
    return RowCounts(codes[:, joint > 0], joint[joint > 0].astype(float))
