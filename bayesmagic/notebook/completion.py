"""Tab completion inside both magics. What can follow each keyword is in language/keywords.py."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from IPython.core.completer import SimpleCompletion, context_matcher

from bayesmagic.common.names import casefold, name_text, opposite, state_text, truth
from bayesmagic.compiler.examples import example_names
from bayesmagic.compiler.sources import model_behind
from bayesmagic.errors import BayesError
from bayesmagic.language.keywords import EVENT_WORDS, KEYWORDS, ROW_WORDS, Follow
from bayesmagic.model.network import CoreModel
from bayesmagic.notebook.options import FLAGS
from bayesmagic.notebook.skimming import (
    NAME,
    QUOTED,
    RowShape,
    StatesByName,
    row_shape,
    skim,
    unquoted,
    words_in,
)

if TYPE_CHECKING:
    from IPython.core.completer import CompletionContext, SimpleMatcherResult

_STATEMENTS = sorted(["P(", *KEYWORDS])
_CHECKABLE = [
    "P(",
    *sorted(word for word, row in KEYWORDS.items() if row.kind == "question" and row.checkable),
]
_TYPED_STATE = r"""("[^"]*|[^\s"',:|()&^]*)"""
# `Sky = su`, `Sky in (sunny, cl` or `Sky: su`: the variable, and what is typed of its state.
_STATE_OF = rf"({NAME})\s*(?:[=!]?=\s*|\sin\s*\((?:[^()]*,)?\s*|:\s*(?:[^():]*,\s*)?){_TYPED_STATE}$"
_MAGIC = r"\s*%%(?:bayesnet|naivebayes)\b"
_SOURCE_LINE = re.compile(r"^\s*((?:use|data|update) +[^\s:].*?)\s*$", re.MULTILINE)
_MOST_OFFERS = 500


class Offer(NamedTuple):
    text: str
    kind: str  # what the menu shows beside it


class _NoCompletions(tuple[SimpleCompletion, ...]):
    """IPython silences its other matchers only for a result with a length, and then just iterates over it.

    An empty list would let Jedi step in, slowly, with Python's names.
    """

    def __len__(self) -> int:
        return 1


class Completer:
    def __init__(self, names: Mapping[str, object]) -> None:
        self._names = names
        self._seen: dict[str, StatesByName] = {}  # what each `use` or `data` line gave when it last ran

    def remember(self, cell: str, model: CoreModel) -> None:
        """Completion opens no file: it goes by what the line that names the file gave before."""
        for line in _SOURCE_LINE.findall(cell):
            self._seen[line] = _states_in(model)

    @context_matcher(priority=100, identifier="bayesmagic")  # type: ignore[untyped-decorator]
    def match(self, context: CompletionContext) -> SimpleMatcherResult:
        lines = context.full_text.split("\n")
        row = min(context.cursor_line, len(lines) - 1)
        before = lines[row][: context.cursor_position]
        if not re.match(_MAGIC, context.full_text) or _is_for_ipython(before):
            return {"completions": [], "suppress": False}
        if before.lstrip().startswith("%%"):
            typed, offers = before.rpartition(" ")[2], _offers(FLAGS, "keyword")
        else:
            known = self._known([*lines[:row], "", *lines[row + 1 :]])
            typed, offers = self._offers(lines[:row], before, known)
        matches = _fitting(offers, typed)
        if typed and not matches:
            # Skimming finds only what is defined, and a question or a setting may have named it too.
            words = (word for word in words_in(lines[1:]) if word != typed and word not in KEYWORDS)
            matches = _fitting(_offers(words, "text"), typed)
        return {
            "completions": matches or _NoCompletions(),
            "matched_fragment": typed,
            "suppress": True,
            "ordered": bool(matches) and matches[0].type == "value",  # states keep their own order
        }

    def _offers(self, above: list[str], before: str, known: StatesByName) -> tuple[str, list[Offer]]:
        """The fragment being typed, and all that could stand there."""
        if python := re.search(r"\$(\w*)$", before):
            return python[1], self._python_names(_is_value)
        if (row := row_shape(above, before)) and (in_row := _row_offers(*row, known)):
            return in_row
        if (comparison := re.search(_STATE_OF, before)) and (its_own := _states_of(known, comparison[1])):
            return comparison[2], _offers(map(state_text, its_own), "value")

        head, typed = _split(before)
        variables = _offers(map(name_text, known), "variable")
        states = _offers(dict.fromkeys(state_text(state) for own in known.values() for state in own), "value")
        if not head:
            starts = _offers(_STATEMENTS, "keyword") + variables
            return typed, states + starts if before[:1].isspace() else starts
        if follow := _follow(head):
            return typed, self._following(follow, head, variables, states)
        keyword = KEYWORDS.get(head.split()[0])
        if not typed or "->" in head or (keyword and keyword.kind == "definition"):
            return typed, variables
        return typed, variables + states + _offers(EVENT_WORDS, "keyword")

    def _following(
        self, follow: Follow, head: str, variables: list[Offer], states: list[Offer]
    ) -> list[Offer]:
        words = _offers(follow.words.split(), "keyword")
        match follow.also:
            case "variables":
                return words + variables
            case "states":
                return states + words
            case "questions":
                return words + _offers(_CHECKABLE, "keyword")
            case "models" | "tables" if head.split()[-1] == "example":
                return _offers(example_names(models=follow.also == "models"), "value")
            case "models":
                return self._python_names(model_behind) + words
            case "tables":
                return self._python_names(lambda value: _has(value, "columns")) + words
        return words

    def _python_names(self, fits: Callable[[object], object]) -> list[Offer]:
        names = (name for name, value in self._names.items() if not name.startswith("_") and fits(value))
        return _offers(names, "instance")

    def _known(self, lines: list[str]) -> StatesByName:
        """The variables and states that the other lines name, or that their model or frame has."""
        known: StatesByName = {}
        for source in _SOURCE_LINE.findall("\n".join(lines)):
            for name, states in self._of_source(source).items():
                known.setdefault(name, {}).update(states)
        skim(lines, known)
        return {name: _with_yes_and_no(states) for name, states in known.items()}

    def _of_source(self, line: str) -> StatesByName:
        keyword, name, *rest = line.split()
        value = self._names.get(name)
        if keyword == "use" and name == "example" and rest:
            try:
                from bayesmagic.compiler.cell import example_model  # loading the extension does without

                return _states_in(example_model(rest[0]))
            except BayesError:
                return {}
        if keyword == "use" and (model := model_behind(value)):
            return _states_in(model)
        columns = getattr(value, "columns", ()) if _has(value, "columns") else ()
        return {**{str(column): {} for column in columns}, **self._seen.get(line, {})}


def _offers(texts: Iterable[str], kind: str) -> list[Offer]:
    return [Offer(text, kind) for text in texts]


def _fitting(offers: list[Offer], typed: str) -> list[SimpleCompletion]:
    start = casefold(typed.lstrip('"'))
    fitting = {text: kind for text, kind in offers if casefold(text.lstrip('"')).startswith(start)}
    return [SimpleCompletion(text, type=kind) for text, kind in islice(fitting.items(), _MOST_OFFERS)]


def _row_offers(shape: RowShape, row: str, known: StatesByName) -> tuple[str, list[Offer]] | None:
    """As `Completer._offers`, at the start of one of a row's keys or shares. None elsewhere in the row."""
    keys, colon, shares = re.sub(QUOTED, '""', row).partition(":")
    parts = (shares if colon else keys).split(",")
    typed = re.fullmatch(rf"\s*{_TYPED_STATE}", parts[-1])
    if not typed or "noisyor" in shares:
        return None
    owner = shape.target if colon else next(iter(shape.keys[len(parts) - 1 :]), None)
    states = _offers(map(state_text, _states_of(known, owner or "")), "value")
    words = _offers(ROW_WORDS, "keyword") if colon and len(parts) == 1 else []
    return typed[1], states + words


def _split(before: str) -> tuple[str, str]:
    """The line up to the cursor as what is finished, and the word or open quotation being typed."""
    in_quotes = '"' in re.sub(QUOTED, "", before)
    typed = before[before.rfind('"') :] if in_quotes else re.split(r"[^\w.-]|-(?=>)", before)[-1]
    return before.removesuffix(typed).lstrip(), typed


def _follow(head: str) -> Follow | None:
    """The rule of the line's keyword for what comes next, or of the question that it checks."""
    start = re.match(r"(\w+)\s+", head)
    if not start or start[1] not in KEYWORDS:
        return None
    rest, follows = head[start.end() :], KEYWORDS[start[1]].follows
    for follow in follows:
        if re.fullmatch(follow.after, rest):
            return follow
    return _follow(rest) if any(follow.also == "questions" for follow in follows) else None


def _is_for_ipython(before: str) -> bool:
    """Whether the magic's own name is being typed, or a file's."""
    if before.lstrip().startswith("%%"):
        return " " not in before.lstrip()
    head, typed = _split(before)
    follow = _follow(head)
    return typed.startswith('"') and follow is not None and follow.also in ("models", "tables", "files")


def _states_in(model: CoreModel) -> StatesByName:
    return {one.name: dict.fromkeys(one.states[:_MOST_OFFERS]) for one in model.variables}


def _with_yes_and_no(states: dict[str, None]) -> dict[str, None]:
    """A variable with no states named has both, and so has one with only `yes` or only `false`."""
    first = next(iter(states), "yes")
    if len(states) > 1 or truth(first) is None:
        return states
    return dict.fromkeys([first, opposite(first)])


def _states_of(known: StatesByName, word: str) -> dict[str, None]:
    name = unquoted(word)
    alike = (states for other, states in known.items() if casefold(other) == casefold(name))
    return known.get(name) or next(alike, {})


def _has(value: object, name: str) -> bool:
    """Without running a property or a `__getattr__` of whatever the notebook holds."""
    return hasattr(type(value), name)


def _is_value(value: object) -> bool:
    return isinstance(value, str) or _has(value, "denominator") or _has(value, "real")
