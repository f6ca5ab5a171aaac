"""Writes the parser's tables. Run it after any change to grammar.lark: python tools/grammar.py"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # this checkout, whatever is installed

from bayesmagic.language.grammar import TABLES_FILE, tables_text

if __name__ == "__main__":
    TABLES_FILE.write_text(tables_text(), encoding="utf-8")
