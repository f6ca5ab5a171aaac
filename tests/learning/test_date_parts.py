"""`date … as` gives the model of the parts that pandas works out."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

RNG = np.random.default_rng(0)
WHEN = pd.Timestamp("2022-01-01") + pd.to_timedelta(RNG.integers(0, 2 * 365 * 1440, 400), unit="min")
Y = np.where(RNG.random(400) < 0.2 + 0.4 * (WHEN.day_of_week > 4) + 0.3 * (WHEN.month > 9), "yes", "no")
ROWS = pd.DataFrame({"Signup": WHEN, "y": Y})
PARTS = ["year", "month", "day", "weekday", "hour"]
BY_HAND = pd.DataFrame(
    {**{part: getattr(WHEN, part.replace("weekday", "day_of_week")) for part in PARTS}, "y": Y}
)
EVERY_PART = f"date Signup as {', '.join(PARTS)}"


def learn(rows, cell="date Signup as month, weekday"):
    return bm.naivebayes(f"data rows\n{cell}", rows=rows)


def dated(dates):
    return pd.DataFrame({"Signup": dates, "y": np.resize(["yes", "no"], len(dates))})


@pytest.mark.parametrize(
    "dates",
    [
        WHEN,
        WHEN.tz_localize("Asia/Kolkata"),
        WHEN.astype(object),
        WHEN.strftime("%Y-%m-%dT%H:%M:%SZ"),
        WHEN.strftime("%d.%m.%Y %H:%M"),
        WHEN.strftime("%m/%d/%y %I:%M %p"),
        WHEN.strftime("%Y/%m/%d %I:%M:%S %p GMT+2"),
        pd.Categorical(WHEN.strftime("%d %B %Y, %H:%M")),
    ],
)
def test_training_prediction_evaluation_and_update(dates, tmp_path):
    rows, expected = ROWS.assign(Signup=dates), learn(BY_HAND, "categorical *")
    learn(rows[:300], EVERY_PART).save(tmp_path / "model.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rows.to_csv(tmp_path / "bare.csv", index=False, header=False)
    model = bm.load(tmp_path / "model.json").update(rows[300:])
    for table in (rows, ROWS, tmp_path / "rows.csv", tmp_path / "bare.csv"):
        pd.testing.assert_frame_equal(model.predict_proba(table), expected.predict_proba(BY_HAND))
    answer = model.ask("evaluate on rows", rows=rows)
    assert float(answer) == float(expected.ask("evaluate on rows", rows=BY_HAND))
    assert "Summed out" not in str(answer)


def test_states_follow_the_calendar():
    model = learn(ROWS)
    assert model.variables == ("Signup.month", "Signup.weekday", "y")
    assert model.states("Signup.weekday") == ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    assert learn(ROWS[WHEN.month > 6]).update(ROWS[WHEN.month <= 6]).states("Signup.month")[:2] == (
        "Jan",
        "Feb",
    )
    plain = learn(ROWS, "date Signup as month, weekday\nsmooth none")
    assert float(plain.ask("P(Signup.weekday >= Saturday)")) == pytest.approx((WHEN.day_of_week > 4).mean())
    assert float(plain.ask("P(y | Signup.month = 3)")) == pytest.approx((Y[WHEN.month == 3] == "yes").mean())
    assert float(plain.ask("evaluate")) > 0.6


def test_in_a_network_a_joint_and_a_model_that_is_used():
    share = (Y[WHEN.month == 3] == "yes").mean()
    for cell in (
        "Signup.month -> y\nsmooth none",
        "keep Signup, y",
        "Signup.month -> y\nP(Signup.month) = uniform\nsmooth none",
    ):
        model = bm.bayesnet(f"data rows\ndate Signup as month\n{cell}", rows=ROWS)
        assert float(model.ask("P(y | Mar)")) == pytest.approx(share)
    model = learn(ROWS)
    again = bm.naivebayes("use model\ndata rows", model=model, rows=ROWS)
    pd.testing.assert_frame_equal(again.predict_proba(ROWS), model.predict_proba(ROWS))
    for cell in ("keep Signup.month, y", "ignore Signup.weekday"):
        fewer = bm.naivebayes(f"use model\ndata rows\n{cell}", model=model, rows=ROWS)
        assert fewer.variables == ("Signup.month", "y")


def test_a_sample_can_be_predicted():
    model = learn(ROWS)
    drawn = model.ask("sample 5").to_pandas()
    expected = [model.posterior("y", row)["yes"] for row in drawn.drop(columns="y").to_dict("records")]
    assert model.predict_proba(drawn)["yes"].tolist() == pytest.approx(expected)


def test_the_estimator():
    fitted = NaiveBayesClassifier(dates={"Signup": PARTS}).fit(ROWS[["Signup"]], Y)
    expected = learn(BY_HAND, "categorical *").predict_proba(BY_HAND)[fitted.classes_]
    assert fitted.predict_proba(ROWS[["Signup"]]) == pytest.approx(expected.to_numpy())
    with pytest.warns(UserWarning, match="left out Signup .a date.*dates="):
        NaiveBayesClassifier().fit(ROWS[["Signup"]], Y)
    with pytest.raises(ValueError, match="parts of a date"):
        NaiveBayesClassifier(dates={"Signup": "week"}).fit(ROWS[["Signup"]], Y)


def test_one_date_settles_the_order_for_its_whole_column():
    unclear = ["01/02/2024", "03/02/2024"]
    day_first = learn(dated([*unclear, "13/02/2024"]), "date Signup as month")
    assert day_first.states("Signup.month") == ("Feb",)
    assert learn(dated([*unclear, "01/13/2024"]), "date Signup as month").states("Signup.month") == (
        "Jan",
        "Mar",
    )
    assert learn(dated(unclear), "date Signup as year").states("Signup.year") == ("2024",)
    assert day_first.update(dated(unclear)).states("Signup.month") == ("Feb",)


def test_a_table_to_predict_settles_its_own_order_or_takes_that_of_training():
    model = learn(ROWS.assign(Signup=WHEN.strftime("%d/%m/%Y")))
    expected, early = model.predict_proba(ROWS), WHEN.day <= 12
    pd.testing.assert_frame_equal(model.predict_proba(dated(WHEN.strftime("%m/%d/%Y"))), expected)
    unclear = dated(WHEN.strftime("%d/%m/%Y"))[early]
    pd.testing.assert_frame_equal(model.predict_proba(unclear), expected[early])
    with pytest.raises(bm.DataError, match="day or its month first"):
        learn(ROWS).predict(unclear)


def test_a_bare_date_is_midnight_only_among_times():
    model = learn(dated(["2024-03-05", "2024-03-05 07:30"] * 2), "date Signup as hour, day")
    assert model.states("Signup.hour") == ("0", "7")
    with pytest.warns(UserWarning, match="summed out Signup.hour"):
        assert model.predict_proba(dated(["2024-03-05"]))["yes"][0] == pytest.approx(0.5)


def test_gaps_and_dates_that_are_numbers():
    model = learn(dated([20240305, None, 0, 20241231]), "date Signup as month\nmissing Signup: 0")
    assert model.states("Signup.month") == ("Mar", "Dec")
    assert model.core.learned.report.columns[1].missing == 2


@pytest.mark.parametrize(
    "dates, cell, says",
    [
        (["01/02/2024", "03/04/2024"], "date Signup as month", '"01/02/2024".*day or its month first'),
        (["13/02/2024", "02/14/2024"], "date Signup as month", '"02/14/2024" and "13/02/2024"'),
        (["2024-01-01", "soon"], "date Signup as month", 'missing Signup: "soon"'),
        (["red", "blue"], "date Signup as month", "has no months"),
        (["2024-01-01", "2024-01-02"], "date Signup as hour", "have no hour"),
        (["2024-01-01"], "date Signup as week", "did you mean `as weekday`"),
        (["2024-01-01"], "date Signpu as day", "did you mean Signup"),
        (["2024-01-01"], "date Signup as day\ngaussian Signup.day", "part of a date"),
        (["2024-01-01"], "date Signup as day\nSignup -> y", "such as Signup.day"),
    ],
)
def test_mistake(dates, cell, says):
    with pytest.raises(bm.BayesError, match=f"(?s){says}") as caught:
        learn(dated(dates), cell)
    assert caught.value.line >= 2


def test_a_whole_date_as_evidence(tmp_path):
    learn(ROWS.assign(Signup=WHEN.strftime("%d/%m/%Y %H:%M")), "date Signup as year, month, hour").save(
        tmp_path / "m.json"
    )
    model = bm.load(tmp_path / "m.json")
    expected = model.predict_proba(dated(["2023-03-05 14:30"]))["yes"][0]
    for date in ("2023-03-05 14:30", "5/3/23 2:05 pm", pd.Timestamp("2023-03-05 14:00")):
        assert model.posterior("y", {"signup": date})["yes"] == pytest.approx(expected)
        assert float(model.ask(f'P(y | Signup = "{date}")')) == pytest.approx(expected)
    # It has no hour, and its year is new.
    assert float(model.ask("P(y | Signup = 2031-03-05)")) == float(model.ask("P(y | Mar)"))
    assert "Signup.month = Mar" in str(model.ask("classify Signup = 2023-03-05"))
    assert model.posterior("y", {"Signup": pd.NaT})["yes"] == pytest.approx((Y == "yes").mean())


@pytest.mark.parametrize(
    "question, says",
    [
        ("P(y | Signup = 05/03/2023)", "day or its month first"),
        ("P(y | Signup = soon)", "no state of Signup.month or Signup.weekday"),
        ("P(y | Signup > 2023-01-01)", "name Signup.month or Signup.weekday"),
    ],
)
def test_mistake_in_evidence(question, says):
    with pytest.raises(bm.BayesError, match=says):
        learn(ROWS).ask(question)


def test_months_as_excel_writes_them_are_dates_and_a_mangled_range_is_a_state():
    months = pd.date_range("2022-01-01", periods=24, freq="MS")
    frame = pd.DataFrame({"size": ["0-4", "05-Sep", "Oct-14", "15-19"] * 6, "y": list("aab") * 8})
    short, plain = (
        bm.naivebayes("data df\nclass y\ndate m as month, year", df=frame.assign(m=months.strftime(form)))
        for form in ("%b-%y", "%Y-%m")
    )
    assert short.source == plain.source
    assert "Oct-14" in short.states("size")
