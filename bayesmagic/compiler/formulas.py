"""Tables that follow from one line: noisy-OR and logical variables."""

from __future__ import annotations

from fractions import Fraction

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.evidence import resolve_event, variable_of
from bayesmagic.compiler.probabilities import check_probability, named_row
from bayesmagic.compiler.symbols import Head
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.syntax import Number, Word, is_open
from bayesmagic.model.cpd.canonical import Cause, LogicalCPD, NoisyMaxCPD
from bayesmagic.model.network import BayesianNetwork

_LEAK = -1


def noisy_or(model: BayesianNetwork, v: int, head: Head, row: s.NoisyOr) -> NoisyMaxCPD:
    """P(no | causes) is the product of 1 − p over the leak and the causes that are present."""
    parents, name = model.parents[v], name_text(model.names[v])
    for _, part in (*head.targets, *head.given):
        if not is_open(part):
            hint = f"write P({name} | {', '.join(name_text(model.names[p]) for p in parents)}) = noisyor …"
            raise ModelError("noisyor gives a whole table, so its head names no states", part.span, hint)
    effects, span = _effects(model, v, row), head.statement.span
    causes = [Cause(model.sizes[p], _yes(model, p, span), effects[p]) for p in parents]
    return NoisyMaxCPD.noisy_or(causes, effects[_LEAK], _yes(model, v, span))


def _effects(model: BayesianNetwork, v: int, row: s.NoisyOr) -> dict[int, Fraction]:
    parents = model.parents[v]
    causes: list[tuple[int, Word, Number]] = []
    for word, number in row.causes:
        check_probability(number)
        found = model.spellings.get(word.text)
        # A cause may itself be called leak; the leak is then the second to be named.
        if word.text.lower() == "leak" and (found not in parents or any(found == c for c, _, _ in causes)):
            causes.append((_LEAK, word, number))
        elif (cause := variable_of(model, word)) in parents:
            causes.append((cause, word, number))
        else:
            hint = f"name it after the bar too: P({name_text(model.names[v])} | …, {name_text(word.text)})"
            raise ModelError(f"{word.text} is not a parent of {model.names[v]}", word.span, hint)
    effects = {cause: number.value for cause, number in named_row(causes).items()}
    absent = [name_text(model.names[p]) for p in parents if p not in effects]
    if absent or not parents:
        hint = "give each cause its effect: P(Fever | Cold, Flu) = noisyor Cold 0.4, Flu 0.8"
        raise ModelError(
            f"noisyor has no number for {listing(absent, last=' or ') or 'any cause'}", row.span, hint
        )
    return {_LEAK: Fraction(0), **effects}


def _yes(model: BayesianNetwork, v: int, span: Span) -> int:
    variable = model.variables[v]
    if variable.yes is None:
        states = (
            f"has the states {listing(variable.states)}" if variable.states else f"is {variable.adjective}"
        )
        hint = "write its table row by row, or define a yes/no variable such as `Severe = Cold = severe`"
        raise ModelError(f"this needs yes/no variables, and {variable.name} {states}", span, hint)
    return variable.yes


def logical(model: BayesianNetwork, v: int, statement: s.Logical) -> LogicalCPD:
    event = resolve_event(model, statement.event)
    return LogicalCPD.of(event, model.parents[v], model.sizes, _yes(model, v, statement.name.span))
