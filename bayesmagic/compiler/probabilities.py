"""Numbers that must make a distribution: their range, the remainder, and the rule for rounded rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction

from bayesmagic.common.names import as_number, state_text
from bayesmagic.common.numbers import FLOAT_NOISE, sums_to_one
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError, Span
from bayesmagic.language.syntax import Number, Word


def shown(value: Fraction) -> str:
    return f"{float(value):.12g}"


def total(numbers: Collection[Number]) -> Fraction:
    """Their sum, over one denominator: adding fractions one by one is several times slower."""
    ratios = [number.value.as_integer_ratio() for number in numbers]
    common = math.lcm(*{below for _, below in ratios})
    return Fraction(sum([above * (common // below) for above, below in ratios]), common)


def check_probability(number: Number) -> None:
    above, below = number.value.as_integer_ratio()
    if 0 <= above <= below:
        return
    percent = 1 < number.value <= 100 and number.text.replace(".", "").isdigit()
    hint = f"for a percentage, write {number.text}%" if percent else "a probability lies between 0 and 1"
    raise ModelError(f"{number.text} is not a probability", number.span, hint)


def named_row(pairs: Iterable[tuple[int, Word, Number]]) -> dict[int, Number]:
    """Each state's number, from (state, its name as typed, number)."""
    row: dict[int, Number] = {}
    for state, word, number in pairs:
        if state in row:
            raise ModelError(
                f"{state_text(word.text)} is named twice here", word.span, "give each one number"
            )
        row[state] = number
    return row


def makes_one(numbers: Collection[Number], amount: Fraction) -> bool:
    """Whether numbers whose sum is `amount` are a whole distribution."""
    return amount == 1 or sums_to_one(amount, [number.unit for number in numbers])


def was_rescaled(amount: Fraction) -> bool:
    """Whether a sum missed 1 by enough to be worth a note."""
    return amount != 1 and abs(amount - 1) >= FLOAT_NOISE


def completed(
    row: Mapping[int, Number], states: Sequence[str], what: Callable[[], str], span: Span
) -> tuple[tuple[Fraction, ...], Fraction]:
    """A probability for every state, and the sum that they had before any rescaling.

    `what` names the row in a message. It is called only then, because finding a row's name is slow.
    """
    numbers = row.values()
    for number in numbers:
        check_probability(number)
    amount, left_out = total(numbers), len(states) - len(row)
    rest = Fraction(0)
    if left_out == 1 and amount < 1:
        rest, amount = 1 - amount, Fraction(1)
    elif not makes_one(numbers, amount) or (left_out and amount < 1 - FLOAT_NOISE):
        if left_out and amount < 1:
            absent = [state_text(state) for i, state in enumerate(states) if i not in row]
            hint = "give their numbers: only one entry of a row may be left out, as the remainder"
            raise ModelError(f"{what()} has no entry for {listing(absent, last=' or ')}", span, hint)
        raise ModelError(f"{what()} sums to {shown(amount)}, not 1", span, _sum_hint(states, amount))
    values = [row[i].value if i in row else rest for i in range(len(states))]
    return tuple(values if amount == 1 else [value / amount for value in values]), amount


def _sum_hint(states: Sequence[str], amount: Fraction) -> str:
    if len(states) == 1:
        (state,) = states
        if not state.isdigit() and as_number(state.removesuffix("%")) is not None:
            return f"{state} is read as a state: put a comma between two numbers, or name the others too"
        example = "1..6" if state.isdigit() else "fair, loaded"
        return f"{state_text(state)} is the only state named: declare them all, as in `Die: {example}`"
    if amount < 1:
        return f"{shown(1 - amount)} is missing: correct a number, or add a state to {listing(states)}"
    return (
        f"that is {shown(amount - 1)} too much: correct a number, or leave one out to make it the remainder"
    )
