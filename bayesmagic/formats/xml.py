"""XML as a small tree that remembers places. No DTD is read, so no entity is expanded or fetched."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from bayesmagic.common.arrays import Floats
from bayesmagic.formats.document import Document

_DECLARATION = re.compile(r"<\?xml\s[^<>]*+>", re.I)  # XMLBIF 0.2 writes a malformed one
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[<>]*+(?:\[[^\[\]]*+\]\s*+)?>", re.I)
_HALF_COMMENT = re.compile(r"<!- [^<>-]*+->")  # pyAgrum 2 leaves out a dash at each end
_NOT_NEWLINE = re.compile(r"[^\n]")


@dataclass(slots=True)
class Element:
    """Tags and attribute names are in lower case, without a namespace."""

    tag: str
    attributes: dict[str, str]
    place: int
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    @property
    def id(self) -> str:
        return self.attributes.get("id", "")

    def all(self, *tags: str) -> list[Element]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, document: Document, tag: str) -> Element | None:
        found = self.all(tag)
        if len(found) > 1:
            raise document.error(f"this <{self.tag}> has a second <{tag}>", found[1].place)
        return found[0] if found else None

    def one(self, document: Document, tag: str) -> Element:
        found = self.optional(document, tag)
        if found is None:
            raise document.error(f"this <{self.tag}> has no <{tag}>", self.place)
        return found

    def allow(self, document: Document, *tags: str) -> None:
        """Refuse any other child: it might change what the file means."""
        for child in self.children:
            if child.tag not in tags:
                raise document.error(f"<{child.tag}> is not understood inside <{self.tag}>", child.place)

    def content(self, document: Document) -> str:
        """The text of an element that may hold nothing else."""
        self.allow(document)
        return self.text

    def numbers(self, document: Document) -> Floats:
        """Its text, as numbers with spaces between them."""
        return document.numbers(self.content(document), self.place)


def parse(document: Document, root: str) -> Element:
    text = document.text
    document.check_parts(text.count("<"))
    for pattern in (_DECLARATION, _DOCTYPE):
        if found := pattern.search(text):
            if "<!ENTITY" in found[0]:
                raise document.error(
                    "this file declares XML entities, which are never expanded",
                    text.index("<!ENTITY", found.start()),
                    "write out their text, and remove the declarations",
                )
            text = text[: found.start()] + _NOT_NEWLINE.sub(" ", found[0]) + text[found.end() :]
    text = _HALF_COMMENT.sub(lambda found: _NOT_NEWLINE.sub(" ", found[0]), text)
    top = _TreeBuilder(document, text.encode(errors="replace")).run()
    if top.tag != root:
        raise document.error(f"expected the root element <{root}>, but found <{top.tag}>", top.place)
    return top


class _TreeBuilder:
    def __init__(self, document: Document, data: bytes) -> None:
        self.document, self.data = document, data
        self.stack = [Element("", {}, 0)]
        self.byte = self.offset = 0
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = lambda _: self.stack.pop()
        self.parser.CharacterDataHandler = lambda text: self.stack[-1].pieces.append(text)
        self.parser.StartDoctypeDeclHandler = self.doctype

    def place(self, byte: int) -> int:
        """Expat counts bytes, and a document counts characters."""
        if byte > self.byte:
            self.offset += len(self.data[self.byte : byte].decode(errors="ignore"))
            self.byte = byte
        return self.offset

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        named = {name.lower(): value for name, value in attributes.items()}
        element = Element(tag.rpartition(":")[2].lower(), named, self.place(self.parser.CurrentByteIndex))
        self.document.check_nesting(len(self.stack), element.place)
        self.stack[-1].children.append(element)
        self.stack.append(element)

    def doctype(self, *_: object) -> None:
        place = self.place(self.parser.CurrentByteIndex)
        raise self.document.error("this DOCTYPE cannot be read, and entities are never expanded", place)

    def run(self) -> Element:
        try:
            self.parser.Parse(self.data, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            if len(self.stack) > 1 and cause in ("no element found", "unclosed token", "partial character"):
                raise self.document.cut_short(f"</{self.stack[-1].tag}>") from None
            place = self.place(self.parser.ErrorByteIndex)
            hint = "inside a name, write < as &lt; and & as &amp;" if "invalid token" in cause else None
            raise self.document.error(f"this is not valid XML: {cause}", place, hint) from None
        return self.stack[0].children[0]
