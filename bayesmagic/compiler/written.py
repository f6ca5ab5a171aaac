"""A network from written arcs and tables, alone or on top of the one that `use` brought."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesmagic.common.names import name_text
from bayesmagic.common.wording import listing, nearest
from bayesmagic.compiler.evidence import resolve_event, states_called
from bayesmagic.compiler.formulas import logical, noisy_or
from bayesmagic.compiler.mentions import YES_NO
from bayesmagic.compiler.rows import TableMaker
from bayesmagic.compiler.structure import Family, families_of, parents_of
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.errors import ModelError, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import typed
from bayesmagic.language.syntax import Bare, conjuncts
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.evidence import variables_in
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.variables import Variable


def known_in(base: CoreModel | None) -> dict[str, Variable | None]:
    """The variables of a model. A bare graph's `yes, no` were only a default, and do not bind."""
    bare = isinstance(base, BayesianNetwork) and base.bare
    return {
        one.name: None if bare and one.states == YES_NO else one for one in (base.variables if base else ())
    }


def inherited_parents(base: CoreModel | None) -> dict[str, list[str]]:
    if not isinstance(base, BayesianNetwork):
        return {}
    return {
        name: [base.names[p] for p in parents] for name, parents in zip(base.names, base.parents, strict=True)
    }


def outline(symbols: SymbolTable, base: BayesianNetwork | None) -> tuple[BayesianNetwork, dict[str, Family]]:
    """The bare graph, and what is written of each table."""
    names = symbols.names()
    loose = BayesianNetwork(variables=tuple(map(symbols.variable, names)), parents=((),) * len(names))
    for name, statement in symbols.logical:
        _check_not_states(loose, name, statement)
    mentioned = {
        name: [names[v] for v in dict.fromkeys(variables_in(resolve_event(loose, statement.event)))]
        for name, statement in symbols.logical
    }
    families = families_of(symbols, mentioned)
    parents = parents_of(symbols, families, inherited_parents(base))
    position = loose.spellings.exact
    for child, its_parents in parents.items():
        for parent in its_parents:
            if not (leaf := loose.variables[position[parent]]).discrete:
                raise ModelError(
                    f"{parent} is a {leaf.adjective} variable, so it cannot be a parent of {child}",
                    families[child].span if child in families else symbols.arcs.get((parent, child)),
                    f"only a variable with states can have children: give {parent} states, or use `bins`",
                )
    return replace(
        loose, parents=tuple(tuple(position[p] for p in parents[name]) for name in names)
    ), families


def _check_not_states(model: BayesianNetwork, name: str, statement: s.Logical) -> None:
    """`Sky = sunny, cloudy` reads as an event, and was meant as a declaration."""
    parts = list(conjuncts([statement.event]))
    words = [part.word.text for part in parts if isinstance(part, Bare)]
    unknown = [word for word in words if model.spellings.get(word) is None and not states_called(model, word)]
    if len(unknown) == len(parts) > 1 and "," in typed(statement.span):
        states = listing([word.strip("{}[]") for word in words])
        raise ModelError(
            "states are declared with a colon", statement.span, f"write `{name_text(name)}: {states}`"
        )


def written_tables(
    graph: BayesianNetwork, families: Mapping[str, Family], symbols: SymbolTable, base: BayesianNetwork | None
) -> tuple[dict[int, CPD], list[str]]:
    """The table of each variable that has one written, and notes for the user."""
    tables: dict[int, CPD] = {}
    notes = list(symbols.notes)
    counts_up = any(variable.yes == 1 for variable in graph.variables)
    for name, family in families.items():
        v, heads = graph.spellings.exact[name], family.statements
        with at(family.span):
            if isinstance(heads, s.Logical):
                tables[v] = logical(graph, v, heads)
                continue
            first = heads[0].statement
            if len(heads) == 1 and isinstance(first, s.Entry) and isinstance(first.row, s.NoisyOr):
                tables[v] = noisy_or(graph, v, heads[0], first.row)
                continue
            maker = TableMaker(graph, v, _inherited_table(graph, v, base))
            tables[v] = maker.make(heads)
        notes += maker.notes[:5]
        rows = (row for head in heads for row in head.statement.values)
        # Beside variables that count 0, 1, the writer of `0.2, 0.8` may not expect yes to come first.
        assumed = counts_up and graph.variables[v].states == YES_NO and not symbols.is_settled(name)
        if (symbols.is_unnamed(name) or (assumed and not symbols.known.get(name))) and any(
            isinstance(row, s.Numbers) and len(row.numbers) > 1 for row in rows
        ):
            order = listing(graph.variables[v].states)
            how = "that they are first named" if symbols.is_unnamed(name) else "of the default"
            notes.append(f"The numbers of {name} go to its states in the order {how}: {order}.")
    return tables, notes


def written_network(symbols: SymbolTable, base: BayesianNetwork | None) -> BayesianNetwork:
    graph, families = outline(symbols, base)
    target = base.target if base else None
    if not families and (not base or base.bare):
        return replace(graph, target=target, notes=tuple(symbols.notes))
    if base:
        _check_connected(graph, symbols, base)
    kept = {v: table for v in range(len(graph.names)) if (table := _inherited_table(graph, v, base))}
    absent = [name for v, name in enumerate(graph.names) if name not in families and v not in kept]
    if absent:
        raise _no_table(graph, absent, symbols, families, base)
    tables, notes = written_tables(graph, families, symbols, base)
    every = tuple(tables.get(v) or kept[v] for v in range(len(graph.names)))
    return replace(graph, cpds=every, target=target, notes=tuple(notes))


def _inherited_table(graph: BayesianNetwork, v: int, base: BayesianNetwork | None) -> CPD | None:
    """The table that `use` brought, while its axes are still the same. Its variables keep their positions."""
    if not base or base.bare or v >= len(base.variables) or graph.parents[v] != base.parents[v]:
        return None
    same = all(graph.variables[u] == base.variables[u] for u in (v, *graph.parents[v]))
    return base.cpds[v] if same else None


def _check_connected(graph: BayesianNetwork, symbols: SymbolTable, base: BayesianNetwork) -> None:
    for v, name in enumerate(graph.names):
        if not (
            name in base.spellings.exact or name in symbols.declared or graph.parents[v] or graph.children[v]
        ):
            close = nearest(name, base.names)
            add = f"to add a variable, connect it with an arc or declare it: `{name_text(name)}: yes, no`"
            hint = f"did you mean {name_text(close)}? Or, {add}" if close else add
            raise ModelError(f"{name_text(name)} is not a variable of this model", symbols.places[name], hint)


def _no_table(
    graph: BayesianNetwork,
    absent: Sequence[str],
    symbols: SymbolTable,
    families: Mapping[str, Family],
    base: BayesianNetwork | None,
) -> ModelError:
    defined = [*families, *(base.names if base and not base.bare else ())]
    typos = ((name, nearest(name, set(defined) - {name})) for name in absent[:20] if len(name) > 2)
    name, close = next(((name, close) for name, close in typos if close), (absent[0], None))
    v = graph.spellings.exact[name]
    given = ", ".join(name_text(graph.names[p]) for p in graph.parents[v][:12])
    hint = (
        f"write P({name_text(name)} | {given}): and its rows" if given else f"write P({name_text(name)}) = …"
    )
    changed = [
        symbols.places[graph.names[u]] for u in (v, *graph.parents[v]) if graph.names[u] in symbols.places
    ]
    if base and not base.bare and name in base.spellings.exact:
        message = f"the parents or states in the table of {name} have changed, so it needs a new one"
        return ModelError(message, changed[0], hint)
    if close:
        hint = f"did you mean {name_text(close)} for {name_text(name)}? If not, {hint}"
    elif not given and len(families) == 1 and not graph.arcs[1:]:
        hint += "; the answer depends on this prior"
    span = changed[0] if changed else next(iter(families.values())).span
    return ModelError(
        f"there is no table for {listing([name_text(n) for n in absent], last=' or ')}", span, hint
    )
