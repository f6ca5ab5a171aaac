"""A progress bar that appears only for long work, and leaves nothing behind; and a quiet Stop."""

from __future__ import annotations

import signal
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from html import escape
from threading import Event, RLock, Thread, current_thread, main_thread
from time import monotonic
from types import FrameType
from typing import TYPE_CHECKING

from bayesmagic.common.progress import DATA_PASS, Advance, listening
from bayesmagic.common.wording import counted
from bayesmagic.notebook.outputs import has_widgets

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

PATIENCE = 0.7  # seconds before the bar appears
_REDRAW = 0.15
_CELLS = 24  # of the bar in a terminal
_INNER_SHARE = 0.8  # of what is left of a step, for one task inside it: nobody knows how many will follow


class Stopped(KeyboardInterrupt):
    """The user stopped a cell. Where in our code that happened is of no use to them."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextmanager
def showing_progress(shell: InteractiveShell) -> Iterator[None]:
    """Goes around all the work of one cell."""
    bar = ProgressBar(shell)
    with _noting_interrupts() as interrupts:
        try:
            with listening(bar):
                yield
        except (KeyboardInterrupt, Exception) as error:
            if interrupts or isinstance(error, KeyboardInterrupt):
                raise Stopped("Stopped before the cell had finished.") from None
            raise
        finally:
            bar.close()


@contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """DuckDB and other engines turn an interrupt into an error of their own, with no trace of its cause."""
    interrupts: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or current_thread() is not main_thread():
        yield interrupts
        return

    def note(number: int, frame: FrameType | None) -> None:
        interrupts.append(number)
        handler(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, handler)


@dataclass
class _Task:
    label: str
    total: float | None
    done: float = 0.0
    begun: float = 0.0  # the share of its next step that tasks inside it have done
    shown: float = 0.0  # the largest share drawn so far

    def with_inner(self, share: float) -> float:
        """`begun`, once the task now inside it has done this share of its own work."""
        return self.begun + (1 - self.begun) * _INNER_SHARE * share


def _share_done(tasks: Sequence[_Task]) -> float:
    """Of the first task, each of the others being inside the one before."""
    share = 0.0
    for task in reversed(tasks):
        share = min((task.done + task.with_inner(share)) / task.total, 1) if task.total else 0.0
    return share


class ProgressBar:
    """A listener for `common.progress`, for one cell. Work inside other work moves the outer bar.

    A thread keeps it going through one long call, such as a query on a cluster.

    In a notebook the bar is an output that starts empty, is updated, and ends empty. nbval ignores
    updates and a saved notebook keeps only the last, so neither can tell that there was a bar.
    """

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._began = monotonic()
        self._due = self._began + PATIENCE
        self._tasks: list[_Task] = []  # those under way, outermost first
        self._passes = _Task(DATA_PASS, 1)  # passes over the data that follow each other are one task
        self._display_id: str | None = None  # set while the bar shows
        self._lock, self._closed = RLock(), Event()
        self._ticker: Thread | None = None

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._tasks = []
            self._clear()

    @contextmanager
    def __call__(self, label: str, total: float | None) -> Iterator[Advance]:
        task, before = _Task(label, total), self._tasks
        if not before and label != DATA_PASS:
            self._passes = _Task(DATA_PASS, 1)
        outer = before or ([self._passes] if label == DATA_PASS else [])
        self._tasks = [*outer, task]
        self._start_ticker()

        def advance(amount: float) -> None:
            task.done, task.begun = task.done + amount, 0.0
            if monotonic() >= self._due:
                self._redraw()

        try:
            yield advance
        finally:
            with self._lock:  # so that no bar can appear between a view's two outputs
                self._tasks = before
                if outer and total:
                    outer[-1].begun = outer[-1].with_inner(1)

    def _start_ticker(self) -> None:
        if self._ticker is None:
            # The context tells the kernel under which cell the thread's output goes.
            self._ticker = Thread(target=copy_context().run, args=(self._tick,), daemon=True)
            with suppress(RuntimeError):  # a kernel inside a browser has no threads
                self._ticker.start()

    def _tick(self) -> None:
        while not self._closed.wait(_REDRAW):
            if monotonic() >= self._due:
                self._redraw()

    def _redraw(self) -> None:
        with self._lock:
            now, tasks = monotonic(), self._tasks
            self._due = now + _REDRAW
            if not tasks:
                self._clear()
                return
            task, figures, cells, value = tasks[0], f"{now - self._began:.0f} s", "", ""
            if task.total:
                task.shown = share = max(task.shown, _share_done(tasks))
                figures = f"{min(share, 0.99):.0%} · {figures}"
                cells = ("█" * round(share * _CELLS)).ljust(_CELLS, "░") + " "
                value = f' value="{share:.3f}"'
            elif task.done:
                figures = f"{counted(task.done, 'step')} · {figures}"
            self._draw(
                f"{task.label} {cells}{figures}",
                f"<label>{escape(task.label)} <progress{value}></progress> {figures}</label>",
            )

    def _clear(self) -> None:
        if self._display_id:
            self._draw("", "")
            self._display_id = None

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
