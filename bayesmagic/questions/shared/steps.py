"""An algorithm at work, as a list of steps that each touch some variables.

A `Result` that has one gives it as `walkthrough`. A notebook then steps through it, beside the graph.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bayesmagic.common.wording import counted
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.document import Block, Heading, Note, Picture
from bayesmagic.render.graph import boxes_svg, node_boxes, part_to_draw
from bayesmagic.render.labels import names_of

MOST_STEPS = 40  # that are written out; make no more than these, and count the rest in `left_out`


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    blocks: Sequence[Block]
    touched: Sequence[int] = ()  # marked on the graph, with the arcs between them
    drawing: Callable[[], str] | None = None  # SVG to show in place of that graph


@dataclass(frozen=True, eq=False)
class Walkthrough:
    network: BayesianNetwork
    steps: Sequence[Step]  # at least one
    before: Sequence[Block] = ()  # these two show at every step
    after: Sequence[Block] = ()
    evidence: Evidence | None = None  # tagged on the graph
    left_out: int = 0  # how many steps are not listed

    def blocks(self) -> list[Block]:
        """The static form: the whole list."""
        steps = [block for place in range(len(self.steps)) for block in self.step_blocks(place)]
        return [*self.before, *steps, *self.closing()]

    def step_blocks(self, place: int) -> list[Block]:
        step = self.steps[place]
        return [Heading(f"{place + 1}. {step.title}"), *step.blocks]

    def closing(self) -> list[Block]:
        cut = [Note(f"The list is cut short: it leaves out {counted(self.left_out, 'step')}.")]
        return [*(cut if self.left_out else ()), *self.after]

    def picture(self, place: int) -> Picture:
        network, step = self.network, self.steps[place]
        alt = f"The graph, with {names_of(network, step.touched)} marked" if step.touched else "The graph"
        return Picture(step.drawing or partial(marked_svg, network, step.touched, self.evidence), alt)


def marked_svg(network: BayesianNetwork, touched: Sequence[int], evidence: Evidence | None = None) -> str:
    """Of a large network, only the part around what is touched."""
    boxes = node_boxes(network, part_to_draw(network, touched), bars=False)
    return boxes_svg(network, boxes, evidence=evidence, marked=touched)
