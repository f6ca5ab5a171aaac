"""Noisy-OR, noisy-MAX and gates in the live views. 300 inputs could have no full table."""

import math
import random

import numpy as np
import pytest
import scenes
from messages import act, numbers

import bayesmagic as bm
from bayesmagic.api import Model
from bayesmagic.model.cpd.canonical import NoisyMaxCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable


def chances(view, v):
    """As printed: to four digits."""
    return pytest.approx([float(text) for text in numbers(view, v)], rel=6e-4)


def sliders(view):
    return [slider for row in view.frame["panel"]["rows"] for slider in row["sliders"]]


def slide(view, label, value):
    """Move the open panel's slider that has this label."""
    panel = view.frame["panel"]
    [(row, slider)] = [(row, s) for row in panel["rows"] for s in row["sliders"] if s["label"] == label]
    address = {"v": panel["v"], "table": row["table"], "row": list(row["row"]), "state": slider["state"]}
    return act(view, "slide", **address, value=value)


def opened(model, name):
    view, v = model.whatif(), model.variables.index(name)
    if not view.drawing["whole"]:
        act(view, "focus", v=v)
    assert act(view, "open", v=v) == ""
    return view, v


def test_a_noisy_or_has_a_slider_for_the_leak_and_each_of_300_causes():
    model = bm.bayesnet(scenes.noisy_or(300))
    view, effect = opened(model, "Effect")
    strengths, leak = scenes.strengths(300), 0.02
    assert [(s["name"], s["value"]) for s in sliders(view)] == [
        ("leak", leak),
        *((f"C{i}", strength) for i, strength in enumerate(strengths)),
    ]

    assert slide(view, "The strength of C0", "1/4") == slide(view, "The leak", "10%") == ""
    strengths[0], leak = 0.25, 0.1
    no = (1 - leak) * math.prod(1 - 0.01 * strength for strength in strengths)
    assert chances(view, effect) == [1 - no, no]
    assert [row["sliders"][0]["name"] for row in view.frame["panel"]["rows"] if row["edited"]] == [
        "leak",
        "C0",
    ]
    assert bm.bayesnet(view.frame["edits"], model=model).probability("not Effect") == pytest.approx(no)

    act(view, "click", v=effect, state=1, do=False)
    assert chances(view, 0) == [0.0075 / 0.9975, 0.99 / 0.9975]  # C0 is present and fails: 0.01 × 0.75
    act(view, "restore", v=effect)
    assert (view.frame["edits"], sliders(view)[1]["value"]) == ("", 0.1)


def test_the_search_reaches_causes_past_the_end_of_the_list():
    view, effect = opened(bm.bayesnet(scenes.noisy_or(450)), "Effect")
    assert (len(sliders(view)), view.frame["panel"]["more"]) == (400, "and 51 more, which the search finds")
    act(view, "search", v=effect, text=" c449")
    assert [slider["name"] for slider in sliders(view)] == ["leak", "C449"]
    slide(view, "The strength of C449", "0")
    assert "C449 0, leak 0.02" in view.frame["edits"]


def test_the_copied_noisy_or_keeps_odd_names_orders_and_unmoved_fractions():
    model = bm.bayesnet(
        'Y: no, yes\nB: 0, 1\nP("a b") = 0.3\nP(B = 1) = 0.6\nP(leak) = 0.5\n'
        'P(Y | "a b", B, leak) = noisyor "a b" 1/3, B 0.5, leak 0.25'
    )
    view, y = opened(model, "Y")
    slide(view, "The strength of B", "1")
    slide(view, "The strength of B", "0.2")
    slide(view, "The leak", "0.1")
    no = 0.9 * (1 - 0.3 / 3) * (1 - 0.6 * 0.2) * (1 - 0.5 * 0.25)
    assert chances(view, y) == [no, 1 - no]
    assert '"a b" 1/3' in view.frame["edits"]
    assert bm.bayesnet(view.frame["edits"], model=model).probability("not Y") == pytest.approx(no)


def test_a_leak_of_0_is_refused_where_only_the_leak_explains_the_evidence():
    view, _ = opened(bm.bayesnet(scenes.noisy_or(2)), "Effect")
    view.evidence = "Effect, not C0, not C1"
    assert "impossible" in slide(view, "The leak", "0")
    assert (view.frame["edits"], sliders(view)[0]["value"]) == ("", 0.02)


@pytest.mark.parametrize(
    "word, prior, yes", [("or", 0.01, 1 - 0.99**300), ("and", 0.99, 0.99**300)], ids=["or", "and"]
)
def test_a_gate_of_300_inputs_shows_its_definition(word, prior, yes):
    definition = "Gate = " + f" {word} ".join(f"C{i}" for i in range(300))
    view, gate = opened(bm.bayesnet("".join(f"P(C{i}) = {prior}\n" for i in range(300)) + definition), "Gate")
    assert view.frame["panel"]["definition"] == definition
    assert "rows" not in view.frame["panel"]
    assert chances(view, gate) == [yes, 1 - yes]

    act(view, "open", v=0)
    slide(view, "P(C0 = yes)", "0.5")
    other_way = 0.5 * 0.99**299
    assert chances(view, gate) == ([1 - other_way, other_way] if word == "or" else [other_way, 1 - other_way])


def test_all_300_causes_are_drawn_and_answer_a_click():
    view, effect = opened(bm.bayesnet(scenes.noisy_or(300)), "Effect")
    assert bm.bayesnet(scenes.noisy_or(300)).whatif().drawing["centre"] == effect
    assert "Alarm" in [box["name"] for box in view.drawing["boxes"].values()]
    act(view, "whole")
    act(view, "click", v=effect, state=1, do=False)
    for i, strength in enumerate(scenes.strengths(300)):
        absent = 0.99 / (1 - 0.01 * strength)
        assert chances(view, i) == [1 - absent, absent]


def test_a_class_with_parents_is_shown_on_the_graph():
    view = bm.bayesnet(scenes.noisy_or(300) + "class Effect").whatif()
    no = 0.98 * math.prod(1 - 0.01 * strength for strength in scenes.strengths(300))
    assert chances(view, 300) == [1 - no, no]


def test_a_classifier_with_a_gate_over_300_features():
    features = "".join(f"P(F{i} | Spam) = 0.01\nP(F{i} | not Spam) = 0.001\n" for i in range(300))
    gate = "Any = " + " or ".join(f"F{i}" for i in range(300))
    view = bm.bayesnet(f"class Spam\nP(Spam) = 0.5\n{features}{gate}").whatif("Any")
    spam, ham = 1 - 0.99**300, 1 - 0.999**300
    assert f"{spam / (spam + ham):.4f}" in view.frame["posterior"]


def noisy_max(causes):
    """Each cause is off, low or high with chances 0.98, 0.01 and 0.01. Y is none, mild or severe."""
    variables = [Variable(f"C{i}", ("off", "low", "high")) for i in range(causes)]
    link = TabularCPD(np.array([[1, 0, 0], [0.6, 0.3, 0.1], [0.2, 0.3, 0.5]]))
    leak = TabularCPD(np.array([0.9, 0.1, 0]))
    cpd = NoisyMaxCPD((link,) * causes, leak, (0, 1, 2), (frozenset({1, 2}),) * causes)
    network = BayesianNetwork(
        variables=(*variables, Variable("Y", ("none", "mild", "severe"))),
        parents=(*[()] * causes, tuple(range(causes))),
        cpds=(*[TabularCPD(np.array([0.98, 0.01, 0.01]))] * causes, cpd),
    )
    return Model(network)


def test_a_noisy_max_of_300_causes(shell):
    view, y = opened(noisy_max(300), "Y")
    assert [row["given"] for row in view.frame["panel"]["rows"][:3]] == ["leak", "C0 = low", "C0 = high"]
    slide(view, "P(Y = severe | C0 = high alone)", "0")  # its row becomes 0.4, 0.6, 0
    # P(Y ≤ y) is the product of the leak's and each cause's own chance of that.
    none = 0.9 * (0.98 + 0.006 + 0.004) * (0.98 + 0.006 + 0.002) ** 299
    not_severe = (0.98 + 0.009 + 0.01) * (0.98 + 0.009 + 0.005) ** 299
    assert chances(view, y) == [none, not_severe - none, 1 - not_severe]
    rebuilt = bm.bayesnet(view.frame["edits"], **shell.user_ns)  # no cell could hold its table
    assert list(np.asarray(rebuilt.posterior("Y"))) == chances(view, y)


def test_a_small_noisy_max_is_copied_as_its_table():
    model, rng = noisy_max(3), random.Random(0)
    view, y = opened(model, "Y")
    for _ in range(12):
        assert slide(view, rng.choice(sliders(view))["label"], rng.choice(["0", "1", "1/7", "0.35"])) == ""
        rebuilt = bm.bayesnet(view.frame["edits"], model=model)
        assert list(np.asarray(rebuilt.posterior("Y"))) == chances(view, y)
