"""Reads, line by line, a cell that is not in the language as it stands."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.keywords import KEYWORDS
from bayesmagic.language.lines import read_statements
from bayesmagic.language.literals import SourceLine, masked, without_comment
from bayesmagic.language.notation import normalize_notation, without_question_mark
from bayesmagic.language.textbook import tables
from bayesmagic.language.textbook.cells import STATEMENT_RULES, before_reading, standing_for
from bayesmagic.language.textbook.learning import asks_of_text, labelled_texts
from bayesmagic.language.textbook.patterns import pattern
from bayesmagic.language.textbook.tallies import TypedCounts, tally_at
from bayesmagic.language.textbook.wordings import reworded, wordings_in

Reading: TypeAlias = tuple[Sequence[s.Statement], int]

_DEEPEST = 40  # respellings of one statement
_SEMICOLON = r";(?!\s*[\w.]+\s*(?:;|$))(?![^()]*\))"  # between statements, and not the items of a list


class Textbook:
    def __init__(self, lines: Sequence[str], names: Mapping[str, object]) -> None:
        self._lines, self._names = lines, names
        codes = map(without_comment, lines)
        self._codes = before_reading([code if len(code) <= LOOKED_AT else "" for code in codes])
        self._asks_of_text = asks_of_text(self._codes)

    def read(self, line: SourceLine, code: str) -> Reading:
        """The statements that start on a line, and the number of the last line that they take."""
        if len(code) > LOOKED_AT:
            return read_statements(line, code), line.number
        index = line.number - 1
        if self._asks_of_text and (rows := labelled_texts(self._codes, index)):
            return _headed(line, "text,label", rows, "text text")
        if tally := tally_at(self._codes, index):
            return _tallied(line, tally)
        known = self._codes[index].strip()
        texts = self._respelled(known) if known else []
        if texts is None and known != code.strip():
            texts = [known]
        if texts is not None:
            return [one for text in texts for one in _read_respelled(line, text)], line.number
        return self._table(line, known) or (read_statements(line, code), line.number)

    def _respelled(self, code: str, depth: int = 0) -> list[str] | None:
        """None if no wording fits, or none is needed."""
        if depth > _DEEPEST:
            return None
        is_read = self._is_read(code)
        texts = self._respelled_once(code, is_read)
        if texts is None and not is_read:
            texts = [part.strip() for part in normalize_notation(without_question_mark(code))]
            # The signs alone are no news: they are swapped again where the line is read as it stands.
            if texts == [code] or all(self._respelled(text, depth + 1) is None for text in texts):
                return None
        if texts is None:
            return None
        respelled = []
        for text in texts:
            further = self._respelled(text.strip(), depth + 1)
            respelled += [text] if further is None else further
        return respelled

    def _respelled_once(self, code: str, is_read: bool) -> list[str] | None:
        wordings = wordings_in("statements", "questions")
        if is_read:
            texts = reworded(code, (one for one in wordings if one.disguised), self._codes)
            return texts if texts and self._starts_with_lone_word(code) else None
        if between := re.search(_SEMICOLON, masked(code)):
            return [text for text in (code[: between.start()], code[between.end() :]) if text.strip()]
        if (texts := reworded(code, wordings, self._codes)) is not None:
            return texts
        return next(filter(None, (rule(code, self._codes) for rule in STATEMENT_RULES)), None)

    def _is_read(self, code: str) -> bool:
        try:
            read_statements(SourceLine(1, code, self._names), code)
        except ParseError:
            return False
        return True

    def _starts_with_lone_word(self, code: str) -> bool:
        """Whether the first word is not `use`, and names no variable in a `P(…)` or an arc of the cell."""
        first = re.split(r"\W", code)[0]
        used = pattern(r"(?:‹P(›|‹arrow›).*‹first›|‹first›.*‹arrow›", first=rf"\b{first}\b")
        return first != "use" and not any(re.search(used, one) for one in self._codes)

    def _table(self, line: SourceLine, code: str) -> Reading | None:
        """One that starts on this line, or below it if it is a caption."""
        is_read, has_caption = self._is_read(code), re.fullmatch(tables.CAPTION, code)
        first = line.number if has_caption else line.number - 1
        header = next(filter(None, self._codes[first:]), "")
        # Below a head in the language, such as `P(A, B):`, a row with a colon is in the language too.
        if is_read and (not has_caption or ":" in header):
            return None
        if not header or tables.has_signs_of_statement(header, is_header=True):
            return None
        by_index = tables.table_at(self._codes, first, self._ends_table)
        if not by_index:
            return None
        rows, last = list(by_index.values()), max(by_index) + 1
        if entries := tables.entries_of(tables.with_sides_named(rows, code if has_caption else "")):
            statements = []
            for index, texts in zip(by_index, entries, strict=True):
                typed = line._replace(number=index + 1, text=self._lines[index])
                statements += [one for text in texts for one in _read_respelled(typed, text)]
            return statements, last
        if is_read:
            return None
        spans = [_whole(line, index + 1, self._lines[index]) for index in range(first, last)]
        if tables.is_matrix(rows) or tables.is_tally(rows):
            raise ParseError(
                "this table does not say what its numbers are",
                spans[0],
                "head a last column of numbers with `P` or `count`, or write each as an entry, "
                "such as `P(free | spam) = 30/50`; "
                "if its rows are data, write `data:` above it",
            )
        return ([_data(spans, spans[0])], last) if tables.are_data(rows) else None

    def _ends_table(self, code: str) -> bool:
        first = next(iter(code.lower().split()), "")
        if tables.has_signs_of_statement(code) or (first in KEYWORDS and self._is_read(code)):
            return True
        # Most rows of a long table need not be tried against every wording.
        may_be_wording = not re.search(r"[\t|;]|^\s*[^\s,]*,", code)
        return may_be_wording and self._respelled_once(code.strip(), is_read=False) is not None


def check_order(cell: s.ParsedCell) -> None:
    """An exercise may estimate plainly and then smooth, but a cell has one model."""
    asked = [question.span.line for question in cell.questions]
    for one in cell.definitions:
        if isinstance(one, s.SmoothSetting) and asked and asked[0] < one.span.line < asked[-1]:
            hint = "to smooth for every question, move this line above them; to compare, use a cell for each"
            raise ParseError("smoothing would also change the answers above this line", one.span, hint)


def _tallied(line: SourceLine, tally: TypedCounts) -> Reading:
    weight = "count" if "count" not in map(str.lower, tally.names) else "n"
    rows = [(tally.last, ",".join([*case, str(count)])) for case, count in tally.counts.items()]
    return _headed(line, ",".join([*tally.names, weight]), rows, f"weight {weight}")


def _headed(line: SourceLine, header: str, rows: Sequence[tuple[int, str]], setting: str) -> Reading:
    """Data from CSV rows, each with its line's index. The header that they lack stands on the line above."""
    spans = [_whole(line, index + 1, row) for index, row in [(line.number - 2, header), *rows]]
    data = _data(spans, _whole(line, line.number, line.text))
    return [data, *_read_respelled(line, setting)], spans[-1].line


def _whole(line: SourceLine, number: int, text: str) -> Span:
    """A line of the same cell, without its indent."""
    length = len(text.lstrip())
    return Span(number, len(text) - length + 1, length, text, line.file)


def _data(rows: Sequence[Span], span: Span) -> s.Sourced:
    return s.Sourced("data", s.DataSource("inline", "", tuple(rows), span), span)


def _read_respelled(line: SourceLine, code: str) -> list[s.Statement]:
    return read_statements(line._replace(text=standing_for(line.text, code.strip())), code.strip())
