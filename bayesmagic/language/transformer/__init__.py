"""Lark's parse tree of one line to the syntax tree.

A rule or alias of the grammar is a method of the same name, which takes the span that the rule matched and
then its parts, already transformed. An optional part that is absent is None. A terminal in capitals is a
part if it has a method too; the others, such as most keywords and brackets, only widen the span.
"""

from __future__ import annotations

from lark import Token, Tree

from bayesmagic.language.transformer.definitions import DefinitionRules
from bayesmagic.language.transformer.events import EventRules
from bayesmagic.language.transformer.questions import QuestionRules
from bayesmagic.language.transformer.settings import SettingRules
from bayesmagic.language.transformer.terminals import Terminals

_LISTS = frozenset({"names", "states", "keys", "events", "evidence", "pair"})  # rules that are just tuples
_NO_PART = object()


class Transformer(Terminals, EventRules, QuestionRules, DefinitionRules, SettingRules):
    def transform(self, tree: Tree[Token] | Token) -> object:
        """Leaves first, from left to right. It does not recurse, since a line may nest thousands deep."""
        nodes: list[Tree[Token] | Token | None] = []
        waiting: list[Tree[Token] | Token | None] = [tree]
        while waiting:
            nodes.append(node := waiting.pop())
            if type(node) is Tree:
                waiting += node.children

        done: list[tuple[object, int, int]] = []  # each part, and the offsets where it starts and ends
        for node in reversed(nodes):
            if node is None:
                done.append((None, 0, 0))
            elif isinstance(node, Token):
                read, start = getattr(self, node.type, None), node.start_pos or 0
                done.append((read(node.value, start) if read else _NO_PART, start, start + len(node)))
            else:
                children = done[-len(node.children) :]
                done[-len(children) :] = [self._apply(node.data, children)]
        return done[0][0]

    def _apply(self, rule: str, children: list[tuple[object, int, int]]) -> tuple[object, int, int]:
        parts = []
        start = end = 0
        for part, its_start, its_end in children:
            if part is not _NO_PART:
                parts.append(part)
            if its_end:
                start, end = start if end else its_start, its_end
        if rule in _LISTS:
            return tuple(parts), start, end
        return getattr(self, rule)(self.line.span(start, end), *parts), start, end
