"""A statement in a book's words, put into the language by questions.toml: `MB(C)` is `blanket C`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from bayesmagic.language.literals import QUOTATION
from bayesmagic.language.textbook.phrases import phrases_in

_LONGEST = 300  # characters; patterns that backtrack would be slow on more
_FRAME = (
    r"(?i)(?P<before>\s*(?:(?P<checks>(?:expect\s+|quiz\s+(?:\"\d+\"\s*)?)+))?(?P<explain>explain\s+)?)"
    r"(?:(?:find|compute|calculate|query|determine|check|test|list|give|show|draw|build|construct|run|use|"
    r"what\s+(?:is|are))\b(?:\s+(?:whether|if))?(?:\s+(?-i:an?)(?=\s))?\s*:?\s+)?(?:(?:the|all)\s+)?"
    r"(?P<body>.+?)(?(checks)(?P<after>\s+is\s.*)?|\s*(?:=\s*\?|[?.])?)"
)


class Processes(NamedTuple):
    """What a question may leave unsaid about a model over time."""

    states: tuple[str, ...] = ()  # those that depend on an earlier step
    readings: tuple[str, ...] = ()
    first: int = 1  # step


_STATIC = Processes()
_UNNAMED = ("", "o", "e", "x", "y", "q", "s")  # letters that books give to any state or reading


def in_the_language(code: str, processes: Processes = _STATIC) -> list[str]:
    """The statements that a line stands for: none if it is no known wording."""
    quotations: list[str] = []

    def numbered(quotation: re.Match[str]) -> str:
        quotations.append(quotation[0])
        return f'"{len(quotations) - 1}"'

    unquoted = re.sub(QUOTATION, numbered, code)
    frame = re.fullmatch(_FRAME, unquoted) if len(unquoted) <= _LONGEST else None
    if not frame:
        return []
    for phrase in phrases_in("questions.toml"):
        if match := re.fullmatch(phrase.looks, frame["body"], re.IGNORECASE):
            fields = _fields(match, processes)
            body, *settings = (_filled(template, fields) for template in phrase.means)
            if body:
                body = body.removeprefix("explain ") if frame["explain"] else body
                line = frame["before"] + body + (frame["after"] or "")
                quoted = re.sub(r'"(\d+)"', lambda number: quotations[int(number[1])], line)
                return [quoted, *filter(None, settings)]
    return []


def _fields(match: re.Match[str], processes: Processes) -> dict[str, str]:
    fields = match.groupdict("")
    for key in fields.keys() & {"names", "others"}:
        fields[key] = re.sub(r"\s*(?:,?\s(?:and|then)\s|,|->|→|<)\s*", ", ", _unwrapped(fields[key]))
    if "given" in fields:
        given = _unwrapped(fields["given"])
        fields["given"] = "" if given in ("∅", "nothing") else given
        if steps := re.findall(r"\d+", " ".join(re.findall(r"\w\[([\d.:]+)\]", given))):
            fields["steps"] = f"{min(1, *map(int, steps))}..{max(map(int, steps))}"
    if "run" in fields:
        values = fields["run"].replace(",", " ").split()
        fields |= {"run": ", ".join(values), "length": str(len(values))}
    fields["first"] = str(processes.first)
    if "length" in fields and not processes.readings:
        fields["last"] = str(processes.first + int(fields["length"]) - 1)
    known = {name.lower() for name in (*processes.states, *processes.readings)}
    if fields.get("value", "").lower() in known:
        del fields["value"]
    if fields.get("n"):
        fields["after"] = str(processes.first + int(fields["n"]))
    for key, names, named in (("state", processes.states, "x"), ("reading", processes.readings, "seen")):
        if fields.get(named, "").lower() in known:
            fields[key] = fields[named]
        elif len(names) == 1 and fields.get(named, "").lower() in _UNNAMED:
            fields[key] = names[0]
    return fields


def _unwrapped(text: str) -> str:
    """A list without the brackets around it."""
    inside = re.fullmatch(r"\s*(?:\{([^{}]*)\}|\(([^()]*)\)|\[([^\[\]]*)\])\s*", text)
    return "".join(inside.groups("")).strip() if inside else text


def _filled(means: str, fields: Mapping[str, str]) -> str:
    """Empty if it needs a field that is not known."""
    wanted = re.sub(r"«([^«»]*\{(\w+)\}[^«»]*)»", lambda part: part[1] if fields[part[2]] else "", means)
    return wanted.format_map(fields) if set(re.findall(r"\{(\w+)\}", wanted)) <= fields.keys() else ""
