"""What is typed into a view is never lost or half read, and what is copied gives the same figures."""

import re

import pytest
import scenes

import bayesmagic as bm

expect = pytest.importorskip("playwright.sync_api").expect

READING = "P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(73, 6.2)\n  no: normal(74.6, 7.9)\n"
QUIZ = f'%%bayesnet --quiet\n{scenes.TEST}quiz "Is she ill?" P(Cancer | Positive)'
SLOW_VIEW = "import time\nview = {}.whatif()\nview.observe(lambda _: time.sleep(0.2), 'frame')\nview"

# Each kind of box: its cell, the button that opens it, its name, something to type, and what that gives.
BOXES = {
    "number": (f"%%naivebayes\n{READING}", None, "Temp", "66", "0.6463"),
    "text": (f"%%naivebayes\n{scenes.MAIL}", None, "text", "win FREE free", "0.8754"),
    "reading": (f"%%bayesnet\n{READING}", "Open Temp", "Temp", "66", "0.6463"),
    "table": (f"%%bayesnet\n{scenes.TEST}", "Open Cancer", "P(Cancer = yes) as a number", "1/2", "0.5050"),
    "quiz": (QUIZ, None, "Your answer", "49/235", "✓"),
}


def open_box(book, kind):
    cell, opener, name, *_ = BOXES[kind]
    live = book.run(cell).locator(".bm-live")
    if opener:
        book.button(opener).click()
    return live, live.get_by_role("textbox", name=name, exact=True)


def retype(box, text):
    box.click()
    box.press("Control+a")
    box.press_sequentially(text)


def figures(live):
    """Those that can be seen."""
    return live.locator(":is(.bm-w-number, .bm-w-posterior td, .bm-w-working td, .bm-w-summary):visible")


@pytest.mark.parametrize("kind", BOXES)
def test_undo_and_shift_enter_belong_to_the_box(book, kind):
    live, box = open_box(book, kind)
    *_, typed, answer = BOXES[kind]
    cell = book.cells.last.locator(".jp-Cell-inputWrapper")
    code, cells, first = cell.inner_text(), book.cells.count(), box.input_value()
    retype(box, typed)
    for _ in range(8):
        box.press("Control+z")
    expect(box).to_have_value(first)
    for _ in range(8):
        box.press("Control+Shift+z")
    expect(box).to_have_value(typed)
    for keys in ("Shift+Enter", "Control+Enter", "Alt+Enter"):
        box.press(keys)
    expect(live).to_contain_text(answer)
    live.locator("button:enabled").first.press("Control+z")
    book.settle()
    assert (cell.inner_text(), book.cells.count()) == (code, cells)  # the text has the count of runs


@pytest.mark.parametrize(
    "kind, unreadable",
    [
        ("number", ["1,2,0", "71,28", "50%", "1/"]),
        ("reading", ["1,200", "66x"]),
        ("table", ["1,200", "1/", "0.5.1"]),
    ],
)
def test_a_number_is_read_whole_or_marked_with_no_answer(book, kind, unreadable):
    live, box = open_box(book, kind)
    for text in unreadable:
        retype(box, text)
        book.settle()
        expect(figures(live)).to_have_count(0)
        box.press("Enter")
        assert text in "".join(live.get_by_role("alert").all_text_contents())  # at once
        box.blur()
        expect(box).to_have_value(text)
        expect(box).to_have_attribute("aria-invalid", "true")
        expect(figures(live)).to_have_count(0)
        expect(live.get_by_role("button", name="Copy")).to_have_count(0)
    retype(box, "50%" if kind == "table" else "132/2")
    expect(figures(live).filter(has_text=BOXES[kind][-1]).first).to_be_visible()
    expect(live.get_by_role("alert")).to_have_count(0)


def test_an_impossible_text_stays_until_it_is_mended_or_becomes_possible(book):
    rows = "data:\n  text, day, label\n  win cash, mon, spam\n  lunch now, mon, ham\n  see you, tue, ham\n"
    live = book.run(f"%%naivebayes\n{rows}text text\nsmooth none").locator(".bm-live")
    box, day = live.get_by_role("textbox"), live.get_by_role("combobox")
    retype(box, "win lunch today")
    box.blur()
    expect(live.get_by_role("alert")).to_contain_text("impossible in every class")
    expect(live.get_by_role("alert").locator("code")).to_have_text("smooth laplace")
    expect(box).to_have_value("win lunch today")
    expect(figures(live)).to_have_count(0)
    book.button("Reset").click()
    expect(box).to_have_value("")

    day.select_option(label="tue")
    retype(box, "win")
    expect(box).to_have_attribute("aria-invalid", "true")
    day.select_option(label="mon")
    expect(live.locator(".bm-w-working")).to_contain_text("label = spam with probability 1")
    assert book.copy() == 'classify text = "win", day = mon'


def test_only_entries_not_yet_typed_move(book):
    output = book.run("%%bayesnet\nP(A) = x 0.6, y 0.3, z 0.1")
    book.button("Open A").click()
    for row in (["0.2", "0.3", "0.5"], ["1/2", "1/8", "3/8"]):
        for box, text in zip("xyz", row, strict=True):
            retype(output.get_by_role("textbox", name=f"P(A = {box})"), text)
        book.page.keyboard.press("Tab")
        wanted = ["0.2000", "0.3000", "0.5000"] if row[0] == "0.2" else ["0.5000", "0.1250", "0.3750"]
        book.settle()
        expect(output.locator(".bm-w-number")).to_have_text(wanted)


def test_tab_and_typing_replace_an_entry_that_a_late_reply_has_moved(book):
    book.run("%%bayesnet row --quiet\nP(A) = x 0.6, y 0.3, z 0.1")
    output = book.run(SLOW_VIEW.format("row"))
    book.button("Open A").click()
    retype(output.get_by_role("textbox").first, "0.2")
    for key in ["Tab", "Tab"]:  # past the slider
        book.page.keyboard.press(key)
    book.settle()
    book.page.keyboard.type("0.3")
    expect(output.locator(".bm-w-number")).to_have_text(["0.2000", "0.3000", "0.5000"])


@pytest.mark.parametrize("clicked", ["Make Temp unknown", "Reset table", "background"])
def test_the_keys_stay_in_the_view_after_a_click_that_leaves_no_control_in_focus(book, clicked):
    live, box = open_box(book, "reading" if "Temp" in clicked else "table")
    editor = book.cells.last.locator(".cm-content")
    editor.press("Control+End")
    book.page.keyboard.type("# mine")
    retype(box, "0.5")
    (live.locator(".bm-w-panel b") if clicked == "background" else book.button(clicked)).click()
    book.settle()
    for key in ["Control+z", "Control+z", "Control+z", "Escape"]:
        book.page.keyboard.press(key)
    expect(box).to_have_count(0)
    expect(editor).to_contain_text("# mine")


def test_a_click_on_the_background_leaves_the_notebook_its_shortcuts(book):
    live, _ = open_box(book, "quiz")
    live.locator(".bm-w-prompt").click()
    book.page.keyboard.press("b")
    expect(book.cells).to_have_count(3)


def test_do_cannot_observe_a_reading(book):
    live, box = open_box(book, "reading")
    book.button("do").click()
    expect(box).to_be_disabled()
    expect(live.get_by_role("slider")).to_be_disabled()
    expect(live).to_contain_text("Nothing depends on Temp")
    book.button("observe").click()
    expect(box).to_be_enabled()


def test_a_verdict_goes_when_its_answer_is_edited(book):
    live, box = open_box(book, "quiz")
    box.fill("49/235")
    book.button("Check").press("Shift+Enter")
    expect(live.get_by_role("status")).to_contain_text("✓")
    box.press_sequentially("0")
    expect(live.get_by_role("status")).to_have_count(0)


OLDER = "%%bayesnet ill --quiet\nP(Cancer) = 0.3\nP(Positive | Cancer) = 0.5\nP(Positive | not Cancer) = 0.1"
NAMED = f"%%bayesnet ill --quiet\n{scenes.TEST}"
WITH_TEXT = "data:\n  Cancer, note\n  yes, a lump\n  no, all well\ntext note\nCancer -> note\n"
POSITIVE = scenes.TEST.partition("\n")[2]

# The cells before the view's, the view's own, those run after a first change, and how the text starts.
SOURCES = {
    "unnamed": ([], f"%%bayesnet\n{scenes.TEST}", [], "Cancer: yes, no"),
    "whatif": ([NAMED], "%%bayesnet\nuse ill\nwhatif", [], "use ill\n"),
    "python": ([NAMED], "ill.whatif()", [], "use ill\n"),
    "failed": ([OLDER], f"%%bayesnet ill\n{scenes.TEST}P(Nothing)", [], "Cancer: yes, no"),
    "rebound": ([], f"%%bayesnet ill\n{scenes.TEST}", [OLDER], "Cancer: yes, no"),
    "unwritable": ([], f"%%bayesnet\n{WITH_TEXT}{POSITIVE}", [], "use _view_model_"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_copied_text_rebuilds_the_view_wherever_its_model_came_from(book, source):
    before, cell, after, start = SOURCES[source]
    for other in before:
        book.run(other)
    output = book.run(cell)
    book.state("Positive = yes").click()
    book.button("Open Cancer").click()
    output.get_by_role("textbox", name="P(Cancer = yes)").fill("0.5")
    book.settle()
    for other in after:
        book.run(other)
    book.output = output
    copied = book.copy()
    assert copied.startswith(start)
    expect(book.run(f"%%bayesnet --quiet\n{copied}")).to_contain_text("= 0.9703")  # 0.98 / (0.98 + 0.03)


def test_copying_waits_for_the_number_just_typed(book):
    book.run(NAMED)
    output = book.run(SLOW_VIEW.format("ill"))
    book.button("Open Cancer").click()
    retype(output.get_by_role("textbox", name="P(Cancer = yes)"), "0.125")
    model = bm.bayesnet(book.copy(), ill=bm.bayesnet(scenes.TEST))
    assert model.probability("Cancer") == pytest.approx(0.125)


def test_a_view_shows_no_figure_while_another_cell_holds_the_kernel(book):
    live, box = open_box(book, "number")
    book.start("import time\ntime.sleep(60)")
    box.fill("66")
    expect(live.get_by_role("alert")).to_contain_text("Waiting for the kernel")
    box.click()
    expect(figures(live)).to_have_count(0)
    expect(live.get_by_role("alert")).to_be_visible()
    book.command("notebook:interrupt-kernel")
    expect(figures(live).filter(has_text="0.6463").first).to_be_visible()
    expect(live.get_by_role("alert")).to_have_count(0)


def is_dead(live):
    expect(live.get_by_role("alert")).to_contain_text("lost its kernel")
    for role in ("button", "textbox", "slider", "combobox"):
        enabled = live.get_by_role(role, disabled=False)
        expect(enabled.filter(has_not_text=re.compile("^copy$"))).to_have_count(0)


def test_a_view_that_the_kernel_does_not_know_takes_back_its_inputs(book):
    book.run(f"%%naivebayes play --quiet\n{READING}")
    live = book.run("view = play.whatif('Temp = 66')\nview").locator(".bm-live")
    book.run("get_ipython().kernel.comm_manager.unregister_comm(view.comm)")
    live.get_by_role("textbox").fill("90")
    is_dead(live)
    expect(live.get_by_role("textbox")).to_have_value("66")
    expect(live).to_contain_text("0.6463")


@pytest.fixture
def own_book(book):
    with book.beside("%load_ext bayesmagic") as own:
        own.run_all()
        yield own


def test_every_view_is_disabled_by_a_restart_a_crash_and_a_shutdown(own_book):
    book = own_book
    views = [open_box(book, kind)[0] for kind in ("number", "quiz", "table")]
    book.output.get_by_role("textbox").first.fill("0.5")
    views.append(book.run("%%bayesnet\n" + scenes.ABC).locator(".bm-live"))
    book.session("restartKernel()")
    for live in views:
        is_dead(live)
    book.output = views[2]
    assert "P(Cancer) = yes 0.5, no 0.5" in book.copy()

    def new_view():
        book.wait_for_kernel()
        book.run("%load_ext bayesmagic")
        return open_box(book, "number")[0]

    live = new_view()
    book.start("import os\nos._exit(1)")
    book.page.locator(".jp-Dialog").get_by_role("button").last.click()
    is_dead(live)
    live = new_view()
    book.session("shutdown()")
    is_dead(live)
