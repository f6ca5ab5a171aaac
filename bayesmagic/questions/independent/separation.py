"""What the graph alone says of independence: d-separation, and the path that is open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from bayesmagic.common.names import name_text
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.graph import Links, children_of, cut, open_path, reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.document import (
    Block,
    Line,
    Note,
    Picture,
    muted,
    strong,
)
from bayesmagic.render.graph import MOST_WHOLE, graph_svg, opening

_MOST_STEPS = 12  # of a path


@dataclass(frozen=True, eq=False)
class Separation:
    """Variables are d-separated if every path between them is blocked by what is known.

    The graph here has one more node, a known child, for each term such as `A or B` that fixes no state.
    """

    network: BayesianNetwork
    evidence: Evidence  # with some state for each variable that is given by its name alone
    labels: tuple[str, ...]
    parents: Links
    known: set[int]
    path: tuple[int, ...]  # an open one; empty if there is none

    def path_blocks(self, opening_words: str = "This path is open: ") -> list[Block]:
        """The open path, why each variable on it lets it through, and its picture."""
        network, path = self.network, self.path
        steps = [f" {'→' if a in self.parents[b] else '←'} {self.labels[b]}" for a, b in pairwise(path)]
        if len(steps) > _MOST_STEPS:
            steps[_MOST_STEPS - 1 : -1] = [f" … {len(steps) - _MOST_STEPS:,} more …"]
        blocks: list[Block] = [
            Line([opening_words, strong(self.labels[path[0]] + "".join(steps))]),
        ]
        middles = range(1, min(len(path) - 1, _MOST_STEPS))
        blocks += [Line(muted(self._reason(*path[i - 1 : i + 2])), indent=1) for i in middles]
        real = [v for v in path if v < len(network.variables)]
        only = opening(network, real)
        evidence = replace(self.evidence, events=(), likelihoods=())
        alt = "the graph, with the open path drawn"
        blocks.append(Picture(lambda: graph_svg(network, evidence=evidence, path=path, only=only), alt))
        if only:
            part = "the start of the path" if len(real) > MOST_WHOLE else "the path and its surroundings"
            blocks.append(Note(f"Only {part}, of {len(network.variables):,} variables."))
        return blocks

    def _reason(self, before: int, v: int, after: int) -> str:
        name = self.labels[v]
        arriving = sum(other in self.parents[v] for other in (before, after))
        if arriving < 2:
            return f"{name} is {'a link in a chain' if arriving else 'a common cause'}, and is not given"
        if v in self.known:
            return f"{name} is a common effect, and is given"
        opener = min(reachable(children_of(self.parents), [v]) & self.known)
        return f"{name} is a common effect, and its descendant {self.labels[opener]} is given"


def separate(network: BayesianNetwork, asked: Sequence[int], evidence: Evidence) -> Separation:
    parents, known = network.with_findings(evidence)
    parents = cut(parents, evidence.do)
    findings = (evidence_text(term, network.variables) for term in evidence.terms() if term.soft_variables)
    labels = (*map(name_text, network.names), *(f"({text})" for text in findings))
    # Variables that are d-separated in pairs are also independent all together.
    paths = (open_path(parents, a, b, known) for a, b in combinations(asked, 2))
    return Separation(network, evidence, labels, parents, known, tuple(next(filter(None, paths), ())))
