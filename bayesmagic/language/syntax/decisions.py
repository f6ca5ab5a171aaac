"""The statements that define decisions and utilities."""

from __future__ import annotations

from typing import NamedTuple

from bayesmagic.errors import Span
from bayesmagic.language.syntax.definitions import TableStatement
from bayesmagic.language.syntax.terms import Condition, Word


class Decision(NamedTuple):
    """`decision D: a, b`."""

    names: tuple[Word, ...]
    states: tuple[str, ...]  # empty if the line gives none
    span: Span


class UtilityHead(NamedTuple):
    """`U(A, B = b)`, `loss(…)` or `utility Payoff(…)`."""

    name: Word | None
    is_loss: bool
    parts: tuple[Condition, ...]
    span: Span


class UtilityTable(NamedTuple):
    """An entry or a block. `table` holds it as a probability table would, given the head's parts."""

    head: UtilityHead
    table: TableStatement
    span: Span
