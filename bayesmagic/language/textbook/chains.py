"""A Markov chain or an HMM as matrices, as arrows between states, or as entries such as P(sun | sun)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from bayesmagic.errors import ParseError, Span
from bayesmagic.language.textbook.matrices import Matrix, cells_of, matrices_in, put
from bayesmagic.language.textbook.patterns import STEP_LETTERS, pattern

_KIND = r"(?:[\s_](?:matrix|model|table|prob\w*|p|dist\w*|vector|state))*(?:\s+(?:\w|pi))?"
_TRANSITION = rf"trans(?:itions?)?{_KIND}|matrix|(?-i:[PQTA])"
_EMISSION = rf"(?:emi(?:t|ssion)|observation|sensor|output)s?{_KIND}|(?-i:[BOE])"
_START = pattern(
    r"(?i)\s*(?:(?:start|init(?:ial)?)‹kind›|pi|π|[pxv](?=_?0))(?:_?\(?(?P<zero>0)\)?)?\s*[:=](?P<row>.+)",
    kind=_KIND,
)
_LISTED = pattern(
    r"\s*([^\W\d](?:[\w ]|,(?= states))*?)(?:\s*[:=∈]| in |(?<=states) )"
    r"\s*([\[{(]?‹item›(?:,‹item›)+[\]})]?)",
    item=r"""[\w\s"'-]+""",
)
_ARROW = pattern(r"(?:P\()?(\w+)‹arrow›(\w+)\)?(?:\s*[:=(]\s*| )(‹number›)\)?")
_SHARE = pattern(r"(‹word›) (‹number›)")
_SHARES = rf"\s*\w+:\s*{_SHARE}(?:,\s*{_SHARE})+"  # a state, and the chance of each reading
_INDEXED = r"\b[pP]_?\{?(\d),?(\d)\}?\s*="  # p12 is the move from 1 to 2
_ENTRY = pattern(r"P\(\s*(\w+)\s*(?:\|\s*(\w+)\s*)?\)\s*=\s*(‹number›)")
_AT_STEP = pattern(
    r"(?<![\w.])(?!P\(|pi|π)([^\W\d_]+)‹opening›?(\d+|∞|(?<=[_{(\[])inf)[\d:.]*[})\]]?(?:\s*=\s*\(?(\w+))?",
    opening=r"_\{?|\^?\(|\[",
)
_AT_ANY_STEP = rf"\b([^\W\d_]+)(?:_\{{?|\[)[{STEP_LETTERS}](?:[-+]1)?[}}\]]?\s*=\s*(\w+)"
_STATES = r"(?:(?:markov chain|hmm)[\w ,]*? )?(?:hidden[ _])?states?(?:[ _]space)?|hidden|S"
_READINGS = r"obs\w*|symbols|outputs|V"


class _Process(NamedTuple):
    name: str
    states: list[str]


def with_chain(cell: Sequence[str]) -> list[str]:
    lines = list(cell)
    squares = (one for one in matrices_in(lines, _TRANSITION) if len(one.rows) == len(one.rows[0]))
    if transition := next(squares, None):
        _read_matrices(lines, transition)
    else:
        _read_arrows(lines)
        _name_states(lines)
    return lines


def _name_states(lines: list[str]) -> None:
    """`states: a, b` declares X, if the entries say `X_t = a` and `X_t = b`."""
    text = "\n".join(lines)
    listed = re.search(rf"(?im)^\s*({_STATES})\s*:([\w ,]+)$", text)
    if not listed or len(re.findall(rf"\b{listed[1]}\b", text)) > 1:
        return
    names = {name for name, state in re.findall(_AT_ANY_STEP, text) if state in cells_of(listed[2])}
    if len(names) == 1:
        lines[:] = (text[: listed.start(1)] + names.pop() + text[listed.end(1) :]).split("\n")


def _entries(child: str, parent: str, states: Sequence[str], matrix: Matrix) -> list[str]:
    columns = [f"{name} " for name in matrix.column_names] or [""] * len(matrix.rows[0])
    rows = (", ".join(map(str.__add__, columns, row)) for row in matrix.rows)
    keys = matrix.row_names or states
    return [f"P({child} | {parent} = {key}) = {row}" for key, row in zip(keys, rows, strict=True)]


def _read_matrices(lines: list[str], transition: Matrix) -> None:
    emission = next(matrices_in(lines, _EMISSION), None)
    count = len(transition.rows)
    matrices = [transition, emission] if emission else [transition]
    if any(len(one.rows) != count or len(one.column_names) not in (0, len(one.rows[0])) for one in matrices):
        return
    for matrix in matrices:
        put(lines, matrix.lines, [])
    order = transition.column_names or transition.row_names  # either side gives that of the other
    transition = transition._replace(row_names=transition.row_names or order, column_names=order)
    state = _process(lines, order, count, transition.lines.start)
    tables = [f"{state.name}: {', '.join(state.states)}"]
    tables += _entries(f"{state.name}[t]", f"{state.name}[t-1]", state.states, transition)
    if emission:
        seen = _process(lines, emission.column_names, len(emission.rows[0]), emission.lines.start, state.name)
        entries = _entries(f"{seen.name}[t]", f"{state.name}[t]", state.states, emission)
        put(lines, emission.lines, [f"{seen.name}: {', '.join(seen.states)}", *entries])
    put(lines, transition.lines, tables)
    _read_start(lines, state.name, has_readings=emission is not None)


def _process(lines: list[str], named: list[str], count: int, line: int = 0, taken: str = "") -> _Process:
    """The variable that has `count` states, `named` or not. The line that lists them is used up.

    It is the chain's state; or its reading, once the state's name is `taken`.
    """
    generic, default = (_READINGS, "Observation") if taken else (_STATES, "State")
    lists = {
        at: (re.sub("_[tn]$", "", match[1]), states)
        for at, code in enumerate(lines)
        if (match := re.fullmatch(_LISTED, code)) and not re.fullmatch(_START, code)
        if len(states := cells_of(match[2])) == len(set(states)) == count and set(named) <= set(states)
    }
    labelled = [at for at, (label, _) in lists.items() if re.fullmatch(generic, label, re.IGNORECASE)]
    if (at := next(iter(labelled or lists), None)) is not None:
        lines[at] = ""
        label, states = lists[at]
        label = re.sub(r"(?i)^(?:markov chain|hmm) ", "", label)
        return _Process(_name_asked(lines, states, default, taken) if labelled else label, states)
    if not named and (taken or any(value for *_, value in _steps_asked(lines))):
        raise ParseError(
            "this matrix does not say which state each column is",
            Span(line + 1),
            f"list them on a line above it: `{'observations' if taken else 'states'}: a, b`",
        )
    states = named or [str(number + 1) for number in range(count)]
    return _Process(_name_asked(lines, states, default, taken), states)


def _steps_asked(lines: Sequence[str]) -> list[tuple[str, str, str]]:
    """The name, the step and any state of each `X_2 = sun` that has no matrix's brackets."""
    asked = (line for line in lines if re.search(r"(?i)\bpr?\s*[(\[]|\bmap\b|^\w+0\W*=", line))
    return [step for line in asked if "[t" not in line for step in re.findall(_AT_STEP, line)]


def _name_asked(lines: Sequence[str], states: Sequence[str], default: str, taken: str = "") -> str:
    """What the questions call the variable that has these states."""
    steps = [step for step in _steps_asked(lines) if step[0] != taken and step[0] + step[1] not in states]
    others = {name for name, _, value in steps if value and value not in states}
    return next((name for name, _, _ in steps if name not in others), default)


def _read_start(lines: list[str], name: str, has_readings: bool) -> None:
    for at, line in enumerate(lines):
        if (start := re.fullmatch(_START, line)) and not re.search(r"\bP\b", start["row"]):
            step = 0 if start["zero"] else _first_step(lines, at, name, has_readings)
            values = re.sub(r"['\"]", "", start["row"]).strip().strip("[](){}<>")
            if re.fullmatch(r"\w+", values):
                lines[at] = f"P({name}[{step}] = {values}) = 1"
            else:
                lines[at] = f"P({name}[{step}]) = {values if ',' in values else ', '.join(values.split())}"


def _first_step(lines: Sequence[str], at: int, name: str, has_readings: bool) -> int:
    """An HMM's start gives its first reading. A chain's is step 0 in some books, and 1 in others."""
    steps = {step for asked, step, _ in _steps_asked(lines) if asked == name and step.isdigit()}
    if has_readings and "0" not in steps:
        return 1
    if steps and "0" not in steps:
        raise ParseError(
            "this could be the distribution of step 0, or of step 1",
            Span(at + 1, 1, len(lines[at]), lines[at]),
            f"start the line with `P({name}[0]) =` or with `P({name}[1]) =`",
        )
    return 0


def _read_arrows(lines: list[str]) -> None:
    """Every state that is entered must be left too, which no arc of a network is."""
    if any(re.match(rf"\s*(?:{_STATES})\s*:", line, re.IGNORECASE) for line in lines):
        lines[:] = [re.sub(_INDEXED, r"\1 -> \2:", line) for line in lines]
    has_emissions = any(re.fullmatch(rf"(?i)\s*(?:{_EMISSION})\s*:", line) for line in lines)
    for at, line in enumerate(lines):
        label, _, arrows = line.partition(":")
        if has_emissions and re.fullmatch(_SHARES, line) and not re.fullmatch(_START, line):
            lines[at] = re.sub(_SHARE, rf"P(\1 | {label.strip()}) = \2", arrows)
        if re.match(rf"\s*{_ARROW}", arrows) and re.fullmatch(r"[\w\s]+", label):
            is_reading = re.fullmatch(rf"(?i)\s*(?:{_EMISSION})", label)
            lines[at] = re.sub(_ARROW, r"P(\2 | \1) = \3", arrows) if is_reading else arrows
    text = "\n".join(lines)
    moves = [(a, b) for a, b, _ in re.findall(_ARROW, text)]
    entries = [(a, b) for b, a, _ in re.findall(_ENTRY, text)]
    if any(a == b for a, b in entries):
        left = {a for a, _ in entries if a}
        moves += [(a, b) for a, b in entries if a in left and b in left]
    states = list(dict.fromkeys(a for a, _ in moves))
    if len(states) < 2 or not {b for _, b in moves} <= set(states):
        return
    readings = list(dict.fromkeys(b for a, b in entries if a in states and b not in states))
    name, states = _process(lines, states, len(states))
    seen = _process(lines, readings, len(readings), taken=name).name if readings else ""

    def entry(match: re.Match[str]) -> str:
        b, a, number = match.groups()
        if a in states:
            child, step = (name, "t-1") if b in states else (seen, "t")
            return f"P({child}[t] = {b} | {name}[{step}] = {a}) = {number}"
        if b in states and not a:
            at = text.count("\n", 0, text.index(match[0]))
            return f"P({name}[{_first_step(lines, at, name, bool(readings))}] = {b}) = {number}"
        return match[0]

    move = rf"P({name}[t] = \2 | {name}[t-1] = \1) = \3"
    lines[:] = [re.sub(_ARROW, move, re.sub(_ENTRY, entry, line)) for line in lines]
    _read_start(lines, name, bool(readings))
    first = next(at for at, line in enumerate(lines) if "[t]" in line)
    lines[first] = f"{name}: {', '.join(states)}; {lines[first].strip()}"
