"""Puts pages and widgets under a cell, in the forms that its front end can show."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from bayesmagic.render.page import Page

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_NOTHING_TO_PRINT = {"text/plain": "", "text/latex": "", "text/markdown": ""}  # plain text alone gets a box


@cache
def asset(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text("utf-8")


def has_widgets(shell: InteractiveShell) -> bool:
    return hasattr(shell, "kernel")


def shows_widgets(shell: InteractiveShell) -> bool:
    """Unless `%config BayesMagics.static` is set."""
    magics = shell.magics_manager.registry.get("BayesMagics")
    return has_widgets(shell) and not (magics and magics.static)


def has_html(shell: InteractiveShell) -> bool:
    return shell.display_formatter is not None and "text/html" in shell.display_formatter.active_types


def show(shell: InteractiveShell, page: Page) -> None:
    shell.display_pub.publish(page.bundle() if has_html(shell) else {"text/plain": page.console_text()})


def show_with_widget(shell: InteractiveShell, page: Page, model_id: str) -> None:
    """Two outputs, of which one shows: the widget once its kernel has answered, else the page.

    In a single output, a notebook reopened without its kernel would say "model not found".
    """
    from bayesmagic.render.html import style_html

    style = " ".join(asset("static_fallback.css").split())
    bundle = page.bundle()
    html = f'<div class="bm-static">{style_html(style)}{bundle["text/html"]}</div>'
    view = {"version_major": 2, "version_minor": 0, "model_id": model_id}
    shell.display_pub.publish({**bundle, "text/html": html})
    shell.display_pub.publish({**_NOTHING_TO_PRINT, _WIDGET_VIEW: view})
