"""Tells widgets of each cell's run, and closes those of a cell that runs again or is deleted.

The kernel would keep them for ever.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol
from weakref import WeakSet

from IPython.core.getipython import get_ipython


class View(Protocol):
    def cell_finished(self) -> None: ...

    def close(self) -> None: ...


class _Execution(NamedTuple):
    """One run of a cell."""

    cell: Hashable  # its id or, in a front end that sends none, its text
    message_id: str | None = None  # of the front end's request, if there is one
    deleted_cells: tuple[str, ...] = ()  # since the request before


# For each cell: the run that last made widgets, and those widgets.
_widgets: dict[Hashable, tuple[_Execution, list[View]]] = {}
_all_widgets: WeakSet[View] = WeakSet()
_stand_in: ContextVar[_Execution | None] = ContextVar("stand_in", default=None)


def adopt(widget: View) -> None:
    """Close this widget when the cell that is making it runs again."""
    close_stale_widgets()
    _all_widgets.add(widget)
    if execution := _requested_execution() or _stand_in.get():
        _, widgets = _widgets.setdefault(execution.cell, (execution, []))
        widgets.append(widget)


def close_stale_widgets(info: object = None) -> None:
    """Runs before each cell. Its old outputs are gone, whatever it now holds; so are deleted cells'."""
    if execution := _requested_execution():
        for cell in (execution.cell, *execution.deleted_cells):
            if cell in _widgets and _widgets[cell][0].message_id != execution.message_id:
                _close(cell)


def tell_widgets(result: object = None) -> None:
    """Runs after each cell."""
    for widget in list(_all_widgets):
        widget.cell_finished()


@contextmanager
def standing_in_for(cell: Hashable) -> Iterator[None]:
    """Widgets made inside belong to `cell` if no front end asked for the run, as in a callback."""
    _close(cell)
    token = _stand_in.set(_Execution(cell))
    try:
        yield
    finally:
        _stand_in.reset(token)


def _requested_execution() -> _Execution | None:
    """From the front end's message that the kernel is working on, if that asks to run a cell."""
    get_parent = getattr(get_ipython(), "get_parent", None)  # only a kernel's shell has it
    request = get_parent() if get_parent else None
    if not request or request.get("msg_type") != "execute_request":
        return None
    metadata = request["metadata"]
    cell = metadata.get("cellId") or request["content"]["code"]
    return _Execution(cell, request["msg_id"], tuple(metadata.get("deletedCells", ())))


def _close(cell: Hashable) -> None:
    if cell in _widgets:
        _, widgets = _widgets.pop(cell)
        for widget in widgets:
            _all_widgets.discard(widget)
            widget.close()
