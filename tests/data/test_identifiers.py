"""Identifiers and codes are known by name and by form, whatever the rows' order or weights."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

RNG = np.random.default_rng(0)


def table(name, values):
    rows = len(values)
    return pd.DataFrame({name: values, "a": np.resize(list("uvw"), rows), "y": np.resize(["p", "q"], rows)})


def kind(frame, cell=""):
    return bm.naivebayes(f"data df\n{cell}", df=frame).core.learned.report.columns[0].kind


@pytest.mark.parametrize(
    "name, values, expected",
    [
        *((name, range(40), "ignored") for name in ("id", "PassengerId", "order_no", "CUSTID", "Unnamed: 0")),
        *((name, range(1, 15), "ignored") for name in ("Day", "No.", "#", "index", "patient", "编号")),
        ("id", range(6), "ignored"),
        ("Sample code number", RNG.integers(10**5, 10**7, 60).repeat(2)[:100], "categorical"),
        ("user_id", RNG.integers(0, 10**6, 200), "ignored"),
        ("phone", RNG.integers(10**9, 10**10, 30), "ignored"),
        ("x1", range(200), "ignored"),
        ("x1", RNG.integers(4 * 10**15, 5 * 10**15, 200), "ignored"),
        *(
            (name, RNG.integers(90210, 90240, 300), "categorical")
            for name in ("zip", "PostalCode", "store_id")
        ),
        ("office", [f"0{code}" for code in RNG.integers(2100, 2130, 300)], "categorical"),
        ("zip", [*map(str, RNG.integers(90210, 90240, 300)), "K1A 0B1"], "categorical"),
        ("patient_nbr", RNG.permutation(400)[:50], "ignored"),
        ("Volume", RNG.integers(2 * 10**9, 9 * 10**9, 250), "gaussian"),
        ("hours", range(1, 11), "gaussian"),
        ("age", range(18, 66), "gaussian"),
        ("salary", RNG.permutation(10**5)[:300], "gaussian"),
        ("id", RNG.random(50), "gaussian"),
        *(
            (name, RNG.integers(0, 60, 300), "gaussian")
            for name in ("paid", "lipid", "lines_of_code", "education-num", "mass index", "visits per zip")
        ),
    ],
)
def test_kind(name, values, expected):
    frame = table(name, list(values))
    assert kind(frame) == kind(frame.sample(frac=1, random_state=0)) == kind(frame.astype(str)) == expected
    assert kind(frame.assign(w=RNG.random(len(frame))), "weight w") == expected


@pytest.mark.parametrize("name", ["id", "x1"])
def test_a_sample_of_the_rows_does_not_make_an_identifier_a_feature(name):
    rng = np.random.default_rng(1)
    y = (rng.random(1200) < np.linspace(0.2, 0.8, 1200)).astype(int)
    frame = pd.DataFrame({name: range(1200), "x": rng.normal(2 * y), "y": y})
    train, later = frame[:400].sample(frac=0.75, random_state=0), frame[400:]
    expected = bm.naivebayes("data df", df=train[["x", "y"]]).predict_proba(later)
    pd.testing.assert_frame_equal(bm.naivebayes("data df", df=train).predict_proba(later), expected)
    with pytest.warns(UserWarning, match=f"left out {name}"):
        fitted = NaiveBayesClassifier().fit(train[[name, "x"]], train.y, sample_weight=np.ones(300))
    assert fitted.predict_proba(later[[name, "x"]]) == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("weight", [1, 3, 0.25])
def test_a_weight_does_not_make_an_identifier_a_feature(weight):
    assert kind(table("ref", [f"u{i}" for i in range(30)]).assign(n=weight), "weight n") == "ignored"


def test_a_table_of_counts_may_have_a_row_for_each_state():
    counts = pd.DataFrame(
        {"town": [f"t{i}" for i in range(12)], "coast": [True, False] * 6, "n": range(1, 13)}
    )
    assert bm.bayesnet("data df\nweight n", df=counts).posterior("town")["t11"] == pytest.approx(12 / 78)
