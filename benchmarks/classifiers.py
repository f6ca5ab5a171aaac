"""Naive Bayes against scikit-learn, and a graph's tables against pyAgrum, from the same raw DataFrame."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import bayesmagic as bm
from benchmarks.race import Race, timed

CLASSES = np.array(["north", "east", "south", "west"])


def categorical(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Simulated: 70 columns of strings, with 2 to 11 states."""
    label = rng.integers(0, len(CLASSES), rows)
    columns = {}
    for i in range(70):
        states = np.array([f"state_{s}" for s in range(2 + i % 10)])
        columns[f"x{i}"] = states[(label * (i % 3) + rng.geometric(0.2, rows)) % len(states)]
    return pd.DataFrame({**columns, "label": CLASSES[label]})


def gaussian(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Simulated: 20 columns of floats."""
    label = rng.integers(0, len(CLASSES), rows)
    columns = {f"x{i}": rng.normal(label * rng.normal(0, 0.3), 1 + label / 10) for i in range(20)}
    return pd.DataFrame({**columns, "label": CLASSES[label]})


def news(race: Race, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """AG News titles and descriptions, paired anew within each topic so that no two items are the same."""
    items = pd.read_csv(race.corpus / "data/text/ag_news_test.csv", names=["topic", "title", "text"])
    items = items[(items.title + items.text).map(str.isascii)]  # where the two rules for words agree
    parts = []
    for topic, its in items.groupby("topic"):
        title, text = np.divmod(rng.choice(len(its) ** 2, rows // 4, replace=False), len(its))
        body = its.title.to_numpy()[title] + " " + its.text.to_numpy()[text]
        parts.append(pd.DataFrame({"body": body.tolist(), "label": CLASSES[topic - 1]}))
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


def against_sklearn(race: Race, label: str, frame: pd.DataFrame, cell: str, peer: Callable[[], Any]) -> None:
    features = frame.drop(columns="label")
    theirs = features.get("body", features)  # a vectoriser takes one column
    repeats = 1 if race.quick else 5
    ours, model = timed(lambda: bm.naivebayes(f"data df\nclass label\n{cell}", df=frame), repeats)
    seconds, fitted = timed(lambda: peer().fit(theirs, frame["label"]), repeats)
    race.ratio(f"{label}: fit", ours, {"scikit-learn": seconds})

    ours, best = timed(lambda: model.predict(features), repeats)
    seconds, expected = timed(lambda: fitted.predict(theirs), repeats)
    race.agree(label, float((best.to_numpy() != expected).mean()), 1e-5)
    race.ratio(f"{label}: predict", ours, {"scikit-learn": seconds})

    ours, chances = timed(lambda: model.predict_proba(features), repeats)
    seconds, expected = timed(lambda: fitted.predict_proba(theirs), repeats)
    race.agree(label, np.abs(chances[fitted.classes_.astype(str)].to_numpy() - expected).max(), 1e-6)
    race.ratio(f"{label}: predict_proba", ours, {"scikit-learn": seconds})

    row, their_row = features[:1], theirs[:1]
    ours, _ = timed(lambda: model.predict(row), repeats)
    seconds, _ = timed(lambda: fitted.predict(their_row), repeats)
    race.ratio(f"{label}: predict one row", ours, {"scikit-learn": seconds})


def run(race: Race) -> None:
    rng, scale = np.random.default_rng(0), 50 if race.quick else 1
    race.heading("Naive Bayes from a raw DataFrame, the peer's encoder or vectoriser included")
    for name, frame, cell, peer in (
        (
            "categorical {:,} × 70",
            categorical(100_000 // scale, rng),
            "",
            lambda: make_pipeline(OrdinalEncoder(), CategoricalNB()),
        ),
        (
            "Gaussian {:,} × 20",
            gaussian(500_000 // scale, rng),
            "variance population",
            lambda: GaussianNB(var_smoothing=0),
        ),
        (
            "Gaussian {:,} × 20",
            gaussian(150, rng),
            "variance population",
            lambda: GaussianNB(var_smoothing=0),
        ),
        (
            "Gaussian {:,} × 20, integer labels",
            gaussian(500_000 // scale, rng).assign(label=lambda frame: pd.factorize(frame.label)[0]),
            "variance population",
            lambda: GaussianNB(var_smoothing=0),
        ),
        (
            "text, {:,} news items",
            news(race, 40_000 // scale, rng),
            "text body",
            lambda: make_pipeline(CountVectorizer(token_pattern=r"\w+"), MultinomialNB()),
        ),
    ):
        against_sklearn(race, name.format(len(frame)), frame, cell, peer)
