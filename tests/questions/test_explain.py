"""`explain`: its working on textbook examples, and against enumeration."""

from fractions import Fraction

import numpy as np
import oracle
import pytest
from chance import discrete, random_event
from worked import DICE, JOINT, TEST, draws_cleanly, shown, trials

import bayesmagic as bm
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import And, state_is
from bayesmagic.questions.explain import Explanation, JeffreysRule, work
from bayesmagic.questions.explain.elimination import ExactFactor, eliminate, multiply, sum_out
from bayesmagic.questions.explain.joint import RowSum
from bayesmagic.questions.probability.discrete import probabilities
from bayesmagic.questions.shared.query import Given, Query


def worked_answer(working, event):
    """The event's probability, from nothing but the numbers that the working shows."""
    if isinstance(working, JeffreysRule):
        return sum(
            w * worked_answer(part, event) for w, part in zip(working.weights, working.parts, strict=True)
        )
    if isinstance(working, RowSum):
        worlds = [{v: row[v] for v in working.columns} for row in working.codes.T]
        return working.total(np.array([oracle.true_in(event, w) for w in worlds])) / working.total(
            working.matches
        )
    targets, products = working.derivation.targets, working.derivation.products
    if not targets:
        return products[()]
    worlds = ((dict(zip(targets, key, strict=True)), p) for key, p in products.items())
    return sum(p for world, p in worlds if oracle.true_in(event, world)) / sum(products.values())


@pytest.mark.parametrize(
    "cell, question, lines",
    [
        (
            TEST,
            "P(Cancer | Positive)",
            ["Bayes' rule", "[0.98 × 0.008] / [0.98 × 0.008 + 0.03 × 0.992]", "0.00784 / 0.0376", "49/235"],
        ),
        (DICE, "P(Crit)", ["Sum out Die", "yes 0.75 × 0.1 + 0.25 × 0.5 = 0.2"]),
        (TEST, "P(Cancer and Positive)", ["0.008 × 0.98", "0.007840"]),
        (TEST, "P(Cancer | Positive = *)", ["P(Cancer | not Positive)", "0.02 × 0.008"]),
        (TEST, "P(Cancer | likelihood(Positive: yes 0.8, no 0.2))", ["0.98 × 0.8 + 0.02 × 0.2 = 0.788"]),
        (
            "use example lung",
            "P(LungCancer | PositiveXRay, not Smoker)",
            ["Emphysema and Dyspnea lead to nothing", "P(Smoker = no)", "cancels", "0.126 / 0.298 = 0.4228"],
        ),
        (
            "use example lung",
            "P(LungCancer | PositiveXRay or Dyspnea)",
            ["[PositiveXRay or Dyspnea]", "= 0.5845"],
        ),
        (
            "use example lung",
            "P(LungCancer | belief(PositiveXRay: yes 0.7, no 0.3))",
            ["Jeffrey's rule", "0.7 × 0.6701 + 0.3 × 0.05341"],
        ),
        ("use example sprinkler", "P(WetGrass | do(Sprinkler))", ["arcs from Cloudy", "= 0.945"]),
        ("use example burglary", "P(Burglary | JohnCalls, MaryCalls)", ["Sum out", "= 0.2842"]),
        (JOINT, "P(A | B)", ["0.35 / [0.35 + 0.15]"]),
        (JOINT, "P(A or B)", ["0.35 + 0.15 + 0.15 = 0.6500"]),
        (
            "P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(73, 6.2)\n  no: normal(74.6, 7.9)",
            "P(Temp < 73)",
            ["weighted by P(Play)"],
        ),
    ],
)
def test_explain_shows_its_numbers(cell, question, lines):
    text = shown(bm.bayesnet(cell).ask(f"explain {question}"))
    assert [line for line in lines if line not in text] == []


def test_explain_stays_short_on_a_long_chain():
    links = [f"P(X{i + 1} | X{i}) = 0.9\nP(X{i + 1} | not X{i}) = 0.2" for i in range(1500)]
    answer = bm.bayesnet("\n".join(["P(X0) = 0.5", *links])).ask("explain P(X1500)")
    assert float(answer) == pytest.approx(2 / 3)
    assert "1,490 more steps" in repr(answer)
    assert len(repr(answer)) < 6000


def test_explain_replays_to_the_answer():
    for rng, model, evidence, worlds in trials(2, 200, joints=True):
        targets = tuple(rng.permutation(discrete(model))[: rng.integers(0, 3)].tolist())
        event = And(tuple(state_is(v, 0) for v in targets)) if targets else random_event(rng, model, 1)
        asked = Query(Engine(model), targets, None if targets else event, Given(evidence))
        working = work(asked)
        assert float(worked_answer(working, event)) == pytest.approx(
            oracle.total_where(worlds, event), abs=1e-9
        )
        assert draws_cleanly(Explanation(probabilities(asked), asked, (working,)))


def table(scope, entries):
    return ExactFactor(scope, lambda states: Fraction(entries[tuple(states[v] for v in scope)]))


def test_elimination_by_hand():
    """Σₐ P(a) P(b | a) = (1/4 × 1/2 + 3/4 × 1/3, 1/4 × 1/2 + 3/4 × 2/3)."""
    a = table((0,), {(0,): "1/4", (1,): "3/4"})
    b = table((0, 1), {(0, 0): "1/2", (0, 1): "1/2", (1, 0): "1/3", (1, 1): "2/3"})
    c = table((1,), {(0,): 1, (1,): "1/5"})
    (step,), left = eliminate([a, b, c], [0], sizes=[2, 2])
    assert (step.inputs, step.result.scope, left) == ((a, b), (1,), [c, step.result])
    assert [step.result.value({1: state}) for state in (0, 1)] == [Fraction(3, 8), Fraction(5, 8)]
    assert sum_out(1, 2, multiply(left)).value({}) == Fraction(1, 2)


def test_a_small_noisy_or_and_a_gate_are_worked_as_tables():
    model = bm.bayesnet("P(A) = 0.5\nP(B) = 0.2\nP(Y | A, B) = noisyor A 0.8, B 0.5\nG = A and B")
    assert "yes 0.2 × 0.9 + 0.8 × 0.8 = 0.82" in shown(model.ask("explain P(Y | A)"))
    assert "yes 0.2 × 1 + 0.8 × 0 = 0.2" in shown(model.ask("explain P(G | A)"))


def test_a_working_says_when_its_counts_are_smoothed():
    rows = "data:\n  A, B, n\n  yes, yes, 81\n  yes, no, 6\n  no, yes, 2\n  no, no, 9\nweight n\n"
    smoothed = bm.bayesnet(rows + "A -> B")
    assert "82/89" in shown(smoothed.ask("explain P(B | A)"))
    for question in ("P(B | A)", "P(A | B)", "P(B | A = *)", "P(B | belief(A: yes 0.5, no 0.5))"):
        assert shown(smoothed.ask(f"explain {question}")).count("smoothed: add 1 to every count") == 1
    assert "smoothed: add 2" in shown(bm.bayesnet(rows + "smooth 2").ask("explain P(B | A)"))
    assert "smoothed" not in shown(bm.bayesnet(rows + "A -> B\nsmooth none").ask("explain P(B | A)"))
    assert "smoothed" not in shown(bm.bayesnet(rows + "A -> B\nP(A) = 0.5").ask("explain P(A)"))
