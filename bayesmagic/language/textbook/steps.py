"""Steps of time as books write them: `X_t`, `X_{t+1}`, `X(n-1)`, `Xt-1`, and `X_0` or `X0` beside them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bayesmagic.language.literals import QUOTATION
from bayesmagic.language.textbook.patterns import DEFINED, STEP_LETTERS
from bayesmagic.language.textbook.wordings import Fields, reworded, wordings_in

_STEM = r"(?<![\w$.])(?!(?i:pr?|do|not|and|or|in|var|sd|mean|abs)[(\[])[^\W\d]\w*?"
_SMALL = str.maketrans("₀₁₂₃₄₅₆₇₈₉ₜₙₖ₊₋−", "0123456789tnk+--")
_NUMBERED = r"(?:\d+(?:\s*(?::|\.\.\.?)\s*(?:\d+|t))?|∞|\\?inf(?:ty|inity)?)"
_RELATIVE = r"\[t([-+]\d+)?\]"
_DEFINES = rf"{DEFINED}|->|→|<-|←"


class Processes(NamedTuple):
    """What a question may leave unsaid about a model over time."""

    states: tuple[str, ...]  # those that depend on an earlier step
    readings: tuple[str, ...]
    first: int  # step

    def implied(self, said: Fields) -> Fields:
        """With {state} and {reading}, where the line names one or the model has just one, and the steps."""
        fields = said | {"first": str(self.first)}
        for key, names, named in (("state", self.states, "x"), ("reading", self.readings, "seen")):
            if said.get(named) or len(names) == 1:
                fields[key] = said.get(named) or names[0]
        if "n" in said:
            fields["later"] = str(self.first + int(said["n"]))
        if "run" in said:
            values = said["run"].replace(",", " ").split()
            fields |= {"run": ", ".join(values), "length": str(len(values))}
        subscripts = " ".join(re.findall(r"\w\[([\d.:]+)\]", said.get("given", "")))
        if steps := [int(step) for step in re.findall(r"\d+", subscripts)]:
            fields["steps"] = f"{min(1, *steps)}..{max(steps)}"
        return fields


def with_time(cell: Sequence[str], known: Sequence[str]) -> list[str]:
    """Steps get their brackets, and then the questions of time.toml are put into the language."""
    names = "\n".join(name for name in known if "[" in name)
    lines = _with_brackets(cell, names)
    processes = _processes_in("\n".join([names, *lines]))
    if not processes.states:
        return lines
    return [
        "; ".join(reworded(one, wordings_in("time"), implied=processes.implied) or [one]) for one in lines
    ]


def _subscript(step: str, is_glued: bool) -> str:
    """A pattern for each way to put the step after a name. Only brackets may hold spaces."""
    tight = step.replace(r"\s*", "")
    return (
        rf"(?:[_^]?\{{\(?\s*{step}\s*\)?\}}|[_^]?\(\s*{step}\s*\)|\[\s*{step}\s*\]"
        rf"|_{'?' if is_glued else ''}{tight}(?![\w+]|-\w))"
    )


def _with_brackets(codes: Sequence[str], known: str) -> list[str]:
    """Unchanged unless some name stands at two steps, such as t and t-1, or is one of the `known`."""
    lines = [
        re.sub("[₀-₉ₜₙₖ][₀-₉ₜₙₖ₊₋]*", lambda small: "_" + small[0].translate(_SMALL), one) for one in codes
    ]
    text = re.sub(QUOTATION, "", "\n".join(lines)).replace("−", "-")
    for letter in STEP_LETTERS:
        step = rf"{letter}(?:\s*[-+−]\s*\d+)?"
        # With nothing between them, only a capital ends the name: `Xt-1`, but not `Cost-1`.
        is_glued = bool(re.search(rf"[A-Z]{letter}[-+]\d", text))
        glued = rf"|(?<=[A-Z]){_subscript(step, True)}" if is_glued else ""
        pattern = rf"({_STEM})({_subscript(step, False)}{glued})"
        places = {(name, _offset(typed)) for name, typed in re.findall(pattern, f"{text}\n{known}")}
        names = {name for name, _ in places}
        if len(places) > len(names):
            lines = [re.sub(rf"{QUOTATION}|{pattern}", _relative, line) for line in lines]
            return _with_start([_shifted(_with_runs(line)) for line in _with_numbers(lines, names)])
    return list(codes)


def _processes_in(text: str) -> Processes:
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
        if not match[1] or match[0] in states or match.string[match.end() :].startswith("]"):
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


def _with_start(lines: Sequence[str]) -> list[str]:
    """`X[0] = sun`. Of a reading, or beside another start, it would be evidence."""
    text = "\n".join(lines)
    for name in _processes_in(text).states:
        if not any(re.search(rf"P\({name}\[\d+\][^()]*\)\s*(?:=\s*[^\s?]|:)", line) for line in lines):
            text = re.sub(rf"(?m)^[ \t]*({name}\[[01]\] *= *\w+)$", r"P(\1) = 1", text, count=1)
    return text.split("\n")


def _shifted(line: str) -> str:
    """A table or an arc for t+1 is one for t."""
    if not re.search(_DEFINES, line):
        return line

    def at_t(part: str) -> str:
        latest = max([0, *map(_offset, re.findall(_RELATIVE, part))])
        return re.sub(_RELATIVE, lambda step: _at(_offset(step[0]) - latest), part)

    return "".join(map(at_t, re.split(r"(?=\bPr?\s*\()", line)))
