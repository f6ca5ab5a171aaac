"""Elimination in a given order, and samples from given random numbers, against sums done by hand."""

import numpy as np
import oracle
import pytest

import bayesmagic as bm
from bayesmagic.api import Model
from bayesmagic.errors import BayesError
from bayesmagic.model.evidence import Evidence

NUMBERS = "using 0.31, 0.58, 0.94, 0.04, 0.62, 0.77, 0.12, 0.85"


@pytest.fixture(scope="module")
def sprinkler():
    return bm.bayesnet("use example sprinkler")


def test_any_order_gives_the_posterior_of_enumeration():
    for seed in range(25):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 6, zeros=0)
        order = rng.permutation([2, 3, 4, 5])[: rng.integers(1, 5)].tolist()
        names = ", ".join(f"V{v}" for v in order)
        (working,) = Model(network).ask(f"explain P(V0 | V1 = s0) eliminating {names}").result.workings
        assert [step.variable for step in working.derivation.steps][: len(order)] == order
        shares = [float(product / working.total) for product in working.derivation.products.values()]
        assert shares == pytest.approx(oracle.marginal(oracle.posterior(network, Evidence({1: 0})), [0]))


def test_a_poor_order_shows_its_largest_factor_beside_the_default():
    star = "P(Hub) = 0.5\n" + "".join(
        f"P(X{i} | Hub) = 0.7; P(X{i} | not Hub) = 0.1; P(Y{i} | X{i}) = 0.9; P(Y{i} | not X{i}) = 0.2\n"
        for i in range(4)
    )
    answer = bm.bayesnet(star).ask("explain P(X0 | Y0, Y1, Y2, Y3) eliminating Hub, X1, X2, X3")
    asked, default = (line.split() for line in repr(answer).splitlines()[-2:])
    assert asked[-2:] == ["16", str(32 + 16 + 8 + 4)]
    assert default[-2:] == ["2", "16"]


def test_a_long_elimination_is_cut_short():
    chain = "P(X0) = 0.5\n" + "".join(
        f"P(X{i + 1} | X{i}) = 0.9; P(X{i + 1} | not X{i}) = 0.2\n" for i in range(200)
    )
    assert "leaves out 160 steps" in repr(bm.bayesnet(chain).ask("explain P(X200) eliminating X100"))


def test_weighting_lists_each_weight(sprinkler):
    answer = sprinkler.ask(f"explain approximate P(Rain | Sprinkler, WetGrass) {NUMBERS}")
    assert [float(sample.weight) for sample in answer.result.first] == [0.099, 0.495, 0.45, 0.09]
    assert float(answer) == 11 / 21
    assert "±" not in repr(answer)


def test_under_rejection_the_evidence_takes_a_number(sprinkler):
    # Cloudy, no sprinkler, no rain and so dry; then clear, no sprinkler, rain and wet.
    result = sprinkler.ask(f"approximate 2 P(Rain | WetGrass) by rejection {NUMBERS}").result
    assert [list(sample.states.values()) for sample in result.first] == [[0, 1, 1, 1], [1, 1, 0, 0]]
    assert [sample.weight for sample in result.first] == [0, 1]


def test_gibbs_draws_from_the_markov_blanket(sprinkler):
    result = sprinkler.ask(f"explain approximate P(Rain | Sprinkler, WetGrass) by gibbs {NUMBERS}").result
    cloudy, rain = (float(draw.choice.totals[0]) for draw in result.first[0].draws)
    assert (cloudy, rain) == pytest.approx((0.04 / (0.04 + 0.05), 0.198 / (0.198 + 0.72)))
    assert (result.count, result.number) == (3, 1 / 3)


def test_a_number_picks_the_first_state_whose_exact_total_exceeds_it():
    model = bm.bayesnet("X: a, b, c\nP(X) = 0.1, 0.2, 0.7")
    found = model.ask("approximate P(X) using 0, 0.1, 0.3, 3/10, 0.99").to_pandas()
    assert found["probability"].tolist() == [0.2, 0.2, 0.6]


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_the_numbers_may_come_from_python(kind):
    question = "approximate P(Rain | Sprinkler, WetGrass) using $first, $rest"
    rest = kind([0.58, 0.94, 0.04, 0.62, 0.77, 0.12, 0.85])
    found = bm.example("sprinkler").ask(question, first=0.31, rest=rest)
    assert float(found) == pytest.approx(11 / 21)


def test_ties_go_in_the_order_of_the_model():
    model = bm.bayesnet("P(A) = 0.5\nP(B | A) = 0.5; P(B | not A) = 0.5\nP(C) = 0.5")
    assert float(model.ask("approximate P(A, not B, C) using 0.1, 0.9, 0.1")) == 1


@pytest.mark.parametrize("method", ["rejection", "weighting", "gibbs"])
def test_many_samples_from_the_seed_come_near_the_truth(method):
    question = f"explain approximate 3000 P(lung | do(smoke), xray or tub) by {method}"
    model = bm.bayesnet("use example asia")
    answer = model.ask(question)
    assert float(answer) == pytest.approx(float(model.ask("P(lung | do(smoke), xray or tub)")), abs=0.08)
    assert "leaves out 2,960 steps" in repr(answer)


def test_a_quiz_marks_the_estimate_and_keeps_the_order(sprinkler):
    quiz = sprinkler.ask(f"quiz approximate 4 P(Rain | Sprinkler, WetGrass) {NUMBERS}").result
    assert quiz.check("11/21").correct
    assert not quiz.check("0.3204").correct
    assert "Sample 4" in quiz.working_page().text()
    quiz = sprinkler.ask("quiz explain P(Rain | WetGrass) eliminating Sprinkler, Cloudy").result
    assert "2. Sum out Sprinkler" in quiz.working_page().text()


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("explain P(Rain | WetGrass) eliminating Rain", "Rain is asked about"),
        ("explain P(Rain | WetGrass) eliminating WetGrass", "WetGrass is given"),
        ("explain P(Rain) eliminating Cloudy, Cloudy", "has gone already"),
        ("explain P(Rain | WetGrass = *) eliminating Cloudy", "a row for each state"),
        ("explain P(Rain | belief(WetGrass: yes 0.7, no 0.3)) eliminating Cloudy", "follows one run"),
        (f"approximate 5 P(Rain | Sprinkler, WetGrass) {NUMBERS}", "takes 10 random numbers, and has 8"),
        (f"approximate P(Rain | Sprinkler) {NUMBERS}", "takes 9 random numbers, and has 8"),
        ("approximate P(Rain) using 0.3, 1", "from 0 to below 1"),
        ("approximate P(Rain | WetGrass) by gibbs using 0.3", "no possible case to start from"),
        ("approximate P(Rain | Sprinkler) by rejection using 0.1, 0.9, 0.5, 0.5", "0/0"),
        ("approximate P(Rain) by gibs", "by gibbs"),
        ("explain approximate 1000000 P(Rain)", "past the limit"),
        ("quiz approximate P(Rain) by gibbs", "give the random numbers"),
    ],
)
def test_a_mistake_names_its_cause(sprinkler, question, says):
    with pytest.raises(BayesError, match=says):
        sprinkler.ask(question)
