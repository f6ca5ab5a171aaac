"""What every widget shares. Python holds the state and does the sums; JavaScript only draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from traitlets import Dict

from bayesmagic.common.progress import listening
from bayesmagic.errors import BayesError
from bayesmagic.notebook import lifetimes, outputs
from bayesmagic.render.document import Block, message
from bayesmagic.render.html import text_html
from bayesmagic.render.page import Page

JsonObject: TypeAlias = dict[str, object]
Actions: TypeAlias = dict[str, Callable[..., None]]

_SHARED_SCRIPTS = ("dom.js", "kernel.js", "keys.js", "copy.js", "view.js", "entry.js")


def script(*names: str) -> str:
    """anywidget loads one module, so a view's files are joined."""
    return "\n".join(outputs.asset(name) for name in (*_SHARED_SCRIPTS, *names))


def inner_html(blocks: Sequence[Block]) -> str:
    """For inside a widget, which has a frame of its own."""
    return Page(blocks, framed=False).html()


def sentence_html(text: str) -> str:
    """For a sentence in which backticks mark what to type."""
    return text_html(message(text))


class LiveWidget(AnyWidget):  # type: ignore[misc]
    """The browser sends `{action, …}`, and one of `_actions` changes `frame`, which the browser then draws.

    Every message sets `reply`, in the same update as its frame. The reply's `problem` is HTML, and is empty
    if all went well. A frame's `edits` and `question` are the text to copy.
    """

    frame = Dict().tag(sync=True)
    reply = Dict().tag(sync=True)
    _css = outputs.asset("live.css")

    def __init__(self) -> None:
        super().__init__()
        self.on_msg(self._received)

    def page(self) -> Page:
        """The static form."""
        raise NotImplementedError

    def cell_finished(self) -> None:
        """Called after each cell of the notebook, for a view that depends on the notebook's variables."""

    def _actions(self) -> Actions:
        """What the browser may ask for. The rest of its message is the keyword arguments."""
        raise NotImplementedError

    @contextmanager
    def _opening(self) -> Iterator[None]:
        """Goes around the first drawing, so that a widget that fails to open leaves nothing behind."""
        try:
            with self.hold_sync():
                yield
        except BaseException:
            self.close()
            raise
        lifetimes.adopt(self)

    def _received(self, widget: object, content: Mapping[str, Any], buffers: object) -> None:
        arguments = dict(content)
        request, action = arguments.pop("request"), arguments.pop("action")
        problem = "something went wrong in the kernel; the log has the details"
        with listening(None), self.hold_sync():
            try:
                if action != "ping":  # which asks only whether a kernel is there
                    self._actions()[action](**arguments)
                problem = ""
            except BayesError as error:
                problem = f"{error.message} — {error.hint}" if error.hint else error.message
            except KeyboardInterrupt:
                problem = "stopped"
            finally:
                self.reply = {"request": request, "problem": sentence_html(problem)}

    def _ipython_display_(self) -> None:
        shell = get_ipython()
        if shell is None:
            print(self.page().console_text())
        elif outputs.shows_widgets(shell) and self.comm is not None:
            outputs.show_with_widget(shell, self.page(), self.model_id)
        else:
            outputs.show(shell, self.page())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def close(self) -> None:
        # ipywidgets makes a layout widget for each widget, and never closes it.
        if getattr(self, "comm", None) is not None:
            self.layout.close()
        super().close()
