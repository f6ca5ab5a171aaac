"""The chain and the unrolled network both agree with a network that was unrolled by hand."""

import os
import re

import numpy as np
import pytest
from over_time import RandomModel

import bayesmagic as bm
from bayesmagic.inference.chain import lanes, queries
from bayesmagic.questions import time

LAST = 9
SEEDS = range(int(os.environ.get("BAYESMAGIC_TRIALS", "4")))


def renamed(text):
    return re.sub(r"\[(\d+)\]", r"_\1", text)


def chances(answer):
    return answer.to_pandas()["probability"].to_numpy()


@pytest.fixture
def small_lanes(monkeypatch):
    """So that nine steps take several lanes, stretches and jumps."""
    monkeypatch.setattr(lanes, "_SHORTEST", 2)
    monkeypatch.setattr(lanes, "_LENGTHS_TRIED", 1)
    monkeypatch.setattr(queries, "_LONG_GAP", 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(seed, small_lanes, monkeypatch):
    random = RandomModel(seed, zeros=seed % 4 > 1)
    model, by_hand, rng = random.dynamic(), random.by_hand(LAST + 6), random.rng
    drawn = by_hand.sample(1, "do(A_3 = s1), B_5 = s1", seed=seed).iloc[0]
    seen = {
        name: ["?" if rng.random() < 0.3 else str(drawn[f"{name}_{t}"]) for t in range(1, LAST + 1)]
        for name in "YG"
    }
    fixed = [
        "do(A[3] = s1)",
        "likelihood(B[5]: s0 0.2, s1 3)",
        *([f"S = {drawn['S']}"] if seed % 3 == 0 else []),
    ]

    def runs(end):
        return ", ".join([*(f"{name}[1..{end}] = ({', '.join(run)})" for name, run in seen.items()), *fixed])

    def singly(end):
        found = [f"{name}[{t}] = {run[t - 1]}" for name, run in seen.items() for t in range(1, end + 1)]
        return renamed(", ".join([*(one for one in found if "?" not in one), *fixed]))

    for name in "AY":
        for end, so_far in (("t", lambda t: t), (LAST, lambda t: LAST)):
            expected = [by_hand.posterior(f"{name}_{t}", singly(so_far(t))) for t in range(1, LAST + 1)]
            found = model.ask(f"P({name}[t] | {runs(end)})").to_pandas()
            np.testing.assert_allclose(found, np.array(expected), atol=1e-9)

    for short in (0, 10_000):
        monkeypatch.setattr(time, "MOST_UNROLLED", short)
        for target in ("A[2]", "B[9]", "Y[4]", f"A[{LAST + 6}]", "S"):
            expected = by_hand.posterior(renamed(target), singly(LAST))
            np.testing.assert_allclose(chances(model.ask(f"P({target} | {runs(LAST)})")), expected, atol=1e-9)
        both = "A[2] = s1, B[12] = s1"
        expected = float(by_hand.ask(f"P({renamed(both)} | {singly(LAST)})"))
        assert float(model.ask(f"P({both} | {runs(LAST)})")) == pytest.approx(expected, abs=1e-9)

    for first, last in ((1, 8), (random.first, 8), (4, 6)):
        names = ", ".join(f"{name}_{t}" for name in "AB" for t in range(first, last + 1))
        best = by_hand.ask(f"map {names} | {singly(LAST)}").result
        ours = model.ask(f"map A[{first}..{last}], B[{first}..{last}] | {runs(LAST)}").result
        states = ", ".join(f"{renamed(name)} = {state}" for name, state in ours.states.items())
        assert float(by_hand.ask(f"P({states} | {singly(LAST)})")) == pytest.approx(
            best.probability, rel=1e-9
        )
        claimed = np.exp(ours.log_posterior) if hasattr(ours, "log_posterior") else ours.probability
        assert claimed == pytest.approx(best.probability, rel=1e-9)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_json_and_source_keep_the_model(seed, tmp_path):
    model = RandomModel(seed).dynamic()
    model.save(tmp_path / "a.json")
    question = "P(A[t] | Y[1..5] = (s1, s2, ?, s0, s1), G[2] = 3)"
    for copy in (bm.load(tmp_path / "a.json"), bm.bayesnet(model.source)):
        np.testing.assert_allclose(
            copy.ask(question).to_pandas(), model.ask(question).to_pandas(), atol=1e-12
        )
    for ending in ("bif", "xdsl", "net", "xml"):
        with pytest.raises(bm.FormatError, match="a model over time"):
            model.save(tmp_path / f"a.{ending}")


def test_a_run_is_drawn_as_the_unrolled_network_says():
    random = RandomModel(5)
    model, by_hand = random.dynamic(), random.by_hand(4)
    runs = [model.sample(4, seed=seed) for seed in range(300)]
    share = np.mean([run.A[3] == "s0" and run.Y[4] == "s1" for run in runs])
    assert share == pytest.approx(by_hand.probability("A_3 = s0, Y_4 = s1"), abs=0.06)
    assert all(run.S.nunique() == 1 for run in runs)


def test_a_quoted_subscript_is_only_a_name():
    model = bm.bayesnet('P("x[t]") = 0.2\nP(y[1] | "x[t]") = 0.9\nP(y[1] | not "x[t]") = 0.4')
    assert bm.bayesnet(model.source).probability("y[1]") == pytest.approx(0.5)


def test_the_rs_latch_agrees_with_its_gates(corpus):
    latch = bm.load(corpus / "networks/xdsl/rs_latch_dynamic.xdsl")
    lines = ["Q_0 = not S_0"]
    for t in range(10):
        lines += [f"P(R_{t}) = 0.5", f"P(S_{t}) = 0.5", f"N_{t} = not (R_{t} or Q_{t})"]
        lines += [f"Q_{t} = not (S_{t} or N_{t - 1})"] if t else []
    gates = bm.bayesnet("\n".join(lines))
    found = latch.ask("P(NOR1[t] | S[2], not R[4], NOR2[9])").to_pandas()["True"]
    expected = [gates.posterior(f"N_{t}", "S_2, not R_4, Q_9")["yes"] for t in range(1, 10)]
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert float(latch.ask("P(NOR1[9] | not R[0], S[3], R[1..9] = $off)", off=[False] * 9)) == 1


def test_a_genie_file_with_two_orders_and_an_initial_condition(tmp_path):
    states = '<state id="yes"/><state id="no"/>'
    (tmp_path / "a.xdsl").write_text(f"""<smile version="1.0" id="a"><nodes>
        <cpt id="I" dynamic="anchor">{states}<probabilities>0.3 0.7</probabilities></cpt>
        <cpt id="X" dynamic="plate">{states}<parents>I</parents>
        <probabilities>0.9 0.1 0.2 0.8</probabilities></cpt>
        </nodes><dynamic numslices="4">
        <cpt id="X" order="1"><parents>X</parents><probabilities>0.6 0.4 0.1 0.9</probabilities></cpt>
        <cpt id="X" order="2"><parents>X</parents><probabilities>1 0 0.7 0.3 0.4 0.6 0 1</probabilities></cpt>
        </dynamic></smile>""")
    model = bm.load(tmp_path / "a.xdsl")
    asked = ["P(X[0])", "P(X[1] | X[0])", "P(X[2] | X[1], not X[0])", "P(X[7] | not X[6], X[5])"]
    assert [float(model.ask(one)) for one in asked] == pytest.approx([0.41, 0.6, 0.7, 0.4])
