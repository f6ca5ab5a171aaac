"""Yes/no variables whose priors make 1, and which may have been meant as the states of one variable.

They stay separate variables, which is right for any question about just one of them. Each is marked, so that
a question whose answer depends on which was meant can stop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from bayesmagic.common.names import are_opposites, stem
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.compiler.structure import WrittenFamily
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.language import syntax as s
from bayesmagic.model.assumptions import exclusivity_error
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork

_MOST_PRIORS = 60  # a cell with more was written by a program, or by someone who knows the language


def with_maybe_exclusive(
    graph: BayesianNetwork, symbols: SymbolTable, families: Mapping[str, WrittenFamily]
) -> BayesianNetwork:
    priors = dict(_bare_priors(graph, symbols, families))
    if not 1 < len(priors) <= _MOST_PRIORS:
        return graph
    variables = list(graph.variables)
    for names in _making_one(priors, graph.names):
        members = [graph.spellings.exact[name] for name in names]
        below = [reachable(graph.children, [v]) for v in members]
        shared = {graph.names[v] for a, b in combinations(below, 2) for v in a & b}
        if _are_plainly_two(names, priors, below) or not all(
            _is_union(families[one], names) for one in shared
        ):
            continue
        if shared:
            raise exclusivity_error(graph, names, min(families[name].span for name in shared))
        for v in members:
            variables[v] = replace(variables[v], maybe_exclusive=names)
    return replace(graph, variables=tuple(variables))


def _bare_priors(
    graph: BayesianNetwork, symbols: SymbolTable, families: Mapping[str, WrittenFamily]
) -> Iterator[tuple[str, s.Number]]:
    """Each new, undeclared variable that has just the line `P(Name) = number`."""
    for name, family in families.items():
        if family.parents or len(family.heads) != 1 or name in symbols.declared or name in symbols.known:
            continue
        (head,) = family.heads
        number, target = s.only_number(head.statement.values[0]), head.targets[0][1]
        is_yes_no = graph.variables[graph.spellings.exact[name]].yes is not None
        if number and 0 < number.value < 1 and isinstance(target, s.Bare) and is_yes_no:
            yield name, number


def _making_one(priors: Mapping[str, s.Number], variables: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Whole series, such as Urn1 to Urn3 or A to C; and among other names, those on neighbouring lines."""

    def is_whole(names: Sequence[str]) -> bool:
        numbers = [priors[name] for name in names]
        return makes_one(numbers, total(numbers))

    series: dict[str, list[str]] = defaultdict(list)
    for name in priors:
        series["" if len(name) == 1 else stem(name)].append(name)
    # V1 and V2 beside a V3 with a table of its own are only numbered.
    numbered = {stem(name) for name in variables if name not in priors and stem(name) != name}
    for shared, names in series.items():
        if len(names) > 1 and shared not in numbered and is_whole(names):
            yield tuple(names)
    others = [names[0] for names in series.values() if len(names) == 1]
    while others:
        end = next((end for end in range(2, len(others) + 1) if is_whole(others[:end])), 1)
        if end > 1:
            yield tuple(others[:end])
        others = others[end:]


def _are_plainly_two(names: Sequence[str], priors: Mapping[str, s.Number], below: Sequence[set[int]]) -> bool:
    """Two fair coins, or the A and B of an exercise; unless a table is given one and ignores the other."""
    if len(names) != 2 or are_opposites(*names):
        return False
    are_halves, are_letters = priors[names[0]].value * 2 == 1, all(len(name) == 1 for name in names)
    are_treated_alike = (len(below[0]) > 1) == (len(below[1]) > 1)
    return (are_halves and are_letters) or ((are_halves or are_letters) and are_treated_alike)


def _is_union(family: WrittenFamily, names: Sequence[str]) -> bool:
    """Whether this is an `or` of some events. Any other child of two only makes sense if both can happen."""
    event = family.logical.event if family.logical else None
    return isinstance(event, s.Junction) and event.sign == "or" and set(family.parents) < set(names)
