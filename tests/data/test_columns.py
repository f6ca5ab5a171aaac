"""Kinds, identifiers, missing cells, spellings and weights."""

import datetime
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.errors import DataError, LimitError, ModelError


def classifier(values, cell="", **more):
    frame = pd.DataFrame({"x": values, **more, "y": np.resize(["p", "q"], len(values))})
    return bm.naivebayes(f"data df\n{cell}", df=frame)


def report_of(model, name="x"):
    return next(column for column in model.core.learned.report.columns if column.name == name)


@pytest.mark.parametrize(
    "values, kind",
    [
        ([0.5, 1.5] * 3, "categorical"),
        ([1, 2, 3] * 2, "categorical"),
        ([1, 2, 3, 4, 1, 2], "gaussian"),
        ([*range(10)] * 5, "categorical"),
        ([*range(11)] * 5, "gaussian"),
        ([0.5, 1.5, 2.5] * 9, "gaussian"),
        (["1", "1.0", "2", "?", "3", "2"] * 2, "categorical"),
        ([f"this is note {i}" for i in range(6)], "text"),
        ([f"今天天气{i}" for i in range(12)], "text"),
        (["very high risk", "very low risk"] * 4, "categorical"),
        ([*range(5, 15)], "gaussian"),
        ([*range(5, 105)], "ignored"),
        ([*range(5, 14)], "gaussian"),
        ([1, 2, 3, 4, 4, 7, 7, 8, 9, 10], "gaussian"),
        ([f"u{i}" for i in range(10)], "ignored"),
        ([f"u{i % 101}" for i in range(150)], "ignored"),
        ([f"u{i % 100}" for i in range(150)], "categorical"),
        ([None] * 4, "ignored"),
        (["1", "2", "3", "4+", "1", "2"], "categorical"),
        (pd.Categorical([*range(20)] * 2), "categorical"),
        ([Decimal(i) / 8 for i in range(20)], "gaussian"),
    ],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_kind(values, kind, as_text):
    if as_text and not isinstance(values, pd.Categorical):
        values = [None if value is None else str(value) for value in values]
    assert report_of(classifier(values)).kind == kind


def test_a_column_that_is_asked_for_or_the_one_feature_of_a_table_of_counts_is_no_identifier():
    assert report_of(classifier([*range(120)], "keep x, y")).kind == "gaussian"
    assert report_of(classifier([f"u{i}" for i in range(12)], "weight n", n=2)).kind == "categorical"


def test_numbers_are_binned_in_a_network_and_kept_in_a_joint():
    frame = pd.DataFrame({"x": np.arange(9) / 2, "y": ["p", "q", "q"] * 3})
    assert bm.bayesnet("data df\nx -> y", df=frame).states("x") == ("<1", "1..2", "2..3", ">=3")
    assert bm.bayesnet("data df", df=frame).states("x")[:3] == ("0", "0.5", "1")


@pytest.mark.parametrize(
    "values, states",
    [
        (["b10", "b2", "a", "b2"], ("a", "b2", "b10")),
        (["10", "2", "2.0", "10"], ("2", "10")),
        (["007", "7", "007", "7"], ("007", "7")),
        (["no", " Yes", "YES ", "Yes"], ("Yes", "no")),
        (["N", "Y", "y", "Y"], ("Y", "N")),
        (["yes", "y", "no", "yes"], ("yes", "no")),
        (["TRUE"] * 2, ("TRUE", "FALSE")),
        ([1, 1], ("0", "1")),
        ([False, True], ("True", "False")),
        (["None", "Some", "NA", "n/a", "NULL", "nan", "?", "", " ", None], ("None", "Some")),
        (["Na", "K", "NA", "K"], ("K", "Na")),
        (["New York", "new york", "Rome", "New York"], ("New York", "Rome")),
        (["é1x", "e\u03011x", "é1x", "b"], ("b", "é1x")),
        ([1, "1", 1.0, "two"], ("1", "two")),
        (np.array([0.1, 0.2], dtype=np.float32), ("0.1", "0.2")),
        (pd.array([2**60, 2**60 + 1, None], dtype="Int64"), (str(2**60), str(2**60 + 1))),
        ([datetime.date(2024, 1, 2), datetime.date(2024, 1, 1)], ("2024-01-01", "2024-01-02")),
        (pd.to_datetime(["2024-01-02", "2024-01-01", None]), ("2024-01-01", "2024-01-02")),
        (pd.cut([1, 7], [0, 5, 10, 15]), ("(0, 5]", "(5, 10]", "(10, 15]")),
    ],
)
def test_states(values, states):
    assert classifier(values, "categorical x").states("x") == states
    assert classifier(values[::-1], "categorical x").states("x") == states


def test_the_report_says_what_was_merged_missed_and_left_out():
    frame = pd.DataFrame(
        {"x": ["hot", "Hot", "hot", "-", "cold", "odd"], "y": ["p", "p", "q", "q", "q", "?"]}
    )
    model = bm.naivebayes('data df\nmissing "-"\nsmooth none', df=frame)
    report = model.core.learned.report
    assert (report.rows, report.unlabelled) == (5, 1)
    assert (report_of(model).missing, report_of(model).merged) == (1, (("hot", ("hot", "Hot")),))
    assert model.table("x").to_numpy().tolist() == [[0, 1], [0.5, 0.5]]
    assert model.posterior("y")["q"] == pytest.approx(3 / 5)


def test_states_that_differ_by_a_full_stop_are_reported():
    assert "male. and male" in classifier(["male", "male.", "female", "male"]).core.learned.report.notes[0]


def test_a_declared_state_is_not_missing_and_keeps_its_letter_case():
    model = classifier(["NA", "AA", "Aa", "?"], "x: NA, AA, Aa, aa\nsmooth none")
    assert model.table("x").to_numpy().tolist() == [[0.5, 0, 0.5, 0], [0, 1, 0, 0]]


@pytest.mark.parametrize(
    "values", [[1.5, 2.5, -999, 4.5, 5.5, 8.5], ["1.5", "2.5", "-999.0", "4.5", "5.5", "8.5"]]
)
def test_a_number_can_be_the_missing_code(values):
    assert classifier(values, "missing -999").core.cpds[0].mean[0] == 3.5


@pytest.mark.parametrize(
    "values, cell, error, says",
    [
        (["AA", "Aa", "aa", "aa"], "", DataError, "x: AA, Aa, aa"),
        (["AaBb", "aabb"], "", DataError, "letter case"),
        ([*map(str, range(0, 60, 2)), "unknown"], "", DataError, 'missing "unknown"'),
        ([*np.arange(30) / 4, np.inf], "", DataError, '"inf"'),
        (["85", "80", "83", "70", "68", "65", "about 64", "70"], "", DataError, "about 64"),
        (["a", "b"], "gaussian x", DataError, "no numbers"),
        (["a", "b"], "bins x at 3", DataError, "no numbers"),
        (["low", "hihg"], "x: low, high", DataError, "did you mean high"),
        ([1, -2], "weight x", DataError, "negative"),
        ([1, None], "weight x", DataError, "missing in 1 row"),
        ([0, 0], "weight x", DataError, "zero"),
        ([[1], [2]], "", DataError, "ignore"),
        (["a", "b"], "ignore xx", DataError, "did you mean x"),
        (["a", "b"], "class y\ngaussian y", ModelError, "class"),
        (["a", "b"], "prior p 0.5, q 0.6", bm.BayesError, "1.1"),
        ([1e200, -1e200, 3e200, 5.5], "", DataError, "rescale"),
    ],
)
def test_mistake(values, cell, error, says):
    with pytest.raises(error) as caught:
        classifier(values, cell)
    assert says in str(caught.value)
    assert caught.value.line is not None


def test_too_many_states_are_refused():
    with pytest.raises(LimitError, match="100,000"):
        classifier(np.arange(100_001) / 2, "categorical x")


def test_a_last_column_that_only_counts_the_rows_is_not_the_class():
    frame = pd.DataFrame({"x": ["a", "b", "b"] * 4, "y": ["p", "q"] * 6, "row": range(12)})
    core = bm.naivebayes("data df", df=frame).core
    assert (core.names, core.target) == (("x", "y"), 1)


def test_weights_are_repeated_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.choice(["u", "v"], 30),
            "b": rng.random(30),
            "c": rng.random(30),
            "y": rng.choice(["p", "q"], 30),
        }
    )
    repeats = rng.integers(1, 5, 30)
    weighted = bm.naivebayes("data df\nbins c into 3\nweight n", df=frame.assign(n=repeats))
    repeated = bm.naivebayes("data df\nbins c into 3", df=frame.loc[frame.index.repeat(repeats)])
    pd.testing.assert_frame_equal(weighted.predict_proba(frame), repeated.predict_proba(frame))


def test_a_constant_column_is_left_out():
    assert report_of(classifier([2.5] * 4, "gaussian x")).reason.code == "constant"


DAYS = pd.date_range("2023-12-20 08:30", periods=90, freq="31h")


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.date,
        DAYS.to_period("M"),
        DAYS.strftime("%Y%m%d").astype(int),
        DAYS[:3].repeat(30).strftime("%Y-%m-%d"),
        [*DAYS.strftime("%m/%d/%y")[:88], "-", "never"],
        *(DAYS.strftime(form) for form in ("%d.%m.%Y", "%B %d, %Y", "%a %d %b %Y %I:%M %p", "%b %Y")),
        pd.date_range("2024", periods=90, freq="7min").strftime("%H:%M"),
    ],
)
def test_a_date_is_left_out_however_it_is_spelled(dates):
    model = classifier(dates, a=np.resize(list("uvw"), 90))
    assert (report_of(model).kind, str(report_of(model).reason)) == ("ignored", "a date")
    assert "`date x as month, weekday`" in model.core.learned.report.notes[0]
    last = bm.naivebayes("data df", df=pd.DataFrame({"y": np.resize(["p", "q"], 90), "x": dates}))
    assert last.variables == ("y",)


@pytest.mark.parametrize(
    "name, first, kind",
    [("order_date", 45000, "ignored"), ("created_at", 17 * 10**8, "ignored"), ("salary", 45000, "gaussian")],
)
def test_a_date_that_is_a_number_is_known_by_its_name(name, first, kind):
    model = classifier(list("ab") * 15, **{name: first + np.arange(30) // 2})
    assert report_of(model, name).kind == kind


def test_a_date_that_is_asked_for_has_a_state_for_each_day():
    assert len(classifier(DAYS[:5].strftime("%B %d, %Y"), "keep x, y").states("x")) == 5


@pytest.mark.parametrize("form", [float, round, "{:.1f}%".format, "${:,.2f}".format])
def test_a_last_column_of_measurements_is_not_taken_for_the_class(form):
    prices = np.random.default_rng(0).normal(900, 200, 300)
    frame = pd.DataFrame({"x": np.resize(list("abc"), 300), "price": [form(price) for price in prices]})
    with pytest.raises(
        DataError, match=r"(?s)last column, price, holds measurements.*`class`.*`bins price into"
    ):
        bm.naivebayes("data df", df=frame)
    assert len(bm.naivebayes("data df\nbins price into 4", df=frame).states("price")) == 4
    assert bm.naivebayes("data df\nclass x", df=frame).table("price").shape == (3, 2)


@pytest.mark.parametrize("labels", [range(40), np.arange(1, 11) / 2, ["25%", "50%"], range(100, 1300, 100)])
def test_numbers_can_still_be_classes(labels):
    frame = pd.DataFrame({"x": np.resize(list("abc"), 240), "y": np.resize(list(labels), 240)})
    assert len(bm.naivebayes("data df", df=frame).states("y")) == len(labels)


def test_learned_edges_are_short_and_cut_where_the_quantiles_do():
    x = np.random.default_rng(0).normal(size=401)
    edges = classifier(x, "bins x into 4").core.variables[0].edges
    assert all(float(f"{edge:.6g}") == edge for edge in edges)
    assert (np.digitize(x, edges) == np.digitize(x, np.quantile(x, [0.25, 0.5, 0.75]))).all()


@pytest.mark.parametrize("spellings", [["ok", "OK", "Ok", "OK"], ["iphone", "iPhone", "IPHONE", "iPhone"]])
@pytest.mark.parametrize("others", [8, 117])
def test_a_word_in_three_spellings_among_free_answers_is_one_state(spellings, others):
    model = classifier([*spellings, *(f"answer{i}" for i in range(others))] * 3)
    assert len(model.states("x")) == others + 1
    assert report_of(model).merged[0][0] == spellings[1]


def test_letters_of_both_cases_are_not_merged():
    with pytest.raises(DataError, match="letter case"):
        classifier([*"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"] * 3)


def test_the_report_names_each_spelling_of_a_gap():
    model = classifier(["NA", "EU", " ? ", "", None, "-", "n/a", "EU"], 'missing "-"')
    assert report_of(model).gaps == ("-", "?", "NA", "n/a")


@pytest.mark.parametrize(
    "good, bad, others",
    [
        ("อร่อย", "แย่", ["อาหาร", "ร้านนี้", "บริการ", "มากๆ", "วันนี้"]),
        ("ແຊບ", "ຂີ້ຮ້າຍ", ["ອາຫານ", "ຮ້ານນີ້", "ບໍລິການ", "ຫຼາຍ", "ມື້ນີ້"]),
        ("ឆ្ងាញ់", "អាក្រក់", ["ម្ហូប", "ហាងនេះ", "សេវាកម្ម", "ណាស់", "ថ្ងៃនេះ"]),
        ("ကောင်း", "ဆိုး", ["အစားအစာ", "ဒီဆိုင်", "ဝန်ဆောင်မှု", "အရမ်း", "ဒီနေ့"]),
    ],
)
def test_text_with_no_spaces_between_words(good, bad, others):
    sentences = [
        "".join([*order[:2], word, *order[2:]]) for order in permutations(others, 4) for word in (good, bad)
    ]
    model = classifier(sentences[:160])
    assert report_of(model).kind == "text"
    chances = model.predict_proba({"x": sentences[160:]})["p"]
    assert (chances > 0.5).tolist() == [True, False] * 40
    assert model.posterior("y", {"x": sentences[160]})["p"] == pytest.approx(chances[0])
