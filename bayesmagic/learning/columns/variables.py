"""A column's variable: its states, from the values that the column holds or as they were declared."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import casefold, name_text, state_text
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
        return Variable(name, domain="continuous")
    if role in ("text", "presence"):
        return Variable(name, domain="text")
    if role == "binned":
        edges = written.edges if written else None
        if name in spec.bins:
            edges = spec.bins[name].edges
        with at(place(spec, "bins", name)):
            return _binned_variable(name, edges or (), declared, profile)
    rows = rows_by_spelling(name, profile)
    if declared is None:
        return Variable(name, learned_states(name, rows))
    for value in sorted(rows):
        if declared.lookup(value) is None:
            span = _typed_row(source, roles.columns[name], value) or place(spec, "states", name)
            raise _undeclared(declared, value, rows[value], span)
    return declared


def grown_variable(variable: Variable, roles: ColumnRoles, written: bool) -> Variable:
    """The variable with any states that more rows bring: in their sorted place, or after declared ones."""
    name = variable.name
    if name not in roles.profiles:
        return variable
    report, profile = roles.reports[name], roles.profiles[name]
    if variable.domain == "continuous" and profile.non_numeric:
        raise kinds.not_numbers(name, profile)
    if variable.edges is not None:
        _check_bins(variable, profile)
    if variable.edges is not None or not variable.discrete:
        return variable

    rows = rows_by_spelling(name, profile)
    if not written and name not in roles.spec.states:
        every: Counter[str] = Counter()
        for value, count in (*report.spellings, *rows.items()):
            every[_known_spelling(variable, value)] += count
        return Variable(name, learned_states(name, every))
    new = {value: count for value, count in sorted(rows.items()) if variable.lookup(value) is None}
    if written and new:
        value = min(new)
        raise _undeclared(variable, value, new[value], None)
    # A lone yes/no word is one more state here, and brings no partner.
    added = learned_states(name, new) if len(new) > 1 else tuple(new)
    return Variable(name, (*variable.states, *added))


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
