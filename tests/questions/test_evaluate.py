import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import bayesmagic as bm
from bayesmagic.learning.evaluation.metrics import score


def figures(model, question="evaluate", **names):
    return model.ask(question, **names).to_pandas().astype(float)


@pytest.mark.parametrize("classes", [["a", "b", "c"], ["a", "c"]])
def test_figures_on_a_test_table_are_scikit_learns(people, classes):
    rows = people[people.kind.isin(classes)]
    train, test = rows[:100], rows[100:]
    model = bm.naivebayes("data train\nkeep colour, size, kind", train=train)  # so that many rows tie
    chances, guesses = model.predict_proba(test), model.predict(test).astype(str)
    got = figures(model, "evaluate on test", test=test).iloc[0]
    precision, recall, _, _ = metrics.precision_recall_fscore_support(
        test.kind, guesses, zero_division=np.nan
    )
    assert got["accuracy"] == pytest.approx(metrics.accuracy_score(test.kind, guesses))
    assert got["log loss"] == pytest.approx(metrics.log_loss(test.kind, chances))
    assert got["AUC"] == pytest.approx(
        np.mean([metrics.roc_auc_score(test.kind == c, chances[c]) for c in classes])
    )
    assert list(got.filter(like="precision")) == pytest.approx(precision, nan_ok=True)
    assert list(got.filter(like="recall")) == pytest.approx(recall)


@pytest.mark.parametrize(
    "definitions",
    [
        "ignore note",
        "text note",
        "text note as presence",
        "ignore note\nbins height by class\nbins income into 3",
        "ignore note\nbins height, income into 3\nlearn tree",
    ],
)
def test_leaving_one_out_equals_learning_afresh_without_each_row(people, definitions):
    rows, cell = people[:30], f"data rows\n{definitions}"
    truths = [
        bm.naivebayes(cell, rows=rows.drop(index=i)).predict_proba(rows.loc[[i]]).loc[i, rows.kind[i]]
        for i in rows.index
    ]
    got = figures(bm.naivebayes(cell, rows=rows), "evaluate 30 folds")
    assert got["log loss"].item() == pytest.approx(-np.log(np.maximum(truths, np.finfo(float).eps)).mean())


def test_noise_scores_no_better_than_chance_however_well_it_can_be_memorised():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(
        {"note": [f"a{i} b{i} c{i}" for i in range(300)], "label": rng.choice(["p", "q"], 300)}
    )
    model = bm.naivebayes("data noise\ntext note", noise=noise)
    assert float(model.ask("evaluate on noise", noise=noise)) == 1
    assert figures(model, "evaluate against logistic, tree").accuracy.max() < 0.6


def test_folds_follow_the_seed_and_not_the_order_of_rows_or_columns(people):
    def run(rows, seed=0):
        model = bm.naivebayes(f"data rows\nclass kind\nbins height by class\nseed {seed}", rows=rows)
        return figures(model, "evaluate 4 folds").to_numpy()

    assert run(people.sample(frac=1, random_state=1).iloc[:, ::-1]) == pytest.approx(run(people))
    assert run(people, seed=1) != pytest.approx(run(people))


def test_a_table_of_counts_scores_as_its_rows_do(people):
    rows = people[["colour", "size", "kind"]]
    counts = rows.value_counts().rename("n").reset_index()
    expected = figures(bm.naivebayes("data rows", rows=rows)).to_numpy()
    assert figures(bm.naivebayes("data counts\nweight n", counts=counts)).to_numpy() == pytest.approx(
        expected
    )


@pytest.mark.parametrize("as_weights", [False, True])
def test_copies_of_a_row_do_not_let_a_tree_memorise_noise(as_weights):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"x": rng.normal(size=300), "y": rng.choice(["a", "b"], 300), "n": rng.integers(5, 9, 300)}
    )
    data = rows if as_weights else rows.loc[rows.index.repeat(rows.n), ["x", "y"]]
    model = bm.naivebayes("data data\nclass y\n" + ("weight n" if as_weights else ""), data=data)
    assert figures(model, "evaluate against tree").loc["decision tree", "accuracy"] < 0.6


def test_huge_counts_are_shared_among_the_folds():
    cell = "data:\n  x y n\n  p a 6000000003\n  p b 1000000001\n  q a 1000000002\n  q b 2000000000\nweight n"
    assert float(bm.naivebayes(cell).ask("evaluate")) == pytest.approx(0.8)


@pytest.mark.parametrize("rare, folds", [(1, 2), (4, 4), (25, 10)])
def test_the_smallest_class_limits_the_folds(rare, folds):
    rows = pd.DataFrame({"x": ["p", "q"] * 30, "y": ["a"] * rare + ["b"] * (60 - rare)})
    text = repr(bm.naivebayes("data rows", rows=rows).ask("evaluate"))
    assert f"60 rows in {folds} stratified folds" in text
    assert re.search(rf"always b +{100 * (60 - rare) / 60:.2f}%", text)


def test_baselines_are_scikit_learns_pipelines(people):
    train, test = people[:160], people[160:]
    columns = make_column_transformer(
        (OneHotEncoder(), ["colour", "size"]),
        (StandardScaler(), ["height", "income"]),
        (TfidfVectorizer(token_pattern=r"\w+"), "note"),
    )
    peer = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(train, train.kind)
    got = figures(bm.naivebayes("data train", train=train), "evaluate on test against logistic", test=test)
    expected = metrics.log_loss(test.kind, peer.predict_proba(test))
    assert got.loc["logistic regression", "log loss"] == pytest.approx(expected, rel=1e-3)


def test_baselines_are_judged_on_the_same_folds(people):
    rows = people[["height", "kind"]][:25]
    got = figures(
        bm.naivebayes("data rows\nvariance population", rows=rows), "evaluate 25 folds against tree"
    )
    for name, peer in [("naive Bayes", GaussianNB()), ("decision tree", DecisionTreeClassifier())]:
        others = (rows.drop(index=i) for i in rows.index)
        guesses = [peer.fit(o[["height"]], o.kind).predict(rows[["height"]])[i] for i, o in enumerate(others)]
        assert got.accuracy[name] == pytest.approx((rows.kind == guesses).mean())


def test_labels_that_training_never_saw_show_both_spellings(people):
    with pytest.raises(bm.BayesError) as caught:
        test = people.assign(kind=people.kind + ".")
        bm.naivebayes("data people\nexpect evaluate on test is 0", people=people, test=test)
    assert caught.value.line == 2
    assert '"a."' in str(caught.value)
    assert '"a"' in str(caught.value)


def test_what_is_summed_out_or_left_out_is_reported(people):
    test = people.drop(columns="size")
    test.loc[:2, "colour"] = "mauve"
    test.loc[10:11, "kind"] = None
    text = repr(bm.naivebayes("data people", people=people).ask("evaluate on test", test=test))
    for says in ("of 238 rows", "colour (3 cells)", "2 rows with no class", "Summed out size"):
        assert says in text


def test_a_row_that_no_class_can_explain_counts_as_wrong():
    model = bm.naivebayes("data:\n  a b c\n  x u yes\n  y v no\nsmooth none")
    answer = model.ask("evaluate on test", test={"a": ["x", "x"], "b": ["u", "v"], "c": ["yes", "yes"]})
    assert float(answer) == 0.5
    assert "probability 0 for 1 row" in repr(answer)
    assert "nan" not in repr(answer).lower()


def test_a_learned_network_with_a_class_is_evaluated_as_its_classifier_is(people):
    network = bm.bayesnet("data people\nkind -> colour, size\nsmooth kind none", people=people)
    expected = (network.predict(people) == people.kind).mean()
    assert float(network.ask("evaluate on people", people=people)) == pytest.approx(expected)
    classifier = bm.naivebayes("data people\nclass kind\nkeep colour, size", people=people)
    pd.testing.assert_frame_equal(figures(network), figures(classifier), rtol=1e-3)


@pytest.mark.parametrize("arcs", ["smoke -> lung, bronc\nbronc -> dysp", "learn structure"])
def test_any_variable_of_a_network_is_predicted_by_models_that_never_saw_its_row(arcs):
    rows = bm.example("asia").sample(30, seed=3)[["smoke", "lung", "bronc", "dysp"]].astype(str)
    rows.index = [f"case {i}" for i in range(30)]
    cell = f"data rows\n{arcs}"
    found = bm.bayesnet(cell, rows=rows).ask("evaluate 30 folds for bronc").predictions()
    assert found.bronc.tolist() == rows.bronc.tolist()
    for label in rows.index[:6]:
        without = bm.bayesnet(f"smoke, lung, bronc, dysp: yes, no\n{cell}", rows=rows.drop(index=label))
        expected = without.predict_proba(rows.loc[[label]], "bronc")["yes"].item()
        assert found.loc[label, "P(yes)"] == pytest.approx(expected)


def test_rows_without_the_variable_are_learned_from_and_not_tested():
    rows = bm.example("asia").sample(200)[["smoke", "bronc", "dysp"]].astype(object)
    rows.loc[::10, "dysp"] = None
    model = bm.bayesnet("data rows\nsmoke -> bronc -> dysp", rows=rows)
    answer = model.ask("evaluate 4 folds against logistic, boosting for dysp")
    assert answer.predictions().index.tolist() == rows.dropna().index.tolist()
    assert "20 rows with no dysp" in repr(answer)
    with pytest.raises(bm.BayesError, match="`for`"):
        model.ask("evaluate")


def test_the_figures_follow_from_the_out_of_fold_predictions(people):
    people = people.assign(kind=np.where(people.kind == people.kind[0], "yes", "no"))
    answer = bm.naivebayes("data people\nclass kind", people=people).ask("evaluate 240 folds")
    found, row = answer.predictions(), answer.to_pandas().iloc[0]
    right, truth = found.guess == people.kind, people.kind == "yes"
    assert row["accuracy"] == pytest.approx(right.mean())
    assert row["accuracy SE"] == pytest.approx(right.sem())
    assert row["log loss SE"] == pytest.approx(np.log(found["P(yes)"].where(truth, found["P(no)"])).sem())
    assert row["AP"] == pytest.approx(metrics.average_precision_score(truth, found["P(yes)"]))


def test_boosting_is_scikit_learns_own(people):
    people = people[["colour", "height", "kind"]]
    train, test = people[:160], people[160:]
    model = bm.naivebayes("data train\nclass kind", train=train)
    found = figures(model, "evaluate on test against boosting", test=test).loc["gradient boosting"]
    features = people.drop(columns="kind").astype({"colour": "category"})
    peer = HistGradientBoostingClassifier().fit(features[:160], train.kind)
    expected = metrics.log_loss(test.kind, peer.predict_proba(features[160:]))
    assert found["log loss"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("magic", [bm.naivebayes, bm.bayesnet])
def test_a_written_classifier_can_be_tested(magic):
    model = magic("P(Ill) = 0.5\nP(Hot | Ill) = 0.9\nP(Hot | not Ill) = 0.2")
    test = {"Hot": ["yes", "no", "no", "no"], "Ill": ["yes", "yes", "no", "no"]}
    assert float(model.ask("evaluate on test", test=test)) == 0.75
    with pytest.raises(bm.BayesError, match="evaluate on"):
        model.ask("evaluate")


@pytest.mark.parametrize(
    "question, says",
    [
        ("evaluate 1 folds", "2"),
        ("evaluate 500 folds", "has 240"),
        ("evaluate against logistc", "did you mean logistic"),
        ("evaluate on unlabelled", "no column kind"),
    ],
)
def test_mistakes(people, question, says):
    with pytest.raises(bm.BayesError, match=says):
        bm.naivebayes("data people", people=people).ask(question, unlabelled=people.drop(columns="kind"))


def test_the_plots_are_valid_and_keep_labels_as_text(people):
    rows = people.assign(kind=people.kind.replace({"a": "<b>&\x01"}))
    html = bm.naivebayes("data rows", rows=rows).ask("evaluate")._repr_html_()
    pictures = re.findall(r"data:image/svg\+xml;base64,([^\"']+)", html)
    roc, _, calibration = (ElementTree.fromstring(base64.b64decode(picture)) for picture in pictures)
    assert "<b>&" in "".join(roc.itertext())
    assert "Calibration" in "".join(calibration.itertext())
    assert "<b>&" not in html


def test_calibration_joins_thin_bins():
    claimed = np.repeat([0.05, 0.25, 0.45, 0.75, 0.95], [40, 1, 19, 38, 2])
    labels = np.concatenate([np.ones(40), np.zeros(10), np.ones(10), np.zeros(40)])
    curve = score("", np.array([claimed, 1 - claimed]), labels, np.ones(100), positive=0).calibration
    assert curve.x == pytest.approx([0.05, 0.44, 0.76])
    assert curve.y == pytest.approx([0, 0.5, 1])
