"""Tab completion inside both magics. A cell being typed seldom parses, so this only skims it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from IPython.core.completer import SimpleCompletion, context_matcher

from bayesmagic.common.names import RESERVED, as_number, casefold, name_text, state_text
from bayesmagic.errors import BayesError

if TYPE_CHECKING:
    from IPython.core.completer import CompletionContext, SimpleMatcherResult

    from bayesmagic.model.network import CoreModel

Known = dict[str, dict[str, None]]  # each variable's states, in order
Offer = tuple[str, str]  # the text, and the kind that the menu shows

_DEFINITIONS = "bins categorical class columns data forbid gaussian hidden ignore keep learn missing"
_DEFINITIONS += " parents prior seed smooth text update use variance weight"
_QUESTIONS = "P( approximate classify evaluate explain independent informative map sample sensitivity solve"
STATEMENTS = tuple(sorted(f"{_DEFINITIONS} {_QUESTIONS} expect quiz save show whatif".split()))

# After text that matches, these words can come; and whether variables can too.
_AFTER = [
    (r"(?:expect|quiz\s+\".*\")\s+", _QUESTIONS, False),
    (r"(?:explain|sensitivity|solve|approximate(?:\s+\d+)?|solve\s.*\sfor)\s+", "P(", False),
    (r"expect\s.*\sis\s+\S+\s+", "within", False),
    (r"expect\s.*\)\s+", "is", False),
    (r"solve\s.*\)\s+", "for", False),
    (r"show\s+", "graph tables joint data", True),
    (r"smooth\s+", "none laplace m", True),
    (r"smooth\s+\S+\s+", "none laplace m", False),
    (r"variance\s+", "sample population", False),
    (r"prior\s+", "uniform", False),
    (r"learn\s+", "structure tables tree", False),
    (r"(?:learn\s+(?:structure|tables))\s+", "by", False),
    (r"learn\s+structure\s+by\s+", "bic bdeu", False),
    (r"learn\s+tables\s+by\s+", "em gradient", False),
    (r"bins\s.*\sby\s+", "class", False),
    (r"bins\s.*[^,\s]\s+", "at into by", False),
    (r"text\s.*\sas\s+", "presence", False),
    (r"text\s.*[^,\s]\s+", "as", False),
    (r"evaluate\s.*against\s+(?:\w+,\s*)*", "logistic tree", False),
    (r"evaluate\s+\d+\s+", "folds", False),
    (r"evaluate\s+(?:.*\s)?", "on against", False),
    (r"P\(.*\)\s*=\s*", "uniform noisyor normal(", False),
]
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NAME = rf"{_QUOTED}|[^\W\d][\w.]*(?:-\w[\w.]*)*"
_STATE = rf"""{_QUOTED}|[^\s"',:|()&^]+"""
_STATE_OF = re.compile(
    rf"({_NAME})\s*(?:[=!]?=\s*|\sin\s*\((?:[^()]*,)?\s*|:\s*(?:[^():]*,\s*)?)(\"[^\"]*|[^\s\"',:|()&^]*)$"
)
_MAGIC = re.compile(r"\s*%%(?:bayesnet|naivebayes)\b *(\w*)")
_SOURCE = re.compile(r"^\s*((?:use|data|update) +[^\s:].*?)\s*$", re.MULTILINE)
_MOST = 500  # offers, and rows of a table to skim


class Completer:
    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = names
        self._seen: dict[str, Known] = {}  # what each `use` or `data` line gave when it last ran

    def remember(self, cell: str, model: CoreModel) -> None:
        """Completion opens no file: it goes by what the line that names the file gave before."""
        for line in _SOURCE.findall(cell):
            self._seen[line] = {v.name: dict.fromkeys(v.states[:_MOST]) for v in model.variables}

    @context_matcher(priority=100, identifier="bayesmagic")  # type: ignore[untyped-decorator]
    def match(self, context: CompletionContext) -> SimpleMatcherResult:
        lines = context.full_text.split("\n")
        row = min(context.cursor_line, len(lines) - 1)
        before = lines[row][: context.cursor_position]
        # In an open quote after `data`, `use` or `save`, IPython's own file names are what is wanted.
        if not _MAGIC.match(context.full_text) or re.search(
            r"\b(data|use|save|update|on)\s+\"[^\"]*$", before
        ):
            return {"completions": [], "suppress": False}
        if before.lstrip().startswith("%%"):
            if " " not in before.strip() and not before.endswith(" "):
                return {"completions": [], "suppress": False}
            typed, offers = before.rpartition(" ")[2], [("--quiet", "keyword"), ("--static", "keyword")]
        else:
            typed, offers = self._offers(before, self._known([*lines[:row], "", *lines[row + 1 :]]))
        start = casefold(typed.lstrip('"'))
        found = {text: kind for text, kind in offers if casefold(text.lstrip('"')).startswith(start)}
        # With nothing to offer, offer what was typed: otherwise Jedi steps in, slowly, with Python's names.
        matches = list(islice(found.items(), _MOST)) or [(typed, "text")]
        return {
            "completions": [SimpleCompletion(text, type=kind) for text, kind in matches],
            "matched_fragment": typed,
            "suppress": True,
        }

    def _offers(self, before: str, known: Known) -> tuple[str, list[Offer]]:
        """The fragment being typed, and all that could stand there."""
        if found := re.search(r"\$(\w*)$", before):
            return found[1], [(n, "instance") for n, x in self._names.items() if _is_value(n, x)]
        if (found := _STATE_OF.search(before)) and (its_own := _states_of(known, found[1])):
            return found[2], [(state_text(state), "value") for state in its_own]

        in_quotes = re.sub(_QUOTED, "", before).count('"')
        typed = before[before.rfind('"') :] if in_quotes else re.split(r"[^\w.-]|-(?=>)", before)[-1]
        head = before[: len(before) - len(typed)].lstrip()
        variables = [(name_text(name), "variable") for name in known]
        states = [(state_text(s), "value") for s in dict.fromkeys(s for own in known.values() for s in own)]
        if not head:
            return typed, (states if before[:1].isspace() else []) + _keywords(STATEMENTS) + variables
        if re.fullmatch(r"(?:use|data|update|evaluate\s.*on)\s+(?:example\s+)?", head):
            return typed, self._sources(head.split())
        for pattern, words, with_variables in _AFTER:
            if re.fullmatch(pattern, head):
                return typed, _keywords(words.split()) + (variables if with_variables else [])
        if head.split()[0] in _DEFINITIONS.split() or "->" in head:
            return typed, variables
        joins = ["and", "or", "not", "in", "do(", "likelihood(", "belief("]
        return typed, variables + (states + _keywords(joins) if typed else [])

    def _sources(self, words: list[str]) -> list[Offer]:
        from bayesmagic.compiler.examples import example_names

        if words[-1] == "example":
            return [(name, "value") for name in example_names(models=words[0] == "use")]
        mark = "core" if words[0] == "use" else "columns"
        names = [n for n, x in self._names.items() if not n.startswith("_") and _has(x, mark)]
        return [(name, "instance") for name in names] + _keywords(["example"])

    def _known(self, lines: list[str]) -> Known:
        """The variables and states that the other lines name, or that their model or frame has."""
        known: Known = {}
        for source in _SOURCE.findall("\n".join(lines)):
            for name, states in self._of_source(source).items():
                known.setdefault(name, {}).update(states)
        for i, line in enumerate(lines[:5000]):
            if re.fullmatch(r"\s*(data|update):\s*", line):
                block = takewhile(lambda row: not row.strip() or row[0].isspace(), lines[i + 1 : i + _MOST])
                _skim_table([row for row in block if row.strip() and row.strip()[0] != "#"], known)
            elif line[:1].strip() and not line.startswith("%%"):
                _skim(re.split(r"(?:^|\s)#", line[:2000])[0], known)
        return {name: states or dict.fromkeys(["yes", "no"]) for name, states in known.items()}

    def _of_source(self, line: str) -> Known:
        verb, name, *rest = line.split()
        value = self._names.get(name)
        model = value.core if verb == "use" and _has(value, "core") else None  # type: ignore[union-attr]
        if verb == "use" and name == "example" and rest:
            from bayesmagic.compiler.cell import example_model

            try:
                model = example_model(rest[0])
            except BayesError:
                return {}
        if model is not None:
            return {v.name: dict.fromkeys(v.states[:_MOST]) for v in model.variables}
        columns = value.columns if _has(value, "columns") else ()  # type: ignore[union-attr]
        return {**{str(column): {} for column in columns}, **self._seen.get(line, {})}


def _has(value: object, name: str) -> bool:
    """Without running a property or a `__getattr__` of whatever the notebook holds."""
    return hasattr(type(value), name) or (
        type(value).__module__.startswith("bayesmagic") and hasattr(value, name)
    )


def _is_value(name: str, value: object) -> bool:
    return not name.startswith("_") and (
        isinstance(value, str) or _has(value, "denominator") or _has(value, "real")
    )


def _keywords(words: Iterable[str]) -> list[Offer]:
    return [(word, "keyword") for word in words]


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def _states_of(known: Known, word: str) -> dict[str, None]:
    name = _unquoted(word)
    return known.get(name) or next(
        (states for n, states in known.items() if casefold(n) == casefold(name)), {}
    )


def _skim(line: str, known: Known) -> None:
    """Note the variables and states of one definition."""

    def note(names: str, states: Iterable[str] = ()) -> None:
        for name in re.findall(_NAME, names):
            if name not in RESERVED:
                known.setdefault(_unquoted(name), {}).update(dict.fromkeys(map(_unquoted, states)))

    if found := re.fullmatch(r"Pr?\((.*?)\)\s*(?::\s*|=(.*))", line):
        for term in re.split(r"[|,]", found[1]):
            name, _, state = term.partition("=")
            note(name, re.findall(_STATE, state)[:1])
        row = re.findall(rf"(?:^|,)\s*({_STATE})\s+[\d.$]", found[2] or "")
        note(re.split(r"[|,=]", found[1])[0], [] if "noisyor" in line else row)
    elif re.search("->|→", line):
        note(line.removeprefix("forbid "))
    elif found := re.fullmatch(rf"((?:{_NAME})(?:\s*,\s*(?:{_NAME}))*)\s*:(.+)", line):
        ends = re.fullmatch(r"\s*(\d{1,4})\.\.(\d{1,4})\s*", found[2])
        states = map(str, range(int(ends[1]), int(ends[2]) + 1)) if ends else re.findall(_STATE, found[2])
        note(found[1], list(states))
    elif found := re.match(rf"(?:columns|hidden)\s+(.*)|({_NAME})\s*=", line):
        note(found[1] or found[2])


def _skim_table(rows: list[str], known: Known) -> None:
    if not rows:
        return
    separator = next((mark for mark in "|\t;," if mark in rows[0].strip()), None)
    header, *body = ([cell.strip().strip('"') for cell in row.strip(" |\t").split(separator)] for row in rows)
    for i, name in enumerate(header):
        cells = dict.fromkeys(row[i] for row in body if len(row) == len(header) and row[i].strip("-:?"))
        many_numbers = len(cells) > 10 and all(as_number(cell) is not None for cell in cells)
        known.setdefault(name, {}).update({} if many_numbers else cells)
