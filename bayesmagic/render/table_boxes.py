"""One variable as a box that holds its table, as a textbook or an exam draws it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Self

from bayesmagic.render.boxes import EvidenceTag, NodeBox, StateBar
from bayesmagic.render.document import Bar, CentredBar, Grid
from bayesmagic.render.svg import BORDER, MUTED, elided, elided_apart, text_width, xml_text
from bayesmagic.render.text import plain

# In pixels.
_PAD, _TITLE_HEIGHT, _ROW_HEIGHT, _TAG_WIDTH, _GAP = 8, 24, 17, 50, 14
_WIDEST_CELL, _WIDEST_NOTE = 220, 420


@dataclass(frozen=True)
class TableBox(NodeBox):
    columns: Sequence[Sequence[str]] = ()  # each starts with its header
    lefts: Sequence[int] = ()  # of the columns
    notes: Sequence[str] = ()  # under the table: what defines it, and what is left out

    @classmethod
    def holding(cls, name: NodeBox, grid: Grid, title: str) -> Self:
        """The box `name`, grown round the grid. Whatever follows `title` in the grid's own becomes a note."""
        body, cut, foot = grid.shown()
        rows = [grid.header, *(row.cells for row in (*body, *foot))]
        texts = [["" if isinstance(cell, Bar | CentredBar) else plain(cell) for cell in row] for row in rows]
        columns = [elided_apart(column, _WIDEST_CELL) for column in zip_longest(*texts, fillvalue="")]
        columns = [column for column in columns if any(column)]
        widths = [math.ceil(max(map(text_width, column))) + _GAP for column in columns]
        *lefts, right = accumulate(widths, initial=_PAD)
        remarks = (cut, plain(grid.title).removeprefix(title).strip())
        notes = [elided(remark, _WIDEST_NOTE) for remark in remarks if remark]
        ends = [right - _GAP, name.width + _TAG_WIDTH - _GAP, *(_PAD + text_width(note) for note in notes)]
        height = _TITLE_HEIGHT + (len(rows) + len(notes)) * _ROW_HEIGHT + 7
        width = math.ceil(max(ends)) + _PAD
        return cls(name.variable, name.title, width, height, columns=columns, lefts=lefts, notes=notes)

    def svg(self, bars: Sequence[StateBar], tag: EvidenceTag, note: str, on_path: bool) -> str:
        def text(words: str, left: int, row: int, is_muted: bool) -> str:
            colour = f' fill="{MUTED}"' if is_muted else ""
            baseline = _TITLE_HEIGHT + row * _ROW_HEIGHT + (14 if row else 11)
            return f'<text x="{left}" y="{baseline}"{colour}>{xml_text(words)}</text>'

        rule = f'<path d="M{_PAD} {_TITLE_HEIGHT + _ROW_HEIGHT}H{self.width - _PAD}" stroke="{BORDER}"/>'
        parts = [self._outline_svg(tag, on_path), self._title_svg(xml_text(self.title), tag), rule]
        for left, column in zip(self.lefts, self.columns, strict=True):
            parts += [text(cell, left, row, row == 0) for row, cell in enumerate(column)]
        below = max(map(len, self.columns), default=1)
        parts += [text(remark, _PAD, row, True) for row, remark in enumerate(self.notes, below)]
        return "".join(parts)
