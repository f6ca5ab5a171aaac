"""scikit-learn's classifiers on the same rows, for `evaluate … against`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.data.encoded import EncodedData

TITLES = {"logistic": "logistic regression", "tree": "decision tree", "boosting": "gradient boosting"}

_DENSE_CELLS = 20_000_000
_MOST_CATEGORIES = 255  # that boosting takes as such; more are ordered by position


def baseline_posteriors(
    names: Sequence[str], train: EncodedData, test: EncodedData, seed: int
) -> Iterator[Floats]:
    """(classes, test rows) for each baseline. The two tables have the same variables."""
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    assert train.target is not None
    labels = train.codes[train.target]
    matrices = cache(lambda: _matrices(train, test))
    for name in names:
        learn_from, judge = _raw_columns(train, test) if name == "boosting" else matrices()
        if labels.min() == labels.max() or not learn_from.shape[1]:
            learner = DummyClassifier()
        elif name == "boosting":
            rows = np.unique(labels, return_counts=True)[1]
            stopping = "auto" if rows.min() > 1 else False  # it holds out some rows of each class
            learner = HistGradientBoostingClassifier(early_stopping=stopping, random_state=seed % 2**32)
        elif name == "logistic":
            learner = LogisticRegression(max_iter=1000)
        else:
            learner = DecisionTreeClassifier(random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.simplefilter("ignore", UserWarning)  # that a small table has nearly a class a row
            learner.fit(learn_from, labels, sample_weight=train.weights)
        posteriors = np.zeros((len(train.variables[train.target].states), test.rows))
        posteriors[learner.classes_] = learner.predict_proba(judge).T
        yield posteriors


def _raw_columns(train: EncodedData, test: EncodedData) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Numbers, states and gaps as they are, which boosting takes itself."""

    def column(table: EncodedData, v: int) -> Any:
        if v in train.numbers:
            return table.numbers.get(v, np.full(table.rows, np.nan))
        size, codes = len(train.variables[v].states), table.codes[v]
        if size > _MOST_CATEGORIES:
            return np.where(codes == MISSING, np.nan, codes)
        return pd.Categorical.from_codes(codes, pd.RangeIndex(size))

    features = [v for v in range(len(train.variables)) if v != train.target]
    first, second = (pd.DataFrame({str(v): column(side, v) for v in features}) for side in (train, test))
    varied = first.columns[first.nunique(dropna=False) > 1]
    return first[varied], second[varied]


def _matrices(train: EncodedData, test: EncodedData) -> tuple[Any, Any]:
    """States one-hot, numbers standardised and texts as tf-idf, each by the training rows alone."""
    from scipy import sparse

    blocks = [(np.zeros((train.rows, 1)), np.zeros((test.rows, 1)))]  # so that there is always a column
    for v, variable in enumerate(train.variables):
        if v in train.numbers:
            blocks.append(_standardised(train.numbers[v], test.numbers.get(v, np.full(test.rows, np.nan))))
        elif v in train.texts:
            blocks.append(_weighted_words(train, test, v))
        elif v != train.target:
            # The last row, which a missing cell's code of -1 picks, is all zeros.
            one_hot = sparse.eye_array(len(variable.states) + 1, len(variable.states), format="csr")
            blocks.append((one_hot[train.codes[v].astype(int)], one_hot[test.codes[v].astype(int)]))
    first, second = (
        sparse.hstack([sparse.csr_matrix(b) for b in side], "csr") for side in zip(*blocks, strict=True)
    )
    if not train.texts and (train.rows + test.rows) * first.shape[1] < _DENSE_CELLS:
        return first.toarray(), second.toarray()
    return first, second


def _standardised(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """A gap becomes the mean."""
    known = train[~np.isnan(train)]
    mean, spread = (known.mean(), known.std() or 1.0) if len(known) else (0.0, np.inf)
    first, second = (
        np.nan_to_num((side - mean) / spread).clip(-1e30, 1e30)[:, None] for side in (train, test)
    )
    return first, second


def _weighted_words(train: EncodedData, test: EncodedData, v: int) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfTransformer

    texts = train.texts[v]
    seen = np.flatnonzero(texts.matrix.sum(axis=0))
    if not len(seen) or v not in test.texts:
        return np.zeros((train.rows, 1)), np.zeros((test.rows, 1))
    known = test.texts[v].over(tuple(texts.vocabulary[i] for i in seen))
    weigher = TfidfTransformer()
    first = weigher.fit_transform(texts.matrix[:, seen])
    return first, weigher.transform(known.matrix)
