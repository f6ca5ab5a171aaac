"""The rows under `P(…):`, from the forms that people write to one state for each variable."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, cast

from bayesmagic.common.names import casefold
from bayesmagic.common.wording import listing
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import WITH_COMMA, marked_number_error, plain
from bayesmagic.language.literals import SourceLine

_NEGATIONS = ("~", "¬", "!")

_STATE = r"""[^\s"'“”‘’,:|()&^∧∨]++"""
_NUMBER = r"(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:e-?[0-9]++)?(?:/[0-9]++|%)?"
_PAIR = rf"(?!(?i:noisy)|1[-−]){_STATE}(?<![=≈]) ++{_NUMBER}"


def _list_of(item: str) -> str:
    return f"{item}(?: *+, *+{item})*+"


_ROW = f"(?P<numbers>{_list_of(_NUMBER)})|(?P<pairs>{_list_of(_PAIR)})"
_PLAIN_ROW = re.compile(rf"\s*+(?P<keys>{_list_of(_STATE)}) *+: *+(?:{_ROW})")


class NamedKey(NamedTuple):
    """`A = a` before a row's colon or, with no state, `not A`."""

    name: s.Word
    state: s.Word | None
    span: Span


RowKey: TypeAlias = s.Word | NamedKey


class TypedRow(NamedTuple):
    """A row whose keys are still as they were typed."""

    keys: tuple[RowKey, ...]
    row: s.RowValue
    span: Span


def plain_row(line: SourceLine, code: str) -> TypedRow | None:
    """`yes, low: 0.2, 0.8` or `yes, low: a 0.2, b 0.8`, read without the grammar, as large tables need.

    A row in any other form is left to the grammar. A test checks that the two agree.
    """
    match = _PLAIN_ROW.fullmatch(code)
    if not match:
        return None
    start = match.start("keys")
    keys = line.words(match["keys"], start)
    row: s.RowValue
    if match["numbers"]:
        row = line.numbers(match["numbers"], match.start("numbers"))
    else:
        row = line.pairs(match["pairs"], match.start("pairs"))
    return TypedRow(keys, row, line.span(start, len(code)))


def table_of(head: s.Probability, rows: Sequence[TypedRow]) -> s.TableStatement:
    """The statement that a head and the rows below it make."""
    open_parts = filter(s.is_open, s.conjuncts(head.given or head.targets))
    names = [s.word_of(leaf).text for leaf in s.leaves(open_parts)]
    for line in rows:
        if len(line.keys) != len(names):
            raise _wrong_key_count(line, names)
    columns = [_states(name, [line.keys[i] for line in rows]) for i, name in enumerate(names)]
    lines = tuple(
        s.TableRow(keys, line.row, line.span)
        for line, keys in zip(rows, zip(*columns, strict=True), strict=True)
    )
    if not head.given and len(head.targets) == 1 and isinstance(head.targets[0], s.Bare):
        return s.Entry(head, s.Pairs(tuple(map(_state_and_number, lines)), head.span), head.span)
    return s.TableBlock(head, lines, head.span)


def _wrong_key_count(line: TypedRow, names: Sequence[str]) -> ParseError:
    keys = line.keys[0].span.through(line.keys[-1].span)
    if (mended := WITH_COMMA.sub(plain, keys.typed)) != keys.typed and mended.count(",") + 1 == len(names):
        return marked_number_error(keys, mended, could_be_list=False)
    if names:
        hint = f"give one for each of {listing(names, last=' and ')}, with commas between; * stands for any"
    else:
        hint = "name the bare variables above the rows, as in P(C | A, B):"
    message = f"this row has {len(line.keys)} before its colon, and the table needs {len(names)} states there"
    return ParseError(message, line.keys[0].span, hint)


def _states(name: str, keys: Sequence[RowKey]) -> Sequence[s.Word]:
    """One variable's column of keys, where `A = a` is a, and `A` beside `not A` or `~A` is yes."""
    if all(type(key) is s.Word and key.text[:1] not in _NEGATIONS for key in keys):
        return cast(Sequence[s.Word], keys)
    for key in keys:
        if isinstance(key, NamedKey) and casefold(key.name.text) != casefold(name):
            hint = (
                f"write a state of {name}, or * below the other rows for all the rest; "
                "quote a state with spaces"
            )
            raise ParseError(f"this place in the row is for {name}", key.span, hint)
    has_negations = any(_negates(key, name) for key in keys)
    states = []
    for key in keys:
        if _negates(key, name):
            states.append(s.Word("no", key.span))
        elif isinstance(key, NamedKey):
            assert key.state is not None
            states.append(key.state)
        elif has_negations and casefold(key.text) == casefold(name):
            states.append(s.Word("yes", key.span))
        else:
            states.append(key)
    return states


def _negates(key: RowKey, name: str) -> bool:
    if isinstance(key, NamedKey):
        return key.state is None
    return not key.quoted and key.text[0] in _NEGATIONS and casefold(key.text[1:]) == casefold(name)


def _state_and_number(line: s.TableRow) -> tuple[s.Word, s.Number]:
    """`P(Sky):` above `sunny: 0.7` and `cloudy: 0.3` is one row, written downwards."""
    number = s.only_number(line.row)
    if number is None:
        raise ParseError("a row of this table is one state and one number", line.span, "write `sunny: 0.7`")
    return line.keys[0], number
