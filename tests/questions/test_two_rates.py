"""`P(A > B)` for two rates, against a finite sum in fractions and against a grid."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

from bayesmagic import bayesnet
from bayesmagic.errors import BayesError
from bayesmagic.model.beta import probability_greater

SHOP = """
P(Busy) = 0.3
P(A | Busy) = beta(4, 2)
P(A | not Busy) = beta(1, 3)
P(B | Busy) = beta(2, 2)
P(B | not Busy) = beta(1, 5)
P(Buy | A) = A
K ~ binomial(3, B)
"""


def by_ranks(a, b, c, d):
    """As the a-th and c-th of two sets of uniform draws, X > Y if the first a + c - 1 hold c of Y's."""
    n, m, first = a + b - 1, c + d - 1, a + c - 1
    ways = sum(comb(m, k) * comb(n, first - k) for k in range(c, first + 1))
    return float(Fraction(ways, comb(n + m, first)))


@pytest.mark.parametrize(
    "counts",
    [
        (1, 1, 1, 1),
        (13, 89, 8, 94),
        (1, 1, 900, 100),
        (900, 100, 1, 2),
        (100, 900, 400, 600),
        (1, 500, 60, 1),
    ],
)
def test_one_pair_keeps_its_digits_however_far_apart(counts):
    assert probability_greater(*counts) == pytest.approx(by_ranks(*counts), rel=1e-7, abs=0)


def test_counts_at_the_limits():
    assert probability_greater(1e-6, 1, 3e-6, 1) == pytest.approx(1 / 4)  # a / (a + c), where b = d = 1
    assert probability_greater(0.5, 1, 1e10, 1) == pytest.approx(0.5 / (0.5 + 1e10), rel=1e-5, abs=0)
    assert probability_greater(3e9, 7e9, 1, 1) == pytest.approx(0.3, rel=1e-5)


@pytest.mark.parametrize(
    ("given", "likelihood"),
    [
        ("3 times Buy, K = 1", lambda x, y: x**3 * y * (1 - y) ** 2),
        ("K >= 1, likelihood(Buy: yes 0.9, no 0.2)", lambda x, y: (1 - (1 - y) ** 3) * (0.2 + 0.7 * x)),
        ("Buy or K = 3", lambda x, y: 1 - (1 - x) * (1 - y**3)),
        ("do(Buy), K = 0", lambda x, y: (1 - y) ** 3),
    ],
)
def test_rates_with_a_parent_in_common_agree_with_a_grid(given, likelihood):
    y = (np.arange(500) + 0.5) / 500
    x = y[:, None]
    prior = 0.3 * 20 * x**3 * (1 - x) * 6 * y * (1 - y) + 0.7 * 3 * (1 - x) ** 2 * 5 * (1 - y) ** 4
    joint = prior * likelihood(x, y)
    expected = (joint * (np.sign(x - y) + 1) / 2).sum() / joint.sum()
    model = bayesnet(SHOP)
    assert float(model.ask(f"P(A > B | {given})")) == pytest.approx(expected, abs=2e-5)
    assert float(model.ask(f"explain P(A <= B | {given})")) == pytest.approx(1 - expected, abs=2e-5)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("P(A > B | B > 0.5)", "B is given"),
        ("P(Busy | A > B)", "only be compared with numbers"),
        ("P(A > B, Busy)", "two rates alone"),
    ],
)
def test_a_comparison_stands_alone(question, cause):
    with pytest.raises(BayesError, match=cause):
        bayesnet(SHOP).ask(question)


def test_a_quiz_on_a_comparison_knows_one_trial_for_many():
    quiz = (
        bayesnet("A ~ beta(1, 1); B ~ beta(1, 1); P(Buy | A) = A").ask("quiz P(A > B | 3 times Buy)").result
    )
    assert quiz.check("4/5").misconception is None
    assert quiz.check("2/3").misconception
    assert "Beta(4, 1)" in quiz.working_page().text()
