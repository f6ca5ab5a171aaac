"""Textbook habits that dress up a statement: `Find Pr[A given B].` is `P(A | B)`.

They are taken off only a line that is not in the language as it stands. Every character that stays keeps
its column, so a later mistake still points at what was typed.
"""

from __future__ import annotations

import re
from functools import partial

from bayesmagic.language.literals import QUOTATION

_LONGEST = 2000  # each statement of a line is padded to the line's length
_LIST = r"[^{}<>\[\]()]*"
# One pair of brackets around a whole case. In `X = <a>` and `{a}, {b}` they are parts of states.
CASE = (
    r"(?i:^\s*classify)\s+((?:\w+\s*=\s*(?=\(|.*,))?[(<⟨\[{])(?=\s*[^\W\d])"
    r"(?![^<⟨\[{]*[>⟩\]}]\s*,).*([)>⟩\]}])\s*$"
)
# Where states stand before numbers, so that `a=0.3` is no comparison.
SHARES = r"(?i:\s*(?:pr?\s*[(\[].*[)\]]\s*=|prior\s|smooth\s.*:))"

# A pattern, and what each of its groups becomes.
_HABITS = (
    (r"(?i)^\s*((?:find|compute|calculate|query|what\s+is)\b\s*:?)\s*pr?\s*[(\[{]", " "),
    (r"(?i)\bpr?\s*([\[{])[^\[\]{}]*([\]}])", "()"),
    (r"(?:\)|\)\s*=\s*[0-9./%]*[0-9%])\s*([.,?])\s*$", " "),
    (
        rf"^\s*((?:(?i:val|dom|domain)\s*\()?)[^(){{}}=:∈]+?(\)?)\s*([=:∈]|\bin\b)\s*(\{{){_LIST}(\}})\s*$",
        "  :  ",
    ),
    (rf"\)\s*=\s*(\{{){_LIST}(\}})\s*$", "  "),
    (rf"(\s)in\s*([\[{{]){_LIST}([\]}}])", " ()"),
    (CASE, "  "),
    (r"(?i)^\s*((?:is\s)?)\s*[\w.-]+\s+((?:is\s+)?(?:conditionally\s+)?independent\s+of)\s[^?]*(\??)", " ⊥ "),
    (r"(?<=[\w)]\s)\s*(_\|\|?_|⊥⊥)", "⊥"),
    (r"^\s*(\()[^()]*[⊥⫫][^()]*(\))\s*$", "  "),
    (r"""(?i)[\w)"]\s+(given)\s+(?=[\w("~¬!])(?!(?:and|or|in)\b)""", "|"),
    (r"[\w)\"]\s+(?<!\bor\s)(?<!\band\s)(?<!\bnot\s)(v)\s+(?=[\w(\"~¬!])(?!(?:and|or|in)\b)", "∨"),
    (r"(?i)(?:[(|,∧∨&]|\band\b|\bor\b)\s*(no)\s+(?=[^\W\d])(?!(?:and|or|in)\b)", "~"),
)
_EQUATED = (r"[=:,]\s*[^\W\d]\w*(=)\s*[0-9.][0-9./%]*(?=\s*(?:,[^()]*)?$)", " ")

# Between two statements: a semicolon, or a comma or `and` before the next P(…).
_BETWEEN = r"(?i);(?!\s*[\w.]+\s*(?:;|$))|(?<=[0-9%)\]])\s*(?:,|\band\b)(?=\s*pr?\s*[(\[])"


def undressed(code: str) -> list[str]:
    """The statements of a line, each in its own columns."""
    if len(code) > _LONGEST:
        return [code]
    masked = re.sub(QUOTATION, lambda found: '"' * len(found[0]), code)
    cuts = [0, *(place for found in re.finditer(_BETWEEN, masked) for place in found.span()), len(code)]
    statements = []
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        text = masked[start:end]
        for pattern, signs in (*_HABITS, _EQUATED) if re.match(SHARES, text) else _HABITS:
            text = re.sub(pattern, partial(_replaced, signs), text)
        kept = "".join(old if new == '"' else new for old, new in zip(code[start:end], text, strict=True))
        if kept.strip():
            statements.append(" " * start + kept.rstrip())
    return statements or [code]


def _replaced(signs: str, found: re.Match[str]) -> str:
    text = found[0]
    for group, sign in enumerate(signs, 1):
        start, end = (place - found.start() for place in found.span(group))
        text = text[:start] + sign.ljust(end - start)[: end - start] + text[end:]
    return text
