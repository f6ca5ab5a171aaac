"""A progress bar that appears only for long work, and leaves nothing behind."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from time import monotonic
from typing import TYPE_CHECKING

from bayesmagic.common.progress import Advance
from bayesmagic.notebook.outputs import has_widgets

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

PATIENCE = 0.7  # seconds before the bar appears
_REDRAW = 0.15
_CELLS = 24  # of the bar in a terminal


class ProgressBar:
    """A listener for `common.progress`. Work inside other work moves no bar of its own.

    In a notebook the bar is an output that starts empty, is updated, and ends empty. nbval ignores
    updates and a saved notebook keeps only the last, so neither can tell that there was a bar.
    """

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._began = self._due = 0.0
        self._outer: tuple[str, float | None] | None = None  # the label and the total of the work on show
        self._done = 0.0
        self._display_id: str | None = None  # set once the bar has appeared

    @contextmanager
    def __call__(self, label: str, total: float | None) -> Iterator[Advance]:
        if self._outer:
            yield lambda amount: self._advance(0)
            return
        self._outer, self._done, self._began = (label, total), 0.0, monotonic()
        self._due = self._began + PATIENCE
        try:
            yield self._advance
        finally:
            self._outer = None
            if self._display_id:
                self._draw("", "")
                self._display_id = None

    def _advance(self, amount: float) -> None:
        self._done += amount
        now = monotonic()
        if now < self._due or not self._outer:
            return
        self._due = now + _REDRAW
        label, total = self._outer
        figures, cells, value = f"{now - self._began:.0f} s", "", ""
        if total:
            share = min(self._done / total, 1)
            figures = f"{share:.0%} · {figures}"
            cells = ("█" * round(share * _CELLS)).ljust(_CELLS, "░") + " "
            value = f' value="{share:.3f}"'
        self._draw(
            f"{label} {cells}{figures}",
            f"<label>{escape(label)} <progress{value}></progress> {figures}</label>",
        )

    def _draw(self, text: str, html: str) -> None:
        """Empty text clears the bar."""
        is_first = self._display_id is None
        if is_first:
            self._display_id = uuid.uuid4().hex
        if has_widgets(self._shell):
            publish, transient = self._shell.display_pub.publish, {"display_id": self._display_id}
            if is_first:
                publish({}, transient=transient)
            publish({"text/plain": text, "text/html": html} if text else {}, transient=transient, update=True)
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
