"""A statement in a book's words, put into the language by the tables here: `MB(C)` is `blanket C`.

The first wording that `looks` like all of a statement, in any letter case, is taken. It sees the statement
without its frame: `expect … is …`, `quiz`, `explain`, "What is the …?". What it `means` is a template for
each statement, in which «…» is left out if its group is empty. The groups `names` and `others` are lists,
which get commas. Its `example` is a line as typed, and then what that becomes.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from bayesmagic.language.literals import QUOTATION
from bayesmagic.language.textbook.patterns import pattern

Fields: TypeAlias = dict[str, str]

_LONGEST = 300  # characters; patterns that backtrack would be slow on more
_FRAME = pattern(
    r"(?i)(?P<before>\s*(?P<checks>‹check›+)?(?P<explain>explain )?)(?:‹order›\s*:? )?(?:the )?"
    r"(?P<body>.+?)(?(checks)(?P<after> is (?![^(]*\)).*)?|\s*(?:=\s*\?|[?.])?)",
    check=r'expect |quiz (?:"\d+"\s*)?',
    order=r"(?:‹ask›|check|list|give|show|draw|build|construct|run|use|apply)(?: whether| if)?",
)


class Wording(NamedTuple):
    looks: str
    means: list[str]
    example: list[str]
    disguised: bool = False  # whether the grammar may read it as something else, as it does `alpha = 1`
    unless: str = ""  # it is not taken if this is found on a line of the cell


@cache
def wordings_in(*tables: str) -> list[Wording]:
    found = []
    for name in tables:
        table = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
        for row in table["wording"]:
            found.append(Wording(**row | {"looks": pattern(row["looks"], **table["pieces"])}))
    return found


def reworded(
    code: str,
    wordings: Iterable[Wording],
    cell: Sequence[str] = (),
    implied: Callable[[Fields], Fields] = dict,
) -> list[str] | None:
    """None if no wording fits. `implied` adds the fields that the line leaves unsaid."""
    quotations: list[str] = []

    def numbered(quotation: re.Match[str]) -> str:
        quotations.append(quotation[0])
        return f'"{len(quotations) - 1}"'

    unquoted = re.sub(QUOTATION, numbered, code)
    if len(unquoted) > _LONGEST or not (frame := re.fullmatch(_FRAME, unquoted)):
        return None
    for wording in wordings:
        match = re.fullmatch(wording.looks, frame["body"], re.IGNORECASE)
        if not match or (wording.unless and any(re.search(wording.unless, line) for line in cell)):
            continue
        fields = implied(_fields(match))
        statements = [_filled(template, fields) for template in wording.means]
        if not all(statements) or (frame["before"].strip() and len(statements) != 1):
            continue
        if frame["explain"]:
            statements = [one.removeprefix("explain ") for one in statements]
        statements = [frame["before"] + one + (frame["after"] or "") for one in statements]
        if statements != [unquoted]:
            return [re.sub(r'"(\d+)"', lambda number: quotations[int(number[1])], one) for one in statements]
    return None


def _fields(match: re.Match[str]) -> Fields:
    fields = match.groupdict("")
    for key in fields.keys() & {"names", "others"}:
        fields[key] = re.sub(pattern("‹and›"), ", ", _unwrapped(fields[key]))
    if "given" in fields:
        fields["given"] = _unwrapped(fields["given"]).removeprefix("∅")
    return fields


def _unwrapped(text: str) -> str:
    """A list without the brackets around it."""
    inside = re.fullmatch(r"\s*(?:\{([^{}]*)\}|\(([^()]*)\)|\[([^\[\]]*)\])\s*", text)
    return "".join(inside.groups("")).strip() if inside else text


def _filled(template: str, fields: Fields) -> str:
    """Empty if it needs a field that is not known."""
    wanted = re.sub(r"«([^«»]*\{(\w+)\}[^«»]*)»", lambda part: part[1] if fields[part[2]] else "", template)
    return wanted.format_map(fields) if set(re.findall(r"\{(\w+)\}", wanted)) <= fields.keys() else ""
