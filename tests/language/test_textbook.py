"""Wordings from books, which run once they are respelled. Each cell's last line is its question."""

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

FACTS = "P(A) = 0.5\nP(B) = 0.4\nP(A and B) = 0.1\n"
PAIR = "P(X, Y):\n 0, 0: 0.1\n 0, 1: 0.2\n 1, 0: 0.3\n 1, 1: 0.4\n"

NUMBERS = [
    ("P(A) = P(B) = P(C) = 0.5\nP(A, B, C) =", 1 / 8),
    ("Given: P(A) = 0.6, P(B) = 0.4 and P(A ∩ B) = 0.1\n(a) P(A | B)", 1 / 4),
    ("Let P(E) = 0.5 and P(F) = 0.4. Suppose P(E U F) = 0.7, find P(E n F).", 0.2),
    ("prevalence: P(D) = 1 in 10\nP(T|D) = .9   P(T|~D) = .1 (false positive rate)\nQ1: P(D | T)?", 0.5),
    (FACTS + "P(neither A nor B)", 0.2),
    (FACTS + "P(exactly one of A, B)", 0.7),
    (FACTS + "P(at least one of A, B)", 0.8),
    (FACTS + "P(either A or B)", 0.8),
    (FACTS + "P(both A and B)", 0.1),
    (FACTS + "P(A but not B)", 0.4),
    (FACTS + "P(B \\ A)", 0.3),
    (PAIR + "Cov(X, Y)", 0.4 - 0.7 * 0.6),
    (PAIR + "Corr(X, Y)", -0.02 / (0.21 * 0.24) ** 0.5),
    (PAIR + "Find E[X] and Var[Y].", 0.24),
    (PAIR + "sqrt(Var(X))", 0.21**0.5),
    (PAIR + "V(X)", 0.21),
]


@pytest.mark.parametrize(("cell", "expected"), NUMBERS)
def test_a_number(cell, expected):
    assert float(run_cell(cell, "bayesnet", {}).answers[-1]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "cell",
    [
        FACTS + "After B: P(A)",
        FACTS + "posterior P(A)",
        "Given rain: P(Wet) = 0.9\nP(Wet)",
        "P(B) = 0.4\nP(A) = 0.5 P(B) = 0.2",
    ],
)
def test_words_that_could_change_the_meaning_are_not_dropped(cell):
    with pytest.raises(bm.ParseError):
        run_cell(cell, "bayesnet", {})


@pytest.mark.parametrize(
    ("cell", "marked"),
    [
        (FACTS + "(b) Find P(neither A nor Bee)", "Bee"),
        ("P(A) = P(B) = 1.5", "1.5"),
    ],
)
def test_a_mistake_points_at_what_was_typed(cell, marked):
    with pytest.raises(bm.BayesError) as caught:
        run_cell(cell, "bayesnet", {})
    assert (caught.value.span.text, caught.value.span.typed) == (cell.split("\n")[-1], marked)
