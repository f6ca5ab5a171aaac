"""The statements that ask something of a model."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from bayesmagic.errors import Span
from bayesmagic.language.syntax.decisions import UtilityHead
from bayesmagic.language.syntax.terms import (
    Condition,
    DataSource,
    Formula,
    Number,
    Operator,
    Probability,
    Term,
    Word,
)

SamplerName: TypeAlias = Literal["rejection", "weighting", "gibbs"]
MomentKind: TypeAlias = Literal["E", "Var", "SD"]
DerivedGraph: TypeAlias = Literal["moral graph", "junction tree", "equivalence class"]


class Moment(NamedTuple):
    """`E[D1 + D2 | D1 = 3]`, `Var(X)` or `SD(X)`."""

    kind: MomentKind
    of: Formula  # with one side
    given: tuple[Term, ...]
    span: Span


class Arithmetic(NamedTuple):
    """`operands[0] signs[0] operands[1] …`, left to right. Brackets and precedence show as nesting."""

    operands: tuple[Expression, ...]
    signs: tuple[Operator, ...]
    span: Span


Expression: TypeAlias = Probability | Moment | Arithmetic | Number


class Classify(NamedTuple):
    given: tuple[Term, ...]
    span: Span


class Explain(NamedTuple):
    question: Probability | Moment
    span: Span
    order: tuple[Word, ...] = ()  # after `eliminating`


class Map(NamedTuple):
    names: tuple[Word, ...]
    given: tuple[Term, ...]
    span: Span
    explained: bool = False


class Independent(NamedTuple):
    sides: tuple[tuple[Word, ...], ...]  # two or more sets; a name without braces is a set of one
    given: tuple[Term, ...]
    span: Span


class Blanket(NamedTuple):
    name: Word
    span: Span


class Parameters(NamedTuple):
    span: Span


class Equivalent(NamedTuple):
    links: tuple[tuple[tuple[Word, ...], tuple[Word, ...]], ...]  # as those of `Arcs`
    span: Span


class Score(NamedTuple):
    by: Word | None
    span: Span


class Adjust(NamedTuple):
    cause: Word
    effect: Word
    adjusted: tuple[Word, ...] | None  # a set to be judged
    span: Span


class ShowDerived(NamedTuple):
    what: DerivedGraph
    given: tuple[Term, ...]
    span: Span


class Informative(NamedTuple):
    name: Word | None  # None is the class
    given: tuple[Term, ...]
    span: Span


class Sensitivity(NamedTuple):
    question: Probability
    span: Span


class Interval(NamedTuple):
    level: Fraction
    question: Expression | Word  # a word names an unknown rate
    given: tuple[Term, ...]  # of a rate
    span: Span


class Solve(NamedTuple):
    entry: Probability
    question: Probability
    value: Number
    span: Span


class Decide(NamedTuple):
    name: Word | None  # None is every decision
    given: tuple[Term, ...]
    explained: bool
    span: Span


class Value(NamedTuple):
    """`value X for D | evidence`."""

    names: tuple[Word, ...]  # learned together; with none, each variable is valued
    decision: Word | None
    given: tuple[Term, ...]
    explained: bool
    span: Span


class SolveDecision(NamedTuple):
    """`solve ENTRY for decide …`, or `solve ENTRY for E[utility] = value`."""

    entry: Probability | UtilityHead
    question: Decide | Moment
    value: Number | None
    span: Span


class UtilitySensitivity(NamedTuple):
    question: Moment
    span: Span


class Approximate(NamedTuple):
    samples: int | None
    question: Probability
    span: Span
    method: SamplerName | None = None
    numbers: tuple[Number, ...] = ()  # after `using`
    explained: bool = False


class Evaluate(NamedTuple):
    folds: int | None
    on: DataSource | None
    against: tuple[Word, ...]
    target: Word | None  # None is the class
    span: Span


class Predict(NamedTuple):
    source: DataSource
    into: Word | None
    target: Word | None  # None is the class
    span: Span


class Show(NamedTuple):
    """`what` is graph, tables, joint or data, unless it is quoted; anything else is a variable."""

    what: Word
    contents: Word | None  # after `with`: what the graph's boxes hold
    given: tuple[Term, ...]
    span: Span


class WhatIf(NamedTuple):
    given: tuple[Term, ...]
    span: Span


class Sample(NamedTuple):
    rows: int
    given: tuple[Term, ...]
    span: Span


class Save(NamedTuple):
    path: Word
    contents: Word | None  # after `with`: what a figure's boxes hold
    span: Span


class Expect(NamedTuple):
    """`number` is set if the value reads as one, `terms` if it reads as states; `1` is both."""

    question: Question
    number: Number | None
    terms: tuple[Condition, ...]
    within: Number | None
    value_span: Span
    span: Span
    ends: tuple[Number, Number] | None = None  # of `is 0.39 to 0.86`


class Quiz(NamedTuple):
    prompt: str
    question: Question
    span: Span
    typed: Word | None = None  # the student's answer, where the notebook keeps it
    is_marked: bool = False  # by `expect`, so that a wrong answer fails the cell


Question: TypeAlias = (
    Probability
    | Moment
    | Arithmetic
    | Classify
    | Explain
    | Map
    | Independent
    | Blanket
    | Parameters
    | Equivalent
    | Score
    | Adjust
    | ShowDerived
    | Informative
    | Sensitivity
    | Interval
    | Solve
    | Decide
    | Value
    | SolveDecision
    | UtilitySensitivity
    | Approximate
    | Evaluate
    | Predict
    | Show
    | WhatIf
    | Sample
    | Save
    | Expect
    | Quiz
)
