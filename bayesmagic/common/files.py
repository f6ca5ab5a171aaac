"""Files as bytes and text, for tables and networks alike: compression, encodings, and safe saving."""

from __future__ import annotations

import importlib
import io
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from bayesmagic.common.config import MAX_TEXT_BYTES, size_text
from bayesmagic.common.wording import nearest
from bayesmagic.errors import BayesError, FormatError, LimitError

PathLike: TypeAlias = str | os.PathLike[str]


class Compression(NamedTuple):
    ending: str
    signature: bytes  # a pattern for what such a file starts with
    module: str  # loaded only for such a file, since some builds of Python lack it


_COMPRESSIONS = (
    Compression(".gz", b"\x1f\x8b", "gzip"),
    Compression(".bz2", b"BZh[1-9](1AY&SY|\x17rE8P)", "bz2"),  # the level, then a block or the end
    Compression(".xz", b"\xfd7zXZ", "lzma"),
)

_UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding=["'](?!utf|us-ascii|ascii)([\w-]+)""", re.I)


class Decoded(NamedTuple):
    text: str
    encoding: str


def ending(path: PathLike) -> str:
    """`.bif` for `alarm.bif` and for `ALARM.BIF.GZ`."""
    stem, last = os.path.splitext(os.fspath(path).lower())
    packed = any(last == compression.ending for compression in _COMPRESSIONS)
    return os.path.splitext(stem)[1] if packed else last


def open_bytes(path: PathLike) -> IO[bytes]:
    """The file's contents, unpacked if its first bytes say that it is compressed."""
    with open(path, "rb") as file:
        start = file.read(10)
    for compression in _COMPRESSIONS:
        if re.match(compression.signature, start):
            stream: IO[bytes] = importlib.import_module(compression.module).open(path, "rb")
            return stream
    return open(path, "rb")


def is_unpacking(stream: IO[bytes]) -> bool:
    """Whether `open_bytes` found the file to be compressed."""
    return not isinstance(stream, io.BufferedReader)


def decode(data: bytes, legacy: str = "cp1252") -> Decoded | None:
    """As Unicode, or else as `legacy`. None if it is neither, or if `legacy` makes nonsense of it.

    No other encoding is tried: a few names among numbers are too little to guess from.
    """
    from charset_normalizer import from_bytes  # slow to import, and a written cell reads no file

    match = from_bytes(data, 1, 1, cp_isolation=[*_UNICODE, legacy], preemptive_behaviour=False).best()
    if match is None:
        return None
    encoding = "utf_8_sig" if match.encoding in ("ascii", "utf_8") else match.encoding
    return Decoded(data.decode(encoding), encoding)


def not_text(name: PathLike, legacy: str = "cp1252") -> str:
    """The message for when `decode` fails."""
    return f"{name} is not text in UTF-8, UTF-16 or {legacy}"


def encoding_notes(text: str, encoding: str) -> list[str]:
    """Outside Unicode, the user is shown a word as it was read, and can see at once if that is wrong."""
    mark = re.search(r"[^\0-\x7f]", text) if not encoding.startswith("utf") else None
    if mark is None:
        return []
    word = re.findall(r"\w*[^\0-\x7f][\w\x80-\uffff]*", text[max(mark.start() - 20, 0) :][:40])[0]
    return [f"read as {encoding} text, as in “{word}”; if that is wrong, save the file as UTF-8"]


def similar_path(name: str) -> str | None:
    """The file in the same folder that this name may be a misspelling of."""
    folder, file = os.path.split(name)
    close = nearest(file, (path.name for path in Path(folder).glob("*")))
    return os.path.join(folder, close) if close and close != file else None


def read_text(path: PathLike) -> Decoded:
    """A whole model file, compressed or not, with plain line ends."""
    name = os.fspath(path)
    data = _read_bytes(name)
    declared = _XML_ENCODING.match(data, 0, 200)
    legacy = declared[1].decode() if declared else "cp1252"
    decoded = decode(data, legacy)
    if decoded is None:
        raise FormatError(not_text(name, legacy), hint="save it as UTF-8 text")
    if "\r" not in decoded.text:
        return decoded
    return decoded._replace(text=decoded.text.replace("\r\n", "\n").replace("\r", "\n"))


def _read_bytes(name: str) -> bytes:
    try:
        with open_bytes(os.path.expanduser(name)) as stream:
            data = stream.read(MAX_TEXT_BYTES + 1)
    except FileNotFoundError:
        raise FormatError(f"there is no file {name}", hint=_where_to_look(name)) from None
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot read {name}: {_cause(error)}") from None
    except Exception as error:  # each compression's module has errors of its own
        raise FormatError(f"{name} is a truncated or damaged compressed file ({error})") from None
    if len(data) > MAX_TEXT_BYTES:
        raise LimitError(
            f"{name} {'unpacks' if is_unpacking(stream) else 'runs'} past the limit of "
            f"{size_text(MAX_TEXT_BYTES)}",
            hint="make the network smaller in the program that wrote it",
        )
    return data


def _where_to_look(name: str) -> str:
    if "://" in name:
        return "nothing is fetched from the network: download the file first"
    close = similar_path(name)
    return f"did you mean {close}?" if close else f"the current folder is {Path.cwd()}"


def write_text(path: PathLike, text: str, reloadable: bool = False) -> None:
    """Replace the file in one step, so that a failure leaves the old one. A name such as .gz compresses it.

    With `reloadable`, text that is too long for `read_text` is refused.
    """
    name = os.fspath(path)
    with replacing(name) as file:
        data = text.encode()
        if reloadable and len(data) > MAX_TEXT_BYTES:
            raise LimitError(
                f"{name} would hold {size_text(len(data))}, and no file over "
                f"{size_text(MAX_TEXT_BYTES)} can be loaded again",
                hint="save a model with fewer parents, states or words",
            )
        file.write(data)


@contextmanager
def replacing(name: str) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `name` only once it is whole."""
    try:
        with (
            _replacing(Path(os.path.realpath(os.path.expanduser(name)))) as file,
            _packed(file, name) as packed,
        ):
            yield packed
    except BayesError:
        raise
    except FileNotFoundError:
        raise FormatError(f"cannot save {name}: there is no folder {os.path.dirname(name)}") from None
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot save {name}: {_cause(error)}") from None


def _packed(file: IO[bytes], name: str) -> AbstractContextManager[IO[bytes]]:
    module = next((its.module for its in _COMPRESSIONS if name.lower().endswith(its.ending)), None)
    if module is None:
        return nullcontext(file)
    library = importlib.import_module(module)
    # With no name or time in it, the same model gives the same bytes.
    stream: IO[bytes] = (
        library.GzipFile("", "wb", 6, file, 0) if module == "gzip" else library.open(file, "wb")
    )
    return stream


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError("it is read-only" if target.is_file() else "it is not an ordinary file")
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)
