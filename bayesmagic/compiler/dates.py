"""A whole date as evidence, for a model whose variables are its parts."""

from __future__ import annotations

from bayesmagic.common.names import casefold, name_text, quoted
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError
from bayesmagic.model.dates import DatePart
from bayesmagic.model.evidence import Is, state_is
from bayesmagic.model.network import CoreModel


def parts_of(model: CoreModel, name: str) -> dict[int, DatePart]:
    """The variables that are read from the column of dates with this name. A variable's name comes first."""
    if name in model.spellings:
        return {}
    parts = {v: variable.date_part for v, variable in enumerate(model.variables) if variable.date_part}
    return {v: part for v, part in parts.items() if casefold(part.column) == casefold(name)}


def date_findings(model: CoreModel, name: str, date: str) -> list[Is]:
    """The state of each part. As in a table, one that the date lacks or training never saw is summed out."""
    findings, parts = [], parts_of(model, name)
    for v, part in parts.items():
        states = part.states_of(date.strip())
        if len(states) > 1:
            message = f"{quoted(date)} could have its day or its month first"
            raise ModelError(message, hint="write the year first, as in 2024-03-05")
        findings += [
            state_is(v, s) for state in states if (s := model.variables[v].lookup(state)) is not None
        ]
    if not findings:
        names = listing([name_text(model.names[v]) for v in parts], last=" or ")
        raise ModelError(
            f"{quoted(date[:40])} gives no state of {names} that the model knows",
            hint=f'write a date as in {name_text(name)} = 2024-03-05, or in quotes as "2024-03-05 14:30"',
        )
    return findings


def no_variable_itself(model: CoreModel, name: str) -> ModelError:
    """For a date where only one variable can stand."""
    parts = listing([name_text(model.names[v]) for v in parts_of(model, name)], last=" or ")
    return ModelError(
        f"{name_text(name)} is read as its parts, so it is no variable itself",
        hint=f"name {parts}; as evidence, a whole date follows =",
    )
