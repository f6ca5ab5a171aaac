"""A number that is mostly one value, in all or in a class, is not read as Gaussian unasked."""

from collections import Counter
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import bayesmagic as bm
from bayesmagic.data.majority import Vote
from bayesmagic.sklearn import NaiveBayesClassifier


def vote(numbers, weights):
    return Vote.of(numbers, weights, weights[~np.isnan(numbers)].sum())


def test_the_vote_finds_what_counting_finds():
    rng = np.random.default_rng(0)
    for _ in range(300):
        rows = rng.integers(1, 400)
        numbers = np.where(rng.random(rows) < rng.uniform(0.3, 0.7), rng.normal(0, 2), rng.normal(size=rows))
        numbers[rng.random(rows) < rng.choice([0, 0.95])] = np.nan
        weights = rng.integers(0, 9, rows) ** rng.choice([0.0, 1.0, 9.0])
        totals = Counter()
        for number, weight in zip(numbers[~np.isnan(numbers)], weights[~np.isnan(numbers)], strict=True):
            totals[number] += weight
        winners = [number for number, weight in totals.items() if weight > totals.total() * 0.500000001]
        whole = vote(numbers, weights)
        assert ([whole.value] if whole.lead > 0 else []) == winners
        parts = np.array_split(np.argsort(numbers), 7)
        summed = reduce(Vote.__add__, [vote(numbers[part], weights[part]) for part in parts])
        assert not winners or (summed.lead > 0 and summed.value == winners[0])


def rare_class(rows, seed, common):
    """Simulated: `spike` is one value in 99% of the rows, and in every row of the rare class."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.04
    spike = np.where(~y & (rng.random(rows) < 0.01), rng.normal(0, 500, rows), 0) + common
    return pd.DataFrame({"spike": spike, "x": rng.normal(1.5 * y), "y": np.where(y, "rare", "usual")})


@pytest.mark.parametrize("common", [0, 40])
def test_such_a_column_costs_no_accuracy(common):
    train, test = rare_class(4000, 0, common), rare_class(4000, 1, common)
    without = float(bm.naivebayes("data df\nignore spike", df=train).ask("evaluate on t", t=test))
    model = bm.naivebayes("data df", df=train)
    assert without > 0.95
    assert float(model.ask("evaluate on t", t=test)) == pytest.approx(without, abs=0.002)
    assert float(model.ask("evaluate")) > 0.95
    fitted = NaiveBayesClassifier().fit(train[["spike", "x"]], train.y)
    assert fitted.score(test[["spike", "x"]], test.y) == pytest.approx(without, abs=0.002)


def test_such_a_column_still_tells_of_the_class_and_can_be_asked_for_as_gaussian():
    frame = pd.DataFrame({"gain": [0] * 70 + [i + 0.5 for i in range(30)], "y": ["p"] * 60 + ["q"] * 40})
    model = bm.naivebayes("data df\nsmooth none", df=frame)
    assert str(model.core.learned.report.columns[0].reason) == "mostly one value, so cut at 0.25"
    assert model.posterior("y", {"gain": 0})["p"] == pytest.approx(60 / 70)
    assert bm.naivebayes("data df\ngaussian gain", df=frame).table("gain")["mean"].tolist() == [0, 11.25]
    counts = frame.value_counts().reset_index()
    pd.testing.assert_frame_equal(
        bm.naivebayes("data df\nsmooth none\nweight count", df=counts).table("gain"), model.table("gain")
    )


# Simulated. Each draws the usual class's readings and the rare one's, from uniform u and standard normal z.
PACKED = {
    "a few small readings": lambda u, z: ((u > 0.28) * (100 + 30 * z), (u > 0.97) * abs(z)),
    "nothing but zeros": lambda u, z: ((u > 0.1) * (100 + 5 * z), 0 * z),
    "a few large readings": lambda u, z: ((u > 0.1) * (100 + 5 * z), (u > 0.95) * (100 + 5 * z)),
    "amid the column": lambda u, z: (7 + (u > 0.3) * 50 * z, 7 + (u > 0.9) * z),
    "on two values": lambda u, z: (np.where(u > 0.3, 900 + 300 * z, z > 0), z > 0),
}


def packed(shape, seed, rows=3000):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.04
    usual, rare = PACKED[shape](rng.random(rows), rng.normal(size=rows))
    return pd.DataFrame({"x": np.where(y, rare, usual), "y": np.where(y, "rare", "usual")})


@pytest.mark.parametrize("shape", PACKED)
def test_a_packed_class_does_not_win_the_rows_of_the_others(shape):
    train, test = packed(shape, 0), packed(shape, 1)
    guessing = (test.y == "usual").mean()
    assert (
        float(bm.naivebayes("data df\ngaussian x", df=train).ask("evaluate on t", t=test)) < guessing - 0.03
    )
    model = bm.naivebayes("data df", df=train)
    assert str(model.core.learned.report.columns[0].reason).startswith("far from normal, so cut at")
    assert float(model.ask("evaluate on t", t=test)) > guessing - 0.005
    assert float(model.ask("evaluate 3 folds")) > 0.95
    assert NaiveBayesClassifier().fit(train[["x"]], train.y).score(test[["x"]], test.y) > guessing - 0.005


def test_ordinary_numbers_stay_gaussian():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 600)
    narrow = {f"x{i}": rng.normal(i * y / 2, np.array([0.02, 0.2, 1])[y]) for i in range(12)}
    loaders = (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer)
    for frame in [pd.DataFrame({**narrow, "target": y}), *(load(as_frame=True).frame for load in loaders)]:
        columns = bm.naivebayes("data df\nclass target", df=frame).core.learned.report.columns
        assert {column.kind for column in columns[:-1]} == {"gaussian"}


@pytest.mark.parametrize("code", [-999, 9999])
def test_a_code_for_unknown_does_not_flatten_the_densities(code):
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.4
    clean = pd.DataFrame({"x": rng.normal(30 + 8 * y, 4), "y": y})
    coded = clean.assign(x=clean.x.mask(rng.random(1000) < 0.03, code))
    best = float(bm.naivebayes("data df", df=clean).ask("evaluate on t", t=clean))
    assert float(bm.naivebayes("data df", df=coded).ask("evaluate on t", t=clean)) > best - 0.02
