"""A page as HTML.

JupyterLab strips `<style>` and inline SVG from an untrusted notebook. So whatever carries meaning
(bars, emphasis, pictures) is an inline style or an image, and page.css only adds polish. No colour
assumes a theme: text inherits, and greys are translucent.

JupyterLab's HTML export strips inline styles too, and prints any tag but div, span, b, strong, code, pre,
table, tr and td as text. So the words must read rightly in those alone; any other goes through `_or_text`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path

from bayesmagic.render.document import (
    Bar,
    Beside,
    Block,
    Cell,
    CentredBar,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Picture,
    Row,
    SimpleBlock,
    Styled,
    Text,
    Verbatim,
)
from bayesmagic.render.flowchart import flowchart
from bayesmagic.render.linear import LinearWriter, with_equations_as_lines
from bayesmagic.render.math import Binding, Math, binding
from bayesmagic.render.svg import BAR_COLOURS, data_uri
from bayesmagic.render.text import page_text

_TRACK = "rgba(128,140,160,0.18)"
_CLEAR = "rgba(0,0,0,0)"
_SMALLEST_SCALE = 0.82  # of a picture: text of 12 px is then near 10
_SVG_WIDTH = re.compile(r'<svg[^>]* width="([0-9.]+)"')
_LEFT = 'style="text-align:left"'
_CENTRE = 'style="text-align:center"'
# With double quotes, which JSON escapes, Quarto would rewrite the table inside a widget's saved state.
_TABLE = "style='margin-left:0' data-quarto-disable-processing='true'"
_CARD = (
    ' style="display:inline-block;box-sizing:border-box;max-width:100%;margin:4px 0;padding:8px 14px;'
    'border:1px solid rgba(128,140,160,0.33);border-radius:10px"'
)
# The export's own style sheet hides this class. Anywhere else, an inline style shows it.
_HIDDEN_IN_EXPORT = "jp-LastModified-hidden"
_NO_PICTURE = "Export this without sanitising to see its picture."
_UNSTYLED = '<span style="display:none">{}</span>'  # shows only once styles are stripped
_STACKED = (
    '<span style="display:inline-block;vertical-align:middle;text-align:center">'
    '<span style="display:block;padding:0 4px;border-bottom:1px solid">{}</span>'
    + _UNSTYLED.format(" / ")
    + '<span style="display:block;padding:0 4px">{}</span></span>'
)
_STYLES = {
    "strong": "<b>{}</b>",
    "muted": '<span style="opacity:0.72">{}</span>',
    "code": "<code>{}</code>",
    "typed": "<code>{}</code>",
    "good": '<b style="color:#2e9150">{}</b>',
    "bad": '<b style="color:#d9534a">{}</b>',
}


@cache
def _style_sheet() -> str:
    return " ".join(Path(__file__).with_name("page.css").read_text("utf-8").split())


def style_html(css: str) -> str:
    return f'<div class="{_HIDDEN_IN_EXPORT} bm-style"><style>{css}</style></div>'


def page_html(blocks: Sequence[Block], framed: bool) -> str:
    classes, style = ("bm-page bm-card", _CARD) if framed else ("bm-page", "")
    inside = style_html(_style_sheet()) + _blocks(blocks)
    # The last two classes keep MathJax from reading `$5 to $10` as a formula.
    return f'<div class="{classes} tex2jax_ignore mathjax_ignore"{style}>{inside}</div>'


def _blocks(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, with_equations_as_lines(blocks)))


def _block(block: SimpleBlock) -> str:
    match block:
        case Heading(text):
            return f'<div class="bm-heading"><b>{text_html(text)}</b></div>'
        case Line(text, indent):
            margin = f' style="margin-left:{1.5 * indent:g}em"' if indent else ""
            return f'<div class="bm-line"{margin}>{text_html(text)}</div>'
        case Note():
            return f'<div class="bm-note" style="opacity:0.72">{text_html(block.styled)}</div>'
        case Verbatim(text):
            # Small enough for a syntax card's two halves to stand side by side on a laptop.
            return f'<pre style="font-size:12px">{escape(text)}</pre>'
        case Picture():
            return _export_picture(block.drawing) + _or_text(_picture(block.drawing, block.alt), block)
        case Details(summary, blocks, is_open):
            inside = f"<summary>{text_html(summary)}</summary>{_blocks(blocks)}"
            return _or_text(f"<details{' open' if is_open else ''}>{inside}</details>", block)
        case Beside(blocks):
            item = '<div style="display:inline-block;vertical-align:top;margin-right:28px">{}</div>'
            return f'<div class="bm-beside">{"".join(item.format(_blocks([b])) for b in blocks)}</div>'
        case Grid():
            return _grid(block)


def _or_text(html: str, block: Block) -> str:
    """The HTML; or, in an export that would print its tags, the block as plain text."""
    text = f"<div hidden><pre><code>{escape(page_text([block]))}</code></pre></div>"
    return f'<div class="{_HIDDEN_IN_EXPORT}" style="display:block">{html}</div>{text}'


def _export_picture(svg: str) -> str:
    """Shows only once sanitised. The export's own script draws a graph from Mermaid, and hides its source."""
    source = flowchart(svg)
    inside = f'<div class="jp-Mermaid"><pre class="mermaid">{escape(source)}</pre></div>'
    return f"<div hidden>{inside if source else _NO_PICTURE}</div>"


def _picture(svg: str, alt: str) -> str:
    """In a narrow window it shrinks only while its text can be read, and then it scrolls."""
    width = _SVG_WIDTH.search(svg)
    least = round(float(width[1]) * _SMALLEST_SCALE) if width else 0
    image = f'<img alt="{escape(alt)}" style="min-width:{least}px" src="{data_uri(svg)}">'
    return f'<div class="bm-picture" style="overflow:auto">{image}</div>'


class _HTMLWriter(LinearWriter):
    def literal(self, text: str) -> str:
        return escape(text)

    def under(self, text: str) -> str:
        return f'<span style="vertical-align:sub;font-size:75%">{_unstyled_within("()", escape(text))}</span>'

    def strong(self, written: str) -> str:
        return _STYLES["strong"].format(written)

    def muted(self, written: str) -> str:
        return _STYLES["muted"].format(written)

    def quotient(self, top: Math, bottom: Math) -> str:
        return _STACKED.format(self._held_together(top), self._held_together(bottom))

    def _held_together(self, part: Math) -> str:
        written = self.write(part)
        return _unstyled_within("[]", written) if binding(part) <= Binding.PRODUCT else written


def _unstyled_within(brackets: str, html: str) -> str:
    return _UNSTYLED.format(brackets[0]) + html + _UNSTYLED.format(brackets[1])


def text_html(text: Text) -> str:
    if isinstance(text, str):
        return escape(text)
    if isinstance(text, Styled):
        return _STYLES[text.style].format(text_html(text.text))
    if isinstance(text, Sequence):
        return "".join(map(text_html, text))
    return _HTMLWriter().write(text)


def _grid(grid: Grid) -> str:
    body, cut, foot = grid.shown()
    columns = max([len(grid.header), *(len(row.cells) for row in (*body, *foot))])
    centred = {i for row in body for i, cell in enumerate(row.cells) if isinstance(cell, CentredBar)}
    flags = any(row.marked for row in (*body, *foot))

    def tr(row: Row, head: bool = False, rule: bool = False) -> str:
        cells = [_cell(cell) for cell in row.cells] + [""] * (columns - len(row.cells))
        if head:
            cells = [f"<strong>{cell}</strong>" for cell in cells]
        if row.strong:
            cells = [f"<b>{cell}</b>" for cell in cells]
        if flags:
            cells.append("◂" if row.marked else "")
        looks = {"bm-head": head, "bm-rule": row.rule or rule, "bm-marked": row.marked}
        classes = " ".join(name for name, on in looks.items() if on)
        tag = 'td role="columnheader"' if head else "td"
        start = f'<tr class="{classes}">' if classes else "<tr>"
        tagged = (f"<{tag} {_CENTRE if i in centred else _LEFT}>{cell}</td>" for i, cell in enumerate(cells))
        return f"{start}{''.join(tagged)}</tr>"

    lines = [tr(row) for row in body]
    if cut:
        lines.append(f'<tr><td colspan="{columns}" {_LEFT}>{_STYLES["muted"].format(cut)}</td></tr>')
    lines += [tr(row, rule=not i) for i, row in enumerate(foot)]
    title = f'<div class="bm-title">{text_html(grid.title)}</div>' if grid.title else ""
    head = tr(Row(grid.header), head=True) if grid.header else ""
    table = f"<table {_TABLE}>{head}{''.join(lines)}</table>"
    return f'<div class="bm-grid">{title}{table}</div>'


def _cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return _bar(cell, _TRACK)
    if isinstance(cell, CentredBar):
        return _bar(cell.bar, _CLEAR, "margin:auto;" + _pointed_end(cell))
    return text_html(cell)


def _pointed_end(bar: CentredBar) -> str:
    """A bar that is off the scale ends in a point."""
    if bar.value > 1:
        return "clip-path:polygon(0 0,93% 0,100% 50%,93% 100%,0 100%);"
    return "clip-path:polygon(7% 0,100% 0,100% 100%,7% 100%,0 50%);" if bar.value < -1 else ""


def _bar(bar: Bar, track: str, place: str = "") -> str:
    low, high = map(_share, sorted((bar.start, bar.value)))
    ink = BAR_COLOURS[bar.tone]
    stops = f"{track} {low},{ink} {low},{ink} {high},{track} {high}"
    tick = ""
    if bar.tick is not None:
        tick = (
            f'<div style="width:{_share(bar.tick)};height:16px;margin-top:-2px;border-right:2px solid"></div>'
        )
    style = f"{place}width:140px;height:12px;background:linear-gradient(to right,{stops})"
    return f'<div class="bm-bar" style="{style}">{tick}</div>'


def _share(value: float) -> str:
    return f"{round(min(max(value, 0), 1) * 100, 6):.1f}%"
