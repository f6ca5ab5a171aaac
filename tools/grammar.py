"""Writes the parser's tables and the editor's words: python tools/grammar.py

Run it after any change to grammar.lark or keywords.py.
"""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))  # this checkout, whatever is installed

from bayesmagic.common.names import RESERVED  # noqa: E402
from bayesmagic.language.grammar import TABLES_FILE, tables_text  # noqa: E402
from bayesmagic.language.keywords import EVENT_WORDS, KEYWORDS, NOTATION_WORDS, ROW_WORDS  # noqa: E402

WORDS_FILE = ROOT / "editor/labextensions/bayesmagic/words.json"


def words_text() -> str:
    """What words.json should hold. The editor reads it as it starts, so new words need no build."""
    keywords = {
        word: [{**follow._asdict(), "words": follow.words.split()} for follow in keyword.follows]
        for word, keyword in KEYWORDS.items()
    }
    words = {
        "keywords": keywords,
        "reserved": sorted(RESERVED),
        "events": [*EVENT_WORDS, *NOTATION_WORDS],
        "rows": ROW_WORDS,
    }
    return json.dumps(words, indent=1) + "\n"


def write_tables() -> None:
    """Lark orders its tables differently on every run, so those of the same grammar and lark are left."""
    tables = tables_text()
    versions = tables.partition('"data"')[0]
    if not TABLES_FILE.read_text(encoding="utf-8").startswith(versions):
        TABLES_FILE.write_text(tables, encoding="utf-8")


if __name__ == "__main__":
    write_tables()
    WORDS_FILE.write_text(words_text(), encoding="utf-8")
