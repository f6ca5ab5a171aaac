"""Whether the word on the right of a comparison, as in `X = Y` or `Alarm = T`, is a variable or a state.

Where it could be either, it is the variable only if both have numbers for states and none is spelled so.
"""

from __future__ import annotations

from bayesmagic.common.names import as_number, name_text, quoted, state_text, truth
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError, at
from bayesmagic.language import syntax as s
from bayesmagic.model.network import CoreModel
from bayesmagic.model.relations import MIRRORED, Relation, relation_between
from bayesmagic.model.variables import Variable

_BINARY = {(0, 1), (1, 0)}


def relation_in(model: CoreModel, v: int, comparison: s.Comparison) -> Relation | None:
    """What the comparison says of `v` and another variable, or None if it names states of `v`."""
    variable = model.variables[v]
    for word in comparison.values:
        u = _other_variable(model, v, word)
        if u is None:
            continue
        other = model.variables[u]
        sign = "=" if comparison.sign == "in" else comparison.sign
        relation, state = relation_between(model.variables, v, sign, u), variable.lookup(word.text)
        if state is not None and (relation is None or word.quoted):
            continue
        if relation is None:
            raise _not_comparable(variable, other, word)
        if comparison.sign == "in":
            hint = f"compare each on its own: {name_text(variable.name)} = {name_text(other.name)} or …"
            raise ModelError(f"{other.name} is a variable, and this list takes states", word.span, hint)
        # `yes` or `false` is too plain a state to give way to a variable of that name.
        is_plain = word.text in variable.states or (len(word.text) > 1 and truth(word.text) is not None)
        if state is not None and (is_plain or not (variable.numbers and other.numbers)):
            raise _either(variable, state, other, comparison)
        # Beside a variable whose states are just 0 and 1, one that names only 1 has those too.
        if variable.partial == other.partial or not {variable.numbers, other.numbers} <= _BINARY:
            with at(comparison.span):
                variable.require_all_states(comparison.span.typed)
                other.require_all_states(comparison.span.typed)
        return relation
    return None


def _other_variable(model: CoreModel, v: int, word: s.Word) -> int | None:
    """An exact state comes before a variable in another letter case, and a number is never a variable."""
    u = model.spellings.get(word.text)
    if u is None or u == v or word.wildcard or (as_number(word.text) is not None and not word.quoted):
        return None
    return None if model.names[u] != word.text and word.text in model.variables[v].spellings.exact else u


def _not_comparable(variable: Variable, other: Variable, word: s.Word) -> ModelError:
    if other.discrete:
        cause = "< and > need numbers, and = needs states in common that are not bins"
    else:
        cause = f"{other.name} is a {other.adjective} variable"
    hint = f"{cause}; the states of {variable.name} are {listing(variable.states)}"
    return ModelError(f"{variable.name} cannot be compared with the variable {other.name}", word.span, hint)


def _either(variable: Variable, state: int, other: Variable, comparison: s.Comparison) -> ModelError:
    name, sign, word = name_text(variable.name), comparison.sign, comparison.values[0]
    spelled = variable.states[state]
    as_state = quoted(spelled) if spelled.casefold() == word.text.casefold() else state_text(spelled)
    as_variable = f"{name_text(other.name)} {MIRRORED['=' if sign == 'in' else sign]} {quoted(variable.name)}"
    return ModelError(
        f"{word.text} could be a state of {variable.name}, or the variable {other.name}",
        comparison.span,
        f"write `{name} {sign} {as_state}` for the state, or `{as_variable}` to compare the two",
    )
