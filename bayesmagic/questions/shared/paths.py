"""Paths as a lecturer lists them: each with what blocks it, or what leaves it open."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from bayesmagic.model.graph import Links, children_of, reachable
from bayesmagic.model.paths import Path, PathListing
from bayesmagic.render.document import Block, Line, Note, muted, strong

_MOST_STEPS = 12  # of a path
_MOST_REASONS = 4


@dataclass(frozen=True, eq=False)
class PathBlocking:
    """A given chain or fork blocks a path. So does a collider, unless it or a descendant is given."""

    parents: Links
    labels: Sequence[str]
    known: Collection[int]

    @cached_property
    def _activating(self) -> set[int]:
        """The known variables and their ancestors: a collider among these is active."""
        return reachable(self.parents, self.known)

    def blockers(self, path: Path) -> list[int]:
        """The places on the path of the variables that block it."""
        return [
            place
            for place, v in enumerate(path[1:-1], 1)
            if (v not in self._activating if self._arrowheads_at(path, place) == 2 else v in self.known)
        ]

    def text(self, path: Sequence[int]) -> str:
        steps = [f" {'→' if a in self.parents[b] else '←'} {self.labels[b]}" for a, b in pairwise(path)]
        if len(steps) > _MOST_STEPS:
            steps[_MOST_STEPS - 1 : -1] = [f" … {len(steps) - _MOST_STEPS:,} more …"]
        return self.labels[path[0]] + "".join(steps)

    def blocks(self, listing: PathListing) -> Iterator[Block]:
        """The open paths come first."""
        judged = [(path, self.blockers(path)) for path in listing.paths]
        for path, blockers in sorted(judged, key=lambda pair: bool(pair[1])):
            text = self.text(path)
            yield Line(f"This path is blocked: {text}" if blockers else ["This path is open: ", strong(text)])
            places = blockers or range(1, len(path) - 1)
            for place in places[:_MOST_REASONS]:
                yield Line(muted(self._reason(path, place)), indent=1)
            if len(places) > _MOST_REASONS:
                yield Line(muted(f"and likewise {len(places) - _MOST_REASONS:,} more"), indent=1)
        if not listing.complete:
            yield Note("The list of paths is cut short. The answer takes every path into account.")

    def _arrowheads_at(self, path: Path, place: int) -> int:
        return sum(path[place + step] in self.parents[path[place]] for step in (-1, 1))

    def _reason(self, path: Path, place: int) -> str:
        v, arrowheads = path[place], self._arrowheads_at(path, place)
        name = self.labels[v]
        if arrowheads < 2:
            role = "a link in a chain" if arrowheads else "a common cause"
            return f"{name} is {role}, and is {'given' if v in self.known else 'not given'}"
        if v in self.known:
            return f"{name} is a common effect, and is given"
        if v not in self._activating:
            return f"{name} is a common effect, and neither it nor a descendant is given"
        descendant = min(reachable(children_of(self.parents), [v]).intersection(self.known))
        return f"{name} is a common effect, and its descendant {self.labels[descendant]} is given"


def with_path(listing: PathListing, path: Sequence[int] | None) -> PathListing:
    """With a path that settles the answer, which a list that is cut short may have missed."""
    if not path or tuple(path) in listing.paths:
        return listing
    return listing._replace(paths=[tuple(path), *listing.paths])
