"""An influence diagram, in real JupyterLab."""

import pytest
from diagrams import OUTING

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_forecast_and_a_utility_change_the_best_choice(book):
    output = book.run("%%bayesnet outing\n" + OUTING)
    take, leave = (book.state(f"Umbrella = {option}").locator(".bm-w-number") for option in ("take", "leave"))
    expect(leave).to_have_text("✓ 70")
    expect(output.locator("rect.bm-w-decision")).to_have_count(1)
    expect(output.locator("polygon.bm-w-utility")).to_have_count(1)
    book.button("worth").click()
    expect(output.locator(".bm-w-tag", has_text="worth 7.7")).to_be_visible()

    book.state("Forecast = bad").click()
    expect(take).to_have_text("✓ 52.93")
    expect(leave).to_have_text("34.15")

    book.button("Open Utility").click()
    output.get_by_role("slider", name="U(Umbrella = leave, Weather = rain)").fill("41")
    expect(leave).to_have_text("✓ 61.15")
