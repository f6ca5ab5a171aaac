"""Names, states, events and evidence as typed, resolved against a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from bayesmagic.common.names import name_text, spell, state_text
from bayesmagic.common.numbers import try_number
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler.bare_words import states_called, states_meant_in
from bayesmagic.compiler.comparisons import relation_in
from bayesmagic.compiler.dates import date_findings, no_variable_itself, parts_of
from bayesmagic.compiler.formulas import formula_event, formula_in
from bayesmagic.compiler.probabilities import completed, named_row
from bayesmagic.compiler.regions import leaf_number, leaves_named, ranged_leaf, region_of
from bayesmagic.compiler.repeats import check_one_trial
from bayesmagic.compiler.trials import check_trials, pooled, trials_of
from bayesmagic.compiler.unknown_words import check_not_ambiguous, likely_event, name_alone
from bayesmagic.errors import ModelError, QuestionError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import blaming_commas
from bayesmagic.language.literals import described
from bayesmagic.language.parser import parse_evidence
from bayesmagic.model.evidence import (
    And,
    Event,
    Evidence,
    Is,
    Not,
    Or,
    StateWeights,
    Trials,
    indicator,
    state_is,
)
from bayesmagic.model.network import CoreModel
from bayesmagic.model.quantities import Constant, Count
from bayesmagic.model.regions import EVERYWHERE, Region
from bayesmagic.model.relations import Relation
from bayesmagic.model.variables import Variable

_Value = TypeVar("_Value")
_EACH_READING = "repeat a variable with states, or give each reading a variable of its own"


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
        return variable.find(word.text)  # for its mistake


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
    terms = [term for term in _listed(targets) if isinstance(term, s.Condition)]
    events = tuple(resolve_event(model, term) for term in terms)
    check_one_trial(model, events, [term.span for term in terms], may_conflict=len(targets) == 1)
    return events[0] if len(events) == 1 else And(events)


def _listed(terms: Sequence[s.Term]) -> list[s.Term]:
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


def resolve_evidence(model: CoreModel, terms: Sequence[s.Term]) -> Evidence:
    events: list[Event] = []
    listed = {id(term) for term in _listed(terms)}
    trials: list[Event] = []
    spans: list[Span] = []  # of the trials
    leaf_values: dict[int, float | str] = {}
    do: dict[int, int] = {}
    likelihoods: list[StateWeights] = []
    belief: StateWeights | None = None
    repeated: list[Trials] = []
    regions: dict[int, Region] = {}
    for term in s.conjuncts(terms):
        if isinstance(term, s.Do):
            for part in s.conjuncts(term.parts):
                v, state = _intervention(model, part)
                _set_once(model, do, v, state, part.span)
        elif isinstance(term, s.Times):
            _check_has_states(model, term.part, "`times` cannot repeat it", _EACH_READING)
            repeated.append(trials_of(model, term, resolve_event(model, term.part)))
        elif isinstance(term, s.Soft) and term.kind == "likelihood":
            likelihoods.append(_weights(model, term))
        elif isinstance(term, s.Soft):
            if belief:
                hint = "a second belief would undo the first; give the other as likelihood(…)"
                raise QuestionError("evidence can hold only one belief(…)", term.span, hint)
            belief = _weights(model, term)
        elif isinstance(term, s.Comparison) and term.sign == "=" and _is_leaf(model, term.name):
            v = variable_of(model, term.name)
            with at(term.values[0].span), blaming_commas(term.values[0]):
                value = _leaf_value(model.variables[v], term.values[0].text)
            _set_reading(model, leaf_values, v, value, term.span)
        elif isinstance(term, s.Bare) and (text := _only_text(model, term.word)) is not None:
            _set_reading(model, leaf_values, text, term.word.text, term.span)
        elif (ranged := ranged_leaf(model, term)) is not None:
            regions[ranged] = regions.get(ranged, EVERYWHERE) & region_of(model, ranged, term)
        else:
            events.append(resolve_event(model, term))
            if id(term) in listed:
                trials.append(events[-1])
                spans.append(term.span)
    check_one_trial(model, trials, spans)
    evidence = Evidence(
        leaf_values=leaf_values,
        do=do,
        likelihoods=tuple(likelihoods),
        jeffrey=belief,
        trials=pooled(repeated),
    ).joined(Evidence(leaf_values=regions, events=tuple(events)))
    check_trials(model, evidence)
    return evidence


def evidence_from(model: CoreModel, given: object) -> Evidence:
    """From Python: nothing, text as in a question, or a mapping, in which None and NaN mean unknown."""
    if given is None:
        return Evidence()
    if isinstance(given, Evidence):
        return given
    if isinstance(given, str):
        return resolve_evidence(model, parse_evidence(given))
    if not hasattr(given, "items"):
        hint = 'pass a dict such as {"Smoker": "yes"}, or text such as "Smoker, not XRay"'
        raise QuestionError(f"evidence cannot be {described(given)}", hint=hint)
    observed: dict[int, int] = {}
    rest: list[tuple[object, object]] = []
    positions, variables = model.spellings.exact, model.variables
    for name, value in given.items():
        v = positions.get(name)
        is_exact = v is not None and type(value) is str and value in variables[v].spellings.exact
        if v is not None and is_exact and v not in observed:  # a pandas Series may repeat a name
            observed[v] = variables[v].spellings.exact[value]
        else:
            rest.append((name, value))
    return _with_loose(model, observed, rest) if rest else Evidence(observed)


def _with_loose(
    model: CoreModel, observed: dict[int, int], given: Sequence[tuple[object, object]]
) -> Evidence:
    """Whatever in a mapping is not an exactly spelled state of an exactly spelled variable."""
    events: list[Event] = []
    leaf_values: dict[int, float | str] = {}
    do: dict[int, int] = {}
    texts: list[str] = []
    for key, value in given:
        name = spell(key)
        if model.spellings.get(name) is None:
            # The what-if view reports interventions and compound events under keys of these two forms.
            if name.startswith("do(") and name.endswith(")") and model.spellings.get(name[3:-1]) is not None:
                v = model.index(name[3:-1])
                do[v] = model.variables[v].find(value)
                continue
            if parts_of(model, name):
                events += [] if _is_unknown(value) else date_findings(model, name, spell(value))
                continue
            if value is True:
                texts.append(name)
                continue
        v = model.index(name)
        variable = model.variables[v]
        if _is_unknown(value):
            continue
        if not variable.discrete:
            _set_reading(model, leaf_values, v, _leaf_value(variable, spell(value)), None)
        elif isinstance(value, list | tuple | set | frozenset):
            options = [state_is(v, variable.find(one)) for one in value]
            check_one_trial(model, options, may_conflict=True)  # a list is any of its states, and no series
            events.append(Is(v, frozenset(state for option in options for state in option.states)))
        else:
            events.append(state_is(v, variable.find(value)))
    from_text = evidence_from(model, "\n".join(texts) or None)
    events += [state_is(v, state) for v, state in from_text.observed.items()]
    check_one_trial(model, [*(state_is(v, state) for v, state in observed.items()), *events])
    merged = replace(
        from_text,
        observed=observed,
        do={**from_text.do, **do},
    )
    merged = merged.joined(Evidence(leaf_values=leaf_values, events=tuple(events)))
    check_trials(model, merged)
    return merged


def _is_leaf(model: CoreModel, name: s.Word) -> bool:
    v = model.spellings.get(name.text)
    return v is not None and not model.variables[v].discrete


def _is_unknown(value: object) -> bool:
    return not isinstance(value, str) and (value is None or str(value) in ("nan", "<NA>", "NaT"))


def _whole_date(model: CoreModel, comparison: s.Comparison) -> Event | None:
    if comparison.sign != "=" or not parts_of(model, comparison.name.text):
        return None
    with at(comparison.values[0].span):
        findings = date_findings(model, comparison.name.text, comparison.values[0].text)
    return findings[0] if len(findings) == 1 else And(tuple(findings))


def _only_text(model: CoreModel, word: s.Word) -> int | None:
    """The variable that a quotation on its own is the text of: `classify "win a prize"`."""
    if not word.quoted or model.spellings.get(word.text) is not None or states_called(model, word.text):
        return None
    texts = [v for v, variable in enumerate(model.variables) if variable.domain == "text"]
    return texts[0] if len(texts) == 1 else None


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


def _leaf_value(variable: Variable, text: str) -> float | str:
    """The text or the number that a variable without states is given."""
    if variable.domain == "text":
        return text
    number = leaf_number(variable, text)
    if variable.domain == "rate" and not 0 < number < 1:
        hint = "a Beta has its density between 0 and 1, ends excluded"
        raise ModelError(f"{variable.name} is a rate, and cannot be {text[:40]}", hint=hint)
    if variable.whole and (number < 0 or not number.is_integer()):
        hint = "a count is a whole number, 0 or more"
        raise ModelError(f"{variable.name} is a Poisson variable, and cannot be {text[:40]}", hint=hint)
    return number


def _set_once(model: CoreModel, values: dict[int, _Value], v: int, value: _Value, span: Span | None) -> None:
    if values.setdefault(v, value) != value:
        raise QuestionError(f"{model.names[v]} is given two different values", span, "remove one of them")


def _set_reading(
    model: CoreModel, readings: dict[int, float | str], v: int, value: float | str, span: Span | None
) -> None:
    if readings.get(v) == value:
        message = f"{model.names[v]} is named twice here, and the model holds one reading of it"
        raise QuestionError(message, span, "remove one of them, or give each reading a variable of its own")
    _set_once(model, readings, v, value, span)


def _check_has_states(model: CoreModel, condition: s.Condition, otherwise: str, hint: str) -> None:
    for v in leaves_named(model, [condition]):
        message = f"{name_text(model.names[v])} is a {model.variables[v].adjective} variable, so {otherwise}"
        raise QuestionError(message, condition.span, hint)


def _intervention(model: CoreModel, term: s.Term) -> tuple[int, int]:
    assert isinstance(term, s.Condition), "the grammar lets only events into do(…)"
    _check_has_states(
        model, term, "do(…) cannot set it", "set a variable with states, or give this one as evidence"
    )
    event = resolve_event(model, term)
    if not isinstance(event, Is) or len(event.states) != 1:
        hint = "write do(X = a), or do(X) or do(not X) for a yes/no variable"
        raise QuestionError("do(…) sets a variable to exactly one state", term.span, hint)
    return event.variable, min(event.states)


def _weights(model: CoreModel, term: s.Soft) -> StateWeights:
    v = variable_of(model, term.name)
    variable = model.variables[v]
    row = named_row([(state_of(variable, word), word, number) for word, number in term.weights])
    if term.kind == "belief":
        shares, _ = completed(row, variable.states, lambda: f"the belief in {variable.name}", term.span)
        return StateWeights(v, shares)
    absent = [state for i, state in enumerate(variable.states) if i not in row]
    if absent:
        hint = "a likelihood has no remainder: give a number for every state"
        raise ModelError(f"this gives no likelihood for {listing(absent, last=' or ')}", term.span, hint)
    for number in row.values():
        if number.value < 0:
            raise ModelError(f"a likelihood cannot be {number.text}", number.span, "write 0 or more")
    values = tuple(Fraction(row[i].value) for i in range(len(row)))
    if not any(values):
        raise QuestionError(
            "every likelihood is 0, which is impossible", term.span, "make one of them positive"
        )
    return StateWeights(v, values)
