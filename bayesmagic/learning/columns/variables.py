"""A column's variable: its states, from the values that the column holds or as they were declared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import as_number, casefold, name_text, state_text
from bayesmagic.common.numbers import exact
from bayesmagic.common.wording import counted, listing
from bayesmagic.data import kinds
from bayesmagic.data.profile import Profile
from bayesmagic.data.schema import SPACES
from bayesmagic.data.source import Source
from bayesmagic.data.states import learned_states
from bayesmagic.errors import DataError, LimitError, ModelError, Span, at
from bayesmagic.learning.columns.roles import ColumnRoles
from bayesmagic.learning.spec import place
from bayesmagic.model.variables import Variable


def new_variable(name: str, roles: ColumnRoles, written: Variable | None, source: Source) -> Variable:
    """`written` is the variable as a written table has it. Bins that must be learned have no edges yet."""
    spec = roles.spec
    declared = Variable(name, spec.states[name]) if name in spec.states else written
    if name not in roles.profiles:
        return declared or Variable(name, ("yes", "no"))
    role, profile = roles.reports[name].kind, roles.profiles[name]
    if role == "gaussian":
        variable = Variable(name, domain="continuous", whole=bool(written and written.whole))
    elif role == "binned":
        edges = _given_edges(name, roles, written)
        with at(place(spec, "bins", name)):
            variable = _binned_variable(name, edges, declared, profile)
    elif role != "categorical":
        return Variable(name, domain="text")
    elif declared is None:
        variable = Variable(name, _states(name, rows_by_spelling(name, profile), roles))
    else:
        variable, rows = declared, rows_by_spelling(name, profile)
        for value in sorted(rows):
            if declared.lookup(value) is None:
                span = _typed_row(source, roles.columns[name], value) or place(spec, "states", name)
                raise _undeclared(declared, value, rows[value], span)
    return _as_read(variable, roles)


def grown_variable(variable: Variable, roles: ColumnRoles, written: bool) -> Variable:
    """The variable with any states that more rows bring: in their sorted place, or after declared ones."""
    name = variable.name
    if name not in roles.profiles:
        return variable
    profile = roles.profiles[name]
    if variable.domain == "continuous" and profile.non_numeric:
        raise kinds.not_numbers(name, profile)
    if variable.edges is not None:
        _check_bins(variable, profile)
    elif variable.discrete and (states := _grown_states(variable, roles, written)) != variable.states:
        variable = replace(variable, states=states, ordered=False)
    return _as_read(variable, roles)


def _grown_states(variable: Variable, roles: ColumnRoles, written: bool) -> tuple[str, ...]:
    name, profile = variable.name, roles.profiles[variable.name]
    rows = rows_by_spelling(name, profile)
    if not written and name not in roles.spec.states:
        every: Counter[str] = Counter()
        for value, count in (*roles.reports[name].spellings, *rows.items()):
            every[_known_spelling(variable, value)] += count
        return variable.date_part.in_order(every) if variable.date_part else learned_states(name, every)
    new = {value: count for value, count in sorted(rows.items()) if variable.lookup(value) is None}
    if refused := [
        value for value in new if written or (variable.intervals and as_number(value) is not None)
    ]:
        raise _undeclared(variable, refused[0], new[refused[0]], None)
    if new and profile.categories:
        # New categories take their own places, if the type has kept the old ones in order.
        states = _states(name, rows, roles)
        if tuple(state for state in states if state in variable.spellings.exact) == variable.states:
            return states
    # A lone yes/no word is one more state here, and brings no partner.
    added = learned_states(name, new) if len(new) > 1 else tuple(new)
    return (*variable.states, *added)


def _states(name: str, rows: Mapping[str, int], roles: ColumnRoles) -> tuple[str, ...]:
    if part := roles.rules.date_parts.get(roles.columns[name]):
        return part.in_order(rows)
    categories = roles.profiles[name].categories
    return learned_states(name, rows, categories.states if categories else ())


def _as_read(variable: Variable, roles: ColumnRoles) -> Variable:
    """With what its column says of it: a unit, the date that it is a part of, or an order of its states."""
    column, categories = roles.columns[variable.name], roles.profiles[variable.name].categories
    amounts = roles.rules.amounts.get(column)
    part = roles.rules.date_parts.get(column, variable.date_part)
    ordered = variable.ordered
    if part:
        ordered = variable.states == part.in_order(variable.states)
    elif categories and categories.ordered and variable.discrete:
        ordered |= variable.states == tuple(
            one for one in categories.states if one in variable.spellings.exact
        )
    if not (ordered or amounts or part):
        return variable
    return replace(variable, ordered=ordered, amounts=amounts, date_part=part)


def _given_edges(name: str, roles: ColumnRoles, written: Variable | None) -> tuple[float, ...]:
    """A cell reads `50%` as 0.5, but in a column of percentages it is 50."""
    bins, amounts = roles.spec.bins.get(name), roles.rules.amounts.get(roles.columns[name])
    if bins is None:
        return (written.edges if written else None) or ()
    if bins.percentages and amounts and amounts.unit == "%":
        return tuple(float(exact(edge) * 100) for edge in bins.edges)
    return bins.edges


def rows_by_spelling(name: str, profile: Profile) -> dict[str, int]:
    """How many of the rows used hold each spelling."""
    if profile.values is None:
        raise LimitError(
            f"the column {name} has over {MAX_STATES:,} different values, the limit for one variable",
            hint=f"write `bins {name_text(name)} into 10` or `ignore {name_text(name)}`",
        )
    return {value: rows for value, rows in profile.values.items() if rows}


def _known_spelling(variable: Variable, value: str) -> str:
    """`True` or `1.0` is no new state beside `yes` or `1`. Letter case is left to the rule for spellings."""
    state = variable.lookup(value)
    if state is None or casefold(value) == casefold(variable.states[state]):
        return value
    return variable.states[state]


def _binned_variable(
    name: str, edges: tuple[float, ...], declared: Variable | None, profile: Profile
) -> Variable:
    variable = Variable.binned(name, edges)
    _check_bins(variable, profile)
    if declared and (not edges or None in map(variable.spellings.get, declared.states)):
        raise ModelError(
            f"the bins of {name} are not the states that it is given: {listing(declared.states)}",
            hint=f"its bins are {listing(variable.states)}" if edges else "fix them with `bins … at`",
        )
    return variable


def _check_bins(variable: Variable, profile: Profile) -> None:
    """The cells of a binned column must be numbers, or the names of its bins."""
    if words := tuple(word for word in profile.non_numeric if variable.lookup(word) is None):
        raise kinds.not_numbers(variable.name, replace(profile, non_numeric=words))


def _undeclared(variable: Variable, value: str, rows: int, span: Span | None) -> DataError:
    return DataError(
        f"{state_text(value)}, in {counted(rows, 'row')} of the data, is not a state of {variable.name}",
        span,
        variable.hint_for(value),
    )


def _typed_row(source: Source, column: str, value: str) -> Span | None:
    """Where a value was typed, in an inline table."""
    if not source.lines or source.frame is None:
        return None
    cells = source.frame.lazy().collect().get_column(column).to_list()
    rows = (line for line, cell in zip(source.lines, cells, strict=True) if str(cell).strip(SPACES) == value)
    return next(rows, None)
