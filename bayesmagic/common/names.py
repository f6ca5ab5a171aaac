"""How names, states and missing cells are spelled, matched, ordered and quoted."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from bayesmagic.common.subscripts import subscripted

YES_NO_PAIRS = (("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0"))
RESERVED = frozenset({"and", "or", "not", "is", "for"})
MISSING_WORDS = ("", "?", "na", "n/a", "nan", "null")  # in any letter case
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"

_OPPOSITES = """
    h/t head/tail heads/tails boy/girl male/female man/woman men/women odd/even win/lose left/right red/black
    black/white up/down pass/fail success/failure spam/ham fair/biased fair/loaded fair/fake fair/trick
    guilty/innocent positive/negative pos/neg sick/healthy ill/healthy disease/healthy diseased/healthy
    cancer/healthy malignant/benign good/defective knows/guesses know/guess
""".split()  # noqa: SIM905
_TRUTH = {word: word == pair[0] for pair in YES_NO_PAIRS for word in pair}
_NUMBER = re.compile(DECIMAL)
_RUNS = re.compile(r"([0-9]{1,300}(?:\.[0-9]+)?)")
_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*(?:-[\w.]+)*")
_PLAIN_STATE = re.compile(r"""(?![#$~¬!=≠≤≥])(?:(?!->|[-+/]\$[^\W\d])[^\s"'“”‘’,:|()&^∧∨→*\\])+""")


def spell(value: object) -> str:
    """A Python value as the state that it means: 1 and 1.0 are both `1`."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "True" if value else "False"
    if isinstance(value, float | np.floating | Fraction):
        if -1e16 < value < 1e16 and value == int(value):
            return str(int(value))
        return str(float(value) if isinstance(value, Fraction) else value)
    return str(value)


def casefold(text: str) -> str:
    """The form under which spellings that differ only in letter case or spacing agree."""
    return unicodedata.normalize("NFC", text.strip()).casefold()


def words_in_name(name: str) -> list[str]:
    """In lower case: `CustomerID` and `customer_id` are both `customer`, `id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W\d_]+|[0-9]+|#", spaced)


def are_opposites(a: str, b: str) -> bool:
    """Heads and Tails, Fair and Unfair, or "test positive" and "test negative"."""
    if a.rpartition(" ")[0] == b.rpartition(" ")[0]:
        a, b = a.rpartition(" ")[2], b.rpartition(" ")[2]
    short, long = sorted(map(casefold, (a, b)), key=len)
    is_negated = len(short) > 2 and long.removesuffix(short).rstrip("_- ") in ("no", "not", "non", "un")
    return is_negated or f"{short}/{long}" in _OPPOSITES or f"{long}/{short}" in _OPPOSITES


def truth(word: str) -> bool | None:
    """True for a yes word, False for a no word, else None."""
    return _TRUTH.get(casefold(word))


def opposite(word: str) -> str:
    """The other word of a yes/no pair, in the same letter case."""
    yes, no = next(pair for pair in YES_NO_PAIRS if casefold(word) in pair)
    other = no if casefold(word) == yes else yes
    if word.isupper():
        return other.upper()
    return other.capitalize() if word[0].isupper() else other


def as_number(text: str) -> float | None:
    """The finite number that the text spells, if it is a plain decimal."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if math.isfinite(number) else None


def without_zero_decimals(state: str) -> str:
    """2 for 2.0 or 2.00, and any other state as it is. 1.10 may be a version, and no 1.1."""
    return re.sub(r"\.0*$", "", state) if as_number(state) is not None else state


def natural_order(states: Iterable[str]) -> list[str]:
    """Sorted as people would: 2 before 10, and yes before no."""
    return sorted(states, key=_natural_key)


def _natural_key(state: str) -> tuple[int, float, list[str | float], str]:
    number = as_number(state)
    if number is not None:
        return (0, number, [], state)
    meaning = truth(state) if len(state) > 1 else None
    if meaning is not None:
        return (1, not meaning, [], state)
    runs = _RUNS.split(casefold(state))
    return (2, 0, [float(run) if i % 2 else run for i, run in enumerate(runs)], state)


def stem(name: str) -> str:
    """`Urn` for Urn1 or UrnA."""
    return re.sub(r"_?(?:[0-9]+|(?<=[a-z_])[A-Z])$", "", name)


def shared_stem(names: Iterable[str]) -> str:
    """The stem of a series of names, or "" if they are none."""
    stems = set(map(stem, names))
    return stems.pop() if len(stems) == 1 else ""


def quoted(text: str) -> str:
    """In double quotes, as a cell reads it back."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


def name_text(name: str) -> str:
    """A variable's name as it is typed in a cell."""
    is_plain = _PLAIN_NAME.fullmatch(name) and name.lower() not in RESERVED
    place = subscripted(name)
    return name if is_plain or (place and place.kind in ("step", "relative")) else quoted(name)


def state_text(state: str) -> str:
    """A state as it is typed in a cell."""
    return state if _PLAIN_STATE.fullmatch(state) and state.lower() not in RESERVED else quoted(state)


class Lookup:
    """Finds a word's position among names: exactly, else ignoring letter case when only one fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = {name: i for i, name in enumerate(names)}
        self._folded: dict[str, int | None] | None = None

    def __contains__(self, word: str) -> bool:
        return self.get(word) is not None

    def get(self, word: str) -> int | None:
        position = self.exact.get(word)
        if position is not None:
            return position
        if self._folded is None:
            folded: dict[str, int | None] = {}
            for name, i in self.exact.items():
                key = casefold(name)
                folded[key] = None if key in folded else i
            self._folded = folded
        return self._folded.get(casefold(word))
