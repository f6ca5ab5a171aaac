"""Whether two spellings may have been meant as one state."""

from __future__ import annotations

import re

from bayesmagic.common.names import as_number, casefold, without_zero_decimals
from bayesmagic.common.numbers import try_number
from bayesmagic.common.wording import is_one_slip, shared_start

_JOINER = re.compile(r"(?<=[^\W\d_])[\s_.-]+(?=[^\W_])")
# What tells the members of a series apart: urn1 and urn2, typeA and typeB, very_low and very_high.
_LABEL = re.compile(r"(?:\d+|(?<=[a-z])[A-Z][a-z]*|(?<=[\s_.-])[^\W_]+)$")
_BOUND = re.compile(r"^([<>])=?")
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SIGN_FOR = {
    **{word: str(number) for number, word in enumerate(_NUMBER_WORDS)},
    **dict.fromkeys(("pos", "positive", "plus", "+ve"), "+"),
    **dict.fromkeys(("neg", "negative", "minus", "-ve"), "-"),
}
# Words that people use for one state. They only make the cell ask; nothing is merged for being here.
# Neighbours on a scale, such as large and huge or good and ok, do not belong: they are usually two states.
_SYNONYMS = tuple(
    frozenset(words.split())
    for words in (
        *("big large", "small little", "medium middle mid moderate average", "high tall", "fast quick rapid"),
        *("hard difficult", "easy simple", "cheap inexpensive", "expensive costly", "old elderly"),
        *("rich wealthy", "male man men", "female woman women", "sick ill diseased", "healthy well"),
        *("rain rainy", "sun sunny clear", "bad poor", "faulty defective broken", "pass success"),
        *("fail failure", "right correct", "wrong incorrect", "ham legit legitimate", "spam junk"),
        *("fair unbiased", "biased loaded unfair", "draw tie", "up rise increase", "down fall decrease"),
        *("autumn fall", "late delayed"),
    )
)


def merged_form(text: str) -> object:
    """A key that is equal for two spellings of one state: Sunny and sunny, or 2 and 2.0; not AA and aa."""
    if as_number(text) is not None:
        return without_zero_decimals(text)
    is_plain = len(text) > 2 and text in (text.lower(), text.upper(), text.capitalize())
    return (casefold(text),) if is_plain else text


def is_misspelling(a: str, b: str) -> bool:
    """Strictly: unlike `unfair` or `urnB`, a misspelling is one slip away and keeps the ends of the word."""
    return a.isalpha() and len(a) > 3 and (a[0], a[-1]) == (b[:1], b[-1:]) and is_one_slip(a, b)


def are_alike(a: str, b: str) -> bool:
    """Loosely: Hi and hi, 1/2 and 0.5, two and 2, med and medium, gray and grey, big and large."""
    first, second = try_number(a), try_number(b)
    if first and second:
        return first.value == second.value
    short, long = sorted((_JOINER.sub("", casefold(text)) for text in (a, b)), key=len)
    if _in_signs(short) == _in_signs(long) or any({short, long} <= words for words in _SYNONYMS):
        return True
    if not short.isalpha() or not long.isalpha() or _are_labelled(a, b):
        return False
    if a.isupper() and b.isupper() and len(long) < 4:  # A and AB, or II and III
        return False
    shared = shared_start(short, long)
    if not shared:  # the first letter tells hot from not, and typical from atypical
        return len(short) > 3 and is_one_slip(short, long) and long != "a" + short
    is_most = shared > 2 and shared > len(long) / 2
    return _abbreviates(short, long) or is_most or (len(short) > 2 and is_one_slip(short, long))


def _in_signs(text: str) -> str:
    """2 for two, + for positive, and <30 for <=30."""
    return _SIGN_FOR.get(text) or _BOUND.sub(r"\1", text)


def _abbreviates(short: str, long: str) -> bool:
    """By its start, as med does, or by some of its consonants, as avg does."""
    letters = iter(long)
    is_contracted = set(short[1:]).isdisjoint("aeiou") and all(letter in letters for letter in short)
    return is_contracted or long.startswith(short)


def _are_labelled(a: str, b: str) -> bool:
    """Whether two spellings are one word with different labels, such as `box_a` and `box_b`."""
    if a[:-1] == b[:-1] and {a[-1], b[-1]} <= set("abc"):
        return True
    first, second = _LABEL.search(a), _LABEL.search(b)
    if not first or not second or a[: first.start()] != b[: second.start()]:
        return False
    return min(len(first[0]), len(second[0])) < 3 or not are_alike(first[0], second[0])
