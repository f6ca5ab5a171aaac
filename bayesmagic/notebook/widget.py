"""What every widget shares. Python holds the state and does the sums; JavaScript only draws."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from traitlets import Dict

from bayesmagic.common.progress import listening
from bayesmagic.errors import BayesError
from bayesmagic.notebook import outputs

if TYPE_CHECKING:
    from bayesmagic.render.document import Page

Json: TypeAlias = dict[str, Any]


def script(*names: str) -> str:
    """anywidget loads one module, so a view's files are joined."""
    return "\n".join(outputs.asset(name) for name in ("common.js", *names))


class Live(AnyWidget):  # type: ignore[misc]
    """The browser sends `{action, …}`, which calls `_on_<action>`; `frame` is what it then draws."""

    frame = Dict().tag(sync=True)
    _css = outputs.asset("live.css")

    def __init__(self) -> None:
        super().__init__()
        self.on_msg(self._received)

    @contextmanager
    def _opening(self) -> Iterator[None]:
        """Around the first drawing: a widget that fails to open leaves nothing behind."""
        try:
            with self.hold_sync():
                yield
        except BaseException:
            self.close()
            raise
        outputs.adopt(self)

    def _received(self, widget: object, content: Json, buffers: object) -> None:
        details = dict(content)
        problem = "something went wrong in the kernel; the log has the details"
        try:
            with listening(None), self.hold_sync():
                getattr(self, f"_on_{details.pop('action')}")(**details)
            problem = ""
        except BayesError as error:
            problem = " — ".join(filter(None, [error.message, error.hint]))
        finally:
            self.send({"problem": problem})

    def page(self) -> Page:
        """The static form."""
        raise NotImplementedError

    def view_data(self) -> Json:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {"application/vnd.jupyter.widget-view+json": view}

    def _ipython_display_(self) -> None:
        shell = get_ipython()
        if shell is None:
            print(self.page().text())
        elif outputs.has_widgets(shell) and self.comm is not None:
            outputs.show_both(shell, self.page(), self)
        else:
            outputs.show(shell, self.page())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def close(self) -> None:
        # ipywidgets makes a layout widget for each widget, and never closes it.
        if getattr(self, "comm", None) is not None:
            self.layout.close()
        super().close()
