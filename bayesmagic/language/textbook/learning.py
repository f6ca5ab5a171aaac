"""What depends on a cell's data: labelled texts, the column of a quotation, and steps of EM."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.common.names import name_text
from bayesmagic.language.textbook.patterns import DEFINED, pattern
from bayesmagic.language.textbook.tables import Cells, has_signs_of_statement, table_at

_QUOTED = r'["“][^"“”]+["”]'
_LABELLED = (
    rf"(?P<texts>{_QUOTED})\s*(?:->|→|=>|[,:=]|\s)\s*(?P<label>[\w+-]+)",
    rf"(?P<label>[\w+-]+)\s*[:,]\s*(?P<texts>{_QUOTED}(?:\s*[,;]\s*{_QUOTED})*)",
)
_ASKS = r"(?i:\s*(?:classify|predict)\b\s*:?\s*|\s*pr?\([^|]*\|\s*)"
_COUNTS = {"one": "1", "two": "2", "three": "3"}
_EM = pattern(
    r"(?i)(?:run |do |perform |learn by )?"
    r"(?:‹count› ‹steps› of em|‹count› em ‹steps›|em(?:,? (?:for )?‹count› ‹steps›)?)",
    count=r"(\d+|one|two|three)",
    steps=r"steps?|iterations?",
)


def asks_of_text(codes: Sequence[str]) -> bool:
    """Whether a quotation is asked about, with no tables or source to answer from."""
    has_tables = any(re.search(rf"{DEFINED}|^\s*(?:data|use)\b", code) for code in codes)
    return not has_tables and any(re.match(rf'(?:{_ASKS})["“]', code) for code in codes)


def labelled_texts(codes: Sequence[str], first: int) -> list[tuple[int, str]]:
    """Lines such as `"win a prize" -> spam` from an index on, as the index and the CSV row of each text."""
    rows = []
    for index in range(first, len(codes)):
        code = codes[index].strip()
        match = next(filter(None, (re.fullmatch(form, code) for form in _LABELLED)), None)
        if code and (not match or match["label"].lower() in ("classify", "predict", "test")):
            break
        if match:
            rows += [
                (index, f'"{text[1:-1]}",{match["label"]}') for text in re.findall(_QUOTED, match["texts"])
            ]
    return rows if len(rows) > 1 else []


def with_case_in_place(cell: Sequence[str]) -> list[str]:
    """`x = (sunny, cool)`, if it is used only in `classify x` or `P(Play | x)` below it."""
    lines = list(cell)
    for at, code in enumerate(cell):
        if named := re.fullmatch(r"\s*(\w+)\s*=\s*[(<⟨\[{](.*,.*)[)>⟩\]}]", code):
            first, *uses = (index for index, line in enumerate(cell) if re.search(rf"\b{named[1]}\b", line))
            asks = [re.fullmatch(rf"({_ASKS}){named[1]}(\)?)\W*", cell[use]) for use in uses]
            if first == at and uses and all(asks):
                lines[at] = ""
                for use, ask in zip(uses, filter(None, asks), strict=True):
                    lines[use] = ask[1] + named[2] + ask[2]
    return lines


def with_text_column(cell: Sequence[str]) -> list[str]:
    """`classify "good slow"` makes texts of the one column of phrases, however short they are."""
    lines = list(cell)
    asks = (re.fullmatch(rf"(?:{_ASKS})(?:\w+\s*=\s*)?({_QUOTED})\)?\W*", code) for code in cell)
    asked = {index: match[1][1:-1] for index, match in enumerate(asks) if match}
    if not asked or any(
        re.match(r"(?i)\s*(?:text\s+\w+(?:\s+as\s+\w+)?$|categorical\s)", code) for code in cell
    ):
        return lines
    head, *body = _table_above(cell, min(asked))
    columns = {
        name: [row[at].strip('"“”') for row in body]
        for at, name in enumerate(head if len(head) <= 3 else ())
        if 2 * sum(" " in row[at] for row in body) > len(body)
    }
    if len(columns) == 1:
        ((name, texts),) = columns.items()
        if len({*texts}) == len(texts) and not {*asked.values()} <= {*texts}:
            lines[min(asked)] = f"text {name_text(name)}; {cell[min(asked)].strip()}"
    return lines


def with_class_named(cell: Sequence[str]) -> list[str]:
    """If `classify` is given the last column, and all the others but one, then that one is the class."""
    lines = list(cell)
    at = next((at for at, code in enumerate(cell) if re.match(r"(?i)\s*(?:classify|predict)\b", code)), None)
    if at is None or any(
        re.match(r"(?i)\s*(?:class|target|label)\b\W+\w+$|.*(?:->|→)", code) for code in cell
    ):
        return lines
    head, given = _table_above(cell, at)[0], re.findall(r"(\w+)\s*=", cell[at].lower())
    left = [name for name in head if name.lower() not in given]
    if len(left) == 1 and left != head[-1:]:
        lines[at] = f"class {name_text(left[0])}; {cell[at].strip()}"
    return lines


def _table_above(cell: Sequence[str], last: int) -> list[Cells]:
    """The first one; with none, an empty header."""

    def ends(code: str) -> bool:
        return bool(re.match(_ASKS, code)) or has_signs_of_statement(code)

    tables = (table_at(cell, at, ends) for at in range(last) if not ends(cell[at]))
    return list(next(filter(None, tables), {0: []}).values())


def steps_of_em(code: str, cell: Sequence[str]) -> list[str]:
    """Steps are counted only from written tables, and as in books are unsmoothed unless the cell says."""
    match = re.fullmatch(_EM, code)
    if not match:
        return []
    count, text = next(filter(None, match.groups()), "").lower(), "\n".join(cell)
    if not any(re.search(DEFINED, line) for line in cell):
        return [] if count else ["learn tables by em"]
    statements = ["learn tables by em from written"]
    if count:
        statements.append(f"steps {_COUNTS.get(count, count)}")
    if not re.search(r"(?i)smooth|laplace|alpha|pseudo|\bmle\b|maximum", text):
        statements.append("smooth none")
    return statements
