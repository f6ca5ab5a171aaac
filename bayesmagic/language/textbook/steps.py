"""Steps of time as books write them: `X_t`, `X_{t+1}`, `X(n-1)`, `Xt-1`, and `X_0` or `X0` beside them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from bayesmagic.language.literals import QUOTATION
from bayesmagic.language.textbook.questions import Processes

_NAME = r"(?<![\w$.])(?!(?i:pr?|do|not|and|or|in|var|sd|mean|abs)[(\[])[^\W\d]\w*?"
_SMALL = str.maketrans("₀₁₂₃₄₅₆₇₈₉ₜₙₖ₊₋−", "0123456789tnk+--")
_NUMBERED = r"(?:\d+(?:\s*(?::|\.\.\.?)\s*(?:\d+|t))?|∞|\\?inf(?:ty|inity)?)"
_RELATIVE = r"\[t([-+]\d+)?\]"
# `P(X' = a | X = b) = …`. Without a state, X' is the complement.
_NEXT = r"P\((\w+)(?:_next|['’′](?=\s*=))(\s*(?:=\s*\w+\s*)?)\|\s*\1(\s*=\s*\w+\s*)\)(?=\s*=)"
_PREVIOUS = r"P\((\w+)(\s*(?:=\s*\w+\s*)?)\|\s*\1_prev(\s*=\s*\w+\s*)\)(?=\s*=)"
_DEFINES = r"\)\s*(?:=\s*[^\s?]|:\s*$)|->|→|<-|←"


def _subscript(step: str, is_glued: bool) -> str:
    """A pattern for each way to put the step after a name. Only brackets may hold spaces."""
    tight = step.replace(r"\s*", "")
    return (
        rf"(?:[_^]?\{{\(?\s*{step}\s*\)?\}}|[_^]?\(\s*{step}\s*\)|\[\s*{step}\s*\]"
        rf"|_{'?' if is_glued else ''}{tight}(?![\w+]|-\w))"
    )


def with_brackets(codes: Sequence[str], known: str = "") -> list[str]:
    """Unchanged unless some name stands at two steps, such as t and t-1, or is one of the `known`."""
    lines = [
        re.sub("[₀-₉ₜₙₖ][₀-₉ₜₙₖ₊₋]*", lambda small: "_" + small[0].translate(_SMALL), one) for one in codes
    ]
    lines = [
        re.sub(_NEXT, r"P(\1[t]\2| \1[t-1]\3)", re.sub(_PREVIOUS, r"P(\1[t]\2| \1[t-1]\3)", one))
        for one in lines
    ]
    text = re.sub(QUOTATION, "", "\n".join(lines)).replace("−", "-")
    for letter in "tnki":
        step = rf"{letter}(?:\s*[-+−]\s*\d+)?"
        # With nothing between them, only a capital ends the name: `Xt-1`, but not `Cost-1`.
        is_glued = bool(re.search(rf"[A-Z]{letter}[-+]\d", text))
        glued = rf"|(?<=[A-Z]){_subscript(step, True)}" if is_glued else ""
        pattern = rf"({_NAME})({_subscript(step, False)}{glued})"
        places = {(name, _offset(typed)) for name, typed in re.findall(pattern, f"{text}\n{known}")}
        names = {name for name, _ in places}
        if len(places) > len(names):
            lines = [re.sub(rf"{QUOTATION}|{pattern}", _relative, line) for line in lines]
            lines = _with_start([_shifted(_with_runs(line)) for line in _with_numbers(lines, names)])
            return _from_any_step(lines) if len(names) == 1 else lines
    return list(codes)


def processes_in(text: str) -> Processes:
    """Of statements, or of a model's names, whose steps are in square brackets."""
    places = re.findall(rf"(\w+){_RELATIVE}", text)
    states = dict.fromkeys(name for name, offset in places if offset)
    readings = dict.fromkeys(name for name, _ in places if name not in states)
    starts_at_one = re.search(r"(?m)(?:^|\()\s*\w+\[1\]", text) and "[0]" not in text
    return Processes(tuple(states), tuple(readings), 1 if starts_at_one else 0)


def _offset(typed: str) -> int:
    found = re.search(r"[-+]\d{1,9}", typed.replace("−", "-").replace(" ", ""))
    return int(found[0]) if found else 0


def _at(offset: int) -> str:
    return f"[t{offset:+}]" if offset else "[t]"


def _relative(match: re.Match[str]) -> str:
    return match[1] + _at(_offset(match[2])) if match[1] else match[0]


def _with_numbers(lines: Sequence[str], names: Collection[str]) -> list[str]:
    """`X_2` and `x2` are X[2], unless the cell has them for states."""
    text = "\n".join(lines)
    listed = re.findall(
        r"(?m)=\s*(\w+)|^\s*[\w\[\], ]+(?::|∈| in |=\s*(?=\{))([^(|=\n]*)$|\)\s*=([^(\n]*)", text
    )
    states = set(re.findall(r"\w+", " ".join(map(" ".join, listed)))) - set(re.findall(r"(\w+)\s*=", text))
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"{QUOTATION}|(?<![\w$.])(?!P\()((?i:{choices}))({_subscript(_NUMBERED, True)})"

    def numbered(match: re.Match[str]) -> str:
        if not match[1] or match[0] in states:
            return match[0]
        step = re.sub(r"\\?inf\w*", "∞", match[2].strip("_^{}()[] ")).replace("...", "..")
        return f"{match[1]}[{step}]"

    return [re.sub(pattern, numbered, line) for line in lines]


def _with_runs(line: str) -> str:
    """`O[1..3] = a, b, c` gets its brackets, and `O[1..3] = a` holds at each step."""

    def run(match: re.Match[str]) -> str:
        name, values = match[1], match[2].replace(",", " ").split()
        return f"{name} = ({', '.join(values)})" if len(values) > 1 else f"{name} in ({values[0]})"

    return re.sub(
        r"(\w\[\d+(?::|\.\.)(?:\d+|t)\])\s*=\s*(\w+(?:[\s,]+(?!is\b)\w+)*)(?=\s*(?:[)|]|$))", run, line
    )


def _from_any_step(lines: Sequence[str]) -> list[str]:
    """In a plain chain, the question `P(X[t+2] | X[t] = a)` has the same answer at every t."""
    if any(
        re.search(r"\[t-(?!1\])|\|[^)]*(?:,|\band\b)", line) for line in lines if re.search(_DEFINES, line)
    ):
        return list(lines)
    ahead = r"P\((\w+)\[t\+(\d+)\]([^|()\[]*)\|\s*\1\[t\](\s*=\s*\w+\s*)\)"
    first = processes_in("\n".join(lines)).first
    return [
        re.sub(ahead, lambda m: f"P({m[1]}[{first + int(m[2])}]{m[3]}| {m[1]}[{first}]{m[4]})", line)
        for line in lines
    ]


def _with_start(lines: Sequence[str]) -> list[str]:
    """`X[0] = sun` or `X[0] ~ {…}`. Of a reading, or beside another start, it would be evidence."""
    text = "\n".join(lines)
    for name in processes_in(text).states:
        if not any(re.search(rf"P\({name}\[\d+\][^()]*\)\s*(?:=\s*[^\s?]|:)", line) for line in lines):
            first = rf"(?m)^[ \t]*({name}\[[01]\]) *"
            text = re.sub(rf"{first}(= *\w+)$", r"P(\1 \2) = 1", text, count=1)
            text = re.sub(rf"{first}[~∼] *(?=[\[{{(<])", r"P(\1) = ", text, count=1)
    return text.split("\n")


def _shifted(line: str) -> str:
    """A table or an arc for t+1 is one for t."""
    if not re.search(_DEFINES, line):
        return line

    def at_t(part: str) -> str:
        latest = max(map(_offset, re.findall(_RELATIVE, part)), default=0)
        return re.sub(_RELATIVE, lambda step: _at(_offset(step[0]) - latest), part)

    return "".join(map(at_t, re.split(r"(?=\bPr?\s*\()", line)))
