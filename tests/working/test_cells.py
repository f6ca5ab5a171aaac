"""The working as a user sees it, on textbook examples and at awkward sizes."""

import math
import re
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.common.progress import listening

TEST = """
P(Cancer) = 0.008
P(Positive | Cancer) = 0.98
P(not Positive | not Cancer) = 0.97
"""
DICE = """
P(Die) = fair 3/4, loaded 1/4
P(Crit | Die):
    fair:   0.1
    loaded: 0.5
"""
MAIL = """
data:
    text,                      label
    Win a free prize now,      spam
    "Free entry, win cash",    spam
    Lunch at noon?,            ham
    Are you free for lunch,    ham
    See you at the café,       ham
text text"""
JOINT = "P(A, B):\n  1, 1: 0.35\n  1, 0: 0.15\n  0, 1: 0.15\n  0, 0: 0.35"
SHOP = "data example buys_computer\nsmooth none"
BUYER = "age <= 30, income = medium, student, credit_rating = fair"


def shown(answer):
    return re.sub(r" +", " ", repr(answer))


def many_features(count):
    lines = [f"P(F{i} | C) = 0.2\nP(F{i} | not C) = {0.1 if i % 2 else 0.4}" for i in range(count)]
    return "\n".join(["P(C) = 0.3", *lines]), ", ".join(f"F{i}" for i in range(count))


def test_the_board_shows_fractions_as_counted():
    answer = bm.naivebayes(SHOP).ask(f"classify {BUYER}")
    for line in [
        "buys_computer = yes with probability 0.8045",
        "P(class) 9/14 0.6429 5/14 0.3571",
        "age = <=30 2/9 0.2222 3/5 0.6000",
        "student = yes 6/9 0.6667 1/5 0.2000",
        "P(X | class) 0.04390 0.01920",
        "P(X | class) P(class) 0.02822 0.006857",
        "P(class | X) 0.8045 0.1955 ÷ P(X) = 0.03508",
    ]:
        assert line in shown(answer)
    assert answer["buys_computer"] == "yes"
    assert answer.to_pandas().loc["P(class | X)", "yes"] == pytest.approx(1000 / 1243)


@pytest.mark.parametrize(
    "cell, question, lines",
    [
        ("data example buys_computer", "age = 31…40", ["5/12 0.4167 1/8 0.1250", "summed out: income"]),
        (SHOP, "age = 31…40", ["0/5 = 0", "rules out buys_computer = no", "smooth laplace"]),
        (
            "P(C) = 0.5\nP(X | C):\n    yes: normal(1116, 2000)\n    no: normal(0, 1)",
            "X = 3",
            ["normal(1116, 2000)"],
        ),
        (SHOP, "income in (low, medium)", ["7/9 0.7778 3/5 0.6000"]),
        (SHOP + "\nprior uniform", "student", ["P(class) 0.5 0.5"]),
        (
            "data example weather_numeric\nsmooth none",
            "outlook = sunny, temperature = 66, humidity = 90, windy",
            ["0.03396 normal(73, 6.164)", "0.2079 0.7921"],
        ),
        (MAIL, 'text = "win FREE free tickets"', ["(2/29)²", '"tickets"', "0.1246 0.8754"]),
        (MAIL + " as presence", 'text = "win FREE free tickets"', ["14 words absent", "0.9183"]),
        (
            "P(C) = 0.5\nP(F | C) = 0.3\nP(F | not C) = 0.3",
            "F",
            ["C = yes with probability 0.5000, tied with no"],
        ),
    ],
)
def test_the_board_for_each_kind_of_feature(cell, question, lines):
    text = shown(bm.naivebayes(cell).ask(f"classify {question}"))
    assert [line for line in lines if line not in text] == []


def test_an_extreme_reading_hides_neither_the_other_features_nor_the_doubt():
    cell = "P(C) = 0.3\nP(T | C):\n  *: normal(0, 1)\nP(U | C):\n  yes: normal(0, 1)\n  no: normal(10, 1)"
    model = bm.naivebayes(cell)
    assert "C = no with probability 0.7000\n" in shown(model.ask("classify T = 1e12"))
    assert f"probability 1 − {7 / 3 * math.exp(-50):.3e}" in shown(model.ask("classify U = 0"))


def test_a_tree_augmented_board_names_the_other_parent():
    model = bm.naivebayes("data example buys_computer\nlearn tree")
    parent, child = next(arc for arc in model.edges if arc[0] != "buys_computer")
    (a, *_), (b, *_) = model.states(parent), model.states(child)
    board = model.ask(f'classify {child} = "{b}", {parent} = "{a}"').to_pandas()
    rows = model.table(child).xs(a, level=parent)[b]
    assert board.loc[f"{child} = {b} | {parent} = {a}"].to_dict() == pytest.approx(rows.to_dict())


def test_many_classes_show_the_likeliest():
    frame = pd.DataFrame({"x": [f"x{i % 30}" for i in range(90)], "y": [f"c{i % 30}" for i in range(90)]})
    text = shown(bm.naivebayes("data df", df=frame).ask("classify x = x17"))
    assert f"y = c17 with probability {4 / 33:.4f}" in text
    assert "24 less probable classes" in text


def test_thousands_of_features_do_not_underflow():
    cell, features = many_features(2000)
    model = bm.naivebayes(cell)
    text = shown(model.ask(f"classify {features}"))
    assert "C = no with probability 0.7000" in text
    assert f"e{math.floor(2000 * math.log10(0.2))}" in text
    assert "1,980 weaker lines" in text
    explained = model.ask(f"explain P(C | {features})")
    assert float(explained) == pytest.approx(0.3)
    assert len(repr(explained)) < 3000


@pytest.mark.parametrize(
    "cell, question, lines",
    [
        (
            TEST,
            "P(Cancer | Positive)",
            ["Bayes' rule", "[0.98 × 0.008] / [0.98 × 0.008 + 0.03 × 0.992]", "0.00784 / 0.0376", "49/235"],
        ),
        (DICE, "P(Crit)", ["Sum out Die", "yes 0.75 × 0.1 + 0.25 × 0.5 = 0.2"]),
        (TEST, "P(Cancer and Positive)", ["0.008 × 0.98", "0.007840"]),
        (TEST, "P(Cancer | Positive = *)", ["P(Cancer | not Positive)", "0.02 × 0.008"]),
        (TEST, "P(Cancer | likelihood(Positive: yes 0.8, no 0.2))", ["0.98 × 0.8 + 0.02 × 0.2 = 0.788"]),
        (
            "use example lung",
            "P(LungCancer | PositiveXRay, not Smoker)",
            ["Emphysema and Dyspnea lead to nothing", "P(Smoker = no)", "cancels", "0.126 / 0.298 = 0.4228"],
        ),
        (
            "use example lung",
            "P(LungCancer | PositiveXRay or Dyspnea)",
            ["[PositiveXRay or Dyspnea]", "= 0.5845"],
        ),
        (
            "use example lung",
            "P(LungCancer | belief(PositiveXRay: yes 0.7, no 0.3))",
            ["Jeffrey's rule", "0.7 × 0.6701 + 0.3 × 0.05341"],
        ),
        ("use example sprinkler", "P(WetGrass | do(Sprinkler))", ["arcs from Cloudy", "= 0.945"]),
        ("use example burglary", "P(Burglary | JohnCalls, MaryCalls)", ["Sum out", "= 0.2842"]),
        (JOINT, "P(A | B)", ["0.35 / [0.35 + 0.15]"]),
        (JOINT, "P(A or B)", ["0.35 + 0.15 + 0.15 = 0.6500"]),
        (
            "P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(73, 6.2)\n  no: normal(74.6, 7.9)",
            "P(Temp < 73)",
            ["weighted by P(Play)"],
        ),
    ],
)
def test_explain_shows_its_numbers(cell, question, lines):
    text = shown(bm.bayesnet(cell).ask(f"explain {question}"))
    assert [line for line in lines if line not in text] == []


def test_explain_stays_short_on_a_long_chain():
    links = [f"P(X{i + 1} | X{i}) = 0.9\nP(X{i + 1} | not X{i}) = 0.2" for i in range(1500)]
    answer = bm.bayesnet("\n".join(["P(X0) = 0.5", *links])).ask("explain P(X1500)")
    assert float(answer) == pytest.approx(2 / 3)
    assert "1,490 more steps" in repr(answer)
    assert len(repr(answer)) < 6000


def test_names_stay_text_in_html():
    model = bm.bayesnet('P("<i>") = "<u>" 0.4, b 0.6\nP("<s>" | "<i>"):\n  "<u>": 0.3\n  b: 0.9')
    target = 'P("<i>" = "<u>" | "<s>")'
    for question in [
        *(f"{word} {target}" for word in ("explain", "sensitivity", "approximate", 'quiz "<i>"')),
        f'solve P("<i>" = b) for {target} = 0.5',
        'classify "<s>"',
        'informative "<i>"',
        "sample 3",
    ]:
        html = model.ask(question)._repr_html_()
        assert "&lt;i&gt;" in html
        assert not re.search("<[ius]>", html)


def test_solve_in_closed_form_or_with_the_range():
    dice = bm.bayesnet(DICE)
    assert float(dice.ask("solve P(Die = fair) for P(Crit) = 0.137")) == pytest.approx(0.9075, abs=1e-14)
    prior = bm.bayesnet(TEST).ask("solve P(Cancer) for P(Cancer | Positive) = 1/2")
    assert float(prior) == pytest.approx(float(Fraction(3, 101)), abs=1e-14)
    text = shown(dice.ask("solve P(Die = fair) for P(Crit) = 0.7"))
    assert "No value" in text
    assert "from 0.1000 (at x = 1) to 0.5000 (at x = 0)" in text
    assert "does not depend" in shown(dice.ask("solve P(Crit | fair) for P(loaded) = 0.7"))


def test_sensitivity_says_what_changes():
    answer = bm.bayesnet(TEST).ask("sensitivity P(Cancer | Positive)")
    assert "P(Positive | not Cancer) 0.02 to 0.04 0.2832 to 0.1650" in shown(answer)
    assert answer.to_pandas()["slope"].iloc[0] == pytest.approx(0.98 * 0.03 / 0.0376**2)


def test_informative_gives_the_textbook_information_gains():
    bits = bm.naivebayes("data example weather\nsmooth none").ask("informative").to_pandas()["bits"]
    assert list(bits.round(3).items()) == [
        ("outlook", 0.247),
        ("humidity", 0.152),
        ("windy", 0.048),
        ("temperature", 0.029),
    ]


def test_approximate_is_seeded_and_says_how_sure_it_is():
    model, question = bm.bayesnet(TEST), "approximate 50000 P(Cancer | Positive)"
    answer = model.ask(question)
    row = answer.to_pandas().loc["yes"]
    assert abs(float(answer) - 49 / 235) < 4 * row["standard error"] < 0.05
    assert row["effective samples"] == pytest.approx(
        50000 * 0.0376**2 / (0.008 * 0.98**2 + 0.992 * 0.03**2), 0.1
    )
    assert repr(answer) == repr(model.ask(question))
    assert float(answer) != float(bm.bayesnet(TEST + "seed 1").ask(question))
    assert model.ask("approximate P(Positive | Cancer = *)").to_pandas().shape == (4, 3)


def test_approximate_works_in_batches_and_reports_progress(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 8 << 20)
    done, model = [], bm.bayesnet(TEST)
    with listening(lambda label, total: nullcontext(done.append)):
        assert float(model.ask("approximate 2000000 P(Positive)")) == pytest.approx(0.0376, abs=0.001)
    assert sum(done) == 2_000_000 > max(done)


def test_samples_are_categorical_and_independent_of_the_model():
    model = bm.bayesnet(DICE)
    frame = model.sample(20_000, {"Crit": True})
    assert list(frame["Die"].cat.categories) == ["fair", "loaded"]
    assert np.mean(frame["Die"] == "loaded") == pytest.approx(5 / 8, abs=0.015)
    assert frame.equals(model.sample(20_000, "Crit"))
    assert model.sample(0).shape == (0, 2)
    assert "Not drawn" in shown(bm.naivebayes(MAIL).ask("sample 2"))


RARE = "P(A) = 1e-4\nP(B | A) = 1\nP(B | not A) = 0\n"


@pytest.mark.parametrize(
    "cell, question, says",
    [
        (TEST, "classify Cancer", "is the class"),
        (JOINT, "classify A", "map"),
        (JOINT, "sensitivity P(A)", "needs arcs"),
        (JOINT, "solve P(A) for P(B) = 0.2", "needs arcs"),
        (TEST, "solve P(Positive) for P(Cancer) = 0.2", "P(Positive | Cancer)"),
        (TEST, "solve P(Cancer | Positive) for P(Positive) = 0.2", "not an entry"),
        (TEST, "solve P(Cancer) for P(Positive) = 20", "20%"),
        (DICE, "sensitivity P(Die | Crit)", "Die = fair"),
        (TEST, "informative Cancer | Cancer", "is given"),
        (RARE, "approximate 50000 P(A | B)", "too few samples carry weight"),
        (RARE, "approximate 1000 P(A | B, not A)", "impossible"),
        (RARE, "explain P(A | B, not A)", "impossible"),
        (RARE, "sample 5 | B, not A", "impossible"),
        (TEST, "sample 100000000000", "memory limit"),
        (TEST, 'quiz "?" show graph', "no single answer"),
        (DICE, 'quiz "?" P(Die)', "Die = fair"),
        *(
            ("A -> B", question, "table")
            for question in (
                "classify B",
                "explain P(A)",
                "sensitivity P(A)",
                "solve P(A) for P(B) = 0.5",
                "informative A",
                "approximate P(A)",
                "sample 2",
            )
        ),
    ],
)
def test_mistakes_name_their_cause(cell, question, says):
    with pytest.raises(bm.BayesError) as caught:
        bm.bayesnet(cell).ask(question)
    assert says in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.line == 1


def test_zero_in_every_class_suggests_smoothing():
    model = bm.naivebayes("data:\n    a b c\n    x u yes\n    y v no\nsmooth none")
    with pytest.raises(bm.BayesError, match=r"(?s)b = v rules out yes.*a = x rules out no.*smooth laplace"):
        model.ask("classify a = x, b = v")


def test_large_networks(corpus):
    model = bm.load(corpus / "bnlearn/pathfinder.bif.gz")
    row = model.sample(1).iloc[0]
    given = ", ".join(f'{name} = "{row[name]}"' for name in model.variables[5:60:9])
    question = f'P(Fault = "{row["Fault"]}" | {given})'
    exact = float(model.ask(question))
    assert len(repr(model.ask(f"explain {question}"))) < 20_000
    slopes = model.ask(f"sensitivity {question}").to_pandas()
    solved = model.ask(f"solve {slopes.index[0]} for {question} = {exact!r}")
    assert float(solved) == pytest.approx(slopes["value"].iloc[0], abs=1e-9)
    estimate = model.ask(f"approximate {question}").to_pandas().iloc[0]
    assert abs(estimate["probability"] - exact) < 4 * estimate["standard error"]
