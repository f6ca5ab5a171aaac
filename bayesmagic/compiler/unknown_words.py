"""What to say of a word that makes no event."""

from __future__ import annotations

from collections.abc import Sequence

from bayesmagic.common.names import casefold, name_text, state_text
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.network import CoreModel
from bayesmagic.model.variables import Variable


def name_alone(variable: Variable, span: Span) -> ModelError:
    name = name_text(variable.name)
    if variable.discrete:
        example = f"{state_text(variable.states[0])} (its states are {listing(variable.states)})"
    else:
        example = '"…"' if variable.domain == "text" else "0"
    hint = f"give it a value, as in {name} = {example}"
    return ModelError(f"{name} is not a yes/no variable, so its name alone is no event", span, hint)


def likely_event(model: CoreModel, word: s.Word) -> str:
    """The fix for a bare word that is neither a variable nor a state."""
    if (signed := model.spellings.get(word.text[1:])) is not None and word.text[0] in "+-−":
        name = name_text(model.names[signed])
        return f"write {name}" if word.text[0] == "+" else f"write not {name}"
    if word.text in ("c", "C") and word.span.text[: word.span.column - 1].endswith("^"):
        return "^ means `and`; for a complement write `not A`"
    if len(word.text) > 1 and all(letter in model.spellings.exact for letter in word.text):
        return f"did you mean {' and '.join(word.text)}?"
    events = {
        state: f"{name_text(one.name)} = {state_text(state)}"
        for one in model.variables
        for state in one.states[:200]
    }
    events |= {name: name_text(name) for name in model.names}
    return did_you_mean(word.text, reversed(events), events.__getitem__) or model.variables_hint()


def check_not_ambiguous(model: CoreModel, word: s.Word) -> None:
    alike = [name_text(name) for name in model.names if casefold(name) == casefold(word.text)]
    if alike:
        raise ambiguous_name(word, alike)


def ambiguous_name(word: s.Word, names: Sequence[str]) -> ModelError:
    hint = "these differ only in letter case: spell one exactly"
    return ModelError(f"{word.text} could be {listing(names, last=' or ')}", word.span, hint)
