"""What the graph alone says of independence: d-separation, and the paths."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import TypeAlias

from bayesmagic.common.names import name_text
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import Links, cut, open_path_between
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.paths import shortest_paths
from bayesmagic.questions.shared.paths import PathBlocking, with_path
from bayesmagic.render.document import Block, Note, Picture
from bayesmagic.render.graph import MOST_WHOLE, graph_svg, part_to_draw

Sides: TypeAlias = Sequence[tuple[int, ...]]  # the sets that are asked about; most often one variable each


@dataclass(frozen=True, eq=False)
class Separation:
    """Sets are d-separated if every path between them is blocked by what is known.

    The graph here has one more node, a known child, for each term such as `A or B` that fixes no state.
    """

    network: BayesianNetwork
    sides: Sides
    evidence: Evidence  # with some state for each variable that is given by its name alone
    labels: tuple[str, ...]
    parents: Links
    known: set[int]
    path: tuple[int, ...]  # an open one; empty if there is none

    def path_blocks(self) -> list[Block]:
        """The paths, what blocks or opens each, and a picture of an open one."""
        network, path = self.network, self.path
        listing = with_path(shortest_paths(self.parents, combinations(self.sides, 2)), path)
        blocks = list(PathBlocking(self.parents, self.labels, self.known).blocks(listing))
        if not path:
            return blocks
        real = [v for v in path if v < len(network.variables)]
        only = part_to_draw(network, real)
        evidence = replace(self.evidence, events=(), likelihoods=())
        alt = "the graph, with the open path drawn"
        blocks.append(Picture(lambda: graph_svg(network, evidence=evidence, path=path, only=only), alt))
        if only:
            part = "the start of the path" if len(real) > MOST_WHOLE else "the path and its surroundings"
            blocks.append(Note(f"Only {part}, of {len(network.variables):,} variables."))
        return blocks


def separate(network: BayesianNetwork, sides: Sides, evidence: Evidence) -> Separation:
    parents, known = network.with_findings(evidence)
    parents = cut(parents, evidence.do)
    findings = (evidence_text(term, network.variables) for term in evidence.terms() if term.soft_variables)
    labels = (*map(name_text, network.names), *(f"({text})" for text in findings))
    # Sets that are d-separated in pairs are also independent all together.
    paths = (
        open_path_between(parents, side, chain(*sides[i:]), known) for i, side in enumerate(sides[:-1], 1)
    )
    return Separation(network, sides, evidence, labels, parents, known, tuple(next(filter(None, paths), ())))
