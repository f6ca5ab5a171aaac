"""`sensitivity`, against finite differences of enumeration."""

from itertools import pairwise

import oracle
import pytest
from chance import random_event
from worked import TEST, asking, draws_cleanly, enumerated, moved, random_entry, shown, trials

import bayesmagic as bm
from bayesmagic.questions.sensitivity import sensitivity


def test_sensitivity_says_what_changes():
    answer = bm.bayesnet(TEST).ask("sensitivity P(Cancer | Positive)")
    assert "P(Positive | not Cancer) 0.027 to 0.033 0.2264 to 0.1932" in shown(answer)
    assert answer.to_pandas()["slope"].iloc[0] == pytest.approx(0.98 * 0.03 / 0.0376**2)


def test_slopes_agree_with_finite_differences():
    zeros = 0
    for rng, network, evidence, worlds in trials(3, 60, size=4):
        event = random_event(rng, network, 1)
        found, now = sensitivity(network, asking(network, event, evidence)), oracle.total_where(worlds, event)
        for v, index in (random_entry(rng, network) for _ in range(4)):
            value = network.cpds[v].values[index]
            step = 1e-6 if value < 0.5 else -1e-6
            near, far = (
                enumerated(moved(network, v, index, value + k * step), event, evidence) for k in (1, 2)
            )
            assert found.slopes[v][0][index] == pytest.approx(
                (4 * near - far - 3 * now) / (2 * step), 1e-4, 1e-7
            )
            zeros += value == 0 and found.slopes[v][0][index] != 0
        for swing in found.swings[:2]:
            for value, answer in zip(swing.values, swing.answers, strict=True):
                true = enumerated(
                    moved(network, swing.parameter.variable, swing.parameter.index, value), event, evidence
                )
                assert true is None or answer == pytest.approx(true, abs=1e-9)
        widths = [abs(swing.slope) * (swing.values[1] - swing.values[0]) for swing in found.swings]
        assert all(wider >= narrower * (1 - 1e-6) for wider, narrower in pairwise(widths))
        assert draws_cleanly(found)
    assert zeros


def test_a_rare_rate_moves_in_proportion_and_a_definition_not_at_all():
    gate = "P(A) = 1e-4\nP(B) = 0.5\nTop = A and B"
    for cell in (gate, gate.replace("Top = A and B", "P(Top | A, B):\n  yes, yes: 1\n  *, *: 0")):
        answer = bm.bayesnet(cell).ask("sensitivity P(Top)")
        assert [swing.parameter.text for swing in answer.result.swings] == ["P(A)", "P(B)"]
        assert "P(A) 9e-5 to 0.00011 4.500e-5 to 5.500e-5" in shown(answer)
    assert "not moved" in shown(answer)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [1e-9, 1e-60, 1e-140])
def test_tiny_entries_keep_their_digits(rate):
    model = bm.bayesnet("P(D) = $rate\nP(not T | D) = $rate\nP(T | not D) = $rate", rate=rate)
    swings = {swing.parameter.text: swing for swing in model.ask("sensitivity P(D | T)").result.swings}
    assert swings["P(D)"].answers == pytest.approx((0.9 / 1.9, 1.1 / 2.1))
    (swing,) = model.ask("sensitivity P(not T | D)").result.swings
    assert swing.answers == pytest.approx((0.9 * rate, 1.1 * rate), rel=1e-9, abs=0)
