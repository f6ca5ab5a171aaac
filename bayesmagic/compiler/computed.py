"""Computed variables, such as `Sum = D1 + D2`. Their states follow from those of their inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import lossless
from bayesmagic.common.wording import listing
from bayesmagic.compiler.formulas import formula_in, operand_of, resolve_quantity
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.model.graph import cycle_message
from bayesmagic.model.network import CoreModel, unlinked
from bayesmagic.model.quantities import Compound, Constant, Quantity, ValueOf, numbers_of
from bayesmagic.model.tabulation import dry_run_chain
from bayesmagic.model.variables import Exact, Variable


def computing_formula(model: CoreModel, statement: s.Logical) -> s.Formula | None:
    """The right side of a definition, if it is a number and no event."""
    right = statement.event
    formula = formula_in(model, right, is_event=False) if isinstance(right, s.Formula | s.Bare) else None
    return formula if formula and not formula.signs else None


def variables_with_computed(symbols: SymbolTable) -> list[Variable]:
    """Every variable of the cell, in order."""
    names, defined = symbols.names(), dict(symbols.logical)
    variables = {
        name: Variable(name, YES_NO) if name in defined else symbols.variable(name) for name in names
    }
    model = unlinked(list(variables.values()))
    formulas = {name: formula for name, one in defined.items() if (formula := computing_formula(model, one))}
    variables.update({name: symbols.variable(name) for name in defined if name not in formulas})
    inputs = {
        name: list(dict.fromkeys(names[operand_of(model, word)] for word in s.names_in(formula.sides)))
        for name, formula in formulas.items()
    }
    for name in _in_order(inputs, {name: one.span for name, one in defined.items()}):
        family = unlinked([variables[parent] for parent in inputs[name]])
        values = values_of(computed_quantity(family, defined[name], formulas[name]), formulas[name].span)
        variables[name] = symbols.declared.get(name) or with_states_for(name, values)
        _check_declared_states(variables[name], values, defined[name].span)
    return list(variables.values())


def computed_quantity(model: CoreModel, statement: s.Logical, formula: s.Formula) -> Quantity:
    quantity, name = resolve_quantity(model, formula.sides[0]), name_text(statement.name.text)
    if isinstance(quantity, Constant):
        hint = f"compute it from variables, as in `{name} = A + B`; for a probability write P({name}) = …"
        raise ModelError(f"{name} is set to a number", formula.span, hint)
    (side,) = formula.sides
    if formula.span.typed[0] in "+-−" and len(names := s.names_in([side])) == 1:
        is_signed_name = formula.span.typed[1:].strip() == names[0].span.typed
        if is_signed_name and model.variables[model.index(names[0].text)].exact_numbers is None:
            hint = f"write `not {names[0].span.typed}` for the opposite, or `-1 * {names[0].span.typed}`"
            raise ModelError("this sign could mean true or false, or arithmetic", formula.span, hint)
    # `Y = X` alone would read back as an event.
    return Compound((Constant(1), quantity), ("*",)) if isinstance(quantity, ValueOf) else quantity


def values_of(quantity: Quantity, span: Span) -> tuple[Exact, ...]:
    with at(span):
        chain = dry_run_chain(quantity)
        return chain.output(chain.tabulate(quantity)).values


def with_states_for(name: str, values: Sequence[Exact]) -> Variable:
    return Variable(name, tuple(lossless(Fraction(value)) for value in values))


def _check_declared_states(variable: Variable, values: Sequence[Exact], span: Span) -> None:
    """Refuses declared states that leave out a value of the formula."""
    name = name_text(variable.name)
    numbers = numbers_of(variable) or ()
    if absent := sorted(set(values).difference(numbers)):
        states = listing([state_text(state) for state in variable.states])
        raise ModelError(
            f"{name} can be {lossless(Fraction(absent[0]))}, and its states are {states or 'none'}",
            span,
            "its states follow from the formula, and need no declaration",
        )


def _in_order(inputs: Mapping[str, Sequence[str]], spans: Mapping[str, Span]) -> list[str]:
    """The computed variables, each after those that it is computed from."""
    try:
        return [name for name in TopologicalSorter(inputs).static_order() if name in inputs]
    except CycleError as error:
        cycle = error.args[1]
        hint = "a variable cannot be computed from itself: give the result a new name"
        raise ModelError(cycle_message(cycle[:-1]), spans[cycle[0]], hint) from None
