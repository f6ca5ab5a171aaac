"""`times`, against enumeration of a network that has a variable for each trial."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from bayesmagic import bayesnet
from bayesmagic.errors import BayesError, ImpossibleEvidence

FAKE = "P(Fake) = 1/10\nP(Heads | Fake) = 1\nP(Heads | not Fake) = 1/2\n"
WIN = FAKE + "P(Win | Heads) = 0.9\nP(Win | not Heads) = 0.2\nBoth = Heads and Win\n"


def cell_of(a, b, x):
    lines = ["X: 0..2", f"P(A) = {a}", f"P(B | A) = {b[1]}", f"P(B | not A) = {b[0]}", "P(X | A, B):"]
    rows = (f"    {i}, {j}: {', '.join(map(str, x[i, j]))}" for i, j in product((0, 1), repeat=2))
    return "\n".join([*lines, *rows])


@pytest.mark.parametrize("seed", range(5))
def test_trials_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    a, b, x = rng.random(), rng.random(2), rng.dirichlet(np.ones(3), (2, 2))
    model = bayesnet(cell_of(a, b, x))

    def total(holds, b_is_set=False, weights=(1, 1)):
        mass = 0
        for i, j, *draws in product((0, 1), (0, 1), *[range(3)] * 4):
            chance_of_b = j if b_is_set else (1 - b[i], b[i])[j]
            mass += (1 - a, a)[i] * chance_of_b * weights[j] * x[i, j, draws].prod() * holds(i, draws)
        return mass

    def seen(i, draws):
        return draws[0] == draws[1] == 0 and draws[2] > 0

    trials = "2 times X = 0, 1 time (X = 1 or X = 2)"
    for more, options in [
        ("", {}),
        (", do(B)", {"b_is_set": True}),
        (", likelihood(B: yes 0.7, no 0.2)", {"weights": (0.2, 0.7)}),
    ]:
        given = total(seen, **options)
        for asked, holds in [("A", lambda i, d: i), ("X = 2", lambda i, d: d[3] == 2)]:
            right = total(lambda i, d, holds=holds: seen(i, d) and holds(i, d), **options) / given
            assert float(model.ask(f"P({asked} | {trials}{more})")) == pytest.approx(right)
            assert f"{right:#.4g}" in repr(model.ask(f"explain P({asked} | {trials}{more})"))
        right = given / total(lambda i, d: True, **options)
        assert float(model.ask(f"P({trials} | {more[2:]})".replace(" | )", ")"))) == pytest.approx(right)


def test_a_noisy_or_can_be_repeated():
    model = bayesnet("P(A) = 0.5\nP(B) = 0.5\nP(C | A, B) = noisyor A 0.5, B 0.2")
    assert float(model.ask("P(2 times C)")) == pytest.approx((0.6**2 + 0.5**2 + 0.2**2) / 4)


def test_a_million_trials_do_not_underflow():
    model = bayesnet("P(Bent) = 0.5\nP(Heads | Bent) = 0.501\nP(Heads | not Bent) = 0.5")
    odds = math.exp(500_600 * math.log(1.002) + 499_400 * math.log(0.998))
    evidence = "500600 times Heads, 499400 times not Heads"
    assert model.marginals(evidence)["Bent"]["yes"] == pytest.approx(odds / (1 + odds))
    assert float(model.ask(f"explain P(Bent | {evidence})")) == pytest.approx(odds / (1 + odds))
    assert "e-30103" in repr(model.ask(f"P({evidence})"))


def test_every_question_takes_trials():
    model, right = bayesnet(FAKE), 8 / 17
    assert model.posterior("Fake", {"3 times Heads": True})["yes"] == pytest.approx(right)
    assert float(model.ask("P(Fake | $n times Heads)", n=3)) == pytest.approx(right)
    assert float(model.ask("approximate P(Fake | 3 times Heads)")) == pytest.approx(right, abs=0.01)
    assert (model.sample(20_000, "3 times Heads")["Fake"] == "yes").mean() == pytest.approx(right, abs=0.015)
    assert model.ask("map Fake | 4 times Heads")["Fake"] == "yes"
    assert "0.4706" in repr(model.ask("classify 3 times Heads"))
    assert "0.4706" in repr(model.ask("show graph | 3 times Heads"))
    assert float(model.ask("P(Fake | 0 times not Heads)")) == pytest.approx(0.1)


def test_the_working_raises_the_likelihood_to_its_count():
    working = repr(bayesnet(FAKE).ask("explain P(Fake | 3 times Heads)"))
    assert "8/17" in working
    assert "Each trial draws Heads again under the same Fake." in working
    assert "0.2125" in repr(bayesnet(FAKE).ask("explain P(2 times Heads | 1 time Heads)"))


def test_a_quiz_knows_one_trial_for_many():
    quiz = bayesnet(FAKE).ask("quiz P(Fake | 3 times Heads)").result
    assert quiz.check("8/17").correct
    assert quiz.check(str(Fraction(2, 11))).misconception == "one trial for many"


def test_impossible_trials_are_named():
    with pytest.raises(ImpossibleEvidence, match="Fake and 2 times not Heads"):
        bayesnet(FAKE).ask("P(Heads | Fake, 2 times not Heads)")


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("P(Win | 2 times Heads)", "on which of its trials"),
        ("P(Fake | 2 times Heads, Win)", "on which of its trials"),
        ("P(2 times Win | 2 times Heads)", "on which of its trials"),
        ("sample 5 | 2 times Heads", "on which of its trials"),
        ("P(3 times Both)", "`P(Both)^3`"),
        ("P(2 times (Heads or Fake))", "several"),
        ("P(Fake | 2.5 times Heads)", "cannot be 2.5"),
        ("P(Fake | -1 times Heads)", "cannot be -1"),
        ("P(Fake | 1,000 times Heads)", "1000"),
        ("P(Fake | 1e12 times Heads)", "past the limit"),
        ("P(Fake | not 2 times Heads)", "cannot stand here"),
        ("P(Fake | 2 times Heads or Win)", "cannot stand here"),
        ("P(Fake | 2 times Heads, do(Heads))", "cannot draw it again"),
        ("sensitivity P(Fake | 2 times Heads)", "to a power"),
        ("solve P(Fake) for P(Fake | 2 times Heads) = 0.5", "to a power"),
        ("Run = 2 times Heads", "cannot stand here"),
    ],
)
def test_nonsense_is_refused_at_its_line(question, says):
    from bayesmagic.api import run_cell

    with pytest.raises(BayesError) as caught:
        run_cell(WIN + question, "bayesnet", {})
    assert caught.value.line == 7
    assert says in str(caught.value)
