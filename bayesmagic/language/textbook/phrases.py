"""The tables of wordings in this folder."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Wording(NamedTuple):
    looks: str
    means: list[str]
    disguised: bool = False
    unless: str = ""


@cache
def phrases_in(file: str) -> list[Wording]:
    """Each pattern with its pieces filled in. Outside square brackets, a space stands for one or more."""
    table = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    for phrase in table["phrase"]:
        looks = phrase["looks"]
        for name, piece in reversed(table["pieces"].items()):
            looks = looks.replace(f"‹{name}›", f"(?:{piece})")
        phrase["looks"] = re.sub(r"\[(?:\\.|[^\]\\])*\]|\\.|( )", lambda m: r"\s+" if m[1] else m[0], looks)
    return [Wording(**phrase) for phrase in table["phrase"]]
