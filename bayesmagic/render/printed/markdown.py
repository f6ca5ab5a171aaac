"""A page as Markdown, with pipe tables and `$` mathematics. Quarto makes PDF, Word and Typst from this."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import assert_never

from bayesmagic.common.console import encodable
from bayesmagic.render.document import (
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
from bayesmagic.render.printed.characters import runs
from bayesmagic.render.printed.formulas import displays
from bayesmagic.render.printed.latex import figure_latex
from bayesmagic.render.printed.prose import ProseWriter
from bayesmagic.render.svg import data_uri
from bayesmagic.render.text import plain

_MARKUP = re.compile(r"""[\\`*_{}\[\]<>#|$&~^@"]|-(?=-)|(?<=-)-|\.(?=\.\.)""")
# In justified text, a long formula runs off the page.
_FLUSH_LEFT = r"\begingroup\raggedright\ifdefined\LTleft\setlength{\LTleft}{0pt}\fi"
_STARTS_A_LIST = re.compile(r"^(\w+(?=[.)](?:\s|$))|(?=[-+:=(%]))")


class _MarkdownWriter(ProseWriter):
    def literal(self, text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text)

    def styled(self, text: Text, style: Style) -> str:
        if style in ("code", "typed"):
            # Nothing can be escaped in backticks, and a bar there ends a table's cell in some readers.
            typed = plain(text)
            is_safe = typed.strip() and not re.search("[`|]", typed) and not any(s for s, _ in runs(typed))
            return f"`{typed}`" if is_safe else self.write(text)
        written = self.write(text)
        if style == "muted":
            return written
        return re.sub(r"\S(?:.*\S)?", r"**\g<0>**", _without("**", written))  # bold does not nest

    def line(self, text: Text) -> str:
        return _without("****", super().line(text))  # where two bold parts meet


def _without(marks: str, written: str) -> str:
    """Those that are escaped, in backticks or in a formula's words are text, and stay."""
    return re.sub(rf"(\\text{{[^}}]*}}|\\.|`[^`]*`)|{re.escape(marks)}", r"\1", written)


_line = _MarkdownWriter().line


def page_markdown(blocks: Sequence[Block], for_quarto: bool) -> str:
    """`for_quarto` adds what only its LaTeX reads."""
    paragraphs = list(filter(None, _paragraphs(blocks, for_quarto)))
    if for_quarto:
        paragraphs = [_raw_latex(_FLUSH_LEFT), *paragraphs, _raw_latex(r"\par\endgroup")]
    return "\n\n".join(paragraphs) + "\n"


def _raw_latex(latex: str) -> str:
    return f"```{{=latex}}\n{latex}\n```"


def _paragraphs(blocks: Sequence[Block], for_quarto: bool) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(text):
                yield _paragraph(strong(text))  # a real heading would enter the document's contents
            case Line(text, indent):
                yield "&nbsp;" * 3 * indent + _paragraph(text)
            case Note():
                yield _paragraph(block.styled)
            case Verbatim(text):
                lines = "\n".join(map(plain, text.expandtabs().split("\n")))
                fence = "```" + max(re.findall("`+", lines), key=len, default="")
                yield f"{fence}\n{encodable(lines, 'cp1252', keep_letters=True)}\n{fence}"
            case Picture():
                yield _quarto_figure(block) if for_quarto else _image(block)
            case Details(summary, inside):
                yield from _paragraphs([Heading(summary), *inside], for_quarto)
            case Beside(inside):
                yield from _paragraphs(inside, for_quarto)
            case Equation():
                yield from (f"$${display}$$" for display in displays(block))
            case Grid():
                yield from _table(block)
            case _:
                assert_never(block)


def _image(picture: Picture) -> str:
    """With words in its brackets, pandoc would make a numbered figure, which floats away."""
    title = re.sub(r"[^\w ,.=-]", " ", picture.alt)
    return f'![]({data_uri(picture.drawing)} "{title}")'


def _quarto_figure(picture: Picture) -> str:
    """An embedded SVG would stop Quarto's LaTeX, so that gets a drawing of its own."""
    image = f'::: {{.content-hidden when-format="latex"}}\n{_image(picture)}\n:::'
    return f"{image}\n\n{_raw_latex(figure_latex(picture))}"


def _paragraph(text: Text) -> str:
    return _STARTS_A_LIST.sub(r"\1\\", _line(text))


def _table(grid: Grid) -> Iterator[str]:
    """Without its bars, which Markdown cannot draw."""
    body, cut, foot = grid.shown()
    if cut and foot:
        body, cut = [*body, Row([cut])], ""
    rows = [Row(grid.header), *body, *foot]
    count = max(len(row.cells) for row in rows)
    texts = [[*map(_text, row.cells), *[""] * (count - len(row.cells))] for row in rows]
    if any(row.marked for row in rows):
        texts = [[*cells, "◂" if row.marked else ""] for row, cells in zip(rows, texts, strict=True)]
    for i in range(count - 1):
        if not texts[0][i + 1] and not any(cells[i] for cells in texts[1:]):
            texts[0][i : i + 2] = "", texts[0][i]  # a bar's header also names the number after it
    columns = [column for column in zip(*texts, strict=True) if any(column[1:] or column)]
    yield _paragraph(grid.title)
    if columns:
        head, *lines = (
            "| " + " | ".join(_cell(strong(cell) if row.strong else cell) for cell in cells) + " |"
            for row, cells in zip(rows, zip(*columns, strict=True), strict=True)
        )
        # pandoc shares out a wide table's width as these dashes do.
        dashes = ("-" * (min(max(len(plain(cell)) for cell in column), 40) + 2) for column in columns)
        yield "\n".join([head, "|:" + "|:".join(dashes) + "|", *lines])
    yield _paragraph(cut)


def _cell(text: Text) -> str:
    """On the way to Typst, `+ 0.9` would become a list, and `= 0.7` a heading, but for a no-break space."""
    return re.sub(r"^((?:\*\*)?(?:[-+=/]|[0-9]+\.)) ", "\\1\xa0", _line(text))


def _text(cell: Cell) -> Text:
    if isinstance(cell, CentredBar) and abs(cell.value) > 1e-9:
        return "←" if cell.value < 0 else "→"
    return "" if isinstance(cell, Bar | CentredBar) else cell
