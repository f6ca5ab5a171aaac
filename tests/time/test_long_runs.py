"""Long runs against hmmlearn, and far steps against closed forms."""

import numpy as np
import pandas as pd
import pytest
from over_time import hmm_text, peer_for

import bayesmagic as bm

STEPS = 3000
TRANSITIONS = {
    "mixing": lambda rng, size: rng.dirichlet(np.ones(size), size),
    "one way": lambda rng, size: (
        np.eye(size) * 0.999 + np.eye(size)[np.minimum(np.arange(size) + 1, size - 1)] / 1000
    ),
    "frozen": lambda rng, size: np.eye(size),
}


@pytest.mark.parametrize(
    ("kind", "size", "gaussian"),
    [
        ("mixing", 4, False),
        ("mixing", 20, True),
        ("one way", 3, True),
        ("frozen", 3, False),
        ("frozen", 17, True),
    ],
)
def test_against_hmmlearn(kind, size, gaussian):
    rng = np.random.default_rng(size)
    emission = np.arange(size) * 1.5 if gaussian else rng.dirichlet(np.ones(5), size)
    numbers = rng.dirichlet(np.ones(size)), TRANSITIONS[kind](rng, size), emission
    model, peer = bm.bayesnet(hmm_text(*numbers)), peer_for(pytest.importorskip("hmmlearn.hmm"), *numbers)
    rows = model.sample(STEPS)[["Y"]].astype(float if gaussian else int)
    log_likelihood, smoothed = peer.score_samples(rows.to_numpy())
    assert model.log_likelihood(rows) == pytest.approx(log_likelihood, rel=1e-11)
    np.testing.assert_allclose(model.predict_proba(rows), smoothed, atol=1e-9)
    given = f"Y[1..{STEPS}]"
    np.testing.assert_allclose(model.posterior("X[1234]", {given: rows.Y}), smoothed[1233], atol=1e-9)
    best, _ = peer.decode(rows.to_numpy())
    path = model.ask(f"map X[1..{STEPS}] | {given} = $seen", seen=rows.Y)
    assert path.result.log_posterior == pytest.approx(best - log_likelihood, abs=1e-7)
    assert model.log_likelihood(rows.assign(X=path.to_pandas().X)) == pytest.approx(best, rel=1e-11)


def test_many_sequences_whose_rows_are_mixed_up():
    rng = np.random.default_rng(0)
    numbers = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3), rng.dirichlet(np.ones(4), 3)
    peer = peer_for(pytest.importorskip("hmmlearn.hmm"), *numbers)
    rows = pd.DataFrame({"who": rng.integers(90, size=900), "Y": rng.integers(4, size=900)})
    together = rows.sort_values("who", kind="stable")
    total, smoothed = peer.score_samples(together[["Y"]].to_numpy(), together.groupby("who").size().tolist())
    model = bm.bayesnet(hmm_text(*numbers) + "\nsequence who")
    np.testing.assert_allclose(model.predict_proba(rows).loc[together.index], smoothed, atol=1e-9)
    assert model.log_likelihood(rows) == pytest.approx(total)
    assert list(model.predict(rows).loc[together.index]) == [f"s{k}" for k in smoothed.argmax(axis=1)]


def test_a_state_that_has_underflowed_comes_back():
    coin = bm.bayesnet("P(Fake) = 0.3\nP(Heads[t] | Fake) = 0.9\nP(Heads[t] | not Fake) = 0.1")
    seen = ["yes"] * 1000 + ["no"] * 1000
    assert coin.posterior("Fake", {"Heads[1..2000]": seen})["yes"] == pytest.approx(0.3, abs=1e-9)


def chain(stay, come_back, first=1):
    return bm.bayesnet(f"P(A[1]) = {first}\nP(A[t] | A[t-1]) = {stay}\nP(A[t] | not A[t-1]) = {come_back}")


def test_far_steps():
    slow = chain("999999999999/1000000000000", "1e-12")
    assert float(slow.ask("P(A[1000000000001])")) == pytest.approx((1 + np.exp(-2)) / 2, abs=1e-9)
    assert float(chain(0.5, 0).ask("P(A[500000] | A[1000000])")) == 1
    assert float(chain(0, 1).ask("P(A[1000000])")) == 0


def test_the_long_run_says_when_there_is_none_or_it_depends_on_the_start():
    assert float(chain(0.9, 0.3).ask("P(A[∞] | not A[5])")) == pytest.approx(0.75)
    assert float(chain("0.99999999999999999999", "3e-20").ask("P(A[inf])")) == pytest.approx(0.75)
    assert "start" not in repr(chain(0.9, 0.3).ask("P(A[∞])"))
    stuck = chain(1, 0, first=0.2).ask("P(A[∞])")
    assert float(stuck) == pytest.approx(0.2) and "depends on the start" in repr(stuck)
    cycle = chain(0, 1).ask("P(A[∞])")
    assert "no long run" in repr(cycle)
    with pytest.raises(bm.QuestionError):
        float(cycle)


def test_impossible_findings_in_a_long_run():
    rows = pd.DataFrame({"A": ["yes"] * 700 + ["no", "yes"]})
    assert chain(0.5, 0).log_likelihood(rows) == -np.inf
    for question in (
        "P(A[t] | A[1..702] = $seen)",
        "P(A[900] | A[1..702] = $seen)",
        "map A[1..702] | A[1..702] = $seen",
    ):
        with pytest.raises(bm.ImpossibleEvidence):
            chain(0.5, 0).ask(question, seen=rows.A)


def test_a_step_past_the_memory_limit_is_refused_and_a_short_question_is_not():
    lines = (
        f"P(V{i}[1]) = 0.5\nP(V{i}[t] | V{i}[t-1]) = 0.9\nP(V{i}[t] | not V{i}[t-1]) = 0.2" for i in range(30)
    )
    wide = bm.bayesnet("\n".join(lines))
    with pytest.raises(bm.LimitError, match="one step of this model"):
        wide.ask("P(V0[1000000])")
    assert list(wide.ask("P(V0[t] | V0[1..t] = (yes, ?))").to_pandas()["yes"]) == pytest.approx([1, 0.9])


def test_a_range_means_the_same_in_a_short_run_and_in_a_long_one():
    model = chain(0.7, 0.2, first=0.4)  # 0.4 at every step
    for first in (1, 1000):
        later = f"A[{first + 1}..{first + 2}]"
        with pytest.raises(bm.QuestionError, match="none of these steps"):
            model.ask(f"P(A[{first}] | not {later})")
        assert float(model.ask(f"P({later} in (no))")) == pytest.approx(0.6 * 0.8)
        weighed = model.ask(f"P(A[{first}] | likelihood({later}: yes 1, no 0))")
        assert float(weighed) == pytest.approx(0.7)
        assert float(model.ask(f"P(at least 2 of {later})")) == pytest.approx(0.4 * 0.7)


@pytest.mark.parametrize(
    ("rows", "within"), [(("poisson(6)", "poisson(1)"), 3), (("normal(6, 2)", "normal(1, 2)"), 4)]
)
def test_the_moments_of_a_far_reading(rows, within):
    lines = "P(A[1]) = 1; P(A[t] | A[t-1]) = 0.7; P(A[t] | not A[t-1]) = 0.2"
    model = bm.bayesnet(f"{lines}; P(N[t] | A[t]) = {rows[0]}; P(N[t] | not A[t]) = {rows[1]}")
    for step in ("1000000", "∞"):
        assert float(model.ask(f"E[N[{step}] | N[1] = 2]")) == pytest.approx(3)
        assert float(model.ask(f"Var(N[{step}])")) == pytest.approx(within + 0.4 * 0.6 * 25)
    assert float(model.ask("E[N[1000000] | A[999999]]")) == pytest.approx(4.5)
    assert float(model.ask("E[N[1000000] | N[1000000] = 2]")) == 2
    assert ("density" in repr(model.ask("P(N[1000000] = 2)"))) == rows[0].startswith("normal")


def test_an_expected_path_of_the_wrong_length():
    with pytest.raises(bm.QuestionError, match="has 3 states, and this gives 2"):
        chain(0.7, 0.2).ask("expect map A[1..3] is (yes, yes)")
