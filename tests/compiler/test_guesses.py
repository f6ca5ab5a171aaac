"""Cells with two plausible meanings stop and lead to each one's value. Those with one still run."""

import re

import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

FAKE = "P(Fake) = 1/10; P(Heads | Fake) = 1; P(Heads | not Fake) = 1/2"
DIE = "Roll: 1..6; P(Roll) = uniform"


def last(cell):
    return float(run_cell(cell.replace("; ", "\n"), "bayesnet", {}).answers[-1])


def refusal(cell):
    with pytest.raises(bm.BayesError) as caught:
        run_cell(cell.replace("; ", "\n"), "bayesnet", {})
    return caught.value


def incomes(a, b):
    return f"P(C) = 0.5; P(Income = {a} | C) = 0.2; P(Income = {b} | not C) = 0.3; P(C | Income = {a})"


@pytest.mark.parametrize(
    "spellings",
    [
        "med medium",
        "big large",
        "sick Ill",
        "Hi hi",
        "gray grey",
        "young youth",
        "h high",
        "1/2 0.5",
        "very_high very-high",
        "sunny unny",
        "large lg",
        "avg average",
        "2 two",
        "positive +",
        "<=30 <30",
    ],
)
def test_two_spellings_do_not_take_each_others_remainder(spellings):
    a, b = spellings.split()
    error = refusal(incomes(a, b))
    assert (error.line, error.span.typed) == (3, b)
    assert f"did you mean {a}?" in error.hint
    assert last(incomes(a, a)) == pytest.approx(0.4)
    declaration = re.search("`(.*)`", error.hint)[1]
    assert last(f"{declaration}; {incomes(a, b)}") == pytest.approx(0.2 / 0.9)


@pytest.mark.parametrize("spellings", ["2 2.0", "Medium medium"])
def test_spellings_that_are_surely_one_state_are_merged(spellings):
    assert last(incomes(*spellings.split())) == pytest.approx(0.4)


@pytest.mark.parametrize(
    "spellings",
    ["pos neg", "+ -", "blue black", "fair unfair", "male female", "urn1 urn2", "typeA typeB", "A+ A-",
     "A AB", "very_low very_high", "typical atypical", "1 10", "hot not", "bad bland", "<=30 >30",
     "large huge", "small tiny", "good ok", "cloudy overcast", "sick infected"],
)  # fmt: skip
def test_two_plainly_different_states_take_the_remainders(spellings):
    assert last(incomes(*spellings.split())) == pytest.approx(0.2 / 0.9)


@pytest.mark.parametrize("states", ["A B C", "high medium low", "red green blue"])
def test_each_row_may_leave_out_another_of_three_states(states):
    a, b, c = states.split()
    cell = f"P(C0) = 0.5; P(I | C0):;   yes: {a} 0.7, {b} 0.2;   no: {b} 0.3, {c} 0.5; P(I = {a})"
    assert last(cell) == pytest.approx(0.5 * 0.7 + 0.5 * 0.2)


@pytest.mark.parametrize(
    ("cell", "odd"),
    [
        ("P(C) = 0.5; P(I | C):;   yes: med 0.2, low 0.8;   no: medium 0.3, low 0.7", "medium"),
        ("P(C) = 0.5; P(I | C):;   yes: big 0.2, low 0.7;   no: large 0.3, low 0.6", "large"),
        ("P(I = med) = 0.3; P(Y | I = medium) = 0.9; P(Y | I != medium) = 0.1", "med"),
        ("P(I, C):;   gray, a: 0.2;   grey, b: 0.3;   red, a: 0.5", "grey"),
        ("P(I = gray, C = a) = 0.5; P(I = grey, C = b) = 0.5", "grey"),
        ("P(I) = uniform; P(A | I):;   low: 0.1;   med: 0.2; P(B | I):;   low: 0.3;   medium: 0.4", "medium"),
        ("P(A, B):;   yes, a: 0.2;   no, a: 0.3;   yse, b: 0.5", "yse"),
        ("P(S) = 0.05; P(L | S):;   yse: 0.9;   *: 0.1", "yse"),
        ("P(S) = 0.5; P(L | S):;   yes: 0.9;   on: 0.1", "on"),
        ("P(S) = 0.05; P(L | S = yes) = 0.9; P(L | S = never) = 0.1", "never"),
    ],
)
def test_the_odd_spelling_is_blamed(cell, odd):
    assert refusal(cell).span.typed == odd


def test_one_strange_state_beside_a_yes_no_prior_leads_to_either_reading():
    cell = "P(S) = 0.05; P(L | S):;   oui: 0.9;   *: 0.1; P(L)"
    error = refusal(cell)
    assert (error.line, error.span.typed) == (3, "oui")
    assert "`P(S) = oui …, other …`" in error.hint
    assert last(cell.replace("oui", "yes")) == pytest.approx(0.14)
    assert last(cell.replace("0.05", "oui 0.05, other 0.95")) == pytest.approx(0.14)


def test_a_misspelt_key_does_not_blame_the_prior():
    cell = (
        "P(Sky) = sunny 0.6, cloudy 0.3, stormy 0.1; P(Strike) = 0.05; P(Late | Sky, Strike):"
        ";   *, yse: 0.9;   stormy, no: 0.5;   *, *: 0.1; P(Late)"
    )
    error = refusal(cell)
    assert (error.line, error.span.typed, error.hint[:17]) == (4, "yse", "did you mean yes?")
    assert last(cell.replace("yse", "yes")) == pytest.approx(0.178)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("P(G = AA) = 0.25; P(G = Aa) = 0.5; P(I | G):;   AA: 0;   Aa: 0;   aa: 1; P(I)", 0.25),
        ("P(M) = june 0.4, july 0.6; P(M = july)", 0.6),
        ("P(Way) = 1/4; P(W | Way):;   n: 1;   e: 0;   s: 0;   w: 0; P(W)", 0.25),
        (
            "P(S) = uniform; P(W | S):;   a: 1;   b: 0;   c: 0; P(V | S != a) = 1; P(V | S = a) = 0; P(V)",
            2 / 3,
        ),
        ("P(X = 1) = 0.3; P(X = 0)", 0.7),
        ("P(A) = uniform; P(B) = uniform; P(A and B)", 0.25),
        ("P(Cavity) = <0.2, 0.8>; P(cavity) = 0.2; P(Cavity | cavity)", 1),
        ("P(X = 1) = 0.3; P(Y = 1 | X = 1) = 0.9; P(Y = 1 | X = 0) = 0.2; P(X = Y)", 0.83),
        ("P(Die = 1) = 1/6; P(Die != 1)", 5 / 6),
        ("Die: 1..6; P(Die) = 1/6; P(Die > 1)", 5 / 6),
        (f"{DIE}; P(Roll > 2, Roll < 5)", 1 / 3),
        (f"{DIE}; P(Roll = 6 | Roll > 2, Roll != 4)", 1 / 3),
        (f"{FAKE}; P(Heads and not Heads) + P(Heads or not Heads) + P(Heads | Heads)", 2),
    ],
)
def test_a_cell_with_one_meaning_runs(cell, expected):
    assert last(cell) == pytest.approx(expected)


@pytest.mark.parametrize(
    "cell",
    [
        "P(Die = 1) = 1/6; P(Die > 1)",
        "P(Die = 6) = 1/6; P(Die < 6)",
        "P(Die = 0) = 0.3; P(Die >= 2)",
        "P(Die = 1) = 1/6; High = Die > 3",
        "P(Die = 1) = 1/6; P(Other = 1) = 1/6; P(Die = Other)",
        "P(C) = 0.5; P(Die = 6 | C) = 0.5; P(Die = 6 | not C) = 1/6; P(Die < 3)",
        "P(Die) = uniform; P(Die = 1)",
        "P(Die) = uniform; P(Win | Die = 1) = 1; P(Win | Die != 1) = 0",
        "P(Die) = uniform; P(Win | Die):;   1: 1;   2: 1;   *: 0",
    ],
)
def test_nothing_rests_on_states_that_were_never_named(cell):
    assert "`Die: " in refusal(cell).hint


@pytest.mark.parametrize(
    ("cell", "orders"),
    [
        ("P(X) = 0.2, 0.8; P(Y | X = 1) = 1; P(Y | X = 0) = 0; P(Y)", [0.2, 0.8]),
        ("P(X) = 0.2, 0.8; P(Y | X):;   f: 0;   t: 1; P(Y)", [0.8, 0.2]),
        ("P(D) = 0.2, 0.8; P(Y | D):;   d1: 1;   d0: 0; P(Y)", [0.2, 0.8]),
        ("A: 0, 1; P(A) = 0.5; P(B | A = *) = 0.2, 0.8; P(B = 1)", [0.2, 0.8]),
    ],
)
def test_numbers_with_two_likely_orders_stop(cell, orders):
    lines = re.findall("`(.*?)`", refusal(cell).hint)
    assert [last(f"{line}; {cell}") for line in lines] == pytest.approx(orders)


def test_a_row_that_a_wildcard_hides_is_not_dropped():
    assert refusal("P(A) = 0.2; P(B | A):;   *: 0.1;   yes: 0.9").line == 4


def test_an_assumed_state_is_told_and_can_be_confirmed():
    model = bm.bayesnet("P(Die = 1) = 1/6")
    assert "Read as 0 or 1: Die" in model.core.notes[0]
    assert bm.bayesnet("use model\nDie: 1, 0\nexpect P(Die > 0) is 1/6", model=model)


@pytest.mark.parametrize(
    ("cell", "offer"),
    [
        (f"{FAKE}; P(Fake | Heads, Heads, Heads)", "`3 times Heads`"),
        (f"{FAKE}; P(Fake | Heads, Heads, not Heads)", "`2 times Heads, 1 time not Heads`"),
        (f"{FAKE}; P(Fake | Heads, not Heads)", "`1 time Heads, 1 time not Heads`"),
        (f"{FAKE}; P(Fake | Heads and heads = yes)", "`2 times Heads`"),
        (f"{FAKE}; P(Fake | not (Heads and Heads))", "`2 times Heads`"),
        (f"{FAKE}; P(Heads, Heads)", "`2 times Heads`"),
        (f"{FAKE}; P(Heads, not Heads | Fake)", "`1 time Heads, 1 time not Heads`"),
        (f"{FAKE}; P(Heads or Heads)", "`2 times Heads`"),
        (f"{DIE}; P(Roll, Roll)", "its own variable"),
        (f"{FAKE}; Both = Heads and Heads", "`2 times Heads`"),
        (f"{FAKE}; Won = not Heads; P(Fake | Won, Won)", "follows from other variables"),
        (f"{DIE}; P(Roll | Roll = 6, Roll = 6)", "`2 times (Roll = 6)`"),
        ("P(C) = 0.5; P(T | C = *) = normal(0, 1); P(C | T = 1, T = 1)", "a variable of its own"),
        *(
            (f"{FAKE}; {question} Heads, Heads", "`2 times Heads`")
            for question in (
                "classify",
                "whatif",
                "map Fake |",
                "sample 1 |",
                "informative Fake |",
                "show Fake |",
            )
        ),
        *(
            (f"{FAKE}; {question} P(Fake | Heads, Heads)", "`2 times Heads`")
            for question in ("explain", "approximate", "sensitivity", "quiz", "1 -")
        ),
    ],
)
def test_repeated_evidence_is_refused(cell, offer):
    assert offer in refusal(cell).hint


@pytest.mark.parametrize(
    "evidence",
    [
        "Heads, Heads",
        {"Heads": ["yes", "yes"]},
        {"Heads": "yes", "heads": True},
        pd.Series("yes", ["Heads"] * 2),
    ],
)
def test_repeated_evidence_is_refused_in_python(evidence):
    with pytest.raises(bm.BayesError, match="2 times Heads"):
        bm.bayesnet(FAKE).posterior("Fake", evidence)
