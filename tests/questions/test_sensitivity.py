"""`sensitivity`, against finite differences of enumeration."""

import oracle
import pytest
from chance import random_event
from worked import TEST, asking, draws_cleanly, enumerated, moved, random_entry, shown, trials

import bayesmagic as bm
from bayesmagic.questions.sensitivity import sensitivity


def test_sensitivity_says_what_changes():
    answer = bm.bayesnet(TEST).ask("sensitivity P(Cancer | Positive)")
    assert "P(Positive | not Cancer) 0.02 to 0.04 0.2832 to 0.1650" in shown(answer)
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
        if found.swings:
            assert abs(found.swings[0].slope) == pytest.approx(
                max(abs(s).max() for (s,) in found.slopes.values())
            )
        assert draws_cleanly(found)
    assert zeros
