"""`*` for every column, gaps for one column, and pairs of words."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier


@pytest.fixture(scope="module")
def rows(people):
    return people.assign(id=range(240), rooms=np.resize([1, 2, 3, 5, 2], 240))[["id", "rooms", *people]]


def learn(rows, cell):
    return bm.naivebayes(f"data rows\n{cell}", rows=rows)


@pytest.mark.parametrize(
    "short, long",
    [
        ("bins * by class", "bins rooms, height, income by class"),
        ("gaussian height\nbins * into 3", "bins rooms, income into 3"),
        ("bins * at 2.5", "bins rooms, height, income at 2.5"),
        ("gaussian *", "gaussian rooms"),
        ("gaussian *\nbins income into 2", "gaussian rooms\nbins income into 2"),
        ("categorical *\nignore note, income", "categorical height\nignore note, income"),
    ],
)
def test_a_star_is_every_column_that_it_can_apply_to(rows, short, long):
    model, expected = learn(rows, short), learn(rows, long)
    assert model.core.variables == expected.core.variables
    pd.testing.assert_frame_equal(model.predict_proba(rows), expected.predict_proba(rows))
    assert float(model.ask("evaluate 3 folds")) == float(expected.ask("evaluate 3 folds"))
    pd.testing.assert_frame_equal(model.update(rows).table("rooms"), expected.update(rows).table("rooms"))


def test_a_star_replaces_what_use_brought(rows):
    model = bm.naivebayes("use first\ndata rows\nbins * into 3", first=learn(rows, ""), rows=rows)
    assert model.states("height") == learn(rows, "bins height into 3").states("height")


@pytest.mark.parametrize("bins, cell", [("class", "by class"), (3, "into 3"), ([2.5, 30], "at 2.5, 30")])
def test_bins_for_every_column_of_the_estimator(rows, bins, cell):
    X = rows.drop(columns=["id", "kind"])
    chances = NaiveBayesClassifier(bins=bins).fit(X, rows.kind).predict_proba(X)
    assert chances == pytest.approx(
        learn(rows, f"bins rooms, height, income {cell}").predict_proba(X).to_numpy()
    )


@pytest.mark.parametrize(
    "cell, says",
    [("keep *", "cannot follow `keep`"), ("gaussian *\nbins * into 2", "every column on line 2")],
)
def test_mistake(rows, cell, says):
    with pytest.raises(bm.BayesError, match=says):
        learn(rows, cell)


def test_a_gap_for_one_column(tmp_path):
    rows = pd.DataFrame(
        {"chol": [0, 180.5, 0, 220, 200.5, 240], "kids": [0, 0, 1, 0, 1, 1], "y": list("pqpqpp")}
    )
    blanked = rows.assign(chol=rows.chol.replace(0, np.nan))
    learn(rows, "missing CHOL: 0").save(tmp_path / "model.json")
    model, expected = bm.load(tmp_path / "model.json"), learn(blanked, "")
    assert model.states("kids") == ("0", "1")
    assert model.table("chol")["mean"].tolist() == [220.25, 200.25]
    pd.testing.assert_frame_equal(model.predict_proba(rows), expected.predict_proba(blanked))
    pd.testing.assert_frame_equal(model.update(rows).table("chol"), expected.update(blanked).table("chol"))
    fitted = NaiveBayesClassifier(missing={"chol": 0}).fit(rows[["chol", "kids"]], rows.y)
    assert fitted.predict_proba(rows[["chol", "kids"]]) == pytest.approx(model.predict_proba(rows).to_numpy())
    with pytest.raises(bm.DataError, match="did you mean chol"):
        learn(rows, "missing choll: 0")


def test_pairs_of_words_are_scikit_learn_s_bigrams(people, tmp_path):
    notes = people.note + np.resize([", Café w1", "!", " naïve—w2 w2 w2"], 240)
    rows = pd.DataFrame({"note": notes, "kind": people.kind})
    counter = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2))
    peer = MultinomialNB().fit(counter.fit_transform(notes[:200]), rows.kind[:200])
    expected = peer.predict_proba(counter.transform(notes[200:]))

    learn(rows[:100], "text note as pairs").save(tmp_path / "model.json")
    model = bm.load(tmp_path / "model.json").update(rows[100:200])
    assert model.core.cpds[0].vocabulary == tuple(counter.get_feature_names_out())
    assert model.predict_proba(rows[200:]).to_numpy() == pytest.approx(expected)
    assert model.posterior("kind", {"note": notes[200]})["a"] == pytest.approx(expected[0, 0])
    assert "café w1" in str(model.ask('classify "Café w1"'))
    fitted = NaiveBayesClassifier(pairs="note").fit(rows[["note"]][:200], rows.kind[:200])
    assert fitted.predict_proba(rows[["note"]][200:]) == pytest.approx(expected)


def test_columns_numbered(people, tmp_path):
    rows = people[["height", "colour", "kind"]]
    expected = learn(rows, "columns x1, x2, x3").predict_proba(rows.to_numpy())
    rows.to_csv(tmp_path / "bare.csv", index=False, header=False)
    rows.to_csv(tmp_path / "headed.csv", index=False)
    typed = "".join(f"\n    {line}" for line in (tmp_path / "bare.csv").read_text().splitlines())
    models = [learn(table, "columns *") for table in (rows, rows.to_numpy(), *tmp_path.iterdir())]
    for model in (*models, bm.naivebayes(f"columns *\ndata:{typed}")):
        assert model.variables == ("x1", "x2", "x3")
        pd.testing.assert_frame_equal(model.predict_proba(tmp_path / "bare.csv"), expected)
