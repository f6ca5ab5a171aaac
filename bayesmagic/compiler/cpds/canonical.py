"""The CPDs that follow from one line, and need no full table: noisy-OR and logical variables."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.evidence import resolve_event, variable_of
from bayesmagic.compiler.probabilities import check_probability, named_row
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.canonical import Cause, LogicalCPD, NoisyMaxCPD
from bayesmagic.model.variables import Variable

_LEAK = -1  # in place of a parent


def logical_cpd(context: CPDContext, statement: s.Logical) -> LogicalCPD:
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

    strengths = named_row(list(_named_causes(context, row)))
    absent = [name_text(graph.names[parent]) for parent in parents if parent not in strengths]
    if absent or not parents:
        hint = "give each cause its effect: P(Fever | Cold, Flu) = noisyor Cold 0.4, Flu 0.8"
        raise ModelError(
            f"noisyor has no number for {listing(absent, last=' or ') or 'any cause'}", row.span, hint
        )
    span = head.statement.span
    causes = [Cause(graph.sizes[p], _yes(graph.variables[p], span), strengths[p].value) for p in parents]
    leak = strengths[_LEAK].value if _LEAK in strengths else Fraction(0)
    return NoisyMaxCPD.noisy_or(causes, leak, _yes(context.variable, span))


def _named_causes(context: CPDContext, row: s.NoisyOr) -> Iterator[tuple[int, s.Word, s.Number]]:
    """Each pair of the row, after the parent that it names."""
    graph, name = context.graph, context.variable.name
    parents, named = set(context.parents), set()
    for word, number in row.causes:
        check_probability(number)
        v = graph.spellings.get(word.text)
        # A cause may itself be called leak; the leak is then the second to be named.
        if word.text.lower() == "leak" and (v not in parents or v in named):
            yield _LEAK, word, number
        elif (cause := variable_of(graph, word)) in parents:
            named.add(cause)
            yield cause, word, number
        else:
            hint = f"name it after the bar too: P({name_text(name)} | …, {name_text(word.text)})"
            raise ModelError(f"{word.text} is not a parent of {name}", word.span, hint)


def _yes(variable: Variable, span: Span) -> int:
    if variable.yes is None:
        kind = (
            f"has the states {listing(variable.states)}" if variable.discrete else f"is {variable.adjective}"
        )
        hint = "write its table row by row, or define a yes/no variable such as `Severe = Cold = severe`"
        raise ModelError(f"this needs yes/no variables, and {variable.name} {kind}", span, hint)
    return variable.yes
