"""What a view or a picture shows can be read and found, in a narrow window too."""

import re

import pytest
import scenes

expect = pytest.importorskip("playwright.sync_api").expect

VOTES = """import numpy as np
rng = np.random.default_rng(0)
votes = {f"vote_on_bill_{i}": rng.choice(["for", "against"], 200) for i in range(17)}"""
CHAIN = "P(V0) = 0.5\n" + "".join(
    f"P(V{i + 1} | V{i}) = 0.9\nP(V{i + 1} | not V{i}) = 0.2\n" for i in range(29)
)


def narrow(book):
    book.page.set_viewport_size({"width": 600, "height": 800})


def inside(part, frame):
    """Whether it lies between the frame's left and right edges."""
    part, frame = part.bounding_box(), frame.bounding_box()
    return frame["x"] - 1 <= part["x"] and part["x"] + part["width"] <= frame["x"] + frame["width"] + 1


def test_a_wide_joint_table_keeps_its_figures_and_its_filter_in_sight(book):
    narrow(book)
    book.run(VOTES + "\nprint((votes['vote_on_bill_16'] == 'for').sum())")
    count = book.output.inner_text().strip()
    output = book.run("%%bayesnet\ndata votes")
    book.state("vote_on_bill_16 = for").click()
    grid = output.locator(".bm-w-table .bm-grid")
    expect(grid.locator("tr").last).to_contain_text(count)
    for text in (count, f"{int(count) / 200:.4f}", "sum", "vote_on_bill_16"):
        assert inside(grid.get_by_text(text, exact=True).last, grid), text
    expect(grid.locator(".bm-head td", has_text="vote_on_bill")).to_have_count(17)


def test_the_working_fits_a_narrow_window(book):
    narrow(book)
    case = "outlook = sunny, temperature = 66, humidity = 90, windy"
    grid = book.run(f"%%naivebayes --quiet\n{scenes.WEATHER}whatif {case}").locator(".bm-w-working .bm-grid")
    assert grid.evaluate("grid => grid.scrollWidth - grid.clientWidth") == 0


def test_a_slider_spans_the_data(book):
    rows = "data:\n  Fare, Lived\n  0, no\n  7.25, no\n  8.05, no\n  26, yes\n  71.28, yes\n  512, yes\n"
    output = book.run(f"%%naivebayes\n{rows}gaussian Fare")
    for key, end in [("Home", "0"), ("End", "512")]:
        output.get_by_role("slider").press(key)
        expect(output.get_by_role("textbox")).to_have_value(end)


def test_a_saved_picture_scrolls_before_its_text_gets_small(book):
    narrow(book)
    wide = "P(A) = 0.5\n" + "".join(f"P(B{i} | A) = 0.9\nP(B{i} | not A) = 0.2\n" for i in range(6))
    picture = book.run(f"%%bayesnet --static\n{wide}").locator(".bm-picture")
    scale = picture.locator("img").evaluate("async i => (await i.decode(), i.width / i.naturalWidth)")
    assert 12 * scale > 9.5
    assert picture.evaluate("p => p.scrollWidth > p.clientWidth && p.clientWidth < innerWidth")


@pytest.mark.parametrize("width", [600, 1400])
def test_a_table_opens_by_its_box_and_escape_closes_it(book, width):
    book.page.set_viewport_size({"width": width, "height": 700})
    output = book.run(f"%%bayesnet\n{CHAIN}")
    panel = output.get_by_role("group", name="The table of V3")
    for after_a_click_on in (None, panel.locator("b"), output.locator(".bm-w-hint:visible").first):
        book.button("Open V3").click()
        expect(panel).to_be_in_viewport(ratio=0.99)
        expect(book.button("Open V3")).to_be_in_viewport()
        if after_a_click_on:
            after_a_click_on.click()
        book.page.keyboard.press("Escape")
        expect(panel).to_have_count(0)


def test_a_search_zooms_in_and_moves_the_question(book):
    output = book.run(f"%%bayesnet\n{CHAIN}")
    name = book.button("Open V20")
    readable = name.bounding_box()["height"]
    book.button("Fit").click()
    assert name.bounding_box()["height"] < readable / 2
    search = output.get_by_role("combobox", name="Find a variable")
    search.fill("v20")
    search.press("Enter")
    expect(output.locator(".bm-w-copyable code")).to_have_text("P(V20)")
    expect(name).to_be_in_viewport()
    assert name.bounding_box()["height"] == pytest.approx(readable, abs=1)


def test_long_states_can_be_told_apart(book):
    grades = ["mild", "moderate", "severe"]
    row = ", ".join(f'"Chronic kidney disease, {grade}, with no complications" 1/3' for grade in grades)
    output = book.run(f"%%bayesnet\nP(Diagnosis) = {row}")
    expect(output.locator(".bm-w-label")).to_contain_text(grades)
    book.button("Open Diagnosis").click()
    names = output.locator(".bm-w-entry > span")
    expect(names).to_contain_text(grades)
    assert names.evaluate_all("all => all.every(name => name.scrollWidth <= name.clientWidth)")


def pushes(output):
    """Each line of the working, and its bar: from -1, fully left, to 1."""
    rows = output.locator(".bm-w-working tr:has(.bm-bar)").evaluate_all(
        "rows => rows.map(row => [row.cells[0].textContent, row.querySelector('.bm-bar').style.background])"
    )
    ends = {label: [float(end) for end in re.findall(r"([\d.]+)%", bar)] for label, bar in rows}
    return {label: (min(stops) + max(stops) - 100) / 50 for label, stops in ends.items()}


def test_absent_words_do_not_flatten_the_others_and_a_push_points_to_its_column(book):
    spam = " ".join(f"w{i}" for i in range(3000))
    rows = f"data:\n  text, spam\n  win {spam}, yes\n  win {spam}, yes\n  lunch, no\n  lunch, no\n"
    output = book.run(f"%%naivebayes\n{rows}text text as presence")
    output.get_by_role("textbox").fill("win")
    expect(output.locator(".bm-w-working")).to_contain_text('"win"')
    expect(output.locator(".bm-w-working .bm-head td")).to_contain_text(["yes", "no", "← yes | no →"])
    bars = pushes(output)
    assert bars['text: "win"'] == pytest.approx(-0.68, abs=0.01)  # log 3 of a scale of log 5
    assert bars["text: 3,001 words absent"] == 1
    # The odds are 3 to 1 for each of 2,999 words, net: 3 ** -2998 = 3.9e-1431.
    figures = output.locator(".bm-w-posterior td:last-child")
    expect(figures).to_have_text([re.compile(r"^\d\.\d+e-14\d\d$"), re.compile(r"^1 − \d\.\d+e-14\d\d$")])


def test_expected_counts_bins_and_messages_are_printed_for_people(book):
    book.run("""import numpy as np
rng = np.random.default_rng(0)
fare = rng.exponential(30, 300).round(3)
trips = {"Fare": fare, "Kind": np.where(fare > 40, "a", "b"), "w": rng.random(300)}""")
    output = book.run("%%naivebayes\ndata trips\nclass Kind\nweight w\nbins Fare at 10, 74.375")
    output.get_by_role("combobox").select_option(index=3)
    expect(output.locator(".bm-w-working")).to_contain_text("74.375")
    assert not re.search(r"\d\.\d{7}|= *[<>≥≤]|`", output.inner_text())
