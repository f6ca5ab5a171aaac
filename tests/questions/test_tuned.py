"""A tuned classifier gives one answer about its class, however it is asked, or says why it cannot."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.errors import BayesError, FormatError
from bayesmagic.sklearn import NaiveBayesClassifier

CELL = "data df\nclass y\ntext body as pairs\n"
CASE = {"x": 0.3, "a": "p", "b": "r", "body": "w1 low w1 never"}
GIVEN = 'x = 0.3, a = p, b = r, body = "w1 low w1 never"'


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, a, b = rng.normal(size=600), rng.choice(list("pqz"), 600), rng.choice(list("rs"), 600)
    y = np.array(["low", "mid", "top"])[np.digitize(x + 2 * ((a == "p") == (b == "r")), [0.3, 1.7])]
    body = [
        f"w{rng.integers(9)} {its if rng.random() < 0.4 else rng.choice(y)} w{rng.integers(9)}" for its in y
    ]
    return pd.DataFrame({"x": x + rng.normal(0, 0.5, 600), "a": a, "b": b, "body": body, "y": y})


@pytest.fixture(scope="module")
def model(frame):
    return bm.naivebayes(CELL + "tune", df=frame)


@pytest.fixture(scope="module")
def plain(frame):
    return bm.naivebayes(CELL, df=frame)


def test_every_way_of_asking_gives_what_predict_does(model, plain):
    expected = model.predict_proba([CASE]).iloc[0]
    assert np.abs(expected - plain.predict_proba([CASE]).iloc[0]).max() > 0.01
    for found in (
        model.ask(f"classify {GIVEN}").to_pandas().iloc[-1],
        model.posterior("y", CASE),
        model.marginals(CASE)["y"],
        {c: float(model.ask(f"P(y = {c} | {GIVEN})")) for c in expected.index},
    ):
        assert [found[c] for c in expected.index] == pytest.approx(expected.tolist(), abs=1e-12)
    assert float(model.ask(f"1 - P(y = low or y = mid | {GIVEN})")) == pytest.approx(expected["top"])
    best = model.predict([CASE]).item()
    assert best == expected.idxmax() and model.ask(f"expect map y | {GIVEN} is {best}")


def test_the_lines_multiply_to_the_answer(model):
    answer = model.ask(f"classify {GIVEN}")
    working = answer.to_pandas()
    words = ['body: "w1"', 'body: "low"', 'body: "w1 low"', 'body: "low w1"']
    assert {"x = 0.3", "a = p with b = r", *words} <= set(working.index) and working.index.is_unique
    product = working.iloc[:-3].prod()
    assert (product / product.sum()).tolist() == pytest.approx(working.iloc[-1].tolist(), abs=1e-12)
    assert "weight" in str(answer) and '"never"' in str(answer)


def test_a_feature_that_is_not_given_is_a_gap(model, frame):
    with_gaps = model.predict_proba([{**CASE, "b": None, "body": None}]).iloc[0]
    answer = model.ask("classify x = 0.3, a = p")
    assert answer.to_pandas().iloc[-1].tolist() == pytest.approx(with_gaps.tolist())
    assert "Not given, so they add nothing: b and body" in str(answer)
    assert model.ask("classify").to_pandas().iloc[-1]["low"] == pytest.approx((frame.y == "low").mean())
    each = model.ask("P(y | a, x = 0.3)").to_pandas()
    assert each.loc["p"].tolist() == pytest.approx(with_gaps.tolist())


def test_the_form_shows_the_same_working(model):
    assert "a = p with b = r" in model.whatif(CASE).frame["working"]


@pytest.mark.parametrize(
    "question",
    [
        "P(a = p | y = low)",
        "P(a = p | x = 1)",
        "P(x > 0 | a = p)",
        "P(a = p, b = r)",
        "P(a = p | x = 1, belief(y: low 0.5, mid 0.5, top 0))",
        "P(y = low)",
    ],
)
def test_other_answers_do_not_change(model, plain, question):
    assert float(model.ask(question)) == pytest.approx(float(plain.ask(question)), abs=1e-12)


@pytest.mark.parametrize(
    "question",
    [
        "explain P(y = low | a = p)",
        "sensitivity P(y = low | a = p)",
        "approximate P(y = low | a = p)",
        "solve P(a = p | y = low) for P(y = low | a = p) = 0.5",
        "informative",
        "interval P(y = low | a = p)",
        "sample 5 | a = p",
        "map | a = p",
        "show joint",
        "P(y = low, a = p)",
        "P(y = low, x = 1)",
        "P(y = low | a in (p, q))",
        "P(y = low | 2 times (a = p))",
        "classify likelihood(b: r 1, s 2)",
        "classify y != low, a = p",
    ],
)
def test_what_the_lines_cannot_answer_is_refused(model, question):
    with pytest.raises(BayesError, match="tuned model") as caught:
        model.ask(question)
    assert "without `tune`" in caught.value.hint


def test_a_prior_moves_the_answer_by_bayes_rule(model, frame):
    odds = model.predict_proba([CASE]).iloc[0] / frame.y.value_counts()
    for even in (
        bm.naivebayes("use m\nprior uniform", m=model),
        bm.naivebayes(CELL + "tune\nprior uniform", df=frame),
    ):
        assert even.predict_proba([CASE]).iloc[0].to_dict() == pytest.approx((odds / odds.sum()).to_dict())


@pytest.mark.parametrize(
    "cell, cause",
    [
        ("data df\ntune\nlearn tree", "own pairs"),
        ("data df\nclass y\ntune\na -> b", "own pairs"),
        ("data df\nclass y\ntune\nhidden H\nH -> a", "H is hidden"),
        ("use plain\ntune", "`tune` needs data"),
        ("use m\nupdate df", "cannot take more rows"),
        ("use m\nP(b) = r 0.5, s 0.5", "b is written"),
    ],
)
def test_a_cell_that_tuning_would_pass_over_is_refused(model, plain, frame, cell, cause):
    with pytest.raises(BayesError, match=cause) as caught:
        bm.naivebayes(cell, df=frame, m=model, plain=plain)
    assert caught.value.span.line > 1


def test_tune_is_for_classifiers_and_is_still_a_name(frame):
    with pytest.raises(BayesError, match="is for a classifier"):
        bm.bayesnet("data df\na -> b\ntune", df=frame)
    assert bm.bayesnet("tune -> Song").edges == (("tune", "Song"),)


def test_json_and_pickle_keep_it_and_other_forms_refuse(model, frame, tmp_path):
    model.save(tmp_path / "m.json")
    for again in (bm.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(again.predict_proba(frame), model.predict_proba(frame))
        assert again.fit(frame).core.tuning is not None
    for lossy in (lambda: model.save(tmp_path / "m.bif"), lambda: model.source):
        with pytest.raises(FormatError, match="only tables"):
            lossy()


@pytest.mark.parametrize(
    "line, change",
    [(0, {"logs": [1]}), (0, {"features": ["y"]}), (0, {"weight": -1}), (-1, {"groups": [[0], [0]]})],
)
def test_a_damaged_line_is_named(model, tmp_path, line, change):
    path = tmp_path / "m.json"
    model.save(path)
    saved = json.loads(path.read_text())
    saved["tuning"]["lines"][line] |= change
    path.write_text(json.dumps(saved))
    with pytest.raises(FormatError, match=rf"tuning.lines\[\d\].{next(iter(change))}"):
        bm.load(path)


def test_the_estimator_is_the_same_model_and_learns_all_at_once(model, frame):
    X = frame.drop(columns="y")
    fitted = NaiveBayesClassifier(tune=True, pairs="body").fit(X, frame.y)
    assert fitted.predict_proba(X) == pytest.approx(model.predict_proba(X)[fitted.classes_].to_numpy())
    assert not hasattr(fitted, "partial_fit") and hasattr(NaiveBayesClassifier(), "partial_fit")


def test_evaluate_offers_tune_only_where_the_probabilities_are_poor(frame):
    def offers(rows, more=""):
        return "probabilities are poor" in str(
            bm.naivebayes(f"data df\n{more}", df=rows).ask("evaluate 3 folds")
        )

    echoes = pd.DataFrame({f"x{i}": frame.x for i in range(6)}).assign(y=frame.y)
    assert offers(echoes) and not offers(echoes, "tune") and not offers(frame[["x", "y"]])


def test_a_score_says_that_it_is_the_plain_tables(frame):
    plain, tuned = (bm.naivebayes(f"data df\nkeep a, b, y\n{more}", df=frame) for more in ("", "tune"))
    assert float(tuned.ask("score")) == float(plain.ask("score"))
    assert "plain tables" in repr(tuned.ask("score"))


def test_python_s_probability_refuses_the_class_with_a_feature(model, plain):
    for alone in {"y": "low"}, {"a": "p", "b": "r"}:
        assert model.probability(alone) == plain.probability(alone)
    with pytest.raises(BayesError, match="tuned model"):
        model.probability({"y": "low", "a": "p"})
