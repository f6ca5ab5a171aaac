"""What stands after a question's bar, resolved against a model: findings, `do`, trials and soft evidence."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.bare_words import states_called
from bayesmagic.compiler.events import (
    listed_terms,
    resolve_event,
    state_of,
    variable_of,
)
from bayesmagic.compiler.probabilities import completed, named_row
from bayesmagic.compiler.regions import leaf_number, leaves_named, ranged_leaf, region_of
from bayesmagic.compiler.repeats import check_one_trial
from bayesmagic.compiler.trials import check_trials, pooled, trials_of
from bayesmagic.errors import ModelError, QuestionError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import blaming_commas
from bayesmagic.model.evidence import (
    Event,
    Evidence,
    Is,
    StateWeights,
    Trials,
)
from bayesmagic.model.network import CoreModel
from bayesmagic.model.regions import EVERYWHERE, Region
from bayesmagic.model.variables import Variable

_Value = TypeVar("_Value")
_EACH_READING = "repeat a variable with states, or give each reading a variable of its own"


def resolve_evidence(model: CoreModel, terms: Sequence[s.Term]) -> Evidence:
    events: list[Event] = []
    listed = {id(term) for term in listed_terms(terms)}
    in_list: list[Event] = []  # those of `events` that stand between commas, and so may be meant as trials
    spans: list[Span] = []  # of those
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
                value = leaf_value(model.variables[v], term.values[0].text)
            set_reading(model, leaf_values, v, value, term.span)
        elif isinstance(term, s.Bare) and (text := _only_text(model, term.word)) is not None:
            set_reading(model, leaf_values, text, term.word.text, term.span)
        elif (ranged := ranged_leaf(model, term)) is not None:
            regions[ranged] = regions.get(ranged, EVERYWHERE) & region_of(model, ranged, term)
        else:
            events.append(resolve_event(model, term))
            if id(term) in listed:
                in_list.append(events[-1])
                spans.append(term.span)
    check_one_trial(model, in_list, spans)
    evidence = Evidence(
        leaf_values=leaf_values,
        do=do,
        likelihoods=tuple(likelihoods),
        jeffrey=belief,
        trials=pooled(repeated),
    ).joined(Evidence(leaf_values=regions, events=tuple(events)))
    check_trials(model, evidence)
    return evidence


def _is_leaf(model: CoreModel, name: s.Word) -> bool:
    v = model.spellings.get(name.text)
    return v is not None and not model.variables[v].discrete


def _only_text(model: CoreModel, word: s.Word) -> int | None:
    """The variable that a quotation on its own is the text of: `classify "win a prize"`."""
    if not word.quoted or word.text in model.spellings or states_called(model, word.text):
        return None
    texts = [v for v, variable in enumerate(model.variables) if variable.domain == "text"]
    return texts[0] if len(texts) == 1 else None


def leaf_value(variable: Variable, text: str) -> float | str:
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


def set_reading(
    model: CoreModel, readings: dict[int, float | str], v: int, value: float | str, span: Span | None
) -> None:
    if readings.get(v) == value:
        message = f"{model.names[v]} is named twice here, and the model holds one reading of it"
        raise QuestionError(message, span, "remove one of them, or give each reading a variable of its own")
    _set_once(model, readings, v, value, span)


def _check_has_states(model: CoreModel, condition: s.Condition, otherwise: str, hint: str) -> None:
    if leaves := leaves_named(model, [condition]):
        v = leaves[0]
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
