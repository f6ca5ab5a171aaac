"""A table with no line above it to say what it is: probabilities, a two-way table, or rows of data."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from bayesmagic.common.names import casefold, name_text, state_text
from bayesmagic.common.numbers import try_number
from bayesmagic.language.literals import QUOTATION, QUOTES
from bayesmagic.language.textbook.patterns import RULER

Cells = list[str]

_TITLE = r"(?:joint|training|contingency|data|table|pmf|counts)"
_SIDES = r"(\w+)(?:,\s*| and )(\w+)"
CAPTION = (
    rf"(?i)(?:{_TITLE}(?: \w+)?(?: of {_SIDES})?)? ?(?:[pf]\([^|]*\))?\s*:"
    rf"|(?:training )?data|joint {_SIDES}:?"
)
_CHANCE = r"(?i)(?:pr?|f|pmf|prob|probability|p_\w)(?:\s*[(\[](?P<of>[^|]*?)(?:\|(?P<given>.*))?[)\]])?"
_WHOLE = rf"(?:{QUOTATION}|\w\([^()]*\)|\w\[[^\[\]]*\])"
_SIGNS = r"->|→|\w\s*[~∼]\s|\)\s*=|\s=\s.*\w|:\s*$|^\w+:(?![\s\d./]+$)|^[\w\s,*]+,[\w\s*]+:"
_NEGATED = r"(?i)(?:not?[\s_-]+|non-?|[~¬!])(?P<name>.+)|(?P<primed>.+?)(?:\^c|['’′ᶜ])"
_COUNTS = ("count", "n")
_TOTALS = ("total", "totals", "sum", "all")


def table_at(codes: Sequence[str], first: int, ends: Callable[[str], bool]) -> dict[int, Cells]:
    """The cells of each line of the table that starts at an index, by index. Empty if there is none."""
    below = (code for code in codes[first + 1 : first + 3] if not re.fullmatch(RULER, code))
    unquoted = re.sub(_WHOLE, "x", next(below, ""))
    separator = next((mark for mark in "\t|;," if mark in unquoted.strip()), "")
    rows: dict[int, Cells] = {}
    for index in range(first, len(codes)):
        code = codes[index]
        if rows and re.fullmatch(RULER, code):
            continue
        cells = _cells(code, separator)
        widths = [len(row) for row in rows.values()]
        fits = not rows or len(cells) == widths[-1] or widths == [len(cells) - 1]
        if len(cells) < 2 or not fits or (rows and ends(code)):
            break
        rows[index] = cells
    while not separator and _ends_in_stray(list(rows.values())):
        rows.popitem()
    return rows if len(rows) > 1 else {}


def _ends_in_stray(rows: Sequence[Cells]) -> bool:
    """A last line of new words, below a column that repeats itself, is an instruction such as `plot it`."""
    if len(rows) < 4 or any(map(try_number, rows[-1])):
        return False
    *above, last = rows[1:]
    is_new = all(cell not in [row[at] for row in above] for at, cell in enumerate(last))
    return is_new and len({row[-1] for row in above}) < len(above)


def _cells(code: str, separator: str) -> Cells:
    text = code.strip().removeprefix("|").removesuffix("|")
    if separator == "|" and not re.search(r"\|.*\|", re.sub(_WHOLE, "x", code)):
        text, separator = re.sub(rf"({_WHOLE})|\|", lambda part: part[1] or " ", text), ""
    if not separator:
        text = re.sub(rf"({_WHOLE})|\s*([=\\])\s*", lambda part: part[1] or part[2], text)
        is_aligned = "  " in text.strip() and re.search(r"(?i)\b(?:not?|test) [^\W\d]", text)
        return re.split(r"\s\s+", text) if is_aligned else re.findall(rf"(?:{_WHOLE}|\S)+", text)
    mark = re.escape(separator)
    return [one.strip() for one in re.findall(rf"(?:^|{mark})((?:{_WHOLE}|[^{mark}])*)", text)]


def with_sides_named(rows: Sequence[Cells], caption: str) -> Sequence[Cells]:
    """Below `P(Sky, Wind):`, the rows are Sky. Only where words would show that to be the wrong way round."""
    (head, *body), sides = rows, re.search(rf"{_SIDES}\)?\s*:?$", caption)
    labels = [*head, *(row[0] for row in body)]
    are_words = len({*labels}) == len(labels) and all(map(str.isidentifier, labels))
    if not sides or len(head) == len(body[0]) or not are_words or {*sides.groups()} & {*labels}:
        return rows
    return [[f"{sides[1]}\\{sides[2]}", *head], *body]


def entries_of(rows: Sequence[Cells]) -> list[list[str]]:
    """The statements that each row stands for. Empty if this is no table of probabilities or counts."""
    head, *body = rows
    if len(body) == 1 and len(head) == len(body[0]) and re.fullmatch(_CHANCE, body[0][0].rstrip(":")):
        turned = [[a.rstrip(":"), b.rstrip(":")] for a, b in zip(head, body[0], strict=True)]
        entries = [entry for row in _listed(turned) for entry in row]
        return [[], entries] if entries else []
    return _listed(rows) or _two_way(rows)


def _listed(rows: Sequence[Cells]) -> list[list[str]]:
    """A column for each variable, and then one such as `P`, `P(X = x)` or `P(C | A, B)`."""
    (*names, last), *body = rows
    chance = re.fullmatch(_CHANCE, last)
    if not chance or any(len(row) != len(names) + 1 or not try_number(row[-1]) for row in body):
        return []
    if any(re.search(r"[(\\]", name) or not name for name in names):
        return []
    of, given = (re.findall(r"(?:^|,)\s*([^\s,=]+)", chance[part] or "") for part in ("of", "given"))
    spelled = {casefold(name): name for name in (*of, *given) if name[0].isupper()}
    names = [spelled.get(casefold(name), name.upper() if name in tuple("xyz") else name) for name in names]
    columns, asked = {*map(casefold, names)}, {*map(casefold, of)}
    numbers = [_number(row[-1]) for row in body]
    if chance["of"] is None and (max(numbers) > 1 or (sum(numbers) != 1 and {*numbers} <= {0, 1})):
        return []  # a column of data that happens to be called p
    if given and {*map(casefold, given)} != columns - asked:
        return []
    entries: list[list[str]] = [[]]
    for *states, number in body:
        events = {casefold(name): _is(name, state) for name, state in zip(names, states, strict=True)}
        if of and not asked & columns and len(of) == 1:
            target, condition = chance["of"], list(events.values())
        elif given:
            target = ", ".join(event for name, event in events.items() if name in asked)
            condition = [event for name, event in events.items() if name not in asked]
        elif asked in (columns, set()):
            target, condition = ", ".join(events.values()), []
        else:
            return []
        bar = f" | {', '.join(condition)}" if condition else ""
        entries.append([f"P({target}{bar}) = {number}"])
    return entries


def _two_way(rows: Sequence[Cells]) -> list[list[str]]:
    """Probabilities that make 1, or counts. Totals that add up show that no case is in two cells."""
    head, *body = rows
    corner, *tops = head if len(head) == len(body[0]) else ["", *head]
    if len(body) < 2 or not all(try_number(cell) for row in body for cell in row[1:]):
        return []
    sides, grid = [row[0] for row in body], [[_number(cell) for cell in row[1:]] for row in body]
    has_totals = tops[-1].lower() in _TOTALS or sides[-1].lower() in _TOTALS
    if tops[-1].lower() in _TOTALS:
        if any(sum(row[:-1]) != row[-1] for row in grid):
            return []
        tops, grid = tops[:-1], [row[:-1] for row in grid]
    if sides[-1].lower() in _TOTALS:
        if any(sum(column[:-1]) != column[-1] for column in zip(*grid, strict=True)):
            return []
        sides, grid = sides[:-1], grid[:-1]
    total = sum((number for row in grid for number in row), Fraction(0))
    named = re.fullmatch(r"(\w+)\s*[\\/]\s*(\w+)", corner)
    are_counts = total > 1 and all(number.denominator == 1 for row in grid for number in row)
    is_labelled = named or has_totals or not corner or re.fullmatch(_CHANCE, corner) or "=" in tops[0]
    if not (is_labelled if are_counts else named or abs(total - 1) < Fraction(1, 50)):
        return []
    down = corner if corner.isidentifier() and not re.fullmatch(_CHANCE, corner) else ""
    lefts, rights = (
        _events(named[1] if named else down, sides, "Row"),
        _events(named[2] if named else "", tops, "Column"),
    )
    if not lefts or not rights:
        return []
    entries = [
        [
            f"P({left}, {right}) = {cell}/{total}" if are_counts else f"P({left}, {right}) = {cell}"
            for right, cell in zip(rights, row[1:], strict=False)
        ]
        for left, row in zip(lefts, body, strict=False)
    ]
    return [[], *entries, []][: len(rows)]


def _events(name: str, labels: Cells, unnamed: str) -> list[str]:
    """What each label along one side says. Numbers need their variable's name."""
    if len({*labels}) < max(len(labels), 2):
        return []
    if all(re.fullmatch(r"\w+\s*=\s*\S+", label) for label in labels):
        return labels
    for yes, no in (labels, labels[::-1]) if len(labels) == 2 and not name else ():
        negated = re.fullmatch(_NEGATED, no)
        if negated and casefold(negated["name"] or negated["primed"]) == casefold(yes):
            return [f"{name_text(yes)} = {'yes' if label == yes else 'no'}" for label in labels]
    if not name and any(map(try_number, labels)):
        return []
    return [_is(name.upper() if name in tuple("xyz") else name or unnamed, label) for label in labels]


def are_data(rows: Sequence[Cells]) -> bool:
    """Two lines of prose may line up by chance, so it takes a header and two rows."""
    head, *body = rows
    is_numbered = all(row[0].isdigit() for row in body)  # as pandas prints it
    has_header = (len(head) == len(body[0]) or is_numbered) and not any(map(try_number, head))
    return len(body) > 1 and has_header


def is_matrix(rows: Sequence[Cells]) -> bool:
    """Named rows of probabilities or counts, which are no sample."""
    head, *body = rows
    cells = [cell for row in body for cell in row[1:]]
    are_chances = all(try_number(cell) and _number(cell) <= 1 for cell in cells) and any(
        _number(cell).denominator > 1 for cell in cells
    )
    are_counts = len(head) > 2 and all(map(try_number, cells)) and max(_number(row[-1]) for row in body) > 2
    are_labelled = len({row[0] for row in body}) == len(body) and not try_number(body[0][0])
    return len(body) > 1 and are_labelled and (are_chances or are_counts)


def is_tally(rows: Sequence[Cells]) -> bool:
    """Each case once, and then a number, which may be its weight. Data reads a column of counts itself."""
    (*_, last), *body = rows
    cases, numbers = [tuple(row[:-1]) for row in body], [row[-1] for row in body if try_number(row[-1])]
    are_states = len(cases[0]) == 1 or all(len({*column}) < len(body) for column in zip(*cases, strict=True))
    are_weights = 2 * len(numbers) > len(body) and not {*numbers} <= {"0", "1"}
    return len({*cases}) == len(body) > 1 and are_states and are_weights and last.lower() not in _COUNTS


def _is(name: str, state: str) -> str:
    return f"{name_text(name)} = {state_text(state.strip(chr(34)))}"


def _number(cell: str) -> Fraction:
    number = try_number(cell)
    return number.value if number else Fraction(0)


def has_signs_of_statement(code: str, is_header: bool = False) -> bool:
    """Whether a line is no row, for all that it may split into as many cells."""
    unquoted = re.sub(_WHOLE, lambda part: "x" if part[0][0] in QUOTES else "x()", code).strip()
    is_question = "x()" in unquoted and not re.fullmatch(r"\W*x\(\)[\s\d.,/%|:]*\d[%\s|]*", unquoted)
    return bool(re.search(_SIGNS, unquoted)) or (is_question and not is_header)
