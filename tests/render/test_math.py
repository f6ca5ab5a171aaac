"""One tree of mathematics, as text and as HTML."""

import re
from fractions import Fraction

import pytest

from bayesmagic.render.document import Equation, Line
from bayesmagic.render.figures import as_counted, division, figure
from bayesmagic.render.linear import math_text
from bayesmagic.render.math import (
    Call,
    Indicator,
    Multiple,
    Numeral,
    Omitted,
    Phrase,
    Power,
    Prob,
    Product,
    Quotient,
    Sum,
    SumOver,
    Symbol,
    added,
    times,
)
from bayesmagic.render.page import Page

A, B, X, TWO = Prob("A"), Prob("B", "A"), Symbol("x"), Numeral("2")
THIRD = figure(Fraction(1, 3))


@pytest.mark.parametrize(
    "node, text",
    [
        (added([times([TWO, THIRD]), A]), "2 × 1/3 + P(A)"),
        (times([added([TWO, X]), A]), "(2 + x) × P(A)"),
        (Sum([TWO, Sum([X, A], ["−"])], ["−"]), "2 − (x − P(A))"),
        (Product([TWO, times([X, A])], ["/"]), "2 / (x × P(A))"),
        (Quotient(Product([B, A]), added([A, B])), "[P(B | A) P(A)] / [P(A) + P(B | A)]"),
        (Quotient(THIRD, TWO), "(1/3) / 2"),
        (Quotient(Multiple(TWO, X), Multiple(TWO, added([TWO, X]))), "2 x / [2 (2 + x)]"),
        (Quotient(Prob('"a + b"'), Prob('"c) P(d"')), 'P("a + b") / P("c) P(d")'),
        (Power(as_counted(Fraction(2), Fraction(29)), 12), "(2/29)¹²"),
        (as_counted(Fraction(6), Fraction(9)), "6/9"),
        (as_counted(Fraction(7, 3), Fraction(21, 2)), "(7/3)/10.5"),
        (SumOver("A", added([A, Call(Symbol("f", 10), "A")])), "Σ(A) (P(A) + f₁₀(A))"),
        (division(Fraction(1, 10), Fraction(3, 10)), "0.1 / 0.3 = 0.3333 (exactly 1/3)"),
        (division(Fraction(1), Fraction(3)), "1 / 3 = 0.3333"),
    ],
)
def test_brackets_come_from_the_tree(node, text):
    assert math_text(node) == text


def test_html_stacks_a_quotient_and_shows_its_brackets_only_without_styles():
    html = Page([Line(Quotient(added([A, B]), SumOver("A", A)))]).html().partition("</style>")[2]
    assert re.sub("<.*?>", "", html) == "[P(A) + P(B | A)] / [Σ(A) P(A)]"
    assert re.sub('<span style="display:none">.*?</span>|<.*?>', "", html) == "P(A) + P(B | A)ΣA P(A)"


def test_a_long_product_is_broken_between_its_factors():
    factors = [Prob(f"Variable{i}", "Parent") for i in range(7)]
    lines = Page([Equation(A, [SumOver("B", Product([*factors, Omitted("and 2 more")]))], "∝")]).text()
    assert lines.splitlines() == [
        "  P(A)",
        "    ∝ Σ(B) P(Variable0 | Parent) P(Variable1 | Parent) P(Variable2 | Parent)",
        "      × P(Variable3 | Parent) P(Variable4 | Parent) P(Variable5 | Parent)",
        "      × P(Variable6 | Parent) … and 2 more",
    ]


def test_every_string_in_a_tree_stays_text():
    odd = "<i>"
    parts = [Numeral(odd), Symbol(odd), Omitted(odd), Prob(odd, odd), Indicator(odd), Call(Phrase(odd), odd)]
    html = Page([Equation(SumOver(odd, Product(parts)), [A])]).html()
    assert odd not in html and html.count("&lt;i&gt;") == 9
