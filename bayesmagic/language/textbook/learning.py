"""What depends on a cell's data: labelled texts, the column of a quotation, and steps of EM."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.common.names import name_text
from bayesmagic.language.textbook.tables import Cells, has_signs_of_statement, table_at

_QUOTED = r'["“][^"“”]+["”]'
_LABEL = r"(?P<label>[\w+-]+)"
_LABELLED = (
    rf"(?:\w+\s*[:.=]\s*)?(?P<texts>{_QUOTED})\s*(?:->|→|=>|[,:=]|\s)\s*\(?{_LABEL}\)?",
    rf"{_LABEL}\s*[:,]\s*(?P<texts>{_QUOTED}(?:\s*[,;]\s*{_QUOTED})*)",
    rf"{_LABEL}\s*:\s*(?P<texts>[^\W\d]\w*(?: \w+)*)",
    rf"(?P<texts>[^\W\d]\w*(?: \w+)+)\s*(?:->|→|=>)\s*{_LABEL}",
)
_ASKS = r"(?i:\s*(?:classify|predict)\b\s*:?\s*|\s*pr?\([^|]*\|\s*)"
_NEW_CASE = (
    r"(?i)^\s*(?:(?:classify|predict|test)\s*:\s*|classify\s+)"
    rf"(?:(?P<quoted>{_QUOTED})|(?!.*\b(?:and|or|not?|times?)\b)(?P<words>\w+(?: \w+)+))$"
)
_SHOWS_TEXT = r'["“]|^[^(]*\w \w+\s*(?:[,|\t]|->|→)|^\s*\w+[:,] ?\w+ \w'
_NO_LABELS = ("classify", "predict", "test", "smoothing", "class", "target", "model")
_COUNTS = {"one": "1", "two": "2", "three": "3"}
_STEPS = r"(?:steps?|iterations?|rounds?|updates?)"
_COUNT = r"([0-9]+|one|two|three)"
_EM = (
    rf"(?:(?:run|do|perform|fit|learn|train)(?:\s+(?:parameters|tables))?(?:\s+(?:with|by|using))?\s+)?"
    rf"(?:{_COUNT}\s+{_STEPS}\s+of\s+em|{_COUNT}\s+em\s+{_STEPS}|em\s*[,:(]?\s*(?:(?:for|with)\s+)?"
    rf"(?:{_COUNT}\s+{_STEPS}|{_STEPS}\s*=?\s*{_COUNT}|(step)|until\s+convergence|)\)?)"
)


def asks_of_text(codes: Sequence[str]) -> bool:
    """Whether a quotation is asked about, with no tables or source to answer from."""
    has_tables = any(re.search(r"\)\s*=\s*[^\s?]|^\s*(?:data|use)\b", code) for code in codes)
    return not has_tables and any(re.match(rf'(?:{_ASKS})["“]', code) for code in codes)


def labelled_texts(codes: Sequence[str], first: int) -> list[tuple[int, str]]:
    """Lines such as `"win a prize" -> spam` from an index on, as the index and the CSV row of each text."""
    first += bool(
        re.fullmatch(r"(?i)\s*(?:train(?:ing)?(?: data| set)?|documents|docs|corpus)\s*:", codes[first])
    )
    rows = []
    for index in range(first, len(codes)):
        code = codes[index].strip()
        match = next(filter(None, (re.fullmatch(pattern, code) for pattern in _LABELLED)), None)
        if code and (not match or match["label"].lower() in _NO_LABELS):
            break
        if match:
            texts = [text[1:-1] for text in re.findall(_QUOTED, match["texts"])] or [match["texts"]]
            rows += [(index, f'"{text}",{match["label"]}') for text in texts]
    return rows if len(rows) > 1 else []


def with_case_in_place(cell: Sequence[str]) -> list[str]:
    """`x = (sunny, cool)` above `classify x`; and the text in `test: good slow`, which needs its quotes."""
    has_texts = any(re.search(_SHOWS_TEXT, code) for code in cell if not re.fullmatch(_NEW_CASE, code))

    def classified(case: re.Match[str]) -> str:
        if case["quoted"]:
            return f"classify {case['quoted']}"
        return f'classify "{case["words"]}"' if has_texts else f"classify {', '.join(case['words'].split())}"

    lines = [re.sub(_NEW_CASE, classified, code) for code in cell]
    for at, code in enumerate(cell):
        named = re.fullmatch(r"\s*(\w+)\s*=\s*[(<⟨\[{](.*,.*)[)>⟩\]}]", code)
        uses = [index for index, line in enumerate(cell) if named and re.search(rf"\b{named[1]}\b", line)]
        asks = rf"(?i)(\s*(?:classify|predict)\s+|\s*pr?\([^|]*\|\s*){named[1]}(\)?\W*)" if named else ""
        if (
            named
            and uses[1:]
            and uses[0] == at
            and all(re.fullmatch(asks, cell[index]) for index in uses[1:])
        ):
            lines[at] = ""
            for index in uses[1:]:
                lines[index] = re.sub(rf"\b{named[1]}\b", named[2].replace("\\", "\\\\"), cell[index])
    return lines


def with_words_apart(cell: Sequence[str], known: Sequence[str]) -> list[str]:
    """`classify "free money"`, where each word is a variable of its own."""

    def apart(quotation: re.Match[str]) -> str:
        words = quotation[1].split()
        return ", ".join(words) if len({*words} & {*known}) == len(words) > 1 else quotation[0]

    return [re.sub(r'"([\w ]+)"', apart, code) if re.match(_ASKS, code) else code for code in cell]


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
    match = re.fullmatch(_EM, code, re.IGNORECASE)
    if not match:
        return []
    count, text = next(filter(None, match.groups()), "").lower().replace("step", "1"), "\n".join(cell)
    if not re.search(r"\b[Pp]r?\(.*\)\s*(?:=\s*[^\s?]|:)", text):
        return [] if count else ["learn tables by em"]
    statements = ["learn tables by em from written"]
    if count:
        statements.append(f"steps {_COUNTS.get(count, count)}")
    if not re.search(r"(?i)smooth|laplace|alpha|pseudo|\bmle\b|maximum", text):
        statements.append("smooth none")
    return statements
