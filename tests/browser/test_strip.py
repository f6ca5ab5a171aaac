"""The strip of steps, in real JupyterLab."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

CELL = """%%bayesnet machine
P(Worn[1]) = 0
P(Worn[t] | Worn[t-1]) = 0.8
P(Worn[t] | not Worn[t-1]) = 0.1
P(Noise[t] | Worn[t]) = normal(3, 1)
P(Noise[t] | not Worn[t]) = normal(0, 1)"""


def test_findings_are_clicked_and_typed_and_impossible_ones_are_refused(book):
    output = book.run(CELL)
    plot = output.locator(".bm-w-figures img")
    before = plot.get_attribute("src")
    book.button("Worn[3]: unknown").click()
    expect(book.button("Worn[3]: yes")).to_be_visible()
    expect(plot).not_to_have_attribute("src", before)

    output.get_by_role("textbox", name="Noise[2]").fill("2.5")
    book.button("− step").click()
    expect(output.locator(".bm-w-copyable code").last).to_contain_text("Noise[1..9] = (?, 2.5, ?,")

    book.button("Worn[1]: unknown").click()
    expect(output.locator(".bm-w-problem")).to_contain_text("impossible")
    book.button("Worn[1]: unknown").click()
    expect(book.button("Worn[1]: no")).to_be_visible()
