"""The editor's source, run by Node, against the parser. tests/browser/test_editor.py runs what is built."""

import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import lark
import pytest

from bayesmagic.common.names import RESERVED
from bayesmagic.language.grammar import lalr_parser
from bayesmagic.language.keywords import KEYWORDS, card_lines

ROOT = Path(__file__).parents[2]
TOOL = runpy.run_path(ROOT / "tools/grammar.py")
WORDS = json.loads(TOOL["words_text"]())
MARKS = {"keyword": "k", "variable": "v", "number": "n", "string": "s", "comment": "c"}


@pytest.fixture(scope="module")
def highlight(need):
    node = need(shutil.which("node"), "Node")

    def lines_of(*cells, words=WORDS):
        request = json.dumps({"words": words, "cells": cells})
        script = Path(__file__).with_name("highlight.mjs")
        result = subprocess.run([node, script], input=request, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return [line for cell in json.loads(result.stdout) for line in cell]

    return lines_of


def marked(line):
    """The line with each token written as its kind's letter and its text: `k{seed} n{7}`."""
    text = line["text"]
    for token in reversed(line["tokens"]):
        start, end = token["from"], token["to"]
        text = f"{text[:start]}{MARKS[token['kind']]}{{{text[start:end]}}}{text[end:]}"
    return text


def assert_marked(highlight, expected, **options):
    cell = re.sub(r"\b[kvnsc]\{(.*?)\}", r"\1", expected)
    assert [marked(line) for line in highlight(cell, **options)] == expected.split("\n")


def parsed_words(line):
    """Each word that the parser reads, its kind in the editor, and whether the grammar spells it out.

    The grammar spells a word out if its terminal would take no other word in that place.
    """
    text, parser = line["text"], lalr_parser()
    start = {"statement": "statement", "row": "table_row"}.get(line["role"])
    if not start or "#" in text:
        return
    try:
        reading = parser.parse_interactive(text, start)
        tokens = reading.exhaust_lexer()
        reading.feed_eof()
    except lark.UnexpectedInput:
        return
    kinds = {token["from"]: token["kind"] for token in line["tokens"]}
    for token in tokens:
        if word := re.match(r"[A-Za-z]+\b(?![.-]\w)", token):
            pattern = re.compile(parser.get_terminal(token.type).pattern.to_regexp())
            other = f"{text[: token.start_pos]}Zq{text[token.start_pos + word.end() :]}"
            yield word[0], kinds.get(token.start_pos), not pattern.match(other, token.start_pos)


def test_the_words_are_current():
    assert json.loads(TOOL["WORDS_FILE"].read_bytes()) == WORDS, "run python tools/grammar.py"


def test_every_keyword_on_a_card_or_in_a_hint_is_coloured(highlight):
    examples = [form for keyword in KEYWORDS.values() for form in re.findall("`(.*?)`", keyword.usage)]
    for magic in ("bayesnet", "naivebayes"):
        for kind in ("definition", "question"):
            examples.append("\n".join(example for example, _ in card_lines(magic, kind)))
    keywords = [
        (word, kind, line["text"])
        for line in highlight(*examples)
        for word, kind, is_spelled_out in parsed_words(line)
        if is_spelled_out
    ]
    missed = [(word, text) for word, kind, text in keywords if kind != "keyword"]
    assert not missed, "in keywords.py, add each to its keyword's follows, or to a list such as EVENT_WORDS"
    assert len(keywords) > 100


def test_no_name_in_the_worked_cases_is_coloured_as_a_keyword(highlight):
    texts = (path.read_text(encoding="utf-8") for path in (ROOT / "tests/language/cases").glob("*.cells"))
    # The grammar reads a keyword's options as names, as in `show graph`.
    options = {word for follows in WORDS["keywords"].values() for one in follows for word in one["words"]}
    names = [
        (word, kind, line["text"])
        for line in highlight(*texts)
        for word, kind, is_spelled_out in parsed_words(line)
        if not is_spelled_out and word not in options
    ]
    assert [name for name in names if name[1] not in ("variable", None)] == []
    assert len(names) > 250


def test_every_keyword_can_be_a_name(highlight):
    listed = [*KEYWORDS, *WORDS["events"], *WORDS["rows"]]
    listed += [word for follows in WORDS["keywords"].values() for one in follows for word in one["words"]]
    names = {word.rstrip("([") for word in listed if word.rstrip("([").isalpha()} - RESERVED
    shapes = [
        "v{NAME} -> v{NAME}, v{Q}",
        "v{NAME}: NAME, other",
        "v{NAME} = v{Q} k{or} v{NAME}",
        "k{P}(v{NAME} | k{not} v{NAME}, v{Q} = NAME):",
        "    NAME, NAME: NAME n{0.5}",
        "k{keep} v{NAME}, v{NAME}",
    ]
    assert_marked(highlight, "\n".join(shape.replace("NAME", name) for name in names for shape in shapes))


@pytest.mark.parametrize(
    "expected",
    [
        "k{%%bayesnet} v{lung} k{--quiet}  c{# text}",
        "k{EXPLAIN} k{Pr}(v{A}' | v{B}') c{# it's \"so\"}",
        'v{Tag}: a#b, s{"# no comment"}, s{“curly one”}, s{"still open}',
        "v{Roll}: n{1}..n{6}; k{seed} n{7}",
        "k{P}(v{x-ray.2} = Asy/Patch, v{Größe} <= n{-1.5e3}) = n{25%}",
        "k{P}(v{Sky}) = sunny n{1/4}, cloudy v{$p}",
        "k{P}(v{Fever} | v{Cold}) = k{noisyor} v{Cold} n{0.4}",
        "k{P}(v{A} | v{Sky} k{not} k{in} (sunny, in), k{likelihood}(v{X}: a n{0.8}), v{B})",
        "v{Ill} = (v{Cold} k{or} v{Flu})",
        'k{quiz} s{"Why?"} k{map} v{map} | v{Late}',
        "k{expect} k{classify} v{age} = young k{is} yes",
        "k{bins} v{at} k{at} n{18}\nk{prior} yes n{0.1}\nk{smooth} v{income} n{0.5}",
        "k{P}(v{A} | v{B}): c{# rows}\n\nc{# more}\n\tshow: k{uniform}\nk{show} k{graph}",
        "k{data}:\n  v{class} | v{n}\n  c{# gone}\n  or don't #1 | n{2.5}\n  1…4 | n{-3}\nk{class} v{class}",
        "k{columns} v{a}, v{b}\nk{data}:\n  x, n{1}",
    ],
)
def test_kinds(highlight, expected):
    assert_marked(highlight, expected)


def test_new_words_need_only_be_listed(highlight):
    follow = {"after": r"\w+\s+", "words": ["until"], "also": None}
    words = {
        **WORDS,
        "keywords": {**WORDS["keywords"], "ponder": [follow]},
        "events": [*WORDS["events"], "E[", "thrice", "at most"],
        "rows": [*WORDS["rows"], "cauchy("],
    }
    expected = """k{ponder} v{until} k{until} n{3}
v{ponder} ~ k{cauchy}(n{0}, n{1})
k{E}[v{Sum} | n{2} k{thrice} v{thrice}, v{E}[n{2}] = (yes, ?)]
v{Top} = k{at most} n{2}"""
    assert_marked(highlight, expected, words=words)
