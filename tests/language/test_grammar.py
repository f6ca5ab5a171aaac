"""The parser's stored tables are those of the grammar, and serve only while that is so."""

import json
from pathlib import Path

import lark
import pytest

from bayesmagic.language import grammar
from bayesmagic.language.transformer import LIST_RULES, Transformer

STORED = json.loads(grammar.TABLES_FILE.read_bytes())
LINES = [
    line
    for path in sorted(Path(__file__).with_name("cases").glob("*.cells"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


def outcome(parser, line, start):
    try:
        return parser.parse(line, start)
    except lark.UnexpectedInput as error:
        return error.pos_in_stream


def test_the_stored_tables_are_for_this_grammar():
    assert STORED["grammar"] == grammar.grammar_checksum(), "run python tools/grammar.py"


def test_stored_tables_parse_as_built_ones_do(monkeypatch, tmp_path):
    if STORED["lark"] != lark.__version__:
        monkeypatch.setattr(grammar, "TABLES_FILE", tmp_path / "grammar.json")
        grammar.TABLES_FILE.write_text(grammar.tables_text(), encoding="utf-8")
    stored, built = grammar.stored_parser(), grammar.built_parser()
    trees = 0
    for line in LINES:
        for start in built.options.start:
            expected = outcome(built, line, start)
            assert outcome(stored, line, start) == expected, line
            trees += isinstance(expected, lark.Tree)
    assert trees > 200


@pytest.mark.parametrize("changed", ["lark", "grammar"])
def test_tables_that_do_not_fit_are_not_used(changed, monkeypatch, tmp_path):
    if changed == "lark":
        monkeypatch.setattr(lark, "__version__", "0.0")
    else:
        text = grammar.GRAMMAR_FILE.read_text(encoding="utf-8")
        monkeypatch.setattr(grammar, "GRAMMAR_FILE", tmp_path / "grammar.lark")
        grammar.GRAMMAR_FILE.write_text(f"{text}// changed\n", encoding="utf-8")
    assert grammar.stored_parser() is None
    assert grammar.lalr_parser.__wrapped__().parse("seed 7", "statement").data == "counting"


def test_every_rule_has_its_method():
    # A rule with ? and one part gives that part, and one that starts with _ gives its parts to its parent.
    names = {
        str(rule.alias or rule.origin.name)
        for rule in grammar.lalr_parser().rules
        if rule.alias
        or not rule.options.expand1
        or sum(not symbol.is_term or not symbol.filter_out for symbol in rule.expansion) > 1
    }
    assert "explain" in names
    assert {name for name in names - LIST_RULES if name[0] != "_" and not hasattr(Transformer, name)} == set()
