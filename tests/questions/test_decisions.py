"""The questions about decisions, and what every other question means beside them. Figures are by hand."""

import re

import numpy as np
import pandas as pd
import pytest
from diagrams import OUTING, WILDCAT

import bayesmagic as bm
from bayesmagic.api import run_cell

INFORMED = OUTING + "Forecast -> Umbrella\n"
CAREFUL = "data example weather\nsmooth none\nloss(guess = no, play = yes) = 5\n"
NAMES = {"p": 0.5, "prize": 170, "outing": bm.bayesnet(OUTING), "weather": bm.naivebayes(CAREFUL)}
NAMES["wildcat"] = bm.bayesnet(WILDCAT)


def answers(text, magic="bayesnet"):
    return run_cell(text, magic, NAMES).answers


@pytest.mark.parametrize(
    "model, checks",
    [
        (OUTING, "MEU() is 70; EU(take | bad) is 52.926829; MEU(Forecast = good) is 94.915254"),
        (OUTING, "E[utility | take] - E[utility | leave] is -35; value Weather, Forecast is 21"),
        (OUTING, "E[utility | likelihood(Weather: sun 0.2, rain 0.9)] is 52.926829"),
        (OUTING, "E[utility | belief(Weather: sun 0.2, rain 0.8)] is 60; E[utility | do(bad)] is 70"),
        (OUTING, "E[utility | rain or bad] is 54.090909; value Weather | rain is 0"),
        (OUTING, "E[utility | 2 times (Forecast = bad)] is 64.833948"),
        (OUTING, "solve P(Weather = rain) for decide is 8/15; solve U(take, rain) for decide is 560/3"),
        (OUTING, "solve U(leave, rain) for E[utility] = 76 is 20; solve P(rain) for P(bad) = 0.55 is 0.5"),
        (OUTING, "P(rain | bad) is 27/41; P(take | bad) is 0; P(take | do(take)) is 1"),
        (
            INFORMED,
            "P(rain | take) is 27/41; P(rain | do(take)) is 0.3; value Forecast is 0; value Weather is 13.3",
        ),
        (
            INFORMED,
            "map Umbrella | rain is take; independent Weather, Umbrella is no; E[utility | take] is 35",
        ),
        (WILDCAT, "E[Payoff] is 32.5; E[utility | Drill] is 20; value Oil is 32.5; value Result is 0"),
        (
            WILDCAT,
            "decide Drill | not Test is yes; solve loss(Test) for decide Test is 12.5; P(Drill) is 0.59",
        ),
        ("use outing\nU(take, rain) = $prize\n", "E[utility | take] is 65; E[utility | leave] is 70"),
        (
            "use outing\nloss Fee(Umbrella) = take 0, leave 35\n",
            "decide is take; decide is leave; E[Fee] is 0",
        ),
        ("use outing\ndecision Forecast\n", "E[utility] is 70; value Weather is 21"),
        (
            "decision B\ndecision A\nA -> B\nP(X) = 0.5\nX -> A\n"
            "U(B, X):\n yes, yes: 1\n no, no: 1\n *, *: 0\n",
            "E[utility] is 1",
        ),
        (
            "decision Stock: 1..3\nP(Demand) = 1 0.2, 2 0.5, 3 0.3\n"
            "Profit = 3 * min(Stock, Demand) - 2 * Stock\nU(Profit) = Profit\n",
            "decide is 2; E[utility] is 1.4; value Demand is 0.7",
        ),
        ("P(A) = 0.2\nU(A) = yes 10, no -5\n", "E[utility] is -2; E[utility | A] is 10"),
        (
            "loss: 0, 4\nP(loss) = uniform\nP(U | loss = *) = 0.5\nU(U) = yes 8, no 0\n",
            "E[loss] is 2; E[utility] is 4",
        ),
        ("value: low, high\nP(value) = uniform\ndecision = value = low\n", "P(decision) is 0.5"),
        ("use weather\n", "E[loss] is 5/14; decide | sunny, cool, high, windy is yes; value windy is 0"),
        (
            "data example weather\nplay -> windy\nsmooth none\ndecision Go\nwindy -> Go\n"
            "P(Fun | Go, play):\n yes, yes: 0.9\n *, *: 0\nU(Fun) = yes 10, no 0\nU(Go) = yes -5, no 0\n",
            "E[utility] is 1; decide Go | windy is no",
        ),
    ],
)
def test_figures(model, checks):
    assert all(answers(model + "\n".join(f"expect {check}" for check in checks.split("; "))))


@pytest.mark.parametrize(
    "marked, cause",
    [
        (OUTING + "‹P(Umbrella) = take 0.5, leave 0.5›", "is a decision, so it has no probabilities"),
        (OUTING + "‹Umbrella = Weather = rain›", "is a decision, so it has no probabilities"),
        ("decision D\nP(A | D = *) = 0.5\n‹A -> D›", "cycle"),
        ("P(A) = 0.5\ndecision D\n‹U(D, A):›\n yes, *: 1\n no, no: 2", "no row for D = no, A = yes"),
        ("decision D\n‹U(D) = 1›", r"add U\(not D\)"),
        ("decision D\n‹U(D)›\n yes: 1\n no: 0", "ends with a colon"),
        ("decision D\nU(D) = ‹1, 2›", "one number"),
        ("decision D\nU(D) = 1\nU(not D) = 0\n‹U(D) = 2›", "line 2 already gave"),
        ("decision D\nU(‹Dee›) = 1", "Dee"),
        ("decision D\nX ~ normal(0, 1)\nU(‹X›, D):\n *, *: 1", "needs states"),
        (
            "use outing\n‹Weather: sun, rain, snow›\nP(Weather) = uniform\nP(Forecast | Weather) = uniform",
            "other states",
        ),
        ("use outing\n‹data example weather›", "cannot be learned again"),
        ("data example weather\n‹decision D›", "joint distribution"),
        ("decision D\nP(A | D = *) = 0.5\n‹P(A)›", "nothing says how D is decided"),
        ("P(A) = 0.5\n‹decide›", "no utilities"),
        (OUTING + "decide ‹Weather›", "not a decision"),
        (OUTING + "decide ‹Umbrella› | take", "already decided"),
        (OUTING + "‹P(rain | take)›", "force a choice"),
        (WILDCAT + "‹P(Oil | not Test)›", r"do\(not Test\)"),
        (WILDCAT + "‹E[utility | 2 times (Result = open)]›", "Result follows from Test"),
        (WILDCAT + "‹Drill -> Payoff›", "Payoff is a utility"),
        (OUTING + "‹Weather -> U›", "U is a utility"),
        ("use wildcat\n‹U(Oil, Drill):›\n *, *: 1", "could change Payoff"),
        ("decision D\nU(D):\n yes: ‹(70)›\n no: 0", "negative number"),
        ("decision D\nU(D) = ‹-$prize›", "minus sign"),
        ("decision D\nU(D):\n yes: ‹-$prize›", "minus sign"),
        ("decision D\nU(D ‹|› D) = 1", "was not expected"),
        (OUTING + "sensitivity E[utility | bad,‹,›]", "was not expected"),
        (OUTING + "‹Var(utility)›", "only the mean"),
        (OUTING + "E[‹loss›]", "has utilities"),
        (OUTING + "P(utility) = 0.5\nE[‹utility›]", "could be the variable"),
        (INFORMED + "‹expect decide Umbrella is take›", "depends on Forecast"),
        (INFORMED + "‹solve P(rain) for P(take) = 0.5›", "depends on the policy"),
        (INFORMED + "‹sensitivity P(take)›", "depends on the policy"),
        (WILDCAT + "‹decide Drill | Result = open›", "Result follows from Test"),
        (WILDCAT + "‹E[utility | Test or Drill]›", "Test is a decision"),
        (WILDCAT + "value ‹Result› for Test", "Result follows from Test"),
        (WILDCAT + "value ‹Drill›", "is a decision"),
        (WILDCAT + "‹decide Drill | not Test, Result = open›", "impossible"),
        (
            "data example weather\nhidden H\nH -> play, windy\nplay -> windy\n‹decision play›",
            "does not settle",
        ),
    ],
    ids=lambda value: value[-24:],
)
def test_mistakes_point_at_their_line(marked, cause):
    with pytest.raises(bm.BayesError, match=cause) as caught:
        answers(re.sub("[‹›]", "", marked))
    assert caught.value.span.line == marked.partition("‹")[0].count("\n") + 1


def test_an_unsettled_effect_stays_refused_beside_decisions(tmp_path):
    model = bm.bayesnet(
        "data example weather\nhidden H\nH -> play, windy\nplay -> windy\n"
        "decision Go\nU(Go, windy):\n *, *: 1"
    )
    model.save(tmp_path / "m.json")
    for its in (model, bm.load(tmp_path / "m.json")):
        for question in ("P(windy | do(play))", "E[utility | do(play)]"):
            with pytest.raises(bm.QuestionError, match="may not settle"):
                its.ask(question)


@pytest.mark.parametrize(
    "question",
    [
        "show graph",
        "show graph with tables",
        "show tables",
        "show joint",
        "show Drill",
        "show Result | Test",
        "whatif",
        "whatif not Test",
        "sample 3",
        "map",
        "informative Drill",
        "approximate P(Drill)",
        "explain P(Oil | Drill)",
        "explain E[utility]",
        "explain E[Payoff]",
        "explain decide Drill",
        "explain value Oil for Drill",
        "explain value",
        "decide Drill",
        "E[utility | Test = *]",
        "sensitivity E[utility]",
        "solve P(dry) for decide Drill",
    ],
)
def test_every_question_has_a_page_and_a_frame(question):
    answer = bm.bayesnet(WILDCAT).ask(question)
    assert answer.page().text() and answer.page().html() and answer.to_latex()
    assert len(answer.to_pandas())


def test_the_working():
    explained, valued, policy = (
        answer.page().text()
        for answer in answers(OUTING + "explain decide | bad\nexplain value Forecast")
        + answers(WILDCAT + "decide")
    )
    assert "0.3415 × 20 + 0.6585 × 70" in explained and "├ Umbrella = take: 52.93 ◂" in explained
    assert "0.59 × 94.92 + 0.41 × 52.93" in valued and "77.7 − 70" in valued
    assert re.search(r"yes +diffuse +no +-30.49", policy) and not re.search(r"no +closed", policy)


def test_the_slopes_are_those_of_the_sums():
    slopes = bm.bayesnet(INFORMED).ask("sensitivity E[utility]").to_pandas()["slope"]
    assert slopes["U(Umbrella = take, Weather = rain)"] == pytest.approx(0.27)
    assert slopes["P(Weather = rain)"] == pytest.approx(0.9 * 70 - (0.8 * 100 + 0.2 * 20))
    assert slopes["P(Forecast = bad | Weather = sun)"] == pytest.approx(0.7 * (20 - 100))


@pytest.mark.parametrize(
    "model, question, typed, slip",
    [
        (OUTING + "P(X) = 0.5\n", "E[utility]", "100", "likeliest outcome"),
        (WILDCAT, "decide Drill | not Test", "no", "likeliest outcome"),
        (WILDCAT, "E[utility]", "32.5", "cost left out"),
        (INFORMED, "E[utility]", "70", "deciding before seeing"),
        (OUTING, "decide | bad", "leave", "deciding before seeing"),
        (OUTING, "value Forecast", "77.7", "baseline not subtracted"),
        ("use weather\n", "classify sunny, cool, high, windy", "no", "likeliest outcome or prior ignored"),
    ],
)
def test_a_quiz_knows_the_slip(model, question, typed, slip):
    (answer,) = answers(f"{model}quiz {question}")
    assert answer.result.check(typed).misconception == slip
    assert answer.result.working_page().text()


@pytest.mark.parametrize("option, right", [("take", "35"), ("leave", "70")])
def test_a_quiz_marks_the_utility_of_any_option(option, right):
    (answer,) = answers(f"{OUTING}quiz E[utility | Umbrella = {option}]")
    assert answer.result.check(right).correct
    verdict = answer.result.check("0")
    assert not verdict.correct and not verdict.misconception


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    bad = rng.random(300) < 0.3
    return pd.DataFrame(
        {"debt": rng.normal(bad * 1.0, 1), "job": np.where(rng.random(300) < 0.4 + 0.3 * bad, "a", "b")}
    ).assign(risk=np.where(bad, "bad", "good"))


@pytest.mark.parametrize("setting", ["", "tune"])
def test_costs_move_every_guess_and_no_probability(loans, setting, tmp_path):
    plain = bm.naivebayes(f"data loans\n{setting}", loans=loans)
    model = bm.naivebayes("use plain\nloss(guess = good, risk = bad) = 5", plain=plain)
    chances = plain.predict_proba(loans)
    wanted = np.where(chances["bad"] > 1 / 6, "bad", "good")
    assert (wanted != plain.predict(loans)).any() and model.predict_proba(loans).equals(chances)
    model.save(tmp_path / "m.json")
    model.ask(f'predict loans into "{(tmp_path / "out.csv").as_posix()}"', loans=loans)
    assert (pd.read_csv(tmp_path / "out.csv")["guess"] == wanted).all()
    for its in (model, model.fit(loans), bm.load(tmp_path / "m.json")):
        assert (its.predict(loans) == wanted).all()
    row = loans[wanted != plain.predict(loans)].iloc[0]
    assert model.ask(f"classify debt = {row.debt}, job = {row.job}")["risk"] == "bad"
    for question in ("evaluate on loans", "evaluate 2 folds"):
        answer = model.ask(question, loans=loans)
        guess, truth = answer.predictions()["guess"], loans["risk"]
        loss = np.where(guess == truth, 0, np.where(guess == "good", 5, 1)).mean()
        assert answer.to_pandas()["mean loss"].iloc[0] == pytest.approx(loss)
        assert float(answer) == pytest.approx((guess == truth).mean())


def test_costs_outlast_new_rows_and_cell_text(loans):
    model = bm.naivebayes("data loans\nloss(guess, risk):\n good, bad: 5\n good, good: -1", loans=loans)
    more = loans.head(3).assign(risk="awful")
    for its in (
        model.update(more),
        bm.naivebayes("use m\nupdate more", m=model, more=more),
        bm.bayesnet(model.source),
    ):
        assert its.core.costs == {("good", "bad"): 5, ("good", "good"): -1}


def test_a_utility_is_shown_by_its_name():
    cell = "P(R) = 0.3\ndecision D: go, stay\nutility Payoff(D, R):\n  go, yes: 1\n  go, no: 5\n  stay, *: 2"
    shown = bm.bayesnet(cell).ask("show Payoff")
    assert "utility Payoff(D, R)" in repr(shown)
    assert shown.to_pandas().utility.tolist() == [1, 5, 2, 2]
