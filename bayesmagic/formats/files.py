"""Models to and from files. The ending of the name picks the format."""

from __future__ import annotations

import gzip
import importlib
import os
import re
import shutil
import uuid
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from bayesmagic.common.config import MAX_TEXT_BYTES, size_text
from bayesmagic.common.files import encoding_notes, encoding_of
from bayesmagic.common.wording import nearest
from bayesmagic.errors import FormatError, LimitError
from bayesmagic.formats.document import Document
from bayesmagic.model.network import CoreModel

PathLike: TypeAlias = str | os.PathLike[str]

# Each ending's module here has `read(document)` and, unless it is read only, `write(model)`.
_MODULES = {
    ".bif": "bif",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".net": "hugin",
    ".hugin": "hugin",
    ".oobn": "hugin",
    ".xdsl": "xdsl",
    ".dne": "netica",
    ".dnet": "netica",
    ".uai": "uai",
    ".json": "json",
}
_READABLE = ".bif, .xml, .xmlbif, .bifxml, .net, .xdsl, .dne, .uai, .json and .bayes"
_WRITABLE = ".bif, .xml, .xmlbif, .bifxml, .net, .xdsl, .json and .bayes, or .svg and .dot for the graph"
_ELSEWHERE = {
    ".neta": "in Netica, save it as .dne",
    ".hkb": "in Hugin, save it as .net",
    ".dsl": "in GeNIe, save it as .xdsl",
    **dict.fromkeys((".dsc", ".rda", ".rds"), "in R, save it with bnlearn's write.bif"),
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding=["'](?!utf|us-ascii|ascii)([\w-]+)""", re.I)
_XML_ROOT = re.compile(r"<(BIF|smile)\b", re.I)


def ending(path: PathLike) -> str:
    """`.bif` for `alarm.bif` and for `ALARM.BIF.GZ`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def read_model(path: PathLike) -> CoreModel:
    name, suffix = os.fspath(path), ending(path)
    if suffix not in _MODULES:
        raise FormatError(
            f"cannot tell the format of {name} from its ending",
            hint=_ELSEWHERE.get(suffix, f"models are read from {_READABLE}"),
        )
    text, encoding = _decoded(name)
    document = Document(name, text)
    if not document.text or document.text.isspace():
        raise document.error("this file is empty", 0)
    module = _MODULES[suffix]
    if document.text[:1000].lstrip().startswith("<"):  # Weka, for one, saves XMLBIF as .bif
        root = _XML_ROOT.search(document.text)
        module = "xdsl" if root and root[1].lower() == "smile" else "xmlbif"
    model: CoreModel = importlib.import_module(f"{__package__}.{module}").read(document)
    if encoding.startswith("utf"):
        return model
    notes = encoding_notes(" ".join(" ".join((v.name, *v.states)) for v in model.variables), encoding)
    return replace(model, notes=(*model.notes, *(f"The file was {note}." for note in notes)))


def write_model(model: CoreModel, path: PathLike) -> tuple[str, ...]:
    """Returns what the user should be told, such as the names that were changed."""
    module = _MODULES.get(ending(path))
    write = module and getattr(importlib.import_module(f"{__package__}.{module}"), "write", None)
    if not write:
        raise FormatError(f"cannot save a model as {os.fspath(path)}", hint=f"the endings are {_WRITABLE}")
    text, notes = write(model)
    write_text(path, text, reloadable=True)
    return tuple(notes)


def read_text(path: PathLike) -> str:
    """A file's text, gzipped or not, with plain line ends."""
    return _decoded(os.fspath(path))[0]


def _decoded(name: str) -> tuple[str, str]:
    """The text and its encoding."""
    data = _bytes(name)
    declared = _DECLARED.match(data, 0, 200)
    encoding = encoding_of(data, name, FormatError, declared[1].decode() if declared else "cp1252")
    text = data.decode(encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, encoding


def _bytes(name: str) -> bytes:
    try:
        with open(os.path.expanduser(name), "rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_TEXT_BYTES + 1)
    except FileNotFoundError:
        raise FormatError(f"there is no file {name}", hint=_lost(name)) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FormatError(f"{name} is a truncated or damaged gzip file ({error})") from None
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot read {name}: {_cause(error)}") from None
    if len(data) > MAX_TEXT_BYTES:
        raise LimitError(
            f"{name} {'unpacks' if packed else 'runs'} past the limit of {size_text(MAX_TEXT_BYTES)}",
            hint="make the network smaller in the program that wrote it",
        )
    return data


def write_text(path: PathLike, text: str, reloadable: bool = False) -> None:
    """Replace the file in one step, so that a failure leaves the old one. A .gz name is gzipped."""
    name = os.fspath(path)
    try:
        data = text.encode()
        if reloadable and len(data) > MAX_TEXT_BYTES:
            raise LimitError(
                f"{name} would hold {size_text(len(data))}, and no file over "
                f"{size_text(MAX_TEXT_BYTES)} can be loaded again",
                hint="save a model with fewer parents, states or words",
            )
        target = Path(os.path.realpath(os.path.expanduser(name)))
        _replace(target, gzip.compress(data, 6, mtime=0) if name.lower().endswith(".gz") else data)
    except FileNotFoundError:
        raise FormatError(f"cannot save {name}: there is no folder {os.path.dirname(name)}") from None
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot save {name}: {_cause(error)}") from None


def _replace(target: Path, data: bytes) -> None:
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError("it is read-only" if target.is_file() else "it is not an ordinary file")
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)


def _lost(name: str) -> str:
    if "://" in name:
        return "nothing is fetched from the network: download the file first"
    folder, file = os.path.split(name)
    close = nearest(file, (path.name for path in Path(folder).glob("*")))
    return f"did you mean {os.path.join(folder, close)}?" if close else f"the current folder is {Path.cwd()}"
