"""Every mistake that a user can make, and where in their text it lies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bayesmagic.common.console import for_console
from bayesmagic.common.wording import width

_ECHO_WIDTH = 100


class Respelled(str):
    """A statement in the language's words, which stands for a line that was typed in a book's."""

    typed: str


class Span(NamedTuple):
    """A stretch of one line, counted from 1 within a cell or a file."""

    line: int
    column: int = 1
    length: int = 1
    text: str = ""  # the whole line, to echo
    file: str | None = None

    @property
    def typed(self) -> str:
        """The text that it covers."""
        return self.text[self.column - 1 : self.column - 1 + self.length]

    def through(self, last: Span) -> Span:
        """From here to the end of a later stretch of the same line."""
        return Span(self.line, self.column, last.column + last.length - self.column, self.text, self.file)

    def as_typed(self) -> Span:
        """In a line that was respelled: the same words where they were typed just once, or else all of it."""
        if not isinstance(self.text, Respelled):
            return self
        line = self.text.typed
        while isinstance(line, Respelled):
            line = line.typed
        found = list(re.finditer(rf"(?<![\w.]){re.escape(self.typed)}(?!\w)", line)) if self.typed else []
        if len(found) == 1:
            return Span(self.line, found[0].start() + 1, self.length, line, self.file)
        return Span(self.line, len(line) - len(line.lstrip()) + 1, len(line.strip()), line, self.file)

    def pointer(self) -> list[str]:
        """The line and its carets, cut down to the part around the mistake."""
        if not self.text.strip():
            return []
        text = self.text.replace("\t", " ")
        start = max(self.column - 1 - _ECHO_WIDTH // 2, 0) if len(text) > _ECHO_WIDTH else 0
        shown = text[start : start + _ECHO_WIDTH]
        at = self.column - 1 - start
        carets = "^" * max(width(shown[at : at + self.length]), 1)
        before = "…" if start else ""
        after = "…" if start + _ECHO_WIDTH < len(text) else ""
        return [f"    {before}{shown}{after}", "    " + " " * width(before + shown[:at]) + carets]


class LocatedError(Exception):
    """A failure that shows as a line, a caret, the cause and the likely fix."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.cell_span: Span | None = None  # for a mistake in a file: the statement that read it
        self.lines_above = 0  # in a notebook, the `%%` line and any above it, which spans count too

    @property
    def span(self) -> Span | None:
        return self._span

    @span.setter
    def span(self, span: Span | None) -> None:
        self._span = span.as_typed() if span else None

    @property
    def line(self) -> int | None:
        """Counted from 1 within a cell's body, or a file."""
        if self.span and self.lines_above and not self.span.file:
            return max(self.span.line - self.lines_above, 1)
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    def __str__(self) -> str:
        lines = [self.message]
        if self.span:
            place = f"{self.span.file}, line" if self.span.file else "line"
            lines = [f"{place} {self.span.line}: {self.message}", *self.span.pointer()]
        if self.hint:
            lines.append(self.hint)
        if self.cell_span:
            lines.append(f"(read by line {self.cell_span.line} of the cell)")
        return "\n".join(lines)

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a Python traceback."""
        return for_console(str(self)).splitlines()


class BayesError(LocatedError):
    """The base of every mistake in a cell, a file or a call."""


class ParseError(BayesError):
    """The text is not in the language."""


class ModelError(BayesError):
    """The definitions do not make a model, or a name or state is not in it."""


class DataError(BayesError):
    """A table of data cannot be read or used as asked."""


class FormatError(BayesError):
    """A network file cannot be read, or a model cannot be written in that format."""


class QuestionError(BayesError):
    """The question has no answer for this model."""


class ImpossibleEvidence(QuestionError):
    """The evidence has probability 0."""


class Unidentified(QuestionError):
    """Models that fit the data equally well give different answers to this question about do(…)."""


class LimitError(BayesError):
    """The work is past a stated limit."""


class ExpectationFailed(LocatedError, AssertionError):
    """An `expect` line does not hold."""


@contextmanager
def numbered_as_in_editor(body: str, lines_above: int) -> Iterator[str]:
    """Gives the body below that many blank lines, so that every message has the editor's line numbers."""
    try:
        yield "\n" * lines_above + body
    except LocatedError as error:
        error.lines_above = lines_above
        raise


@contextmanager
def at(span: Span | None) -> Iterator[None]:
    """Point at `span` any mistake raised inside that does not know its own place."""
    try:
        yield
    except LocatedError as error:
        if error.span is None:
            error.span = span
        elif error.span.file and span and not span.file:
            error.cell_span = span
        raise
