"""The weights of the estimates, by penalised maximum likelihood."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from bayesmagic.common.arrays import Floats, log
from bayesmagic.learning.tuning.rows import Rows

_TOWARDS_KIND = 15.0
_TOWARDS_ZERO = 1.0
_PAIR_COST = 2.0  # for each unit of weight: a pair was chosen on these same rows, and looks better than it is
_MOST_STEPS = 40
_TOLERANCE = 1e-3  # of the loss, that a step must still save


def _penalty(kinds: Sequence[str], size: int) -> Floats:
    """The matrix Q of ½ wᵀ Q w. On few rows, estimates of one kind get nearly one weight."""
    alike = np.array(kinds)[:, None] == np.array(kinds)
    penalty = _TOWARDS_ZERO * np.eye(size)
    penalty[: len(kinds), : len(kinds)] += _TOWARDS_KIND * (np.eye(len(kinds)) - alike / alike.sum(axis=0))
    return penalty


def fit_weights(scores: Floats, kinds: Sequence[str], least: Floats, rows: Rows) -> Floats:
    """The w ≥ `least` that minimises −Σ log P(a row's class) + ½ wᵀ Q w + what pairs cost.

    P ∝ prior × exp(w · scores). `scores` is (weights, classes, rows), and `kinds` names the first of
    them. The loss is convex. Each of Newton's steps minimises its quadratic model within the bounds, as
    non-negative least squares.
    """
    flat, penalty = scores.reshape(len(scores), -1), _penalty(kinds, len(scores))
    costs = np.zeros(len(scores))
    costs[: len(kinds)] = [_PAIR_COST if kind == "pair" else 0 for kind in kinds]
    log_prior = log(rows.totals)[:, None]

    def loss_at(w: Floats) -> tuple[float, Floats]:
        logs = (w @ flat).reshape(scores.shape[1:]) + log_prior
        logs -= logs.max(axis=0)
        chances = np.exp(logs)
        sums = chances.sum(axis=0)
        return float(
            rows.weights @ (np.log(sums) - logs.take(rows.own)) + w @ penalty @ w / 2 + costs @ w
        ), chances / sums

    w = np.zeros(len(scores))
    loss, chances = loss_at(w)
    for _ in range(_MOST_STEPS):
        errors = chances.copy()
        errors.put(rows.own, errors.take(rows.own) - 1)
        gradient = flat @ (errors * rows.weights).ravel() + penalty @ w + costs
        step = _newton_step(_hessian(scores, chances, rows.weights) + penalty, gradient, w - least)
        for length in 0.5 ** np.arange(20):
            new_loss, chances = loss_at(w + length * step)
            if new_loss < loss:
                break
        else:
            break
        w, saved, loss = w + length * step, loss - new_loss, new_loss
        if saved < _TOLERANCE * loss:
            break
    return np.maximum(w, least)


def _hessian(scores: Floats, chances: Floats, weights: Floats) -> Floats:
    """The sum over rows of the scores' covariance, under each row's posterior."""
    if len(chances) == 2:
        spread = scores[:, 1] - scores[:, 0]
        spread *= np.sqrt(weights * chances[0] * chances[1])
    else:
        chances = np.maximum(chances, 1e-12)  # far smaller ones become subnormal, which is slow
        spread = scores - np.einsum("wcr,cr->wr", scores, chances)[:, None]
        spread *= np.sqrt(weights * chances)
        spread = spread.reshape(len(scores), -1)
    return np.asarray(spread @ spread.T)


def _newton_step(hessian: Floats, gradient: Floats, room: Floats) -> Floats:
    """The d ≥ −room that minimises gᵀ d + ½ dᵀ H d."""
    scale = np.sqrt(np.diag(hessian))
    # Huge counts can swamp the penalty. The small addition keeps the matrix positive definite.
    lower = np.linalg.cholesky(hessian / np.outer(scale, scale) + 1e-4 * np.eye(len(scale)))
    wanted = lower.T @ (room * scale) - solve_triangular(
        lower, gradient / scale, lower=True, check_finite=False
    )
    return np.asarray(nnls(lower.T, wanted, maxiter=50 * len(scale))[0] / scale - room)
