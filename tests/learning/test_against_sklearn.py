"""Under matching settings, the posteriors are scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

import bayesmagic as bm
from bayesmagic.model.cpd.text.documents import tokens

CLASSES = np.array(["a", "b", "c"])


@pytest.fixture(params=[300, 3000], ids=["few rows", "many rows"])
def labels(request):
    return np.random.default_rng(0).choice(3, request.param, p=[0.2, 0.3, 0.5])


@pytest.fixture(params=["plain", "counts", "fractions"])
def weights(request, labels):
    """Fractional weights have a mean of 1, as balanced class weights do: to us their scale means nothing."""
    counts = np.random.default_rng(1).integers(1, 7, len(labels))
    return {"plain": None, "counts": counts, "fractions": counts / counts.mean()}[request.param]


def ours(features, labels, weights, cell, test=None):
    frame = features.assign(y=CLASSES[labels], **({} if weights is None else {"w": weights}))
    model = bm.naivebayes(f"data df\nclass y\n{cell}\n{'' if weights is None else 'weight w'}", df=frame)
    return model.predict_proba(features if test is None else test)[CLASSES].to_numpy()


@pytest.mark.parametrize("alpha", [1, 0.3])
def test_categorical(labels, weights, alpha):
    codes = (labels[:, None] + np.random.default_rng(2).geometric(0.4, (len(labels), 5))) % np.arange(2, 7)
    frame = pd.DataFrame(codes).add_prefix("x").map("state{}".format)
    expected = CategoricalNB(alpha=alpha).fit(codes, labels, weights).predict_proba(codes)
    np.testing.assert_allclose(ours(frame, labels, weights, f"smooth {alpha}"), expected, atol=1e-9)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_gaussian(labels, weights, offset):
    numbers = np.random.default_rng(3).normal(labels[:, None], 1 + labels[:, None], (len(labels), 4)) + offset
    # The peer is given the numbers without their offset, which it would round away.
    plain = numbers - offset
    expected = GaussianNB(var_smoothing=0).fit(plain, labels, weights).predict_proba(plain)
    found = ours(pd.DataFrame(numbers).add_prefix("x"), labels, weights, "variance population")
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_gaussian_classes_that_lie_a_billion_apart(labels):
    numbers = (np.random.default_rng(4).normal(labels / 2) + 1e9 * (labels == 0))[:, None]
    expected = GaussianNB(var_smoothing=0).fit(numbers, labels).predict_proba(numbers)
    found = ours(pd.DataFrame({"x": numbers[:, 0]}), labels, None, "variance population")
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("cell, peer", [("text body", MultinomialNB), ("text body as presence", BernoulliNB)])
def test_text(labels, weights, cell, peer):
    rng = np.random.default_rng(5)
    words = np.array(
        ["Win", "win!", "don't", "e-mail", "café", "CAFÉ", "a_b", "3.14", "x", "(so)", "yes,no", "--"]
    )
    texts = pd.Series([" ".join(rng.choice(words[c * 2 :], rng.integers(1, 12))) for c in labels])
    test = pd.concat([texts[:50] + " never\tseen", pd.Series(["nothing known"])])
    counter = CountVectorizer(token_pattern=r"\w+").fit(texts)
    expected = peer().fit(counter.transform(texts), labels, weights).predict_proba(counter.transform(test))
    found = ours(texts.to_frame("body"), labels, weights, cell, test.to_frame("body"))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_real_news(corpus):
    frame = pd.read_csv(corpus / "data/text/ag_news_test.csv", names=["topic", "title", "body"])
    train, test = frame[:2000], frame[2000:2500]
    counter = CountVectorizer(token_pattern=r"\w+")
    peer = MultinomialNB().fit(counter.fit_transform(train.body), train.topic)
    found = bm.naivebayes("data df\nclass topic\nkeep body", df=train).predict_proba(test)
    np.testing.assert_allclose(found, peer.predict_proba(counter.transform(test.body)), atol=1e-9)


def test_bulk_splitting_follows_the_rule_for_words():
    rng = np.random.default_rng(6)
    letters = [*"aB_9 \t.,'-é\u00a0“”西瓜カİß", "e\u0301", "हि"]
    texts = ["x" + "".join(rng.choice(letters, 12)) for _ in range(200)]
    model = bm.naivebayes("data df\ntext body", df=pd.DataFrame({"body": texts, "y": "one"}))
    words = model.core.cpds[0]
    expected = pd.Series([word for text in texts for word in tokens(text)]).value_counts().to_dict()
    assert dict(zip(words.vocabulary, words.counts[0], strict=True)) == expected
