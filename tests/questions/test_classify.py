"""`classify`: its working on textbook examples, and against enumeration."""

import math
from dataclasses import replace

import numpy as np
import oracle
import pandas as pd
import pytest
from chance import random_evidence, with_gaussian
from worked import MAIL, draws_cleanly, many_features, shown

import bayesmagic as bm
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference import Engine
from bayesmagic.questions.classify import classify
from bayesmagic.questions.classify.naive_bayes import SummedLine

SHOP = "data example buys_computer\nsmooth none"


BUYER = "age <= 30, income = medium, student, credit_rating = fair"


def test_the_board_shows_fractions_as_counted():
    answer = bm.naivebayes(SHOP).ask(f"classify {BUYER}")
    for line in [
        "buys_computer = yes with probability 0.8045",
        "P(class) 9/14 0.6429 5/14 0.3571",
        "age <= 30 2/9 0.2222 3/5 0.6000",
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


def test_zero_in_every_class_suggests_smoothing():
    model = bm.naivebayes("data:\n    a b c\n    x u yes\n    y v no\nsmooth none")
    with pytest.raises(bm.BayesError, match=r"(?s)b = v rules out yes.*a = x rules out no.*smooth laplace"):
        model.ask("classify a = x, b = v")


def test_classify_multiplies_out_to_the_posterior():
    rng, impossible, summed = np.random.default_rng(1), 0, 0
    for _ in range(250):
        network = with_gaussian(rng, oracle.random_network(rng, 5, most_parents=2))
        target = network.order[0]
        network, evidence = replace(network, target=target), random_evidence(rng, network)
        if target in evidence.observed or target in evidence.do:
            continue
        worlds = oracle.posterior(network, evidence)
        if worlds is None:
            impossible += 1
            with pytest.raises(ImpossibleEvidence):
                classify(Engine(network), evidence)
            continue
        found = classify(Engine(network), evidence)
        lines = np.exp([line.logs for line in (found.prior, *found.lines)]).prod(axis=0)
        assert lines / lines.sum() == pytest.approx(oracle.marginal(worlds, [target]), abs=1e-9)
        assert found.posterior == pytest.approx(oracle.marginal(worlds, [target]), abs=1e-9)
        if not evidence.jeffrey:
            assert math.exp(found.log_evidence) == pytest.approx(oracle.weights(network, evidence).sum())
        summed += any(isinstance(line, SummedLine) and line.summed_over for line in found.lines)
        assert draws_cleanly(found)
    assert impossible and summed
