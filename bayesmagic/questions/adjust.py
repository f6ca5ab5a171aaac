"""`adjust X -> Y`: the back-door paths, and the smallest sets that block them; or whether one set does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Adjust
from bayesmagic.model.adjustment import MOST_SETS, BackDoors, front_door
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.paths import shortest_paths
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import with_no_forgetting_arcs
from bayesmagic.questions.shared.keys import TruthKey
from bayesmagic.questions.shared.paths import PathBlocking, with_path
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.set_keys import Sets, SetsKey, set_text
from bayesmagic.render.document import Block, Heading, Line, Note, Picture, strong
from bayesmagic.render.graph import graph_svg, part_to_draw
from bayesmagic.render.labels import names_of
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 8  # sets
_NO_SET = "impossible"


def _flaw(doors: BackDoors, adjusted: frozenset[int]) -> str:
    """Why a set does not meet the back-door criterion. Empty if it does."""
    if not adjusted.isdisjoint(doors.hidden):
        return "A hidden variable cannot be adjusted for."
    if not adjusted.isdisjoint({*doors.effects, *doors.descendants}):
        return "The set must leave out the effect, the cause and the cause's descendants."
    return "That leaves a back-door path open." if doors.open_path(adjusted) else ""


@dataclass(frozen=True, eq=False)
class JudgedSet(Result):
    network: BayesianNetwork
    cause: int
    effect: int
    doors: BackDoors
    adjusted: frozenset[int]

    @property
    def truth(self) -> bool:
        return self.doors.admits(self.adjusted)

    def key(self) -> TruthKey:
        advice = "Follow each path that enters the cause by an arrow, and look for the cause's descendants."
        return TruthKey(self.truth, f"Not right. {advice}")

    def page(self) -> Page:
        network, doors, adjusted = self.network, self.doors, self.adjusted
        verb = "meets" if self.truth else "does not meet"
        claim = f"{set_text(network, adjusted)} {verb} the back-door criterion"
        effect = _effect_text(network, self.cause, self.effect)
        blocks: list[Block] = [Line([strong("Yes" if self.truth else "No"), f": {claim}, for {effect}."])]
        if not self.truth:
            blocks.append(Line(_flaw(doors, adjusted)))
        if adjusted.isdisjoint({self.effect, *doors.descendants}):
            paths = shortest_paths(doors.graph, [([self.cause], [self.effect])])
            blocking = PathBlocking(network.parents, list(map(name_text, network.names)), adjusted)
            blocks += blocking.blocks(with_path(paths, doors.open_path(adjusted)))
        return Page(blocks)


def _effect_text(network: BayesianNetwork, cause: int, effect: int) -> str:
    return f"the effect of {names_of(network, [cause])} on {names_of(network, [effect])}"


@dataclass(frozen=True, eq=False)
class Adjustment(Result):
    network: BayesianNetwork
    cause: int
    effect: int
    doors: BackDoors
    sets: list[frozenset[int]]  # from which no member can be dropped; the smallest first

    def key(self) -> SetsKey:
        actual = set_text(self.network, self.sets[0]) if self.sets else _NO_SET
        form = f"names with commas between, {{}} for none, or {_NO_SET}"
        words = {_NO_SET: not self.sets}
        return SetsKey(self.network, actual, lambda typed: not self._fault(typed), form, self._fault, words)

    def _fault(self, typed: Sets) -> str:
        """Empty if there is none."""
        doors, adjusted = self.doors, frozenset(chain(*typed))
        if len(typed) > 1:
            return "Give just one set."
        if flaw := _flaw(doors, adjusted):
            return f"Not right. {flaw}"
        if doors.redundant_member(adjusted) is not None:
            return "That blocks every back-door path, but so does a part of it."
        return ""

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        sets = [tuple(self.network.names[v] for v in sorted(one)) for one in self.sets]
        return pd.DataFrame({"set": sets, "size": list(map(len, sets))})

    def page(self) -> Page:
        return Page([*self._verdict(), *self._paths(), *self._notes()])

    def _verdict(self) -> Iterator[Block]:
        network, sets = self.network, self.sets
        effect = _effect_text(network, self.cause, self.effect)
        if not sets:
            yield Line([strong("No set"), f" blocks every back-door path, for {effect}."])
        elif not sets[0]:
            yield Line([f"For {effect}, adjust for ", strong("nothing"), ": no back-door path is open."])
        else:
            yield Line([f"For {effect}, adjust for ", strong(set_text(network, sets[0], 30))])
        for other in sets[1:_MOST_SHOWN]:
            yield Line(f"or for {set_text(network, other)}", indent=1)
        if len(sets) == MOST_SETS:
            yield Note(
                f"The list of sets is cut short: these are the smallest of the first {MOST_SETS} found."
            )
        elif len(sets) > _MOST_SHOWN:
            yield Note(f"The list of sets is cut short: there are {len(sets)}.")

    def _paths(self) -> Iterator[Block]:
        network, doors = self.network, self.doors
        labels, path = list(map(name_text, network.names)), doors.open_path(())
        if not self.sets:  # the path that adjusting for all that may help still leaves open
            path = doors.open_path(doors.candidates)
        listing = with_path(shortest_paths(doors.graph, [([self.cause], [self.effect])]), path)
        if not listing.paths:
            return
        yield Heading("The back-door paths, with nothing given")
        yield from PathBlocking(network.parents, labels, ()).blocks(listing)
        if self.sets and self.sets[0]:
            yield Heading(f"Given {names_of(network, sorted(self.sets[0]))}")
            yield from PathBlocking(network.parents, labels, self.sets[0]).blocks(listing)
        drawn = path or listing.paths[0]
        only = part_to_draw(network, drawn)
        evidence = Evidence(dict.fromkeys(self.sets[0] if self.sets else (), 0))
        alt = "the graph, with a back-door path drawn"
        yield Picture(lambda: graph_svg(network, evidence=evidence, path=drawn, only=only), alt)
        if only:
            yield Note(f"Only {len(only)} of the {len(labels):,} variables are drawn.")

    def _notes(self) -> Iterator[Block]:
        network, doors = self.network, self.doors
        cause, effect = (name_text(network.names[v]) for v in (self.cause, self.effect))
        if self.effect not in doors.descendants:
            yield Note(
                f"No directed path leads from {cause} to {effect}, so setting {cause} has no effect on it."
            )
        elif not self.sets:
            yield Note(f"A hidden variable cannot be adjusted for, nor can a descendant of {cause}.")
            if mediators := front_door(network.parents, self.cause, self.effect, doors.hidden):
                through = names_of(network, sorted(mediators))
                yield Note(
                    f"There is a front door, through {through}: see `explain P({effect} | do({cause}))`."
                )


def answer(statement: Adjust, context: Context) -> Adjustment | JudgedSet:
    network = with_no_forgetting_arcs(context.network("adjust"))
    cause, effect = context.variable(statement.cause), context.variable(statement.effect)
    if cause == effect:
        hint = "write `adjust Cause -> Effect`"
        raise QuestionError(f"{statement.effect.text} is named twice", statement.effect.span, hint)
    if network.undirected:  # which way they point can matter
        context.engine.identified([effect], Evidence(do={cause: 0}))
    doors = BackDoors(network.parents, [cause], [effect], network.hidden)
    if statement.adjusted is not None:
        return JudgedSet(network, cause, effect, doors, frozenset(map(context.variable, statement.adjusted)))
    return Adjustment(network, cause, effect, doors, doors.minimal_sets())
