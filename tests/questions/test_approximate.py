"""`approximate`: its seed, its batches, and the honesty of its standard errors."""

from contextlib import nullcontext

import numpy as np
import oracle
import pytest
from chance import random_event
from worked import TEST, trials

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.common.progress import listening
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.questions.approximate import estimate


def test_approximate_is_seeded_and_says_how_sure_it_is():
    model, question = bm.bayesnet(TEST), "approximate 50000 P(Cancer | Positive)"
    answer = model.ask(question)
    row = answer.to_pandas().loc["yes"]
    assert abs(float(answer) - 49 / 235) < 4 * row["standard error"] < 0.05
    assert row["effective samples"] == pytest.approx(
        50000 * 0.0376**2 / (0.008 * 0.98**2 + 0.992 * 0.03**2), 0.1
    )
    assert repr(answer) == repr(model.ask(question))
    assert float(answer) != float(bm.bayesnet(TEST + "seed 1").ask(question))
    assert model.ask("approximate P(Positive | Cancer = *)").to_pandas().shape == (4, 3)


def test_approximate_works_in_batches_and_reports_progress(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 8 << 20)
    done, model = [], bm.bayesnet(TEST)
    with listening(lambda label, total: nullcontext(done.append)):
        assert float(model.ask("approximate 2000000 P(Positive)")) == pytest.approx(0.0376, abs=0.001)
    assert sum(done) == 2_000_000 > max(done)


def test_standard_errors_are_as_large_as_the_real_errors():
    scores = []
    for rng, model, evidence, worlds in trials(7, 200, size=4, joints=True):
        event = random_event(rng, model, 1)
        try:
            found = estimate(Engine(model), (), event, evidence, 4000, rng)
        except QuestionError as error:
            assert "weight" in str(error)
            continue
        miss = found.values[1] - oracle.total_where(worlds, event)
        assert abs(miss) < 5 * found.errors[1] + 6 / found.effective
        if found.errors[1] > 1e-3:
            scores.append(miss / found.errors[1])
    assert len(scores) > 60
    assert 0.8 < np.std(scores) < 1.25
