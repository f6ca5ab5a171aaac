"""The progress bar and Stop, in real JupyterLab."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

# A step that says nothing until it is stopped stands in for a long one.
STALL = """import time, unittest.mock
stall = unittest.mock.patch("bayesmagic.{}", lambda *_, **__: time.sleep(60))
stall.start()"""


@pytest.mark.parametrize(
    "step, label",
    [
        ("questions.evaluate.fit_folds", "evaluating"),
        ("data.backends.memory.profile_of", "reading the data"),
    ],
    ids=["first fold", "frame"],
)
def test_a_bar_shows_through_one_long_step_and_stop_is_one_line(book, step, label):
    book.run(STALL.format(step))
    output = book.start("%%naivebayes --quiet\ndata example weather\nevaluate")
    try:
        expect(output).to_contain_text(re.compile(rf"{label} +\d+% · \d+ s"))
    finally:
        book.command("notebook:interrupt-kernel")
        expect(output).to_contain_text(re.compile("Stopped|KeyboardInterrupt"))
        book.run("stall.stop()")
    assert output.inner_text().strip() == "Stopped before the cell had finished."
