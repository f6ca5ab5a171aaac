"""Counts that are not typed as a table: `counts Die: 1: 5, 2: 3`, `count(A, not B) = 14`, `data: x, y, x`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bayesmagic.language.textbook.patterns import DEFINED, pattern

_COUNTS = r"(?:observed |word )?(?:counts?|tally|frequenc(?:y|ies))"
_PAIR = pattern(r"""["']?(\w+)["']?(?:\s*[:=]\s*| )(\d+)""")
_LISTED = pattern(
    r"(?i)(?:‹counts›(?: of| for)?(?: (?P<after>‹word›))?|(?!cumulative\b)(?P<before>‹word›) ‹counts›)"
    r"\s*[:=]\s*\{?(?P<pairs>‹pair›(?:\s*,\s*‹pair›)+)\}?",
    counts=_COUNTS,
    pair=_PAIR,
)
_NAMED = pattern(r"(?!(?i:cumulative)\b)(?P<before>‹word›)\s*:\s*(?P<pairs>‹word› \d+(?:\s*,\s*‹word› \d+)+)")
_OBSERVED = (
    r"(?i)(?:data|observations|observed)(?: (\w+))?\s*[:=]\s*\[?(\w+(?:\s*,\s*\w+)+|[HT](?: [HT])+)\]?"
)
_CELL = r"(?i:count|n)\s*\(([^()|]+)\)\s*=\s*(\d+)"
_TRIALS = r"(?i)total|sum|overall|(?:tosse|flip|roll|throw|trial|attempt|trie|sample)s"
_TRANSITION = r"\(\s*\w+\s*\|\s*\w+\s*\)"  # P(sun | rain), which asks about a run and not its tally
_DIRICHLET = pattern(r"(?i)\bdirichlet\s*\(\s*(‹number›)(?:\s*,\s*\1)+\s*\)")
_TERM = pattern(r"(?P<no>not? |[~¬]\s*)?(?P<name>‹word›)(?(no)|(?:\s*=\s*(?P<state>\w+))?)")


class TypedCounts(NamedTuple):
    names: list[str]
    counts: dict[tuple[str, ...], int]  # by the state of each name
    last: int  # the index of its last line


def tally_at(codes: Sequence[str], first: int) -> TypedCounts | None:
    """Beside a table or a prior, such a line may be evidence instead."""
    code = codes[first].strip()
    listed = re.fullmatch(_LISTED, code) or re.fullmatch(_NAMED, code)
    observed = re.fullmatch(_OBSERVED, code)
    if not (listed or observed or re.match(_CELL, code)):
        return None
    if any(re.search(rf"{DEFINED}|\w\s*[~∼]\s", re.sub(_CELL, "", one)) for one in codes):
        return None
    if listed:
        pairs = [(state, int(count)) for state, count in re.findall(_PAIR, listed["pairs"])]
        name = listed["before"] or listed.groupdict().get("after")
    elif observed:
        pairs, name = list(Counter(re.findall(r"\w+", observed[2])).items()), observed[1]
        if all(count == 1 for _, count in pairs):
            return None  # a header, or the states of a variable
    else:
        return _cells(codes, first)
    states, text = {state for state, _ in pairs}, "\n".join(codes)
    if len(states) < len(pairs) or _has_total(states) or re.search(_TRANSITION, text):
        return None
    declared = _declared(states, [*codes[:first], *codes[first + 1 :]])
    if len(states) == 1 and not declared:
        return None  # nothing says what else might have come up
    return TypedCounts([name or declared or _asked(states, text)], {(one,): n for one, n in pairs}, first)


def with_even_prior(cell: Sequence[str]) -> list[str]:
    """`Dirichlet(2, 2, 2)` is `Dirichlet(2)`, if a tally has that many states. More would be unseen ones."""
    if not any(re.search(_DIRICHLET, code) for code in cell):
        return list(cell)
    tally = next(filter(None, (tally_at(cell, at) for at in range(len(cell)))), None)
    states = len(tally.counts) if tally and len(tally.names) == 1 else 0

    def shortened(prior: re.Match[str]) -> str:
        return f"Dirichlet({prior[1]})" if prior[0].count(",") + 1 == states else prior[0]

    return [re.sub(_DIRICHLET, shortened, code) for code in cell]


def _has_total(states: set[str]) -> bool:
    """As in `heads 7, n 10`, where n is not the opposite of y or p."""
    lowered = {state.lower() for state in states}
    return any(re.fullmatch(_TRIALS, state) for state in states) or lowered & {"y", "p", "n"} == {"n"}


def _declared(states: set[str], codes: Sequence[str]) -> str:
    """The variable whose declaration has these states, if any."""
    for code in codes:
        listed = re.fullmatch(r"\s*(\w+)\s*(?::|∈|(?:=|\sin)(?=\s*\{))(.*,.*|\s*\d+\.\.\d+\s*)", code)
        if listed and ".." in listed[2] and all(map(str.isdigit, states)):
            return listed[1]
        if listed and states <= {*re.findall(r"\w+", listed[2])}:
            return listed[1]
    return ""


def _asked(states: set[str], text: str) -> str:
    """As the questions call the variable."""
    asked = re.findall(r"[(|,]\s*(\w+)\s*=\s*(\w+)\s*(?=[,|)])", text)
    return next((name for name, state in asked if state in states), "Outcome")


def _cells(codes: Sequence[str], first: int) -> TypedCounts | None:
    """Each case must be counted once, which it is not by `count(A) = 30` and `count(A, B) = 10`."""
    cases, last = [], first
    for index in range(first, len(codes)):
        if re.sub(rf"{_CELL}|[\s,;]", "", codes[index]):
            break
        for head, count in re.findall(_CELL, codes[index]):
            cases.append((_case(head), int(count)))
            last = index
    names = list(cases[0][0]) if cases else []
    if len(cases) < 2 or not names or any(case.keys() != {*names} for case, _ in cases):
        return None
    counts = {tuple(case[name] for name in names): count for case, count in cases}
    sizes = [len({*column}) for column in zip(*counts, strict=True)]
    is_whole = min(sizes) > 1 and len(cases) == len(counts) == math.prod(sizes)
    return TypedCounts(names, counts, last) if is_whole else None


def _case(head: str) -> dict[str, str]:
    """The state of each variable. Empty if a term is not a plain one."""
    terms = [re.fullmatch(_TERM, term) for term in re.split(pattern("‹and›"), head.strip())]
    case = {term["name"]: term["state"] or ("no" if term["no"] else "yes") for term in terms if term}
    return case if len(case) == len(terms) else {}
