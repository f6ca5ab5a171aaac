"""What users set: the options on a magic's first line, and the size of `%config`'s memory limit."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass

from bayesmagic.common.wording import nearest
from bayesmagic.errors import ParseError, Span

FLAGS = ("--quiet", "--static")
_SHORT_FLAGS = {"-q": "--quiet", "-s": "--static"}  # not taken, but recognised for the hint
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*")
_POWERS = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True)
class MagicOptions:
    name: str | None
    quiet: bool
    static: bool


class OptionError(ParseError):
    """A mistake on the `%%` line, which comes before the body's line 1."""

    def __init__(self, message: str, magic: str, line: str, word: str, hint: str) -> None:
        text = f"%%{magic} {line}"
        super().__init__(message, Span(0, text.rfind(word) + 1, len(word), text), hint)

    def __str__(self) -> str:
        return super().__str__().removeprefix("line 0: ")


def read_options(magic: str, line: str) -> MagicOptions:
    """What follows `%%bayesnet` on its line, up to any comment."""
    words = re.split(r"(?:^|\s)#", line)[0].split()
    usage = f"the first line is %%{magic} [NAME] [--quiet] [--static], and the model starts on the next"
    name = None
    for word in words:
        if word in FLAGS:
            continue
        if word[0] in "-–—":
            close = nearest(word, FLAGS) or _SHORT_FLAGS.get(word)
            hint = f"did you mean {close}?" if close else usage
            raise OptionError(f"{word} is not an option of %%{magic}", magic, line, word, hint)
        if name is not None:
            raise OptionError(f"%%{magic} takes one name, and {word} is a second", magic, line, word, usage)
        if not word.isidentifier() or keyword.iskeyword(word):
            raise OptionError(f"{word} cannot be the name of a Python variable", magic, line, word, usage)
        name = word
    return MagicOptions(name, "--quiet" in words, "--static" in words)


def size_in_bytes(text: str) -> int | None:
    """Of `4096`, `500 MB` or `8 GiB`. None if the text is no size."""
    size = _SIZE.fullmatch(text.lower())
    if size is None:
        return None
    amount, prefix, binary = size.groups()
    base = 1024 if binary else 1000
    return int(float(amount) * base ** _POWERS[prefix])
