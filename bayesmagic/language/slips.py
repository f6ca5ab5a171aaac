"""A slip on one line often shows as a mistake on another, which is right. This finds the slip.

A suspect is a word that is typed twice running, or one that stands only once and is a letter away from a
commoner one. It takes the blame only if the mistake goes once it is mended.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from bayesmagic.common.names import casefold, stem
from bayesmagic.common.wording import is_one_slip
from bayesmagic.errors import BayesError, ImpossibleEvidence, LimitError, Span
from bayesmagic.language.literals import masked, without_comment
from bayesmagic.language.parser import lines_of

_LONGEST_CELL = 20_000  # characters; each suspect costs another run
_MOST_SUSPECTS = 4
_WORD = re.compile(r"(?<![\w$.])[^\W\d]\w*")
_TWICE = re.compile(r"(?<![\w.])([\w.]+) \1(?![\w.])")
_READS_FROM_OUTSIDE = re.compile(
    r"""(?im)^\s*(?:(?:data|update)\s+(?!example\b)[^\s:]+\s*(?<!:)$|use\s.*[."'$])"""
)


class _Suspect(NamedTuple):
    span: Span
    meant: str
    cause: str


@contextmanager
def blaming_slips(text: str, runs: Callable[[str], bool]) -> Iterator[None]:
    """Points a mistake raised inside at the slip behind it. `runs` says if another text gets past it."""
    try:
        yield
    except (ImpossibleEvidence, LimitError):
        raise
    except BayesError as error:
        place = error.span
        if not place or place.file or len(text) > _LONGEST_CELL or _READS_FROM_OUTSIDE.search(text):
            raise
        lines = lines_of(text, None)
        suspects = chain(_typed_twice(lines), _rare_spellings(lines, error.message))
        for span, meant, cause in islice(
            (one for one in suspects if one.span.line != place.line), _MOST_SUSPECTS
        ):
            mended = span.text[: span.column - 1] + meant + span.text[span.column - 1 + span.length :]
            if runs("\n".join([*lines[: span.line - 1], mended, *lines[span.line :]])):
                hint = f"did you mean {meant}? As it stands, line {place.line} fails: {error.message}"
                raise type(error)(cause, span, hint) from None
        raise


def _matches(lines: Sequence[str], pattern: re.Pattern[str]) -> Iterator[Span]:
    for number, line in enumerate(lines, 1):
        for match in pattern.finditer(masked(without_comment(line))):
            yield Span(number, match.start() + 1, len(match[0]), line)


def _typed_twice(lines: Sequence[str]) -> Iterator[_Suspect]:
    for span in _matches(lines, _TWICE):
        word = span.typed.partition(" ")[0]
        yield _Suspect(span, word, f"{word} is typed twice")


def _rare_spellings(lines: Sequence[str], message: str) -> list[_Suspect]:
    """Those that the message speaks of come first."""
    places: dict[str, list[Span]] = defaultdict(list)
    for span in _matches(lines, _WORD):
        places[casefold(span.typed)].append(span)
    said = {casefold(word): word for word in _WORD.findall(message)}
    # What the message names and the cell does not has come from another model, and so is spelled right.
    common = {key: word for key, word in said.items() if key not in places and len(word) > 2}
    common |= {word: word for word in ("yes", "no", "true", "false")}
    common |= {key: spans[0].typed for key, spans in places.items() if _statement_count(spans) > 1}
    suspects = [
        _Suspect(spans[0], meant, f"{spans[0].typed} stands only here, and elsewhere it is {meant}")
        for rare, spans in places.items()
        if len(spans) == 1 and rare not in common
        for key, meant in common.items()
        if len(key) > 1 and is_one_slip(rare, key) and _is_no_series(spans[0].typed, meant)
    ]
    return sorted(
        suspects, key=lambda one: said.keys().isdisjoint(map(casefold, (one.meant, one.span.typed)))
    )


def _statement_count(spans: Sequence[Span]) -> int:
    """The conditions of one table's entries count once, as each line is copied from the last."""
    count: set[object] = set()
    for span in spans:
        head, bar, _ = span.text[: span.column].partition("|")
        is_condition = bar and re.match(r"(?i)\s*pr?\(.*\)\s*=\s*[^\s?]", span.text)
        count.add(head.replace("not ", "") if is_condition else span.line)
    return len(count)


def _is_no_series(a: str, b: str) -> bool:
    """Urn3 is no slip for Urn1."""
    return len(a) != len(b) or stem(a) != stem(b)
