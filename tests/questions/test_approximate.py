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
from bayesmagic.inference import Engine, importance
from bayesmagic.questions.approximate.estimation import estimate


def test_approximate_is_seeded_and_says_how_sure_it_is():
    model, question = bm.bayesnet(TEST), "approximate 50000 P(Cancer | Positive)"
    answer = model.ask(question)
    row = answer.to_pandas().loc["yes"]
    assert abs(float(answer) - 49 / 235) < 4 * row["standard error"] < 0.05
    assert row["effective samples"] == pytest.approx(
        50000 * 0.0376**2 / (0.008 * 0.98**2 + 0.992 * 0.03**2), 0.1
    )
    assert "by likelihood weighting" in repr(answer)
    assert repr(answer) == repr(model.ask(question))
    assert float(answer) != float(bm.bayesnet(TEST + "seed 1").ask(question))
    assert model.ask("approximate P(Positive | Cancer = *)").to_pandas().shape == (4, 3)


def test_approximate_works_in_batches_and_reports_progress(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 8 << 20)
    done, model = [], bm.bayesnet(TEST)
    with listening(lambda label, total: nullcontext(done.append)):
        assert float(model.ask("approximate 2000000 P(Positive)")) == pytest.approx(0.0376, abs=0.001)
    assert sum(done) == 2_000_000 > max(done)


@pytest.fixture(params=["whole", "bounded"])
def look_ahead(request, monkeypatch):
    """As in a small network, or as in one so tangled that the evidence is passed up only roughly."""
    if request.param == "bounded":
        monkeypatch.setattr(importance, "_MOST_EXACT", 0)
        monkeypatch.setattr(importance, "_MOST_BOUNDED", 16)
    return request.param


def test_standard_errors_are_as_large_as_the_real_errors(look_ahead):
    scores = []
    for rng, model, evidence, worlds in trials(7, 200, size=4, joints=True):
        event = random_event(rng, model, 1)
        try:
            found = estimate(Engine(model), (), event, evidence, 4000, rng)
        except QuestionError:  # a rough look-ahead cannot always tell impossible from rare
            assert look_ahead == "bounded" and oracle.total_where(worlds, event) in (0, pytest.approx(1))
            continue
        miss = found.values[1] - oracle.total_where(worlds, event)
        assert abs(miss) < 5 * found.errors[1] + 1e-12
        if found.errors[1] > 1e-3:
            scores.append(miss / found.errors[1])
    assert len(scores) > 60
    assert 0.8 < np.std(scores) < 1.25


def positive_tests(cause, count):
    names = [f"{cause}Test{i}" for i in range(count)]
    return "".join(f"P({name} | {cause}) = 0.99\nP({name} | not {cause}) = 0.005\n" for name in names), names


def rare_cases(p):
    """(cell, question, its answer in closed form), where each cause has the prior p."""
    ratio = 0.99 / 0.005
    causes = f"P(A) = {p}\nP(B) = {p}\nP(C) = {p}\n"

    def updated(prior, count):
        return prior * ratio**count / (prior * ratio**count + 1 - prior)

    for count in (1, 3, 5):
        tests, names = positive_tests("A", count)
        yield causes + tests, f"P(A | {', '.join(names)})", updated(p, count)
    tests, names = positive_tests("Both", 7)
    yield f"{causes}Both = A and B\n{tests}", f"P(Both | {', '.join(names)})", updated(p * p, 7)
    tests, names = positive_tests("Any", 3)
    either = p * (3 - 3 * p + p * p)
    cell = f"{causes}Any = A or B or C\n{tests}"
    yield cell, f"P(A | {', '.join(names)})", updated(either, 3) * p / either
    # The question itself is common, and hangs on the rare cause.
    tests, names = positive_tests("A", 3)
    cell = f"{causes}{tests}P(Y | A) = 0.9\nP(Y | not A) = 0.2"
    yield cell, f"P(Y | {', '.join(names)})", 0.2 + 0.7 * updated(p, 3)
    yield causes, "P(A)", p
    yield causes, "P(A and B or C and not A)", p
    yield causes, "P(A | A or B)", 1 / (2 - p)


def test_intervals_hold_the_truth_however_rare_the_causes(look_ahead):
    scores = []
    for power in range(1, 10):
        for case, (cell, question, true) in enumerate(rare_cases(10.0**-power)):
            answer = bm.bayesnet(f"{cell}\nseed {power * 100 + case}").ask(f"approximate 4000 {question}")
            error = answer.to_pandas()["standard error"].iloc[0]
            assert 0 < error < true
            scores.append(abs(float(answer) - true) / error)
    assert np.mean(np.less(scores, 2)) > 0.88
    assert max(scores) < 4


def test_a_rare_cause_is_found_past_the_memory_limit(monkeypatch):
    """Every two of the roots share a child, so an exact answer needs a table over them all."""
    pairs = [(a, b) for a in range(22) for b in range(a)]
    tests, names = positive_tests("D", 3)
    lines = [f"P(R{a}) = 0.5" for a in range(22)]
    lines += [f"P(C{a}_{b} | R{a}, R{b}):\n  yes, yes: 0.51\n  *, *: 0.5" for a, b in pairs]
    model = bm.bayesnet("\n".join([*lines, "P(D | R0) = 1e-6\nP(D | not R0) = 1e-6", tests]))
    question = f"P(D | {', '.join([*names, *(f'C{a}_{b}' for a, b in pairs)])})"
    monkeypatch.setattr(settings, "memory_limit", 8 << 20)
    with pytest.raises(bm.LimitError):
        model.ask(question)
    answer = model.ask(f"approximate 10000 {question}")
    assert float(answer) == pytest.approx(0.8859, abs=0.015)
    assert "by importance sampling" in repr(answer)


def test_what_no_sample_reaches_is_refused(monkeypatch):
    """No three yes/no variables can all differ, which tables of two entries cannot see."""
    monkeypatch.setattr(importance, "_MOST_EXACT", 0)
    monkeypatch.setattr(importance, "_MOST_BOUNDED", 2)
    pairs = [(a, b) for a in range(12) for b in range(a)]
    lines = [f"P(R{a}) = 0.5" for a in range(12)]
    lines += [f"P(C{a}_{b} | R{a}, R{b}):\n  yes, no: 1\n  no, yes: 1\n  *, *: 0" for a, b in pairs]
    with pytest.raises(QuestionError, match="carries any weight"):
        bm.bayesnet("\n".join(lines)).ask(
            f"approximate 100 P(R0 | {', '.join(f'C{a}_{b}' for a, b in pairs)})"
        )


def test_a_certain_answer_and_a_rare_row_of_a_joint():
    certain = bm.bayesnet("P(A) = 0.3\nB = not A").ask("approximate P(B | A)").to_pandas()
    assert certain[["probability", "standard error"]].to_numpy().tolist() == [[0, 0], [1, 0]]
    joint = bm.bayesnet("P(A, B):\n  yes, yes: 1e-9\n  yes, no: 0.499999999\n  no, yes: 0.5\n  no, no: 0")
    assert float(joint.ask("approximate P(A and B)")) == pytest.approx(1e-9, rel=0.03)
