"""The one-screen syntax cards of `%bayesnet` and `%naivebayes`."""

from __future__ import annotations

from bayesmagic.notebook.outputs import asset
from bayesmagic.render.document import Beside, Line, Note, Page, Verbatim, code, muted


def card(magic: str, line: str = "") -> Page:
    """A card's file has sections of a title and then `example  # meaning` lines."""
    columns = []
    for section in asset(f"{magic}.txt").strip().split("\n\n"):
        title, *lines = section.splitlines()
        pairs = [entry.split("  # ") for entry in lines]
        widest = max(len(example) for example, _ in pairs)
        columns.append(Verbatim("\n".join([title, *(f"{a:{widest}}  # {b}" for a, b in pairs)])))
    slip = [Note(f"With one %, this is only the card. To run a model, start a cell with %%{magic} {line}")]
    return Page(
        [
            *(slip if line.strip() else []),
            Line(
                [
                    code(f"%%{magic} NAME"),
                    muted(" binds the model to NAME. Options: "),
                    code("--quiet --static"),
                ]
            ),
            Beside(columns),
            Note(
                f"Tab completes keywords, variables and states. $p is the Python variable p. More: %%{magic}?"
            ),
        ]
    )
