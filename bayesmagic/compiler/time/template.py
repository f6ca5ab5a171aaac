"""A dynamic network from written arcs and tables, alone or on top of the one that `use` brought."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bayesmagic.common.names import casefold
from bayesmagic.common.subscripts import at_lag, at_step, subscripted
from bayesmagic.compiler.network import inherited_cpd, known_in, written_cpds, written_graph
from bayesmagic.compiler.symbols import SymbolTable, declares
from bayesmagic.compiler.time.words import subscripts_of
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.dynamic import DynamicNetwork, check_first_tables, check_template, stand_in_table
from bayesmagic.model.network import CoreModel
from bayesmagic.model.variables import Variable


class Template(NamedTuple):
    graph: DynamicNetwork  # bare
    written: dict[int, CPD]
    places: dict[str, Span]  # of each node's table, or else of its name


def process_name(name: str) -> str:
    place = subscripted(name)
    return place.name if place else name


def _key(name: str) -> str:
    """What spellings of one process share. Letter case counts only in a name of one or two letters."""
    return casefold(name) if len(name) > 2 else name


class _SharedStates(SymbolTable):
    """What is said of the states of any step of a process holds for all its steps."""

    def _add_new(self, word: s.Word) -> str:
        name = super()._add_new(word)
        self._mentions[name] = self._mentions[process_name(name)]
        self._binomials[name] = self._binomials[process_name(name)]
        return name


def check_can_change(
    definitions: Sequence[s.Definition], classifier: bool, base: CoreModel | None
) -> DynamicNetwork | None:
    """Refuses what has no meaning over time. Returns the model that `use` brought."""
    if classifier:
        raise ModelError("a classifier has no steps", hint="start the cell with %%bayesnet")
    for one in definitions:
        if isinstance(one, s.Decision | s.UtilityTable | s.ClassSetting):
            hint = "write each step's variables under names of their own"
            raise ModelError("a model over time has no class, decisions or utilities", one.span, hint)
        if isinstance(one, s.Sourced) and one.keyword == "update":
            hint = "write `data` with all the sequences instead"
            raise ModelError("`update` cannot tell whether new rows go on from the old ones", one.span, hint)
        if isinstance(one, s.Sourced) and one.keyword == "use" and not isinstance(base, DynamicNetwork):
            raise ModelError(
                "this model has no steps, so [t] cannot be added to it", one.span, "write all its tables here"
            )
    return base if isinstance(base, DynamicNetwork) else None


def nodes_in(definitions: Sequence[s.Definition], base: DynamicNetwork | None) -> dict[str, s.Word | None]:
    """Each name that has a subscript, and where it is first typed."""
    nodes: dict[str, s.Word | None] = {
        name: None for name in (base.names if base else ()) if subscripted(name)
    }
    spellings = {_key(name): name for name in (base.processes.names if base else ())}
    for typed, word in subscripts_of(definitions):
        place = typed._replace(name=spellings.setdefault(_key(typed.name), typed.name))
        if place.kind not in ("step", "relative"):
            hint = "a table is for [t], or for one step"
            raise ModelError(f"{word.text} belongs in a question", word.span, hint)
        if place.kind == "step" and place.step < 0:
            hint = "steps start at 0 or 1, and the step before t is [t-1]"
            raise ModelError(f"{word.text} is before the first step", word.span, hint)
        if place.kind == "step":
            name = at_step(place.name, place.step)
        else:
            name = at_lag(place.name, -place.step) if place.step <= 0 else f"{place.name}[t+{place.step}]"
        nodes.setdefault(name, s.Word(name, word.span))
    return nodes


def template_of(
    definitions: Sequence[s.Definition],
    base: DynamicNetwork | None,
    columns: Mapping[str, Variable] | None = None,
) -> Template:
    """`columns` holds the processes whose states come from data. With them, no table need be written."""
    nodes = nodes_in(definitions, base)
    for name, word in list(nodes.items()):
        if word and columns is not None:  # `Price[t-1] -> Sales[t]` leaves Price[t] to be learned too
            shared = at_lag(process_name(name), 0)
            nodes.setdefault(shared, s.Word(shared, word.span))
    settled = {**(columns or {}), **_inherited_processes(base)}  # the processes whose states are known
    subscripted_processes = {process_name(name) for name in nodes}
    static = (name for name in settled if name not in subscripted_processes)
    known = [*(base.names if base else ()), *static, *(n for n in nodes if process_name(n) in settled)]
    # The symbol table does not look inside formulas, so an arc with no tail introduces each node.
    typed = tuple(word for word in nodes.values() if word)
    named = [s.Arcs((((), (word,)),), word.span) for word in typed]
    statements = [*named, *(_for_every_step(one, nodes) for one in definitions)]
    states = {name: (one := settled.get(process_name(name))) and replace(one, name=name) for name in known}
    symbols = _SharedStates(statements, states)
    graph, families = written_graph(symbols, base)
    # A computed variable's states are known only now, and its other steps must have them too.
    computed = {process_name(name): graph.variables[graph.index(name)] for name, _ in symbols.logical}
    if steps := [
        name for name in nodes if process_name(name) in computed and name not in dict(symbols.logical)
    ]:
        states |= {name: replace(computed[process_name(name)], name=name) for name in steps}
        symbols = _SharedStates(statements, states)
        graph, families = written_graph(symbols, base)
    places = {**symbols.places, **{child: span for (_, child), span in symbols.arcs.items()}}
    places |= {name: family.span for name, family in families.items()}
    needs_tables = columns is None and bool(families or (base and not base.bare))

    def stands_in(v: int) -> bool:
        name, place = graph.names[v], subscripted(graph.names[v])
        if name in families or graph.parents[v] or place is None:
            return False
        if base and v < len(base.names) and v not in base.stand_ins:
            return False
        return needs_tables or place.kind != "relative" or place.step != 0

    stand_ins = frozenset(filter(stands_in, range(len(graph.names))))
    sequence = next((one.words for one in definitions if isinstance(one, s.SequenceSetting)), None)
    network = DynamicNetwork(
        variables=graph.variables,
        parents=graph.parents,
        stand_ins=stand_ins,
        sequence=base.sequence if base and sequence is None else next((w.text for w in sequence or ()), None),
    )
    check_template(network, places)
    if not network.changing:
        raise ModelError(
            "no variable changes from step to step", hint="write an arc such as `X[t-1] -> X[t]`"
        )
    written, notes = written_cpds(graph, families, symbols, base)
    return Template(replace(network, notes=tuple(notes)), written, places)


def _inherited_processes(base: DynamicNetwork | None) -> dict[str, Variable]:
    if base is None:
        return {}
    if base.bare:
        return {name: one for name, one in known_in(base.processes).items() if one}
    return dict(zip(base.processes.names, base.processes.variables, strict=True))


def _for_every_step(statement: s.Definition, nodes: Mapping[str, object]) -> s.Definition:
    """`Sky: …` declares each step of Sky."""
    words = tuple(
        s.Word(name, word.span)
        for word in declares(statement)
        for name in [node for node in nodes if _key(process_name(node)) == _key(process_name(word.text))]
        or [word.text]
    )
    if isinstance(statement, s.Declaration):
        return statement._replace(names=words)
    return replace(statement, words=words) if words and isinstance(statement, s.Setting) else statement


def written_over_time(definitions: Sequence[s.Definition], base: DynamicNetwork | None) -> DynamicNetwork:
    graph, written, places = template_of(definitions, base)
    if not written and (base is None or base.bare):
        return graph
    cpds = []
    for v, name in enumerate(graph.names):
        cpd = written.get(v) or inherited_cpd(graph, v, base)
        if v in graph.stand_ins:
            cpd = stand_in_table(graph.variables[v])
        elif cpd is None or (base and v in base.stand_ins and v not in written):
            raise ModelError(
                f"there is no table for {name}", places.get(name), "give it one, with all its parents"
            )
        cpds.append(cpd)
    network = replace(graph, cpds=tuple(cpds), hidden_process=base.hidden_process if base else None)
    check_first_tables(network, places)
    return network
