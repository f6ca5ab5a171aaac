"""Every rule that is more than a wording, in the order in which they are tried.

A rule named `with_…` takes a cell's lines, without their comments, and gives as many lines back.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.errors import Respelled
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.literals import without_comment
from bayesmagic.language.textbook import (
    chains,
    cpts,
    distributions,
    edges,
    events,
    evidence,
    learning,
    payoffs,
    steps,
    tallies,
)

_MOST_LINES = 300  # a longer cell was written by a program

# Each takes a statement that no wording fits, and the cell's lines, and gives what the statement stands for.
STATEMENT_RULES = (events.declared, distributions.distribution, learning.steps_of_em)

_BEFORE_READING = (
    events.with_test_rates,
    distributions.with_constants,
    distributions.with_masses_named,
    tallies.with_even_prior,
    evidence.with_observed,
    evidence.with_trials,
    events.with_numbered_cases,
    events.with_products,
    events.with_numbered_products,
    events.with_long_names,
    learning.with_case_in_place,
    learning.with_text_column,
    learning.with_class_named,
)

_AFTER_FAILING = (
    edges.with_edges,
    edges.with_plain_conditions,
    chains.with_chain,
    evidence.with_named_evidence,
    cpts.with_thetas,
    cpts.with_colons,
    payoffs.with_choices,
    events.with_subsets,
    events.with_two_classes,
    events.with_numbered_values,
)


def before_reading(codes: list[str]) -> list[str]:
    """For a cell that the grammar cannot read, or may misread."""
    for rule in _BEFORE_READING:
        codes = rule(codes)
    return codes


def after_failing(lines: Sequence[str], known: Sequence[str] = ()) -> list[str]:
    """For a cell that has made no model, or a question that has failed. `known` are the model's variables.

    These notations may also be lines of the language, such as `A -> B, B -> C` and `P(X_t)`.
    """
    typed = [without_comment(line) for line in lines]
    has_rows = any(re.match(r"(?i)\s*(?:data|update)\s*:", code) for code in typed)
    if has_rows or len(typed) > _MOST_LINES or max(map(len, typed)) > LOOKED_AT:
        return list(lines)
    codes = typed
    for rule in _AFTER_FAILING:
        codes = rule(codes)
    codes = steps.with_time(events.with_complements(codes, known), known)
    changes = zip(lines, typed, codes, strict=True)
    return [line if new == old else standing_for(line, new) for line, old, new in changes]


def standing_for(line: str, code: str) -> Respelled:
    """The code, with the line that its mistakes point at."""
    text = Respelled(code)
    text.typed = line
    return text
