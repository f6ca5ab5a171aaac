"""A question as a student who misreads it would ask it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from bayesmagic.errors import Span
from bayesmagic.language.syntax import Do, Question, Times

_Node = TypeVar("_Node")


def with_single_trials(question: Question) -> Question:
    """With 1 as the count of each `times`."""

    def once(node: object) -> tuple[object, ...]:
        return (node._replace(repeats=min(node.repeats, 1)) if isinstance(node, Times) else node,)

    return _rewritten(question, once)


def with_seeing_for_doing(question: Question) -> Question:
    """With what each `do(…)` sets as plain evidence."""
    return _rewritten(question, lambda node: node.parts if isinstance(node, Do) else (node,))


def _rewritten(node: _Node, change: Callable[[object], tuple[object, ...]]) -> _Node:
    """`change` gives what stands in place of a node. Only in a list of terms may that be several."""
    if not isinstance(node, tuple) or isinstance(node, Span):
        return node
    parts = [new for part in node for new in change(_rewritten(part, change))]
    kind: Callable[..., object] = type(node)
    return cast(_Node, tuple(parts) if kind is tuple else kind(*parts))
