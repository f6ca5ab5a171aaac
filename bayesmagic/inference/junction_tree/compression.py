"""From a network to its sparse junction tree, by zero compression (Jensen and Andersen, 1990).

One propagation of true and false finds every entry that the tables' zeros rule out. The rest are numbered.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, aligned
from bayesmagic.common.indexing import flat_index
from bayesmagic.common.progress import progress
from bayesmagic.inference.factors import Factor
from bayesmagic.inference.junction_tree.cliques import LARGE, Clique, junction_tree, top_down
from bayesmagic.inference.junction_tree.propagation import Home, Messages, SparseJunctionTree
from bayesmagic.inference.ordering import Ordering
from bayesmagic.model.network import BayesianNetwork

_NO_INDEX = np.zeros(0, dtype=np.intp)


@dataclass(eq=False, repr=False)
class _Node:
    """A clique during compilation. `up`, `down` and `route` become those of its `Messages` and `Home`."""

    scope: tuple[int, ...]  # its own variables, then those of its separator
    shared: int  # how many are in the separator
    parent: _Node | None
    depth: int
    children: list[_Node] = field(default_factory=list)
    tables: list[Factor] = field(default_factory=list)
    cells: Ints = field(default_factory=lambda: _NO_INDEX)  # the entries kept, as places in the dense table
    reached: Mask = field(default_factory=lambda: np.ones((), dtype=bool))  # the separator's entries kept
    up: Ints = field(default_factory=lambda: _NO_INDEX)
    down: Ints = field(default_factory=lambda: _NO_INDEX)
    size: int = 1  # of the separator
    start: int = 0  # of its entries in the tree's one vector
    route: int = 0

    @property
    def separator(self) -> tuple[int, ...]:
        return self.scope[len(self.scope) - self.shared :]

    @property
    def entries(self) -> slice:
        return slice(self.start, self.start + len(self.cells))

    @property
    def alone(self) -> bool:
        """Whether its messages get numpy calls of their own, which can be skipped and need no gathering."""
        return self.parent is None or max(len(self.cells), len(self.parent.cells)) > LARGE


def compile_junction_tree(
    network: BayesianNetwork, ordering: Ordering, most_cost: float
) -> SparseJunctionTree | None:
    """The tree, or None if one propagation would be more than `most_cost`."""
    sizes = network.sizes
    nodes = _nodes(junction_tree(sizes, ordering))
    holders: dict[int, list[_Node]] = {}
    for node in sorted(nodes, key=lambda node: math.prod(sizes[v] for v in node.scope)):
        for v in node.scope:
            holders.setdefault(v, []).append(node)
    for v in holders:
        family = network.family(v)
        node = next(node for node in holders[v] if set(family).issubset(node.scope))
        node.tables.append((family, network.table(v).values))

    with progress("compiling", 2 * len(nodes)) as advance:
        passes = 0
        for node in reversed(nodes):
            _prune_upward(node, sizes)
            passes += len(node.cells) * (1 + len(node.children))
            if passes > 2 * most_cost:  # the way down seldom prunes half of what is left
                return None
            advance(1)
        values = {}
        for node in nodes:
            values[node] = _prune_downward(node, sizes)
            advance(1)

    nodes.sort(key=lambda node: (node.depth, node.alone))
    batches = _lay_out(nodes)
    base = np.concatenate([values[node] for node in nodes])
    for children, up, parents, down, size in reversed(batches):
        message = np.bincount(up, base[children], size)
        base[children] /= np.where(message > 0, message, 1).take(up)
        np.multiply.at(base, np.r_[parents], message.take(down))
    homes = {}
    for v, its in holders.items():
        node = min(its, key=lambda node: len(node.cells))
        stride = math.prod(sizes[u] for u in node.scope[node.scope.index(v) + 1 :])
        homes[v] = Home(node.entries, node.cells // stride % sizes[v], node.route)
    tree = SparseJunctionTree(base, batches, homes, network.starts)
    return tree if tree.cost <= most_cost else None


def _nodes(root: Clique) -> list[_Node]:
    """Parents first."""
    nodes = {root: _Node(tuple(sorted(root.members)), 0, None, 0)}
    for clique in top_down(root):
        parent = nodes[clique]
        for child in clique.children:
            shared = child.members & clique.members
            # With the separator last, neighbouring entries add into different places, which is faster.
            scope = (*sorted(child.members - shared), *sorted(shared))
            nodes[child] = _Node(scope, len(shared), parent, parent.depth + 1)
            parent.children.append(nodes[child])
    return list(nodes.values())


def _prune_upward(node: _Node, sizes: Sequence[int]) -> None:
    """Keep the entries that this clique's tables and all below it allow."""
    allowed = np.ones([sizes[v] for v in node.scope], dtype=bool)
    masks = [(scope, values > 0) for scope, values in node.tables]
    for scope, mask in [*masks, *((child.separator, child.reached) for child in node.children)]:
        if not mask.all():
            allowed &= aligned((scope, mask), node.scope)
    node.cells = np.flatnonzero(allowed)
    shape = [sizes[v] for v in node.separator]
    node.reached = np.reshape(allowed.reshape(-1, math.prod(shape)).any(axis=0), shape)


def _prune_downward(node: _Node, sizes: Sequence[int]) -> Floats:
    """Keep of those the entries that the parent allows, index them, and return the product of the tables."""
    reached = node.reached.ravel()
    places = node.cells % len(reached)
    kept = reached.take(places)
    node.cells, node.up = node.cells[kept], (reached.cumsum() - 1).take(places[kept])
    shape = [sizes[v] for v in node.scope]
    states = dict(zip(node.scope, np.unravel_index(node.cells, shape) if shape else (), strict=True))

    def places_in(scope: tuple[int, ...]) -> Ints:
        return flat_index([states[v] for v in scope], [sizes[v] for v in scope], len(node.cells))

    for child in node.children:
        places = places_in(child.separator)
        child.reached = np.zeros(child.reached.size, dtype=bool)
        child.reached[places] = True
        numbers = child.reached.cumsum()
        child.down, child.size = numbers.take(places) - 1, int(numbers[-1])
    values = np.ones(len(node.cells))
    for scope, table in node.tables:
        values *= table.take(places_in(scope))
    return values


def _lay_out(nodes: list[_Node]) -> list[Messages]:
    """Place the nodes in this order, and gather each level's small messages into one batch."""
    start = 0
    for node in nodes:
        node.start, start = start, start + len(node.cells)
    batches: list[Messages] = []
    for _, group in groupby(nodes[1:], key=lambda node: node if node.alone else node.depth):
        arcs = [(node, node.parent) for node in group if node.parent]
        offsets = np.cumsum([0, *(node.size for node, _ in arcs)]).tolist()
        for node, parent in arcs:
            node.route = parent.route | 1 << len(batches)
        children = slice(arcs[0][0].start, arcs[-1][0].entries.stop)
        if len(arcs) == 1:
            ((node, parent),) = arcs
            batches.append(Messages(children, node.up, parent.entries, node.down, node.size))
            continue
        up = np.concatenate([node.up + offset for (node, _), offset in zip(arcs, offsets, strict=False)])
        down = np.concatenate([node.down + offset for (node, _), offset in zip(arcs, offsets, strict=False)])
        parents = np.concatenate([np.arange(parent.start, parent.entries.stop) for _, parent in arcs])
        batches.append(Messages(children, up, parents, down, offsets[-1]))
    return batches
