"""Notations from books and whiteboards, which run as written. Each cell's last line is its question."""

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

AB = "P(A) = 0.2\nP(B | A) = 0.6\nP(B | not A) = 0.1\n"
TEST = "P(ill) = .01, P(¬ill) = .99\nP(+|ill) = .9, P(-|ill) = .1\nP(-|¬ill) = .8\n"
MACHINES = "P(A) = 25%\nP(B) = 35%\nP(C) = 40%\nP(Bad | A) = 5%\nP(Bad | B) = 4%\nP(Bad | C) = 2%\n"

NUMBERS = [
    (TEST + "P(ill|+)", 9 / 207),
    (MACHINES + "P(A | Bad)", 25 / 69),
    ("P(Bowl1) = 1/2\nP(Bowl2) = 1/2\nP(V | Bowl1) = 3/4\nP(V | Bowl2) = 1/2\nP(Bowl1 | V)", 3 / 5),
    ("P(+r) = 0.1\nP(+t|+r) = 0.8; P(+t|-r) = 0.1;\nP(+r|+t)", 8 / 17),
    ("P(D) = 0.2\nP(E|D) = 0.6\nP(E|D^c) = 0.1\nFind P(D|E).", 0.6),
    ("Pr[A] = 0.2\nPr[B | A] = 0.6 and Pr[B | A'] = 0.1 # it's rare\nPr[Aᶜ | B] = ?", 0.4),
    (AB + "What is P(B given no A)?", 0.1),
    (AB + "P((A ∪ B)^c)", 0.72),
    (AB + "P(A v B)", 0.28),
    (AB + "P(A∣B)", 0.6),
    (AB + "P(A)P(B|A) + P(A')P(B|A')", 0.2),
    ("P(a) = 0.5\nP(c) = 0.2\nP(a^c)", 0.1),
    ('P(R) = "no rain" 0.5, rain 0.3, storm 0.2\nP(no rain)', 0.5),
    ("P(A) = 1 - $p\nP(A)", 0.7),
    ("P(A) = 9/14 = 0.643\nP(A)", 9 / 14),
    ("Die: 1..6\nP(Die) = 1/6\nP(Die > 4)", 1 / 3),
    ("Weather = {sunny, rainy}\nP(Weather) = <0.6, 0.4>\nP(rainy)", 0.4),
    ("Val(G) = {g1, g2, g3}\nP(G) = (0.2, 0.3, 0.5)\nP(G in {g1, g3})", 0.7),
    ("B, F ∈ {0, 1}\np(B) = 0.1, 0.9\np(F) = 0.2, 0.8\np(B = 1, F = 0).", 0.18),
    ("P(X) = a=0.3, b=0.7\nP(Y) = {u: 0.5, w: 0.5}\nP(Z) = s= 0.5, t= 0.5\nP(a, u, Z = s)", 0.075),
    ("P(C) = 0.5\nP(Age = young | C) = 0.2\nP(Age = young | ~C) = 0.6\nP(C | young)", 0.25),
    # At the shared mean, the densities are as 1/2 to 1/6.
    ("P(C) = 0.5\nP(T | C) = N(0, 2^2)\nP(T | ~C) = N(μ=0, σ²=36)\nP(C | T = 0)", 0.75),
]

GRAPHS = [
    ("A -> B <- C\nA ⊥ C", True),
    ("A → B ← C\n(A ⊥ C | B)", False),
    ("A -> B; B -> C\nA _|_ C | B", True),
    ("p(B,F,G) = p(B)p(F)p(G|B,F)\nIs B independent of F given G?", False),
    ("P(A, B, C) = P(A) * P(B | A) * P(C)\nB is independent of C", True),
]


@pytest.mark.parametrize(("cell", "expected"), NUMBERS)
def test_a_number(cell, expected):
    assert float(run_cell(cell, "bayesnet", {"p": 0.3}).answers[-1]) == pytest.approx(expected)


@pytest.mark.parametrize(("cell", "expected"), GRAPHS)
def test_an_independence(cell, expected):
    assert bool(run_cell(cell, "bayesnet", {}).answers[-1]) is expected


@pytest.mark.parametrize("case", ["<Sunny, Cool, High, True>", "X = (outlook = sunny, cool, high, windy)"])
def test_a_case_in_brackets(case):
    model = bm.naivebayes("data example weather\nsmooth none")
    assert "play = no with probability 0.7954" in repr(model.ask(f"classify {case}"))


@pytest.mark.parametrize(
    ("cell", "note"),
    [
        (MACHINES, "A, B and C are read as the states of one variable"),
        (TEST, "+ and - are read as the states of one variable, Test"),
        ("P(S) = 0.2, 0.8\nP(B | S = wet) = 1\nP(B | S = dry) = 0", "first named: wet, dry"),
    ],
)
def test_a_reading_that_was_chosen_is_noted(cell, note):
    assert note in " ".join(bm.bayesnet(cell).core.notes)


def test_two_causes_whose_priors_make_one_by_chance_are_not_merged():
    with pytest.raises(bm.BayesError, match="declare it"):
        bm.bayesnet("P(Flu) = 0.3\nP(Cold) = 0.7\nP(Fever | Flu) = 0.9\nP(Fever | Cold) = 0.2")
