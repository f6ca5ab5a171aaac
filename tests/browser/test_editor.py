"""The built extension, and Tab completion, as they are in the page."""

import nbformat
import pytest
import scenes
from lab import Lab

expect = pytest.importorskip("playwright.sync_api").expect

NETWORK = """%%bayesnet lung
text -> class, print  # if in doubt
P(class | not text) = None 0.25, "a b" 3/4
explain P(text)"""
CLASSIFIER = "\n%%naivebayes\ndata:\n    age  class\n    30   True\nclass class"
PYTHON = 'class text:  # %%bayesnet\n    print("a", 0.25)'
COLOURS = {
    "keyword": "--jp-mirror-editor-operator-color",
    "variable": "--jp-mirror-editor-property-color",
    "number": "--jp-mirror-editor-number-color",
    "string": "--jp-mirror-editor-string-color",
    "comment": "--jp-mirror-editor-comment-color",
    "python": "--jp-mirror-editor-keyword-color",
}
# Every run of text that is not in the editor's plain colour and weight, under the name of its colour.
LOOKS = """(editor, colours) => {
    const probe = document.body.appendChild(document.createElement("i"));
    const names = {};
    for (const [name, variable] of Object.entries(colours)) {
        probe.style.color = `var(${variable})`;
        names[getComputedStyle(probe).color] ??= name;
    }
    probe.remove();
    names[getComputedStyle(editor).color] = "plain";
    const looks = {};
    const texts = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const {color, fontWeight} = getComputedStyle(texts.currentNode.parentElement);
        const look = fontWeight > 400 ? "bold" : names[color] ?? color;
        if (look !== "plain") (looks[look] ??= []).push(texts.currentNode.data);
    }
    return looks;
}"""


def looks(editor):
    return editor.evaluate(LOOKS, COLOURS)


def edit(book, source):
    """A new cell's editor, with the cursor at its end."""
    editor = book.cells.nth(book.add(source)).locator(".cm-content")
    editor.click()
    book.page.keyboard.press("Control+End")
    return editor


def typed(book, source, keys):
    """The cell after these keys, where a new line is Enter."""
    editor = edit(book, source)
    book.page.keyboard.type(keys)
    return "\n".join(editor.locator(".cm-line").all_text_contents())


def offered(book):
    """What Tab lists, in order."""
    book.page.keyboard.press("Tab")
    items = book.page.locator(".jp-Completer:not(.lm-mod-hidden) .jp-Completer-match")
    expect(items.first).to_be_visible()
    return items.all_text_contents()


def assert_saved_cells_are_highlighted(book):
    network, classifier, python = (book.cells.nth(i).locator(".cm-content") for i in range(3))
    expect(network.locator(".cm-bayes-keyword").first).to_be_visible()
    for theme in ("dark", "light"):
        book.theme(theme)
        assert looks(network) == {
            "keyword": ["%%bayesnet", "P", "not", "explain", "P"],
            "variable": ["lung", "text", "class", "print", "class", "text", "text"],
            "number": ["0.25", "3/4"],
            "string": ['"a b"'],
            "comment": ["# if in doubt"],
        }
        assert looks(classifier) == {
            "keyword": ["%%naivebayes", "data", "class"],
            "variable": ["age", "class", "class"],
            "number": ["30"],
        }
        assert looks(python)["bold"] == ["class"]
        expect(python.locator("[class*=cm-bayes]")).to_have_count(0)


def test_highlighting_in_jupyterlab(book):
    with book.beside(NETWORK, CLASSIFIER, PYTHON) as saved:
        assert_saved_cells_are_highlighted(saved)


def test_notebook_7_highlights_and_leaves_a_view_its_keys(lab):
    pytest.importorskip("notebook")
    cells = [nbformat.v4.new_code_cell(source) for source in (NETWORK, CLASSIFIER, PYTHON)]
    with Lab("notebook", browser=lab.browser) as classic:
        book = classic.open_file(classic.write(nbformat.v4.new_notebook(cells=cells)))
        assert_saved_cells_are_highlighted(book)

        book.run("%load_ext bayesmagic")
        output = book.run("%%bayesnet\n" + scenes.TEST)
        expect(output.locator(".bm-static")).to_be_hidden()
        book.state("Positive = yes").click()
        book.button("Open Cancer").click()
        box = output.get_by_role("textbox").first
        box.fill("0.5")
        for key in ["Shift+Enter", "Control+z"]:
            box.press(key)
        expect(box).to_have_value("0.008")
        expect(book.state("Cancer = yes")).to_contain_text("0.2085")
        book.close()


def test_a_cell_changes_language_with_its_first_line(book):
    editor = edit(book, "\nclass print")
    as_python = looks(editor)
    assert as_python["bold"] == ["class"]
    book.page.keyboard.press("Control+Home")
    book.page.keyboard.type("%%naivebayes")
    assert looks(editor) == {"keyword": ["%%naivebayes", "class"], "variable": ["print"]}
    book.page.keyboard.press("Shift+Home")
    book.page.keyboard.press("Delete")
    assert looks(editor) == as_python


def test_the_end_of_a_long_cell_is_highlighted(book):
    editor = edit(book, "%%naivebayes\ndata:\n  a b\n" + "  show 1\n" * 3000 + "show data")
    expect(editor.locator(".cm-bayes-keyword").last).to_have_text("data")
    assert looks(editor)["keyword"] == ["show", "data"]


@pytest.mark.parametrize(
    "source, keys, added",
    [
        ("P(A | B):", "\nyes: 0.9\nno: 0.1\n\nP(A)", "\n    yes: 0.9\n    no: 0.1\n\nP(A)"),
        ("data:  # it's small", "\na b\nelse:\nx", "\n    a b\n    else:\n    x"),
        ("P(A | B):\n  return: 0.9", "\npass: 0.1", "\n  pass: 0.1"),
        ("A: x, y  # note:", "\nP(A)", "\nP(A)"),
        ('P(A | "the # of B"):', "\n1: 0.5", "\n    1: 0.5"),
    ],
)
def test_enter_indents_rows(book, source, keys, added):
    cell = f"%%bayesnet\n{source}"
    assert typed(book, cell, keys) == cell + added


def test_python_indents_as_before(book):
    assert typed(book, "if x:", "\npass\nelse:\ny") == "if x:\n    pass\nelse:\n    y"


def test_a_line_can_be_commented_out(book):
    editor = edit(book, "%%bayesnet\nshow graph")
    book.page.keyboard.press("Control+/")
    assert looks(editor)["comment"] == ["# show graph"]


def test_tab_completes_a_variable(book):
    editor = edit(book, "%%bayesnet\n" + scenes.LUNG + "P(Emph")
    assert offered(book) == ["Emphysema"]
    book.page.keyboard.press("Enter")
    expect(editor.locator(".cm-line").last).to_have_text("P(Emphysema")


def test_tab_offers_the_first_state_of_a_row(book):
    editor = edit(book, "%%bayesnet\nSky: sunny, stormy, cloudy\nP(Sky) = s")
    assert sorted(offered(book)) == ["stormy", "sunny"]
    book.page.locator(".jp-Completer-item", has_text="sunny").click()
    expect(editor.locator(".cm-line").last).to_have_text("P(Sky) = sunny")

    editor = edit(book, "%%bayesnet\nSky: sunny, stormy, cloudy\nP(Late | Sky):")
    book.page.keyboard.press("Enter")
    assert offered(book) == ["sunny", "stormy", "cloudy"]
    book.page.keyboard.press("Enter")
    assert editor.locator(".cm-line").last.text_content() == "    sunny"


def test_tab_still_indents_a_line_that_is_not_yet_a_row(book):
    editor = edit(book, "%%bayesnet\nP(Late | Sky):\n")
    book.page.keyboard.press("Tab")
    assert editor.locator(".cm-line").last.text_content() == "    "


def test_tab_does_not_offer_what_was_typed(book):
    editor = edit(book, '%%naivebayes\ndata "unread.csv"\nkeep Survived, Surname\nP(Sur')
    assert sorted(offered(book)) == ["Surname", "Survived"]
    book.page.keyboard.press("Enter")
    expect(editor.locator(".cm-line").last).to_have_text("P(Surname")
