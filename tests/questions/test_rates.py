"""Unknown rates, against numerical integration over a grid of the rate and against scipy's Beta."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from bayesmagic import bayesnet, load
from bayesmagic.api import run_cell
from bayesmagic.errors import BayesError

COIN = "P(Bias) = beta(2, 2)\nP(Heads | Bias) = Bias\n"
SEEN = "7 times Heads, 3 times not Heads"
SHOP = """
P(Old) = {0}
P(Bias | Old) = beta({1}, {2})
P(Bias | not Old) = beta({3}, {4})
P(Heads | Bias) = Bias
P(Again | Bias) = Bias
K ~ binomial(3, Bias)
P(Win | Again) = 0.9
P(Win | not Again) = 0.3
"""


def integrated(p, *counts):
    """Each combination of Old, Heads, Again, K, Win and a point θ, with its weight. Panels end at tenths."""
    nodes, weights = np.polynomial.legendre.leggauss(16)
    points, weights = np.add.outer(np.arange(10), (nodes + 1) / 2).ravel() / 10, np.tile(weights, 10) / 20
    old, heads, again, k, win, i = np.array(list(product(*map(range, (2, 2, 2, 4, 2, 160))))).T
    θ = points[i]
    prior = np.where(old, p * stats.beta.pdf(θ, *counts[:2]), (1 - p) * stats.beta.pdf(θ, *counts[2:]))
    rest = (
        stats.binom.pmf(heads, 1, θ) * stats.binom.pmf(k, 3, θ) * stats.binom.pmf(win, 1, 0.3 + 0.6 * again)
    )
    return old, heads, again, k, win, θ, weights[i] * prior * rest * stats.binom.pmf(again, 1, θ)


@pytest.mark.parametrize("seed", range(2))
def test_answers_agree_with_numerical_integration(seed):
    rng = np.random.default_rng(seed)
    numbers = [round(rng.uniform(0.1, 0.9), 2), *rng.integers(1, 7, 4).tolist()]
    model = bayesnet(SHOP.format(*numbers))
    old, heads, again, k, win, θ, prior = integrated(*numbers)
    tossed = prior * θ**4 * (1 - θ)
    believed = sum(q * tossed * (win == w) / (tossed @ (win == w)) for w, q in enumerate([0.2, 0.8]))
    for given, weights in {
        "": tossed,
        ", Heads, K = 2": tossed * heads * (k == 2),
        ", Win, K >= 2": tossed * win * (k >= 2),
        ", do(Again), Win": tossed * again / θ * win,
        ", do(Old), 2 times K = 1": tossed * old * stats.binom.pmf(1, 3, θ) ** 2,
        ", likelihood(K: 0 0.1, 1 0.5, 2 0.2, 3 0.9)": tossed * np.array([0.1, 0.5, 0.2, 0.9])[k],
        ", belief(Win: yes 0.8)": believed,
        ", 0.3 < Bias < 0.8, Win": tossed * (θ > 0.3) * (θ < 0.8) * win,
        ", Bias < 0.2 or Bias > 0.6": tossed * ((θ < 0.2) | (θ > 0.6)),
    }.items():
        evidence, shares = f"4 times Heads, 1 time not Heads{given}", weights / weights.sum()
        for question, values in {
            "P(Old | {})": old,
            "P(Again and K = 3 | {})": again * (k == 3),
            "P(Bias > 0.7 | {})": θ > 0.7,
            "P(2 times Heads | {})": θ**2,
            "E[Bias | {}]": θ,
            "E[K * Bias^3 | {}]": k * θ**3,
            "E[K + Again | {}]": k + again,
            "Var(Bias | {})": (θ - shares @ θ) ** 2,
        }.items():
            answer = model.ask(f"explain {question.format(evidence)}")
            assert float(answer) == pytest.approx(shares @ values, rel=1e-9), (question, given)
            assert seed or repr(answer)
        low, high = model.ask(f"interval 80% Bias | {evidence}").result.ends
        assert float(model.ask(f"P({low} < Bias < {high} | {evidence})")) == pytest.approx(0.8)
        assert float(model.ask(f"P(Bias < {low} | {evidence})")) == pytest.approx(0.1)


def test_a_known_rate_is_a_density_and_parts_its_children():
    model = bayesnet(SHOP.format(0.5, 2, 5, 3, 1))
    old, new = stats.beta.pdf(0.4, [2, 3], [5, 1])
    assert float(model.ask("P(Old | Bias = 0.4, 2 times Heads)")) == pytest.approx(old / (old + new))
    assert float(model.ask("P(K = 3 | Bias = 0.4, Heads)")) == pytest.approx(0.4**3)
    assert model.ask("independent Heads, K | Bias")
    assert not model.ask("independent Bias, K")
    assert not model.ask("independent Heads, K | Bias > 0.5")


@pytest.mark.parametrize(("a", "b"), [(0.01, 0.5), (0.5, 3), (9, 5), (600_002, 400_002), (2, 1_000_002)])
def test_tails_and_intervals_are_scipys(a, b):
    model, peer = bayesnet(f"Bias ~ beta({a}, {b})"), stats.beta(a, b)
    assert model.ask("interval Bias").result.ends == pytest.approx(peer.interval(0.95), rel=1e-7)
    assert float(model.ask("SD(Bias)")) == pytest.approx(peer.std())
    far = float(peer.isf(1e-5))
    assert float(model.ask(f"P(Bias > {far})")) == pytest.approx(peer.sf(far), rel=1e-6)


def test_a_million_trials_do_not_underflow():
    model, seen = bayesnet(COIN), "600000 times Heads, 400000 times not Heads"
    assert "Beta(600002, 400002)" in model.ask(f"P(Bias | {seen})")._repr_html_()
    assert float(model.ask(f"P(Heads | {seen})")) == pytest.approx(600_002 / 1_000_004, rel=1e-12)
    assert float(model.ask(f"P(Bias > 0.601 | {seen})")) == pytest.approx(
        stats.beta.sf(0.601, 600_002, 400_002)
    )


def test_a_far_or_narrow_range_keeps_its_digits():
    """Cut below c, Beta(a, 1) is c times Beta(a, 1); and over a narrow range, a density is flat."""
    for a in (0.001, 0.5, 7, 1_000_001):
        model, peer = bayesnet(f"Bias ~ beta({a}, 1)"), stats.beta(a, 1, scale=0.2)
        assert float(model.ask("E[Bias | Bias < 0.2]")) == pytest.approx(peer.mean(), rel=1e-10)
        assert float(model.ask("SD(Bias | Bias < 0.2)")) == pytest.approx(peer.std(), rel=1e-8)
    assert float(bayesnet(COIN).ask("SD(Bias | 0.3 < Bias < 0.300001)")) == pytest.approx(1e-6 / 12**0.5)


def test_the_mode_of_a_mixture_and_at_an_end():
    θ = np.linspace(0, 1, 100_001)
    density = 0.7 * stats.beta.pdf(θ, 8, 3) + 0.3 * stats.beta.pdf(θ, 3, 9)
    assert float(bayesnet(SHOP.format(0.7, 8, 3, 3, 9)).ask("map Bias")) == pytest.approx(
        θ[density.argmax()], abs=1e-5
    )
    assert float(bayesnet(COIN.replace("2, 2", "1, 1")).ask("map Bias | 3 times Heads")) == 1
    assert float(bayesnet("B ~ beta(1, 1)\nK ~ binomial(200, B)").ask("map B | K < 3")) == 0
    assert float(bayesnet(COIN).ask("map Bias | Bias > 0.7")) == pytest.approx(0.7)


def test_samples_follow_the_posterior():
    model = bayesnet(SHOP.format(0.5, 2, 5, 3, 1))
    rows = model.sample(20_000, "2 times Heads, Win")
    mean = (rows["Bias"] * rows["K"].astype(int)).mean()
    assert mean == pytest.approx(float(model.ask("E[Bias * K | 2 times Heads, Win]")), abs=0.03)


def test_the_working_adds_the_counts():
    working = repr(bayesnet(COIN).ask(f"explain P(Heads | {SEEN})"))
    assert "Beta(2 + 7, 2 + 3) = Beta(9, 5)" in working
    assert "9/14" in working
    assert "B(5, 2) / B(2, 2)" in repr(bayesnet(COIN).ask("explain P(3 times Heads)"))


@pytest.mark.parametrize(
    ("question", "typed", "slip"),
    [
        (f"E[Bias | {SEEN}]", "0.70", "prior's counts left out"),
        (f"map Bias | {SEEN}", "7/10", "prior's counts left out"),
        (f"E[Bias | {SEEN}]", "2/3", "mode for mean"),
        (f"P(not Heads | {SEEN})", "1/3", "mode for mean"),
        (f"map Bias | {SEEN}", "9/14", "mean for mode"),
        (f"E[Bias | {SEEN}]", "1/2", "one trial for many or evidence ignored"),
    ],
)
def test_a_quiz_knows_the_slips(question, typed, slip):
    quiz = bayesnet(COIN).ask(f"quiz {question}").result
    assert quiz.check(typed).misconception == slip
    assert "Beta(9, 5)" in quiz.working_page().text()


@pytest.mark.parametrize("ending", [".json", ".bayes"])
def test_rates_are_saved_and_used(tmp_path, ending):
    model = bayesnet(SHOP.format(0.5, 2, 5, 1 / 3, 1) + "Side: up, down\nP(Side = down | Bias) = Bias")
    model.save(tmp_path / f"shop{ending}")
    again = bayesnet("use m\nP(Old) = 0.5", m=load(tmp_path / f"shop{ending}"))
    question = "P(Old | 2 times Side = up, K = 1)"
    assert float(again.ask(question)) == pytest.approx(float(model.ask(question)))


def test_the_counters_move_the_density():
    view = bayesnet(COIN).whatif("2 times Heads")
    for message in (
        {"action": "step", "counter": 0, "by": 1},
        {"action": "count", "counter": 1, "value": "4"},
    ):
        view._received(view, {"request": 1, **message}, [])
    assert view.evidence == {"3 times Heads": True, "4 times not Heads": True}
    assert view.frame["counts"] == ["3", "4"]
    assert "Beta(5, 6)" in view.frame["posterior"]
    view._received(view, {"request": 2, "action": "count", "counter": 1, "value": "-1"}, [])
    assert "whole number" in view.reply["problem"]
    view.close()


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("P(Other) = beta(0, 2)", "count of 0"),
        ("P(Heads | Bias = 1.5)", "cannot be 1.5"),
        ("P(Bias > 50)", "from 0 to 1"),
        ("P(Heads | do(Bias = 0.5))", "rate"),
        ("P(X | Bias) = 0.5", "in this way"),
        ("P(X | Bias) = normal(Bias, 1)", "in this way"),
        ("P(X | Bias, Heads) = Bias", "no other parent"),
        ("Twice = 2 * Bias", "rate"),
        ("P(Flat) = beta(1, 1); map Flat", "no single mode"),
        ("P(U) = beta(0.5, 0.5); map U", "no single mode"),
        ("K ~ binomial(3, Bias); P(Bias | 2 times K > 1)", "no Beta"),
        ("interval Heads", "not an unknown rate"),
        ("sensitivity P(Heads)", "unknown rate"),
        ("approximate P(Heads)", "unknown rate"),
        ("solve P(Heads) for P(Heads) = 0.2", "unknown rate"),
        ("sample 3 | Bias > 0.5", "within a range"),
        ('save "coin.bif"', "cannot hold"),
    ],
)
def test_nonsense_is_refused_at_its_line(line, says):
    with pytest.raises(BayesError) as caught:
        run_cell(COIN + line, "bayesnet", {})
    assert caught.value.line == 3
    assert says in str(caught.value)


@pytest.mark.parametrize("more", ["data example weather", "decision Bet\nU(Bet) = 1\nU(not Bet) = 0"])
def test_a_rate_is_refused_beside_data_and_decisions(more):
    with pytest.raises(BayesError, match="cannot stand beside") as caught:
        bayesnet(COIN + more)
    assert caught.value.line == 1
