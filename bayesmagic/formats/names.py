"""Names that a format cannot hold: what is written in their place, and the comments that undo it."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bayesmagic.model.variables import Variable

_SIGNS = {
    "<=": "le_",
    ">=": "ge_",
    "≤": "le_",
    "≥": "ge_",
    "<": "lt_",
    ">": "gt_",
    "+": "_plus_",
    "%": "_pct_",
}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_MARK = "bayesmagic wrote "
_STRING = r'"(?:[^"\\\n]|\\.)++"'
_COMMENT = re.compile(rf"{_MARK}(\w+)(?: of ({_STRING}))? for ({_STRING})")


def identifiers(keywords: str, or_else: str = "(?!)") -> re.Pattern[str]:
    """A letter and then letters, digits or `_`, unless that is one of the keywords."""
    return re.compile(rf"(?!(?i:{'|'.join(keywords.split())})\Z)[A-Za-z][A-Za-z0-9_]*|{or_else}")


def fitted(names: Sequence[str], allowed: re.Pattern[str], prefix: str) -> list[str]:
    """Those that are allowed stay. The rest become identifiers that are like them and clash with none."""
    taken = {name.lower() for name in names if allowed.fullmatch(name)}
    tried: dict[str, int] = {}
    written = []
    for name in names:
        if not allowed.fullmatch(name):
            name = stem = _identifier(name, prefix)
            while name.lower() in taken or not allowed.fullmatch(name):
                tried[stem] = tried.get(stem, 1) + 1
                name = f"{stem}_{tried[stem]}"
            taken.add(name.lower())
        written.append(name)
    return written


def _identifier(name: str, prefix: str) -> str:
    spelled = _SIGN.sub(lambda sign: _SIGNS[sign[0]], re.sub(r"^-(?=[\d.])", "minus_", name))
    letters = "".join(c for c in unicodedata.normalize("NFKD", spelled) if not unicodedata.combining(c))
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))
    return stem if stem[:1].isalpha() else prefix + stem


def comments(variable: Variable, name: str, states: Sequence[str]) -> Iterator[str]:
    """What to record about a variable that was written with this name and these states."""
    if name != variable.name:
        yield f"{_MARK}{name} for {_quoted(variable.name)}"
    for state, original in zip(states, variable.states, strict=True):
        if state != original:
            yield f"{_MARK}{state} of {_quoted(name)} for {_quoted(original)}"


def _quoted(text: str) -> str:
    """As JSON, without what would end an XML comment or be taken for syntax by a loose reader."""
    return re.sub(r"[{}]|-(?=-)", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text))


def restored(variables: Sequence[Variable], text: str) -> tuple[Variable, ...]:
    """The variables under the names that the comments in `text` record, unless an edit made them clash."""
    originals: dict[tuple[str | None, str], str] = {}
    for written, owner, original in _COMMENT.findall(text):
        with suppress(ValueError):
            originals[json.loads(owner) if owner else None, written] = json.loads(original)
    if not originals:
        return tuple(variables)

    def undo(owner: str | None, words: Sequence[str]) -> tuple[str, ...]:
        undone = tuple(originals.get((owner, word), word) for word in words)
        return undone if len(set(undone)) == len(undone) else tuple(words)

    names = undo(None, [variable.name for variable in variables])
    return tuple(Variable(name, undo(v.name, v.states)) for name, v in zip(names, variables, strict=True))
