"""Models to and from files. The ending of the name picks the format, from the table `FORMATS`.

Cell text (.bayes) is not here, because reading it takes the compiler.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from bayesmagic.common.files import PathLike, encoding_notes, ending, read_text, write_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import FormatError
from bayesmagic.formats import bif, hugin, json, netica, uai, xdsl, xmlbif
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import FileText
from bayesmagic.model.network import CoreModel


class FileFormat(NamedTuple):
    title: str  # as messages call it
    endings: tuple[str, ...]
    read: Callable[[Document], CoreModel]
    write: Callable[[CoreModel, str], FileText] | None  # from the model and the title


FORMATS = (
    FileFormat("BIF", (".bif",), bif.read, bif.write),
    FileFormat("XMLBIF", (".xml", ".xmlbif", ".bifxml", ".xbif"), xmlbif.read, xmlbif.write),
    FileFormat("Hugin's .net", (".net", ".hugin", ".oobn"), hugin.read, hugin.write),
    FileFormat("GeNIe's .xdsl", (".xdsl",), xdsl.read, xdsl.write),
    FileFormat("Netica's .dne", (".dne", ".dnet"), netica.read, None),
    FileFormat("UAI", (".uai",), uai.read, None),
    FileFormat("JSON", (".json",), json.read, json.write),
)

_BY_ENDING = {suffix: file_format for file_format in FORMATS for suffix in file_format.endings}
_CONVERT_ELSEWHERE = {
    ".neta": "in Netica, save it as .dne",
    ".hkb": "in Hugin, save it as .net",
    ".dsl": "in GeNIe, save it as .xdsl",
    **dict.fromkeys((".dsc", ".rda", ".rds"), "in R, save it with bnlearn's write.bif"),
}
_XML_ROOT = re.compile(r"<(BIF|smile)\b", re.I)


def read_model(path: PathLike) -> CoreModel:
    name, suffix = os.fspath(path), ending(path)
    if suffix not in _BY_ENDING:
        raise FormatError(
            f"cannot tell the format of {name} from its ending",
            hint=_CONVERT_ELSEWHERE.get(suffix, f"models are read from {_endings(FORMATS)}"),
        )
    text, encoding = read_text(name)
    document = Document(name, text)
    if not text or text.isspace():
        raise document.error("this file is empty", 0)
    if text[:1000].lstrip().startswith("<"):  # Weka, for one, saves XMLBIF as .bif
        root = _XML_ROOT.search(text)
        suffix = ".xdsl" if root and root[1].lower() == "smile" else ".xml"
    model = _BY_ENDING[suffix].read(document)
    if encoding.startswith("utf"):
        return model
    notes = encoding_notes(" ".join(" ".join((v.name, *v.states)) for v in model.variables), encoding)
    return replace(model, notes=(*model.notes, *(f"The file was {note}." for note in notes)))


def write_model(model: CoreModel, path: PathLike) -> tuple[str, ...]:
    """Returns what the user should be told, such as the names that were changed."""
    file_format = _BY_ENDING.get(ending(path))
    if file_format is None or file_format.write is None:
        writable = _endings(other for other in FORMATS if other.write)
        raise FormatError(
            f"cannot save a model as {os.fspath(path)}",
            hint=f"the endings are {writable}, or .svg, .pdf, .png and .dot for the graph",
        )
    text, notes = file_format.write(model, file_format.title)
    write_text(path, text, reloadable=True)
    return notes


def _endings(formats: Iterable[FileFormat]) -> str:
    endings = [suffix for file_format in formats for suffix in file_format.endings]
    return listing([*endings, ".bayes"], most=len(_BY_ENDING) + 1, last=" and ")
