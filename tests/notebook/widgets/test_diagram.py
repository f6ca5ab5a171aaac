"""The live influence diagram."""

import random

import pytest
from diagrams import OUTING, WILDCAT
from messages import act, numbers

import bayesmagic as bm

WEATHER, FORECAST, UMBRELLA, UTILITY = range(4)


def corner(view, v):
    return view.frame["nodes"][str(v)][4]


def test_the_options_move_with_the_evidence():
    view = bm.bayesnet(OUTING).whatif()
    assert numbers(view, UMBRELLA) == ["35", "✓ 70"] and corner(view, UTILITY) == "70"
    act(view, "click", v=FORECAST, state=1, do=False)
    assert numbers(view, UMBRELLA) == ["✓ 52.93", "34.15"]
    assert view.frame["question"] == "decide | Forecast = bad"
    act(view, "click", v=UMBRELLA, state=1, do=False)
    assert numbers(view, UMBRELLA) == ["✓ 52.93", "34.15"] and view.frame["summary"] == "E[utility] = 34.15"


def test_each_variable_shows_its_worth():
    view = bm.bayesnet(OUTING).whatif()
    act(view, "worth")
    assert [corner(view, v) for v in (WEATHER, FORECAST)] == ["worth 21", "worth 7.7"]


def test_a_utility_has_sliders_and_text_that_keeps_them():
    view = bm.bayesnet(OUTING).whatif()
    act(view, "open", v=UTILITY)
    assert [s["value"] for row in view.frame["panel"]["rows"] for s in row["sliders"]] == [20, 70, 100, 0]
    assert act(view, "slide", v=UTILITY, row=[1], state=1, value="-200") == ""
    assert numbers(view, UMBRELLA) == ["✓ 35", "10"]
    assert float(bm.bayesnet(view.frame["edits"]).ask("E[utility | leave]")) == pytest.approx(10)
    assert "not a utility" in act(view, "slide", v=UTILITY, row=[1], state=1, value="1,000")
    act(view, "restore", v=UTILITY)
    assert numbers(view, UMBRELLA) == ["35", "✓ 70"]


def test_a_result_waits_for_its_test():
    model = bm.bayesnet(WILDCAT)
    view, (test, drill, result) = model.whatif(), map(model.variables.index, ["Test", "Drill", "Result"])
    assert corner(view, drill) == "depends"
    assert "follows from Test" in act(view, "click", v=result, state=2, do=False)
    act(view, "click", v=test, state=0, do=False)
    act(view, "click", v=result, state=2, do=False)
    assert numbers(view, drill) == ["-40.49", "✓ -10"]


def test_under_random_use_the_screen_is_what_the_copied_text_gives():
    model, rng = bm.bayesnet(WILDCAT), random.Random(0)
    view, seen = model.whatif(), set()
    for _ in range(60):
        v = rng.randrange(4)
        action, arguments = rng.choice(
            [
                ("click", {"v": v, "state": rng.randrange(2), "do": rng.random() < 0.3}),
                (
                    "slide",
                    {"v": 5, "row": [0], "state": rng.randrange(3), "value": str(rng.randint(-99, 99))},
                ),
                ("slide", {"v": 0, "row": [], "state": rng.randrange(3), "value": "0.4"}),
                ("open", {"v": rng.randrange(6)}),
                ("worth", {}),
            ]
        )
        act(view, action, **arguments)
        copied = bm.bayesnet(view.frame["edits"]) if view.frame["edits"] else model
        shown = float(view.frame["summary"].split(" = ")[1])
        assert float(copied.ask(view.frame["question"])) == pytest.approx(shown, rel=6e-4)
        seen.add(shown)
    assert len(seen) > 5


def test_the_form_takes_the_cheapest_guess():
    model = bm.naivebayes("data example weather\nsmooth none\nloss(guess = no, play = yes) = 5")
    assert "least expected loss, 0.7954" in model.whatif("sunny, cool, high, windy").frame["working"]
