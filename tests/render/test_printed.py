"""A page as LaTeX, as Markdown, after a sanitiser and on a console. `.ci/run exports` typesets them."""

import os
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import mistune
import pytest
import scenes
from bs4 import BeautifulSoup
from nbconvert.filters import clean_html

import bayesmagic as bm
from bayesmagic.common.console import encodable
from bayesmagic.render.document import Equation, Grid, Heading, Line, Picture, Row, code, strong
from bayesmagic.render.math import Call, Numeral, Power, Prob, Quotient, Ratio, Sum, SumOver, Symbol
from bayesmagic.render.page import Page
from bayesmagic.render.printed.characters import runs
from bayesmagic.render.printed.formulas import formula

ODD = [r"a_b%c$d\e&f|g", "*x* **y** `z` <i> [a](b) #{~^}", "1. one", "- a -- b", r"\input{x}", "$5 to $10"]
TAGS = {"p", "strong", "code", "table", "thead", "tbody", "tr", "th", "td"}
HALF = Ratio(Numeral("1"), Numeral("2"))
as_html = mistune.create_markdown(plugins=["table", "math"])


def words_of(html):
    return unescape(re.sub("<[^>]*>", "", html)).replace("\xa0", " ")


@pytest.mark.parametrize(
    "node, tex",
    [
        (Prob("A = a, B", "C"), r"P(\text{A}=\text{a},\text{B}\mid\text{C})"),
        (Quotient(Numeral("1,200"), Numeral("2.5e-07")), r"\dfrac{1{,}200}{2.5\times10^{-7}}"),
        (SumOver("A", Call(Symbol("f", 12), "A")), r"\sum_{\text{A}}f_{12}(\text{A})"),
        (Power(HALF, 3), "(1/2)^{3}"),
        (Prob(r"a_%$\&|b"), r"P(\text{a}\_\%\$\backslash\&\vert\text{b})"),
    ],
)
def test_a_formula(node, tex):
    assert formula(node).replace(" ", "") == tex


@pytest.mark.parametrize("relation, tex", [("=", "="), ("∝", r"\propto"), ("≈", r"\approx")])
def test_an_equation_sets_its_relation_as_tex(relation, tex):
    assert f"& {tex} 1" in Page([Equation(Prob("A"), [Numeral("1")], relation)]).latex()


def test_every_sign_that_a_page_is_written_with_can_be_printed():
    package = Path(bm.__file__).parent
    files = [*package.glob("questions/**/*.py"), *package.glob("render/**/*.py")]
    signs = {sign for file in files if file.name != "characters.py" for sign in file.read_text("utf-8")}
    escaped = {sign for sign in signs - {"\\"} if "\\" in encodable(sign, "cp1252")}
    unset = {sign for sign in signs if not (sign.encode("cp1252", "ignore") or next(runs(sign))[0])}
    assert not escaped and unset <= set("│├└━═")  # which only plain text has


def test_a_fraction_too_wide_for_the_page_is_broken_and_loses_no_term():
    terms = [Numeral(f"0.{i}") for i in range(1000, 1040)]
    markdown = Page([Equation(Prob("A"), [Quotient(Sum(terms), Numeral("7"))])]).markdown()
    rows = [re.findall(r"0\.\d+", row) for row in markdown.split(r"\\")]
    assert [term for row in rows for term in row] == [term.text for term in terms]
    assert max(map(len, rows)) <= 8 and r"\rbrack  / 7" in markdown


@pytest.mark.parametrize("name", ODD)
def test_a_name_stays_text_in_markdown(name):
    grid = Grid([name, "p"], [Row([strong(name), "1"], strong=True), [code(name), "2"]], title=name)
    html = as_html(Page([Heading(name), Line(name), grid]).markdown())
    assert words_of(html).count(name) == 6
    assert set(re.findall(r"<(\w+)", html)) <= TAGS


def test_a_name_stays_text_in_latex():
    latex = Page([Line(ODD[0]), Grid([ODD[4]], [["[x]"]])]).latex()
    assert r"a\_b\%c\$d\textbackslash{}e\&f\textbar{}g" in latex
    assert r"\textbackslash{}input\{x\}" in latex and "{[}x{]}" in latex


def test_signs_that_a_text_font_lacks_are_set_as_mathematics():
    page = Page([Line(["A ⊥ B, x≤5 and f₁", Symbol("θ")])])
    for form in (page.latex(), page.markdown()):
        assert r"A $\perp$ B, x$\le 5$ and f${}_{\text{1}} \theta$" in form


def test_a_drawing_goes_into_latex_as_shapes_and_labels():
    svg = (
        '<svg width="100" height="50"><g transform="translate(10 20)" fill="#f00"><path d="M0 0h10v10Z"/>'
        '<text x="0" y="10">50%</text><rect width="5" height="5" visibility="hidden"/></g></svg>'
    )
    latex = Page([Picture(svg, "a triangle")]).latex()
    assert " cm\n1 0 0 rg 10 20 m 20 20 l 20 30 l h f\nQ" in latex
    assert re.search(r"\\put\(10.0,-30.0\).*{1,0,0}50\\%", latex)


def test_the_whole_working_is_in_both_forms():
    answer = bm.bayesnet(scenes.TEST).ask("explain P(Cancer | Positive)")
    for form in (answer.to_latex(), answer.to_markdown()):
        assert r"\dfrac{0.00784}{0.0376}" in form and r"\mathbf{0.2085}" in form


def test_a_sanitised_page_still_reads_rightly():
    model = bm.bayesnet(scenes.TEST)
    html = clean_html(model._repr_html_() + model.ask("explain P(Cancer | Positive)")._repr_html_())
    page = BeautifulSoup(html, "html.parser")
    assert page.select_one(".jp-Mermaid > pre.mermaid").text.split("\n")[1:] == [
        'n0("Cancer")',
        'n1("Positive")',
        "n0 --> n1",
    ]
    for hidden in page.select(".jp-LastModified-hidden"):
        hidden.extract()
    assert "0.00784 / 0.0376" in page.text and "Cancer -> Positive" in page.text
    assert not re.search("<[a-z]|base64|[{}]", page.text)


def test_a_flowchart_keeps_names_as_text_and_edges_as_they_are_drawn():
    model = bm.bayesnet('A -> "*c_$<"\nB -> "*c_$<"')
    chart = BeautifulSoup(model.ask("show moral graph")._repr_html_(), "html.parser").select_one(".mermaid")
    assert '("#42;c#95;#36;#60;")' in chart.text
    assert sorted(re.findall(r"n\d (\S+) n\d", chart.text)) == ["---", "---", "-.-"]


@pytest.mark.parametrize(
    "text, shown",
    [("A ⊥ B − é × …", "A _|_ B - é × …"), ("Σ f₁₂ θ⁴ x²", "sum f12 theta^4 x²"), ("晴", r"\u6674")],
)
def test_only_what_the_console_lacks_becomes_ascii(text, shown):
    assert encodable(text, "cp1252") == shown and encodable(text, "utf-8") == text


def test_a_cp1252_console_prints_answers_and_mistakes():
    script = f"""
from IPython.terminal.interactiveshell import TerminalInteractiveShell
shell = TerminalInteractiveShell.instance(simple_prompt=True)
shell.run_cell("%load_ext bayesmagic")
shell.run_cell("%%bayesnet net\\n" + {scenes.TEST!a} + "\\nexplain P(Cancer | Positive)")
print(shell.user_ns["net"].ask("independent Cancer, Positive"))
shell.run_cell("%%bayesnet\\nuse net\\nCancer \\u22a5 Nobody")
"""
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True)
    text = (printed.stdout + printed.stderr).decode("cp1252")
    assert "0.2085" in text and "####" in text and "Cancer _|_ Nobody" in text and "Unicode" not in text
