"""The CPDs that follow from one line, and need no full table: noisy-OR, gates and formulas."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.computed import computed_quantity, computing_formula
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.events import resolve_event, state_of, variable_of
from bayesmagic.compiler.probabilities import check_probability
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.canonical import Cause, LogicalCPD, NoisyMaxCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.quantities import moved, numbers_of
from bayesmagic.model.variables import Variable

_LEAK = -1  # in place of a parent


def logical_cpd(context: CPDContext, statement: s.Logical) -> LogicalCPD | ComputedCPD:
    graph = context.graph
    if formula := computing_formula(graph, statement):
        positions = {parent: i for i, parent in enumerate(context.parents)}
        quantity = moved(computed_quantity(graph, statement, formula), positions)
        return ComputedCPD(
            quantity, tuple(graph.sizes[p] for p in positions), numbers_of(context.variable) or ()
        )
    event = resolve_event(context.graph, statement.event)
    return LogicalCPD.of(
        event, context.parents, context.graph.sizes, _yes(context.variable, statement.name.span)
    )


def noisy_or_cpd(context: CPDContext, row: s.NoisyOr) -> NoisyMaxCPD:
    graph, parents, (head,) = context.graph, context.parents, context.family.heads
    for _, part in (*head.targets, *head.given):
        if not s.is_open(part):
            given = ", ".join(name_text(graph.names[parent]) for parent in parents)
            hint = f"write P({name_text(context.variable.name)} | {given}) = noisyor …"
            raise ModelError("noisyor gives a whole table, so its head names no states", part.span, hint)

    strengths: dict[int, dict[int, Fraction]] = {}
    for parent, cause in _named_causes(context, row):
        state = 0 if parent == _LEAK else _acting_state(graph.variables[parent], cause)
        if state in strengths.setdefault(parent, {}):
            message = f"{state_text(cause.name.text)} is named twice here"
            raise ModelError(message, cause.name.span, "give each one number")
        strengths[parent][state] = cause.strength.value
    absent = [name_text(graph.names[parent]) for parent in parents if parent not in strengths]
    if absent or not parents:
        hint = "give each cause its effect: P(Fever | Cold, Flu) = noisyor Cold 0.4, Flu 0.8"
        raise ModelError(
            f"noisyor has no number for {listing(absent, last=' or ') or 'any cause'}", row.span, hint
        )
    span = head.statement.span
    causes = [Cause(graph.sizes[p], strengths[p]) for p in parents]
    leak = strengths[_LEAK][0] if _LEAK in strengths else Fraction(0)
    return NoisyMaxCPD.noisy_or(causes, leak, _yes(context.variable, span))


def _named_causes(context: CPDContext, row: s.NoisyOr) -> Iterator[tuple[int, s.NamedCause]]:
    """Each cause of the row, after the parent that it names."""
    graph, name = context.graph, context.variable.name
    parents, named = set(context.parents), set()
    for cause in row.causes:
        word = cause.name
        check_probability(cause.strength)
        v = graph.spellings.get(word.text)
        # A cause may itself be called leak; the leak is then the second to be named.
        if word.text.lower() == "leak" and not cause.state and (v not in parents or v in named):
            yield _LEAK, cause
        elif (parent := variable_of(graph, word)) in parents:
            named.add(parent)
            yield parent, cause
        else:
            hint = f"name it after the bar too: P({name_text(name)} | …, {name_text(word.text)})"
            raise ModelError(f"{word.text} is not a parent of {name}", word.span, hint)


def _acting_state(parent: Variable, cause: s.NamedCause) -> int:
    if cause.state:
        return state_of(parent, cause.state)
    if parent.yes is None:
        example = f"{name_text(parent.name)} = {state_text(parent.states[-1])} {cause.strength.text}"
        message = f"this needs yes/no variables, and {parent.name} has the states {listing(parent.states)}"
        raise ModelError(message, cause.name.span, f"name the state that acts, as in `{example}`")
    return parent.yes


def _yes(variable: Variable, span: Span) -> int:
    if variable.yes is None:
        kind = (
            f"has the states {listing(variable.states)}" if variable.discrete else f"is {variable.adjective}"
        )
        hint = "write its table row by row, or define a yes/no variable such as `Severe = Cold = severe`"
        raise ModelError(f"this needs yes/no variables, and {variable.name} {kind}", span, hint)
    return variable.yes
