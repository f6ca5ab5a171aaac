"""Finding and rewriting the subscripted words of any statement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

from bayesmagic.common.subscripts import Subscripted, at_step, subscripted, subscripted_in
from bayesmagic.errors import Span
from bayesmagic.language import syntax as s
from bayesmagic.language.subscripts import is_gap

_Node = TypeVar("_Node")


def is_run(node: object) -> bool:
    steps = subscripted(node.name.text) if isinstance(node, s.Comparison) and node.sign == "=" else None
    return steps is not None and steps.kind in ("range", "so_far")


def nodes_within(node: object) -> Iterator[object]:
    yield node
    if isinstance(node, tuple) and not isinstance(node, Span | s.Comparison):
        for part in node:
            yield from nodes_within(part)


def words_of(node: object) -> Iterator[s.Word]:
    """Every word that may name a variable."""
    if isinstance(node, s.Word):
        yield node
    elif isinstance(node, s.Comparison) and is_run(node):
        yield node.name
    elif isinstance(node, s.TableBlock):
        yield from words_of(node.head)
    elif isinstance(node, tuple | list) and not isinstance(node, Span | s.Numbers | s.Pairs | s.DataSource):
        for part in node:
            yield from words_of(part)


def subscripts_of(node: object) -> Iterator[tuple[Subscripted, s.Word]]:
    for word in words_of(node):
        if "[" in word.text and (subscripted(word.text) or not word.quoted):
            yield from ((place, word) for place in subscripted_in(word.text))


def is_about_time(definitions: Sequence[s.Definition]) -> bool:
    """Whether some name has `[t]`. One that is quoted anywhere is only spelled so."""
    if any(isinstance(one, s.SequenceSetting) for one in definitions):
        return True
    words = [word for place, word in subscripts_of(definitions) if place.kind == "relative"]
    return bool({word.text for word in words} - {word.text for word in words if word.quoted})


def step_by_step(node: _Node) -> _Node:
    """The statement, with each range as a name or a finding for each of its steps."""
    if (parts := _steps_of(node)) is not None and isinstance(node, s.Leaf):
        return cast(_Node, s.Junction("and", cast(tuple[s.Condition, ...], parts), node.span))
    if not isinstance(node, tuple) or isinstance(node, Span):
        return node
    if not (names := getattr(node, "_fields", ())):
        return cast(_Node, tuple(map(step_by_step, node)))
    fields = (
        _spliced(part)
        if name in ("targets", "given", "names", "order")
        or (isinstance(node, s.Do | s.AtLeast) and name == "parts")
        else step_by_step(part)
        for name, part in zip(names, node, strict=True)
    )
    return type(node)(*fields)


def _spliced(items: Sequence[object]) -> tuple[object, ...]:
    each = ((_steps_of(item), item) for item in items)
    return tuple(part for parts, item in each for part in ([step_by_step(item)] if parts is None else parts))


def _steps_of(node: object) -> tuple[object, ...] | None:
    word = node.name if isinstance(node, s.Soft) else node
    word = s.word_of(node) if isinstance(node, s.Leaf) else word
    steps = subscripted(word.text) if isinstance(word, s.Word) else None
    if not isinstance(word, s.Word) or steps is None or steps.kind not in ("range", "so_far"):
        return None

    def name(step: int) -> s.Word:
        return s.Word(at_step(steps.name, step), word.span, quoted=True)

    if isinstance(node, s.Comparison) and is_run(node):
        values = enumerate(node.values, steps.step)
        return tuple(s.Comparison(name(t), "=", (one,), one.span) for t, one in values if not is_gap(one))
    names = map(name, range(steps.step, steps.last + 1))
    if isinstance(node, s.Comparison | s.Soft):
        return tuple(node._replace(name=one) for one in names)
    return tuple(s.Bare(one, node.span) if isinstance(node, s.Bare) else one for one in names)
