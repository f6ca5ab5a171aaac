"""A Markov chain or an HMM as matrices, as arrows between states, or as entries such as P(sun | sun)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from bayesmagic.errors import ParseError, Span
from bayesmagic.language.textbook.matrices import NUMBER, Matrix, cells_of, matrices_in, put

_KIND = r"(?:[\s_](?:matrix|model|table|prob\w*|p|dist\w*|vector|state))*(?:\s+(?:\w|pi))?"
_TRANSITION = rf"trans(?:itions?)?{_KIND}|matrix|(?-i:[PTA])"
_EMISSION = rf"(?:emi(?:t|ssion)|observation|sensor|output)s?{_KIND}|(?-i:[BOE])"
_START = (
    rf"(?i)\s*(?:(?:start|init(?:ial)?){_KIND}|pi|π|[pxv](?=\W?_?0))(?:[_^]?\(?(0)\)?)?\s*(?:[:=]|\sin\s)(.+)"
)
_LISTED = r"\s*([^\W\d][\w, ]*?)\s*(?::|=|∈|\sin\s)\s*([\[{(]?[\w\s\"'-]+(?:,[\w\s\"'-]+)+[\]})]?)"
_ARROW = (
    rf"(?:P\()?(\w+)\s*(?:->|→)\s*(\w+)\)?(?:\s*[:=(]\s*|\s+(?:with\s+prob\w*\s+|w\.p\.\s+)?)({NUMBER})\)?"
)
_ENTRY = rf"P\(\s*(\w+)\s*(?:\|\s*(\w+)\s*)?\)\s*=\s*({NUMBER})"
_ON_DAY = r"(?i)\b(?:day|step)\s*(\d+)\s*=\s*(\w+)|\b(\w+)\s+(?:on|at)\s+(?:day|step|time)\s+(\d+)"
_AT_STEP = (
    r"(?<![\w.])(?!P\()([^\W\d_]+)(?:_\{?|\^?\(|\[)?(\d+|∞|(?<=[_{(\[])inf)[\d:.]*[})\]]?(?:\s*=\s*\(?(\w+))?"
)


class _Process(NamedTuple):
    name: str
    states: list[str]


def with_chain(codes: Sequence[str]) -> list[str]:
    lines = _without_days(codes)
    _read_written_heads(lines)
    plain = lines
    lines = [re.sub(_ON_DAY, r"Day_\1\4 = \2\3", line) for line in plain]
    dated = list(lines)
    squares = (one for one in matrices_in(lines, _TRANSITION) if len(one.rows) == len(one.rows[0]))
    if transition := next(squares, None):
        _read_matrices(lines, transition)
    else:
        _read_arrows(lines)
    return plain if lines == dated else lines


def _without_days(codes: Sequence[str]) -> list[str]:
    """`P(tomorrow = sun | today = rain) = 0.3` is an arrow, unless another line has a use for those names."""
    later, earlier = "(?:tomorrow|next)", "(?:today|now|current)"
    text = "\n".join(codes)
    for after, before in ((later, earlier), (earlier, "(?:yesterday|prev|previous)")):
        sides = [rf"\s*(?:{day}\s*=\s*(\w+)|(\w+)\s+{day})\s*" for day in (after, before)]
        text = re.sub(rf"(?i)P\({sides[0]}\|{sides[1]}\)(?=\s*=\s*[\d.])", r"P(\3\4 -> \1\2)", text)
    return list(codes) if re.search(rf"(?i)\b(?:{later}|{earlier})\b", text) else text.split("\n")


def _read_written_heads(lines: list[str]) -> None:
    """`P(Y | X) = [[…], […]]` has a row for each state of X."""
    for matrix in list(matrices_in(lines, r"P\([^|,=]+\|[^|,=]+\)")):
        child, parent = (part.strip() for part in matrix.label[2:-1].split("|"))
        process = re.sub(r"[_(\[{]+[tnk]\b.*", "", parent)
        lists = (match for line in lines if (match := re.fullmatch(_LISTED, line)))
        declared = next((cells_of(one[2]) for one in lists if process in cells_of(one[1])), [])
        states = matrix.row_names or declared
        if len(states) == len(matrix.rows) and "=" in lines[matrix.lines.start]:
            put(lines, matrix.lines, _entries(child, parent, states, matrix))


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
    state = _process(lines, transition, order, "State", "")
    tables = [f"{state.name}: {', '.join(state.states)}"]
    tables += _entries(f"{state.name}[t]", f"{state.name}[t-1]", state.states, transition)
    if emission:
        seen = _process(lines, emission, emission.column_names, "Observation", state.name)
        entries = _entries(f"{seen.name}[t]", f"{state.name}[t]", state.states, emission)
        put(lines, emission.lines, [f"{seen.name}: {', '.join(seen.states)}", *entries])
    put(lines, transition.lines, tables)
    _read_start(lines, state.name, has_readings=emission is not None)


def _process(lines: list[str], matrix: Matrix, named: list[str], default: str, taken: str) -> _Process:
    """What a matrix's columns are the states of. The line that lists them is used up."""
    generic = (
        r"(?i)(?:hidden[ _])?states?(?:[ _]space)?|hidden|S|(?:markov )?chain"
        if not taken
        else r"(?i)obs\w*|symbols|outputs|V"
    )
    count = len(matrix.rows[0])
    lists = {
        at: (re.sub("_[tn]$", "", match[1]), states)
        for at, line in enumerate(lines)
        if (match := re.fullmatch(_LISTED, line)) and not re.fullmatch(_START, line)
        if len(states := cells_of(match[2])) == len(set(states)) == count and set(named) <= set(states)
    }
    labelled = [at for at, (label, _) in lists.items() if re.fullmatch(generic, label)]
    if (at := next(iter(labelled or lists), None)) is not None:
        lines[at] = ""
        label, states = lists[at]
        asked = _name_asked(lines, states, default, taken)
        return _Process(asked if labelled or asked == "Day" else label, states)
    if not named and (taken or any(value for *_, value in _steps_asked(lines))):
        raise ParseError(
            "this matrix does not say which state each column is",
            Span(matrix.lines.start + 1),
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
        if (start := re.fullmatch(_START, line)) and not re.search(r"\bP\b", start[2]):
            step = 0 if start[1] else _first_step(lines, at, name, has_readings)
            values = re.sub(r"['\"]", "", start[2]).strip().strip("[](){}<>")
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
    for at, line in enumerate(lines):
        label, _, arrows = line.partition(":")
        if re.match(rf"\s*{_ARROW}", arrows) and re.fullmatch(r"[\w\s]+", label):
            is_reading = re.fullmatch(rf"(?i)\s*(?:{_EMISSION})", label)
            lines[at] = re.sub(_ARROW, r"P(\2 | \1) = \3", arrows) if is_reading else arrows
    text = "\n".join(lines)
    moves = [(a, b) for a, b, _ in re.findall(_ARROW, text)]
    entries = [(a, b) for b, a, _ in re.findall(_ENTRY, text)]
    if any(a == b for a, b in entries):
        left = {a for a, _ in entries if a.lower() not in ("", "start")}
        moves += [(a, b) for a, b in entries if a in left and b in left]
    states = list(dict.fromkeys(a for a, _ in moves))
    if len(states) < 2 or not {b for _, b in moves} <= set(states):
        return
    listed = Matrix(range(0), "", [states], [], [])
    name, states = _process(lines, listed, states, "State", "")
    readings = [b for a, b in entries if a in states and b not in states]
    readings = list(dict.fromkeys(readings))
    seen = (
        _process(lines, Matrix(range(0), "", [readings], [], []), readings, "Observation", name).name
        if readings
        else ""
    )

    def entry(match: re.Match[str]) -> str:
        b, a, number = match.groups()
        if a in states:
            child, step = (name, "t-1") if b in states else (seen, "t")
            return f"P({child}[t] = {b} | {name}[{step}] = {a}) = {number}"
        if b in states and (a or "start").lower() == "start":
            at = text.count("\n", 0, text.index(match[0]))
            return f"P({name}[{_first_step(lines, at, name, bool(readings))}] = {b}) = {number}"
        return match[0]

    move = rf"P({name}[t] = \2 | {name}[t-1] = \1) = \3"
    lines[:] = [re.sub(_ARROW, move, re.sub(_ENTRY, entry, line)) for line in lines]
    _read_start(lines, name, bool(readings))
    first = next(at for at, line in enumerate(lines) if "[t]" in line)
    lines[first] = f"{name}: {', '.join(states)}; {lines[first].strip()}"
