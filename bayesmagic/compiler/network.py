"""A network from written arcs and tables, alone or on top of the one that `use` brought."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesmagic.common.names import name_text, natural_order, shared_stem, state_text
from bayesmagic.common.subscripts import step_hint
from bayesmagic.common.wording import did_you_mean, listing, nearest
from bayesmagic.compiler.bare_words import states_called
from bayesmagic.compiler.computed import computed_quantity, computing_formula, variables_with_computed
from bayesmagic.compiler.cpds import build_cpd
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.events import resolve_event
from bayesmagic.compiler.maybe_exclusive import with_maybe_exclusive
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.structure import WrittenFamily, families_of, parents_of
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.diagram import decision_cpd
from bayesmagic.model.evidence import variables_in
from bayesmagic.model.network import BayesianNetwork, CoreModel, unlinked
from bayesmagic.model.quantities import variables_of
from bayesmagic.model.variables import Variable

_MOST_NOTES = 5  # on one table


def written_network(
    symbols: SymbolTable, base: BayesianNetwork | None, decisions: Sequence[str] = ()
) -> BayesianNetwork:
    """`decisions` need no table."""
    graph, families = written_graph(symbols, base)
    target = base.target if base else None
    if not families and (not base or base.bare) and len(decisions) < len(graph.names):
        return replace(graph, target=target, notes=tuple(symbols.notes))
    if base:
        _check_connected(graph, symbols, base)
    kept = {v: cpd for v in range(len(graph.names)) if (cpd := inherited_cpd(graph, v, base))}
    kept |= {d: decision_cpd(graph, d) for d in map(graph.index, decisions)}
    absent = [name for v, name in enumerate(graph.names) if name not in families and v not in kept]
    if absent:
        raise _no_table(graph, absent, symbols, families, base)
    written, notes = written_cpds(graph, families, symbols, base)
    graph = with_maybe_exclusive(graph, symbols, families)
    cpds = tuple(written.get(v) or kept[v] for v in range(len(graph.names)))
    return replace(graph, cpds=cpds, target=target, notes=tuple(notes))


def known_in(base: CoreModel | None) -> dict[str, Variable | None]:
    """A model's variables by name. In a bare graph, `yes, no` is only a default, and gives None."""
    if base is None:
        return {}
    is_bare = isinstance(base, BayesianNetwork) and base.bare
    return {one.name: None if is_bare and one.states == YES_NO else one for one in base.variables}


def written_graph(
    symbols: SymbolTable, base: BayesianNetwork | None
) -> tuple[BayesianNetwork, dict[str, WrittenFamily]]:
    """The bare graph, and what is written of each table."""
    names = symbols.names()
    model = unlinked(variables_with_computed(symbols))
    for name, statement in symbols.logical:
        _check_not_states(model, name, statement)
    inputs = {name: [names[v] for v in _inputs_of(model, statement)] for name, statement in symbols.logical}
    families = families_of(symbols, inputs)
    parents = parents_of(symbols, families, base)
    position = model.spellings.exact
    for child, its_parents in parents.items():
        for parent in its_parents:
            if (leaf := model.variables[position[parent]]).domain not in ("discrete", "rate"):
                raise ModelError(
                    f"{parent} is a {leaf.adjective} variable, so it cannot be a parent of {child}",
                    families[child].span if child in families else symbols.arcs.get((parent, child)),
                    f"only a variable with states can have children: give {parent} states, or use `bins`",
                )
    numbered = tuple(tuple(position[parent] for parent in parents[name]) for name in names)
    return replace(model, parents=numbered), families


def _inputs_of(model: BayesianNetwork, statement: s.Logical) -> list[int]:
    if formula := computing_formula(model, statement):
        return list(variables_of(computed_quantity(model, statement, formula)))
    return list(dict.fromkeys(variables_in(resolve_event(model, statement.event))))


def written_cpds(
    graph: BayesianNetwork,
    families: Mapping[str, WrittenFamily],
    symbols: SymbolTable,
    base: BayesianNetwork | None,
) -> tuple[dict[int, CPD], list[str]]:
    """The CPD of each variable that has one written, and notes for the user."""
    cpds: dict[int, CPD] = {}
    notes = [*symbols.notes, *_binary_note(graph, families)]
    any_no_first = any(variable.yes == 1 for variable in graph.variables)
    for name, family in families.items():
        v = graph.spellings.exact[name]
        context = CPDContext(graph, v, family, inherited_cpd(graph, v, base), [])
        with at(family.span):
            cpds[v] = build_cpd(context)
        notes += context.notes[:_MOST_NOTES]
        if note := _order_note(graph.variables[v], family, symbols, any_no_first):
            notes.append(note)
    return cpds, notes


def _binary_note(graph: BayesianNetwork, families: Mapping[str, WrittenFamily]) -> list[str]:
    """For variables with only 0 or 1 named, unless another shows that the cell counts in 0 and 1."""
    binary = [one for one in graph.variables if one.yes is not None and one.numbers and one.name in families]
    if not binary or not all(one.partial for one in binary):
        return []
    names = [name_text(one.name) for one in binary]
    return [f"Read as 0 or 1: {listing(names)}. If there are more states, declare them: `{names[0]}: 1..6`."]


def _order_note(
    variable: Variable, family: WrittenFamily, symbols: SymbolTable, any_no_first: bool
) -> str | None:
    """Says which state gets which number, if the cell gives no order. It stops if two orders are likely."""
    rows = (row for head in family.heads for row in head.statement.values)
    row = next((row for row in rows if isinstance(row, s.Numbers) and len(row.numbers) > 1), None)
    if row is None:
        return None
    name = variable.name
    is_default = (
        variable.states == YES_NO and not symbols.has_all_states(name) and not symbols.known.get(name)
    )
    if is_default and any_no_first:
        # Beside variables that count 0, 1, the writer of `0.2, 0.8` may not expect yes to come first.
        raise _two_orders(variable, YES_NO[::-1], row.span)
    if not symbols.has_unordered_states(name):
        return None
    has_own_order = variable.yes is not None or variable.numbers or shared_stem(variable.states)
    usual = tuple(natural_order(variable.states))
    if variable.yes is not None and not variable.numbers:
        usual = (variable.states[variable.yes], variable.states[1 - variable.yes])
    if has_own_order and usual != variable.states:
        raise _two_orders(variable, usual, row.span)
    states = listing(variable.states)
    return f"The numbers of {name} go to its states in the order that they are first named: {states}."


def _two_orders(variable: Variable, other: Sequence[str], span: Span) -> ModelError:
    name = name_text(variable.name)
    first, second = (f"`{name}: {', '.join(map(state_text, states))}`" for states in (variable.states, other))
    hint = f"add the line {first} or {second}"
    return ModelError(f"nothing says in which order these numbers go to the states of {name}", span, hint)


def _check_not_states(model: BayesianNetwork, name: str, statement: s.Logical) -> None:
    """`Sky = sunny, cloudy` reads as an event, and was meant as a declaration."""
    parts = list(s.conjuncts([statement.event]))
    words = [part.word.text for part in parts if isinstance(part, s.Bare)]
    unknown = [word for word in words if word not in model.spellings and not states_called(model, word)]
    if len(unknown) == len(parts) > 1 and "," in statement.span.typed:
        hint = f"write `{name_text(name)}: {listing([word.strip('{}[]') for word in words])}`"
        raise ModelError("states are declared with a colon", statement.span, hint)


def inherited_cpd(graph: BayesianNetwork, v: int, base: BayesianNetwork | None) -> CPD | None:
    """The CPD that `use` brought, while its axes are still the same. Its variables keep their positions."""
    if not base or base.bare or v >= len(base.variables) or graph.parents[v] != base.parents[v]:
        return None
    same = all(graph.variables[u] == base.variables[u] for u in graph.family(v))
    return base.cpds[v] if same else None


def _check_connected(graph: BayesianNetwork, symbols: SymbolTable, base: BayesianNetwork) -> None:
    """Under `use`, a new name that stands apart is more likely a misspelling than a new variable."""
    for v, name in enumerate(graph.names):
        is_new = name not in base.spellings.exact and name not in symbols.declared
        if is_new and not graph.parents[v] and not graph.children[v]:
            add = f"to add a variable, connect it with an arc or declare it: `{name_text(name)}: yes, no`"
            hint = did_you_mean(name, base.names, name_text, f"Or, {add}") or add
            raise ModelError(f"{name_text(name)} is not a variable of this model", symbols.places[name], hint)


def _no_table(
    graph: BayesianNetwork,
    absent: Sequence[str],
    symbols: SymbolTable,
    families: Mapping[str, WrittenFamily],
    base: BayesianNetwork | None,
) -> ModelError:
    """The mistake for variables that have no CPD. It points at one that looks misspelt, if any does."""
    inherited = set(base.names if base and not base.bare else ())
    defined = inherited.union(families)
    typos = ((name, nearest(name, defined - {name})) for name in absent[:20] if len(name) > 2)
    name, meant = next(((name, meant) for name, meant in typos if meant), (absent[0], None))
    v = graph.spellings.exact[name]
    given = ", ".join(name_text(graph.names[parent]) for parent in graph.parents[v][:12])
    hint = (
        f"write P({name_text(name)} | {given}): and its rows" if given else f"write P({name_text(name)}) = …"
    )
    family = (graph.names[u] for u in (v, *graph.parents[v]))
    places = [symbols.places[member] for member in family if member in symbols.places]
    if name in inherited:
        message = f"the parents or states in the table of {name} have changed, so it needs a new one"
        return ModelError(message, places[0], hint)
    if of_time := step_hint(name):
        hint = of_time
    elif meant:
        hint = f"did you mean {name_text(meant)} for {name_text(name)}? If not, {hint}"
    elif not given and len(families) == 1 and len(graph.arcs) <= 1:
        hint += "; the answer depends on this prior"
    span = places[0] if places else next(iter(families.values())).span
    names = listing([name_text(one) for one in absent], last=" or ")
    return ModelError(f"there is no table for {names}", span, hint)
