"""Formulas on variables, resolved against a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias, cast

from bayesmagic.common.names import as_number, name_text, quoted
from bayesmagic.common.numbers import try_number
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.compiler.bare_words import states_called
from bayesmagic.errors import ModelError, at
from bayesmagic.language import syntax as s
from bayesmagic.language.formulas import formula_at
from bayesmagic.language.subscripts import hidden
from bayesmagic.model.evidence import And, Event, Is
from bayesmagic.model.network import CoreModel
from bayesmagic.model.quantities import Compound, Constant, Quantity, ValueOf, numbers_of, variables_of
from bayesmagic.model.relations import MIRRORED, SIGNS, Relation, Sign
from bayesmagic.model.tabulation import at_rows, dry_run_chain
from bayesmagic.model.variables import Exact, Variable, simplest

BinMeans: TypeAlias = Callable[[int], tuple[Exact, ...]]  # of a binned variable

_HAS_SIGNS = re.compile(r"[-+−*/×÷·<>=≠≤≥²³]|^[0-9.]+[^\W\d]")


def split_word(word: s.Word, is_name: Callable[[str], bool]) -> s.Formula | None:
    """A word such as `D1-D2` or `2<X<5` as a formula, if its pieces are variables and numbers."""
    if word.quoted or not _HAS_SIGNS.search(hidden(word.text)):
        return None
    formula = formula_at(word.span, lambda text: text != word.text and is_name(text))
    names = s.names_in(formula.sides) if formula else []
    return formula if names and all(is_name(name.text) for name in names) else None


def formula_in(model: CoreModel, leaf: s.Leaf | s.Formula, is_event: bool = True) -> s.Formula | None:
    """The event as a formula, or None if it only names a variable and its states.

    Unless `is_event`, a formula that compares nothing counts too, such as `D1+D2`.
    """
    is_name = model.spellings.__contains__
    if isinstance(leaf, s.Formula):
        return formula_at(leaf.span, is_name, leaf) or leaf
    if isinstance(leaf, s.Bare):
        formula = split_word(leaf.word, is_name)
        is_known = formula and (is_name(leaf.word.text) or states_called(model, leaf.word.text))
        return formula if formula and (formula.signs or not is_event) and not is_known else None
    if leaf.sign == "in":
        return None
    v, value = model.spellings.get(leaf.name.text), leaf.values[0]
    if v is None:
        is_number_first = not leaf.name.quoted and as_number(leaf.name.text) is not None
        splits = split_word(leaf.name, is_name) or (
            is_number_first and (is_name(value.text) or split_word(value, is_name))
        )
    elif not _HAS_SIGNS.search(value.text) and not _HAS_SIGNS.search(leaf.name.text):
        return None
    else:
        _check_name_or_difference(model, leaf.name)
        splits = _value_splits(model, model.variables[v], leaf.sign, value)
    return _as_formula(model, leaf) if splits else None


def leaves_after_splitting(model: CoreModel, term: s.Term) -> Iterator[s.Leaf]:
    """As `syntax.leaves`, with each name in a word such as `D1+D2` as a leaf of its own."""
    if isinstance(term, s.Negation):
        yield from leaves_after_splitting(model, term.part)
    elif isinstance(term, s.Junction | s.AtLeast):
        for part in term.parts:
            yield from leaves_after_splitting(model, part)
    elif isinstance(term, s.Leaf | s.Formula):
        yield from s.leaves([formula_in(model, term, is_event=False) or term])


def _value_splits(model: CoreModel, variable: Variable, sign: str, value: s.Word) -> bool:
    """Whether the right of a comparison is arithmetic, as in `X > Y+1` or `X > 1/2`, and no state."""
    if variable.lookup(value.text) is not None or variable.spellings.get(sign + value.text) is not None:
        return False
    if "/" in value.text and try_number(value.text) and (sign not in ("=", "!=") or not variable.discrete):
        return True
    return value.text not in model.spellings and bool(split_word(value, model.spellings.__contains__))


def _as_formula(model: CoreModel, comparison: s.Comparison) -> s.Formula | None:
    """Parses the comparison again, as a formula. Its value may have been typed as `$n`."""
    value = comparison.values[0]
    number = try_number(value.text)
    first = s.Formula((s.Number(number.value, value.text, value.span),), (), value.span) if number else None
    return formula_at(comparison.span, model.spellings.__contains__, first, again=True)


def _check_name_or_difference(model: CoreModel, name: s.Word) -> None:
    """Stops at `A-B`, if that is a variable with numbers and so are A and B."""

    def is_numeric(text: str) -> bool:
        v = model.spellings.get(text)
        return v is not None and model.variables[v].exact_numbers is not None

    if "-" in name.text and is_numeric(name.text) and split_word(name, is_numeric):
        hint = f"write {quoted(name.text)} in quotes for the variable, or `{name.text.replace('-', ' - ')}`"
        raise ModelError(f"{name.text} could be a variable, or a difference", name.span, hint)


def resolve_quantity(
    model: CoreModel, typed: s.Quantity, leaves: bool = False, bin_means: BinMeans | None = None
) -> Quantity:
    """With `leaves`, it may name variables that have numbers and no states; with `bin_means`, binned ones."""
    if isinstance(typed, s.Number):
        return Constant(simplest(typed.value))
    if isinstance(typed, s.Word):
        return _value_of(model, typed, leaves, bin_means)
    operation = Compound(
        tuple(resolve_quantity(model, one, leaves, bin_means) for one in typed.operands), typed.signs
    )
    if not all(isinstance(operand, Constant) for operand in operation.operands):
        return operation
    with at(typed.span):
        return Constant(at_rows(operation, [].__getitem__).values[0])


def _value_of(model: CoreModel, word: s.Word, leaves: bool, bin_means: BinMeans | None) -> ValueOf:
    v = operand_of(model, word)
    _check_name_or_difference(model, word)
    variable, name = model.variables[v], name_text(model.names[v])
    if not variable.discrete and variable.domain != "text":
        if leaves:
            return ValueOf(v, ())
        raise ModelError(
            f"{name} is a {variable.adjective} variable, and this needs one with states",
            word.span,
            f"it can stand in a moment, E[2 * {name} + 1], or have a range in a question, P({name} > 2)",
        )
    if variable.edges is not None:
        if bin_means is None:
            hint = f"compare it with an edge of its bins; E[{name}] takes each bin's mean"
            raise ModelError(
                f"{name} is cut into bins, so it has no exact number to compute with", word.span, hint
            )
        with at(word.span):
            return ValueOf(v, bin_means(v))
    numbers = numbers_of(variable)
    if numbers is None:
        states = f"its states are {listing(variable.states)}" if variable.discrete else "it is a text"
        hint = f"{states}; a yes/no variable counts as 1 and 0, so name an event first: `Hit = {name} = …`"
        raise ModelError(f"{name} is not a number, so arithmetic cannot use it", word.span, hint)
    with at(word.span):
        variable.require_all_states("this formula")
    return ValueOf(v, numbers)


def operand_of(model: CoreModel, word: s.Word) -> int:
    """The variable that a name in a formula means."""
    if (v := model.spellings.get(word.text)) is not None:
        return v
    hint = did_you_mean(word.text, model.names, name_text)
    if len(word.text) > 1 and all(letter in model.spellings.exact for letter in word.text):
        hint = f"did you mean {' * '.join(word.text)}?"
    elif states := states_called(model, word.text):
        hint = f"it is a state of {name_text(states[0].variable)}, and a formula takes variables and numbers"
    hint = hint or model.variables_hint()
    raise ModelError(f"{name_text(word.text)} is not a variable of this model", word.span, hint)


def relations_of(model: CoreModel, formula: s.Formula, leaves: bool = False) -> list[Relation]:
    """One for each sign, with a lone number on the right."""
    if not formula.signs:
        text = formula.span.typed
        hint = f"compare it, as in `{text} >= 2`; or name it, `Total = {text}`, and ask P(Total)"
        raise ModelError(f"{text} is a number, and an event is needed here", formula.span, hint)
    sides = [resolve_quantity(model, side, leaves) for side in formula.sides]
    relations = []
    for (left, right), sign in zip(pairwise(sides), cast(list[Sign], formula.signs), strict=True):
        if not variables_of(left, right):
            raise ModelError("this compares two numbers, and names no variable", formula.span)
        is_turned = isinstance(left, Constant)
        relations.append(Relation(right, MIRRORED[sign], left) if is_turned else Relation(left, sign, right))
    return relations


def formula_event(model: CoreModel, formula: s.Formula) -> Event:
    events: list[Event] = []
    for relation in relations_of(model, formula):
        left, right = relation.left, relation.right
        if isinstance(left, ValueOf) and isinstance(right, Constant):
            holds = SIGNS[relation.sign]
            states = frozenset(state for state, x in enumerate(left.numbers) if holds(x, right.value))
            if events and isinstance(last := events[-1], Is) and last.variable == left.variable:
                states &= cast(Is, events.pop()).states
            events.append(Is(left.variable, states))
            continue
        with at(formula.span):
            relation.tabulated(dry_run_chain(left, right))  # only to raise any mistake at this line
        events.append(relation)
    return events[0] if len(events) == 1 else And(tuple(events))
