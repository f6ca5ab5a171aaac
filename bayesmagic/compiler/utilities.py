"""Written utility tables to a network's `utilities`, and the prices of guesses to its `costs`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayesmagic.common.names import casefold, name_text, state_text
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import RowGrid
from bayesmagic.compiler.events import resolve_in_table, variable_of
from bayesmagic.compiler.structure import WrittenFamily
from bayesmagic.compiler.symbols import TableHead
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.model.network import BayesianNetwork, CoreModel, unlinked
from bayesmagic.model.utilities import GUESS, LARGEST_UTILITY, Utility, cost_matrix
from bayesmagic.model.variables import Variable

_COPIES = 4  # backward induction holds this many times what it takes to make a table


def with_utilities(network: BayesianNetwork, tables: Sequence[s.UtilityTable]) -> BayesianNetwork:
    """Where a table has gaps, shorter entries may fill them: `U(stay) = 0` beside `U(drill, Oil)`."""
    try:
        return _with_tables(network, tables)
    except ModelError:
        with suppress(ModelError):
            return _with_tables(network, _widened(network, tables))
        raise


def _widened(network: BayesianNetwork, tables: Sequence[s.UtilityTable]) -> list[s.UtilityTable]:
    """Each entry with no name gets `X = *` for the variables that only the widest head has."""
    scopes = [{v for v, _ in head_parts(network, table.head)} for table in tables]
    widest, widened = max(scopes, key=len), []
    for table, scope in zip(tables, scopes, strict=True):
        head, entry, span = table.head, table.table, table.head.span
        if scope < widest and not head.name and isinstance(entry, s.Entry) and not network.utilities:
            names = (s.Word(network.names[v], span, quoted=True) for v in sorted(widest - scope))
            parts = (*head.parts, *(s.Comparison(name, "=", (s.Word("*", span),), span) for name in names))
            entry = entry._replace(head=entry.head._replace(given=parts))
            head = head._replace(parts=parts)
        widened.append(s.UtilityTable(head, entry, table.span))
    return widened


def _with_tables(network: BayesianNetwork, tables: Sequence[s.UtilityTable]) -> BayesianNetwork:
    """Statements with one name, or with no name and the same variables, are one table.

    One that the network already has keeps the entries that are not written again.
    """
    utilities = list(network.utilities)
    groups: dict[object, list[s.UtilityTable]] = {}
    for table in tables:
        head = table.head
        parents = tuple(v for v, _ in head_parts(network, head))
        key = _table_key(Utility(parents, np.zeros(()), head.name.text if head.name else None, head.is_loss))
        groups.setdefault(key, []).append(table)
    positions = {_table_key(utility): i for i, utility in enumerate(utilities)}
    notes: list[str] = []
    for key, group in groups.items():
        if key in positions:
            utilities[positions[key]] = _utility(network, group, utilities[positions[key]], notes)
        else:
            _check_not_an_edit(network, group[0].head)
            utilities.append(_utility(network, group, None, notes))
    return replace(network, utilities=tuple(utilities), notes=(*network.notes, *notes))


def prices_guesses(table: s.UtilityTable) -> bool:
    names = (casefold(s.word_of(leaf).text) for leaf in s.leaves(table.head.parts))
    return table.head.is_loss and GUESS in names


def with_costs(model: CoreModel, tables: Sequence[s.UtilityTable]) -> BayesianNetwork:
    target = model.class_variable
    if not isinstance(model, BayesianNetwork) or target is None:
        hint = f"start the cell with %%naivebayes, name a `class`, or declare `decision {GUESS}: …`"
        raise ModelError(f"`{GUESS}` is a classifier's decision, and this has no class", tables[0].span, hint)
    truth = model.variables[target]
    if casefold(truth.name) == GUESS:
        raise ModelError(f"the class is itself called {truth.name}", tables[0].span, "rename that column")
    pair = unlinked([replace(truth, name=GUESS), truth])
    for table in tables:
        names = [s.word_of(leaf).text for leaf in s.leaves(table.head.parts)]
        if sorted(pair.spellings.get(name) == 1 for name in names) != [False, True]:
            first, last = state_text(truth.states[0]), state_text(truth.states[-1])
            hint = f"write `loss(guess = {first}, {name_text(truth.name)} = {last})`"
            raise ModelError("a classifier's loss is given the guess and the class", table.head.span, hint)
    with at(tables[0].span):
        old = Utility((0, 1), cost_matrix(model.costs, truth.states), is_loss=True)
    matrix = _utility(pair, tables, old, []).values
    priced = np.argwhere(matrix != cost_matrix({}, truth.states)).tolist()
    costs = {(truth.states[guess], truth.states[c]): float(matrix[guess, c]) for guess, c in priced}
    return replace(model, costs=costs, target=target)


def head_parts(network: BayesianNetwork, head: s.UtilityHead) -> list[tuple[int, s.Condition]]:
    """For each part of a head: the variable that it is about, and the part."""
    parts: dict[int, s.Condition] = {}
    for part in s.conjuncts(head.parts):
        if not isinstance(part, s.Leaf | s.Negation):
            hint = "name each variable with a comma between, and give `A or B` a variable of its own"
            raise ModelError("a utility is for one state of each variable", part.span, hint)
        word = s.word_of(next(s.leaves([part])))
        if s.is_open(part) and word.text in network.spellings:
            v = variable_of(network, word)
        else:
            with at(part.span):
                v = resolve_in_table(network, part).variable
        variable = network.variables[v]
        if not variable.discrete:
            message = f"{variable.name} is a {variable.adjective} variable, and a utility needs states"
            raise ModelError(message, part.span, f"cut it into states with `bins {variable.name} into 4`")
        if v in parts:
            raise ModelError(f"{name_text(variable.name)} is named twice here", part.span, "name it once")
        parts[v] = part
    return list(parts.items())


def _table_key(utility: Utility) -> object:
    return casefold(utility.name) if utility.name else (utility.is_loss, frozenset(utility.parents))


def _check_not_an_edit(network: BayesianNetwork, head: s.UtilityHead) -> None:
    """A table with no name could replace a named one of the used model, or add to it."""
    if head.name:
        return
    parents = {v for v, _ in head_parts(network, head)}
    for old in network.utilities:
        if old.is_loss == head.is_loss and set(old.parents) == parents:
            extra = replace(old, name="Extra")
            raise ModelError(
                f"this could change {old.title(network.variables)}, or add to it",
                head.span,
                f"write `{old.head('…')}` to change it, or a new name to add to it: `{extra.head('…')}`",
            )


def _utility(
    network: BayesianNetwork, tables: Sequence[s.UtilityTable], old: Utility | None, notes: list[str]
) -> Utility:
    first = tables[0].head
    name = first.name.text if first.name else None
    if first.name and first.name.text in network.spellings:
        raise ModelError(f"{name} is already a variable", first.name.span, "give the utility another name")
    parents = tuple(v for v, _ in head_parts(network, first))
    if old and (set(old.parents) != set(parents) or old.is_loss != first.is_loss):
        old = None
    utility = Utility(old.parents if old else parents, np.zeros(()), name, first.is_loss)
    heads = []
    for table in tables:
        parts = head_parts(network, table.head)
        if {v for v, _ in parts} != set(parents) or table.head.is_loss != first.is_loss:
            message = f"{name} has another head on line {first.span.line}"
            raise ModelError(message, table.head.span, "give each table a name of its own")
        given = tuple((network.names[v], part) for v, part in parts)
        heads.append(
            TableHead(
                _with_single_numbers(table, network.variables[parents[0]]),
                (("", table.table.head.targets[0]),),
                given,
            )
        )
    with at(tables[0].span):
        grid = _UtilityGrid(network, utility, heads, old, notes)
        return replace(utility, values=grid.parameter(grid.rows, old.values if old else None))


def _with_single_numbers(table: s.UtilityTable, first: Variable) -> s.TableStatement:
    """`U(Sky) = sun 10, rain 0` is a block of two rows, and `U(Gain) = Gain` has one for each number."""
    statement, parts = table.table, table.head.parts
    is_one_variable = len(parts) == 1 and s.is_open(parts[0])
    if is_one_variable and isinstance(statement, s.Entry) and _is_own_number(statement.row, first):
        span, numbers = statement.row.span, zip(first.states, first.exact_numbers or (), strict=True)
        own = tuple((s.Word(state, span, True), s.Number(Fraction(n), state, span)) for state, n in numbers)
        statement = statement._replace(row=s.Pairs(own, span))
    if is_one_variable and isinstance(statement, s.Entry) and isinstance(statement.row, s.Pairs):
        pairs = statement.row.pairs
        rows = tuple(s.TableRow((word,), s.Numbers((n,), n.span), word.span) for word, n in pairs)
        statement = s.TableBlock(statement.head, rows, statement.span)
    for row in statement.values:
        if not s.only_number(row):
            hint = "give each combination of states a row of its own, and write 1000 for 1,000"
            raise ModelError("a utility is one number", row.span, hint)
        if row.span.typed.startswith("("):
            hint = "leave the brackets out, and write a minus sign if it is negative"
            raise ModelError(f"in accounts, {row.span.typed} is a negative number", row.span, hint)
    return statement


def _is_own_number(row: s.RowValue, variable: Variable) -> bool:
    is_named = isinstance(row, s.ParentRow) and casefold(row.chance.text) == casefold(variable.name)
    return is_named and variable.exact_numbers is not None


class _UtilityGrid(RowGrid[float]):
    """The utility stands as a last variable of the network, whose rows have one number each."""

    def __init__(
        self,
        network: BayesianNetwork,
        utility: Utility,
        heads: Sequence[TableHead],
        old: Utility | None,
        notes: list[str],
    ) -> None:
        self._utility, self._old = utility, old
        variables = (*network.variables, Variable(utility.title(network.variables), domain="continuous"))
        graph = BayesianNetwork(variables=variables, parents=(*[()] * len(network.names), utility.parents))
        family = WrittenFamily((), heads, None, heads[0].statement.span)
        super().__init__(CPDContext(graph, len(network.names), family, None, notes), row_length=_COPIES)

    def read(self, target: s.Condition, row: s.RowValue) -> float:
        number = s.only_number(row)
        assert number is not None
        if abs(number.value) > LARGEST_UTILITY:
            raise ModelError(f"{number.text} is too large for a utility", row.span, "use a larger unit")
        return float(number.value)

    def add_to(self, earlier: int, row: float, span: Span, count: int) -> int:
        hint = "remove one of them; two tables add up if each has a name, as in `utility Fee(…)`"
        raise self._given_twice(self.spans[earlier], span, hint)

    def entry_text(self, head: TableHead, row: str) -> str:
        return self._utility.head(row)

    def _check_complete(self, head: TableHead) -> None:
        if self._old is None:
            super()._check_complete(head)
