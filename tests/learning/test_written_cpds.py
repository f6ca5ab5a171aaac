"""A written CPD of any kind stays as it is beside data, even one whose full table could not be held."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

CAUSES = [f"C{i}" for i in range(300)]
WRITTEN = {
    "noisy-OR": f"P(Y | {', '.join(CAUSES)}) = noisyor {', '.join(f'{c} 0.5' for c in CAUSES)}, leak 0.1",
    "gate": f"Y = {' or '.join(CAUSES)}",
}
# P(Y = no | k causes are present)
FAILS = {"noisy-OR": lambda k: 0.9 * 0.5**k, "gate": lambda k: 0.0**k}
kinds = pytest.mark.parametrize("kind", WRITTEN)


def simulated(kind, rows=200, seed=0):
    """Rare causes of Y, and its effect Z. W follows Z."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((rows, len(CAUSES))) < 0.003, columns=CAUSES)
    frame["Y"] = rng.random(rows) >= FAILS[kind](frame.sum(axis=1))
    frame["Z"] = frame.Y ^ (rng.random(rows) < 0.1)
    frame["W"] = frame.Z ^ (rng.random(rows) < 0.1)
    return frame


def assert_as_written(model, kind):
    assert model.parents("Y") == tuple(CAUSES)
    for present in (0, 1, 3):
        causes = ", ".join(f"do({name} = {i < present})" for i, name in enumerate(CAUSES))
        assert model.posterior("Y", causes)["no"] == pytest.approx(FAILS[kind](present))


def chance(model, name, evidence=None):
    return np.asarray(model.posterior(name, evidence))[0]


@kinds
def test_counting_and_update(kind):
    frame = simulated(kind)
    model = bm.bayesnet(f"data df\n{WRITTEN[kind]}\nY -> Z\nsmooth none", df=frame[:120])
    for learned, rows in ((model, frame[:120]), (model.update(frame[120:]), frame)):
        assert_as_written(learned, kind)
        assert chance(learned, "Z", "Y") == pytest.approx(rows.Z[rows.Y].mean())
        assert [chance(learned, c) for c in CAUSES[:20]] == pytest.approx(rows[CAUSES[:20]].mean().tolist())


@kinds
def test_learning_afresh_keeps_what_no_table_could_replace(kind):
    frame = simulated(kind)
    priors = "\n".join(f"P({cause}) = 0.5" for cause in CAUSES)
    written = bm.bayesnet(f"{priors}\n{WRITTEN[kind]}")
    for learned in (written.fit(frame), bm.bayesnet("use m\ndata df", m=written, df=frame).fit(frame)):
        assert_as_written(learned, kind)
        assert chance(learned, "C0") == pytest.approx((frame.C0.sum() + 1) / (len(frame) + 2))
    with pytest.raises(bm.ModelError, match="Y stays as written, and Z is not in it") as caught:
        bm.bayesnet("use m\ndata df\nZ -> Y", m=written, df=frame)
    assert caught.value.line == 3


@kinds
@pytest.mark.parametrize("method", ["em", "gradient"])
def test_em_reaches_the_fixed_point_that_bayes_rule_gives(kind, method):
    frame = simulated(kind)
    frame["C0"] = np.arange(len(frame)) % 5 == 0
    frame["Y"] |= frame.C0 & ((kind == "gate") | (np.arange(len(frame)) % 2 == 0))
    missing = np.arange(len(frame)) % 3 == 0
    gaps = frame.assign(C0=frame.C0.astype(object).mask(missing))
    cell = f"data df\n{WRITTEN[kind]}\nY -> Z\nsmooth none\nlearn tables by {method}"
    for model in (bm.bayesnet(cell, df=gaps), bm.bayesnet(cell, df=gaps[~missing]).update(gaps[missing])):
        assert_as_written(model, kind)
        p, others = chance(model, "C0"), frame[CAUSES[1:]].sum(axis=1)
        present, absent = (np.abs(frame.Y - FAILS[kind](others + k)) for k in (1, 0))  # P(the row's Y | C0)
        posterior = p * present / (p * present + (1 - p) * absent)
        assert p == pytest.approx(np.where(missing, posterior, frame.C0).mean(), abs=1e-3)


@kinds
@pytest.mark.parametrize("search", ["learn structure", "learn structure by bdeu", "learn tree"])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_search_finds_the_other_arcs(kind, search, gaps):
    frame = simulated(kind)
    # Written priors keep arcs of mere chance from joining the causes.
    priors = "\n".join(f"P({cause}) = 0.003" for cause in CAUSES)
    if gaps:
        frame["W"] = frame.W.astype(object).mask(frame.index % 10 == 0)
    model = bm.bayesnet(f"data df\n{WRITTEN[kind]}\n{priors}\n{search}", df=frame)
    assert_as_written(model, kind)
    assert "Y" in model.parents("Z")
    assert "Z" in model.parents("W")
    assert -10_000 < model.core.learned.history.structure.score < 0


@kinds
@pytest.mark.filterwarnings("ignore:summed out")
def test_predictions_and_likelihoods_have_their_closed_forms(kind):
    frame, new = simulated(kind), simulated(kind, 30, seed=1)
    model = bm.bayesnet(f"data df\n{WRITTEN[kind]}\nY -> Z", df=frame)
    fails = FAILS[kind](new[CAUSES].sum(axis=1))
    assert model.predict_proba(new[CAUSES], "Y").iloc[:, 1].to_numpy() == pytest.approx(fails.to_numpy())

    p = (frame[CAUSES].sum() + 1) / (len(frame) + 2)
    of_causes = np.log(np.abs(~new[CAUSES] - p)).to_numpy().sum()
    expected = of_causes + np.log(np.abs(new.Y - fails)).sum()
    assert model.log_likelihood(new[[*CAUSES, "Y"]]) == pytest.approx(expected)

    # With every other cause summed out: P(no | C0) = P(no | C0 alone) ∏ (1 − pᵢ P(yes | Cᵢ alone)).
    spared = FAILS[kind](1) / FAILS[kind](0)
    rest = (1 - p[1:] * (1 - spared)).prod()
    alone = model.predict_proba(pd.DataFrame({"C0": [False, True]}), "Y").iloc[:, 1]
    assert alone.tolist() == pytest.approx([FAILS[kind](0) * rest, FAILS[kind](1) * rest])


def test_a_written_gaussian_stays_and_tells_of_its_missing_parent():
    cell = "data df\nA -> B\nP(X | A) = normal(10, 0.5)\nP(X | not A) = normal(0, 0.5)\nsmooth none"
    frame = pd.DataFrame(
        {"A": [True, False, None, None, None], "X": [9.0, 1.0, 10.5, 9.5, 0.5], "B": [*"uvuvv"]}
    )
    model = bm.bayesnet(cell, df=frame)
    assert model.table("X").to_numpy().tolist() == [[10, 0.5], [0, 0.5]]
    assert chance(model, "A") == pytest.approx(3 / 5, abs=1e-4)
    assert chance(model, "B", "A") == pytest.approx(2 / 3, abs=1e-4)
