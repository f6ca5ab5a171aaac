"""A whole cell."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from bayesmagic.language.syntax.decisions import Decision, UtilityTable
from bayesmagic.language.syntax.definitions import Arcs, Declaration, Logical, Sourced, TableStatement
from bayesmagic.language.syntax.questions import Question
from bayesmagic.language.syntax.settings import Setting

Definition: TypeAlias = (
    Declaration | Arcs | TableStatement | Logical | Decision | UtilityTable | Sourced | Setting
)
Statement: TypeAlias = Definition | Question


class ParsedCell(NamedTuple):
    definitions: tuple[Definition, ...]  # their order does not matter
    questions: tuple[Question, ...]
