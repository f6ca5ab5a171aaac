"""Notations that show only in a whole cell. Each cell's last line is its question."""

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

UMBRELLA = """P(R{0}) = 0.5
P(R{now} | R{before}) = 0.7
P(R{now} | not R{before}) = 0.3
P(U{now} | R{now}) = 0.9
P(U{now} | not R{now}) = 0.2
P(R{2} | U{1}, U{2})"""
SUN = "P(X_t+1 = sun | X_t = sun) = 0.9\nP(X_t+1 = sun | X_t = rain) = 0.3\n"
MATRIX = "states: sun, rain\nP = [[0.9, 0.1], [0.3, 0.7]]\n"
FEVER = """states: Healthy, Fever
observations: normal, cold, dizzy
start: 0.6, 0.4
transition: [[0.7, 0.3], [0.4, 0.6]]
emission:
    0.5 0.4 0.1
    0.1 0.3 0.6
"""
VENUE = "P(Sky) = dry 0.6, wet 0.4\ndecision Venue: out, hall\nU(Venue, Sky):\n"
OIL = "P(Oil) = 0.25\ndecision Drill\nU(Drill, Oil) = 700\nU(Drill, not Oil) = -100\n"


def answer(cell, **names):
    return run_cell(cell, "bayesnet", names).answers[-1]


@pytest.mark.parametrize(
    ("form", "now", "before"),
    [
        ("_{}", "t", "t-1"),
        ("_{}", "t+1", "t"),
        ("_{{{}}}", "n + 1", "n"),
        ("({})", "t+1", "t"),
        ("^({})", "k", "k-1"),
        ("_{}", "i+1", "i"),
        ("{}", "t", "t-1"),
        ("[{}]", "t+1", "t"),
    ],
)
def test_each_way_to_write_a_step(form, now, before):
    cell = UMBRELLA.format(*map(form.format, range(3)), now=form.format(now), before=form.format(before))
    assert float(answer(cell)) == pytest.approx(0.883, abs=5e-4)  # Russell and Norvig


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (SUN + "X_0 = sun\nP(X2 = sun)", 0.84),
        (SUN + "P(X_2 = sun | X_0 = rain)", 0.48),
        (SUN + "P(X_∞ = sun)", 0.75),
        ("states: sun, rain\n" + SUN + "P(X_∞ = sun)", 0.75),
        ("Markov chain Sky: sun, rain\nQ = [[0.9, 0.1], [0.3, 0.7]]\nP(Sky[2] = sun | Sky[0] = rain)", 0.48),
        ("S: S1, S2\nP(S_t = S1 | S_t-1 = S1) = 0.9\nP(S_t = S1 | S_t-1 = S2) = 0.3\nP(S_inf = S1)", 0.75),
        (MATRIX + "initial: 0, 1\nP(W_2 = sun, W_0 = rain)", 0.48),
        ("transition matrix:\n    b   a\na  0.1 0.9\nb  0.7 0.3\nP(X_2 = a | X_0 = b)", 0.48),
        ("a -> a: 0.9, a -> b: 0.1\nb -> a: 0.3\nP(X_3 = a | X_1 = b)", 0.48),
        ("states: 1, 2\np11 = 0.9, p12 = 0.1\np21 = 0.3, p22 = 0.7\nP(X2 = 1 | X0 = 2)", 0.48),
        (MATRIX.replace("states:", "Markov chain with states") + "X_0 = rain\nP(X_2 = sun)", 0.48),
        (FEVER + "sequence: normal, cold\nP(X_1 = Fever | O_1:2)", 0.04 * 0.34 / (0.04 * 0.34 + 0.3 * 0.37)),
        (
            "HMM with states a, b\nstart: a 0.7, b 0.3\na -> b 0.2, a -> a 0.8\nb -> a 0.5, b -> b 0.5\n"
            "emissions:\na: x 0.6, y 0.4\nb: x 0.1, y 0.9\nobservations: x, x\nP(observations) = ?",
            0.42 * (0.8 * 0.6 + 0.2 * 0.1) + 0.03 * (0.5 * 0.6 + 0.5 * 0.1),
        ),
        (OIL.replace("decision", "decide") + "U(not Drill) = 90\nMEU", 100),
        ("actions: take it, leave it\nU(take) = 1\nU(leave) = 2\nMEU", 2),
        ("P(a | a) = 0.9\nP(a | b) = 0.3\nP(b | b) = 0.7\nP(X_inf = a)", 0.75),
        (FEVER + "forward normal, cold", 0.3 * (0.7 * 0.4 + 0.3 * 0.3) + 0.04 * (0.4 * 0.4 + 0.6 * 0.3)),
        ("P(A) = 0.4\n| A | P(B) |\n|---|---|\n| T | 0.8 |\n| F | 0.2 |\nP(B)", 0.44),
        ("P(A) = 0.4\nP(B | A)\nT 0.8\nF 0.2\nP(B)", 0.44),
        ("A P(A)\n+a 0.4\n-a 0.6\nP(B | A)\n+a +b 0.8\n+a -b 0.2\n-a +b 0.2\n-a -b 0.8\nP(+b)", 0.44),
        (OIL + "U(not Drill) = 90\nE[utility]", 100),
        ("payoff table\n  up down\nbuy 50 -20\nhold 10 10\nprob 0.6 0.4\nEU(buy)", 22),
        ("P(A) = 0.4\nP(B | A) = 0.8\nP(B | ~A) = 0.2\nevidence: B = yes\nP(A | e)", 0.32 / 0.44),
        (MATRIX + "start = rain\nP(sun after 2 steps)", 0.48),
        (MATRIX + "long-run probability of sun", 0.75),
        ("states: a, b\nT:\nb 0.7 0.3\na 0.1 0.9\nP(a in 2 days | b)", 0.48),
        ("P(A) = 0.4\nP(B | +A) = 0.8\nP(B | -A) = 0.2\nP(-B)", 0.56),
        ("A -> B\nP(+a) = 0.4\nP(+b | +a) = 0.8\nP(+b | -a) = 0.2\nP(+a | +b)", 0.32 / 0.44),
        ("P(A) = P(B) = 0.5\nF = noisy-or(A: 0.8, B: 0.4, leak: 0.1)\nP(F | A, B)", 1 - 0.2 * 0.6 * 0.9),
        ("X ~ DUnif(1, 6)\nE[X]", 3.5),
        (VENUE + "  dry wet\nout 100 -20\nhall 60 70\nEU(out)", 52),
        (VENUE + "  out hall\ndry 100 60\nwet -20 70\nEU(out)", 52),
        ("A -> B, A -> C, B -> D, C -> D\nparameters", 9),
        (
            "P(up) = 0.6\nP(down) = 0.4\nactions: buy, hold\npayoffs:\n  up down\nbuy 50 -20\nhold 9 9\nMEU",
            22,
        ),
        ("P(A) = 0.4\nP(B | A)\nA B P\nT T 0.9\nT F 0.1\nF T 0.3\nF F 0.7\nP(B)", 0.54),
        ("A->B, B->C, D->E\nparameters", 8),
        ("Y: 0, 1, 2\nP(X) = 0.5\nP(Y | X) = 0, 0, 1\nP(Y | ~X) = 1, 0, 0\nATE(X, Y)", 2),
        ("P(R) = 0.3\nactions: go, stay\nU(R, go) = $0\nU(~R, go) = $10\nU(stay) = 5\nMEU", 7),
        ("nodes: A, B, C, D, E\nedges: A->B, C->D\nparameters", 7),
        ("edges = [('A', 'B')]\nA has 3 states\nparents(C) = {A, B}\nparameters", 11),
    ],
)
def test_a_number(cell, expected):
    assert float(answer(cell)) == pytest.approx(expected)


@pytest.mark.parametrize("question", ["MAP θ", "MAP of θ", "MAP estimate of θ", "posterior mode"])
def test_the_mode_of_a_rate_is_given_what_was_observed(question):
    assert "θ = 0.6250" in str(answer(f"θ ~ Beta(3, 3)\nobserve 8 heads, 4 tails\n{question}"))  # 10/16


def test_each_question_on_a_line_is_given_the_named_evidence():
    cell = "P(A) = 0.1\nP(B | A) = 0.9\nP(B | not A) = 0.5\nevidence: A = yes\nP(B | e); MPE"
    assert "0.9000" in str(answer(cell))


def test_two_classes_with_a_distribution_each():
    cell = "P(cat) = 0.6\nP(dog) = 0.4\nW | cat ~ Normal(4, sd 2)\nW | dog ~ Normal(8, sd 2)\nclassify W = 6"
    assert "cat with probability 0.6000" in str(run_cell(cell, "naivebayes", {}).answers[-1])


def test_questions_find_their_variables_in_the_model():
    answer(FEVER + "expect viterbi normal, cold, dizzy is (Healthy, Healthy, Fever)")
    chain = bm.bayesnet(SUN + "X_0 = sun")
    assert float(answer("use chain\nP(X_2 = sun)", chain=chain)) == pytest.approx(0.84)
    assert "0.75" in str(answer("use chain\nstationary distribution", chain=chain))
    assert "Healthy" in str(answer(FEVER + "sequence: normal, normal\nviterbi"))
    assert "Σ" in str(answer("Z -> X, Y\nX -> Y\nP(Y | do(X))"))
    answer("X -> Y\nX <-> Y\nexpect adjust X -> Y is impossible")
    answer("A -> B -> C\nexpect A ⊥ C | {B} is yes\nexpect A ⊥ C | ∅ is no")


def test_a_cell_that_works_as_it_stands_keeps_its_meaning():
    model = bm.bayesnet("P(X_1) = 0.5\nP(X_t-1 | X_1 = *) = 0.2\nP(X_t | X_t-1 = *) = 0.3")
    assert list(model.core.names) == ["X_1", "X_t-1", "X_t"]
    assert float(answer("A -> B, C -> D\nparameters")) == 9


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (SUN + "P(X_2 = sun)", "no table for X"),
        (SUN + "P(X_1 = sun | X_2 = sun)", "no table for X"),
        ("states: a, b\nP = [[1, 0], [0, 1]]\nsteady state", "no table for State"),
        (MATRIX + "initial: 1, 0\nP(X_2 = sun)", "step 0, or of step 1"),
        ("P = [[0.9, 0.1], [0.3, 0.7]]\nP(X_2 = 1 | X_0 = 1)", "which state each column is"),
        (SUN + "X_0 = sun\nP(U_t | X_t = *) = 0.5\nU_1 = yes\nP(X_1)", "yes"),
        ("P(A) = 0.4\nP(B | A = *) = 0.1\nevidence: B = yes\nP(A)", "evidence is not a statement"),
        (OIL + "U(Drill = yes) = -70\nU(Drill = no) = 0\ndecide", "has no row"),
        ("U(sun, go) = 1\nU(rain, go) = 0\nU(sun, stay) = 0\nU(rain, stay) = 1\nMEU", "no variables"),
        ("P(R) = 0.3\nU(R, Oil) = 0\nU(~R, Oil) = 10\nU(not Oil) = 5\nMEU", "a choice needs a line"),
        ("P(A) = 0.5\nP(Male) = 0.5\nP(Ill | A) = 0.5\nP(Ill | Male) = 0.2\nP(A | Ill)", "declare it"),
        ("observations: sun, rain, sun, sun\nP(sun | rain)", "defines no model"),
        ("n = " + " * ".join(map(str, range(365, 340, -1))) + " / 365^25", "set to a number"),
        ("   a b\nx 0.1 0.2\ny 0.3 0.4\nP(Wind)", "corner names its sides"),
        ("A -> B, B, C -> D", "stands twice"),
        ('P("Wet day[1]") = 0.5\nP("Wet day[t]" | "Wet day[t-1]" = *) = 0.7', "no spaces"),
    ],
)
def test_what_is_left_open_is_not_guessed(cell, cause):
    with pytest.raises(bm.BayesError, match=cause):
        answer(cell)


def test_in_the_language_smoothing_may_stand_between_questions():
    cell = 'data:\n  a, b\n  "x y", u\n  z, v\n  z, u\nclassify a = "x y"\nsmooth 2\nP(b = u | a = z)'
    u, v = 2 / 3 * 3 / 6, 1 / 3 * 3 / 5
    assert float(run_cell(cell, "naivebayes", {}).answers[-1]) == pytest.approx(u / (u + v))


def test_a_model_that_is_kept_needs_its_start():
    with pytest.raises(bm.ModelError, match="no table for X"):
        bm.bayesnet(SUN + "P(X_∞)")


def test_a_mistake_points_at_what_was_typed():
    with pytest.raises(bm.ModelError) as caught:
        answer(SUN + "X_0 = sun\nP(X_2 = fog)  # b")
    assert (caught.value.line, caught.value.span.text, caught.value.span.typed) == (
        4,
        "P(X_2 = fog)  # b",
        "fog",
    )
