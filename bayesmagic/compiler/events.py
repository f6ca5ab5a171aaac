"""Names, states and events as typed, resolved against a model."""

from __future__ import annotations

from collections.abc import Sequence

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import try_number
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler.bare_words import states_called, states_meant_in
from bayesmagic.compiler.comparisons import relation_in
from bayesmagic.compiler.dates import date_findings, no_variable_itself, parts_of
from bayesmagic.compiler.formulas import formula_event, formula_in
from bayesmagic.compiler.repeats import check_one_trial
from bayesmagic.compiler.unknown_words import check_not_ambiguous, likely_event, name_alone
from bayesmagic.errors import ModelError, QuestionError, at
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import blaming_commas
from bayesmagic.model.evidence import (
    And,
    Event,
    Is,
    Not,
    Or,
    indicator,
    state_is,
)
from bayesmagic.model.network import CoreModel
from bayesmagic.model.quantities import Constant, Count
from bayesmagic.model.relations import Relation
from bayesmagic.model.variables import Variable


def variable_of(model: CoreModel, word: s.Word) -> int:
    v = model.spellings.get(word.text)
    if v is not None:
        return v
    with at(word.span):
        if parts_of(model, word.text):
            raise no_variable_itself(model, word.text)
        check_not_ambiguous(model, word)
        states = states_called(model, word.text)
        if states and not nearest(word.text, model.names):
            owner = name_text(states[0].variable)
            message = f"{state_text(word.text)} is a state of {owner}, and a variable is needed here"
            raise ModelError(message, hint=f"did you mean {owner}?")
        return model.index(word.text)


def state_of(variable: Variable, word: s.Word) -> int:
    if word.wildcard:
        raise ModelError("* cannot stand here", word.span, f"name one state of {name_text(variable.name)}")
    state = variable.lookup(word.text)
    if state is not None:
        return state
    numbers = variable.exact_numbers or ()
    if "%" not in word.text and (number := try_number(word.text)) and numbers.count(number.value) == 1:
        return numbers.index(number.value)  # 7/2 for 3.5, or 0.25 for 1/4
    with at(word.span):
        return variable.find(word.text)  # which raises the mistake


def resolve_event(model: CoreModel, condition: s.Condition) -> Event:
    inner = condition
    while isinstance(inner, s.Negation):
        inner = inner.part
    parts = inner.parts if isinstance(inner, s.Junction) else ()
    if len({part.span.typed for part in parts}) == 1 and not _is_formula(inner):  # as `Heads or Heads` is
        check_one_trial(model, [_event(model, part) for part in parts], [part.span for part in parts])
    return _event(model, condition)


def _event(model: CoreModel, condition: s.Condition) -> Event:
    if isinstance(condition, s.AtLeast):
        return _at_least(model, condition)
    if isinstance(condition, s.Formula):
        if _is_state(model, condition.span.typed):  # such as `a+b=c`
            return _bare(model, s.Word(condition.span.typed, condition.span))
        return formula_event(model, formula_in(model, condition) or condition)
    if isinstance(condition, s.Leaf) and (formula := formula_in(model, condition)):
        return formula_event(model, formula)
    if isinstance(condition, s.Bare):
        return _bare(model, condition.word)
    if isinstance(condition, s.Comparison):
        return _whole_date(model, condition) or _comparison(model, condition)
    if isinstance(condition, s.Negation):
        return _negation(model, condition)
    if isinstance(condition, s.Times):
        hint = "put them between commas, in P(…) or after its bar: P(Fake | 3 times Heads, 1 time not Heads)"
        raise QuestionError("repeated trials cannot stand here", condition.span, hint)
    parts = tuple([_event(model, part) for part in condition.parts])
    return And(parts) if condition.sign == "and" else Or(parts)


def _at_least(model: CoreModel, gate: s.AtLeast) -> Relation:
    events = [_event(model, part) for part in gate.parts]
    check_one_trial(model, events, [part.span for part in gate.parts], may_conflict=True)
    counted = []
    for event, part in zip(events, gate.parts, strict=True):
        if not isinstance(event, Is):
            hint = f"give it a name first, `Part = {part.span.typed}`, and count that"
            raise ModelError("`at least` counts events that are each about one variable", part.span, hint)
        counted.append(indicator(event, model.sizes[event.variable]))
    return Relation(Count(tuple(counted)), ">=", Constant(gate.least))


def resolve_targets(model: CoreModel, targets: Sequence[s.Condition]) -> Event:
    """What stands before a bar. `A and not A` is logic, with probability 0; `A, not A` may be two trials."""
    terms = [term for term in listed_terms(targets) if isinstance(term, s.Condition)]
    events = tuple(resolve_event(model, term) for term in terms)
    check_one_trial(model, events, [term.span for term in terms], may_conflict=len(targets) == 1)
    return events[0] if len(events) == 1 else And(events)


def listed_terms(terms: Sequence[s.Term]) -> list[s.Term]:
    """The items of a list with commas or `and`. Within a formula, a variable may come up many times."""
    return [part for term in terms for part in ([term] if _is_formula(term) else s.conjuncts([term]))]


def _is_formula(term: s.Term) -> bool:
    """Whether comparisons are joined within brackets."""
    is_bracketed = isinstance(term, s.Junction) and term.span.typed.startswith("(")
    return is_bracketed and not all(isinstance(leaf, s.Bare) for leaf in s.leaves([term]))


def resolve_in_table(model: CoreModel, part: s.Condition) -> Is:
    """A part of a table's head, which is about one variable: there `X = Y` always names a state."""
    if isinstance(part, s.Comparison):
        return _with_states(model, variable_of(model, part.name), part)
    if isinstance(part, s.Negation) and not isinstance(part.part, s.Bare):
        return _other_states(model, resolve_in_table(model, part.part))
    event = resolve_event(model, part)
    if not isinstance(event, Is):
        raise ModelError("a part of a table's head is about one variable", part.span, "name its states")
    return event


def _whole_date(model: CoreModel, comparison: s.Comparison) -> Event | None:
    if comparison.sign != "=" or not parts_of(model, comparison.name.text):
        return None
    with at(comparison.values[0].span):
        findings = date_findings(model, comparison.name.text, comparison.values[0].text)
    return findings[0] if len(findings) == 1 else And(tuple(findings))


def _other_states(model: CoreModel, event: Is) -> Is:
    return Is(event.variable, frozenset(range(model.sizes[event.variable])) - event.states)


def _negation(model: CoreModel, negation: s.Negation) -> Event:
    """The other states, unless the whole text is itself a name, as `~a` or `no rain` may be."""
    text = negation.span.typed
    if text in model.spellings.exact:
        hint = f'write "{text}" in quotes for the variable, or use `not`'
        raise ModelError(f"{text} could be a variable, or a complement", negation.span, hint)
    if _is_state(model, text) or (text[:3].lower() == "no " and states_called(model, text)):
        return _bare(model, s.Word(text, negation.span))
    if text.endswith("^c") and ("c" in model.spellings.exact or _is_state(model, "c")):
        hint = "write `not A` for the complement, or `A and c`"
        raise ModelError("^c could be a complement, or `and c`", negation.span, hint)
    part = _event(model, negation.part)
    if isinstance(part, Is):
        return _other_states(model, part)
    return part.part if isinstance(part, Not) else Not(part)


def _is_state(model: CoreModel, text: str) -> bool:
    """Whether some state has exactly this spelling."""
    return any(one.state == text for one in states_called(model, text))


def _bare(model: CoreModel, word: s.Word) -> Is:
    v, states = model.spellings.get(word.text), states_meant_in(model, word.text)
    if v is not None and not states:
        variable = model.variables[v]
        if variable.yes is not None:
            return state_is(v, variable.yes)
        # Its name alone is no event, which leaves a state. Its exact name can only be a state of its own.
        states = states_called(model, word.text)
        if len(states) != 1 or (word.text == variable.name and states[0].variable != variable.name):
            raise name_alone(variable, word.span)
    if len(states) == 1:
        owner = model.spellings.exact[states[0].variable]
        return state_is(owner, model.variables[owner].spellings.exact[states[0].state])
    if states:
        options = [f"{name_text(one.variable)} = {state_text(one.state)}" for one in states]
        hint = f"write {listing(options, most=6, last=' or ')}"
        raise ModelError(f"{state_text(word.text)} could be more than one state", word.span, hint)
    check_not_ambiguous(model, word)
    raise ModelError(
        f"{state_text(word.text)} is not a variable of this model", word.span, likely_event(model, word)
    )


def _comparison(model: CoreModel, comparison: s.Comparison) -> Event:
    v = variable_of(model, comparison.name)
    relation = relation_in(model, v, comparison) if model.variables[v].discrete else None
    with blaming_commas(comparison.values[0]):
        return relation or _with_states(model, v, comparison)


def _with_states(model: CoreModel, v: int, comparison: s.Comparison) -> Is:
    variable, name = model.variables[v], name_text(model.names[v])
    if not variable.discrete:
        how = (
            "with = and on its own" if variable.domain == "text" else "with its value or its range on its own"
        )
        raise QuestionError(
            f"{name} is a {variable.adjective} variable, so it cannot be part of an event",
            comparison.span,
            f"give it as evidence, {how} between commas: P(… | {name} = …)",
        )
    if comparison.sign in ("=", "!=", "in"):
        if variable.states == ("yes", "no") and comparison.values[0].text.isdigit():
            with at(comparison.span):  # after `P(Die) = uniform` alone, 1 is no word for yes
                variable.require_all_states(comparison.span.typed)
        event = Is(v, frozenset(state_of(variable, word) for word in comparison.values))
        return _other_states(model, event) if comparison.sign == "!=" else event
    with at(comparison.span):
        return Is(v, variable.compare(comparison.sign, comparison.values[0].text))
