"""From rows to lines of evidence: make the estimates, fit their weights, and add up each feature's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, Mask
from bayesmagic.common.config import check_memory
from bayesmagic.data.encoded import EncodedData
from bayesmagic.learning.evaluation.folds import canonical_order
from bayesmagic.learning.tuning.discriminant import discriminant
from bayesmagic.learning.tuning.estimates import (
    Kind,
    LineEstimate,
    feature_estimates,
    word_counts,
    word_estimates,
)
from bayesmagic.learning.tuning.features import Feature, features_of
from bayesmagic.learning.tuning.pairs import MOST_PAIRS, choose_pairs, pair_estimate
from bayesmagic.learning.tuning.rows import Rows, as_sampled, stratified_sample
from bayesmagic.learning.tuning.weights import fit_weights
from bayesmagic.model.tuning import FeatureLine, PairLine, TextLine, Tuning

MOST_COUNTED = 200_000  # rows

_TESTED = 8_000  # rows; of a larger table, a fifth of those counted if that is more
_MOST_SCORES = 1 << 24  # weights × classes × tested rows
_OWN_WEIGHTS = 40  # features; the weaker ones share a weight for each kind of estimate
_MOST_INTERCEPTS = 32  # classes
_LEAST_INTERCEPT = -30.0
_NO_WEIGHT = 1e-6

_Scope = tuple[int, ...]  # the variables of a line


class _Stack:
    """Every line's estimates, for stacking. Those that share a weight add up their held-out scores."""

    def __init__(self) -> None:
        self._held_out: dict[tuple[Kind, _Scope], Floats] = {}
        self._parts: list[tuple[_Scope, tuple[Kind, _Scope], Floats]] = []

    def add(self, scope: _Scope, estimate: LineEstimate, shared: bool = False) -> None:
        key = estimate.kind, () if shared else scope
        self._held_out[key] = self._held_out.get(key, 0) + estimate.held_out
        self._parts.append((scope, key, estimate.logs))

    def add_discriminant(self, logs: Mapping[int, Floats], held_out: Floats) -> None:
        self._held_out["discriminant", ()] = held_out
        self._parts += [((v,), ("discriminant", ()), its) for v, its in logs.items()]

    def fitted(self, rows: Rows, filled: Floats) -> tuple[dict[_Scope, tuple[float, Floats]], Floats]:
        """Each line's weight and weighted logs, and the (classes,) intercepts.

        An intercept counts as far as a row is `filled`, so a row of gaps keeps the prior. No weight is
        negative: leaving a row out lowers its own class's count, and a negative weight would read that.
        """
        count = len(self._held_out)
        intercepts = rows.classes if rows.classes <= _MOST_INTERCEPTS else 0
        scores = np.zeros((count + intercepts, rows.classes, len(filled)))
        for i, held_out in enumerate(self._held_out.values()):
            scores[i] = held_out
        scores[count + np.arange(intercepts), np.arange(intercepts)] = filled
        least = np.append(np.zeros(count), np.full(intercepts, _LEAST_INTERCEPT))
        fitted = fit_weights(scores, [kind for kind, _ in self._held_out], least, rows)

        weights = dict(zip(self._held_out, fitted.tolist(), strict=False))
        lines: dict[_Scope, tuple[float, Floats]] = {}
        for scope, key, logs in self._parts:
            if weights[key] > _NO_WEIGHT:
                weight, total = lines.get(scope, (0.0, np.zeros(logs.shape)))
                lines[scope] = weight + weights[key], total + weights[key] * logs
        return lines, fitted[count:] if intercepts else np.zeros(rows.classes)


@dataclass(frozen=True, eq=False)
class _Text:
    vocabulary: tuple[str, ...]
    filled: Mask  # (tested rows,)
    strength: float  # as a feature's, roughly


def tuning_of(table: EncodedData) -> Tuning:
    """Every row of `table` has a class."""
    table = as_sampled(table)
    whole = Rows.of(table)
    size = _tested_rows(table, whole.classes)
    if table.rows > size:
        table = canonical_order(table)  # so that a sample does not depend on the order of the rows
    if table.rows > MOST_COUNTED:
        table = table.take(stratified_sample(Rows.of(table).labels, MOST_COUNTED))
    rows = Rows.of(table)
    if np.count_nonzero(rows.totals) < 2:
        return Tuning((), {}, table.rows)
    places = stratified_sample(rows.labels, size)
    tested, stack = rows.take(places), _Stack()

    features = features_of(table, rows)
    _add_features(stack, features, rows, tested, places)
    texts = dict(_add_texts(stack, table, rows, tested, places))
    if not (features or texts):
        return Tuning((), {}, table.rows)

    strengths = {one.variable: 1 + one.strength for one in features}
    strengths |= {v: 1 + text.strength for v, text in texts.items()}
    filled = np.zeros(len(places))
    for feature in features:
        filled += strengths[feature.variable] * (feature.steps[places] != MISSING)
    for v, text in texts.items():
        filled += strengths[v] * text.filled
    # A sample favours small classes, and the probabilities must be those of the whole table.
    expanded = tested.weights * whole.totals[tested.labels] / tested.totals[tested.labels]
    sums, intercepts = stack.fitted(replace(tested, weights=expanded), filled / sum(strengths.values()))

    by_variable = {feature.variable: feature for feature in features}
    lines = tuple(_lines(sums, intercepts, strengths, by_variable, texts))
    read = sorted({v for line in lines for v in line.variables if v in by_variable})
    return Tuning(lines, {v: edges for v in read if (edges := by_variable[v].edges) is not None}, table.rows)


def _tested_rows(table: EncodedData, classes: int) -> int:
    features = len(table.variables) - 1
    weights = 2 * min(features, _OWN_WEIGHTS) + min(2 * features, MOST_PAIRS) + min(classes, _MOST_INTERCEPTS)
    wanted = max(_TESTED, min(table.rows, MOST_COUNTED) // 5)
    size = max(min(wanted, _MOST_SCORES // (weights * classes)), 2 * classes)
    check_memory(
        3 * weights * classes * min(size, table.rows), "`tune`", "group the classes, or keep fewer columns"
    )
    return size


def _add_features(stack: _Stack, features: Sequence[Feature], rows: Rows, tested: Rows, places: Ints) -> None:
    for rank, feature in enumerate(features):
        # The lucky among the weak would look useful with a weight of their own.
        shared = rank >= _OWN_WEIGHTS or not feature.stands_out(len(features))
        for estimate in feature_estimates(feature, tested, feature.steps[places]):
            stack.add((feature.variable,), estimate, shared)
    for first, second in choose_pairs(features, tested, places):
        first, second = sorted((first, second), key=lambda feature: feature.variable)
        stack.add((first.variable, second.variable), pair_estimate(first, second, rows, tested, places))
    if fisher := discriminant(features, tested, places):
        stack.add_discriminant(*fisher)


def _add_texts(
    stack: _Stack, table: EncodedData, rows: Rows, tested: Rows, places: Ints
) -> Iterator[tuple[int, _Text]]:
    for v, documents in table.texts.items():
        holds = documents.matrix.sign()
        counts = word_counts(holds, rows)
        seen = np.asarray(counts.any(axis=0))
        if seen.any():
            holds, strength = holds[places][:, np.flatnonzero(seen)], 0.0
            for estimate in word_estimates(counts[:, seen], tested, holds):
                stack.add((v,), estimate)
                margins = estimate.held_out.take(tested.own) - estimate.held_out.mean(axis=0)
                strength = max(strength, float(tested.weights @ np.tanh(margins)))
            yield v, _Text(tuple(compress(documents.vocabulary, seen)), np.diff(holds.indptr) > 0, strength)


def _lines(
    sums: Mapping[_Scope, tuple[float, Floats]],
    intercepts: Floats,
    strengths: Mapping[int, float],
    features: Mapping[int, Feature],
    texts: Mapping[int, _Text],
) -> Iterator[FeatureLine | PairLine | TextLine]:
    """Features in the table's order, and then pairs. The features share the intercepts by their strength."""
    strength = sum(strengths[scope[0]] for scope in sums if len(scope) == 1)
    for scope in sorted(sums, key=lambda scope: (len(scope), scope)):
        weight, total = sums[scope]
        v, logs = scope[0], total / weight
        if len(scope) == 2:
            groups = features[v].groups, features[scope[1]].groups
            yield PairLine((v, scope[1]), weight, groups, logs.reshape(len(logs), groups[0].max() + 1, -1))
            continue
        offset = intercepts * strengths[v] / strength / weight
        if v in texts:
            yield TextLine(v, weight, texts[v].vocabulary, logs, offset)
        else:
            yield FeatureLine(v, weight, logs + offset[:, None])
