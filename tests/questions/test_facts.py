"""Facts about one joint distribution, against scipy's linear programming and their true joint."""

import re
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from bayesmagic import bayesnet, load
from bayesmagic.errors import BayesError, ImpossibleEvidence, ModelError, QuestionError

SETTLED = "P(A) = 0.5\nP(B) = 0.4\nP(A and B) = 0.1"
OPEN = SETTLED + "\nP(C | A) = 0.2"
ROWS = dict(zip("ABCD", np.indices([2] * 4).reshape(4, -1) == 1, strict=True))


def random_event(rng):
    first, second = rng.choice(list(ROWS), 2, replace=False)
    return [
        (f"{first}", ROWS[first]),
        (f"{first} and not {second}", ROWS[first] & ~ROWS[second]),
        (f"{first} or {second}", ROWS[first] | ROWS[second]),
        (f"not ({first} and {second})", ~(ROWS[first] & ROWS[second])),
    ][rng.integers(4)]


@pytest.mark.parametrize("seed", range(20))
def test_bounds_are_those_of_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    counts, everything = rng.integers(1, 9, 16), np.ones(16, dtype=bool)
    facts = [("A or B or C or D", ROWS["A"] | ROWS["B"] | ROWS["C"] | ROWS["D"], everything)]
    for _ in range(rng.integers(2, 14)):
        (text, rows), (given, inside) = random_event(rng), random_event(rng)
        facts.append((f"{text} | {given}", rows, inside) if rng.random() < 0.3 else (text, rows, everything))
    values = [
        Fraction(int(counts[rows & inside].sum()), int(counts[inside].sum())) for _, rows, inside in facts
    ]
    model = bayesnet("\n".join(f"P({fact[0]}) = {value}" for fact, value in zip(facts, values, strict=True)))
    equations = [inside * (rows - float(p)) for (_, rows, inside), p in zip(facts, values, strict=True)]
    for _ in range(3):
        (text, rows), (given, inside) = random_event(rng), random_event(rng)
        fits = {"A_eq": [*equations, inside], "b_eq": [0] * len(equations) + [1]}
        right = [sign * linprog(sign * (rows & inside), **fits).fun for sign in (1.0, -1.0)]
        answer = model.ask(f"explain P({text} | {given})")
        assert answer.to_pandas().iloc[0].tolist() == pytest.approx(right, abs=1e-8)
        if "From the facts" in (working := repr(answer)) and "This is the fact" not in working:
            last = re.findall(r"= ([\d./]+)", working)[-1]
            assert float(Fraction(last)) == pytest.approx(right[0], abs=1e-4)
        assert right[0] - 1e-9 <= counts[rows & inside].sum() / counts[inside].sum() <= right[1] + 1e-9


def test_the_working_goes_from_the_facts_to_the_answer():
    working = " ".join(repr(bayesnet(SETTLED).ask("explain P(A or B)")).split())
    assert "P(A) + P(B) − P(A and B) = 0.5 + 0.4 − 0.1 = 0.8" in working
    working = " ".join(repr(bayesnet(OPEN).ask("explain P(not C | A)")).split())
    assert "P(C | A) × P(A) = 0.2 × 0.5" in working
    assert "C" not in repr(bayesnet(OPEN).ask("explain P(A | not B)"))


def test_an_open_question_has_bounds_and_no_number():
    model = bayesnet(OPEN + "\nexpect P(C) is 0.1 to 0.6\nexpect P(A or B) - P(C | A) is 0.6")
    assert not model.ask("independent A, B")
    assert model.ask("quiz P(C)").result.check("0.10 to 0.60").correct
    for ask in (
        lambda: float(model.ask("P(C)")),
        lambda: model.ask("expect P(C) is 0.1"),
        lambda: model.ask("1 - P(C)"),
        lambda: model.ask("independent B, C"),
        lambda: model.ask("show joint"),
        lambda: model.ask("whatif"),
        lambda: model.ask("approximate P(C)"),
        lambda: model.posterior("C"),
        lambda: model.sample(3),
        lambda: model.predict([{"A": "yes"}], "C"),
    ):
        with pytest.raises(QuestionError):
            ask()
    with pytest.raises(ImpossibleEvidence):
        bayesnet("P(A and B) = 0\nP(C) = 0.5").ask("P(C | A, B)")


def test_rows_that_make_less_than_one_are_facts():
    assert float(bayesnet("P(A, B) = 0.1\nP(A, not B) = 0.3").ask("P(B | A)")) == 0.25
    bayesnet("P(A, B):\n    0, 0: 0.5\n    1, 1: 0.4\nexpect P(A = 1) is 0.4 to 0.5")


def test_a_logical_variable_can_stand_among_facts():
    model = bayesnet("Either = A or B\nP(Either) = 0.7\nP(A) = 0.5\nP(A and B) = 0.1")
    assert float(model.ask("P(B)")) == pytest.approx(0.3)


@pytest.mark.parametrize("ending", [".json", ".bayes"])
@pytest.mark.parametrize("cell", [SETTLED, OPEN, "P(A, B) = 0.1\nP(not A, B) = 0.3\nP(A, not B) = 0.4"])
def test_facts_are_saved(tmp_path, cell, ending):
    model = bayesnet(cell)
    model.save(tmp_path / f"facts{ending}")
    again = bayesnet("use m", m=load(tmp_path / f"facts{ending}"))
    assert repr(again) == repr(model)
    assert float(again.ask("P(A or B)")) == pytest.approx(0.8)


def test_only_the_facts_that_conflict_are_named():
    with pytest.raises(ModelError) as caught:
        bayesnet("P(C) = 0.3\nP(A) = 0.2\nP(D) = 0.9\nP(B) = 0.3\nP(A or B) = 0.6\nP(C or D) = 0.95")
    named = "P(A) = 0.2 (line 2), P(B) = 0.3 (line 4) and P(A or B) = 0.6 (line 5) cannot all hold"
    assert (caught.value.message, caught.value.line) == (named, 5)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("P(A or C) = 1.2", "1.2"),
        ("P(Sky = sunny or A) = 0.6", "yes/no"),
        ("A -> B", "arcs and tables"),
        ("P(B | A and not A) = 0.5", "cannot hold"),
        ("P(B | do(A)) = 0.5", "given events"),
        ("P(C or D or E or F or G or H or I or J or K) = 0.5", "limit of 10"),
    ],
)
def test_nonsense_is_refused_at_its_line(line, says):
    with pytest.raises(BayesError, match=says) as caught:
        bayesnet(f"P(A or B) = 0.5\n{line}")
    assert caught.value.line == 2
