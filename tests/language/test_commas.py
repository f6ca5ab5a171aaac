"""A mark inside a number is never read as the comma of a list, wherever numbers are taken."""

import re

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.language.parser import parse_cell

AB = "P(A) = 0.5\nP(B | A) = 0.9\nP(B | not A) = 0.1\n"
ROWS = "data:\n  a c\n  x yes\n  y no\n"

# Each cell runs with its numbers plain. The test puts the marks back.
CELLS = [
    "P(D) = 1/1,000",
    "P(D) = 3/1,000,000, P(E) = 0.5",
    "P(D) = 1/1,00,000",
    "P(D) = 0,25",
    "P(D) = 12,5%",
    "P(D) = 0,5/2",
    "P(D) = 1,5e-3",
    "P(D) = 0,7, 0,3",
    "P(D) = <1/2,000, 1999/2000>",
    "P(D) = 1 - 0,3",
    "P(D) = 1/4 = 0,25",
    "P(D) = a 0,7, b 0,3",
    "P(D) = a 1/2,000, b 1999/2000",
    "P(A) = 0.5\nP(B | A):\n  *: 1/1,000",
    "P(A) = 0.5\nP(B | A):\n  *: a 0,5, b 0,5",
    "X: 5, 1000\nP(X) = uniform\nP(B | X):\n  1,000: 0.5\n  5: 0.2",
    "P(T) = normal(1,200, 50)",
    "P(T) = normal(70, 6,2)",
    "P(A) = 0.5\nP(F | A) = noisyor A 0,4",
    "bins x at 30,000\nP(x) = 0.5, 0.5",
    "bins x at 18,5\nP(x) = 0.5, 0.5",
    "bins x at 1,500, 2,500\nP(x) = 0.2, 0.3, 0.5",
    "X: 0, 1,000\nP(X) = 0.5, 0.5",
    "X: 0,5, 1,5\nP(X) = 0.5, 0.5",
    "X: <30,000, >=30,000\nP(X) = 0.5, 0.5",
    "X: 1..2,500",
    "X: 5, 1000\nP(X) = uniform\nP(X in (1,000))",
    AB + "expect P(A) is 0,5",
    AB + "expect P(A) is 0.5 within 0,01",
    AB + "P(A) * 1,000",
    AB + "approximate 1,000 P(A)",
    AB + "sample 1,000",
    AB + "seed 1,234",
    AB + "solve P(A) for P(B) = 0,3",
    AB + "P(A | likelihood(B: yes 0,8, no 0,2))",
    AB + "P(A | belief(B: yes 0,8))",
    ROWS + "smooth 0,5",
    ROWS + "smooth m = 1,000",
    ROWS + "a -> c\nclass a\nprior x 0,1, y 0,9",
]


def followed(cell):
    """The cell with the first spelling that its error offers."""
    with pytest.raises(bm.BayesError, match="looks like") as caught:
        run_cell(cell, "bayesnet", {})
    lines, span = cell.split("\n"), caught.value.span
    offer = re.match(r"write `(.*?)`", caught.value.hint)[1]
    lines[span.line - 1] = span.text[: span.column - 1] + offer + span.text[span.column - 1 + span.length :]
    return "\n".join(lines)


@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: cell[-30:])
def test_a_comma_in_a_number_is_refused_with_the_plain_number(cell):
    mended = followed(cell)
    assert mended == re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d),(?=\d\d,\d|\d{3})", "", cell))
    run_cell(mended, "bayesnet", {})


@pytest.mark.parametrize("mark", [",", ", ", ".", " ", "_", "'", "\u202f"])
def test_one_in_a_thousand(mark):
    assert bm.bayesnet(followed(f"P(D) = 1/1{mark}000")).posterior("D")["yes"] == pytest.approx(0.001)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("X: 0,1\nP(X) = 1,0", [1, 0]),
        ("X: 0,1\nP(X) = <0,1>", [0, 1]),
        ("X: 100,200,300\nP(X) = 0,0,1", [0, 0, 1]),
        ("X: 00,01,10\nP(X) = 0.2,0.3,0.5", [0.2, 0.3, 0.5]),
        ("P(X) = 1/200,199/200", [0.005, 0.995]),
        ("bins X at 10,20,30\nP(X) = 1/2,1/4,1/4,0", [0.5, 0.25, 0.25, 0]),
        ('X: "1,000", "2,000"\nP(X) = 50%,50%', [0.5, 0.5]),
    ],
)
def test_a_list_without_spaces_is_still_a_list(cell, expected):
    assert list(bm.bayesnet(cell).posterior("X").values()) == pytest.approx(expected)


def test_an_edge_with_a_space_after_its_comma():
    model = bm.bayesnet(followed("bins x at 500, 30, 000\nP(x) = uniform"))
    assert model.states("x") == ("<500", "500..30000", ">=30000")


def test_a_value_in_evidence_is_not_cut_at_its_comma():
    cell = "P(Die) = 5 0.5, 6 0.5\nP(T | Die = 5) = normal(60, 5)\nP(T | Die = 6) = normal(70, 5)"
    with pytest.raises(bm.BayesError, match="66,5"):
        bm.bayesnet(cell).posterior("Die", "T = 66,5")


@pytest.mark.parametrize("keyword", ["data", "use", "update"])
def test_a_path_may_be_written_as_in_python(keyword):
    assert parse_cell(rf'{keyword} r"C:\new\rows.csv"').definitions[0].source.name == r"C:\new\rows.csv"


@pytest.mark.parametrize(
    ("k", "holds"), [(0.271, True), (0.272, False), (0.2712 + 1e-12, True), (0.0, False)]
)
def test_a_python_number_holds_to_its_last_digit(k, holds):
    model = bm.bayesnet("P(A) = 0.2712")
    if holds:
        assert model.ask("expect P(A) is $k", k=k)
    else:
        with pytest.raises(AssertionError):
            model.ask("expect P(A) is $k", k=k)
