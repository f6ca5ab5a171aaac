"""Numbers as text, and the two renderers."""

import math
from fractions import Fraction
from html.parser import HTMLParser

import pytest

import bayesmagic as bm
from bayesmagic.common import numbers
from bayesmagic.common.config import settings
from bayesmagic.render.document import (
    Bar,
    Beside,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Picture,
    Push,
    Row,
    Verbatim,
    code,
    muted,
    strong,
)
from bayesmagic.render.figures import as_counted
from bayesmagic.render.linear import math_text
from bayesmagic.render.math import Phrase, Quotient
from bayesmagic.render.page import Page


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (1.0, "1"),
        (1 - 2e-16, "1"),
        (1 + 4e-16, "1"),
        (0.05, "0.05000"),
        (0.0068571, "0.006857"),
        (0.099999, "0.1000"),
        (2e-5, "2.000e-5"),
        (5e-324, "4.941e-324"),
        (0.99999, "0.99999"),
        (0.99995, "0.99995"),
        (1 - 1e-13, "0.9999999999999"),
        (0.03125 - 1e-17, "0.03125"),
        (0.64715 - 2e-16, "0.6472"),
        (0.64715 + 2e-16, "0.6472"),
        (-0.495, "-0.4950"),
        (26.0638, "26.06"),
        (9999.6, "10,000"),
        (12345.678, "12,346"),
        (1.5e20, "1.500e20"),
        (Fraction(1, 3), "0.3333"),
        (Fraction(3, 10**400), "3.000e-400"),
    ],
)
def test_number(value, text):
    assert numbers.number(value) == text


def test_other_forms_of_a_number():
    assert [numbers.short(x) for x in (0.8, 100, 2e-5, 1200.04)] == ["0.8", "100", "2e-5", "1,200"]
    assert [numbers.percent(x) for x in (0.17589, 1, 0.99999)] == ["17.59%", "100%", "99.999%"]
    assert numbers.from_log(math.log(2.5) - 2000 * math.log(10)) == "2.500e-2000"
    assert numbers.from_log(-math.inf) == "0"
    assert [numbers.exactly(Fraction(x)) for x in ("1/125", "1/3", "2")] == ["0.008", "1/3", "2"]
    assert math_text(as_counted(Fraction(6), Fraction(9))) == "6/9"
    assert math_text(as_counted(Fraction(7, 3), Fraction(21, 2))) == "(7/3)/10.5"


def test_digits_follow_the_setting(monkeypatch):
    monkeypatch.setattr(settings, "digits", 2)
    assert [numbers.number(x) for x in (1 / 3, 0.996)] == ["0.33", "0.996"]


def test_a_grid_as_text():
    rows = [["晴れ", "0.5", Bar(0.5)], Row(["rain", "0.1", Bar(0.1)], marked=True)]
    page = Page([Heading("Sky"), Grid(["state", "p", ""], rows, foot=[["push", "", Push(-0.3)]])])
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
    assert (parsed.text.count(odd), parsed.alts) == (14, [odd])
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
