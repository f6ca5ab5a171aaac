"""A decision tree that has been rolled back, as a drawing and as indented text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bayesmagic.common.numbers import short
from bayesmagic.render.document import Picture
from bayesmagic.render.svg import BLUE, GREY, INK, MUTED, elided, svg_start, text_width, xml_text

# In pixels.
_ROW, _MARGIN, _NODE, _FORK, _WIDEST_LABEL = 24, 14, 6, 18, 170


class Branch(NamedTuple):
    label: str
    chance: float | None  # None for an option
    is_best: bool
    tree: DecisionTree


@dataclass(frozen=True)
class DecisionTree:
    value: float  # expected, from here on
    branches: tuple[Branch, ...] = ()


def tree_picture(tree: DecisionTree) -> Picture:
    text = "\n".join([short(tree.value), *_text_lines(tree, "")])
    return Picture(lambda: _tree_svg(tree), "the decision tree, rolled back", text)


def _caption(branch: Branch) -> str:
    return branch.label if branch.chance is None else f"{branch.label} ({short(branch.chance)})"


def _text_lines(tree: DecisionTree, indent: str) -> Iterator[str]:
    for branch in tree.branches:
        is_last, mark = branch is tree.branches[-1], " ◂" if branch.is_best else ""
        yield f"{indent}{'└' if is_last else '├'} {_caption(branch)}: {short(branch.tree.value)}{mark}"
        yield from _text_lines(branch.tree, indent + ("  " if is_last else "│ "))


def _column_widths(tree: DecisionTree) -> list[float]:
    """For each depth, the room that its captions and the values beside them take."""
    widths, level = [], list(tree.branches)
    while level:
        captions = max(min(text_width(_caption(branch)), _WIDEST_LABEL) for branch in level)
        values = max(text_width(short(branch.tree.value)) if branch.tree.branches else 0 for branch in level)
        widths.append(_FORK + captions + values + 4 * _NODE + 6)
        level = [below for branch in level for below in branch.tree.branches]
    return widths


def _tree_svg(root: DecisionTree) -> str:
    """From left to right. A square is a choice and a circle is chance; the best options are blue."""
    widths, parts, ends = _column_widths(root), list[str](), list[float]()

    def draw(tree: DecisionTree, x: float, depth: int) -> float:
        """Returns the height at which the tree's own node stands."""
        figure = short(tree.value)
        if not tree.branches:
            y = _MARGIN + _ROW * (len(ends) + 0.7)
            ends.append(x + 1.1 * text_width(figure) + _NODE)
            parts.append(f'<text x="{x + _NODE:.1f}" y="{y + 4:.1f}">{figure}</text>')
            return y
        right = x + widths[depth]
        heights = [draw(branch.tree, right, depth + 1) for branch in tree.branches]
        y = (heights[0] + heights[-1]) / 2
        for branch, height in zip(tree.branches, heights, strict=True):
            end = right - _NODE if branch.tree.branches else right
            parts.append(_branch_svg(branch, (x, y), end, height))
        is_choice = tree.branches[0].chance is None
        parts.append(
            f'<rect x="{x - _NODE:.1f}" y="{y - _NODE:.1f}" width="{2 * _NODE}" height="{2 * _NODE}"'
            f' rx="{0 if is_choice else _NODE}" fill="#fff" stroke="{INK}"/>'
            f'<text x="{x - _NODE - 3:.1f}" y="{y - 5:.1f}" text-anchor="end" font-weight="bold">'
            f"{figure}</text>"
        )
        return y

    draw(root, _MARGIN + 1.1 * text_width(short(root.value)) + _NODE, 0)
    width, height = round(max(ends)) + _MARGIN, _ROW * len(ends) + 2 * _MARGIN
    return "\n".join([*svg_start(width, height), *parts, "</svg>"])


def _branch_svg(branch: Branch, start: tuple[float, float], end: float, height: float) -> str:
    x, y = start
    stroke, ink = f'stroke="{GREY}"', INK
    if branch.is_best:
        stroke, ink = f'stroke="{BLUE}" stroke-width="2.5"', BLUE
    elif branch.chance is None:
        stroke, ink = f'stroke="{GREY}" stroke-dasharray="4 3"', MUTED
    return (
        f'<path d="M{x:.1f},{y:.1f}L{x + _FORK:.1f},{height:.1f}L{end:.1f},{height:.1f}"'
        f' fill="none" {stroke}/>'
        f'<text x="{x + _FORK + 3:.1f}" y="{height - 5:.1f}" fill="{ink}">'
        f"{xml_text(elided(_caption(branch), _WIDEST_LABEL))}</text>"
    )
