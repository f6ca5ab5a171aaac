"""How a file's bytes become text, for tables and networks alike."""

from __future__ import annotations

import re

from bayesmagic.errors import BayesError

UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")


def encoding_of(data: bytes, file: str, error: type[BayesError], legacy: str = "cp1252") -> str:
    """Unicode, or else `legacy`. A few names among numbers are too little to guess from."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, 1, 1, cp_isolation=[*UNICODE, legacy], preemptive_behaviour=False).best()
    if found is None:
        raise error(f"{file} is not text in UTF-8, UTF-16 or {legacy}", hint="save it as UTF-8 text")
    return "utf_8_sig" if found.encoding in ("ascii", "utf_8") else found.encoding


def encoding_notes(text: str, encoding: str) -> list[str]:
    """Outside Unicode, the user is shown a word as it was read, and can see at once if that is wrong."""
    mark = None if encoding.startswith("utf") else re.search(r"[^\0-\x7f]", text)
    word = mark and re.search(r"\w*[^\0-\x7f][\w\x80-\uffff]*", text[max(mark.start() - 20, 0) :][:40])
    if not word:
        return []
    return [f"read as {encoding} text, as in “{word[0]}”; if that is wrong, save the file as UTF-8"]
