"""The moves of a search for arcs, as steps."""

from __future__ import annotations

from functools import partial
from itertools import accumulate

from bayesmagic.common.names import name_text
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import ArcMove, SearchTrace
from bayesmagic.questions.shared.steps import MOST_STEPS, Step, Walkthrough, marked_svg
from bayesmagic.render.document import Block, Line, Note, muted, strong
from bayesmagic.render.labels import names_of
from bayesmagic.render.learning import METHOD_NAMES, score_text

_NO_MOVES = (
    "This search finds the best {} outright, and makes no moves. These are its arcs, parents first, "
    "with what each adds."
)


def scores_after(search: SearchTrace) -> list[float]:
    """At the start, and after each move."""
    gains = [move.gain for move in search.moves]
    return list(accumulate(gains, initial=search.score - sum(gains)))


def search_walkthrough(network: BayesianNetwork, search: SearchTrace) -> Walkthrough:
    learned, scores, name = set(search.arcs), scores_after(search), METHOD_NAMES[search.method]
    kept = [frozenset(u for u in its if (u, v) not in learned) for v, its in enumerate(network.parents)]
    parents = list(kept)

    def step(title: str, blocks: list[Block], touched: tuple[int, ...] = ()) -> Step:
        graph = BayesianNetwork(
            variables=network.variables, parents=tuple(tuple(sorted(its)) for its in parents)
        )
        return Step(title, blocks, touched, partial(marked_svg, graph, touched))

    opening = "Start with the given arcs" if any(kept) else "Start with no arcs"
    steps = [step(opening, [Line([f"{name} = ", strong(score_text(scores[0]))], 1)])]
    for move, score in zip(search.moves[:MOST_STEPS], scores[1:], strict=False):
        _apply(move, parents, kept)
        gain = f"gains {score_text(move.gain)}" if move.gain >= 0 else f"loses {score_text(-move.gain)}"
        blocks: list[Block] = [Line([f"{name} = ", strong(score_text(score)), muted(f" · this {gain}")], 1)]
        for v in (move.child,) if move.action in ("add", "remove") else (move.child, move.parent):
            blocks.append(
                Line(
                    f"Parents of {names_of(network, [v])}: {names_of(network, sorted(parents[v])) or 'none'}",
                    1,
                )
            )
        if move.action == "restart":
            blocks.append(
                Note("A restart also drops the other learned arcs into both ends, and climbs from there.")
            )
        steps.append(step(_title(network, move), blocks, (move.parent, move.child)))
    left_out = max(len(search.moves) - MOST_STEPS, 0)
    return Walkthrough(network, steps, after=[Note(_method_note(network, search))], left_out=left_out)


def _apply(move: ArcMove, parents: list[frozenset[int]], kept: list[frozenset[int]]) -> None:
    action, parent, child, _ = move
    if action == "restart":
        parents[parent], parents[child] = kept[parent] | {child}, kept[child]
        return
    parents[child] ^= {parent}
    if action == "reverse":
        parents[parent] |= {child}


def _title(network: BayesianNetwork, move: ArcMove) -> str:
    arc = " → ".join(name_text(network.names[v]) for v in (move.parent, move.child))
    return (
        f"Restart, with {arc} reversed" if move.action == "restart" else f"{move.action.capitalize()} {arc}"
    )


def _method_note(network: BayesianNetwork, search: SearchTrace) -> str:
    if search.method == "tree":
        return _NO_MOVES.format("tree")
    if not search.climbed:
        return f"{_NO_MOVES.format('graph')} Add `steps 20` to climb greedily instead."
    asked = network.learned.spec.steps if network.learned else None
    if asked is None:
        return (
            "Hill climbing, at first among related pairs. Restarts that led to nothing better are not listed."
        )
    ending = "It stopped as asked." if len(search.moves) == asked else "No further move gains."
    return f"Greedy hill climbing: each move is the best that adds, removes or reverses one arc. {ending}"
