"""A page as plain text and as HTML."""

from html.parser import HTMLParser

import bayesmagic as bm
from bayesmagic.render.document import (
    Bar,
    Beside,
    CentredBar,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Picture,
    Row,
    Verbatim,
    code,
    muted,
    strong,
)
from bayesmagic.render.math import Phrase, Quotient
from bayesmagic.render.page import Page


def test_a_grid_as_text():
    rows = [["晴れ", "0.5", Bar(0.5)], Row(["rain", "0.1", Bar(0.1)], marked=True)]
    page = Page([Heading("Sky"), Grid(["state", "p", ""], rows, foot=[["push", "", CentredBar(-0.3)]])])
    assert page.text().splitlines() == [
        "Sky",
        "state  p",
        "───────────────────────",
        "晴れ   0.5  ██████████",
        "rain   0.1  ██           ◂",
        "───────────────────────",
        "push               ███|",
    ]


def test_a_long_grid_is_cut_short_but_keeps_its_foot():
    page = Page([Grid([], [[f"row{i}."] for i in range(50)], foot=[["total"]], total=1003, most=3)])
    for form in page.bundle().values():
        assert "row2." in form and "row3." not in form
        assert "… and 1,000 more rows" in form and "total" in form


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.alts = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.alts += [value for name, value in attrs if name == "alt"]

    def handle_data(self, data):
        self.text += data


def test_text_stays_text_in_every_block():
    odd = "<i>\"x\" & 'y' \\ {z}</i>"
    blocks = [
        Heading(odd),
        Line([odd, strong(odd), muted(odd), code(odd), Quotient(Phrase(odd), Phrase(odd))]),
        Note(odd),
    ]
    blocks += [Details(odd, [Verbatim(odd)]), Beside([Grid([odd], [[odd]], [[odd]], title=odd)])]
    page = Page([*blocks, Picture("<svg/>", odd)])
    parsed = Parsed(page.html())
    assert "i" not in parsed.tags
    assert (parsed.text.count(odd), parsed.alts) == (17, [odd])  # 3 are in the text for exports
    assert page.text().count(odd) == 15


def test_a_terminal_gets_no_control_characters():
    assert Page([Line("a\x1b[2Jb\nc")]).text() == "a\\x1b[2Jb\\nc"


def test_plain_text_draws_no_picture():
    assert Page([Picture(lambda: 1 / 0, "a graph")]).text() == "[a graph]"


def test_backticks_in_a_readers_note_are_drawn_as_code(tmp_path):
    path = tmp_path / "days.csv"
    path.write_text("sky,play\nsunny,yes\nrainy,no\nsunny,yes\nrainy,no\n")
    model = bm.naivebayes(f'data "{path.as_posix()}"\ncolumns sky, play')
    for shown in (model, model.ask("show data")):
        page = shown.page()
        assert "<code>columns</code> replaces" in page.html()
        assert "`columns` replaces" in page.text()
