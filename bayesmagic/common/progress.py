"""Long work says how far it has come; whoever is listening draws the bar."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], object]  # called with the amount just done
Listener: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

DATA_PASS = "reading the data"  # the label of every pass over a table, so that they share one bar

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def progress(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """`with progress("sampling", n) as advance:`, then `advance(k)` after each k done.

    With no total, each `advance(1)` is a step towards an end that is not known.
    """
    listener = _listener.get()
    return listener(label, total) if listener else nullcontext(lambda amount: None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the work inside to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
