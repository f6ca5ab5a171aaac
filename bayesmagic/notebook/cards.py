"""The one-screen syntax cards of `%bayesnet` and `%naivebayes`. Their lines are in language/keywords.py."""

from __future__ import annotations

from collections.abc import Sequence

from bayesmagic.language.keywords import CardLine, card_lines
from bayesmagic.render.document import Beside, Line, Note, Verbatim, code, muted
from bayesmagic.render.page import Page


def card(magic: str, line: str = "") -> Page:
    """`line` is what followed the magic: with any, its writer most likely meant the cell magic."""
    options = [
        code(f"%%{magic} NAME"),
        muted(" binds the model to NAME. Options: "),
        code("--quiet --static"),
    ]
    halves = [_half("Define", card_lines(magic, "definition")), _half("Ask", card_lines(magic, "question"))]
    more = Note(
        f"Tab completes keywords, variables and states. $p is the Python variable p. More: %%{magic}?"
    )
    if not line.strip():
        return Page([Line(options), Beside(halves), more])
    warning = Note(f"With one %, this is only the card. To run a model, start a cell with %%{magic} {line}")
    return Page([warning, Line(options), Beside(halves), more])


def _half(title: str, lines: Sequence[CardLine]) -> Verbatim:
    widest = max(len(example) for example, _ in lines)
    return Verbatim(
        "\n".join([f"# {title}", *(f"{example:{widest}} # {meaning}" for example, meaning in lines)])
    )
