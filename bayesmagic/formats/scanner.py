"""A scanner for the text formats, and the nested `head { field = value; … }` blocks of Hugin and Netica."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_NESTING
from bayesmagic.errors import FormatError
from bayesmagic.formats.document import TOKEN, Document

# A backslash escapes a quote, unless that quote plainly ends the field, as after a Windows path.
STRING = r'"(?:[^"\\]++|\\(?=";[ \t]*+\n)|\\[\s\S])*+"'

_SPACE = re.compile(r"\s*")
_FIELD = re.compile(r"(\w[\w.]*+)\s*+=")
# aGrUM leaves states such as [0;1.5[ unquoted.
_VALUE = re.compile(rf'((?:[^;"{{}}]++|{STRING}|(?<=\d);(?=-?\d))*+)([;{{])')
_HEAD = re.compile(r'(\w[^(){};="]*+)(?:\(([^(){}"]*+)\)\s*+)?\{')
_ITEM = re.compile(rf'{STRING}|[^\s,()"]+')
_SLOT = re.compile(rf"{STRING}|[(,]\s*+(?=,)|,\s*+(?=\))")
_ESCAPE = re.compile(r'\\(?:\n[ \t]*|(["\\]))')
_BLANKS = str.maketrans("(),", "   ")


class Scanner:
    """Reads a document from left to right. Comments are blanked first, so places stay true."""

    def __init__(self, document: Document, comments: re.Pattern[str] | None) -> None:
        """`comments` also matches the strings, which start with a quote and are kept."""
        self.document = document
        self.text = comments.sub(self._blank, document.text) if comments else document.text
        self.place = 0
        self.move(0)

    def _blank(self, found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("/*") and not text.endswith("*/", 2):
            raise self.document.error("this comment is never closed", found.start(), "end it with */")
        return text if text[0] == '"' else " " * len(text)

    @property
    def done(self) -> bool:
        return self.place >= len(self.text)

    def move(self, place: int) -> None:
        space = _SPACE.match(self.text, place)
        self.place = space.end() if space else place

    def skip(self, symbol: str) -> bool:
        found = self.text.startswith(symbol, self.place)
        if found:
            self.move(self.place + len(symbol))
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.place)
        if found:
            self.move(found.end())
        return found

    def take(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        found = self.match(pattern)
        if not found:
            raise self.unexpected(wanted)
        return found

    def unexpected(self, wanted: str) -> FormatError:
        piece = TOKEN.match(self.text, self.place)
        if not piece:
            return self.document.cut_short(wanted)
        if self.text.find("}", self.place) < 0 <= self.text.find("{"):
            return self.document.error(
                f"the file ends before {wanted} is complete", self.place, "it may be truncated"
            )
        return self.document.error(f"expected {wanted}, but found {piece[0]}", self.place)


@dataclass(frozen=True)
class FieldValue:
    text: str
    place: int

    @property
    def items(self) -> list[str]:
        """The words and strings in it, whatever the brackets."""
        items = _ITEM.findall(self.text)
        return [_ESCAPE.sub(r"\1", item[1:-1]) if item[0] == '"' else item for item in items]

    @property
    def slots(self) -> list[str]:
        """As `items`, with an empty string wherever a list with commas leaves a gap."""
        filled = _SLOT.sub(lambda found: found[0] if found[0][0] == '"' else found[0] + '""', self.text)
        return FieldValue(filled, self.place).items

    def numbers(self, document: Document) -> Floats:
        return document.numbers(self.text.translate(_BLANKS), self.place)


@dataclass
class BraceBlock:
    words: list[str]  # such as `discrete`, `node`, `A`
    brackets: str  # what stands in brackets after them
    place: int
    fields: dict[str, FieldValue] = field(default_factory=dict)  # by lower-case name
    blocks: list[BraceBlock] = field(default_factory=list)

    def items(self, name: str) -> list[str]:
        return self.fields[name].items if name in self.fields else []

    def word(self, name: str) -> str:
        return " ".join(self.items(name)).lower()


def parse_blocks(
    document: Document, comments: re.Pattern[str], wanted: str, once: frozenset[str]
) -> list[BraceBlock]:
    """The outermost blocks, which `wanted` describes. No block may repeat a field named in `once`."""
    document.check_parts(document.text.count("{"))
    scanner = Scanner(document, comments)
    stack = [BraceBlock([], "", 0)]
    while not scanner.done or len(stack) > 1:
        place, inside = scanner.place, len(stack) > 1
        if inside and scanner.skip("}"):
            stack.pop()
            scanner.skip(";")
        elif inside and (name := scanner.match(_FIELD)):
            value = scanner.take(_VALUE, f"the value of {name[1]}, ending in ;")
            if value[2] == "{":  # a record, such as a font
                stack.append(BraceBlock([], "", place))
                document.check_nesting(len(stack) - 1, place)
                continue
            key = name[1].lower()
            if key in once and key in stack[-1].fields:
                raise document.error(f"{name[1]} is given twice in this block", place)
            stack[-1].fields[key] = FieldValue(value[1], value.start())
            _check_brackets(document, value[1], value.start())
        else:
            head = scanner.take(_HEAD, "a field or the closing }" if inside else wanted)
            block = BraceBlock(head[1].split(), head[2] or "", place)
            stack[-1].blocks.append(block)
            stack.append(block)
            document.check_nesting(len(stack) - 1, place)
    return stack[0].blocks


def _check_brackets(document: Document, text: str, place: int) -> None:
    if text.count("(") > MAX_NESTING and '"' not in text:
        codes = np.frombuffer(text.encode(), np.uint8)
        opens = codes[(codes == ord("(")) | (codes == ord(")"))] == ord("(")
        document.check_nesting(int(np.cumsum(opens.astype(np.int8) * 2 - 1, dtype=np.int32).max()), place)
