"""Each variable's parents, from the arcs and the heads of the tables, which must agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.compiler.symbols import SymbolTable, TableHead
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.graph import cycle_message, find_cycle
from bayesmagic.model.network import BayesianNetwork, CoreModel


class WrittenFamily(NamedTuple):
    """All that a cell writes of one variable's CPD: entries and blocks, or one logical definition."""

    parents: tuple[str, ...]
    heads: Sequence[TableHead]
    logical: s.Logical | None
    span: Span


def families_of(symbols: SymbolTable, inputs: Mapping[str, Sequence[str]]) -> dict[str, WrittenFamily]:
    """`inputs` holds the variables in the event of each logical variable."""
    grouped: dict[str, list[TableHead]] = defaultdict(list)
    for head in symbols.heads:
        if len(head.targets) > 1:
            hint = (
                "write it in a cell without `use` or `data`; here, give the table of one variable at a time"
            )
            raise ModelError("a joint table is the whole model, and stands alone", head.statement.span, hint)
        grouped[head.targets[0][0]].append(head)
    families = {}
    for child, heads in grouped.items():
        parents = tuple(name for name, _ in heads[0].given)
        for head in heads[1:]:
            if {name for name, _ in head.given} != set(parents):
                raise _other_parents(child, heads[0], head)
        families[child] = WrittenFamily(parents, heads, None, heads[0].statement.span)
    for child, statement in symbols.logical:
        if child in families:
            first, second = sorted([families[child].span, statement.span], key=lambda span: span.line)
            hint = (
                "remove one of them; evidence goes after the bar of a question: "
                f"P(… | {statement.span.typed})"
            )
            raise ModelError(f"{child} was already defined on line {first.line}", second, hint)
        families[child] = WrittenFamily(tuple(inputs[child]), (), statement, statement.span)
    return families


def _other_parents(child: str, first: TableHead, second: TableHead) -> ModelError:
    def given(head: TableHead) -> str:
        return listing([name for name, _ in head.given], last=" and ") or "nothing"

    earlier, later = ({name for name, _ in head.given} for head in (first, second))
    hint = f"every entry of {child} names the same parents after its bar"
    if "^c" in first.statement.span.typed + second.statement.span.typed:
        hint = "^ means `and`; for a complement write `not A`"
    elif earlier and {name.lower() for name in later - earlier} in ({"otherwise"}, {"else"}):
        parents = [name_text(name) for name, _ in first.given]
        hint = (
            f"write the entries as the lines of a table `P({name_text(child)} | {', '.join(parents)}):`, "
            f"and start its last line with `{', '.join('*' * len(parents))}:`"
        )
    elif len(earlier - later) == len(later - earlier) == 1:
        old, new = min(earlier - later), min(later - earlier)
        states = (
            f"if they are states of one variable, declare it: `Kind: {state_text(old)}, {state_text(new)}`"
        )
        hint = f"if {new} is the opposite of {old}, write `not {name_text(old)}`; {states}"
        if old.rstrip("0123456789") not in new:  # Urn2 is no misspelling of Urn1
            hint = did_you_mean(new, [old], name_text, f"Or, {hint}") or hint
    elif later and later < earlier:
        spare = ", ".join(f"{name_text(name)} = *" for name in sorted(earlier - later))
        hint = f"if it holds whatever the other parents are, add `{spare}` after its bar"
    elif not (earlier and later):
        marginal = first if later else second
        hint = (
            f"P({child}) follows from the table with conditions, "
            "so it cannot be set too. If an entry is unknown, "
            f"give it any value and ask `solve P(…) for {marginal.statement.span.typed}`"
        )
    message = (
        f"{child} is given {given(second)} here, but given {given(first)} on line {first.statement.span.line}"
    )
    return ModelError(message, second.statement.head.span, hint)


def parents_of(
    symbols: SymbolTable, families: Mapping[str, WrittenFamily], base: CoreModel | None
) -> dict[str, tuple[str, ...]]:
    """Each variable's parents, with those that it has in the model that `use` brought."""
    inherited: dict[str, list[str]] = {}
    if isinstance(base, BayesianNetwork):
        inherited = {name: [base.names[p] for p in base.parents[v]] for v, name in enumerate(base.names)}
    drawn: dict[str, list[str]] = defaultdict(list)
    for parent, child in symbols.arcs:
        drawn[child].append(parent)
    parents = {}
    for child in symbols.names():
        allowed = tuple(dict.fromkeys([*inherited.get(child, ()), *drawn[child]]))
        family = families.get(child)
        if family and (drawn[child] or child in inherited):
            _check_agree(symbols, child, family, drawn[child], allowed)
        # The same parents keep their order, so that a table can keep the rows that are not written.
        if not family or (child in inherited and set(family.parents) == set(allowed)):
            parents[child] = allowed
        else:
            parents[child] = family.parents
    _check_no_cycle(symbols, families, parents)
    return parents


def _check_agree(
    symbols: SymbolTable, child: str, family: WrittenFamily, drawn: Sequence[str], allowed: Sequence[str]
) -> None:
    in_table, in_graph = set(family.parents), set(allowed)
    if extra := [name for name in family.parents if name not in in_graph]:
        arc = f"add the arc `{name_text(extra[0])} -> {name_text(child)}`"
        has = f"its parents are {listing(allowed)}" if allowed else "it has no parents"
        raise ModelError(
            f"the table of {child} is given {extra[0]}, but no arc leads from {extra[0]} to {child}",
            family.span,
            did_you_mean(extra[0], in_graph - in_table, name_text, f"If not, {arc}") or f"{arc} ({has})",
        )
    if absent := [name for name in drawn if name not in in_table]:
        line = symbols.arcs[absent[0], child].line
        raise ModelError(
            f"line {line} has the arc {absent[0]} -> {child}, "
            f"but the table of {child} is not given {absent[0]}",
            family.span,
            f"write P({name_text(child)} | {listing([name_text(name) for name in allowed])}), "
            "or remove the arc",
        )


def _check_no_cycle(
    symbols: SymbolTable, families: Mapping[str, WrittenFamily], parents: Mapping[str, Sequence[str]]
) -> None:
    names = list(parents)
    position = {name: v for v, name in enumerate(names)}
    positions = find_cycle([[position[parent] for parent in parents[name]] for name in names])
    if not positions:
        return
    cycle = [names[v] for v in positions]
    arcs = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    drawn = [symbols.arcs[arc] for arc in arcs if arc in symbols.arcs]
    implied = [families[arc[1]].span for arc in arcs if arc not in symbols.arcs and arc[1] in families]
    hint = "remove or reverse one of these arcs"
    if implied:
        hint = (
            "give the tables in one direction only, causes first; the other direction is a question, "
            "without ="
        )
    last = max([*drawn, *implied], key=lambda span: span.line)
    raise ModelError(cycle_message(cycle), last, hint)
