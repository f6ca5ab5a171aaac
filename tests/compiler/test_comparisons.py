"""Events that compare two variables, and words that could be a variable or a state."""

import itertools
import operator

import pytest

import bayesmagic as bm

CHANNEL = "X, Y ∈ {0, 1}\nP(X = 1) = 0.3\nP(Y = 1 | X = 1) = 0.9\nP(Y = 1 | X = 0) = 0.2\n"
DOORS = "P(Car) = a 0.5, b 0.3, c 0.2\nP(Pick) = c 0.9, b 0.1\n"
ALARM = "P(T) = 0.1\nP(Alarm | T) = 0.8\nP(Alarm | not T) = 0.3\n"
ROWS = "smooth none\ndata:\n  X Y\n  0 0\n  0 1\n  1 1\n  1 1\n"
SIGNS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@pytest.mark.parametrize(
    ("cell", "question", "expected"),
    [
        (CHANNEL, "P(X = Y)", 0.83),
        (CHANNEL, "P(x == y)", 0.83),
        (CHANNEL, "P(not X = Y)", 0.17),
        (CHANNEL, "P(X | X = Y)", 0.27 / 0.83),
        (CHANNEL, "P(X = Y | do(Y = 1))", 0.3),
        (CHANNEL, 'P(X = "Y")', 0.3),
        (CHANNEL + "Error = X != Y", "P(Error)", 0.17),
        (CHANNEL + "Up = X < Y or Down\nDown = X > Y", "P(Up)", 0.17),
        (CHANNEL + "P(Z | X = Y) = 1\nP(Z | not X = Y) = 0", "P(Z)", 0.3),
        (DOORS, "P(Car = Pick)", 0.21),
        (DOORS, "P(Pick != Car)", 0.79),
        (ALARM, "P(T = T)", 0.1),
        (ALARM, "P(T = Alarm)", 0.71),
        (ALARM, 'P(Alarm = "T")', 0.35),
        ("P(Grade) = A 0.6, B 0.4\nP(A) = 0.1", "P(Grade = A)", 0.6),
        ('"0", "1": 0, 1\nP("0") = 0.1, 0.9\nP("1") = 0.5, 0.5', 'P("0" = 1)', 0.9),
        ('P("A b") = u 0.2, v 0.8\nP("C d") = u 0.5, w 0.5', 'P("A b" = "C d")', 0.1),
        ("P(X, Y):\n  0, 0: 0.2\n  0, 1: 0.3\n  1, 1: 0.5\nF = X = E\nE = X != Y", "P(F)", 0.2),
        (ROWS, "P(X = Y)", 0.75),
        (ROWS + "Error = X != Y", "P(Error)", 0.25),
        (ROWS + "X -> Y\nError = X != Y", "P(Error)", 0.25),
    ],
)
def test_a_comparison(cell, question, expected):
    assert float(bm.bayesnet(cell).ask(question)) == pytest.approx(expected)


@pytest.mark.parametrize("sign", SIGNS)
def test_every_sign_agrees_with_counting_and_outlasts_saving(sign, tmp_path):
    model = bm.bayesnet(f"A: 1..6\nB: 5, 2, 9\nP(A) = uniform\nP(B) = uniform\nE = A {sign} B")
    pairs = list(itertools.product(range(1, 7), (5, 2, 9)))
    expected = sum(itertools.starmap(getattr(operator, SIGNS[sign]), pairs)) / len(pairs)
    assert float(model.ask(f"P(A {sign} B)")) == pytest.approx(expected)
    for ending in ("json", "bayes", "bif"):
        model.save(tmp_path / f"m.{ending}")
        assert bm.load(tmp_path / f"m.{ending}").posterior("E")["yes"] == pytest.approx(expected)


def test_the_working_shows_the_comparison_as_typed():
    working = repr(bm.bayesnet(CHANNEL).ask("explain P(X = Y)"))
    assert "P(X = Y)" in working
    assert "0.83" in working


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        (ALARM + "P(Alarm = T)", '`Alarm = yes` for the state, or `T = "Alarm"`'),
        ("A, T: T, F\nP(A) = 0.2\nP(T) = 0.1\nP(A = T)", '`A = "T"` for the state'),
        (DOORS + "P(Car < Pick)", "need numbers"),
        (DOORS + "P(Rain) = 0.2\nP(Car = Rain)", "cannot be compared"),
        (CHANNEL + "P(X in (Y))", "takes states"),
        (CHANNEL + "P(X | do(X = Y))", "exactly one state"),
        ("bins A, B at 18\nP(A) = uniform\nP(B) = uniform\nP(A = B)", "bins"),
    ],
)
def test_what_cannot_be_told_or_compared_is_refused(cell, says):
    with pytest.raises(bm.BayesError) as caught:
        bm.bayesnet(cell.rpartition("\n")[0]).ask(cell.rpartition("\n")[2])
    assert says in str(caught.value)
