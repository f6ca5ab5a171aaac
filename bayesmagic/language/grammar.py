"""The LALR parser of grammar.lark.

Working out its tables takes longer than a small cell does, so they ship in grammar.json, which
`python tools/grammar.py` writes. They serve only for the grammar and the version of lark that made them.
Lark's own cache is not used, because it unpickles a file from the shared temporary folder.
"""

from __future__ import annotations

import json
import zlib
from functools import cache
from pathlib import Path

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

GRAMMAR_FILE = Path(__file__).with_name("grammar.lark")
TABLES_FILE = GRAMMAR_FILE.with_suffix(".json")


@cache
def lalr_parser() -> lark.Lark:
    return stored_parser() or built_parser()


def built_parser() -> lark.Lark:
    grammar = GRAMMAR_FILE.read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", start=["statement", "table_row", "evidence", "formula"])


def stored_parser() -> lark.Lark | None:
    """None if the tables are for another grammar, or another version of lark."""
    stored = json.loads(TABLES_FILE.read_bytes(), object_hook=_with_numbered_keys)
    if (stored["grammar"], stored["lark"]) != (grammar_checksum(), lark.__version__):
        return None
    return lark.Lark.load(stored)


def tables_text() -> str:
    """What grammar.json should hold."""
    data, memo = built_parser().memo_serialize([TerminalDef, Rule])
    stored = {"grammar": grammar_checksum(), "lark": lark.__version__, "data": data, "memo": memo}
    return json.dumps(stored, separators=(",", ":")) + "\n"


def grammar_checksum() -> int:
    return zlib.crc32(GRAMMAR_FILE.read_text(encoding="utf-8").encode())


def _with_numbered_keys(mapping: dict[str, object]) -> dict[str, object] | dict[int, object]:
    """Lark numbers its states and rules, and JSON turns those keys into text."""
    if next(iter(mapping), "").isdigit():
        return {int(key): value for key, value in mapping.items()}
    return mapping
