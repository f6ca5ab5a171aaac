"""The rules for decisions, utilities and their questions."""

from __future__ import annotations

from bayesmagic.errors import Span
from bayesmagic.language import syntax as s
from bayesmagic.language.transformer.definitions import DefinitionRules
from bayesmagic.language.transformer.terminals import NumberRange


def _as_table_head(head: s.UtilityHead) -> s.Probability:
    return s.Probability((s.Bare(head.name or s.Word("U", head.span), head.span),), head.parts, head.span)


class DecisionRules(DefinitionRules):
    def decision(
        self, span: Span, names: tuple[s.Word, ...], states: NumberRange | tuple[s.Word, ...] | None
    ) -> s.Decision:
        return s.Decision(names, self.declaration(span, names, states).states if states else (), span)

    def utility_head(
        self, span: Span, keyword: s.Word, name: s.Word | None, parts: tuple[s.Condition, ...]
    ) -> s.UtilityHead:
        return s.UtilityHead(name, keyword.text == "loss", parts, span)

    def short_utility_head(self, span: Span, parts: tuple[s.Condition, ...]) -> s.UtilityHead:
        return s.UtilityHead(None, False, parts, span)

    def utility_entry(self, span: Span, head: s.UtilityHead, row: s.RowValue) -> s.UtilityTable:
        return s.UtilityTable(head, s.Entry(_as_table_head(head), row, span), span)

    def utility_table(self, span: Span, head: s.UtilityHead) -> s.UtilityTable:
        """The parser adds the rows."""
        return s.UtilityTable(head, s.TableBlock(_as_table_head(head), (), span), span)

    def decide(self, span: Span, name: s.Word | None, given: tuple[s.Term, ...] | None) -> s.Decide:
        return s.Decide(name, given or (), False, span)

    def value(
        self,
        span: Span,
        names: tuple[s.Word, ...] | None,
        decision: s.Word | None,
        given: tuple[s.Term, ...] | None,
    ) -> s.Value:
        return s.Value(names or (), decision, given or (), False, span)

    def explain_choice(self, span: Span, question: s.Decide | s.Value) -> s.Decide | s.Value:
        return question._replace(explained=True, span=span)

    def expected_utility(
        self, span: Span, chosen: tuple[s.Term, ...] | None, given: tuple[s.Term, ...] | None
    ) -> s.Moment:
        """`MEU(evidence)` and `EU(D = a | evidence)` are `E[utility | …]`."""
        utility = s.Formula((s.Word("utility", span),), (), span)
        return s.Moment("E", utility, (*(chosen or ()), *(given or ())), span)

    def threshold(
        self, span: Span, entry: s.Probability | s.UtilityHead, question: s.Decide
    ) -> s.SolveDecision:
        return s.SolveDecision(entry, question, None, span)

    def break_even(
        self, span: Span, entry: s.Probability | s.UtilityHead, question: s.Moment, value: s.Number
    ) -> s.SolveDecision:
        return s.SolveDecision(entry, question, value, span)

    def utility_sensitivity(self, span: Span, question: s.Moment) -> s.UtilitySensitivity:
        return s.UtilitySensitivity(question, span)
