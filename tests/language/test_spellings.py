"""The notations of books take no spelling away: a plain word means what it means in quotes."""

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.language.parser import parse_cell

NAMES = "given find no v c N P Pr Val what do uniform normal leak m at by in on within class text 日本"
STATES = "+ - A+ <5 >=7.5 < > a;b {x} [a] <a> P[a] [0-5] 1..3 50% 1/2 $5 1 given no v uniform мир"
GRADES = "P(A) = 0.2\nP(G) = a 0.5, b 0.3, c 0.2\n"
ROWS = "data:\n  F C\n  a y\n  a y\n  b y\n  b n\n  d n"


def last(cell):
    return float(run_cell(cell, "bayesnet", {}).answers[-1])


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_needs_no_quotes(name):
    cell = "@ -> Q\nP(@) = 0.2\nP(Q | @) = 0.6\nP(Q | not @) = 0.1\nP(@ | Q) + P(Q | do(@))"
    assert last(cell.replace("@", name)) == pytest.approx(0.6 + 0.6)


@pytest.mark.parametrize("state", STATES.split())
def test_a_state_needs_no_quotes(state):
    cell = "X: @, z\nP(X) = @ 0.2, z 0.8\nP(Q | X):\n  @: 0.6\n  *: 0.1\nP(X in (@) | Q) + P(Q | X= @)"
    assert last(cell.replace("@", state)) == pytest.approx(0.6 + 0.6)
    for case in ("X = @", "X = @, Y = @", "X= @, Y= @"):
        (question,) = parse_cell(f"classify {case}".replace("@", state)).questions
        assert [term.values[0].text for term in question.given] == [state] * case.count("@")


def test_signs_can_be_states():
    assert last("X: <, =, >\nP(X) = 0.2, 0.3, 0.5\nP(X = >)") == pytest.approx(0.5)


def test_a_whole_number_in_a_case_in_brackets():
    model = bm.naivebayes("P(C) = 0.5\nP(A | C) = 0.9\nP(A | ~C) = 0.1\nP(B | C = *) = 0.5")
    assert "0.9" in repr(model.ask("classify <A=1, B=1>"))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (GRADES + "P(a)", 0.5),
        (GRADES + "P(G = a | a)", 1),
        (GRADES + "P(L | a) = 0.6\nP(L | not a) = 0.1\nP(L)", 0.35),
        (GRADES + "E = a or b\nP(E)", 0.8),
        (GRADES + "P(G = a | g = a, A)", 1),
        ("P(X) = a 0.5, ~a 0.2, b 0.3\nP(~a)", 0.2),
        ("A -> G\nE = a\nsmooth none\ndata:\n  A G\n  y a\n  y d\n  y d\n  n b\nP(E)", 0.25),
    ],
)
def test_an_exact_state_comes_first(cell, expected):
    assert last(cell) == pytest.approx(expected)


@pytest.mark.parametrize("cell", [GRADES + "P(A^c)", "P(X) = 0.2\nP(\"X'\") = 0.3\nP(X')"])
def test_a_complement_that_could_be_something_else_is_refused(cell):
    with pytest.raises(bm.BayesError, match="complement"):
        last(cell)


def test_the_unwritten_rows_of_a_table_follow_new_smoothing():
    names = {"counted": bm.naivebayes(ROWS)}
    cell = "use counted\nP(F | C) = a 0.1, b 0.1, d 0.8\nsmooth none\nP(b | not C)\nP(b | C)"
    assert [float(one) for one in run_cell(cell, "naivebayes", names).answers] == pytest.approx([0.5, 0.1])
