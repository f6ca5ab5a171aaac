"""A cell with decisions or utilities: an influence diagram, on top of what is written, used or learned."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from bayesmagic.common.names import casefold, name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.network import known_in, written_network
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.symbols import SymbolTable, declares
from bayesmagic.compiler.unnamed import with_names
from bayesmagic.compiler.utilities import prices_guesses, with_costs, with_utilities
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model import graph
from bayesmagic.model.diagram import decision_order, with_costs_of
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.utilities import GUESS

# Compiles definitions that hold no decision and no utility.
Compile = Callable[[Sequence[s.Definition]], CoreModel]


def with_decisions(
    definitions: Sequence[s.Definition], base: CoreModel | None, compile_plain: Compile
) -> CoreModel:
    decisions = [one for one in definitions if isinstance(one, s.Decision)]
    tables = [one for one in definitions if isinstance(one, s.UtilityTable)]
    rest: list[s.Definition] = [
        one for one in definitions if not isinstance(one, s.Decision | s.UtilityTable)
    ]
    network = base if isinstance(base, BayesianNetwork) else None
    chosen = {casefold(word.text) for one in decisions for word in one.names}
    if not chosen and not (network and network.is_diagram) and all(map(prices_guesses, tables)):
        model = compile_plain(rest)
        model = with_costs_of(base, model) if base else model
        return with_costs(model, tables) if tables else model

    first = [*decisions, *tables, *rest][0].span
    rows = next((one for one in rest if isinstance(one, s.Sourced) and one.keyword != "use"), None)
    if rows and network and network.is_diagram:
        hint = "learn the network first, and add its decisions and utilities in a cell that uses it"
        raise ModelError("a model that has decisions or utilities cannot be learned again", rows.span, hint)
    if rows or (base and base.learned):
        learned, rest = _split_at_decisions(rest, chosen)
        base = compile_plain(learned)
    if isinstance(base, JointDistribution):
        hint = "write arcs such as `A -> B` beside the data, or tables in place of the joint one"
        raise ModelError("decisions need a network, and this model is a joint distribution", first, hint)
    if isinstance(base, TunedClassifier):
        hint = f"leave `tune` out, or price its guesses with `loss({GUESS} = …, CLASS = …) = 5`"
        raise ModelError("decisions need one joint distribution, and `tune` weighs the tables", first, hint)
    settings = (one for one in rest if isinstance(one, s.Setting) and not isinstance(one, s.SeedSetting))
    if stray := next((one for one in settings if not declares(one)), None):
        message = f"`{stray.keyword}` does not apply to a model with decisions or utilities"
        raise ModelError(message, stray.span, "move it to the cell that learns the network")
    written = [one for one in rest if not isinstance(one, s.Sourced | s.Setting) or declares(one)]
    if base and not (written or decisions or tables):
        return base
    if not (base or written or decisions):
        raise ModelError("this cell has utilities and no variables", first, "add tables, or `use NAME`")
    diagram = _written_diagram(written, decisions, tables, base, first)
    if guess := next((t for t in tables if prices_guesses(t) and GUESS not in diagram.spellings), None):
        message = f"`{GUESS}` is a classifier's one decision, and this model has decisions or utilities too"
        raise ModelError(message, guess.span, f"declare it: `decision {GUESS}: …`")
    try:
        return with_utilities(diagram, tables)
    except ModelError as error:
        if not diagram.decisions and error.hint == diagram.variables_hint():
            error.hint += "; a choice needs a line such as `decision D: go, stay`, and a chance its P(…)"
        raise


def _split_at_decisions(
    definitions: Sequence[s.Definition], decisions: Collection[str]
) -> tuple[list[s.Definition], list[s.Definition]]:
    """The definitions that are learned first, and those that lead into a decision or depend on one."""
    later = set(decisions)

    def named(one: s.Definition) -> list[str]:
        """What a table or a formula defines, and then what it is given."""
        words: list[s.Word] = []
        if isinstance(one, s.TableStatement):
            words = [s.word_of(leaf) for leaf in s.leaves([*one.head.targets, *one.head.given])]
        elif isinstance(one, s.Logical):
            words = [one.name, *map(s.word_of, s.leaves([one.event]))]
        return [casefold(word.text) for word in words]

    families = [names for names in map(named, definitions) if names]
    while more := {names[0] for names in families if not later.isdisjoint(names)} - later:
        later |= more
    before: list[s.Definition] = []
    after: list[s.Definition] = []
    for one in definitions:
        if isinstance(one, s.Arcs):
            for tails, heads in one.links:
                for head in heads:
                    side = after if casefold(head.text) in later else before
                    side.append(s.Arcs(((tails, (head,)),), one.span))
        else:
            names = [*named(one), *(casefold(word.text) for word in declares(one))]
            (before if later.isdisjoint(names) else after).append(one)
    return before, after


def _written_diagram(
    written: Sequence[s.Definition],
    decisions: Sequence[s.Decision],
    tables: Sequence[s.UtilityTable],
    base: BayesianNetwork | None,
    first: Span,
) -> BayesianNetwork:
    statements = [*written, *_option_declarations(decisions, written, base)]
    named, notes = with_names(statements) if base is None else (statements, [])
    symbols = SymbolTable(named, known_in(base))
    symbols.notes += notes
    places = {symbols.spelled(word.text): word.span for one in decisions for word in one.names}
    associational = base.associational if base else frozenset()
    if base:
        from bayesmagic.compiler.writer import effects_need_identification  # which loads every file format

        if base.costs:
            symbols.notes.append("The classifier's costs are left out: only the utilities count here.")
        if base.learned and effects_need_identification(base):
            associational = frozenset(base.discrete)
        base = _with_arcs_cut(base, places, associational, symbols.notes)
    names = list(dict.fromkeys([*(base.names[d] for d in base.decisions), *places] if base else places))
    defined = [
        *((name, head.statement.span) for head in symbols.heads for name, _ in head.targets),
        *((name, statement.span) for name, statement in symbols.logical),
    ]
    _check_no_arc_into_utility(symbols, tables, {*names, *symbols.known, *dict(defined)})
    for child, span in defined:
        if child in names:
            hint = f"remove this; to say what is known when deciding, write an arc: `A -> {name_text(child)}`"
            raise ModelError(f"{name_text(child)} is a decision, so it has no probabilities", span, hint)

    network = written_network(symbols, base, names)
    for name in names:
        if not network.variables[network.index(name)].discrete:
            raise ModelError(f"a decision needs options, and {name} has no states", places[name])
    if base:
        _check_utilities_still_fit(network, base, symbols, first)
    return replace(
        network,
        decisions=decision_order(network.parents, [network.spellings.exact[name] for name in names]),
        utilities=base.utilities if base else (),
        associational=associational,
        target=None,
    )


def _option_declarations(
    decisions: Sequence[s.Decision], written: Sequence[s.Definition], base: BayesianNetwork | None
) -> Iterator[s.Declaration]:
    """Each decision's options as states. They are yes and no, if nothing else gives them."""
    declared = {casefold(word.text) for one in written for word in declares(one)}
    for one in decisions:
        for word in one.names:
            has_states = casefold(word.text) in declared or (base and word.text in base.spellings)
            if one.states or not has_states:
                yield s.Declaration((word,), one.states or YES_NO, one.span)


def _check_utilities_still_fit(
    network: BayesianNetwork, base: BayesianNetwork, symbols: SymbolTable, first: Span
) -> None:
    for utility in base.utilities:
        for p in utility.parents:
            if network.variables[p] != base.variables[p]:
                message = f"{utility.title(base.variables)} is written for other states of {base.names[p]}"
                raise ModelError(message, symbols.declared_at.get(base.names[p], first), "write a new model")


def _check_no_arc_into_utility(
    symbols: SymbolTable, tables: Sequence[s.UtilityTable], variables: Collection[str]
) -> None:
    """Books draw such arcs. Here they would make a variable, which then lacks a table."""
    spellings = {casefold(table.head.name.text) for table in tables if table.head.name}
    if any(table.head.name is None for table in tables):
        spellings |= {"u", "utility", "loss"}
    for (_, child), span in symbols.arcs.items():
        if casefold(child) in spellings and child not in variables:
            hint = "remove this arc: the head of its table names what it depends on"
            raise ModelError(f"{name_text(child)} is a utility, so it needs no arcs", span, hint)


def _with_arcs_cut(
    base: BayesianNetwork, places: dict[str, Span], associational: Collection[int], notes: list[str]
) -> BayesianNetwork:
    """A variable that becomes a decision loses its arcs: its causes need not be known when deciding."""
    turned = [v for v, name in enumerate(base.names) if name in places and v not in base.decisions]
    for v in turned:
        name = name_text(base.names[v])
        if v in associational:
            hint = "write its arcs and the tables of its children, in a model with nothing hidden"
            raise ModelError(
                f"the data does not settle what choosing {name} would do", places[base.names[v]], hint
            )
        if base.parents[v]:
            causes = listing([base.names[p] for p in base.parents[v]], last=" and ")
            notes.append(f"{name} is now a decision, so it no longer depends on {causes}.")
    return replace(base, parents=tuple(map(tuple, graph.cut(base.parents, turned))), learned=None)
