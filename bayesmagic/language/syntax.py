"""What a cell says, before any name is looked up. Every part keeps its place in the text."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from bayesmagic.errors import Span

# Words. The parser replaces `$p` by the Word or Number that it stands for.
# Words and numbers are never changed either, but freezing would make a large table much slower to read.


@dataclass(slots=True, unsafe_hash=True)
class Word:
    """A name or a state, without its quotes."""

    text: str
    span: Span
    quoted: bool = False

    @property
    def wildcard(self) -> bool:
        return self.text == "*" and not self.quoted


@dataclass(slots=True, unsafe_hash=True)
class Number:
    value: Fraction
    text: str
    span: Span
    unit: Fraction | None = None  # of a decimal's or a percentage's last digit; None if it is exact


# Events and evidence.


@dataclass(frozen=True, slots=True)
class Bare:
    """A word on its own: a variable, or a state of exactly one."""

    word: Word
    span: Span


@dataclass(frozen=True, slots=True)
class Comparison:
    """`X = a`, `X in (a, b)`, `X < 3`. Only `in` has more than one value."""

    name: Word
    sign: Literal["=", "!=", "<", "<=", ">", ">=", "in"]
    values: tuple[Word, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Negation:
    part: Condition
    span: Span


@dataclass(frozen=True, slots=True)
class Junction:
    sign: Literal["and", "or"]
    parts: tuple[Condition, ...]
    span: Span


Condition: TypeAlias = Bare | Comparison | Negation | Junction


@dataclass(frozen=True, slots=True)
class Do:
    parts: tuple[Condition, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Soft:
    """`likelihood(X: a 0.8, b 0.2)` or `belief(…)`."""

    kind: Literal["likelihood", "belief"]
    name: Word
    weights: tuple[tuple[Word, Number], ...]
    span: Span


Term: TypeAlias = Condition | Do | Soft  # one of the comma-separated parts of evidence

# Questions.


@dataclass(frozen=True, slots=True)
class Probability:
    """`P(targets | given)`, each side split at its outer commas."""

    targets: tuple[Condition, ...]
    given: tuple[Term, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`operands[0] signs[0] operands[1] …`, left to right. Brackets and precedence show as nesting."""

    operands: tuple[Expression, ...]
    signs: tuple[Literal["+", "-", "*", "/"], ...]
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


@dataclass(frozen=True, slots=True)
class DataSource:
    """What follows `data`, `update` or `evaluate on`."""

    kind: Literal["inline", "file", "python", "example"]
    name: str  # the path, the Python name or the example's; "" if inline
    lines: tuple[Span, ...]  # of an inline table, without comment lines; each span's `text` is the line
    span: Span
