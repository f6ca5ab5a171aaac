"""Each variable's parents, from the arcs and the heads of the tables, which must agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler.symbols import Head, SymbolTable
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import typed
from bayesmagic.model.graph import find_cycle


@dataclass(frozen=True)
class Family:
    """All that a cell writes of one variable's table."""

    parents: tuple[str, ...]
    statements: Sequence[Head] | s.Logical
    span: Span


def families_of(symbols: SymbolTable, mentioned: Mapping[str, Sequence[str]]) -> dict[str, Family]:
    """`mentioned` holds the variables in the event of each logical variable."""
    grouped: dict[str, list[Head]] = defaultdict(list)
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
        families[child] = Family(parents, heads, heads[0].statement.span)
    for child, statement in symbols.logical:
        if child in families:
            first, second = sorted([families[child].span, statement.span], key=lambda span: span.line)
            hint = (
                "remove one of them; evidence goes after the bar of a question: "
                f"P(… | {typed(statement.span)})"
            )
            raise ModelError(f"{child} was already defined on line {first.line}", second, hint)
        families[child] = Family(tuple(mentioned[child]), statement, statement.span)
    return families


def _other_parents(child: str, first: Head, second: Head) -> ModelError:
    def given(head: Head) -> str:
        return listing([name for name, _ in head.given], last=" and ") or "nothing"

    earlier, later = ({name for name, _ in head.given} for head in (first, second))
    hint = f"every entry of {child} names the same parents after its bar"
    if "^c" in typed(first.statement.span) + typed(second.statement.span):
        hint = "^ means `and`; for a complement write `not A`"
    elif len(earlier - later) == len(later - earlier) == 1:
        old, new = min(earlier - later), min(later - earlier)
        states = (
            f"if they are states of one variable, declare it: `Kind: {state_text(old)}, {state_text(new)}`"
        )
        hint = f"if {new} is the opposite of {old}, write `not {name_text(old)}`; {states}"
        if nearest(new, [old]) and old.rstrip("0123456789") not in new:
            hint = f"did you mean {name_text(old)}? Or, {hint}"
    elif not (earlier and later):
        total = first if later else second
        hint = (
            f"P({child}) follows from the table with conditions, "
            "so it cannot be set too. If an entry is unknown, "
            f"give it any value and ask `solve P(…) for {typed(total.statement.span)}`"
        )
    message = (
        f"{child} is given {given(second)} here, but given {given(first)} on line {first.statement.span.line}"
    )
    return ModelError(message, second.statement.head.span, hint)


def parents_of(
    symbols: SymbolTable, families: Mapping[str, Family], inherited: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, ...]]:
    """`inherited` holds the parents in the model that `use` brought."""
    drawn: dict[str, list[str]] = defaultdict(list)
    for parent, child in symbols.arcs:
        drawn[child].append(parent)
    parents = {}
    for child in symbols.names():
        allowed = tuple(dict.fromkeys([*inherited.get(child, ()), *drawn[child]]))
        family = families.get(child)
        if family and (drawn[child] or child in inherited):
            _check_agree(symbols, child, family, drawn[child], allowed)
        unchanged = not family or (child in inherited and set(family.parents) == set(allowed))
        parents[child] = family.parents if family and not unchanged else allowed
    _check_no_cycle(symbols, families, parents)
    return parents


def _check_agree(
    symbols: SymbolTable, child: str, family: Family, drawn: Sequence[str], allowed: Sequence[str]
) -> None:
    if extra := [name for name in family.parents if name not in allowed]:
        close = nearest(extra[0], set(allowed).difference(family.parents))
        arc = f"add the arc `{name_text(extra[0])} -> {name_text(child)}`"
        has = f"its parents are {listing(allowed)}" if allowed else "it has no parents"
        raise ModelError(
            f"the table of {child} is given {extra[0]}, but no arc leads from {extra[0]} to {child}",
            family.span,
            f"did you mean {name_text(close)}? If not, {arc}" if close else f"{arc} ({has})",
        )
    if absent := [name for name in drawn if name not in family.parents]:
        line = symbols.arcs[absent[0], child].line
        raise ModelError(
            f"line {line} has the arc {absent[0]} -> {child}, "
            f"but the table of {child} is not given {absent[0]}",
            family.span,
            f"write P({name_text(child)} | {listing([name_text(name) for name in allowed])}), "
            "or remove the arc",
        )


def _check_no_cycle(
    symbols: SymbolTable, families: Mapping[str, Family], parents: Mapping[str, Sequence[str]]
) -> None:
    names = list(parents)
    position = {name: v for v, name in enumerate(names)}
    found = find_cycle([[position[parent] for parent in parents[name]] for name in names])
    if not found:
        return
    cycle = [names[v] for v in found]
    arcs = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    drawn = [symbols.arcs[arc] for arc in arcs if arc in symbols.arcs]
    implied = [families[arc[1]].span for arc in arcs if arc not in symbols.arcs and arc[1] in families]
    shown = cycle if len(cycle) <= 12 else [*cycle[:6], "…", *cycle[-5:]]
    hint = "remove or reverse one of these arcs"
    if implied:
        hint = (
            "give the tables in one direction only, causes first; the other direction is a question, "
            "without ="
        )
    last = max([*drawn, *implied], key=lambda span: span.line)
    raise ModelError(f"the arcs form a cycle: {' -> '.join([*shown, cycle[0]])}", last, hint)
