"""A decision problem as books set it out: a line of actions, sums of money and a payoff table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.language.literals import QUOTATION
from bayesmagic.language.textbook.events import declaring, priors_that_make_one
from bayesmagic.language.textbook.matrices import Matrix, cells_of, matrices_in, put
from bayesmagic.language.textbook.patterns import pattern

_TABLE = pattern(r"(?:payoffs?|utility|utilities|profits?)(?: table| matrix)?|u\(\w+,\s*\w+\)")
_CHANCES = r"(?i)p|pr|prior|prob\w*"
_UTILITY = pattern(r"(?i)\b(?:u|utility|payoff|reward|profit|loss)\s*[(\[]([^|()]+)‹defined›")
_ACTIONS = r"(?i)\s*((?:decision|action|option|choice|alternative)s?)\s*[:=∈]([^():=]*,[^():=]*)"


def with_choices(cell: Sequence[str]) -> list[str]:
    """Nothing is a decision just for lack of probabilities, as those may have been forgotten."""
    lines = [re.sub(r"[$€£](?=[\d.])", "", code) if re.search(_UTILITY, code) else code for code in cell]
    text = "\n".join(lines)
    is_declared = any(re.fullmatch(_ACTIONS, line) or re.match(r"\s*(?i:decision)\s", line) for line in lines)
    # A label in the table's corner gets its colon.
    lines = [re.sub(rf"(?i)^\s*({_TABLE})(?=(?:\s\s+\w+){{2,}}\s*$)", r"\1:", line) for line in lines]
    for table in list(matrices_in(lines, _TABLE)):
        if table.row_names and len(table.column_names) == len(table.rows[0]):
            put(lines, table.lines, _statements(table, is_declared))
    if not any(re.search(_UTILITY, line) for line in lines):
        return lines
    for at, line in enumerate(lines):
        # Where it brings in a new name, `decide Drill` is no question.
        chosen = re.fullmatch(r"\s*decide\s+(\w+)", line)
        if chosen and not re.search(rf"\b{chosen[1]}\b", "\n".join(lines[:at])) and not is_declared:
            lines[at] = f"decision {chosen[1]}"
        actions = re.fullmatch(_ACTIONS, line)
        if actions and not re.search(pattern(rf"‹P(›\s*{actions[1]}\b"), text):
            options = [_short_name(option.strip()) for option in actions[2].split(",") if cells_of(option)]
            lines[at] = f'decision "{actions[1]}": {", ".join(options)}'
    return _with_states(lines)


def _short_name(option: str) -> str:
    """The utilities call `take umbrella` by its first word, unless it is in quotes."""
    return option if re.fullmatch(QUOTATION, option) else cells_of(option)[0]


def _with_states(lines: list[str]) -> list[str]:
    """Names are the states of one variable if their priors make 1, and each utility is for just one."""
    text = "\n".join(lines)
    priors = priors_that_make_one(text)
    heads = [{*cells_of(head)} & {*priors} for head in re.findall(_UTILITY, text)]
    lists = " ".join(re.findall(r"(?m)(?:^|;)[\w\s]+[:={]([^();\n]*)", text))
    is_declared = not {*priors}.isdisjoint(cells_of(lists))
    if not priors or is_declared or max(map(len, heads)) > 1 or set().union(*heads) != {*priors}:
        return lines
    return declaring(f"State: {', '.join(priors)}", lines)


def _statements(table: Matrix, is_declared: bool) -> list[str]:
    """A row of probabilities shows that the columns are the states, and so the other rows are the actions."""
    actions = [name for name in table.row_names if not re.fullmatch(_CHANCES, name)]
    statements = []
    if actions != table.row_names:
        statements.append(f"State: {', '.join(table.column_names)}")
        if not is_declared:
            statements.append(f"decision Action: {', '.join(actions)}")
    for name, row in zip(table.row_names, table.rows, strict=True):
        for column, number in zip(table.column_names, row, strict=True):
            statements.append(
                f"U({name}, {column}) = {number}" if name in actions else f"P({column}) = {number}"
            )
    return statements
