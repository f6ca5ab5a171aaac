"""How a solution is marked in a cell's text, and what a student sees in its place."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from bayesmagic.errors import ParseError, Span
from bayesmagic.language.blocks import indent
from bayesmagic.language.literals import QUOTATION, QUOTES, masked, without_comment

BLANK = "___"
PYTHON_BLANK = "____"  # IPython defines ___, as the third output from last
TEXT_BLANK = "YOUR ANSWER HERE"
SOLUTION, HIDDEN_TESTS = "SOLUTION", "HIDDEN TESTS"  # nbgrader's regions, between BEGIN and END

MAGIC = re.compile(r"\s*%%(?P<magic>bayesnet|naivebayes)\b(?P<options>.*)")
_MARKER = re.compile(r"(?i)#+\s*solution\b")
_OPENS_DATA = re.compile(r"(?i)\s*(?:data|update)\s*:")
# What stays of a marked line, found once its brackets and quotations are masked.
_LEFT_SIDE = re.compile(
    r"""(?ix)\s*(?:
        (?:expect|quiz)\b.*?\sis\s+
      | prior\s+(?![\s:=])
      | smooth\b[^=:]*=\s*
      | [^=:(]*\(_*\)\s*==?\s*
      | [^=:(~∼]+[~∼]\s*
      | [^:]+:\s*(?=\S)
    )"""
)
_TOLERANCE = re.compile(r"(?i)\s*expect\b.*\S(\s+within\s+\S+)")
_PYTHON_LEFT_SIDE = re.compile(r"\s*(?:(?:return|yield|assert)\b\s*|[^=]*?(?<![=!<>])=(?!=)\s*)")
_PYTHON_HEAD = re.compile(r"\s*(?:(?:if|elif|while)\b|for\b.*?\sin\b)(?=.*:$)")


def has_region(source: str, region: str) -> bool:
    return f"BEGIN {region}" in source


def lines_in(source: str, region: str) -> set[int]:
    """The positions of the regions' lines, with those of their markers."""
    inside, found = False, set()
    for position, line in enumerate(source.split("\n")):
        inside = inside or f"BEGIN {region}" in line
        if inside:
            found.add(position)
        inside = inside and f"END {region}" not in line
    return found


def has_marker(line: str) -> bool:
    return next(_marked(line))[1] is not None


def without_regions(source: str, region: str, stub: str | None = None) -> str:
    """With the stub in place of the lines from each `### BEGIN region` to its `### END region`."""
    kept = []
    opened: Span | None = None
    for number, line in enumerate(source.split("\n"), 1):
        if delimiter := re.search(rf"(BEGIN|END) {region}", line):
            span = Span(number, delimiter.start() + 1, len(delimiter[0]), line)
            begins = delimiter[1] == "BEGIN"
            if begins and opened:
                break
            if not begins and not opened:
                raise ParseError(f"no `### BEGIN {region}` comes before this", span, "add one above it")
            if begins and stub:
                kept.append(_indentation(line) + stub)
            opened = span if begins else None
        elif delimiter := re.match(rf"(?i)\s*#+\s*(?:begin|end)[\s_-]*{region}", line):
            span = Span(number, 1, delimiter.end(), line)
            hint = f"write `### BEGIN {region}` and `### END {region}`"
            raise ParseError("nbgrader would not see this marker", span, hint)
        elif not opened:
            kept.append(line)
    if opened:
        raise ParseError(f"this has no `### END {region}`", opened, "add one below its last line")
    return "\n".join(kept)


def with_blanks(source: str) -> str:
    """A code cell, with a blank on each line that is marked `# solution`."""
    if MAGIC.match(source):
        return "\n".join(_magic_lines(source))
    lines = [line if code is None else _python_blanked(code) for line, code in _marked(source)]
    blanked = "\n".join(lines)
    if blanked != source and python_tree(source) and not python_tree(blanked):
        raise ParseError(
            "a line marked `# solution` is only part of a Python statement",
            hint="put the whole statement between `### BEGIN SOLUTION` and `### END SOLUTION`",
        )
    return blanked


def python_tree(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except SyntaxError:
        return None


def _marked(source: str) -> Iterator[tuple[str, str | None]]:
    """Each line, and its code if it is marked."""
    for number, line in enumerate(source.split("\n"), 1):
        quoted = [
            range(*q.span()) for q in re.finditer(QUOTATION, without_comment(line)) if q[0][-1] in QUOTES
        ]
        markers = (m for m in _MARKER.finditer(line) if not any(m.start() in q for q in quoted))
        marker = next(markers, None)
        if marker is None:
            yield line, None
        elif code := without_comment(line[: marker.start()]):
            yield line, code
        else:
            raise ParseError(
                "this marks nothing, since it has a line to itself",
                Span(number, marker.start() + 1, len(marker[0]), line),
                "end a line with it, or put lines between `### BEGIN SOLUTION` and `### END SOLUTION`",
            )


def _magic_lines(source: str) -> Iterator[str]:
    """Marking the head of a table marks each of its rows."""
    head: str | None = None
    data: str | None = None  # the line that opens the typed rows which are being read
    for number, (line, code) in enumerate(_marked(source), 1):
        if line.strip() and (data is None or indent(line) <= indent(data)):
            data = line if _OPENS_DATA.fullmatch(without_comment(line)) else None
        if data and code:
            raise ParseError(
                "typed data cannot be marked so, since a row has no comments",
                Span(number, 1, len(line), line),
                "put the rows between `### BEGIN SOLUTION` and `### END SOLUTION`",
            )
        if head is not None and (not line.strip() or indent(line) > indent(head)):
            if row := code or without_comment(line):
                yield _magic_blanked(row)
            elif not line.strip():
                yield line
            continue
        head = code if code and code.endswith(":") else None
        if code is None:
            yield line
        else:
            yield head or _magic_blanked(code)


def _magic_blanked(code: str) -> str:
    """It keeps `P(A | B = b) = `, `smooth m = `, a row's `yes, no: `, or else only the indent.

    A check keeps its `within`, or a rough answer would set its own tolerance.
    """
    outline = _masked_brackets(code)
    left, tolerance = _LEFT_SIDE.match(outline), _TOLERANCE.fullmatch(outline)
    before = code[: left.end()] if left else _indentation(code)
    return before + BLANK + (code[tolerance.start(1) :] if tolerance else "")


def _python_blanked(code: str) -> str:
    outline = _masked_brackets(code)
    if head := _PYTHON_HEAD.match(outline):
        return f"{code[: head.end()]} {PYTHON_BLANK}:"
    kept = _PYTHON_LEFT_SIDE.match(outline)
    comma = "," if code.endswith(",") else ""
    return (code[: kept.end()] if kept else _indentation(code)) + PYTHON_BLANK + comma


def _masked_brackets(code: str) -> str:
    """Of the same length, with all that stands in quotes or in brackets masked."""
    depth, outline = 0, []
    for character in masked(code):
        if character in ")]}":
            depth -= 1
        outline.append("_" if depth > 0 else character)
        if character in "([{":
            depth += 1
    return "".join(outline).translate(str.maketrans("[]{}", "()()"))


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
