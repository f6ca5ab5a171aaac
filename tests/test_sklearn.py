import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier


@parametrize_with_checks([NaiveBayesClassifier()])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips
    check(estimator)


def test_scikit_learns_check_of_column_names():
    check_dataframe_column_names_consistency("NaiveBayesClassifier", NaiveBayesClassifier())


def words():
    return CountVectorizer(token_pattern=r"\w+")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "columns, options, steps",
    [
        (["colour", "size"], {"alpha": 0.5}, [OrdinalEncoder(), CategoricalNB(alpha=0.5)]),
        (["height", "income"], {"variance": "population"}, [GaussianNB(var_smoothing=0)]),
        ("note", {"text": "note"}, [words(), MultinomialNB()]),
        (
            "note",
            {"presence": 0, "prior": [0.2, 0.2, 0.6]},
            [words(), BernoulliNB(class_prior=[0.2, 0.2, 0.6])],
        ),
    ],
)
def test_posteriors_are_scikit_learns(people, columns, options, steps, weighted):
    train, test = people[:160], people[160:]
    weights = compute_sample_weight("balanced", train.kind) if weighted else None
    peer = make_pipeline(*steps)
    peer.fit(train[columns], train.kind, **{f"{peer.steps[-1][0]}__sample_weight": weights})
    ours = NaiveBayesClassifier(**options).fit(pd.DataFrame(train[columns]), train.kind, weights)
    assert ours.predict_proba(pd.DataFrame(test[columns])) == pytest.approx(peer.predict_proba(test[columns]))


@pytest.mark.parametrize(
    "form", [lambda X: X, pl.from_pandas, pd.DataFrame.to_numpy, lambda X: X.to_numpy().tolist()]
)
def test_a_mixed_table_with_gaps_gives_the_cells_model(people, form):
    rows = people.mask(np.random.default_rng(1).random(people.shape) < 0.1).assign(kind=people.kind)
    X = rows.drop(columns="kind")
    test = X.replace("red", "mauve")
    expected = bm.naivebayes("data rows\nbins height by class", rows=rows).predict_proba(test)
    ours = NaiveBayesClassifier(bins={2: "class"}).fit(form(X), rows.kind)
    assert ours.predict_proba(form(test)) == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("settled_at", [40, 1000])
def test_partial_fit_adds_up_to_fit_from_a_first_batch_of_one_row(people, settled_at, monkeypatch):
    monkeypatch.setattr("bayesmagic.sklearn.SETTLING_ROWS", settled_at)
    X, y = people.drop(columns="kind"), people.kind
    parts = NaiveBayesClassifier(text="note")
    parts.partial_fit(X[:1], y[:1], classes=["c", "b", "a"])
    parts.partial_fit(X[1:50], y[1:50], sample_weight=np.full(49, 2)).partial_fit(X[50:], y[50:])
    whole = NaiveBayesClassifier(text="note").fit(X, y, np.repeat([1, 2, 1], [1, 49, 190]))
    assert parts.predict_proba(X) == pytest.approx(whole.predict_proba(X))
    with pytest.raises(ValueError, match="not in `classes`"):
        parts.partial_fit(X[:1], ["d"])


@pytest.mark.parametrize(
    "labels", [["NA", "?"], ["yes", "Yes"], [True, False], [10, 2], ["", " "], ["1", "1.0"]]
)
def test_any_labels_come_back_as_they_went_in(labels):
    X, y = pd.DataFrame({"class": ["p", "q"] * 5}), labels * 5
    assert NaiveBayesClassifier().fit(X, y).predict(X).tolist() == y


def test_in_a_pipeline_it_scores_as_gaussian_nb():
    X, y = load_wine(return_X_y=True)
    ours = make_pipeline(StandardScaler(), NaiveBayesClassifier(variance="population"))
    assert cross_val_score(ours, X, y) == pytest.approx(cross_val_score(GaussianNB(), X, y))


def test_grid_search_finds_that_only_a_tree_learns_exclusive_or():
    X = pd.DataFrame(np.random.default_rng(0).choice(["p", "q"], (200, 2)), columns=["a", "b"])
    grid = {"tree": [False, True], "alpha": [0.1, 1]}
    search = GridSearchCV(NaiveBayesClassifier(), grid, error_score="raise").fit(X, X.a == X.b)
    assert (search.best_params_["tree"], search.best_score_) == (True, 1)


def test_a_column_is_never_left_out_in_silence(people):
    X = people[["colour"]].assign(id=range(240))
    with pytest.warns(UserWarning, match=r"left out id \(a row counter\)"):
        NaiveBayesClassifier().fit(X, people.kind)
    assert "id" in NaiveBayesClassifier(gaussian="id").fit(X, people.kind).model_.variables


def test_a_cell_can_use_the_fitted_model(people):
    fitted = NaiveBayesClassifier().fit(people[["colour"]], people.kind).model_
    model = bm.naivebayes("use fitted\nsmooth none", fitted=fitted)
    assert model.posterior("kind", {"colour": "red"})["a"] == pytest.approx(
        (people.kind[people.colour == "red"] == "a").mean()
    )


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": -1},
        {"variance": "n"},
        {"prior": [0.5, 0.5]},
        {"text": "nope"},
        {"bins": {"height": [3, 1]}},
        {"gaussian": "height", "categorical": "height"},
        {"gaussian": "colour"},
    ],
)
def test_a_bad_setting_is_a_value_error(people, options):
    with pytest.raises(ValueError):
        NaiveBayesClassifier(**options).fit(people.drop(columns="kind"), people.kind)


def test_partial_fit_keeps_no_rows_when_every_kind_is_given():
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(60, 2)), np.arange(60) % 3
    online = NaiveBayesClassifier(gaussian="all")
    for start in range(0, 60, 2):
        online.partial_fit(X[start : start + 2], y[start : start + 2], classes=[0, 1, 2])
    assert online._early is None
    assert np.allclose(online.predict_proba(X), NaiveBayesClassifier().fit(X, y).predict_proba(X))
