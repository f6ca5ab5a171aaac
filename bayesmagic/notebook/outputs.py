"""Puts pages and widgets under a cell, and closes a cell's widgets when it runs again."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython

from bayesmagic.errors import at

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from bayesmagic.api import Model
    from bayesmagic.notebook.widget import Live
    from bayesmagic.render.document import Page
    from bayesmagic.results import Answer

# For each cell: the request that last ran it, and the widgets that this made.
_made: dict[Hashable, tuple[object, list[Live]]] = {}
_owner: ContextVar[Hashable | None] = ContextVar("owner", default=None)


@cache
def asset(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text("utf-8")


def has_widgets(shell: InteractiveShell) -> bool:
    return hasattr(shell, "kernel")


def has_html(shell: InteractiveShell) -> bool:
    return shell.display_formatter is not None and "text/html" in shell.display_formatter.active_types


def show(shell: InteractiveShell, page: Page) -> None:
    shell.display_pub.publish(page.bundle() if has_html(shell) else {"text/plain": page.text()})


def show_both(shell: InteractiveShell, page: Page, widget: Live) -> None:
    """Two outputs, of which twin.css shows one: the widget while its kernel lives, and otherwise the page.

    In a single output, a notebook reopened without its kernel would say "model not found".
    """
    style = " ".join(asset("twin.css").split())
    html = f'<div class="bm-twin"><style>{style}</style>{page.html()}</div>'
    shell.display_pub.publish({"text/plain": page.text(), "text/html": html})
    shell.display_pub.publish({"text/plain": "", **widget.view_data()})


def show_model(shell: InteractiveShell, model: Model, name: str | None, live: bool) -> None:
    if not live or getattr(model.core, "bare", False):
        show(shell, model.page())
        return

    from bayesmagic.notebook.whatif import widget_for

    show_both(shell, model.page(), widget_for(model.core, name=name, introduce=True))


def show_answer(shell: InteractiveShell, answer: Answer, name: str | None, live: bool) -> None:
    from bayesmagic.language.syntax import Quiz, WhatIf

    page = answer.page()
    with at(answer.statement.span):
        if live and isinstance(answer.statement, WhatIf):
            from bayesmagic.notebook.whatif import widget_for

            show_both(shell, page, widget_for(answer.data.engine.model, answer.data.evidence, name))
        elif live and isinstance(answer.statement, Quiz):
            from bayesmagic.notebook.quiz import QuizBox

            show_both(shell, page, QuizBox(answer.data))
        else:
            show(shell, page)


def _request() -> dict[str, Any]:
    """The front end's message that the kernel is working on, if it asks to run a cell."""
    request: dict[str, Any] = getattr(get_ipython(), "get_parent", dict)()
    return request if request and request.get("msg_type") == "execute_request" else {}


def _cell_of(request: dict[str, Any]) -> Hashable | None:
    """A cell is known by its id or, in a front end that sends none, by its text."""
    return (request["metadata"].get("cellId") or request["content"]["code"]) if request else _owner.get()


def _close(cell: Hashable, unless: object = None) -> None:
    if cell in _made and (unless is None or _made[cell][0] != unless):
        for widget in _made.pop(cell)[1]:
            widget.close()


def before_cell(info: Any = None) -> None:
    """The cell's old outputs are gone, whatever it now holds; so are those of deleted cells."""
    if request := _request():
        for cell in (_cell_of(request), *request["metadata"].get("deletedCells", ())):
            _close(cell, unless=request["msg_id"])


@contextmanager
def owning(cell: Hashable) -> Iterator[None]:
    """Stands for the cell when a magic is run with no front end, as from a callback."""
    _close(cell)
    token = _owner.set(cell)
    try:
        yield
    finally:
        _owner.reset(token)


def adopt(widget: Live) -> None:
    """Close this widget when the cell that is making it runs again."""
    request = _request()
    if (cell := _cell_of(request)) is not None:
        before_cell()
        _made.setdefault(cell, (request.get("msg_id"), []))[1].append(widget)
