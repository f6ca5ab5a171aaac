"""Evidence that is passed from Python: a mapping such as {"Smoker": "yes"}, or text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.common.names import spell
from bayesmagic.compiler.dates import date_findings, parts_of
from bayesmagic.compiler.evidence import leaf_value, resolve_evidence, set_reading
from bayesmagic.compiler.repeats import check_one_trial
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import QuestionError
from bayesmagic.language.literals import described
from bayesmagic.language.parser import parse_evidence
from bayesmagic.model.evidence import (
    Event,
    Evidence,
    Is,
    state_is,
)
from bayesmagic.model.network import CoreModel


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
    return _with_other_items(model, observed, rest) if rest else Evidence(observed)


def _with_other_items(
    model: CoreModel, observed: dict[int, int], given: Sequence[tuple[object, object]]
) -> Evidence:
    """Whatever in a mapping is not an exactly spelled state of an exactly spelled variable."""
    events: list[Event] = []
    leaf_values: dict[int, float | str] = {}
    do: dict[int, int] = {}
    texts: list[str] = []
    for key, value in given:
        name = spell(key)
        if name not in model.spellings:
            # The what-if view reports interventions and compound events under keys of these two forms.
            if name.startswith("do(") and name.endswith(")") and name[3:-1] in model.spellings:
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
            set_reading(model, leaf_values, v, leaf_value(variable, spell(value)), None)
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


def _is_unknown(value: object) -> bool:
    return not isinstance(value, str) and (value is None or str(value) in ("nan", "<NA>", "NaT"))
