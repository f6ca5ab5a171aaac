"""The stepping view's state. tests/browser/test_steps.py draws it."""

import re

import bayesmagic as bm
from bayesmagic.notebook.widgets.steps import StepsWidget
from bayesmagic.questions.shared.steps import Step, Walkthrough
from bayesmagic.render.document import Line


def marked(frame):
    return sorted(map(int, re.findall(r'bm-w-marked" data-v="(\d+)"', frame["graph"])))


def send(widget, action, **arguments):
    widget._received(widget, {"request": 1, "action": action, **arguments}, None)
    assert widget.reply["problem"] == ""
    return widget.frame


def test_it_moves_within_the_list_and_marks_what_each_step_touches():
    steps = [Step("<One>", [Line("first")], (0, 1)), Step("Two", [Line("second")], (2,))]
    widget = StepsWidget(Walkthrough(bm.bayesnet("A -> B -> C").core, steps, left_out=3))
    frame = send(widget, "move", by=-1)
    assert (frame["place"], marked(frame)) == (0, [0, 1])
    assert "&lt;One&gt;" in frame["working"]
    assert "second" not in frame["working"]
    send(widget, "move", by=1)
    frame = send(widget, "move", by=1)
    assert (frame["place"], marked(frame)) == (1, [2])
    assert re.search("first.*second", send(widget, "whole")["working"], re.S)
    assert re.search("first.*second.*leaves out 3 steps", widget.page().text(), re.S)


def test_of_a_large_network_it_draws_the_part_around_the_step():
    chain = bm.bayesnet(" -> ".join(f"X{i}" for i in range(300))).core
    frame = StepsWidget(Walkthrough(chain, [Step("One", [], (150, 151))])).frame
    assert marked(frame) == [150, 151]
    assert frame["graph"].count("bm-w-node") == 12
