"""A noisy-OR and a gate of 300 inputs, in real JupyterLab."""

import math

import pytest
import scenes

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_sliders_of_a_noisy_or_and_the_text_that_keeps_them(book):
    output = book.run("%%bayesnet faults\n" + scenes.noisy_or(300))
    book.button("Open Effect").click()
    expect(output.get_by_role("slider")).to_have_count(301)
    output.get_by_role("searchbox", name="Find a cause").press_sequentially("c299")
    expect(output.get_by_role("slider")).to_have_count(2)
    output.get_by_role("slider", name="The strength of C299").fill("1")
    leak = output.get_by_role("textbox", name="The leak as a number")
    leak.fill("1/2")
    leak.press("Enter")
    no = 0.5 * 0.99 * math.prod(1 - 0.01 * strength for strength in scenes.strengths(299))
    expect(book.state("Effect = no").locator(".bm-w-number")).to_have_text(f"{no:.4f}")

    book.button("Show all 302").click()
    expect(output.locator(".bm-w-node")).to_have_count(302)
    book.state("C299 = yes").click()
    expect(book.state("Effect = yes").locator(".bm-w-number")).to_have_text("1")

    copied = output.locator(".bm-w-copyable code").last.text_content()
    expect(book.run(f"%%bayesnet --quiet\n{copied}\nP(not Effect)")).to_contain_text(f"{no:.4f}")


def test_a_gate_shows_its_definition(book):
    definition = "Any = " + " or ".join(f"C{i}" for i in range(300))
    output = book.run("%%bayesnet\n" + "".join(f"P(C{i}) = 0.01\n" for i in range(300)) + definition)
    book.state("C0 = no").click()
    expect(book.state("Any = yes").locator(".bm-w-number")).to_have_text(f"{1 - 0.99**299:.4f}")
    book.button("Open Any").click()
    expect(output.locator(".bm-w-definition")).to_have_text(definition)
    expect(output.get_by_role("slider")).to_have_count(0)
