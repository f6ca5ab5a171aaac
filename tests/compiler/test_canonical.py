"""Noisy-OR and gates with too many inputs for a full table, against their closed forms."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

PRIOR = 0.999  # of each input being as it usually is
KINDS = ["noisyor", "or", "and"]


def inputs(count):
    return [f"C{i}" for i in range(count)]


def definition(kind, count):
    names = inputs(count)
    if kind == "noisyor":
        return f"P(E | {', '.join(names)}) = noisyor {', '.join(f'{name} 0.5' for name in names)}, leak 0.01"
    return f"E = {f' {kind} '.join(names)}"


def priors(kind, count):
    return "".join(f"P({name}) = {PRIOR if kind == 'and' else 1 - PRIOR:.3f}\n" for name in inputs(count))


def closed_form(kind, chances):
    """P(E), from the chance of each independent input."""
    chances = np.asarray(chances)
    if kind == "noisyor":
        return 1 - 0.99 * np.prod(1 - 0.5 * chances)
    return np.prod(chances) if kind == "and" else 1 - np.prod(1 - chances)


def usual(kind, count):
    return [PRIOR if kind == "and" else 1 - PRIOR] * count


@pytest.mark.parametrize("kind", KINDS)
def test_thousands_of_inputs_come_back_from_their_source(kind):
    model = bm.bayesnet(priors(kind, 3000) + definition(kind, 3000))
    assert definition(kind, 3000) in model.source.splitlines()
    assert model.probability("E") == pytest.approx(closed_form(kind, usual(kind, 3000)))


@pytest.mark.parametrize("kind", KINDS)
def test_under_use(kind):
    added = bm.bayesnet(f"use base\n{definition(kind, 300)}", base=bm.bayesnet(priors(kind, 300)))
    changed = bm.bayesnet("use added\nP(C0) = 0.5", added=added)
    assert added.probability("E") == pytest.approx(closed_form(kind, usual(kind, 300)))
    assert changed.probability("E") == pytest.approx(closed_form(kind, [0.5, *usual(kind, 299)]))


def simulated_rows(kind):
    unusual = np.random.default_rng(0).random((50, 300)) < 0.002
    return pd.DataFrame(~unusual if kind == "and" else unusual, columns=inputs(300))


@pytest.mark.parametrize("kind", KINDS)
def test_beside_data(kind):
    rows = simulated_rows(kind)
    cell = f"data rows\n{', '.join(inputs(300))} -> E\n{definition(kind, 300)}"
    model = bm.bayesnet(cell, rows=rows)
    assert model.probability("E") == pytest.approx(closed_form(kind, (rows.sum() + 1) / 52), rel=1e-6, abs=0)
    updated = bm.bayesnet("use model\nupdate rows\nsmooth none", model=model, rows=rows)
    assert updated.probability("E") == pytest.approx(closed_form(kind, rows.mean()))


@pytest.mark.parametrize("kind", ["or", "and"])
def test_on_top_of_a_joint(kind):
    rows = simulated_rows(kind)
    holds = rows.all(axis=1) if kind == "and" else rows.any(axis=1)
    model = bm.bayesnet(f"data rows\n{definition(kind, 300)}", rows=rows)
    assert model.edges == ()
    assert 0 < model.probability("E") == pytest.approx(holds.mean())


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("noisyor", ["1/4", "101/200", "101/200", "1/100"]), ("or", ["1/4", "1", "1", "0"])],
)
def test_rewriting_one_row_of_a_small_one_keeps_the_others_exactly(kind, expected):
    base = bm.bayesnet(priors(kind, 2) + definition(kind, 2))
    model = bm.bayesnet("use base\nP(E | C0, C1) = 1/4", base=base)
    table = model.core.table(model.core.index("E"))
    assert [table.fraction((a, b, 0)) for a in (0, 1) for b in (0, 1)] == [Fraction(one) for one in expected]


def test_rewriting_one_row_of_a_large_one_is_refused():
    base = bm.bayesnet(priors("or", 300) + definition("or", 300))
    with pytest.raises(bm.LimitError, match="with 300 parents") as caught:
        bm.bayesnet(f"use base\nP(E | {', '.join(inputs(300))}) = 0.5", base=base)
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("name", "event", "expected"),
    [
        ("D", "Die > 7", 0),
        ("D", "not (B in (yes, no))", 0),
        ("D", "Die = 1 or not (B or Die > 7)", 1 / 6 + 5 / 6 * 0.8),
        ("class", "B", 0.2),
        ("data", "B", 0.2),
    ],
)
def test_a_gate_that_is_never_true_or_is_named_as_a_keyword_comes_back_from_its_source(name, event, expected):
    model = bm.bayesnet(f'Die: 1..6\nP(Die) = uniform\nP(B) = 0.2\n"{name}" = {event}')
    assert bm.bayesnet(model.source).posterior(name)["yes"] == pytest.approx(expected)
