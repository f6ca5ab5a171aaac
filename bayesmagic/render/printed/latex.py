"""A page as LaTeX for a document's body. It uses only packages that nbconvert's template loads."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import assert_never

from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Beside,
    Block,
    Cell,
    CentredBar,
    Details,
    Equation,
    Grid,
    Heading,
    Line,
    Note,
    Picture,
    Row,
    Style,
    Text,
    Verbatim,
    strong,
)
from bayesmagic.render.printed.formulas import displays
from bayesmagic.render.printed.picture import latex_picture
from bayesmagic.render.printed.prose import ProseWriter
from bayesmagic.render.svg import BAR_COLOURS
from bayesmagic.render.text import plain

PACKAGES = r"\usepackage{amsmath,amssymb,adjustbox,booktabs,xcolor}"

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "_%$&#{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after `\\`, these would be its options
    | {
        "\\": r"\textbackslash{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "\xa0": "~",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_STYLES = {
    "strong": r"\textbf{%s}",
    "muted": r"\textcolor[gray]{0.35}{{}%s}",
    "code": r"\texttt{%s}",
    "typed": r"\texttt{%s}",
    "good": r"\textcolor[HTML]{1F7A3F}{\textbf{%s}}",
    "bad": r"\textcolor[HTML]{C23B32}{\textbf{%s}}",
}
_LONGEST_CELL = 48  # characters; a column with a longer one wraps
_LONGEST_TITLE = 80
_BAR = 60  # points


class _LatexWriter(ProseWriter):
    formula_break = r"\allowbreak "

    def literal(self, text: str) -> str:
        return _LIGATURE.sub(r"\1\\/", text.translate(_ESCAPES)).replace("  ", r"\ \ ")

    def styled(self, text: Text, style: Style) -> str:
        return _STYLES[style] % self.write(text)


_line = _LatexWriter().line


def page_latex(blocks: Sequence[Block]) -> str:
    start = r"\par\begingroup\raggedright\setlength{\parskip}{4pt plus 1pt}"
    return "\n".join([f"% Needs {PACKAGES}", start, _blocks(blocks), r"\endgroup\medskip", ""])


def figure_latex(picture: Picture) -> str:
    """Shrunk to fit the page, with no package but graphicx and xcolor."""
    box = latex_picture(picture.drawing, _line)
    box = rf"\resizebox{{!}}{{\ifdim\height>0.85\textheight 0.85\textheight\else\height\fi}}{{{box}}}"
    return rf"\noindent\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{box}}}\par"


def _blocks(blocks: Sequence[Block]) -> str:
    parts = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        if isinstance(before, Line) and isinstance(block, Grid | Picture | Beside | Equation):
            parts.append(r"\nopagebreak")  # after the line that introduces it
        parts.append(_block(block))
    return "\n".join(parts)


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\smallskip\pagebreak[2]{_line(strong(text))}\par\nopagebreak"
        case Line(text, indent):
            return rf"{{\leftskip={1.5 * indent:g}em {_line(text)}\par}}" if indent else rf"{_line(text)}\par"
        case Note():
            return rf"{{\small {_line(block.styled)}\par}}"
        case Details(summary, inside):
            return _blocks([Heading(summary), *inside])
        case Equation():
            return "\n".join(rf"\quad{_fitted(f'$ {display} $', '0.97')}\par" for display in displays(block))
        case Beside(inside) if not all(isinstance(part, Grid | Picture | Verbatim) for part in inside):
            return _blocks(inside)
        case Beside(inside):
            return _side_by_side([box for part in inside for box in _boxes(part)])
        case Grid() | Picture() | Verbatim():
            return _side_by_side(_boxes(block))
    assert_never(block)


def _side_by_side(boxes: Sequence[str]) -> str:
    """They fill lines as words do."""
    return r"{\lineskip=10pt " + "\\hspace{2em}\n".join(map(_fitted, boxes)) + r"\par}\smallskip"


def _fitted(box: str, share: str = "") -> str:
    """Shrunk, if it is larger than the page."""
    return rf"\adjustbox{{max totalsize={{{share}\linewidth}}{{0.85\textheight}},valign=t}}{{{box}}}"


def _boxes(block: Block) -> list[str]:
    if isinstance(block, Picture):
        return [latex_picture(block.drawing, _line)]
    if isinstance(block, Verbatim):
        lines = [_line(line.replace(" ", "\xa0")) for line in block.text.expandtabs().split("\n")]
        return [rf"\ttfamily\small{_tabular('l', part)}" for part in _page_parts(lines)]
    assert isinstance(block, Grid)
    return _tables(block)


def _page_parts(lines: Sequence[str]) -> list[Sequence[str]]:
    """A box cannot break across pages, so a long table becomes several."""
    size = MOST_ROWS + 4
    return [lines[start : start + size] for start in range(0, len(lines) or 1, size)]


def _tabular(columns: str, rows: Sequence[str], end: str = "") -> str:
    inside = "".join(f"{row} \\\\\n" for row in rows)
    return f"\\begin{{tabular}}[t]{{@{{}}{columns}@{{}}}}\n{inside}{end}\\end{{tabular}}"


def _tables(grid: Grid) -> list[str]:
    body, cut, foot = grid.shown()
    rows = [Row(grid.header), *body, *foot]
    count = max(1, *(len(row.cells) for row in rows))
    wrapped = {i for row in rows for i, cell in enumerate(row.cells) if _is_long(cell)}
    flagged = any(row.marked for row in rows)

    def written(row: Row, rule: bool = False) -> str:
        cells = [_cell(cell, row.strong, len(wrapped)) for cell in row.cells]
        if row.marked:
            cells += [""] * (count - len(cells)) + [_line("◂")]
        return (r"\midrule " if rule else "") + " & ".join(cells)

    lines = [written(row, row.rule and i > 0) for i, row in enumerate(body)]
    if cut:
        lines.append(rf"\multicolumn{{{count}}}{{@{{}}l}}{{{_line(cut)}}}")
    lines += [written(row, row.rule or i == 0) for i, row in enumerate(foot)]
    top = "\\toprule " + (f"{written(rows[0])} \\\\\n\\midrule " if grid.header else "")
    tables = []
    for part in _page_parts(lines):
        first, *rest = part or [""]
        ruled = [top + first.removeprefix(r"\midrule "), *rest]
        tables.append(_tabular("l" * (count + 1 if flagged else count), ruled, r"\bottomrule"))
    if grid.title:
        tables[0] = _tabular("l", [_title(grid.title), tables[0]])
    return [rf"\small{table}" for table in tables]


def _title(title: Text) -> str:
    return _wrapped(_line(title), 1) if len(plain(title)) > _LONGEST_TITLE else _line(title)


def _wrapped(written: str, share: float) -> str:
    return rf"\parbox[t]{{{share:.2f}\linewidth}}{{\raggedright {written}\strut}}"


def _is_long(cell: Cell) -> bool:
    return not isinstance(cell, Bar | CentredBar) and len(plain(cell)) > _LONGEST_CELL


def _cell(cell: Cell, is_strong: bool, wrapped_columns: int) -> str:
    if isinstance(cell, CentredBar):  # one that is off the scale ends in a point
        before = rf"\llap{{{_line('◂')}}}" if cell.value < -1 else ""
        return before + _bar(cell.bar, track="FFFFFF") + (_line("▸") if cell.value > 1 else "")
    if isinstance(cell, Bar):
        return _bar(cell, track="E4E8EE")
    written = _line(strong(cell) if is_strong else cell)
    return _wrapped(written, 0.6 / wrapped_columns) if _is_long(cell) else written


def _bar(bar: Bar, track: str) -> str:
    def points(share: float) -> float:
        return _BAR * min(max(share, 0), 1)

    def rule(colour: str, length: float) -> str:
        return rf"\textcolor[HTML]{{{colour}}}{{\rule{{{length:.1f}pt}}{{6pt}}}}"

    low, high = sorted(map(points, (bar.start, bar.value)))
    ink = BAR_COLOURS[bar.tone].removeprefix("#").upper()
    drawn = rf"\rlap{{{rule(track, _BAR)}}}\rlap{{\kern{low:.1f}pt{rule(ink, high - low)}}}"
    if bar.tick is not None:
        drawn += rf"\rlap{{\kern{points(bar.tick):.1f}pt\rule[-1.5pt]{{0.7pt}}{{9pt}}}}"
    return rf"\mbox{{{drawn}\kern{_BAR}pt}}"
