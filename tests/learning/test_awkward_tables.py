"""Tables that could be misread without a sign."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.learning.predict import UnseenValues

ROWS = pd.DataFrame({"size": np.arange(24) * 1.5, "sky": ["sun", "rain", "fog"] * 8, "y": ["a", "b"] * 12})


def learn(rows, more=""):
    return bm.naivebayes(f"data rows\n{more}", rows=rows)


def test_a_number_with_two_readings_matters_only_where_it_is_read_as_a_number(tmp_path):
    path = Path(tmp_path, "pay.csv")
    ROWS.assign(size=[f"{i + 1},250" for i in range(24)]).to_csv(path, index=False)
    assert learn(path, "ignore size").variables == ("sky", "y")
    assert "1,250" in learn(path, "categorical size").states("size")
    assert bm.bayesnet("data path\nsky -> y", path=path).variables == ("sky", "y")
    model = learn(ROWS)
    for use in (
        learn,
        lambda rows: learn(rows, "weight size"),
        lambda rows: model.ask("evaluate on rows", rows=rows),
        model.predict,
        model.update,
        model.log_likelihood,
    ):
        with pytest.raises(bm.DataError, match=r"could mean 1250 or 1\.250"):
            use(path)


@pytest.mark.parametrize("kind", [">f8", "float16", "timedelta64[ms]", "timedelta64[ns]"])
def test_the_storage_of_numbers_does_not_change_them(kind):
    sizes = pd.to_timedelta(ROWS["size"], unit="s") if "delta" in kind else ROWS["size"]
    model = learn(ROWS.assign(size=sizes.astype(kind)))
    assert np.allclose(model.table("size")["mean"], ROWS.groupby("y")["size"].mean())


def test_complex_numbers_are_refused():
    with pytest.raises(bm.DataError, match="complex"):
        learn(ROWS.assign(size=ROWS["size"] + 1j))


def test_a_renamed_feature_is_not_summed_out_in_silence():
    with pytest.warns(UnseenValues, match="summed out size.*did not read length"):
        learn(ROWS).predict(ROWS.rename(columns={"size": "length"}))


def test_predict_takes_features_with_no_names_and_a_single_row(tmp_path):
    model, features = learn(ROWS), ROWS.drop(columns="y")
    expected = model.predict_proba(ROWS)
    features.to_csv(tmp_path / "new.csv", header=False, index=False)
    assert np.allclose(model.predict_proba(features.to_numpy()), expected)
    assert np.allclose(model.predict_proba(tmp_path / "new.csv"), expected)
    pd.testing.assert_frame_equal(model.predict_proba(ROWS.iloc[5]), expected.iloc[[5]])
