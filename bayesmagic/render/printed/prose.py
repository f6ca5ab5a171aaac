"""A line of text with styles and formulas in it, which LaTeX and Markdown set in the same way."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from bayesmagic.render.document import Style, Styled, Text
from bayesmagic.render.math import FinalFigure, Math, Numeral, Phrase, Ratio
from bayesmagic.render.printed.characters import runs
from bayesmagic.render.printed.formulas import formula
from bayesmagic.render.text import plain

# These stand round a formula until the line is whole. No text holds them, as `plain` escapes them.
_OPEN, _CLOSE = "\x02", "\x03"


class ProseWriter(ABC):
    formula_break: ClassVar[str] = " "

    @abstractmethod
    def literal(self, text: str) -> str:
        """Characters that a text font has, escaped."""

    @abstractmethod
    def styled(self, text: Text, style: Style) -> str: ...

    def line(self, text: Text) -> str:
        """Markdown would misread `$a$$b$` and `$a$1`, so each becomes one formula."""
        joined = self.write(text).replace(_CLOSE + _OPEN, " ")
        joined = re.sub(f"{_CLOSE}([0-9]+(?:\\.[0-9]+)*){_OPEN}", r" \1 ", joined)
        joined = re.sub(f"{_CLOSE}([0-9]+(?:\\.[0-9]+)*)", rf" \1{_CLOSE}", joined)
        return joined.replace(_OPEN, "$").replace(_CLOSE, "$").strip()

    def write(self, text: Text) -> str:
        if isinstance(text, Styled):
            return self.styled(text.text, text.style)
        if isinstance(text, Sequence) and not isinstance(text, str):
            return "".join(map(self.write, text))
        if isinstance(text, FinalFigure) and not text.exactly:
            return self.styled(text.value, "strong")
        if isinstance(text, str) or _reads_as_text(text):
            parts = runs(plain(text))
            return "".join(_OPEN + run.strip() + _CLOSE if sign else self.literal(run) for sign, run in parts)
        return _OPEN + formula(text, self.formula_break) + _CLOSE


def _reads_as_text(node: Math) -> bool:
    """A name or a plain number, which as text takes the style of the words round it."""
    if isinstance(node, Ratio):
        return _reads_as_text(node.top) and _reads_as_text(node.bottom)
    return isinstance(node, Phrase) or (isinstance(node, Numeral) and "e" not in node.text)
