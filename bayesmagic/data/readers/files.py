"""A path or a glob: find its files, open each as what it is, and join them into one table."""

from __future__ import annotations

import glob
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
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
from bayesmagic.common.names import Lookup, quoted
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.readers.batches import BatchReader
from bayesmagic.data.readers.csv import read_csv
from bayesmagic.data.source import ReadOptions, Source
from bayesmagic.errors import DataError

HELD_BYTES = 128 << 20  # a larger table is read in chunks, again for each pass

_ENCODING_SAMPLE = 8 << 20
_ARFF = re.compile(r"(?i)(?:\s++|%.*+)*+@relation\b")
_NOT_TABLES = {
    r"\.(bif|xbif|xmlbif|bifxml|xdsl|net|dne|uai|bayes)": "a network is opened with `use`",
    r"\.(jsonl?|xml|html?|feather|arrow|pkl|sav|dta|db|sqlite)": "read it with pandas, and give the frame",
    r"\.(xlsb|ods|numbers)": "save it as .xlsx or CSV",
    r"\.(zip|tar|7z|rar|zst)": "unpack it first",
    r"\.(pdf|docx?|png|jpe?g|ipynb)": "data files are CSV, TSV, Excel, ARFF or Parquet",
}


def read_files(pattern: str, options: ReadOptions) -> Source:
    paths, part = _find(pattern)
    readers = [_read(path, pattern, part, options) for path in paths]
    reader = readers[0] if len(paths) == 1 else _joined(readers, paths)
    description = pattern if len(paths) == 1 else f"{pattern} ({len(paths):,} files)"
    small = sum(path.stat().st_size for path in paths) <= HELD_BYTES
    return reader.source(description, HELD_BYTES if small else 0)


def _find(pattern: str) -> tuple[list[Path], str]:
    """The files that are meant, and the sheet, range or encoding named after `#`."""
    if re.match(r"\w\w+://", pattern):
        raise DataError(
            f"{pattern} is an address, not a file on this computer",
            hint="read it with pandas, Dask or Spark, and give the frame",
        )
    name, part = os.path.expanduser(pattern), ""
    sheet = re.fullmatch(r"(?i)(.*\.(?:xls[xm]?|csv|tsv|txt|data|arff|gz|bz2|xz))#(.*)", name)
    if sheet and not os.path.exists(name):
        name, part = sheet.groups()
    if os.path.isfile(name):
        return [Path(name)], part
    # Spark and Dask save a table as a folder of parts, beside marker files such as _SUCCESS.
    wanted = os.path.join(glob.escape(name), "**", "[!_]*") if os.path.isdir(name) else name
    paths = [Path(found) for found in sorted(glob.glob(wanted, recursive=True)) if os.path.isfile(found)]
    paths = [path for path in paths if not path.name.startswith(("~$", "_SUCCESS"))]
    if len(paths) > 1:
        paths = [path for path in paths if path.stat().st_size] or paths
    if paths:
        return paths, part
    close = similar_path(name)
    raise DataError(
        f"no file matches {pattern}" if wanted != glob.escape(name) else f"there is no file {pattern}",
        hint=f"did you mean {quoted(close)}?" if close else "a path starts from the notebook's folder",
    )


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 30].decode(error.encoding, "replace")
        raise DataError(
            f"{path} starts as {error.encoding} text, but goes on in another encoding near {quoted(near)}",
            hint="save it as UTF-8",
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        raise DataError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path, pattern: str, part: str, options: ReadOptions) -> BatchReader:
    with _read_errors(path):
        reader = _reader_for(path, part, options)
        stamp = _stamp(path)
    batches = reader.batches
    # A folder such as year=2024, unless the user named it, gives its files a column, as Spark writes them.
    folders = [
        name.split("=", 1) for name in path.parts[:-1] if "=" in name and name not in Path(pattern).parts
    ]

    def guarded() -> Iterator[pa.Table]:
        with _read_errors(path):
            if _stamp(path) != stamp:
                raise DataError(
                    f"{path} has changed since it was first read", hint="run its `data` cell again"
                )
            for batch in batches():
                for name, value in folders:
                    if name not in batch.column_names:
                        value = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                        batch = batch.add_column(0, name, pa.repeat(value, len(batch)))
                yield batch

    return replace(reader, batches=guarded)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _reader_for(path: Path, part: str, options: ReadOptions) -> BatchReader:
    suffix = ending(path)
    with open_bytes(path) as stream:
        head = stream.read(_ENCODING_SAMPLE)
        if not head:
            raise DataError(f"{path} is empty")
        if head.startswith(b"PAR1") and (b"\0" in head or suffix == ".parquet"):
            from bayesmagic.data.readers.parquet import read_parquet

            return read_parquet(head + stream.read() if is_unpacking(stream) else path, options)
        for endings, hint in _NOT_TABLES.items():
            if re.fullmatch(endings, suffix):
                raise DataError(f"{path} is a {suffix} file, which is not read as a table", hint=hint)
        if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            from bayesmagic.data.readers.excel import read_excel

            return read_excel(head + stream.read(), part, options, str(path))
    text, encoding = _decoded_head(head, path, part)
    opener: Callable[[], TextIO] = partial(_open_text, path, encoding)
    if suffix == ".arff" or _ARFF.match(text):
        from bayesmagic.data.readers.arff import read_arff

        reader = read_arff(opener, options, str(path))
    else:
        reader = read_csv(opener, options, str(path))
    reader.notes += encoding_notes(text, encoding)
    return reader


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


def _joined(readers: Sequence[BatchReader], paths: Sequence[Path]) -> BatchReader:
    """The files one after another, with their columns matched by name."""

    def batches() -> Iterator[pa.Table]:
        schema = None
        for reader, path in zip(readers, paths, strict=True):
            for batch in reader.batches():
                schema = schema or batch.schema
                aligned = _aligned(batch, schema, path, paths[0])
                joined.notes += [note for note in reader.notes if note not in joined.notes]
                spellings = Lookup(schema.names)
                for name, error in reader.doubts.items():
                    joined.doubts[schema.names[spellings.get(name) or 0]] = error
                yield aligned

    joined = BatchReader(batches, kinds=readers[0].kinds)
    for name in readers[0].states:
        joined.states[name] = tuple(dict.fromkeys(s for r in readers for s in r.states.get(name, ())))
    return joined


def _aligned(batch: pa.Table, schema: pa.Schema, path: Path, first: Path) -> pa.Table:
    lookup = Lookup(batch.column_names)
    places = [lookup.get(name) for name in schema.names]
    if None in places or batch.num_columns != len(places):
        raise DataError(
            f"{path} has {counted(batch.num_columns, 'column')} ({listing(batch.column_names)}), "
            f"but {first} has {len(places)} ({listing(schema.names)})",
            hint="files that are read together need the same columns",
        )
    return batch.select(places).rename_columns(schema.names).cast(schema)
