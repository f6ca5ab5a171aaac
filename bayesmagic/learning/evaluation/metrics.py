"""How good a classifier's posteriors are, given the true classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask
from bayesmagic.common.config import check_memory
from bayesmagic.model.utilities import best_guesses

FLOOR = float(np.finfo(float).eps)  # the least probability that log loss sees, as in scikit-learn

_CALIBRATION_BINS = 10
_FEWEST_IN_BIN = 20  # rows; the frequency among fewer is mostly noise


@dataclass(frozen=True, eq=False)
class Polyline:
    """The points of a plotted curve."""

    x: Floats
    y: Floats

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.y, self.x))

    @property
    def step_area(self) -> float:
        """With each step as high as its right-hand end."""
        return float(np.diff(self.x) @ self.y[1:])


@dataclass(frozen=True, eq=False)
class Metrics:
    """Every figure counts a row by its weight. Log loss is the mean of −log P(the true class)."""

    name: str
    confusion: Floats  # (true class, predicted class); one more column for rows that no class can explain
    log_loss: float
    claimed_log_loss: float  # what it would be if the probabilities were right: their mean entropy
    floored: float  # the rows whose true class had a probability under FLOOR
    roc: dict[int, Polyline]  # each class against the rest, where both have rows
    precision_recall: dict[int, Polyline]  # for the same classes: recall across, precision up
    calibration: Polyline  # what was predicted, and how often it came true
    mean_loss: float | None  # under the costs, if there are any
    likeliest_loss: float | None  # what it would be if each guess were the likeliest class

    @property
    def support(self) -> Floats:
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def right(self) -> float:
        return float(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return self.right / float(self.confusion.sum())

    @property
    def base_log_loss(self) -> float:
        """That of always giving the classes' frequencies among these rows."""
        shares = self.support[self.support > 0] / self.support.sum()
        return float(-shares @ np.log(shares))

    @property
    def auc(self) -> float | None:
        """The mean area under the classes' ROC curves."""
        return float(np.mean([curve.area for curve in self.roc.values()])) if self.roc else None

    @property
    def average_precision(self) -> float | None:
        """Σₙ (recallₙ − recallₙ₋₁) · precisionₙ over the thresholds; of several classes, the mean."""
        curves = self.precision_recall.values()
        return float(np.mean([curve.step_area for curve in curves])) if curves else None

    def precision(self, state: int) -> float | None:
        """None for a class that was never predicted."""
        predicted = self.confusion[:, state].sum()
        return float(self.confusion[state, state] / predicted) if predicted else None

    def recall(self, state: int) -> float | None:
        """None for a class with no rows."""
        rows = self.confusion[state].sum()
        return float(self.confusion[state, state] / rows) if rows else None


def predicted_classes(posteriors: Floats, costs: Floats | None = None) -> Ints:
    """Each row's predicted class, or one past the last class for an impossible row."""
    return np.where(posteriors.any(axis=0), best_guesses(posteriors, costs), len(posteriors))


def score(
    name: str,
    posteriors: Floats,
    labels: Ints,
    weights: Floats,
    positive: int | None,
    costs: Floats | None = None,
) -> Metrics:
    """`posteriors` is (classes, rows), and all zeros for an impossible row.

    Calibration is of the `positive` class or, without one, of whichever class is likeliest.
    """
    size, labels = len(posteriors), labels.astype(np.int64)
    check_memory(size * (size + 1), f"a confusion matrix of {size:,} classes", "group the classes")
    confidence, likeliest = posteriors.max(axis=0), predicted_classes(posteriors)
    predicted = likeliest if costs is None else predicted_classes(posteriors, costs)
    confusion = np.bincount(labels * (size + 1) + predicted, weights, size * (size + 1))
    of_truth = posteriors[labels, np.arange(len(labels))]
    present = np.flatnonzero(np.bincount(labels, weights))
    if positive is None:
        drawn, claimed, held = present.tolist(), confidence, likeliest == labels
    else:
        drawn, claimed, held = [positive], posteriors[positive], labels == positive
    if len(present) < 2:  # a ROC curve needs rows on both sides
        drawn = []
    tallies = {state: _hits_and_misses(posteriors[state], labels == state, weights) for state in drawn}
    return Metrics(
        name,
        confusion.reshape(size, size + 1).astype(float),
        float(np.average(log_losses(posteriors, labels), weights=weights)) + 0.0,  # never −0
        float(np.average(-(posteriors * np.log(np.maximum(posteriors, FLOOR))).sum(axis=0), weights=weights)),
        float(weights[of_truth < FLOOR].sum()),
        {state: _roc(*tally) for state, tally in tallies.items()},
        {state: _precision_recall(*tally) for state, tally in tallies.items()},
        _calibration(claimed, held, weights),
        _mean_loss(costs, predicted, labels, weights),
        _mean_loss(costs, likeliest, labels, weights),
    )


def _mean_loss(costs: Floats | None, predicted: Ints, labels: Ints, weights: Floats) -> float | None:
    """A row that no class can explain costs as much as its worst guess."""
    if costs is None:
        return None
    return float(np.average(np.vstack([costs, costs.max(axis=0)])[predicted, labels], weights=weights))


def log_losses(posteriors: Floats, labels: Ints) -> Floats:
    """(rows,): −log P(the true class)."""
    return np.asarray(-np.log(np.maximum(posteriors[labels, np.arange(len(labels))], FLOOR)))


def standard_error(by_fold: Floats) -> float:
    """Of the mean over k folds: s / √k."""
    return float(by_fold.std(ddof=1) / np.sqrt(len(by_fold))) if len(by_fold) > 1 else 0.0


def _hits_and_misses(chances: Floats, positive: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """The true and the false positives, from none to all as the threshold falls."""
    order = np.argsort(-chances)
    ends = np.append(np.flatnonzero(np.diff(chances[order])), len(order) - 1)  # tied rows move as one
    hits, misses = (np.append(0, np.cumsum((weights * side)[order])[ends]) for side in (positive, ~positive))
    return hits, misses


def _roc(hits: Floats, misses: Floats) -> Polyline:
    """The true positive rate against the false positive rate."""
    return Polyline(misses / misses[-1], hits / hits[-1])


def _precision_recall(hits: Floats, misses: Floats) -> Polyline:
    """With no row called positive, precision is undefined: the curve starts level with the next point."""
    precision = hits[1:] / (hits + misses)[1:]
    return Polyline(hits / hits[-1], np.append(precision[0], precision))


def _calibration(claimed: Floats, held: Mask, weights: Floats) -> Polyline:
    """In each bin of claimed probability: the mean claim, and the share of those claims that held."""
    bins = np.minimum((claimed * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    rows, claims, truths = (np.bincount(bins, weights * part) for part in (1, claimed, held))
    # A thin bin joins those after it; what is left at the end joins the one before.
    fewest, starts = min(_FEWEST_IN_BIN, rows.sum() / 3), [0]
    for end in range(1, len(rows)):
        if min(rows[starts[-1] : end].sum(), rows[end:].sum()) >= fewest:
            starts.append(end)
    rows, claims, truths = (np.add.reduceat(sums, starts) for sums in (rows, claims, truths))
    return Polyline(claims / rows, truths / rows)
