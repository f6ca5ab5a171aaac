"""The statements that ask something of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from bayesmagic.errors import Span
from bayesmagic.language.syntax.terms import Condition, DataSource, Number, Probability, Term, Word

Operator: TypeAlias = Literal["+", "-", "*", "/"]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`operands[0] signs[0] operands[1] …`, left to right. Brackets and precedence show as nesting."""

    operands: tuple[Expression, ...]
    signs: tuple[Operator, ...]
    span: Span


Expression: TypeAlias = Probability | Arithmetic | Number


@dataclass(frozen=True, slots=True)
class Classify:
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Explain:
    question: Probability
    span: Span


@dataclass(frozen=True, slots=True)
class Map:
    names: tuple[Word, ...]
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Independent:
    names: tuple[Word, ...]  # two or more
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Informative:
    name: Word | None  # None is the class
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Sensitivity:
    question: Probability
    span: Span


@dataclass(frozen=True, slots=True)
class Solve:
    entry: Probability
    question: Probability
    value: Number
    span: Span


@dataclass(frozen=True, slots=True)
class Approximate:
    count: int | None
    question: Probability
    span: Span


@dataclass(frozen=True, slots=True)
class Evaluate:
    folds: int | None
    on: DataSource | None
    against: tuple[Word, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Show:
    """`what` is graph, tables, joint or data, unless it is quoted; anything else is a variable."""

    what: Word
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class WhatIf:
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Sample:
    count: int
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Save:
    path: Word
    span: Span


@dataclass(frozen=True, slots=True)
class Expect:
    """`number` is set if the value reads as one, `terms` if it reads as states; `1` is both."""

    question: Question
    number: Number | None
    terms: tuple[Condition, ...]
    within: Number | None
    value_span: Span
    span: Span


@dataclass(frozen=True, slots=True)
class Quiz:
    prompt: str
    question: Question
    span: Span


Question: TypeAlias = (
    Probability
    | Arithmetic
    | Classify
    | Explain
    | Map
    | Independent
    | Informative
    | Sensitivity
    | Solve
    | Approximate
    | Evaluate
    | Show
    | WhatIf
    | Sample
    | Save
    | Expect
    | Quiz
)
