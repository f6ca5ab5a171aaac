"""The stepping view, in real JupyterLab."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

ELIMINATION = """%%bayesnet --quiet
use example burglary
explain P(Burglary | JohnCalls, MaryCalls) eliminating Alarm, Earthquake"""


def test_stepping_through_an_elimination(book):
    output = book.run(ELIMINATION)
    step, marked = output.locator(".bm-w-step"), output.locator(".bm-w-marked .bm-w-name")
    expect(step).to_contain_text("1. Factorise")
    expect(book.button("Back")).to_be_disabled()

    book.button("Next").click()
    expect(step).to_contain_text("2. Sum out Alarm")
    expect(step).to_contain_text("0.598525")  # 0.95 × 0.9 × 0.7 + 0.05 × 0.05 × 0.01
    assert sorted(marked.all_text_contents()) == ["Alarm", "Burglary", "Earthquake"]

    book.page.keyboard.press("ArrowRight")
    expect(output.get_by_role("status").first).to_have_text("Step 3 of 5")
    assert sorted(marked.all_text_contents()) == ["Burglary", "Earthquake"]
    book.button("Back").click()
    expect(step).not_to_contain_text("Sum out Earthquake")

    book.button("All steps").click()
    for title in ["Factorise", "Sum out Alarm", "Sum out Earthquake", "What this order costs"]:
        expect(step).to_contain_text(title)


def test_a_message_marks_its_cliques_and_a_separator_that_follows_the_theme(book):
    output = book.run("%%bayesnet --quiet\nuse example sprinkler\nshow junction tree")
    expect(output.locator(".bm-w-marked .bm-w-name")).to_have_count(2)
    separator = output.locator(".bm-w-marked > .bm-w-track")
    fills = set()
    for theme in ["dark", "light"]:
        book.theme(theme)
        fills.add(separator.evaluate("box => getComputedStyle(box).fill"))
    assert len(fills) == 2
