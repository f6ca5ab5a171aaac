"""Subscripts as they are typed, and runs of findings: `Umbrella[1..3] = (yes, ?, no)`.

A subscript is hidden from the lexer behind as many underscores, so it may follow a name wherever one stands.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import settings
from bayesmagic.common.names import spell
from bayesmagic.common.subscripts import subscripted
from bayesmagic.common.wording import counted
from bayesmagic.errors import LimitError, ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import QUOTATION, SourceLine, described, whole_number

_BYTES_PER_STEP = 100  # of a run that is not an array already
GAP = "?"
_GAPS = (GAP, "nan", "<NA>", "NaT")
_NUMBERS = {int, float, np.float64, np.int64, type(None)}

_PYTHON = r"\$[^\W\d]\w*+"
_END = rf"(?:-?[0-9]++|{_PYTHON})"
_ONE = rf"\[ *+(?:{_END}|∞|inf|t(?: *+[-+−] *+{_END})?) *+\]"
_RANGE = rf"\[ *+{_END} *+(?:\.\.|:) *+(?:{_END}|t) *+\]"
# A range before `=` opens a run, which is a terminal of the grammar.
_HIDDEN = re.compile(rf"{QUOTATION}|(?<=\w)({_ONE}|{_RANGE}(?!\s*=))")
_SUBSCRIPT = re.compile(rf"(?<=\w)(?:{_ONE}|{_RANGE})")
_TOO_FAR = re.compile("[0-9]{19}")
_VALUE = re.compile(rf"\s*+((?:{QUOTATION}|[^,])*+)(,?)")


def hidden(code: str, mask: str = "_") -> str:
    if "[" not in code:
        return code
    return _HIDDEN.sub(lambda match: mask * len(match[0]) if match[1] else match[0], code)


def with_plain_subscripts(word: s.Word, line: SourceLine) -> s.Word:
    """Each in its one spelling, with the value of any `$n`."""
    if word.quoted or "[" not in word.text:
        return word

    def plain(match: re.Match[str]) -> str:
        def value(python: re.Match[str]) -> str:
            start = word.span.column - 1 + match.start() + python.start()
            return str(whole_number(line.read_number(python[0], start), "a step", 0))

        text = re.sub(_PYTHON, value, match[0])
        if _TOO_FAR.search(text):
            hint = "a step has at most 18 digits; for the long run, write [∞]"
            raise LimitError("this step is past the limit", word.span, hint)
        return text.replace(" ", "").replace(":", "..").replace("inf", "∞").replace("−", "-")

    return replace(word, text=_SUBSCRIPT.sub(plain, word.text))


def read_run(line: SourceLine, text: str, start: int) -> s.Comparison:
    """A comparison of a range with a value for each of its steps."""
    end = text.index("]") + 1
    name = with_plain_subscripts(line.word(text[:end], start), line)
    typed = text[end:].lstrip().lstrip("=").lstrip()
    offset = start + len(text) - len(typed)
    span = line.span(offset, offset + len(typed))
    if typed.startswith("$"):
        values: Sequence[s.Word] = PythonRun(line.python_value(typed[1:], span), span)
    elif typed[0] in "([":
        values = _typed_run(line, typed[1:-1], offset + 1)
    else:
        values = (line.word(typed, offset),)
    return run_of(name, values, line.span(start, start + len(text)))


def run_of(name: s.Word, values: Sequence[s.Word], span: Span) -> s.Comparison:
    steps = subscripted(name.text)
    if steps is None or steps.last < steps.step:
        raise ParseError(f"{name.text} is not a range of steps", name.span, "put the earlier step first")
    if not values:
        raise ParseError("this run has no values", span, "give one for each step, with ? for a gap")
    needed = steps.last - steps.step + 1
    if steps.kind == "range" and len(values) != needed:
        raise ParseError(
            f"{name.text} is {counted(needed, 'step')}, and the run has {counted(len(values), 'value')}",
            span,
            "a range includes both its ends; give a value for each step, with ? for a gap",
        )
    return s.Comparison(name, "=", values, span)


def is_gap(word: s.Word) -> bool:
    return word.text in (GAP, "None") and not word.quoted


class PythonRun(Sequence[s.Word]):
    """From a list, an array or a Series, in which None, NaN and "?" are gaps."""

    def __init__(self, values: object, span: Span) -> None:
        if (
            not isinstance(values, Iterable)
            or isinstance(values, str | Mapping | Set)
            or getattr(values, "ndim", 1) != 1
        ):
            hint = "give a list with a value for each step"
            raise ParseError(f"this is {described(values)}, and a run of values is needed here", span, hint)
        self.array = np.asarray(values) if hasattr(values, "dtype") else _listed(values, span)
        self.span = span

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, index: int) -> s.Word: ...
    @overload
    def __getitem__(self, index: slice) -> PythonRun: ...
    def __getitem__(self, index: int | slice) -> s.Word | PythonRun:
        if isinstance(index, slice):
            return PythonRun(self.array[index], self.span)
        text = GAP if self.array[index] is None else spell(self.array[index])
        return s.Word(GAP, self.span) if text in _GAPS else s.Word(text, self.span, quoted=True)

    def distinct(self) -> tuple[PythonRun, Ints]:
        """Its different values, and which of them stands at each step."""
        array = self.array
        if array.dtype.kind in "iu" and 0 <= array.min() <= array.max() < len(array):
            counts = np.bincount(array.astype(np.intp, copy=False))
            return PythonRun(np.flatnonzero(counts), self.span), (np.cumsum(counts > 0) - 1).take(array)
        if array.dtype != object:
            values, codes = np.unique(array, return_inverse=True)
            return PythonRun(values, self.span), codes
        found: dict[str, int] = {}
        texts = (GAP if one is None else spell(one) for one in array.tolist())
        codes = np.array([found.setdefault(text, len(found)) for text in texts])
        return PythonRun(list(found), self.span), codes

    def numbers(self) -> Floats | None:
        """With NaN for a gap. None unless all are numbers already."""
        is_numeric = self.array.dtype.kind in "iuf" or set(map(type, self.array)) <= _NUMBERS
        return self.array.astype(float) if is_numeric else None


def _listed(values: Iterable[object], span: Span) -> NDArray[Any]:
    """A range or an iterator may be far too long to hold."""
    most = settings.memory_limit // _BYTES_PER_STEP
    array = np.fromiter(islice(values, most + 1), object)
    if len(array) > most:
        hint = "give fewer, or raise the limit with %config BayesMagics.memory_limit"
        raise LimitError(f"this run has over {most:,} values, which is past the memory limit", span, hint)
    return array


def _typed_run(line: SourceLine, text: str, start: int) -> tuple[s.Word, ...]:
    words = []
    for match in _VALUE.finditer(text):
        if value := match[1].rstrip():
            words.append(line.word(value, start + match.start(1)))
        elif match[2]:
            span = line.span(start + match.start(2), start + match.end(2))
            raise ParseError("a value is missing before this comma", span, "write ? for a gap")
    return tuple(words)
