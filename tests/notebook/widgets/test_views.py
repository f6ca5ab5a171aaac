"""The live views, driven by the messages that a browser sends."""

import itertools
import json
import random
import re

import numpy as np
import pandas as pd
import pytest
import scenes
from messages import act, exchange, numbers

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.notebook.widgets import graph
from bayesmagic.notebook.widgets.quiz import QuizWidget


def test_the_evidence_trait_is_read_set_and_observed():
    lawn, seen = bm.bayesnet(scenes.LAWN), []
    view = lawn.whatif({"wet": True})
    assert view.evidence == {"Wet": "yes"}
    view.observe(lambda change: seen.append(change.new), "evidence")
    act(view, "click", v=1, state=1, do=True)
    view.evidence = "do(Sprinkler), Cloudy or Rain"
    assert seen == [{"do(Sprinkler)": "no", "Wet": "yes"}, {"do(Sprinkler)": "yes", "Cloudy or Rain": True}]
    # Of the 0.6 in which it is cloudy or raining, 0.5 has rain.
    assert lawn.posterior("Wet", view.evidence)["yes"] == pytest.approx((0.5 * 0.99 + 0.1 * 0.9) / 0.6)
    assert numbers(view, 3) == ["0.9750", "0.02500"]
    act(view, "release", key="Cloudy or Rain")
    assert view.evidence == {"do(Sprinkler)": "yes"}


def test_several_compound_terms_survive_the_trait():
    lawn = bm.bayesnet(scenes.LAWN)
    text = "Cloudy or Rain, Sprinkler or Wet, likelihood(Wet: yes 1/3, no 0.2)"
    assert np.allclose(lawn.posterior("Rain", lawn.whatif(text).evidence), lawn.posterior("Rain", text))


def test_impossible_evidence_changes_nothing():
    view = bm.bayesnet(scenes.LAWN).whatif("not Sprinkler, Wet")
    before = view.frame, view.evidence
    with pytest.raises(bm.ImpossibleEvidence):
        view.evidence = "not Sprinkler, not Rain, Wet"
    assert "impossible" in act(view, "click", v=2, state=1, do=True)
    act(view, "open", v=None)
    assert (view.frame, view.evidence) == before


def test_exactly_the_impossible_states_are_blocked():
    lawn = bm.bayesnet(scenes.LAWN)
    view = lawn.whatif()
    for states in itertools.product(["yes", "no", None], repeat=3):
        given = {name: s for name, s in zip(lawn.variables[1:], states, strict=True) if s}
        if states == ("no", "no", "yes"):
            continue
        view.evidence = given
        for v, name in enumerate(lawn.variables):
            for state, row in zip(["yes", "no"], view.frame["nodes"][str(v)][3], strict=True):
                clicked = {**given, name: state}
                assert row[4] == ([clicked.get(n) for n in lawn.variables[1:]] == ["no", "no", "yes"])


@pytest.mark.parametrize("named", [True, False])
def test_the_copied_edits_rebuild_what_is_on_screen(shell, monkeypatch, named):
    model = bm.bayesnet(
        'A: x, y, "z z"\nP(A) = 1/3, 1/3, 1/3\nP(B | A):\n  x: 0\n  *: 0.4\n'
        "P(C | B, A):\n  yes, *: 1\n  no, x: 1\n  *, *: 0"
    )
    monkeypatch.setitem(shell.user_ns, "model", model if named else None)
    view, rng = model.whatif(), random.Random(3)
    for _ in range(40):
        v = rng.randrange(3)
        *row, state = (rng.randrange(size) for size in model.core.table(v).values.shape)
        value = rng.choice(["0", "1", "1/7", "0,25", "99.9%", "2e-9"])
        assert act(view, "slide", v=v, row=row, state=state, value=value) == ""
        assert view.frame["edits"].startswith("use model\n") == named
        rebuilt = bm.bayesnet(view.frame["edits"], model=model).whatif()
        assert rebuilt.frame["nodes"]["2"][3][0][3] == numbers(view, 2)[0]
        assert numbers(rebuilt, 0) == numbers(view, 0)
        rebuilt.close()
    act(view, "reset")
    assert (view.frame["edits"], numbers(view, 0)) == ("", ["0.3333"] * 3)


def test_the_rest_of_a_row_keeps_its_proportions_through_certainty():
    view = bm.bayesnet("P(A) = x 0.6, y 0.3, z 0.1").whatif()
    for value in ("1", "0.2"):
        act(view, "slide", v=0, row=[], state=0, value=value)
    assert numbers(view, 0) == ["0.2000", "0.6000", "0.2000"]


def typed_across(view, *entries):
    for state, value in entries:
        assert act(view, "slide", v=0, row=[], state=state, value=value) == ""
    [row] = view.frame["panel"]["rows"]
    return [slider["value"] for slider in row["sliders"]], row["note"]


def test_a_row_typed_in_any_order_over_any_other_ends_as_typed():
    view, rng = bm.bayesnet("P(A) = w 0.4, x 0.3, y 0.2, z 0.1").whatif(), random.Random(0)
    act(view, "open", v=0)
    for _ in range(40):
        cuts = [0, *sorted(rng.randrange(22) for _ in range(3)), 21]
        entries = [(state, f"{cuts[state + 1] - cuts[state]}/21") for state in range(4)]
        assert typed_across(view, *rng.sample(entries, 4))[0] == pytest.approx(np.diff(cuts) / 21, abs=1e-15)


def test_a_typed_entry_moves_only_if_it_must_and_the_row_says_so():
    view = bm.bayesnet("P(A) = x 0.6, y 0.3, z 0.1").whatif()
    act(view, "open", v=0)
    assert typed_across(view, (0, "0.2"), (1, "0.3")) == ([0.2, 0.3, 0.5], "")
    assert typed_across(view, (2, "0.6")) == ([0.1, 0.3, 0.6], "x moved, so that the row adds up to 1")
    assert typed_across(view, (0, "0.9999999"))[0][0] == 0.9999999


def test_a_chance_too_small_for_a_float_can_still_be_observed():
    view = bm.bayesnet("P(A) = 0.6\nP(T | A):\n  yes: normal(0, 1)\n  no: normal(90, 1)").whatif("T = 90")
    assert [row[4] for row in view.frame["nodes"]["0"][3]] == [False, False]
    assert "Nothing depends on T" in act(view, "set", v=1, value="3", do=True)


@pytest.mark.parametrize("typed", ["1/", "1/0", "-0.1", "101%", "nan", "1e999"])
def test_a_slider_refuses_what_is_no_probability(typed):
    view = bm.bayesnet(scenes.TEST).whatif()
    assert "is not a probability" in act(view, "slide", v=0, row=[], state=0, value=typed)
    assert view.frame["edits"] == ""


def test_a_slider_cannot_make_the_evidence_impossible():
    view = bm.bayesnet(scenes.TEST).whatif("Cancer")
    assert "impossible" in act(view, "slide", v=0, row=[], state=0, value="0")
    act(view, "open", v=0)
    assert (view.frame["edits"], view.frame["panel"]["rows"][0]["sliders"][0]["text"]) == ("", "0.008")


def test_a_variable_with_many_states_shows_its_likeliest():
    view = bm.bayesnet("Roll: 1..1000\nP(Roll) = uniform\nHigh = Roll > 998").whatif("High")
    assert [row[5] for row in view.frame["nodes"]["0"][3]] == ["1", "2", "999", "1000"]
    act(view, "open", v=0)
    assert "is not a state" in act(view, "set", v=0, value="1001")
    act(view, "set", v=0, value="999")
    assert view.evidence == {"High": "yes", "Roll": "999"}


def test_a_gaussian_leaf_takes_a_reading():
    view = bm.bayesnet(
        "P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(73, 6.2)\n  no: normal(74.6, 7.9)"
    ).whatif()
    act(view, "open", v=1)
    control = view.frame["panel"]["control"]
    assert control["low"] <= 74.6 - 3 * 7.9 < 74.6 + 3 * 7.9 <= control["high"]
    act(view, "set", v=1, value="66")
    assert numbers(view, 0)[0] == "0.6463"


def test_slow_inference_waits_to_be_asked(monkeypatch):
    monkeypatch.setattr(graph, "_MOST_UNASKED", 0)
    view = bm.bayesnet(scenes.TEST).whatif()
    act(view, "click", v=1, state=0, do=False)
    assert (view.frame["paused"]["offer"], numbers(view, 0)) == (True, ["", ""])
    act(view, "compute")
    assert (view.frame["paused"], numbers(view, 0)) == (None, ["0.2085", "0.7915"])


def test_past_the_memory_limit_the_view_says_so(monkeypatch):
    lung = bm.bayesnet(scenes.LUNG)
    monkeypatch.setattr(settings, "memory_limit", 16)
    view = lung.whatif("Dyspnea")
    assert "memory limit" in view.frame["paused"]["text"]
    assert view.frame["question"] == "P(LungCancer | Dyspnea)"


def test_a_click_sends_no_drawing():
    sent = exchange(bm.bayesnet(scenes.LUNG).whatif(), "click", v=0, state=0, do=False)
    assert [set(message["state"]) for message in sent if "state" in message] == [{"frame", "reply"}]


def test_a_classifier_with_hundreds_of_features_and_many_classes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["lo", "hi"], (200, 300)), columns=[f"f{i}" for i in range(300)])
    frame["kind"] = [f"class{i % 25}" for i in range(200)]
    view = bm.naivebayes("data frame", frame=frame).whatif(frame.iloc[7, :300].to_dict())
    assert len(view.controls) == len(view.frame["values"]) == 300
    assert view.frame["posterior"].index("class7") < view.frame["posterior"].index("more rows")


def test_a_smoothed_joint_counts_its_unseen_rows():
    view = bm.bayesnet("data:\n  A B\n  x p\n  x p\n  y q\nsmooth 1").whatif("A = x")
    seen, _, unseen, total = view.frame["table"].split("<tr")[-4:]
    assert ("0.4286" in seen, "0.1429" in unseen, "0.5714" in total) == (True, True, True)  # 3, 1 and 4 of 7


def test_a_quiz_holds_no_answer_until_the_working_is_asked_for():
    box = QuizWidget(bm.bayesnet(scenes.TEST).ask('quiz "Ill?" P(Cancer | Positive)').result)
    act(box, "check", typed="0.5")
    assert "0.208" not in json.dumps(box.get_state()) + box.page().html()
    act(box, "working")
    assert "0.2085" in box.frame["working"]


@pytest.mark.parametrize("declaration", ["bins X at -2.5, 74.375", 'X: "<=50K", mid, ">50K"'])
def test_a_state_that_is_a_bound_reads_as_one_and_is_copied_as_that_state(shell, monkeypatch, declaration):
    model = bm.bayesnet(f"{declaration}\nP(X) = 0.2, 0.3, 0.5\nP(Y | X):\n  *: 0.5")
    monkeypatch.setitem(shell.user_ns, "model", model)
    view = model.whatif()
    for state, do in itertools.product([0, 2], [False, True]):
        act(view, "reset")
        act(view, "click", v=0, state=state, do=do)
        act(view, "slide", v=1, row=[state], state=0, value="0.9")
        edits, question = view.frame["edits"], view.frame["question"]
        assert not re.search("= [<>]", edits + question + view.frame["chips"][0]["text"])
        assert float(bm.bayesnet(edits, model=model).ask(question)) == pytest.approx(0.9)


def test_a_sliders_range_grows_with_update_and_is_saved(tmp_path):
    rows = {"fare": [0.0, 7.25, 71.28, 30.5], "lived": ["y", "n", "y", "n"]}
    model = bm.naivebayes("data rows\ngaussian fare", rows=rows).update({"fare": [512.33], "lived": ["y"]})
    model.save(tmp_path / "fares.json")
    [control] = bm.load(tmp_path / "fares.json").whatif().controls
    assert (control["low"], control["high"]) == (0, 513)


def test_copied_changes_settle_no_effect_that_the_view_leaves_open(shell):
    rows = bm.bayesnet(scenes.TEST.replace("0.008", "0.5")).sample(100)
    view = bm.bayesnet("data rows\nlearn structure", rows=rows).whatif("do(Cancer)")
    act(view, "slide", v=0, row=[0] * len(view._model.parents[0]), state=0, value="0.3")
    rebuilt = bm.bayesnet(view.frame["edits"], **shell.user_ns).whatif(view.evidence)
    assert numbers(view, 1) == numbers(rebuilt, 1) == ["", ""]


@pytest.mark.parametrize(
    "typed, shown", [("1/1,000", "0.001000"), ("2,500/10,000", "0.2500"), ("0,125/0,5", "0.2500")]
)
def test_a_comma_in_a_typed_fraction_can_mark_thousands(typed, shown):
    view = bm.bayesnet("P(A) = 0.5").whatif()
    act(view, "slide", v=0, row=[], state=0, value=typed)
    assert numbers(view, 0)[0] == shown


@pytest.mark.parametrize(
    "evidence, density", [("Play, Temp = 0", 0.6 * 0.39894), ("do(Play), Temp = 0", 0.39894)]
)
def test_with_nothing_unknown_the_question_keeps_a_reading(evidence, density):
    model = bm.bayesnet("P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(0, 1)\n  no: normal(5, 1)")
    assert float(model.ask(model.whatif(evidence).frame["question"])) == pytest.approx(density, rel=1e-4)


def test_the_copied_question_can_be_asked_beside_repeated_trials():
    model = bm.bayesnet("P(A) = 0.3\nP(B | A) = 0.9\nP(B | not A) = 0.2\nP(C | B) = 0.5\nP(C | not B) = 0.1")
    question = model.whatif("2 times A").frame["question"]
    assert float(model.ask(question)) == pytest.approx(0.3)
