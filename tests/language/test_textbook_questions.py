"""Questions in the words of books mean what the language's own statements do."""

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.language.parser import parse_cell
from bayesmagic.language.textbook.steps import Processes
from bayesmagic.language.textbook.wordings import reworded, wordings_in

NETWORK = """P(A) = 0.3
P(B | A) = 0.8; P(B | not A) = 0.1
P(C | B) = 0.3; P(C | not B) = 0.6
decision D: take, leave
U(A, take) = 70; U(not A, take) = 20; U(A, leave) = 0; U(not A, leave) = 100
"""

SAME = [
    ("What is the Markov blanket of B?", "blanket B"),
    ('expect MB("B") is A, C', 'expect blanket "B" is A, C'),
    ("How many independent parameters?", "parameters"),
    ("moralize", "show moral graph"),
    ("draw the clique tree", "show junction tree"),
    ("CPDAG", "show equivalence class"),
    ("Are A and C d-separated given B?", "independent A, C | B"),
    ("Is A d-separated from C by {B}?", "independent A, C | B"),
    ("d-sep(A; C | B)", "independent A, C | B"),
    ("A, B ⊥⊥ C ?", "independent {A, B}, C"),
    ("backdoor paths from B to C", "adjust B -> C"),
    ("Is {A} a valid adjustment set for B -> C?", "adjust B -> C for A"),
    ("dsep(A, C, {B})", "independent A, C | B"),
    ("dsep(A, {}, C)", "independent A, C"),
    ("ATE(B, C)", "E(C | do(B = 1)) - E(C | do(B = 0))"),
    ("MPE given C", "map | C"),
    ("MPE(C = no)", "map | C = no"),
    ("MAP(A, B | C)", "map A, B | C"),
    ("argmax_A P(A | C)", "map A | C"),
    ("P(C) by variable elimination with order [B, A]", "explain P(C) eliminating B, A"),
    ('quiz "What is it?" P(C) eliminating B, A', 'quiz "What is it?" explain P(C) eliminating B, A'),
    (
        "P(A | C = 1) by likelihood weighting, n = 500",
        "approximate 500 P(A | C) by weighting",
    ),
    ("estimate P(A | C) using rejection sampling with 900 samples", "approximate 900 P(A | C) by rejection"),
    ("draw 10 samples", "sample 10"),
    ("MEU", "E[utility]"),
    ("expected utility of take given C", "EU(take | C)"),
    ("best D given C", "decide D | C"),
    ("optimal policy", "decide"),
    ("VPI(B | C)", "value B | C"),
    (
        "decide Go: on, off\npayoff(on) = 3\npayoff(off) = 1\nMEU",
        "decision Go\nU(Go) = yes 3, no 1\nE[utility]",
    ),
]


def shown(cell):
    return str(run_cell(cell, "bayesnet", {}).answers[-1])


@pytest.mark.parametrize(("typed", "meant"), SAME)
def test_a_wording_gives_the_answer_of_its_statement(typed, meant):
    assert shown(NETWORK + typed) == shown(NETWORK + meant)


@pytest.mark.parametrize(
    "wording", wordings_in("statements", "questions", "time"), ids=lambda w: w.example[0]
)
def test_each_wording_reads_its_example(wording):
    typed, *meant = wording.example
    is_of_time = wording in wordings_in("time")
    table = wordings_in("time") if is_of_time else wordings_in("statements", "questions")
    implied = Processes(("X",), ("E",), 0).implied if is_of_time else dict
    assert reworded(typed, [wording], implied=implied) == meant
    assert reworded(typed, table, implied=implied) == meant
    parse_cell("\n".join(meant))


@pytest.mark.parametrize(
    "typed",
    [
        "dsep(A, B, C)",
        "MPE(A, B)",
        "argmax_A P(A, B | C)",
        "gibbs P(A | C) 100 samples 2000",
        "P(A | C) by gibbs and rejection sampling",
        "cost(take) = -5",
    ],
)
def test_a_wording_with_two_readings_stops(typed):
    with pytest.raises(bm.ParseError):
        shown(NETWORK + typed)


def test_a_variable_keeps_a_name_that_is_a_wording():
    cell = "P(MEU) = 0.5\nP(MPE | MEU) = 0.2\nP(MPE | not MEU) = 0.6\nexpect MB(MEU) is MPE\nP(MEU | MPE)"
    assert float(run_cell(cell, "bayesnet", {}).answers[-1]) == pytest.approx(0.25)
