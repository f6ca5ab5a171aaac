"""A decision problem that declares nothing: its options and its cases show in the utilities."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.language.textbook.matrices import cells_of, matrices_in, put

_TABLE = r"(?:payoffs?|utility|utilities|profits?)(?:\s+(?:table|matrix))?|u\(\w+,\s*\w+\)"
_CHANCES = r"(?i)p|pr|prior|prob\w*"
_HEAD = (
    r"(?i)\b(?:u|utility|payoff|reward|profit|loss|cost)\s*[(\[]([^()\[\]|]+)[)\]]\s*(?:=\s*[-−\d.$€£]|:$)"
)
_CHOOSES = (
    r"(?im)^[^=\n]*\b(?:m?eu|em?v|argmax\w*|e?vpi|e?voi|evsi|decide|best|optimal|value|"
    r"expected\s+\w+\s+of|maxim)"
)
_DECLARATION = r"\s*(?:([^\W\d]\w*)|states\s+of\s+nature)\s*(?::|=(?=\s*[{\[])|∈|\sin\s)([^():=]*,[^():=]*)"


def with_choices(codes: Sequence[str]) -> list[str]:
    lines = [re.sub(r"[$€£](?=[\d.])", "", code) if re.search(_HEAD, code) else code for code in codes]
    lines = [re.sub(r"(?i)^\s*decision\s*:\s*(\w+)$", r"decision \1", line) for line in lines]
    for table in list(matrices_in(lines, _TABLE)):
        if table.row_names and len(table.column_names) == len(table.rows[0]):
            entries = [
                f"P({column}) = {number}"
                if re.fullmatch(_CHANCES, name)
                else f"U({name}, {column}) = {number}"
                for name, row in zip(table.row_names, table.rows, strict=True)
                for column, number in zip(table.column_names, row, strict=True)
            ]
            put(lines, table.lines, entries)
    heads = [[part.strip() for part in head.split(",")] for line in lines for head in re.findall(_HEAD, line)]
    text = "\n".join(lines)
    if not heads or re.search(r"(?im)^\s*(?:use|data)\b", text):
        return lines
    lines = [_without_utility_arcs(line, heads) for line in lines]
    widest = max(map(len, heads))
    columns = list(zip(*(head for head in heads if len(head) == widest), strict=True))
    lists = {at: match for at, line in enumerate(lines) if (match := re.fullmatch(_DECLARATION, line))}
    defined = re.findall(
        r"(?i)\bpr?\s*[(\[]([^|)\]]*)[^)\]]*[)\]]\s*(?:=\s*([^\s?][^;\n]*?(?=\bP\(|;|$|\n))|:)", text
    )
    has_table = _words(" ".join(map(" ".join, defined)) + " ".join(re.findall(r"(?m)^(\w+)\s*=\s*\w", text)))
    listed = {at: _words(match[0]) for at, match in lists.items()}
    declared: list[str] = []
    unknown = []
    for column in columns:
        words = _words(" ".join(part.partition("=")[0] for part in column)) - {"not", "no"}
        at = next((at for at, known in listed.items() if words <= known), None)
        options = list(dict.fromkeys(part.partition("=")[2].strip() or part for part in column))
        if has_table.isdisjoint(words if at is None else listed[at]):
            unknown.append((at, column[0].rpartition("=")[0].strip(), options))
        elif at is not None and not lists[at][1]:
            lines[at] = f"State: {', '.join(cells_of(lists[at][2]))}"
        elif at is None and len(options) > 1 and all(f"P({one})" in text for one in options):
            declared.append(f"State: {', '.join(options)}")
    is_declared = re.search(
        r"(?im)^\s*(?:decision|action)\s+\w|^\s*(?:decide|choose|choice)\s+\w+\s*[:=]", text
    )
    if len(unknown) == 1 and not is_declared and re.search(_CHOOSES, text):
        at, name, options = unknown[0]
        if at is not None:
            lines[at] = f'decision "{lists[at][1]}": {", ".join(cells_of(lists[at][2]))}'
        elif len(options) == 2 and re.fullmatch(
            rf"(?:not? |[~¬]){re.escape(word := min(options, key=len))}", max(options, key=len)
        ):
            declared.append(f"decision {word}")
        elif len(options) > 1 and all(re.fullmatch(r"\w+", one) for one in options):
            declared.append(f"decision {name or 'Action'}: {', '.join(options)}")
    options_of = "|".join(re.escape(word) for _, _, words in unknown for word in words)
    if options_of:  # EV(X) of anything else is a mean
        lines = [
            re.sub(rf"\bE(?:V\(|\[|\()(?=(?:{options_of})\s*[|)\]])(.*)[)\]]$", r"EU(\1)", one)
            for one in lines
        ]
    lines = [
        re.sub(r"(?<=[-−]\s)MEU\b(?!\s*\()|\bMEU(?=\s*[-−])|\bMEU\((?:∅|\{\})\)", "MEU()", one)
        for one in lines
    ]
    first = next(at for at, line in enumerate(lines) if re.search(_HEAD, line))
    lines[first] = "; ".join([*declared, lines[first]])
    return lines


def _without_utility_arcs(line: str, heads: Sequence[Sequence[str]]) -> str:
    """Books draw `Oil -> U`, which says nothing new where a head names Oil."""
    named = _words(" ".join(part for head in heads for part in head))
    arcs = r"([\w\s,]+?)\s*(?:->|→)\s*(?:U|[Uu]tility)\b[\s,;]*"
    is_repeat = re.fullmatch(f"(?:{arcs})++", line) and _words(" ".join(re.findall(arcs, line))) <= named
    return "" if is_repeat else line


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text.lower()))
