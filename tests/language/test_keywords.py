"""The table of keywords agrees with the grammar, and all that it shows is in the language."""

import re

import pytest

import bayesmagic as bm
from bayesmagic.language.grammar import GRAMMAR_FILE
from bayesmagic.language.keywords import ALIASES, KEYWORDS, card_lines
from bayesmagic.language.parser import parse_cell


def kinds_in(examples):
    """The kind of each statement. One that opens a table of data gets some rows."""
    text = "\n".join(f"{one}\n    a b\n    1 2" if one in ("data:", "update:") else one for one in examples)
    cell = parse_cell(text)
    return ["definition" for _ in cell.definitions] + ["question" for _ in cell.questions]


def test_the_grammar_has_just_these_keywords():
    lines = [
        line for line in GRAMMAR_FILE.read_text(encoding="utf-8").splitlines() if line.endswith(" STARTS")
    ]
    words = [word for line in lines for word in re.search(r"/\(\?i:(.*)\)/", line)[1].split("|")]
    assert sorted(words) == sorted(KEYWORDS)


@pytest.mark.parametrize("word", KEYWORDS)
def test_every_form_that_is_shown_is_in_the_language(word):
    keyword = KEYWORDS[word]
    usages = re.findall("`(.*?)`", keyword.usage)
    examples = usages + [example for example, _ in keyword.bayesnet + keyword.naivebayes]
    assert usages
    assert all(example.startswith(word) for example in examples)
    assert kinds_in(examples) == [keyword.kind] * len(examples)


@pytest.mark.parametrize("magic", ["bayesnet", "naivebayes"])
@pytest.mark.parametrize("kind", ["definition", "question"])
def test_each_half_of_a_card_is_in_the_language(magic, kind):
    examples = [example for example, _ in card_lines(magic, kind)]
    statements = [example for example in examples if not example.startswith(" ")]
    assert len(statements) >= 12
    assert kinds_in(examples) == [kind] * len(statements)


@pytest.mark.parametrize("alias", ALIASES)
def test_an_alias_leads_to_its_keyword(alias):
    with pytest.raises(bm.ParseError) as caught:
        parse_cell(f"{alias} x y")
    assert caught.value.hint == f"did you mean {ALIASES[alias].usage}?"


@pytest.mark.parametrize("word", KEYWORDS)
def test_a_keyword_can_be_a_name(word):
    model = bm.bayesnet(f"{word} -> Q\nP({word}) = 0.2\nP(Q | {word}) = 0.6\nP(Q | not {word}) = 0.1")
    assert float(model.ask(f"P({word} | Q)")) == pytest.approx(0.6)
