"""A few rows are read in Python and many by Arrow, and both give the same model and the same predictions."""

import warnings

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.data import columns, documents, majority
from bayesmagic.data.backends import memory
from bayesmagic.inference.batch import naive_bayes
from bayesmagic.learning import predict
from bayesmagic.model.cpd import gaussian
from bayesmagic.model.cpd.gaussian import statistics

CELLS = {
    "states": ["a", " a", "Blue\u00a0", "blue", "NA", "?", "Na", "", None, "ΑΓΝΩΣΤΟΣ", "άλλο"],
    "codes": ["1", "2.0", "0012", "-999", "-999.0", "1e3", "+.5"],
    "labels": [-2, -1, 0, 1],
    "spread": [-2, 0, 5, -999],
}
WORDS = ["Red", "fox", "é", "中文", "ran,", "a_b", "x1", "it's", "ไทย"]


def table(rng, rows=40):
    y = rng.integers(0, 3, rows)
    cells = {name: [some[i] for i in rng.integers(0, len(some), rows)] for name, some in CELLS.items()}
    return pd.DataFrame(
        {
            **cells,
            "x": rng.normal(y),
            "gaps": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(1e6 + y)),
            "flat": np.where(y == 0, 3.0, rng.normal(size=rows)),
            "zeros": np.where(np.arange(rows) % 3, 0, rng.normal(size=rows)),
            "body": [" ".join(rng.choice(WORDS, rng.integers(0, 9))) for _ in range(rows)],
            "y": y,
        }
    )


def results(frame, new, cell):
    model = bm.naivebayes(f"data df\n{cell}", df=frame)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        answers = [model.predict_proba(rows) for rows in (new[:1], new[:9], new[["x", "gaps"]])]
    words = [model.core.learned.report, [str(one.message) for one in caught], [a.attrs for a in answers]]
    return words, np.concatenate(answers)


@pytest.mark.parametrize(
    "seed, cell",
    list(enumerate(["text body", 'missing -999, "ΑΓΝΩΣΤΟΣ"\ntext body as pairs', "text body as presence"])),
)
def test_the_short_ways_agree_with_the_long_ones(seed, cell, monkeypatch):
    rng = np.random.default_rng(seed)
    frame, new = table(rng), table(rng)
    new.loc[:2, "gaps"] = [-999, np.inf if seed == 2 else 1e6, np.nan]
    new.loc[0, ["states", "body"]] = "unheard", "unheard of"
    words, numbers = results(frame, new, cell)
    for module, name, value in [
        (columns, "FEW_VALUES", -1),
        (columns, "_MANY_ROWS", 0),
        (documents, "_FEW_TEXTS", -1),
        (majority, "_has_equal_neighbours", lambda numbers: True),
        (memory, "_FEW_CELLS", -1),
        (naive_bayes, "_MOST_GATHERED", -1),
        (gaussian, "_FEW_DENSITIES", -1),
        (statistics, "_FEW_ROWS", 0),
        (statistics, "_SAFE_TO_SQUARE", 0),
    ]:
        monkeypatch.setattr(module, name, value)
    long_words, long_numbers = results(frame, new, cell)
    assert words == long_words
    np.testing.assert_allclose(numbers, long_numbers, rtol=1e-7, atol=1e-12)


def test_each_prediction_reads_its_own_header_and_warns_again():
    frame = table(np.random.default_rng(0))[["x", "flat", "labels", "y"]]
    model = bm.naivebayes("data df", df=frame)
    for rows, target in [(frame, "y"), (frame.rename(columns=str.upper), "y"), (frame, "labels")]:
        fresh = bm.naivebayes("data df", df=frame)
        pd.testing.assert_frame_equal(model.predict_proba(rows, target), fresh.predict_proba(frame, target))
    record = frame.iloc[0].to_dict()
    pd.testing.assert_frame_equal(
        model.predict_proba(record, "labels"), fresh.predict_proba(frame[:1], "labels")
    )
    for _ in range(2):
        with pytest.warns(predict.UnseenValues, match="summed out flat"):
            model.predict(frame[["x", "labels"]])
