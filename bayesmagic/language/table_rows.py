"""The rows under `P(…):`, in the forms that people write them, made plain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayesmagic.common.names import casefold
from bayesmagic.common.wording import listing
from bayesmagic.errors import ParseError
from bayesmagic.language import syntax as s
from bayesmagic.language.definitions import Block, Entry, Numbers, Pairs, TableRow


def is_open(part: s.Term) -> bool:
    """Whether a part of a table's head names a variable and none of its states."""
    return isinstance(part, s.Bare) or (
        isinstance(part, s.Comparison) and part.sign == "=" and part.values[0].wildcard
    )


def conjuncts(terms: Sequence[s.Term]) -> list[s.Term]:
    """The terms, split at each `and` as well."""
    split = (
        conjuncts(one.parts) if isinstance(one, s.Junction) and one.sign == "and" else [one] for one in terms
    )
    return [part for parts in split for part in parts]


def table_of(opener: Block, rows: Sequence[TableRow]) -> Block | Entry:
    parts = [part for part in conjuncts(opener.head.given or opener.head.targets) if is_open(part)]
    names = [
        part.word.text if isinstance(part, s.Bare) else part.name.text
        for part in parts
        if isinstance(part, s.Bare | s.Comparison)
    ]
    for line in rows:
        if len(line.keys) != len(names):
            wanted = (
                f"give one for each of {listing(names, last=' and ')}, with commas between; * stands for any"
            )
            raise ParseError(
                f"this row has {len(line.keys)} before its colon, "
                f"and the table needs {len(names)} states there",
                line.keys[0].span,
                wanted if names else "name the bare variables above the rows, as in P(C | A, B):",
            )
    columns = [_states(name, [line.keys[i] for line in rows]) for i, name in enumerate(names)]
    rows = [
        TableRow(keys, line.row, line.span)
        for line, keys in zip(rows, zip(*columns, strict=True), strict=True)
    ]
    return _as_one_row(replace(opener, rows=tuple(rows)))


def _states(name: str, keys: Sequence[Any]) -> Sequence[s.Word]:
    """One column of keys, where `A = a` is a, and `A` beside `not A` or `~A` is yes."""
    if all(type(key) is s.Word and key.text[:1] not in ("~", "¬", "!") for key in keys):
        return keys
    for key in keys:
        inner: Any = key.part if isinstance(key, s.Negation) else key
        named = inner.name if isinstance(inner, s.Comparison) else inner.word if inner is not key else None
        if named and casefold(named.text) != casefold(name):
            hint = (
                f"write a state of {name}, or * below the other rows for all the rest; "
                "quote a state with spaces"
            )
            raise ParseError(f"this place in the row is for {name}", key.span, hint)

    def is_negated(key: Any) -> bool:
        marked = isinstance(key, s.Word) and not key.quoted and key.text[0] in "~¬!"
        return isinstance(key, s.Negation) or (marked and casefold(key.text[1:]) == casefold(name))

    def state(key: Any) -> s.Word:
        if is_negated(key) or (signed and isinstance(key, s.Word) and casefold(key.text) == casefold(name)):
            return s.Word("no" if is_negated(key) else "yes", key.span)
        word: s.Word = key.values[0] if isinstance(key, s.Comparison) else key
        return word

    signed = any(map(is_negated, keys))
    return [state(key) for key in keys]


def _as_one_row(block: Block) -> Block | Entry:
    """`P(Sky):` above `sunny: 0.7` and `cloudy: 0.3` is that one row, written downwards."""
    if block.head.given or len(block.head.targets) > 1 or not isinstance(block.head.targets[0], s.Bare):
        return block
    pairs = []
    for line in block.rows:
        if len(line.keys) > 1 or not isinstance(line.row, Numbers) or len(line.row.numbers) > 1:
            raise ParseError(
                "a row of this table is one state and one number", line.span, "write `sunny: 0.7`"
            )
        pairs.append((line.keys[0], line.row.numbers[0]))
    return Entry(block.head, Pairs(tuple(pairs), block.span), block.span)
