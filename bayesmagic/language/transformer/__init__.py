"""Lark's parse tree of one line to the syntax tree.

A rule or alias of the grammar is a method of the same name, which takes the span that the rule matched and
then its parts, already transformed. An optional part that is absent is None. A terminal in capitals is a
part if it has a method too; the others, such as most keywords and brackets, only widen the span.
"""

from __future__ import annotations

from lark import Token, Tree

from bayesmagic.language.grammar import lalr_parser
from bayesmagic.language.literals import SourceLine
from bayesmagic.language.subscripts import hidden
from bayesmagic.language.transformer.decisions import DecisionRules
from bayesmagic.language.transformer.events import EventRules
from bayesmagic.language.transformer.formulas import FormulaRules
from bayesmagic.language.transformer.questions import QuestionRules
from bayesmagic.language.transformer.settings import SettingRules
from bayesmagic.language.transformer.terminals import Terminals

# These have no method: each is just the tuple of its parts.
LIST_RULES = frozenset({"names", "keys", "pair"})


class Transformer(Terminals, EventRules, FormulaRules, QuestionRules, DecisionRules, SettingRules):
    def __init__(self, line: SourceLine, code: str) -> None:
        """The tree is of the code with its subscripts hidden."""
        super().__init__(line)
        self._code = code

    def transform(self, tree: Tree[Token] | Token) -> object:
        if isinstance(tree, Token):
            return getattr(self, tree.type)(self._code[tree.start_pos : tree.end_pos], tree.start_pos)
        return self._transform(tree)[0]

    def FORMULA(self, text: str, start: int) -> object:
        return self.transform(lalr_parser().parse(" " * start + hidden(text), "formula"))

    def _transform(self, tree: Tree[Token]) -> tuple[object, int, int]:
        """What a rule turns into, and the offsets where it starts and ends."""
        parts: list[object] = []
        start, end = None, 0
        for child in tree.children:
            if isinstance(child, Tree):
                part, offset, end = self._transform(child)
                parts.append(part)
            elif child is None:
                parts.append(None)
                continue
            else:
                offset, end = child.start_pos or 0, child.end_pos or 0
                if read := getattr(self, child.type, None):
                    parts.append(read(self._code[offset:end], offset))
            if start is None:
                start = offset
        assert start is not None, "every rule has a part that is not optional"
        if tree.data in LIST_RULES:
            return tuple(parts), start, end
        return getattr(self, tree.data)(self.line.span(start, end), *parts), start, end
