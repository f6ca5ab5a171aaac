"""Textbook notation, rewritten into the language: `Find Pr[A given B].` is `P(A | B)`.

Only a line that is not in the language as it stands is rewritten. Every character that stays keeps its
column, so a later mistake still points at what was typed.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from bayesmagic.language import syntax as s
from bayesmagic.language.literals import masked
from bayesmagic.language.subscripts import hidden

_LONGEST = 2000  # each statement of a line is padded to the line's length
_PUNCTUATION = str.maketrans(dict.fromkeys("()[]|,;:=^'’′ᶜ~¬", " "))
_SETTING_WORDS = ("target", "label", "smoothing", "model", "classify", "predict")
_LIST = r"[^{}<>\[\]()]*"
# One pair of brackets around a whole case. In `X = <a>` and `{a}, {b}` they are parts of states.
_CASE = (
    r"(?i:^\s*classify)\s+((?:\w+\s*=\s*(?=\(|.*,))?[(<⟨\[{])(?=\s*[^\W\d])"
    r"(?![^<⟨\[{]*[>⟩\]}]\s*,).*([)>⟩\]}])\s*$"
)
# Where states stand before numbers, so that `a=0.3` is no comparison.
_SHARES = r"(?i:\s*(?:pr?\s*[(\[].*[)\]]\s*=|prior\s|smooth\s.*:))"
_MISREAD = re.compile(rf"{_CASE}(?<!\))|[^{{]*\{{[^{{}}]*,[^{{}}]*\}}$|{_SHARES}.*\w= ")
# Between two statements: a semicolon, or a comma or `and` before the next P(…).
_BETWEEN = r"(?i);(?!\s*[\w.]+\s*(?:;|$))|(?<=[0-9%)\]])\s*(?:,|\band\b)(?=\s*pr?\s*[(\[])"


class _Rewrite(NamedTuple):
    pattern: str
    signs: str  # a character for each group of the pattern, which takes its place, padded with spaces

    def replacement(self, match: re.Match[str]) -> str:
        text = match[0]
        for group, sign in enumerate(self.signs, 1):
            start, end = (offset - match.start() for offset in match.span(group))
            text = text[:start] + sign.ljust(end - start)[: end - start] + text[end:]
        return text


_REWRITES = (
    # Find P(A)
    _Rewrite(r"(?i)^\s*((?:find|compute|calculate|query|what\s+is)\b\s*:?)\s*pr?\s*[(\[{]", " "),
    # Pr[A]
    _Rewrite(r"(?i)\bpr?\s*([\[{])[^\[\]{}]*([\]}])", "()"),
    # E[X]
    _Rewrite(r"(?<!\w)(?:[E𝔼]|(?i:var|sd))\s*(\[)(?:[^\[\]]|\[[^\[\]]*\])*(\])", "()"),
    # P(A) = 0.2.
    _Rewrite(r"(?:\)|\)\s*=\s*[0-9./%]*[0-9%])\s*([.,?])\s*$", " "),
    # Val(Sky) = {sunny, cloudy}
    _Rewrite(
        r"^(?!\s*(?i:expect)\s)"
        rf"^\s*((?:(?i:val|dom|domain)\s*\()?)[^(){{}}=:∈]+?(\)?)\s*([=:∈]|\bin\b)\s*(\{{){_LIST}(\}})\s*$",
        "  :  ",
    ),
    # P(Sky) = {sunny: 0.7, cloudy: 0.3}
    _Rewrite(rf"\)\s*=\s*(\{{){_LIST}(\}})\s*$", "  "),
    # Sky in {sunny, cloudy}
    _Rewrite(rf"(\s)in\s*([\[{{]){_LIST}([\]}}])", " ()"),
    # classify X = <sunny, cool>
    _Rewrite(_CASE, "  "),
    # Is A independent of B?
    _Rewrite(
        r"(?i)^\s*((?:is\s)?)\s*[\w.-]+\s+((?:is\s+)?(?:conditionally\s+)?independent\s+of)\s[^?]*(\??)",
        " ⊥ ",
    ),
    # A _|_ B
    _Rewrite(r"(?<=[\w)]\s)\s*(_\|\|?_|⊥⊥)", "⊥"),
    # (A ⊥ B | C)
    _Rewrite(r"^\s*(\()[^()]*[⊥⫫][^()]*(\))\s*$", "  "),
    # do(X := 1)
    _Rewrite(r"\w\s*(:=)\s*\w", "="),
    # A given B
    _Rewrite(r"""(?i)[\w)"]\s+(given)\s+(?=[\w("~¬!])(?!(?:and|or|in)\b)""", "|"),
    # A v B
    _Rewrite(r"[\w)\"]\s+(?<!\bor\s)(?<!\band\s)(?<!\bnot\s)(v)\s+(?=[\w(\"~¬!])(?!(?:and|or|in)\b)", "∨"),
    # P(no A)
    _Rewrite(r"(?i)(?:[(|,∧∨&]|\band\b|\bor\b)\s*(no)\s+(?=[^\W\d])(?!(?:and|or|in)\b)", "~"),
)
# P(X) = a=0.3, b=0.7
_EQUATED_SHARES = _Rewrite(r"[=:,]\s*[^\W\d]\w*(=)\s*[0-9.][0-9./%]*(?=\s*(?:,[^()]*)?$)", " ")


def without_question_mark(code: str) -> str:
    """`P(A | B) = ?` asks P(A | B)."""
    return re.sub(r"(?<=[)\]])\s*(?:=\s*)?\?$", "", code) if code.endswith("?") else code


def would_be_misread(code: str) -> bool:
    """Whether the grammar would take the marks of a notation for parts of states, as in `X: {a, b}`."""
    return bool(_MISREAD.match(code[:_LONGEST]))


def may_be_disguised(text: str, cell: s.ParsedCell) -> bool:
    """Whether a cell that parses may hold a book's wording: `P(AB)`, `target: Play` or `n = 9, p = 0.5`."""
    words = set(text.translate(_PUNCTUATION).split())
    if any(
        1 < len(word) == len({*word}) and word.isalpha() and word.isupper() and words.issuperset(word)
        for word in words
    ):
        return True
    if any(len(word) > 1 and not word.strip("HT") for word in words):
        return True
    logicals = [one for one in cell.definitions if isinstance(one, s.Logical)]
    if any("classify" in words or re.match(r"\w+\s*=\s*[\d.]", one.span.typed) for one in logicals):
        return True
    if any(isinstance(one, s.TableStatement) for one in cell.definitions):
        return any(mark in text for mark in ("classify:", "observe", "p(0", "p(1", "P(0", "P(1"))
    has_quotation = any(mark in text for mark in '"“') and not words.isdisjoint(("classify", "P"))
    is_typed = not any(isinstance(one, s.Sourced) and not one.source.lines for one in cell.definitions)
    named = (
        one.span.typed.translate(_PUNCTUATION).split()
        for one in cell.definitions
        if isinstance(one, s.Declaration | s.Logical)
    )
    return (has_quotation and is_typed) or any(line[0].lower() in _SETTING_WORDS for line in named if line)


def normalize_notation(code: str) -> list[str]:
    """The statements of a line, each in its own columns."""
    if len(code) > _LONGEST:
        return [code]
    unquoted = masked(hidden(code, "\0")).replace("\0", '"')
    cuts = [0, *(offset for match in re.finditer(_BETWEEN, unquoted) for offset in match.span()), len(code)]
    statements = []
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        text = unquoted[start:end]
        rewrites = (*_REWRITES, _EQUATED_SHARES) if re.match(_SHARES, text) else _REWRITES
        for rewrite in rewrites:
            text = re.sub(rewrite.pattern, rewrite.replacement, text)
        quoted = "".join(old if new == '"' else new for old, new in zip(code[start:end], text, strict=True))
        if quoted.strip():
            statements.append(" " * start + quoted.rstrip())
    return statements or [code]
