"""The rules for questions."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias, cast, get_args

from bayesmagic.common.numbers import short, try_number
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import WITH_COMMA, marked_number_error, plain
from bayesmagic.language.literals import whole_number
from bayesmagic.language.transformer.formulas import extreme_signs
from bayesmagic.language.transformer.settings import choice

_SAMPLERS: tuple[s.SamplerName, ...] = ("rejection", "weighting", "gibbs")
_Side: TypeAlias = tuple[s.Word, ...]
_TermsIfAny: TypeAlias = tuple[s.Term, ...] | None


class _Ends(NamedTuple):
    low: s.Number
    high: s.Number
    span: Span


def _level(level: s.Number | None) -> Fraction:
    """Of an interval. Only a percentage or a Python variable cannot be a factor of what follows."""
    if level is None:
        return Fraction(95, 100)
    if not level.span.typed.endswith("%") and not level.span.typed.startswith("$"):
        percentage = short(level.value if level.value > 1 else 100 * level.value)
        hint = f"for a level write `{percentage}%`; for a factor write `{level.text} * …`"
        raise ParseError(f"{level.text} could be the interval's level, or a factor", level.span, hint)
    if not 1e-6 <= level.value <= 1 - 1e-6:
        hint = "write a level between 0% and 100%, as in `interval 90% …`"
        raise ParseError(f"an interval cannot hold {short(100 * level.value)}%", level.span, hint)
    return level.value


def as_question(parsed: s.Question | s.Number) -> s.Question:
    """A number on its own is a sum of one term."""
    return s.Arithmetic((parsed,), (), parsed.span) if isinstance(parsed, s.Number) else parsed


class QuestionRules:
    def probability(self, span: Span, targets: tuple[s.Condition, ...], given: _TermsIfAny) -> s.Probability:
        return s.Probability(targets, given or (), span)

    def moment(self, span: Span, opening: s.Word, of: s.Quantity, given: _TermsIfAny) -> s.Moment:
        kinds: dict[str, s.MomentKind] = {"v": "Var", "s": "SD"}
        # The quantity's own span leaves out any brackets around it.
        start, end = opening.span.column + opening.span.length, span.column + span.length - 1
        if given:
            end = max(span.text.rfind(bar, 0, given[0].span.column) for bar in ("|", "∣", "given")) + 1
        inside = span._replace(column=start, length=end - start)
        return s.Moment(kinds.get(opening.text[0], "E"), s.Formula((of,), (), inside), given or (), span)

    def power(self, span: Span, base: s.Expression, exponent: s.Number) -> s.Arithmetic:
        text = base.span.typed
        if isinstance(base, s.Number) and text[0] != "(" and ("/" in text or text[0] in "-−"):
            hint = f"write `({text})^{exponent.text}`, or put brackets around the power alone"
            raise ParseError(f"this could raise all of {text}, or only its last number", span, hint)
        return s.Arithmetic((base, exponent), ("^",), span)

    def extreme(self, span: Span, opening: s.Word, *operands: s.Expression) -> s.Arithmetic:
        return s.Arithmetic(operands, extreme_signs(opening, len(operands), span), span)

    def arithmetic(self, span: Span, *parts: s.Expression | s.Word) -> s.Arithmetic:
        """Operands and the signs between them. With no sign, P(A) P(B) is a product."""
        operands: list[s.Expression] = []
        signs: list[s.Operator] = []
        for part in parts:
            if isinstance(part, s.Word):
                signs.append(cast(s.Operator, part.text))
                continue
            if len(signs) < len(operands):
                if signs and signs[-1] == "/":
                    hint = "put brackets around the whole divisor, or write * for what is not part of it"
                    raise ParseError("this could be above or below the line", part.span, hint)
                signs.append("*")
            operands.append(part)
        return s.Arithmetic(tuple(operands), tuple(signs), span)

    sum = product = arithmetic

    def bracketed(self, span: Span, inside: s.Expression) -> s.Expression:
        return replace(inside, span=span) if isinstance(inside, s.Number) else inside._replace(span=span)

    def classify(self, span: Span, given: _TermsIfAny) -> s.Classify:
        return s.Classify(given or (), span)

    def whatif(self, span: Span, given: _TermsIfAny) -> s.WhatIf:
        return s.WhatIf(given or (), span)

    def explain(
        self, span: Span, question: s.Probability | s.Moment, order: tuple[s.Word, ...] | None
    ) -> s.Explain:
        if order and isinstance(question, s.Moment):
            hint = "explain the probabilities behind it, as in `explain P(X) eliminating A, B`"
            raise ParseError("`eliminating` follows a probability", question.span, hint)
        return s.Explain(question, span, order or ())

    def explain_samples(self, span: Span, question: s.Approximate) -> s.Approximate:
        return question._replace(span=span, explained=True)

    def sensitivity(self, span: Span, question: s.Probability) -> s.Sensitivity:
        return s.Sensitivity(question, span)

    def approximate(
        self,
        span: Span,
        count: s.Number | None,
        question: s.Probability,
        how: s.Word | None,
        numbers: tuple[s.Number, ...] | None,
    ) -> s.Approximate:
        samples = whole_number(count, "the number of samples", 1) if count else None
        method = choice(how, _SAMPLERS, "by") if how else None
        return s.Approximate(samples, question, span, method, numbers or ())

    def random_numbers(self, span: Span, *parts: list[s.Number]) -> tuple[s.Number, ...]:
        numbers = tuple(number for part in parts for number in part)
        for number in numbers:
            if not 0 <= number.value < 1:
                hint = "write numbers such as 0.31, 0.58, with a point for the decimals"
                raise ParseError(
                    f"a random number is from 0 to below 1, not {number.text}", number.span, hint
                )
        return numbers

    def map(self, span: Span, names: tuple[s.Word, ...] | None, given: _TermsIfAny) -> s.Map:
        return s.Map(names or (), given or (), span)

    def explain_map(self, span: Span, names: tuple[s.Word, ...] | None, given: _TermsIfAny) -> s.Map:
        return s.Map(names or (), given or (), span, explained=True)

    def side(self, span: Span, names: s.Word | _Side) -> _Side:
        return (names,) if isinstance(names, s.Word) else names

    def sides(self, span: Span, *sides: _Side) -> tuple[_Side, ...]:
        return sides

    def independent(self, span: Span, sides: tuple[_Side, ...], given: _TermsIfAny) -> s.Independent:
        if len(sides) < 2:
            hint = "write `independent A, B`, `independent A, B | C` or `independent {A, B}, {C, D}`"
            raise ParseError("`independent` needs two variables, or two sets", span, hint)
        return s.Independent(sides, given or (), span)

    def perpendicular(self, span: Span, first: _Side, second: _Side, given: _TermsIfAny) -> s.Independent:
        return s.Independent((first, second), given or (), span)

    def blanket(self, span: Span, name: s.Word) -> s.Blanket:
        return s.Blanket(name, span)

    def parameters(self, span: Span) -> s.Parameters:
        return s.Parameters(span)

    def equivalent(self, span: Span, *parts: s.Arcs) -> s.Equivalent:
        return s.Equivalent(tuple(link for part in parts for link in part.links), span)

    def score(self, span: Span, by: s.Word | None) -> s.Score:
        return s.Score(by, span)

    def adjusted(self, span: Span, names: _Side = ()) -> _Side:
        return names

    def adjust(
        self, span: Span, left: s.Word, arrow: s.Word, right: s.Word, adjusted: _Side | None
    ) -> s.Adjust:
        cause, effect = (right, left) if arrow.text[0] in "<←" else (left, right)
        return s.Adjust(cause, effect, adjusted, span)

    def show_derived(self, span: Span, what: s.Word, given: _TermsIfAny) -> s.ShowDerived:
        by_initial = {name[0]: name for name in get_args(s.DerivedGraph)}
        return s.ShowDerived(by_initial[what.text[0]], given or (), span)

    def informative(self, span: Span, name: s.Word | None, given: _TermsIfAny) -> s.Informative:
        return s.Informative(name, given or (), span)

    def show(self, span: Span, what: s.Word, contents: s.Word | None, given: _TermsIfAny) -> s.Show:
        return s.Show(what, contents, given or (), span)

    def sample(self, span: Span, count: s.Number, given: _TermsIfAny) -> s.Sample:
        return s.Sample(whole_number(count, "the number of rows", 0), given or (), span)

    def interval(
        self, span: Span, level: s.Number | None, question: s.Expression | s.Word, given: _TermsIfAny = None
    ) -> s.Interval:
        return s.Interval(_level(level), question, given or (), span)

    def ends(self, span: Span, low: s.Number, high: s.Number) -> _Ends:
        return _Ends(low, high, span)

    def solve(self, span: Span, entry: s.Probability, question: s.Probability, value: s.Number) -> s.Solve:
        return s.Solve(entry, question, value, span)

    def evaluate(
        self,
        span: Span,
        folds: s.Number | None,
        on: s.DataSource | None,
        against: tuple[s.Word, ...] | None,
        target: s.Word | None,
    ) -> s.Evaluate:
        if folds and on:
            raise ParseError("`evaluate` takes folds or a test set, not both", span, "remove one of them")
        count = whole_number(folds, "the number of folds", 2) if folds else None
        return s.Evaluate(count, on, against or (), target, span)

    def predict(
        self, span: Span, source: s.DataSource, into: s.Word | None, target: s.Word | None
    ) -> s.Predict:
        return s.Predict(source, into, target, span)

    def folds(self, span: Span, count: s.Number) -> s.Number:
        return count

    def save(self, span: Span, path: s.Word, contents: s.Word | None) -> s.Save:
        return s.Save(path, contents, span)

    def expect(
        self,
        span: Span,
        question: s.Question | s.Number,
        value: s.Number | _Ends | tuple[s.Condition, ...],
        within: s.Number | None,
    ) -> s.Expect:
        if isinstance(question, s.Expect):
            raise ParseError("`expect` needs a plain question", question.span, "write `expect P(A) is 0.5`")
        if within and within.value < 0:
            raise ParseError("a margin cannot be negative", within.span, "remove the minus sign")
        if isinstance(value, _Ends):
            return s.Expect(
                as_question(question), None, (), within, value.span, span, (value.low, value.high)
            )
        if isinstance(value, s.Number):
            state = s.Bare(s.Word(value.text, value.span), value.span)
            return s.Expect(as_question(question), value, (state,), within, value.span, span)
        value_span = value[0].span.through(value[-1].span)
        if try_number(mended := WITH_COMMA.sub(plain, value_span.typed)):
            raise marked_number_error(value_span, mended, could_be_list=False)
        return s.Expect(as_question(question), None, value, within, value_span, span)

    def quiz(
        self, span: Span, prompt: s.Word | None, question: s.Question | s.Number, typed: s.Word | None
    ) -> s.Quiz:
        if isinstance(question, s.Expect):
            hint = 'write `quiz "How likely?" P(A | B)`'
            raise ParseError("`quiz` needs a plain question", question.span, hint)
        return s.Quiz(prompt.text if prompt else "", as_question(question), span, typed)

    def marked_quiz(
        self, span: Span, prompt: s.Word | None, question: s.Question | s.Number, typed: s.Word
    ) -> s.Quiz:
        return self.quiz(span, prompt, question, typed)._replace(is_marked=True)
