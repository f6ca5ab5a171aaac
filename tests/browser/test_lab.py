"""The live views in real JupyterLab. Expected numbers are the textbook's, or worked out in a comment."""

import re

import nbformat
import pytest
import scenes

expect = pytest.importorskip("playwright.sync_api").expect


def shows(book, state, number):
    expect(book.state(state).locator(".bm-w-number")).to_have_text(number)


def test_a_click_observes_and_a_second_releases(book):
    output = book.run("%%bayesnet lung\n" + scenes.LUNG)
    shows(book, "LungCancer = yes", "0.3110")
    book.state("Smoker = no").click()
    book.state("PositiveXRay = yes").click()
    shows(book, "LungCancer = yes", "0.4228")
    expect(output.locator(".bm-w-chip > span")).to_have_text(["Smoker = no", "PositiveXRay = yes"])
    expect(output.locator(".bm-w-summary")).to_have_text("P(evidence) = 0.2086")
    expect(book.button("Open Smoker")).to_contain_text("observed")

    row = book.state("LungCancer = yes")
    track, bar, tick = (row.locator(f".bm-w-{part}") for part in ("track", "bar", "tick"))
    left, width = float(track.get_attribute("x")), float(track.get_attribute("width"))
    assert float(bar.get_attribute("width")) / width == pytest.approx(0.4228, abs=0.005)
    assert (float(tick.get_attribute("x")) - left) / width == pytest.approx(0.311, abs=0.02)

    book.button("Copy the question").click()
    expect(book.button("Copy the question")).to_have_text("copied")
    assert book.page.evaluate("navigator.clipboard.readText()") == "P(LungCancer | not Smoker, PositiveXRay)"
    book.state("Smoker = no").click()
    shows(book, "LungCancer = yes", "0.6701")
    book.button("Release PositiveXRay").click()
    shows(book, "LungCancer = yes", "0.3110")


def test_doing_differs_from_seeing_and_the_impossible_cannot_be_clicked(book):
    output = book.run("%%bayesnet\n" + scenes.LAWN)
    book.state("Sprinkler = yes").click()
    shows(book, "Wet = yes", "0.9270")
    book.button("do").click()
    book.state("Sprinkler = yes").click()
    shows(book, "Wet = yes", "0.9450")
    shows(book, "Cloudy = yes", "0.5000")
    expect(output.locator(".bm-w-cut")).to_have_count(1)
    expect(output.locator(".bm-w-chip > span")).to_have_text(["do(Sprinkler = yes)"])

    book.button("Reset").click()
    book.button("observe").click()
    book.state("Sprinkler = no").click()
    book.state("Rain = no").click()
    expect(book.state("Wet = yes")).to_be_disabled()
    book.state("Wet = yes").click(force=True)
    book.settle()
    expect(output.locator(".bm-w-chip")).to_have_count(2)
    expect(output.locator(".bm-w-problem")).to_be_hidden()


def test_dragging_a_slider_moves_beliefs_and_not_the_model(book):
    output = book.run("%%bayesnet lung\n" + scenes.LUNG)
    book.button("Open Smoker").click()
    slider = output.get_by_role("slider", name="P(Smoker = yes)")
    slider.hover()
    box, mouse = slider.bounding_box(), book.page.mouse
    mouse.down()
    mouse.move(box["x"] + box["width"] + 20, box["y"] + box["height"] / 2, steps=8)
    mouse.up()
    shows(book, "LungCancer = yes", "0.7100")  # 0.1 × 0.8 + 0.9 × 0.7

    typed = output.get_by_role("textbox", name="P(Smoker = yes) as a number")
    typed.fill("1/10")
    typed.press("Enter")
    shows(book, "LungCancer = yes", "0.1970")
    expect(output.locator("code:visible")).to_have_text("use lung\nP(Smoker) = yes 0.1, no 0.9\nP(Smoker)")
    typed.fill("7")
    typed.press("Enter")
    expect(output.get_by_role("alert")).to_contain_text("7 is not a probability")
    typed.press("Escape")
    expect(typed).to_have_value("0.1")

    expect(book.run("round(lung.probability('Smoker'), 6)")).to_contain_text("0.3")
    book.output = output
    book.button("Reset table").click()
    shows(book, "LungCancer = yes", "0.3110")


def test_the_keyboard_is_enough(book):
    output = book.run("%%bayesnet\n" + scenes.TEST)
    cells = book.cells.count()
    book.button("Reset").focus()
    for key in ["Tab", "ArrowRight", "ArrowDown", "d", "d", "Enter"]:
        book.page.keyboard.press(key)
    expect(book.state("Positive = yes")).to_have_attribute("aria-pressed", "true")
    shows(book, "Cancer = yes", "0.2085")
    book.page.keyboard.press("Space")
    shows(book, "Cancer = yes", "0.008000")
    for key in ["ArrowLeft", "Enter"]:
        book.page.keyboard.press(key)
    expect(book.button("Close the table")).to_be_focused()
    for key in ["Tab", "End"]:
        book.page.keyboard.press(key)
    shows(book, "Positive = yes", "0.9800")
    book.page.keyboard.press("Escape")
    expect(output.get_by_role("slider")).to_have_count(0)
    assert book.cells.count() == cells


def test_the_classifier_follows_its_form(book):
    output = book.run("%%naivebayes\n" + scenes.WEATHER)
    posterior = output.locator(".bm-w-posterior")
    expect(posterior).to_contain_text("0.6429")
    output.get_by_role("combobox", name="outlook").select_option(label="sunny")
    output.get_by_role("combobox", name="windy").select_option(label="true")
    output.get_by_role("textbox", name="temperature").press_sequentially("66")
    output.get_by_role("slider", name="humidity").fill("90")
    expect(posterior).to_contain_text("0.2079")
    expect(output.locator(".bm-w-working")).to_contain_text("2/9")
    for name in ("temperature", "humidity"):
        book.button(f"Make {name} unknown").click()
    expect(posterior).to_contain_text("0.2703")  # 9/14 × 2/9 × 3/9 against 5/14 × 3/5 × 3/5
    book.button("Reset").click()
    expect(output.get_by_role("combobox", name="outlook")).to_have_value("")


def test_typing_a_text(book):
    output = book.run("%%naivebayes\n" + scenes.MAIL)
    box = output.get_by_role("textbox", name="text")
    box.press_sequentially("win FREE free tickets")
    expect(output.locator(".bm-w-posterior")).to_contain_text("0.8754")
    expect(output.locator(".bm-w-working")).to_contain_text("tickets")
    expect(box).to_have_value("win FREE free tickets")


def test_the_joint_table_marks_and_sums_the_matching_rows(book):
    output = book.run("%%bayesnet\n" + scenes.ABC)
    book.state("A = 1").click()
    book.state("B = 1").click()
    expect(output.locator(".bm-w-table .bm-marked")).to_have_count(2)
    expect(output.locator(".bm-w-table tr").last).to_contain_text("0.3500")
    shows(book, "C = 1", "0.2857")


def test_a_large_network_opens_small_and_can_be_searched(book):
    book.run(r"""chain = "P(V0) = 0.5\n" + "".join(
        f"P(V{i + 1} | V{i}) = 0.9\nP(V{i + 1} | not V{i}) = 0.2\n" for i in range(149)
    )
import bayesmagic as bm
chain = bm.bayesnet(chain)""")
    output = book.run("chain.whatif()")
    expect(output.locator(".bm-w-node")).to_have_count(12)
    search = output.get_by_role("combobox", name="Find a variable")
    search.fill("v100")
    search.press("Enter")
    book.state("V100 = yes").click()
    shows(book, "V102 = yes", "0.8300")  # 0.9 × 0.9 + 0.1 × 0.2

    book.button("Show all 150").click()
    expect(output.locator(".bm-w-node")).to_have_count(150)
    expect(book.state("V100 = yes")).to_have_attribute("aria-pressed", "true")
    book.settle()
    stage, node = output.locator(".bm-w-stage"), book.state("V100 = yes")
    stage.scroll_into_view_if_needed()
    before, frame, mouse = node.bounding_box(), stage.bounding_box(), book.page.mouse
    assert frame["y"] < before["y"] < frame["y"] + frame["height"]
    mouse.move(before["x"] + before["width"] / 2, before["y"] - 45)  # between two boxes
    mouse.down()
    mouse.move(before["x"] + before["width"] / 2, before["y"] - 145, steps=4)
    mouse.up()
    assert node.bounding_box()["y"] == pytest.approx(before["y"] - 100, abs=3)
    book.button("Zoom in").click()
    assert node.bounding_box()["width"] == pytest.approx(1.3 * before["width"], rel=0.02)


def test_the_evidence_trait_links_to_other_widgets(book):
    book.run("%%bayesnet test --quiet\n" + scenes.TEST)
    output = book.run("""import ipywidgets
view, box = test.whatif(), ipywidgets.Checkbox(description="tested positive")
ipywidgets.link((box, "value"), (view, "evidence"), (lambda on: {"Positive": "yes"} if on else {}, bool))
ipywidgets.VBox([box, view])""")
    output.get_by_role("checkbox").check()
    shows(book, "Cancer = yes", "0.2085")
    book.button("Reset").click()
    expect(output.get_by_role("checkbox")).not_to_be_checked()


@pytest.mark.parametrize("magic", ["bayesnet", "naivebayes"])
def test_markup_in_a_name_stays_text(book, magic):
    output = book.run(f"%%{magic}\n" + scenes.ODD)
    live = output.locator(".bm-live")
    for state in scenes.ODD_STATES:
        if magic == "bayesnet":
            book.state(f"{scenes.ODD_NAME} = {state}").click()
            expect(live.locator(".bm-w-chip > span")).to_have_text(f"{scenes.ODD_NAME} = {state}")
        else:
            live.get_by_role("combobox").select_option(label=state)
            expect(live.locator(".bm-w-about")).to_contain_text(state)
    if magic == "bayesnet":
        expect(live.locator(".bm-w-label")).to_have_text(["yes", "no", *scenes.ODD_STATES])
        book.button(f"Open {scenes.ODD_NAME}").click()
        expect(live.locator(".bm-w-entry > span")).to_have_text(scenes.ODD_STATES * 2)
    expect(output.locator("i, mjx-container")).to_have_count(0)
    expect(output.locator("b").filter(has_text=re.compile("^x$"))).to_have_count(0)


def test_a_quiz_names_the_slip_and_then_accepts_the_answer(book):
    output = book.run(f'%%bayesnet --quiet\n{scenes.TEST}quiz "Is she ill?" P(Cancer | Positive)')
    box, verdict = output.get_by_role("textbox", name="Your answer"), output.get_by_role("status")
    box.fill("98%")
    box.press("Enter")
    expect(verdict).to_contain_text(re.compile(r"✗.*P\(Positive \| Cancer\)"))
    box.fill("49/235")
    book.button("Check").click()
    expect(verdict).to_contain_text("✓")
    expect(output).not_to_contain_text("0.2085")
    book.button("Show the working").click()
    expect(output).to_contain_text("0.2085")


def test_running_a_cell_again_leaks_no_widgets(book):
    book.run("%%bayesnet test\n" + scenes.TEST + 'whatif Positive\nquiz "Ill?" P(Cancer)')
    book.run("test.whatif()")
    book.run("import ipywidgets\nprint(len(ipywidgets.Widget.get_manager_state()['state']))")
    last, before = book.cells.count() - 1, int(book.output.inner_text())
    for index in (last - 2, last - 1, last - 2, last):
        book.rerun(index)
    assert int(book.output.inner_text()) == before > 0


def test_exactly_one_form_shows_live_and_when_reopened(lab, book):
    def only_static(name, trusted):
        with book.beside(name=name) as reopened:
            picture = reopened.area.locator(".bm-static img")
            expect(picture).to_be_visible()
            assert picture.evaluate("picture => picture.naturalWidth") > 100
            assert bool(reopened.area.locator(".bm-static style").count()) is trusted
            if trusted:  # only then is a widget looked for; the message that it has gone must stay hidden
                expect(reopened.area).to_contain_text("not found")
            expect(reopened.area.locator(".bm-live")).to_have_count(0)
            assert not re.search("not found|Loading widget", reopened.area.inner_text())

    with book.beside("%load_ext bayesmagic", "%%bayesnet\n" + scenes.LUNG) as live:
        live.run_all()
        expect(live.output.locator(".bm-live")).to_be_visible()
        expect(live.output.locator(".bm-static")).to_be_hidden()
        # As in VS Code, where no rule about JupyterLab's own elements applies.
        live.output.locator(".bm-static > .bm-style").evaluate("rules => rules.remove()")
        expect(live.output.locator(".bm-static")).to_be_hidden()
        saved = nbformat.read(live.save(), 4)
    only_static(live.name, trusted=True)

    saved.metadata["changed"] = "so that its signature no longer holds"
    only_static(lab.write(saved), trusted=False)

    exporter = pytest.importorskip("nbconvert").HTMLExporter()
    page = lab.browser.new_page()
    page.route("**/*", lambda request: request.abort())
    page.set_content(exporter.from_notebook_node(saved)[0])
    expect(page.locator(".bm-static img")).to_be_visible()
    assert "not found" not in page.locator("body").inner_text()
    page.close()


def test_a_large_table_shows_the_row_that_is_picked(book):
    output = book.run("%%bayesnet\nN: 1..20\nP(N) = uniform\nP(Hit | N):\n  20: 0.75\n  *: 0.25")
    book.button("Open Hit").click()
    picker = output.get_by_role("combobox", name="N", exact=True)
    picker.focus()
    picker.select_option(label="20")
    expect(output.get_by_role("textbox", name="P(Hit = yes | N = 20) as a number")).to_have_value("0.75")
    expect(picker).to_be_focused()
