"""Questions whose cost must follow what is asked, and numbers past the range of a float."""

import io
import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesmagic as bm
from bayesmagic.inference import Engine


def crossed(values, **more):
    """Every combination of the columns' values once, which makes them independent."""
    return pd.DataFrame(itertools.product(*values.values()), columns=list(values)).assign(**more)


def test_independent_on_a_joint_looks_only_at_the_rows_that_occur(monkeypatch):
    rows = crossed({"A": range(30), "B": range(30)})
    rows = pd.concat([rows.assign(A=rows.A + 30 * g, B=rows.B + 30 * g, G=g) for g in range(10)])
    joint = bm.bayesnet("data rows", rows=rows)
    monkeypatch.setattr(bm.settings, "memory_limit", 1 << 20)  # the whole table has 900,000 entries
    assert joint.ask("independent A, B | G")
    assert joint.ask("independent A, B | G = 3")
    assert joint.ask("independent A, B | G, A < 10 or A > 200")
    assert not joint.ask("independent A, B | G, A < 10 or B < 10")
    apart = joint.ask("independent A, B")
    assert not apart
    assert "0.0001111 1.111e-5" in " ".join(repr(apart).split())  # 1/9000 and 1/300²
    with pytest.raises(bm.ImpossibleEvidence):
        joint.ask("independent A, B | G = 0, G = 1")


def test_one_missing_row_breaks_independence():
    rows = crossed({"A": range(70), "B": range(70)})
    assert bm.bayesnet("data rows", rows=rows).ask("independent A, B")
    assert not bm.bayesnet("data rows", rows=rows[1:]).ask("independent A, B")


def test_the_view_of_a_large_network_works_out_only_what_it_draws(monkeypatch):
    links = "".join(f"P(X{i + 1} | X{i}) = 0.9\nP(X{i + 1} | not X{i}) = 0.2\n" for i in range(300))
    chain = bm.bayesnet(f"P(X0) = 0.5\n{links}")
    monkeypatch.setattr(Engine, "marginals", None)
    assert "X1 yes 0.5500" in " ".join(repr(chain).split())
    shown = " ".join(repr(chain.ask("show graph | X0")).split())
    assert "P(evidence) = 0.5000" in shown and "X2 yes 0.8300" in shown and "0.5850" in shown
    with pytest.raises(bm.ImpossibleEvidence):
        chain.ask("whatif X7, not X7")


def test_a_number_too_small_for_a_float_is_not_shown_as_zero():
    names = [f"X{i}" for i in range(200)]
    coins = bm.bayesnet("\n".join(f"P({name}) = 0.01" for name in names))
    assert "= 1.000e-400\n" in repr(coins.ask(f"P({' and '.join(names)})"))
    assert repr(coins.ask("P(X0 and not X0)")).endswith("= 0")
    far = bm.bayesnet("P(A) = 0.5\nP(T | A):\n  *: normal(0, 1)").ask("P(T = 50)")
    assert f"e{math.floor(stats.norm.logpdf(50) / math.log(10))}" in repr(far)


def test_a_density_too_large_for_a_float_is_refused():
    names = [f"T{i}" for i in range(40)]
    model = bm.bayesnet("P(A) = 0.5\n" + "".join(f"P({n} | A):\n  *: normal(0, 1e-10)\n" for n in names))
    with pytest.raises(bm.QuestionError, match="1e384"):
        model.probability(dict.fromkeys(names, 0))
    with pytest.raises(bm.QuestionError, match="1e384"):
        model.ask(f"P({', '.join(f'{name} = 0' for name in names)})")


def test_a_gaussian_feature_of_many_classes_is_ranked_in_little_memory(monkeypatch):
    means = np.linspace(0, 3, 100)
    rows = "".join(f"  {c}: normal({mean}, 1)\n" for c, mean in enumerate(means))
    model = bm.bayesnet(f"C: 0..99\nP(C) = uniform\nP(T | C):\n{rows}")
    monkeypatch.setattr(bm.settings, "memory_limit", 8 << 20)
    x = np.linspace(-10, 13, 4001)
    mixed = stats.norm.pdf(x, means[:, None]).mean(axis=0)
    nats = -(mixed * np.log(mixed)).sum() * (x[1] - x[0]) - stats.norm.entropy()
    assert model.ask("informative C").to_pandas()["bits"]["T"] == pytest.approx(nats / math.log(2))


def test_approximate_leaves_out_an_impossible_row():
    asia = bm.example("asia")
    answer = asia.ask("approximate P(lung | either = *, tub = *)")
    assert "too rare to sample: (either = no, tub = yes)" in repr(answer)
    exact = asia.ask("P(lung | either = *, tub = *)").to_pandas().stack()
    assert answer.to_pandas()["probability"].to_dict() == pytest.approx(exact.to_dict(), abs=0.03)


def test_a_variable_set_by_do_cannot_also_have_a_row_for_each_state():
    with pytest.raises(bm.QuestionError, match="one state"):
        bm.example("asia").ask("P(lung | do(smoke = *), do(smoke))")


@pytest.mark.parametrize("path", [3, None, io.StringIO(), [Path("a.bif")]])
def test_what_is_not_a_path_is_a_mistake(path):
    for call in (bm.load, bm.example("asia").save):
        with pytest.raises(bm.FormatError, match="path"):
            call(path)


def test_python_takes_numbers_as_names_and_rounds_an_answer():
    rows = pd.DataFrame([["a", "x"], ["b", "y"]] * 3)
    assert list(bm.naivebayes("data rows", rows=rows).predict(rows[:2], 0)) == ["a", "b"]
    assert round(bm.example("asia").ask("P(tub)"), 2) == 0.01
    with pytest.raises(bm.QuestionError, match="one variable"):
        bm.example("asia").posterior(["lung", "tub"])
