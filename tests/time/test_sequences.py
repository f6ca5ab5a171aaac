"""Learning from rows that are steps."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from over_time import hmm_text, peer_for

import bayesmagic as bm

START, TRANSITION = np.array([0.9, 0.1]), np.array([[0.9, 0.1], [0.3, 0.7]])
EMISSIONS = {"table": np.array([[0.8, 0.15, 0.05], [0.1, 0.2, 0.7]]), "gaussian": np.array([0.0, 3.0])}
HIDDEN = "data rows\nsequence who\nX: s0, s1\nhidden X\nX[t-1] -> X[t] -> Y[t]\nsmooth none\n"


def simulated(emission, sequences, steps):
    rng = np.random.default_rng(1)
    states = [rng.random(sequences) < START[1]]
    for _ in range(steps - 1):
        states.append(rng.random(sequences) < TRANSITION[states[-1].astype(int), 1])
    path = np.array(states).T.ravel().astype(int)
    if emission.ndim == 1:
        seen = rng.normal(emission[path])
    else:
        seen = (emission[path].cumsum(axis=1) < rng.random((len(path), 1))).sum(axis=1)
    return pd.DataFrame({"who": np.repeat(np.arange(sequences), steps), "Y": seen})


@pytest.mark.parametrize("kind", EMISSIONS)
def test_baum_welch_recovers_a_simulated_model_and_is_at_hmmlearns_optimum(kind, tmp_path):
    emission = EMISSIONS[kind]
    rows = simulated(emission, 1000, 12)
    model = bm.bayesnet(HIDDEN + "variance population", rows=rows)
    np.testing.assert_allclose(model.table("X[1]").to_numpy()[0], START, atol=0.05)
    np.testing.assert_allclose(model.table("X[t]"), TRANSITION, atol=0.04)
    learned = model.table("Y[t]")
    np.testing.assert_allclose(learned["mean"] if kind == "gaussian" else learned, emission, atol=0.05)

    peer = peer_for(pytest.importorskip("hmmlearn.hmm"), START, TRANSITION, emission)
    peer.set_params(init_params="", n_iter=30, implementation="scaling").fit(rows[["Y"]], [12] * 1000)
    assert model.log_likelihood(rows) > peer.score(rows[["Y"]], [12] * 1000) - 0.1

    model.save(tmp_path / "a.json")
    for copy in (bm.load(tmp_path / "a.json"), bm.bayesnet(model.source)):
        assert copy.log_likelihood(rows) == pytest.approx(model.log_likelihood(rows))
    with pytest.raises(bm.QuestionError, match="X is hidden"):
        bm.load(tmp_path / "a.json").ask("P(X[2] | do(X[1] = s0))")


def test_no_step_is_counted_from_one_sequence_into_the_next():
    rows = pd.DataFrame({"who": np.repeat(np.arange(40), 3), "Y": np.repeat(["a", "b"] * 20, 3)})
    for text in (HIDDEN, "data rows\nsequence who\nY[t-1] -> Y[t]\nsmooth none"):
        model = bm.bayesnet(text, rows=rows)
        assert float(model.ask("P(Y[2] = b | Y[1] = a)")) < 1e-6
        assert model.log_likelihood(rows) == pytest.approx(40 * np.log(0.5), abs=1e-3)


def test_counts_with_two_lags_and_a_static_parent():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"who": rng.integers(30, size=600), "X": rng.choice(["a", "b"], 600)})
    rows["Kind"] = np.where(rows.who < 12, "p", "q")
    model = bm.bayesnet("data rows\nsequence who\nKind, X[t-1], X[t-2] -> X[t]\nsmooth none", rows=rows)
    by = rows.groupby("who").X
    third = rows.X[(rows.Kind == "p") & (by.shift(1) == "a") & (by.shift(2) == "b")]
    second = rows.X[(rows.Kind == "q") & (by.shift(1) == "a") & (by.cumcount() == 1)]
    assert float(model.ask("P(X[5] = a | Kind = p, X[3..4] = (b, a))")) == pytest.approx(
        (third == "a").mean()
    )
    assert float(model.ask("P(X[2] = a | Kind = q, X[1] = a)")) == pytest.approx((second == "a").mean())
    assert float(model.ask("P(Kind = p)")) == pytest.approx(12 / 30)
    assert model.fit(rows.assign(Kind="q")).posterior("Kind")["q"] == 1
    with pytest.raises(bm.DataError, match="Kind changes within a sequence"):
        model.fit(rows.assign(who=1))


def test_gaps_are_steps_and_em_climbs_the_likelihood(tmp_path):
    cells = ["a", "a", "", "b", "b", "b", "a", "", "a", "b", "a", "a"]
    (tmp_path / "a.csv").write_text("X,n\n" + "".join(f"{cell},\n" for cell in cells))
    model = bm.bayesnet("data $path\nsequence\nX[t-1] -> X[t]\nsmooth none", path=tmp_path / "a.csv")
    rows = pd.DataFrame({"X": [cell or None for cell in cells]})

    def log_likelihood(aa, ba):
        step, seen = (
            np.array([[aa, 1 - aa], [ba, 1 - ba]]),
            [(t, "ab".index(x)) for t, x in enumerate(cells) if x],
        )
        return sum(np.log(np.linalg.matrix_power(step, u - t)[x, y]) for (t, x), (u, y) in pairwise(seen))

    grid = np.linspace(0.02, 0.98, 25)
    best = max(log_likelihood(aa, ba) for aa in grid for ba in grid)
    assert model.log_likelihood(rows) == pytest.approx(log_likelihood(*model.table("X[t]")["a"]), abs=1e-6)
    assert model.log_likelihood(rows) > best - 1e-6


def test_written_tables_stay_and_step_0_is_before_the_rows():
    rng = np.random.default_rng(0)
    rain = "P(Rain[0]) = 0.5\nP(Calls[t] | Rain[t]) = poisson(9)\nP(Calls[t] | not Rain[t]) = poisson(1)\n"
    truth = bm.bayesnet(rain + "P(Rain[t] | Rain[t-1]) = 0.8\nP(Rain[t] | not Rain[t-1]) = 0.1")
    rows = truth.sample(2000, seed=int(rng.integers(9)))[["Calls"]]
    model = bm.bayesnet(rain + "data rows\nsequence\nhidden Rain\nRain[t-1] -> Rain[t]", rows=rows)
    assert list(model.table("Rain[t]")["yes"]) == pytest.approx([0.8, 0.1], abs=0.04)
    assert list(model.table("Rain[0]")["yes"]) == [0.5]
    smoothed = model.ask("P(Rain[t] | Calls[1..2000] = $seen)", seen=rows.Calls).to_pandas()
    np.testing.assert_allclose(model.predict_proba(rows), smoothed, atol=1e-12)


def test_em_in_logarithms_finds_the_two_stretches():
    transition = np.array([[0.99, 0.01], [0.0, 1.0]])
    numbers = np.array([1.0, 0.0]), transition, np.array([0.0, 40.0])
    rows = bm.bayesnet(hmm_text(*numbers)).sample(400)
    written = hmm_text(*numbers).partition("P(Y")[0]
    model = bm.bayesnet(
        written + "data rows\nsequence\nX[t] -> Y[t]", rows=rows.assign(X=rows.X.where(rows.index % 9 == 0))
    )
    np.testing.assert_allclose(
        model.table("Y[t]")["mean"], rows.groupby("X", observed=True).Y.mean(), atol=1e-6
    )


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("W\na\na\n\nb\nb\na\n\n \nb\nb\n\n\n", "aa?bba??bb"),
        ('W\r\na\r\na\r\n""\r\nb\r\nb\r\n\r\na\r\nb', "aa?bb?ab"),
        ("W\n\na\n\na\n\nb\n\nb\n\na\n", "aabba"),  # double spaced
        ("W,n\na,1\na,2\n# a remark\nb,3\n,\nW,n\nb,4\n\na,5\nTotal,15\n", "aab?ba"),
    ],
)
def test_a_missing_reading_is_a_step_and_a_remark_is_none(text, steps, tmp_path):
    (tmp_path / "w.csv").write_bytes(text.encode())
    cell, frame = "sequence\nW[t-1] -> W[t]", pd.DataFrame({"W": list(steps)})
    model = bm.bayesnet(f'data "{tmp_path}/w.csv"\n{cell}')
    pd.testing.assert_frame_equal(
        model.table("W[t]"), bm.bayesnet(f"data df\n{cell}", df=frame).table("W[t]")
    )
    assert model.log_likelihood(tmp_path / "w.csv") == pytest.approx(model.log_likelihood(frame))


def test_an_empty_row_is_a_step_in_a_typed_table_and_none_between_named_sequences(tmp_path):
    typed = "data:\n  W,n\n  a,1\n  a,2\n  {}\n  b,3\n  b,4\nsequence\nW[t-1] -> W[t]"
    pd.testing.assert_frame_equal(*(bm.bayesnet(typed.format(gap)).table("W[t]") for gap in (",", "?,?")))
    (tmp_path / "w.csv").write_text("who,W\np,a\np,b\n,\nq,b\nq,b\n")
    model = bm.bayesnet(f'data "{tmp_path}/w.csv"\nsequence who\nsmooth none\nW[t-1] -> W[t]')
    assert model.log_likelihood(tmp_path / "w.csv") == pytest.approx(2 * np.log(1 / 2))
    assert len(model.predict(tmp_path / "w.csv", "W")) == 4


def dated_cycle():
    days = pd.date_range("2023-01-01", periods=40)
    return pd.DataFrame({"day": days, "who": ["p", "q"] * 20, "W": list("aabbaabbccccaabbbbcc" * 2)})


@pytest.mark.parametrize("form", [None, "%d/%m/%Y", "%m/%d/%y", "%d %b %Y %H:%M"])
@pytest.mark.parametrize("line", ["sequence", "sequence who"])
def test_rows_dated_newest_first_are_read_from_the_last(form, line):
    frame, cell = dated_cycle(), f"data df\n{line}\nW[t-1] -> W[t]"
    plain = bm.bayesnet(cell, df=frame.drop(columns="day"))
    frame = frame.assign(day=frame.day.dt.strftime(form)) if form else frame
    for rows in (frame, frame[::-1]):
        model = bm.bayesnet(cell, df=rows)
        pd.testing.assert_frame_equal(model.table("W[t]"), plain.table("W[t]"))
        pd.testing.assert_frame_equal(
            model.predict_proba(rows, "W").sort_index(), plain.predict_proba(frame, "W")
        )


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2023-01-01", periods=40),
        pd.period_range("2023-01", periods=40, freq="M"),
        pd.date_range("2023-01-01 09:00", periods=40, freq="2500ms"),
        pd.date_range("2023-10-28 20:00", periods=40, freq="20min", tz="Europe/London"),  # the clocks go back
    ],
)
def test_an_index_and_times_within_an_hour_give_the_order_too(times):
    frame, cell = dated_cycle()[["W"]], "data df\nsequence\nW[t-1] -> W[t]"
    plain = bm.bayesnet(cell, df=frame)
    for dated in (frame.set_axis(times), frame.assign(when=times)):
        for rows in (dated, dated[::-1]):
            pd.testing.assert_frame_equal(bm.bayesnet(cell, df=rows).table("W[t]"), plain.table("W[t]"))
    with pytest.raises(bm.DataError, match="not in the order of the frame's index"):
        bm.bayesnet(cell, df=frame.set_axis(times).sample(frac=1, random_state=0))


def test_dates_out_of_order_stop_the_cell_unless_ignored():
    frame, cell = dated_cycle().sample(frac=1, random_state=0), "data df\nsequence\nW[t-1] -> W[t]"
    with pytest.raises(bm.DataError, match="not in the order of day"):
        bm.bayesnet(cell, df=frame)
    expected = bm.bayesnet(cell, df=frame[["W"]]).log_likelihood(frame[["W"]])
    assert bm.bayesnet(f"{cell}\nignore day", df=frame).log_likelihood(frame) == pytest.approx(expected)
    logged = frame.assign(logged=dated_cycle().day.to_numpy())
    assert bm.bayesnet(cell, df=logged).log_likelihood(logged) == pytest.approx(expected)


def test_spaces_around_a_name_make_no_other_sequence():
    frame = pd.DataFrame({"who": ["p", "p ", " p"], "W": list("aba")})
    assert "1 sequence" in repr(bm.bayesnet("data df\nsequence who\nW[t-1] -> W[t]", df=frame))
