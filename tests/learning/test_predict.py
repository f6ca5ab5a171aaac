"""Whole tables of predictions, against enumeration."""

import math
import tracemalloc

import numpy as np
import oracle
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.errors import DataError, ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine
from bayesmagic.learning.predict import UnseenValues, log_likelihood, predict, predict_proba
from bayesmagic.model.evidence import Evidence


@pytest.mark.parametrize("seed", range(6))
def test_any_target_with_other_gaps_in_each_row(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, count=5, zeros=0)
    codes = np.array([rng.integers(-1, size, 12) for size in network.sizes])
    frame = pd.DataFrame(codes.T, rng.permutation(12) * 3, network.names).map(
        lambda s: f"s{s}" if s >= 0 else None
    )
    target = seed % 5
    found = predict_proba(Engine(network), frame, network.names[target])
    assert found.index.equals(frame.index)
    total = 0
    for row, chances in zip(codes.T, found.to_numpy(), strict=True):
        seen = {v: state for v, state in enumerate(row) if state >= 0}
        total += math.log(oracle.weights(network, Evidence(seen)).sum())
        seen.pop(target, None)
        np.testing.assert_allclose(
            chances, oracle.marginal(oracle.posterior(network, Evidence(seen)), [target])
        )
    assert predict(Engine(network), frame, network.names[target]).tolist() == found.idxmax(axis=1).tolist()
    assert log_likelihood(Engine(network), frame) == pytest.approx(total)


MIXED = pd.DataFrame(
    {
        "sky": ["sun", "sun", "rain", "rain", "sun", "rain"],
        "heat": [30.5, 28.0, 15.5, 18.0, 22.5, 21.0],
        "note": ["so very hot", "hot again", "so wet", "wet and cold", "so mild", "so so"],
        "play": ["yes", "yes", "no", "no", "no", "yes"],
    }
)


@pytest.mark.parametrize("text", ["text note", "text note as presence"])
@pytest.mark.parametrize("target", ["play", "sky"])
def test_gaussian_and_text_leaves_with_gaps(text, target):
    model = bm.naivebayes(f"data df\n{text}", df=MIXED)
    core, rows = model.core, MIXED.mask(np.random.default_rng(1).random(MIXED.shape) < 0.3)
    total = 0
    for (_, row), chances in zip(rows.iterrows(), model.predict_proba(rows, target).to_numpy(), strict=True):
        cells = {core.index(name): value for name, value in row.dropna().items()}
        seen = {v: core.variables[v].find(value) for v, value in cells.items() if core.sizes[v]}
        readings = {v: value for v, value in cells.items() if not core.sizes[v]}
        total += math.log(oracle.weights(core, Evidence(seen, leaf_values=readings)).sum())
        seen.pop(core.index(target), None)
        expected = oracle.posterior(core, Evidence(seen, leaf_values=readings))
        np.testing.assert_allclose(chances, oracle.marginal(expected, [core.index(target)]))
    assert model.log_likelihood(rows) == pytest.approx(total)


def test_an_unseen_value_is_summed_out_and_counted():
    model = bm.naivebayes("data df\nignore note", df=MIXED)
    with pytest.warns(UnseenValues, match="out: 1 cell of heat$"):
        found = model.predict_proba(pd.DataFrame({"SKY": ["fog", None, " Sun"], "heat": [20, 20, "warm"]}))
    assert found.attrs["unseen"] == {"sky": 1, "heat": 1}
    assert found.iloc[0].tolist() == found.iloc[1].tolist()
    assert found.iloc[2]["yes"] == pytest.approx(3 / 5)
    with pytest.warns(UnseenValues, match="20 cells of sky"):
        model.predict(pd.DataFrame({"sky": ["S"] * 20, "heat": 20}))
    with pytest.warns(UnseenValues, match="1 cell of sky"):
        assert model.log_likelihood(pd.DataFrame({"sky": ["fog"], "heat": None})) == pytest.approx(0)


@pytest.mark.filterwarnings("ignore:values that the model does not know")
def test_a_wild_reading_gives_no_nan():
    model = bm.naivebayes("data df\nkeep heat, play", df=MIXED)
    found = model.predict_proba(pd.DataFrame({"heat": [1e6, 1e300, -1e300, np.inf, 20]}))
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_no_rows_give_no_predictions():
    model = bm.naivebayes("data df\ntext note", df=MIXED)
    assert model.predict_proba(MIXED[:0]).shape == (0, 2)
    assert model.predict(MIXED[:0]).empty


def test_a_joint_predicts_from_its_matching_rows():
    model = bm.bayesnet("data df\nkeep sky, play", df=MIXED)
    assert model.predict_proba(MIXED[1:3], "play")["yes"].tolist() == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.filterwarnings("ignore:summed out Y")
@pytest.mark.parametrize("more", ["", "P(Y | C, X):\n  *, *: 0.3", "P(Z) = 0.5"])
def test_classify_predict_and_naivebayes_find_the_same_class(more):
    cell = f"P(C) = 0.3\nP(X | C) = 0.9\nP(X | not C) = 0.2\n{more}"
    network, classifier = bm.bayesnet(cell), bm.naivebayes(cell)
    assert classifier.core.names[classifier.core.target] == "C"
    assert "C = yes" in str(network.ask("classify X"))
    chances = network.predict_proba(pd.DataFrame({"X": ["yes"]}))
    assert chances.columns.name == "C"
    assert chances["yes"][0] == pytest.approx(0.27 / (0.27 + 0.14))


def test_classify_and_predict_agree_that_a_chain_has_no_class():
    chain = bm.bayesnet("P(A) = 0.3\nP(B | A) = 0.9\nP(B | not A) = 0.2\nP(C | B) = 0.6\nP(C | not B) = 0.1")
    with pytest.raises(QuestionError, match="no class"):
        chain.ask("classify C")
    with pytest.raises(QuestionError, match="no class"):
        chain.predict(pd.DataFrame({"C": ["yes"]}))


def test_what_cannot_be_predicted_is_named():
    model = bm.naivebayes("data df\nsmooth none\ntext note", df=MIXED)
    with pytest.raises(ImpossibleEvidence, match="index odd"):
        model.predict(pd.DataFrame({"note": ["so", "hot wet"], "sky": None, "heat": None}, ["fine", "odd"]))
    with pytest.raises(DataError, match="no column"):
        model.predict(pd.DataFrame({"other": [1]}))
    with pytest.raises(QuestionError, match="gaussian"):
        model.predict(MIXED, "heat")
    with pytest.raises(QuestionError, match="target="):
        bm.example("asia").predict(MIXED)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "log_likelihood"])
@pytest.mark.parametrize("rows", [{"sky": ["S"] * 20, "heat": 20}, {"sky": ["sun"], "warmth": [20]}])
def test_a_warning_points_at_the_callers_line(method, rows):
    model = bm.naivebayes("data df\nignore note", df=MIXED)
    with pytest.warns(UnseenValues) as caught:
        getattr(model, method)(pd.DataFrame(rows))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "log_likelihood"])
@pytest.mark.parametrize(
    "rows, said",
    [
        (MIXED.drop(columns="heat"), "summed out heat, for which the table has no column$"),
        (MIXED[:1].assign(sky="S"), "1 cell of sky"),
        (MIXED.assign(sky=["S", "R", None, None, None, None]), "2 cells of sky"),
        (MIXED[:3].assign(heat="warm"), "3 cells of heat"),
        (MIXED[:3].assign(heat=["2.5%", "20", "21"]), "1 cell of heat"),
        (MIXED[:2].assign(note="très chaud"), "2 cells of note"),
    ],
)
def test_a_feature_that_says_nothing_is_never_passed_over_in_silence(method, rows, said):
    with pytest.warns(UnseenValues, match=said):
        getattr(bm.naivebayes("data df\ntext note", df=MIXED), method)(rows)


@pytest.mark.filterwarnings("error")
def test_what_a_table_may_lack_with_no_warning():
    model = bm.naivebayes("data df\ntext note", df=MIXED)
    model.predict(MIXED.drop(columns="play").assign(heat=None, sky=["fog", *MIXED.sky[1:]]))
    asia = bm.example("asia")
    rows = asia.sample(500)
    asia.predict(rows[["xray"]], "lung")
    learned = asia.fit(rows)
    learned.predict(rows[["lung", "bronc"]], "smoke")
    with pytest.warns(UnseenValues, match="bronc"):
        learned.predict(rows[["lung"]], "smoke")


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_many_classes_by_many_rows_take_little_memory(monkeypatch):
    labels = np.arange(20_000) % 200
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(labels, 0.1), "y": [f"c{c}" for c in labels]})
    model = bm.naivebayes("data rows\nclass y", rows=rows)
    chances, total = model.predict_proba(rows), model.log_likelihood(rows)
    monkeypatch.setattr("bayesmagic.learning.scorer._BLOCK_NUMBERS", 70_000)
    np.testing.assert_allclose(model.predict_proba(rows), chances, atol=1e-12)
    monkeypatch.setattr(bm.settings, "memory_limit", chances.size * 4)
    found, peak = peak_bytes(lambda: (model.predict(rows), model.log_likelihood(rows)))
    assert (found[0] == rows.y).all() and found[1] == pytest.approx(total)
    assert peak < chances.size * 2  # a quarter of one table of classes by rows
    with pytest.raises(bm.LimitError, match="fewer rows"):
        model.predict_proba(rows)


@pytest.mark.parametrize("text", ["text body", "text body as presence"])
def test_many_classes_by_many_words_take_little_memory(text, monkeypatch):
    monkeypatch.setattr("bayesmagic.model.cpd.text._BLOCK", 20_000)
    bodies = [" ".join(f"w{c}_{i}" for i in range(50)) for c in range(200)]
    rows = pd.DataFrame({"body": bodies, "y": [f"c{c}" for c in range(200)]})
    model = bm.naivebayes(f"data rows\nclass y\n{text}", rows=rows)
    model.predict(rows[:0])  # imports are not measured
    (best, total), peak = peak_bytes(lambda: (model.predict(rows), model.log_likelihood(rows[:2])))
    assert (best == rows.y).all()
    assert peak < 200 * 10_000 * 4  # half of one table of classes by words
    # Each class has one text of 50 words of its own, among 10,000.
    each = 50 * math.log(2 / 10_050) if text == "text body" else 10_000 * math.log(2 / 3)
    assert total == pytest.approx(2 * (each - math.log(200)))
