"""The shape of a junction tree, arranged so that propagation takes few, large numpy calls."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bayesmagic.inference.ordering import Ordering

LEVEL_COST = 1_600  # what Python adds to one batch of messages, in numbers touched
LARGE = 1_500  # entries; a clique this large is worth numpy calls of its own


@dataclass(eq=False, repr=False)
class Clique:
    members: frozenset[int]
    children: list[Clique] = field(default_factory=list)


def top_down(root: Clique) -> list[Clique]:
    cliques = [root]
    for clique in cliques:
        cliques += clique.children
    return cliques


def junction_tree(sizes: Sequence[int], ordering: Ordering) -> Clique:
    """The root of a shallow tree in which a large clique has few children."""
    root = clique_tree(ordering)
    _add_hubs(sizes, root)
    _flatten(sizes, root)
    return root


def _entries(sizes: Sequence[int], members: Collection[int]) -> int:
    return math.prod(map(sizes.__getitem__, members))


def clique_tree(ordering: Ordering) -> Clique:
    """The maximal cliques of an elimination, each connected part hung from its centre."""
    position = {v: i for i, v in enumerate(ordering.order)}
    home: dict[int, Clique] = {}
    links: dict[Clique, list[Clique]] = {}
    for v, near in zip(reversed(ordering.order), reversed(ordering.neighbours), strict=True):
        above = home[min(near, key=position.__getitem__)] if near else None
        if above is not None and len(above.members) == len(near):
            above.members |= {v}
            home[v] = above
            continue
        home[v] = clique = Clique(frozenset({v, *near}))
        links[clique] = []
        if above is not None:
            links[clique].append(above)
            links[above].append(clique)

    # Peel leaves off, layer by layer: each hangs from the one neighbour that it has left.
    left = {clique: len(near) for clique, near in links.items()}
    peeled = [clique for clique, count in left.items() if count <= 1]
    centres = []
    for clique in peeled:
        del left[clique]
        parent = next((other for other in links[clique] if other in left), None)
        if parent is None:
            centres.append(clique)
            continue
        parent.children.append(clique)
        left[parent] -= 1
        if left[parent] == 1:
            peeled.append(parent)
    return centres[0] if len(centres) == 1 else Clique(frozenset(), centres)


def _add_hubs(sizes: Sequence[int], root: Clique) -> None:
    """Each child costs a pass over its parent, so let children share a small clique below a large one."""
    cliques = top_down(root)
    smallest: dict[int, Clique] = {}
    for clique in sorted(cliques, key=lambda clique: -_entries(sizes, clique.members)):
        smallest.update(dict.fromkeys(clique.members, clique))
    for v, clique in smallest.items():  # a marginal is read off a small clique too
        if len(clique.members) > 1 and _entries(sizes, clique.members) > LARGE:
            clique.children.append(Clique(frozenset({v})))

    for clique in cliques:
        entries = _entries(sizes, clique.members)
        if entries <= LARGE // 4 or len(clique.children) < 2:
            continue
        hubs: list[Clique] = []
        for child in sorted(clique.children, key=lambda c: -_entries(sizes, c.members & clique.members)):
            shared = child.members & clique.members
            # What joining a hub costs, against a pass over the clique for a hub of its own.
            extra, hub = float(entries), None
            for other in hubs[-20:]:
                grown, count = _entries(sizes, other.members | shared), len(other.children)
                before = _entries(sizes, other.members) * (count + 1) if count > 1 else -LEVEL_COST / 2
                if grown < entries and grown * (count + 2) - before < extra:
                    extra, hub = grown * (count + 2) - before, other
            if hub is None:
                hubs.append(hub := Clique(shared))
            hub.members |= shared
            hub.children.append(child)
        clique.children = [hub if len(hub.children) > 1 else hub.children[0] for hub in hubs]
        cliques += [hub for hub in hubs if len(hub.children) > 2]


def _flatten(sizes: Sequence[int], root: Clique) -> None:
    """Merge cliques into their parents along the longest paths, while a level saved is worth the entries."""
    height: dict[Clique, int] = {}
    for clique in reversed(top_down(root)):
        height[clique] = 1 + max((height[child] for child in clique.children), default=0)

    def cost(members: frozenset[int], children: int) -> float:
        """Passes over its entries: some of its own, and more for each child and each variable."""
        return _entries(sizes, members) * (0.7 + 1.2 * children + 0.25 * len(members))

    level = [root]
    while below := [child for clique in level for child in clique.children]:
        tallest = max(height[child] for child in below)
        merges, extra = [], 0.0
        for clique in level:
            if taken := [child for child in clique.children if height[child] == tallest]:
                members = clique.members.union(*(child.members for child in taken))
                children = [child for child in clique.children if height[child] < tallest]
                children += [grandchild for child in taken for grandchild in child.children]
                extra += cost(members, len(children)) if len(members) < 40 else math.inf
                extra -= sum(cost(part.members, len(part.children)) for part in (clique, *taken))
                merges.append((clique, members, children))
        if extra < 0.6 * LEVEL_COST:
            for clique, members, children in merges:
                clique.members, clique.children = members, children
        else:
            level = below
