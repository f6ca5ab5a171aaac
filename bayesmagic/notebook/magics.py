"""The two magics: read the options, run the cell, show what comes back.

Loading the extension stays quick, since the language and the widgets are imported when a cell needs them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from IPython import version_info
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import Bool, Float, Int, TraitError, Unicode, Union, observe, validate

from bayesmagic.common.collector import collector_paused
from bayesmagic.common.config import settings
from bayesmagic.errors import BayesError, at, numbered_as_in_editor
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.notebook import lifetimes, outputs
from bayesmagic.notebook.options import read_options, size_in_bytes
from bayesmagic.notebook.progress_bar import showing_progress

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

    from bayesmagic.api import Magic, Model
    from bayesmagic.notebook.completion import Completer
    from bayesmagic.results import Answer

_DATA_LIBRARIES = ("pandas", "pyarrow", "scipy")


def _completer(shell: InteractiveShell) -> Completer | None:
    """None in Colab's IPython, whose matchers cannot see the whole cell."""
    if version_info < (8, 6):
        return None

    from bayesmagic.notebook.completion import Completer

    return Completer(shell.user_ns)


@contextmanager
def _naming_missing_libraries() -> Iterator[None]:
    """In a browser, the package is installed without the libraries that only data needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _DATA_LIBRARIES:
            raise
        raise BayesError(
            f"this cell needs {error.name}, which is not installed",
            hint=f"run %pip install {' '.join(_DATA_LIBRARIES)} in a cell of its own, then this one again",
        ) from None


@magics_class
class BayesMagics(Magics):
    """%%bayesnet and %%naivebayes."""

    digits = Int(4, min=1, max=15, help="Significant digits in every number shown.").tag(config=True)
    memory_limit = Union(
        [Int(), Float(), Unicode()],
        default_value=2 << 30,
        help='The most memory for one exact question or one table: bytes, or text such as "8 GiB".',
    ).tag(config=True)
    static = Bool(False, help="Show no widgets, as if every cell had --static.").tag(config=True)

    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.completer = _completer(shell)
        self._blank_lines = 0  # above the `%%` line of the cell being run, which IPython does not pass on

    def count_blank_lines(self, info: ExecutionInfo) -> None:
        """Runs before each cell."""
        text = info.raw_cell or ""
        self._blank_lines = text[: len(text) - len(text.lstrip())].count("\n")

    @validate("memory_limit")
    def _in_bytes(self, proposal: Mapping[str, float | str]) -> int:
        size = proposal["value"]
        if count := size_in_bytes(str(size)):
            return count
        raise TraitError(f'memory_limit is a number of bytes, or text such as "8 GiB", and not {size!r}')

    @observe("digits")
    def _apply_digits(self, change: Mapping[str, int]) -> None:
        settings.digits = change["new"]

    @observe("memory_limit")
    def _apply_memory_limit(self, change: Mapping[str, int]) -> None:
        settings.memory_limit = change["new"]

    @no_var_expand
    @line_cell_magic
    def bayesnet(self, line: str, cell: str | None = None) -> None:
        """Define a Bayesian network, or a joint distribution, and ask it questions.

        ::

            %%bayesnet [NAME] [--quiet] [--static]
            P(Cancer) = 0.008
            P(Positive | Cancer) = 0.98
            P(Positive | not Cancer) = 0.03

            explain P(Cancer | Positive)

        The model is bound to NAME, and a later cell can start from it with `use NAME`. A cell that
        defines anything first shows the live graph: click a state to observe it.

        --quiet shows the answers alone. --static shows no widget.

        Tab completes keywords, variables and states. `%bayesnet`, with one %, shows the syntax card.
        `%config BayesMagics` lists the settings: digits, memory_limit and static.
        """
        self._run("bayesnet", line, cell)

    @no_var_expand
    @line_cell_magic
    def naivebayes(self, line: str, cell: str | None = None) -> None:
        """Train a naive Bayes classifier on a table, and ask it questions.

        ::

            %%naivebayes [NAME] [--quiet] [--static]
            data example weather
            class play

            classify outlook = sunny, windy
            evaluate

        `data` also takes a file, a data frame's name, or a table typed under `data:`. The model is
        bound to NAME, and a later cell can start from it with `use NAME`. A cell that defines
        anything first shows the likelihood tables and a form to try cases in.

        --quiet shows the answers alone. --static shows no widget.

        Tab completes keywords, variables and states. `%naivebayes`, with one %, shows the syntax card.
        `%config BayesMagics` lists the settings: digits, memory_limit and static.
        """
        self._run("naivebayes", line, cell)

    def _run(self, magic: Magic, line: str, cell: str | None) -> None:
        if cell is None:
            from bayesmagic.notebook.cards import card

            outputs.show(self.shell, card(magic, line))
            return

        with collector_paused():  # importing makes many objects, all of which stay
            from bayesmagic.api import start_cell

        options = read_options(magic, line)
        live = outputs.shows_widgets(self.shell) and not options.static
        with (
            showing_progress(self.shell),
            _naming_missing_libraries(),
            lifetimes.standing_in_for((magic, line, cell)),
            numbered_as_in_editor(cell, self._blank_lines + 1) as text,
        ):
            run = start_cell(text, magic, self.shell.user_ns, is_kept=bool(options.name))
            if self.completer:
                self.completer.remember(cell, run.model.core)
            if run.shows_model and not options.quiet:
                self._show_model(run.model, live)
            for answer in run.answers:
                self._show_answer(answer, live)
        if options.name:
            self.shell.user_ns[options.name] = run.model

    def _show_model(self, model: Model, live: bool) -> None:
        page = model.page()
        core = model.core
        if (
            not live
            or core.is_open
            or (isinstance(core, BayesianNetwork) and (core.bare or core.is_undecided))
        ):
            outputs.show(self.shell, page)
            return

        with collector_paused():
            from bayesmagic.notebook.widgets import model_widget

        widget = model_widget(model.engine, introduce=True)
        outputs.show_with_widget(self.shell, page, widget.model_id)

    def _show_answer(self, answer: Answer, live: bool) -> None:
        """Only the answers picked out here have a widget, so that no other loads ipywidgets."""
        from bayesmagic.language.syntax import Quiz, WhatIf

        page = answer.page()
        with at(answer.statement.span):
            is_box = isinstance(answer.statement, Quiz) and answer.statement.typed is None
            if not live or not (is_box or isinstance(answer.statement, WhatIf) or answer.result.walkthrough):
                outputs.show(self.shell, page)
                return

            from bayesmagic.notebook.widgets import result_widget

            outputs.show_with_widget(self.shell, page, result_widget(answer.result).model_id)


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics and their completion. Loading again replaces them."""
    old = shell.magics_manager.registry.get("BayesMagics")
    magics = BayesMagics(shell)
    shell.register_magics(magics)
    matchers = shell.Completer.custom_matchers
    if old is not None:
        if old.completer and old.completer.match in matchers:
            matchers.remove(old.completer.match)
        shell.events.unregister("pre_run_cell", old.count_blank_lines)
    shell.events.register("pre_run_cell", magics.count_blank_lines)
    if magics.completer:
        matchers.append(magics.completer.match)
    shell.events.register("pre_run_cell", lifetimes.close_stale_widgets)
    shell.events.register("post_run_cell", lifetimes.tell_widgets)
