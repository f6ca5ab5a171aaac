"""Priors that could be the states of one variable, and answers that rest on unlinked variables."""

import re

import pytest
from messages import act

import bayesmagic as bm
from bayesmagic.api import run_cell

URNS = "P(Urn1) = 0.3; P(Urn2) = 0.7; P(Red | Urn1) = 0.5; P(Red | not Urn1) = 0.2"
COLOURS = "P(Red) = 0.2; P(Green) = 0.3; P(Blue) = 0.5"
COINS = "P(Coin1) = 1/2; P(Coin2) = 1/2"


def last(cell):
    return run_cell(cell.replace("; ", "\n"), "bayesnet", {}).answers[-1]


@pytest.mark.parametrize(
    ("cell", "as_states", "as_independent"),
    [
        (f"{URNS}; P(Urn2 | Red)", 0.14 / 0.29, 0.7),
        (f"{URNS}; 1 - P(Red | Urn2)", 0.8, 0.71),
        (URNS.replace("0.3", "0.5").replace("0.7", "0.5") + "; P(Urn2 | Red)", 2 / 7, 0.5),
        (URNS.replace("Urn1", "Sick").replace("Urn2", "Well") + "; P(Well | Red)", 0.14 / 0.29, 0.7),
        (URNS.replace("Urn1", "A").replace("Urn2", "B") + "; P(B | Red)", 0.14 / 0.29, 0.7),
        (f"{COLOURS}; P(Red or Green)", 0.5, 0.44),
        (f"{COLOURS}; Warm = Red or Green; P(Warm)", 0.5, 0.44),
        (f"P(Rain) = 0.4; {COLOURS}; P(Late) = 0.1; P(Red | not Blue)", 0.4, 0.2),
        ("P(A) = 0.33; P(B) = 0.33; P(C) = 0.33; P(A and B)", 0, 0.33**2),
        ("P(Heads) = 0.5; P(Tails) = 0.5; P(Heads or Tails)", 1, 0.75),
        ("P(Fair) = 0.5; P(Unfair) = 0.5; P(Fair or Unfair)", 1, 0.75),
        ("P(Rain) = 0.5; P(No_rain) = 0.5; P(Rain and No_rain)", 0, 0.25),
    ],
)
def test_both_readings_are_offered_and_each_gives_its_value(cell, as_states, as_independent):
    with pytest.raises(bm.BayesError, match="states of one variable") as caught:
        last(cell)
    values = [float(last(f"{line}; {cell}")) for line in re.findall("`(.*?)`", caught.value.hint)]
    assert values == pytest.approx([as_states, as_independent])


@pytest.mark.parametrize(
    "question",
    [
        *(f"{word} P(Urn2 | Red)" for word in ("explain", "approximate", "sensitivity", "quiz")),
        *(f"{start} | Red" for start in ("map Urn2", "map", "sample 3", "show graph", "show Urn2")),
        *("map", "sample 3", "show joint"),
        *("whatif Red", "independent Urn1, Urn2", "expect P(Urn2 | Red) is 0.7", "P(Urn2 | do(Urn1))"),
    ],
)
def test_every_question_stops(question):
    with pytest.raises(bm.BayesError, match="Urn: Urn1, Urn2"):
        last(f"{URNS}; {question}")


def test_python_a_later_cell_and_the_live_view_stop():
    urns = bm.bayesnet(URNS)
    for call in (
        lambda: urns.posterior("Urn2", "Red"),
        lambda: urns.marginals({"Red": "yes"}),
        lambda: urns.probability("Urn1, Urn2"),
        lambda: urns.sample(3),
        lambda: bm.bayesnet("use urns\nP(Red | Urn1) = 0.6\nexpect P(Urn2 | Red) is 0.7", urns=urns),
    ):
        with pytest.raises(bm.BayesError, match="Urn: Urn1, Urn2"):
            call()
    assert "Urn: Urn1, Urn2" in act(urns.whatif(), "click", v=2, state=0, do=False)
    assert bm.bayesnet("use urns\nUrn1, Urn2: yes, no\nexpect P(Urn2 | Red) is 0.7", urns=urns)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (f"{URNS}; P(Urn1 | Red)", 0.15 / 0.29),
        (f"{COLOURS}; P(Red) + P(Green)", 0.5),
        (f"{COINS}; P(Coin1 and Coin2)", 0.25),
        (f"{COINS}; Both = Coin1 and Coin2; P(Both | Coin1 or Coin2)", 1 / 3),
        (f"{COINS}; P(Coin3) = 1/2; P(Coin4) = 1/2; P(Coin1, Coin2, Coin3)", 1 / 8),
        ("P(Penny) = 0.5; P(Dime) = 0.5; P(Penny or Dime)", 0.75),
        ("P(A) = 0.4; P(B) = 0.6; P(A or B)", 0.76),
        (f"{COLOURS}; Top = Red or Green or Blue; P(Top)", 0.72),
        (f"{COLOURS}; Top = Red and Green; P(Top)", 0.06),
        ("P(Cold) = 0.3; P(Flu) = 0.7; P(Fever | Cold, Flu) = noisyor Cold 1, Flu 1; P(Fever)", 0.79),
    ],
)
def test_a_question_with_one_plausible_reading_is_answered(cell, expected):
    assert float(last(cell)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("P(A and B)", True),
        ("P(B | C)", True),
        ("1 - P(A or B)", True),
        ("explain P(B | A)", True),
        ("map A, B", True),
        ("P(A = B)", True),
        ("Either = A or B; P(Either)", True),
        ("P(A | C)", False),
        ("P(A) * P(B)", False),
        ("Either = A or B; P(A | C)", False),
        ("P(D | A, B) = noisyor A 0.5, B 0.5; P(A | B)", False),
    ],
)
def test_an_answer_that_rests_on_independence_says_so(question, says):
    answer = last(f"P(A) = 0.2; P(B) = 0.3; P(C | A) = 0.9; P(C | not A) = 0.1; {question}")
    assert ("to be independent" in repr(answer)) is says


SMOOTHED = "data:\n  a c\n  x yes\n  y no\n  x yes\n  y no\na -> c\nP(w | c) = 0\nP(w | not c) = 0\n"


@pytest.mark.parametrize(
    ("cell", "advised"),
    [
        (SMOOTHED + "P(a | w)", False),
        (SMOOTHED + "E = a = x\nP(c | E, a = y)", False),
        (SMOOTHED + "smooth none\nP(w | a = x, not c)", True),
        ("data:\n  a c\n  x yes\n  y no\nP(c | a = x, not c)", True),
        ("data:\n  a c\n  x yes\n  y no\nsmooth 1\nP(c | a = x, (a = y or a = y and c))", False),
    ],
)
def test_smoothing_is_advised_only_where_it_would_help(cell, advised):
    with pytest.raises(bm.BayesError, match="impossible") as caught:
        run_cell(cell, "bayesnet", {})
    assert ("smooth laplace" in caught.value.hint) is advised


def test_the_note_names_the_rates_that_are_compared_and_not_the_findings():
    rates = "A ~ beta(1, 1); B ~ beta(1, 1); K ~ binomial(4, A); L ~ binomial(4, B)"
    assert "takes A and B to be independent" in repr(last(f"{rates}; P(B > A | K = 1, L = 3)"))


STUDY = "data:\n Study Pass n\n yes yes {0}\n yes no {1}\n no yes {1}\n no no {0}\nweight n\n"


@pytest.mark.parametrize(
    ("counts", "magic", "lines", "noted"),
    [
        ((4, 1), "bayesnet", "Study -> Pass\nP(Study)\nP(Pass | Study)\nP(Pass | not Study)", [1]),
        ((4, 1), "bayesnet", "Study -> Pass\nP(Pass | Study = *)", [0]),
        ((4, 1), "bayesnet", "Study -> Pass\nP(Pass | Study)\nexplain P(Pass | Study)", [1]),
        ((4, 1), "naivebayes", "classify Study\nclassify not Study", [0]),
        ((4, 1), "naivebayes", "smooth laplace\nclassify Study", []),
        ((4, 1), "bayesnet", "P(Pass | Study)", []),
        ((120, 100), "naivebayes", "classify Study", []),
    ],
)
def test_a_cell_says_once_that_the_default_smoothing_moved_an_answer(counts, magic, lines, noted):
    answers = run_cell(STUDY.format(*counts) + lines, magic, {}).answers
    assert [at for at, answer in enumerate(answers) if "smooth none" in str(answer)] == noted


def test_a_learned_chain_says_so_too():
    cell = "data:\n X\n a\n a\n a\n b\nsequence\nX[t-1] -> X[t]\nP(X[2] = a | X[1] = a)"
    assert "smooth none" in str(run_cell(cell, "bayesnet", {}).answers[0])
