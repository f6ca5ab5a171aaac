"""Names, states, events and evidence as typed, resolved against a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from bayesmagic.common.names import as_number, casefold, name_text, spell, state_text, truth
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler.probabilities import completed, named_row
from bayesmagic.errors import ModelError, QuestionError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import described, typed
from bayesmagic.language.parser import parse_evidence
from bayesmagic.language.syntax import conjuncts
from bayesmagic.model.evidence import And, Event, Evidence, Is, Not, Or, StateWeights, state_is
from bayesmagic.model.network import CoreModel
from bayesmagic.model.variables import Variable


def variable_of(model: CoreModel, word: s.Word) -> int:
    found = model.spellings.get(word.text)
    if found is not None:
        return found
    with at(word.span):
        _check_not_ambiguous(model, word)
        owners = states_called(model, word.text)
        if owners and not nearest(word.text, model.names):
            owner = name_text(model.names[owners[0][0]])
            message = f"{state_text(word.text)} is a state of {owner}, and a variable is needed here"
            raise ModelError(message, hint=f"did you mean {owner}?")
        return model.index(word.text)


def state_of(variable: Variable, word: s.Word) -> int:
    found = None if word.wildcard else variable.lookup(word.text)
    if found is not None:
        return found
    if word.wildcard:
        raise ModelError("* cannot stand here", word.span, f"name one state of {name_text(variable.name)}")
    with at(word.span):
        return variable.find(word.text)


def states_called(model: CoreModel, text: str) -> list[tuple[int, int]]:
    """Each (variable, state) with this spelling: exactly, else in any letter case."""
    found = model.states_by_spelling.get(casefold(text), [])
    return [(v, i) for v, i in found if model.variables[v].states[i] == text] or found


def _spelled_so(model: CoreModel, text: str) -> list[int]:
    """The variables that have a state of exactly this spelling."""
    return [v for v, i in states_called(model, text) if model.variables[v].states[i] == text]


def is_anothers_state(model: CoreModel, text: str) -> bool:
    """Whether a word that names a variable only in another letter case is exactly a state of another."""
    v = model.spellings.get(text)
    if v is None or model.names[v] == text or truth(text) is not None:
        return False
    owners = _spelled_so(model, text)
    return bool(owners) and v not in owners


def resolve_event(model: CoreModel, condition: s.Condition) -> Event:
    if isinstance(condition, s.Bare):
        return _bare(model, condition.word)
    if isinstance(condition, s.Comparison):
        return _comparison(model, condition)
    if isinstance(condition, s.Negation):
        text = typed(condition.span)
        if text in model.spellings.exact:
            hint = f'write "{text}" in quotes for the variable, or use `not`'
            raise ModelError(f"{text} could be a variable, or a complement", condition.span, hint)
        if _spelled_so(model, text) or (text[:3].lower() == "no " and states_called(model, text)):
            return _bare(model, s.Word(text, condition.span))
        if text.endswith("^c") and ("c" in model.spellings.exact or _spelled_so(model, "c")):
            hint = "write `not A` for the complement, or `A and c`"
            raise ModelError("^c could be a complement, or `and c`", condition.span, hint)
        part = resolve_event(model, condition.part)
        if isinstance(part, Is):
            return _other_states(model, part)
        return part.part if isinstance(part, Not) else Not(part)
    parts = tuple([resolve_event(model, part) for part in condition.parts])
    return And(parts) if condition.sign == "and" else Or(parts)


def resolve_evidence(model: CoreModel, terms: Sequence[s.Term]) -> Evidence:
    events: list[Event] = []
    readings: dict[int, float | str] = {}
    do: dict[int, int] = {}
    likelihoods: list[StateWeights] = []
    belief = None
    for term in conjuncts(terms):
        if isinstance(term, s.Do):
            for part in conjuncts(term.parts):
                v, state = _intervention(model, part)
                _set_once(model, do, v, state, part.span)
        elif isinstance(term, s.Soft) and term.kind == "likelihood":
            likelihoods.append(_weights(model, term))
        elif isinstance(term, s.Soft):
            if belief:
                hint = "a second belief would undo the first; give the other as likelihood(…)"
                raise QuestionError("evidence can hold only one belief(…)", term.span, hint)
            belief = _weights(model, term)
        elif isinstance(term, s.Comparison) and term.sign == "=" and not _subject(model, term).discrete:
            v = variable_of(model, term.name)
            with at(term.values[0].span):
                _set_once(model, readings, v, _reading(model.variables[v], term.values[0].text), term.span)
        elif isinstance(term, s.Bare) and (text := _only_text(model, term.word)) is not None:
            _set_once(model, readings, text, term.word.text, term.span)
        else:
            events.append(resolve_event(model, term))
    evidence = Evidence(leaf_values=readings, do=do, likelihoods=tuple(likelihoods), jeffrey=belief)
    return evidence.also(And(tuple(events)))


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
    rest: dict[Any, Any] = {}
    positions, variables = model.spellings.exact, model.variables
    for name, value in given.items():
        v = positions.get(name)
        if v is not None and type(value) is str and value in (states := variables[v].spellings.exact):
            observed[v] = states[value]
        else:
            rest[name] = value
    return _with_loose(model, observed, rest) if rest else Evidence(observed)


def _with_loose(model: CoreModel, observed: dict[int, int], given: Mapping[Any, Any]) -> Evidence:
    """Whatever in a mapping is not an exactly spelled state of an exactly spelled variable."""
    events: list[Event] = []
    readings: dict[int, float | str] = {}
    do: dict[int, int] = {}
    texts: list[str] = []
    for key, value in given.items():
        name = spell(key)
        if model.spellings.get(name) is None:
            # The what-if view reports interventions and compound events under keys of these two forms.
            if name.startswith("do(") and name.endswith(")") and model.spellings.get(name[3:-1]) is not None:
                v = model.index(name[3:-1])
                do[v] = model.variables[v].find(value)
                continue
            if value is True:
                texts.append(name)
                continue
        v = model.index(name)
        variable = model.variables[v]
        if not isinstance(value, str) and (value is None or str(value) in ("nan", "<NA>", "NaT")):
            continue
        if not variable.discrete:
            readings[v] = _reading(variable, spell(value))
        elif isinstance(value, list | tuple | set | frozenset):
            events.append(Is(v, frozenset(map(variable.find, value))))
        else:
            events.append(state_is(v, variable.find(value)))
    typed = evidence_from(model, "\n".join(texts) or None)
    events += [state_is(v, state) for v, state in typed.observed.items()]
    merged = replace(
        typed, observed=observed, leaf_values={**typed.leaf_values, **readings}, do={**typed.do, **do}
    )
    return merged.also(And(tuple(events)))


def _subject(model: CoreModel, comparison: s.Comparison) -> Variable:
    return model.variables[variable_of(model, comparison.name)]


def _only_text(model: CoreModel, word: s.Word) -> int | None:
    """The variable that a quotation on its own is the text of: `classify "win a prize"`."""
    if not word.quoted or model.spellings.get(word.text) is not None or states_called(model, word.text):
        return None
    texts = [v for v, variable in enumerate(model.variables) if variable.domain == "text"]
    return texts[0] if len(texts) == 1 else None


def _other_states(model: CoreModel, event: Is) -> Is:
    return Is(event.variable, frozenset(range(model.sizes[event.variable])) - event.states)


def _bare(model: CoreModel, word: s.Word) -> Is:
    v = None if is_anothers_state(model, word.text) else model.spellings.get(word.text)
    if v is not None and (yes := model.variables[v].yes) is not None:
        return state_is(v, yes)
    owners = states_called(model, word.text)
    if len(owners) == 1 and (v is None or owners[0][0] == v or model.names[v] != word.text):
        return state_is(*owners[0])
    if v is not None:
        variable, name = model.variables[v], name_text(model.names[v])
        example = (
            state_text(variable.states[0]) if variable.states else '"…"' if variable.domain == "text" else "0"
        )
        states = f" (its states are {listing(variable.states)})" if variable.states else ""
        hint = f"give it a value, as in {name} = {example}{states}"
        raise ModelError(f"{name} is not a yes/no variable, so its name alone is no event", word.span, hint)
    if owners:
        options = [
            f"{name_text(model.names[v])} = {state_text(model.variables[v].states[i])}" for v, i in owners
        ]
        hint = f"write {listing(options, most=6, last=' or ')}"
        raise ModelError(f"{state_text(word.text)} could be more than one state", word.span, hint)
    _check_not_ambiguous(model, word)
    raise ModelError(
        f"{state_text(word.text)} is not a variable of this model", word.span, _guess(model, word)
    )


def _guess(model: CoreModel, word: s.Word) -> str:
    """The fix for a bare word that is neither a variable nor a state."""
    if (signed := model.spellings.get(word.text[1:])) is not None and word.text[0] in "+-−":
        return f"write {'not ' * (word.text[0] != '+')}{name_text(model.names[signed])}"
    if word.text in ("c", "C") and word.span.text[: word.span.column - 1].endswith("^"):
        return "^ means `and`; for a complement write `not A`"
    if len(word.text) > 1 and all(letter in model.spellings.exact for letter in word.text):
        return f"did you mean {' and '.join(word.text)}?"
    options = {
        state: f"{name_text(one.name)} = {state_text(state)}"
        for one in model.variables
        for state in one.states[:200]
    }
    options |= {name: name_text(name) for name in model.names}
    close = nearest(word.text, reversed(options))
    if close:
        return f"did you mean {options[close]}?"
    return f"its variables are {listing([name_text(name) for name in model.names])}"


def _check_not_ambiguous(model: CoreModel, word: s.Word) -> None:
    alike = [name_text(name) for name in model.names if casefold(name) == casefold(word.text)]
    if alike:
        hint = "these differ only in letter case: spell one exactly"
        raise ModelError(f"{word.text} could be {listing(alike, last=' or ')}", word.span, hint)


def _comparison(model: CoreModel, comparison: s.Comparison) -> Is:
    v = variable_of(model, comparison.name)
    variable, name = model.variables[v], name_text(model.names[v])
    if not variable.discrete:
        ranges = f"; for ranges, learn it with `bins {name} at …`" if variable.domain == "continuous" else ""
        raise QuestionError(
            f"{name} is a {variable.adjective} variable, so it cannot be part of an event",
            comparison.span,
            f"give it as evidence, with = and on its own between commas: P(… | {name} = …){ranges}",
        )
    other = comparison.values[0]
    if (
        variable.lookup(other.text) is None
        and other.text != variable.name
        and other.text in model.spellings.exact
    ):
        first = state_text(variable.states[0])
        hint = f"list the cases: ({name} = {first} and {name_text(other.text)} = {first}) or …"
        raise ModelError(f"{other.text} is a variable, and not a state of {variable.name}", other.span, hint)
    if comparison.sign in ("=", "!=", "in"):
        event = Is(v, frozenset(state_of(variable, word) for word in comparison.values))
        return _other_states(model, event) if comparison.sign == "!=" else event
    with at(comparison.span):
        return Is(v, variable.compare(comparison.sign, comparison.values[0].text))


def _reading(variable: Variable, text: str) -> float | str:
    if variable.domain == "text":
        return text
    above, _, below = text.replace("−", "-").partition("/")
    number, divisor = as_number(above.strip()), as_number(below.strip() or "1")
    if number is None or not divisor or abs(number / divisor) > 1e150:
        hint = f"write a plain number below 1e150, as in {name_text(variable.name)} = 66.5"
        raise ModelError(f"{variable.name} is a gaussian variable, and cannot be {text[:40]}", hint=hint)
    return number / divisor


def _set_once(model: CoreModel, values: dict[int, Any], v: int, value: object, span: Span) -> None:
    if values.setdefault(v, value) != value:
        raise QuestionError(f"{model.names[v]} is given two different values", span, "remove one of them")


def _intervention(model: CoreModel, term: Any) -> tuple[int, int]:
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
        return StateWeights(
            v, completed(row, variable.states, lambda: f"the belief in {variable.name}", term.span)[0]
        )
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
