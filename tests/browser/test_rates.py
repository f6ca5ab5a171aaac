"""The counters of a rate's live view."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def test_every_press_counts_and_the_density_moves(book):
    live = book.run("%%bayesnet\nP(Bias) = beta(2, 2)\nP(Heads | Bias) = Bias").locator(".bm-live")
    posterior = live.locator(".bm-w-posterior")
    expect(posterior).to_contain_text("Beta(2, 2)")
    before = posterior.locator("img").first.get_attribute("src")
    book.button("One more Heads").click(click_count=3)
    live.get_by_role("textbox", name="Times not Heads").fill("4")
    book.button("One fewer not Heads").click()
    expect(posterior).to_contain_text("Beta(5, 5)")
    expect(live.get_by_role("textbox", name="Times Heads")).to_have_value("3")
    assert posterior.locator("img").first.get_attribute("src") != before
    book.button("Reset").click()
    expect(posterior).to_contain_text("Beta(2, 2)")
