"""A second reading of a cell that is not in the language: the wordings of books, respelled into it.

`notation.py` swaps signs within their columns. Here a line may become any statements, and may depend on the
cell's other lines. `phrases.toml` has the wordings that a template can respell, and `_RULES` the others.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from lark import UnexpectedInput

from bayesmagic.errors import Respelled
from bayesmagic.language import syntax as s
from bayesmagic.language.grammar import lalr_parser
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.lines import read_statements
from bayesmagic.language.literals import SourceLine, masked, without_comment
from bayesmagic.language.notation import normalize_notation, without_question_mark
from bayesmagic.language.subscripts import hidden
from bayesmagic.language.textbook.phrases import phrases_in
from bayesmagic.language.textbook.questions import in_the_language

_DEEPEST = 40  # respellings of one statement
# Each takes a statement and the cell's lines, and gives the statements that it stands for, if any.
_RULES: tuple[Callable[[str, Sequence[str]], list[str]], ...] = ()


class Textbook:
    def __init__(self, lines: Sequence[str]) -> None:
        self._codes = [without_comment(line) for line in lines]

    def read(self, line: SourceLine, code: str) -> tuple[Sequence[s.Statement], int]:
        """The statements that start on a line, and the number of the last line that they take."""
        texts = self._respelled(code.strip(), 0) if len(code) <= LOOKED_AT else None
        if texts is None:
            return read_statements(line, code), line.number
        return [one for text in texts for one in _read_respelled(line, text)], line.number

    def _respelled(self, code: str, depth: int) -> list[str] | None:
        """None if no wording fits, or none is needed."""
        if depth > _DEEPEST:
            return None
        parts = [part.strip() for part in normalize_notation(without_question_mark(code))]
        is_read = is_statement(code) or all(map(is_statement, parts))
        texts = next(self._readings(code, is_read), None)
        if texts is None and not is_read and parts != [code]:
            # The signs alone are no news: they are swapped again where the line is read as it stands.
            if all(self._respelled(part, depth + 1) is None for part in parts):
                return None
            texts = parts
        if texts is None:
            return None
        respelled = []
        for text in texts:
            further = self._respelled(text.strip(), depth + 1)
            respelled += [text] if further is None else further
        return respelled

    def _readings(self, code: str, is_read: bool) -> Iterator[list[str]]:
        unquoted = masked(code)
        for phrase in phrases_in("phrases.toml"):
            if is_read and not (phrase.disguised and self._starts_with_lone_word(code)):
                continue
            if match := re.fullmatch(phrase.looks, unquoted, re.IGNORECASE):
                groups = {name: code[slice(*match.span(name))] for name in match.groupdict()}
                yield [template.format_map(groups) for template in phrase.means]
        if not is_read:
            yield from filter(None, [in_the_language(code)])
            yield from filter(None, (rule(code, self._codes) for rule in _RULES))

    def _starts_with_lone_word(self, code: str) -> bool:
        """Whether no `P(…)` or arc of the cell uses the first word, which then names no variable."""
        word = re.escape(re.split(r"\W", code)[0])
        used = rf"\b[Pp]r?\s*[(\[].*\b{word}\b|\b{word}\b.*(->|→)|(->|→).*\b{word}\b"
        return not any(re.search(used, one[:LOOKED_AT]) for one in self._codes)


def is_statement(code: str) -> bool:
    try:
        lalr_parser().parse(hidden(code), "statement")
    except UnexpectedInput:
        return False
    return True


def _read_respelled(line: SourceLine, code: str) -> list[s.Statement]:
    text = Respelled(code.strip())
    text.typed = line.text
    return read_statements(line._replace(text=text), str(text))
