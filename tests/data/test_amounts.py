"""A column in one unit gives the model of its plain numbers."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

RNG = np.random.default_rng(0)
Y = np.resize(["p", "q"], 60)
CLEAN = pd.DataFrame({"x": np.round(RNG.normal(1500 * (Y == "p"), 1200) * 4) / 4, "y": Y})


def continental(x):
    return f"{x:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "dollars": lambda x: f"${x:,.2f}",
    "accounts": lambda x: f" $ {x:,.2f} " if x > 0 else f" $ ({-x:,.2f})",
    "brackets": lambda x: f"{x}" if x > 0 else f"({-x})",
    "minus last": lambda x: f"{x}" if x > 0 else f"{-x}-",
    "minus sign": lambda x: f"{x}".replace("-", "−"),
    "percent": lambda x: f"{x}%",
    "thousands": lambda x: f"{x / 1000}K" if abs(x) > 999 else f"{x}",
    "euros": lambda x: f"{continental(x)} €",
    "commas": continental,
    "words": lambda x: f"{x} days" if x > 9 else f"{x} day",
    "areas": lambda x: f"{x} sq ft",
}


def learn(rows, cell=""):
    return bm.naivebayes(f"data rows\n{cell}", rows=rows)


def column(values):
    return pd.DataFrame({"x": values, "y": np.resize(["p", "q"], len(values))})


@pytest.mark.parametrize("cell", ["", "gaussian x", "bins x into 3"])
@pytest.mark.parametrize("form", FORMS)
def test_the_model_of_the_plain_numbers(form, cell, tmp_path):
    dressed, clean = CLEAN.assign(x=CLEAN.x.map(FORMS[form])), learn(CLEAN, cell)
    dressed.to_csv(tmp_path / "rows.csv", index=False)
    learn(dressed, cell).save(tmp_path / "model.json")
    expected = clean.predict_proba(CLEAN)
    for model, rows in (
        (learn(tmp_path / "rows.csv", cell), tmp_path / "rows.csv"),
        (bm.load(tmp_path / "model.json"), dressed),
    ):
        pd.testing.assert_frame_equal(model.table("x"), clean.table("x"))
        for table in (CLEAN, rows, tmp_path / "rows.csv"):
            pd.testing.assert_frame_equal(model.predict_proba(table), expected)
        assert float(model.ask("evaluate on t", t=rows)) == float(clean.ask("evaluate on t", t=CLEAN))
        pd.testing.assert_frame_equal(model.update(rows).table("x"), clean.update(CLEAN).table("x"))
    assert float(learn(dressed, cell).ask("evaluate")) == float(clean.ask("evaluate"))


def test_the_estimator():
    dressed = CLEAN[["x"]].map(FORMS["accounts"])
    chances = NaiveBayesClassifier().fit(dressed, Y).predict_proba(dressed)
    assert chances == pytest.approx(learn(CLEAN).predict_proba(CLEAN).to_numpy())


def test_a_few_prices_are_states_that_are_numbers():
    model = learn(column(["$5", "$10.00", "$10", "$20"] * 3))
    assert model.states("x") == ("5", "10", "20")
    assert float(model.ask("P(x >= $10)")) == pytest.approx(1 - float(model.ask("P(x = 5)")))
    assert bm.naivebayes("use m\ndata rows", m=model, rows=column(["$5", "$20"])).states("x") == (
        "5",
        "10",
        "20",
    )


@pytest.mark.parametrize(
    "values, cell",
    [
        (["4K", "8K"], ""),
        (["$1", "$2", "$3", "$4+"], ""),
        (["$0-$9", "$10-$19"], ""),
        (["$5", "€5"], ""),
        (["$5", "$7"], "categorical x"),
    ],
)
def test_what_stays_as_it_is_spelled(values, cell):
    assert set(learn(column(values * 4), cell).states("x")) == set(values)


@pytest.mark.parametrize(
    "values, says",
    [
        ([f"{i} kg" for i in range(12)] + [f"{i} lb" for i in range(12)], 'one unit.*"0 kg" and "0 lb"'),
        ([f"${i}" for i in range(20)] + ["€3"], "also .€3"),
        ([f"{i}%" for i in range(20)] + ["0.45"], 'one unit.*"0%" and "0.45"'),
        ([*map(str, range(20)), "6 months"], "6 months"),
        ([*map(str, range(20)), "12B"], "12B"),
        ([f"${i}" for i in range(20)] + ["free"], 'missing "free"'),
        ([f"{i},250 kg" for i in range(1, 20)], "could mean 1250 or 1.25"),
        ([f"{i}.250 €" for i in range(1, 20)], "could mean 1.25 or 1250"),
        ([f"{i},250" for i in range(1, 20)], "could mean 1250 or 1.25"),
    ],
)
def test_what_has_no_one_reading(values, says):
    with pytest.raises(bm.DataError, match=says):
        learn(column(values))


@pytest.mark.parametrize("form, mean", [("${},250", 10250), ("{}.250 kg", 10.25)])
def test_three_digits_after_a_mark_with_one_usual_reading(form, mean):
    assert learn(column([form.format(i) for i in range(1, 20)])).table("x")["mean"].tolist() == [mean, mean]


def test_another_unit_is_not_taken_for_the_model_s():
    model, pounds = learn(column([f"{i} kg" for i in range(24)])), column([f"{i} lb" for i in range(24)])
    with pytest.warns(UserWarning, match="24 cells of x"):
        model.predict(pounds)
    for trained in (model, learn(CLEAN)):
        with pytest.raises(bm.DataError, match="0 lb"):
            trained.update(pounds)


def test_plain_numbers_may_go_on_in_brackets():
    first, rest = CLEAN[CLEAN.x > 0], CLEAN[CLEAN.x <= 0]
    model = learn(first).update(rest.assign(x=rest.x.map(FORMS["brackets"])))
    pd.testing.assert_frame_equal(model.table("x"), learn(CLEAN).table("x"))


@pytest.mark.parametrize("cell", ["", "bins x at -60, 1000"])
@pytest.mark.parametrize(
    "form, typed, number",
    [
        ("dollars", "$4.50", 4.5),
        ("dollars", "$1,234.50", 1234.5),
        ("dollars", "$1.2K", 1200),
        ("dollars", "($52.50)", -52.5),
        ("brackets", "(75.25)", -75.25),
        ("percent", "45%", 45),
        ("percent", "45", 45),
        ("thousands", "2K", 2000),
        ("euros", "1.200,5€", 1200.5),
        ("words", '"3 days"', 3),
    ],
)
def test_evidence_is_typed_as_the_column_is(form, typed, number, cell):
    model = learn(CLEAN.assign(x=CLEAN.x.map(FORMS[form])), cell)
    expected = learn(CLEAN, cell).posterior("y", {"x": number})["p"]
    assert float(model.ask(f"P(y = p | x = {typed})")) == pytest.approx(expected)
    assert model.posterior("y", {"x": typed.strip('"')})["p"] == pytest.approx(expected)


def test_edges_in_percent():
    model = learn(column([f"{i}%" for i in range(40)]), "bins x at 7%, 30%")
    assert model.states("x") == ("<7", "7..30", ">=30")
    assert float(model.ask("P(x >= 30% | y = p)")) == pytest.approx(6 / 23)


def test_evidence_in_another_unit_is_refused():
    with pytest.raises(bm.ModelError, match=r"it is in \$"):
        learn(CLEAN.assign(x=CLEAN.x.map(FORMS["dollars"]))).ask("P(y | x = €4)")


@pytest.mark.parametrize("first", ["(52.50),(1.25)", "1.2K,1.5K"])
def test_a_first_row_of_amounts_above_plain_numbers_is_no_header(first, tmp_path):
    path, rows = tmp_path / "rows.csv", CLEAN.assign(z=CLEAN.x)[["x", "z", "y"]]
    body = f"{first},p\n{rows.to_csv(index=False, header=False)}"
    path.write_text(f"x,z,y\n{body}")
    assert learn(path).core.learned.report.rows == 61
    path.write_text(body)
    with pytest.raises(bm.DataError, match="the first row looks like data"):
        learn(path)


def test_names_that_spell_amounts_are_still_a_header(tmp_path):
    rows = pd.DataFrame({"100m": CLEAN.x, "5K": CLEAN.x, "2024 sales": CLEAN.x, "y": Y})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert learn(tmp_path / "rows.csv").variables == tuple(rows)


@pytest.mark.parametrize("form", ["{} kg", "USD {}"])
def test_a_total_is_left_out_in_any_unit(form, tmp_path):
    rows = pd.DataFrame({"y": [*Y, "Total"], "x": [*CLEAN.x, CLEAN.x.sum()]})
    rows.assign(x=rows.x.map(form.format)).to_csv(tmp_path / "rows.csv", index=False)
    assert learn(tmp_path / "rows.csv", "class y").states("y") == ("p", "q")


def test_a_word_among_prices_is_named():
    with pytest.raises(bm.DataError, match=r'"\$0.99" and "Free"'):
        learn(column(["Free"] * 25 + [f"${i}.99" for i in range(15)]))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})",
        lambda x: f"{x:.2f}".replace(".", ",") + " €",
        "{:,.2f}".format,
    ],
)
def test_plain_numbers_may_be_money_in_a_later_table(write, tmp_path):
    model, later = bm.naivebayes("data df", df=CLEAN), CLEAN.assign(x=CLEAN.x.map(write))
    later.to_csv(tmp_path / "later.csv", index=False)
    expected = model.predict_proba(CLEAN)
    for rows in (later, CLEAN.astype(str), tmp_path / "later.csv", later, CLEAN):
        np.testing.assert_allclose(model.predict_proba(rows), expected)
