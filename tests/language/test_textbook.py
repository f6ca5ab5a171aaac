"""Wordings from books, which run once they are respelled. Each cell's last line is its question."""

import math

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

FACTS = "P(A) = 0.5\nP(B) = 0.4\nP(A and B) = 0.1\n"
PAIR = "P(X, Y):\n 0, 0: 0.1\n 0, 1: 0.2\n 1, 0: 0.3\n 1, 1: 0.4\n"
COIN = "P(Fake) = 0.1\nP(Heads | Fake) = 0.9\nP(Heads | not Fake) = 0.5\n"
SAIL = "Wind Sail\ncalm no\ncalm no\nfresh yes\nfresh yes\nfresh yes\n"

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
    (PAIR + "V(X)", 0.21),
    (PAIR + "E[XY]", 0.4),
    ("P(E) = 0.5\nP(F) = 0.4\nP(EF) = 0.1\nP(EF^c) + P(E'F)", 0.7),
    ("HT -> Y\ndata:\n  HT, Y\n  yes, a\n  no, b\nP(HT)", 0.5),
    ("P(H) = 0.3\nP(T | H) = 0.9\nP(T | not H) = 0.2\nP(HT)", 0.27),
    ("P(A) = 0.4\nP(B) = 0.2\nP(AB) = 0.05\nP(O) = 0.3\nP(AB) * P(A, B)", 0.05 * 0.08),
    ("P(A) = 0.4\nP(B) = 0.2\nP(AB | A) = 0.5\nP(AB | not A) = 0\nP(AB)", 0.2),
    ("P(A) = 0.5, P(B) = 0.4, P(C) = 0.1\nA, B and C are independent\nP(ABC)", 0.02),
    ("A and B are independent\nP(A) = 0.5\nP(A or B) = 0.7\nP(B)", 0.4),
    ("P(A) = 0.3\nP(B) = 0.2\nA and B are mutually exclusive\nP(A or B)", 0.5),
    ("U, V form a partition\nP(U) = 0.25\nP(R | U) = 1\nP(R | V) = 1/3\nP(U | R)", 0.5),
    (COIN + "P(Fake | 2 Heads in 3 tosses)", 0.0081 / (0.0081 + 0.1125)),
    (COIN + "P(Fake | 2 heads, 1 tail)", 0.0081 / (0.0081 + 0.1125)),
    ("P(m) = 1/50000\nP(s | m) = 0.5\nP(s) = 1/20\nP(m | s)", 0.0002),
    ("P(A) = 0.5\nP(B | A) = 0.4\nP(C | A, B) = 0.1\nP(A and B and C)", 0.02),
    ("P(A) = 0.6\nP(B) = 0.4\nP(D | A) = 0.5\nP(D | B) = 0.25\nP(A | D)", 0.75),
    ("P(spam) = 0.4\nP(ham) = 0.6\nP(free | spam) = 0.6\nP(free | ham) = 0.1\nP(spam | free)", 0.8),
    ("P(Sick) = 0.1\nP(Positive | Sick) = 0.9\nP(Negative | Healthy) = 0.8\nP(Sick | Positive)", 1 / 3),
    (COIN + "P(Fake | HHT)", 0.0081 / (0.0081 + 0.1125)),
    (COIN + "observe H, H, T\nP(Fake)", 0.0081 / (0.0081 + 0.1125)),
    (COIN + "observe heads, heads, tails\nP(Fake)", 0.0081 / (0.0081 + 0.1125)),
    (COIN + "observe Heads\nP(next toss is heads)", (0.081 + 0.225) / 0.54),
    (COIN + "observe Heads\nP(not Fake); P(Fake)", 0.09 / 0.54),
    ("P(fair) = 0.5\nP(HH | fair) = 0.25\nP(HH | not fair) = 1\ntosses: HH, other\nP(fair | HH)", 0.2),
    ("r ~ Beta(1, 1)\nobserve 7 heads, 3 tails\nE[r | 7 heads, 3 tails]", 8 / 12),
    ("Coin: H, T\ndata: H, H, H\nlaplace smoothing\nP(H)", 4 / 5),
    (COIN + "observe Fake\nP(next toss is heads)", 0.9),
    (COIN + "observe Heads\nP(next toss is heads); P(Heads)", 1),
    (COIN + "flips: H, T\nP(next flip is heads)", (0.0081 + 0.1125) / (0.009 + 0.225)),
    ("Die: 1..6\ndata: 6, 6, 6\nlaplace smoothing\nP(Die = 6)", 4 / 9),
    ("D1, D2 are fair dice\nP(D1 + D2 = 7)", 1 / 6),
    ("P(Red) = 0.25\nW = 5 if Red else -5\nE(W)", -2.5),
    ("P(R1) = 0.5\nP(R2 | R1) = 0.2\nP(R2 | R1^c) = 0.4\nP(R1 R2)", 0.1),
    ("P(A) = 0.9\nP(B) = 0.8\nP(C) = 0.7\nP(exactly one of A, B, C)", 0.054 + 0.024 + 0.014),
    ("P(Sky, Wind):\n     calm gusty\nsun 0.5 0.1\nrain 0.1 0.3\nP(Sky = sun | Wind = gusty)", 0.25),
    ("Die = {1, 2, 3}\nP(Die) = 0.2, 0.3, 0.5\nOdd = {1, 3}\nP(Die > 1 | Odd)", 5 / 7),
    ("A Θ_A\nt 0.6\nf 0.4\n\nA B Θ_B|A\nt t 0.9\nt f 0.1\nf t 0.2\nf f 0.8\nP(B = t)", 0.62),
    ("f(x,y):\n    Y=1 Y=2\nX=0 0.1 0.2\nX=1 0.3 0.4\nP(Y = 2)", 0.6),
    ("Hue in {red, green, blue}\ncounts: red = 7, green = 3\nP(red)", 0.7),
    ("Coin: heads 13, tails 7\nP(Coin = heads)", 0.65),
    ("counts: a 7, b 3, c 0\nDirichlet(2, 2, 2)\nP(a)", 9 / 16),
    ("X count\na 3\nb 7\nTotal 10\nP(a)", 0.3),
    ('P(R) = 0.3\nactions: "big car", "big van"\nU("big car") = 1\nU("big van") = 2\nMEU', 2),
    (COIN + "P(HT | Fake)", 0.09),
    (COIN + "observe Heads\nP(Fake^C)", 0.45 / 0.54),
    (COIN + "tosses: H, T, H\nP(next toss is heads | tosses)", (0.00729 + 0.05625) / (0.0081 + 0.1125)),
    ("S: HH, HT\nP(S) = 0.25, 0.75\nP(H | S = *) = 0.5\nP(HT)", 0.75),
    ("θ ~ Beta(2, 2)\ndata: 7 heads, 3 tails\nposterior mean", 9 / 14),
    ("p ~ Beta(a=2, b=2)\nX ~ Bernoulli(p)\nobserve 7 successes in 10 trials\nE[p]", 9 / 14),
    ("prior: r ~ Beta(2, 2)\nlikelihood: k ~ Bin(n=10, p=r)\nobserved k = 7\nE[r]", 9 / 14),
    ("prevalence = 0.1\nsensitivity = 0.9\nspecificity: 80%\nP(ill | positive)", 1 / 3),
    (
        "P(ill) = .1\nP(test positive | ill) = .9\nP(test negative | no ill) = .8\nP(ill | test positive)",
        1 / 3,
    ),
    ("P(Box A) = P(Box B) = 1/2\nP(White | Box A) = 2/3\nP(White | Box B) = 3/5\nP(Box A | White)", 10 / 19),
    (FACTS + "Are A and B mutually exclusive?", 0.1),
    (FACTS + "odds(A | B)", 1 / 3),
    ("P(Coin is fair) = 0.25\nP(Coin is bent) = 0.75\nP(bent)", 0.75),
    ("P(F) = 0.5\nP(E | F) = 0.3\nP(E | F^C) = 0.2\nP(F | E)", 0.6),
    ("P(A) = 0.4, P(B) = 0.3\nP(A ∩ B̄)", 0.28),
    # Random variables
    ("X ~ B(p = 0.25, n = 2)\nP(X = 2)", 1 / 16),
    ("n = 3, p = 0.5\nX ~ Bin(n, p)\nP(X = 1)", 3 / 8),
    ("X1, X2, X3 iid Bernoulli(1/2)\nP(X1 + X2 + X3 = 2)", 3 / 8),
    ("P(B) = 0.5\nN | B ~ Poisson(λ = 2)\nN | not B ~ Po(1)\nP(B | N = 0)", 1 / (1 + math.e)),
    ("P(Y=0) = P(Y=1) = 0.5\nX | Y=0 ~ N(0, 1)\nX | Y=1 ~ N(2, 1^2)\nP(Y=1 | X=2)", 1 / (1 + math.exp(-2))),
    ("X, Y ~ uniform(1..6)\nS = X + Y\nP(S = 7)", 1 / 6),
    ("X ~ Uniform{1, 2, ..., 6}\nVar(X)", 35 / 12),
    ("θ ~ U(0, 1)\nX | θ ~ Bernoulli(θ)\nE[θ | X = 1]", 2 / 3),
    ("X takes values -1, 0, 2 with probabilities 1/4, 1/2, 1/4\nE[X]", 1 / 4),
    ("p(0,0) = 0.4, p(0,1) = 0.2, p(1,0) = 0.1, p(1,1) = 0.3\nP(X = 1)", 0.4),
    ("n = 3, p = 0.5\nX ~ binomial(n, p)\nP(X = 1)", 3 / 8),
    ("rate = 800 * 0.0025\nX ~ Poisson(rate)\nP(X = 0)", math.exp(-2)),
    ("P(a1) = 0.25\nP(b1 | a0) = 0.2\nP(b1 | a1) = 0.6\nP(a1 | b0)", 0.1 / 0.7),
    (COIN + "P(Heads | do(Fake := no))", 0.5),
    # Counts
    ("counts Word: lamb = 7, little = 3, snow = 0\nlaplace smoothing\nP(Word = snow)", 1 / 13),
    ("Face counts: 1: 5, 2: 3\nP(Face = 2)", 3 / 8),
    ("counts = {'heads': 27, 'tails': 48}\nP(heads)", 0.36),
    ("data: low, high, low, mid\nP(Pay = low)", 0.5),
    ("count(A, B) = 3, count(A, ~B) = 1\ncount(~A, B) = 2, count(~A, ~B) = 4\nP(A | B)", 0.6),
    ("N(X = a) = 3\nN(X = b) = 1\nprior: Dirichlet(2, 2)\nP(X = a)", 5 / 8),
    ("n(A, B) = 3, n(A, no B) = 1\nn(no A, B) = 2, n(no A, no B) = 4\nP(A | B)", 0.6),
    ("data Coin: H, T, H, H\nfit with prior Beta(1, 1)\nP(Coin = H)", 4 / 6),
    ("r ~ Uniform(0, 1)\n6 successes in 8 trials\nP(next trial is a success) = ?", 0.7),
    ("p ~ Beta(3, 2)\nX | p ~ Bin(10, p)\nobserve X = 7\nMAP of p = ?\nE(p | X = 7) = ?", 10 / 15),
    # Tables
    ("P(sun, hot) = 0.45\nP(sun, cold) = 0.15\nP(rain, hot) = 0.1\nP(rain, cold) = 0.3\nP(hot | sun)", 0.75),
    ("Wind -> Sail\n" + SAIL + "fit with Laplace smoothing (k = 2)\nP(Sail | calm)", 2 / 6),
    ("joint PMF of X and Y:\n Y=1 Y=2\nX=1 1/10 2/10\nX=2 3/10 4/10\nP(Y = 2)", 0.6),
    ("x  1  2  3\nP(X=x)  0.2  0.5  0.3\nE(X)", 2.1),
    ("X\\Y 0 1\n0 0.1 0.2\n1 0.3 0.4\nP(Y=1 | X=1)", 4 / 7),
    (
        "| | Tea | Milk | Total |\n|-|-|-|-|\n| Old | 30 | 20 | 50 |\n| Young | 10 | 40 | 50 |\nP(Old | Tea)",
        0.75,
    ),
    ("     Ill  not Ill\nPos  9  18\nNeg  1  72\nP(Ill | Pos)", 1 / 3),
    ("A B P\nT T 0.1\nT F 0.2\nF T 0.3\nF F 0.4\nP(A | B)", 0.25),
    ("P(B) = 0.5\nB P(A|B)\nt 0.9\nf 0.3\nP(B | A)", 0.75),
    ("Wind -> Sail\n" + SAIL + "estimate P(Sail | calm)", 1 / 4),
    # From these tables, the row with a gap is A with probability 2/3.
    ("P(A) = 0.5\nP(B | A) = 0.8\nP(B | ~A) = 0.4\nA, B\nyes, yes\nno, no\n?, yes\nEM 1 step\nP(A)", 5 / 9),
]

CLASSIFIERS = [
    ("A B C\ns h no\ns l yes\nr l yes\nr h no\nx = (s, h)\nP(C | x)", 1 / 4),
    ("A B C\ns h no\ns l yes\nr l yes\nr h no\nx = (s, h)\nclassify x\nP(C | x)", 1 / 4),
    ("data\n" + SAIL + "class: Sail\nuse Laplacian correction\nP(Sail | calm)", 2 / 7),
    (SAIL + "no smoothing\nP(Sail | fresh)", 1),
    ("data:\n" + SAIL + "laplace smoothing\nP(Sail | calm)", 2 / 7),
    (SAIL + "target: Sail\nalpha = 2\nP(Sail | calm)", (3 / 5 * 2 / 7) / (3 / 5 * 2 / 7 + 2 / 5 * 4 / 6)),
    ('text,label\ngood fast,pos\ngood cheap,pos\nbad slow,neg\nbad dear,neg\nP(pos | "good slow")', 0.6),
    (
        '"good fast" -> pos\n"good cheap" -> pos\n"bad slow" -> neg\n"bad dear" -> neg\nP(pos | "good slow")',
        0.6,
    ),
    ('pos: "good fast", "good cheap"\nneg: "bad slow"\nneg: "bad dear"\nP(pos | "good slow")', 0.6),
]


@pytest.mark.parametrize(("cell", "expected"), CLASSIFIERS)
def test_a_classifier(cell, expected):
    assert float(run_cell(cell, "naivebayes", {}).answers[-1]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cell", "verdict"),
    [
        ("C A\nm 6.5\nm 5.9\nf 5.1\nf 5.4\nclassify A = 5.2", "C = f"),
    ],
)
def test_the_class_and_its_verdict(cell, verdict):
    assert repr(run_cell(cell, "naivebayes", {}).answers[-1]).startswith(verdict)


def test_a_stated_independence_is_checked():
    with pytest.raises(AssertionError, match="independent"):
        run_cell(COIN + "Fake and Heads are independent", "bayesnet", {})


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
        "X ~ uniform(0, 10)\nP(X = 5)\nP(X < 5)",
        "prevalence = 0.1\nsensitivity = 0.9\nspecificity = 0.8\nP(well | positive)",
        "P(A) = P(B) = P(C) = 0.1\nA, B, C are pairwise independent\nP(A, B, C)",
        FACTS + "P(A or B but not A)",
        "X ~ N(0, 4)\nP(X > 1)",
        "X ~ Bin(n = 3, q = 0.2)\nE[X]",
        COIN + "observe Heads\nP(Fake)\nP(Fake) / P(Heads)",
        "P(Rain) = 0.2\nP(Wet) = 0.5\nP(Wet Rain) = 0.1\nP(Wet Rain)",
        COIN + "P(2 Heads in 3 tosses)",
        "A B People\nT T 10\nT F 20\nF T 30\nF F 40\nP(A | B)",
        "A B P\nT T 0.1\nT F 0.2x\nF T 0.3\nF F 0.4\nP(A | B)",
        "x f\n1 2\n2 3\n3 40\nE[x]",
        "P(A) = 0.3\nP(B) = 0.4\n(a) if A and B are mutually exclusive, find P(A or B)\n(b) P(A and B)",
        "Fruit Long Sweet Total\nPear 300 400 500\nPlum 100 250 500\nP(Long | Pear)",
        "count(A) = 30\ncount(A, B) = 10\nP(B | A)",
        COIN + "observe Heads\nmap Fake, P(Fake)",
        "counts: a 7, b 3\nDirichlet(1, 1, 1)\nP(a)",
        "data Coin: H, H, H\nlaplace smoothing\nP(H)",
        "counts: heads 7, total 10\nP(heads)",
        "counts: a 7, b 3\nP(a)\nlaplace smoothing\nP(a)",
        "Coin: heads 7, attempts 10\nP(heads)",
        "Cumulative: a 3, b 10\nP(a)",
        "counts: heads 7, n 10\nP(heads)",
        "cumulative frequencies: a 3, b 10\nP(a)",
        "a = 111, " * 25 + "x y",
        "count(A) = 30\ncount(B) = 10\nP(A)",
        "count(A, B) = 3\ncount(A, not B) = 1\ncount(not A, B) = 2\nP(A)",
        "Wind -> Sail\n" + SAIL + "prior: Dirichlet(1, 2)\nP(Sail)",
        SAIL + "plot it\nP(Sail)",
    ],
)
def test_a_wording_with_another_plausible_reading_stops(cell):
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


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (PAIR.replace("0.1", "___"), "line 2: this blank"),
        (PAIR.replace("0.1", "0.1x"), "line 2"),
        (PAIR.replace("0: 0.1", "0 0.1"), "line 2"),
        (PAIR.replace("X, Y", "X . Y"), "line 1"),
        (FACTS + "independent A; B", "line 4"),
        ("A B P\nT T 0.1\nT F 0.2\nF T 0.3\nF F 0.3\nP(A | B)", "0.9"),
        (PAIR + "P(X | Y", "line 6: a bracket is never closed"),
    ],
)
def test_a_slip_keeps_its_own_error(cell, cause):
    with pytest.raises(bm.BayesError, match=cause):
        run_cell(cell, "bayesnet", {})
