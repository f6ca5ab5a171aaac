"""A written joint table, and logical variables on top of any joint."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from bayesmagic.common.config import check_count
from bayesmagic.common.names import Lookup
from bayesmagic.compiler.computed import computed_quantity, computing_formula, with_states_for
from bayesmagic.compiler.events import resolve_event, resolve_in_table, state_of
from bayesmagic.compiler.facts import joint_of_facts
from bayesmagic.compiler.probabilities import check_probability, makes_one, shown, total, was_rescaled
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.symbols import SymbolTable, TableHead
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.statistics import RowCounts
from bayesmagic.model.evidence import And, holds, state_is
from bayesmagic.model.facts import MAX_FACT_VARIABLES, Fact
from bayesmagic.model.network import BayesianNetwork, JointDistribution, unlinked
from bayesmagic.model.tabulation import at_rows
from bayesmagic.model.variables import Variable

_MOST_ROWS = 1_000_000  # that wildcards may stand for


def are_rows(symbols: SymbolTable) -> bool:
    """Whether every line names the same variables, and has no bar."""
    named = {frozenset(name for name, _ in head.targets) for head in symbols.heads}
    return len(named) == 1 and not any(head.given for head in symbols.heads)


def written_joint(symbols: SymbolTable) -> JointDistribution:
    first = next(head for head in symbols.heads if len(head.targets) > 1)
    names = [name for name, _ in first.targets]
    _check_is_whole_model(symbols, first, names)
    model = unlinked([symbols.variable(name) for name in names])
    rows = _written_rows(model, symbols.heads)
    amount = total(rows.values())
    if not makes_one(rows.values(), amount):
        could_be_facts = len(names) <= MAX_FACT_VARIABLES and all(
            one.yes is not None for one in model.variables
        )
        if amount < 1 and could_be_facts and len(rows) < math.prod(model.sizes):
            stated = [
                (Fact(And(tuple(map(state_is, model.discrete, key))), None, number.value), number.span)
                for key, number in rows.items()
            ]
            return joint_of_facts(model.variables, stated)
        hint = "rows that are left out count as 0: add them, or correct a number"
        raise ModelError(f"the joint table sums to {shown(amount)}, not 1", first.statement.span, hint)
    exact = tuple(number.value / amount for number in rows.values())
    notes = list(symbols.notes)
    if was_rescaled(amount):
        notes.append(f"The joint table summed to {shown(amount)} and was rescaled.")
    return JointDistribution(
        variables=model.variables,
        codes=np.ascontiguousarray(np.array(list(rows), dtype=np.int64).T),
        weights=np.array([float(share) for share in exact]),
        written=exact,
        notes=tuple(notes),
    )


def _written_rows(model: BayesianNetwork, heads: Sequence[TableHead]) -> dict[tuple[int, ...], s.Number]:
    """The number of each combination of states. The first line that matches gives it."""
    rows: dict[tuple[int, ...], s.Number] = {}
    lines: dict[tuple[Sequence[int], ...], Span] = {}
    covered = 0
    for head in heads:
        for choices, row, span in _lines(model, head):
            number = s.only_number(row)
            if number is None:
                raise ModelError("a row of a joint table has one number", row.span, "write `0, 1, 1: 0.05`")
            check_probability(number)
            if lines.setdefault(choices, span) is not span:
                hint = "remove one of them, or correct its states"
                raise ModelError(f"line {lines[choices].line} already gave this row", span, hint)
            is_all_the_rest = all(len(one) == size for one, size in zip(choices, model.sizes, strict=True))
            if number.value or not is_all_the_rest:  # rows that are left out are 0 already
                covered += math.prod(map(len, choices)) - 1
                with at(span):
                    check_count(
                        covered, _MOST_ROWS, "rows under a *", "write the model as a network of tables"
                    )
                for key in product(*choices):
                    rows.setdefault(key, number)
    return rows


def _check_is_whole_model(symbols: SymbolTable, first: TableHead, names: list[str]) -> None:
    a, b = names[:2]
    if first.given:
        hint = f"give one variable at a time: P({a} | …), then P({b} | {a}, …)"
        raise ModelError("a table with conditions is about one variable", first.statement.head.span, hint)
    others = [
        head.statement.span
        for head in symbols.heads
        if head.given or {n for n, _ in head.targets} != {*names}
    ]
    defined = {*names, *(name for name, _ in symbols.logical)}
    others += [
        *symbols.arcs.values(),
        *(span for name, span in symbols.places.items() if name not in defined),
    ]
    if others:
        line = first.statement.span.line
        raise ModelError(
            f"the joint table on line {line} is the whole model, so this cannot stand beside it",
            others[0],
            f"give every row of the joint table and nothing else; or write P({a}) and P({b} | {a}), "
            f"which is P({a}, {b}) / P({a})",
        )


def _lines(
    model: BayesianNetwork, head: TableHead
) -> Iterator[tuple[tuple[Sequence[int], ...], s.RowValue, Span]]:
    """The states of each variable that a line covers, its number, and its place."""
    statement = head.statement
    choices: list[Sequence[int]] = [range(size) for size in model.sizes]
    for name, part in head.targets:
        if not s.is_open(part) or (isinstance(statement, s.Entry) and isinstance(part, s.Bare)):
            event = resolve_in_table(model, part)
            if len(event.states) != 1:
                raise ModelError(
                    "a row of a joint table has one state of each variable", part.span, f"write {name} = …"
                )
            choices[event.variable] = tuple(event.states)
    if isinstance(statement, s.Entry):
        yield tuple(choices), statement.row, statement.span
        return
    keyed = [model.index(name) for name in head.keyed]
    for line in statement.rows:
        for v, key in zip(keyed, line.keys, strict=True):
            choices[v] = range(model.sizes[v]) if key.wildcard else (state_of(model.variables[v], key),)
        yield tuple(choices), line.row, line.span


def with_logical(joint: JointDistribution, statements: Sequence[s.Logical]) -> JointDistribution:
    """Definitions come in any order, so one that needs a later one waits for it."""
    waiting = list(statements)
    while waiting:
        undefined = Lookup(one.name.text for one in waiting)
        ready = (i for i, one in enumerate(waiting) if not _mentions_any(one, undefined))
        joint = _with_one(joint, waiting.pop(next(ready, 0)))  # with none ready, the first shows its mistake
    return joint


def _mentions_any(statement: s.Logical, names: Lookup) -> bool:
    words = [word.text for leaf in s.leaves([statement.event]) for word in s.words_in(leaf)]
    words += re.findall(r"\w+", " ".join(words))  # `D1+D2` is one word
    return any(word in names and word != statement.name.text for word in words)


def _with_one(joint: JointDistribution, statement: s.Logical) -> JointDistribution:
    """The joint with one more variable, which the definition gives in each row."""
    name = statement.name
    if joint.spellings.exact.get(name.text) is not None:
        raise ModelError(
            f"{name.text} is already a variable of the joint table", name.span, "choose a new name"
        )
    if joint.is_open:
        hint = "ask about the event itself"
        raise ModelError("these facts settle no one joint table to add a variable to", statement.span, hint)
    if joint.pseudocounts:
        hint = "write `smooth none`, or ask about the event itself"
        raise ModelError("a smoothed joint cannot have a logical or computed variable", statement.span, hint)
    if formula := computing_formula(joint, statement):
        with at(formula.span):
            _, states, values = at_rows(computed_quantity(joint, statement, formula), joint.codes.__getitem__)
        variable = with_states_for(name.text, values)
    else:
        true = holds(resolve_event(joint, statement.event), joint.codes.__getitem__)
        variable, states = Variable(name.text, YES_NO), np.where(true, 0, 1)
    states = states.astype(np.promote_types(joint.codes.dtype, np.min_scalar_type(-len(variable.states))))
    codes, learned = np.vstack([joint.codes, states]), joint.learned
    return replace(
        joint,
        variables=(*joint.variables, variable),
        codes=codes,
        facts=(),
        learned=learned and replace(learned, statistics=RowCounts(codes, joint.weights)),
    )
