"""A second reading of a cell that is not in the language: the wordings of books, respelled into it.

`notation.py` swaps signs within their columns. Here a line may become any statements, and may depend on the
cell's other lines. `phrases.toml` has the wordings that a template can respell, and `_RULES` the others.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from bayesmagic.errors import ParseError, Respelled, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.keywords import KEYWORDS
from bayesmagic.language.lines import read_statements
from bayesmagic.language.literals import SourceLine, masked, without_comment
from bayesmagic.language.notation import normalize_notation, without_question_mark
from bayesmagic.language.textbook.distributions import distribution, with_constants, with_masses_named
from bayesmagic.language.textbook.events import (
    declared,
    with_long_names,
    with_numbered_cases,
    with_products,
    with_test_rates,
)
from bayesmagic.language.textbook.learning import (
    asks_of_text,
    labelled_texts,
    steps_of_em,
    with_case_in_place,
    with_class_named,
    with_text_column,
)
from bayesmagic.language.textbook.observed import with_evidence, with_trials
from bayesmagic.language.textbook.phrases import phrases_in
from bayesmagic.language.textbook.questions import in_the_language
from bayesmagic.language.textbook.tables import (
    CAPTION,
    Cells,
    are_data,
    entries_of,
    has_signs_of_statement,
    is_matrix,
    table_at,
)

_DEEPEST = 40  # respellings of one statement
# Each takes a statement and the cell's lines, and gives the statements that it stands for, if any.
_RULES: tuple[Callable[[str, Sequence[str]], list[str]], ...] = (
    declared,
    distribution,
    steps_of_em,
)
# Each gives the cell's lines again, with what only the whole cell shows to be a book's wording.
_CELL_RULES = (
    with_test_rates,
    with_constants,
    with_masses_named,
    with_evidence,
    with_trials,
    with_numbered_cases,
    with_products,
    with_long_names,
    with_case_in_place,
    with_text_column,
    with_class_named,
)

Reading: TypeAlias = tuple[Sequence[s.Statement], int]


class Textbook:
    def __init__(self, lines: Sequence[str], names: Mapping[str, object]) -> None:
        self._lines, self._names = lines, names
        self._codes = [code if len(code) <= LOOKED_AT else "" for code in map(without_comment, lines)]
        for rule in _CELL_RULES:
            self._codes = rule(self._codes)
        self._asks_of_text = asks_of_text(self._codes)

    def read(self, line: SourceLine, code: str) -> Reading:
        """The statements that start on a line, and the number of the last line that they take."""
        if len(code) > LOOKED_AT:
            return read_statements(line, code), line.number
        index = line.number - 1
        if self._asks_of_text and (rows := labelled_texts(self._codes, index)):
            return self._texts(line, rows)
        known = self._codes[index].strip()
        texts = self._respelled(known, 0) if known else []
        if texts is None and known != code.strip():
            texts = [known]
        if texts is not None:
            return [one for text in texts for one in _read_respelled(line, text)], line.number
        is_read = self._is_read(known)
        if not re.fullmatch(CAPTION, known):
            table = None if is_read else self._table(line, index)
        elif is_read and ":" in next(filter(None, self._codes[index + 1 :]), ""):
            table = None  # its rows are in the language
        else:
            table = self._table(line, index + 1, may_be_data=not is_read)
        return table or (read_statements(line, code), line.number)

    def _table(self, line: SourceLine, first: int, may_be_data: bool = True) -> Reading | None:
        if first == len(self._codes) or has_signs_of_statement(self._codes[first], is_header=True):
            return None
        rows: dict[int, Cells] = table_at(self._codes, first, self._ends_table)
        if not rows:
            return None
        last = max(rows) + 1
        if entries := entries_of(list(rows.values())):
            lines = (line._replace(number=index + 1, text=self._lines[index]) for index in rows)
            return [
                statement
                for typed, texts in zip(lines, entries, strict=True)
                for text in texts
                for statement in _read_respelled(typed, text)
            ], last
        if not may_be_data:
            return None
        if is_matrix(list(rows.values())):
            raise ParseError(
                "this table does not say what its numbers are",
                _whole(line, first + 1, self._lines[first]),
                "write each as an entry, such as `P(free | spam) = 30/50`; "
                "if its rows are data, write `data:` above it",
            )
        if not are_data(list(rows.values())):
            return None
        spans = [_whole(line, index + 1, self._lines[index]) for index in range(first, last)]
        return [_data(spans, spans[0])], last

    def _ends_table(self, code: str) -> bool:
        first = next(iter(code.lower().split()), "")
        if has_signs_of_statement(code) or (first in KEYWORDS and self._is_read(code)):
            return True
        # Most rows of a long table need not be tried against every wording.
        may_be_phrase = not re.search(r"[\t|]", code) and not re.match(r"\s*[^\s,]*,", code)
        return may_be_phrase and next(self._readings(code.strip(), is_read=False), None) is not None

    def _texts(self, line: SourceLine, rows: Sequence[tuple[int, str]]) -> Reading:
        """The header that the rows lack stands on the line above them."""
        spans = [_whole(line, index + 1, row) for index, row in [(line.number - 2, "text,label"), *rows]]
        data = _data(spans, _whole(line, line.number, line.text))
        return [data, *_read_respelled(line, "text text")], spans[-1].line

    def _is_read(self, code: str) -> bool:
        try:
            read_statements(SourceLine(1, code, self._names), code)
        except ParseError:
            return False
        return True

    def _respelled(self, code: str, depth: int) -> list[str] | None:
        """None if no wording fits, or none is needed."""
        if depth > _DEEPEST:
            return None
        parts = [part.strip() for part in normalize_notation(without_question_mark(code))]
        is_read = self._is_read(code)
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
            if is_read and not phrase.disguised:
                continue
            if match := re.fullmatch(phrase.looks, unquoted, re.IGNORECASE):
                if is_read and not self._starts_with_lone_word(code):
                    continue
                if phrase.unless and any(re.search(phrase.unless, one) for one in self._codes):
                    continue
                groups = {name: code[slice(*match.span(name))] for name in match.groupdict()}
                yield [template.format_map(groups) for template in phrase.means]
        if not is_read:
            yield from filter(None, (rule(code, self._codes) for rule in _RULES))
            yield from filter(None, [in_the_language(code)])

    def _starts_with_lone_word(self, code: str) -> bool:
        """Whether no `P(…)` or arc of the cell uses the first word, which then names no variable."""
        word = re.escape(re.split(r"\W", code)[0])
        used = rf"\b[Pp]r?\s*[(\[].*\b{word}\b|\b{word}\b.*(->|→)|(->|→).*\b{word}\b"
        return not any(re.search(used, one[:LOOKED_AT]) for one in self._codes)


def _whole(line: SourceLine, number: int, text: str) -> Span:
    """A line of the same cell, without its indent."""
    length = len(text.lstrip())
    return Span(number, len(text) - length + 1, length, text, line.file)


def _data(rows: Sequence[Span], span: Span) -> s.Sourced:
    return s.Sourced("data", s.DataSource("inline", "", tuple(rows), span), span)


def _read_respelled(line: SourceLine, code: str) -> list[s.Statement]:
    text = Respelled(code.strip())
    text.typed = line.text
    return read_statements(line._replace(text=text), str(text))
