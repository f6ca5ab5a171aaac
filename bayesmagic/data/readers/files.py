"""A path or a glob: find its files, open each as what it is, and join them into one table."""

from __future__ import annotations

import glob
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TextIO
from urllib.parse import unquote

import pyarrow as pa

from bayesmagic.common.files import (
    Decoded,
    decode,
    encoding_notes,
    ending,
    is_unpacking,
    not_text,
    open_bytes,
    similar_path,
)
from bayesmagic.common.names import quoted
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import listing
from bayesmagic.data.readers.csv import read_csv
from bayesmagic.data.readers.joined import join_parts
from bayesmagic.data.readers.parts import Notes, Part
from bayesmagic.data.source import ReadOptions, Source
from bayesmagic.errors import DataError

HELD_BYTES = 64 << 20  # larger files are read in chunks, again for each pass
_MOST_GROWTH = 3  # so are files whose table takes this many times as much, as a compressed one may

_ENCODING_SAMPLE = 8 << 20
_ARFF = re.compile(r"(?i)(?:\s++|%.*+)*+@relation\b")
_TABLE_ENDING = r"\.(?:xls[xm]?|csv|tsv|tab|txt|data?|arff|parquet|pq|gz|bz2|xz)"
_NOT_TABLES = {
    r"\.(bif|xbif|xmlbif|bifxml|xdsl|net|dne|uai|bayes)": "a network is opened with `use`",
    r"\.(jsonl?|xml|html?|feather|arrow|pkl|sav|dta|db|sqlite)": "read it with pandas, and give the frame",
    r"\.(xlsb|ods|numbers)": "save it as .xlsx or CSV",
    r"\.(zip|tar|7z|rar|zst)": "unpack it first",
    r"\.(pdf|docx?|png|jpe?g|ipynb)": "data files are CSV, TSV, Excel, ARFF or Parquet",
}


def read_files(pattern: str, options: ReadOptions) -> Source:
    paths, skipped, fragment = _find(pattern)
    parts = []
    with progress(f"opening {pattern}", len(paths) if len(paths) > 1 else None) as advance:
        for path in paths:
            parts.append(_read(path, pattern, fragment, options))
            advance(1)
    if skipped:
        note = f"did not read {listing(skipped, most=3)}: a folder that starts with _ holds no finished part"
        for part in parts:
            part.notes.add(note)
    description = pattern if len(paths) == 1 else f"{pattern} ({len(paths):,} files)"
    small = sum(path.stat().st_size for path in paths) <= HELD_BYTES
    with progress(f"opening {pattern}"):
        source = join_parts(parts, description, _MOST_GROWTH * HELD_BYTES if small else 0, options)
    return replace(
        source,
        paths=tuple(map(os.path.abspath, paths)),
        about_rows=sum(part.about_rows for part in parts) or None,
    )


def _find(pattern: str) -> tuple[list[Path], list[str], str]:
    """The files that are meant, the folders passed over, and the sheet, range or encoding after `#`."""
    if re.match(r"\w\w+://", pattern):
        raise DataError(
            f"{pattern} is an address, not a file on this computer",
            hint="read it with pandas, Dask or Spark, and give the frame",
        )
    name, fragment = os.path.expanduser(pattern), ""
    sheet = re.fullmatch(rf"(?i)(.*{_TABLE_ENDING})#(.*)", name)
    if sheet and not os.path.exists(name):
        name, fragment = sheet.groups()
    if os.path.isfile(name):
        return [Path(name)], [], fragment
    if os.path.isdir(os.path.join(name, "_delta_log")):
        raise DataError(
            f"{pattern} is a Delta table, whose folder also keeps rows that were replaced or deleted",
            hint="read it with Spark, polars or DuckDB, and give the frame",
        )
    wanted = os.path.join(glob.escape(name), "**", "*") if os.path.isdir(name) else name
    paths, skipped = [], set()
    for path in map(Path, sorted(glob.glob(wanted, recursive=True))):
        if folder := _temporary_folder(path, Path(name)):
            skipped.add(str(folder))
        elif path.is_file() and not _is_marker(path.name):
            paths.append(path)
    if len(paths) > 1:
        paths = [path for path in paths if path.stat().st_size] or paths
    if paths:
        return paths, sorted(skipped), fragment
    close = similar_path(name)
    raise DataError(
        f"no file matches {pattern}" if wanted != glob.escape(name) else f"there is no file {pattern}",
        hint=f"did you mean {quoted(close)}?" if close else "a path starts from the notebook's folder",
    )


def _temporary_folder(path: Path, pattern: Path) -> Path | None:
    """A folder such as _temporary, where Spark keeps unfinished parts, unless the pattern asks for it."""
    asked = [name for name in pattern.parts if name.startswith("_")]
    for folder in reversed(path.parents):
        hidden = folder.name.startswith("_") and "=" not in folder.name
        if hidden and not any(name == folder.name or fnmatch(folder.name, name) for name in asked):
            return folder
    return None


def _is_marker(name: str) -> bool:
    """Whether it is Excel's lock, or a file such as _SUCCESS or _metadata. `_2024.csv` is a table."""
    is_table = re.search(rf"(?i){_TABLE_ENDING}$", name)
    return name.startswith("~$") or (name.startswith("_") and not is_table)


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 30].decode(error.encoding, "replace")
        raise DataError(
            f"{path} starts as {error.encoding} text, but goes on in another encoding near {quoted(near)}",
            hint=f"save it as UTF-8, or name its encoding, as in {quoted(f'{path}#cp1252')}",
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        raise DataError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path, pattern: str, fragment: str, options: ReadOptions) -> Part:
    with _read_errors(path):
        part = _part_in(path, fragment, options)
        stamp = _stamp(path)
    # A folder such as year=2024, unless the user named it, gives its files a column, as Spark writes them.
    folders = (name for name in path.parts[:-1] if "=" in name and name not in Path(pattern).parts)
    constants = {
        name: "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in reversed([folder.split("=", 1) for folder in folders])
        if name not in part.schema.names
    }

    def guarded(notes: Notes) -> Iterator[pa.Table]:
        with _read_errors(path):
            if _stamp(path) != stamp:
                raise DataError(
                    f"{path} has changed since it was first read", hint="run its `data` cell again"
                )
            yield from part.batches(notes)

    return replace(part, batches=guarded, constants=constants)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _part_in(path: Path, fragment: str, options: ReadOptions) -> Part:
    suffix = ending(path)
    with open_bytes(path) as stream:
        head = stream.read(_ENCODING_SAMPLE)
        if not head:
            raise DataError(f"{path} is empty")
        if head.startswith(b"PAR1") and (b"\0" in head or suffix == ".parquet"):
            from bayesmagic.data.readers.parquet import read_parquet

            return read_parquet(head + stream.read() if is_unpacking(stream) else path, options, str(path))
        for endings, hint in _NOT_TABLES.items():
            if re.fullmatch(endings, suffix):
                raise DataError(f"{path} is a {suffix} file, which is not read as a table", hint=hint)
        if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            from bayesmagic.data.readers.excel import read_excel

            return read_excel(head + stream.read(), fragment, options, str(path))
        head_on_disk = os.lseek(stream.fileno(), 0, os.SEEK_CUR)  # fewer bytes, if the file is compressed
    text, encoding = _decoded_head(head, path, fragment)
    opener: Callable[[], TextIO] = partial(_open_text, path, encoding)
    if suffix == ".arff" or _ARFF.match(text):
        from bayesmagic.data.readers.arff import read_arff

        part = read_arff(opener, options, str(path))
    else:
        part = read_csv(opener, options, str(path))
    for note in encoding_notes(text, encoding):
        part.notes.add(note)
    return replace(part, about_rows=text.count("\n") * path.stat().st_size / head_on_disk)


def _decoded_head(head: bytes, path: Path, named_encoding: str) -> Decoded:
    if len(head) == _ENCODING_SAMPLE:  # keep whole characters, which in UTF-16 and UTF-32 take up to 4 bytes
        end = head.rfind(b"\n")
        head = head[: end // 4 * 4 if b"\0" in head else end]
    way_out = f"save it as UTF-8, or name its encoding, as in {quoted(f'{path}#gbk')}"
    try:
        decoded = Decoded(head.decode(named_encoding), named_encoding) if named_encoding else decode(head)
    except (LookupError, UnicodeError):
        raise DataError(f"{path} is not text in an encoding called {named_encoding}", hint=way_out) from None
    if decoded is None:
        raise DataError(not_text(path), hint=way_out)
    start = decoded.text[:100]
    if start.count("\0") * 3 > len(start):
        raise DataError(
            f"{path} is not text, or is UTF-16 with no byte order mark", hint="save it as CSV in UTF-8"
        )
    return decoded


def _open_text(path: Path, encoding: str) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding)
