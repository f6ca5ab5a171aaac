"""The two magics: read the options, run the cell, show what comes back."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import Int, TraitError, Unicode, Union, observe, validate

from bayesmagic.common.config import settings
from bayesmagic.common.progress import listening
from bayesmagic.common.wording import nearest
from bayesmagic.errors import ParseError, Span, at
from bayesmagic.notebook import lifetimes, outputs
from bayesmagic.notebook.completion import Completer
from bayesmagic.notebook.progress_bar import ProgressBar

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from bayesmagic.api import Magic, Model
    from bayesmagic.results import Answer

_OPTIONS = ("--quiet", "--static")
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    name: str | None
    quiet: bool
    static: bool


def read_options(magic: str, line: str) -> Options:
    """What follows `%%bayesnet` on its line."""
    name, words = None, re.split(r"(?:^|\s)#", line)[0].split()
    usage = f"the first line is %%{magic} [NAME] [--quiet] [--static], and the model starts on the next"
    for word in words:
        if word in _OPTIONS:
            continue
        if word[0] in "-–—":
            close = nearest(word, _OPTIONS) or {"-q": "--quiet", "-s": "--static"}.get(word)
            problem, hint = (
                f"{word} is not an option of %%{magic}",
                f"did you mean {close}?" if close else usage,
            )
        elif name is not None:
            problem, hint = f"%%{magic} takes one name, and {word} is a second", usage
        elif not word.isidentifier() or keyword.iskeyword(word):
            problem, hint = f"{word} cannot be the name of a Python variable", usage
        else:
            name = word
            continue
        raise OptionError(problem, magic, line, word, hint)
    return Options(name, "--quiet" in words, "--static" in words)


class OptionError(ParseError):
    """A mistake on the `%%` line, which comes before the body's line 1."""

    def __init__(self, message: str, magic: str, line: str, word: str, hint: str) -> None:
        text = f"%%{magic} {line}"
        super().__init__(message, Span(0, text.rfind(word) + 1, len(word), text), hint)

    def __str__(self) -> str:
        return super().__str__().removeprefix("line 0: ")


@magics_class
class BayesMagics(Magics):
    """%%bayesnet and %%naivebayes."""

    digits = Int(4, min=1, max=15, help="Significant digits in every number shown.").tag(config=True)
    memory_limit = Union(
        [Int(), Unicode()],
        default_value=2 << 30,
        help='The most memory for one exact question or one table: bytes, or text such as "8 GiB".',
    ).tag(config=True)

    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.completer = Completer(shell.user_ns)

    @validate("memory_limit")
    def _in_bytes(self, proposal: Any) -> int:
        size = proposal.value
        found = _SIZE.fullmatch(str(size))
        if found:
            amount, prefix, binary = found.groups()
            count = int(float(amount) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
            if count > 0:
                return count
        raise TraitError(f'memory_limit is a number of bytes, or text such as "8 GiB", and not {size!r}')

    @observe("digits", "memory_limit")
    def _apply(self, change: Any) -> None:
        setattr(settings, change.name, change.new)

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
        The settings are `%config BayesMagics.digits` and `%config BayesMagics.memory_limit`.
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
        The settings are `%config BayesMagics.digits` and `%config BayesMagics.memory_limit`.
        """
        self._run("naivebayes", line, cell)

    def _run(self, magic: Magic, line: str, cell: str | None) -> None:
        if cell is None:
            from bayesmagic.notebook.cards import card

            outputs.show(self.shell, card(magic, line))
            return

        from bayesmagic.api import start_cell

        options = read_options(magic, line)
        live = outputs.has_widgets(self.shell) and not options.static
        with listening(ProgressBar(self.shell)), lifetimes.standing_in_for((magic, line, cell)):
            run = start_cell(cell, magic, self.shell.user_ns)
            self.completer.remember(cell, run.model.core)
            if run.shows_model and not options.quiet:
                self._show_model(run.model, options.name, live)
            for answer in run.answers:
                self._show_answer(answer, options.name, live)
        if options.name:
            self.shell.user_ns[options.name] = run.model

    def _show_model(self, model: Model, name: str | None, live: bool) -> None:
        page = model.page()
        if not live or getattr(model.core, "bare", False):
            outputs.show(self.shell, page)
            return

        from bayesmagic.notebook.widgets import model_widget

        widget = model_widget(model.engine, name=name, introduce=True)
        outputs.show_with_widget(self.shell, page, widget.model_id)

    def _show_answer(self, answer: Answer, name: str | None, live: bool) -> None:
        from bayesmagic.language.syntax import Quiz, WhatIf

        page = answer.page()
        with at(answer.statement.span):
            if not live or not isinstance(answer.statement, WhatIf | Quiz):
                outputs.show(self.shell, page)
                return

            from bayesmagic.notebook.widgets import result_widget

            outputs.show_with_widget(self.shell, page, result_widget(answer.data, name).model_id)


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics and their completion. Loading again replaces them."""
    old = shell.magics_manager.registry.get("BayesMagics")
    magics = BayesMagics(shell)
    shell.register_magics(magics)
    matchers = shell.Completer.custom_matchers
    if old is not None:
        matchers[:] = [
            matcher for matcher in matchers if getattr(matcher, "__self__", 0) is not old.completer
        ]
    matchers.append(magics.completer.match)
    shell.events.register("pre_run_cell", lifetimes.close_stale_widgets)
