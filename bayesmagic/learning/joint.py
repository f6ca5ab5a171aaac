"""The joint distribution of some columns, stored as its distinct rows. Codes are (variables, rows)."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask, weighted_count
from bayesmagic.common.config import check_memory
from bayesmagic.common.indexing import equal_rows, unique_rows
from bayesmagic.common.wording import counted
from bayesmagic.errors import DataError, ModelError
from bayesmagic.learning.spec import place, spec_to_keep
from bayesmagic.model.cpd.statistics import RowCounts, in_units
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.provenance import DataReport, LearningSpec, Provenance
from bayesmagic.model.variables import Variable

_FEWEST_STEPS, _MOST_STEPS = 20, 1000
_MOST_WORK = 10**8  # pairs of a row and a combination, over all the steps
_WAY_OUT = "leave out the columns with gaps by `ignore`, or write arcs or `learn structure`"


def estimate_joint(
    spec: LearningSpec,
    variables: tuple[Variable, ...],
    rows: RowCounts,
    report: DataReport,
    source: object = None,
) -> JointDistribution:
    whole, remarks = rows, []
    pseudocount = _pseudocount(spec, variables)
    if incomplete := rows.weights[(rows.codes == MISSING).any(axis=0)].sum():
        whole = completed(rows)
        remarks.append(
            f"{counted(incomplete, 'row')} with a gap: "
            "each is shared among the combinations that fit it, by EM."
        )
    return JointDistribution(
        variables=variables,
        codes=whole.codes,
        weights=in_units(whole.weights, report.unit(spec)) if pseudocount else whole.weights,
        pseudocounts=pseudocount,
        learned=Provenance(spec_to_keep(spec), rows, replace(report, remarks=tuple(remarks)), source),
    )


def _pseudocount(spec: LearningSpec, variables: tuple[Variable, ...]) -> Fraction:
    """What smoothing adds to every combination of states."""
    smoothing = spec.general_smoothing
    for name, own in spec.smoothing_of.items():
        if len(variables) == 1 and own.shares:
            raise ModelError(
                "a joint distribution shares its imagined rows evenly",
                place(spec, "smoothing_of", name),
                "for other shares, start the cell with %%naivebayes",
            )
        if len(variables) > 1:
            raise ModelError(
                f"a joint distribution has no table of {name} to smooth",
                place(spec, "smoothing_of", name),
                "write `smooth` without a name, or give the model arcs",
            )
        smoothing = own
    combinations = math.prod(len(variable.states) for variable in variables)
    return Fraction(smoothing.amount, combinations if smoothing.spread else 1)


class _GapPattern(NamedTuple):
    rows: Ints  # the incomplete rows that lack exactly these cells
    missing: Mask  # (variables,)

    def matches(self, partial: Ints, combinations: Ints) -> tuple[Ints, Ints]:
        """Every pair of one of `rows` and a combination that agrees with its known cells."""
        own, others = _equal_pairs(partial[~self.missing][:, self.rows], combinations[~self.missing])
        return self.rows[own], others


def completed(rows: RowCounts) -> RowCounts:
    """The most likely joint, by EM, so that what an incomplete row does say counts in full.

    Each step shares a row's weight w among the combinations c that fit it, by their present counts:

        N(c) ← complete rows of c + Σ_rows w · N(c) / Σ_{c′ that fit the row} N(c′)
    """
    is_complete = (rows.codes != MISSING).all(axis=0)
    if not is_complete.any():
        raise DataError("every row has a missing cell, so no combination was ever seen", hint=_WAY_OUT)
    complete = RowCounts(rows.codes[:, is_complete], rows.weights[is_complete])
    partial = RowCounts(rows.codes[:, ~is_complete], rows.weights[~is_complete])
    gaps = partial.codes == MISSING
    patterns = [_GapPattern(alike, gaps[:, alike[0]]) for alike in equal_rows(gaps.astype(np.int8))]
    combinations, counts, observed = _starting_joint(complete, partial, patterns)

    pairs = [pattern.matches(partial.codes, combinations) for pattern in patterns]
    row, fitting = (np.concatenate(side) for side in zip(*pairs, strict=True))
    for _ in range(max(min(_MOST_STEPS, _MOST_WORK // len(fitting)), _FEWEST_STEPS)):
        shares = counts[fitting]
        shares *= (partial.weights / weighted_count(row, shares, len(partial.weights)))[row]
        before, counts = counts, observed + weighted_count(fitting, shares, len(counts))
        if np.abs(counts - before).sum() <= 1e-12 * counts.sum():
            break
    return RowCounts(combinations[:, counts > 0], counts[counts > 0])


def _starting_joint(
    complete: RowCounts, partial: RowCounts, patterns: list[_GapPattern]
) -> tuple[Ints, Floats, Floats]:
    """The combinations that may have weight, a first count of each, and its count among the complete rows.

    A row that no complete row fits brings new combinations: its gaps take what complete rows hold there.
    """
    codes, weights, cells = [complete.codes], [complete.weights], complete.codes.size
    for pattern in patterns:
        unmatched = np.setdiff1d(pattern.rows, pattern.matches(partial.codes, complete.codes)[0])
        fillings = RowCounts.of(complete.codes[pattern.missing], complete.weights)
        cells += len(complete.codes) * len(unmatched) * len(fillings.weights)
        check_memory(4.0 * cells, "sharing out the rows with gaps", _WAY_OUT)
        filled = partial.codes[:, unmatched].repeat(len(fillings.weights), axis=1)
        filled[pattern.missing] = np.tile(fillings.codes, len(unmatched))
        codes.append(filled)
        shares = fillings.weights / complete.weights.sum()
        weights.append(np.outer(partial.weights[unmatched], shares).ravel())
    every = np.hstack(codes)
    examples, group = unique_rows(every)
    counts = weighted_count(group, np.concatenate(weights), len(examples))
    observed = weighted_count(group[: len(complete.weights)], complete.weights, len(examples))
    return every[:, examples], counts, observed


def _equal_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The positions of every pair of a row of `left` and an equal row of `right`."""
    group = unique_rows(np.hstack([left, right]))[1]
    ours, theirs = group[: left.shape[1]], group[left.shape[1] :]
    order = np.argsort(theirs, kind="stable")
    first = np.searchsorted(theirs[order], ours)
    partners = np.searchsorted(theirs[order], ours, side="right") - first
    check_memory(8.0 * partners.sum(), "sharing out the rows with gaps", _WAY_OUT)
    owner = np.repeat(np.arange(len(ours)), partners)
    rank = np.arange(len(owner)) - (np.cumsum(partners) - partners)[owner]  # among its owner's partners
    return owner, order[first[owner] + rank]
